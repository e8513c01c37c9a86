#pragma once

#include "rewrites/row_flow.h"

namespace afterglow::facts {

/// The Site is the window.
struct WindowTotal : Site {
  const model::Operator* shuffle = nullptr;
  const model::Operator* distinct = nullptr;  ///< Null unless one row of each partition is kept.
  double groups = 0;
};

struct WindowTotals : PricedRows<WindowTotal> {
  explicit WindowTotals(const Facts& facts);
};

}  // namespace afterglow::facts
