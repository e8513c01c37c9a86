// Several COUNT(DISTINCT) in one aggregate, for which Spark copies each row once for each.

#include "rewrites/distinct_counts.h"

#include <algorithm>
#include <array>

#include "afterglow/base/text.h"
#include "plans/sites.h"
#include "rewrites/row_costs.h"

namespace afterglow::facts {
namespace {

using model::Operator;

/// A set tells NaN from NaN, -0.0 from 0.0, and texts that a collation makes equal.
bool compares_by_bytes(const Query& query, const Operator& expand, const Operator& first) {
  using enum plan::DataType;
  const auto is_doubtful = [&](const plan::Attribute& column) {
    const plan::DataType type = query.stored_type(column);
    return (type == kDouble || type == kFloat || type == kOther) &&
           contains(first.text.substr(0, first.text.find("functions=")), "." + column.name + "#");
  };
  return !contains(first.text, "knownfloatingpointnormalized") && !contains(first.text, "collat") &&
         std::ranges::none_of(plan::attributes(expand.text), is_doubtful);
}

std::optional<DistinctCounts> as_distinct_counts(const Site& expand) {
  using enum plan::Kind;
  const Query& query = *expand.query;
  if (!contains(expand.op->text, " gid#") || contains(expand.op->text, "spark_grouping_id")) {
    return std::nullopt;
  }
  // Two aggregates find the distinct values, and two count them.
  std::array<const Operator*, 4> steps{};
  const Operator* at = expand.op;
  for (const Operator*& step : steps) {
    step = at = query.above(*at, {kShuffle, kShuffleRead, kSort});
    if (at == nullptr || query.kind(*at) != kAggregate || !query.rows(*at)) return std::nullopt;
  }
  const auto is_count = [&](const std::string& function) {
    const plan::Expression& call = query.expression(function);
    return call.is("first") || (call.is("count") && call.arguments.size() == 1);
  };
  const plan::Aggregate& last = *query.aggregate(*steps[3]);
  if (last.truncated || !std::ranges::all_of(last.functions, is_count) ||
      !compares_by_bytes(query, *expand.op, *steps[0])) {
    return std::nullopt;
  }
  return DistinctCounts{expand, steps[3], query.rows(*steps[1]).value_or(0),
                        query.rows(*steps[3]).value_or(0)};
}

void price_as_sets(const DistinctCounts& counts, RowFlow& flow) {
  const Query& query = *counts.query;
  for (int id = counts.op->id; id > counts.last->id; id = query.at(id).parent) {
    flow.scale(query.at(id), 0);
  }
  flow.add(*counts.op, query.rows(*counts.op).value_or(0) * step_cost::kSetLookUpMs +
                           counts.values * step_cost::kSetValueMs);
}

}  // namespace

AllDistinctCounts::AllDistinctCounts(const Facts& facts) {
  for (const Site& expand : sites_of(facts, plan::Kind::kExpand)) {
    const std::optional<DistinctCounts> counts = as_distinct_counts(expand);
    if (!counts) continue;
    RowFlow flow(facts, *expand.query);
    price_as_sets(all.emplace_back(*counts), flow);
    add_cuts(expand, flow, cuts);
  }
}

Table distinct_counts_table() {
  using R = DistinctCounts;
  return site_table<rows_of<AllDistinctCounts>>("distinct_counts",
                                                "Each Expand for several COUNT(DISTINCT), where "
                                                "`collect_set` would give the same counts.")
      .column("aggregate_id", "The aggregate that gives the counts.",
              [](const R& r) { return r.last->id; })
      .column<&R::values>("value_rows",
                          "The number of distinct values, of all columns and groups together.")
      .column<&R::groups>("group_rows", "The number of groups.");
}

}  // namespace afterglow::facts
