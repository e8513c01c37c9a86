#pragma once

#include "afterglow/plan/typed_plan.h"

namespace afterglow::plan {

/// Whether a window has keys, and each of its functions is taken over a whole partition.
bool takes_whole_partitions(const TypedPlan& plan, const model::Operator& window);

/// The distinct straight after such a window, if it has no columns but the keys and the totals.
const model::Operator* distinct_of_partitions(const TypedPlan& plan, const model::Operator& window);

}  // namespace afterglow::plan
