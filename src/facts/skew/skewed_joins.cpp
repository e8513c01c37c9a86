#include <algorithm>
#include <cmath>

#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/facts/joins.h"
#include "afterglow/model/settings.h"
#include "skew/skews.h"

namespace afterglow::facts {
namespace {

/// What stands between a hot partition and adaptive execution's split (OptimizeSkewedJoin).
struct SplitAdvice {
  std::string_view obstacle;
  std::optional<double> size_ratio;  ///< The partition over the others, in compressed bytes.
  bool possible = false;
  bool needs_force = false;
  std::optional<double> threshold_bytes;  ///< Values to set; nothing if the present one will do.
  std::optional<double> advisory_bytes;
  std::optional<std::int64_t> factor;
  int pieces = 0;
};

struct SkewedJoin : Skew {
  const JoinFacts* joined = nullptr;
  plan::Side hot = plan::Side::kLeft;
  SplitAdvice split;

  const JoinInput& other_input() const { return joined->input(other(hot)); }
  std::string first_key(plan::Side of) const {
    return joined->keys(of).empty() ? ""
                                    : plan::to_sql(query->expression(joined->keys(of).front()));
  }
};

/// Whether a later step of the stage relies on the join's partitioning, which a split would break.
bool partitioning_is_reused(const Query& query, const model::Operator& join_op) {
  using enum plan::Kind;
  for (const model::Operator* at = query.consumer(join_op); at != nullptr;
       at = query.consumer(*at)) {
    const plan::Kind kind = query.kind(*at);
    if (kind == kShuffle || kind == kBroadcast) break;
    const model::Operator* next = query.consumer(*at);
    const bool before_shuffle = next != nullptr && query.kind(*next) == kShuffle;
    const plan::Aggregate* grouped = query.aggregate(*at);
    if (kind == kWindow || (kind == kJoin && query.join(*at)->shuffles()) ||
        (grouped != nullptr && !grouped->partial &&
         !(grouped->functions.empty() && before_shuffle))) {
      return true;
    }
  }
  return false;
}

/// A reason that no setting can overcome; empty if there is none.
std::string_view permanent_obstacle(const SkewedJoin& skew, int version, bool reused) {
  const JoinFacts& joined = *skew.joined;
  if (version < 300) return "version";
  if (!joined.can_split(skew.hot)) return "join_type";
  if (joined.strategy == plan::JoinStrategy::kShuffledHash && version < 302) {
    return "hash_join";
  }
  for (const JoinInput& input : joined.inputs) {
    if (input.shuffle == nullptr) return "no_shuffle";
    if (skew.query->exchange(*input.shuffle)->requested()) {
      return "repartition";
    }
  }
  if (reused && version < 303) return "reused";
  return skew.mappers == 1 ? "one_mapper" : "";
}

SplitAdvice advise_split(const Facts& facts, const SkewedJoin& skew, const ShuffleInput& input) {
  const model::Settings settings(facts.run(), &skew.query->execution());
  const bool reused = partitioning_is_reused(*skew.query, *skew.op);
  SplitAdvice advice{.obstacle = permanent_obstacle(skew, settings.version(), reused)};
  if (!advice.obstacle.empty()) return advice;

  const double others = std::max<std::int64_t>(input.partitions.value_or(skew.tasks) - 1, 1);
  const double typical =
      std::max(0.0, input.bytes() - skew.hot_bytes * skew.load().heavy_tasks) / others;
  const double times = ratio(skew.hot_bytes, typical).value_or(1e9);
  advice.size_ratio = times;
  if (times < 2.5) {
    advice.obstacle = "compressed_size";
    return advice;
  }
  advice.possible = true;
  advice.pieces = std::min(skew.pieces, skew.mappers > 0 ? skew.mappers : skew.pieces);
  advice.needs_force = reused && !settings.flag("spark.sql.adaptive.forceOptimizeSkewedJoin");
  const double piece = std::max<double>(skew.hot_bytes / skew.pieces, 16 * kKiB);
  const double threshold =
      settings.integer("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes");
  const double factor =
      settings.number("spark.sql.adaptive.skewJoin.skewedPartitionFactor").value_or(0);
  // Spark sees sizes that are rounded by up to a tenth, and tomorrow's data differs: leave room.
  if (threshold > 0.7 * skew.hot_bytes) advice.threshold_bytes = skew.hot_bytes / 4;
  if (factor > 0.7 * times) advice.factor = std::max<std::int64_t>(2, std::llround(times / 2));
  if (settings.integer("spark.sql.adaptive.advisoryPartitionSizeInBytes") > 1.5 * piece) {
    advice.advisory_bytes = piece;
  }

  if (!settings.flag("spark.sql.adaptive.enabled")) {
    advice.obstacle = "adaptive_off";
  } else if (!settings.flag("spark.sql.adaptive.skewJoin.enabled")) {
    advice.obstacle = "skew_join_off";
  } else if (!skew.query->plan().adaptive) {
    advice = {.obstacle = "not_adaptive"};
  } else if (threshold >= skew.hot_bytes) {
    advice.obstacle = "threshold";
  } else if (factor >= times) {
    advice.obstacle = "factor";
  } else if (advice.needs_force) {
    advice.obstacle = "needs_force";
  } else if (advice.advisory_bytes) {
    advice.obstacle = "advisory_size";
  } else {
    advice = {.obstacle = "unknown"};
  }
  return advice;
}

template <auto kSkews>
std::vector<SkewedJoin> skewed_join_rows(const Facts& facts) {
  std::vector<SkewedJoin> rows;
  for (const Skew& skew : facts.get<Skews>().*kSkews) {
    if (skew.kind != SkewKind::kJoin || !skew.input) continue;
    SkewedJoin row{skew, facts.get<Joins>().find(skew.query->execution(), *skew.op),
                   skew.side == 0 ? plan::Side::kLeft : plan::Side::kRight};
    if (row.joined == nullptr) continue;
    row.split = advise_split(facts, row, *skew.input);
    rows.push_back(std::move(row));
  }
  return rows;
}

/// Other joins drop NULL keys before the shuffle.
bool keeps_unmatched_rows(const SkewedJoin& skew) {
  using enum plan::JoinType;
  const plan::JoinType type = skew.joined->type;
  return type == kFullOuter || type == (skew.hot == plan::Side::kLeft ? kLeftOuter : kRightOuter);
}

}  // namespace

Table skewed_joins_table() {
  using R = SkewedJoin;
  return skew_table<skewed_join_rows<&Skews::all>>(
             "skewed_joins", "The `skews` of SQL joins, with the facts that decide their fix.")
      .column("join_type", "As in `joins`.", [](const R& r) { return to_string(r.joined->type); })
      .column("hot_side", "`left` or `right`: the skewed side.",
              [](const R& r) { return to_string(r.hot); })
      .column("hot_id", "The operator that gives the skewed side.",
              [](const R& r) { return r.joined->input(r.hot).top->id; })
      .column("other_id", "The operator that gives the other side.",
              [](const R& r) { return r.other_input().top->id; })
      .column("hot_source", "The tables of the skewed side.",
              [](const R& r) { return r.joined->label(r.hot); })
      .column("hot_key",
              "The skewed side's first key, as text for people (it may not be valid SQL).",
              [](const R& r) { return r.first_key(r.hot); })
      .column("hot_stage_id", "The stage that shuffled the skewed side.",
              [](const R& r) { return id_of(r.joined->input(r.hot).stage); })
      .column<keeps_unmatched_rows>("keeps_unmatched",
                                    "1 if the join keeps the skewed side's unmatched rows.")
      .column("other_source", "The tables of the other side.",
              [](const R& r) { return r.joined->label(other(r.hot)); })
      .column("other_key", "The other side's first key.",
              [](const R& r) { return r.first_key(other(r.hot)); })
      .column("other_stage_id", "The stage that shuffled the other side.",
              [](const R& r) { return id_of(r.other_input().stage); })
      .column("other_bytes", "The other side's size in memory.",
              [](const R& r) { return r.other_input().bytes; })
      .column("hot_side_bytes", "The skewed side's size in memory.",
              [](const R& r) { return r.joined->input(r.hot).bytes; })
      .column("can_broadcast", "1 if the join type lets the other side be broadcast.",
              [](const R& r) { return r.joined->can_broadcast(other(r.hot)); })
      .column("can_salt", "1 if the join type lets the other side's rows be copied.",
              [](const R& r) { return r.joined->can_split(r.hot); })
      .column(
          "unsplit_reason",
          "Why adaptive execution did not split the partition: `version`, `join_type`, "
          "`hash_join`, `no_shuffle`, `repartition`, `reused`, `one_mapper`, `compressed_size`, "
          "`adaptive_off`, `skew_join_off`, `not_adaptive`, `threshold`, `factor`, "
          "`needs_force`, `advisory_size` or `unknown`.",
          [](const R& r) { return r.split.obstacle; })
      .column("size_ratio",
              "The skewed partition's compressed size divided by that of a typical partition.",
              [](const R& r) { return r.split.size_ratio; })
      .column("can_split",
              "1 if a change of settings can make adaptive execution split the partition.",
              [](const R& r) { return r.split.possible; })
      .column("split_needs_force", "1 if the split adds a shuffle, so that it must be forced.",
              [](const R& r) { return r.split.needs_force; })
      .column("split_threshold_bytes",
              "The skewed partition threshold to set; NULL if the current one is fine.",
              [](const R& r) { return r.split.threshold_bytes; })
      .column("split_advisory_bytes",
              "The advisory partition size to set; NULL if the current one is fine.",
              [](const R& r) { return r.split.advisory_bytes; })
      .column("split_factor",
              "The skewed partition factor to set; NULL if the current one is fine.",
              [](const R& r) { return r.split.factor; })
      .column(
          "split_pieces",
          "The number of pieces that the split gives, which is at most the number of map tasks.",
          [](const R& r) { return r.split.pieces; });
}

Table any_skewed_joins_table() {
  return with_rows<skewed_join_rows<&Skews::at_any_ratio>>(skewed_joins_table(), "_skewed_joins");
}

}  // namespace afterglow::facts
