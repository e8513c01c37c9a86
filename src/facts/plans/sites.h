#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "afterglow/facts/names.h"
#include "afterglow/facts/queries.h"
#include "tables/table_of.h"

namespace afterglow::facts {

/// The row for an operator, among rows in order of execution and operator; or null.
template <class Row>
const Row* find_site(const std::vector<Row>& rows, const model::Execution& execution,
                     const model::Operator& op) {
  const auto place = [](const Site& site) {
    return std::pair(&site.query->execution(), site.op->id);
  };
  const auto found = std::ranges::lower_bound(rows, std::pair(&execution, op.id), {}, place);
  return found != rows.end() && found->op == &op ? &*found : nullptr;
}

/// A table whose rows are Sites, with the columns that say where each is.
template <auto kRows>
TableOf<kRows> site_table(std::string_view name, std::string_view doc) {
  TableOf<kRows> table(name, doc);
  table.column("sql_id", "The execution.", [](const Site& r) { return r.query->execution().id; })
      .column("operator_id", "The operator in its plan.", [](const Site& r) { return r.op->id; })
      .column("stage_id", "The stage that ran it; of several, the one with the most task time.",
              [](const Site& r) { return id_of(r.stage); })
      .column("query_fingerprint", "As in `executions`.", [](const Facts& f, const Site& r) {
        return f.get<Names>().fingerprint(r.query->execution());
      });
  return table;
}

}  // namespace afterglow::facts
