#include "attempts.h"

#include <algorithm>
#include <tuple>

#include "afterglow/base/error.h"
#include "afterglow/base/text.h"
#include "afterglow/input/source.h"
#include "chunk.h"

namespace afterglow::eventlog {
namespace {

/// Only the environment, of a few hundred kB, comes before the application's start.
constexpr std::size_t kOpeningBytes = 4 << 20;

struct Attempt {
  const FoundRun* run = nullptr;
  model::Application application;

  auto order() const {
    return std::tuple(parse_integer(application.attempt).value_or(0), application.start,
                      run->bytes);
  }
};

Attempt identify(const FoundRun& run) {
  const std::string opening =
      input::read_up_to(*input::open_content(run.source->parts.front()), kOpeningBytes);
  EventParser parser;
  for (const std::string_view line : split(opening, '\n')) {
    if (!contains(line, "SparkListenerApplicationStart")) continue;
    const std::string padded = std::string(line).append(EventParser::kPadding, '\0');
    Batch batch;
    parser.parse_line({padded.data(), line.size()}, batch);
    for (auto& [event, tasks_before] : batch.events) {
      if (auto* start = std::get_if<ApplicationStart>(&event)) return {&run, start->application};
    }
  }
  return {&run, {}};
}

std::string_view name_inside(const std::string& path, const FoundRun& run) {
  std::string_view name = run.name;
  if (name.size() <= path.size() || !name.starts_with(path)) return name;
  name.remove_prefix(path.size());
  return name.starts_with('/') ? name.substr(1) : name;
}

std::string some_names(const std::string& path, const std::vector<const FoundRun*>& runs) {
  constexpr std::size_t kShown = 3;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(runs.size(), kShown); ++i) {
    names.emplace_back(name_inside(path, *runs[i]));
  }
  return join(names, ", ") + (runs.size() > kShown ? ", ..." : "");
}

Choice choose_attempt(const std::string& path, const std::vector<const FoundRun*>& logs,
                      const std::string& wanted) {
  std::vector<Attempt> attempts;
  for (const FoundRun* log : logs) {
    attempts.push_back(identify(*log));
    const std::string& id = attempts.back().application.id;
    if (id.empty() || id != attempts.front().application.id) {
      throw Error(
          "{}: it contains {} logs that are not attempts of one application ({}); give the path of "
          "one, choose one with --attempt, or use afterglow report to read them all",
          path, logs.size(), some_names(path, logs));
    }
  }
  std::ranges::stable_sort(attempts, {}, &Attempt::order);
  std::vector<std::string> ids;
  Choice choice;
  for (const Attempt& attempt : attempts) {
    const std::string id = attempt.application.attempt.empty() ? "1" : attempt.application.attempt;
    if (ids.empty() || ids.back() != id) ids.push_back(id);
    if (wanted.empty() || wanted == id) choice.run = attempt.run;
  }
  if (choice.run == nullptr) {
    throw Error("{}: it has no attempt {}, only {}", path, wanted, join(ids, ", "));
  }
  if (wanted.empty() && ids.size() > 1) {
    choice.notes.push_back(
        fmt::format("this is attempt {}, the last of {}; choose another with --attempt", ids.back(),
                    ids.size()));
  } else if (wanted.empty()) {
    choice.notes.push_back(fmt::format("there are {} copies of this log; {} was read", logs.size(),
                                       name_inside(path, *choice.run)));
  }
  return choice;
}

}  // namespace

Choice choose_run(const std::string& path, const std::vector<FoundRun>& runs,
                  const std::string& attempt) {
  if (runs.empty()) throw Error("{}: the folder contains no event log or plan", path);
  std::vector<const FoundRun*> logs;
  std::vector<const FoundRun*> texts;
  std::vector<const FoundRun*> unreadable;
  for (const FoundRun& run : runs) {
    if (!attempt.empty() && (run.name == attempt || name_inside(path, run) == attempt)) {
      return {&run};
    }
    const bool is_log = run.kind == model::InputKind::kEventLog;
    (!run.problem.empty() ? unreadable : is_log ? logs : texts).push_back(&run);
  }
  if (logs.empty() && texts.size() > 1) {
    throw Error("{}: it contains no event log, but {} text files ({}); give the path of one", path,
                texts.size(), some_names(path, texts));
  }
  if (logs.empty() && texts.empty()) return {unreadable.front()};
  Choice choice = logs.size() > 1 ? choose_attempt(path, logs, attempt)
                                  : Choice{logs.empty() ? texts.front() : logs.front()};
  if (!unreadable.empty() && attempt.empty()) {
    choice.notes.push_back(fmt::format("skipped {}, which could not be read ({})",
                                       some_names(path, unreadable), unreadable.front()->problem));
  }
  return choice;
}

}  // namespace afterglow::eventlog
