#pragma once

#include <string>
#include <vector>

#include "afterglow/facts/joins.h"
#include "rewrites/row_flow.h"

namespace afterglow::facts {

/// The Site is a partial aggregate, most of whose keys describe the rows of one joined table.
struct WideGroup : Site {
  const JoinFacts* join = nullptr;
  plan::Side described = plan::Side::kRight;  ///< The side with that table.
  std::vector<std::string> narrow_keys;       ///< The join's keys, and the aggregate's other keys.
  std::size_t wide_keys = 0;
  double groups = 0;  ///< About how many the narrow keys make.
};

struct WideGroups : PricedRows<WideGroup> {
  explicit WideGroups(const Facts& facts);
};

}  // namespace afterglow::facts
