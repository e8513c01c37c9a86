#include "actions/totals.h"

#include <fmt/format.h>

#include <algorithm>

#include "afterglow/base/text.h"

namespace afterglow::fix {

std::string aggregate_sql(Rewrite& rewrite, const plan::AggregateCall& call,
                          std::span<const std::string> aliases) {
  const std::string argument = call.argument ? rewrite.sql(*call.argument, aliases) : "*";
  if (!call.filter) return fmt::format("{}({})", call.function, argument);
  return fmt::format("{}(CASE WHEN {} THEN {} END)", call.function,
                     rewrite.sql(*call.filter, aliases), call.argument ? argument : "1");
}

std::string result_name(const plan::AggregateCall& call, const std::vector<Named>& taken) {
  const std::vector<plan::Term> columns =
      call.argument ? call.argument->columns() : std::vector<plan::Term>();
  const std::string base = call.function + "_" + (columns.empty() ? "rows" : columns[0].name);
  std::string name = identifier(base);
  for (int number = 2; std::ranges::find(taken, name, &Named::name) != taken.end(); ++number) {
    name = identifier(fmt::format("{}_{}", base, number));
  }
  return name;
}

std::optional<std::vector<plan::Term>> add_group_keys(Rewrite& rewrite,
                                                      const plan::Aggregate& aggregate,
                                                      const plan::Scope& scope,
                                                      std::span<const std::string> aliases,
                                                      std::vector<Named>& keys) {
  std::vector<plan::Term> terms;
  for (const std::string& text : aggregate.keys) {
    const plan::Expression& given = rewrite.plan().expression(text);
    const std::optional<plan::Term> key = plan::resolve(given, scope);
    // GROUP BY takes a bare number for a position.
    if (!key || key->columns().empty()) return std::nullopt;
    const bool named =
        given.kind == plan::ExpressionKind::kAttribute && !is_internal_column(given.name);
    const bool bare = key->is_column() && (!named || key->name == given.name);
    const std::string name =
        named ? identifier(given.name) : fmt::format("key_{}", keys.size() + 1);
    keys.push_back({rewrite.sql(*key, aliases), bare ? "" : name});
    terms.push_back(*key);
  }
  return terms;
}

void replace_join_and_totals(Rewrite& rewrite, const model::Operator& partial,
                             const std::string& name) {
  using enum plan::Kind;
  rewrite.comment("Rename the result's columns to match your query.");
  rewrite.replace(*rewrite.plan().above(partial, {kShuffle, kShuffleRead, kSort}), name,
                  "the join and its aggregate");
}

bool is_step_of_distinct(const plan::TypedPlan& plan, const model::Operator& partial) {
  using enum plan::Kind;
  const model::Operator* next = plan.above(partial, {kShuffle, kShuffleRead, kSort});
  const plan::Aggregate* merging = next != nullptr ? plan.aggregate(*next) : nullptr;
  // Databricks calls its last step finalmerge.
  return merging == nullptr || contains(next->text, "[merge_") ||
         merging->functions.size() != plan.aggregate(partial)->functions.size();
}

}  // namespace afterglow::fix
