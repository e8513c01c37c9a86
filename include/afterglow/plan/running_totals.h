#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "afterglow/plan/typed_plan.h"

namespace afterglow::plan {

/// A join on `b.day <= a.day` or the like, whose rows go straight into totals of `b` for each row
/// of `a`.
struct RunningTotals {
  const model::Operator* aggregate = nullptr;  ///< The partial one.
  Side summed = Side::kRight;
  Attribute position;      ///< Of the summed side.
  Attribute own_position;  ///< Of the other.
  /// The least and the greatest `position - own_position` that match; at least one is set.
  std::optional<std::int64_t> low;
  std::optional<std::int64_t> high;
  bool is_exact = true;  ///< Else the bounds hold only if the positions are whole numbers or days.
  bool is_self_join = false;  ///< Both sides read the same tables, and compare the same columns.

  bool matches_itself() const { return low.value_or(0) <= 0 && high.value_or(0) >= 0; }
};

std::optional<RunningTotals> as_running_totals(const TypedPlan& plan, const model::Operator& join);

/// The window, in Spark SQL, whose frame for each row has the rows that the self-join matched it
/// to.
class RunningWindow {
 public:
  /// `keys` and `position` are SQL. An outer join keeps the rows that match nothing.
  RunningWindow(const RunningTotals& totals, std::vector<std::string> keys,
                const std::string& position, bool is_outer);

  /// False for a row with a NULL, which an inner join drops.
  const std::string& can_match() const { return can_match_; }
  /// An aggregate function over the frame. For an outer join, it is NULL where nothing matches.
  std::string over(const std::string& function) const;

 private:
  std::string can_match_;
  std::string spec_;
  std::string guard_;
};

}  // namespace afterglow::plan
