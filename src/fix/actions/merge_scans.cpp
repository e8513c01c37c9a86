// Serves several branches of one query, which read the same tables, with one scan of each.

#include <fmt/format.h>

#include <algorithm>

#include "actions/actions.h"
#include "actions/joined_tables.h"
#include "actions/totals.h"
#include "afterglow/base/text.h"

namespace afterglow::fix {
namespace {

using model::Operator;
using plan::Term;

/// The rows that any branch wants, and the test that tells each branch's own among them.
struct SharedScan {
  Select select;
  std::vector<std::string> aliases;  ///< None for one table.
  std::vector<std::optional<Term>> own;
};

bool reads_same_tables(const plan::TypedPlan& plan, const plan::SelectFromWhere& a,
                       const plan::SelectFromWhere& b) {
  return std::ranges::equal(a.scans, b.scans, [&](const Operator* left, const Operator* right) {
    const plan::Scan& one = *plan.scan(*left);
    const plan::Scan& other = *plan.scan(*right);
    return one.name == other.name && one.locations == other.locations &&
           one.format == other.format && one.paths == other.paths &&
           (!one.table.empty() || !one.truncated.path);
  });
}

std::optional<SharedScan> share_scan(Rewrite& rewrite,
                                     const std::vector<plan::SelectFromWhere>& branches) {
  std::vector<std::vector<Term>> conjuncts;
  for (const plan::SelectFromWhere& branch : branches) {
    if (!reads_same_tables(rewrite.plan(), branch, branches[0])) return std::nullopt;
    conjuncts.push_back(without_implied(branch.conjuncts));
  }
  const auto is_common = [&](const Term& term) {
    return std::ranges::all_of(conjuncts, [&](const std::vector<Term>& terms) {
      return std::ranges::find(terms, term) != terms.end();
    });
  };
  std::vector<Term> common;
  std::ranges::copy_if(conjuncts[0], std::back_inserter(common), is_common);
  SharedScan shared;
  std::vector<Term> wanted;
  for (const std::vector<Term>& terms : conjuncts) {
    std::vector<Term> own;
    std::ranges::copy_if(terms, std::back_inserter(own), std::not_fn(is_common));
    for (const Term& term : terms) rewrite.require_no_error(term);
    if (!own.empty()) wanted.push_back(all_of(own));
    shared.own.push_back(own.empty() ? std::nullopt : std::optional(wanted.back()));
  }
  if (!join_tables(rewrite, branches[0].scans, common, shared.select, shared.aliases)) {
    return std::nullopt;
  }
  if (wanted.size() == branches.size()) common.push_back(any_of(wanted));
  if (!common.empty()) shared.select.where = rewrite.sql(all_of(common), shared.aliases);
  return shared;
}

std::optional<std::vector<Named>> keys_of(Rewrite& rewrite, const plan::Aggregate& aggregate,
                                          const plan::SelectFromWhere& branch,
                                          const SharedScan& shared) {
  std::vector<Named> keys;
  for (const std::string& text : aggregate.keys) {
    const std::optional<Term> key = plan::resolve(rewrite.plan().expression(text), branch.scope());
    if (!key || key->columns().empty()) return std::nullopt;
    rewrite.require_no_error(*key);
    keys.push_back({rewrite.sql(*key, shared.aliases),
                    key->is_column() ? "" : fmt::format("key_{}", keys.size() + 1)});
  }
  return keys;
}

bool merge_totals(Rewrite& rewrite, const std::vector<const Operator*>& aggregates,
                  const std::vector<plan::SelectFromWhere>& branches, SharedScan& shared) {
  for (std::size_t i = 0; i < aggregates.size(); ++i) {
    const plan::Aggregate& aggregate = *rewrite.plan().aggregate(*aggregates[i]);
    const std::optional<std::vector<Named>> keys = keys_of(rewrite, aggregate, branches[i], shared);
    if (!aggregate.partial || aggregate.truncated || !keys ||
        is_step_of_distinct(rewrite.plan(), *aggregates[i]) ||
        (i > 0 &&
         !std::ranges::equal(*keys, shared.select.group_by, {}, &Named::sql, &Named::sql))) {
      return false;
    }
    if (i == 0) shared.select.group_by = *keys;
    // A group that one branch lacks has a row here all the same.
    if (!keys->empty()) {
      shared.select.aggregates.push_back(
          {aggregate_sql(rewrite, {"count", {}, shared.own[i]}, shared.aliases),
           fmt::format("q{}_rows", i + 1)});
    }
    std::vector<Named> of_branch;
    for (const std::string& function : aggregate.functions) {
      std::optional<plan::AggregateCall> call =
          plan::resolve_aggregate(function, branches[i].scope());
      if (!call) return false;
      if (call->argument) rewrite.require_no_error(*call->argument);
      if (const std::optional<Term>& own = shared.own[i]) {
        call->filter = call->filter ? all_of({*own, *call->filter}) : *own;
      }
      of_branch.push_back({"", result_name(*call, of_branch)});
      const std::string name = replace_all(of_branch.back().name, "`", "");
      shared.select.aggregates.push_back({aggregate_sql(rewrite, *call, shared.aliases),
                                          identifier(fmt::format("q{}_{}", i + 1, name))});
    }
  }
  rewrite.define("totals", {shared.select});
  rewrite.require(fmt::format(
      "The query takes each total from its column in the new query, instead of from a scan of its "
      "own{}.",
      shared.select.group_by.empty() ? ""
                                     : ", and only from the rows where its branch's count "
                                       "(q1_rows, q2_rows and so on) is above 0"));
  if (!shared.select.group_by.empty()) {
    rewrite.action().notes.emplace_back(
        "Read the totals once, or cache them: each further use scans the table again.");
  }
  return true;
}

/// Each row is given once for each branch that wants it, so the branches may overlap.
bool merge_union(Rewrite& rewrite, const std::vector<const Operator*>& inputs,
                 const std::vector<plan::SelectFromWhere>& branches, SharedScan& shared) {
  const Operator* united = rewrite.plan().consumer(*inputs[0]);
  const auto is_input = [&](const Operator* input) {
    return rewrite.plan().consumer(*input) == united;
  };
  if (united == nullptr || rewrite.plan().kind(*united) != plan::Kind::kUnion ||
      united->children.size() != inputs.size() || !std::ranges::all_of(inputs, is_input)) {
    return false;
  }
  const std::vector<plan::SelectFromWhere::Column>& named = branches[0].columns;
  std::vector<Term> copies;
  for (std::size_t i = 0; i < branches.size(); ++i) {
    if (named.empty() || branches[i].columns.size() != named.size()) return false;
    std::vector<Term> fields;
    for (std::size_t column = 0; column < named.size(); ++column) {
      fields.push_back(constant(named[column].attribute.name, plan::DataType::kString));
      fields.push_back(branches[i].columns[column].value);
      rewrite.require_no_error(fields.back());
    }
    const Term row = call("named_struct", std::move(fields));
    const std::optional<Term>& own = shared.own[i];
    copies.push_back(own ? operation("CASE", {*own, row}) : row);
  }
  shared.select.columns = {
      {rewrite.sql(call("explode", {call("array", copies)}), shared.aliases), "_row"}};
  const std::string rows = rewrite.define("copies", {shared.select});
  const std::string name = rewrite.define(
      "united", {{.from = {rows}, .where = "_row IS NOT NULL", .columns = {{"_row.*"}}}});
  rewrite.replace(*united, name, "the union");
  rewrite.action().moves_rows = true;
  return true;
}

}  // namespace

bool merge_scans(Rewrite& rewrite) {
  const std::vector<const Operator*> tops = rewrite.ops("branches");
  if (tops.size() < 2) return false;
  const plan::TypedPlan& plan = rewrite.plan();
  const bool totals = plan.aggregate(*tops[0]) != nullptr;
  std::vector<plan::SelectFromWhere> branches;
  for (const Operator* top : tops) {
    if (totals != (plan.aggregate(*top) != nullptr) || (totals && top->children.size() != 1)) {
      return false;
    }
    auto branch = plan::as_select(plan, totals ? plan.at(top->children[0]) : *top);
    if (!branch) return false;
    branches.push_back(std::move(*branch));
  }
  std::optional<SharedScan> shared = share_scan(rewrite, branches);
  if (!shared) return false;
  return totals ? merge_totals(rewrite, tops, branches, *shared)
                : merge_union(rewrite, tops, branches, *shared);
}

}  // namespace afterglow::fix
