#pragma once

#include "changes.h"
#include "executor_set.h"

namespace afterglow::sim {

/// The executors that a scenario runs on.
ExecutorSet plan_executors(const facts::Facts& facts, const ClusterChange& change,
                           RangePoint point);

}  // namespace afterglow::sim
