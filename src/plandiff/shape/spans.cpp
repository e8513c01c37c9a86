#include "spans.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <optional>

#include "afterglow/base/text.h"

// A constant becomes a range on a number line: one number, or the days that a date, a month or a
// year covers. A column's span is the least of what its conjuncts allow, and an OR adds up its
// branches. Dates are known by their look, since a plan does not give a partition column's type.

namespace afterglow::plandiff {
namespace {

using plan::Expression;

struct ValueRange {
  double start = 0;
  double length = 1;
  bool is_time = false;
  bool starts_month = false;
};

std::optional<ValueRange> day_range(std::int64_t year, std::int64_t month, std::int64_t day,
                                    double length) {
  if (year < 1900 || year > 9999 || month < 1 || month > 12 || day < 1 || day > 31)
    return std::nullopt;
  const std::chrono::sys_days date =
      std::chrono::year(static_cast<int>(year)) / static_cast<int>(month) / static_cast<int>(day);
  return ValueRange{static_cast<double>(date.time_since_epoch().count()), length, true, day == 1};
}

/// "2024-03-05", "2024/03", "20240305", "2024030517" or "2024-03-05 17:30:00".
std::optional<ValueRange> time_range(std::string_view text) {
  if (text.find_first_not_of("0123456789-/:. T") != text.npos || contains(text.substr(0, 8), "."))
    return std::nullopt;
  std::string digits(text);
  std::erase_if(digits, [](char c) { return c < '0' || c > '9'; });
  const bool plain = digits.size() == text.size();
  if (digits.size() < 6 || (digits.size() % 2 == 1 && digits.size() < 14) ||
      (plain && digits.size() > 10))
    return std::nullopt;
  const auto part = [&](std::size_t at, std::size_t length) {
    return parse_integer(std::string_view(digits).substr(std::min(at, digits.size()), length))
        .value_or(0);
  };
  constexpr double kMonth = 31;
  if (digits.size() == 6) return day_range(part(0, 4), part(4, 2), 1, kMonth);
  std::optional<ValueRange> day =
      day_range(part(0, 4), part(4, 2), part(6, 2), digits.size() == 8 ? 1 : 0);
  if (day) day->start += (part(8, 2) + part(10, 2) / 60.0) / 24;
  return day;
}

std::optional<ValueRange> range_of(std::string_view text) {
  if (text.size() > 2 && text.front() == '\'' && text.back() == '\'')
    text = text.substr(1, text.size() - 2);
  if (const std::optional<ValueRange> time = time_range(text)) return time;
  const std::optional<std::int64_t> number = parse_integer(text);
  if (!number) return std::nullopt;
  // Iceberg, and Spark before 3.1, print a timestamp in microseconds.
  constexpr std::int64_t kLeastMicros = 100'000'000'000'000;
  constexpr double kMicrosInDay = 86'400e6;
  if (*number > kLeastMicros) return ValueRange{*number / kMicrosInDay, 0, true};
  return ValueRange{static_cast<double>(*number)};
}

/// The column under a test, and how many of its values or days one value of the subject covers.
struct Subject {
  std::string column;
  double unit = 1;
};

std::optional<Subject> subject_of(const Expression& tested) {
  const Expression& bare = tested.uncast();
  if (bare.kind == plan::ExpressionKind::kAttribute) return Subject{lowercase(bare.name)};
  if (bare.arguments.empty()) return std::nullopt;
  std::optional<Subject> inner = subject_of(bare.arguments.front());
  constexpr double kYear = 365;
  if (inner && bare.is("year")) return Subject{inner->column, kYear};
  const bool keeps_order = bare.is("to_date") || bare.is("gettimestamp") ||
                           bare.is("date_format") || bare.is("substring") || bare.is("substr");
  return keeps_order ? inner : std::nullopt;
}

/// What some conjuncts say of one column.
struct Selection {
  std::optional<double> count;
  std::optional<ValueRange> lower;
  std::optional<ValueRange> upper;
  bool has_lower = false;
  bool has_upper = false;
  bool is_time = false;
  bool unclear = false;  ///< Some other test may narrow it.

  void limit(double most) { count = std::min(count.value_or(most), most); }

  std::optional<double> width() const {
    if (!lower || !upper) return count;
    const double between = std::max(0.0, upper->start - lower->start);
    return std::min(count.value_or(between), between);
  }
};

using Selections = std::map<std::string, Selection>;

void add_comparison(const plan::Comparison& test, const Subject& subject, Selection& selection) {
  double total = 0;
  std::optional<ValueRange> value;
  for (const Expression* constant : test.values) {
    value = range_of(constant->text);
    if (value && subject.unit > 1)
      value = ValueRange{(value->start - 1970) * subject.unit, subject.unit, true};
    selection.is_time |= value && value->is_time;
    total += value ? std::max(1.0, value->length) : 1;
  }
  if (test.is_equality()) return selection.limit(total);
  const bool is_lower = test.symbol.starts_with('>');
  (is_lower ? selection.has_lower : selection.has_upper) = true;
  if (!value) return;
  if (test.symbol == ">" || test.symbol == "<=") value->start += value->length;
  std::optional<ValueRange>& bound = is_lower ? selection.lower : selection.upper;
  if (!bound || (value->start > bound->start) == is_lower) bound = value;
}

void add_condition(const Expression& condition, Selections& selections);

/// Only the columns that every branch bounds.
void add_alternatives(const Expression& condition, Selections& selections) {
  std::map<std::string, std::vector<Selection>> branches;
  for (const Expression& branch : condition.arguments) {
    Selections own;
    add_condition(branch, own);
    for (const auto& [column, selection] : own) branches[column].push_back(selection);
  }
  for (const auto& [column, own] : branches) {
    Selection& selection = selections[column];
    double total = 0;
    std::size_t bounded = 0;
    for (const Selection& branch : own) {
      total += branch.width().value_or(0);
      bounded += branch.width().has_value();
      selection.is_time |= branch.is_time;
    }
    if (bounded == condition.arguments.size()) {
      selection.limit(total);
    } else {
      selection.unclear = true;
    }
  }
}

void add_condition(const Expression& condition, Selections& selections) {
  if (condition.is("OR")) return add_alternatives(condition, selections);
  if (condition.is("AND")) {
    for (const Expression& part : condition.arguments) add_condition(part, selections);
    return;
  }
  if (condition.is("isnotnull") || condition.is("NOT")) return;
  const bool prefix = condition.is("StartsWith") && condition.arguments.size() == 2;
  const std::optional<plan::Comparison> test = plan::as_comparison(condition);
  if (const auto subject = test ? subject_of(*test->subject) : std::nullopt; subject && test) {
    return add_comparison(*test, *subject, selections[subject->column]);
  }
  const auto subject = prefix ? subject_of(condition.arguments[0]) : std::nullopt;
  if (const auto period = prefix ? time_range(condition.arguments[1].text) : std::nullopt;
      subject && period) {
    selections[subject->column].is_time = true;
    return selections[subject->column].limit(period->length);
  }
  for (const plan::Attribute& column : plan::attributes(condition.text))
    selections[lowercase(column.name)].unclear = true;
}

}  // namespace

std::vector<Span> spans_of(const plan::TypedPlan& plan, const plan::Scan& scan,
                           const plan::ScanFilter& filter, const Names& pinned) {
  Selections selections;
  for (const plan::Conjunct& conjunct : filter.conjuncts) {
    const bool restored =
        scan.truncated.pushed_filters && conjunct.use == plan::ConjunctUse::kResidual &&
        plan::as_comparison(*conjunct.expression) &&
        conjunct.expression->arguments[0].kind == plan::ExpressionKind::kAttribute;
    if (conjunct.use == plan::ConjunctUse::kPartition ||
        conjunct.use == plan::ConjunctUse::kPushed || restored)
      add_condition(*conjunct.expression, selections);
  }
  // Iceberg lists its partition filters among the pushed ones, as SQL, and Spark may not test them.
  const bool all_prune = scan.table_format == "iceberg";
  for (const std::string& pushed : all_prune ? scan.pushed_filters : Names()) {
    const std::size_t space = pushed.find(' ');
    if (space == std::string::npos || pushed.starts_with('(') || contains(pushed, " IS ")) continue;
    add_condition(
        plan.expression(fmt::format("({}#0{})", pushed.substr(0, space), pushed.substr(space))),
        selections);
  }
  for (const std::string& column : pinned)
    selections[column].limit(column == pinned.back() ? scan.paths.value_or(1) : 1);

  std::vector<Span> spans;
  for (const auto& [column, selection] : selections) {
    const bool partitions =
        scan.is_partition_column(column) || std::ranges::count(pinned, column) > 0;
    if (!partitions && !selection.is_time && !all_prune) continue;
    const bool cut = partitions && scan.truncated.partition_filters;
    constexpr double kWidest = 1e15;
    if (const std::optional<double> width = selection.width()) {
      const auto whole =
          static_cast<std::int64_t>(std::clamp(std::ceil(*width - 1e-3), 1.0, kWidest));
      const bool from_first = !selection.count && selection.lower && selection.lower->starts_month;
      spans.push_back({column, whole, from_first && whole <= 31});
    } else if (selection.has_lower != selection.has_upper && !selection.unclear && !cut) {
      spans.push_back({column});
    }
  }
  return spans;
}

}  // namespace afterglow::plandiff
