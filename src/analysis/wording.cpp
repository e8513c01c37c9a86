#include "wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "afterglow/base/text.h"
#include "afterglow/base/threads.h"
#include "afterglow/base/units.h"
#include "afterglow/facts/cluster.h"
#include "afterglow/facts/names.h"
#include "afterglow/facts/operator_times.h"
#include "afterglow/facts/outcome.h"
#include "afterglow/facts/queries.h"
#include "afterglow/facts/workload.h"
#include "afterglow/plan/relation.h"

namespace afterglow::analysis {
namespace {

std::string and_more(std::size_t count) {
  return count > 1 ? fmt::format(" and {} more", format_count(count - 1)) : "";
}

std::string as_sentence(std::string text) {
  if (!text.empty() && text.back() != '.') text += '.';
  return text;
}

/// A share of the time that savings are judged against, which leaves out a session's idle time.
std::string share_of_run(double ms, const facts::Facts& facts) {
  const model::Millis run_ms = facts.get<facts::Workload>().run_ms;
  return fmt::format("{} of {}", format_share(std::min(1.0, ms / run_ms)),
                     run_ms < facts.run().application.duration() ? "the time in jobs" : "the run");
}

/// Work that the log cannot see into, and the stage that held most of it.
struct OpaqueTime {
  double ms = 0;
  std::map<int, double> by_stage;

  void add(const model::Stage& stage, double more_ms) {
    ms += more_ms;
    by_stage[stage.id] += more_ms;
  }
  int longest_stage() const {
    return std::ranges::max_element(by_stage, {}, [](const auto& one) { return one.second; })
        ->first;
  }
};

/// The largest part of the run in which the job's own code ran, which no rule can see into; empty
/// if there is none of a fifth of the run.
std::string opaque_work(const facts::Facts& facts) {
  constexpr double kLeastShare = 0.2;
  constexpr model::Millis kLeastMs = 2000;
  constexpr std::size_t kBatch = 256;
  const auto& path = facts.get<facts::TimeBreakdown>().critical_path;
  // A stream has thousands of steps, so their times are first worked out on all cores.
  for_each_on_threads(facts.threads(), path.size(), kBatch,
                      [&](std::size_t i) { facts.get<facts::OperatorTimes>().of(*path[i].stage); });
  std::map<std::string, OpaqueTime> times;
  for (const facts::CriticalStep& step : path) {
    const model::Stage& stage = *step.stage;
    const double ms = step.end - step.start;
    if (!stage.sql_id && !facts::user_code_in(stage.name, stage.details).empty())
      times["the job's own RDD code"].add(stage, ms);
    for (const facts::OperatorTime& time : facts.get<facts::OperatorTimes>().of(stage)) {
      const facts::Query& query = facts::query_of(facts, *facts.run().find_execution(stage.sql_id));
      if (const plan::PythonUdf* udf = query.python_udf(*time.op)) {
        times["the Python function " + shorten(join(udf->names, ", "), 40)].add(stage,
                                                                                ms * time.share);
      } else if (contains(time.op->text, "ExistingRDD") || contains(time.op->text, "Scan[obj#")) {
        times["the job's own RDD code"].add(stage, ms * time.share);
      }
    }
  }
  const auto most =
      std::ranges::max_element(times, {}, [](const auto& one) { return one.second.ms; });
  const double run_ms = facts.get<facts::Workload>().run_ms;
  if (most == times.end() || most->second.ms < std::max<double>(kLeastMs, kLeastShare * run_ms))
    return "";
  return fmt::format(
      "{} goes to {}, and the log does not show what that does. Profile it, starting with stage {}",
      share_of_run(most->second.ms, facts), most->first, most->second.longest_stage());
}

/// The rules know how a scan, a shuffle and a write go wrong. A join or an aggregate may always
/// have a rewrite that they do not know. Empty unless such steps take a large part of the run.
std::string query_logic(const facts::Facts& facts) {
  using enum plan::Kind;
  constexpr double kLeastShare = 0.3;
  constexpr model::Millis kLeastMs = 2000;
  std::map<std::pair<std::int64_t, int>, double> wall_ms;
  double all_ms = 0;
  for (const facts::CriticalStep& step : facts.get<facts::TimeBreakdown>().critical_path) {
    for (const facts::OperatorTime& time : facts.get<facts::OperatorTimes>().of(*step.stage)) {
      const model::Execution& execution = *facts.run().find_execution(step.stage->sql_id);
      const plan::Kind kind = facts::query_of(facts, execution).kind(*time.op);
      if (kind != kJoin && kind != kAggregate && kind != kWindow && kind != kExpand) continue;
      const double ms = (step.end - step.start) * time.share;
      all_ms += ms;
      if (kind != kExpand) wall_ms[{execution.id, time.op->id}] += ms;
    }
  }
  const double run_ms = facts.get<facts::Workload>().run_ms;
  if (wall_ms.empty() || all_ms < std::max<double>(kLeastMs, kLeastShare * run_ms)) return "";
  const auto [sql_id, id] =
      std::ranges::max_element(wall_ms, {}, [](const auto& one) { return one.second; })->first;
  const facts::Query& query = facts::query_of(facts, *facts.run().find_execution(sql_id));
  return fmt::format(
      "Joins, aggregates and windows take {}, and the longest is {}. Look for a rewrite in the "
      "plan of SQL {}",
      share_of_run(all_ms, facts), plan::describe_relation(query, query.at(id)), sql_id);
}

std::string long_start_up(const facts::Facts& facts) {
  constexpr model::Millis kLeastMs = 15'000;
  const model::Run& run = facts.run();
  if (run.jobs.empty() || facts.get<facts::Workload>().name == "interactive") return "";
  const model::Millis before_ms = run.jobs.front().submitted - run.application.start;
  if (before_ms < std::max(kLeastMs, run.application.duration() / 2)) return "";
  return fmt::format(
      "Starting up takes {} before the first job, and the log does not show why. Look at the "
      "driver's own log",
      share_of_run(before_ms, facts));
}

/// A straggler has no saving, but the run may have waited long for it.
std::string slow_task(const Diagnosis& diagnosis, const facts::Facts& facts) {
  constexpr double kLeastShare = 0.25;
  for (const Finding* finding : diagnosis.listed()) {
    if (finding->rule != "skew.straggler" || !finding->stage_id) continue;
    const model::Stage& stage = *facts.run().find_stage(*finding->stage_id);
    const double ms = stage.completed - stage.submitted;
    if (ms < kLeastShare * facts.get<facts::Workload>().run_ms) continue;
    return fmt::format("{} That stage takes {}, so find out why the task was slow.",
                       as_sentence(finding->message), share_of_run(ms, facts));
  }
  return "";
}

/// Why a run without a warning cannot be called healthy; empty if it can.
std::string open_question(const Diagnosis& diagnosis, const facts::Facts& facts) {
  const double run_ms = facts.get<facts::Workload>().run_ms;
  for (const Finding* finding : diagnosis.listed()) {
    const sim::Saving* saving = finding->saving();
    if (saving != nullptr && saving->wall_ms >= 2000 && saving->wall_ms >= 0.1 * run_ms) {
      return fmt::format("{} Fixing that may save about {}, but the gain is not certain.",
                         as_sentence(finding->message), format_duration(saving->wall_ms));
    }
  }
  if (std::string question = slow_task(diagnosis, facts); !question.empty()) return question;
  std::string work = opaque_work(facts);
  if (work.empty()) work = query_logic(facts);
  if (work.empty()) work = long_start_up(facts);
  return work.empty() ? "" : fmt::format("No fix is known. {}.", work);
}

std::string nothing_found(const Diagnosis& diagnosis, const facts::Facts& facts,
                          const Focus& focus) {
  const model::Run& run = facts.run();
  if (run.input.kind == model::InputKind::kPlan) {
    return fmt::format(
        "No warning in {}{}. A plan cannot show skew, spill or time; an event log can.",
        format_count(run.executions.size(), "plan"),
        run.input.complete ? "" : ", but part of the input is missing");
  }
  if (std::ranges::all_of(run.stages, [](const auto& stage) { return stage.tasks.empty(); })) {
    return "The log holds no task data, so there is nothing to judge.";
  }
  if (facts.get<facts::Outcome>().failed()) return "The run failed, and the log does not show why.";
  if (!run.input.complete) {
    return fmt::format("There is no warning in what could be read. Try again with a whole log{}.",
                       run.input.lacks_end ? ", once the application has ended" : "");
  }
  if (!focus.sql_id && !focus.stage_id) {
    if (std::string question = open_question(diagnosis, facts); !question.empty()) return question;
  }
  for (const Finding* finding : diagnosis.listed()) {
    if (finding->saving() == nullptr) {
      return "No change would save much time, but there is something to check. " +
             as_sentence(finding->message);
    }
  }
  return fmt::format("Nothing {}is worth changing{}.",
                     focus.sql_id || focus.stage_id ? "in this part " : "",
                     diagnosis.listed().empty() ? "" : ", beyond small gains");
}

std::string time_with_fixes(const Combined& combined, model::Millis duration) {
  const std::size_t count = combined.finding_ids.size();
  const std::string fixes = count == 1 ? "One fix" : fmt::format("{} fixes", count);
  if (combined.saving.unproven()) {
    return fmt::format(" {} may save up to {} of {}, but the gain is unproven.", fixes,
                       format_duration(combined.saving.high_ms), format_duration(duration));
  }
  const double left = duration - combined.saving.wall_ms;
  return fmt::format(" {} would cut the run from {} to about {} ({}).", fixes,
                     format_duration(duration), format_duration_range(left, left, duration),
                     count > 1 && combined.saving.kind == sim::SavingKind::kAssumed
                         ? "partly assumed"
                         : to_string(combined.saving.kind));
}

/// Findings are judged against a session's time in jobs, so none of them tells of the rest.
std::string idle_session_sentence(const facts::Facts& facts) {
  constexpr model::Millis kLeastIdleMs = 60'000;
  const model::Millis duration = facts.run().application.duration();
  const facts::Workload& workload = facts.get<facts::Workload>();
  if (workload.name != "interactive" || facts.run().jobs.empty() ||
      facts.get<facts::Outcome>().failed() ||
      duration - workload.run_ms < std::max(kLeastIdleMs, workload.run_ms))
    return "";
  const facts::Cluster& cluster = facts.get<facts::Cluster>();
  return fmt::format(" This was an interactive session, and jobs ran for only {} of its {}.{}",
                     format_duration(workload.run_ms), format_duration(duration),
                     cluster.local || cluster.dynamic_allocation || cluster.executors == 0
                         ? ""
                         : " To free its executors, stop it when it is idle.");
}

std::string main_verdict(const Diagnosis& diagnosis, const facts::Facts& facts,
                         const Focus& focus) {
  if (diagnosis.findings.empty() || diagnosis.findings.front().severity == Severity::kInfo) {
    return nothing_found(diagnosis, facts, focus);
  }
  const model::Run& run = facts.run();
  const Finding& first = diagnosis.findings.front();
  std::string verdict = as_sentence(first.message);
  if (facts.get<facts::Outcome>().failed()) {
    return fmt::format("{} failed{}. {}",
                       run.input.lacks_end ? "The last work in the log" : "The run",
                       first.root_cause ? "" : ", and the log does not show why", verdict);
  }
  // A fix that only saves core-hours leaves the time as it is.
  if (diagnosis.combined && 100 * diagnosis.combined->saving.wall_ms >= run.application.duration())
    verdict += time_with_fixes(*diagnosis.combined, run.application.duration());
  if (run.input.kind == model::InputKind::kPlan && !run.input.complete) {
    verdict += " Part of the input is missing.";
  }
  return verdict;
}

}  // namespace

std::string describe_place(const Finding& finding, const facts::Facts& facts) {
  const model::Run& run = facts.run();
  const facts::Names& names = facts.get<facts::Names>();
  const model::Stage* stage = finding.stage_id ? run.find_stage(*finding.stage_id) : nullptr;
  std::optional<int> job_id = stage != nullptr ? stage->job_id : std::nullopt;
  if (!job_id && !finding.job_ids.empty()) job_id = finding.job_ids.front();
  const model::Job* job = job_id ? run.find_job(*job_id) : nullptr;

  std::vector<std::string> parts;
  if (const model::Execution* execution = run.find_execution(finding.sql_id)) {
    parts.push_back(
        fmt::format("{} {} \"{}\"{}", run.input.kind == model::InputKind::kPlan ? "plan" : "SQL",
                    execution->id, names.label(*execution), and_more(finding.sql_ids.size())));
  } else if (job != nullptr) {
    parts.push_back(fmt::format("job {} \"{}\"{}", job->id, names.label(*job),
                                and_more(finding.job_ids.size())));
  }
  if (stage != nullptr) {
    parts.push_back(fmt::format("stage {}{}", stage->id, and_more(finding.stage_ids.size())));
  }
  return join(parts, ", ");
}

std::string incomplete_log_sentence(const model::Run& run) {
  if (run.input.complete || run.input.kind == model::InputKind::kPlan) return "";
  return run.input.lacks_end
             ? "The log is incomplete: it has no end, so it may hold only a part of the run."
             : "The log is incomplete, so this covers only what could be read.";
}

std::string write_verdict(const Diagnosis& diagnosis, const facts::Facts& facts,
                          const Focus& focus) {
  std::string verdict = main_verdict(diagnosis, facts, focus);
  if (diagnosis.history && !diagnosis.history->cliffs.empty() && !focus.sql_id && !focus.stage_id)
    verdict += " " + diagnosis.history->cliffs.front().message;
  if (!focus.sql_id && !focus.stage_id) verdict += idle_session_sentence(facts);
  const std::string doubt = incomplete_log_sentence(facts.run());
  return doubt.empty() ? verdict : verdict + " " + doubt;
}

}  // namespace afterglow::analysis
