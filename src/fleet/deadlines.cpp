#include "afterglow/fleet/deadlines.h"

#include "afterglow/base/text.h"
#include "afterglow/base/units.h"

namespace afterglow::fleet {

std::optional<model::Millis> Deadlines::of(const std::string& application) const {
  for (const auto& [pattern, ms] : by_pattern) {
    if (matches_glob(pattern, application)) return ms;
  }
  return std::nullopt;
}

Deadlines load_deadlines(const Toml& config) {
  Deadlines deadlines;
  const Toml* section = config.find("deadlines");
  if (section == nullptr) return deadlines;
  for (const Toml& entry : section->entries()) {
    const model::Millis ms = parse_duration(entry.text()).value_or(0);
    if (ms <= 0) entry.fail(R"(a deadline must be a time such as "90s", "20min" or "1.5h")");
    deadlines.by_pattern.emplace_back(entry.key(), ms);
  }
  return deadlines;
}

}  // namespace afterglow::fleet
