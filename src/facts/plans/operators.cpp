#include "afterglow/plan/views.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

std::vector<Site> operator_rows(const Facts& facts) {
  std::vector<Site> rows;
  for (const Query& query : facts.get<Queries>().all) {
    for (const model::Operator& op : query.plan().operators) {
      rows.push_back(site_of(facts, query, op));
    }
  }
  return rows;
}

bool starts_subquery(const Site& site) {
  if (site.op->parent < 0) return false;
  const std::vector<int>& roots = site.query->plan().operators[site.op->parent].subqueries;
  return std::ranges::find(roots, site.op->id) != roots.end();
}

struct OperatorMetricRow {
  const model::Execution* execution;
  const model::Operator* op;
  const model::Metric* metric;
};

std::vector<OperatorMetricRow> operator_metric_rows(const Facts& facts) {
  std::vector<OperatorMetricRow> rows;
  for (const model::Execution& execution : facts.run().executions) {
    for (const model::Operator& op : execution.plan.operators) {
      for (const model::Metric& metric : op.metrics) rows.push_back({&execution, &op, &metric});
    }
  }
  return rows;
}

}  // namespace

Table operators_table() {
  using R = Site;
  return site_table<operator_rows>(
             "operators",
             "Each operator of the plan that ran, or of the latest adaptive plan if there is no "
             "final one. Subqueries are included. A reused subtree appears once.")
      .column(
          "parent_id", "The operator above; NULL for the root.",
          [](const R& r) { return r.op->parent < 0 ? std::nullopt : std::optional(r.op->parent); })
      .column("name", "The name without join type or codegen mark: `SortMergeJoin`.",
              [](const R& r) { return r.op->name; })
      .column("kind", "What it does in any engine: `scan`, `filter`, `join`, `shuffle`...",
              [](const R& r) { return to_string(r.query->kind(*r.op)); })
      .column("engine", "`spark`, `photon`, `rapids`, `comet` or `gluten`.",
              [](const R& r) { return to_string(plan::engine_of(*r.op)); })
      .column("text", "Its line in a simple EXPLAIN.", [](const R& r) { return r.op->text; })
      .column("child_ids", "Its inputs, left first: `3,9`.",
              [](const R& r) { return r.op->children; })
      .column<starts_subquery>("subquery", "1 for the root of a subquery or of a cached plan.")
      .column("reuses_id", "The operator whose result it reuses.",
              [](const R& r) { return r.op->reuses; })
      .column("codegen_id", "Its whole-stage codegen number.",
              [](const R& r) { return r.op->codegen_id; })
      .column("output_rows",
              "Its output rows. For an operator that passes all rows on, those of its input.",
              [](const R& r) { return r.query->rows(*r.op); });
}

Table operator_metrics_table() {
  using R = OperatorMetricRow;
  return TableOf<operator_metric_rows>("operator_metrics", "Each SQL metric of each operator.")
      .column("sql_id", "The execution.", [](const R& r) { return r.execution->id; })
      .column("operator_id", "The operator in its plan.", [](const R& r) { return r.op->id; })
      .column("name", "The metric's name in Spark 3: `number of output rows`.",
              [](const R& r) { return r.metric->name; })
      .column("type", "`sum`, `size` (bytes), `timing` (ms), `nsTiming`, `average` (times 10)...",
              [](const R& r) { return r.metric->type; })
      .column("value", "The total over the execution; NULL if it was never reported.",
              [](const R& r) { return r.metric->value; });
}

}  // namespace afterglow::facts
