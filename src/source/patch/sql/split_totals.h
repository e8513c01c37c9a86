#pragma once

#include "patch/sql/from_list.h"

namespace afterglow::source {

/// Splits each aggregate function of the editor's SELECT into one that `first` takes, and one that
/// merges its results. With `is_outer_side`, an outer join between the two adds rows of NULLs.
void split_totals(SqlEditor& editor, PartialAggregation& first, bool is_outer_side);

}  // namespace afterglow::source
