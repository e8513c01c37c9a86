#include <algorithm>

#include "afterglow/base/statistics.h"
#include "afterglow/facts/names.h"
#include "tables/metric_columns.h"

namespace afterglow::facts {
namespace {

const std::vector<model::Stage>& stage_rows(const Facts& facts) { return facts.run().stages; }

const model::TaskMetrics* stage_metrics(const model::Stage& stage) { return &stage.totals.metrics; }

std::string_view stage_status(const model::Stage& stage) {
  if (stage.status == model::Status::kRunning) return "ACTIVE";
  return stage.status == model::Status::kSucceeded ? "COMPLETE" : "FAILED";
}

model::Millis stage_task_ms(const model::Stage& stage) {
  model::Millis total = 0;
  for (const model::Task& task : stage.tasks) total += task.duration();
  return total;
}

std::optional<double> task_ms_quantile(const model::Stage& stage, double share) {
  std::vector<double> durations;
  for (const model::Task& task : stage.tasks) {
    if (task.succeeded()) durations.push_back(task.duration());
  }
  return durations.empty() ? std::nullopt : std::optional(quantile(std::move(durations), share));
}

}  // namespace

Table stages_table() {
  using R = model::Stage;
  TableOf<stage_rows> table("stages",
                            "Each submitted stage attempt. Metrics are summed over all its tasks, "
                            "failed ones too, as the History Server does.");
  table.column<&R::id>("stage_id", "Spark's id.")
      .column<&R::attempt>("attempt_id", "The stage's attempt, from 0.")
      .column<&R::job_id>("job_id", "The job that ran it.")
      .column<&R::sql_id>("sql_id", "That job's SQL execution, if any.")
      .column<stage_status>("status", "`COMPLETE`, `FAILED`, or `ACTIVE` if the log holds no end.")
      .column<&R::name>("name", "Its name as logged.")
      .column("label", "What it does: `join of orders with users`.",
              [](const Facts& f, const R& r) { return f.get<Names>().label(r); })
      .column("stage_fingerprint", "A hash that is the same each time this work runs, in any run.",
              [](const Facts& f, const R& r) { return f.get<Names>().fingerprint(r); })
      .column("user_code", "The user's file and line, if the log has them.",
              [](const R& r) { return user_code_in(r.name, r.details); })
      .column<&R::parents>("parent_ids", "The stages that produced its input: `3,4`.")
      .column<&R::submitted>("submission_time", "When it was submitted.")
      .column<&R::completed>("completion_time", "Its end, or else the last moment in the log.")
      .column("duration_ms", "Wall time, waiting for slots included.",
              [](const R& r) { return r.completed - r.submitted; })
      .column<&R::failure_reason>("failure_reason", "Why it failed.")
      .column<&R::declared_tasks>("num_tasks", "The tasks that this attempt had to run.")
      .column("num_complete_tasks", "Task attempts that succeeded.",
              [](const R& r) { return r.totals.complete_tasks; })
      .column("num_failed_tasks", "Task attempts that failed, or whose output was lost.",
              [](const R& r) { return r.totals.failed_tasks; })
      .column("num_killed_tasks", "Task attempts that were killed.",
              [](const R& r) { return r.totals.killed_tasks; })
      .column<stage_task_ms>("task_ms", "The sum of its tasks' durations.")
      .column("median_task_ms", "The median duration of its successful tasks.",
              [](const R& r) { return task_ms_quantile(r, 0.5); })
      .column("max_task_ms", "The longest duration of a successful task.",
              [](const R& r) { return task_ms_quantile(r, 1); })
      .column("gc_share", "GC time divided by run time.",
              [](const R& r) { return ratio(r.totals.metrics.gc_ms, r.totals.metrics.run_ms); });
  return add_metric_columns<stage_metrics>(table);
}

}  // namespace afterglow::facts
