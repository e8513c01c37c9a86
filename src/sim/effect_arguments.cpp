#include <algorithm>
#include <cmath>

#include "effect_models.h"

namespace afterglow::sim {

std::optional<double> argument(const Effect& effect, const std::string& name) {
  constexpr double kLargest = 1e18;
  const auto found = effect.arguments.find(name);
  if (found == effect.arguments.end() || std::isnan(found->second)) return std::nullopt;
  return std::clamp(found->second, -kLargest, kLargest);
}

std::optional<int> count_argument(const Effect& effect, const std::string& name) {
  constexpr double kMost = 1'000'000;
  const std::optional<double> value = argument(effect, name);
  if (!value) return std::nullopt;
  return static_cast<int>(std::clamp(std::round(*value), 1.0, kMost));
}

double share_argument(const Effect& effect, const std::string& name, double absent) {
  return std::clamp(argument(effect, name).value_or(absent), 0.0, 1.0);
}

Estimate cut_arguments(const Effect& effect) {
  const auto share = [&](const std::string& name, double absent) {
    return std::clamp(argument(effect, name).value_or(absent), -1000.0, 1.0);
  };
  const double low = std::min(share("cut_low", 0), share("cut_high", 0));
  const double high = std::max(share("cut_low", 0), share("cut_high", 0));
  return {low, std::clamp(share("cut", (low + high) / 2), low, high), high};
}

}  // namespace afterglow::sim
