#include "loading.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "afterglow/base/error.h"
#include "afterglow/base/files.h"
#include "afterglow/base/text.h"
#include "afterglow/base/threads.h"
#include "afterglow/base/units.h"
#include "afterglow/redact/redact.h"
#include "console.h"
#include "kept_runs.h"
#include "progress_bar.h"
#include "redaction.h"

namespace afterglow::cli {
namespace {

/// The keys that the user's rule files name in quotes, with LIKE's % as a wildcard.
std::vector<std::string> settings_in_own_rules(const Arguments& arguments) {
  std::set<std::string> keys;
  std::error_code unknown;
  for (const std::string& folder : arguments.values("rules")) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder, unknown)) {
      if (!entry.is_regular_file() || lowercase(entry.path().extension().string()) != ".toml")
        continue;
      const std::string rule = replace_all(read_file(entry.path(), 4 * kMiB), "\"", "'");
      for (const std::string_view quoted : split(rule, '\'')) {
        // 'spark.%' names nothing in particular.
        const std::string_view fixed = quoted.substr(0, quoted.find_first_of("%*"));
        const bool key = fixed == quoted || std::ranges::count(fixed, '.') > 1;
        if (key && quoted.starts_with("spark.")) keys.insert(replace_all(quoted, "%", "*"));
      }
    }
  }
  return {keys.begin(), keys.end()};
}

}  // namespace

unsigned threads_of(const Arguments& arguments) {
  constexpr int kMostThreads = 256;
  return thread_count(arguments.integer("threads", 1, kMostThreads).value_or(0));
}

eventlog::LoadOptions load_options(const Arguments& arguments) {
  eventlog::LoadOptions options;
  options.threads = threads_of(arguments);
  options.attempt = arguments.value("attempt").value_or("");
  options.shown_settings = settings_in_own_rules(arguments);
  return options;
}

gate::SnapshotOptions snapshot_options(const Arguments& arguments) {
  // The names of the inputs stay, for annotations and the command that accepts a change.
  return {load_options(arguments), baseline_redactor(arguments)};
}

model::Run load_input(const Arguments& arguments, const std::string& path) {
  const redact::StandIns* stand_ins = stand_ins_of(arguments);
  ProgressBar bar("Reading");
  eventlog::LoadOptions options = load_options(arguments);
  options.progress = bar.updater();
  model::Run run = take_or_load_run(path, options);
  bar.clear();
  if (stand_ins != nullptr) {
    redact::redact_run(run, *stand_ins);
    run.input.name = stand_ins->path(run.input.name);
  }
  for (const std::string& warning : run.input.warnings) {
    warn_unless_in_result(
        fmt::format("{}: {}", path == "-" ? "standard input" : run.input.name, warning));
  }
  return run;
}

source::Files load_source(const Arguments& arguments) {
  if (arguments.has("source") && arguments.has("redact")) {
    throw Error(
        "--source prints lines of your code, which --redact cannot hide; use only one of the two "
        "flags");
  }
  source::Files files = source::read_files(arguments.values("source"));
  for (const std::string& warning : files.warnings) warn(warning);
  return files;
}

}  // namespace afterglow::cli
