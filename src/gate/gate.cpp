#include "afterglow/gate/gate.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "afterglow/base/name_set.h"
#include "afterglow/base/units.h"
#include "applied_fixes.h"
#include "doubts.h"
#include "job_changes.h"
#include "new_queries.h"
#include "run_changes.h"

namespace afterglow::gate {
namespace {

bool has_plan(const Query& query) { return query.has_plan(); }
bool is_application(const Query& query) { return query.shape.empty(); }

/// One query on each side is a pair, whatever they are called; so is one application.
void pair_lone_queries(const std::vector<Query>& before, const std::vector<Query>& after,
                       history::Matching& matching) {
  for (const auto sort : {has_plan, is_application}) {
    if (std::ranges::count_if(before, sort) != 1 || std::ranges::count_if(after, sort) != 1)
      continue;
    const history::Matching::Pair pair = {
        static_cast<std::size_t>(std::ranges::find_if(before, sort) - before.begin()),
        static_cast<std::size_t>(std::ranges::find_if(after, sort) - after.begin())};
    // Two tests that share nothing are two jobs.
    if (after[pair.after].origin == history::Origin::kRecording &&
        after[pair.after].job != before[pair.before].job)
      continue;
    if (std::erase(matching.removed, pair.before) == 0) continue;
    std::erase(matching.added, pair.after);
    matching.pairs.push_back(pair);
  }
}

std::vector<QueryResult> pair_queries(const std::vector<Query>& before,
                                      const std::vector<Query>& after) {
  history::Matching matching = history::match_queries(before, after);
  pair_lone_queries(before, after, matching);
  std::vector<QueryResult> results;
  results.reserve(before.size() + after.size());
  for (const history::Matching::Pair& pair : matching.pairs)
    results.push_back({&before[pair.before], &after[pair.after]});
  // Beside plans, an application is only the rest of a log, which a dump is not expected to have.
  const bool plans = std::ranges::any_of(before, has_plan) || std::ranges::any_of(after, has_plan);
  for (const std::size_t added : matching.added) {
    if (has_plan(after[added]) || !plans) results.push_back({nullptr, &after[added]});
  }
  for (const std::size_t removed : matching.removed) {
    if (has_plan(before[removed]) || !plans) results.push_back({&before[removed], nullptr});
  }
  std::ranges::stable_sort(results, [](const QueryResult& a, const QueryResult& b) {
    return a.query().name < b.query().name;
  });
  return results;
}

Change listed_query(RunChange kind, const Query& query, std::string_view what) {
  const Names tables = plandiff::tables_of(query.shape);
  return {{tables,
           {},
           fmt::format("{}{} {}", has_plan(query) ? "This query" : "This application",
                       tables.empty() ? "" : ", which reads " + spoken(tables) + ",", what)},
          kind};
}

void add_changes(QueryResult& query, std::vector<Change> changes) {
  for (Change& change : changes) query.changes.push_back({std::move(change)});
}

std::vector<Change> plan_changes(const Query& before, const Query& after,
                                 const plandiff::SharedCaches& caches) {
  const bool damaged = (before.partial && before.origin != history::Origin::kLog) ||
                       (after.partial && after.origin != history::Origin::kLog);
  std::vector<Change> changes;
  for (const plandiff::Change& found :
       plandiff::compare_shapes(before.shape, after.shape, caches)) {
    if (damaged && found.direction() != plandiff::Direction::kRegression) continue;
    Change& change = changes.emplace_back(Change{found, found.kind});
    change.depends_on_job &= !damaged;
    if (damaged)
      change.excuse_as(plandiff::Excuse::kUnsure, "A part of the plan's text is missing.");
  }
  return changes;
}

/// A write that gains a distribution has to shuffle all that it writes.
bool shuffles_only_for_write(const std::vector<Change>& changes) {
  using enum plandiff::ChangeKind;
  const auto distributes = [](const Change& change) { return change.is(kWriteDistributionGained); };
  const auto shuffles = [](const Change& change) {
    return change.is(kExchangeAdded) || change.is(kBroadcastJoinLost) ||
           change.is(kBucketedJoinLost);
  };
  return std::ranges::any_of(changes, distributes) && std::ranges::none_of(changes, shuffles);
}

std::vector<Change> pair_changes(const Query& before, const Query& after,
                                 const plandiff::SharedCaches& caches, const Policy& policy) {
  std::vector<Change> changes = plan_changes(before, after, caches);
  // What was measured of a part says nothing about the whole.
  if (before.partial) return changes;
  const bool does_more = std::ranges::any_of(
      changes, [](const Change& change) { return change.excuse >= plandiff::Excuse::kNewWork; });
  const bool fills_cache =
      std::ranges::any_of(plandiff::tables_of(after.shape),
                          [&](const std::string& table) { return caches.contains(table); });
  for (Change& budget : broken_budgets(before, after, policy.budgets)) {
    if (does_more || (fills_cache && before.shape != after.shape))
      budget.excuse_as(plandiff::Excuse::kUnsure,
                       "The query also does new work, which may need it.");
    if (budget.check == "shuffle_bytes" && shuffles_only_for_write(changes))
      budget.excuse_as(plandiff::Excuse::kTradeOff,
                       "The write now shuffles its rows, to make fewer files.");
    changes.push_back(std::move(budget));
  }
  if (is_application(after) && policy.new_findings) {
    for (Change& finding : added_findings(before.findings, after.findings, *policy.new_findings))
      changes.push_back(std::move(finding));
  }
  // Many runs of one query are a loop, which may have been cut short.
  const bool same_plan = plandiff::outline(before.shape) == plandiff::outline(after.shape);
  if (after.origin == history::Origin::kLog && same_plan && !after.streaming &&
      !only_counts_or_shows(after) && 2 * after.repeats < before.repeats) {
    changes.push_back(listed_query(
        RunChange::kQueryRemoved, after,
        fmt::format("ran {} instead of {}", format_count(after.repeats, "time"), before.repeats)));
    changes.back().excuse_as(plandiff::Excuse::kUnsure, "The candidate may have stopped early.");
  }
  return changes;
}

void compare_with(const Snapshot& baseline, const Snapshot& candidate, const Policy& policy,
                  analysis::Analyzer& analyzer, std::vector<QueryResult>& queries) {
  std::vector<plandiff::Versions> versions;
  for (const QueryResult& query : queries) {
    if (query.after != nullptr)
      versions.push_back(
          {query.before == nullptr ? nullptr : &query.before->shape, &query.after->shape});
  }
  const plandiff::SharedCaches caches = plandiff::shared_caches(versions);
  const Names known_steps = faulty_steps(baseline.queries);
  // Beside a cut log, a query may only seem to be new.
  const bool baseline_is_cut = std::ranges::any_of(
      baseline.queries, [](const Query& query) { return query.partial && is_application(query); });
  for (QueryResult& query : queries) {
    if (query.after == nullptr) {
      add_changes(query, {listed_query(RunChange::kQueryRemoved, *query.before,
                                       "is in the baseline only")});
    } else if (query.before == nullptr) {
      if (!baseline_is_cut)
        add_changes(query, new_query_changes(*query.after, known_steps, policy, analyzer));
      add_changes(query, {listed_query(RunChange::kQueryAdded, *query.after, "is new")});
    } else {
      add_changes(query, pair_changes(*query.before, *query.after, caches, policy));
    }
  }
  if (!baseline_is_cut) add_job_changes(queries);
  excuse_applied_fixes(queries, baseline.production_findings);
  mark_unsure_removals(queries, candidate);
}

void check_expectations_and_limits(const Snapshot& candidate, const Policy& policy,
                                   std::vector<QueryResult>& queries) {
  for (const Query& query : candidate.queries) {
    std::vector<Change> changes;
    for (const Expectation& expectation : policy.expectations) {
      if (!expectation.applies_to(query) ||
          (query.partial && query.origin != history::Origin::kLog))
        continue;
      if (std::optional<Change> change = expectation.check(query))
        changes.push_back(std::move(*change));
    }
    for (const Limit& limit : policy.limits) {
      if (std::optional<Change> change = query.totals ? limit.check(*query.totals) : std::nullopt)
        changes.push_back(std::move(*change));
    }
    if (changes.empty()) continue;
    const auto listed = std::ranges::find(queries, &query, &QueryResult::after);
    add_changes(
        listed == queries.end() ? queries.emplace_back(QueryResult{nullptr, &query}) : *listed,
        std::move(changes));
  }
}

void apply_policy(Result& result, const Policy& policy, std::string_view today) {
  std::set<const Waiver*> used;
  for (QueryResult& query : result.queries) {
    for (Judged& judged : query.changes) {
      judged.level = policy.level_of(judged.change);
      for (const Waiver& waiver : policy.waivers) {
        if (judged.level <= Level::kNote || waiver.expired(today) ||
            !waiver.covers(query.query().name, judged.change))
          continue;
        used.insert(&waiver);
        if (!judged.waived) judged.waived = waiver.reason;
      }
    }
    std::erase_if(query.changes, [](const Judged& judged) { return judged.level == Level::kOff; });
    std::ranges::stable_sort(query.changes, std::greater<>(), &Judged::level);
  }
  for (const Waiver& waiver : policy.waivers) {
    if (!used.contains(&waiver)) result.stale_waivers.push_back({waiver, waiver.expired(today)});
  }
}

}  // namespace

std::string_view to_string(Verdict verdict) {
  constexpr std::array<std::string_view, 3> kNames = {"pass", "fail", "inconclusive"};
  return kNames[static_cast<std::size_t>(verdict)];
}

bool QueryResult::fails() const { return std::ranges::any_of(changes, &Judged::fails); }

Result judge(const Snapshot* baseline, const Snapshot& candidate, const Policy& policy,
             std::string_view today, analysis::Analyzer& analyzer) {
  Result result = {.has_baseline = baseline != nullptr};
  if (baseline != nullptr) {
    result.baseline_source = baseline->file;
    result.queries = pair_queries(baseline->queries, candidate.queries);
    compare_with(*baseline, candidate, policy, analyzer, result.queries);
  } else {
    for (const Query& query : candidate.queries) result.queries.push_back({nullptr, &query});
  }
  check_expectations_and_limits(candidate, policy, result.queries);
  apply_policy(result, policy, today);
  result.doubts = doubts_about(result, baseline, candidate, policy);
  if (!result.doubts.empty()) result.verdict = Verdict::kInconclusive;
  if (std::ranges::any_of(result.queries, &QueryResult::fails)) result.verdict = Verdict::kFail;
  return result;
}

}  // namespace afterglow::gate
