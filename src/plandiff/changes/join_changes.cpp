#include <fmt/format.h>

#include <algorithm>

#include "afterglow/base/name_set.h"
#include "afterglow/base/text.h"
#include "comparison.h"

namespace afterglow::plandiff {
namespace {

std::string family(const JoinStep& join) {
  if (join.null_aware) return "null_aware";
  return join.shuffles() ? fmt::format("shuffle{}", join.bucketed.size()) : join.strategy;
}

/// A join with one row of totals, or with the few numbers that salt a key, costs next to nothing.
bool is_cheap_loop(const Tree& tree, std::size_t step) {
  const auto& join = tree.get<JoinStep>(step);
  const std::optional<std::size_t> parent = tree.parent(step);
  const auto* shuffle = parent ? tree[*parent].as<ShuffleStep>() : nullptr;
  const bool salts = shuffle != nullptr && shuffle->keys.size() > 1 &&
                     has(shuffle->keys, kComputedKey) && join.condition.empty();
  return join.loops() &&
         (join.one_row || std::ranges::any_of(tree.children(step), [&](std::size_t child) {
            const auto* totals = tree[child].as<AggregateStep>();
            return (totals != nullptr && totals->keys.empty()) ||
                   (salts && tree.inputs(child).empty());
          }));
}

std::vector<std::size_t> joins_of(const Tree& tree, bool cheap_loops) {
  std::vector<std::size_t> steps = tree.all<JoinStep>();
  std::erase_if(steps, [&](std::size_t step) { return is_cheap_loop(tree, step) != cheap_loops; });
  return steps;
}

Pairing pair_joins(const Comparison& comparison) {
  using Trait = std::function<Names(const Tree&, std::size_t)>;
  const auto of = [](const Tree& tree, std::size_t step) -> const JoinStep& {
    return tree.get<JoinStep>(step);
  };
  const Trait keys = [&](const Tree& tree, std::size_t step) {
    return tree.keys(of(tree, step).keys);
  };
  const Trait small_side = [&](const Tree& tree, std::size_t step) {
    return tree.tables(of(tree, step).broadcast);
  };
  const Trait tables = [&](const Tree& tree, std::size_t step) {
    return key_tables(keys(tree, step));
  };
  const Trait columns = [&](const Tree& tree, std::size_t step) {
    return key_columns(of(tree, step).keys);
  };
  const Trait inputs = [](const Tree& tree, std::size_t step) { return tree.inputs(step); };
  const Trait nothing = [](const Tree&, std::size_t) { return Names{"any"}; };

  Pairing pairing(joins_of(comparison.before, false), joins_of(comparison.after, false));
  const auto pass = [&](const Trait& trait, bool same_family) {
    pairing.by([&](Version version, std::size_t step) {
      const Tree& tree = comparison.tree(version);
      const std::string key = join(trait(tree, step), "\n");
      return key.empty() || !same_family ? key : key + "\n" + family(of(tree, step));
    });
  };
  pass(keys, true);
  // After a change of order, a small table is joined on another, equal, key.
  pass(small_side, true);
  pass(keys, false);
  for (const Trait& trait : {tables, columns, inputs}) {
    pass(trait, true);
    pass(trait, false);
  }
  pass(nothing, true);
  return pairing;
}

/// "sales and stores on store_id"
std::string subject(const Tree& tree, std::size_t step) {
  const JoinStep& join = tree.get<JoinStep>(step);
  Names tables = tree.tables(key_tables(join.keys));
  if (tables.size() < 2) tables = tree.inputs(step);
  const std::string of = of_tables(tables);
  if (!join.condition.empty()) return fmt::format("The join{} on {}", of, join.condition);
  return fmt::format("The join{}{}", of,
                     join.keys.empty() ? "" : " on " + spoken(key_columns(join.keys)));
}

Change join_change(ChangeKind kind, const Tree& tree, std::size_t step, std::string_view what,
                   std::string fix = {}) {
  const JoinStep& join = tree.get<JoinStep>(step);
  const Names tables = join.keys.empty() ? tree.inputs(step) : tree.tables(key_tables(join.keys));
  return {kind, tables, key_columns(join.keys), fmt::format("{} {}", subject(tree, step), what),
          std::move(fix)};
}

Change new_loop(const Tree& tree, std::size_t step) {
  const JoinStep& join = tree.get<JoinStep>(step);
  return join_change(
      ChangeKind::kNestedLoopJoinAdded, tree, step,
      fmt::format("now compares every pair of rows, as a {}",
                  join.strategy == "cartesian" ? "cartesian product" : "nested loop"),
      join.type == "left_anti"
          ? "Use NOT EXISTS with an equality in place of NOT IN, if the keys are never null."
      : join.condition.empty()
          ? "Give the join a condition that is an equality between its two sides."
          : "Add an equality between the two sides, joined by AND. Split an OR into a union of "
            "joins. For a range, group the values into bins and join on the bin.");
}

Change new_null_aware(const Tree& tree, std::size_t step) {
  const Names& subquery = tree.get<JoinStep>(step).broadcast;
  return join_change(ChangeKind::kNullAwareJoinAdded, tree, step,
                     fmt::format("is now a NOT IN, which broadcasts {} however large it is",
                                 subquery.empty() ? "its subquery" : spoken(subquery)),
                     "Use NOT EXISTS or a left anti join. NOT IN also gives no rows at all if its "
                     "subquery returns a null.");
}

Change lost_broadcast(const Comparison& comparison, Pairing::Pair pair) {
  const Names small =
      comparison.before.tables(comparison.before.get<JoinStep>(pair.before).broadcast);
  const std::string side = small.empty() ? "its small side" : spoken(small);
  return join_change(
      ChangeKind::kBroadcastJoinLost, comparison.after, pair.after,
      fmt::format("no longer broadcasts {}, and shuffles instead", side),
      comparison.after.get<JoinStep>(pair.after).type == "full_outer"
          ? "A full outer join cannot broadcast: use a left or an inner join."
          : fmt::format(
                "If {} is still small, wrap it in broadcast() or a BROADCAST hint, or raise "
                "spark.sql.autoBroadcastJoinThreshold. An outer join cannot broadcast the side "
                "whose rows it keeps.",
                side));
}

std::optional<Change> changed_buckets(const Comparison& comparison, Pairing::Pair pair) {
  const Names& before = comparison.before.get<JoinStep>(pair.before).bucketed;
  const Names& after = comparison.after.get<JoinStep>(pair.after).bucketed;
  if (after.size() > before.size()) {
    return join_change(ChangeKind::kBucketedJoinGained, comparison.after, pair.after,
                       fmt::format("now uses the buckets of {}", spoken(as_set(after))));
  }
  if (after.size() == before.size()) return std::nullopt;
  const Names bucketed = comparison.before.tables(before);
  const Names lost = subtract(bucketed, after);
  return join_change(
      ChangeKind::kBucketedJoinLost, comparison.after, pair.after,
      fmt::format("no longer uses the buckets of {}, and shuffles instead",
                  spoken(lost.empty() ? bucketed : lost)),
      "Join on exactly the bucket columns, with no cast or function; read the tables by name, with "
      "equal bucket counts and spark.sql.sources.bucketing.enabled on.");
}

std::optional<Change> changed_join(const Comparison& comparison, Pairing::Pair pair) {
  const JoinStep& before = comparison.before.get<JoinStep>(pair.before);
  const JoinStep& after = comparison.after.get<JoinStep>(pair.after);
  // Format 1 does not say whether a broadcast join was a NOT IN.
  const bool was_plain =
      !before.null_aware && (before.shuffles() || (comparison.growth.known && !before.loops()));
  if (after.null_aware && was_plain) return new_null_aware(comparison.after, pair.after);
  if (before.null_aware && !after.null_aware && !after.loops()) {
    return join_change(ChangeKind::kNullAwareJoinRemoved, comparison.after, pair.after,
                       "is no longer a NOT IN");
  }
  if (before.shuffles() && after.shuffles()) return changed_buckets(comparison, pair);
  if (before.strategy == after.strategy) return std::nullopt;
  if (after.loops() && before.strategy != "cartesian")
    return new_loop(comparison.after, pair.after);
  if (before.loops() && !after.loops()) {
    return join_change(ChangeKind::kNestedLoopJoinRemoved, comparison.after, pair.after,
                       "no longer compares every pair of rows");
  }
  if (!after.shuffles()) {
    return join_change(
        ChangeKind::kBroadcastJoinGained, comparison.after, pair.after,
        after.broadcast.empty() ? "now broadcasts" : "now broadcasts " + spoken(after.broadcast));
  }
  return after.bucketed.size() == 2 ? changed_buckets(comparison, pair)
                                    : lost_broadcast(comparison, pair);
}

}  // namespace

void compare_joins(Comparison& comparison) {
  const Pairing pairing = pair_joins(comparison);
  for (const Pairing::Pair& pair : pairing.pairs()) {
    std::optional<Change> change = changed_join(comparison, pair);
    const auto is_salted = [](const JoinStep& join) { return has(join.keys, kComputedKey); };
    // A salt changes the partitioning on purpose, so a later step may need a shuffle of its own.
    if (is_salted(comparison.after.get<JoinStep>(pair.after)) &&
        !is_salted(comparison.before.get<JoinStep>(pair.before))) {
      comparison.before.explain_shuffles_around(pair.before);
      comparison.after.explain_shuffles_around(pair.after);
    }
    if (!change) continue;
    if (change->kind == ChangeKind::kNestedLoopJoinRemoved ||
        change->kind == ChangeKind::kNullAwareJoinRemoved)
      comparison.improved = unite(comparison.improved, comparison.before.inputs(pair.before));
    change->before = comparison.before.excerpt(pair.before);
    change->after = comparison.after.excerpt(pair.after);
    comparison.changes.push_back(std::move(*change));
    comparison.before.explain_shuffles_around(pair.before);
    comparison.after.explain_shuffles_around(pair.after);
  }
  for (const std::size_t step : pairing.only_after()) {
    comparison.new_joins.insert(step);
    const auto& join = comparison.after.get<JoinStep>(step);
    if (!join.loops() && !join.null_aware) continue;
    comparison.changes.push_back(join.loops() ? new_loop(comparison.after, step)
                                              : new_null_aware(comparison.after, step));
    if (join.null_aware)
      comparison.changes.back().excuse_as(Excuse::kUnsure,
                                          "This is fine only while the subquery is small.");
    comparison.changes.back().after = comparison.after.excerpt(step);
  }
  for (const std::size_t step : pairing.only_before()) {
    if (!comparison.before.get<JoinStep>(step).loops()) continue;
    comparison.changes.push_back(
        join_change(ChangeKind::kNestedLoopJoinRemoved, comparison.before, step, "is gone"));
    comparison.changes.back().before = comparison.before.excerpt(step);
    comparison.improved = unite(comparison.improved, comparison.before.inputs(step));
  }
  const std::vector<std::size_t> cheap = joins_of(comparison.after, true);
  for (std::size_t i = joins_of(comparison.before, true).size(); i < cheap.size(); ++i) {
    Change& change = comparison.changes.emplace_back(new_loop(comparison.after, cheap[i]));
    change.after = comparison.after.excerpt(cheap[i]);
    change.excuse_as(Excuse::kTradeOff,
                     "One side is only one row of totals, or a short list of salt values.");
  }
}

}  // namespace afterglow::plandiff
