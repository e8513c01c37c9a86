#pragma once

#include "afterglow/facts/joins.h"
#include "rewrites/row_flow.h"

namespace afterglow::facts {

/// A sort-merge join that adaptive execution would make a shuffled hash join, if it were let.
struct SortedJoin : JoinFacts {
  plan::Side build = plan::Side::kRight;
  double sort_ms = 0;
};

struct SortedJoins : PricedRows<SortedJoin> {
  explicit SortedJoins(const Facts& facts);
};

}  // namespace afterglow::facts
