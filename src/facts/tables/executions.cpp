#include "afterglow/facts/call_sites.h"
#include "afterglow/facts/links.h"
#include "afterglow/facts/names.h"
#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

const std::vector<model::Execution>& execution_rows(const Facts& facts) {
  return facts.run().executions;
}

std::optional<model::Millis> if_logged(const Facts& facts, model::Millis time) {
  return facts.run().input.kind == model::InputKind::kPlan ? std::nullopt : std::optional(time);
}

std::string_view execution_status(const Facts& facts, const model::Execution& execution) {
  if (facts.run().input.kind == model::InputKind::kPlan) return "";
  if (!execution.ended) return "RUNNING";
  bool failed = !execution.error.empty();
  // Before Spark 3.4 only the jobs tell.
  if (!execution.job_ids.empty()) {
    const model::Job* last = facts.run().find_job(execution.job_ids.back());
    failed = failed || (last != nullptr && last->status == model::Status::kFailed);
  }
  return failed ? "FAILED" : "COMPLETED";
}

}  // namespace

Table executions_table() {
  using R = model::Execution;
  return TableOf<execution_rows>("executions", "Each SQL execution, or each plan of a dump.")
      .column<&R::id>("sql_id", "Spark's id; plans in a dump count from 0.")
      .column<&R::root_id>("root_sql_id", "Its own id, unless it ran inside another execution.")
      .column("label", "Its dbt model, description or call site, or else what it writes or reads.",
              [](const Facts& f, const R& r) { return f.get<Names>().label(r); })
      .column("query_fingerprint", "A hash that is the same each time the query runs, in any run.",
              [](const Facts& f, const R& r) { return f.get<Names>().fingerprint(r); })
      .column<&R::description>("description", "Its description as logged.")
      .column("user_code", "The user's file and line, if the log has them.",
              [](const R& r) { return user_code_in(r.description, r.details); })
      .column("sql_text", "Its SQL, if the log has it. Several statements are joined by `;`.",
              [](const R& r) { return sql_text_of(r); })
      .column("status", "`COMPLETED`, `FAILED`, or `RUNNING` if the log holds no end.",
              [](const Facts& f, const R& r) { return execution_status(f, r); })
      .column("start_time", "When it started.",
              [](const Facts& f, const R& r) { return if_logged(f, r.start); })
      .column("end_time", "Its end, or else the last moment in the log.",
              [](const Facts& f, const R& r) { return if_logged(f, r.end); })
      .column("duration_ms", "Wall time, including nested executions.",
              [](const Facts& f, const R& r) { return if_logged(f, r.end - r.start); })
      .column<&R::job_ids>("job_ids", "Its jobs: `3,4,7`.")
      .column("stage_ids", "The stages that ran for it.",
              [](const Facts& f, const R& r) { return ids_of(f.get<Links>().stages_of(r)); })
      .column("operator_count", "The number of operators in its plan.",
              [](const R& r) { return r.plan.operators.size(); })
      .column("adaptive", "1 if adaptive execution planned it.",
              [](const R& r) { return r.plan.adaptive; })
      .column("provisional", "1 if the plan is adaptive and not final.",
              [](const R& r) { return r.plan.provisional; })
      .column<&R::error>("error", "Why it failed; logged from Spark 3.4.");
}

}  // namespace afterglow::facts
