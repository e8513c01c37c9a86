// Self-joins that make every pair of a key's rows, only to learn that two of them differ.

#include "rewrites/self_joins.h"

#include <algorithm>

#include "afterglow/plan/relation.h"
#include "afterglow/plan/repeats.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

bool pairs_differing_rows(const JoinFacts& join) {
  const Query& query = *join.query;
  const plan::Scan* left = query.scan(plan::origin_of(query, *join.inputs[0].top));
  const plan::Scan* right = query.scan(plan::origin_of(query, *join.inputs[1].top));
  if (join.type != plan::JoinType::kInner || join.left_keys.empty() || left == nullptr ||
      right == nullptr || left->name != right->name || join.rows <= join.inputs[0].rows ||
      !join.inputs[0].rows || plan::display(join.left_keys) != plan::display(join.right_keys)) {
    return false;
  }
  const plan::Expression& test = query.expression(join.condition);
  if (!test.is("NOT") || !test.arguments[0].is("=")) return false;
  const std::vector<plan::Expression>& operands = test.arguments[0].arguments;
  return operands.size() == 2 && plan::display(operands[0].text) == plan::display(operands[1].text);
}

/// An aggregate takes the place of the join and its sorts, and of the shuffle of one side.
void price_as_group(const SelfJoin& join, RowFlow& flow) {
  const Query& query = *join.query;
  flow.shrink(*join.op, plan::end_of_repeats(query, *join.op),
              std::min(1.0, join.groups / join.rows.value_or(1)));
  flow.scale(*join.op, 0);
  for (const JoinInput& input : join.inputs) {
    if (query.kind(*input.top) == plan::Kind::kSort) flow.scale(*input.top, 0);
  }
}

}  // namespace

SelfJoins::SelfJoins(const Facts& facts) {
  std::map<std::pair<std::int64_t, std::string>, std::vector<SelfJoin>> alike;
  for (const JoinFacts& join : facts.get<Joins>().all) {
    if (!pairs_differing_rows(join) || plan::end_of_repeats(*join.query, *join.op) == nullptr)
      continue;
    // With k keys of n / k rows each, there are about n * n / k pairs.
    const double rows = join.inputs[0].rows.value_or(0);
    alike[{join.query->execution().id, join.describe()}].push_back(
        {join, rows * rows / (join.rows.value_or(0) + rows)});
  }
  for (const auto& [key, joins] : alike) {
    RowFlow flow(facts, *joins[0].query);
    for (const SelfJoin& join : joins) price_as_group(join, flow);
    add_cuts(joins[0], flow, cuts);
    all.push_back(joins[0]);
  }
}

Table self_joins_table() {
  using R = SelfJoin;
  return site_table<rows_of<SelfJoins>>(
             "self_joins",
             "Self-joins that pair the rows of a key where one column differs, and whose duplicate "
             "rows a later step drops. Identical joins in one query count once.")
      .column("name", "The table.", [](const R& r) { return r.label(plan::Side::kLeft); })
      .column("keys", "The key columns.", [](const R& r) { return plan::display(r.left_keys); })
      .column("condition", "The join condition other than the equality keys.",
              [](const R& r) { return plan::display(r.condition); })
      .column("input_rows", "The rows of one side.", [](const R& r) { return r.inputs[0].rows; })
      .column("output_rows", "The join's output rows.", [](const R& r) { return r.rows; });
}

}  // namespace afterglow::facts
