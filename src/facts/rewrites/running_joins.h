#pragma once

#include "afterglow/facts/joins.h"
#include "afterglow/plan/running_totals.h"
#include "rewrites/row_flow.h"

namespace afterglow::facts {

struct RunningJoin : JoinFacts {
  plan::RunningTotals totals;
};

struct RunningJoins : PricedRows<RunningJoin> {
  explicit RunningJoins(const Facts& facts);
};

}  // namespace afterglow::facts
