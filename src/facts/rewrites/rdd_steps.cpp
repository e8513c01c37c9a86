// Costly uses of the RDD API, which plans do not show.

#include <algorithm>
#include <array>

#include "afterglow/base/text.h"
#include "afterglow/facts/links.h"
#include "afterglow/facts/names.h"
#include "data_read.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

struct RddStep {
  std::string_view kind;
  const model::Stage* stage = nullptr;
  std::string_view call_site;
  std::vector<int> stage_ids;
  const model::Stage* small = nullptr;
};

/// Scala names the shuffle's reader after the call; PySpark names the stage that writes it.
std::optional<RddStep> group_by_key_in(const model::Run& run, const model::Stage& stage) {
  if (stage.totals.metrics.shuffle_read_bytes == 0) return std::nullopt;
  const auto reader = std::ranges::find(stage.rdds, "groupByKey", &model::Rdd::scope);
  for (const int id : stage.parents) {
    const model::Stage* parent = run.find_stage(id);
    if (parent == nullptr) continue;
    const bool scala = reader != stage.rdds.end() && stage.parents.size() == 1;
    if (scala || parent->name.starts_with("groupByKey at ")) {
      return RddStep{
          "group_by_key", parent, scala ? reader->call_site : parent->name, {id, stage.id}};
    }
  }
  return std::nullopt;
}

/// A join in Scala whose argument shuffles a small part of what the RDD before the dot does.
std::optional<RddStep> small_join_in(const model::Run& run, const model::Stage& stage) {
  constexpr std::int64_t kLeastRatio = 10;
  const auto joined = std::ranges::find(stage.rdds, "CoGroupedRDD", &model::Rdd::name);
  if (joined == stage.rdds.end() || joined->parents.size() != 2 ||
      (joined->scope != "join" && joined->scope != "leftOuterJoin")) {
    return std::nullopt;
  }
  std::array<const model::Stage*, 2> sides{};
  for (const int id : stage.parents) {
    const model::Stage* parent = run.find_stage(id);
    for (std::size_t side = 0; side < 2 && parent != nullptr && !parent->rdds.empty(); ++side) {
      if (parent->rdds.front().id == joined->parents[side]) sides[side] = parent;
    }
  }
  if (sides[0] == nullptr || sides[1] == nullptr ||
      kLeastRatio * sides[1]->totals.metrics.shuffle_write_records >
          sides[0]->totals.metrics.shuffle_write_records) {
    return std::nullopt;
  }
  return RddStep{"small_join", sides[0], joined->call_site, {sides[0]->id, stage.id}, sides[1]};
}

bool is_users_step(const model::Rdd& rdd) {
  const bool row_by_row = rdd.scope == "map" || rdd.scope == "filter" || rdd.scope == "flatMap";
  return rdd.name == "PythonRDD" || (row_by_row && rdd.call_site.starts_with(rdd.scope + " at ") &&
                                     !contains(rdd.call_site, "SerDeUtil"));
}

/// A DataFrame's RDD, a user's function on it, and a query on the result, in one stage.
std::optional<RddStep> round_trip_in(const model::Stage& stage) {
  const auto left = std::ranges::find(stage.rdds, "SQLExecutionRDD", &model::Rdd::name);
  const auto cached = [](const model::Rdd& rdd) { return rdd.level.cached(); };
  if (!stage.sql_id || left == stage.rdds.end() || std::ranges::any_of(stage.rdds, cached)) {
    return std::nullopt;
  }
  for (const model::Rdd& rdd : stage.rdds) {
    if (is_users_step(rdd) && rdd.id > left->id && rdd.id < stage.rdds.front().id) {
      return RddStep{"round_trip", &stage, rdd.call_site, {stage.id}};
    }
  }
  return std::nullopt;
}

std::vector<RddStep> rdd_step_rows(const Facts& facts) {
  std::vector<RddStep> rows;
  for (const model::Stage& stage : facts.run().stages) {
    if (auto step = group_by_key_in(facts.run(), stage)) rows.push_back(std::move(*step));
    if (auto step = small_join_in(facts.run(), stage)) rows.push_back(std::move(*step));
    if (auto step = round_trip_in(stage)) rows.push_back(std::move(*step));
  }
  return rows;
}

}  // namespace

Table rdd_steps_table() {
  using R = RddStep;
  return TableOf<rdd_step_rows>("rdd_steps", "Uses of the RDD API that have a cheaper form.")
      .column<&R::kind>(
          "kind", "`group_by_key`, a `small_join`, or a `round_trip` from a DataFrame and back.")
      .column<&R::call_site>("call_site", "The call: `join at Job.scala:31`.")
      .column("reader_id", "The stage that reads the shuffle.",
              [](const R& r) { return r.stage_ids.back(); })
      .column("small_stage_id", "For a join, the stage that shuffles its small side.",
              [](const R& r) { return id_of(r.small); })
      .column("stage_id", "The stage that writes the shuffle, or that converts to an RDD and back.",
              [](const R& r) { return r.stage->id; })
      .column<&R::stage_ids>("stage_ids", "`stage_id`, and the stage that reads its shuffle.")
      .column("stage_fingerprint", "As in `stages`.",
              [](const Facts& f, const R& r) { return f.get<Names>().fingerprint(*r.stage); })
      .column("user_code", "The user's file and line, if the log has them.",
              [](const R& r) { return user_code_in(r.call_site, ""); })
      .column("input_rows", "The rows that the stage read.",
              [](const R& r) { return rows_read(r.stage->totals.metrics); })
      .column("shuffle_bytes", "The stage's shuffle write size.",
              [](const R& r) { return r.stage->totals.metrics.shuffle_write_bytes; });
}

}  // namespace afterglow::facts
