#include "afterglow/facts/value.h"

#include <fmt/format.h>

#include "afterglow/base/text.h"

namespace afterglow::facts {

std::optional<double> as_number(const Value& value) {
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

std::string as_text(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return std::to_string(*whole);
  if (const auto* real = std::get_if<double>(&value)) return fmt::format("{}", *real);
  return "";
}

std::vector<int> as_ids(const Value& value) {
  const std::string text = as_text(value);
  std::vector<int> ids;
  for (const std::string_view part : split(text, ',')) {
    if (const auto id = parse_integer(trim(part))) ids.push_back(static_cast<int>(*id));
  }
  return ids;
}

}  // namespace afterglow::facts
