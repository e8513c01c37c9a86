#include "driver/gaps.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <unordered_map>

#include "afterglow/base/statistics.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/facts/cluster.h"
#include "afterglow/facts/workload.h"
#include "afterglow/model/settings.h"
#include "failures/failures.h"

namespace afterglow::facts {
namespace {

// What healthy drivers take, with room to spare. On a cluster, where the first query also meets a
// metastore and remote storage, the first two count twice.
constexpr model::Millis kStartUpMs = 10'000;
constexpr model::Millis kFirstQueryMs = 4000;
constexpr model::Millis kNextQueryMs = 500;
constexpr model::Millis kMsPerOperator = 10;

constexpr int kLargePlan = 120;
constexpr std::int64_t kLargeResultBytes = 8 * kMiB;
constexpr std::int64_t kLargeResultRows = 200'000;

std::vector<Gap> find_gaps(const model::Run& run) {
  std::vector<const model::Job*> jobs;
  jobs.reserve(run.jobs.size());
  for (const model::Job& job : run.jobs) jobs.push_back(&job);
  std::ranges::stable_sort(jobs, {}, &model::Job::submitted);
  std::vector<Gap> gaps;
  const model::Job* last = nullptr;
  model::Millis busy_until = run.application.start;
  for (const model::Job* job : jobs) {
    if (job->submitted > busy_until) gaps.push_back({busy_until, job->submitted, last, job});
    if (job->completed >= busy_until) last = job;
    busy_until = std::max(busy_until, job->completed);
  }
  if (last != nullptr && run.application.end > busy_until) {
    gaps.push_back({busy_until, run.application.end, last, nullptr});
  }
  return gaps;
}

/// A loop adds the same steps on every iteration, so its plan grows by a steady amount or factor.
/// Calls that only share a site, as all of PySpark's count() calls do, grow unevenly. An iteration
/// may hold several actions.
bool grows_steadily(const std::vector<const Action*>& iterations) {
  constexpr std::size_t kMostActionsInIteration = 3;
  constexpr std::size_t kLeastSteps = 4;
  const auto is_steady = [](const std::vector<double>& steps) {
    const double usual = median(steps);
    const auto near = [&](double step) { return std::abs(step - usual) <= 0.35 * usual; };
    return usual > 0 && 3 * std::ranges::count_if(steps, near) >= 2 * std::ssize(steps);
  };
  for (std::size_t lag = 1;
       lag <= kMostActionsInIteration && lag + kLeastSteps <= iterations.size(); ++lag) {
    std::vector<double> amounts;
    std::vector<double> shares;
    for (std::size_t i = lag; i < iterations.size(); ++i) {
      amounts.push_back(iterations[i]->plan_size - iterations[i - lag]->plan_size);
      shares.push_back(amounts.back() / iterations[i - lag]->plan_size);
    }
    if (is_steady(amounts) || is_steady(shares)) return true;
  }
  return false;
}

/// The median wait before an iteration in the first third of the loop, if plan and wait both grow.
std::optional<double> early_wait_if_growing(
    const std::vector<const Action*>& iterations,
    const std::unordered_map<const Action*, model::Millis>& waits) {
  constexpr std::size_t kLeastIterations = 5;
  if (iterations.size() < kLeastIterations ||
      iterations.back()->plan_size < 2 * iterations.front()->plan_size ||
      !grows_steadily(iterations)) {
    return std::nullopt;
  }
  std::size_t shrinks = 0;
  std::vector<double> early;
  std::vector<double> late;
  for (std::size_t i = 1; i < iterations.size(); ++i) {
    shrinks += iterations[i]->plan_size < iterations[i - 1]->plan_size ? 1 : 0;
    const auto wait = waits.find(iterations[i]);
    if (wait == waits.end()) continue;
    if (i <= iterations.size() / 3) early.push_back(wait->second);
    if (i >= iterations.size() - iterations.size() / 3) late.push_back(wait->second);
  }
  if (5 * shrinks > iterations.size() || median(late) < 1.3 * median(early)) return std::nullopt;
  return median(early);
}

class GapClassifier {
 public:
  GapClassifier(const Facts& facts, const std::vector<Gap>& gaps)
      : facts_(&facts), actions_(&facts.get<Actions>()), cluster_(&facts.get<Cluster>()) {
    std::unordered_map<const Action*, model::Millis> waits;
    for (const Gap& gap : gaps) {
      if (gap.after != nullptr) waits[&actions_->of(*gap.after)] += gap.duration();
    }
    std::map<std::string, std::vector<const Action*>> loops;
    for (const Action& action : actions_->all()) {
      if (action.plan_size == 0) continue;
      loops[action.site()].push_back(&action);
      warm_from_ = std::min(warm_from_, action.end);
    }
    for (const auto& loop : loops) {
      const std::optional<double> wait = early_wait_if_growing(loop.second, waits);
      if (!wait) continue;
      for (const Action* iteration : loop.second) early_waits_[iteration] = *wait;
    }
  }

  bool grows(const Action& action) const { return early_waits_.contains(&action); }

  void classify(Gap& gap) const {
    const Action* before = gap.before != nullptr ? &actions_->of(*gap.before) : nullptr;
    const Action* after = gap.after != nullptr ? &actions_->of(*gap.after) : nullptr;
    const int plan_size = after != nullptr ? after->plan_size : 0;
    const std::string_view workload = facts_->get<Workload>().name;
    const bool waits = workload == "interactive" || workload == "streaming";
    const model::Millis scale = cluster_->local ? 1 : 2;
    const bool cold = plan_size > 0 && gap.start < warm_from_;
    gap.ordinary_ms = cold ? scale * kFirstQueryMs : kNextQueryMs;
    // The part of the gap for which the query before it was still running.
    const model::Millis finishing = before != nullptr && before->execution != nullptr
                                        ? std::min(before->execution->end, gap.end) - gap.start
                                        : 0;
    if (before == nullptr) {
      classify_start(gap, !waits && plan_size >= kLargePlan, scale);
    } else if (before->result_bytes >= kLargeResultBytes ||
               before->result_rows >= kLargeResultRows) {
      gap.cause = GapCause::kResult;
      gap.ordinary_ms = waits ? gap.duration() - finishing : kNextQueryMs / 5;
    } else if (before->writes && gap.before->id == before->jobs.back()->id &&
               2 * finishing > gap.duration()) {
      gap.cause = GapCause::kCommit;
      gap.ordinary_ms = kNextQueryMs + gap.duration() - finishing;
    } else if (after != nullptr && grows(*after)) {
      gap.cause = GapCause::kPlanning;
      if (!cold) gap.ordinary_ms = before == after ? kNextQueryMs / 10 : early_waits_.at(after);
    } else if (before == after) {
      gap.cause = GapCause::kQuery;
    } else if (waits) {
      gap.cause = GapCause::kIdle;
    } else {
      gap.cause = plan_size >= kLargePlan ? GapCause::kPlanning : GapCause::kCode;
      gap.ordinary_ms += kMsPerOperator * std::min(plan_size, kLargePlan);
    }
    if (gap.cause == GapCause::kIdle) gap.ordinary_ms = gap.duration();
    gap.ordinary_ms = std::clamp<model::Millis>(gap.ordinary_ms, 0, gap.duration());
  }

 private:
  /// The driver's own start-up begins when its executors are there; until then it may be waiting.
  void classify_start(Gap& gap, bool large_plan, model::Millis scale) const {
    std::optional<model::Millis> ready;
    for (const model::Executor& executor : facts_->run().executors) {
      if (executor.cores > 0 && executor.added && *executor.added < gap.end) {
        ready = std::max(ready, executor.added);
      }
    }
    const bool waits = facts_->get<Workload>().name == "interactive";
    const model::Millis allowed = scale * (large_plan ? kFirstQueryMs : kStartUpMs);
    const bool overdue =
        ready && !waits && cluster_->platform != "databricks" && gap.end - *ready > allowed;
    gap.cause = !overdue ? GapCause::kStartUp : large_plan ? GapCause::kPlanning : GapCause::kCode;
    gap.ordinary_ms = overdue ? *ready - gap.start + allowed : gap.duration();
  }

  const Facts* facts_;
  const Actions* actions_;
  const Cluster* cluster_;
  model::Millis warm_from_ = std::numeric_limits<model::Millis>::max();  ///< A query has run.
  std::unordered_map<const Action*, model::Millis> early_waits_;
};

void name_parts(const Facts& facts, std::vector<Gap>& gaps) {
  for (const model::Execution& execution : facts.run().executions) {
    if (execution.root_id != execution.id) continue;
    const auto gap = std::ranges::upper_bound(gaps, execution.start, {}, &Gap::end);
    if (gap == gaps.end() || gap->start > execution.start) continue;
    if (execution.end <= gap->end) {
      gap->command_ms += execution.end - execution.start;
    } else {
      gap->planning_ms = gap->end - execution.start;
    }
    gap->command_ms = std::min(gap->command_ms, gap->duration() - gap->planning_ms);
  }
}

/// Spark starts its metastore client when a table is first named, which the log does not record.
/// The longest wait before the first query of a table is taken to hold it.
void allow_for_metastore(const Facts& facts, std::vector<Gap>& gaps) {
  constexpr model::Millis kLeastMs = 2000;
  constexpr model::Millis kMostMs = 6000;
  if (model::Settings(facts.run()).text("spark.sql.catalogImplementation") != "hive") return;
  const auto uses_catalog = [](const model::Execution& execution) {
    return std::ranges::any_of(execution.plan.operators, [](const model::Operator& op) {
      return contains(op.text, "spark_catalog") || contains(op.text, "HiveTableRelation");
    });
  };
  const auto first = std::ranges::find_if(facts.run().executions, uses_catalog);
  if (first == facts.run().executions.end()) return;
  Gap* longest = nullptr;
  const auto excess = [](const Gap& gap) { return gap.duration() - gap.ordinary_ms; };
  for (Gap& gap : gaps) {
    if (gap.start > first->start) break;
    if (gap.cause == GapCause::kCode &&
        excess(gap) >= (longest != nullptr ? excess(*longest) : kLeastMs)) {
      longest = &gap;
    }
  }
  if (longest == nullptr) return;
  longest->metastore_ms = std::min(kMostMs, excess(*longest));
  longest->ordinary_ms += longest->metastore_ms;
  longest->command_ms = std::max<model::Millis>(0, longest->command_ms - longest->metastore_ms);
}

}  // namespace

Gaps::Gaps(const Facts& facts) : all(find_gaps(facts.run())) {
  const GapClassifier classifier(facts, all);
  const std::optional<model::Millis> failed_at = facts.get<Failures>().end_of_work;
  for (Gap& gap : all) {
    classifier.classify(gap);
    // Time after the failure that ended the run holds no work up.
    if (failed_at && gap.end > *failed_at) gap.ordinary_ms = gap.duration();
  }
  name_parts(facts, all);
  allow_for_metastore(facts, all);
  for (const Action& action : facts.get<Actions>().all()) {
    if (classifier.grows(action)) growing.insert(&action);
  }
}

}  // namespace afterglow::facts
