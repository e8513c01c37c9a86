#include "afterglow/facts/links.h"
#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

struct StageOperatorRow {
  const model::Stage* stage;
  const model::Operator* op;
};

std::vector<StageOperatorRow> stage_operator_rows(const Facts& facts) {
  std::vector<StageOperatorRow> rows;
  const Links& links = facts.get<Links>();
  for (const model::Stage& stage : facts.run().stages) {
    for (const model::Operator* op : links.operators_of(stage)) rows.push_back({&stage, op});
  }
  return rows;
}

}  // namespace

Table stage_operators_table() {
  using R = StageOperatorRow;
  return TableOf<stage_operator_rows>("stage_operators",
                                      "Which stage attempt ran which operator. A shuffle belongs "
                                      "to the stage that wrote it.")
      .column("stage_id", "The stage.", [](const R& r) { return r.stage->id; })
      .column("attempt_id", "The stage's attempt, from 0.",
              [](const R& r) { return r.stage->attempt; })
      .column("sql_id", "The execution.", [](const R& r) { return r.stage->sql_id; })
      .column("operator_id", "The operator's id in that execution's plan.",
              [](const R& r) { return r.op->id; })
      .column("name", "The operator's name.", [](const R& r) { return r.op->name; });
}

}  // namespace afterglow::facts
