#pragma once

#include <cstddef>

// What the steps that a rewrite adds cost for each row, in milliseconds of one core. A log cannot
// time a step that did not run. These are from re-runs of TPC-DS on two cores; see
// docs/simulator.md. They matter most where a rewrite gains little.

namespace afterglow::facts::step_cost {

/// Running generated code before Java has compiled it: for each task of a stage's first wave, and
/// at most for each scanned row, and as a share of the untimed work.
inline constexpr double kColdTaskMs = 550;
inline constexpr double kColdRowMs = 400e-6;
inline constexpr double kMostCold = 0.75;

/// A look-up in a broadcast of whole numbers, and in one of several columns or of text.
inline constexpr double kProbeMs = 25e-6;
inline constexpr double kWideProbeMs = 150e-6;
/// A hash table of more rows makes each look-up wait for memory.
inline constexpr int kRowsInCpuCache = 100'000;
/// Putting a row in the hash table of a shuffled hash join.
inline constexpr double kHashBuildMs = 400e-6;
/// The share of a merge's time that stays in a hash join: reading the rows, and giving the matches.
inline constexpr double kHashJoinOfMerge = 0.65;
/// Collecting a row on the driver and putting it in a hash table, while the other cores wait.
inline constexpr double kBroadcastMs = 1500e-6;
/// Writing a row to a new shuffle, and reading it once.
inline constexpr double kShuffleWriteMs = 300e-6;
inline constexpr double kShuffleReadMs = 100e-6;
/// The start of a new stage's tasks, whatever their rows.
inline constexpr double kNewStageMs = 400;
/// The job that makes a new broadcast, and the new plan after it.
inline constexpr double kNewBroadcastMs = 200;

/// Sorting a row, and buffering it in a window; and adding it to one sliding frame.
inline constexpr double kWindowMs = 1500e-6;
inline constexpr double kFrameRowMs = 40e-6;
/// Looking a value up in a collect_set; and keeping, shuffling and merging a new one.
inline constexpr double kSetLookUpMs = 200e-6;
inline constexpr double kSetValueMs = 3500e-6;

/// What a filter pays for a row.
inline constexpr double kCostUnitMs = 18e-6;
/// What a hash aggregate pays for a row, in units of what a filter pays.
inline double grouping_cost(std::size_t keys) { return keys == 0 ? 2 : 10 + 8.0 * keys; }

}  // namespace afterglow::facts::step_cost
