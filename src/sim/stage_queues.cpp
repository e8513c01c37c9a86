#include <algorithm>
#include <functional>
#include <queue>
#include <unordered_map>

#include "afterglow/model/settings.h"
#include "assumptions.h"
#include "executor_set.h"
#include "period_graph.h"
#include "unused_slots.h"

namespace afterglow::sim {
namespace {

/// A task's time in its slot, since the period began.
struct TaskSpan {
  Millis launch = 0;
  Millis finish = 0;
  Millis queued = 0;  ///< For a retry, when the attempt before it ended.
  int stage = 0;
  int task = 0;  ///< Its position in the stage's queue.
  int executor = 0;
  bool queued_for_slot = false;  ///< It was ready before its slot was free.
};

/// The queue of a stage without its delays. A speculative copy is folded into the task that it
/// raced, since it only took a slot that was idle.
void queue_tasks(StageWork& work, int position, Millis zero, std::vector<TaskSpan>& task_spans) {
  const std::vector<model::Task>& tasks = work.stage->tasks;
  StageQueue& queue = work.queue;
  const bool repeats = std::ranges::any_of(tasks, [](const auto& t) { return t.attempt > 0; });
  const std::size_t first_span = task_spans.size();
  std::unordered_map<int, int> latest_try;  // By partition.
  const auto add = [&](int source, Millis queued) {
    const model::Task& task = tasks[source];
    const Millis launch = std::clamp(task.launch - zero, work.submitted, work.completed);
    const bool ended = task.status != model::Status::kRunning;
    const Millis finish = std::max(launch, ended ? task.finish - zero : work.completed);
    const bool blocks_stage = finish <= work.completed + assumed::kLateStampMs &&
                              (ended || work.stage->status == model::Status::kRunning);
    const int index = static_cast<int>(queue.tasks.size());
    if (repeats) latest_try[task.index] = index;
    task_spans.push_back({launch, finish, queued, position, index, task.executor});
    queue.tasks.push_back({.ms = static_cast<float>(finish - launch),
                           .source = source,
                           .blocks_stage = blocks_stage});
  };
  queue.tasks.reserve(tasks.size());
  std::vector<int> later;
  for (int i = 0; i < std::ssize(tasks); ++i) {
    if (repeats && latest_try.contains(tasks[i].index)) {
      later.push_back(i);
    } else {
      add(i, 0);
    }
  }
  queue.first_tries = queue.tasks.size();
  for (const int source : later) {
    const model::Task& task = tasks[source];
    const int before = latest_try[task.index];
    TaskSpan& span = task_spans[first_span + before];
    if (task.speculative) {
      if (!task.succeeded()) continue;
      span.finish = std::max(span.launch, task.finish - zero);
      queue.tasks[before].ms = span.finish - span.launch;
      queue.tasks[before].blocks_stage = true;
    } else {
      queue.tasks[before].retry = static_cast<int>(queue.tasks.size());
      add(source, span.finish);
    }
  }
}

/// What the launches of one stage show.
struct Handoffs {
  bool launched = false;
  double ready = 0;
  double sum = 0;
  int count = 0;
  double last_finish = 0;
  bool waited = false;
};

/// Pairs each launch on an executor of k slots with the finish k places before it.
class SlotHistory {
 public:
  /// When the slot that this task took became free.
  double take(const TaskSpan& span, const Executor& executor, Millis period_start) {
    auto& finishes = finishes_[span.executor];
    double freed = executor.open - period_start;
    if (std::ssize(finishes) >= std::max(1, executor.slots)) {
      freed = finishes.top();
      finishes.pop();
    }
    finishes.push(span.finish);
    return freed;
  }

 private:
  std::unordered_map<int, std::priority_queue<Millis, std::vector<Millis>, std::greater<>>>
      finishes_;
};

void note_launch(TaskSpan& span, double freed, StageWork& work, Handoffs& handoffs) {
  QueuedTask& task = work.queue.tasks[span.task];
  if (!handoffs.launched) {
    // If no slot was free, the delay was queueing, which the replay will find for itself.
    const double delay = span.launch - work.submitted;
    work.queue.launch_delay_ms =
        freed <= work.submitted ? delay : std::min(delay, assumed::kLaunchDelayMs);
    handoffs.ready = handoffs.last_finish = work.submitted + work.queue.launch_delay_ms;
    handoffs.launched = true;
  }
  const double queued = std::max<double>(handoffs.ready, span.queued);
  const double wait = span.launch - std::max(freed, queued);
  span.queued_for_slot = freed > queued;
  if (work.queue.each_launch) task.claim_ms = std::max(freed, queued);
  if (freed > queued && wait < assumed::kLocalityWaitMs) {
    handoffs.sum += wait;
    ++handoffs.count;
    if (work.queue.each_launch) task.wait_ms = wait;
  } else {
    task.wait_ms = std::max(0.0, wait);
    handoffs.waited = handoffs.waited || wait >= assumed::kLocalityWaitMs;
  }
  if (task.blocks_stage) handoffs.last_finish = std::max<double>(handoffs.last_finish, span.finish);
}

/// Puts a task that kept its slot waiting where it claimed that slot.
void order_by_claim(StageWork& work) {
  const auto first = work.queue.tasks.begin();
  std::ranges::stable_sort(first, first + work.queue.first_tries, {}, [&](const QueuedTask& task) {
    return work.stage->tasks[task.source].launch - static_cast<Millis>(task.wait_ms);
  });
}

bool excludes_executors(const model::Run& run) {
  const model::Settings settings(run);
  return !run.task_failures.empty() &&
         (settings.flag("spark.excludeOnFailure.enabled") ||
          settings.flag("spark.excludeOnFailure.application.enabled") ||
          settings.flag("spark.excludeOnFailure.taskAndStage.enabled") ||
          settings.flag("spark.blacklist.enabled"));
}

/// Notes the tasks that passed over free slots. A log does not say why they did: an executor
/// was excluded, or was too far from the task's data.
void note_usable_slots(const facts::Facts& facts, const BusyPeriod& period,
                       const std::vector<TaskSpan>& task_spans, std::vector<StageWork>& stages) {
  std::vector<SlotUse> uses;
  uses.reserve(task_spans.size());
  for (const TaskSpan& span : task_spans) {
    uses.push_back({span.executor, stages[span.stage].queue.tasks[span.task].claim_ms,
                    static_cast<float>(span.finish)});
  }
  const UnusedSlots unused(facts.get<LoggedExecutors>().all, period, uses);
  std::vector<bool> had_unused(stages.size());
  for (const TaskSpan& span : task_spans) {
    StageWork& work = stages[span.stage];
    QueuedTask& task = work.queue.tasks[span.task];
    const UnusedSlots::Step slots = unused.at(work.pool, task.claim_ms);
    // An executor that it passed over may have been released by the time that it got a slot.
    const bool passed_over = slots.open > slots.used || had_unused[span.stage];
    had_unused[span.stage] = slots.open > slots.used;
    if (span.queued_for_slot && passed_over) task.usable_slots = std::max(1.0, slots.used);
  }
  const bool excludes = excludes_executors(facts.run());
  for (StageWork& work : stages) work.queue.excludes = excludes;
}

}  // namespace

void fill_queues(const facts::Facts& facts, const BusyPeriod& period, Detail detail,
                 std::vector<StageWork>& stages) {
  const std::vector<Executor>& executors = facts.get<LoggedExecutors>().all;
  const Millis zero = facts.get<LoggedJobs>().origin() + period.start;
  std::vector<TaskSpan> task_spans;
  task_spans.reserve(period.tasks);
  for (int i = 0; i < std::ssize(stages); ++i) {
    queue_tasks(stages[i], i, zero, task_spans);
    stages[i].queue.each_launch = detail == Detail::kEachLaunch;
  }
  if (!std::ranges::is_sorted(task_spans, {}, &TaskSpan::launch)) {
    std::ranges::stable_sort(task_spans, {}, &TaskSpan::launch);
  }

  SlotHistory history;
  std::vector<Handoffs> handoffs(stages.size());
  for (TaskSpan& span : task_spans) {
    const double freed = history.take(span, executors[span.executor], period.start);
    note_launch(span, freed, stages[span.stage], handoffs[span.stage]);
  }
  if (detail == Detail::kEachLaunch) note_usable_slots(facts, period, task_spans, stages);
  for (std::size_t i = 0; i < stages.size(); ++i) {
    StageWork& work = stages[i];
    const Handoffs& seen = handoffs[i];
    work.queue.handoff_ms = seen.count > 0 ? seen.sum / seen.count : 0;
    work.queue.tail_ms = work.completed - (seen.launched ? seen.last_finish : work.submitted);
    if (seen.waited || detail == Detail::kEachLaunch) order_by_claim(work);
  }
}

}  // namespace afterglow::sim
