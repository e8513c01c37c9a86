#include "executor_set.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "afterglow/base/statistics.h"
#include "afterglow/base/text.h"
#include "afterglow/model/settings.h"
#include "assumptions.h"
#include "logged_jobs.h"

namespace afterglow::sim {
namespace {

/// More than any machine has; it keeps a damaged log from overflowing sums.
constexpr int kMostCores = 1 << 16;

/// What one executor did. Times are since the application started.
struct Activity {
  double first_launch = kNever;
  double first_offer = kNever;  ///< When the stage of its first task was submitted.
  double first_finish = kNever;
  double last_finish = 0;
  double task_ms = 0;
};

struct Activities {
  std::vector<Activity> executors;
  std::vector<Interval> backlogs;  ///< Disjoint spans in which tasks waited for a long time.
};

Activities gather_activities(const model::Run& run, Millis origin) {
  Activities all{std::vector<Activity>(run.executors.size()), {}};
  for (const model::Stage& stage : run.stages) {
    for (const model::Task& task : stage.tasks) {
      Activity& activity = all.executors[task.executor];
      if (task.launch - origin < activity.first_launch) {
        activity.first_launch = task.launch - origin;
        activity.first_offer = stage.submitted - origin;
      }
      activity.first_finish = std::min<double>(activity.first_finish, task.finish - origin);
      activity.last_finish = std::max<double>(activity.last_finish, task.finish - origin);
      activity.task_ms += task.duration();
    }
    const auto last = std::ranges::find_if(stage.tasks.rbegin(), stage.tasks.rend(),
                                           [](const model::Task& t) { return t.attempt == 0; });
    if (last != stage.tasks.rend() && last->launch - stage.submitted > assumed::kLongBacklogMs) {
      all.backlogs.push_back({stage.submitted - origin, last->launch - origin});
    }
  }
  all.backlogs = merge_intervals(std::move(all.backlogs));
  return all;
}

/// For executors whose cores the log does not give: the most tasks that each ran at once.
std::vector<int> peak_tasks(const model::Run& run) {
  std::vector<std::vector<std::pair<Millis, int>>> steps(run.executors.size());
  for (const model::Stage& stage : run.stages) {
    for (const model::Task& task : stage.tasks) {
      if (run.executors[task.executor].cores > 0) continue;
      // A slot is reused a little before its task's finish is stamped.
      steps[task.executor].emplace_back(task.launch, 1);
      steps[task.executor].emplace_back(task.finish - task.duration() / 4, -1);
    }
  }
  std::vector<int> peaks;
  for (auto& executor : steps) {
    std::ranges::sort(executor);
    int running = 0;
    int peak = executor.empty() ? 0 : 1;
    for (const auto& step : executor) peak = std::max(peak, running += step.second);
    peaks.push_back(peak);
  }
  return peaks;
}

int slots_of(const model::Run& run, const model::Executor& executor) {
  const model::Settings settings(run);
  double cpus = settings.number("spark.task.cpus").value_or(1);
  double gpus = settings.number("spark.task.resource.gpu.amount").value_or(0);
  if (const auto found = run.resource_profiles.find(executor.resource_profile);
      found != run.resource_profiles.end()) {
    const auto& task = found->second.task;
    if (const auto amount = task.find("cpus"); amount != task.end()) cpus = amount->second;
    if (const auto amount = task.find("gpu"); amount != task.end()) gpus = amount->second;
  }
  double slots = executor.cores / std::max(1.0, cpus);
  if (gpus > 0 && executor.gpus > 0) {
    slots = std::min(slots, gpus < 1 ? executor.gpus * std::floor(1 / gpus) : executor.gpus / gpus);
  }
  return static_cast<int>(std::clamp<double>(slots, 1, kMostCores));
}

bool was_idle_in_backlog(const Executor& executor, const std::vector<Interval>& backlogs) {
  auto backlog = std::ranges::upper_bound(backlogs, executor.added, {},
                                          [](const Interval& span) -> double { return span.end; });
  for (; backlog != backlogs.end() && backlog->start < executor.removed; ++backlog) {
    const double from = std::max<double>(backlog->start, executor.added);
    if (std::min<double>(backlog->end, executor.removed) - from > assumed::kLongBacklogMs)
      return true;
  }
  return false;
}

/// If the run's first task had to wait, no executor was ready before it started.
double earliest_opening(const Activities& activities) {
  const Activity first = std::ranges::min(activities.executors, {}, &Activity::first_launch);
  return first.first_launch != kNever &&
                 first.first_launch - first.first_offer > assumed::kPromptLaunchMs
             ? first.first_launch
             : 0;
}

/// Being added does not mean being usable: one that was idle while tasks waited opens at its first
/// task.
double opening_time(const Executor& executor, const Activity& activity,
                    const std::vector<Interval>& backlogs) {
  if (activity.first_launch == kNever) {
    return was_idle_in_backlog(executor, backlogs) ? kNever : executor.added;
  }
  const bool late = activity.first_launch - std::max(executor.added, activity.first_offer) >
                        assumed::kPromptLaunchMs ||
                    executor.added > activity.first_offer;
  return late ? activity.first_launch : executor.added;
}

}  // namespace

LoggedExecutors::LoggedExecutors(const facts::Facts& facts) {
  const model::Run& run = facts.run();
  const model::Settings settings(run);
  const Millis origin = facts.get<LoggedJobs>().origin();
  const Activities activities = gather_activities(run, origin);
  const std::vector<int> peaks = peak_tasks(run);
  const double idle_ms = settings.number("spark.dynamicAllocation.executorIdleTimeout").value_or(0);
  dynamic = settings.flag("spark.dynamicAllocation.enabled");

  std::map<int, double> task_ms_by_pool;
  double first_removal = kNever;
  double first_added = kNever;
  for (std::size_t i = 0; i < run.executors.size(); ++i) {
    const model::Executor& logged = run.executors[i];
    const Activity& activity = activities.executors[i];
    Executor& executor = all.emplace_back();
    executor.cores = logged.cores > 0 ? std::min(logged.cores, kMostCores) : peaks[i];
    executor.slots = logged.cores > 0 ? slots_of(run, logged) : peaks[i];
    if (executor.slots == 0) continue;
    executor.pool = logged.resource_profile;
    executor.added = std::clamp<double>(logged.added.value_or(origin) - origin, 0,
                                        std::max(0.0, activity.first_launch));
    if (logged.removed)
      executor.removed = std::max<double>(executor.added, *logged.removed - origin);
    executor.open = opening_time(executor, activity, activities.backlogs);
    executor.warm_from = activity.first_finish;
    executor.close = executor.removed;
    // The removal of an idle executor is logged long after it stopped taking tasks.
    executor.closes_if_idle = dynamic && contains(logged.removed_reason, "killed by driver");
    if (executor.closes_if_idle) {
      executor.close =
          std::min(executor.close, std::max(activity.last_finish, executor.added) + idle_ms);
    }
    local = local || logged.id == "driver";
    task_ms_by_pool[executor.pool] += activity.task_ms;
    first_removal = std::min(first_removal, executor.removed);
    first_added = std::min(first_added, executor.added);
  }
  if (task_ms_by_pool.empty()) return;

  dynamic = dynamic && !local;
  for (const auto& pool : task_ms_by_pool) pools.push_back(pool.first);
  main_pool = std::ranges::max(pools, {}, [&](int pool) { return task_ms_by_pool[pool]; });
  const std::vector<BusyPeriod>& periods = facts.get<LoggedJobs>().periods();
  const double first_job = periods.empty() ? kNever : periods.front().start;
  std::vector<const Executor*> main;
  const double earliest = earliest_opening(activities);
  for (Executor& executor : all) {
    executor.open = std::max(executor.open, earliest);
    executor.fixed_times =
        executor.added <= (dynamic ? std::max(first_added, first_job) : first_removal) &&
        (executor.pool == pools.front());
    if (executor.slots > 0 && executor.pool == main_pool) main.push_back(&executor);
  }
  std::ranges::stable_sort(main, {}, &Executor::slots);
  cores = main[main.size() / 2]->cores;
  slots = main[main.size() / 2]->slots;
  executors = peak_executors(all, main_pool);
}

int LoggedExecutors::pool_of(const model::Stage& stage) const {
  // A profile that only asks for task resources runs on the default executors.
  if (std::ranges::binary_search(pools, stage.resource_profile)) return stage.resource_profile;
  return pools.empty() ? 0 : pools.front();
}

int peak_executors(const std::vector<Executor>& executors, int pool) {
  std::vector<std::pair<double, int>> steps;
  for (const Executor& executor : executors) {
    if (executor.slots == 0 || executor.pool != pool) continue;
    steps.emplace_back(executor.added, 1);
    steps.emplace_back(std::max(executor.removed, executor.added + 1), -1);
  }
  std::ranges::sort(steps);
  int alive = 0;
  int peak = 0;
  for (const auto& step : steps) peak = std::max(peak, alive += step.second);
  return peak;
}

void ExecutorSet::release_idle(double now) {
  if (!policy) return;
  const auto managed = [&](const Executor& executor) {
    return executor.slots > 0 && executor.pool == policy->shape.pool && executor.removed == kNever;
  };
  auto alive = std::ranges::count_if(all, managed);
  for (Executor& executor : all) {
    const double expiry = std::max(executor.idle_since, executor.open) + policy->idle_ms;
    if (!managed(executor) || alive <= policy->least || expiry > now) continue;
    executor.close = executor.removed = expiry;
    --alive;
  }
}

}  // namespace afterglow::sim
