#pragma once

#include <cstdint>
#include <unordered_set>
#include <vector>

#include "afterglow/facts/facts.h"
#include "driver/actions.h"

namespace afterglow::facts {

/// What the driver was most likely doing.
enum class GapCause : std::uint8_t {
  kStartUp,
  kQuery,     ///< Between the jobs of one query: planning again, building broadcasts.
  kPlanning,  ///< Of a plan that is very large, or grows with each iteration of a loop.
  kResult,    ///< Handling what it had collected.
  kCommit,
  kIdle,  ///< Waiting for a person, or for a stream's next batch.
  kCode,
};

/// A time in which no job ran.
struct Gap {
  model::Millis start = 0;
  model::Millis end = 0;
  const model::Job* before = nullptr;  ///< Null at the start of the run.
  const model::Job* after = nullptr;   ///< Null at its end.
  GapCause cause = GapCause::kCode;
  model::Millis ordinary_ms = 0;  ///< What a healthy driver may take here.
  // Parts that the log can name.
  model::Millis metastore_ms = 0;  ///< The first use of a Hive catalog, at most.
  model::Millis command_ms = 0;    ///< Commands that run no job, such as CREATE TABLE.
  model::Millis planning_ms = 0;   ///< From the start of the next query to its first job.

  model::Millis duration() const { return end - start; }
};

struct Gaps {
  explicit Gaps(const Facts& facts);

  std::vector<Gap> all;  ///< In order of time; none if no job ran.
  /// The iterations of loops whose plan, and the time to make it, grow with each iteration.
  std::unordered_set<const Action*> growing;
};

}  // namespace afterglow::facts
