#pragma once

#include "afterglow/facts/joins.h"
#include "rewrites/row_flow.h"

namespace afterglow::facts {

struct RepeatedKeys : JoinFacts {
  plan::Side side = plan::Side::kLeft;  ///< The one that repeats them.
};

struct AllRepeatedKeys : PricedRows<RepeatedKeys> {
  explicit AllRepeatedKeys(const Facts& facts);
};

}  // namespace afterglow::facts
