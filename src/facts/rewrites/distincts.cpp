// Each distinct, UNION and dropDuplicates, with the rows that it removed and what it cost.

#include <algorithm>

#include "afterglow/facts/links.h"
#include "afterglow/facts/operator_times.h"
#include "afterglow/plan/deduplication.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

struct DistinctStep : Site, plan::Deduplication {};

std::vector<DistinctStep> distinct_step_rows(const Facts& facts) {
  std::vector<DistinctStep> rows;
  for (const Site& site : sites_of(facts, plan::Kind::kAggregate)) {
    if (auto step = plan::as_deduplication(*site.query, *site.op)) rows.push_back({site, *step});
  }
  return rows;
}

/// The time of its operators in one stage. The stages that it spans are those of its two ends.
double distinct_ms(const Facts& facts, const DistinctStep& step, const model::Stage* stage) {
  double ms = 0;
  if (stage == nullptr) return ms;
  for (const OperatorTime& time : facts.get<OperatorTimes>().of(*stage)) {
    if (step.query->holds(*step.op, *time.op) && !step.query->holds(*step.input, *time.op)) {
      ms += time.ms;
    }
  }
  return ms;
}

const model::Stage* first_stage_of(const Facts& facts, const DistinctStep& step) {
  const model::Stage* stage = facts.get<Links>().main_stage(step.query->execution(), *step.partial);
  return stage != step.stage ? stage : nullptr;
}

/// In one stage, since a sort above it runs it twice.
std::optional<std::int64_t> rows_in_stage(const Facts& facts, const Query& query,
                                          const model::Operator& op,
                                          std::int64_t OperatorTime::*rows) {
  const model::Stage* stage = facts.get<Links>().main_stage(query.execution(), op);
  if (stage == nullptr || !query.rows(op)) return std::nullopt;
  const std::span<const OperatorTime> times = facts.get<OperatorTimes>().of(*stage);
  const auto own = std::ranges::find(times, &op, &OperatorTime::op);
  return own != times.end() ? std::optional((*own).*rows) : std::nullopt;
}

}  // namespace

Table distincts_table() {
  using R = DistinctStep;
  return site_table<distinct_step_rows>(
             "distincts",
             "Each distinct, UNION or dropDuplicates. The operator is its last aggregate.")
      .column("input_id", "The operator that gives its input.",
              [](const R& r) { return r.input->id; })
      .column("keys", "The columns that it compares.",
              [](const R& r) { return plan::display(r.query->aggregate(*r.op)->keys); })
      .column<&R::whole_rows>(
          "whole_rows", "1 if it compares whole rows; 0 if it keeps any one row for each key.")
      .column<&R::of_union>("of_union", "1 if its rows come straight from a union.")
      .column("input_rows", "Its input rows.",
              [](const Facts& f, const R& r) {
                return rows_in_stage(f, *r.query, *r.partial, &OperatorTime::input_rows);
              })
      .column("output_rows", "Its output rows.",
              [](const Facts& f, const R& r) {
                return rows_in_stage(f, *r.query, *r.op, &OperatorTime::output_rows);
              })
      .column("time_ms", "Its task time in `stage_id`.",
              [](const Facts& f, const R& r) { return distinct_ms(f, r, r.stage); })
      .column("map_stage_id", "The stage before its shuffle; NULL if it needs none.",
              [](const Facts& f, const R& r) { return id_of(first_stage_of(f, r)); })
      .column("map_ms", "Its task time in `map_stage_id`.",
              [](const Facts& f, const R& r) { return distinct_ms(f, r, first_stage_of(f, r)); });
}

}  // namespace afterglow::facts
