#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "afterglow/base/error.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/gate/checks.h"

namespace afterglow::gate {
namespace {

struct LimitedMeasure {
  enum class Unit : std::uint8_t { kMillis, kBytes, kMoney };

  std::string_view key;
  std::string_view verb;
  double RunTotals::*total;
  Unit unit;
};

constexpr auto kLimitedMeasures = std::to_array<LimitedMeasure>({
    {"wall_time", "The run took", &RunTotals::wall_ms, LimitedMeasure::Unit::kMillis},
    {"task_time", "The run's tasks took", &RunTotals::task_ms, LimitedMeasure::Unit::kMillis},
    {"bytes_read", "The run read", &RunTotals::bytes_read, LimitedMeasure::Unit::kBytes},
    {"shuffle_bytes", "The run shuffled", &RunTotals::shuffle_bytes, LimitedMeasure::Unit::kBytes},
    {"spill_bytes", "The run spilled", &RunTotals::spill_bytes, LimitedMeasure::Unit::kBytes},
    {"cost", "The run cost", &RunTotals::cost, LimitedMeasure::Unit::kMoney},
});

}  // namespace

Limit::Limit(std::string_view key, std::string_view value) {
  using enum LimitedMeasure::Unit;
  measure_ =
      std::ranges::find(kLimitedMeasures, key, &LimitedMeasure::key) - kLimitedMeasures.begin();
  if (measure_ == kLimitedMeasures.size()) {
    Names keys;
    for (const LimitedMeasure& measure : kLimitedMeasures) keys.emplace_back(measure.key);
    throw Error("there is no limit '{}'{}", key, suggestion(key, keys));
  }
  const LimitedMeasure::Unit unit = kLimitedMeasures[measure_].unit;
  const std::optional<double> number = parse_real(value);
  // Without its unit, 30 could be seconds or minutes.
  most_ = number ? (unit == kMoney || *number == 0 ? *number : -1)
          : unit == kMoney
              ? -1
              : static_cast<double>(
                    (unit == kBytes ? parse_bytes(value) : parse_duration(value)).value_or(-1));
  if (most_ < 0 || !std::isfinite(most_)) {
    throw Error("{} takes {}, not '{}'", key,
                unit == kMoney   ? "a number"
                : unit == kBytes ? "a size, such as 10g"
                                 : "a time, such as 30min",
                value);
  }
}

std::string_view Limit::key() const { return kLimitedMeasures[measure_].key; }

std::optional<Change> Limit::check(const RunTotals& totals) const {
  using enum LimitedMeasure::Unit;
  const LimitedMeasure& measure = kLimitedMeasures[measure_];
  if (totals.*measure.total <= most_) return std::nullopt;
  const auto amount = [&](double value) {
    if (measure.unit == kBytes) return format_bytes(value);
    if (measure.unit == kMillis) return format_duration(value);
    return value >= 1000 ? format_count(value) : fmt::format("{:.4g}", value);
  };
  return Change{
      {.message = fmt::format("{} {}, over the limit of {}", measure.verb,
                              amount(totals.*measure.total), amount(most_)),
       .fix = "Find what to change with `afterglow diagnose` on the log, or raise the limit."},
      RunChange::kLimitExceeded,
      std::string(measure.key)};
}

}  // namespace afterglow::gate
