#include <algorithm>
#include <map>

#include "afterglow/base/statistics.h"
#include "afterglow/facts/task_costs.h"
#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

struct StageGc {
  const model::Stage* stage = nullptr;
  double share = 0;
};

/// The first tasks on an executor collect while the heap grows, so later ones speak for the stage
/// if they did enough of its work.
double steady_gc_share(const model::Stage& stage, const StageCosts& costs) {
  model::TaskMetrics later;
  for (std::size_t i = 0; i < stage.tasks.size(); ++i) {
    if (costs.first_wave[i]) continue;
    later.gc_ms += stage.tasks[i].metrics.gc_ms;
    later.run_ms += stage.tasks[i].metrics.run_ms;
  }
  const model::TaskMetrics& all = stage.totals.metrics;
  const model::TaskMetrics& steady = 3 * later.run_ms >= all.run_ms ? later : all;
  return std::min(1.0, ratio(steady.gc_ms, steady.run_ms).value_or(0));
}

/// Every task of a JVM reports the same pause, so the sum over tasks counts it many times.
double pauses_once_per_jvm(const model::Stage& stage) {
  std::map<int, std::vector<const model::Task*>> by_executor;
  for (const model::Task& task : stage.tasks) by_executor[task.executor].push_back(&task);
  double total = 0;
  for (const auto& entry : by_executor) {
    std::vector<Interval> spans;
    double gc_ms = 0;
    double task_ms = 0;
    for (const model::Task* task : entry.second) {
      spans.push_back({task->launch, task->finish});
      gc_ms += task->metrics.gc_ms;
      task_ms += task->duration();
    }
    total += std::min(1.0, ratio(gc_ms, task_ms).value_or(0)) * covered_length(std::move(spans));
  }
  return total;
}

std::vector<StageGc> stage_gc_rows(const Facts& facts) {
  std::vector<StageGc> rows;
  for (const model::Stage& stage : facts.run().stages) {
    const model::TaskMetrics& all = stage.totals.metrics;
    if (all.gc_ms <= 0 || 20 * all.gc_ms < all.run_ms) continue;
    rows.push_back({&stage, steady_gc_share(stage, facts.get<TaskCosts>().of(stage))});
  }
  return rows;
}

}  // namespace

Table stage_gc_table() {
  using R = StageGc;
  return TableOf<stage_gc_rows>("stage_gc", "Each stage attempt with 5% or more of its time in GC.")
      .column("stage_id", "The stage.", [](const R& r) { return r.stage->id; })
      .column("attempt_id", "The stage's attempt, from 0.",
              [](const R& r) { return r.stage->attempt; })
      .column("gc_ms", "GC time, summed over tasks.",
              [](const R& r) { return r.stage->totals.metrics.gc_ms; })
      .column("run_ms", "Run time, summed over tasks.",
              [](const R& r) { return r.stage->totals.metrics.run_ms; })
      .column<&R::share>("steady_share",
                         "GC time divided by run time. The first wave of tasks is left out if "
                         "later tasks did enough of the work.")
      .column("pause_ms", "GC time, counted once for each JVM.",
              [](const R& r) { return pauses_once_per_jvm(*r.stage); });
}

}  // namespace afterglow::facts
