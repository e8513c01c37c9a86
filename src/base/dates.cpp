#include "afterglow/base/dates.h"

#include <string>

#include "afterglow/base/text.h"

namespace afterglow {

std::optional<std::chrono::sys_days> parse_date(std::string_view text) {
  if (!matches_glob("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]", std::string(text))) {
    return std::nullopt;
  }
  const auto part = [&](std::size_t at, std::size_t length) {
    return static_cast<int>(parse_integer(text.substr(at, length)).value_or(0));
  };
  const std::chrono::year_month_day day = std::chrono::year(part(0, 4)) / part(5, 2) / part(8, 2);
  if (!day.ok()) return std::nullopt;
  return std::chrono::sys_days(day);
}

}  // namespace afterglow
