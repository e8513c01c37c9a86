#pragma once

#include "afterglow/plan/typed_plan.h"

namespace afterglow::plan {

/// The first step above `op` whose rows do not depend on how often a row of `op` is repeated: a
/// distinct, a min or max, or a join that only tests. Null if any step before it could tell.
const model::Operator* end_of_repeats(const TypedPlan& plan, const model::Operator& op);

}  // namespace afterglow::plan
