#include "doubts.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "afterglow/base/units.h"
#include "afterglow/plandiff/table_renames.h"
#include "job_changes.h"

namespace afterglow::gate {
namespace {

using history::Origin;

/// The queries that belong together: those of one log, of one dump file, or of neither.
struct QueryGroup {
  std::vector<QueryResult*> removed;
  std::size_t matched = 0;
  std::size_t added = 0;
  bool still_writes = false;
};

void mark_unsure(QueryResult& query) {
  for (Judged& judged : query.changes) {
    if (judged.change.is(RunChange::kQueryRemoved))
      judged.change.excuse_as(plandiff::Excuse::kUnsure,
                              "The candidate may have stopped before it reached this query.");
  }
}

/// Dropping a count() is a common fix, but a run of which little else is left has stopped.
void mark_unsure_in_log(const QueryGroup& log) {
  const auto works = [](const QueryResult* query) { return !only_counts_or_shows(*query->before); };
  const bool mostly_gone = log.removed.size() > log.matched + log.added && !log.still_writes;
  if (!mostly_gone && std::cmp_less_equal(std::ranges::count_if(log.removed, works), log.added))
    return;
  for (QueryResult* query : log.removed) {
    if (mostly_gone || works(query)) mark_unsure(*query);
  }
}

using JobPlan = std::pair<std::string, std::vector<std::string>>;

JobPlan job_plan(const Query& query) { return {query.job, plandiff::outline(query.shape)}; }

bool lacks_call_site(const Query& query) {
  return query.name.ends_with(" at <unknown>") ||
         query.name.ends_with(" at NativeMethodAccessorImpl.java");
}

/// The JVM changes the call site of a PySpark action after 15 calls, so one loop may be two
/// queries. If one of them was rewritten, the other went with it.
std::set<JobPlan> rewritten_plans(const std::vector<QueryResult>& queries) {
  std::set<JobPlan> plans;
  for (const QueryResult& query : queries) {
    if (query.before == nullptr || query.after == nullptr || !lacks_call_site(*query.before))
      continue;
    JobPlan old = job_plan(*query.before);
    if (old.second != plandiff::outline(query.after->shape)) plans.insert(std::move(old));
  }
  return plans;
}

std::int64_t failed_jobs(const Snapshot* snapshot) {
  double failed = 0;
  if (snapshot == nullptr) return 0;
  for (const Query& query : snapshot->queries)
    failed += query.usage.value_or(history::Usage()).failed_jobs.value_or(0);
  return static_cast<std::int64_t>(std::min(failed, 1e18));
}

void add_missing_work(const Result& result, const Snapshot& candidate, const Policy& policy,
                      std::vector<std::string>& doubts) {
  Names missing;
  for (const QueryResult& query : result.queries) {
    if (query.after == nullptr) {
      const auto skipped = candidate.skipped.find(query.before->job.empty() ? query.before->name
                                                                            : query.before->job);
      if (skipped != candidate.skipped.end() && std::ranges::count(doubts, skipped->second) == 0)
        doubts.push_back(skipped->second);
    }
    // A team that chose a level for it has said what a missing query means.
    for (const Judged& judged : query.changes) {
      if (judged.change.is(RunChange::kQueryRemoved) && judged.level == Level::kWarning &&
          !judged.waived && !policy.levels.contains(judged.change.id()))
        missing.push_back(fmt::format("\"{}\"", query.before->name));
    }
  }
  if (missing.empty()) return;
  doubts.push_back(
      fmt::format("the candidate lacks {} that the baseline ran, so it may have stopped early: {}",
                  format_count(missing.size(), "query"), spoken(as_set(missing))));
}

bool compared_anything(const Result& result, bool plans) {
  const auto ran_tasks = [](const Query& query) { return query.usage && query.usage->task_ms; };
  return std::ranges::any_of(result.queries, [&](const QueryResult& query) {
    if (query.after == nullptr) return false;
    // A new test has nothing to match, and is checked as a new query.
    if (query.before == nullptr) return query.after->origin == Origin::kRecording;
    return plans ? query.after->has_plan() &&
                       plandiff::share_a_table(query.before->shape, query.after->shape)
                 : ran_tasks(*query.before) && ran_tasks(*query.after);
  });
}

void add_unapplied_checks(const Snapshot* baseline, const Snapshot& candidate, const Policy& policy,
                          std::vector<std::string>& doubts) {
  for (const Expectation& expectation : policy.expectations) {
    const auto applies = [&](const Query& query) { return expectation.applies_to(query); };
    // The candidate may be only some of the baseline's queries.
    if (std::ranges::any_of(candidate.queries, applies) ||
        (baseline != nullptr && std::ranges::any_of(baseline->queries, applies)))
      continue;
    doubts.push_back(
        fmt::format("the expectation {} applies to no query of the candidate", expectation.text()));
  }
  const bool has_run = std::ranges::any_of(
      candidate.queries, [](const Query& query) { return query.totals.has_value(); });
  const bool only_limits = baseline == nullptr && policy.expectations.empty();
  if ((only_limits || policy.needs_log) && !has_run)
    doubts.emplace_back("limits need an event log, and the candidate has none");
}

}  // namespace

void mark_unsure_removals(std::vector<QueryResult>& queries, const Snapshot& candidate) {
  std::set<std::string> logs;
  std::map<std::string, std::string> new_names;
  for (const QueryResult& query : queries) {
    if (query.after == nullptr || query.after->origin != Origin::kLog) continue;
    logs.insert(query.after->job);
    // Format 1 does not name the job, but it has measurements only for the queries of a log.
    if (query.before != nullptr && (!query.before->job.empty() || query.before->usage))
      new_names.emplace(query.before->job, query.after->job);
  }
  std::map<std::string, QueryGroup> of_logs;
  std::map<std::string, QueryGroup> of_files;
  QueryGroup others;
  const std::set<JobPlan> rewritten = rewritten_plans(queries);
  for (QueryResult& query : queries) {
    const Query& own = query.query();
    if (!own.has_plan()) continue;
    if (query.after == nullptr && lacks_call_site(own) && rewritten.contains(job_plan(own)))
      continue;
    std::vector<QueryGroup*> groups;
    if (logs.contains(own.job)) {
      groups = {&of_logs[own.job]};
    } else if (query.after == nullptr && new_names.contains(own.job) &&
               (!own.job.empty() || own.usage)) {
      groups = {&of_logs[new_names[own.job]]};
    } else if (own.job.empty()) {
      groups = {&of_files[own.name], &others};
    }
    if (!own.job.empty() && query.after != nullptr) groups.push_back(&others);
    for (QueryGroup* group : groups) {
      if (query.after == nullptr) {
        group->removed.push_back(&query);
        continue;
      }
      ++(query.before == nullptr ? group->added : group->matched);
      group->still_writes |= own.shape.front().as<plandiff::WriteStep>() != nullptr;
    }
  }
  for (const auto& [name, log] : of_logs) mark_unsure_in_log(log);
  for (const auto& [name, file] : of_files) {
    if (file.matched == 0 || file.removed.size() <= file.added) continue;
    for (QueryResult* query : file.removed) mark_unsure(*query);
  }
  if (!candidate.whole || others.removed.size() <= others.matched + 2 * others.added) return;
  for (QueryResult* query : others.removed) mark_unsure(*query);
}

std::vector<std::string> doubts_about(const Result& result, const Snapshot* baseline,
                                      const Snapshot& candidate, const Policy& policy) {
  std::vector<std::string> doubts = candidate.gaps;
  if (failed_jobs(&candidate) > failed_jobs(baseline))
    doubts.emplace_back("jobs failed in the candidate, so it did not do all its work");
  add_unapplied_checks(baseline, candidate, policy, doubts);
  if (baseline == nullptr) return doubts;
  for (const std::string& gap : baseline->gaps) {
    if (std::ranges::find(candidate.gaps, gap) == candidate.gaps.end()) doubts.push_back(gap);
  }
  const bool plans = std::ranges::any_of(baseline->queries, &Query::has_plan) ||
                     std::ranges::any_of(candidate.queries, &Query::has_plan);
  const bool compared = compared_anything(result, plans);
  add_missing_work(result, candidate, policy, doubts);
  if (!compared && doubts.empty()) {
    doubts.emplace_back(candidate.queries.empty() ? "the candidate contains no plan and no job"
                        : baseline->queries.empty()
                            ? "the baseline contains no plan and no job"
                            : "no query of the candidate matches one of the baseline");
  }
  return doubts;
}

}  // namespace afterglow::gate
