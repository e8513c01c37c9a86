#include "unlinked_stage.h"

#include <algorithm>
#include <utility>

#include "afterglow/base/pairing.h"
#include "bounds.h"

namespace afterglow::eventlog {
namespace {

template <class Item>
std::vector<Item> reordered(const std::vector<Item>& items, const std::vector<std::size_t>& order) {
  std::vector<Item> result;
  result.reserve(order.size());
  for (const std::size_t position : order) result.push_back(items[position]);
  return result;
}

}  // namespace

void UnlinkedStage::describe(model::Stage info) {
  const bool described = has_submission || stage.status != model::Status::kRunning;
  if (!described) {
    stage.name = std::move(info.name);
    stage.details = std::move(info.details);
    stage.declared_tasks = info.declared_tasks;
    stage.resource_profile = info.resource_profile;
    stage.parents = std::move(info.parents);
    stage.rdds = std::move(info.rdds);
  }
  if (info.submitted > 0) stage.submitted = info.submitted;
  if (info.status == model::Status::kRunning) {
    has_submission = true;
    stage.sql_id = info.sql_id;
  } else {
    stage.status = info.status;
    stage.completed = info.completed;
    stage.failure_reason = std::move(info.failure_reason);
  }
}

void UnlinkedStage::start_task(const model::Task& task) {
  if (find_task(task.id) == nullptr) {
    add_task(task);
  } else if (ends_without_start > 0) {
    --ends_without_start;
  }
}

bool UnlinkedStage::end_task(const model::Task& end, std::span<const MetricUpdate> updates) {
  model::Task* task = find_task(end.id);
  if (task == nullptr) {
    task = &add_task(end);
    ++ends_without_start;
  } else if (end.resubmitted ? task->resubmitted : task->status == end.status) {
    return false;
  } else if (task->status == model::Status::kRunning) {
    *task = end;
  }
  count(end);
  if (end.resubmitted) {
    task->status = model::Status::kSucceeded;
    task->resubmitted = true;
    task->failure = end.failure;
  } else if (end.succeeded()) {
    add_updates(task - stage.tasks.data(), updates);
  }
  return true;
}

void UnlinkedStage::close(Millis last_moment) {
  for (model::StageMetric& metric : stage.metrics) {
    if (!metric.by_task.empty()) metric.by_task.resize(stage.tasks.size());
  }
  if (!unordered_tasks_.empty()) sort_tasks();
  Millis first_launch = stage.completed > 0 ? stage.completed : last_moment;
  Millis last_finish = 0;
  for (model::Task& task : stage.tasks) {
    if (task.status == model::Status::kRunning) task.finish = last_moment;
    first_launch = std::min(first_launch, task.launch);
    last_finish = std::max(last_finish, task.finish);
  }
  if (stage.submitted == 0) stage.submitted = first_launch;
  if (stage.completed == 0) {
    stage.completed = stage.status == model::Status::kRunning ? last_moment : last_finish;
  }
  stage.completed = std::max(stage.completed, stage.submitted);
}

model::Task* UnlinkedStage::find_task(std::int64_t id) {
  const std::span<model::Task> ordered(stage.tasks.data(),
                                       stage.tasks.size() - unordered_tasks_.size());
  if (!ordered.empty() && id <= ordered.back().id) {
    // Ids differ, so the task is no further from the end than its id is from the last.
    const auto reach = std::min<std::size_t>(ordered.size(), ordered.back().id - id + 1);
    const std::span<model::Task> near = ordered.last(reach);
    if (near.front().id == id) return &near.front();
    const auto found = std::ranges::lower_bound(near, id, {}, &model::Task::id);
    if (found->id == id) return &*found;
  }
  const auto found = unordered_tasks_.find(id);
  return found == unordered_tasks_.end() ? nullptr : &stage.tasks[found->second];
}

model::Task& UnlinkedStage::add_task(const model::Task& task) {
  if (stage.tasks.empty()) {
    stage.tasks.reserve(expected_tasks());
  } else if (!unordered_tasks_.empty() || task.id < stage.tasks.back().id) {
    unordered_tasks_.emplace(task.id, stage.tasks.size());
  }
  return stage.tasks.emplace_back(task);
}

/// Bounded, as a stage may fail long before it runs the tasks that it declares.
std::size_t UnlinkedStage::expected_tasks() const {
  return std::min(stage.declared_tasks, 1 << 14);
}

void UnlinkedStage::count(const model::Task& end) {
  model::StageTotals& totals = stage.totals;
  totals.metrics += end.metrics;
  if (end.succeeded()) {
    ++totals.complete_tasks;
  } else if (end.status == model::Status::kKilled) {
    ++totals.killed_tasks;
  } else {
    ++totals.failed_tasks;
  }
}

void UnlinkedStage::add_updates(std::size_t task, std::span<const MetricUpdate> updates) {
  if (stage.metrics.empty()) {
    stage.metrics.reserve(updates.size());
    reports_.reserve(updates.size());
  }
  std::size_t position = 0;
  for (const MetricUpdate& update : updates) {
    position = place_metric(update.accumulator_id, position + 1);
    model::StageMetric& metric = stage.metrics[position];
    metric.total = bounded_sum(metric.total, update.value);
    metric.max = std::max(metric.max, update.value);
    ++reports_[position];
    if (!update.keep_by_task) continue;
    if (metric.by_task.size() <= task) {
      metric.by_task.reserve(stage.tasks.capacity());
      metric.by_task.resize(stage.tasks.size());
    }
    metric.by_task[task] = update.value;
  }
}

std::size_t UnlinkedStage::place_metric(std::int64_t accumulator_id, std::size_t guess) {
  std::vector<model::StageMetric>& metrics = stage.metrics;
  if (guess < metrics.size() && metrics[guess].accumulator_id == accumulator_id) return guess;
  const auto found =
      std::ranges::lower_bound(metrics, accumulator_id, {}, &model::StageMetric::accumulator_id);
  const auto position = found - metrics.begin();
  if (found == metrics.end() || found->accumulator_id != accumulator_id) {
    metrics.insert(found, model::StageMetric{accumulator_id});
    reports_.insert(reports_.begin() + position, 0);
  }
  return position;
}

void UnlinkedStage::sort_tasks() {
  std::vector<std::size_t> order = positions(stage.tasks.size());
  std::ranges::sort(order, {}, [&](std::size_t position) { return stage.tasks[position].id; });
  stage.tasks = reordered(stage.tasks, order);
  for (model::StageMetric& metric : stage.metrics) {
    if (!metric.by_task.empty()) metric.by_task = reordered(metric.by_task, order);
  }
  unordered_tasks_ = {};
}

}  // namespace afterglow::eventlog
