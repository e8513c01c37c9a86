#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "afterglow/history/compare.h"

namespace afterglow::history {

/// One query in two runs.
struct QueryPair {
  const RunProfile& old_run;
  const RunProfile& new_run;
  const QueryProfile& before;
  const QueryProfile& after;
  std::vector<std::pair<const StageProfile*, const StageProfile*>> stages;  ///< Those in both.

  double delta_ms() const { return static_cast<double>(after.wall_ms - before.wall_ms); }
};

/// How much a difference in time must exceed noise to be put down to a candidate.
enum class Proof : std::uint8_t {
  kSeen,     ///< It changed, and the tasks show it.
  kChanged,  ///< It changed, but left no trace other than time.
  kNone,     ///< Nothing changed but time.
};

enum class Reason : std::uint8_t {
  kClusterSize,
  kTaskCpus,
  kExecutorTiming,
  kFailedTasks,
  kLostExecutors,
  kRepeats,
  kTableVolume,
  kInputVolume,
  kShuffleVolume,
  kListedPaths,
  kFileFormat,
  kFileCount,
  kSkew,
  kSettings,
  kCaching,
  kPlan,
  kAdaptivePlan,
  kTaskCount,
  kVersion,
  kOtherQueries,
  kStartup,
  kIdleDriver,
  kPace,
};

/// Queries whose candidates have one key share one cause.
struct CauseKey {
  Reason reason = Reason::kPace;
  std::string subject;  ///< The table, query or settings; empty for the whole run.

  // NOLINTNEXTLINE(modernize-use-nullptr): Clang 14 takes the implied 0 for a pointer.
  auto operator<=>(const CauseKey&) const = default;
};

/// Something that differs between the two runs of a query.
struct CandidateCause {
  CauseKey key;
  std::string change;  ///< What changed, in words.
  std::string effect;  ///< What it did to this query; may be empty.
  Proof proof = Proof::kSeen;
  double likely_ms = 0;  ///< What it should have added, if that can be worked out.
  double most_ms = 0;    ///< With the same sign.
};

/// Changes to the data, the cluster and the number of repeats, whose effect can be estimated.
std::vector<CandidateCause> estimated_causes(const QueryPair& pair);
/// A change of plan, settings or version, which is left with what the others do not explain.
std::optional<CandidateCause> residual_cause(const QueryPair& pair);
/// What to say of a query in which nothing changed but time.
CandidateCause unexplained_cause(const QueryPair& pair);

/// Whether one figure is at least `factor` times the other.
bool differ(double before, double after, double factor);
/// "from a to b"
std::string from_to(const std::string& before, const std::string& after);

/// The same for two times, both in the unit of the longer.
std::string times_from_to(double before_ms, double after_ms);

}  // namespace afterglow::history
