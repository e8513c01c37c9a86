#pragma once

#include <optional>
#include <string>
#include <vector>

#include "patch/sql/editor.h"

// What the patches have in common that serve several SELECTs with one pass over their FROM.

namespace afterglow::source {

/// Whether both have the same FROM and joins, and nothing that depends on the order of the rows.
bool can_share_pass(const ResolvedSelect& first, const ResolvedSelect& other);

/// Whether each aggregate function is one that skips a NULL argument, and has no FILTER.
bool has_plain_functions(const ResolvedSelect& select);

/// The terms of WHERE that all branches have, and the others of each. A term that names a column
/// of an outer query is neither.
struct BranchFilters {
  std::vector<const SqlTerm*> common;  ///< Of the first.
  std::vector<std::vector<const SqlTerm*>> own;
  std::vector<std::string> tests;  ///< Each one's own as SQL; empty if it has none.

  BranchFilters(const SqlEditor& editor, const std::vector<const ResolvedSelect*>& branches);

  /// What a row must meet to serve any branch; empty if every row serves one.
  std::string any(const SqlEditor& editor, const std::string& line) const;
  /// A function of one branch, for the rows of that branch alone.
  std::string total(const SqlEditor& editor, std::size_t branch, const AggregateCall& call) const;
  /// The FROM and WHERE of the one pass, on lines that end in a bare line feed.
  std::string from_where(const SqlEditor& editor) const;
};

/// Makes the SELECT, and all others with its FROM and keys, read their totals from one shared
/// query. Nothing if there is no other. `aggregate` is the SELECT's own in the plan.
std::optional<Edits> merge_keyed_totals(const Target& target, const model::Operator& aggregate,
                                        int block);

/// A query that Spark computes once, however many uses it has.
std::string computed_once(const SqlEditor& editor, const std::string& query,
                          const std::string& alias);
/// Throws Refusal if this Spark, or a use of the node, does not allow that.
void require_computed_once(const Target& target, int node);

}  // namespace afterglow::source
