#pragma once

#include <vector>

#include "match/selects.h"

namespace afterglow::source {

/// The expressions of GROUP BY, with those that a position or an alias stands for.
std::vector<Range> group_keys_of(const ResolvedSelect& select);

/// Where the same tokens stand as a whole expression, outside the aggregate functions.
std::vector<Range> repeats_of(const ResolvedSelect& select, Range expression);

}  // namespace afterglow::source
