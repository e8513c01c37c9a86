#include "afterglow/facts/memory_use.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "afterglow/base/units.h"
#include "afterglow/facts/cluster.h"
#include "afterglow/model/settings.h"
#include "failures/error_text.h"

namespace afterglow::facts {
namespace {

/// The execution memory of an executor that runs a stage's largest tasks together.
double fullest_wave(const model::Run& run, int slots) {
  double most = 0;
  std::vector<double> peaks;
  for (const model::Stage& stage : run.stages) {
    peaks.clear();
    for (const model::Task& task : stage.tasks) peaks.push_back(task.metrics.peak_execution_memory);
    const auto wave = peaks.begin() + std::min<std::ptrdiff_t>(slots, std::ssize(peaks));
    std::partial_sort(peaks.begin(), wave, peaks.end(), std::greater<>());
    most = std::max(most, std::accumulate(peaks.begin(), wave, 0.0));
  }
  return most;
}

void note_memory_errors(const model::Run& run, const Cluster& cluster, MemoryUse& use) {
  const bool in_container = cluster.limits_containers();
  const auto note = [&](const std::optional<ErrorText>& error) {
    if (!error) return;
    use.out_of_heap |= error->cause == Cause::kHeap || error->cause == Cause::kExecutionMemory;
    use.out_of_overhead |= error->cause == Cause::kContainerMemory;
  };
  constexpr std::size_t kMostRead = 200;
  for (std::size_t i = 0; i < std::min(kMostRead, run.task_failures.size()); ++i) {
    const model::TaskFailure& failure = run.task_failures[i];
    if (failure.reason == "ExceptionFailure")
      note(read_exception(failure.class_name + ": " + failure.message));
    if (failure.reason == "ExecutorLostFailure")
      note(read_loss_reason(failure.message, in_container));
  }
  for (const model::Executor& executor : run.executors) {
    if (!executor.removed_reason.empty())
      note(read_loss_reason(executor.removed_reason, in_container));
  }
}

}  // namespace

MemoryUse memory_use_of(const Facts& facts) {
  constexpr double kLongGc = 0.1;
  const model::Run& run = facts.run();
  const Cluster& cluster = facts.get<Cluster>();
  MemoryUse use{cluster.heap_bytes, cluster.overhead_bytes, cluster.executor_slots};
  double execution = fullest_wave(run, std::max(1, cluster.executor_slots));
  double storage = 0;
  for (const model::Executor& executor : run.executors) {
    if ((executor.id == "driver") != cluster.local) continue;
    const auto peak = [&](std::string_view name) -> std::int64_t {
      const auto found = executor.peaks.find(name);
      return found == executor.peaks.end() ? 0 : found->second;
    };
    use.peak_heap_bytes = std::max(use.peak_heap_bytes, peak("JVMHeapMemory"));
    execution = std::max<double>(execution, peak("OnHeapExecutionMemory"));
    storage = std::max<double>(storage, peak("OnHeapStorageMemory"));
    if (const std::int64_t resident = peak("ProcessTreeJVMRSSMemory"); resident > 0) {
      const std::int64_t beside_heap =
          std::max(resident - cluster.heap_bytes - peak("OffHeapUnifiedMemory"),
                   peak("JVMOffHeapMemory") + peak("DirectPoolMemory"));
      use.peak_overhead_bytes =
          std::max(use.peak_overhead_bytes, beside_heap + peak("ProcessTreePythonRSSMemory") +
                                                peak("ProcessTreeOtherRSSMemory"));
    }
  }
  const double fraction =
      std::clamp(model::Settings(run).number("spark.memory.fraction").value_or(0.6), 0.01, 1.0);
  use.pool_heap_bytes =
      std::min<double>(kReservedHeap + (execution + storage) / fraction, cluster.heap_bytes);

  model::TaskMetrics totals;
  for (const model::Stage& stage : run.stages) {
    totals += stage.totals.metrics;
    const auto in_heap = [](const model::Rdd& rdd) { return rdd.level.memory; };
    use.unmeasured_cache |= storage == 0 && std::ranges::any_of(stage.rdds, in_heap);
  }
  use.short_of_heap = totals.disk_spilled_bytes > 0 || totals.gc_ms > kLongGc * totals.run_ms;
  note_memory_errors(run, cluster, use);
  return use;
}

}  // namespace afterglow::facts
