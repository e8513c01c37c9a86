#include "replayer.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>

#include "afterglow/model/settings.h"
#include "assumptions.h"
#include "planned_executors.h"

namespace afterglow::sim {
namespace {

double stage_end_error(const PeriodGraph& graph, const PeriodResult& result) {
  double error = 0;
  for (const StageWork& work : graph.stages) {
    error += std::abs(result.nodes[work.node].done - work.completed);
  }
  return error;
}

/// FAIR may share slots between pools, between jobs or not at all; the stages' ends tell which.
Sharing infer_sharing(PeriodSetup setup, const ExecutorSet& executor_set) {
  const auto error = [&](Sharing sharing) {
    ExecutorSet copy = executor_set;
    setup.sharing = sharing;
    return stage_end_error(*setup.graph, schedule_period(setup, copy));
  };
  const std::array policies = {Sharing::kFairByPool, Sharing::kFifo, Sharing::kFairByJob};
  std::array<double, policies.size()> errors{};
  std::ranges::transform(policies, errors.begin(), error);
  return policies[std::ranges::min_element(errors) - errors.begin()];
}

}  // namespace

Replayer::Replayer(const facts::Facts& facts)
    : facts_(&facts), logged_jobs_(&facts.get<LoggedJobs>()) {
  const bool fair = model::Settings(facts.run()).has_value("spark.scheduler.mode", "fair");
  ExecutorSet executor_set{facts.get<LoggedExecutors>().all};
  for (const Executor& executor : executor_set.all) {
    if (executor.fixed_times && executor.open != kNever)
      all_open_ = std::max(all_open_, executor.open);
  }
  logged_replays_.reserve(logged_jobs_->periods().size());
  double now = 0;
  for (const BusyPeriod& period : logged_jobs_->periods()) {
    now += period.gap_before;
    now += logged_replays_.emplace_back(replay_as_logged(period, now, fair, executor_set))
               .usage.length;
  }
  unchanged_ = replay(Changes(facts), RangePoint::kLikely);
}

/// Spark's own policies come first, since they hold for any change. They miss where it passed over
/// free slots, or where the order of many retries decides which task is last.
Replayer::LoggedReplay Replayer::replay_as_logged(const BusyPeriod& period, double start, bool fair,
                                                  ExecutorSet& executor_set) const {
  const PeriodChanges none;
  LoggedReplay typical{build_graph(*facts_, period, Detail::kTypical), Sharing::kFifo, start};
  PeriodSetup setup{&period, &typical.graph, &none, Sharing::kFifo, start};
  if (fair && period.jobs.size() > 1)
    setup.sharing = typical.sharing = infer_sharing(setup, executor_set);
  typical.usage = schedule_period(setup, executor_set);
  const auto missed = [&](const LoggedReplay& known) {
    return std::abs(known.usage.length - period.length());
  };
  const double tolerable =
      std::max(assumed::kTolerableMissMs, assumed::kTolerableMiss * period.length());
  if (missed(typical) <= tolerable) return typical;
  LoggedReplay detailed{build_graph(*facts_, period, Detail::kEachLaunch), typical.sharing, start};
  for (const Sharing sharing : {typical.sharing, Sharing::kAsLogged}) {
    detailed.sharing = sharing;
    detailed.usage =
        schedule_period({&period, &detailed.graph, &none, sharing, start}, executor_set);
    if (missed(detailed) <= tolerable) break;
  }
  return std::move(missed(detailed) < missed(typical) ? detailed : typical);
}

double Replayer::miss(const Changes& changes) const {
  double missed = 0;
  double length = 0;
  const auto add = [&](std::size_t period) {
    missed += logged_replays_[period].usage.length - logged_jobs_->periods()[period].length();
    length += logged_jobs_->periods()[period].length();
  };
  if (changes.reaches_everywhere()) {
    for (std::size_t period = 0; period < logged_replays_.size(); ++period) add(period);
  } else {
    for (const auto& entry : changes.periods) add(entry.first);
  }
  return ratio(std::abs(missed), length).value_or(0);
}

PeriodChanges Replayer::apply(const Changes& changes, std::size_t period, RangePoint point) const {
  static const PeriodSteps no_steps;
  const auto found = changes.periods.find(period);
  const PeriodSteps& steps = found == changes.periods.end() ? no_steps : found->second;
  const PeriodGraph& graph = logged_replays_[period].graph;
  const LoggedJob* first_job = logged_jobs_->periods()[period].jobs.data();
  PeriodChanges result;
  for (int i = 0; i < std::ssize(graph.stages); ++i) {
    const StageWork& work = graph.stages[i];
    const auto [first, last] = steps.stages.equal_range(work.stage);
    std::vector<StageStep> settings;
    for (const auto& setting : changes.everywhere) {
      if (StageStep step = setting(*work.stage)) settings.push_back(std::move(step));
    }
    if (first == last && settings.empty() && !changes.cluster.resizes()) continue;
    StageEdit edit(*facts_, work, point);
    edit.moves_warm_up = changes.cluster.resizes();
    for (auto step = first; step != last; ++step) step->second(edit);
    for (const StageStep& step : settings) step(edit);
    result.queues.emplace(i, edit.finish());
    result.rests_on_assumption = result.rests_on_assumption || edit.rests_on_assumption;
    if (edit.removed) result.delays[work.node] = 0;
  }
  for (const LoggedJob* job : steps.removed_jobs)
    result.delays[graph.job_ends[job - first_job]] = 0;
  for (const auto& [job, cut] : steps.delay_cuts) {
    const int node = graph.job_starts[job - first_job];
    const double delay = graph.nodes[node].delay_ms;
    result.delays[node] = delay - cut.first[point] * std::min(delay, cut.second);
  }
  return result;
}

Totals Replayer::replay(const Changes& changes, RangePoint point, Observer* observer) const {
  return run(changes, point, std::vector(logged_replays_.size(), Draw::kCertain), observer);
}

Totals Replayer::sample(const Changes& changes, RangePoint point) const {
  constexpr std::size_t kBudget = 10'000;
  // What an allocation policy does in one period depends on all that came before.
  if (changes.cluster.policy) return replay(changes, point);
  const std::vector<BusyPeriod>& periods = logged_jobs_->periods();
  std::vector<const BusyPeriod*> touched;
  if (changes.reaches_everywhere()) {
    for (const BusyPeriod& period : periods) touched.push_back(&period);
  } else {
    for (const auto& entry : changes.periods) touched.push_back(&periods[entry.first]);
  }
  const std::vector<Draw> drawn = draw_periods(touched, kBudget);
  std::vector<Draw> draws(periods.size(), Draw::kCertain);
  for (std::size_t i = 0; i < touched.size(); ++i) draws[touched[i] - periods.data()] = drawn[i];
  return run(changes, point, draws, nullptr);
}

Totals Replayer::run(const Changes& changes, RangePoint point, const std::vector<Draw>& draws,
                     Observer* observer) const {
  const std::vector<BusyPeriod>& periods = logged_jobs_->periods();
  ExecutorSet executor_set = plan_executors(*facts_, changes.cluster, point);
  const auto gap_cut = [&](std::size_t gap) {
    const auto found = changes.gap_cuts.find(gap);
    return found == changes.gap_cuts.end() ? 0 : found->second[point];
  };
  std::vector<Usage> usages;
  usages.reserve(periods.size());
  Scaling scaling;
  Totals totals;
  double now = 0;
  for (std::size_t i = 0; i < periods.size(); ++i) {
    const LoggedReplay& known = logged_replays_[i];
    now += periods[i].gap_before - gap_cut(i);
    const bool moved = now != known.start && std::min(now, known.start) < all_open_;
    const bool touched = changes.reaches_everywhere() || changes.periods.contains(i) || moved;
    Usage& usage = usages.emplace_back(known.usage);
    if ((touched && draws[i] != Draw::kLeftOut) || observer != nullptr) {
      const PeriodChanges applied = apply(changes, i, point);
      const PeriodSetup setup{&periods[i], &known.graph,
                              &applied,    known.sharing,
                              now,         observer != nullptr ? &observer->task_spans : nullptr};
      const PeriodResult result = schedule_period(setup, executor_set);
      if (observer != nullptr) observer->on_period(setup, result);
      usage = result;
      totals.rests_on_assumption = totals.rests_on_assumption || applied.rests_on_assumption;
    }
    if (draws[i] == Draw::kSampled) scaling.note(known.usage, usage);
    now += changes.shown_share(i, point) * usage.length;
  }

  std::vector<Interval> spans;
  spans.reserve(periods.size());
  now = 0;
  for (std::size_t i = 0; i < periods.size(); ++i) {
    const Usage usage = draws[i] == Draw::kLeftOut ? scaling.applied_to(usages[i]) : usages[i];
    const double shown = changes.shown_share(i, point);
    assert(gap_cut(i) <= std::max<Millis>(0, periods[i].gap_before) &&
           "a gap cannot be cut below nothing");
    assert(shown >= 0 && shown <= 1);
    const double start = now + periods[i].gap_before - gap_cut(i);
    now = start + shown * usage.length;
    spans.push_back({std::llround(start), std::llround(now)});
    totals.busy += shown * usage.busy;
    totals.task_ms += usage.task_ms;
  }
  totals.duration = periods.empty() ? logged_jobs_->duration()
                                    : now + periods.back().gap_after - gap_cut(periods.size());
  count_executors(std::move(executor_set), spans, totals);
  return totals;
}

void Replayer::count_executors(ExecutorSet executor_set, const std::vector<Interval>& spans,
                               Totals& totals) const {
  const std::vector<BusyPeriod>& periods = logged_jobs_->periods();
  // A moment of the log keeps its distance from the period before it.
  const auto in_replay = [&](double time) {
    const auto next = std::ranges::upper_bound(
        periods, time, {}, [](const BusyPeriod& b) -> double { return b.start; });
    const std::size_t after = next - periods.begin();
    const double limit = after < spans.size() ? spans[after].start : totals.duration;
    if (after == 0) return std::min(time, limit);
    const BusyPeriod& period = periods[after - 1];
    const Interval& span = spans[after - 1];
    if (time >= period.end) return std::min(span.end + (time - period.end), limit);
    return span.start + (time - period.start) * (span.end - span.start) / period.length();
  };
  executor_set.release_idle(totals.duration);
  const int main_pool = facts_->get<LoggedExecutors>().main_pool;
  for (Executor& executor : executor_set.all) {
    if (!executor.fixed_times) executor.added = in_replay(executor.added);
    if (executor.removed != kNever && !executor_set.policy)
      executor.removed = in_replay(executor.removed);
    executor.removed = std::min(executor.removed, totals.duration);
    executor.added = std::min(executor.added, executor.removed);
    if (executor.slots == 0) continue;
    totals.core_ms += executor.cores * (executor.removed - executor.added);
    totals.executor_ms += executor.removed - executor.added;
  }
  totals.executors = peak_executors(executor_set.all, main_pool);
}

}  // namespace afterglow::sim
