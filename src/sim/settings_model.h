#pragma once

#include "changes.h"

namespace afterglow::sim {

inline constexpr std::string_view kStaticThreshold = "spark.sql.autoBroadcastJoinThreshold";
inline constexpr std::string_view kAdaptiveThreshold =
    "spark.sql.adaptive.autoBroadcastJoinThreshold";

/// The cores in all, from which Spark works out its task counts.
int cores_after(const Changes& changes);

/// With the stage's data in this many tasks, larger ones may begin to spill, and smaller ones stop.
void adjust_spill(StageEdit& edit, int tasks);

/// The N of "local[N]".
std::optional<int> local_cores(std::string_view master);

/// Adds what checked settings, and the size of the cluster, do. Stages that effects have already
/// changed in the same way are left to those.
void apply_settings(const model::Properties& conf, Changes& changes);

}  // namespace afterglow::sim
