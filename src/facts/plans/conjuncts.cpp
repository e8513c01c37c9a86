#include <array>

#include "afterglow/facts/scans.h"
#include "plans/conditions.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

struct ScanConjunct : Site, plan::Conjunct {};

std::vector<ScanConjunct> conjunct_rows(const Facts& facts) {
  std::vector<ScanConjunct> rows;
  for (const Site& scan : facts.get<Scans>().all) {
    for (const plan::Conjunct& conjunct : plan::filter_of_scan(*scan.query, *scan.op).conjuncts) {
      rows.push_back({scan, conjunct});
    }
  }
  return rows;
}

std::string_view use_of_conjunct(const ScanConjunct& row) {
  constexpr std::array<std::string_view, 4> kNames = {"partition", "pushed", "residual", "implied"};
  return kNames.at(static_cast<std::size_t>(row.use));
}

std::string_view symbol_of_conjunct(const ScanConjunct& row) {
  const std::optional<plan::Comparison> test = plan::as_comparison(*row.expression);
  return test ? test->symbol : "";
}

}  // namespace

Table conjuncts_table() {
  using R = ScanConjunct;
  return site_table<conjunct_rows>(
             "conjuncts",
             "Each condition on a scan's rows, with filters split at their ANDs. "
             "The operator is the scan.")
      .column("filter_id", "The Filter operator that tests it; NULL if only the scan does.",
              [](const R& r) { return id_of(r.filter); })
      .column<use_of_conjunct>(
          "use",
          "`partition` if it prunes partitions, `pushed` if it is pushed down to the source, "
          "`residual` if Spark tests it on every row, or `implied` if Spark may have added it.")
      .column("columns", "The columns that it tests.",
              [](const R& r) { return columns_in({r.expression->text}); })
      .column<symbol_of_conjunct>("comparison", "`=`, `IN`, `<`... if it compares with constants.")
      .column("text", "The condition, as text for people (it may not be valid SQL).",
              [](const R& r) { return plan::to_sql(*r.expression); });
}

}  // namespace afterglow::facts
