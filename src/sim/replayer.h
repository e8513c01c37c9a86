#pragma once

#include <functional>
#include <vector>

#include "changes.h"
#include "sampling.h"
#include "scheduler.h"

// A replay answers "how long would this run have taken, with these changes?".
//
// The run is cut into busy periods: jobs that overlap in time. Between two of them only the driver
// works, so each can be scheduled alone and the gaps added up. That is what keeps pricing cheap on
// a log of thousands of queries. A fix touches a few periods, and the others keep the result of the
// unchanged replay. A setting touches them all, and is priced on a sample (sampling.h).
//
// A saving is the difference between two replays, never between a replay and the log. The
// scheduler's own small errors are then in both, and cancel.
//
// Adding up the task time that a fix saves, over the slots, would be simpler. But it cannot tell a
// stage on the critical path from one that runs beside a longer one, nor a long task from many.

namespace afterglow::sim {

/// The figures of one replay.
struct Totals {
  double duration = 0;
  double busy = 0;
  double task_ms = 0;
  double core_ms = 0;
  double executor_ms = 0;
  int executors = 0;
  bool rests_on_assumption = false;
};

/// Sees every period of a replay.
struct Observer {
  std::vector<Interval> task_spans;
  std::function<void(const PeriodSetup&, const PeriodResult&)> on_period;
};

/// Replays a run period by period, and reuses the unchanged result of those that nothing touches.
class Replayer {
 public:
  explicit Replayer(const facts::Facts& facts);

  const Totals& unchanged() const { return unchanged_; }
  /// How far the unchanged replay is off in the periods that these changes reach, as a share.
  double miss(const Changes& changes) const;
  Totals replay(const Changes& changes, RangePoint point, Observer* observer = nullptr) const;
  /// As replay(), but of a large run it replays a sample, and scales the other periods alike.
  Totals sample(const Changes& changes, RangePoint point) const;

 private:
  struct LoggedReplay {
    PeriodGraph graph;
    Sharing sharing = Sharing::kFifo;
    double start = 0;
    Usage usage;
  };

  LoggedReplay replay_as_logged(const BusyPeriod& period, double start, bool fair,
                                ExecutorSet& executor_set) const;
  Totals run(const Changes& changes, RangePoint point, const std::vector<Draw>& draws,
             Observer* observer) const;
  PeriodChanges apply(const Changes& changes, std::size_t period, RangePoint point) const;
  void count_executors(ExecutorSet executor_set, const std::vector<Interval>& spans,
                       Totals& totals) const;

  const facts::Facts* facts_;
  const LoggedJobs* logged_jobs_;
  std::vector<LoggedReplay> logged_replays_;
  double all_open_ = 0;  ///< From here on, a period runs the same whenever it starts.
  Totals unchanged_;
};

}  // namespace afterglow::sim
