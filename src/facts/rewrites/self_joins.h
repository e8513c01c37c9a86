#pragma once

#include "afterglow/facts/joins.h"
#include "rewrites/row_flow.h"

namespace afterglow::facts {

/// A table joined to itself on its keys, where one more column differs.
struct SelfJoin : JoinFacts {
  double groups = 0;  ///< About how many keys there are.
};

struct SelfJoins : PricedRows<SelfJoin> {
  explicit SelfJoins(const Facts& facts);
};

}  // namespace afterglow::facts
