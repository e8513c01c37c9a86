#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "afterglow/facts/facts.h"

namespace afterglow::facts {

enum class TailCause : std::uint8_t { kNone, kData, kWarmUp, kGc, kFetch, kHost, kUnknown };

/// A task with so many times the median's data is skewed.
inline constexpr double kLeastSkewRatio = 2.5;

/// One measure of a task's data, beside the other tasks of its stage.
struct Load {
  double own = 0;
  double typical = 0;   ///< The median of the others.
  double occupied = 0;  ///< The median of the others that had any.
  double total = 0;
  int heavy_tasks = 0;  ///< Those, itself included, that are nearer to it than to the median.

  double share() const { return total > 0 ? own / total : 0; }
  /// Infinite if the median task had nothing.
  double ratio() const { return own > 0 ? own / typical : 0; }
};

/// Why the slowest task of a stage attempt was slow.
struct StageTail {
  const model::Stage* stage = nullptr;
  std::size_t position = 0;  ///< In Stage::tasks.
  int tasks = 0;             ///< That succeeded.
  double typical_ms = 0;     ///< The median of the other tasks.
  Load rows;
  Load bytes;
  /// A join, filter or explode whose output is far less even than what the tasks read, or null. A
  /// key that is common on both sides multiplies, and an even side dilutes a skewed one.
  const model::Operator* uneven_op = nullptr;
  const std::vector<std::int64_t>* made_by_task = nullptr;
  Load made_rows;
  /// The parts of its time above typical_ms that each cause explains.
  double data_ms = 0;
  double warm_up_ms = 0;
  double gc_ms = 0;
  double fetch_ms = 0;
  double host_ms = 0;
  TailCause cause = TailCause::kNone;

  const model::Task& task() const { return stage->tasks[position]; }
  /// Rows, unless bytes are far less even: a hot key compresses well, so bytes understate it.
  const Load& read_load() const { return bytes.share() > 1.5 * rows.share() ? bytes : rows; }
  const Load& load() const { return made_by_task != nullptr ? made_rows : read_load(); }
};

/// For each stage attempt with two or more successful tasks, in order.
struct StageTails {
  explicit StageTails(const Facts& facts);

  /// Null if the stage has too few tasks.
  const StageTail* find(const model::Stage& stage) const;

  std::vector<StageTail> all;
};

}  // namespace afterglow::facts
