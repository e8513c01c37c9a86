#include "afterglow/base/text.h"
#include "afterglow/plan/views.h"
#include "plans/conditions.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

struct PythonStep : Site, plan::PythonUdf {};

std::vector<PythonStep> python_step_rows(const Facts& facts) {
  std::vector<PythonStep> rows;
  for (const Site& site : sites_of(facts, plan::Kind::kPython)) {
    rows.push_back({site, *site.query->python_udf(*site.op)});
  }
  return rows;
}

std::optional<std::int64_t> rows_sent_to_python(const PythonStep& step) {
  // Before Spark 3.4 the step counts nothing itself.
  const model::Operator* at = step.op;
  while (at != nullptr && step.query->kind(*at) == plan::Kind::kPython && !step.query->rows(*at)) {
    at = step.query->input(*at);
  }
  return at != nullptr ? step.query->rows(*at) : std::nullopt;
}

std::string first_call_columns(const PythonStep& step) {
  if (step.calls.empty()) return "";
  return columns_in({step.calls[0].substr(0, step.calls[0].rfind(')'))});
}

}  // namespace

Table python_udfs_table() {
  using R = PythonStep;
  return site_table<python_step_rows>("python_udfs", "Each operator that sends rows to Python.")
      .column("name", "The operator's name.", [](const R& r) { return r.op->name; })
      .column<&R::vectorized>("vectorized", "1 if the rows are sent in Arrow batches.")
      .column("functions", "The names of its functions.",
              [](const R& r) { return join(r.names, ", "); })
      .column("function_count", "How many calls it makes for each row.",
              [](const R& r) { return r.calls.size(); })
      .column<first_call_columns>("columns", "The columns that the first function takes.")
      .column<rows_sent_to_python>("row_count", "The rows that were sent to Python.")
      .column("sent_bytes", "The bytes that were sent to Python; logged from Spark 3.4.",
              [](const R& r) { return r.op->metric("data sent to Python workers"); });
}

}  // namespace afterglow::facts
