#pragma once

#include <string_view>

#include "afterglow/plan/views.h"

// An aggregate can be split if it can be computed by finer keys first, and then from those results.

namespace afterglow::plan {

/// Whether this is the name of such a function: "sum", "count", "min", "max" or "avg".
bool is_splittable_function(std::string_view name);

/// For one function of a partial aggregate: "partial_sum(a#1)". False for DISTINCT.
bool can_be_split(std::string_view partial_call);

/// False for a final aggregate.
bool can_be_split(const Aggregate& aggregate);

}  // namespace afterglow::plan
