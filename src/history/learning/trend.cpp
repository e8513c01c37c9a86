#include "trend.h"

#include <algorithm>
#include <cmath>

#include "afterglow/base/statistics.h"

namespace afterglow::history {
namespace {

constexpr std::size_t kLeastRunsForTrend = 4;
constexpr double kFurthestWarningMs = 90 * kDayMs;
/// A trend is carried no further than this many times the time for which it was seen.
constexpr double kMostReach = 8;

/// Theil and Sen's line, which a few odd nights do not move.
struct TrendLine {
  double now = 0;
  double slope = 0;

  explicit TrendLine(const std::vector<TrendPoint>& points) {
    std::vector<double> slopes;
    for (std::size_t i = 0; i < points.size(); ++i) {
      for (std::size_t j = i + 1; j < points.size(); ++j) {
        if (points[j].time > points[i].time)
          slopes.push_back((points[j].value - points[i].value) / (points[j].time - points[i].time));
      }
    }
    slope = median(std::move(slopes));
    std::vector<double> levels;
    levels.reserve(points.size());
    for (const TrendPoint& point : points) levels.push_back(point.value - slope * point.time);
    now = median(std::move(levels));
  }
};

/// Mann and Kendall's test: values in a random order rise this steadily in one case of forty.
bool rises_steadily(const std::vector<TrendPoint>& points) {
  constexpr double kOneInForty = 1.96;
  double score = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    for (std::size_t j = i + 1; j < points.size(); ++j) {
      if (points[j].value != points[i].value) score += points[j].value > points[i].value ? 1 : -1;
    }
  }
  const double count = points.size();
  return score > kOneInForty * std::sqrt(count * (count - 1) * (2 * count + 5) / 18);
}

}  // namespace

std::optional<double> time_to_reach(const std::vector<TrendPoint>& points, double limit) {
  constexpr double kLargerRuns = 0.8;
  if (points.size() < kLeastRunsForTrend || !rises_steadily(points)) return std::nullopt;
  std::vector<TrendPoint> logarithms = points;
  for (TrendPoint& point : logarithms) point.value = std::log(std::max(1.0, point.value));
  const TrendLine straight(points);
  const TrendLine curved(logarithms);
  std::vector<double> off_straight;
  std::vector<double> off_curved;
  for (const TrendPoint& point : points) {
    off_straight.push_back(point.value / std::max(1.0, straight.now + straight.slope * point.time));
    off_curved.push_back(point.value / std::exp(curved.now + curved.slope * point.time));
  }
  const auto error = [](const std::vector<double>& factors) {
    double sum = 0;
    for (const double factor : factors) sum += std::abs(factor - 1);
    return sum;
  };
  const bool curves = error(off_curved) < error(off_straight) / 2;
  const double trend_limit =
      limit / std::max(1.0, quantile(curves ? off_curved : off_straight, kLargerRuns));
  const std::optional<double> ms = curves ? ratio(std::log(trend_limit) - curved.now, curved.slope)
                                          : ratio(trend_limit - straight.now, straight.slope);
  if (!ms || *ms > std::min(kFurthestWarningMs, -kMostReach * points.front().time))
    return std::nullopt;
  return std::max(0.0, *ms);
}

}  // namespace afterglow::history
