#include "failures/task_causes.h"

#include <algorithm>
#include <map>

#include "afterglow/base/threads.h"
#include "afterglow/facts/cluster.h"
#include "phrases.h"

namespace afterglow::facts {
namespace {

/// How long after running out of heap a JVM may take to die, and its other tasks to fail.
constexpr model::Millis kDyingMs = 120'000;

ErrorText read_task_failure(const model::TaskFailure& failure) {
  if (failure.reason == "TaskKilled") return {};
  if (failure.reason == "ExceptionFailure") {
    if (contains(failure.stack_trace, failure.message)) return read_exception(failure.stack_trace);
    return read_exception(failure.class_name + ": " + failure.message + "\n" + failure.stack_trace);
  }
  ErrorText error = read_exception(failure.message.empty() ? failure.reason : failure.message);
  const bool fetch = failure.reason == "FetchFailed" || failure.reason == "TaskResultLost";
  const bool lost = failure.reason == "ExecutorLostFailure" || failure.reason == "Resubmitted";
  if (error.cause == Cause::kUserCode) {
    error.cause = fetch ? Cause::kFetch : lost ? Cause::kExecutorLost : Cause::kUnexplained;
  }
  return error;
}

/// An error that Spark's own code throws as the JVM around it goes down.
bool may_follow_from_shutdown(const ErrorText& error) {
  return error.cause == Cause::kPythonWorker || error.cause == Cause::kStopped ||
         error.cause == Cause::kUnexplained ||
         (error.cause == Cause::kUserCode && error.user_code.empty());
}

}  // namespace

TaskCauses::TaskCauses(const Facts& facts) {
  const model::Run& run = facts.run();
  if (!run.task_failures.empty()) {
    for (const model::Stage& stage : run.stages) {
      for (const model::Task& task : stage.tasks) {
        const bool failed = task.status == model::Status::kFailed || task.resubmitted;
        if (failed && task.failure >= 0) tasks_.push_back({&stage, &task});
      }
    }
  }
  std::ranges::stable_sort(tasks_, {}, [](const FailedTask& t) { return t.task->finish; });
  constexpr std::size_t kBatch = 256;
  texts_.resize(run.task_failures.size());
  for_each_on_threads(facts.threads(), texts_.size(), kBatch,
                      [&](std::size_t i) { texts_[i] = read_task_failure(run.task_failures[i]); });
  find_loss_causes(run, facts.get<Cluster>().limits_containers());
  trace(run);
}

void TaskCauses::find_loss_causes(const model::Run& run, bool in_container) {
  losses_.resize(run.executors.size());
  for (std::size_t i = 0; i < run.executors.size(); ++i) {
    const model::Executor& executor = run.executors[i];
    if (executor.removed) losses_[i] = read_loss_reason(executor.removed_reason, in_container);
  }
  std::vector<const FailedTask*> last_out_of_heap(run.executors.size());
  for (const FailedTask& failed : tasks_) {
    const model::TaskFailure& failure = run.task_failures[failed.task->failure];
    std::optional<ErrorText>& loss = losses_[failed.task->executor];
    if (failure.reason == "ExecutorLostFailure" && (!loss || loss->cause == Cause::kExecutorLost)) {
      if (auto told = read_loss_reason(failure.message, in_container)) loss = std::move(told);
    } else if (texts_[failed.task->failure].cause == Cause::kHeap) {
      last_out_of_heap[failed.task->executor] = &failed;
    }
  }
  loss_causes_.resize(run.executors.size());
  for (std::size_t i = 0; i < loss_causes_.size(); ++i) {
    if (!losses_[i]) continue;
    loss_causes_[i] = &*losses_[i];
    // YARN kills a JVM that runs out of heap, so its exit status is that of any signal.
    const bool vague = loss_causes_[i]->cause == Cause::kExecutorLost || loss_causes_[i]->presumed;
    const FailedTask* heap = last_out_of_heap[i];
    if (vague && heap != nullptr &&
        run.executors[i].removed.value_or(heap->task->finish) - heap->task->finish < kDyingMs) {
      loss_causes_[i] = &texts_[heap->task->failure];
    }
  }
}

void TaskCauses::trace(const model::Run& run) {
  std::map<std::string_view, int> position;
  std::map<model::Millis, int> lost_at;
  for (std::size_t i = 0; i < run.executors.size(); ++i) {
    position[run.executors[i].id] = static_cast<int>(i);
    if (loss_causes_[i] != nullptr && run.executors[i].removed) {
      lost_at[*run.executors[i].removed] = static_cast<int>(i);
    }
  }
  std::vector<const FailedTask*> out_of_heap(run.executors.size());
  for (FailedTask& failed : tasks_) {
    const model::Task& task = *failed.task;
    const model::TaskFailure& failure = run.task_failures[task.failure];
    failed.cause = &texts_[task.failure];
    failed.fetch_failure = failure.reason == "FetchFailed";
    std::optional<int> source;
    if (task.resubmitted || failure.reason == "ExecutorLostFailure") {
      source = task.executor;
    } else if (failed.cause->cause == Cause::kFetch) {
      // A missing output location names no executor: it was on the one lost last.
      const auto later = lost_at.upper_bound(task.finish);
      if (const auto named = position.find(failure.lost_executor); named != position.end()) {
        source = named->second;
      } else if (later != lost_at.begin()) {
        source = std::prev(later)->second;
      }
    } else if (failed.cause->cause == Cause::kHeap) {
      out_of_heap[task.executor] = &failed;
    } else if (may_follow_from_shutdown(*failed.cause)) {
      const FailedTask* heap = out_of_heap[task.executor];
      const std::optional<model::Millis> removed = run.executors[task.executor].removed;
      if (heap != nullptr && task.finish - heap->task->finish < kDyingMs) {
        failed.cause = heap->cause;
      } else if (removed && std::abs(*removed - task.finish) < kDyingMs / 20) {
        source = task.executor;
      }
    }
    if (source && loss_causes_[*source] != nullptr) {
      failed.cause = loss_causes_[*source];
      failed.lost_executor = source;
    }
  }
}

}  // namespace afterglow::facts
