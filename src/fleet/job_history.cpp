#include "afterglow/fleet/job_history.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>

#include "afterglow/base/error.h"
#include "afterglow/base/text.h"
#include "afterglow/base/threads.h"
#include "afterglow/base/units.h"
#include "afterglow/fleet/inputs.h"
#include "afterglow/history/identity.h"
#include "afterglow/input/source.h"
#include "afterglow/redact/redact.h"

namespace afterglow::fleet {
namespace {

/// Older runs would count for next to nothing, and each takes time to read.
constexpr std::size_t kMostRunsRead = 60;

/// A run that may be of the job: a summary, or a log of which only the start has been read.
struct PossibleRun {
  std::string name;
  model::Millis start = 0;
  const FoundLog* log = nullptr;
  std::optional<RunSummary> summary;
  std::string problem;
};

/// A folder of logs holds every job of the cluster, and their first lines tell which is which.
PossibleRun read_start_of(const FoundLog& log, const HistoryOptions& options,
                          const RunSummary& own) {
  constexpr std::size_t kHeadBytes = 512 * kKiB;
  PossibleRun run{.name = own.name, .start = own.start_time, .log = &log};
  if (log.run.bytes == 0 || log.run.name == "-") return run;
  try {
    std::string head =
        input::read_up_to(*input::open_content(log.run.source->parts.front()), kHeadBytes);
    const std::size_t at = head.find("SparkListenerApplicationStart");
    if (at == std::string::npos) return run;
    const std::size_t first = head.rfind('\n', at) + 1;
    model::Run start = eventlog::load_bytes(
        log.source, head.substr(first, head.find('\n', at) - first) + '\n', {.threads = 1});
    if (options.redact != nullptr) redact::redact_run(start, *options.redact);
    if (start.application.start > 0) return {start.application.name, start.application.start, &log};
  } catch (const Error&) {
    return run;  // Reading it whole tells what is wrong.
  }
  return run;
}

void read_logs(std::vector<PossibleRun>& runs, const HistoryOptions& options) {
  const unsigned threads = thread_count(options.load.threads);
  std::atomic<std::size_t> next = 0;
  std::mutex reporting;
  std::size_t done = 0;
  run_on_threads(std::clamp<std::size_t>(runs.size(), 1, threads), [&] {
    std::optional<analysis::Analyzer> analyzer;
    for (std::size_t i = next++; i < runs.size(); i = next++) {
      if (runs[i].log == nullptr) continue;
      const FoundLog& log = *runs[i].log;
      if (options.analysis != nullptr && !analyzer) analyzer.emplace(*options.analysis);
      try {
        model::Run run =
            eventlog::load(log.run, {.threads = 1, .shown_settings = options.load.shown_settings});
        if (options.redact != nullptr) redact::redact_run(run, *options.redact);
        const facts::Facts facts(run);
        runs[i].summary =
            analyzer ? summarise(analyzer->diagnose(facts), facts) : summarise_run(facts);
      } catch (const Error& error) {
        runs[i].problem = log.source + ": " + unreadable_log(log, error, options.redact).problem;
      }
      const std::scoped_lock lock(reporting);
      if (options.progress) options.progress(++done, runs.size());
    }
  });
}

/// The job's name; empty if it is one that unrelated work shares, such as "PySparkShell".
std::string own_name(const std::string& application) {
  const history::JobIdentity identity = history::job_identity(application, "", "");
  return identity.key == identity.name ? identity.name : "";
}

std::string first_of(const std::vector<std::string>& problems) {
  return problems.front() +
         (problems.size() > 1
              ? fmt::format(" (and {})", format_count(problems.size() - 1, "more input"))
              : "");
}

}  // namespace

history::PastRun past_run_of(const RunSummary& run) {
  history::PastRun past{run.start_time,
                        run.outcome == "succeeded" && run.complete && run.duration_ms > 0,
                        history::parse_profile(run.profile)};
  if (!run.measures.empty()) past.measures = history::parse_measures(run.measures);
  for (const FindingSummary& finding : run.findings) {
    past.findings.push_back({finding.id, finding.rule, finding.fix, finding.conf,
                             finding.saving.value_or(Gain()).wall_ms});
  }
  return past;
}

LoadedHistory load_history(const std::vector<std::string>& paths, const facts::Facts& facts,
                           const HistoryOptions& options) {
  const RunSummary own = summarise_run(facts);
  Inputs inputs = find_inputs(paths, {.redact = options.redact});
  std::vector<std::string> problems;
  std::vector<PossibleRun> possible;
  possible.reserve(inputs.logs.size() + inputs.summaries.size());
  for (const FoundLog& log : inputs.logs) possible.push_back(read_start_of(log, options, own));
  for (Summary& summary : inputs.summaries) {
    if (!summary.run) {
      problems.push_back(summary.source + ": " + summary.problem);
    } else if (summary.redacted && options.redact == nullptr) {
      problems.push_back(summary.source +
                         ": it was made with --redact, so use --redact with the same key");
    } else {
      possible.push_back(
          {summary.run->name, summary.run->start_time, nullptr, std::move(summary.run)});
    }
  }
  if (possible.empty()) {
    throw Error("--history: {}", problems.empty()
                                     ? join(paths, ", ") + ": there is no event log or summary"
                                     : first_of(problems));
  }

  // Runs of another name count only if none has this one, and then by the work that they do.
  const std::string name = own_name(own.name);
  const auto is_named = [&](const std::string& other) {
    return !name.empty() && own_name(other) == name;
  };
  const bool by_name = std::ranges::any_of(possible, [&](const PossibleRun& run) {
    return is_named(run.name) && run.start != own.start_time;
  });
  if (by_name) std::erase_if(possible, [&](const PossibleRun& run) { return !is_named(run.name); });
  std::ranges::stable_sort(possible, {}, [&](const PossibleRun& run) {
    return std::pair(std::abs(1.0 * run.start - own.start_time), run.log == nullptr);
  });
  std::size_t logs = 0;
  std::erase_if(possible, [&](const PossibleRun& run) {
    return run.log != nullptr && ++logs > kMostRunsRead + 1;
  });
  read_logs(possible, options);

  std::map<std::pair<model::Millis, std::string>, history::PastRun> runs;
  const auto place_of = [](const RunSummary& run) {
    return std::pair(run.start_time, identity_of(run));
  };
  const history::PastRun& current = runs.emplace(place_of(own), past_run_of(own)).first->second;
  for (const PossibleRun& run : possible) {
    if (!run.problem.empty()) problems.push_back(run.problem);
    if (!run.summary || runs.size() > kMostRunsRead || runs.contains(place_of(*run.summary)))
      continue;
    try {
      history::PastRun past = past_run_of(*run.summary);
      if (is_named(run.summary->name) || history::do_the_same_work(current.profile, past.profile))
        runs.emplace(place_of(*run.summary), std::move(past));
    } catch (const Error& error) {
      problems.push_back(fmt::format("the summary of {}: {}", run.summary->id, error.what()));
    }
  }

  LoadedHistory loaded{
      {{}, static_cast<std::size_t>(std::distance(runs.begin(), runs.find(place_of(own))))}};
  for (auto& entry : runs) loaded.history.runs.push_back(std::move(entry.second));
  if (!problems.empty()) loaded.warnings.push_back("--history left out " + first_of(problems));
  if (loaded.history.empty()) {
    loaded.warnings.push_back(
        fmt::format("--history: {} contains no other run of this job, so it changes nothing",
                    join(paths, ", ")));
  }
  return loaded;
}

}  // namespace afterglow::fleet
