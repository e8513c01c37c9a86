#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "afterglow/fleet/deadlines.h"
#include "afterglow/fleet/job_history.h"
#include "afterglow/fleet/survey.h"
#include "afterglow/history/compare.h"

// Runs are named by their positions in Survey::runs.
namespace afterglow::fleet {

/// The run from which on a job has been slower.
struct Slowdown {
  std::size_t before = 0;  ///< A typical run of those just before it.
  std::size_t run = 0;
  model::Millis before_ms = 0;  ///< The median duration before, and since.
  model::Millis since_ms = 0;
  std::vector<history::Cause> causes;
  std::vector<std::size_t> slow_runs;  ///< From `run` on, those that were slow.
};

/// Runs whose names differ only in dates and ids.
struct RecurringJob {
  std::string id;  ///< The same in every report.
  std::string name;
  std::string label;  ///< Its name and, if another job has that too, what tells them apart.
  std::vector<std::size_t> runs;  ///< By start.
  std::size_t failed = 0;
  model::Millis median_ms = 0;
  std::int64_t held_core_ms = 0;
  Gain saving;
  std::optional<Slowdown> slowdown;
  // As of its latest run, and by the ids of that run's findings.
  std::optional<history::Lessons> history;
  std::map<std::string, history::FindingAge> ages;
  std::set<std::string> futile;  ///< No saving counts their fixes, which were tried in vain.
};

/// One finding, over all runs of its job.
struct FleetFix {
  std::size_t job = 0;
  std::vector<std::size_t> runs;
  std::size_t latest_run = 0;               ///< The latest that has it.
  const FindingSummary* finding = nullptr;  ///< As that run tells it.
  std::optional<Gain> saving;               ///< Its shares of those runs' savings.
  std::optional<Gain> alone;                ///< Without the other fixes.
  bool gone = false;                        ///< A later run succeeded without it.
  bool futile = false;                      ///< The job has tried the fix, and it did not help.
  std::optional<history::FindingAge> age;   ///< If the job's latest run has it.

  bool is_open() const { return !gone && !futile; }
};

/// What the runs of one user, queue or category of finding could save.
struct Waste {
  std::string name;
  std::size_t runs = 0;
  std::int64_t held_core_ms = 0;
  Gain saving;
};

struct FailureCause {
  std::string rule;  ///< Empty if the logs do not show why.
  std::string title;
  std::size_t runs = 0;
  std::size_t jobs = 0;
  std::int64_t held_core_ms = 0;
  std::size_t latest_run = 0;
};

struct JobCliff {
  std::size_t job = 0;
  history::Cliff cliff;
};

/// What a survey adds up to. Each list has the largest first. The survey must outlive it.
struct Overview {
  sim::Prices prices;
  std::optional<double> money;  ///< What the runs cost.
  Waste total;
  std::size_t failed = 0;
  std::size_t incomplete = 0;
  std::size_t copies = 0;
  std::vector<RecurringJob> jobs;
  std::vector<std::size_t> job_of_run;
  std::vector<std::optional<Gain>> saving_of_run;  ///< Without its job's futile fixes.
  std::vector<FleetFix> fixes;
  std::vector<std::size_t> slower_jobs;
  std::vector<JobCliff> cliffs;  ///< Soonest first.
  std::vector<Waste> by_user;
  std::vector<Waste> by_queue;
  std::vector<Waste> by_category;
  std::vector<FailureCause> failures;
};

Overview overview_of(const Survey& survey, const sim::Prices& prices,
                     const Deadlines& deadlines = {});

/// The rule that says why the run failed; empty if it did not, or the log does not show why.
std::string failure_rule(const RunSummary& run);

}  // namespace afterglow::fleet
