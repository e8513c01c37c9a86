#pragma once

#include "afterglow/base/units.h"
#include "estimate.h"

// Every number that the simulator takes for granted, and that no log measures.
//
// Times, rates and sizes come from the log in hand. What is left is here, so that it can be read,
// questioned and changed in one place. None is a fact about Spark: they were chosen with the lab's
// early cases in view, and docs/accuracy.md gives their error on the cases that came later.
// docs/simulator.md states them for users, and must change with them.
//
// In an Estimate, `low` is the value with which a fix saves least, so for a cost it is the largest.

namespace afterglow::sim::assumed {

// The range around a result.

/// Repeats of a job that keeps its processors busy differ by this share of a change.
inline constexpr double kRerunNoiseOfChange = 0.14;
/// And the parts that do not change differ by this share of the run.
inline constexpr double kRerunNoiseOfRun = 0.03;
/// A replay of the unchanged run that is off by more than this share widens the range by as much.
inline constexpr double kPoorReplay = 0.02;

// Reading the schedule from the log.

/// A period that Spark's policies replay worse than this, as a share and in time, keeps the detail
/// of each launch.
inline constexpr double kTolerableMiss = 0.01;
inline constexpr double kTolerableMissMs = 3;
/// A ready executor takes a waiting task within this time.
inline constexpr double kPromptLaunchMs = 500;
/// A slot that stands empty this long while tasks wait is held back for a better place.
inline constexpr double kLocalityWaitMs = 500;
/// Tasks that wait this long are held by no locality wait, so an idle executor could not take them.
inline constexpr int kLongBacklogMs = 4000;
/// A job that starts this long after all that it could have waited for has some other cause.
inline constexpr int kUnexplainedDelayMs = 500;
/// From a stage's submission to its first launch, where the log cannot show it.
inline constexpr double kLaunchDelayMs = 10;
/// A task's end may be stamped this long after the launch that it made room for.
inline constexpr int kLateStampMs = 50;
/// A launch this close to its executor's first finish came after that finish.
inline constexpr int kStampLagMs = 15;

// Warm-up and the fixed cost of a task.

/// Loading a task's code takes this many times its deserialising, and no fix saves it.
inline constexpr double kCodeLoadPerDeserialise = 3;
/// In a stage of one wave, warm-up is this many times a task's time before its generated code runs,
/// but at most half the task and this long.
inline constexpr double kWarmUpPerSetUp = 1.5;
inline constexpr double kMostUnseenWarmUpMs = 2000;
/// The share of the rest of a warm-up that goes when all of a task's rows go.
inline constexpr Estimate kWarmUpGoneWithRows{0.3, 0.9, 1};
/// Where tasks of one size hide it, a task's fixed cost is this many times that of an empty one.
inline constexpr double kFixedCostPerEmptyTask = 4;
/// The time to write less shuffle output than this is all for opening files.
inline constexpr double kTinyShuffleBytes = kMiB / 4.0;
/// Factors on the fixed cost.
inline constexpr Estimate kFixedCostWhenSplitting{2, 1, 0.6};
inline constexpr Estimate kFixedCostWhenMerging{0.6, 1, 2};

// Other tasks for the same data.

/// A task with this many times the typical data is heavy.
inline constexpr double kHeavyTask = 1.5;
/// Data explains at most this many times the time that the stage's fitted rate gives it.
inline constexpr double kMostTimeForData = 2;
/// The share of the pieces that a salted key really reaches.
inline constexpr Estimate kSaltSpread{0.5, 0.8, 1};
/// Factors on the time of tasks.
inline constexpr Estimate kSaltingTime{1.15, 1.05, 1};
inline constexpr Estimate kSplitTaskTime{1.15, 1, 0.9};
inline constexpr Estimate kTimeWithSlotsFilled{1.4, 1.08, 1};
/// How far the largest piece of a split task is above their mean.
inline constexpr Estimate kSplitUnevenness{0.5, 0.15, 0};
/// The share of work that is added when merged tasks no longer fit in memory.
inline constexpr Estimate kNewSpill{0.6, 0.25, 0};
/// No split of a Parquet or ORC file is smaller.
inline constexpr double kRowGroupBytes = 128 * kMiB;
/// Partitions are never quite equal, so one that would fit by less than this share does not.
inline constexpr double kCoalescingSlack = 0.01;
/// Outside these ratios of the real task count to the formula's, the formula does not apply.
inline constexpr double kLeastTaskCountRatio = 0.3;
inline constexpr double kMostTaskCountRatio = 3;

// Spill and garbage collection.

/// The share of a task's excess over like tasks that is due to its spill.
inline constexpr Estimate kSpillOfExcess{0.7, 1, 1.15};
/// Where all tasks spilled, the share of their work that is due to it. A sort only writes and reads
/// its rows once more; a hash aggregation must also sort them, and aggregate them again.
inline constexpr Estimate kSpillOfAggregation{0.35, 0.57, 0.72};
inline constexpr Estimate kSpillOfSort{0.08, 0.27, 0.5};
/// The pauses that a healthy task keeps, as a share of its time.
inline constexpr double kHealthyGc = 0.04;
/// The share of the other pauses that goes. What is above one is the collector's concurrent work.
inline constexpr Estimate kGcGone{0.65, 1.05, 1.3};
/// In a local run, the share of the same pauses that the driver is spared after the stage.
inline constexpr Estimate kDriverGcGone{0, 0.8, 1};

// Shuffles and joins.

/// Spark times only a shuffle's writes to disk. Hashing, copying, serialising and compressing make
/// it this many times as long, but no more than the share below of a task's work.
inline constexpr Estimate kShufflePerWriteTime{5, 14, 22};
inline constexpr Estimate kMostShuffleOfWork{0.45, 0.72, 0.85};
/// What the join's stage pays for a shuffle, against what the writing stage paid.
inline constexpr double kReadPerShuffleWrite = 0.6;
inline constexpr double kReadAndSortPerShuffleWrite = 2.2;
/// The share of a join stage's work that a broadcast saves: with no timer to go by, and at most.
inline constexpr Estimate kBroadcastOfJoin{0.3, 0.6, 0.9};
inline constexpr Estimate kMostBroadcastOfJoin{0.7, 0.92, 0.98};
/// Building one row of a broadcast on the driver, and one look-up in a table too large for the
/// processor's cache, against shuffling a row. Chosen with two re-runs of TPC-DS in view.
inline constexpr Estimate kBuildPerShuffledRow{3, 2, 1.2};
inline constexpr Estimate kLookUpPerShuffledRow{0.8, 0.6, 0.4};
inline constexpr double kRowsBeyondCpuCache = 800'000;
/// The share that a broadcast saves which adaptive execution chooses, after both shuffles.
inline constexpr Estimate kLateBroadcastOfJoin{0.15, 0.45, 0.7};
/// Factors on the time that operators lose with their rows, and on that of a rewrite's new steps.
/// The first is from the patches of the unplanted lab that have this effect.
inline constexpr Estimate kRowTimeGone{0.55, 0.9, 1.15};
inline constexpr Estimate kAddedStepTime{2, 1, 0.5};
/// The default `cut` of remove_fetch_wait.
inline constexpr double kFetchWaitGone = 0.7;

// Files.

/// How much of the share that is no longer read is also saved in time.
inline constexpr Estimate kScanTimeFollowsData{0.7, 0.96, 1};
/// Opening a file costs as much as reading this. The highest is Spark's own openCostInBytes.
inline constexpr Estimate kOpenCostBytes{kMiB / 4.0, kMiB, 4 * kMiB};
/// The scan's part of a stage against what its timer shows, and the most that it can be.
inline constexpr Estimate kScanPerScanTimer{1, 1.25, 1.6};
inline constexpr Estimate kMostScanOfWork{0.7, 0.93, 0.99};
/// The shares of a listing, a write and its commit that fall with the number of files.
inline constexpr Estimate kListingFollowsFolders{0.75, 0.97, 1};
inline constexpr Estimate kWriteFollowsFiles{0.6, 0.88, 0.98};
inline constexpr Estimate kCommitFollowsFiles{0.5, 0.9, 1};

// The driver.

/// The share of the driver's time before a removed job that goes with it, counting no more than
/// this many typical gaps.
inline constexpr Estimate kGapGoneWithJob{0, 0.8, 1};
inline constexpr double kMostTypicalGaps = 2;
/// What the first query of a JVM pays for loading and compiling code, and the most of its jobs'
/// time that this can be.
inline constexpr Estimate kFirstQueryWarmUpMs{3000, 1500, 500};
inline constexpr Estimate kMostWarmUpOfJob{0.8, 0.55, 0.25};
/// A new JVM takes at least this long to reach its first job.
inline constexpr double kColdStartMs = 4000;
/// The default `threads` of overlap_jobs.
inline constexpr int kThreads = 8;
/// Jobs from n threads overlap as kOverlapBase + n * kOverlapPerThread jobs would.
inline constexpr Estimate kOverlapBase{0.4, 0.2, 0};
inline constexpr Estimate kOverlapPerThread{0.4, 0.8, 1};
/// The share of the slots that they can fill.
inline constexpr Estimate kOverlapFill{0.6, 0.85, 1};

// Executors.

/// A host whose tasks take this many times the others' is slow.
inline constexpr double kSlowHost = 1.3;
/// Factors on the time of a normal task.
inline constexpr Estimate kFixedHostTime{2.5, 1.1, 1};
inline constexpr Estimate kSpeculativeCopyTime{2, 1.2, 1};
/// The share of work that is added to a task that runs away from its data.
inline constexpr Estimate kRemoteRead{0.3, 0.05, 0};
/// The default `cut` of start_executors_early.
inline constexpr double kLatenessGone = 0.9;
/// A later executor's start, against that of the run's first.
inline constexpr Estimate kLaterStartUp{1, 0.7, 0.4};

// Another size of input.

/// The time for more data, against what the log's own rate gives.
inline constexpr Estimate kTimeFollowsData{1.2, 1, 0.7};
/// An aggregation that writes less than this share of the rows that it reads has seen every key.
inline constexpr double kFewKeys = 0.05;
/// Rows that grow this many times as fast as the input are a product, and grow by a power.
inline constexpr double kGrowthOfProduct = 1.4;
/// For each row of a join that loses its broadcast: to write and read it, and to sort and merge it.
inline constexpr Estimate kShuffleNsPerRow{900, 400, 150};
inline constexpr Estimate kSortMergeNsPerRow{1300, 600, 200};

// What a rule leaves open.

/// Factors on the `ms` of cut_task_time.
inline constexpr Estimate kStatedTime{0.7, 1, 1.2};
/// Of a `cut` that is stated alone, the share that holds at the low end.
inline constexpr double kLowOfStatedCut = 0.5;

}  // namespace afterglow::sim::assumed
