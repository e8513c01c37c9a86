#include "failures/failures.h"

#include <algorithm>
#include <map>

#include "afterglow/base/statistics.h"
#include "afterglow/facts/cluster.h"
#include "afterglow/facts/workload.h"
#include "failures/aborts.h"
#include "failures/stage_memory.h"
#include "failures/task_causes.h"
#include "phrases.h"

namespace afterglow::facts {
namespace {

/// These say that something went away, but not why.
bool is_symptom(Cause cause) {
  return cause == Cause::kFetch || cause == Cause::kExecutorLost || cause == Cause::kStopped ||
         cause == Cause::kUnexplained;
}

/// Only the driver throws these, whatever its tasks went through.
bool is_drivers_own(Cause cause) {
  return cause == Cause::kResultSize || cause == Cause::kBroadcastTimeout ||
         cause == Cause::kBroadcastLimit || cause == Cause::kDriverMemory;
}

/// Faults in the job's own code or data differ by where they are thrown; a shortage is one fault.
bool is_told_apart_by_place(Cause cause) {
  return cause == Cause::kUserCode || cause == Cause::kData || cause == Cause::kQueryError;
}

class FailureTracer {
 public:
  explicit FailureTracer(const Facts& facts)
      : facts_(&facts), run_(&facts.run()), causes_(facts), aborts_(find_aborts(facts)) {}

  bool ended_in_failure() const {
    if (aborts_.empty()) return false;
    const Abort& last = aborts_.back();
    const auto later_job = [&](const model::Job& job) { return job.submitted > last.end; };
    // A failing application may still clean up, or record its failure, in a few more jobs.
    constexpr int kMostCleanUpJobs = 3;
    const int allowed = run_->application.exit_code.value_or(0) != 0 ? kMostCleanUpJobs : 0;
    if (std::ranges::count_if(run_->jobs, later_job) > allowed) return false;
    if (last.execution == nullptr || !last.execution->job_ids.empty()) return true;
    // A query that never ran is a typo in a shell, or a probe if other statements follow it.
    const auto later_query = [&](const model::Execution& query) { return query.start > last.end; };
    return facts_->get<Workload>().name != "interactive" &&
           std::ranges::none_of(run_->executions, later_query);
  }

  model::Millis last_abort_end() const { return aborts_.back().end; }

  std::vector<Failure> trace(bool run_failed) {
    for (const FailedTask& failed : causes_.tasks()) add_task(failed);
    add_repeated_stages();
    add_executors(run_failed ? aborts_.back().end : run_->application.end);
    for (const Abort& abort : aborts_) {
      const bool last = run_failed && &abort == &aborts_.back();
      const bool ran = abort.execution == nullptr || !abort.execution->job_ids.empty();
      if (ran || last) add_abort(abort).root_cause = last;
    }
    std::vector<Failure> all;
    for (auto& entry : failures_) all.push_back(std::move(entry.second));
    return all;
  }

 private:
  Failure& failure_of(const ErrorText& error, model::Millis time, const model::Stage* stage) {
    const std::string place =
        is_told_apart_by_place(error.cause) ? error.exception + " " + error.user_code : "";
    const auto [entry, added] = failures_.try_emplace({error.cause, place});
    Failure& failure = entry->second;
    if (added || (failure.presumed && !error.presumed)) static_cast<ErrorText&>(failure) = error;
    if (added) failure.time = time;
    failure.needed_bytes = std::max(failure.needed_bytes, error.needed_bytes);
    if (stage != nullptr) failure.stage_ids.insert(stage->id);
    if (stage != nullptr && failure.stage == nullptr) {
      failure.stage = stage;
      failure.execution = run_->find_execution(stage->sql_id);
    }
    return failure;
  }

  void add_task(const FailedTask& failed) {
    const model::Task& task = *failed.task;
    Failure& failure = failure_of(*failed.cause, task.finish, failed.stage);
    failure.wasted_ms += task.duration();
    if (failed.lost_executor) failure.lost_executors.insert(*failed.lost_executor);
    if (task.resubmitted) {
      ++failure.lost_outputs;
    } else if (failed.fetch_failure) {
      ++failure.fetch_failures;
      fetch_failed_at_[task.finish] = &failure;
    } else {
      ++failure.failed_tasks;
      failure.most_attempts =
          std::max(failure.most_attempts, ++attempts_[{failed.stage, task.index}]);
    }
  }

  /// A stage that had succeeded runs again to replace the output that could not be fetched.
  void add_repeated_stages() {
    for (std::size_t i = 1; i < run_->stages.size(); ++i) {
      const model::Stage& stage = run_->stages[i];
      const model::Stage& before = run_->stages[i - 1];
      const auto later = fetch_failed_at_.upper_bound(stage.submitted);
      if (before.id != stage.id || before.status != model::Status::kSucceeded ||
          later == fetch_failed_at_.begin()) {
        continue;
      }
      Failure& failure = *std::prev(later)->second;
      failure.stage_ids.insert(stage.id);
      failure.lost_outputs += static_cast<int>(stage.tasks.size());
      for (const model::Task& task : stage.tasks) failure.wasted_ms += task.duration();
    }
  }

  /// A loss that cost no task counts only if work was still to come, which rules out teardown.
  void add_executors(model::Millis end) {
    model::Millis last_work = 0;
    for (const model::Job& job : run_->jobs) last_work = std::max(last_work, job.completed);
    for (int i = 0; i < std::ssize(run_->executors); ++i) {
      const ErrorText* loss_cause = causes_.loss_cause(i);
      const std::optional<model::Millis> removed = run_->executors[i].removed;
      if (loss_cause == nullptr || !removed) continue;
      const bool explained =
          loss_cause->cause == Cause::kHeap && failures_.contains({Cause::kHeap, ""});
      if (explained || *removed < std::min(end, last_work)) {
        failure_of(*loss_cause, *removed, nullptr).lost_executors.insert(i);
      }
    }
  }

  Failure& add_abort(const Abort& abort) {
    const model::Stage* stage = abort.job != nullptr ? aborted_stage(*run_, *abort.job) : nullptr;
    const ErrorText* traced =
        is_drivers_own(abort.error.cause) ? nullptr : task_cause(abort, stage);
    Failure& failure =
        failure_of(traced != nullptr ? *traced : driver_cause(abort, stage), abort.end, stage);
    failure.fatal = true;
    if (abort.job != nullptr) failure.failed_jobs.insert(abort.job->id);
    if (failure.execution == nullptr && failure.stage == nullptr) {
      failure.execution = abort.execution;
    }
    return failure;
  }

  /// The cause of the last task to fail in the stage; if that is a symptom, an earlier one.
  const ErrorText* task_cause(const Abort& abort, const model::Stage* stage) const {
    const auto finish = [](const FailedTask& failed) { return failed.task->finish; };
    const auto first = std::ranges::lower_bound(causes_.tasks(), abort.start, {}, finish);
    const auto end = std::ranges::upper_bound(causes_.tasks(), abort.end, {}, finish);
    const ErrorText* last = nullptr;
    const ErrorText* earliest = nullptr;
    for (auto failed = first; failed < end; ++failed) {
      const Cause cause = failed->cause->cause;
      if (stage != nullptr && failed->stage->id == stage->id) last = failed->cause;
      if (earliest == nullptr && !is_symptom(cause) && !is_told_apart_by_place(cause)) {
        earliest = failed->cause;
      }
    }
    if (abort.error.cause == Cause::kStopped && last != nullptr &&
        is_told_apart_by_place(last->cause)) {
      last = nullptr;  // Its retries were not used up.
    }
    const bool vague = is_symptom(last != nullptr ? last->cause : abort.error.cause);
    return vague && earliest != nullptr ? earliest : last;
  }

  /// For an abort that no failed task explains.
  ErrorText driver_cause(const Abort& abort, const model::Stage* stage) const {
    const Cluster& cluster = facts_->get<Cluster>();
    ErrorText error = abort.error;
    const bool by_task = abort.job != nullptr && contains(abort.job->error, "Lost task");
    const bool results_fill_heap =
        stage != nullptr && result_payload(*stage) > cluster.driver_heap_bytes / 5;
    if (error.cause == Cause::kHeap && !by_task) {
      error.cause = Cause::kDriverMemory;
    } else if (results_fill_heap && (error.cause == Cause::kStopped ||
                                     contains(abort.job->error, "while getting task result"))) {
      error.cause = Cause::kDriverMemory;
      error.presumed = true;
    } else if (cluster.local && contains(error.line, "shut") && stage != nullptr &&
               may_have_filled_heap(*stage)) {
      error.cause = Cause::kHeap;
      error.presumed = true;
    } else if (error.cause == Cause::kUserCode && !by_task && error.function.empty()) {
      error.cause = Cause::kQueryError;
    }
    return error;
  }

  /// In local mode a task that runs out of heap takes the JVM down before it can report that.
  /// A signal leaves the same events, so it takes a sign that this stage strained the heap.
  bool may_have_filled_heap(const model::Stage& stage) const {
    constexpr double kStrainedGcShare = 0.05;
    const model::TaskMetrics& totals = stage.totals.metrics;
    return ratio(totals.gc_ms, totals.run_ms).value_or(0) >= kStrainedGcShare ||
           !group_holder(*facts_, stage).function.empty();
  }

  const Facts* facts_;
  const model::Run* run_;
  TaskCauses causes_;
  std::vector<Abort> aborts_;
  std::map<std::pair<Cause, std::string>, Failure> failures_;
  std::map<model::Millis, Failure*> fetch_failed_at_;
  std::map<std::pair<const model::Stage*, int>, int> attempts_;
};

}  // namespace

Failures::Failures(const Facts& facts) {
  FailureTracer tracer(facts);
  ended_in_failure = tracer.ended_in_failure();
  if (ended_in_failure) end_of_work = tracer.last_abort_end();
  all = tracer.trace(ended_in_failure);
}

}  // namespace afterglow::facts
