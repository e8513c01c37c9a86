#include "excuses.h"

#include <fmt/format.h>

#include <algorithm>

#include "afterglow/base/text.h"
#include "shape/filters.h"

namespace afterglow::plandiff {
namespace {

/// What dropDuplicates makes of the columns that are no keys.
bool keeps_first(const std::string& metric) { return metric.starts_with("first("); }

Names metrics_at(const Step& step) {
  const auto* aggregate = step.as<AggregateStep>();
  const auto* window = step.as<WindowStep>();
  Names metrics = aggregate != nullptr ? aggregate->metrics
                  : window != nullptr  ? window->metrics
                                       : Names();
  std::erase_if(metrics, keeps_first);
  return metrics;
}

Names metrics_in(const Shape& shape) {
  Names metrics;
  for (const Step& step : shape) metrics = unite(metrics, metrics_at(step));
  return metrics;
}

bool is_other(const Step& step, std::string_view name) {
  return step.as<OtherStep>() != nullptr && step.as<OtherStep>()->name == name;
}

void excuse_repartition(const Tree& tree, std::size_t step, Change& change) {
  const auto& shuffle = tree.get<ShuffleStep>(step);
  const std::optional<std::size_t> parent = tree.parent(step);
  const auto* write = parent ? tree[*parent].as<WriteStep>() : nullptr;
  const std::vector<std::size_t>& below = tree.children(step);
  const auto* scan = below.empty() ? nullptr : tree[below.front()].as<ScanStep>();
  if (shuffle.partitioning == "single") return;
  const bool ends_query = !parent || write != nullptr;
  if (ends_query && shuffle.rebalance) {
    change.excuse_as(Excuse::kTradeOff, "A rebalance gives the written files a good size.");
  } else if (write != nullptr && !write->partition_columns.empty() && !shuffle.keys.empty()) {
    change.excuse_as(Excuse::kTradeOff, "It makes fewer files in each partition of the write.");
  } else if (ends_query && !shuffle.keys.empty()) {
    change.excuse_as(Excuse::kUnsure,
                     "This is fine if it controls the layout of the written files.");
  } else if (scan != nullptr && scan->few_tasks) {
    change.excuse_as(Excuse::kUnsure, "This is fine if the source is read by too few tasks.");
  } else if (shuffle.rebalance || (parent && (tree[*parent].as<PythonStep>() != nullptr ||
                                              is_other(tree[*parent], "Generate")))) {
    change.excuse_as(Excuse::kUnsure, "This is fine if the next step has too few or uneven tasks.");
  }
}

/// An aggregate that shrinks one side of a join, whose result is aggregated again.
bool pre_aggregates(const Tree& tree, std::size_t step) {
  const std::optional<std::size_t> join = tree.above<JoinStep>(step);
  if (!join) return false;
  const Names& keys = tree.get<AggregateStep>(step).keys;
  const Names joined = intersect(keys, tree.get<JoinStep>(*join).keys);
  const std::optional<std::size_t> upper = tree.above<AggregateStep>(*join);
  if (joined.empty() || !upper) return false;
  const bool drops_repeats =
      std::ranges::all_of(metrics_at(tree[*upper]), [](const std::string& metric) {
        return metric.starts_with("min(") || metric.starts_with("max(") ||
               metric.starts_with("collect_set(") || contains(metric, "(distinct ");
      });
  return !metrics_at(tree[step]).empty() || joined == keys || drops_repeats;
}

/// An aggregate whose rows a ROLLUP or CUBE copies, to aggregate them again.
bool feeds_expand(const Tree& tree, std::size_t step) {
  const std::optional<std::size_t> parent = tree.parent(step);
  return parent && is_other(tree[*parent], "Expand") && !metrics_at(tree[step]).empty();
}

/// count(distinct) aggregates twice, and the lower aggregate does not show it.
bool serves_new_distinct(const Comparison& comparison, std::size_t step) {
  const Tree& tree = comparison.after;
  const std::optional<std::size_t> upper = tree.parent(step);
  return upper && tree[*upper].as<AggregateStep>() != nullptr &&
         std::ranges::any_of(intersect(metrics_at(tree[*upper]), comparison.growth.metrics),
                             [](const std::string& metric) {
                               // Several of them at once are plain counts, of columns that an
                               // Expand made.
                               return contains(metric, "(distinct ") ||
                                      contains(metric, kComputedKey);
                             });
}

void excuse_for_metric(const Comparison& comparison, std::size_t consumer, Change& change) {
  const Tree& tree = comparison.after;
  const ResultGrowth& growth = comparison.growth;
  const auto* aggregate = tree[consumer].as<AggregateStep>();
  const Names own = metrics_at(tree[consumer]);
  if (!intersect(own, growth.metrics).empty() || (growth.wider && !own.empty()) ||
      serves_new_distinct(comparison, consumer)) {
    change.excuse_as(Excuse::kNewWork, "A new metric needs it.");
  } else if (aggregate != nullptr && pre_aggregates(tree, consumer)) {
    change.excuse_as(Excuse::kTradeOff, "It leaves fewer rows for the join.");
  } else if (aggregate != nullptr && feeds_expand(tree, consumer)) {
    change.excuse_as(Excuse::kTradeOff, "It leaves fewer rows for the ROLLUP or CUBE.");
  } else if (aggregate != nullptr && growth.known && own.size() < aggregate->metrics.size()) {
    change.excuse_as(Excuse::kUnsure, "This is fine if the rows can have duplicate keys.");
  }
}

bool adds_result(const Comparison& comparison, std::size_t join) {
  const ResultGrowth& growth = comparison.growth;
  return comparison.new_joins.contains(join) &&
         (growth.wider || !intersect(comparison.after.inputs(join), growth.tables).empty());
}

/// A shuffle that feeds a new join, or restores the partitioning that one undid.
bool serves_new_join(const Comparison& comparison, std::size_t step) {
  const Tree& tree = comparison.after;
  if (const auto parent = tree.parent(step); parent && adds_result(comparison, *parent))
    return true;
  const std::vector<std::size_t>& below = tree.children(step);
  if (below.empty() || tree.get<ShuffleStep>(step).partitioning == "range") return false;
  std::size_t source = below.front();
  const bool partial =
      tree[source].as<AggregateStep>() != nullptr && !metrics_at(tree[source]).empty();
  if (partial && !tree.children(source).empty()) source = tree.children(source).front();
  return adds_result(comparison, source) && tree.get<JoinStep>(source).shuffles() &&
         (partial || tree[below.front()].as<JoinStep>() != nullptr);
}

/// The usual cure for skew: one branch of a union for the hot or null keys, one for the rest.
bool splits_by_join_key(const Comparison& comparison, const std::vector<std::size_t>& scans,
                        const std::string& table) {
  const auto unions = [](const Tree& tree) {
    return std::ranges::count_if(tree.shape(),
                                 [](const Step& step) { return is_other(step, "Union"); });
  };
  if (unions(comparison.after) <= unions(comparison.before)) return false;
  Names tested;
  for (const std::size_t step : comparison.after.all<ScanStep>()) {
    const auto& scan = comparison.after.get<ScanStep>(step);
    const bool own = std::ranges::count(scans, step) > 0;
    for (const std::string& column : unite(filter_columns(scan.pushed_filters), scan.late_columns))
      tested.push_back(fmt::format("{}.{}", own ? table : scan.table, column));
  }
  tested = as_set(std::move(tested));
  return std::ranges::any_of(comparison.before.all<JoinStep>(), [&](std::size_t step) {
    const auto& join = comparison.before.get<JoinStep>(step);
    return (join.shuffles() || join.type == "outer") &&
           has(comparison.before.inputs(step), table) &&
           !intersect(comparison.before.keys(join.keys), tested).empty();
  });
}

/// Broadcast semi joins with the table that drop rows before they are shuffled or joined.
std::ptrdiff_t early_filters_by(const Tree& tree, const Names& tables) {
  return std::ranges::count_if(tree.all<JoinStep>(), [&](std::size_t step) {
    const auto& join = tree.get<JoinStep>(step);
    return join.type == "left_semi" && !join.loops() &&
           (tree.above<ShuffleStep>(step) || tree.above<JoinStep>(step)) &&
           !intersect(tree.tables(join.broadcast), tables).empty();
  });
}

/// For a change on the tables of a join or window that got better. False if it is on others.
bool excuse_as_trade_off(const Comparison& comparison, Change& change) {
  if (intersect(change.tables, comparison.improved).empty()) return false;
  change.excuse_as(Excuse::kTradeOff, "A better join or window needs it.");
  return true;
}

}  // namespace

ResultGrowth result_growth(const Tree& before, const Tree& after) {
  if (!describes_result(before.shape()) || !describes_result(after.shape())) return {};
  const Names old_metrics = metrics_in(before.shape());
  const Names new_metrics = metrics_in(after.shape());
  return {
      true, after[0].outputs > before[0].outputs || new_metrics.size() > old_metrics.size(),
      subtract(new_metrics, old_metrics),
      subtract(after.tables(tables_of(after.shape())), before.tables(tables_of(before.shape())))};
}

void excuse_shuffle(const Comparison& comparison, std::size_t step, Change& change) {
  const Tree& tree = comparison.after;
  const auto& shuffle = tree.get<ShuffleStep>(step);
  if (comparison.spreads_result && shuffle.partitioning != "range")
    return change.excuse_as(Excuse::kTradeOff,
                            "It spreads work that ran in one task over several tasks.");
  if (shuffle.requested) return excuse_repartition(tree, step, change);
  if (excuse_as_trade_off(comparison, change) || shuffle.partitioning == "range") return;
  const bool of_new_table =
      !change.tables.empty() && std::ranges::includes(comparison.growth.tables, change.tables);
  if (of_new_table || serves_new_join(comparison, step))
    return change.excuse_as(Excuse::kNewWork, "A new table or join needs it.");
  const std::optional<std::size_t> consumer = tree.parent(step);
  if (!consumer) return;
  if (tree[*consumer].as<PythonStep>() != nullptr && comparison.growth.wider)
    return change.excuse_as(Excuse::kNewWork, "A new output needs it.");
  excuse_for_metric(comparison, *consumer, change);
}

void excuse_repeated_scan(const Comparison& comparison, const std::vector<std::size_t>& scans,
                          Change& change) {
  if (excuse_as_trade_off(comparison, change)) return;
  if (comparison.growth.wider) {
    change.excuse_as(Excuse::kNewWork, "A new output or metric needs it.");
  } else if (splits_by_join_key(comparison, scans, change.tables.front())) {
    change.excuse_as(Excuse::kUnsure,
                     "This is fine if it keeps skewed or NULL keys out of the join.");
  } else if (early_filters_by(comparison.after, change.tables) >
             early_filters_by(comparison.before, change.tables)) {
    change.excuse_as(Excuse::kUnsure, "This is fine if it drops many rows early.");
  }
}

void excuse_columns(const Comparison& comparison, const ScanStep& scan, const Names& unused,
                    std::int64_t added, Change& change) {
  const auto is_unused = [&](const std::string& name) {
    return has(unused, name) || has(unused, name.substr(0, name.find('.')));
  };
  const bool wasted = std::ranges::any_of(change.columns, is_unused);
  if (!wasted && excuse_as_trade_off(comparison, change)) return;
  // A feature asks for a few columns. So many at once are a select() that became a star.
  constexpr std::int64_t kFewColumns = 4;
  const std::int64_t all = std::ssize(scan.columns) + scan.unlisted_columns;
  if (!comparison.growth.known || (added > kFewColumns && 2 * added > all)) return;
  if (!wasted || (scan.to_function && comparison.growth.wider)) {
    change.excuse_as(Excuse::kNewWork, "The query uses the added columns.");
  } else if (scan.to_function && added == 1) {
    change.excuse_as(Excuse::kUnsure, "This is fine if the function that takes the rows uses it.");
  }
}

}  // namespace afterglow::plandiff
