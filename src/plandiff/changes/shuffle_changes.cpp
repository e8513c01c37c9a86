#include <fmt/format.h>

#include <algorithm>

#include "afterglow/base/name_set.h"
#include "afterglow/base/text.h"
#include "comparison.h"
#include "excuses.h"

namespace afterglow::plandiff {
namespace {

/// It moves one row from each task.
bool gathers_totals(const Tree& tree, std::size_t step) {
  const std::vector<std::size_t>& below = tree.children(step);
  const auto* aggregate = below.empty() ? nullptr : tree[below.front()].as<AggregateStep>();
  return aggregate != nullptr && aggregate->keys.empty() && !tree.get<ShuffleStep>(step).requested;
}

std::string shuffle_subject(const Tree& tree, std::size_t step) {
  const auto& shuffle = tree.get<ShuffleStep>(step);
  const std::string how = shuffle.partitioning == "single" ? " to one partition"
                          : shuffle.keys.empty()           ? ""
                                                 : " by " + spoken(key_columns(shuffle.keys));
  return fmt::format("shuffle{}{}", of_tables(tree.inputs(step)), how);
}

Change new_shuffle(const Comparison& comparison, std::size_t step) {
  const Tree& tree = comparison.after;
  const auto& shuffle = tree.get<ShuffleStep>(step);
  const std::optional<std::size_t> parent = tree.parent(step);
  const Step consumer = parent ? tree[*parent] : Step();
  std::pair<const char*, const char*> cause = {"",
                                               "Remove the step that needs it, or order the steps "
                                               "so that those with the same keys are together."};
  if (shuffle.requested) {
    cause = {"a repartition", "Remove the repartition; to get fewer partitions, use coalesce."};
  } else if (shuffle.partitioning == "range") {
    cause = {"a global sort", "Remove the ORDER BY, or use sortWithinPartitions or a LIMIT."};
  } else if (consumer.as<JoinStep>() != nullptr) {
    cause = {
        "a join",
        "Broadcast the small side, or join on the keys by which the rows are already partitioned."};
  } else if (consumer.as<AggregateStep>() != nullptr) {
    cause = {"an aggregate or a distinct",
             "Remove it if the rows are already distinct, or group by the keys by which they are "
             "already partitioned."};
  } else if (consumer.as<WindowStep>() != nullptr) {
    cause = {"a window", "Give windows the same PARTITION BY, so that they share one shuffle."};
  }
  Change change = {ChangeKind::kExchangeAdded, tree.inputs(step), key_columns(shuffle.keys),
                   "There is a new " + shuffle_subject(tree, step), cause.second};
  if (*cause.first != '\0') change.message += fmt::format(", for {}", cause.first);
  change.after = {tree.line(step)};
  if (!tree.children(step).empty())
    change.after.push_back("  " + tree.line(tree.children(step).front()));
  excuse_shuffle(comparison, step, change);
  return change;
}

}  // namespace

void compare_shuffles(Comparison& comparison) {
  Pairing same = comparison.pairing<ShuffleStep>();
  const auto by_keys = [&](bool with_origin) {
    return [&comparison, with_origin](Version version, std::size_t step) {
      const Tree& tree = comparison.tree(version);
      const auto& shuffle = tree.get<ShuffleStep>(step);
      return fmt::format(
          "{} {} {}", shuffle.partitioning, with_origin && shuffle.requested,
          join(with_origin ? tree.keys(shuffle.keys) : key_columns(shuffle.keys), "\n"));
    };
  };
  // A shuffle that another change explains must not take the partner of one that it does not.
  same.by([&](Version version, std::size_t step) {
    return comparison.tree(version).explained(step) && version == Version::kAfter
               ? ""
               : by_keys(true)(version, step);
  });
  same.by(by_keys(true));
  same.by(by_keys(false));
  const auto unexplained = [](const Tree& tree, std::vector<std::size_t> steps) {
    std::erase_if(steps, [&](std::size_t step) { return tree.explained(step); });
    // Those that the query asks for come last, to be left over as the new ones.
    std::stable_partition(steps.begin(), steps.end(),
                          [&](std::size_t step) { return !tree.get<ShuffleStep>(step).requested; });
    return steps;
  };
  // What is left cancels out: a shuffle by other keys is not one more.
  std::vector<std::size_t> added = unexplained(comparison.after, same.only_after());
  std::erase_if(added, [&](std::size_t step) { return gathers_totals(comparison.after, step); });
  // Those with an excuse come last of all, since one without may only have changed its keys.
  std::stable_partition(added.begin(), added.end(), [&](std::size_t step) {
    return new_shuffle(comparison, step).excuse == Excuse::kNone;
  });
  Pairing rest(unexplained(comparison.before, same.only_before()), std::move(added));
  rest.by(any_key);
  for (const std::size_t step : rest.only_after())
    comparison.changes.push_back(new_shuffle(comparison, step));
  for (const std::size_t step : rest.only_before()) {
    const Tree& tree = comparison.before;
    if (gathers_totals(tree, step)) continue;
    comparison.changes.emplace_back(ChangeKind::kExchangeRemoved, tree.inputs(step),
                                    key_columns(tree.get<ShuffleStep>(step).keys),
                                    fmt::format("The {} is gone", shuffle_subject(tree, step)));
    comparison.changes.back().before = {tree.line(step)};
  }
}

}  // namespace afterglow::plandiff
