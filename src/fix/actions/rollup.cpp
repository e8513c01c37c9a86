// Takes the finest totals of a ROLLUP or a CUBE first, so that only they are copied for each level.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "actions/actions.h"
#include "actions/totals.h"
#include "actions/two_phases.h"
#include "afterglow/plan/grouping_sets.h"

namespace afterglow::fix {

bool aggregate_first(Rewrite& rewrite) {
  const model::Operator* op = rewrite.op();
  if (op == nullptr) return false;
  const plan::TypedPlan& plan = rewrite.plan();
  const std::optional<plan::GroupingSets> sets = plan::grouping_sets_of(plan, *op);
  if (!sets || sets->kind.empty() || is_step_of_distinct(plan, *op)) return false;

  const model::Operator& input = *plan.input(*sets->expand);
  const bool computes = plan.project(input) != nullptr && input.children.size() == 1;
  const Rows rows = rewrite.rows_of(computes ? plan.at(input.children[0]) : input,
                                    fmt::format("the input of the {}", sets->kind));
  const plan::Scope scope = through_project(plan, input, rows.scope);
  TwoPhases phases(rewrite, "", false);
  for (const std::string& function : plan.aggregate(*op)->functions) {
    const std::optional<plan::AggregateCall> call = plan::resolve_aggregate(function, scope);
    if (!call || !phases.add(*call)) return false;
  }
  Select finest{.from = {rows.name}, .aggregates = phases.before};
  Select levels{.aggregates = phases.after, .grouping = sets->kind};
  std::set<std::string> names;
  for (const std::string& text : sets->keys) {
    const std::optional<plan::Term> key = plan::resolve(plan.expression(text), scope);
    if (!key || key->columns().empty()) return false;
    const std::string sql = rewrite.sql(*key);
    const std::string name = key->is_column() ? "" : fmt::format("key_{}", names.size() + 1);
    if (!names.insert(sql).second) return false;
    finest.group_by.push_back({sql, name});
    levels.group_by.push_back({name.empty() ? sql : name});
  }
  if (phases.after.empty()) return false;
  levels.from = {rewrite.define("finest_totals", {finest})};
  rewrite.comment("Rename the result's columns to match your query.");
  rewrite.replace(
      *plan.above(*op, {plan::Kind::kShuffle, plan::Kind::kShuffleRead, plan::Kind::kSort}),
      rewrite.define("totals", {levels}), with_filters("the " + sets->kind, rows.restated));
  return true;
}

}  // namespace afterglow::fix
