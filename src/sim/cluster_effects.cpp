#include <algorithm>

#include "afterglow/base/statistics.h"
#include "afterglow/facts/host_pace.h"
#include "assumptions.h"
#include "effect_models.h"

namespace afterglow::sim {
void remove_failures(const Effect& effect, Changes& changes) {
  changes.assume("The estimate runs each task once, for as long as its successful attempt took.");
  changes.cluster.without_losses = true;
  for (const int id : effect.stages) {
    const std::span<const model::Stage> attempts = changes.logged_jobs().attempts_of(id);
    for (const model::Stage& stage : attempts) {
      // An attempt after one that succeeded only makes lost output again.
      const bool repeats =
          &stage != attempts.data() && (&stage - 1)->status == model::Status::kSucceeded;
      changes.edit(stage, [repeats](StageEdit& edit) {
        edit.without_failures = true;
        edit.removed = edit.removed || repeats;
      });
    }
  }
}

void fix_slow_host(const Effect& effect, Changes& changes) {
  changes.assume("The estimate runs the slow host's tasks as fast as those of the other hosts.");
  changes.edit(effect, [](StageEdit& edit) {
    const auto paces = facts::host_paces(edit.facts(), edit.stage());
    edit.cut_each([&](const model::Task& task, double work) {
      const auto pace = paces.find(edit.facts().run().executors[task.executor].host);
      if (pace == paces.end() || pace->second.slowness < assumed::kSlowHost) return 0.0;
      return work * std::max(0.0, 1 - edit.pick(assumed::kFixedHostTime) / pace->second.slowness);
    });
  });
}

void speculate(StageEdit& edit, double multiplier, double share) {
  constexpr double kLeastAgeMs = 100;  // Spark's default for spark.speculation.minTaskRuntime.
  const std::vector<model::Task>& tasks = edit.stage().tasks;
  std::vector<double> durations;
  std::vector<double> finishes;
  for (const model::Task& task : tasks) {
    if (!task.succeeded()) continue;
    durations.push_back(task.duration());
    finishes.push_back(task.finish);
  }
  if (finishes.empty()) return;
  std::ranges::sort(finishes);
  const std::size_t needed = std::clamp<double>(share * finishes.size(), 1, finishes.size());
  const double age = std::max(kLeastAgeMs, multiplier * median(std::move(durations)));
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const double copied = std::max(finishes[needed - 1], tasks[i].launch + age) + kLeastAgeMs;
    const double copy_ms = edit.costs().expected_ms(i) * edit.pick(assumed::kSpeculativeCopyTime);
    edit.cut(i, std::max(0.0, tasks[i].finish - copied - copy_ms));
  }
}

void remove_locality_wait(const Effect& effect, Changes& changes) {
  changes.assume("The estimate starts the waiting tasks at once, on the cores that were idle.");
  changes.edit(effect, [](StageEdit& edit) {
    edit.longest_wait_ms = 0;
    edit.moves_warm_up = true;
    edit.cut_share(-edit.pick(assumed::kRemoteRead));
  });
}

void start_executors_early(const Effect& effect, Changes& changes) {
  const double cut = share_argument(effect, "cut", assumed::kLatenessGone);
  changes.assume("In the best case, every executor is ready when the first job starts.");
  changes.cluster.earlier_start = {assumed::kLowOfStatedCut * cut, cut, 1};
}

void resize(const Effect& effect, Changes& changes) {
  ClusterChange& cluster = changes.cluster;
  if (const auto count = count_argument(effect, "executors")) cluster.executors = count;
  if (const auto count = count_argument(effect, "executor_cores")) cluster.executor_cores = count;
  if (const auto count = count_argument(effect, "task_cpus")) cluster.task_cpus = count;
}

}  // namespace afterglow::sim
