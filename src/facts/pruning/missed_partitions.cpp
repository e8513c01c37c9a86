// Filters that could have chosen partitions, and did not.

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/plan/calendar.h"
#include "afterglow/plan/day_range.h"
#include "afterglow/plan/relation.h"
#include "pruning/filtered_scans.h"

namespace afterglow::facts {
namespace {

using plan::Comparison;

struct PartitionMiss {
  std::string_view cause;
  std::string partition_column;
  std::string culprit;  ///< The function, column or branch at fault.
  std::optional<double> wanted_partitions;
};

struct MissedPartitions : FilteredScan, PartitionMiss {};

/// The first partition column in the text that no partition filter tests yet.
std::string unpruned_column_in(const plan::Scan& scan, std::string_view text) {
  for (const plan::Attribute& column : plan::attributes(text)) {
    const auto tests_it = [&](const std::string& filter) {
      return !plan::is_implied(filter) && contains(filter, column.name + "#");
    };
    if (scan.is_partition_column(column.name) &&
        std::ranges::none_of(scan.partition_filters, tests_it)) {
      return column.name;
    }
  }
  return "";
}

bool tests_joined_text(const std::optional<Comparison>& test) {
  return test && test->is_equality() &&
         (test->subject->is("concat") || test->subject->is("concat_ws"));
}

/// A term on a partition column that Spark left above the scan.
std::optional<PartitionMiss> unpushed_partition_filter(const FilteredScan& filtered,
                                                       const plan::Expression& term) {
  const plan::Scan& scan = *filtered.scan;
  const std::string column = unpruned_column_in(scan, term.text);
  if (column.empty() || contains(term.text, "ubquery") || plan::is_nondeterministic(term.text))
    return std::nullopt;
  // A function of whole groups may need the very rows that the filter drops from its result.
  if (filtered.row_function != nullptr &&
      !plan::can_filter_before(*filtered.query, *filtered.row_function, column)) {
    return std::nullopt;
  }
  const bool only_partitions = std::ranges::all_of(
      plan::attributes(term.text), [&](const auto& c) { return scan.is_partition_column(c.name); });
  if (const std::string udf = filtered.udf_in(term); !udf.empty()) {
    return PartitionMiss{"udf", column, udf};
  }
  if (only_partitions) {
    const bool by_function = filtered.row_function != nullptr && !filtered.udfs.empty();
    return PartitionMiss{"barrier", column, by_function ? filtered.udfs.back() : ""};
  }
  if (tests_joined_text(filtered.apparent_test(term))) {
    return PartitionMiss{"mixed", column, plan::to_sql(term)};
  }
  if (!term.is("OR")) return std::nullopt;
  std::vector<std::string> unbounded;
  for (const plan::Expression& branch : term.arguments) {
    if (unpruned_column_in(scan, branch.text).empty()) unbounded.push_back(plan::to_sql(branch));
  }
  if (unbounded.empty()) return std::nullopt;
  return PartitionMiss{"or", column, join(unbounded, " OR ")};
}

/// Tests such as `month(sold_at) = 3`, which the partition columns could answer.
std::optional<PartitionMiss> calendar_parts_beside_partition(const FilteredScan& filtered) {
  const plan::Calendar calendar = plan::calendar_of(*filtered.scan);
  PartitionMiss miss{"time"};
  std::vector<std::string> partitions;
  bool finer_than_year = false;
  for (const plan::Expression* term : filtered.terms) {
    const std::optional<Comparison> test = plan::as_comparison(*term);
    const std::string_view part = test ? plan::calendar_part(*test->subject) : "";
    const std::string& partition = calendar.column_for(part);
    const std::string time = columns_in({term->text});
    if (partition.empty() || (!miss.culprit.empty() && time != miss.culprit)) continue;
    miss.culprit = time;
    if (std::ranges::find(partitions, partition) == partitions.end()) {
      partitions.push_back(partition);
    }
    finer_than_year = finer_than_year || part != "year";
  }
  miss.partition_column = join(partitions, ", ");
  return finer_than_year ? std::optional(std::move(miss)) : std::nullopt;
}

/// A filter on the time of each row, in a table that is partitioned by date.
std::optional<PartitionMiss> time_beside_partition(const FilteredScan& filtered) {
  std::string column;
  plan::DayRange range;
  for (const plan::Expression* term : filtered.terms) {
    const std::vector<plan::Attribute> columns = plan::attributes(term->text);
    const std::optional<Comparison> test = filtered.apparent_test(*term);
    if (!test || columns.size() != 1 || (!column.empty() && columns[0].name != column)) continue;
    const plan::DataType type = filtered.type_of(columns[0].name);
    if (range.narrow(*term, type) || range.narrow(*test, type)) column = columns[0].name;
  }
  const plan::Calendar calendar = plan::calendar_of(*filtered.scan);
  if (column.empty() || calendar.names().empty()) return std::nullopt;
  const bool daily = !calendar.date.empty() || !calendar.day.empty();
  const double days_in_partition = daily ? 1 : calendar.month.empty() ? 366 : 31;
  PartitionMiss miss{"time", calendar.names(), column};
  if (const std::optional<int> days = range.days()) {
    miss.wanted_partitions = std::ceil(*days / days_in_partition);
  }
  return miss;
}

/// A filter on `day_copy` or `event_day`, in a table that is partitioned by `day`.
std::optional<PartitionMiss> similar_column_beside_partition(const FilteredScan& filtered) {
  for (const std::string& partition : filtered.scan->partition_columns) {
    PartitionMiss miss{"namesake", partition};
    for (const plan::Expression* term : filtered.terms) {
      const std::optional<Comparison> test = plan::as_comparison(*term);
      if (!test || test->subject->uncast().kind != plan::ExpressionKind::kAttribute) continue;
      const std::string& column = test->subject->uncast().name;
      const bool alike = column != partition &&
                         (plan::has_word(column, partition) || plan::has_word(partition, column));
      if (!alike || (!miss.culprit.empty() && column != miss.culprit)) continue;
      miss.culprit = column;
      if (test->is_equality()) miss.wanted_partitions = test->values.size();
    }
    if (!miss.culprit.empty()) return miss;
  }
  return std::nullopt;
}

std::optional<PartitionMiss> partition_miss_of(const FilteredScan& filtered) {
  const plan::Scan& scan = *filtered.scan;
  if (scan.partition_columns.empty() || scan.truncated.partition_filters) return std::nullopt;
  for (const plan::Expression* term : filtered.terms) {
    if (auto miss = unpushed_partition_filter(filtered, *term)) return miss;
  }
  if (scan.prunes_statically() || !scan.dynamic_filters.empty() || filtered.row_function != nullptr)
    return std::nullopt;
  if (auto miss = calendar_parts_beside_partition(filtered)) return miss;
  if (auto miss = time_beside_partition(filtered)) return miss;
  return similar_column_beside_partition(filtered);
}

/// Whether other columns also decide which rows pass, so that their count says little of this one.
bool tests_other_columns(const MissedPartitions& row) {
  return (row.cause == "time" || row.cause == "namesake") &&
         std::ranges::any_of(row.terms, [&](const plan::Expression* term) {
           return columns_in({term->text}) != row.culprit;
         });
}

/// File statistics can hide how selective a filter is: then the scan itself gives few rows. Beside
/// other tests the log cannot show that, but a pushed test of what the partitions follow does it.
bool files_were_skipped(const MissedPartitions& row) {
  return plan::pushes_filter_on(*row.scan, row.culprit) &&
         (row.kept_share().value_or(0) > 0.5 || tests_other_columns(row));
}

std::optional<double> needed_share(const MissedPartitions& row) {
  const std::optional<double> kept = row.kept_share();
  if (!kept) return std::nullopt;
  const std::optional<std::int64_t> partitions = row.scan->partitions;
  const bool counted = row.wanted_partitions && partitions;
  const double least =
      partitions
          ? std::min(1.0, row.wanted_partitions.value_or(1) / std::max<double>(*partitions, 1))
          : 0;
  if (files_were_skipped(row)) return counted ? std::optional(least) : std::nullopt;
  const bool rows_mislead = !counted && tests_other_columns(row);
  return std::max({*kept, least, rows_mislead ? row.matching_task_share.value_or(1) : 0});
}

/// A timestamp is taken to be what the partitions were made from. A second date, such as a date
/// of birth, needs a sign of that: its rows lie together, or fill the days that it names.
bool follows_partitions(const MissedPartitions& row) {
  if (row.cause != "time" || row.type_of(row.culprit) != plan::DataType::kDate ||
      plan::has_word(row.culprit, row.partition_column)) {
    return true;
  }
  const bool fills_its_days =
      row.wanted_partitions && row.kept_share() > needed_share(row).value_or(1) / 3;
  return fills_its_days || row.matching_task_share.value_or(1) < 1;
}

std::vector<MissedPartitions> missed_partition_rows(const Facts& facts) {
  std::vector<MissedPartitions> rows;
  for (const FilteredScan& filtered : facts.get<FilteredScans>().all) {
    if (auto miss = partition_miss_of(filtered)) rows.push_back({filtered, std::move(*miss)});
  }
  return rows;
}

}  // namespace

bool misses_partitions(const FilteredScan& filtered) {
  return partition_miss_of(filtered).has_value();
}

Table missed_partitions_table() {
  using R = MissedPartitions;
  return filtered_scan_table<missed_partition_rows>(
             "missed_partitions", "Scans whose filter could have pruned partitions, but did not.")
      .column<&R::cause>(
          "cause",
          "`udf`: the filter calls a UDF. `or`: an OR has a branch on other columns. `mixed`: the "
          "column is concatenated with others. `barrier`: Spark cannot push the filter through an "
          "operator. `time`: the filter is on a time column instead. `namesake`: it is on a column "
          "with a similar name.")
      .column<&R::partition_column>("partition_column", "The column or columns that could prune.")
      .column<&R::culprit>("culprit", "The function, branch or column that prevents pruning.")
      .column("partitions", "Partitions read.", [](const R& r) { return r.scan->partitions; })
      .column<needed_share>("needed_share", "The share of the table that pruning would leave.")
      .column<follows_partitions>(
          "related",
          "0 if the filter is on a date column that may have nothing to do with the partitions.")
      .column<files_were_skipped>("skipped",
                                  "1 if file statistics already skipped the other rows.");
}

}  // namespace afterglow::facts
