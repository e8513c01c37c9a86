#include "afterglow/plan/day_range.h"

#include <fmt/format.h>

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/base/words.h"

namespace afterglow::plan {
namespace {

namespace chrono = std::chrono;

constexpr chrono::days kDay(1);

/// What an expression keeps of a column's time, and how its values are spelled.
struct TimeBucket {
  enum Unit : std::uint8_t { kInstant, kWholeDay, kMonth, kYear } unit = kInstant;
  std::string_view pattern = "yyyy-MM-dd";  ///< An instant may add a time of day.
  bool ordered = true;                      ///< Its values sort as the times do, in any year.
};

std::optional<TimeBucket::Unit> unit_named(std::string_view text) {
  const std::string name = lowercase(text);
  if (name == "day" || name == "dd") return TimeBucket::kWholeDay;
  if (name == "month" || name == "mon" || name == "mm") return TimeBucket::kMonth;
  if (name == "year" || name == "yyyy" || name == "yy") return TimeBucket::kYear;
  return std::nullopt;
}

std::optional<TimeBucket> bucket_of_pattern(std::string_view pattern) {
  for (const std::string_view known : {"yyyy-MM-dd", "yyyyMMdd", "yyyy-MM", "yyyyMM", "yyyy"}) {
    if (pattern != known) continue;
    const auto unit = known.ends_with("dd")   ? TimeBucket::kWholeDay
                      : known.ends_with("MM") ? TimeBucket::kMonth
                                              : TimeBucket::kYear;
    return TimeBucket{unit, known, false};
  }
  return std::nullopt;
}

/// Whether it is the column, or the column as a date or a timestamp. Sets `whole_days` for a date.
bool is_the_time(const Expression& value, DataType stored, bool& whole_days) {
  if (value.kind == ExpressionKind::kAttribute) {
    whole_days |= stored == DataType::kDate;
    return is_time(stored) || stored == DataType::kString || stored == DataType::kUnknown;
  }
  const DataType type = data_type_named(value.name);
  if (value.kind != ExpressionKind::kCast || !is_time(type)) return false;
  whole_days |= type == DataType::kDate;
  return is_the_time(value.arguments[0], stored, whole_days);
}

std::optional<TimeBucket> bucket_of(const Expression& subject, DataType stored) {
  const std::vector<Expression>& arguments = subject.arguments;
  bool whole_days = false;
  const auto is_time_at = [&](std::size_t index, std::size_t count) {
    return arguments.size() >= count && is_the_time(arguments[index], stored, whole_days);
  };
  if (is_the_time(subject, stored, whole_days)) {
    return TimeBucket{whole_days ? TimeBucket::kWholeDay : TimeBucket::kInstant};
  }
  if (subject.id >= 0) return std::nullopt;
  if (subject.is("year") && is_time_at(0, 1)) return TimeBucket{TimeBucket::kYear, "yyyy"};
  if (subject.is("date_format") && arguments.size() == 3 && is_time_at(0, 3)) {
    return bucket_of_pattern(arguments[1].text);
  }
  if (subject.is("date_trunc") && is_time_at(1, 2)) {
    const auto unit = unit_named(arguments[0].text);
    return unit ? std::optional(TimeBucket{*unit}) : std::nullopt;
  }
  if (subject.is("trunc") && is_time_at(0, 2)) {
    const auto unit = unit_named(arguments[1].text);
    return unit > TimeBucket::kWholeDay ? std::optional(TimeBucket{*unit}) : std::nullopt;
  }
  const auto is_as_text = [&](const Expression& value) {
    const bool cast = value.kind == ExpressionKind::kCast && value.name == "string";
    return is_the_time(cast ? value.arguments[0] : value, stored, whole_days);
  };
  if ((subject.is("substring") || subject.is("substr")) && arguments.size() == 3 &&
      arguments[1].text == "1" && is_as_text(arguments[0])) {
    const auto length = static_cast<std::size_t>(parse_integer(arguments[2].text).value_or(0));
    if (length <= 10) return bucket_of_pattern(std::string_view("yyyy-MM-dd").substr(0, length));
  }
  if (is_as_text(subject) && whole_days) return bucket_of_pattern("yyyy-MM-dd");
  return std::nullopt;
}

/// The first day of a constant that starts as the pattern says.
std::optional<chrono::sys_days> first_day_of(std::string_view constant, std::string_view pattern) {
  if (constant.size() < pattern.size()) return std::nullopt;
  int year = 0;
  int month = 0;
  int day = 0;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const char c = constant[i];
    if (pattern[i] == '-' ? c != '-' : c < '0' || c > '9') return std::nullopt;
    int& part = pattern[i] == 'y' ? year : pattern[i] == 'M' ? month : day;
    if (pattern[i] != '-') part = 10 * part + (c - '0');
  }
  const chrono::year_month_day date = chrono::year(year) / (contains(pattern, "M") ? month : 1) /
                                      (contains(pattern, "d") ? day : 1);
  // Readers disagree on days before the Gregorian calendar, and the day after 9999 has no literal.
  constexpr int kFirstYear = 1583;
  constexpr int kLastYear = 9998;
  if (!date.ok() || year < kFirstYear || year > kLastYear) return std::nullopt;
  return chrono::sys_days(date);
}

/// The first and last day of the bucket that holds this day.
std::pair<chrono::sys_days, chrono::sys_days> days_around(chrono::sys_days day,
                                                          TimeBucket::Unit unit) {
  const chrono::year_month_day date(day);
  if (unit == TimeBucket::kYear) return {date.year() / 1 / 1, date.year() / 12 / 31};
  if (unit != TimeBucket::kMonth) return {day, day};
  return {date.year() / date.month() / 1, date.year() / date.month() / chrono::last};
}

}  // namespace

bool DayRange::narrow(const Comparison& test, DataType stored) {
  const std::optional<TimeBucket> bucket = bucket_of(*test.subject, stored);
  if (!bucket) return false;
  const bool instant = bucket->unit == TimeBucket::kInstant;
  auto from = chrono::sys_days::max();
  auto to = chrono::sys_days::min();
  bool on_boundary = true;
  for (const Expression* value : test.values) {
    const std::optional<chrono::sys_days> day = first_day_of(value->text, bucket->pattern);
    if (!day) return false;
    const std::string_view time = std::string_view(value->text).substr(bucket->pattern.size());
    const bool timed = time.starts_with(' ') || time.starts_with('T');
    if (!time.empty() && (!timed || !bucket->ordered)) return false;
    const auto [start, end] = days_around(*day, bucket->unit);
    on_boundary &= start == *day && time.find_first_of("123456789") == std::string_view::npos;
    from = std::min(from, start);
    to = std::max(to, end);
  }
  if (test.symbol == ">" && !instant) from = to + kDay;
  // As text, a bare date sorts before its own midnight.
  const bool text_midnight = instant && !is_time(stored) && test.values[0]->text.size() > 10;
  if (test.symbol == "<" && on_boundary && !text_midnight) to = from - kDay;
  if (!test.symbol.starts_with('<')) first = std::max(first.value_or(from), from);
  if (!test.symbol.starts_with('>')) last = std::min(last.value_or(to), to);
  exact &= on_boundary && test.values.size() == 1 && (bucket->ordered || test.is_equality()) &&
           (!instant || test.symbol == ">=" || test.symbol == "<");
  return true;
}

bool DayRange::narrow(const Expression& conjunct, DataType stored) {
  if (const std::optional<Comparison> test = as_comparison(conjunct)) return narrow(*test, stored);
  const std::vector<Expression>& arguments = conjunct.arguments;
  if (!conjunct.is("StartsWith") || arguments.size() != 2 ||
      arguments[1].kind != ExpressionKind::kLiteral) {
    return false;
  }
  const Expression prefix{
      .kind = ExpressionKind::kCall,
      .name = "substring",
      .arguments = {
          arguments[0], {.text = "1"}, {.text = std::to_string(arguments[1].text.size())}}};
  return narrow(Comparison{&prefix, "=", {&arguments[1]}}, stored);
}

std::optional<int> DayRange::days() const {
  if (!first || !last) return std::nullopt;
  return static_cast<int>((*last - *first).count()) + 1;
}

std::string iso_date(chrono::sys_days day) {
  const chrono::year_month_day date(day);
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

bool is_iso_date(std::string_view text) {
  constexpr std::string_view kPattern = "0000-00-00";
  return std::ranges::equal(text, kPattern, [](char c, char wanted) {
    return wanted == '-' ? c == '-' : words::is_digit(c);
  });
}

}  // namespace afterglow::plan
