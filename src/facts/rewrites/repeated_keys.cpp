// A large table that is joined only to learn which keys it has, with each key as often as it
// occurs.

#include "rewrites/repeated_keys.h"

#include <algorithm>

#include "afterglow/facts/joins.h"
#include "afterglow/plan/relation.h"
#include "afterglow/plan/repeats.h"
#include "plans/conditions.h"
#include "plans/sites.h"
#include "rewrites/row_costs.h"

namespace afterglow::facts {
namespace {

/// Most of its rows match, so it has hardly more keys than the other side has rows.
bool repeats_its_keys(const JoinFacts& join, plan::Side side) {
  constexpr double kLeastMatched = 0.8;
  constexpr std::int64_t kLeastRepeats = 5;
  const JoinInput& input = join.input(side);
  const std::optional<std::int64_t> others = join.input(plan::other(side)).rows;
  const std::vector<plan::Attribute>* given = join.query->output(*input.top);
  const std::vector<plan::Attribute> keys =
      plan::attributes(afterglow::join(join.keys(side), ", "));
  return given != nullptr && !keys.empty() && others && input.rows >= kLeastRepeats * *others &&
         join.rows >= kLeastMatched * input.rows.value_or(0) &&
         join.query->scan(plan::origin_of(*join.query, *input.top)) != nullptr &&
         std::ranges::is_permutation(*given, keys);
}

void price_distinct_first(const RepeatedKeys& join, const model::Operator& end, RowFlow& flow) {
  using enum plan::Kind;
  const JoinInput& input = join.input(join.side);
  const double rows = input.rows.value_or(0);
  const double keys = join.input(plan::other(join.side)).rows.value_or(0);
  const model::Operator& read = join.query->below(*input.top, {kSort, kShuffleRead, kShuffle});
  flow.shrink(read, &end, keys / std::max(1.0, rows));
  flow.add(read, rows * step_cost::grouping_cost(join.left_keys.size()) * step_cost::kCostUnitMs +
                     keys * (step_cost::kShuffleWriteMs + step_cost::kShuffleReadMs) +
                     step_cost::kNewStageMs);
}

}  // namespace

AllRepeatedKeys::AllRepeatedKeys(const Facts& facts) {
  for (const JoinFacts& join : facts.get<Joins>().all) {
    if (join.type != plan::JoinType::kInner || !join.condition.empty()) continue;
    const plan::Side side =
        join.inputs[0].rows > join.inputs[1].rows ? plan::Side::kLeft : plan::Side::kRight;
    const model::Operator* end =
        repeats_its_keys(join, side) ? plan::end_of_repeats(*join.query, *join.op) : nullptr;
    if (end == nullptr) continue;
    RowFlow flow(facts, *join.query);
    price_distinct_first(all.emplace_back(RepeatedKeys{join, side}), *end, flow);
    add_cuts(join, flow, cuts);
  }
}

Table repeated_keys_table() {
  using R = RepeatedKeys;
  return site_table<rows_of<AllRepeatedKeys>>("repeated_keys",
                                              "Inner joins that use only the key of a large table, "
                                              "where a later step drops the duplicate rows.")
      .column("side", "`left` or `right`: the side that has the large table.",
              [](const R& r) { return to_string(r.side); })
      .column("name", "The table.", [](const R& r) { return r.label(r.side); })
      .column("keys", "Its key columns.", [](const R& r) { return columns_in(r.keys(r.side)); })
      .column("table_rows", "Its rows.", [](const R& r) { return r.input(r.side).rows; })
      .column("other_rows", "The rows of the other side.",
              [](const R& r) { return r.input(plan::other(r.side)).rows; });
}

}  // namespace afterglow::facts
