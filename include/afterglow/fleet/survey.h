#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "afterglow/analysis/analyzer.h"
#include "afterglow/fleet/inputs.h"
#include "afterglow/fleet/report_folder.h"
#include "afterglow/fleet/summary.h"

namespace afterglow::fleet {

/// Which runs a report is about.
struct RunFilter {
  std::optional<model::Millis> since;  ///< The earliest start.
  std::optional<model::Millis> until;  ///< The first start that is too late.
  std::vector<std::string> names;      ///< Words or patterns, of which a name must hold one.

  bool accepts(const RunSummary& run) const;
  /// One word that says why the run is left out, and nothing else about it; empty if it is not.
  std::string reason_against(const RunSummary& run) const;
  /// Whether a run that an earlier filter left out for this reason is sure to be left out again.
  bool still_excludes(std::string_view reason) const;
};

struct SurveyOptions {
  RunFilter filter;
  const redact::StandIns* redact = nullptr;  ///< Null to redact nothing.
  eventlog::LoadOptions load;                ///< Its threads are for all logs together.
  /// Makes a run's page, on any thread; empty for a report without pages.
  std::function<std::string(const analysis::Diagnosis&, const facts::Facts&)> make_page;
  std::string page_digest;  ///< Changes whenever make_page could give another page.
  /// Told the stored bytes read so far and their total, by one thread at a time.
  std::function<void(std::uint64_t done, std::uint64_t total)> progress;
};

struct Survey {
  std::vector<Summary> runs;        ///< Each once, by start.
  std::vector<Summary> unreadable;  ///< By source.
  std::size_t filtered_out = 0;
  std::set<std::string, std::less<>> pages;  ///< Of those runs, the pages that are in the folder.
  std::size_t logs_found = 0;
  std::size_t logs_read = 0;  ///< The folder remembered the others.
  std::size_t runs_kept = 0;  ///< From the last call, since their logs are gone.
};

/// Summarises each log and writes its page, and merges in the earlier summaries. Throws Error if
/// the folder cannot be written, or would lose the only record of a run.
Survey survey(Inputs inputs, const analysis::Options& analysis, const SurveyOptions& options,
              ReportFolder& folder);

}  // namespace afterglow::fleet
