#pragma once

#include "afterglow/analysis/analyzer.h"
#include "afterglow/analysis/learning.h"
#include "afterglow/base/toml.h"
#include "arguments.h"

namespace afterglow::cli {

inline constexpr Flag kHistoryFlag = {
    "history", "PATH",
    "learn from the job's other runs: logs, folders, or a report's summary.jsonl", true};

/// Gives the facts what --history holds, if the flag is there. With `analysis`, its logs are
/// diagnosed too. `deadline_ms` overrules the config file's.
void load_history(const Arguments& arguments, const Toml& config, analysis::Times times,
                  const analysis::Options* analysis, facts::Facts& facts,
                  std::optional<model::Millis> deadline_ms = {});

}  // namespace afterglow::cli
