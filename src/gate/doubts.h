#pragma once

#include <string>
#include <vector>

#include "afterglow/gate/gate.h"

namespace afterglow::gate {

/// Marks as unsure each removed query that the candidate ought to hold: it may have stopped early.
void mark_unsure_removals(std::vector<QueryResult>& queries, const Snapshot& candidate);

/// Why the result cannot be a pass, even without a regression. `baseline` may be null.
std::vector<std::string> doubts_about(const Result& result, const Snapshot* baseline,
                                      const Snapshot& candidate, const Policy& policy);

}  // namespace afterglow::gate
