// Filters that a source was not handed, and those that it could not use.

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/plan/day_range.h"
#include "pruning/filtered_scans.h"

namespace afterglow::facts {
namespace {

using plan::Expression;

/// A test of one column that the source cannot use.
struct Pushable {
  std::string column;
  std::string wrapper;  ///< What hides the column.
  bool udf = false;
};

struct UnpushedFilter : FilteredScan, Pushable {};

bool is_column(const Expression& expression) {
  return expression.kind == plan::ExpressionKind::kAttribute;
}

bool keeps_statistics(const plan::Scan& scan) {
  return scan.format == "parquet" || scan.format == "orc" || scan.table_format == "iceberg";
}

/// Whether the values that pass lie together in the column's own order, so that a bare test could
/// say the same. A hash or a remainder scatters them.
bool keeps_values_together(const Expression& subject) {
  if (is_column(subject)) return true;
  std::vector<const Expression*> varying;
  for (const Expression& argument : subject.arguments) {
    if (contains(argument.text, "#")) varying.push_back(&argument);
  }
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(names, [&](std::string_view name) { return subject.is(name); });
  };
  const bool prefix = is_one_of({"substr", "substring"}) && subject.arguments.size() == 3 &&
                      (subject.arguments[1].text == "1" || subject.arguments[1].text == "0");
  const bool keeps = subject.kind == plan::ExpressionKind::kCast || prefix ||
                     is_one_of({"concat", "+", "-", "*", "/", "year", "trunc", "date_trunc",
                                "add_months", "date_add", "date_sub", "from_utc_timestamp", "upper",
                                "lower", "trim", "ltrim", "rtrim", "abs", "coalesce"}) ||
                     (subject.is("date_format") && subject.arguments.size() > 1 &&
                      subject.arguments[1].text.starts_with("yyyy"));
  return keeps && varying.size() == 1 && keeps_values_together(*varying[0]);
}

std::optional<Pushable> pushable_form(const FilteredScan& filtered, const Expression& term) {
  const std::vector<plan::Attribute> columns = plan::attributes(term.text);
  if (columns.size() != 1 || plan::pushes_filter_on(*filtered.scan, columns[0].name) ||
      filtered.scan->is_partition_column(columns[0].name)) {
    return std::nullopt;
  }
  const std::string& column = columns[0].name;
  if (std::string udf = filtered.udf_in(term); !udf.empty()) {
    return Pushable{column, std::move(udf), true};
  }
  const std::optional<plan::Comparison> test = plan::as_comparison(term);
  const plan::DataType type = filtered.type_of(column);
  if (!test || is_column(*test->subject) || !keeps_values_together(*test->subject)) {
    return std::nullopt;
  }
  // Text sorts as its numbers do not.
  const bool is_day = plan::DayRange().narrow(*test, type);
  if (type == plan::DataType::kString && !test->is_equality() && !is_day) return std::nullopt;
  return Pushable{column, plan::to_sql(*test->subject)};
}

std::vector<UnpushedFilter> unpushed_filter_rows(const Facts& facts) {
  std::vector<UnpushedFilter> rows;
  for (const FilteredScan& filtered : facts.get<FilteredScans>().all) {
    const plan::Scan& scan = *filtered.scan;
    if ((!keeps_statistics(scan) && scan.format != "jdbc") || filtered.row_function != nullptr) {
      continue;
    }
    for (const Expression* term : filtered.terms) {
      std::optional<Pushable> found = pushable_form(filtered, *term);
      if (!found) continue;
      if (!misses_partitions(filtered)) rows.push_back({filtered, std::move(*found)});
      break;
    }
  }
  return rows;
}

bool pushes_nothing(const UnpushedFilter& row) {
  return std::ranges::all_of(row.scan->pushed_filters, [](const std::string& filter) {
    return filter.starts_with("IsNotNull(") || filter.ends_with(" IS NOT NULL");
  });
}

struct PushedScan : FilteredScan {
  std::vector<std::string> columns;  ///< Those tested for equality first.
};

std::vector<PushedScan> pushed_scan_rows(const Facts& facts) {
  std::vector<PushedScan> rows;
  for (const FilteredScan& filtered : facts.get<FilteredScans>().all) {
    if (!keeps_statistics(*filtered.scan) || !filtered.kept_share()) continue;
    PushedScan row{filtered};
    // With any other term, the log cannot tell which of them dropped the rows.
    const bool all_pushed = std::ranges::all_of(filtered.terms, [&](const Expression* term) {
      const std::optional<plan::Comparison> test = plan::as_comparison(*term);
      if (!test || !is_column(*test->subject) ||
          !plan::pushes_filter_on(*filtered.scan, test->subject->name))
        return false;
      if (std::ranges::find(row.columns, test->subject->name) == row.columns.end()) {
        row.columns.insert(test->is_equality() ? row.columns.begin() : row.columns.end(),
                           test->subject->name);
      }
      return true;
    });
    if (all_pushed && !misses_partitions(filtered)) rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace

Table unpushed_filters_table() {
  using R = UnpushedFilter;
  return filtered_scan_table<unpushed_filter_rows>("unpushed_filters",
                                                   "Scans whose filter wraps a column in a cast or "
                                                   "function, so the source cannot use it.")
      .column("format", "As in `scans`.", [](const R& r) { return r.scan->format; })
      .column<&R::column>("column_name", "The column.")
      .column<&R::wrapper>("wrapper", "The expression around the column, or the name of the UDF.")
      .column<&R::udf>("udf", "1 if `wrapper` is a UDF.")
      .column<pushes_nothing>("pushes_nothing", "1 if only null checks were pushed down.")
      .column<&R::matching_task_share>(
          "matching_task_share", "The share of the scan's tasks in which a row passed the filter.");
}

Table pushed_scans_table() {
  using R = PushedScan;
  return filtered_scan_table<pushed_scan_rows>(
             "pushed_scans", "Scans of files with statistics whose whole filter was pushed down.")
      .column("columns", "The columns that the filter tests.",
              [](const R& r) { return join(r.columns, ", "); })
      .column("timestamp", "1 if the first of those columns is a timestamp.",
              [](const R& r) { return r.type_of(r.columns.front()) == plan::DataType::kTimestamp; })
      .column("path", "As in `scans`.", [](const R& r) { return r.scan->path; })
      .column("table_name", "As in `scans`.", [](const R& r) { return r.scan->table; })
      .column("table_format", "As in `scans`.", [](const R& r) { return r.scan->table_format; })
      .column("format", "As in `scans`.", [](const R& r) { return r.scan->format; })
      .column("partition_columns", "As in `scans`.",
              [](const R& r) { return join(r.scan->partition_columns, ", "); });
}

}  // namespace afterglow::facts
