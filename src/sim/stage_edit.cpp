#include "stage_edit.h"

#include <algorithm>

#include "afterglow/base/statistics.h"
#include "afterglow/facts/links.h"
#include "assumptions.h"
#include "executor_set.h"

namespace afterglow::sim {
namespace {

/// Whether its executor had not finished any task before.
bool ran_fresh(const facts::Facts& facts, const model::Task& task) {
  return task.launch - facts.get<LoggedJobs>().origin() + assumed::kStampLagMs <
         facts.get<LoggedExecutors>().all[task.executor].warm_from;
}

/// The mean time of a task outside its topmost generated code, whose timer starts only when all the
/// code of the stage is compiled. 0 if it has no such timer.
double set_up_ms(const facts::Facts& facts, const model::Stage& stage) {
  for (const model::Operator* op : facts.get<facts::Links>().operators_of(stage)) {
    if (!op->codegen_duration) continue;
    const model::StageMetric* timer = stage.find_metric(op->codegen_duration->accumulator_id);
    if (timer == nullptr || stage.totals.complete_tasks != std::ssize(stage.tasks)) return 0;
    return std::max(0.0, static_cast<double>(stage.totals.metrics.run_ms) - timer->total) /
           stage.tasks.size();
  }
  return 0;
}

}  // namespace

StageEdit::StageEdit(const facts::Facts& facts, const StageWork& work, RangePoint point)
    : facts_(&facts),
      work_(&work),
      costs_(&facts.get<facts::TaskCosts>().of(*work.stage)),
      point_(point),
      cuts_(work.stage->tasks.size()),
      warm_up_cuts_(work.stage->tasks.size()),
      additions_(work.stage->tasks.size()) {}

/// A stage of one wave has no warm task to compare with, and on fewer slots it matters most what
/// part of its tasks was warm-up.
double StageEdit::warm_up_ms(std::size_t task) const {
  double ms = costs_->warm_up_ms[task];
  if (moves_warm_up && !costs_->warm_up_measured && stage().tasks[task].succeeded()) {
    if (!set_up_ms_) set_up_ms_ = set_up_ms(*facts_, stage());
    const model::Task& first = stage().tasks[task];
    ms = std::max(ms,
                  std::min({assumed::kWarmUpPerSetUp * (first.metrics.deserialize_ms + *set_up_ms_),
                            first.duration() / 2.0, assumed::kMostUnseenWarmUpMs}));
  }
  return pace * (ms - warm_up_cuts_[task]);
}

double StageEdit::work_ms(std::size_t task) const {
  return std::max(0.0,
                  stage().tasks[task].duration() - costs_->empty_ms - costs_->warm_up_ms[task]);
}

double StageEdit::total_work_ms() const {
  double total = 0;
  for (std::size_t i = 0; i < stage().tasks.size(); ++i) total += work_ms(i);
  return total;
}

void StageEdit::cut(std::size_t task, double ms) {
  cuts_[task] = std::max<float>(cuts_[task], std::min(ms, work_ms(task)));
  additions_[task] = std::max<float>(additions_[task], -ms);
  // Loading the code takes a few times the deserialising, and stays. The rest of a warm-up is rows
  // passing through code that is not yet compiled, which goes when most of the rows do.
  const double gone = std::clamp(ms / std::max(1.0, work_ms(task)), 0.0, 1.0);
  const double running_cold =
      costs_->warm_up_ms[task] -
      assumed::kCodeLoadPerDeserialise * stage().tasks[task].metrics.deserialize_ms;
  warm_up_cuts_[task] = std::max<float>(
      warm_up_cuts_[task], gone * gone * pick(assumed::kWarmUpGoneWithRows) * running_cold);
}

void StageEdit::cut_pause(std::size_t task, double ms) {
  const model::Task& paused = stage().tasks[task];
  cuts_[task] = std::max<float>(cuts_[task],
                                std::min(ms, paused.duration() - paused.metrics.cpu_ns / kNsPerMs));
}

double StageEdit::edited_ms(const QueuedTask& task) const {
  const double ms = std::max(
      0.0F, task.ms - cuts_[task.source] - warm_up_cuts_[task.source] + additions_[task.source]);
  const double work = work_ms(task.source) - cuts_[task.source] + additions_[task.source];
  return pace * (ms + (work_factor - 1) * std::clamp(work, 0.0, ms));
}

void StageEdit::set_typical_warm_up(StageQueue& queue) const {
  std::vector<double> fresh;
  std::vector<double> warm;
  for (std::size_t i = 0; i < stage().tasks.size(); ++i) {
    if (!costs_->first_wave[i] || !stage().tasks[i].succeeded()) continue;
    (ran_fresh(*facts_, stage().tasks[i]) ? fresh : warm).push_back(warm_up_ms(i));
  }
  queue.charges_warm_up = true;
  queue.warm_up_ms = median(warm.empty() ? fresh : warm);
  queue.fresh_warm_up_ms = fresh.empty() ? queue.warm_up_ms : median(fresh);
}

void StageEdit::limit_waits(StageQueue& queue) const {
  const bool excused = queue.excludes && without_failures;
  if (queue.tasks.empty() || (longest_wait_ms == kNever && !excused)) return;
  const double ready = queue.tasks.front().claim_ms;
  for (QueuedTask& task : queue.tasks) {
    if (task.wait_ms >= assumed::kLocalityWaitMs)
      task.wait_ms = std::min<double>(task.wait_ms, longest_wait_ms);
    if (queue.excludes ? excused : task.claim_ms - ready >= longest_wait_ms) task.usable_slots = 0;
  }
}

/// Of a removed stage only the executors' own warm-up is left, since the next stage would pay it.
StageQueue StageEdit::remains() const {
  StageQueue queue;
  for (std::size_t i = 0; i < stage().tasks.size(); ++i) {
    if (costs_->warm_up_ms[i] > 0 && ran_fresh(*facts_, stage().tasks[i])) {
      queue.tasks.push_back({.ms = costs_->warm_up_ms[i]});
    }
  }
  queue.first_tries = queue.tasks.size();
  return queue;
}

StageQueue StageEdit::rebuilt() const {
  const StageQueue& logged = work_->queue;
  std::vector<PlannedTask> pieces;
  for (const QueuedTask& task : logged.tasks) {
    const model::Task& source = stage().tasks[task.source];
    const bool wasted = task.retry >= 0 || source.status == model::Status::kFailed;
    if (!task.blocks_stage || (wasted && without_failures)) continue;
    pieces.push_back({std::max(0.0, edited_ms(task) - warm_up_ms(task.source)), task.source});
  }
  for (const Reshape& how : reshapes_) {
    if (!pieces.empty()) pieces = how(std::move(pieces));
  }
  StageQueue queue{.first_tries = pieces.size(),
                   .launch_delay_ms = logged.launch_delay_ms,
                   .handoff_ms = logged.handoff_ms,
                   .tail_ms = logged.tail_ms,
                   .excludes = logged.excludes};
  queue.tasks.reserve(pieces.size());
  for (const PlannedTask& piece : pieces) {
    // It has the turn and the slots of the task that was as far through the stage.
    const QueuedTask& like = logged.tasks[queue.tasks.size() * logged.first_tries / pieces.size()];
    queue.tasks.push_back({.ms = static_cast<float>(piece.ms),
                           .claim_ms = like.claim_ms,
                           .usable_slots = like.usable_slots});
  }
  limit_waits(queue);
  set_typical_warm_up(queue);
  return queue;
}

StageQueue StageEdit::finish() const {
  if (removed) return remains();
  if (!reshapes_.empty() || without_failures) return rebuilt();
  StageQueue queue = work_->queue;
  if (moves_warm_up) set_typical_warm_up(queue);
  limit_waits(queue);
  for (QueuedTask& task : queue.tasks) {
    task.ms = edited_ms(task);
    if (!moves_warm_up || !costs_->first_wave[task.source]) continue;
    const float warm_up = std::min<float>(task.ms, warm_up_ms(task.source));
    task.ms -= warm_up;
    task.warm_up_ms = warm_up;
    task.fresh = ran_fresh(*facts_, stage().tasks[task.source]);
  }
  return queue;
}

}  // namespace afterglow::sim
