#include "planned_executors.h"

#include <algorithm>

#include "afterglow/facts/cluster.h"
#include "assumptions.h"

namespace afterglow::sim {
namespace {

/// The main pool's executors that came up without being waited for, earliest first.
std::vector<Executor> initial_executors(const LoggedExecutors& logged) {
  std::vector<Executor> first;
  for (const Executor& executor : logged.all) {
    if (executor.slots > 0 && executor.pool == logged.main_pool && executor.open != kNever) {
      first.push_back(executor);
    }
  }
  std::ranges::stable_sort(first, {}, &Executor::open);
  const auto added_later = [](const Executor& executor) { return !executor.fixed_times; };
  if (!first.empty())
    first.erase(std::remove_if(first.begin() + 1, first.end(), added_later), first.end());
  return first;
}

/// Replaces the main pool by executors that start as the run's own did, and stay to the end.
void set_count(ExecutorSet& executor_set, const LoggedExecutors& logged, int executors) {
  const std::vector<Executor> models = initial_executors(logged);
  if (models.empty()) return;
  std::erase_if(executor_set.all,
                [&](const Executor& executor) { return executor.pool == logged.main_pool; });
  for (int i = 0; i < executors; ++i) {
    const Executor& like = models[i * models.size() / executors];
    executor_set.all.push_back({.cores = logged.cores,
                                .slots = logged.slots,
                                .pool = like.pool,
                                .added = like.added,
                                .open = like.open,
                                .fixed_times = like.fixed_times});
  }
}

/// The tasks that an executor of the main pool runs at a time.
int slots_after(const facts::Facts& facts, const ClusterChange& change) {
  const LoggedExecutors& logged = facts.get<LoggedExecutors>();
  const int logged_cpus = facts.get<facts::Cluster>().task_cpus;
  const int cores = change.executor_cores.value_or(logged.cores);
  const int by_cores = std::max(1, cores / change.task_cpus.value_or(logged_cpus));
  const bool held_by_gpus = logged.slots < logged.cores / logged_cpus;
  return held_by_gpus ? std::min(by_cores, logged.slots) : by_cores;
}

void start_earlier(ExecutorSet& executor_set, const LoggedJobs& logged_jobs, double share) {
  if (logged_jobs.periods().empty()) return;
  const double first_job = logged_jobs.periods().front().start;
  double first_removal = kNever;
  for (const Executor& executor : executor_set.all)
    first_removal = std::min(first_removal, executor.removed);
  for (Executor& executor : executor_set.all) {
    // One that replaced another was not late.
    if (executor.slots == 0 || executor.open == kNever || executor.added > first_removal) continue;
    executor.open -= share * std::max(0.0, executor.open - first_job);
    executor.added = std::min(executor.added, executor.open);
  }
}

}  // namespace

ExecutorSet plan_executors(const facts::Facts& facts, const ClusterChange& change,
                           RangePoint point) {
  constexpr int kSlotForEveryTask = 1 << 24;
  const LoggedExecutors& logged = facts.get<LoggedExecutors>();
  ExecutorSet executor_set{logged.all};
  if (change.executors) {
    set_count(executor_set, logged, *change.executors);
  } else if (change.without_losses && !logged.dynamic && point != RangePoint::kLow) {
    set_count(executor_set, logged, logged.executors);
  }
  const int slots = slots_after(facts, change);
  const int executors =
      change.policy ? logged.executors : change.executors.value_or(logged.executors);
  if (change.resizes()) {
    executor_set.growth = static_cast<double>(executors) *
                          (change.unlimited ? kSlotForEveryTask : slots) / logged.total_slots();
  }
  if (change.policy) {
    executor_set.policy = change.policy;
    executor_set.policy->shape = {.cores = change.executor_cores.value_or(logged.cores),
                                  .slots = slots,
                                  .pool = logged.main_pool,
                                  .fixed_times = true};
    const std::vector<Executor> first = initial_executors(logged);
    executor_set.policy->start_up_ms =
        first.empty() ? 0 : first.front().open * assumed::kLaterStartUp[point];
  }
  for (Executor& executor : executor_set.all) {
    if (executor.slots == 0) continue;
    if (executor.pool == logged.main_pool && (change.executor_cores || change.task_cpus)) {
      executor.cores = change.executor_cores.value_or(executor.cores);
      executor.slots = slots;
    }
    if (change.unlimited) executor.slots = kSlotForEveryTask;
  }
  if (change.earlier_start[point] > 0)
    start_earlier(executor_set, facts.get<LoggedJobs>(), change.earlier_start[point]);
  return executor_set;
}

}  // namespace afterglow::sim
