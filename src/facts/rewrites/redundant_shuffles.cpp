// Repartitions and sorts whose result a later shuffle undoes.

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/facts/links.h"
#include "afterglow/plan/views.h"
#include "plans/conditions.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

struct RedundantShuffle : Site, plan::Exchange {
  const model::Operator* next = nullptr;  ///< The shuffle that undoes it.
};

/// The next shuffle, if nothing on the way needs the order or gains from the spread.
const model::Operator* undoing_shuffle(const Query& query, const model::Operator& shuffle) {
  using enum plan::Kind;
  const model::Operator* at = query.consumer(shuffle);
  for (; at != nullptr && query.kind(*at) != kShuffle; at = query.consumer(*at)) {
    const plan::Kind kind = query.kind(*at);
    const plan::Aggregate* aggregate = query.aggregate(*at);
    const bool plain =
        kind == kShuffleRead || kind == kSort || kind == kProject || kind == kFilter ||
        kind == kExpand ||
        (kind == kJoin && at->name == "BroadcastHashJoin" &&
         query.exchange(shuffle)->requested()) ||
        (aggregate != nullptr && (aggregate->partial || aggregate->functions.empty()));
    for (const std::string_view by_position :
         {"first(", "last(", "collect_list(", "rand(", "spark_partition_id(", "monotonically_"}) {
      if (contains(lowercase(at->text), by_position)) return nullptr;
    }
    if (!plain) return nullptr;
    // A final distinct relies on the partitioning.
    if (aggregate != nullptr && aggregate->functions.empty()) {
      const model::Operator* next = query.consumer(*at);
      if (next == nullptr || query.kind(*next) != kShuffle) return nullptr;
    }
  }
  return at;
}

std::vector<RedundantShuffle> redundant_shuffle_rows(const Facts& facts) {
  std::vector<RedundantShuffle> rows;
  for (const Query& query : facts.get<Queries>().all) {
    for (const model::Operator* op : query.all(plan::Kind::kShuffle)) {
      const model::Operator* next = undoing_shuffle(query, *op);
      if (next == nullptr) continue;
      const auto is_undone_too = [&](const model::Operator& other) {
        return other.reuses != op->id || undoing_shuffle(query, other) != nullptr;
      };
      if (query.is_reused(*op) && !std::ranges::all_of(query.plan().operators, is_undone_too))
        continue;
      plan::Exchange exchange = *query.exchange(*op);
      // People sort and then repartition to get files whose rows are in order.
      const plan::Exchange& undoing = *query.exchange(*next);
      if (!exchange.requested() && undoing.requested()) continue;
      if (exchange.requested() || exchange.partitioning == "range") {
        rows.push_back({site_of(facts, query, *op), std::move(exchange), next});
      }
    }
  }
  return rows;
}

std::string_view method_behind(const RedundantShuffle& row) {
  if (!row.requested()) return "sort";
  return row.partitioning == "range" ? "repartition_by_range" : "repartition";
}

std::optional<std::int64_t> partitions_asked_for(const RedundantShuffle& row) {
  const bool by_number = row.origin == "REPARTITION_BY_NUM" || row.partitioning == "round_robin";
  return by_number ? std::optional(row.partitions.value_or(1)) : std::nullopt;
}

/// A range shuffle first runs its input once more, to sample the keys.
std::vector<int> sampling_stages(const Facts& facts, const RedundantShuffle& row) {
  const model::Operator* input = row.query->input(*row.op);
  if (row.partitioning != "range" || input == nullptr) return {};
  std::vector<int> ids;
  for (const model::Stage* stage : facts.get<Links>().stages_of(row.query->execution(), *input)) {
    if (stage->totals.metrics.shuffle_write_bytes == 0) ids.push_back(stage->id);
  }
  return ids;
}

}  // namespace

Table redundant_shuffles_table() {
  using R = RedundantShuffle;
  return site_table<redundant_shuffle_rows>(
             "redundant_shuffles", "Repartitions and sorts whose rows are shuffled again at once.")
      .column<method_behind>("method",
                             "What asked for it: `repartition`, `repartition_by_range` or `sort`.")
      .column<partitions_asked_for>("partitions",
                                    "The number of partitions that the call asked for.")
      .column("keys", "The columns that the call named.",
              [](const R& r) { return columns_in(r.keys); })
      .column("sorts", "1 for a sort.", [](const R& r) { return !r.requested(); })
      .column("source", "The tables that feed it.",
              [](const R& r) { return sources_label(*r.query, *r.op); })
      .column("row_count", "The rows that it moved.",
              [](const R& r) { return r.query->rows(*r.op); })
      .column("shuffle_bytes", "The compressed size of those rows.",
              [](const R& r) { return r.op->metric("shuffle bytes written"); })
      .column("sampling_stage_ids", "The stages that sampled its keys.",
              [](const Facts& f, const R& r) { return sampling_stages(f, r); })
      .column("next_keys", "The keys of the next shuffle.",
              [](const R& r) {
                std::vector<std::string> keys = r.query->exchange(*r.next)->keys;
                std::erase_if(keys, [](const std::string& key) {
                  return key.starts_with("gid#") || key.starts_with("spark_grouping_id#");
                });
                return plan::display(keys);
              })
      .column(
          "next_stage_id", "The stage between the two shuffles.",
          [](const Facts& f, const R& r) { return id_of(site_of(f, *r.query, *r.next).stage); });
}

}  // namespace afterglow::facts
