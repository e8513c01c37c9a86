// Joins without an equality key, which compare every pair of rows.

#include <algorithm>
#include <set>

#include "afterglow/base/text.h"
#include "afterglow/facts/joins.h"
#include "afterglow/plan/views.h"
#include "plans/conditions.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

using plan::Expression;

/// What kind of condition it has.
struct LoopShape {
  std::string_view shape = "other";
  plan::Side point_side = plan::Side::kLeft;
};

struct LoopJoin : JoinFacts, LoopShape {};

/// The side that all the columns of an expression come from.
std::optional<plan::Side> side_of(const JoinFacts& join, const Expression& expression) {
  return join.query->side_of(*join.op, expression.text);
}

/// Whether it is this operator between one side and the other.
bool links_sides(const JoinFacts& join, const Expression& term, std::string_view symbols) {
  if (term.kind != plan::ExpressionKind::kOperator || term.arguments.size() != 2 ||
      !contains(symbols, term.name.substr(0, 1))) {
    return false;
  }
  const auto first = side_of(join, term.arguments[0]);
  const auto second = side_of(join, term.arguments[1]);
  return first && second && first != second;
}

using Conjuncts = std::vector<const Expression*>;

/// `low <= point AND point < high`, in any order and spelling, or `abs(a - b) < width`.
std::optional<LoopShape> range_shape(const JoinFacts& join, const Conjuncts& terms) {
  std::set<std::string_view> above_something;
  std::set<std::string_view> below_something;
  for (const Expression* term : terms) {
    const std::optional<plan::Comparison> test = plan::as_comparison(*term);
    const Expression& call = test ? test->subject->uncast() : *term;
    if (test && test->symbol.starts_with('<') && call.is("abs") && !call.arguments.empty() &&
        links_sides(join, call.arguments[0], "-")) {
      return LoopShape{"range", plan::other(join.build_side.value_or(plan::Side::kRight))};
    }
    if (!links_sides(join, *term, "<>") || term->name == "<=>") continue;
    const bool less = term->name.starts_with('<');
    below_something.insert(term->arguments[less ? 0 : 1].uncast().text);
    above_something.insert(term->arguments[less ? 1 : 0].uncast().text);
  }
  for (const std::string_view point : above_something) {
    if (!below_something.contains(point)) continue;
    return LoopShape{"range", join.query->side_of(*join.op, point).value_or(plan::Side::kLeft)};
  }
  return std::nullopt;
}

/// A condition that calls a Python function on both sides is planned as a filter above the join.
bool is_filtered_by_udf(const JoinFacts& join) {
  const model::Operator* above = join.query->above(*join.op, {plan::Kind::kProject});
  if (above == nullptr || join.query->python_udf(*above) == nullptr) return false;
  const model::Operator* filter =
      join.query->above(*above, {plan::Kind::kProject, plan::Kind::kPython});
  return filter != nullptr && join.query->filter(*filter) != nullptr;
}

LoopShape loop_shape_of(const JoinFacts& join) {
  Conjuncts terms;
  for (const std::string& term : plan::conjuncts(join.condition)) {
    terms.push_back(&join.query->expression(term));
  }
  if (terms.empty()) return {is_filtered_by_udf(join) ? "udf" : "none"};
  const auto is_key = [&](const Expression& part) {
    return links_sides(join, part, "=") || (part.is("<=>") && links_sides(join, part, "<"));
  };
  const auto has_key = [&](const Expression& branch) {
    return branch.is("AND") ? std::ranges::any_of(branch.arguments, is_key) : is_key(branch);
  };
  for (const Expression* term : terms) {
    if (!term->is("OR")) continue;
    if (join.type == plan::JoinType::kLeftAnti && is_key(term->arguments[0]) &&
        term->arguments.back().is("isnull")) {
      return {"not_in"};
    }
    if (std::ranges::all_of(term->arguments, has_key)) return {"or"};
  }
  return range_shape(join, terms).value_or(LoopShape());
}

std::vector<LoopJoin> loop_join_rows(const Facts& facts) {
  std::vector<LoopJoin> rows;
  for (const JoinFacts& join : facts.get<Joins>().all) {
    if (join.strategy == plan::JoinStrategy::kNestedLoop ||
        join.strategy == plan::JoinStrategy::kCartesian) {
      rows.push_back({join, loop_shape_of(join)});
    }
  }
  return rows;
}

std::optional<double> pairs_compared(const LoopJoin& join) {
  const std::optional<std::int64_t> left = join.inputs[0].rows;
  const std::optional<std::int64_t> right = join.inputs[1].rows;
  if (!left || !right || join.stage == nullptr) return std::nullopt;
  const double pairs = static_cast<double>(*left) * static_cast<double>(*right);
  if (join.strategy != plan::JoinStrategy::kCartesian) return pairs;
  // Each task reads one partition of each side again, and counts its rows again.
  const bool recounted = join.inputs[0].shuffle == nullptr && join.inputs[1].shuffle == nullptr;
  return recounted ? pairs / std::max(1, join.stage->declared_tasks) : pairs;
}

/// Whether the plan alone shows that this input is one row.
bool gives_one_row(const Query& query, const model::Operator& top) {
  using enum plan::Kind;
  for (std::vector<const model::Operator*> pending = {&top}; !pending.empty();) {
    const model::Operator& op = query.below(
        *pending.back(), {kProject, kFilter, kBroadcast, kShuffle, kShuffleRead, kSort});
    pending.pop_back();
    if (const auto* join = query.join(op); join != nullptr && join->left_keys.empty()) {
      for (const int child : op.children) pending.push_back(&query.plan().operators[child]);
      if (pending.size() < query.plan().operators.size()) continue;
    }
    const plan::Aggregate* total = query.aggregate(op);
    const bool one = (total != nullptr && total->keys.empty()) ||
                     contains(op.text, "OneRowRelation") ||
                     (query.kind(op) == kLimit &&
                      (contains(op.text, "Limit 1,") || op.text.ends_with("Limit 1") ||
                       contains(op.text, "limit=1,")));
    if (!one) return false;
  }
  return true;
}

bool has_single_row_side(const LoopJoin& join) {
  return std::ranges::any_of(join.inputs, [&](const JoinInput& input) {
    return input.rows ? *input.rows <= 1 : gives_one_row(*join.query, *input.top);
  });
}

bool joins_summaries(const LoopJoin& join) {
  using enum plan::Kind;
  return std::ranges::all_of(join.inputs, [&](const JoinInput& input) {
    const plan::Kind kind =
        join.query->kind(join.query->below(*input.top, {kProject, kFilter, kBroadcast}));
    return kind == kAggregate || kind == kLimit;
  });
}

}  // namespace

Table loop_joins_table() {
  using R = LoopJoin;
  using enum plan::Side;
  return site_table<loop_join_rows>("loop_joins", "Joins without an equality key.")
      .column("name", "The operator's name.", [](const R& r) { return r.op->name; })
      .column("join_type", "As in `joins`.", [](const R& r) { return to_string(r.type); })
      .column("condition", "The join condition, as text for people (it may not be valid SQL).",
              [](const R& r) {
                return r.condition.empty() ? "" : plan::to_sql(r.query->expression(r.condition));
              })
      .column<&R::shape>("shape",
                         "The kind of condition: `range`, `or` of equalities, `not_in`, a `udf` "
                         "that filters all pairs, `none` or `other`.")
      .column("left_source", "As in `joins`.", [](const R& r) { return r.label(kLeft); })
      .column("right_source", "As in `joins`.", [](const R& r) { return r.label(kRight); })
      .column("left_rows", "As in `joins`.", [](const R& r) { return r.input(kLeft).rows; })
      .column("right_rows", "As in `joins`.", [](const R& r) { return r.input(kRight).rows; })
      .column<pairs_compared>("pairs", "The number of pairs of rows that it had to compare.")
      .column<&R::rows>("output_rows", "The join's output rows.")
      .column<has_single_row_side>("single_row", "1 if one side is a single row.")
      .column<joins_summaries>("summaries", "1 if both sides are aggregated or limited.")
      .column("point_source",
              "For a range join, the tables of the value that must lie in the range.",
              [](const R& r) { return r.label(r.point_side); })
      .column("range_source", "For a range join, the tables of the range's bounds.",
              [](const R& r) { return r.label(plan::other(r.point_side)); });
}

}  // namespace afterglow::facts
