#pragma once

#include "rewrites/row_flow.h"

namespace afterglow::facts {

/// The Site is the Expand.
struct DistinctCounts : Site {
  const model::Operator* last = nullptr;  ///< The aggregate that gives the counts.
  std::int64_t values = 0;
  std::int64_t groups = 0;
};

struct AllDistinctCounts : PricedRows<DistinctCounts> {
  explicit AllDistinctCounts(const Facts& facts);
};

}  // namespace afterglow::facts
