#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "afterglow/base/pairing.h"
#include "afterglow/plandiff/change.h"
#include "afterglow/plandiff/table_renames.h"

namespace afterglow::plandiff {

/// A shape as a tree, whose tables go by the names that they have in the newer version.
class Tree {
 public:
  Tree(const Shape& shape, TableRenames renames);

  const Shape& shape() const { return *shape_; }
  std::size_t size() const { return shape_->size(); }
  const Step& operator[](std::size_t step) const { return (*shape_)[step]; }
  template <class Type>
  const Type& get(std::size_t step) const {
    return std::get<Type>((*this)[step].detail);
  }
  /// The steps of one type, in an order that does not depend on the order in the plan.
  template <class Type>
  std::vector<std::size_t> all() const {
    std::vector<std::size_t> steps;
    for (const std::size_t step : sorted_) {
      if ((*this)[step].template as<Type>() != nullptr) steps.push_back(step);
    }
    return steps;
  }

  std::optional<std::size_t> parent(std::size_t step) const { return parents_[step]; }
  const std::vector<std::size_t>& children(std::size_t step) const { return children_[step]; }
  const std::string& line(std::size_t step) const { return lines_[step]; }
  /// The step's line, with those of the shuffles that feed it.
  std::vector<std::string> excerpt(std::size_t step) const;

  const std::string& table(const std::string& name) const { return renames_.table(name); }
  Names tables(const Names& names) const { return renames_.tables(names); }
  Names keys(const Names& keys) const { return renames_.keys(keys); }
  /// The tables that are read at or below a step.
  Names inputs(std::size_t step) const;

  /// The nearest step of this type above a step.
  template <class Type>
  std::optional<std::size_t> above(std::size_t step) const {
    std::optional<std::size_t> at = parent(step);
    while (at && (*this)[*at].template as<Type>() == nullptr) at = parent(*at);
    return at;
  }

  /// Marks the shuffles that Spark placed because of this step: those that feed it and those that
  /// restore a partitioning above it.
  void explain_shuffles_around(std::size_t step);
  /// Marks the nearest shuffle below a step, even if the query asked for it.
  void explain_shuffle_below(std::size_t step);
  void explain(std::size_t step) { explained_.insert(step); }
  bool explained(std::size_t step) const { return explained_.contains(step); }

 private:
  const Shape* shape_;
  TableRenames renames_;
  std::vector<std::string> lines_;
  std::vector<std::size_t> sorted_;
  std::vector<std::optional<std::size_t>> parents_;
  std::vector<std::vector<std::size_t>> children_;
  std::set<std::size_t> explained_;
  std::set<std::size_t> climbed_;
};

/// What the newer version computes that the older did not. Names play no part, and nothing counts
/// as new if the older version does not describe its result.
struct ResultGrowth {
  bool known = false;
  bool wider = false;  ///< It gives more columns, or computes more metrics.
  Names metrics;
  Names tables;
};

ResultGrowth result_growth(const Tree& before, const Tree& after);

/// Two versions of a query, and the changes found so far.
struct Comparison {
  Tree before;
  Tree after;
  std::vector<Change> changes;
  ResultGrowth growth;
  const SharedCaches* caches = nullptr;
  /// The tables of a join or window that got better. Its rewrite may read and shuffle them more.
  Names improved;
  bool spreads_result = false;      ///< It no longer ends in one partition.
  std::set<std::size_t> new_joins;  ///< In `after`.

  const Tree& tree(Version version) const { return version == Version::kBefore ? before : after; }
  template <class Type>
  Pairing pairing() const {
    return {before.all<Type>(), after.all<Type>()};
  }
};

/// " of sales and stores"; empty without tables.
std::string of_tables(const Names& tables);

void compare_joins(Comparison& comparison);
void compare_udfs(Comparison& comparison);
void compare_windows(Comparison& comparison);
void compare_writes(Comparison& comparison);
/// After those, since it excuses the reads that they need.
void compare_scans(Comparison& comparison);
/// Last, since it leaves out the shuffles that the others explain.
void compare_shuffles(Comparison& comparison);

}  // namespace afterglow::plandiff
