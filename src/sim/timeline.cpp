#include "timeline.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace afterglow::sim {
namespace {

/// Adds a step to the path, after the driver's time that leads up to it.
void extend_path(std::vector<PathStep>& path, PathStep step) {
  const Millis reached = path.empty() ? 0 : path.back().end;
  if (step.start > reached) path.push_back({std::nullopt, reached, step.start});
  step.start = std::max(step.start, reached);
  if (step.end > step.start) path.push_back(step);
}

/// `shown` is the share of the period's length that still adds to the run.
void note_period(const PeriodSetup& setup, const PeriodResult& result, double shown,
                 Schedule& schedule) {
  const PeriodGraph& graph = *setup.graph;
  const auto span_of = [&](int node) {
    return Interval{std::llround(setup.start + shown * result.nodes[node].begin),
                    std::llround(setup.start + shown * result.nodes[node].done)};
  };
  for (int i = 0; i < std::ssize(graph.stages); ++i) {
    const StageWork& work = graph.stages[i];
    const auto changed = setup.changes->queues.find(i);
    const StageQueue& queue = changed == setup.changes->queues.end() ? work.queue : changed->second;
    if (queue.tasks.empty() && !work.queue.tasks.empty()) continue;
    const Interval span = span_of(work.node);
    schedule.stages.push_back({work.stage->id, work.stage->attempt, span.start, span.end,
                               static_cast<int>(queue.tasks.size())});
  }
  std::vector<int> chain;
  int node = std::ranges::max(graph.job_ends, {}, [&](int end) { return result.nodes[end].done; });
  for (; node >= 0; node = result.nodes[node].cause) {
    if (graph.nodes[node].kind == NodeKind::kStage) chain.push_back(node);
  }
  for (auto step = chain.rbegin(); step != chain.rend(); ++step) {
    const Interval span = span_of(*step);
    extend_path(schedule.critical_path,
                {graph.stages[graph.nodes[*step].item].stage->id, span.start, span.end});
  }
}

/// The mean of a sum of steps, in equal slices of a duration.
class SliceMeans {
 public:
  SliceMeans(double duration, int slices)
      : width_(std::max(1.0, duration) / slices), partial_(slices + 1), onward_(slices + 2) {}

  void add(double start, double end, double height) {
    step(start, height);
    step(end, -height);
  }

  std::vector<double> means() const {
    std::vector<double> means;
    double level = 0;
    for (std::size_t i = 0; i + 1 < partial_.size(); ++i) {
      level += onward_[i];
      means.push_back(std::max(0.0, level + partial_[i]));
    }
    return means;
  }

 private:
  void step(double time, double height) {
    const double at = std::clamp<double>(time / width_, 0, partial_.size() - 1);
    const auto slice = static_cast<std::size_t>(at);
    partial_[slice] += height * (slice + 1 - at);
    onward_[slice + 1] += height;
  }

  double width_;
  std::vector<double> partial_;
  std::vector<double> onward_;
};

}  // namespace

Schedule trace_schedule(const Replayer& replayer, const Changes& changes, int slices) {
  Schedule schedule;
  Observer observer{.on_period = [&](const PeriodSetup& setup, const PeriodResult& result) {
    const std::size_t period = setup.period - changes.logged_jobs().periods().data();
    note_period(setup, result, changes.shown_share(period, RangePoint::kLikely), schedule);
  }};
  const Totals totals = replayer.replay(changes, RangePoint::kLikely, &observer);
  schedule.duration_ms = std::llround(totals.duration);
  extend_path(schedule.critical_path, {std::nullopt, schedule.duration_ms, schedule.duration_ms});
  std::ranges::sort(schedule.stages, {},
                    [](const StageSpan& span) { return std::pair(span.stage_id, span.attempt); });

  SliceMeans used(totals.duration, std::max(1, slices));
  for (const Interval& task : observer.task_spans) used.add(task.start, task.end, 1);
  schedule.slots_used = used.means();
  return schedule;
}

}  // namespace afterglow::sim
