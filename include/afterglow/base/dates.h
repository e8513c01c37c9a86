#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace afterglow {

/// The day that the whole text spells as YYYY-MM-DD, if the calendar has it.
std::optional<std::chrono::sys_days> parse_date(std::string_view text);

}  // namespace afterglow
