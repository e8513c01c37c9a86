#include <fmt/format.h>

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/plan/plan_info.h"
#include "unlinked_run.h"

namespace afterglow::eventlog {
namespace {

using model::Status;

std::string counted(std::int64_t count, std::string_view noun) {
  return format_count(static_cast<double>(count), noun);
}

void report_loss(UnlinkedRun& unlinked, std::string warning) {
  unlinked.run.input.complete = false;
  unlinked.run.input.warnings.push_back(std::move(warning));
}

/// How many of each thing lack some event.
struct Gaps {
  std::int64_t executions = 0;
  std::int64_t jobs = 0;
  std::int64_t stages = 0;
  std::int64_t tasks = 0;

  /// "2 jobs, 1 stage", or "" if there is none.
  std::string text() const {
    std::vector<std::string> parts;
    if (executions > 0) parts.push_back(counted(executions, "SQL execution"));
    if (jobs > 0) parts.push_back(counted(jobs, "job"));
    if (stages > 0) parts.push_back(counted(stages, "stage"));
    if (tasks > 0) parts.push_back(counted(tasks, "task"));
    return join(parts, ", ");
  }
};

Gaps missing_starts(const UnlinkedRun& unlinked) {
  Gaps gaps;
  for (const auto& [id, execution] : unlinked.executions) gaps.executions += !execution.has_start;
  for (const auto& [id, job] : unlinked.jobs) gaps.jobs += !job.has_start;
  for (const auto& [key, stage] : unlinked.stages) {
    gaps.stages += !stage.has_submission;
    // A log with no TaskStart at all was filtered on purpose, and has lost no figure.
    if (unlinked.task_starts > 0) gaps.tasks += stage.ends_without_start;
  }
  return gaps;
}

Gaps missing_ends(const UnlinkedRun& unlinked) {
  Gaps gaps;
  for (const auto& [id, execution] : unlinked.executions)
    gaps.executions += !execution.execution.ended;
  for (const auto& [id, job] : unlinked.jobs) gaps.jobs += job.job.status == Status::kRunning;
  for (const auto& [key, entry] : unlinked.stages) {
    // Spark abandons a stage when its job fails, and a retry when its job no longer needs it.
    const model::Stage& stage = entry.stage;
    const Status job = stage.job_id ? unlinked.jobs.at(*stage.job_id).job.status : Status::kRunning;
    const bool abandoned =
        job == Status::kFailed || (job == Status::kSucceeded && stage.attempt > 0);
    gaps.stages += stage.status == Status::kRunning && !abandoned;
  }
  return gaps;
}

/// Databricks seldom logs an application's end, but it says why it removes an executor. That no job
/// is running proves nothing: a log can be cut between two jobs.
bool cluster_was_terminated(const UnlinkedRun& unlinked) {
  return !unlinked.mixes_runs &&
         std::ranges::any_of(unlinked.run.executors, [](const model::Executor& executor) {
           return contains(executor.removed_reason, "cluster termination");
         });
}

void report_application(UnlinkedRun& unlinked) {
  if (!unlinked.has_start) {
    report_loss(
        unlinked,
        "the log has no application start, so its beginning may be missing; the duration is an "
        "estimate");
  }
  const Gaps open = missing_ends(unlinked);
  unlinked.run.input.lacks_end =
      !unlinked.run.application.ended && (open.jobs > 0 || !cluster_was_terminated(unlinked));
  if (unlinked.mixes_runs) {
    report_loss(
        unlinked,
        "the log mixes the events of more than one run, so its duration and totals are not those "
        "of any one run; give one run at a time");
  } else if (unlinked.run.input.lacks_end) {
    report_loss(
        unlinked,
        "the log has no application end: it was cut short, or the application was still running "
        "or was "
        "killed; the duration is an estimate and totals are lower bounds");
  } else if (!open.text().empty()) {
    report_loss(unlinked,
                fmt::format("the log has no end event for {}, so some durations are estimates",
                            open.text()));
  }
  if (!unlinked.rollovers.empty()) {
    const std::int64_t lost = *unlinked.rollovers.rbegin() + 1 - std::ssize(unlinked.rollovers);
    if (lost > 0) {
      report_loss(unlinked,
                  fmt::format("this rolled Databricks log lacks {}; totals are lower bounds",
                              counted(lost, "part")));
    }
  }
}

/// A stage succeeds only when all its tasks have, in that attempt or an earlier one.
void report_unreported_tasks(UnlinkedRun& unlinked) {
  std::int64_t declared = 0;
  std::int64_t missing = 0;
  std::int64_t stages = 0;
  std::pair<int, std::int64_t> succeeded = {-1, 0};
  for (const auto& [key, entry] : unlinked.stages) {
    const model::Stage& stage = entry.stage;
    if (succeeded.first != stage.id) succeeded = {stage.id, 0};
    succeeded.second += stage.totals.complete_tasks;
    if (stage.status != Status::kSucceeded) continue;
    declared += stage.declared_tasks;
    if (succeeded.second >= stage.declared_tasks) continue;
    missing += stage.declared_tasks - succeeded.second;
    ++stages;
  }
  if (missing == 0) return;
  report_loss(unlinked,
              fmt::format("the log lacks the end of {} of the {} in finished stages ({} affected): "
                          "events were dropped, so task totals are lower bounds",
                          format_count(static_cast<double>(missing)), counted(declared, "task"),
                          counted(stages, "stage")));
}

/// A job's own stage has the highest id. It is skipped only if another ran the same RDD.
void report_unreported_stages(UnlinkedRun& unlinked) {
  std::set<int> rdds_run;
  for (const auto& [key, stage] : unlinked.stages) {
    if (!stage.stage.rdds.empty()) rdds_run.insert(stage.stage.rdds.front().id);
  }
  std::int64_t jobs = 0;
  for (const auto& [id, entry] : unlinked.jobs) {
    if (entry.job.status != Status::kSucceeded || entry.job.stage_ids.empty()) continue;
    const auto own = unlinked.listed_stages.find(std::ranges::max(entry.job.stage_ids));
    if (own == unlinked.listed_stages.end() || own->second.tasks == 0) continue;
    const auto ran = unlinked.stages.lower_bound({own->first, 0});
    if (ran != unlinked.stages.end() && ran->first.first == own->first) continue;
    jobs += !rdds_run.contains(own->second.rdd_id);
  }
  if (jobs > 0) {
    report_loss(
        unlinked,
        fmt::format("the log lacks the stages of {} that succeeded; totals are lower bounds",
                    counted(jobs, "job")));
  }
}

}  // namespace

void report_losses(UnlinkedRun& unlinked) {
  report_application(unlinked);
  if (const std::string gaps = missing_starts(unlinked).text(); !gaps.empty()) {
    report_loss(
        unlinked,
        fmt::format("the log has no start event for {}; events are missing, so totals may be "
                    "lower bounds",
                    gaps));
  }
  report_unreported_tasks(unlinked);
  report_unreported_stages(unlinked);
  const auto unreadable = std::ranges::count_if(
      unlinked.executions, [](const auto& entry) { return entry.second.plan_unreadable; });
  if (unreadable > 0) {
    report_loss(
        unlinked,
        fmt::format("the plan was skipped for {}: it is damaged, or deeper than the limit of {} "
                    "levels",
                    counted(unreadable, "SQL execution"), plan::kMaxPlanDepth));
  }
  std::vector<std::string>& warnings = unlinked.run.input.warnings;
  if (unlinked.repeated_task_ends > 0) {
    warnings.push_back(fmt::format("the log repeats the end of {}; each was counted once",
                                   counted(unlinked.repeated_task_ends, "task")));
  }
  const auto has_tasks = [](const auto& entry) { return !entry.second.stage.tasks.empty(); };
  if (std::ranges::none_of(unlinked.stages, has_tasks)) {
    warnings.emplace_back("no task data was found in the log");
  }
}

}  // namespace afterglow::eventlog
