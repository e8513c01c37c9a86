#include <array>

#include "tables/metric_columns.h"

namespace afterglow::facts {
namespace {

struct TaskRow {
  const model::Stage* stage;
  const model::Task* task;
};

std::vector<TaskRow> task_rows(const Facts& facts) {
  std::vector<TaskRow> rows;
  for (const model::Stage& stage : facts.run().stages) {
    for (const model::Task& task : stage.tasks) rows.push_back({&stage, &task});
  }
  return rows;
}

const model::TaskMetrics* metrics_of_task(const TaskRow& row) {
  return row.task->has_metrics ? &row.task->metrics : nullptr;
}

std::string_view task_status(const TaskRow& row) {
  constexpr std::array kNames = {"RUNNING", "SUCCESS", "FAILED", "KILLED"};
  return kNames[static_cast<std::size_t>(row.task->status)];
}

std::string_view task_locality(const TaskRow& row) {
  constexpr std::array kNames = {"PROCESS_LOCAL", "NODE_LOCAL", "NO_PREF", "RACK_LOCAL", "ANY"};
  return kNames[static_cast<std::size_t>(row.task->locality)];
}

const model::TaskFailure& failure_of_task(const Facts& facts, const TaskRow& row) {
  static const model::TaskFailure none;
  return row.task->failure < 0 ? none : facts.run().task_failures[row.task->failure];
}

}  // namespace

Table tasks_table() {
  using R = TaskRow;
  TableOf<task_rows> table("tasks", "Each task attempt. Metrics are NULL if it reported none.");
  table.column("task_id", "Spark's id.", [](const R& r) { return r.task->id; })
      .column("stage_id", "Its stage.", [](const R& r) { return r.stage->id; })
      .column("attempt_id", "That stage's attempt.", [](const R& r) { return r.stage->attempt; })
      .column("task_index", "Its number in the stage.", [](const R& r) { return r.task->index; })
      .column("task_attempt", "The task's attempt, from 0.",
              [](const R& r) { return r.task->attempt; })
      .column("executor_id", "Where it ran.",
              [](const Facts& f, const R& r) { return f.run().executors[r.task->executor].id; })
      .column("host", "That executor's host.",
              [](const Facts& f, const R& r) { return f.run().executors[r.task->executor].host; })
      .column<task_status>("status", "`SUCCESS`, `FAILED`, `KILLED` or `RUNNING`.")
      .column<task_locality>("locality", "`PROCESS_LOCAL`, `NODE_LOCAL`, `NO_PREF`...")
      .column("speculative", "1 for a speculative copy.",
              [](const R& r) -> bool { return r.task->speculative; })
      .column("resubmitted", "1 if its output was later lost.",
              [](const R& r) -> bool { return r.task->resubmitted; })
      .column("launch_time", "When it started.", [](const R& r) { return r.task->launch; })
      .column("finish_time", "Its end, or else the last moment in the log.",
              [](const R& r) { return r.task->finish; })
      .column("duration_ms", "How long it held a slot.",
              [](const R& r) { return r.task->duration(); })
      .column("end_reason", "Why it did not succeed: `ExceptionFailure`, `FetchFailed`...",
              [](const Facts& f, const R& r) { return failure_of_task(f, r).reason; })
      .column("error", "The message of `end_reason`.",
              [](const Facts& f, const R& r) { return failure_of_task(f, r).message; });
  return add_metric_columns<metrics_of_task>(table);
}

}  // namespace afterglow::facts
