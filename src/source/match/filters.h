#pragma once

#include <string>
#include <vector>

#include "afterglow/fix/action.h"
#include "match/query_match.h"

namespace afterglow::source {

/// Where the code filters one column of one read.
struct FilterSite {
  std::vector<int> path;                     ///< From the read up to the last of those filters.
  std::vector<const Predicate*> predicates;  ///< On the column, or on one that is made from it.
  /// They have the very constants of the plan, so what follows from the plan's holds for these.
  bool proves_plan = false;
};

/// One for each read that may be the scan; only those that prove the plan, if any does.
std::vector<FilterSite> filter_sites(const QueryMatch& match, const model::Operator& scan,
                                     const std::string& column);

/// The columns that the filters of a scan name, without the filters that Spark infers.
Words filtered_columns(const facts::Query& query, const model::Operator& scan);

/// The column whose filter an action adds to or rewords.
std::string filtered_column(const fix::Action& action);

}  // namespace afterglow::source
