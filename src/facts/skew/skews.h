#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "afterglow/base/statistics.h"
#include "afterglow/facts/names.h"
#include "afterglow/facts/shuffle_inputs.h"
#include "afterglow/facts/stage_tails.h"
#include "tables/table_of.h"

namespace afterglow::facts {

enum class SkewKind : std::uint8_t { kJoin, kAggregate, kWindow, kWrite, kShuffle, kInput };

/// A stage whose slowest task was slow because it got far more data than the others.
struct Skew : StageTail {
  SkewKind kind = SkewKind::kShuffle;
  const Query* query = nullptr;       ///< Null outside SQL.
  std::optional<ShuffleInput> input;  ///< The uneven shuffle, in SQL.
  /// What needed that shuffle, and which of its inputs is the hot one; for kInput, the scan.
  const model::Operator* op = nullptr;
  std::size_t side = 0;
  std::string rdd_call;   ///< Outside SQL, the call that shuffled: "groupByKey at etl.py:12".
  double hot_bytes = 0;   ///< Of the uneven input alone.
  int mappers = 0;        ///< The tasks that wrote it.
  int pieces = 0;         ///< Enough to spread the hot task over the cluster.
  bool null_key = false;  ///< The hot partition is the one that NULL keys go to.

  /// "join", "filter" or "explode" if the output of one shows the skew; else empty.
  std::string_view made_by() const;
  /// What load() counts, for people.
  std::string_view measure() const;
  /// The tables behind the hot task; may be empty.
  std::string source() const;
  /// The partitioning keys, for people.
  std::string keys() const;
};

struct Skews {
  explicit Skews(const Facts& facts);

  std::vector<Skew> all;  ///< Those of kLeastSkewRatio or more.
  std::vector<Skew> at_any_ratio;
};

/// The same table with other rows, under a private name: the skew rules read those at any ratio,
/// so that their `min_ratio` alone decides.
template <auto kRows>
Table with_rows(Table table, std::string_view name) {
  table.name = name;
  table.rows = Table(TableOf<kRows>(name, "")).rows;
  return table;
}

/// A table whose rows are Skews, with the columns that all of them have.
template <auto kRows>
TableOf<kRows> skew_table(std::string_view name, std::string_view doc) {
  using R = Skew;
  TableOf<kRows> table(name, doc);
  table.column("stage_id", "The stage.", [](const R& r) { return r.stage->id; })
      .column("sql_id", "Its execution.", [](const R& r) { return r.stage->sql_id; })
      .column("operator_id", "The operator that the skew slows down.",
              [](const R& r) { return id_of(r.op); })
      .column("stage_fingerprint", "As in `stages`.",
              [](const Facts& f, const R& r) { return f.get<Names>().fingerprint(*r.stage); })
      .column("source", "The tables that the hot task's rows come from.",
              [](const R& r) { return r.source(); })
      .column("keys", "The expressions that the shuffle partitions by.",
              [](const R& r) { return r.keys(); })
      .column(
          "shuffle_id", "The operator of that shuffle.",
          [](const R& r) { return r.input ? std::optional(r.input->exchange->id) : std::nullopt; })
      .column("made_by_id", "The operator whose output shows the skew.",
              [](const R& r) { return id_of(r.uneven_op); })
      .column("requested", "1 if a repartition asked for the shuffle.",
              [](const R& r) { return r.input && r.input->requested(); })
      .column("rdd_call", "Outside SQL, the call that shuffled.",
              [](const R& r) { return r.rdd_call; })
      .column("tasks", "The number of the stage's successful tasks.",
              [](const R& r) { return r.tasks; })
      .column("hot_tasks", "The number of tasks of about the hot task's size.",
              [](const R& r) { return r.load().heavy_tasks; })
      .column("measure",
              "What shows the skew: `rows`, `bytes`, `joined rows`, `matching rows` or `exploded "
              "rows`.",
              [](const R& r) { return r.measure(); })
      .column("made_by", "`join`, `filter` or `explode`, if its output shows the skew.",
              [](const R& r) { return r.made_by(); })
      .column("hot_made_rows", "That operator's output rows in the hot task.",
              [](const R& r) {
                return r.uneven_op != nullptr ? std::optional(r.load().own) : std::nullopt;
              })
      .column("typical_made_rows", "The median of that operator's output rows in the other tasks.",
              [](const R& r) {
                return r.uneven_op != nullptr ? std::optional(r.load().typical) : std::nullopt;
              })
      .column("hot_share", "The hot task's share of the stage's data, by `measure`.",
              [](const R& r) { return r.load().share(); })
      .column("data_ratio",
              "The hot task's data divided by the median; NULL if most tasks had no data.",
              [](const R& r) { return ratio(r.load().own, r.load().typical); })
      .column("hot_rows", "The rows that the hot task read.", [](const R& r) { return r.rows.own; })
      .column("typical_rows", "The median of the rows that the other tasks read.",
              [](const R& r) { return r.rows.typical; })
      .column("hot_bytes", "The bytes that the hot task read from the skewed input.",
              [](const R& r) { return r.hot_bytes; })
      .column("hot_ms", "The hot task's duration.", [](const R& r) { return r.task().duration(); })
      .column("typical_ms", "The median duration of the other tasks.",
              [](const R& r) { return r.typical_ms; })
      .column("hot_spilled_bytes", "What the hot task spilled to disk; NULL if nothing.",
              [](const R& r) {
                const std::int64_t spilled = r.task().metrics.disk_spilled_bytes;
                return spilled > 0 ? std::optional(spilled) : std::nullopt;
              })
      .column("null_key", "1 if the hot task has the partition that NULL keys go to.",
              [](const R& r) { return r.null_key; })
      .column("pieces", "How many pieces would spread the hot task over the cluster.",
              [](const R& r) { return r.pieces; });
  return table;
}

}  // namespace afterglow::facts
