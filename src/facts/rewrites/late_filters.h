#pragma once

#include <cstdint>
#include <vector>

#include "afterglow/facts/joins.h"
#include "afterglow/plan/key_flow.h"
#include "rewrites/row_flow.h"

namespace afterglow::facts {

/// A scan whose rows a later join drops. The Site is the scan.
struct LateFilter : Site {
  const JoinFacts* join = nullptr;
  const model::Operator* source = nullptr;    ///< The small relation that has the wanted keys.
  const model::Operator* filtered = nullptr;  ///< The scan, after its own filters.
  std::vector<std::string> columns;           ///< The scan's, that are tested.
  std::int64_t reached_rows = 0;              ///< The most that its rows become before `join`.
  bool measured = false;                      ///< `share` is from a join with `source`.
  double share = 1;                           ///< Of the scan's rows that have a wanted key.
  double kept_share = 1;                      ///< The same, after the filters that shrink `source`.
  double source_ms = 0;                       ///< To compute and broadcast `source` once more.
  double look_up_ms = 0;                      ///< For each row of the scan.
  double saved_ms = 0;                        ///< Beyond what the filters before it save.

  plan::KeyFilter places() const { return {op, join->op, source}; }
};

using ChosenFilters = PricedRows<LateFilter>;

/// For each query, the filters that are worth their cost, the best first.
struct LateFilters : ChosenFilters {
  explicit LateFilters(const Facts& facts);
};

}  // namespace afterglow::facts
