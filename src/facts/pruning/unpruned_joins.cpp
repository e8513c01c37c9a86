// Joins on a partition column that did not prune the table.

#include <algorithm>

#include "afterglow/base/statistics.h"
#include "afterglow/base/text.h"
#include "afterglow/facts/joins.h"
#include "afterglow/facts/scans.h"
#include "afterglow/plan/views.h"
#include "plans/conditions.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

struct UnprunedJoin : Site {
  const ScanFacts* scan = nullptr;
  const JoinFacts* join = nullptr;
  plan::Side side = plan::Side::kLeft;  ///< The scan's.
  std::string column;
  std::string other_key;

  const JoinInput& other() const { return join->input(plan::other(side)); }
};

void add_unpruned(const Facts& facts, const JoinFacts& join, plan::Side side,
                  std::vector<UnprunedJoin>& rows) {
  const Query& query = *join.query;
  for (std::size_t i = 0; i < join.keys(side).size(); ++i) {
    const auto source = query.lineage().source(join.keys(side)[i]);
    if (!source) continue;
    const model::Operator& op = query.plan().operators[source->scan];
    const ScanFacts* scan = facts.get<Scans>().find(query.execution(), op);
    if (scan == nullptr || !scan->is_partition_column(source->column) ||
        !scan->dynamic_filters.empty() || scan->truncated.partition_filters ||
        !plan::feeds_row_by_row(query, op, *join.op)) {
      continue;
    }
    rows.push_back({static_cast<const Site&>(*scan), scan, &join, side, source->column,
                    plan::to_sql(query.expression(join.keys(plan::other(side))[i]))});
    return;
  }
}

std::vector<UnprunedJoin> unpruned_join_rows(const Facts& facts) {
  std::vector<bool> has_partitions(facts.run().executions.size());
  for (const ScanFacts& scan : facts.get<Scans>().all) {
    if (scan.partition_columns.empty() || !scan.dynamic_filters.empty()) continue;
    has_partitions[facts.run().index_of(scan.query->execution())] = true;
  }
  std::vector<UnprunedJoin> rows;
  for (const JoinFacts& join : facts.get<Joins>().all) {
    if (!has_partitions[facts.run().index_of(join.query->execution())]) continue;
    for (const plan::Side side : {plan::Side::kLeft, plan::Side::kRight}) {
      if (join.drops_unmatched(side)) add_unpruned(facts, join, side, rows);
    }
  }
  return rows;
}

/// Each row of the other side names one partition at most; and where the partition column is the
/// whole key, the rows that found a match lie in the partitions that were needed.
std::optional<double> matched_partition_share(const UnprunedJoin& row) {
  const std::optional<std::int64_t> rows = row.join->input(row.side).rows;
  const std::optional<std::int64_t> keys = row.other().rows;
  const std::optional<std::int64_t> partitions = row.scan->partitions;
  std::optional<double> share;
  if (keys && partitions && row.scan->partition_columns.size() == 1) {
    share = ratio(*keys, *partitions);
  }
  const bool counts_this_side =
      row.join->type != plan::JoinType::kLeftSemi || row.side == plan::Side::kLeft;
  if (rows && row.join->rows && row.join->left_keys.size() == 1 && row.join->condition.empty() &&
      counts_this_side) {
    share = std::min(share.value_or(1), ratio(*row.join->rows, *rows).value_or(1));
  }
  if (!share || !partitions) return share;
  return std::max(*share, ratio(1, *partitions).value_or(1));
}

bool other_side_is_filtered(const UnprunedJoin& row) {
  using enum plan::Kind;
  const model::Operator& top =
      row.query->below(*row.other().top, {kProject, kSort, kShuffle, kShuffleRead, kBroadcast});
  const plan::Filter* filter = row.query->filter(top);
  return filter != nullptr && !std::ranges::all_of(filter->conjuncts, plan::is_implied);
}

}  // namespace

Table unpruned_joins_table() {
  using R = UnprunedJoin;
  return site_table<unpruned_join_rows>(
             "unpruned_joins",
             "Scans that are joined on a partition column without dynamic pruning.")
      .column("name", "The table.", [](const R& r) { return r.scan->name; })
      .column<&R::column>("partition_column", "The partition column that it is joined on.")
      .column("partitions", "Partitions read.", [](const R& r) { return r.scan->partitions; })
      .column("file_bytes", "The size of the files read.", [](const R& r) { return r.scan->bytes; })
      .column("static_pruning", "As in `scans`.",
              [](const R& r) { return r.scan->prunes_statically(); })
      .column<matched_partition_share>("needed_share",
                                       "The largest share of the table that the join can match.")
      .column("dropped", "1 if pruning was planned, but dropped because there was no broadcast.",
              [](const R& r) { return r.scan->dynamic_pruning_dropped; })
      .column("join_id", "The join's operator.", [](const R& r) { return r.join->op->id; })
      .column("other_id", "The join's other input.", [](const R& r) { return r.other().top->id; })
      .column("join_stage_id", "The stage of the join.",
              [](const R& r) { return id_of(r.join->stage); })
      .column("shuffled", "1 if the table was shuffled for the join.",
              [](const R& r) { return r.join->input(r.side).shuffle != nullptr; })
      .column("broadcast", "1 if the table was itself broadcast.",
              [](const R& r) { return r.join->input(r.side).broadcast != nullptr; })
      .column("other_source", "The tables on the other side.",
              [](const R& r) { return r.join->label(plan::other(r.side)); })
      .column<&R::other_key>("other_key",
                             "The other side's key, as text for people (it may not be valid SQL).")
      .column("other_rows", "The rows of the other side.",
              [](const R& r) { return r.other().rows; })
      .column("other_bytes", "The other side's size in memory.",
              [](const R& r) { return r.other().bytes; })
      .column<other_side_is_filtered>("other_filtered", "1 if the other side has a filter.")
      .column("other_broadcast", "1 if the other side was broadcast.",
              [](const R& r) { return r.other().broadcast != nullptr; })
      .column("other_can_broadcast", "1 if the join type allows a broadcast of the other side.",
              [](const R& r) { return r.join->can_broadcast(plan::other(r.side)); });
}

}  // namespace afterglow::facts
