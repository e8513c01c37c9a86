// Outer joins that add no column and no row to the result.

#include <algorithm>
#include <map>

#include "afterglow/base/text.h"
#include "afterglow/facts/joins.h"
#include "afterglow/facts/links.h"
#include "afterglow/plan/views.h"
#include "plans/conditions.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

struct UnusedJoin : JoinFacts {
  plan::Side side = plan::Side::kRight;  ///< The one that supplies nothing.

  const JoinInput& kept() const { return input(plan::other(side)); }
};

/// One DataFrame has the same column ids in every query that it feeds.
std::string identity_of(const JoinFacts& join) {
  using enum plan::Kind;
  const bool left = join.type == plan::JoinType::kLeftOuter;
  const model::Operator& optional_side = join.query->below(
      *join.inputs[left ? 1 : 0].top, {kSort, kShuffle, kShuffleRead, kBroadcast, kProject});
  std::vector<std::string> parts = join.left_keys;
  parts.insert(parts.end(), join.right_keys.begin(), join.right_keys.end());
  if (const plan::Filter* filter = join.query->filter(optional_side)) {
    std::ranges::copy_if(filter->conjuncts, std::back_inserter(parts),
                         std::not_fn(plan::is_implied));
  }
  return afterglow::join(parts, ",") + (left ? "left" : "right") + join.condition;
}

std::vector<UnusedJoin> unused_join_rows(const Facts& facts) {
  std::vector<UnusedJoin> rows;
  std::map<std::string, int> uses;
  for (const JoinFacts& join : facts.get<Joins>().all) {
    const bool left = join.type == plan::JoinType::kLeftOuter;
    if (!left && join.type != plan::JoinType::kRightOuter) continue;
    ++uses[identity_of(join)];
    const model::Operator* consumer = join.query->consumer(*join.op);
    const plan::Project* project = consumer != nullptr ? join.query->project(*consumer) : nullptr;
    if (project == nullptr || project->truncated || join.left_keys.empty()) continue;
    const UnusedJoin row{join, left ? plan::Side::kRight : plan::Side::kLeft};
    if (row.rows == row.kept().rows &&
        comes_from(*join.query, *row.kept().top, afterglow::join(project->expressions, ", "))) {
      rows.push_back(row);
      --uses[identity_of(join)];
    }
  }
  // A count needs no column of a join that a later write does need.
  std::erase_if(rows, [&](const UnusedJoin& row) { return uses[identity_of(row)] > 0; });
  return rows;
}

/// The stages that ran for the unused side alone.
std::vector<int> stages_of_unused_side(const Facts& facts, const UnusedJoin& row) {
  const JoinInput& input = row.input(row.side);
  const model::Operator* exchange = input.broadcast != nullptr ? input.broadcast : input.shuffle;
  if (exchange == nullptr || row.query->is_reused(*exchange)) return {};
  return facts.get<Links>().stage_ids_below(row.query->execution(), *exchange);
}

}  // namespace

Table unused_joins_table() {
  using R = UnusedJoin;
  return site_table<unused_join_rows>(
             "unused_joins", "Outer joins that supply no column to any query, and added no row.")
      .column("source", "The tables of the unused side.",
              [](const R& r) { return r.label(r.side); })
      .column("source_id", "The operator that gives the unused side.",
              [](const R& r) { return r.input(r.side).top->id; })
      .column("keys", "The key columns of the unused side.",
              [](const R& r) { return columns_in(r.keys(r.side)); })
      .column("source_rows", "The rows of the unused side.",
              [](const R& r) { return r.input(r.side).rows; })
      .column("source_stage_ids", "The stages that ran only for the unused side.",
              [](const Facts& f, const R& r) { return stages_of_unused_side(f, r); })
      .column("kept_source", "The tables of the other side.",
              [](const R& r) { return r.label(plan::other(r.side)); })
      .column("shuffle_stage_id", "The stage that shuffled the other side for the join.",
              [](const R& r) {
                return r.kept().shuffle != nullptr ? id_of(r.kept().stage) : std::nullopt;
              })
      .column<&R::rows>(
          "output_rows",
          "The rows of the other side, which are the same before and after the join.");
}

}  // namespace afterglow::facts
