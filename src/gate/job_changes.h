#pragma once

#include <vector>

#include "afterglow/gate/gate.h"

// Changes that only the queries of a job show together.

namespace afterglow::gate {

/// It writes nothing, and only counts rows or shows a few.
bool only_counts_or_shows(const Query& query);

/// Adds what one query does not show: a lost cache, and actions that compute the same data again.
void add_job_changes(std::vector<QueryResult>& queries);

}  // namespace afterglow::gate
