// Loops in which each iteration takes totals, without keys, of the same tables.

#include <algorithm>
#include <map>
#include <set>

#include "afterglow/base/text.h"
#include "afterglow/facts/names.h"
#include "afterglow/plan/relation.h"
#include "caching/subtrees.h"
#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

struct TotalsLoop {
  std::vector<const Action*> iterations;
  std::vector<const Action*>
      repeats;  ///< The iterations that do no work that an earlier one did not.
  std::set<std::string> seen;
  std::vector<std::string> tables;
};

bool takes_totals(const Query& query) {
  using enum plan::Kind;
  const plan::Aggregate* top = query.aggregate(query.below(query.at(0), {kLimit, kProject}));
  return top != nullptr && top->keys.empty();
}

/// What an iteration computes before its own filter and totals. Spark leaves out the joins that an
/// iteration does not need.
std::string work_of_iteration(const ComparedAction& iteration) {
  std::string work = join(plan::tables_of(*iteration.query, iteration.query->at(0)), ",");
  for (const model::Operator* op : iteration.query->all(plan::Kind::kAggregate)) {
    const plan::Aggregate& aggregate = *iteration.query->aggregate(*op);
    if (aggregate.keys.empty() || aggregate.partial) continue;
    work += ";" + std::to_string(iteration.query->rows(*op).value_or(0));
  }
  // The ids of their columns tell two caches of one table apart.
  for (const model::Operator* op : iteration.query->all(plan::Kind::kCacheScan)) {
    if (!op->subqueries.empty()) work += iteration.query->at(op->subqueries.front()).text;
  }
  return work;
}

/// Calls that share a line are a loop. PySpark logs all its counts under one site, and a job's
/// description covers many calls.
bool names_line(const Action& action) {
  return contains(action.site(), " at ") && contains(action.site(), ":") &&
         !action.site().ends_with(":0");
}

std::vector<TotalsLoop> totals_loop_rows(const Facts& facts) {
  constexpr std::size_t kLeastIterations = 3;
  constexpr std::size_t kLeastIterationsWithoutLine = 5;
  constexpr std::ptrdiff_t kMostActionsInIteration = 3;
  std::vector<TotalsLoop> loops;
  std::map<std::string, std::size_t> by_site;
  for (const ComparedAction& iteration : facts.get<Subtrees>().actions) {
    if (!takes_totals(*iteration.query)) continue;
    std::vector<std::string> tables = plan::tables_of(*iteration.query, iteration.query->at(0));
    std::ranges::sort(tables);
    const std::string site = iteration.action->site();
    const auto known = by_site.find(site);
    const bool goes_on =
        known != by_site.end() &&
        iteration.action - loops[known->second].iterations.back() <= kMostActionsInIteration &&
        (names_line(*iteration.action) ||
         (tables == loops[known->second].tables &&
          loops[known->second].seen.contains(work_of_iteration(iteration))));
    if (!goes_on) {
      by_site[site] = loops.size();
      loops.push_back({.tables = std::move(tables)});
    }
    TotalsLoop& loop = loops[by_site[site]];
    loop.iterations.push_back(iteration.action);
    if (!loop.seen.insert(work_of_iteration(iteration)).second)
      loop.repeats.push_back(iteration.action);
  }
  std::erase_if(loops, [](const TotalsLoop& loop) {
    return loop.iterations.size() <
               (names_line(*loop.iterations[0]) ? kLeastIterations : kLeastIterationsWithoutLine) ||
           loop.repeats.empty();
  });
  return loops;
}

}  // namespace

Table totals_loops_table() {
  using R = TotalsLoop;
  return TableOf<totals_loop_rows>("totals_loops",
                                   "Each call that ran an aggregate without GROUP BY three or more "
                                   "times in a row, as a loop over columns does.")
      .column("sql_id", "Its first execution.",
              [](const R& r) { return r.iterations[0]->planned->id; })
      .column("site", "Its call site.",
              [](const R& r) { return r.iterations[0]->execution->description; })
      .column("label", "Its description or call site.",
              [](const Facts& f, const R& r) { return label_of(f, *r.iterations[0]); })
      .column("action_fingerprint", "As in `actions`.",
              [](const Facts& f, const R& r) { return fingerprint_of(f, *r.iterations[0]); })
      .column("turns", "The number of iterations.", [](const R& r) { return r.iterations.size(); })
      .column("job_ids", "The jobs of all iterations.",
              [](const R& r) { return job_ids_of(r.iterations); })
      .column("stage_ids", "The stages of all iterations.",
              [](const R& r) { return stage_ids_of(r.iterations); })
      .column("repeats", "The number of iterations that computed the same rows as an earlier one.",
              [](const R& r) { return r.repeats.size(); })
      .column("repeated_job_ids", "The jobs of those iterations.",
              [](const R& r) { return job_ids_of(r.repeats); })
      .column("duration_ms", "The wall time of all iterations.", [](const R& r) {
        model::Millis ms = 0;
        for (const Action* iteration : r.iterations)
          ms += iteration->execution->end - iteration->execution->start;
        return ms;
      });
}

}  // namespace afterglow::facts
