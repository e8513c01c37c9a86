#pragma once

#include <vector>

#include "rewrites/row_flow.h"

namespace afterglow::facts {

/// Parts of one query that have the same steps on the same tables. The Site is the first one's top.
struct RepeatedSubquery : Site {
  std::vector<const model::Operator*> tops;
  bool filters_differ = false;
};

struct RepeatedSubqueries : PricedRows<RepeatedSubquery> {
  explicit RepeatedSubqueries(const Facts& facts);
};

}  // namespace afterglow::facts
