#include "plans/sites.h"
#include "rewrites/distinct_counts.h"
#include "rewrites/late_filters.h"
#include "rewrites/repeated_keys.h"
#include "rewrites/repeated_subqueries.h"
#include "rewrites/rollups.h"
#include "rewrites/running_joins.h"
#include "rewrites/self_joins.h"
#include "rewrites/sorted_joins.h"
#include "rewrites/wide_groups.h"
#include "rewrites/window_totals.h"

namespace afterglow::facts {
namespace {

struct NamedCut : RewriteCut {
  std::string_view rewrite;
};

std::vector<NamedCut> rewrite_cut_rows(const Facts& facts) {
  std::vector<NamedCut> rows;
  const auto add = [&](std::string_view rewrite, const std::vector<RewriteCut>& cuts) {
    for (const RewriteCut& cut : cuts) rows.push_back({cut, rewrite});
  };
  add("late_filters", facts.get<LateFilters>().cuts);
  add("self_joins", facts.get<SelfJoins>().cuts);
  add("sorted_joins", facts.get<SortedJoins>().cuts);
  add("rollups", facts.get<Rollups>().cuts);
  add("wide_groups", facts.get<WideGroups>().cuts);
  add("repeated_subqueries", facts.get<RepeatedSubqueries>().cuts);
  add("running_joins", facts.get<RunningJoins>().cuts);
  add("window_totals", facts.get<WindowTotals>().cuts);
  add("repeated_keys", facts.get<AllRepeatedKeys>().cuts);
  add("distinct_counts", facts.get<AllDistinctCounts>().cuts);
  return rows;
}

}  // namespace

Table rewrite_cuts_table() {
  using R = NamedCut;
  return TableOf<rewrite_cut_rows>("rewrite_cuts",
                                   "How much of each stage's time a rewrite of the query saves, if "
                                   "every operator keeps its time per row.")
      .column<&R::rewrite>("rewrite", "The table that describes the rewrite.")
      .column("sql_id", "The execution.", [](const R& r) { return r.site.query->execution().id; })
      .column(
          "operator_id",
          "The `operator_id` in that table. For `late_filters`, that of the query's best filter.",
          [](const R& r) { return r.site.op->id; })
      .column<&R::stage_id>("stage_id", "The stage.")
      .column<&R::share>(
          "cut_share",
          "The share of the stage's time that is saved, after the cost of new operators.");
}

}  // namespace afterglow::facts
