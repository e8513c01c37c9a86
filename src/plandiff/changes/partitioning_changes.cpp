#include <fmt/format.h>

#include <algorithm>

#include "afterglow/base/name_set.h"
#include "afterglow/base/text.h"
#include "comparison.h"

namespace afterglow::plandiff {
namespace {

bool is_single_window(const Tree& tree, std::size_t step) {
  const auto* window = tree[step].as<WindowStep>();
  return window != nullptr && window->partition_keys.empty();
}

/// Windows that stand on one another share their partition, so only the lowest counts.
std::vector<std::size_t> single_windows(const Tree& tree) {
  std::vector<std::size_t> steps = tree.all<WindowStep>();
  std::erase_if(steps, [&](std::size_t step) {
    const std::vector<std::size_t>& below = tree.children(step);
    return !is_single_window(tree, step) ||
           (!below.empty() && is_single_window(tree, below.front()));
  });
  return steps;
}

/// A partitioned window of `tree` over the same tables, by preference with the same order.
std::optional<std::size_t> partitioned_window(const Tree& tree, const Names& inputs,
                                              const Names& order) {
  std::optional<std::size_t> found;
  for (const std::size_t step : tree.all<WindowStep>()) {
    if (is_single_window(tree, step) || tree.inputs(step) != inputs) continue;
    if (key_columns(tree.get<WindowStep>(step).order_keys) == order) return step;
    if (!found) found = step;
  }
  return found;
}

Change new_single_window(Comparison& comparison, std::size_t step) {
  const Names order = key_columns(comparison.after.get<WindowStep>(step).order_keys);
  Change change = {ChangeKind::kSinglePartitionWindow, comparison.after.inputs(step), order};
  change.message =
      fmt::format("A window{} now moves all rows{} to one partition",
                  order.empty() ? "" : " ordered by " + spoken(order), of_tables(change.tables));
  change.fix = "Give the window a PARTITION BY; for a grand total, use a scalar subquery.";
  change.after = comparison.after.excerpt(step);
  comparison.after.explain_shuffle_below(step);
  if (const auto old = partitioned_window(comparison.before, change.tables, order)) {
    change.columns = key_columns(comparison.before.get<WindowStep>(*old).partition_keys);
    change.message += fmt::format("; it was partitioned by {}", spoken(change.columns));
    change.fix =
        fmt::format("Give the window its PARTITION BY {} again.", join(change.columns, ", "));
    change.before = comparison.before.excerpt(*old);
    comparison.before.explain_shuffle_below(*old);
  }
  return change;
}

/// Totals that are broadcast in place of a window cost a second scan, and save the shuffle of all
/// rows.
void find_broadcast_totals(Comparison& comparison) {
  const Tree& after = comparison.after;
  const std::vector<std::size_t> windows = comparison.before.all<WindowStep>();
  if (after.all<WindowStep>().size() >= windows.size()) return;
  for (const std::size_t step : comparison.new_joins) {
    const auto& join = after.get<JoinStep>(step);
    const bool same_keys = std::ranges::any_of(windows, [&](std::size_t window) {
      const auto& was = comparison.before.get<WindowStep>(window);
      return was.order_keys.empty() &&
             !intersect(comparison.before.keys(was.partition_keys), after.keys(join.keys)).empty();
    });
    if (join.strategy == "broadcast_hash" && same_keys)
      comparison.improved = unite(comparison.improved, after.inputs(step));
  }
}

std::vector<std::size_t> single_writes(const Tree& tree) {
  std::vector<std::size_t> steps = tree.all<WriteStep>();
  std::erase_if(steps,
                [&](std::size_t step) { return !tree.get<WriteStep>(step).single_partition; });
  return steps;
}

std::string write_subject(const Tree& tree, std::size_t step) {
  const std::string& table = tree.get<WriteStep>(step).table;
  const std::string source = of_tables(tree.inputs(step));
  return table.empty() ? "The result" + source : fmt::format("The write{} to {}", source, table);
}

/// The lines from a write, or else the root, down to the step that sets its partitions.
std::vector<std::string> write_lines(const Tree& tree) {
  constexpr std::size_t kMostLines = 4;
  const std::vector<std::size_t> writes = tree.all<WriteStep>();
  std::vector<std::string> lines;
  for (std::size_t step = writes.empty() ? 0 : writes.front(); step < tree.size(); ++step) {
    lines.push_back(std::string(2 * lines.size(), ' ') + tree.line(step));
    if (lines.size() == kMostLines || tree.children(step).size() != 1 ||
        tree[step].as<ShuffleStep>() != nullptr || tree.line(step) == "Coalesce") {
      break;
    }
  }
  return lines;
}

void explain_write_shuffle(Tree& tree) {
  const std::vector<std::size_t> writes = tree.all<WriteStep>();
  if (tree.size() == 0) return;
  // A query that is not written has no step above its last shuffle.
  if (writes.empty() && tree[0].as<ShuffleStep>() != nullptr) return tree.explain(0);
  tree.explain_shuffle_below(writes.empty() ? 0 : writes.front());
}

void compare_distributions(Comparison& comparison) {
  const std::vector<std::size_t> before = comparison.before.all<WriteStep>();
  const std::vector<std::size_t> after = comparison.after.all<WriteStep>();
  if (before.empty() || after.empty()) return;
  const auto& was = comparison.before.get<WriteStep>(before.front());
  const auto& now = comparison.after.get<WriteStep>(after.front());
  if (was.table != now.table || was.distribution.empty() || now.distribution.empty() ||
      was.distribution == now.distribution) {
    return;
  }
  const bool gained = was.distribution == "none";
  Change change = {
      gained ? ChangeKind::kWriteDistributionGained : ChangeKind::kWriteDistributionChanged,
      {now.table},
      now.partition_columns,
      fmt::format("The distribution of the write to {} was {}, and is now {}", now.table,
                  was.distribution, now.distribution)};
  if (!gained) {
    change.fix =
        "Restore the repartition, Delta's optimizeWrite, Iceberg's write.distribution-mode or "
        "Hudi's sort mode. Without it, each task writes a file into each partition.";
  }
  change.before = write_lines(comparison.before);
  change.after = write_lines(comparison.after);
  comparison.changes.push_back(std::move(change));
  if (!gained) explain_write_shuffle(comparison.before);
  if (now.distribution != "none") explain_write_shuffle(comparison.after);
}

}  // namespace

void compare_windows(Comparison& comparison) {
  find_broadcast_totals(comparison);
  Pairing pairing(single_windows(comparison.before), single_windows(comparison.after));
  pairing.by([&](Version version, std::size_t step) {
    return join(comparison.tree(version).inputs(step), "\n");
  });
  pairing.by(any_key);
  for (const std::size_t step : pairing.only_after()) {
    comparison.changes.push_back(new_single_window(comparison, step));
  }
  for (const std::size_t step : pairing.only_before()) {
    Change change = {ChangeKind::kSinglePartitionRemoved, comparison.before.inputs(step)};
    change.message = fmt::format("A window no longer moves all rows{} to one partition",
                                 of_tables(change.tables));
    change.before = comparison.before.excerpt(step);
    comparison.before.explain_shuffle_below(step);
    comparison.improved = unite(comparison.improved, change.tables);
    const Names order = key_columns(comparison.before.get<WindowStep>(step).order_keys);
    if (const auto spread = partitioned_window(comparison.after, change.tables, order)) {
      change.after = comparison.after.excerpt(*spread);
      comparison.after.explain_shuffle_below(*spread);
    }
    comparison.changes.push_back(std::move(change));
  }
}

void compare_writes(Comparison& comparison) {
  compare_distributions(comparison);
  const std::vector<std::size_t> before = single_writes(comparison.before);
  const std::vector<std::size_t> after = single_writes(comparison.after);
  if (before.empty() == after.empty()) return;
  const bool worse = before.empty();
  // A window in one partition leaves the write with one too.
  if (worse && single_windows(comparison.after).size() > single_windows(comparison.before).size())
    return;
  comparison.spreads_result = !worse;
  const Tree& tree = worse ? comparison.after : comparison.before;
  const std::size_t step = worse ? after.front() : before.front();
  Change change = {worse ? ChangeKind::kSinglePartitionWrite : ChangeKind::kSinglePartitionRemoved,
                   tree.inputs(step)};
  if (const std::string& table = tree.get<WriteStep>(step).table; !table.empty()) {
    change.tables = unite(change.tables, {table});
  }
  change.message = fmt::format("{} {} through one task", write_subject(tree, step),
                               worse ? "now goes" : "no longer goes");
  if (worse)
    change.fix =
        "Remove coalesce(1) or repartition(1). For fewer files, use a REBALANCE hint, which sizes "
        "them.";
  change.before = write_lines(comparison.before);
  change.after = write_lines(comparison.after);
  comparison.changes.push_back(std::move(change));
  explain_write_shuffle(comparison.before);
  explain_write_shuffle(comparison.after);
}

}  // namespace afterglow::plandiff
