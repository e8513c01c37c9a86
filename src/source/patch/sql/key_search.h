#pragma once

#include <optional>
#include <string>

#include "match/query_match.h"

namespace afterglow::source {

/// A column of a relation in FROM. Without `item`, the one column of the SELECT itself.
struct KeyColumn {
  int block = 0;
  int item = -1;
  std::string name;

  bool operator==(const KeyColumn&) const = default;
};

/// The column of the `small` relation that must have the value of this one, or else its row is
/// lost. Equalities, group keys and the only uses of subqueries must lead from the one to the
/// other.
std::optional<KeyColumn> find_small_key(const QueryMatch& match, const model::Operator& small,
                                        const KeyColumn& key);

/// The tables that a node reads, in its subqueries too.
Words table_names_below(const Flow& flow, int node);

}  // namespace afterglow::source
