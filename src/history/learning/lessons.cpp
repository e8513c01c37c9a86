#include "afterglow/history/lessons.h"

#include <fmt/format.h>

#include <algorithm>

#include "afterglow/base/units.h"

namespace afterglow::history {

Lessons lessons_of(const JobHistory& history) {
  if (history.empty()) return {};
  const JobFit fit(history);
  return {history.runs.size() - 1, history.runs.front().start, fit.noise(),
          find_trials(history, fit), find_cliffs(history)};
}

std::optional<FindingAge> age_of(const std::string& finding_id, const JobHistory& history) {
  FindingAge age{.unbroken = true};
  for (std::size_t i = 0; i < history.current; ++i) {
    const PastRun& run = history.runs[i];
    const bool has_it = std::ranges::count(run.findings, finding_id, &PastFinding::id) > 0;
    // A run that stopped early may not have come to the work in question.
    if (!run.sound && !has_it) continue;
    ++age.earlier_runs;
    if (has_it && age.runs_with++ == 0) age.first_start = run.start;
    if (!has_it && age.runs_with > 0) age.unbroken = false;
  }
  if (age.runs_with == 0 && !history.empty()) age.first_start = history.now().start;
  return age.earlier_runs > 0 ? std::optional(age) : std::nullopt;
}

std::string_view FindingAge::status() const {
  if (runs_with == 0) return "new";
  if (runs_with == earlier_runs) return "always";
  return unbroken ? "since" : "sometimes";
}

std::string FindingAge::sentence() const {
  const std::string earlier =
      earlier_runs == 1 ? "earlier run" : format_count(earlier_runs, "earlier run");
  if (runs_with == 0) return fmt::format("New in this run: it was not listed in the {}.", earlier);
  if (runs_with == earlier_runs)
    return fmt::format("Always there: it was in {}the {}.", earlier_runs == 1 ? "" : "each of ",
                       earlier);
  return fmt::format("{} {}: it was in {} of the {}.",
                     unbroken ? "In every run since" : "In some runs since", day_of(first_start),
                     runs_with, earlier);
}

}  // namespace afterglow::history
