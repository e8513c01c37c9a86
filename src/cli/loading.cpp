#include "loading.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "afterglow/base/error.h"
#include "afterglow/base/files.h"
#include "afterglow/base/text.h"
#include "afterglow/base/threads.h"
#include "afterglow/base/units.h"
#include "afterglow/gate/baseline.h"
#include "afterglow/model/texts.h"
#include "afterglow/redact/redact.h"
#include "console.h"
#include "kept_runs.h"
#include "progress_bar.h"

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

/// Redacts runs so that they match the baseline files that the command reads or updates.
class BaselineRedactor {
 public:
  BaselineRedactor(redact::StandIns stand_ins, const Arguments& arguments)
      : stand_ins_(std::move(stand_ins)) {
    std::vector<std::string> files =
        arguments.values(arguments.has("update") ? "output" : "baseline");
    for (std::size_t i = 0; i < files.size(); ++i) {
      std::error_code no_folder;
      for (const auto& entry : std::filesystem::directory_iterator(files[i], no_folder)) {
        if (entry.is_regular_file()) files.push_back(entry.path());
      }
      if (!gate::is_baseline(files[i])) continue;
      std::vector<std::string> foreign = stand_ins_.adopt(read_file(files[i], kGiB));
      if (!foreign.empty()) foreign_ = {files[i], std::move(foreign)};
    }
  }

  void operator()(model::Run& run) {
    redact::redact_run(run, stand_ins_);
    // Those of a version 1 baseline can look like another key's, but the run then has them too.
    each_text(run, [this](const std::string& text, model::TextKind) {
      const auto recurs = [&](const std::string& name) { return contains(text, name); };
      if (std::ranges::any_of(foreign_.stand_ins, recurs)) foreign_ = {};
    });
    if (foreign_.stand_ins.empty()) return;
    throw Error(
        "{}: this baseline was redacted with another key, so no table would match; set "
        "AFTERGLOW_REDACT_KEY to the key that wrote it",
        foreign_.file);
  }

 private:
  struct Foreign {
    std::string file;
    std::vector<std::string> stand_ins;
  };

  redact::StandIns stand_ins_;
  Foreign foreign_;
};

}  // namespace

const redact::StandIns* stand_ins_of(const Arguments& arguments) {
  if (!arguments.has("redact")) return nullptr;
  // One key serves the whole process, even if it could not be stored.
  static const redact::StandIns stand_ins = [] {
    const redact::Key key = redact::load_key();
    if (!key.warning.empty()) warn(key.warning);
    return redact::StandIns(key.text);
  }();
  return &stand_ins;
}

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
  gate::SnapshotOptions options = {load_options(arguments)};
  // The names of the inputs stay, for annotations and the command that accepts a change.
  if (const redact::StandIns* stand_ins = stand_ins_of(arguments))
    options.amend = BaselineRedactor(*stand_ins, arguments);
  return options;
}

model::Run load_input(const Arguments& arguments, const std::string& path) {
  const redact::StandIns* stand_ins = stand_ins_of(arguments);
  ProgressBar bar("Reading");
  eventlog::LoadOptions options = load_options(arguments);
  options.progress = [&](std::uint64_t done, std::uint64_t total) { bar.update(done, total); };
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
