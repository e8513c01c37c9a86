// Joins that shuffled a large side to meet a side that could have been broadcast.

#include "afterglow/base/statistics.h"
#include "afterglow/base/text.h"
#include "afterglow/facts/joins.h"
#include "afterglow/facts/scans.h"
#include "afterglow/plan/views.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

struct SmallJoinSide : Site {
  const JoinFacts* join = nullptr;
  plan::Side side = plan::Side::kRight;
  /// The shuffled input: the join's other one, or that of a join below it on the same keys.
  const JoinInput* shuffled = nullptr;

  const JoinInput& small() const { return join->input(side); }
  const JoinInput& large() const { return *shuffled; }
};

/// An aggregate by the join's keys needs no shuffle of its own, so its size is taken from the rows
/// that it merged.
std::optional<std::int64_t> size_in_memory(const Query& query, const JoinInput& input) {
  using enum plan::Kind;
  if (input.bytes || !input.rows) return input.bytes;
  const model::Operator& top = query.below(*input.top, {kSort, kProject, kFilter});
  if (query.kind(top) != kAggregate) return std::nullopt;
  const model::Operator& shuffle = query.below(top, {kAggregate, kSort, kShuffleRead});
  const auto width =
      ratio(shuffle.metric("data size").value_or(0), query.rows(shuffle).value_or(0));
  if (width.value_or(0) <= 0) return std::nullopt;
  return static_cast<std::int64_t>(width.value_or(0) * static_cast<double>(*input.rows));
}

std::optional<plan::Side> side_to_broadcast(const JoinFacts& join) {
  if (!join.shuffles()) {
    const bool late = join.strategy == plan::JoinStrategy::kBroadcastHash && join.build_side &&
                      join.input(*join.build_side).shuffle != nullptr;
    return late ? join.build_side : std::nullopt;
  }
  std::optional<plan::Side> best;
  std::optional<std::int64_t> least;
  for (const plan::Side side : {plan::Side::kRight, plan::Side::kLeft}) {
    const std::optional<std::int64_t> bytes = size_in_memory(*join.query, join.input(side));
    if (!join.can_broadcast(side) || !bytes || (least && bytes >= least)) continue;
    best = side;
    least = bytes;
  }
  return best;
}

/// Adds the join, and those above it that rely on its partitioning; but none if a window, a cogroup
/// or a join with no small side relies on it too, since Spark would then shuffle for that.
void add_joins_on_one_shuffle(const Facts& facts, const SmallJoinSide& first,
                              std::vector<SmallJoinSide>& rows) {
  using enum plan::Kind;
  const Query& query = *first.query;
  const std::initializer_list<plan::Kind> passed = {kProject, kFilter, kSort, kGenerate};
  std::vector<SmallJoinSide> found = {first};
  for (const model::Operator* at = query.above(*first.op, passed); at != nullptr;
       at = query.above(*at, passed)) {
    // So few rows are cheap to shuffle again.
    if (found.back().join->rows && *found.back().join->rows < first.large().rows.value_or(0) / 20)
      break;
    if (query.kind(*at) == kWindow || contains(at->name, "Groups")) return;
    const JoinFacts* next = facts.get<Joins>().find(query.execution(), *at);
    if (next == nullptr) break;
    if (!next->shuffles()) continue;
    const std::optional<plan::Side> side = side_to_broadcast(*next);
    if (!side || size_in_memory(query, next->input(*side)) > first.large().bytes.value_or(0) / 3)
      return;
    found.push_back({static_cast<const Site&>(*next), next, *side, first.shuffled});
  }
  rows.insert(rows.end(), found.begin(), found.end());
}

std::vector<SmallJoinSide> small_join_side_rows(const Facts& facts) {
  std::vector<SmallJoinSide> rows;
  for (const JoinFacts& join : facts.get<Joins>().all) {
    const std::optional<plan::Side> side = side_to_broadcast(join);
    if (!side) continue;
    const JoinInput& large = join.input(plan::other(*side));
    if (large.shuffle == nullptr || join.query->is_reused(*large.shuffle) ||
        join.query->exchange(*large.shuffle)->requested()) {
      continue;
    }
    add_joins_on_one_shuffle(facts, {static_cast<const Site&>(join), &join, *side, &large}, rows);
  }
  return rows;
}

const model::Operator& small_side_origin(const SmallJoinSide& row) {
  using enum plan::Kind;
  return row.query->below(*row.small().top,
                          {kSort, kBroadcast, kShuffle, kShuffleRead, kProject, kFilter});
}

/// The one table that the small side reads, if it only filters it and picks columns.
const ScanFacts* lone_scan(const Facts& facts, const SmallJoinSide& row) {
  return facts.get<Scans>().find(row.query->execution(), small_side_origin(row));
}

/// Without statistics Spark plans with the size before any filter: that of the files, or of all
/// the rows of a range. Of other sources it assumes the worst.
std::optional<std::int64_t> planned_size(const Facts& facts, const SmallJoinSide& row) {
  if (const ScanFacts* scan = lone_scan(facts, row)) return scan->bytes;
  const model::Operator& origin = small_side_origin(row);
  const auto made = origin.metric("number of output rows");
  const auto width = ratio(row.small().bytes.value_or(0), row.small().rows.value_or(0));
  if ((origin.name != "Range" && origin.name != "LocalTableScan") || !made || !width)
    return std::nullopt;
  return static_cast<std::int64_t>(*width * static_cast<double>(*made));
}

}  // namespace

Table small_join_sides_table() {
  using R = SmallJoinSide;
  return site_table<small_join_side_rows>("small_join_sides",
                                          "Joins that would not need to shuffle one side if the "
                                          "other were broadcast from the start.")
      .column(
          "late",
          "1 if adaptive execution switched to a broadcast join after both sides were shuffled.",
          [](const R& r) { return !r.join->shuffles(); })
      .column("name", "The operator's name.", [](const R& r) { return r.op->name; })
      .column("joined_on", "As in `joins`.", [](const R& r) { return r.join->describe(); })
      .column("small_id", "The operator that gives the side to broadcast.",
              [](const R& r) { return r.small().top->id; })
      .column("large_id", "The operator that gives the large, shuffled side.",
              [](const R& r) { return r.large().top->id; })
      .column("small_source", "The tables of the side to broadcast.",
              [](const R& r) { return r.join->label(r.side); })
      .column("small_rows", "The rows of the small side.",
              [](const R& r) { return r.small().rows; })
      .column("small_bytes", "The small side's size in memory.",
              [](const R& r) { return size_in_memory(*r.query, r.small()); })
      .column("small_stage_id", "The stage that produced the small side.",
              [](const R& r) { return id_of(r.small().stage); })
      .column("small_table", "The small side's name in the catalog, if it is one table.",
              [](const Facts& f, const R& r) {
                const ScanFacts* scan = lone_scan(f, r);
                return scan != nullptr && scan->format != "jdbc" ? scan->table : "";
              })
      .column("planned_bytes",
              "About the size that Spark estimated for the small side, if it had no statistics.",
              [](const Facts& f, const R& r) { return planned_size(f, r); })
      .column("large_source", "The tables of the large side.",
              [](const R& r) { return r.join->label(plan::other(r.side)); })
      .column("large_rows", "The rows of the large side.",
              [](const R& r) { return r.large().rows; })
      .column("large_bytes", "The large side's size in memory.",
              [](const R& r) { return r.large().bytes; })
      .column("large_shuffle_bytes", "The large side's compressed size.",
              [](const R& r) { return r.large().shuffle_bytes; })
      .column("large_stage_id", "The stage that shuffled the large side.",
              [](const R& r) { return id_of(r.large().stage); });
}

}  // namespace afterglow::facts
