#include "sampling.h"

#include <algorithm>

#include "afterglow/base/pairing.h"

namespace afterglow::sim {

std::vector<Draw> draw_periods(const std::vector<const BusyPeriod*>& periods, std::size_t budget) {
  constexpr std::size_t kTasksPerStage = 10;  // What a stage costs to replay.
  constexpr double kFewest = 16;
  std::vector<Draw> draws(periods.size(), Draw::kCertain);
  double cost = 0;
  double length = 0;
  for (const BusyPeriod* period : periods) {
    cost += period->tasks + kTasksPerStage * period->stages;
    length += period->length();
  }
  const double wanted = std::max(kFewest, periods.size() * budget / std::max(1.0, cost));
  if (2 * wanted >= periods.size()) return draws;

  // Similar periods are sorted together, so that a sample at even steps misses no kind.
  std::vector<std::size_t> order = positions(periods.size());
  std::ranges::stable_sort(
      order, {}, [&](std::size_t i) { return std::pair(periods[i]->tasks, periods[i]->length()); });
  const double step = length / wanted;
  double until_next = step / 2;
  for (const std::size_t i : order) {
    // The first period pays the executors' warm-up, so it is like no other.
    if (i == 0 || periods[i]->length() >= step) continue;
    until_next -= periods[i]->length();
    draws[i] = until_next <= 0 ? Draw::kSampled : Draw::kLeftOut;
    if (until_next <= 0) until_next += step;
  }
  return draws;
}

void Scaling::note(const Usage& before, const Usage& after) {
  if (before.length <= 0) return;
  ++samples_;
  length_ratios_ += after.length / before.length;
  task_ms_before_ += before.task_ms / before.length;
  task_ms_after_ += after.task_ms / before.length;
}

Usage Scaling::applied_to(const Usage& before) const {
  const double longer = ratio(length_ratios_, samples_).value_or(1);
  return {before.length * longer, before.busy * longer,
          before.task_ms * ratio(task_ms_after_, task_ms_before_).value_or(1)};
}

}  // namespace afterglow::sim
