#include "comparison_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "afterglow/base/statistics.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/facts/bookkeeping.h"
#include "afterglow/facts/outcome.h"
#include "afterglow/facts/queries.h"

namespace afterglow::render {
namespace {

std::size_t count_writes(const facts::Facts& facts) {
  return facts::sites_of(facts, plan::Kind::kWrite).size();
}

/// The job's own queries that ran a job, from a moment on.
std::int64_t count_queries(const facts::Facts& facts, model::Millis since = 0,
                           const std::set<std::int64_t>& except = {}) {
  return std::ranges::count_if(facts.run().executions, [&](const model::Execution& execution) {
    return execution.start >= since && !execution.job_ids.empty() &&
           !except.contains(execution.id) && facts.get<facts::Bookkeeping>().of(execution).empty();
  });
}

model::Millis end_of_writes(const facts::Facts& facts) {
  model::Millis end = 0;
  for (const facts::Site& write : facts::sites_of(facts, plan::Kind::kWrite))
    end = std::max(end, write.query->execution().end);
  return end;
}

/// The queries that a fix was to delete or merge, such as logged counts.
std::set<std::int64_t> queries_to_remove(const ComparedRuns& runs) {
  std::set<std::int64_t> ids;
  for (const analysis::Finding* finding : runs.findings.gone) {
    if (finding->rule.starts_with("driver."))
      ids.insert(finding->sql_ids.begin(), finding->sql_ids.end());
  }
  return ids;
}

bool has_fewer_plans(const history::RunComparison& times) {
  return times.related && times.common.only_before > times.common.only_after;
}

/// The second run stopped early, or does less: it has fewer writes, or fewer of the queries that
/// follow the last write. Earlier queries may be counts and the like, which a job can do without.
bool lacks_queries(const ComparedRuns& runs) {
  if (!has_fewer_plans(runs.times)) return false;
  const std::size_t writes = count_writes(runs.before);
  return writes == 0 || count_writes(runs.after) < writes ||
         count_queries(runs.after, end_of_writes(runs.after)) <
             count_queries(runs.before, end_of_writes(runs.before), queries_to_remove(runs));
}

std::string fewer_queries_text(const ComparedRuns& runs) {
  if (!has_fewer_plans(runs.times)) return "";
  const std::int64_t fewer = count_queries(runs.before) - count_queries(runs.after);
  if (fewer <= 0) return "";
  return fmt::format("; the second run made as many writes, but ran {} fewer",
                     format_count(fewer, "query"));
}

std::string common_work_text(const history::CommonWork& common) {
  if (common.queries == 0) return "no query finished in both";
  return fmt::format("the {} that both logs hold went from {} to {}",
                     format_count(common.queries, "query"),
                     format_duration(common.before_ms, common.after_ms),
                     format_duration(common.after_ms, common.before_ms));
}

}  // namespace

std::string comparison_headline(const ComparedRuns& runs) {
  const history::RunComparison& times = runs.times;
  const double size = std::abs(times.delta_ms());
  const double longer_ms = std::max(times.before_ms, times.after_ms);
  const std::string span = fmt::format("from {} to {}", format_duration(times.before_ms, longer_ms),
                                       format_duration(times.after_ms, longer_ms));
  if (times.partial) {
    const bool first = runs.before.run().input.lacks_end;
    return fmt::format("Only a part can be compared, because {} no end: {}",
                       !first                             ? "the second log has"
                       : runs.after.run().input.lacks_end ? "both logs have"
                                                          : "the first log has",
                       common_work_text(times.common));
  }
  if (size == 0) return "No difference: both runs took " + format_duration(times.after_ms);
  const bool comparable = comparison_caveats(runs).empty();
  const double share = ratio(size, times.before_ms).value_or(1);
  const bool unexplained = times.causes.empty() && comparable;
  if (unexplained && share < 0.15) {
    return fmt::format("No difference beyond noise: {} ({})", span,
                       signed_duration(times.delta_ms(), longer_ms));
  }
  const bool more = times.delta_ms() > 0;
  if (lacks_queries(runs)) {
    return fmt::format("{} {} ({}), but the second run lacks {} of the first: {}",
                       format_duration(size, longer_ms), more ? "longer" : "shorter", span,
                       format_count(times.common.only_before, "query"),
                       common_work_text(times.common));
  }
  return fmt::format("{} {} ({}): {}{}{}", format_duration(size, longer_ms),
                     comparable ? (more ? "slower" : "faster") : (more ? "longer" : "shorter"),
                     format_share(share), span,
                     unexplained ? ", but no cause stands out from noise" : "",
                     fewer_queries_text(runs));
}

std::vector<std::string> comparison_caveats(const ComparedRuns& runs) {
  std::vector<std::string> caveats;
  for (const auto& [facts, which] :
       {std::pair(&runs.before, "first"), std::pair(&runs.after, "second")}) {
    if (facts->get<facts::Outcome>().failed()) {
      caveats.push_back(
          fmt::format("The {} run failed, so its time is not that of the whole job.", which));
    } else if (!facts->run().input.complete) {
      caveats.push_back(fmt::format(
          "The log of the {} run is incomplete, so work may be missing from it.", which));
    } else if (facts->run().jobs.empty()) {
      caveats.push_back(fmt::format("The {} run has no job.", which));
    }
  }
  if (caveats.empty() && !runs.times.related)
    caveats.emplace_back("The runs have no query in common, so they may be of different jobs.");
  if (caveats.empty() && lacks_queries(runs))
    caveats.emplace_back(
        "The second run lacks queries that the first ran, so it may have stopped early.");
  return caveats;
}

std::string prediction_text(const ComparedRuns& runs) {
  const std::optional<sim::Saving>& predicted = runs.findings.predicted;
  if (!predicted) return {};
  const double real = -runs.times.delta_ms();
  const double longest = std::max<double>(std::abs(real), predicted->high_ms);
  return fmt::format("Fixing {} was predicted to save {} ({}); the run {} {}.",
                     runs.findings.gone.size() == 1 ? "that" : "those together",
                     format_duration(predicted->wall_ms, longest),
                     format_duration_range(predicted->low_ms, predicted->high_ms, longest),
                     real < 0 ? "lost" : "saved", format_duration(std::abs(real), longest));
}

std::string signed_duration(double ms, double beside_ms) {
  return (ms < 0 ? "-" : "+") + format_duration(std::abs(ms), beside_ms);
}

ComparisonRows timing_rows(const std::vector<history::Timing>& timings,
                           const ComparisonView& view) {
  constexpr std::size_t kMostTimings = 5;
  constexpr std::size_t kNameWidth = 68;
  if (timings.empty()) return {};
  ComparisonRows rows = {
      {"before", "after", "change", timings.front().stage.empty() ? "query" : "query: stage"}};
  for (const history::Timing& timing : timings) {
    const bool small = std::abs(timing.delta_ms()) * 50 < std::abs(timings.front().delta_ms());
    if (!view.all && (rows.size() > kMostTimings || small)) break;
    const std::string name = timing.stage.empty()
                                 ? timing.query
                                 : shorten(timing.query, kNameWidth / 2) + ": " + timing.stage;
    const double longer = std::max(timing.before_ms, timing.after_ms).value_or(0);
    const auto time = [&](std::optional<std::int64_t> ms) {
      return ms ? format_duration(*ms, longer) : "-";
    };
    rows.push_back({time(timing.before_ms), time(timing.after_ms),
                    signed_duration(timing.delta_ms(), longer), shorten(name, kNameWidth)});
  }
  return rows;
}

ComparisonRows setting_rows(const std::vector<history::SettingChange>& settings,
                            const ComparisonView& view) {
  constexpr std::size_t kMostSettings = 10;
  if (settings.empty()) return {};
  ComparisonRows rows = {{"setting", "before", "after"}};
  for (const history::SettingChange& setting : settings) {
    if (!view.all && rows.size() > kMostSettings) {
      rows.push_back({fmt::format("(--all adds {})", settings.size() - kMostSettings), "", ""});
      break;
    }
    rows.push_back(
        {setting.key, setting.before.value_or("unset"), setting.after.value_or("unset")});
  }
  return rows;
}

}  // namespace afterglow::render
