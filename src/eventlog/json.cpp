#include "json.h"

#include <cmath>

#include "utf8.h"

namespace afterglow::eventlog {
namespace {

/// Whether the text starts with an escape of a surrogate whose second hex digit is one of these.
bool starts_with_surrogate(std::string_view text, std::string_view second_digits) {
  return text.size() >= 6 && (text.starts_with("\\ud") || text.starts_with("\\uD")) &&
         second_digits.find(text[3]) != std::string_view::npos;
}

}  // namespace

std::int64_t unusual_integer(Json& value) {
  using Type = simdjson::ondemand::json_type;
  Type type = {};
  check(value.type().get(type));
  if (type == Type::null) return 0;
  double number = 0;
  check((type == Type::string ? value.get_double_in_string() : value.get_double()).get(number));
  if (!(std::abs(number) <= static_cast<double>(kMaxTotal))) reject();
  return std::llround(number);
}

std::optional<std::int64_t> whole_real(Json& value) {
  double number = 0;
  if (value.get_double().get(number) != simdjson::SUCCESS || number != std::floor(number) ||
      std::abs(number) > static_cast<double>(kMaxTotal)) {
    return std::nullopt;
  }
  return std::llround(number);
}

std::string_view raw_object(Json& value) {
  JsonObject object;
  std::string_view text;
  if (has_type(value.get_object().get(object))) check(object.raw_json().get(text));
  // simdjson may include the token that follows.
  return text.substr(0, text.rfind('}') + 1);
}

JsonObject open_object(JsonParser& parser, simdjson::ondemand::document& document,
                       std::string_view text) {
  check(parser.iterate(text.data(), text.size(), text.size() + simdjson::SIMDJSON_PADDING)
            .get(document));
  JsonObject object;
  check(document.get_object().get(object));
  return object;
}

std::string repair_strings(std::string_view text) {
  constexpr std::string_view kHigh = "89abAB";
  constexpr std::string_view kLow = "cdefCDEF";
  std::string repaired = valid_utf8(std::string(text));
  for (std::size_t at = repaired.find('\\'); at != std::string::npos;
       at = repaired.find('\\', at + 2)) {
    const std::string_view rest = std::string_view(repaired).substr(at);
    if (starts_with_surrogate(rest, kHigh) && starts_with_surrogate(rest.substr(6), kLow)) {
      at += 6;
    } else if (starts_with_surrogate(rest, kHigh) || starts_with_surrogate(rest, kLow)) {
      repaired.replace(at + 2, 4, "FFFD");
    }
  }
  return repaired;
}

}  // namespace afterglow::eventlog
