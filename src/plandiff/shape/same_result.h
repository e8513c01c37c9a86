#pragma once

#include <string>
#include <vector>

#include "afterglow/plan/typed_plan.h"

namespace afterglow::plandiff {

/// For each operator, a text that is the same for subtrees that compute the same rows. Spark runs
/// such subtrees once, but an adaptive plan does not show that until it has run.
std::vector<std::string> same_result_keys(const plan::TypedPlan& plan);

/// Whether a plan that ran has identical exchanges and reuses none, as with
/// spark.sql.exchange.reuse switched off.
bool ran_without_reuse(const plan::TypedPlan& plan);

}  // namespace afterglow::plandiff
