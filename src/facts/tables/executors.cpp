#include <algorithm>

#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

struct ExecutorRow : model::Executor {
  int tasks = 0;
  int failed_tasks = 0;
  model::Millis task_ms = 0;
  model::Millis held_ms = 0;
  std::optional<model::Millis> first_launch;
  std::optional<model::Millis> last_finish;

  std::optional<std::int64_t> peak(std::string_view name) const {
    const auto found = peaks.find(name);
    return found == peaks.end() ? std::nullopt : std::optional(found->second);
  }
};

std::vector<ExecutorRow> executor_rows(const Facts& facts) {
  const model::Run& run = facts.run();
  std::vector<ExecutorRow> rows;
  for (const model::Executor& executor : run.executors) {
    rows.push_back({executor});
    rows.back().held_ms = executor.removed.value_or(run.application.end) -
                          executor.added.value_or(run.application.start);
  }
  for (const model::Stage& stage : run.stages) {
    for (const model::Task& task : stage.tasks) {
      ExecutorRow& row = rows[task.executor];
      ++row.tasks;
      row.failed_tasks += task.status == model::Status::kFailed ? 1 : 0;
      row.task_ms += task.duration();
      row.first_launch = std::min(row.first_launch.value_or(task.launch), task.launch);
      row.last_finish = std::max(row.last_finish.value_or(task.finish), task.finish);
    }
  }
  return rows;
}

}  // namespace

Table executors_table() {
  using R = ExecutorRow;
  return TableOf<executor_rows>("executors", "Each executor, and the driver.")
      .column<&R::id>("executor_id", "Its id, or `driver`.")
      .column<&R::host>("host", "Where it ran.")
      .column<&R::cores>("cores", "Its cores; 0 for a driver that runs no tasks.")
      .column<&R::gpus>("gpus", "Its GPUs.")
      .column<&R::resource_profile>("resource_profile_id", "0 for the default profile.")
      .column<&R::added>("added_time", "When it registered.")
      .column<&R::removed>("removed_time", "When it was removed, if it was.")
      .column<&R::removed_reason>("removed_reason", "Why it was removed.")
      .column<&R::held_ms>("held_ms", "How long it existed.")
      .column<&R::tasks>("tasks", "Task attempts that it ran.")
      .column<&R::failed_tasks>("failed_tasks", "Task attempts that failed on it.")
      .column<&R::task_ms>("task_ms", "The sum of its tasks' durations.")
      .column<&R::first_launch>("first_launch_time", "When its first task started.")
      .column<&R::last_finish>("last_finish_time", "When its last task ended.")
      .column<&R::memory_pool_bytes>("pool_bytes", "Heap for execution and storage.")
      .column("peak_heap_bytes",
              "The highest heap use that Spark sampled; NULL if none was logged.",
              [](const R& r) { return r.peak("JVMHeapMemory"); })
      .column("peak_execution_bytes", "The highest sampled use of execution memory on the heap.",
              [](const R& r) { return r.peak("OnHeapExecutionMemory"); })
      .column("peak_storage_bytes", "The highest sampled use of storage memory on the heap.",
              [](const R& r) { return r.peak("OnHeapStorageMemory"); })
      .column("peak_python_bytes",
              "The highest sampled memory use of its Python workers. Needs "
              "`spark.executor.processTreeMetrics.enabled`.",
              [](const R& r) { return r.peak("ProcessTreePythonRSSMemory"); });
}

}  // namespace afterglow::facts
