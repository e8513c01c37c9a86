#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "afterglow/facts/task_costs.h"
#include "estimate.h"
#include "executor_set.h"
#include "period_graph.h"

// Several effects and settings may change one stage, in any order. So an effect does not change
// tasks itself: it states cuts and reshapes here, and finish() applies them once. Two cuts of one
// task often mean the same time (a spill, and the garbage that it makes), so the larger counts and
// they are not added. Warm-up is taken out first and charged again by the scheduler, because it
// belongs to the slot that a task lands on, and not to the task's data.

namespace afterglow::sim {

inline constexpr double kNsPerMs = 1e6;

/// A task on its way into a changed queue, without its warm-up.
struct PlannedTask {
  double ms = 0;
  int source = -1;  ///< Its position in Stage::tasks; -1 if it has none.
};

/// Turns the tasks of a stage, one for each partition, into other tasks.
using Reshape = std::function<std::vector<PlannedTask>(std::vector<PlannedTask>)>;

/// Gathers what a scenario does to one stage attempt, at one point of the range.
class StageEdit {
 public:
  StageEdit(const facts::Facts& facts, const StageWork& work, RangePoint point);

  const facts::Facts& facts() const { return *facts_; }
  const model::Stage& stage() const { return *work_->stage; }
  const facts::StageCosts& costs() const { return *costs_; }
  RangePoint point() const { return point_; }
  double pick(const Estimate& estimate) const { return estimate[point_]; }

  /// A task's time without its warm-up and without what an empty task would cost.
  double work_ms(std::size_t task) const;
  double total_work_ms() const;

  /// Cuts each task's work by what `ms(task, work_ms)` gives. Of several cuts, the largest counts,
  /// and so does the largest negative one.
  template <class Amount>
  void cut_each(Amount ms) {
    for (std::size_t i = 0; i < stage().tasks.size(); ++i) cut(i, ms(stage().tasks[i], work_ms(i)));
  }
  /// Cuts the same share of each task's work.
  void cut_share(double share) {
    cut_each([share](const model::Task&, double work) { return work * share; });
  }
  void cut(std::size_t task, double ms);
  /// As cut(), for a pause, which may also have fallen in the task's warm-up or launch.
  void cut_pause(std::size_t task, double ms);
  /// Reshapes apply in the order of their calls, after the cuts.
  void reshape(Reshape how) { reshapes_.push_back(std::move(how)); }

  bool reshaped() const { return !reshapes_.empty(); }

  /// Factors on what the cuts leave of each task's work, and then on the whole of its time.
  double work_factor = 1;
  double pace = 1;
  bool removed = false;
  bool without_failures = false;
  /// The stage's own tasks could not show what a cut is worth, so an assumed share stood in.
  bool rests_on_assumption = false;
  double longest_wait_ms = kNever;  ///< For which a task keeps a free slot empty.
  /// Other slots run it, so its warm-up goes to whichever tasks come first.
  bool moves_warm_up = false;

  StageQueue finish() const;

 private:
  double warm_up_ms(std::size_t task) const;
  double edited_ms(const QueuedTask& task) const;
  void set_typical_warm_up(StageQueue& queue) const;
  void limit_waits(StageQueue& queue) const;
  StageQueue remains() const;
  StageQueue rebuilt() const;

  const facts::Facts* facts_;
  const StageWork* work_;
  const facts::StageCosts* costs_;
  RangePoint point_;
  std::vector<float> cuts_;
  std::vector<float> warm_up_cuts_;
  std::vector<float> additions_;
  std::vector<Reshape> reshapes_;
  mutable std::optional<double> set_up_ms_;
};

}  // namespace afterglow::sim
