#include "scheduler.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <deque>
#include <queue>
#include <set>
#include <utility>

namespace afterglow::sim {
namespace {

enum class EventKind : std::uint8_t { kTaskEnd, kNodeDone, kStageReady, kOpen, kClose, kBacklog };

struct Event {
  double time = 0;
  std::uint32_t order = 0;
  EventKind kind = EventKind::kTaskEnd;
  int subject = 0;  ///< A node, a stage or an executor.
  int task = 0;
  int executor = 0;

  bool operator>(const Event& other) const {
    return time != other.time ? time > other.time : order > other.order;
  }
};

struct StageState {
  const StageQueue* queue = nullptr;
  std::size_t next = 0;
  std::vector<int> retries;  ///< The next is last.
  int blocking_left = 0;
  double last_finish = 0;
  std::vector<bool> warm;  ///< By executor.

  std::size_t waiting() const { return queue->first_tries - next + retries.size(); }
};

struct ExecutorState {
  int running = 0;
  bool open = false;
  bool offered = false;  ///< It is among its pool's free executors.
  bool has_run_task = false;
};

struct PoolState {
  std::set<int> stages;            ///< With waiting tasks.
  std::deque<int> free_executors;  ///< Executors with a free slot, taken in turn.
  double open_slots = 0;
  int running = 0;  ///< Also on executors that have closed since.
};

class Scheduler {
 public:
  Scheduler(const PeriodSetup& setup, ExecutorSet& executor_set)
      : setup_(setup),
        graph_(*setup.graph),
        executor_set_(executor_set),
        stages_(graph_.stages.size()) {
    result_.nodes.resize(graph_.nodes.size());
    running_by_share_.resize(graph_.job_starts.size());
    for (std::size_t i = 0; i < stages_.size(); ++i) stages_[i].queue = &graph_.stages[i].queue;
    for (const auto& changed : setup.changes->queues)
      stages_[changed.first].queue = &changed.second;
    for (const Node& node : graph_.nodes) waits_.push_back(node.waits_for);
  }

  PeriodResult run() && {
    while (executors_.size() < executor_set_.all.size()) add_next_executor();
    for (int node = 0; node < std::ssize(graph_.nodes); ++node) {
      if (waits_[node] == 0) begin(node);
    }
    while (nodes_done_ < graph_.nodes.size()) {
      if (events_.empty()) add_spare_executors();
      assert(!events_.empty() && "the graph has a cycle, or a task has no pool");
      const Event event = events_.top();
      events_.pop();
      now_ = std::max(now_, event.time);
      handle(event);
      if (events_.empty() || events_.top().time > now_) dispatch();
    }
    return finish();
  }

 private:
  void post(double time, EventKind kind, int subject, int task = 0, int executor = 0) {
    events_.push({time, order_++, kind, subject, task, executor});
  }

  void add_next_executor() {
    const int id = static_cast<int>(executors_.size());
    const Executor& executor = executor_set_.all[id];
    ExecutorState& state = executors_.emplace_back();
    const BusyPeriod& period = *setup_.period;
    state.has_run_task = executor.warm_from <= period.start;
    const double open = executor.open - (executor.fixed_times ? setup_.start : period.start);
    // What became of an executor after the period's real end had nothing to do with the period.
    const bool comes = executor.fixed_times ? executor.open != kNever : executor.open <= period.end;
    const bool gone =
        executor_set_.policy ? executor.close != kNever : executor.close <= period.start;
    if (executor.slots == 0 || !comes || gone) return;
    if (open > now_) {
      post(open, EventKind::kOpen, id);
    } else {
      open_executor(id);
    }
    if (executor.close < period.end) post(executor.close - period.start, EventKind::kClose, id);
  }

  void open_executor(int id) {
    set_open(id, true);
    offer(id);
  }

  void set_open(int id, bool open) {
    const Executor& executor = executor_set_.all[id];
    if (std::exchange(executors_[id].open, open) == open) return;
    pools_[executor.pool].open_slots += open ? executor.slots : -executor.slots;
  }

  /// One that was released as idle stays if a change has given it work.
  void close_executor(int id) {
    const Executor& executor = executor_set_.all[id];
    const PoolState& pool = pools_[executor.pool];
    const bool needed = waiting_ > 0 && pool.open_slots - pool.running < executor.slots;
    if (!needed || !executor.closes_if_idle) set_open(id, false);
  }

  void offer(int id) {
    ExecutorState& state = executors_[id];
    const Executor& executor = executor_set_.all[id];
    if (state.offered || !state.open || state.running >= executor.slots) return;
    state.offered = true;
    pools_[executor.pool].free_executors.push_back(id);
  }

  /// Tasks wait and no executor will ever come, as when a change outlasts the last of them.
  void add_spare_executors() {
    for (auto& [pool, state] : pools_) {
      if (state.stages.empty()) continue;
      const auto last = std::ranges::find_if(executor_set_.all.rbegin(), executor_set_.all.rend(),
                                             [id = pool](const Executor& executor) {
                                               return executor.pool == id && executor.slots > 0;
                                             });
      Executor spare{.slots = last != executor_set_.all.rend() ? last->slots : 1, .pool = pool};
      spare.close = spare.removed = spare.warm_from = 0;
      executor_set_.all.push_back(spare);
      executors_.push_back({.has_run_task = true});
      post(now_, EventKind::kOpen, static_cast<int>(executors_.size()) - 1);
    }
  }

  void begin(int node) {
    const auto changed = setup_.changes->delays.find(node);
    const bool same = changed == setup_.changes->delays.end();
    const double time = now_ + (same ? graph_.nodes[node].delay_ms : changed->second);
    result_.nodes[node].begin = time;
    if (graph_.nodes[node].kind != NodeKind::kStage) return post(time, EventKind::kNodeDone, node);
    const int stage = graph_.nodes[node].item;
    post(time + stages_[stage].queue->launch_delay_ms, EventKind::kStageReady, stage);
  }

  void handle(const Event& event) {
    switch (event.kind) {
      case EventKind::kTaskEnd:
        return end_task(event);
      case EventKind::kNodeDone:
        return end_node(event.subject);
      case EventKind::kStageReady:
        return ready_stage(event.subject);
      case EventKind::kOpen:
        return open_executor(event.subject);
      case EventKind::kClose:
        return close_executor(event.subject);
      case EventKind::kBacklog:
        return request_executors();
    }
  }

  void end_node(int node) {
    assert(waits_[node] == 0 && "a step cannot end before those that it waits for");
    result_.nodes[node].done = now_;
    ++nodes_done_;
    for (const int next : graph_.nodes[node].next) {
      result_.nodes[next].cause = node;
      if (--waits_[next] == 0) begin(next);
    }
  }

  void ready_stage(int stage) {
    StageState& state = stages_[stage];
    state.blocking_left = std::ranges::count_if(state.queue->tasks, &QueuedTask::blocks_stage);
    state.last_finish = now_;
    waiting_ += state.waiting();
    if (state.waiting() > 0) pools_[graph_.stages[stage].pool].stages.insert(stage);
    if (state.blocking_left == 0) end_stage(stage);
    if (!executor_set_.policy) return;
    executor_set_.release_idle(setup_.start + now_);
    for (int id = 0; id < std::ssize(executors_); ++id) {
      if (executor_set_.all[id].close != kNever) set_open(id, false);
    }
  }

  void end_stage(int stage) {
    const StageState& state = stages_[stage];
    post(state.last_finish + state.queue->tail_ms, EventKind::kNodeDone, graph_.stages[stage].node);
  }

  void end_task(const Event& event) {
    StageState& stage = stages_[event.subject];
    const QueuedTask& task = stage.queue->tasks[event.task];
    ExecutorState& executor = executors_[event.executor];
    assert(running_ > 0 && executor.running > 0);
    --running_;
    --pools_[executor_set_.all[event.executor].pool].running;
    --running_by_share_[share_of(event.subject)];
    if (--executor.running == 0) executor_set_.all[event.executor].idle_since = setup_.start + now_;
    executor.has_run_task = true;
    offer(event.executor);
    if (stage.queue->charges_warm_up) {
      stage.warm.resize(executors_.size());
      stage.warm[event.executor] = true;
    }
    if (task.retry >= 0) {
      queue_retry(stage, task.retry);
      ++waiting_;
      pools_[graph_.stages[event.subject].pool].stages.insert(event.subject);
    }
    if (task.blocks_stage && --stage.blocking_left == 0) end_stage(event.subject);
  }

  static void queue_retry(StageState& stage, int retry) {
    auto place = stage.retries.end();
    if (stage.queue->each_launch) {
      place = std::ranges::lower_bound(stage.retries, stage.queue->tasks[retry].claim_ms,
                                       std::greater(),
                                       [&](int task) { return stage.queue->tasks[task].claim_ms; });
    }
    stage.retries.insert(place, retry);
  }

  static bool retries_next(const StageState& stage) {
    if (stage.retries.empty()) return false;
    const std::vector<QueuedTask>& tasks = stage.queue->tasks;
    return !stage.queue->each_launch || stage.next == stage.queue->first_tries ||
           tasks[stage.retries.back()].claim_ms <= tasks[stage.next].claim_ms;
  }

  const QueuedTask& next_task(int stage) const {
    const StageState& state = stages_[stage];
    return state.queue->tasks[retries_next(state) ? state.retries.back() : state.next];
  }

  int share_of(int stage) const {
    const StageWork& work = graph_.stages[stage];
    return setup_.sharing == Sharing::kFairByPool ? work.group : work.job;
  }

  /// The stage whose task is next; -1 if none can use the slots that are free.
  int choose_stage(const PoolState& pool) const {
    constexpr int kMostCompared = 64;
    if (pool.running >= pool.open_slots) return -1;
    std::pair<double, int> best = {kNever, -1};
    int compared = 0;
    for (const int stage : pool.stages) {
      if (compared++ == kMostCompared) break;
      const QueuedTask& task = next_task(stage);
      if (task.usable_slots > 0 && pool.running > 0 &&
          pool.running >= std::round(task.usable_slots * executor_set_.growth)) {
        continue;
      }
      if (setup_.sharing == Sharing::kFifo) return stage;
      const double turn = setup_.sharing == Sharing::kAsLogged ? static_cast<double>(task.claim_ms)
                                                               : running_by_share_[share_of(stage)];
      best = std::min(best, {turn, stage});
    }
    return best.second;
  }

  void dispatch() {
    if (waiting_ == 0) return;
    for (auto& entry : pools_) {
      PoolState& pool = entry.second;
      while (!pool.stages.empty() && !pool.free_executors.empty()) {
        const int stage = choose_stage(pool);
        if (stage < 0) break;
        const int executor = pool.free_executors.front();
        pool.free_executors.pop_front();
        executors_[executor].offered = false;
        if (!executors_[executor].open) continue;
        launch(stage, executor);
        if (stages_[stage].waiting() == 0) pool.stages.erase(stage);
        offer(executor);
      }
    }
    if (executor_set_.policy && !backlog_timed_ &&
        !pools_[executor_set_.policy->shape.pool].stages.empty()) {
      backlog_timed_ = true;
      post(now_ + executor_set_.policy->backlog_ms, EventKind::kBacklog, 0);
    }
  }

  double warm_up(const StageState& stage, const QueuedTask& task, int executor) const {
    const StageQueue& queue = *stage.queue;
    if (!queue.charges_warm_up || (executor < std::ssize(stage.warm) && stage.warm[executor]))
      return 0;
    const bool fresh = !executors_[executor].has_run_task;
    if (task.warm_up_ms >= 0 && task.fresh == fresh) return task.warm_up_ms;
    return fresh ? queue.fresh_warm_up_ms : queue.warm_up_ms;
  }

  void launch(int stage, int executor) {
    StageState& state = stages_[stage];
    int index = 0;
    if (!retries_next(state)) {
      index = static_cast<int>(state.next++);
    } else {
      index = state.retries.back();
      state.retries.pop_back();
    }
    const QueuedTask& task = state.queue->tasks[index];
    assert(executors_[executor].running < executor_set_.all[executor].slots &&
           "a slot holds one task");
    assert(waiting_ > 0);
    const double start = now_ + task.wait_ms;
    const double finish = start + task.ms + warm_up(state, task, executor);
    if (task.blocks_stage) state.last_finish = std::max(state.last_finish, finish);
    --waiting_;
    ++running_;
    ++pools_[executor_set_.all[executor].pool].running;
    ++running_by_share_[share_of(stage)];
    ++executors_[executor].running;
    executor_set_.all[executor].idle_since = kNever;
    result_.task_ms += finish - start;
    if (setup_.task_spans != nullptr) {
      setup_.task_spans->push_back(
          {std::llround(setup_.start + start), std::llround(setup_.start + finish)});
    }
    // The handoff matters only if another task is to follow in this slot.
    const double handoff = state.queue->each_launch ? 0 : state.queue->handoff_ms;
    const double freed = finish + (waiting_ > 0 ? handoff : std::min(handoff, 0.0));
    post(std::max(start, freed), EventKind::kTaskEnd, stage, index, executor);
  }

  /// Dynamic allocation asks for 1, 2, 4... more executors for as long as tasks wait.
  void request_executors() {
    backlog_timed_ = false;
    if (!executor_set_.policy) return;
    const AllocationPolicy& policy = *executor_set_.policy;
    const double needed = std::ceil((waiting_ + running_) * policy.ratio / policy.shape.slots);
    const auto alive = std::ranges::count_if(executor_set_.all, [&](const Executor& executor) {
      return executor.slots > 0 && executor.pool == policy.shape.pool && executor.removed == kNever;
    });
    const double more = waiting_ == 0 ? 0 : std::min<double>(needed, policy.most) - alive;
    for (int added = 0; added < std::min(more, step_); ++added) {
      Executor& executor = executor_set_.all.emplace_back(policy.shape);
      executor.added = executor.open = setup_.start + now_ + policy.start_up_ms;
      add_next_executor();
    }
    step_ = more >= step_ ? 2 * step_ : 1;
  }

  PeriodResult finish() {
    result_.length = now_;
    for (std::size_t id = 0; id < executors_.size(); ++id) {
      Executor& executor = executor_set_.all[id];
      if (executors_[id].has_run_task)
        executor.warm_from = std::min<double>(executor.warm_from, setup_.period->end);
      if (executors_[id].running > 0) executor.idle_since = setup_.start + now_;
    }
    std::vector<std::pair<double, double>> jobs;
    for (std::size_t job = 0; job < graph_.job_starts.size(); ++job) {
      jobs.emplace_back(result_.nodes[graph_.job_starts[job]].done,
                        result_.nodes[graph_.job_ends[job]].done);
    }
    std::ranges::sort(jobs);
    double covered = 0;
    for (const auto& [start, end] : jobs) {
      result_.busy += std::max(0.0, end - std::max(start, covered));
      covered = std::max(covered, end);
    }
    return std::move(result_);
  }

  const PeriodSetup& setup_;
  const PeriodGraph& graph_;
  ExecutorSet& executor_set_;
  std::vector<StageState> stages_;
  std::vector<ExecutorState> executors_;
  std::map<int, PoolState> pools_;
  std::vector<int> waits_;
  std::vector<int> running_by_share_;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  PeriodResult result_;
  double now_ = 0;
  double step_ = 1;
  std::uint32_t order_ = 0;
  std::size_t nodes_done_ = 0;
  std::size_t waiting_ = 0;
  std::size_t running_ = 0;
  bool backlog_timed_ = false;
};

}  // namespace

PeriodResult schedule_period(const PeriodSetup& setup, ExecutorSet& executor_set) {
  return Scheduler(setup, executor_set).run();
}

}  // namespace afterglow::sim
