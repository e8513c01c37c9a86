// Moves an aggregate before a join, or puts one in place of a join.

#include <fmt/format.h>

#include <algorithm>

#include "actions/actions.h"
#include "actions/join_sides.h"
#include "actions/totals.h"
#include "actions/two_phases.h"
#include "afterglow/base/text.h"
#include "afterglow/plan/repeats.h"

namespace afterglow::fix {

using model::Operator;
using plan::AggregateCall;
using plan::Term;

bool pre_aggregate(Rewrite& rewrite) {
  const std::optional<JoinSides> join = read_join(rewrite);
  const std::optional<int> side = side_argument(rewrite);
  if (!join || !side || join->keys == 0 || join->gives_left_only()) return false;
  const plan::TypedPlan& plan = rewrite.plan();
  const Operator* next = plan.consumer(*join->op);
  const Operator* outlet = next != nullptr && plan.project(*next) != nullptr ? next : join->op;
  const plan::Scope scope = through_project(plan, *outlet, join->scope);
  outlet = plan.above(*outlet, {plan::Kind::kSort});
  const plan::Aggregate* aggregate = outlet != nullptr ? plan.aggregate(*outlet) : nullptr;
  if (aggregate == nullptr || !aggregate->partial || aggregate->truncated ||
      is_step_of_distinct(plan, *outlet)) {
    return false;
  }

  TwoPhases phases(rewrite, kSideAliases.at(*side) + ".", join->keeps_unmatched(1 - *side));
  for (const std::string& function : aggregate->functions) {
    const std::optional<AggregateCall> call = plan::resolve_aggregate(function, scope);
    if (!call) return false;
    for (const std::optional<Term>& part : {call->argument, call->filter}) {
      if (part && side_of(*part) != side) return false;
    }
    if (!phases.add(*call)) return false;
  }
  std::vector<Named> keys;
  const auto grouped = add_group_keys(rewrite, *aggregate, scope, kSideAliases, keys);
  if (!grouped) return false;
  std::vector<Term> later = join->conjuncts;
  later.insert(later.end(), grouped->begin(), grouped->end());
  Select first{.from = {join->sides.at(*side).name}, .aggregates = phases.before};
  for (const Term& column : all_of(later).columns()) {
    const bool known =
        std::ranges::find(first.group_by, sql_of(column), &Named::sql) != first.group_by.end();
    if (column.relation == *side && !known) first.group_by.push_back({sql_of(column)});
  }
  std::array<Source, 2> sources = {join->source(0), join->source(1)};
  sources.at(*side).name = rewrite.define("partial_totals", {first});
  const std::string on = rewrite.sql(all_of(join->conjuncts), kSideAliases);
  const std::string name = rewrite.define("totals", {{.from = sources[0],
                                                      .joins = {{join->type, sources[1], on}},
                                                      .group_by = keys,
                                                      .aggregates = phases.after}});
  replace_join_and_totals(rewrite, *outlet, name);
  return true;
}

bool deduplicate(Rewrite& rewrite) {
  const Operator* join = rewrite.op();
  const std::optional<int> side = side_argument(rewrite);
  if (join == nullptr || !side || rewrite.plan().join(*join) == nullptr ||
      join->children.size() != 2 || plan::end_of_repeats(rewrite.plan(), *join) == nullptr) {
    return false;
  }
  const plan::TypedPlan& plan = rewrite.plan();
  const Operator& top = plan.at(join->children[*side]);
  // The user's filters and columns stay after it, so a table keeps all that the scan gives.
  const std::optional<plan::SelectFromWhere> select = plan::as_select(plan, top);
  const bool plain = select && select->scans.size() == 1;
  const std::vector<plan::Attribute>* output = plan.output(plain ? *select->scans[0] : top);
  if (output == nullptr || output->empty()) return false;
  const std::string_view role =
      *side == 0 ? "the left side of the join" : "the right side of the join";
  Select distinct{.from = {plain ? rewrite.any_point_of(top, role) : rewrite.subtree(top, role)},
                  .distinct = true};
  for (const plan::Attribute& column : *output) {
    const std::optional<Term> named = rewrite.by_name()(column);
    if (!named || named->type == plan::DataType::kOther ||
        std::ranges::count(*output, column.name, &plan::Attribute::name) > 1) {
      return false;
    }
    distinct.columns.push_back({sql_of(*named)});
  }
  // Spark leaves out of a plan the columns that a query names and then drops.
  rewrite.require(fmt::format("No later step names another column of {}, even to drop it.",
                              distinct.from.name));
  rewrite.comment("Make this change in this query only.");
  rewrite.redefine(distinct.from.name, distinct);
  return true;
}

bool group_self_join(Rewrite& rewrite) {
  const Operator* op = rewrite.op();
  if (op == nullptr || rewrite.plan().join(*op) == nullptr) return false;
  const plan::TypedPlan& plan = rewrite.plan();
  const Operator* consumer = plan.consumer(*op);
  if (consumer == nullptr || plan.project(*consumer) == nullptr ||
      plan::end_of_repeats(plan, *op) == nullptr) {
    return false;
  }
  const std::optional<plan::SelectFromWhere> select = plan::as_select(plan, *consumer);
  if (!select || select->scans.size() != 2) return false;
  const plan::Scan& first = *plan.scan(*select->scans[0]);
  const plan::Scan& second = *plan.scan(*select->scans[1]);
  if (first.name != second.name || first.locations != second.locations || first.truncated.path) {
    return false;
  }

  const auto pairs_one_column = [](const Term& term) {
    return term.is("=") && term.arguments[0].is_column() && term.arguments[1].is_column() &&
           term.arguments[0].name == term.arguments[1].name &&
           term.arguments[0].relation != term.arguments[1].relation;
  };
  Select groups;
  std::vector<Term> differing;
  std::vector<Term> filters;
  std::array<std::set<std::string>, 2> filter_texts;
  for (const Term& term : without_implied(select->conjuncts)) {
    if (const std::optional<int> side = side_of(term)) {
      filter_texts.at(*side).insert(sql_of(term));
      if (side == 0) filters.push_back(term);
    } else if (pairs_one_column(term)) {
      groups.group_by.push_back({sql_of(term.arguments[0])});
      filters.push_back(call("isnotnull", {term.arguments[0]}));
    } else if (term.is("NOT") && pairs_one_column(term.arguments[0])) {
      differing.push_back(term.arguments[0].arguments[0]);
    } else {
      return false;
    }
  }
  if (groups.group_by.empty() || differing.size() != 1 || filter_texts[0] != filter_texts[1] ||
      differing[0].type == plan::DataType::kOther) {
    return false;
  }
  Select keys{.where = "_least != _greatest"};
  for (const plan::SelectFromWhere::Column& column : select->columns) {
    const std::string sql = sql_of(column.value);
    if (std::ranges::find(groups.group_by, sql, &Named::sql) == groups.group_by.end()) return false;
    const std::string name = identifier(column.attribute.name);
    keys.columns.push_back({sql, name == sql ? "" : name});
  }
  if (keys.columns.empty()) return false;
  groups.from = {rewrite.table(*select->scans[0])};
  groups.where = rewrite.sql(all_of(filters));
  groups.aggregates = {{sql_of(call("min", differing)), "_least"},
                       {sql_of(call("max", differing)), "_greatest"}};
  keys.from = {rewrite.define("extremes", {groups})};
  rewrite.replace(*consumer, rewrite.define("mixed_keys", {keys}), "the self-join");
  rewrite.action().moves_rows = true;
  return true;
}

}  // namespace afterglow::fix
