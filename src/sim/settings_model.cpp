#include "settings_model.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "afterglow/base/text.h"
#include "afterglow/facts/cluster.h"
#include "afterglow/facts/joins.h"
#include "afterglow/facts/size_limits.h"
#include "assumptions.h"
#include "effect_models.h"
#include "layout.h"
#include "planned_executors.h"

namespace afterglow::sim {
namespace {

bool sets_any(const model::Properties& conf, std::string_view prefix) {
  const auto found = conf.lower_bound(prefix);
  return found != conf.end() && found->first.starts_with(prefix);
}

void apply_size(const model::Properties& conf, Changes& changes) {
  ClusterChange& cluster = changes.cluster;
  const auto take = [&](std::string_view key, std::optional<int>& count) {
    if (const auto found = conf.find(key); found != conf.end() && !count)
      count = parse_integer(trim(found->second));
  };
  take("spark.executor.instances", cluster.executors);
  take("spark.executor.cores", cluster.executor_cores);
  take("spark.task.cpus", cluster.task_cpus);
  if (const auto master = conf.find("spark.master"); master != conf.end()) {
    cluster.executor_cores =
        cluster.executor_cores.value_or(local_cores(master->second).value_or(1));
    cluster.executors = cluster.executors.value_or(1);
  }
  const LoggedExecutors& logged = changes.facts().get<LoggedExecutors>();
  std::optional<int> all_cores;
  take("spark.cores.max", all_cores);
  if (all_cores && !cluster.executors) {
    cluster.executors =
        std::max(1, *all_cores / std::max(1, cluster.executor_cores.value_or(logged.cores)));
  }
  if (cluster.executor_cores == logged.cores) cluster.executor_cores.reset();
  if (cluster.task_cpus == changes.facts().get<facts::Cluster>().task_cpus)
    cluster.task_cpus.reset();
}

void apply_allocation(const model::Properties& conf, Changes& changes) {
  ClusterChange& cluster = changes.cluster;
  const LoggedExecutors& logged = changes.facts().get<LoggedExecutors>();
  const Overlay settings(model::Settings(changes.facts().run()), conf);
  const auto number = [&](std::string_view name) {
    return settings.number(fmt::format("spark.dynamicAllocation.{}", name));
  };
  const auto count = [](std::optional<double> value, double absent) -> int {
    return std::clamp<double>(value.value_or(absent), 0, kMostExecutors);
  };
  if (logged.local || !sets_any(conf, "spark.dynamicAllocation.")) {
    if (cluster.executors == logged.executors && !logged.dynamic) cluster.executors.reset();
    if (cluster.executors && logged.dynamic) {
      changes.assume("Without dynamic allocation, the executors are kept for the whole run.");
    }
    return;
  }
  if (!settings.flag("spark.dynamicAllocation.enabled")) {
    if (logged.dynamic) cluster.executors = cluster.executors.value_or(logged.executors);
    if (!conf.contains("spark.dynamicAllocation.enabled")) {
      changes.assume("Dynamic allocation is off, so its settings change nothing.");
    }
    return;
  }
  AllocationPolicy policy{
      .least = count(number("minExecutors"), 0),
      .most = std::max(1, count(number("maxExecutors"), kMostExecutors)),
      .ratio = number("executorAllocationRatio").value_or(1),
      .backlog_ms = std::max(1.0, number("schedulerBacklogTimeout").value_or(0)),
      .idle_ms = number("executorIdleTimeout").value_or(0)};
  // The log cannot show that the cluster has more to give than the run got.
  if (!number("maxExecutors") && logged.dynamic) policy.most = std::max(1, logged.executors);
  policy.most = std::max(policy.most, policy.least);
  const int asked =
      cluster.executors.value_or(count(settings.number("spark.executor.instances"), 0));
  cluster.executors =
      std::min(policy.most, std::max({policy.least, count(number("initialExecutors"), 0), asked}));
  cluster.policy = policy;
  changes.assume(
      "The estimate assumes that a new executor starts as quickly as the run's first ones did, and "
      "that an idle one is released "
      "even if it holds shuffle or cached data.");
}

void apply_layout(const model::Properties& conf, Changes& changes) {
  const ClusterChange& cluster = changes.cluster;
  if (!sets_any(conf, "spark.sql.") && !cluster.executors && !cluster.executor_cores) return;
  const int cores = cores_after(changes);
  // Each point of the range asks about the same stages.
  std::unordered_map<const model::Stage*, std::optional<int>> counts;
  changes.everywhere.emplace_back([&facts = changes.facts(), conf, cores,
                                   counts](const model::Stage& stage) mutable -> StageStep {
    const auto [known, is_new] = counts.try_emplace(&stage);
    if (is_new) known->second = tasks_under(facts, stage, conf, cores);
    const std::optional<int> tasks = known->second;
    if (!tasks) return {};
    return [count = *tasks](StageEdit& edit) {
      if (edit.reshaped()) return;
      adjust_spill(edit, count);
      run_in_tasks(edit, count);
    };
  });
  if (changes.periods.empty()) {
    changes.assume(
        "The number of tasks follows Spark's rules for splitting files and coalescing partitions, "
        "unless the code sets it.");
  }
}

void apply_threshold(const facts::JoinFacts& join, const model::Properties& conf,
                     Changes& changes) {
  const model::Settings logged(changes.facts().run(), &join.query->execution());
  const Overlay settings(logged, conf);
  const double planned_limit = settings.number(kStaticThreshold).value_or(-1);
  const double late_limit = settings.number(kAdaptiveThreshold).value_or(planned_limit);
  const double old_planned = logged.number(kStaticThreshold).value_or(-1);
  const double old_late = logged.number(kAdaptiveThreshold).value_or(old_planned);
  bool late = false;
  for (const plan::Side side : {plan::Side::kRight, plan::Side::kLeft}) {
    if (!join.can_broadcast(side)) continue;
    const std::optional<double> planned =
        facts::planned_bytes(changes.facts(), join, join.input(side));
    if (planned && *planned * changes.input_scale <= planned_limit && *planned > old_planned) {
      return make_broadcast(changes, *join.stage, join.input(plan::other(side)).stage,
                            join.input(side).rows.value_or(0));
    }
    const std::optional<std::int64_t> bytes = join.input(side).bytes;
    late = late || (bytes && *bytes * changes.input_scale <= late_limit && *bytes > old_late);
  }
  if (!late || !settings.flag("spark.sql.adaptive.enabled")) return;
  changes.assume("AQE broadcasts only after both shuffles are written, which saves only the sort.");
  changes.rely_on(SavingKind::kAssumed);
  changes.edit(*join.stage,
               [](StageEdit& edit) { edit.cut_share(edit.pick(assumed::kLateBroadcastOfJoin)); });
}

void apply_thresholds(const model::Properties& conf, Changes& changes) {
  if (!conf.contains(kStaticThreshold) && !conf.contains(kAdaptiveThreshold)) return;
  std::vector<const facts::JoinFacts*> open;
  for (const facts::JoinFacts& join : changes.facts().get<facts::Joins>().all) {
    if (join.shuffles() && join.stage != nullptr && !changes.edits(*join.stage))
      open.push_back(&join);
  }
  for (const facts::JoinFacts* join : open) apply_threshold(*join, conf, changes);
}

void apply_speculation(const model::Properties& conf, Changes& changes) {
  if (!sets_any(conf, "spark.speculation")) return;
  const Overlay settings(model::Settings(changes.facts().run()), conf);
  std::set<std::string_view> hosts;
  for (const model::Executor& executor : changes.facts().run().executors) {
    if (executor.cores > 0) hosts.insert(executor.host);
  }
  if (!settings.flag("spark.speculation")) return;
  if (hosts.size() < 2)
    return changes.assume("Speculation needs a second host, so it changes nothing.");
  changes.assume("A speculative copy has the same data as its original, so it does not help skew.");
  changes.everywhere.emplace_back(
      [multiplier = settings.number("spark.speculation.multiplier").value_or(1),
       share = settings.number("spark.speculation.quantile").value_or(1)](
          const model::Stage& stage) -> StageStep {
        if (stage.tasks.size() < 2) return {};
        return [=](StageEdit& edit) { speculate(edit, multiplier, share); };
      });
}

void apply_locality(const model::Properties& conf, Changes& changes) {
  const auto found = conf.find("spark.locality.wait");
  if (found == conf.end()) return;
  changes.assume(
      "In the estimate, no task waits longer than spark.locality.wait for a core near its data.");
  const double most = model::parse_setting(found->first, found->second).value_or(0);
  changes.everywhere.emplace_back([most](const model::Stage&) -> StageStep {
    return [most](StageEdit& edit) { edit.longest_wait_ms = std::min(edit.longest_wait_ms, most); };
  });
}

}  // namespace

int cores_after(const Changes& changes) {
  const ClusterChange& cluster = changes.cluster;
  const LoggedExecutors& logged = changes.facts().get<LoggedExecutors>();
  const double executors =
      cluster.policy ? logged.executors : cluster.executors.value_or(logged.executors);
  return std::min(1e9, executors * cluster.executor_cores.value_or(logged.cores));
}

void adjust_spill(StageEdit& edit, int tasks) {
  const model::TaskMetrics& totals = edit.stage().totals.metrics;
  const facts::Cluster& cluster = edit.facts().get<facts::Cluster>();
  const double room = static_cast<double>(cluster.pool_bytes) / std::max(1, cluster.executor_slots);
  const double need =
      (static_cast<double>(totals.peak_execution_memory) + totals.memory_spilled_bytes) / tasks;
  const bool merges = tasks < edit.stage().declared_tasks;
  if (totals.disk_spilled_bytes > 0) {
    if (!merges) cut_spill(edit, std::clamp(2 * room / need - 1, 0.0, 1.0));
  } else if (merges && totals.shuffle_read_bytes > 0 && need > room && room > 0) {
    edit.cut_share(-edit.pick(assumed::kNewSpill));
  }
}

std::optional<int> local_cores(std::string_view master) {
  constexpr std::string_view kStart = "local[";
  if (!master.starts_with(kStart) || !master.ends_with(']')) return std::nullopt;
  const auto cores = parse_integer(master.substr(kStart.size(), master.size() - kStart.size() - 1));
  return cores >= 1 && cores <= kMostExecutors ? std::optional<int>(cores) : std::nullopt;
}

void apply_settings(const model::Properties& conf, Changes& changes) {
  if (!conf.empty() || changes.cluster.resizes()) changes.rely_on(SavingKind::kModelled);
  apply_size(conf, changes);
  apply_allocation(conf, changes);
  if (changes.cluster.resizes()) {
    changes.assume(
        "The estimate assumes that a task takes the same time on any executor, with the same "
        "memory for each core. Each new core needs its own JVM warm-up.");
  }
  if (changes.input_scale == 1) apply_layout(conf, changes);
  apply_thresholds(conf, changes);
  apply_speculation(conf, changes);
  apply_locality(conf, changes);
}

}  // namespace afterglow::sim
