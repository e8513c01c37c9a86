// Joins that pair each row with all earlier ones, to take totals that a window gives in one pass.

#include "rewrites/running_joins.h"

#include <algorithm>

#include "afterglow/facts/joins.h"
#include "afterglow/plan/running_totals.h"
#include "plans/sites.h"
#include "rewrites/row_costs.h"

namespace afterglow::facts {
namespace {

/// A window over the summed rows takes the place of the join, and of a self-join's other side.
void price_as_window(const RunningJoin& join, RowFlow& flow) {
  const Query& query = *join.query;
  const JoinInput& summed = join.input(join.totals.summed);
  const JoinInput& own = join.input(plan::other(join.totals.summed));
  const double rows = summed.rows.value_or(0);
  const double pairs = std::max<double>(1, join.rows.value_or(0));
  const model::Operator& aggregate = *join.totals.aggregate;
  flow.shrink(*join.op, &aggregate, std::min(1.0, rows / pairs));
  flow.scale(*join.op, 0);
  const double windowed = join.totals.is_self_join ? rows : query.rows(aggregate).value_or(0);
  // A frame that slides is added up again for each row.
  const double added = join.totals.low && join.totals.high ? pairs * step_cost::kFrameRowMs : 0;
  flow.add(*join.op, step_cost::kNewStageMs + added +
                         windowed * (step_cost::kShuffleWriteMs + step_cost::kWindowMs));
  if (!join.totals.is_self_join) return;
  const auto is_shared = [&](const model::Operator& op) {
    return query.holds(*own.top, op) && query.is_reused(op) &&
           query.kind(op) == plan::Kind::kShuffle;
  };
  if (std::ranges::any_of(query.plan().operators, is_shared)) return;
  for (const model::Operator& op : query.plan().operators) {
    if (query.holds(*own.top, op)) flow.scale(op, 0);
  }
}

}  // namespace

RunningJoins::RunningJoins(const Facts& facts) {
  for (const JoinFacts& join : facts.get<Joins>().all) {
    const auto totals = plan::as_running_totals(*join.query, *join.op);
    if (!totals) continue;
    RowFlow flow(facts, *join.query);
    price_as_window(all.emplace_back(RunningJoin{join, *totals}), flow);
    add_cuts(join, flow, cuts);
  }
}

Table running_joins_table() {
  using R = RunningJoin;
  return site_table<rows_of<RunningJoins>>("running_joins",
                                           "Joins on an inequality, such as `b.day <= a.day`, "
                                           "whose output goes straight into an aggregate.")
      .column("source_id", "The operator that gives the rows which are added up.",
              [](const R& r) { return r.input(r.totals.summed).top->id; })
      .column("source_rows", "That operator's output rows.",
              [](const R& r) { return r.input(r.totals.summed).rows; })
      .column("output_rows", "The join's output rows.", [](const R& r) { return r.rows; })
      .column("keys", "The columns that must be equal.",
              [](const R& r) { return plan::display(r.keys(r.totals.summed)); })
      .column("position", "The column that orders those rows.",
              [](const R& r) { return r.totals.position.name; })
      .column("period", "The column of the other side that `position` is compared with.",
              [](const R& r) { return r.totals.own_position.name; })
      .column("is_self_join", "1 if both sides are the same rows.",
              [](const R& r) { return r.totals.is_self_join; });
}

}  // namespace afterglow::facts
