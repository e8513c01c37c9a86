#pragma once

#include "patch/sql/editor.h"

namespace afterglow::source {

/// Splits each aggregate function of the editor's SELECT into one that `first` takes, and one that
/// merges its results. With `is_padded`, an outer join between the two adds rows of NULLs.
void split_totals(SqlEditor& editor, FirstStep& first, bool is_padded);

}  // namespace afterglow::source
