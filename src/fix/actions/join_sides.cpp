#include "actions/join_sides.h"

#include <fmt/format.h>

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/plan/conditions.h"

namespace afterglow::fix {
namespace {

using model::Operator;
using plan::Term;

plan::Scope scope_of_sides(const plan::TypedPlan& plan, const Operator& join,
                           std::array<plan::Scope, 2> scopes) {
  return [&plan, &join, scopes = std::move(scopes)](const plan::Attribute& column) {
    // The lists of columns come first: read as text, a name with spaces is only its last word.
    std::optional<plan::Side> side;
    for (const int child : {0, 1}) {
      const std::vector<plan::Attribute>* listed = plan.output(plan.at(join.children[child]));
      if (column.id < 0 || listed == nullptr || std::ranges::find(*listed, column) == listed->end())
        continue;
      if (side) return std::optional<Term>();
      side = static_cast<plan::Side>(child);
    }
    const std::string id = column.id >= 0 ? std::to_string(column.id) : "x";
    if (!side) side = plan.side_of(join, column.name + "#" + id);
    std::optional<Term> term =
        side ? scopes.at(static_cast<std::size_t>(*side))(column) : std::nullopt;
    if (term) term->relation = static_cast<int>(side.value_or(plan::Side::kLeft));
    return term;
  };
}

/// The columns of which the join's own condition drops the NULLs, so that Spark adds null checks.
std::vector<plan::Attribute> columns_that_must_match(const plan::TypedPlan& plan,
                                                     const plan::Join& join) {
  std::vector<plan::Attribute> met;
  const plan::Scope numbered = [&](const plan::Attribute& column) {
    met.push_back(column);
    return std::optional(column_named(std::to_string(met.size() - 1), plan.stored_type(column)));
  };
  std::vector<plan::Attribute> found;
  for (const Term& conjunct :
       plan::conjuncts_of(plan, join, numbered).value_or(std::vector<Term>())) {
    for (const Term& column : columns_made_not_null(conjunct)) {
      found.push_back(met[parse_integer(column.name).value_or(0)]);
    }
  }
  return found;
}

/// Whether a test below `top` may have come from the join's condition.
bool may_hold_moved_test(const plan::TypedPlan& plan, const Operator& top,
                         const std::vector<plan::Attribute>& never_null) {
  const auto is_own = [&](const std::string& conjunct) {
    const plan::Expression& test = plan.expression(conjunct);
    if (!test.is("isnotnull") || test.arguments.size() != 1) {
      return !plan::is_runtime_filter(conjunct);
    }
    return std::ranges::find(never_null, test.arguments[0].name, &plan::Attribute::name) ==
           never_null.end();
  };
  return std::ranges::any_of(plan.plan().operators, [&](const Operator& op) {
    if (!plan.holds(top, op)) return false;
    if (const plan::Filter* filter = plan.filter(op)) {
      return std::ranges::any_of(filter->conjuncts, is_own);
    }
    if (const plan::Scan* scan = plan.scan(op)) {
      return std::ranges::any_of(scan->partition_filters, is_own) ||
             (scan->file_index.empty() && !scan->pushed_filters.empty());
    }
    const plan::Join* inner = plan.join(op);
    return inner != nullptr || op.reuses.has_value();
  });
}

/// The columns that the query takes from the join; nothing if the plan does not list them.
std::optional<std::vector<Term>> columns_used_above(const plan::TypedPlan& plan,
                                                    const JoinSides& join) {
  const std::vector<plan::Attribute>* output = plan.output(*join.op);
  if (output == nullptr) return std::nullopt;
  const Operator* consumer = plan.consumer(*join.op);
  const plan::Project* project = consumer != nullptr ? plan.project(*consumer) : nullptr;
  std::vector<Term> all;
  std::vector<Term> used;
  for (const plan::Attribute& column : *output) {
    const std::optional<Term> term = join.scope(column);
    if (!term) return std::nullopt;
    all.push_back(*term);
    if (project == nullptr || project->truncated ||
        contains(consumer->text, fmt::format("{}#{}", column.name, column.id))) {
      used.push_back(*term);
    }
  }
  return used.empty() ? all : used;
}

/// Spark moves a semi or an anti join below the steps that made its left side.
bool may_have_moved_down(const plan::TypedPlan& plan, const Operator& join) {
  using enum plan::Kind;
  const Operator* next = plan.consumer(join);
  for (; next != nullptr && plan.kind(*next) == kProject; next = plan.consumer(*next)) {
    if (contains(next->text, " AS ")) return true;
  }
  return next != nullptr && plan.kind(*next) == kUnion;
}

bool sides_share_a_name(const JoinSides& join) {
  const Rows& left = join.sides[0];
  const Rows& right = join.sides[1];
  if (join.gives_left_only() || !left.columns || !right.columns) return false;
  return std::ranges::any_of(*left.columns, [&](const Term& column) {
    return std::ranges::find(*right.columns, column.name, &Term::name) != right.columns->end();
  });
}

}  // namespace

bool JoinSides::keeps_unmatched(int side) const {
  using enum plan::JoinType;
  return type == kFullOuter ||
         (side == 0 ? type == kLeftOuter || type == kLeftAnti : type == kRightOuter);
}

std::optional<JoinSides> read_join(Rewrite& rewrite) {
  using enum plan::JoinType;
  const Operator* op = rewrite.op();
  const plan::Join* join = op != nullptr ? rewrite.plan().join(*op) : nullptr;
  if (join == nullptr || op->children.size() != 2 || join->type == kExistence ||
      join->type == kUnknown || contains(op->text, "LeftSingle")) {
    return std::nullopt;
  }
  const plan::TypedPlan& plan = rewrite.plan();
  JoinSides read{op, join->type == kCross ? kInner : join->type};
  const std::vector<plan::Attribute> must_match = columns_that_must_match(plan, *join);
  for (const int side : {0, 1}) {
    const Operator& top = plan.at(op->children[side]);
    const auto never_null =
        read.keeps_unmatched(side) ? std::vector<plan::Attribute>() : must_match;
    Rows& rows = read.sides.at(side) = rewrite.rows_of(
        top, side == 0 ? "the left side of the join" : "the right side of the join", never_null);
    if (!rows.restated && may_hold_moved_test(plan, top, never_null)) {
      rewrite.require(fmt::format(
          "Any part of the join's condition that tests {0} alone is applied to {0} first: Spark "
          "moved it there, and this code does not repeat it.",
          rows.name));
    }
  }
  read.scope = scope_of_sides(plan, *op, {read.sides[0].scope, read.sides[1].scope});
  std::optional<std::vector<Term>> conjuncts = plan::conjuncts_of(plan, *join, read.scope);
  if (!conjuncts) return std::nullopt;
  read.conjuncts = std::move(*conjuncts);
  read.keys = join->left_keys.size();
  rewrite.action().moves_rows = true;
  return read;
}

std::optional<int> side_argument(const Rewrite& rewrite) {
  const std::string_view side = rewrite.text("side");
  if (side != "left" && side != "right") return std::nullopt;
  return side == "left" ? 0 : 1;
}

std::optional<int> side_of(const Term& term) {
  const std::vector<Term> columns = term.columns();
  const auto on_first_side = [&](const Term& c) { return c.relation == columns[0].relation; };
  if (columns.empty() || !std::ranges::all_of(columns, on_first_side)) return std::nullopt;
  return columns[0].relation;
}

bool require_repeatable_side(Rewrite& rewrite, const JoinSides& join, int side) {
  return rewrite.require_repeatable(rewrite.plan().at(join.op->children[side]),
                                    join.sides.at(side).name);
}

void replace_join(Rewrite& rewrite, const JoinSides& join, std::vector<Select> branches,
                  const std::vector<std::string>& helpers) {
  std::vector<Named> used;
  for (const Term& column :
       columns_used_above(rewrite.plan(), join).value_or(std::vector<Term>())) {
    used.push_back({sql_of(column, kSideAliases)});
  }
  std::vector<Named> all = {{"l.*"}};
  if (!join.gives_left_only()) all.push_back({"r.*"});
  for (Select& branch : branches) {
    // A join with USING gives its key once, and a union matches columns by position.
    if (!used.empty() && sides_share_a_name(join)) {
      branch.columns = used;
      continue;
    }
    if (branch.from.alias != "l") branch.columns = all;
    branch.drop = helpers;
    if (!helpers.empty()) branch.kept = used.empty() ? all : used;
  }
  const bool restates_filters = std::ranges::any_of(join.sides, [&](const Rows& side) {
    const std::vector<Input>& inputs = rewrite.action().script.inputs;
    return std::ranges::find(inputs, side.name, &Input::name) == inputs.end();
  });
  const std::string name = rewrite.define("joined", std::move(branches));
  rewrite.replace(*join.op, name, with_filters("the join", restates_filters));
  if (join.gives_left_only() && may_have_moved_down(rewrite.plan(), *join.op)) {
    rewrite.require(
        "If the query adds columns to the join's left side, or unions it with other rows, it now "
        "does that to the result of this code: Spark may have moved the join before that step.");
  }
}

}  // namespace afterglow::fix
