#include "afterglow/fleet/inputs.h"

#include <unistd.h>

#include <set>
#include <utility>

#include "afterglow/base/error.h"
#include "afterglow/base/files.h"
#include "afterglow/base/secrets.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/fleet/report_folder.h"
#include "afterglow/input/source.h"
#include "afterglow/redact/redact.h"
#include "known_files.h"

namespace afterglow::fleet {
namespace {

constexpr std::size_t kSummaryBlockBytes = kMiB;
constexpr std::size_t kLongestSummary = 16 * kMiB;

std::string_view without_last_slash(std::string_view path) {
  return path.substr(0, path.find_last_not_of('/') + 1);
}

std::string source_name(std::string name, std::string_view path, const InputOptions& options) {
  if (!options.origin.empty()) {
    name.replace(0, without_last_slash(path).size(), without_last_slash(options.origin));
  }
  name = mask_secrets(std::move(name));
  return options.redact != nullptr ? options.redact->path(name) : name;
}

/// A run that was summarised in the clear cannot be redacted afterwards: its log is needed.
Summary checked_summary(std::string_view line, const redact::StandIns* redact) {
  if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
  Summary summary = parse_summary(line);
  // The Spark job writes its own lines for the files that it could not fetch.
  if (!summary.run) summary.source = mask_secrets(std::move(summary.source));
  mask_summary(summary);
  if (redact == nullptr || summary.redacted) return summary;
  if (summary.run) throw Error("it was made without --redact, so it is left out");
  return unreadable_input(redact->path(summary.source), summary.problem, redact);
}

/// Adds the summaries in a text, and returns what was wrong with it.
std::string read_summaries(const input::File& file, const redact::StandIns* redact,
                           std::vector<Summary>& summaries) {
  const std::unique_ptr<input::Stream> stream = input::open_content(file);
  std::string text = input::read_up_to(*stream, kSummaryBlockBytes);
  if (!starts_like_summaries(text)) return "this is neither a Spark event log nor a summary.jsonl";
  std::string first_fault;
  std::size_t faults = 0;
  for (std::size_t number = 0; !text.empty();) {
    if (text.size() > kLongestSummary) {
      return fmt::format("line {} is longer than the limit of {}", number + 1,
                         format_bytes(kLongestSummary));
    }
    const std::string next = input::read_up_to(*stream, kSummaryBlockBytes);
    std::vector<std::string_view> lines = split(text, '\n');
    std::string rest;
    if (!next.empty()) {
      rest = std::string(lines.back()) + next;
      lines.pop_back();
    }
    for (const std::string_view line : lines) {
      ++number;
      try {
        if (!trim(line).empty()) summaries.push_back(checked_summary(line, redact));
      } catch (const Error& error) {
        if (faults++ == 0) first_fault = fmt::format("line {}: {}", number, error.what());
      }
    }
    text = std::move(rest);
  }
  if (faults > 1) first_fault += fmt::format(" (and {})", format_count(faults - 1, "more line"));
  return faults > 0 ? first_fault : stream->damage();
}

bool is_left_out(const std::filesystem::path& found, const std::filesystem::path& output) {
  if (!belongs_to_a_report(found)) return false;
  std::error_code unknown;
  return found.filename() != kSummaryFile || equivalent(found.parent_path(), output, unknown);
}

bool is_summary_file_of(const std::string& name, const std::filesystem::path& output) {
  std::error_code unknown;
  if (output.empty()) return false;
  return name == "-" ? is_open_as(output / kSummaryFile, STDIN_FILENO)
                     : std::filesystem::equivalent(name, output / kSummaryFile, unknown);
}

}  // namespace

Summary unreadable_input(std::string source, std::string_view problem,
                         const redact::StandIns* redact) {
  const std::string masked = mask_secrets(std::string(problem));
  return {.source = std::move(source),
          .redacted = redact != nullptr,
          .problem = redact != nullptr ? redact::redact_message(masked, *redact) : masked};
}

Summary unreadable_log(const FoundLog& log, const std::exception& error,
                       const redact::StandIns* redact) {
  return unreadable_input(log.source, replace_all(error.what(), log.run.name + ": ", ""), redact);
}

void mask_summary(Summary& summary) {
  const auto mask = [](auto&... texts) { ((texts = mask_secrets(std::move(texts))), ...); };
  mask(summary.problem);
  if (!summary.run) return;
  mask(summary.run->name, summary.run->verdict);
  for (FindingSummary& finding : summary.run->findings) {
    mask(finding.message, finding.fix, finding.code, finding.note);
    for (auto& [language, code] : finding.other_code) mask(code);
  }
}

Inputs find_inputs(const std::vector<std::string>& paths, const InputOptions& options) {
  Inputs inputs;
  std::set<std::string> seen;
  const KnownFiles known(options.output);
  const auto recall = [&](input::File& file) { return known.recall(file); };
  for (const std::string& path : paths) {
    for (eventlog::FoundRun& run : eventlog::find_runs(path, recall)) {
      std::string problem = run.problem;
      const bool is_log = problem.empty() && run.kind == model::InputKind::kEventLog;
      if (!is_log && run.name != path && is_left_out(run.name, options.output)) continue;
      if (!seen.insert(run.name).second) continue;
      if (!is_log && is_summary_file_of(run.name, options.output)) {
        inputs.has_own_summaries = true;
        continue;
      }
      std::error_code unknown;
      inputs.piped = inputs.piped || path == "-" || std::filesystem::is_other(path, unknown);
      std::string source = source_name(run.name, path, options);
      if (is_log) {
        inputs.logs.push_back({std::move(run), std::move(source)});
        continue;
      }
      try {
        if (problem.empty()) {
          problem = read_summaries(run.source->parts.front(), options.redact, inputs.summaries);
        }
      } catch (const Error& error) {
        problem = error.what();
      }
      if (problem.empty()) continue;
      inputs.summaries.push_back(unreadable_input(std::move(source), problem, options.redact));
    }
  }
  return inputs;
}

}  // namespace afterglow::fleet
