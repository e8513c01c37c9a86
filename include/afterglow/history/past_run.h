#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "afterglow/facts/memory_use.h"
#include "afterglow/history/profile.h"

// What is remembered of one run of a recurring job. It is all in a line of summary.jsonl, so a log
// and its summary teach the same.

namespace afterglow::history {

/// A facts::SizeLimit that can be found again in another run.
struct LimitUse {
  std::string kind;  ///< As facts::to_string(LimitKind).
  std::string key;
  std::string label;  ///< The table or the stage.
  std::int64_t bytes = 0;
  std::int64_t limit_bytes = 0;
  bool passed = false;

  bool operator==(const LimitUse&) const = default;
};

/// What a run adds to its profile. Early summaries have none.
struct Measures {
  facts::MemoryUse memory;
  std::vector<LimitUse> limits;  ///< The fullest few.
};

Measures measures_of(const facts::Facts& facts);
/// A JSON object on one line.
std::string write_measures(const Measures& measures);
/// Skips the keys that it does not know. Throws Error if the text is malformed.
Measures parse_measures(std::string_view text);

/// A listed finding, with its first fix.
struct PastFinding {
  std::string id;
  std::string rule;
  std::string fix;
  model::Properties conf;
  std::int64_t saving_ms = 0;
};

struct PastRun {
  model::Millis start = 0;
  bool sound = false;  ///< It succeeded and its log is whole, so its times can be learnt from.
  RunProfile profile;  ///< Compact.
  Measures measures;
  std::vector<PastFinding> findings;

  double slots() const;
  double task_ms() const;
  /// The time with no stage running.
  double driver_ms() const;
  /// The largest read of a table; null if it was not read.
  const TableProfile* find_table(std::string_view name) const;
};

/// The runs of one job. Give it to the facts of the current run; without that it is empty.
struct JobHistory {
  explicit JobHistory(const facts::Facts& /*facts*/) {}
  JobHistory(std::vector<PastRun> by_start, std::size_t position)
      : runs(std::move(by_start)), current(position) {}

  bool empty() const { return runs.size() < 2; }
  const PastRun& now() const { return runs[current]; }

  std::vector<PastRun> runs;  ///< By start, with the current run.
  std::size_t current = 0;
  std::optional<model::Millis> deadline_ms;
};

/// Whether most of each run's task time is in stages that the other has too.
bool do_the_same_work(const RunProfile& a, const RunProfile& b);

/// The stage of another run that does the same work as this one of `own`; null if none does.
const StageProfile* find_same_stage(const RunProfile& other, const QueryProfile& query,
                                    const StageProfile& stage);

}  // namespace afterglow::history
