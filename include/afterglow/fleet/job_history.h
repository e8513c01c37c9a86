#pragma once

#include <optional>
#include <string>
#include <vector>

#include "afterglow/analysis/analyzer.h"
#include "afterglow/eventlog/load.h"
#include "afterglow/fleet/summary.h"
#include "afterglow/history/past_run.h"
#include "afterglow/redact/stand_ins.h"

namespace afterglow::fleet {

/// Throws Error if its profile or measures are malformed.
history::PastRun past_run_of(const RunSummary& run);

struct HistoryOptions {
  eventlog::LoadOptions load;
  const redact::StandIns* redact = nullptr;
  /// With it, logs are diagnosed, which tells old findings from new.
  const analysis::Options* analysis = nullptr;
  std::function<void(std::uint64_t done, std::uint64_t total)> progress;
};

struct LoadedHistory {
  history::JobHistory history;
  std::vector<std::string> warnings;  ///< On what was left out, and why.
};

/// The other runs of the run's job, from the logs and summaries at or under these paths. Throws
/// Error if a path does not exist, or if nothing in it can be read.
LoadedHistory load_history(const std::vector<std::string>& paths, const facts::Facts& facts,
                           const HistoryOptions& options);

}  // namespace afterglow::fleet
