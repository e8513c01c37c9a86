#pragma once

#include <exception>
#include <filesystem>
#include <string>
#include <vector>

#include "afterglow/eventlog/load.h"
#include "afterglow/fleet/summary.h"
#include "afterglow/redact/stand_ins.h"

namespace afterglow::fleet {

struct InputOptions {
  std::filesystem::path output;  ///< The folder of this report; empty if there is none.
  std::string origin;  ///< What to call the path in the names of inputs; empty for itself.
  const redact::StandIns* redact = nullptr;
};

struct FoundLog {
  eventlog::FoundRun run;
  std::string source;  ///< Its name as the report shows it.
};

/// All that is under the paths of a report.
struct Inputs {
  std::vector<FoundLog> logs;
  std::vector<Summary> summaries;  ///< From summary files, and of what cannot be read.
  bool has_own_summaries = false;  ///< A path is the summary.jsonl that this call will replace.
  bool piped = false;              ///< Some came through a pipe, and so may be kept nowhere else.
};

/// Skips the files of reports, but for the summaries of those in other folders. Throws Error if a
/// path does not exist.
Inputs find_inputs(const std::vector<std::string>& paths, const InputOptions& options);

/// The summary of an input that cannot be read; `source` is as the report shows it.
Summary unreadable_input(std::string source, std::string_view problem,
                         const redact::StandIns* redact);

/// The same for a log that was found, and whose reading threw `error`.
Summary unreadable_log(const FoundLog& log, const std::exception& error,
                       const redact::StandIns* redact);

/// Masks the credentials that an earlier release may have left in a summary.
void mask_summary(Summary& summary);

}  // namespace afterglow::fleet
