#pragma once

#include <vector>

#include "match/query_match.h"

namespace afterglow::source {

struct SqlJoins {
  std::vector<int> nodes;  ///< Joins, or scalar subqueries, that tie.
  bool is_exact = false;   ///< They name every key of the plan's join.
};

/// The places in SQL that fit a join of the plan best.
SqlJoins sql_joins_of(const QueryMatch& match, const model::Operator& op);

/// Whether the join only tests its left rows: a semi, an anti or an existence join.
bool is_semi_or_anti(const plan::Join& join);

/// How well the constants of a SELECT's terms agree with those at and below an operator: more is
/// better. With `item`, only the terms on that relation alone count.
int constant_agreement(const QueryMatch& match, int block, const model::Operator& op,
                       int item = -1);

}  // namespace afterglow::source
