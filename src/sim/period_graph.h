#pragma once

#include <cstdint>
#include <vector>

#include "afterglow/facts/facts.h"
#include "logged_jobs.h"

namespace afterglow::sim {

struct QueuedTask {
  float ms = 0;       ///< In its slot, without `warm_up_ms`.
  float wait_ms = 0;  ///< For which its slot stood empty before it.
  /// What it paid as one of the first on its executor; negative if it was not among them.
  float warm_up_ms = -1;
  /// These two only with Detail::kEachLaunch. When it got its slot, since the period began.
  float claim_ms = 0;
  /// If slots stayed empty while it waited: how many of its pool were in use once it had one.
  int usable_slots = 0;
  int source = -1;           ///< Its position in Stage::tasks; -1 for a task that a change made.
  int retry = -1;            ///< The task that is queued when this one ends.
  bool blocks_stage = true;  ///< The stage waits for it.
  bool fresh = false;        ///< Its executor had not finished any task before.
};

/// The tasks of a stage in the order of launch, and the stage's delays.
struct StageQueue {
  std::vector<QueuedTask> tasks;  ///< Retries come last.
  std::size_t first_tries = 0;
  double launch_delay_ms = 0;
  double handoff_ms = 0;  ///< From a task's finish to the next launch in its slot; often negative.
  double tail_ms = 0;
  /// It has Detail::kEachLaunch: each handoff is in a `wait_ms`, and retries wait for their turn.
  bool each_launch = false;
  /// Slots stayed empty because Spark excluded executors; if not, it waited for a better place.
  bool excludes = false;
  /// The scheduler charges warm-up to whichever tasks come first. If not, it is part of `ms`.
  bool charges_warm_up = false;
  double warm_up_ms = 0;        ///< Typical, on an executor that has run tasks.
  double fresh_warm_up_ms = 0;  ///< Typical, on one that has not.
};

enum class NodeKind : std::uint8_t { kJobStart, kStage, kJobEnd, kJoin };

/// A step that begins `delay_ms` after all those before it are done.
struct Node {
  NodeKind kind = NodeKind::kJoin;
  int item = 0;     ///< Its position in BusyPeriod::jobs, or for a stage in PeriodGraph::stages.
  Millis done = 0;  ///< In the log, since the period began.
  double delay_ms = 0;
  int waits_for = 0;
  std::vector<int> next;
};

struct StageWork {
  const model::Stage* stage = nullptr;
  int node = 0;
  int job = 0;           ///< Its position in BusyPeriod::jobs.
  int pool = 0;          ///< Of executors.
  int group = 0;         ///< Its fair-scheduler pool, as a small number.
  Millis submitted = 0;  ///< Since the period began, and within its job.
  Millis completed = 0;
  StageQueue queue;
};

/// What waits for what in one period, with the delays that the log shows.
struct PeriodGraph {
  std::vector<Node> nodes;
  std::vector<StageWork> stages;  ///< By job, then stage: Spark's FIFO order.
  std::vector<int> job_starts;    ///< Nodes, parallel to BusyPeriod::jobs.
  std::vector<int> job_ends;
};

/// How much a queue keeps of the launches in the log.
enum class Detail : std::uint8_t {
  kTypical,     ///< Their order, and one handoff for the stage.
  kEachLaunch,  ///< Also each task's own handoff, its turn, and the slots that it passed over.
};

PeriodGraph build_graph(const facts::Facts& facts, const BusyPeriod& period, Detail detail);

/// Fills each stage's queue from its tasks.
void fill_queues(const facts::Facts& facts, const BusyPeriod& period, Detail detail,
                 std::vector<StageWork>& stages);

}  // namespace afterglow::sim
