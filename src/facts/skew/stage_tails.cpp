#include "afterglow/facts/stage_tails.h"

#include <algorithm>
#include <array>
#include <optional>

#include "afterglow/base/statistics.h"
#include "afterglow/facts/links.h"
#include "afterglow/facts/shuffle_inputs.h"
#include "afterglow/facts/task_costs.h"
#include "afterglow/plan/join.h"
#include "data_read.h"
#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

constexpr double kLeastTailRatio = 1.5;
/// How much dearer a unit of data may be in a large task, which sorts and misses caches more.
constexpr double kMostUnitCostRatio = 4;

/// The values of `value(position)` for the successful tasks other than the slowest.
template <class Value>
std::vector<double> of_other_tasks(const StageTail& tail, Value value) {
  std::vector<double> values;
  values.reserve(tail.tasks);
  for (std::size_t i = 0; i < tail.stage->tasks.size(); ++i) {
    if (i != tail.position && tail.stage->tasks[i].succeeded()) values.push_back(value(i));
  }
  return values;
}

template <class Value>
Load load_of(const StageTail& tail, Value value) {
  std::vector<double> others = of_other_tasks(tail, value);
  Load load{.own = static_cast<double>(value(tail.position)), .typical = median(others)};
  load.total = load.own;
  load.heavy_tasks = 1;
  for (const double other : others) {
    load.total += other;
    if (2 * other > load.own + load.typical) ++load.heavy_tasks;
  }
  load.occupied = std::erase(others, 0.0) > 0 ? median(std::move(others)) : load.typical;
  return load;
}

/// The least output, over the rows that the task read, for the operator to account for its time.
std::optional<double> least_output_ratio(const Query& query, const model::Operator& op,
                                         bool shuffled) {
  constexpr double kMostOfThem = 0.5;
  constexpr double kMultiplied = 2;
  const plan::Kind kind = query.kind(op);
  if (kind == plan::Kind::kJoin) {
    const bool keyed_here = query.join(op)->shuffles();
    return !shuffled || keyed_here ? kMostOfThem : kMultiplied;
  }
  if (shuffled) return std::nullopt;
  if (kind == plan::Kind::kGenerate) return kMultiplied;
  return kind == plan::Kind::kFilter ? std::optional(kMostOfThem) : std::nullopt;
}

void find_uneven_operator(const Facts& facts, StageTail& tail) {
  const Query* query = query_of(facts, *tail.stage);
  if (tail.rows.own == 0) return;
  const bool shuffled = tail.task().metrics.shuffle_read_records > 0;
  const Load& read = tail.read_load();
  const double read_ratio = ratio(read.own, read.occupied).value_or(0);
  double most = 2 * std::max(kLeastTailRatio, read_ratio);
  // From the scan upwards, since every operator above an uneven one is uneven too.
  const auto& operators = facts.get<Links>().operators_of(*tail.stage);
  for (auto next = operators.rbegin(); next != operators.rend(); ++next) {
    const model::Operator* op = *next;
    const model::Metric* metric = op->find_metric("number of output rows");
    const std::optional<double> yield = least_output_ratio(*query, *op, shuffled);
    if (!yield || metric == nullptr) continue;
    const model::StageMetric* rows = tail.stage->find_metric(metric->accumulator_id);
    if (rows == nullptr || rows->by_task.empty()) continue;
    const Load load = load_of(tail, [&](std::size_t i) { return rows->by_task[i]; });
    const double uneven = load.own / std::max(1.0, load.occupied);
    if (load.own < *yield * tail.rows.own || uneven <= most) continue;
    // What was read tells it better, if that is skewed too and was not multiplied.
    if (load.own < 2 * tail.rows.own && (read_ratio >= kLeastSkewRatio || read.occupied == 0))
      continue;
    most = 2 * uneven;
    tail.uneven_op = op;
    tail.made_rows = load;
    tail.made_by_task = &rows->by_task;
  }
}

double time_for_data(const StageTail& tail, double warm_ms) {
  const Load& load = tail.load();
  if (load.ratio() < kLeastTailRatio) return 0;
  const double excess = tail.task().duration() - tail.typical_ms - tail.warm_up_ms;
  const bool spilled = tail.task().metrics.disk_spilled_bytes > 0;
  if (load.occupied == 0 || (spilled && load.ratio() >= 2 * kLeastTailRatio)) return excess;
  const double more = load.own / load.occupied;
  return std::min(excess, kMostUnitCostRatio * std::max(0.0, more - 1) * warm_ms);
}

/// What the task lost by running on a host whose other tasks were slow for their data too.
double time_for_host(const model::Run& run, const StageTail& tail, const StageCosts& costs) {
  const std::string& host = run.executors[tail.task().executor].host;
  std::array<std::vector<double>, 2> paces;
  for (std::size_t i = 0; i < tail.stage->tasks.size(); ++i) {
    const model::Task& task = tail.stage->tasks[i];
    if (i == tail.position || !task.succeeded()) continue;
    paces[run.executors[task.executor].host == host ? 1 : 0].push_back(
        (task.duration() - costs.warm_up_ms[i]) / std::max(1.0, costs.expected_ms(i)));
  }
  if (paces[0].size() < 2 || paces[1].size() < 2) return 0;
  const double slowdown = ratio(median(paces[1]), median(paces[0])).value_or(0);
  return slowdown >= kLeastTailRatio ? tail.task().duration() * (1 - 1 / slowdown) : 0;
}

TailCause main_cause(const StageTail& tail) {
  using enum TailCause;
  const double excess = tail.task().duration() - tail.typical_ms;
  // The GC and the fetch wait of a large task follow from its size.
  if (2 * tail.data_ms >= excess) return kData;
  const std::array<std::pair<double, TailCause>, 5> parts = {{{tail.data_ms, kData},
                                                              {tail.warm_up_ms, kWarmUp},
                                                              {tail.gc_ms, kGc},
                                                              {tail.fetch_ms, kFetch},
                                                              {tail.host_ms, kHost}}};
  const auto [ms, cause] = std::ranges::max(parts);
  return 3 * ms >= excess ? cause : kUnknown;
}

void explain_tail(const Facts& facts, StageTail& tail) {
  const std::vector<model::Task>& tasks = tail.stage->tasks;
  const StageCosts& costs = facts.get<TaskCosts>().of(*tail.stage);
  const double excess = tail.task().duration() - tail.typical_ms;
  const auto surplus = [&](auto value) {
    return std::clamp(value(tail.position) - median(of_other_tasks(tail, value)), 0.0, excess);
  };
  tail.warm_up_ms = surplus([&](std::size_t i) { return costs.warm_up_ms[i]; });
  tail.gc_ms = surplus([&](std::size_t i) { return tasks[i].metrics.gc_ms; });
  tail.fetch_ms = surplus([&](std::size_t i) { return tasks[i].metrics.fetch_wait_ms; });
  tail.host_ms = std::min(excess, time_for_host(facts.run(), tail, costs));
  const Load working = load_of(tail, [&](std::size_t i) {
    return costs.weight[i] > 0 ? std::max(1.0F, tasks[i].duration() - costs.warm_up_ms[i]) : 0;
  });
  tail.data_ms = time_for_data(tail, working.occupied);
  tail.cause = main_cause(tail);
  // The cost model gives a small first task's warm-up to its data if no other task is that size.
  if (tail.cause == TailCause::kUnknown && costs.first_wave[tail.position] &&
      costs.warm_up_ms[tail.position] > 0 && excess < 5000) {
    tail.cause = TailCause::kWarmUp;
  }
}

std::optional<StageTail> find_tail(const Facts& facts, const model::Stage& stage) {
  const std::vector<model::Task>& tasks = stage.tasks;
  StageTail tail{.stage = &stage};
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    if (!tasks[i].succeeded()) continue;
    if (tail.tasks++ == 0 || tasks[i].duration() > tail.task().duration()) tail.position = i;
  }
  if (tail.tasks < 2) return std::nullopt;
  tail.typical_ms =
      median(of_other_tasks(tail, [&](std::size_t i) { return tasks[i].duration(); }));
  tail.rows = load_of(tail, [&](std::size_t i) { return rows_read(tasks[i].metrics); });
  tail.bytes = load_of(tail, [&](std::size_t i) { return bytes_read(tasks[i].metrics); });
  if (tail.task().duration() > kLeastTailRatio * std::max(1.0, tail.typical_ms)) {
    find_uneven_operator(facts, tail);
    explain_tail(facts, tail);
  }
  return tail;
}

std::string_view cause_name(const StageTail& tail) {
  constexpr std::array kNames = {"", "data", "warm-up", "gc", "fetch", "host", "unknown"};
  return kNames[static_cast<std::size_t>(tail.cause)];
}

}  // namespace

StageTails::StageTails(const Facts& facts) {
  for (const model::Stage& stage : facts.run().stages) {
    if (const auto tail = find_tail(facts, stage)) all.push_back(*tail);
  }
}

const StageTail* StageTails::find(const model::Stage& stage) const {
  const auto found = std::ranges::lower_bound(all, &stage, {}, &StageTail::stage);
  return found != all.end() && found->stage == &stage ? &*found : nullptr;
}

Table stage_tails_table() {
  using R = StageTail;
  return TableOf<rows_of<StageTails>>("stage_tails",
                                      "The slowest task of each stage attempt that has two or more "
                                      "successful tasks, and why it was slow.")
      .column("stage_id", "The stage.", [](const R& r) { return r.stage->id; })
      .column("attempt_id", "The stage's attempt, from 0.",
              [](const R& r) { return r.stage->attempt; })
      .column("task_id", "The slowest task.", [](const R& r) { return r.task().id; })
      .column("task_index", "Its number in the stage.", [](const R& r) { return r.task().index; })
      .column("host", "Where it ran.",
              [](const Facts& f, const R& r) { return f.run().executors[r.task().executor].host; })
      .column("slowest_ms", "Its duration.", [](const R& r) { return r.task().duration(); })
      .column<&R::typical_ms>("typical_ms", "The median duration of the other tasks.")
      .column("time_ratio", "Its duration divided by the median of the other tasks.",
              [](const R& r) { return ratio(r.task().duration(), r.typical_ms); })
      .column("rows_ratio", "The rows that it read divided by the median of the other tasks.",
              [](const R& r) { return ratio(r.rows.own, r.rows.typical); })
      .column("bytes_ratio", "The bytes that it read divided by the median of the other tasks.",
              [](const R& r) { return ratio(r.bytes.own, r.bytes.typical); })
      .column<cause_name>("cause",
                          "`data`, `warm-up`, `gc`, `fetch`, `host` or `unknown`; NULL if the task "
                          "took under 1.5 times the median.")
      .column<&R::data_ms>("data_ms",
                           "The part of its time above the median that is due to having more data.")
      .column<&R::warm_up_ms>(
          "warm_up_ms", "The part due to JVM warm-up, if it was one of its executor's first tasks.")
      .column<&R::gc_ms>("gc_ms", "The part due to GC pauses.")
      .column<&R::fetch_ms>("fetch_ms", "The part due to waiting for shuffle blocks.")
      .column<&R::host_ms>("host_ms", "The part due to a host that is slow for all its tasks.");
}

}  // namespace afterglow::facts
