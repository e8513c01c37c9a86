// Adds or rewords a filter on a scan, so that it reads less.

#include <fmt/format.h>

#include <algorithm>

#include "actions/actions.h"
#include "actions/bare_tests.h"
#include "afterglow/base/text.h"
#include "afterglow/plan/calendar.h"
#include "afterglow/plan/conditions.h"

namespace afterglow::fix {
namespace {

using model::Operator;
using plan::DataType;
using plan::Expression;
using plan::Term;

/// A scan, and the conjuncts of its filter that Spark tests on its rows.
struct FilteredRead {
  const Operator* op = nullptr;
  const plan::Scan* scan = nullptr;
  plan::ScanFilter filter;

  /// Those that mention this column of the scan and no other.
  std::vector<const Expression*> tests_of(std::string_view column, bool by_id = true) const {
    std::vector<const Expression*> tests;
    for (const plan::Conjunct& conjunct : filter.conjuncts) {
      if (conjunct.filter == nullptr || conjunct.use == plan::ConjunctUse::kImplied) continue;
      const std::vector<plan::Attribute> used = plan::attributes(conjunct.expression->text);
      if (used.size() == 1 && used[0].name == column &&
          (!by_id || scan->truncated.output ||
           std::ranges::find(scan->output, used[0]) != scan->output.end())) {
        tests.push_back(conjunct.expression);
      }
    }
    return tests;
  }

  Term column(const std::string& name) const {
    const auto field = std::ranges::find(scan->read_schema, name, &plan::SchemaField::name);
    const bool listed = field != scan->read_schema.end();
    return column_named(name, listed ? plan::data_type_named(field->type) : DataType::kUnknown);
  }
};

std::optional<FilteredRead> read_scan(const Rewrite& rewrite) {
  const Operator* op = rewrite.op();
  if (op == nullptr || rewrite.plan().scan(*op) == nullptr) return std::nullopt;
  return FilteredRead{op, rewrite.plan().scan(*op), plan::filter_of_scan(rewrite.plan(), *op)};
}

/// A filter that moves down to the scan changes the rows that a step on the way numbers or draws.
void require_no_use_of_random_values(Rewrite& rewrite, const FilteredRead& read) {
  const plan::TypedPlan& plan = rewrite.plan();
  for (const Operator* at = plan.consumer(*read.op); at != nullptr; at = plan.consumer(*at)) {
    if (plan::is_nondeterministic(at->text)) {
      rewrite.require(
          "No result depends on which random or generated value a row gets: fewer rows "
          "now reach that step.");
    }
    if (at == read.filter.top) break;
  }
}

void filter_table(Rewrite& rewrite, const FilteredRead& read, std::vector<Term> tests,
                  const std::string& comment) {
  require_no_use_of_random_values(rewrite, read);
  const std::string name = rewrite.any_point_of(*read.op, "the one that this filter is on");
  rewrite.comment(comment);
  rewrite.redefine(name, {.from = {name}, .where = rewrite.sql(all_of(std::move(tests)))});
}

/// The same comparison of something else, with its constants as text, which Spark casts.
std::optional<Term> same_test_of(const Term& subject, const plan::Comparison& test) {
  std::vector<Term> operands = {subject};
  for (const Expression* value : test.values) {
    const bool number = parse_integer(value->text).has_value();
    if (!plan::is_iso_date(value->text) && !(number && subject.type == DataType::kInteger)) {
      return std::nullopt;
    }
    operands.push_back(constant(value->text, number ? DataType::kInteger : DataType::kString));
  }
  return operation(std::string(test.symbol), std::move(operands));
}

std::vector<Term> within_days(const plan::Calendar& calendar, const plan::DayRange& range) {
  const auto number = [](const std::string& name) { return cast(column_named(name), "int"); };
  const auto times = [](const Term& value, const std::string& factor) {
    return operation("*", {value, constant(factor, DataType::kInteger)});
  };
  Term value = calendar.date.empty() ? number(calendar.year) : column_named(calendar.date);
  std::size_t digits = 4;
  for (const std::string* part : {&calendar.month, &calendar.day}) {
    if (!calendar.date.empty() || part->empty()) break;
    value = operation("+", {times(value, "100"), number(*part)});
    digits += 2;
  }
  const auto bound = [&](std::chrono::sys_days day) {
    const std::string date = plan::iso_date(day);
    return calendar.date.empty()
               ? constant(replace_all(date, "-", "").substr(0, digits), DataType::kInteger)
               : constant(date, DataType::kString);
  };
  if (range.first && range.last && bound(*range.first) == bound(*range.last)) {
    return {operation("=", {value, bound(*range.first)})};
  }
  std::vector<Term> tests;
  if (range.first) tests.push_back(operation(">=", {value, bound(*range.first)}));
  if (range.last) tests.push_back(operation("<=", {value, bound(*range.last)}));
  return tests;
}

/// Takes a user's function of the column, tested against whole dates, for the column's date.
void narrow_through_udf(Rewrite& rewrite, const FilteredRead& read, plan::Comparison test,
                        plan::DayRange& range) {
  const Expression& udf = *test.subject;
  const auto is_date = [](const Expression* value) { return plan::is_iso_date(value->text); };
  if (udf.arguments.size() != 1 || udf.arguments[0].kind != plan::ExpressionKind::kAttribute ||
      std::ranges::find(read.filter.udfs, udf.name) == read.filter.udfs.end() ||
      !std::ranges::all_of(test.values, is_date)) {
    return;
  }
  test.subject = udf.arguments.data();
  if (range.narrow(test, DataType::kDate)) {
    rewrite.require(fmt::format("{0}({1}) gives the date of {1}, as a date or as yyyy-MM-dd.",
                                udf.name, test.subject->name));
  }
}

/// A filter on the time of each row, in a table that is partitioned by the calendar.
std::vector<Term> calendar_tests(Rewrite& rewrite, const FilteredRead& read) {
  const Term time = read.column(std::string(rewrite.text("column")));
  const plan::Calendar calendar = plan::calendar_of(*read.scan);
  plan::DayRange range;
  std::vector<Term> tests;
  for (const Expression* conjunct : read.tests_of(time.name)) {
    const std::optional<plan::Comparison> test = plan::as_comparison(*conjunct);
    const std::string_view part = test ? plan::calendar_part(*test->subject) : "";
    const std::string& partition = calendar.column_for(part);
    if (partition.empty() || (part == "year" && !calendar.date.empty())) {
      if (calendar.date.empty() && calendar.year.empty()) continue;
      if (!range.narrow(*conjunct, time.type) && test)
        narrow_through_udf(rewrite, read, *test, range);
      continue;
    }
    Term subject = calendar.date.empty() ? cast(column_named(partition), "int")
                                         : call(std::string(part), {column_named(partition)});
    subject.type = DataType::kInteger;
    if (std::optional<Term> same = same_test_of(subject, *test)) tests.push_back(std::move(*same));
  }
  if (range.first || range.last)
    std::ranges::move(within_days(calendar, range), std::back_inserter(tests));
  rewrite.require(
      calendar.date.empty()
          ? fmt::format(
                "In every row, {} hold that part of {} as a number, in the session's time zone.",
                calendar.names(), time.name)
          : fmt::format(
                "In every row, {} is the date of {} in the session's time zone, as a date or "
                "as yyyy-MM-dd.",
                calendar.date, time.name));
  if (!plan::is_time(time.type)) {
    rewrite.require(fmt::format("If {} is text, it starts as yyyy-MM-dd.", time.name));
  }
  return tests;
}

/// The filter's own tests of `from`, made of the partition column instead.
std::vector<Term> tests_moved_to(const FilteredRead& read, const std::string& from,
                                 const std::string& partition, bool by_id) {
  Term column = read.column(from);
  column.name = partition;
  std::vector<Term> tests;
  for (const Expression* conjunct : read.tests_of(from, by_id)) {
    const plan::Scope scope = [&](const plan::Attribute& /*named*/) {
      return std::optional(column);
    };
    if (std::optional<Term> test = plan::resolve(*conjunct, scope))
      tests.push_back(std::move(*test));
  }
  return tests;
}

/// Only a whole date as the constant is a sign that a function does no more than format a column.
std::vector<Term> tests_without_udf(Rewrite& rewrite, const FilteredRead& read,
                                    const std::string& partition) {
  std::vector<Term> tests;
  for (const Expression* conjunct : read.tests_of(partition)) {
    const std::optional<plan::Comparison> test = plan::as_comparison(*conjunct);
    if (!test || test->subject->name != rewrite.text("column") ||
        test->subject->arguments.size() != 1 ||
        test->subject->arguments[0].kind != plan::ExpressionKind::kAttribute) {
      continue;
    }
    if (auto same = same_test_of(column_named(partition), *test)) tests.push_back(std::move(*same));
  }
  rewrite.require(
      fmt::format("{0}({1}) gives the same date as {1} itself, and {1} is a date or "
                  "yyyy-MM-dd.",
                  rewrite.text("column"), partition));
  return tests;
}

std::vector<Term> tests_below_barrier(Rewrite& rewrite, const FilteredRead& read,
                                      const std::string& partition) {
  const Operator* function = read.filter.row_function;
  if (function != nullptr) {
    if (!plan::can_filter_before(rewrite.plan(), *function, partition)) return {};
    rewrite.require(
        contains(function->name, "Groups")
            ? fmt::format("The function returns each group's {} unchanged.", partition)
            : fmt::format(
                  "The function makes each row from one input row alone, whatever else is in "
                  "its batch, and returns that row's {} unchanged.",
                  partition));
  }
  return tests_moved_to(read, partition, partition, function == nullptr);
}

}  // namespace

bool add_partition_filter(Rewrite& rewrite) {
  const std::optional<FilteredRead> read = read_scan(rewrite);
  const std::string partition(rewrite.text("partition_columns"));
  const std::string_view cause = rewrite.text("cause");
  if (!read || (cause != "time" && !read->scan->is_partition_column(partition)) ||
      (cause != "barrier" && read->filter.row_function != nullptr)) {
    return false;
  }
  std::vector<Term> tests;
  if (cause == "time") tests = calendar_tests(rewrite, *read);
  if (cause == "udf") tests = tests_without_udf(rewrite, *read, partition);
  if (cause == "barrier") tests = tests_below_barrier(rewrite, *read, partition);
  if (cause == "namesake") {
    const std::string column(rewrite.text("column"));
    tests = tests_moved_to(*read, column, partition, true);
    rewrite.require(
        fmt::format("In every row, {} has the value and type of {}.", partition, column));
  }
  if (tests.empty()) return false;
  filter_table(rewrite, *read, std::move(tests),
               "In this query only, put this right after the read. Keep the current filter.");
  return true;
}

bool replace_filter(Rewrite& rewrite) {
  const std::optional<FilteredRead> read = read_scan(rewrite);
  if (!read || read->filter.row_function != nullptr) return false;
  const Term column = read->column(std::string(rewrite.text("column")));
  std::vector<Term> tests;
  std::vector<Term> replaced;
  for (const Expression* conjunct : read->tests_of(column.name)) {
    std::optional<BareTest> bare = as_bare_test(*conjunct, column, rewrite.context().ansi == true);
    const std::optional<Term> old = plan::resolve(
        *conjunct, [&](const plan::Attribute& /*named*/) { return std::optional(column); });
    if (!bare || !old) continue;
    tests.push_back(std::move(bare->term));
    replaced.push_back(*old);
    if (!bare->condition.empty()) rewrite.require(bare->condition);
  }
  if (tests.empty()) return false;
  filter_table(rewrite, *read, std::move(tests),
               "In this query only, this replaces the filter " + sql_of(all_of(replaced)));
  return true;
}

bool filter_by_join_keys(Rewrite& rewrite) {
  const std::optional<FilteredRead> read = read_scan(rewrite);
  const Operator* op = rewrite.op("join");
  const plan::Join* join = read && op != nullptr ? rewrite.plan().join(*op) : nullptr;
  if (!read || join == nullptr || op->children.size() != 2 || join->truncated) return false;
  const plan::TypedPlan& plan = rewrite.plan();
  const auto side =
      plan.holds(plan.at(op->children[0]), *read->op) ? plan::Side::kLeft : plan::Side::kRight;
  if (!join->drops_unmatched(side) || !plan::feeds_row_by_row(plan, *read->op, *op)) return false;
  const plan::Scope partition = [&](const plan::Attribute& column) {
    const bool own = std::ranges::find(read->scan->output, column) != read->scan->output.end();
    return own && read->scan->is_partition_column(column.name)
               ? std::optional(column_named(column.name))
               : std::nullopt;
  };
  for (std::size_t i = 0; i < join->left_keys.size(); ++i) {
    const std::optional<Term> key =
        plan::resolve(plan.expression(plan.lineage().expand(join->keys(side)[i])), partition);
    // The key of a null-safe join, or any other that is not NULL with its column, matches more.
    if (!key || columns_made_not_null(*key).empty()) continue;
    rewrite.require_no_error(*key);
    const std::string name = rewrite.any_point_of(*read->op, "the one in this join");
    const Operator& top = plan.at(op->children[side == plan::Side::kLeft ? 1 : 0]);
    const Rows other = rewrite.rows_of(top, "the other side of the join");
    const std::optional<Term> other_key =
        plan::resolve(plan.expression(join->keys(plan::other(side))[i]), other.scope);
    if (!other_key || !rewrite.require_repeatable(top, other.name)) return false;
    // Times and fractions do not come back from the driver's own types unchanged.
    const DataType type = other_key->type;
    if (!plan::is_integral(type) && type != DataType::kString && type != DataType::kDate) {
      if (type != DataType::kUnknown) return false;
      rewrite.require(fmt::format("{} is a whole number, a text or a date.", sql_of(*other_key)));
    }
    rewrite.comment("In this query only, put this before the join.");
    rewrite.add(KeepKeys{name, rewrite.sql(*key), other.name, rewrite.sql(*other_key)});
    return true;
  }
  return false;
}

}  // namespace afterglow::fix
