#include <algorithm>
#include <cmath>
#include <limits>

#include "afterglow/facts/cluster.h"
#include "slots/slot_use.h"
#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

struct ClusterUse {
  int needed_executors = 0;
  model::Millis long_idle_ms = 0;
  model::Millis first_wait_ms = 0;
  model::Millis ramp_ms = 0;
  int released = 0;
  int replaced = 0;
};

/// The fewest executors on which the tasks that would no longer fit add under a tenth to the run.
int count_needed_executors(const Facts& facts) {
  const Cluster& cluster = facts.get<Cluster>();
  const SlotUse& use = facts.get<SlotUse>();
  const double allowed_ms =
      0.1 * std::min<double>(facts.run().application.duration(), 2.0 * cluster.busy_ms);
  int least = 1;
  for (int most = cluster.executors; least < most;) {
    const int executors = (least + most) / 2;
    const double slots = 1.0 * executors * cluster.executor_slots;
    double added_ms = 0;
    for (const double running : use.running())
      added_ms += use.slice_ms() * std::max(0.0, running / slots - 1);
    if (added_ms <= allowed_ms) {
      most = executors;
    } else {
      least = executors + 1;
    }
  }
  return least;
}

model::Millis long_idle_time(const SlotUse& use) {
  constexpr double kLongMs = 60'000;
  double total = 0;
  double stretch = 0;
  for (const double running : use.running()) {
    stretch = running < 1e-6 ? stretch + use.slice_ms() : 0;
    if (stretch > kLongMs) total += use.slice_ms();
  }
  return std::llround(total);
}

void time_start(const model::Run& run, const Cluster& cluster, ClusterUse& use) {
  constexpr model::Millis kLatest = std::numeric_limits<model::Millis>::max();
  model::Millis submitted = kLatest;
  model::Millis launched = kLatest;
  for (const model::Stage& stage : run.stages) {
    if (stage.tasks.empty()) continue;
    submitted = std::min(submitted, stage.submitted);
    launched = std::min(launched, stage.tasks.front().launch);
  }
  std::vector<model::Millis> arrivals;
  for (const model::Executor& executor : run.executors) {
    if (executor.cores > 0 && executor.added) arrivals.push_back(*executor.added);
  }
  if (launched == kLatest || arrivals.empty()) return;
  std::ranges::sort(arrivals);
  const std::size_t enough =
      std::clamp<double>(std::ceil(0.8 * cluster.executors), 1, arrivals.size());
  use.first_wait_ms = launched - submitted;
  use.ramp_ms = std::max<model::Millis>(0, arrivals[enough - 1] - launched);
}

void count_churn(const model::Run& run, ClusterUse& use) {
  std::vector<std::pair<model::Millis, bool>> events;  // True for an arrival.
  for (const model::Executor& executor : run.executors) {
    if (executor.cores > 0 && executor.added) events.emplace_back(*executor.added, true);
    if (executor.removed && executor.removed_reason.find("killed by driver") != std::string::npos) {
      events.emplace_back(*executor.removed, false);
    }
  }
  std::ranges::sort(events);
  for (const auto& event : events) {
    if (!event.second) ++use.released;
    if (event.second && use.replaced < use.released) ++use.replaced;
  }
}

struct ClusterUses {
  explicit ClusterUses(const Facts& facts) {
    const Cluster& cluster = facts.get<Cluster>();
    if (cluster.local || cluster.executors == 0) return;
    ClusterUse& use = rows.emplace_back(
        ClusterUse{count_needed_executors(facts), long_idle_time(facts.get<SlotUse>())});
    time_start(facts.run(), cluster, use);
    count_churn(facts.run(), use);
  }

  std::vector<ClusterUse> rows;
};

const std::vector<ClusterUse>& cluster_use_rows(const Facts& facts) {
  return facts.get<ClusterUses>().rows;
}

}  // namespace

Table cluster_use_table() {
  using R = ClusterUse;
  return TableOf<cluster_use_rows>(
             "cluster_use",
             "How executors were added, removed and used: one row, or none for a local run.")
      .column<&R::needed_executors>(
          "needed_executors", "The fewest executors that would make the run less than 10% longer.")
      .column<&R::long_idle_ms>(
          "long_idle_ms",
          "Time in which no task ran, without the first minute of each such period.")
      .column<&R::first_wait_ms>(
          "first_wait_ms",
          "The time from the first stage's submission to the launch of the first task.")
      .column<&R::ramp_ms>(
          "ramp_ms",
          "The time from the launch of the first task until 80% of the executors had registered.")
      .column<&R::released>("released", "Executors that the driver released.")
      .column<&R::replaced>(
          "replaced", "The number of released executors that were later replaced by a new one.");
}

}  // namespace afterglow::facts
