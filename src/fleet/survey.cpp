#include "afterglow/fleet/survey.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <tuple>
#include <utility>

#include "afterglow/base/error.h"
#include "afterglow/base/text.h"
#include "afterglow/base/threads.h"
#include "afterglow/base/units.h"
#include "afterglow/redact/redact.h"
#include "earlier_runs.h"
#include "known_files.h"
#include "run_set.h"
#include "summary_cache.h"

namespace afterglow::fleet {
namespace {

struct Reading {
  Summary summary;
  std::string page;
};

class Surveyor {
 public:
  Surveyor(const analysis::Options& analysis, const SurveyOptions& options, ReportFolder& folder)
      : analysis_(analysis),
        options_(options),
        folder_(folder),
        settings_(analysis.digest() +
                  (options.redact != nullptr ? options.redact->of("value", "redacted") : "")),
        cache_(private_file(folder.root(), "summaries")) {}

  Survey run(Inputs inputs) {
    for (Summary& summary : inputs.summaries) add_earlier(std::move(summary));
    const std::vector<const FoundLog*> pending = recall(inputs.logs);
    read_all(pending);
    const std::size_t kept = keep_earlier_runs(inputs);
    cache_.drop_unused();
    remember_files(inputs.logs, folder_.root());
    Survey result = collect();
    result.logs_found = inputs.logs.size();
    result.logs_read = pending.size();
    result.runs_kept = kept;
    return result;
  }

 private:
  std::string stamp_of(const FoundLog& log) const {
    return stable_hash(log.source + settings_) + log.run.fingerprint;
  }

  std::string tag_of(const std::string& line) const {
    return stable_hash(stable_hash(line) + settings_ + options_.page_digest);
  }

  bool wants_page(const Summary& summary) const {
    return options_.make_page && options_.filter.accepts(*summary.run);
  }

  void add_earlier(Summary summary) {
    if (!summary.run) {
      unreadable_.push_back(std::move(summary));
      return;
    }
    Summary alone = summary;
    alone.copies.clear();
    runs_.offer({std::move(summary), tag_of(write_summary(alone))});
  }

  /// A report may be handed on, so its cache says of a run that the filter left out only why:
  /// "-HASH REASON".
  std::string cache_line(const Summary& summary, const std::string& line) const {
    const std::string reason = options_.filter.reason_against(*summary.run);
    if (reason.empty()) return line;
    return fmt::format("-{} {}", stable_hash(identity_of(*summary.run)), reason);
  }

  /// Logs are cleaned away, so the last call's summary may be all that is left of a run. Such a
  /// run stays in the report; if it cannot, the report is not replaced. Returns how many stay.
  std::size_t keep_earlier_runs(const Inputs& inputs) {
    const std::filesystem::path file = folder_.root() / kSummaryFile;
    std::set<std::string> sources;
    for (const FoundLog& log : inputs.logs) sources.insert(log.source);
    const std::unordered_set<std::string_view> current = cache_.used_lines();
    const auto is_current = [&](std::string_view line) {
      return !inputs.piped && current.contains(line);
    };
    std::size_t kept = 0;
    std::size_t lost = 0;
    for (auto& [summary, log_remains] : earlier_runs(file, sources, is_current)) {
      const bool fits = (options_.redact == nullptr || summary.redacted) &&
                        (!summary.run || options_.filter.accepts(*summary.run));
      if (!summary.run && !(fits && inputs.has_own_summaries)) continue;
      if (summary.run) {
        const std::string identity = identity_of(*summary.run);
        const bool given = runs_.holds(identity)
                               ? runs_.best(identity).summary.run->tasks >= summary.run->tasks
                               : left_out_.contains(stable_hash(identity));
        if (given ? fits || !inputs.piped : log_remains && !inputs.has_own_summaries) continue;
        lost += fits ? 0 : 1;
        kept += fits && !inputs.has_own_summaries ? 1 : 0;
      }
      if (!inputs.has_own_summaries) only_records_.insert(summary.source);
      mask_summary(summary);
      add_earlier(std::move(summary));
    }
    if (lost == 0) return kept;
    throw Error(
        "{}: the new report would drop {}, and this file may be the only record that is left; "
        "choose another "
        "--output, or delete the file first",
        file.string(), format_count(lost, "run"));
  }

  /// Takes from the cache what it has, and returns the logs to read, largest first.
  std::vector<const FoundLog*> recall(const std::vector<FoundLog>& logs) {
    std::vector<const FoundLog*> pending;
    std::vector<std::pair<const FoundLog*, std::string>> recalled;
    for (const FoundLog& log : logs) {
      // Standard input has no size or date by which to know it again.
      const bool piped = log.run.bytes == 0 || log.run.name == "-";
      const std::string* line = piped ? nullptr : cache_.find(stamp_of(log));
      const bool left_out = line != nullptr && line->starts_with('-');
      if (line == nullptr ||
          (left_out && !options_.filter.still_excludes(split(*line, ' ').back()))) {
        pending.push_back(&log);
        continue;
      }
      if (left_out) {
        left_out_.emplace(split(*line, ' ').front().substr(1));
        continue;
      }
      Summary summary = parse_summary(*line);
      if (!options_.filter.accepts(*summary.run)) {
        cache_.add(stamp_of(log), cache_line(summary, *line));
        runs_.offer({std::move(summary), "", true});
        continue;
      }
      recalled.emplace_back(&log, identity_of(*summary.run));
      runs_.offer({std::move(summary), tag_of(*line), true});
    }
    for (const auto& [log, identity] : recalled) {
      const Copy& best = runs_.best(identity);
      if (best.from_log && best.summary.source == log->source && wants_page(best.summary) &&
          !folder_.holds(page_of(*best.summary.run), best.tag)) {
        pending.push_back(log);
      }
    }
    std::ranges::stable_sort(pending, std::greater(),
                             [](const auto* log) { return log->run.bytes; });
    return pending;
  }

  void read_all(const std::vector<const FoundLog*>& pending) {
    if (pending.empty()) return;
    const unsigned threads = thread_count(options_.load.threads);
    std::uint64_t total = 0;
    std::uint64_t done = 0;
    for (const FoundLog* log : pending) total += log->run.bytes;
    std::atomic<std::size_t> next = 0;
    run_on_threads(std::min<std::size_t>(threads, pending.size()), [&] {
      analysis::Analyzer analyzer(analysis_);
      for (std::size_t i = next++; i < pending.size(); i = next++) {
        const FoundLog& log = *pending[i];
        // A log that is a large part of all the work gets that part of the threads.
        const auto own = static_cast<unsigned>(threads * (log.run.bytes + 1) / (total + 1));
        Reading reading = read(log, analyzer, std::min(own + 1, threads));
        const std::string line = write_summary(reading.summary);
        const std::scoped_lock lock(mutex_);
        try {
          record(log, std::move(reading), line);
        } catch (const Error&) {
          next = pending.size();
          throw;
        }
        done += log.run.bytes;
        if (options_.progress) options_.progress(done, total);
      }
    });
  }

  Reading read(const FoundLog& log, analysis::Analyzer& analyzer, unsigned threads) const {
    try {
      model::Run run = eventlog::load(
          log.run, {.threads = threads, .shown_settings = options_.load.shown_settings});
      run.input.name = log.source;
      if (options_.redact != nullptr) redact::redact_run(run, *options_.redact);
      const facts::Facts facts(run, threads);
      const analysis::Diagnosis diagnosis = analyzer.diagnose(facts);
      Reading reading = {{.source = log.source,
                          .redacted = options_.redact != nullptr,
                          .run = summarise(diagnosis, facts)}};
      if (wants_page(reading.summary)) reading.page = options_.make_page(diagnosis, facts);
      return reading;
    } catch (const std::bad_alloc&) {
      return {unreadable_input(log.source, "out of memory", options_.redact)};
    } catch (const std::exception& error) {
      return {unreadable_log(log, error, options_.redact)};
    }
  }

  /// A failure is not remembered, since the next call may not meet it.
  void record(const FoundLog& log, Reading reading, const std::string& line) {
    if (!reading.summary.run) {
      unreadable_.push_back(std::move(reading.summary));
      return;
    }
    const std::string page = page_of(*reading.summary.run);
    const std::string tag = tag_of(line);
    std::string remembered = cache_line(reading.summary, line);
    if (runs_.offer({std::move(reading.summary), tag, true}) && !reading.page.empty()) {
      folder_.write(page, reading.page, tag);
    }
    cache_.add(stamp_of(log), std::move(remembered));
  }

  Survey collect() {
    Survey result;
    std::set<std::string> readable;
    for (Copy& copy : runs_.take()) {
      if (!unreadable_.empty() && !only_records_.contains(copy.summary.source))
        readable.insert(copy.summary.source);
      if (!options_.filter.accepts(*copy.summary.run)) {
        left_out_.insert(stable_hash(identity_of(*copy.summary.run)));
        continue;
      }
      std::string page = page_of(*copy.summary.run);
      if (options_.make_page && folder_.holds(page, copy.tag)) result.pages.insert(std::move(page));
      result.runs.push_back(std::move(copy.summary));
    }
    result.filtered_out = left_out_.size();
    // What an earlier report could not read may have been read since.
    std::erase_if(unreadable_, [&](const Summary& bad) { return readable.contains(bad.source); });
    const auto key = [](const Summary& bad) { return std::tie(bad.source, bad.problem); };
    std::ranges::sort(unreadable_, {}, key);
    const auto same = [&](const Summary& a, const Summary& b) { return key(a) == key(b); };
    unreadable_.erase(std::unique(unreadable_.begin(), unreadable_.end(), same), unreadable_.end());
    result.unreadable = std::move(unreadable_);
    return result;
  }

  const analysis::Options& analysis_;
  const SurveyOptions& options_;
  ReportFolder& folder_;
  std::string settings_;
  std::mutex mutex_;  ///< For the folder and all below.
  SummaryCache cache_;
  RunSet runs_;
  std::set<std::string> only_records_;  ///< Their sources, which may be unreadable by now.
  std::set<std::string> left_out_;  ///< The hash of the identity of each run that was filtered out.
  std::vector<Summary> unreadable_;
};

}  // namespace

Survey survey(Inputs inputs, const analysis::Options& analysis, const SurveyOptions& options,
              ReportFolder& folder) {
  return Surveyor(analysis, options, folder).run(std::move(inputs));
}

}  // namespace afterglow::fleet
