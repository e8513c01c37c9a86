#include "afterglow/facts/joins.h"

#include <fmt/format.h>

#include "afterglow/plan/expression.h"
#include "afterglow/plan/views.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

/// A dump measures nothing, but may print sizes on the way down to the exchange.
void take_printed_size(const Query& query, const model::Operator& exchange, JoinInput& input) {
  for (int id = input.top->id; id <= std::max(exchange.id, input.top->id); ++id) {
    const auto printed = plan::statistics_of(query.plan().operators[id]);
    if (printed && printed->bytes) input.bytes = printed->bytes;
    if (printed && printed->rows) input.rows = printed->rows;
    if (query.plan().operators[id].children.size() != 1) break;
  }
}

JoinInput measure_join_input(const Facts& facts, const Query& query, const model::Operator& top) {
  using enum plan::Kind;
  JoinInput input{.top = &top, .rows = query.rows(top)};
  const model::Operator* at = &query.below(top, {kSort});
  if (query.kind(*at) == kBroadcast) {
    input.broadcast = at;
    input.bytes = at->metric("data size");
    at = &query.below(*at, {kBroadcast});
  }
  if (query.kind(*at) == kShuffleRead) {
    input.skewed_partitions = at->metric("number of skewed partitions");
    at = &query.below(*at, {kShuffleRead});
  }
  if (query.kind(*at) == kShuffle) {
    input.shuffle = at;
    input.shuffle_bytes = at->metric("shuffle bytes written");
    if (const auto bytes = at->metric("data size")) input.bytes = bytes;
  }
  input.stage = site_of(facts, query, *at).stage;
  if (facts.run().input.kind == model::InputKind::kPlan) take_printed_size(query, *at, input);
  return input;
}

struct SideColumnNames {
  std::string_view id, source, keys, stage, rows, bytes, shuffle_bytes, can_broadcast, can_split,
      skewed_partitions;
};

template <plan::Side kSide>
void add_side_columns(TableOf<rows_of<Joins>>& table, const SideColumnNames& names) {
  using R = JoinFacts;
  table
      .column(names.id, "The operator that gives this side of the join.",
              [](const R& r) { return r.input(kSide).top->id; })
      .column(names.source, "The tables that feed this side.",
              [](const R& r) { return r.label(kSide); })
      .column(names.keys, "The join keys of this side.",
              [](const R& r) { return plan::display(r.keys(kSide)); })
      .column(names.stage, "The stage that produced this side.",
              [](const R& r) { return id_of(r.input(kSide).stage); })
      .column(names.rows, "The rows of this side.", [](const R& r) { return r.input(kSide).rows; })
      .column(names.bytes, "The size of this side in memory, if it was shuffled or broadcast.",
              [](const R& r) { return r.input(kSide).bytes; })
      .column(names.shuffle_bytes, "The compressed size of this side, if it was shuffled.",
              [](const R& r) { return r.input(kSide).shuffle_bytes; })
      .column(names.can_broadcast, "1 if the join type lets a hash join broadcast this side.",
              [](const R& r) { return r.can_broadcast(kSide); })
      .column(names.can_split, "1 if the join type lets adaptive execution split this side.",
              [](const R& r) { return r.can_split(kSide); })
      .column(names.skewed_partitions,
              "The number of this side's partitions that adaptive execution split.",
              [](const R& r) { return r.input(kSide).skewed_partitions; });
}

}  // namespace

std::string JoinFacts::label(plan::Side side) const {
  std::string tables = sources_label(*query, *input(side).top);
  return tables.empty() ? fmt::format("the {} side", to_string(side)) : tables;
}

Joins::Joins(const Facts& facts) {
  for (const Site& site : sites_of(facts, plan::Kind::kJoin)) {
    // A dump that is cut short can hold a join without its inputs.
    if (site.op->children.size() != 2) continue;
    JoinFacts joined{site, *site.query->join(*site.op)};
    for (std::size_t i = 0; i < 2; ++i) {
      const model::Operator& top = site.query->plan().operators[site.op->children[i]];
      joined.inputs[i] = measure_join_input(facts, *site.query, top);
    }
    // Photon's formatted plans name no build side.
    if (!joined.build_side && joined.strategy == plan::JoinStrategy::kBroadcastHash) {
      for (const plan::Side side : {plan::Side::kLeft, plan::Side::kRight}) {
        if (joined.input(side).broadcast != nullptr) joined.build_side = side;
      }
    }
    joined.rows = site.op->metric("number of output rows");
    all.push_back(std::move(joined));
  }
}

const JoinFacts* Joins::find(const model::Execution& execution, const model::Operator& op) const {
  return find_site(all, execution, op);
}

Table joins_table() {
  using R = JoinFacts;
  auto table = site_table<rows_of<Joins>>("joins", "Each join, with both of its inputs.");
  table.column("name", "The operator's name.", [](const R& r) { return r.op->name; })
      .column("strategy",
              "`broadcast_hash`, `shuffled_hash`, `sort_merge`, `nested_loop` or `cartesian`.",
              [](const R& r) { return to_string(r.strategy); })
      .column("join_type",
              "`inner`, `cross`, `left_outer`, `right_outer`, `full_outer`, `left_semi`, "
              "`left_anti`, `existence` or `unknown`.",
              [](const R& r) { return to_string(r.type); })
      .column<&R::describe>(
          "joined_on",
          "The join keys, as in `a = b AND c = d`; the condition if there are no keys.")
      .column("condition", "The join condition other than the equality keys.",
              [](const R& r) { return plan::display(r.condition); })
      .column("build_side", "`left` or `right`: the side that is held in memory.",
              [](const R& r) { return r.build_side ? to_string(*r.build_side) : ""; })
      .column("broadcast_id", "The operator that broadcast that side.",
              [](const R& r) {
                const model::Operator* op =
                    r.build_side ? r.input(*r.build_side).broadcast : nullptr;
                return id_of(op);
              })
      .column<&R::skew_split>("skew_split", "1 if adaptive execution split skewed partitions.")
      .column<&R::rows>("output_rows", "The join's output rows.");
  add_side_columns<plan::Side::kLeft>(
      table,
      {"left_id", "left_source", "left_keys", "left_stage_id", "left_rows", "left_bytes",
       "left_shuffle_bytes", "left_can_broadcast", "left_can_split", "left_skewed_partitions"});
  add_side_columns<plan::Side::kRight>(
      table,
      {"right_id", "right_source", "right_keys", "right_stage_id", "right_rows", "right_bytes",
       "right_shuffle_bytes", "right_can_broadcast", "right_can_split", "right_skewed_partitions"});
  return table;
}

}  // namespace afterglow::facts
