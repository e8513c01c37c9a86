#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "afterglow/base/statistics.h"
#include "afterglow/base/units.h"
#include "afterglow/facts/links.h"
#include "afterglow/plan/operators.h"
#include "assumptions.h"
#include "effect_models.h"

namespace afterglow::sim {
namespace {

/// The work for a unit of data in tasks that did not spill, if enough of them are nearly as large
/// as those that did.
std::optional<double> unspilled_rate(const StageEdit& edit) {
  constexpr std::size_t kEnough = 3;
  const std::vector<model::Task>& tasks = edit.stage().tasks;
  const std::vector<double>& weight = edit.costs().weight;
  std::vector<double> spilled;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    if (tasks[i].metrics.disk_spilled_bytes > 0) spilled.push_back(weight[i]);
  }
  const double comparable = median(std::move(spilled)) / 2;
  std::vector<double> rates;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    if (tasks[i].succeeded() && tasks[i].metrics.disk_spilled_bytes == 0 &&
        weight[i] > comparable) {
      rates.push_back(edit.work_ms(i) / weight[i]);
    }
  }
  return rates.size() < kEnough ? std::nullopt : std::optional(median(std::move(rates)));
}

Estimate share_lost_to_spill(const StageEdit& edit) {
  const bool fell_back = std::ranges::any_of(
      edit.facts().get<facts::Links>().operators_of(edit.stage()), [](const model::Operator* op) {
        return plan::kind_of(*op) == plan::Kind::kAggregate &&
               op->metric("spill size").value_or(0) +
                       op->metric("number of sort fallback tasks").value_or(0) >
                   0;
      });
  return fell_back ? assumed::kSpillOfAggregation : assumed::kSpillOfSort;
}

}  // namespace

void cut_spill(StageEdit& edit, double share) {
  const std::optional<double> rate = unspilled_rate(edit);
  const double lost = edit.pick(share_lost_to_spill(edit));
  for (std::size_t i = 0; i < edit.stage().tasks.size(); ++i) {
    const model::TaskMetrics& metrics = edit.stage().tasks[i].metrics;
    if (metrics.disk_spilled_bytes <= 0) continue;
    const double read = static_cast<double>(metrics.input_bytes) + metrics.shuffle_read_bytes;
    const double part = std::min(1.0, ratio(metrics.disk_spilled_bytes, read).value_or(1));
    const double ms = rate ? (edit.work_ms(i) - *rate * edit.costs().weight[i]) *
                                 edit.pick(assumed::kSpillOfExcess)
                           : edit.work_ms(i) * lost * std::sqrt(part);
    edit.cut(i, share * std::max(0.0, ms));
    if (!rate && share > 0) edit.rests_on_assumption = true;
  }
}

void remove_spill(const Effect& effect, Changes& changes) {
  const double cut = share_argument(effect, "cut", 1);
  const auto span = [](const Estimate& share) {
    return fmt::format("{:.0f}-{:.0f}%", 100 * share.low, 100 * share.high);
  };
  changes.assume(fmt::format(
      "The estimate runs the tasks as fast as similar ones that did not spill. If all of them "
      "spilled, it assumes that spilling is {} of an aggregation's time and {} of a sort's.",
      span(assumed::kSpillOfAggregation), span(assumed::kSpillOfSort)));
  changes.edit(effect, [cut](StageEdit& edit) { cut_spill(edit, cut); });
}

void reduce_gc(const Effect& effect, Changes& changes) {
  const double net = share_argument(effect, "cut", 1);
  const Estimate cut{assumed::kGcGone.low * net, assumed::kGcGone.likely * net,
                     assumed::kGcGone.high};
  changes.assume(fmt::format("The estimate lowers GC pauses to {:.0f}% of each task's time.",
                             100 * assumed::kHealthyGc));
  if (argument(effect, "cut")) changes.rely_on(SavingKind::kAssumed);
  changes.edit(effect, [cut](StageEdit& edit) {
    for (std::size_t i = 0; i < edit.stage().tasks.size(); ++i) {
      const model::Task& task = edit.stage().tasks[i];
      const double healthy = assumed::kHealthyGc * (task.duration() - task.metrics.gc_ms);
      edit.cut_pause(i, edit.pick(cut) * (task.metrics.gc_ms - healthy));
    }
  });
  if (!changes.facts().get<LoggedExecutors>().local) return;
  // In a local run the same pauses stop the driver, for as long as the heap stays that full.
  for (const model::Stage* stage : changes.stages_of(effect)) {
    const model::TaskMetrics& totals = stage->totals.metrics;
    const double paused = std::min(1.0, ratio(totals.gc_ms, totals.run_ms).value_or(0));
    changes.cut_gap_after(changes.logged_jobs().job_of(*stage), assumed::kDriverGcGone * paused,
                          stage->completed - stage->submitted);
  }
}

void scale_work(const Effect& effect, Changes& changes) {
  const Estimate cut = cut_arguments(effect);
  changes.assume("JVM warm-up and the time to launch tasks do not change.");
  changes.edit(effect, [cut](StageEdit& edit) { edit.cut_share(edit.pick(cut)); });
}

void fewer_rows(const Effect& effect, Changes& changes) {
  const double cut = std::clamp(argument(effect, "cut").value_or(0), -1000.0, 1.0);
  const Estimate share = Estimate::of([cut](RangePoint point) {
    if (cut < 0) return cut * assumed::kAddedStepTime[point];
    return std::min(cut * assumed::kRowTimeGone[point], (1 + cut) / 2);
  });
  changes.assume(
      "The estimate assumes that each operator takes the same time per row as before, and includes "
      "the time of any steps that the fix adds.");
  changes.edit(effect, [share](StageEdit& edit) { edit.cut_share(edit.pick(share)); });
}

void cut_task_time(const Effect& effect, Changes& changes) {
  const double ms = argument(effect, "ms").value_or(0);
  const Estimate cut{argument(effect, "ms_low").value_or(assumed::kStatedTime.low * ms), ms,
                     argument(effect, "ms_high").value_or(assumed::kStatedTime.high * ms)};
  double all_ms = 0;
  for (const model::Stage* stage : changes.stages_of(effect))
    all_ms += stage->totals.metrics.run_ms;
  changes.assume("Each task gets shorter in proportion to its work.");
  changes.edit(effect, [cut, all_ms](StageEdit& edit) {
    const double part = edit.stage().totals.metrics.run_ms / std::max(1.0, all_ms);
    const double share = edit.pick(cut) * part / std::max(1.0, edit.total_work_ms());
    edit.cut_share(share);
  });
}

void remove_fetch_wait(const Effect& effect, Changes& changes) {
  const double cut = share_argument(effect, "cut", assumed::kFetchWaitGone);
  changes.assume(fmt::format("The estimate removes {} of the measured wait for shuffle blocks.",
                             format_share(cut)));
  changes.edit(effect, [cut](StageEdit& edit) {
    edit.cut_each([&](const model::Task& task, double) {
      return task.metrics.fetch_wait_ms * edit.pick({assumed::kLowOfStatedCut * cut, cut, 1});
    });
  });
}

void remove_stages(const Effect& effect, Changes& changes) {
  changes.assume(
      "The estimate starts from the logged time of the removed work, without JVM warm-up.");
  changes.edit(effect, [](StageEdit& edit) { edit.removed = true; });
}

}  // namespace afterglow::sim
