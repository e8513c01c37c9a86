#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "afterglow/base/statistics.h"
#include "afterglow/facts/scans.h"
#include "plans/conditions.h"
#include "plans/sites.h"

namespace afterglow::facts {

/// A scan with the filters that Spark runs on its rows, before any join, shuffle or aggregate.
struct FilteredScan : Site {
  const ScanFacts* scan = nullptr;
  /// In terms of the scan's columns, without those that Spark added.
  std::vector<const plan::Expression*> terms;
  std::vector<std::string> udfs;  ///< The Python functions between the scan and the filter.
  const model::Operator* row_function = nullptr;  ///< One of them that takes whole rows.
  std::optional<std::int64_t> kept_rows;
  /// The share of the scan's tasks in which a row passed.
  std::optional<double> matching_task_share;

  std::optional<double> kept_share() const {
    return kept_rows && scan->rows ? ratio(*kept_rows, *scan->rows) : std::nullopt;
  }
  /// The column's type in the files.
  plan::DataType type_of(const std::string& column) const;
  /// The name of a user's function that the term calls; may be empty.
  std::string udf_in(const plan::Expression& term) const;
  /// The term's comparison or test of a prefix. A UDF of one argument is taken to return it.
  std::optional<plan::Comparison> apparent_test(const plan::Expression& term) const;
};

struct FilteredScans {
  explicit FilteredScans(const Facts& facts);

  std::vector<FilteredScan> all;
};

/// Whether the filter could have pruned partitions, which would beat any other way to read less.
bool misses_partitions(const FilteredScan& filtered);

/// A table whose rows are FilteredScans, with the columns that all such tables share.
template <auto kRows>
TableOf<kRows> filtered_scan_table(std::string_view name, std::string_view doc) {
  using R = FilteredScan;
  auto table = site_table<kRows>(name, doc);
  table.column("name", "The table.", [](const R& r) { return r.scan->name; })
      .column("filter", "The filter above the scan, as text for people (it may not be valid SQL).",
              [](const R& r) { return readable(r.terms); })
      .column("read_rows", "The scan's output rows.", [](const R& r) { return r.scan->rows; })
      .column("kept_rows", "The rows that passed the filter.",
              [](const R& r) { return r.kept_rows; })
      .column("kept_share", "`kept_rows` divided by `read_rows`.",
              [](const R& r) { return r.kept_share(); })
      .column("files", "Files read.", [](const R& r) { return r.scan->files; })
      .column("file_bytes", "The size of the files read.",
              [](const R& r) { return r.scan->bytes; });
  return table;
}

}  // namespace afterglow::facts
