#include <algorithm>
#include <cmath>

#include "afterglow/base/statistics.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/facts/cluster.h"
#include "afterglow/facts/links.h"
#include "afterglow/facts/names.h"
#include "afterglow/facts/task_source.h"
#include "afterglow/model/settings.h"
#include "data_read.h"
#include "skew/skews.h"

namespace afterglow::facts {
namespace {

/// The share of its memory that a task should need: hash maps double, and pages are coarse.
constexpr double kFill = 0.5;
constexpr double kUsualFraction = 0.6;

struct StageSpill : TaskSource {
  const model::Stage* stage = nullptr;
  int tasks = 0;  ///< That had any data.
  int spilling_tasks = 0;
  double task_memory = 0;
  double needed = 0;
  std::int64_t tasks_to_fit = 0;
  std::vector<std::string> spillers;
  bool native = false;

  double read_bytes() const {
    return static_cast<double>(stage->totals.metrics.shuffle_read_bytes) +
           stage->totals.metrics.input_bytes;
  }
};

void measure_spill(const Cluster& cluster, StageSpill& spill) {
  spill.task_memory = ratio(cluster.pool_bytes, cluster.executor_slots).value_or(0);
  std::vector<double> needs;
  for (const model::Task& task : spill.stage->tasks) {
    const model::TaskMetrics& metrics = task.metrics;
    if (!task.succeeded()) continue;
    if (metrics.disk_spilled_bytes > 0) {
      // What was never spilled is between nothing and all that the task could hold.
      needs.push_back(
          std::max(spill.task_memory, metrics.memory_spilled_bytes + spill.task_memory / 2));
    }
    if (metrics.disk_spilled_bytes + rows_read(metrics) > 0) {
      ++spill.tasks;
    }
  }
  spill.spilling_tasks = static_cast<int>(needs.size());
  spill.needed = quantile(std::move(needs), 0.75);
  const double slots = std::max(cluster.slots, 1);
  const double tasks = spill.tasks * ratio(spill.needed, kFill * spill.task_memory).value_or(1);
  spill.tasks_to_fit = std::llround(std::min(std::ceil(tasks / slots) * slots, 1e6));
}

void find_spillers(const Facts& facts, StageSpill& spill) {
  for (const model::Operator* op : facts.get<Links>().operators_of(*spill.stage)) {
    spill.native = spill.native || plan::engine_of(*op) == plan::Engine::kRapids;
    if (op->metric("spill size").value_or(0) > 0 &&
        std::ranges::find(spill.spillers, op->name) == spill.spillers.end()) {
      spill.spillers.push_back(op->name);
    }
  }
}

/// Whether to cure the spill with memory and not with more tasks.
bool is_short_of_memory(const Facts& facts, const StageSpill& spill) {
  if (spill.sized_by == "plan" || spill.sized_by == "source") return true;
  const model::Settings settings(facts.run());
  const double fraction = settings.number("spark.memory.fraction").value_or(kUsualFraction);
  const bool restoring_cures = spill.needed * fraction <= spill.task_memory * kUsualFraction;
  if (fraction < 0.9 * kUsualFraction && restoring_cures) return true;
  const Cluster& cluster = facts.get<Cluster>();
  const bool small_heap = cluster.heap_bytes < std::int64_t{cluster.executor_slots} * kGiB;
  return small_heap && spill.tasks >= 100 && spill.needed <= 4 * spill.task_memory;
}

bool only_hot_tasks_spill(const Facts& facts, const StageSpill& spill) {
  const std::vector<Skew>& skews = facts.get<Skews>().all;
  const auto found = std::ranges::lower_bound(skews, spill.stage, {}, &Skew::stage);
  return found != skews.end() && found->stage == spill.stage &&
         spill.spilling_tasks <= found->load().heavy_tasks;
}

/// The setting that makes a task spill after fewer rows than it had, whatever memory is free.
std::string_view forcing_setting(const Facts& facts, const StageSpill& spill) {
  const model::TaskMetrics& totals = spill.stage->totals.metrics;
  const double rows = std::max(rows_read(totals), totals.shuffle_write_records);
  const auto spilled_by = [&](std::string_view name) {
    return std::ranges::any_of(spill.spillers, [&](const auto& op) { return contains(op, name); });
  };
  const model::Settings settings(facts.run(), facts.run().find_execution(spill.stage->sql_id));
  for (const auto& [key, applies] :
       {std::pair("spark.shuffle.spill.numElementsForceSpillThreshold", true),
        {"spark.sql.windowExec.buffer.spill.threshold", spilled_by("Window")},
        {"spark.sql.sortMergeJoinExec.buffer.spill.threshold", spilled_by("SortMergeJoin")}}) {
    if (applies && settings.number(key).value_or(rows) < rows / spill.tasks) return key;
  }
  return "";
}

std::vector<StageSpill> stage_spill_rows(const Facts& facts) {
  std::vector<StageSpill> rows;
  for (const model::Stage& stage : facts.run().stages) {
    if (stage.totals.metrics.disk_spilled_bytes <= 0) continue;
    StageSpill spill{task_source(facts, stage), &stage};
    measure_spill(facts.get<Cluster>(), spill);
    if (spill.spilling_tasks == 0) continue;
    find_spillers(facts, spill);
    rows.push_back(std::move(spill));
  }
  return rows;
}

}  // namespace

Table stage_spills_table() {
  using R = StageSpill;
  return TableOf<stage_spill_rows>("stage_spills", "Each stage attempt that spilled to disk.")
      .column("stage_id", "The stage.", [](const R& r) { return r.stage->id; })
      .column("attempt_id", "The stage's attempt, from 0.",
              [](const R& r) { return r.stage->attempt; })
      .column("sql_id", "Its execution.", [](const R& r) { return r.stage->sql_id; })
      .column("stage_fingerprint", "As in `stages`.",
              [](const Facts& f, const R& r) { return f.get<Names>().fingerprint(*r.stage); })
      .column("label", "As in `stages`.",
              [](const Facts& f, const R& r) { return f.get<Names>().label(*r.stage); })
      .column("disk_bytes", "The size of the spill on disk.",
              [](const R& r) { return r.stage->totals.metrics.disk_spilled_bytes; })
      .column("memory_bytes", "The size of the spilled data in memory.",
              [](const R& r) { return r.stage->totals.metrics.memory_spilled_bytes; })
      .column("operators", "The operators that report a spill.",
              [](const R& r) { return join(r.spillers, ", "); })
      .column<&R::native>("on_gpu",
                          "1 if it ran on GPUs, where a larger heap does not stop the spill.")
      .column<&R::tasks>("tasks", "Its successful tasks that had data.")
      .column<&R::spilling_tasks>("spilling_tasks", "The number of tasks that spilled.")
      .column("spilling_share", "`spilling_tasks` divided by `tasks`.",
              [](const R& r) { return ratio(r.spilling_tasks, r.tasks); })
      .column("only_hot_tasks", "1 if the stage is skewed, and only its largest tasks spilled.",
              [](const Facts& f, const R& r) { return only_hot_tasks_spill(f, r); })
      .column("forced_by", "The setting that made tasks spill after a number of rows, if any.",
              [](const Facts& f, const R& r) { return forcing_setting(f, r); })
      .column<&R::read_bytes>("read_bytes", "The input and shuffle that it read.")
      .column<&R::task_memory>("task_memory_bytes",
                               "An executor's memory pool, divided by its task slots.")
      .column<&R::needed>("needed_bytes", "The memory that a task which spilled would have needed.")
      .column<&R::tasks_to_fit>(
          "tasks_to_fit",
          "The number of tasks, in whole waves, at which each would use half of its memory.")
      .column<&R::sized_by>("sized_by",
                            "What set the number of tasks: `setting`, `repartition`, `coalesce`, "
                            "`files`, `source`, `plan` or `rdd`.")
      .column("short_of_memory",
              "1 if the fix is more memory: `spark.memory.fraction` was lowered, there are many "
              "tasks and the heap is small, or the number of tasks cannot change.",
              [](const Facts& f, const R& r) { return is_short_of_memory(f, r); })
      .column("partitions", "The planned number of partitions of the largest shuffle that it read.",
              [](const R& r) { return r.input ? r.input->partitions : std::nullopt; })
      .column(
          "shuffle_id", "That shuffle's operator.",
          [](const R& r) { return r.input ? std::optional(r.input->exchange->id) : std::nullopt; })
      .column("coalescing_bytes",
              "The size to which adaptive execution coalesces partitions; NULL if that is off.",
              [](const Facts& f, const R& r) { return coalescing_target(f, *r.stage); });
}

}  // namespace afterglow::facts
