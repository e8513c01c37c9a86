#pragma once

#include <span>
#include <string>
#include <vector>

#include "rewrite.h"

namespace afterglow::fix {

/// The function as SQL. A filter becomes a NULL argument, which every Spark version takes.
std::string aggregate_sql(Rewrite& rewrite, const plan::AggregateCall& call,
                          std::span<const std::string> aliases = {});

/// "sum_amount", "count_rows"; different from the names already among `taken`.
std::string result_name(const plan::AggregateCall& call, const std::vector<Named>& taken);

/// Adds the aggregate's keys to `keys`, and returns their terms; nothing if one is not understood.
std::optional<std::vector<plan::Term>> add_group_keys(Rewrite& rewrite,
                                                      const plan::Aggregate& aggregate,
                                                      const plan::Scope& scope,
                                                      std::span<const std::string> aliases,
                                                      std::vector<Named>& keys);

/// Says that the definition `name` gives the rows of the aggregate that starts at `partial`.
void replace_join_and_totals(Rewrite& rewrite, const model::Operator& partial,
                             const std::string& name);

/// Whether a partial aggregate is not the user's own, but the first step of a DISTINCT one.
bool is_step_of_distinct(const plan::TypedPlan& plan, const model::Operator& partial);

}  // namespace afterglow::fix
