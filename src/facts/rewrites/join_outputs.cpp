// What becomes of a join's output: rows that it multiplies, and work that could precede it.

#include <algorithm>

#include "afterglow/base/statistics.h"
#include "afterglow/base/text.h"
#include "afterglow/facts/joins.h"
#include "afterglow/plan/aggregates.h"
#include "afterglow/plan/views.h"
#include "plans/conditions.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

using model::Operator;
using plan::Side;

/// A join, and a later step that shrinks its output.
struct ReducedJoin : JoinFacts {
  const Operator* reducer = nullptr;
  Side side = Side::kLeft;  ///< The one to aggregate or make distinct first.
  std::vector<int> stage_ids;
  plan::Aggregate aggregate;
};

std::int64_t larger_input(const JoinFacts& join) {
  return std::max(join.inputs[0].rows.value_or(0), join.inputs[1].rows.value_or(0));
}

/// Whether a few tasks gave most of the rows, which is skew and has a fix of its own.
bool has_skewed_output(const JoinFacts& join) {
  const model::Metric* rows = join.op->find_metric("number of output rows");
  if (join.skew_split || join.stage == nullptr || rows == nullptr) return join.skew_split;
  const model::StageMetric* given = join.stage->find_metric(rows->accumulator_id);
  if (given == nullptr || given->total <= 0) return false;
  const double share = static_cast<double>(given->max) / static_cast<double>(given->total);
  const int tasks = join.stage->totals.complete_tasks;
  return share > 0.2 && share * tasks > std::min(3.0, std::max(1.5, tasks / 2.0));
}

/// Whether the aggregate can be taken of `side` first, and of those results after the join.
bool can_aggregate_first(const JoinFacts& join, const plan::Aggregate& aggregate, Side side) {
  return std::ranges::all_of(aggregate.functions, [&](const std::string& function) {
    return plan::can_be_split(function) &&
           comes_from(*join.query, *join.input(side).top, join.query->lineage().expand(function));
  });
}

/// `dropDuplicates` is planned as the first value of each other column.
bool keeps_any_row(const plan::Aggregate& aggregate) {
  return !aggregate.functions.empty() &&
         std::ranges::all_of(aggregate.functions, [](const std::string& function) {
           return function.starts_with("partial_first(");
         });
}

/// Its join keys, and what the reducer groups it by.
std::string grouping_columns(const ReducedJoin& row, Side side) {
  std::vector<std::string> columns = row.keys(side);
  std::vector<std::string> later = row.aggregate.keys;
  later.push_back(row.condition);
  for (const plan::Attribute& column :
       plan::attributes(row.query->lineage().expand(join(later, ", ")))) {
    if (row.query->mentions(*row.input(side).top, column)) columns.push_back(column.name + "#0");
  }
  return columns_in(columns);
}

/// Follows the rows up to the first step that leaves a tenth of them or less.
void find_reducer(const Facts& facts, ReducedJoin& row) {
  using enum plan::Kind;
  const Query& query = *row.query;
  for (const Operator* at = row.op; at != nullptr && query.kind(*at) != kSubquery;
       at = query.consumer(*at)) {
    const model::Stage* stage = site_of(facts, query, *at).stage;
    if (stage != nullptr && std::ranges::find(row.stage_ids, stage->id) == row.stage_ids.end()) {
      row.stage_ids.push_back(stage->id);
    }
    const std::optional<std::int64_t> rows = at->metric("number of output rows");
    if (!rows || *rows > row.rows.value_or(0) / 10) continue;
    const plan::Kind kind = query.kind(*at);
    if (kind == kJoin || kind == kFilter || kind == kAggregate) row.reducer = at;
    return;
  }
}

std::vector<ReducedJoin> join_explosion_rows(const Facts& facts) {
  std::vector<ReducedJoin> rows;
  for (const JoinFacts& join : facts.get<Joins>().all) {
    if (join.left_keys.empty() || !join.inputs[0].rows || !join.inputs[1].rows ||
        join.rows.value_or(0) / 2 < std::max<std::int64_t>(larger_input(join), 1) ||
        has_skewed_output(join)) {
      continue;
    }
    ReducedJoin& row = rows.emplace_back(ReducedJoin{join});
    find_reducer(facts, row);
    if (row.reducer != nullptr && join.query->aggregate(*row.reducer) != nullptr) {
      row.aggregate = *join.query->aggregate(*row.reducer);
    }
    const bool right = can_aggregate_first(join, row.aggregate, Side::kRight);
    const bool either = right == can_aggregate_first(join, row.aggregate, Side::kLeft);
    const bool finer =
        grouping_columns(row, Side::kRight).size() > grouping_columns(row, Side::kLeft).size();
    row.side = (either ? !finer : right) ? Side::kRight : Side::kLeft;
  }
  return rows;
}

std::string_view discarding_step(const ReducedJoin& row) {
  if (row.reducer == nullptr) return "";
  const plan::Kind kind = row.query->kind(*row.reducer);
  if (kind != plan::Kind::kAggregate) return to_string(kind);
  if (row.aggregate.functions.empty()) return "distinct";
  if (keeps_any_row(row.aggregate)) return "dropDuplicates";
  return can_aggregate_first(row, row.aggregate, row.side) ? "aggregate" : "summary";
}

std::string reducer_condition(const ReducedJoin& row) {
  if (row.reducer == nullptr) return "";
  if (const auto* next = row.query->join(*row.reducer)) return next->describe();
  if (const auto* filter = row.query->filter(*row.reducer)) {
    const std::string condition = row.query->lineage().expand(join(filter->conjuncts, " AND "));
    return plan::to_sql(row.query->expression(condition));
  }
  return plan::display(row.aggregate.keys);
}

std::vector<ReducedJoin> late_aggregation_rows(const Facts& facts) {
  std::vector<ReducedJoin> rows;
  for (const JoinFacts& join : facts.get<Joins>().all) {
    const Operator* reducer = join.query->above(*join.op, {plan::Kind::kProject});
    if (!join.shuffles() || join.type != plan::JoinType::kInner || !join.condition.empty() ||
        !join.rows || reducer == nullptr || has_skewed_output(join)) {
      continue;
    }
    ReducedJoin row{join, reducer,
                    join.inputs[0].rows > join.inputs[1].rows ? Side::kLeft : Side::kRight};
    if (const plan::Aggregate* aggregate = join.query->aggregate(*reducer))
      row.aggregate = *aggregate;
    if (row.aggregate.partial && can_aggregate_first(join, row.aggregate, row.side) &&
        grouping_columns(row, row.side) == columns_in(join.keys(row.side))) {
      rows.push_back(std::move(row));
    }
  }
  return rows;
}

template <auto kRows>
TableOf<kRows> reduced_join_table(std::string_view name, std::string_view doc) {
  using R = ReducedJoin;
  auto table = site_table<kRows>(name, doc);
  table.column("name", "The operator's name.", [](const R& r) { return r.op->name; })
      .column("joined_on", "As in `joins`.", [](const R& r) { return r.describe(); })
      .column("output_rows", "The join's output rows.", [](const R& r) { return r.rows; })
      .column("side", "`left` or `right`: the side to aggregate or deduplicate before the join.",
              [](const R& r) { return to_string(r.side); })
      .column("source_id", "The operator that gives that side.",
              [](const R& r) { return r.input(r.side).top->id; })
      .column("other_id", "The operator that gives the other side.",
              [](const R& r) { return r.input(plan::other(r.side)).top->id; })
      .column("source", "The tables of `side`.", [](const R& r) { return r.label(r.side); })
      .column("source_rows", "The rows of `side`.", [](const R& r) { return r.input(r.side).rows; })
      .column("other_source", "The tables of the other side.",
              [](const R& r) { return r.label(plan::other(r.side)); })
      .column("other_rows", "The rows of the other side.",
              [](const R& r) { return r.input(plan::other(r.side)).rows; })
      .column("keys", "The key columns of `side`.",
              [](const R& r) { return columns_in(r.keys(r.side)); })
      .column("grain", "`keys`, and the columns of `side` that a later aggregate groups by.",
              [](const R& r) { return grouping_columns(r, r.side); });
  return table;
}

}  // namespace

Table join_explosions_table() {
  using R = ReducedJoin;
  return reduced_join_table<join_explosion_rows>(
             "join_explosions",
             "Joins on keys that produce at least twice the rows of their larger input, other than "
             "skewed joins.")
      .column("growth_ratio", "The output rows divided by the rows of the larger input.",
              [](const R& r) { return ratio(r.rows.value_or(0), larger_input(r)); })
      .column<&R::stage_ids>("stage_ids", "The stages that carry the multiplied rows.")
      .column<discarding_step>("discarded_by",
                               "The later step that drops most of the rows: `join`, `filter`, "
                               "`distinct`, `dropDuplicates`, an `aggregate` that could run before "
                               "the join, or `summary` for an aggregate that could not.")
      .column<reducer_condition>("discarded_on", "That step's keys or condition.")
      .column("kept_rows", "The output rows of that step.", [](const R& r) {
        return r.reducer != nullptr ? r.query->rows(*r.reducer) : std::nullopt;
      });
}

Table late_aggregations_table() {
  using R = ReducedJoin;
  return reduced_join_table<late_aggregation_rows>(
             "late_aggregations",
             "Shuffle joins whose larger side could be aggregated by the key first.")
      .column("source_stage_id", "The stage that shuffled `side`.",
              [](const R& r) { return id_of(r.input(r.side).stage); });
}

}  // namespace afterglow::facts
