#pragma once

#include <optional>
#include <vector>

namespace afterglow::history {

inline constexpr double kDayMs = 86'400'000;

struct TrendPoint {
  double time = 0;  ///< Since the current run started, so never positive.
  double value = 0;
};

/// When the larger runs reach the limit: along a line, or by a steady share if that fits clearly
/// better. Nothing if the values do not rise, or it is too far off to tell.
std::optional<double> time_to_reach(const std::vector<TrendPoint>& points, double limit);

}  // namespace afterglow::history
