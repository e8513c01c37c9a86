// Sort-merge joins, and what they would take as shuffled hash joins.

#include "rewrites/sorted_joins.h"

#include <algorithm>

#include "afterglow/base/statistics.h"
#include "afterglow/model/settings.h"
#include "plans/sites.h"
#include "rewrites/row_costs.h"

namespace afterglow::facts {
namespace {

/// Adaptive execution only weighs a side that comes straight from a shuffle, and takes the smaller.
std::optional<plan::Side> side_to_hash(const JoinFacts& join, int version) {
  using enum plan::JoinType;
  const bool outer = join.type == kLeftOuter || join.type == kRightOuter;
  const bool either = (join.type == kFullOuter && version >= 301) || (outer && version >= 305);
  std::optional<plan::Side> best;
  for (const plan::Side side : {plan::Side::kRight, plan::Side::kLeft}) {
    const JoinInput& input = join.input(side);
    if (input.shuffle == nullptr || !input.bytes || (!either && !join.can_broadcast(side)))
      continue;
    if (!best || input.bytes < join.input(*best).bytes) best = side;
  }
  return best;
}

/// Whether a later step relies on the join's order, so that Spark would sort for that step.
bool order_is_used(const JoinFacts& join) {
  using enum plan::Kind;
  const Query& query = *join.query;
  for (const model::Operator* at = query.consumer(*join.op); at != nullptr;
       at = query.consumer(*at)) {
    const plan::Kind kind = query.kind(*at);
    if (kind == kWindow || at->name == "SortAggregate") return true;
    if (kind == kJoin && query.join(*at)->strategy == plan::JoinStrategy::kSortMerge) return true;
    if (kind != kProject && kind != kFilter && kind != kJoin) break;
  }
  return false;
}

void price_as_hash_join(SortedJoin& join, RowFlow& flow) {
  const bool stays_sorted = order_is_used(join);
  for (const plan::Side side : {plan::Side::kLeft, plan::Side::kRight}) {
    const JoinInput& input = join.input(side);
    const double row_ms = side == join.build ? step_cost::kHashBuildMs : step_cost::kWideProbeMs;
    flow.add(*join.op, row_ms * input.rows.value_or(0));
    if (join.query->kind(*input.top) != plan::Kind::kSort) continue;
    join.sort_ms += flow.time_of(*input.top);
    if (!stays_sorted) flow.scale(*input.top, 0);
  }
  if (stays_sorted) return;
  // A join that multiplies rows spends its time on giving them, which a hash join does no faster.
  const double read = join.input(plan::Side::kLeft).rows.value_or(0) +
                      join.input(plan::Side::kRight).rows.value_or(0);
  const double merging = std::min(1.0, read / std::max<double>(1, join.rows.value_or(0)));
  flow.scale(*join.op, 1 - merging * (1 - step_cost::kHashJoinOfMerge));
}

/// The hash table has the rows, and a copy of each key with its place.
std::optional<double> hash_table_bytes(const SortedJoin& join) {
  constexpr double kBytesForEachRow = 64;
  const JoinInput& built = join.input(join.build);
  const double bytes = built.bytes.value_or(0) + kBytesForEachRow * built.rows.value_or(0);
  const model::Metric* read = built.shuffle->find_metric("records read");
  const model::StageMetric* tasks =
      read != nullptr ? join.stage->find_metric(read->accumulator_id) : nullptr;
  const std::optional<double> largest =
      tasks != nullptr ? ratio(tasks->max, tasks->total) : std::nullopt;
  return largest ? std::optional(bytes * *largest)
                 : ratio(bytes, join.stage->totals.complete_tasks);
}

}  // namespace

SortedJoins::SortedJoins(const Facts& facts) {
  const int version = model::Settings(facts.run(), nullptr).version();
  std::map<std::int64_t, std::vector<SortedJoin>> by_query;
  for (const JoinFacts& join : facts.get<Joins>().all) {
    if (join.strategy != plan::JoinStrategy::kSortMerge || join.stage == nullptr ||
        plan::engine_of(*join.op) != plan::Engine::kSpark) {
      continue;
    }
    if (const std::optional<plan::Side> side = side_to_hash(join, version)) {
      by_query[join.query->execution().id].push_back({join, *side});
    }
  }
  for (auto& [id, joins] : by_query) {
    RowFlow flow(facts, *joins[0].query);
    for (SortedJoin& join : joins) price_as_hash_join(join, flow);
    add_cuts(joins[0], flow, cuts);
    all.insert(all.end(), joins.begin(), joins.end());
  }
}

Table sorted_joins_table() {
  using R = SortedJoin;
  return site_table<rows_of<SortedJoins>>("sorted_joins",
                                          "Sort-merge joins that could be shuffled hash joins.")
      .column("joined_on", "As in `joins`.", [](const R& r) { return r.describe(); })
      .column("build_id", "The operator that gives the build side.",
              [](const R& r) { return r.input(r.build).top->id; })
      .column("build_rows", "The rows of the build side.",
              [](const R& r) { return r.input(r.build).rows; })
      .column<hash_table_bytes>("hash_bytes", "About the size of the largest task's hash table.")
      .column("probe_id", "The operator that gives the other side.",
              [](const R& r) { return r.input(plan::other(r.build)).top->id; })
      .column("probe_rows", "The rows of the other side.",
              [](const R& r) { return r.input(plan::other(r.build)).rows; })
      .column<&R::sort_ms>("sort_ms", "The task time of its sorts.");
}

}  // namespace afterglow::facts
