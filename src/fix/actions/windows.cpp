// Puts an aggregate in place of a window, or a window in place of a self-join.

#include "afterglow/plan/windows.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "actions/actions.h"
#include "actions/join_sides.h"
#include "actions/totals.h"
#include "actions/two_phases.h"
#include "afterglow/base/text.h"
#include "afterglow/plan/running_totals.h"

namespace afterglow::fix {
namespace {

using model::Operator;
using plan::AggregateCall;
using plan::Term;

std::optional<AggregateCall> window_total(std::string_view function, const plan::Scope& scope) {
  const std::size_t end = function.find(" windowspecdefinition(");
  if (end == std::string_view::npos) return std::nullopt;
  std::string_view call = function.substr(0, end);
  // The wrappers of Spark's own shortcut for small decimals.
  for (const std::string_view wrapper : {"MakeDecimal(", "cast(("}) {
    if (call.starts_with(wrapper) && contains(call, "UnscaledValue("))
      call.remove_prefix(wrapper.size());
  }
  return plan::resolve_aggregate(call, scope);
}

/// A window over whole partitions, as the keys and totals of an aggregate.
struct PartitionTotals {
  Rows rows;
  const Operator* input = nullptr;
  std::vector<Term> keys;
  std::vector<Named> totals;
};

std::optional<PartitionTotals> read_totals(Rewrite& rewrite) {
  using enum plan::Kind;
  const Operator* op = rewrite.op();
  if (op == nullptr || !plan::takes_whole_partitions(rewrite.plan(), *op)) return std::nullopt;
  const plan::TypedPlan& plan = rewrite.plan();
  // Spark computes a window's arguments in a Project of its own, which the user's rows lack.
  const Operator& top = plan.below(plan.at(op->children[0]), {kSort, kShuffle, kShuffleRead});
  const bool helper =
      plan.project(top) != nullptr && contains(top.text, " AS _w") && top.children.size() == 1;
  if (helper && !plan::as_select(plan, top)) return std::nullopt;
  PartitionTotals read{rewrite.rows_of(top, "the input of the window"), &top};
  for (const std::string& text : plan.window(*op)->partition_keys) {
    const std::optional<Term> key = plan::resolve(plan.expression(text), read.rows.scope);
    if (!key || key->columns().empty()) return std::nullopt;
    read.keys.push_back(*key);
  }
  for (const std::string& function : plan.window(*op)->functions) {
    const std::optional<AggregateCall> call = window_total(function, read.rows.scope);
    const plan::Expression& alias = plan.expression(function);
    // withColumn would replace a column of the same name.
    const std::vector<Term> given = read.rows.columns.value_or(std::vector<Term>());
    if (!call || alias.kind != plan::ExpressionKind::kAlias ||
        std::ranges::find(given, alias.name, &Term::name) != given.end()) {
      return std::nullopt;
    }
    read.totals.push_back({aggregate_sql(rewrite, *call), is_internal_column(alias.name)
                                                              ? result_name(*call, read.totals)
                                                              : identifier(alias.name)});
  }
  return read;
}

void replace_window(Rewrite& rewrite, const Rows& rows, const std::string& name) {
  rewrite.replace(*rewrite.op(), name, with_filters("the window", rows.restated));
  rewrite.action().moves_rows = true;
}

/// The rows that a self-join reads twice. Term::relation is 1 for a column of the summed side.
struct SelfJoined {
  Select select;
  plan::Scope scope;
};

/// Its tests, but for the null checks that Spark takes from the join's condition.
std::vector<Term> own_tests(const plan::SelectFromWhere& select,
                            const std::set<std::string>& joined) {
  std::vector<Term> tests = without_implied(select.conjuncts);
  std::erase_if(tests, [&](const Term& test) {
    return test.is("isnotnull") && test.arguments[0].is_column() &&
           joined.contains(test.arguments[0].name);
  });
  return tests;
}

std::optional<SelfJoined> read_self_joined(Rewrite& rewrite, const Operator& join,
                                           const plan::RunningTotals& running,
                                           const std::set<std::string>& joined) {
  const plan::TypedPlan& plan = rewrite.plan();
  const Operator& top = plan.at(join.children[static_cast<std::size_t>(running.summed)]);
  const Operator& other = plan.at(join.children[1 - static_cast<std::size_t>(running.summed)]);
  const auto as_table = [&](const Operator& side) {
    std::optional<plan::SelectFromWhere> select = plan::as_select(plan, side);
    return select && select->scans.size() == 1 && keeps_column_names(*select) ? select
                                                                              : std::nullopt;
  };
  const std::array tables = {as_table(other), as_table(top)};
  SelfJoined rows;
  if (tables[0] && tables[1]) {
    const plan::Scan& one = *plan.scan(*tables[0]->scans[0]);
    const std::vector<Term> tests = own_tests(*tables[0], joined);
    if (one.locations == plan.scan(*tables[1]->scans[0])->locations && !one.truncated.path &&
        std::ranges::is_permutation(tests, own_tests(*tables[1], joined))) {
      rows.select.from = {rewrite.table(*tables[1]->scans[0])};
      if (!tests.empty()) rows.select.where = rewrite.sql(all_of(tests));
    }
  }
  if (rows.select.from.name.empty()) {
    rows.select.from = {rewrite.subtree(top, "the rows that are joined to themselves")};
    rewrite.require(fmt::format(
        "Both sides of the join are {}, and any filter on one side alone is applied after the "
        "window, to the rows that get the totals.",
        rows.select.from.name));
    if (!rewrite.require_repeatable(top, rows.select.from.name)) return std::nullopt;
  }
  const std::vector<plan::Attribute> grouped =
      plan::attributes(afterglow::join(plan.aggregate(*running.aggregate)->keys, ", "));
  rows.scope = [tables, grouped, &rewrite, &top, &other,
                named = rewrite.by_name()](const plan::Attribute& column) {
    bool is_summed = rewrite.plan().mentions(top, column);
    // A log does not name an aggregate's results.
    if (is_summed == rewrite.plan().mentions(other, column)) {
      is_summed = std::ranges::count(grouped, column) == 0;
      rewrite.require(
          "The query takes each total from the rows in the range, and groups by columns of the "
          "other side: the log does not name the side of every column.");
    }
    const int side = is_summed ? 1 : 0;
    const std::optional<plan::SelectFromWhere>& table = tables.at(side);
    std::optional<Term> term = table ? table->scope()(column) : named(column);
    if (term) term->relation = side;
    return term;
  };
  return rows;
}

/// Splits the aggregate's functions into those of the window, and those that take its results.
bool split_running_totals(Rewrite& rewrite, const plan::Aggregate& aggregate,
                          const plan::Scope& scope, TwoPhases& phases) {
  return std::ranges::all_of(aggregate.functions, [&](const std::string& function) {
    const std::optional<AggregateCall> call = plan::resolve_aggregate(function, scope);
    if (!call || (call->filter && side_of(*call->filter) != 1)) return false;
    if (!call->argument || side_of(*call->argument) == 1) return phases.add(*call);
    if (call->filter || side_of(*call->argument) != 0 ||
        (call->function != "min" && call->function != "max")) {
      return false;
    }
    phases.after.push_back({aggregate_sql(rewrite, *call), result_name(*call, phases.after)});
    return true;
  });
}

}  // namespace

bool window_to_join(Rewrite& rewrite) {
  const std::optional<PartitionTotals> read = read_totals(rewrite);
  if (!read || !rewrite.require_repeatable(*read->input, read->rows.name)) return false;
  Select totals{.from = {read->rows.name}, .aggregates = read->totals};
  Select joined{.from = {read->rows.name, "l"}, .columns = {{"l.*"}}};
  std::vector<std::string> tests;
  for (const Term& key : read->keys) {
    Term grouped = column_named(fmt::format("_key{}", tests.size() + 1));
    totals.group_by.push_back({rewrite.sql(key), grouped.name});
    grouped.relation = 1;
    tests.push_back(sql_of(operation("<=>", {key, grouped}), kSideAliases));
  }
  for (const Named& total : read->totals) joined.columns.push_back({"r." + total.name});
  joined.joins = {{plan::JoinType::kInner,
                   {rewrite.define("totals", {totals}), "r", true},
                   afterglow::join(tests, " AND ")}};
  replace_window(rewrite, read->rows, rewrite.define("with_totals", {joined}));
  return true;
}

bool window_to_group(Rewrite& rewrite) {
  const std::optional<PartitionTotals> read = read_totals(rewrite);
  if (!read || plan::distinct_of_partitions(rewrite.plan(), *rewrite.op()) == nullptr) return false;
  Select totals{.from = {read->rows.name}, .aggregates = read->totals};
  for (const Term& key : read->keys) {
    totals.group_by.push_back(
        {rewrite.sql(key),
         key.is_column() ? "" : fmt::format("key_{}", totals.group_by.size() + 1)});
  }
  replace_window(rewrite, read->rows, rewrite.define("totals", {totals}));
  return true;
}

/// The totals of each row's frame come first. The query's own aggregate then adds them up, as it
/// did the pairs, so rows with the same keys count as often as before.
bool join_to_window(Rewrite& rewrite) {
  const Operator* op = rewrite.op();
  const auto running = op != nullptr ? plan::as_running_totals(rewrite.plan(), *op) : std::nullopt;
  if (!running || !running->is_self_join || !running->is_exact ||
      running->position.name != running->own_position.name) {
    return false;
  }
  const plan::TypedPlan& plan = rewrite.plan();
  const plan::Join& join = *plan.join(*op);
  const plan::Aggregate& aggregate = *plan.aggregate(*running->aggregate);
  std::set<std::string> joined = {running->position.name};
  std::vector<std::string> keys;
  for (const std::string& text : join.left_keys) {
    const plan::Expression& key = plan.expression(text);
    if (key.kind != plan::ExpressionKind::kAttribute) return false;
    if (joined.insert(key.name).second) keys.push_back(identifier(key.name));
  }
  if (keys.size() != join.left_keys.size() ||
      plan::display(join.left_keys) != plan::display(join.right_keys) ||
      is_step_of_distinct(plan, *running->aggregate)) {
    return false;
  }
  std::optional<SelfJoined> rows = read_self_joined(rewrite, *op, *running, joined);
  if (!rows) return false;
  const plan::Scope scope = through_project(plan, *plan.consumer(*op), rows->scope);
  const bool is_outer = join.type == plan::JoinType::kLeftOuter;
  TwoPhases phases(rewrite, "", is_outer);
  if (!split_running_totals(rewrite, aggregate, scope, phases)) return false;

  const plan::RunningWindow window(*running, keys, identifier(running->position.name), is_outer);
  Select& windowed = rows->select;
  windowed.columns = {{"*"}};
  for (const Named& total : phases.before) {
    windowed.columns.push_back({window.over(total.sql), total.name});
  }
  Select totals{.aggregates = phases.after};
  if (!is_outer) {
    windowed.where = windowed.where.empty()
                         ? window.can_match()
                         : fmt::format("({}) AND {}", windowed.where, window.can_match());
    if (!running->matches_itself()) {
      windowed.columns.push_back({window.over("count(*)"), "_matches"});
      totals.where = "_matches > 0";
    }
  }
  if (!add_group_keys(rewrite, aggregate, scope, {}, totals.group_by)) return false;
  totals.from = {rewrite.define("running", {windowed})};
  replace_join_and_totals(rewrite, *running->aggregate, rewrite.define("totals", {totals}));
  rewrite.action().moves_rows = true;
  return true;
}

}  // namespace afterglow::fix
