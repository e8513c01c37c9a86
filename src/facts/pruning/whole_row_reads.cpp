// Scans that feed a function of whole rows, which Spark cannot see into.

#include "afterglow/base/text.h"
#include "afterglow/facts/scans.h"
#include "afterglow/plan/views.h"
#include "plans/conditions.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

struct WholeRowRead : Site {
  const ScanFacts* scan = nullptr;
  const model::Operator* function = nullptr;
  std::vector<plan::Attribute> inputs;
  std::vector<plan::Attribute> results;
};

/// "MapInPandas f(a#1, b#2)#3, [c#4], false"; a grouped map lists its keys first.
std::optional<WholeRowRead> python_map_of(const ScanFacts& scan, const model::Operator& op) {
  const plan::PythonUdf* udf = scan.query->python_udf(op);
  if (udf == nullptr || !contains(op.name, "Map") || udf->calls.empty()) return std::nullopt;
  const std::string& call = udf->calls[0];
  const std::string_view rest = std::string_view(op.text).substr(op.text.find(call) + call.size());
  return WholeRowRead{static_cast<const Site&>(scan), &scan, &op,
                      plan::attributes(call.substr(0, call.rfind(')'))), plan::attributes(rest)};
}

std::vector<WholeRowRead> whole_row_read_rows(const Facts& facts) {
  using enum plan::Kind;
  std::vector<WholeRowRead> rows;
  for (const ScanFacts& scan : facts.get<Scans>().all) {
    const model::Operator* op =
        scan.query->above(*scan.op, {kFilter, kProject, kSort, kShuffle, kShuffleRead, kCoalesce});
    if (op == nullptr || scan.bookkeeping) continue;
    if (auto row = python_map_of(scan, *op)) rows.push_back(std::move(*row));
  }
  return rows;
}

/// The inputs that come back under their own names, and the keys: the best guess at what it uses.
std::string surviving_columns(const WholeRowRead& row) {
  std::vector<std::string> names;
  const std::string_view keys =
      std::string_view(row.function->text).substr(0, row.function->text.find('('));
  for (const plan::Attribute& input : row.inputs) {
    if (std::ranges::find(row.results, input.name, &plan::Attribute::name) != row.results.end() ||
        contains(keys, input.name + "#")) {
      names.push_back(input.name);
    }
  }
  return join(names, ", ");
}

}  // namespace

Table whole_row_reads_table() {
  using R = WholeRowRead;
  return site_table<whole_row_read_rows>("whole_row_reads",
                                         "Scans that feed `mapInPandas`, `applyInPandas` or their "
                                         "Arrow forms, which get every column.")
      .column("name", "The table.", [](const R& r) { return r.scan->name; })
      .column("operator", "The name of the operator that takes whole rows.",
              [](const R& r) { return r.function->name; })
      .column(
          "function_stage_id", "That operator's stage.",
          [](const Facts& f, const R& r) { return id_of(site_of(f, *r.query, *r.function).stage); })
      .column("input_columns", "How many columns it gets, as far as the plan lists them.",
              [](const R& r) { return r.inputs.size(); })
      .column("result_columns", "How many columns it returns.",
              [](const R& r) { return r.results.size(); })
      .column<surviving_columns>(
          "columns", "Its keys, and the input columns whose names appear in its result.");
}

}  // namespace afterglow::facts
