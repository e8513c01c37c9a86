// The styles in which rule text can show a value.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/facts/value.h"

namespace afterglow::facts {
namespace {

template <std::string (*kFormat)(double)>
std::string numeric_style(const Value& value) {
  const std::optional<double> number = as_number(value);
  return number ? kFormat(*number) : as_text(value);
}

std::string format_times(double factor) {
  return factor < 9.95 ? fmt::format("{:.1f}x", factor) : format_count(factor) + "x";
}

std::string format_rounded_up(double number) { return fmt::format("{:.0f}", std::ceil(number)); }

std::string format_plain(double number) {
  return std::abs(number) >= 100 || number == std::floor(number) ? format_count(number)
                                                                 : fmt::format("{:.3g}", number);
}

std::string string_literal(std::string_view text, char quote) {
  std::string literal(1, quote);
  for (const char letter : text) {
    if (letter == quote || letter == '\\') literal += '\\';
    const bool control = static_cast<unsigned char>(letter) < 0x20;
    literal += control ? fmt::format("\\u{:04x}", int{letter}) : std::string(1, letter);
  }
  return literal + quote;
}

std::string python_list(const Value& value) {
  const std::string text = as_text(value);
  std::vector<std::string> items;
  for (const std::string_view item : split(text, ',')) {
    if (!trim(item).empty()) items.push_back(string_literal(trim(item), '"'));
  }
  return join(items, ", ");
}

std::string sql_name(const Value& value) {
  constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyz0123456789_";
  const std::string text = shorten(as_text(value), 1000);
  std::vector<std::string> parts;
  for (const std::string_view part : split(text, '.')) {
    const bool plain = lowercase(part).find_first_not_of(kPlain) == std::string::npos;
    parts.push_back(plain ? std::string(part) : "`" + replace_all(part, "`", "``") + "`");
  }
  return join(parts, ".");
}

std::string sql_names(const Value& value) {
  const std::string text = as_text(value);
  std::vector<std::string> names;
  for (const std::string_view name : split(text, ','))
    names.push_back(sql_name(std::string(trim(name))));
  return join(names, ", ");
}

std::string variable_name(const Value& value) {
  const std::string text = lowercase(as_text(value));
  const std::string table = text.substr(0, text.find_first_of(", "));
  std::string name = table.substr(table.rfind('.') + 1);
  if (name == "parquet" || name == "csv" || name == "json" || name == "orc" || name == "gz") {
    name = table.substr(0, table.find('.'));
  }
  const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
  std::ranges::replace_if(
      name, [&](char c) { return !is_letter(c) && (c < '0' || c > '9'); }, '_');
  if (text.starts_with("the left side")) return "left";
  if (text.starts_with("the right side")) return "right";
  if (text.starts_with("the ")) return "df";
  return name.empty() || name.size() > 40 || !is_letter(name[0]) ? "df" : name;
}

}  // namespace

const std::vector<Style>& styles() {
  static const std::vector<Style> all = {
      {"bytes", "`66.7 MiB`", numeric_style<format_bytes>},
      {"duration", "`17.4 s`, from milliseconds", numeric_style<format_duration>},
      {"number", "`12,039`, `30.1 M`, `0.25`", numeric_style<format_plain>},
      {"share", "`44%`, from 0.44", numeric_style<format_share>},
      {"times", "`3.4x`", numeric_style<format_times>},
      {"int", "`12039`, rounded up", numeric_style<format_rounded_up>},
      {"size", "`48m`, as Spark settings spell bytes", numeric_style<format_spark_size>},
      {"short", "text on one line of at most 60 characters",
       [](const Value& value) { return shorten(as_text(value), 60); }},
      {"py", "a Python or Scala string literal",
       [](const Value& value) { return string_literal(as_text(value), '"'); }},
      {"pylist", "a comma-separated list as Python or Scala string literals", python_list},
      {"sql", "a Spark SQL string literal",
       [](const Value& value) { return string_literal(as_text(value), '\''); }},
      {"name", "a Spark SQL table or column name, quoted if it must be", sql_name},
      {"names", "a comma-separated list as Spark SQL names", sql_names},
      {"var", "a variable named after a table, or the first of several: `orders`", variable_name},
      {"raw", "unchanged, line breaks included", as_text},
  };
  return all;
}

const Style* find_style(std::string_view name) {
  const auto found = std::ranges::find(styles(), name, &Style::name);
  return found == styles().end() ? nullptr : &*found;
}

}  // namespace afterglow::facts
