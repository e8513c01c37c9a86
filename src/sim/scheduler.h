#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "afterglow/base/statistics.h"
#include "executor_set.h"
#include "period_graph.h"

// A discrete-event model of Spark's task scheduler, for one busy period.
//
// It keeps what decides the length of a run: slots, the order of tasks, FIFO or fair sharing,
// retries, warm-up, and executors that come and go. It does not keep where a task ran, since a log
// does not say where a task would have preferred to run. A locality wait is replayed as the time
// for which a slot stood empty, and an executor that a task could not use, as a limit on the slots
// in use when it starts. Ties go to the event that was posted first, so that the same
// input gives the same schedule.

namespace afterglow::sim {

/// Which of several stages with waiting tasks gets a free slot.
enum class Sharing : std::uint8_t {
  kFifo,
  kFairByPool,
  kFairByJob,
  kAsLogged,  ///< The task that came first in the log. It needs Detail::kEachLaunch.
};

/// How a period differs from the log.
struct PeriodChanges {
  std::map<int, StageQueue> queues;  ///< By position in PeriodGraph::stages.
  std::map<int, double> delays;      ///< By node.
  bool rests_on_assumption = false;
};

struct NodeTimes {
  double begin = 0;
  double done = 0;
  int cause = -1;  ///< The node that it waited for longest.
};

/// What a period takes.
struct Usage {
  double length = 0;
  double busy = 0;
  double task_ms = 0;
};

/// A replayed period. Times are since it began.
struct PeriodResult : Usage {
  std::vector<NodeTimes> nodes;
};

struct PeriodSetup {
  const BusyPeriod* period = nullptr;
  const PeriodGraph* graph = nullptr;
  const PeriodChanges* changes = nullptr;
  Sharing sharing = Sharing::kFifo;
  double start = 0;                             ///< In the replay, since the application started.
  std::vector<Interval>* task_spans = nullptr;  ///< If given, gets each task's time in its slot.
};

/// Runs a period's tasks on the executors' slots, as Spark's scheduler would. The set keeps which
/// executors have warmed up, and what its allocation policy did.
PeriodResult schedule_period(const PeriodSetup& setup, ExecutorSet& executor_set);

}  // namespace afterglow::sim
