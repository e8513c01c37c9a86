#pragma once

#include <vector>

#include "match/selects.h"

namespace afterglow::source {

/// The expressions of GROUP BY, with those that a position or an alias stands for.
std::vector<Range> group_keys_of(const SelectView& view);

/// Where the same tokens stand as a whole expression, outside the aggregate functions.
std::vector<Range> repeats_of(const SelectView& view, Range expression);

}  // namespace afterglow::source
