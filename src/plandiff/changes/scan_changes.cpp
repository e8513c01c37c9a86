#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "afterglow/base/name_set.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "comparison.h"
#include "excuses.h"
#include "scan_differences.h"
#include "shape/filters.h"

namespace afterglow::plandiff {
namespace {

/// The condition that is now checked after the read, if one tests these columns.
std::string late_filter(const ScanStep& scan, const Names& columns) {
  for (const std::string& column : intersect(columns, scan.late_columns)) {
    for (const std::string& filter : scan.late_filters) {
      if (contains(filter, column)) return filter;
    }
  }
  return {};
}

Change lost_partition_filter(const ScanStep& scan, const Names& columns) {
  const std::string names = spoken(columns);
  const std::string late = late_filter(scan, columns);
  Change change = {ChangeKind::kPartitionFilterLost, {scan.table}, columns};
  if (has(scan.partition_filters, columns.front() + std::string(kExcluded))) {
    change.message = fmt::format("The partition filter of {} on {} now only excludes some values",
                                 scan.table, names);
    change.fix = fmt::format("Filter {} for the values or the range that the query needs.", names);
  } else if (std::ranges::includes(filter_columns(selective(scan.partition_filters)), columns)) {
    change.message = fmt::format("The range of {} that prunes {} lost its lower or upper bound",
                                 names, scan.table);
    change.fix = fmt::format("Give {} both a lower and an upper bound again.", names);
  } else if (late.empty()) {
    change.message = fmt::format("{} is no longer pruned by {}: its partition filter is gone",
                                 scan.table, names);
    change.fix = fmt::format("Filter {} on {} where it is read, before any cache, window or join.",
                             scan.table, names);
  } else {
    change.message = fmt::format("{} is no longer pruned by {}: {} is checked only after the read",
                                 scan.table, names, late);
    change.fix = fmt::format(
        "Give {} a condition of its own, joined by AND, outside any UDF and before any cache or "
        "window. Spark prunes only by conditions on partition columns alone.",
        names);
  }
  return change;
}

Change lost_dynamic_pruning(const ScanStep& scan, const Names& columns) {
  return {ChangeKind::kDynamicPruningLost,
          {scan.table},
          columns,
          fmt::format("{} is no longer pruned by the join on {}", scan.table, spoken(columns)),
          fmt::format("Join on {} itself, to a side that is broadcast and has a filter of its own, "
                      "with spark.sql.optimizer.dynamicPartitionPruning.enabled on.",
                      spoken(columns))};
}

Change lost_pushed_filter(const ScanStep& scan, const Names& columns) {
  const std::string names = spoken(columns);
  const std::string late = late_filter(scan, columns);
  Change change = {ChangeKind::kPushedFilterLost,
                   {scan.table},
                   columns,
                   fmt::format("The filter on {} is no longer pushed to {}", names, scan.table)};
  if (late.empty()) {
    change.fix = fmt::format("Filter {} on {} where it is read, as before.", scan.table, names);
  } else {
    change.message += fmt::format(": {} is checked only after the read", late);
    change.fix = fmt::format(
        "Compare {} directly with a constant, before any cache: cast or transform "
        "the constant, not the column.",
        names);
  }
  return change;
}

std::string span_text(const Span* span) {
  if (span == nullptr) return "a fixed set of values";
  return span->open()       ? "a range with one open end"
         : span->width == 1 ? "1 value or day"
                            : format_count(span->width) + " values or days";
}

Change widened_filter(const ScanStep& before, const ScanStep& after, const std::string& column) {
  const Span* was = span_of(before, column);
  const Span* is = span_of(after, column);
  Change change = {
      ChangeKind::kFilterWidened,
      {after.table},
      {column},
      fmt::format("The filter of {} on {} now selects {}, not {}", after.table, column,
                  span_text(is), span_text(was)),
      fmt::format("Give {} a lower and an upper bound, for the range that the query needs.",
                  column)};
  if (was != nullptr && was->month_to_date && is->month_to_date)
    change.excuse_as(Excuse::kUnsure, "This is fine if the query reads the month to date.");
  return change;
}

bool is_unpruned(const ScanStep& scan) {
  return !scan.partition_columns.empty() && selective(scan.partition_filters).empty() &&
         scan.dynamic_filters.empty() && !has(scan.cut, "partition_filters");
}

Change unpruned_scan(const Step& step) {
  const auto& scan = std::get<ScanStep>(step.detail);
  Change change = {
      ChangeKind::kUnprunedScanAdded,
      {scan.table},
      scan.partition_columns,
      fmt::format("A new scan reads every partition of {}", scan.table),
      fmt::format("Filter {} on {} where it is read.", scan.table, spoken(scan.partition_columns))};
  change.after = {describe(step)};
  return change;
}

/// `added_columns` is the net change, so it is below the number of names if columns were swapped.
std::string column_list(const ScanLosses& found, std::string_view verb) {
  if (found.wider_by.empty()) return "";
  const bool swapped = std::cmp_greater(found.wider_by.size(), found.added_columns);
  return fmt::format("{} {}", swapped ? fmt::format(" in total; it {}", verb) : ":",
                     spoken(found.wider_by));
}

Change wider_schema(const ScanStep& scan, const ScanLosses& found) {
  return {ChangeKind::kReadSchemaWidened,
          {scan.table},
          found.wider_by,
          fmt::format("{} is read with {}{}", scan.table,
                      format_count(found.added_columns, "more column"),
                      column_list(found, "now also has")),
          fmt::format("Select only the columns of {} that the query needs, before any cache, "
                      "distinct or whole-row UDF.",
                      scan.table)};
}

std::vector<Change> scan_regressions(const Comparison& comparison, const ScanStep& allowed,
                                     const ScanStep& scan, const Names& unused) {
  const ScanLosses found = losses(allowed, scan);
  std::vector<Change> changes;
  for (const std::string& column : found.widened)
    changes.push_back(widened_filter(allowed, scan, column));
  if (!found.partition_filters.empty())
    changes.push_back(lost_partition_filter(scan, found.partition_filters));
  if (!found.dynamic_filters.empty())
    changes.push_back(lost_dynamic_pruning(scan, found.dynamic_filters));
  if (!found.pushed_filters.empty())
    changes.push_back(lost_pushed_filter(scan, found.pushed_filters));
  if (found.added_columns > 0) {
    Change& change = changes.emplace_back(wider_schema(scan, found));
    excuse_columns(comparison, scan, unused, found.added_columns, change);
  }
  // A cache is made for several queries, so it holds more than any one of them needs.
  const bool newly_cached = comparison.growth.known && scan.cached && !allowed.cached;
  for (Change& change : changes) {
    const bool serves_others = change.kind == ChangeKind::kReadSchemaWidened ||
                               change.kind == ChangeKind::kPushedFilterLost;
    change.depends_on_job = newly_cached && serves_others && change.excuse == Excuse::kNone;
    if (change.depends_on_job)
      change.excuse_as(Excuse::kUnsure,
                       "This is fine if other queries need the extra data in the cache.");
  }
  if (!found.unconfirmed.empty()) {
    changes.push_back(
        {ChangeKind::kFilterUnconfirmed,
         {scan.table},
         found.unconfirmed,
         fmt::format(
             "Spark truncated the text of the scan of {}, so its filter on {} cannot be seen; "
             "explain(\"formatted\") prints it whole",
             scan.table, spoken(found.unconfirmed))});
  }
  return changes;
}

void add_improvements(const std::string& table, const ScanLosses& gains,
                      std::vector<Change>& changes) {
  const auto add = [&](ChangeKind kind, const Names& columns, std::string_view how) {
    if (columns.empty()) return;
    changes.push_back(
        {kind, {table}, columns, fmt::format("{} is now {} {}", table, how, spoken(columns))});
  };
  add(ChangeKind::kPartitionFilterGained, gains.partition_filters, "pruned by");
  add(ChangeKind::kFilterNarrowed, gains.widened, "read for a much narrower range of");
  add(ChangeKind::kDynamicPruningGained, gains.dynamic_filters, "pruned by the join on");
  add(ChangeKind::kPushedFilterGained, gains.pushed_filters, "read with a pushed filter on");
  if (gains.added_columns == 0) return;
  changes.push_back(
      {ChangeKind::kReadSchemaNarrowed,
       {table},
       gains.wider_by,
       fmt::format("{} is read with {}{}", table, format_count(gains.added_columns, "fewer column"),
                   column_list(gains, "no longer has"))});
}

/// The scans of one table, on both sides.
struct TableScans {
  std::vector<std::size_t> before;
  std::vector<std::size_t> after;
};

std::vector<std::string> lines_of(const Tree& tree, const std::vector<std::size_t>& steps) {
  constexpr std::size_t kMostLines = 8;
  std::vector<std::string> lines;
  for (const std::size_t step : steps) {
    if (lines.size() < kMostLines) lines.push_back(tree.line(step));
  }
  return lines;
}

std::string times(std::size_t count) {
  return count == 1 ? "once" : count == 2 ? "twice" : fmt::format("{} times", count);
}

void compare_counts(Comparison& comparison, const std::string& table, const TableScans& scans) {
  const std::size_t before = scans.before.size();
  const std::size_t after = scans.after.size();
  if (before == after) return;
  Change change = {after < before ? ChangeKind::kScanRemoved : ChangeKind::kScanRepeated, {table}};
  change.before = lines_of(comparison.before, scans.before);
  change.after = lines_of(comparison.after, scans.after);
  if (before == 0) {
    change.kind = ChangeKind::kTableAdded;
    change.message = fmt::format("{} is now read too", table);
  } else if (after == 0) {
    change.message = fmt::format("{} is no longer read", table);
  } else {
    change.message = fmt::format("{} is now read {}, not {}", table, times(after), times(before));
    for (const std::size_t scan : scans.after) comparison.after.explain_shuffles_around(scan);
  }
  if (change.kind == ChangeKind::kScanRepeated) {
    change.fix = fmt::format(
        "Read {} in one pass, with one filter, a window or conditional "
        "aggregates; or cache the part that is shared.",
        table);
    excuse_repeated_scan(comparison, scans.after, change);
  }
  comparison.changes.push_back(std::move(change));
}

/// A table that leaves the plan as an RDD enters it is still read, where Spark cannot optimize it.
void find_rdd_round_trip(Comparison& comparison, const std::map<std::string, TableScans>& tables) {
  const auto rdds = [](const Tree& tree) {
    std::vector<std::size_t> steps = tree.all<OtherStep>();
    std::erase_if(steps, [&](std::size_t step) { return !tree.get<OtherStep>(step).rdd; });
    return steps;
  };
  const std::vector<std::size_t> added = rdds(comparison.after);
  if (!comparison.growth.known || added.size() <= rdds(comparison.before).size()) return;
  Change change = {ChangeKind::kRddRoundTripAdded, {}};
  for (const auto& [table, scans] : tables) {
    if (!scans.after.empty()) continue;
    change.tables.push_back(table);
    change.before.push_back(comparison.before.line(scans.before.front()));
  }
  if (change.tables.empty()) return;
  change.message =
      fmt::format("The rows of {} now come from an RDD or from the driver", spoken(change.tables));
  change.fix =
      "Keep the rows in a DataFrame: use built-in functions or mapInPandas in place of rdd.map, "
      "collect or toPandas.";
  change.after = {"Scan ExistingRDD"};
  change.depends_on_job = comparison.after.get<OtherStep>(added.front()).may_be_checkpoint;
  if (change.depends_on_job)
    change.excuse_as(Excuse::kUnsure, "This is fine if it is a checkpoint.");
  std::erase_if(comparison.changes, [&](const Change& other) {
    return other.kind == ChangeKind::kScanRemoved && has(change.tables, other.tables.front());
  });
  comparison.changes.push_back(std::move(change));
}

void compare_table(Comparison& comparison, const std::string& table, const TableScans& scans) {
  const auto old_scan = [&](std::size_t step) -> const ScanStep& {
    return comparison.before.get<ScanStep>(step);
  };
  const auto new_scan = [&](std::size_t step) -> const ScanStep& {
    return comparison.after.get<ScanStep>(step);
  };
  Pairing pairing(scans.before, scans.after);
  pairing.by([&](Version version, std::size_t step) {
    const Tree& tree = comparison.tree(version);
    return tree.line(step) + describe_spans(tree.get<ScanStep>(step));
  });
  pairing.by(any_key, [&](Pairing::Pair pair) {
    const ScanStep& before = old_scan(pair.before);
    const ScanStep& after = new_scan(pair.after);
    return std::optional(likeness(before.columns, after.columns) / 4 -
                         losses(before, after).weight() - losses(after, before).weight() / 2);
  });
  for (const Pairing::Pair& pair : pairing.pairs()) {
    if (old_scan(pair.before) == new_scan(pair.after)) continue;
    // Where scans were folded into one, it may do the work of those that are gone.
    ScanStep allowed = old_scan(pair.before);
    for (const std::size_t gone : pairing.only_before())
      allowed = merge_scans(std::move(allowed), old_scan(gone));
    const ScanStep& scan = new_scan(pair.after);
    const auto cache = scan.cached ? comparison.caches->find(table) : comparison.caches->end();
    const bool shared = cache != comparison.caches->end();
    std::vector<Change> changes =
        scan_regressions(comparison, shared ? cache->second.replaces : allowed, scan,
                         shared ? cache->second.unused : scan.unused);
    if (pairing.only_after().empty())
      add_improvements(table, losses(scan, old_scan(pair.before)), changes);
    for (Change& change : changes) {
      change.before = {comparison.before.line(pair.before)};
      change.after = {comparison.after.line(pair.after)};
      if (change.kind == ChangeKind::kFilterWidened) {
        change.before.front() += describe_spans(old_scan(pair.before));
        change.after.front() += describe_spans(scan);
      }
      comparison.changes.push_back(std::move(change));
    }
  }
  if (std::ranges::any_of(scans.before,
                          [&](std::size_t step) { return is_unpruned(old_scan(step)); }))
    return;
  for (const std::size_t step : pairing.only_after()) {
    if (is_unpruned(new_scan(step)))
      return comparison.changes.push_back(unpruned_scan(comparison.after[step]));
  }
}

}  // namespace

void compare_scans(Comparison& comparison) {
  std::map<std::string, TableScans> tables;
  for (const std::size_t step : comparison.before.all<ScanStep>()) {
    tables[comparison.before.table(comparison.before.get<ScanStep>(step).table)].before.push_back(
        step);
  }
  for (const std::size_t step : comparison.after.all<ScanStep>()) {
    tables[comparison.after.table(comparison.after.get<ScanStep>(step).table)].after.push_back(
        step);
  }
  for (const auto& [table, scans] : tables) {
    compare_counts(comparison, table, scans);
    compare_table(comparison, table, scans);
  }
  find_rdd_round_trip(comparison, tables);
}

std::vector<Change> unpruned_scans(const Shape& shape) {
  std::vector<Change> changes;
  Names seen;
  for (const Step& step : shape) {
    const auto* scan = step.as<ScanStep>();
    if (scan == nullptr || !is_unpruned(*scan) || has(seen, scan->table)) continue;
    seen = unite(seen, {scan->table});
    changes.push_back(unpruned_scan(step));
  }
  return changes;
}

}  // namespace afterglow::plandiff
