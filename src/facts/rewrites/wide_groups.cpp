// Aggregates that hash and compare a table's name, address and so on for every row, where its key
// would do.

#include "rewrites/wide_groups.h"

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/plan/aggregates.h"
#include "afterglow/plan/relation.h"
#include "plans/conditions.h"
#include "plans/sites.h"
#include "rewrites/row_costs.h"

namespace afterglow::facts {
namespace {

using model::Operator;

bool uses_columns_of(const Query& query, const Operator& top, const std::string& expression) {
  // The lineage of a reused broadcast leads to the original, which is not below `top`.
  return std::ranges::any_of(
      plan::attributes(expression + ", " + query.lineage().expand(expression)),
      [&](const plan::Attribute& column) { return query.mentions(top, column); });
}

/// The joins between the aggregate and its largest table, from the top; none unless all are inner.
std::vector<const JoinFacts*> inner_joins_below(const Facts& facts, const Site& aggregate) {
  const Query& query = *aggregate.query;
  std::vector<const JoinFacts*> joins;
  const Operator* at = &plan::origin_of(query, *query.input(*aggregate.op));
  while (const JoinFacts* join = facts.get<Joins>().find(query.execution(), *at)) {
    if (join->type == plan::JoinType::kLeftSemi) break;
    if (join->type != plan::JoinType::kInner || join->left_keys.empty() || !join->rows) return {};
    joins.push_back(join);
    at = &plan::origin_of(query, *join->inputs[join->inputs[1].rows > join->inputs[0].rows].top);
  }
  return joins;
}

/// Nothing unless the join could come after the totals, and would then have far fewer rows.
std::optional<WideGroup> with_join_last(const Site& site,
                                        const std::vector<const JoinFacts*>& joins,
                                        const JoinFacts& join) {
  constexpr std::size_t kLeastWideKeys = 4;
  constexpr double kLeastMatched = 0.8;
  constexpr double kLeastRowsInGroup = 4;
  const Query& query = *site.query;
  const plan::Aggregate& aggregate = *query.aggregate(*site.op);
  const plan::Side side =
      join.inputs[1].rows > join.inputs[0].rows ? plan::Side::kLeft : plan::Side::kRight;
  const Operator& table = *join.input(side).top;
  const auto uses_table = [&](const std::string& text) {
    return uses_columns_of(query, table, text);
  };
  const auto needs_table = [&](const JoinFacts* other) {
    return other != &join &&
           (std::ranges::any_of(other->left_keys, uses_table) ||
            std::ranges::any_of(other->right_keys, uses_table) || uses_table(other->condition));
  };
  if (query.scan(plan::origin_of(query, table)) == nullptr || !join.condition.empty() ||
      join.rows < kLeastMatched * join.input(plan::other(side)).rows.value_or(0) ||
      std::ranges::any_of(aggregate.functions, uses_table) ||
      std::ranges::any_of(joins, needs_table)) {
    return std::nullopt;
  }
  WideGroup group{site, &join, side, join.keys(plan::other(side))};
  for (const std::string& key : aggregate.keys) {
    if (uses_table(key)) {
      ++group.wide_keys;
    } else {
      group.narrow_keys.push_back(key);
    }
  }
  // So many columns tell the table's rows apart about as well as its key does.
  group.groups = std::max(query.rows(*site.op).value_or(0), join.input(side).rows.value_or(0));
  if (group.wide_keys < kLeastWideKeys || group.wide_keys < 2 * group.narrow_keys.size() ||
      kLeastRowsInGroup * group.groups > joins.front()->rows.value_or(0)) {
    return std::nullopt;
  }
  return group;
}

/// A narrow aggregate takes the rows, at the rate of the present one for its number of keys. The
/// join and the present aggregate then take its groups.
void price_key_first(const WideGroup& group, RowFlow& flow) {
  using enum plan::Kind;
  const Query& query = *group.query;
  const JoinFacts& join = *group.join;
  const double rows = query.rows(*query.input(*group.op)).value_or(0);
  const double narrow = step_cost::grouping_cost(group.narrow_keys.size()) /
                        step_cost::grouping_cost(query.aggregate(*group.op)->keys.size());
  const double kept = std::min(1.0, group.groups / std::max(1.0, rows));
  // The groups are merged once after their shuffle.
  flow.scale(*group.op, narrow * (1 + kept) + kept);
  const JoinInput& large = join.input(plan::other(group.described));
  const double joined = std::min(1.0, group.groups / large.rows.value_or(1));
  flow.scale(*join.op, joined);
  if (large.shuffle != nullptr) flow.scale(*large.shuffle, joined);
  if (query.kind(*large.top) == kSort) flow.scale(*large.top, joined);
  flow.add(*group.op, step_cost::kNewStageMs +
                          group.groups * (step_cost::kShuffleWriteMs + step_cost::kShuffleReadMs));
}

}  // namespace

WideGroups::WideGroups(const Facts& facts) {
  for (const Query& query : facts.get<Queries>().all) {
    const std::size_t first = all.size();
    if (!is_worth_a_rewrite(facts, query) || query.all(plan::Kind::kJoin).empty()) continue;
    for (const Operator* op : query.all(plan::Kind::kAggregate)) {
      const plan::Aggregate& aggregate = *query.aggregate(*op);
      if (aggregate.truncated || !plan::can_be_split(aggregate) || op->children.empty()) continue;
      const Site site = site_of(facts, query, *op);
      const std::vector<const JoinFacts*> joins = inner_joins_below(facts, site);
      for (const JoinFacts* join : joins) {
        std::optional<WideGroup> group = with_join_last(site, joins, *join);
        if (!group) continue;
        all.push_back(std::move(*group));
        break;
      }
    }
    if (all.size() == first) continue;
    RowFlow flow(facts, query);
    for (const WideGroup& group : std::span(all).subspan(first)) price_key_first(group, flow);
    add_cuts(all[first], flow, cuts);
  }
}

Table wide_groups_table() {
  using R = WideGroup;
  return site_table<rows_of<WideGroups>>(
             "wide_groups",
             "Aggregates by four or more columns of a joined table, which could aggregate by that "
             "table's key before the join.")
      .column("input_rows", "The aggregate's input rows.",
              [](const R& r) { return r.query->rows(*r.query->input(*r.op)); })
      .column("join_id", "The join with that table.", [](const R& r) { return r.join->op->id; })
      .column("table_id", "The operator that gives the table.",
              [](const R& r) { return r.join->input(r.described).top->id; })
      .column("side", "`left` or `right`: the join's other side, which has the rows to aggregate.",
              [](const R& r) { return to_string(plan::other(r.described)); })
      .column(
          "is_last", "1 if no other join lies between that join and the aggregate.",
          [](const R& r) { return r.query->above(*r.join->op, {plan::Kind::kProject}) == r.op; })
      .column<&R::wide_keys>("wide_keys", "How many of the aggregate's keys come from that table.")
      .column("narrow_keys", "The join's keys, and the aggregate's other keys.",
              [](const R& r) { return columns_in(r.narrow_keys); })
      .column("group_rows", "The estimated number of groups by `narrow_keys`.",
              [](const R& r) { return static_cast<std::int64_t>(r.groups); });
}

}  // namespace afterglow::facts
