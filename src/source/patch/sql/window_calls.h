#pragma once

#include <vector>

#include "match/selects.h"

namespace afterglow::source {

/// `function(...) OVER (...)`, or `OVER name`.
struct WindowCall {
  Range range;
  Range function;           ///< With its FILTER.
  std::vector<Range> keys;  ///< Of PARTITION BY; none if it has none, or they could not be read.
  bool is_total = false;    ///< An aggregate function, and the window has nothing but those keys.
};

/// Those of the SELECT itself, in any clause.
std::vector<WindowCall> window_calls_of(const ResolvedSelect& select);

}  // namespace afterglow::source
