#include <algorithm>
#include <cmath>
#include <numeric>

#include "afterglow/base/statistics.h"
#include "afterglow/facts/stage_tails.h"
#include "assumptions.h"
#include "effect_models.h"
#include "executor_set.h"

namespace afterglow::sim {
namespace {

double weight_of(const facts::StageCosts& costs, const PlannedTask& piece) {
  return piece.source >= 0 ? costs.weight[piece.source] : 0;
}

using TaskRows = std::vector<std::int64_t>;

/// The rows that each task made, where those and not its input set its time.
const TaskRows* made_rows(const StageEdit& edit) {
  const facts::StageTail* tail = edit.facts().get<facts::StageTails>().find(edit.stage());
  return tail != nullptr ? tail->made_by_task : nullptr;
}

/// The time of each task that comes from holding more data than a typical one. Time that data
/// does not explain stays where it is.
std::vector<double> surplus_ms(const facts::StageCosts& costs, const TaskRows* made,
                               const std::vector<PlannedTask>& tasks) {
  std::vector<double> weights;
  weights.reserve(tasks.size());
  for (const PlannedTask& task : tasks) {
    weights.push_back(made != nullptr && task.source >= 0 ? (*made)[task.source]
                                                          : weight_of(costs, task));
  }
  const double typical = tasks.size() > 2 ? median(weights) : std::ranges::min(weights);
  std::vector<double> surplus;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const double weight = weights[i];
    const double most =
        made != nullptr ? tasks[i].ms : assumed::kMostTimeForData * costs.ms_per_unit * weight;
    const double data_ms = std::max(0.0, std::min(tasks[i].ms - costs.fixed_ms, most));
    surplus.push_back(weight > assumed::kHeavyTask * typical ? data_ms * (1 - typical / weight)
                                                             : 0);
  }
  return surplus;
}

/// What a task costs whatever its data. Tasks of one size cannot show it; then setting up operators
/// and opening blocks is taken to cost a few times the launch, and a small shuffle output to be all
/// files.
double fixed_cost(const StageEdit& edit, bool merges) {
  const facts::StageCosts& costs = edit.costs();
  if (costs.fitted && !merges) return costs.fixed_ms;
  const model::TaskMetrics& totals = edit.stage().totals.metrics;
  const double tasks = std::max<double>(1, edit.stage().tasks.size());
  const double files_ms = totals.shuffle_write_bytes < tasks * assumed::kTinyShuffleBytes
                              ? totals.shuffle_write_ns / kNsPerMs / tasks
                              : 0;
  return std::max(costs.fixed_ms, assumed::kFixedCostPerEmptyTask * costs.empty_ms + files_ms);
}

/// Divides amounts into `count` parts, each covering an equal stretch of them.
std::vector<double> redistribute(const std::vector<double>& amounts, std::size_t count) {
  std::vector<double> before(amounts.size() + 1);
  std::partial_sum(amounts.begin(), amounts.end(), before.begin() + 1);
  const auto up_to = [&](std::size_t part) {
    const double at = static_cast<double>(part) * amounts.size() / count;
    const std::size_t whole = std::min<std::size_t>(at, amounts.size() - 1);
    return before[whole] + (at - whole) * amounts[whole];
  };
  std::vector<double> parts;
  for (std::size_t i = 0; i < count; ++i) parts.push_back(up_to(i + 1) - up_to(i));
  return parts;
}

}  // namespace

void rebalance(const Effect& effect, Changes& changes) {
  const std::optional<int> most = count_argument(effect, "pieces");
  changes.assume(
      "The estimate spreads the work of the largest tasks over all tasks; the total work is the "
      "same.");
  changes.edit(effect, [most](StageEdit& edit) {
    const std::size_t slots = edit.facts().get<LoggedExecutors>().total_slots();
    edit.reshape([&costs = edit.costs(), made = made_rows(edit), most, slots,
                  spread = edit.pick(assumed::kSaltSpread),
                  extra = edit.pick(assumed::kSaltingTime)](std::vector<PlannedTask> tasks) {
      const std::vector<double> surplus = surplus_ms(costs, made, tasks);
      // Fewer tasks than slots were merged by AQE, which would now fill the slots.
      tasks.resize(std::max(tasks.size(), slots), {costs.fixed_ms});
      const double pieces = std::min<double>(most.value_or(tasks.size()), tasks.size());
      const std::size_t receivers = std::max(1.0, std::round(pieces * spread));
      double everywhere = 0;
      for (std::size_t i = 0; i < surplus.size(); ++i) {
        if (surplus[i] == 0) continue;
        tasks[i].ms -= surplus[i];
        if (receivers * surplus.size() > 1'000'000) {
          everywhere += surplus[i] / tasks.size();
          continue;
        }
        for (std::size_t k = 0; k < receivers; ++k) {
          tasks[(i + k * tasks.size() / receivers) % tasks.size()].ms += surplus[i] / receivers;
        }
      }
      for (PlannedTask& task : tasks) task = {(task.ms + everywhere) * extra};
      return tasks;
    });
  });
}

void split_tasks(const Effect& effect, Changes& changes) {
  constexpr int kMostPieces = 10'000;
  const std::optional<double> target = argument(effect, "target_bytes");
  const int most = std::min(count_argument(effect, "pieces").value_or(kMostPieces), kMostPieces);
  changes.assume("The estimate splits the largest tasks, and adds the overhead of each new task.");
  changes.edit(effect, [target, most](StageEdit& edit) {
    edit.reshape(
        [&costs = edit.costs(), &stage = edit.stage(), made = made_rows(edit), target, most,
         uneven = edit.pick(assumed::kSplitUnevenness),
         extra = edit.pick(assumed::kSplitTaskTime)](const std::vector<PlannedTask>& tasks) {
          const std::vector<double> surplus = surplus_ms(costs, made, tasks);
          const bool none_heavy = std::ranges::max(surplus) == 0;
          std::vector<PlannedTask> pieces;
          for (std::size_t i = 0; i < tasks.size(); ++i) {
            const PlannedTask& task = tasks[i];
            const double data_ms = std::max(0.0, task.ms - costs.fixed_ms);
            double wanted = 1;
            if (task.source >= 0 && (surplus[i] > 0 || none_heavy)) {
              const model::TaskMetrics& metrics = stage.tasks[task.source].metrics;
              const double bytes =
                  static_cast<double>(metrics.input_bytes) + metrics.shuffle_read_bytes;
              wanted = target > 0 && bytes > 0 ? bytes / *target
                       : most < kMostPieces    ? most
                                               : data_ms / std::max(1.0, data_ms - surplus[i]);
            }
            const int count = std::clamp<double>(std::ceil(wanted), 1, most);
            if (count == 1) pieces.push_back(task);
            for (int k = 0; count > 1 && k < count; ++k) {
              const double size = 1 + uneven * (1 - 2.0 * k / (count - 1));
              pieces.push_back({costs.fixed_ms + extra * size * data_ms / count});
            }
          }
          return pieces;
        });
  });
}

void run_in_tasks(StageEdit& edit, int tasks) {
  const facts::StageCosts& costs = edit.costs();
  const bool splits = tasks > std::ssize(edit.stage().tasks);
  const double fixed =
      fixed_cost(edit, !splits) *
      edit.pick(splits ? assumed::kFixedCostWhenSplitting : assumed::kFixedCostWhenMerging);
  const bool keyed = edit.stage().totals.metrics.shuffle_read_bytes > 0;
  // Tasks that had slots to spare also had memory and disks to themselves, and need not split
  // evenly.
  const bool had_room =
      std::ssize(edit.stage().tasks) < edit.facts().get<LoggedExecutors>().total_slots();
  const double crowding = splits && had_room ? edit.pick(assumed::kTimeWithSlotsFilled) : 1;
  edit.reshape([&costs, tasks, fixed, keyed, crowding](const std::vector<PlannedTask>& old) {
    std::vector<double> hot =
        keyed ? surplus_ms(costs, nullptr, old) : std::vector<double>(old.size());
    std::vector<double> data;
    double fixed_paid = 0;
    for (std::size_t i = 0; i < old.size(); ++i) {
      const bool empty = keyed && old[i].source >= 0 && weight_of(costs, old[i]) == 0;
      const double for_data = empty ? 0 : std::max(0.0, old[i].ms - fixed);
      hot[i] = std::min(hot[i], for_data);
      data.push_back(for_data - hot[i]);
      fixed_paid += old[i].ms - hot[i] - data.back();
    }
    std::vector<PlannedTask> pieces;
    for (const double ms : redistribute(data, tasks))
      pieces.push_back({crowding * ms + fixed_paid / old.size()});
    for (std::size_t i = 0; i < old.size(); ++i) pieces[i * tasks / old.size()].ms += hot[i];
    return pieces;
  });
}

void repartition(const Effect& effect, Changes& changes) {
  const int tasks = count_argument(effect, "tasks").value_or(1);
  changes.assume(
      "The estimate divides the same data among the new number of tasks, and counts each task's "
      "overhead.");
  changes.edit(effect, [tasks](StageEdit& edit) {
    if (edit.stage().attempt == 0) run_in_tasks(edit, tasks);
  });
}

}  // namespace afterglow::sim
