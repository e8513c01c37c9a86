#pragma once

#include "afterglow/plan/grouping_sets.h"
#include "rewrites/row_flow.h"

namespace afterglow::facts {

/// The Site is the first aggregate of the sets.
struct Rollup : Site, plan::GroupingSets {
  std::int64_t input_rows = 0;
  double groups = 0;  ///< About how many there are by all keys.
};

struct Rollups : PricedRows<Rollup> {
  explicit Rollups(const Facts& facts);
};

}  // namespace afterglow::facts
