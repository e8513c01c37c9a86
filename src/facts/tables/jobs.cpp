#include "afterglow/facts/names.h"
#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

const std::vector<model::Job>& job_rows(const Facts& facts) { return facts.run().jobs; }

std::string_view job_status(const model::Job& job) {
  if (job.status == model::Status::kRunning) return "RUNNING";
  return job.status == model::Status::kSucceeded ? "SUCCEEDED" : "FAILED";
}

}  // namespace

Table jobs_table() {
  using R = model::Job;
  return TableOf<job_rows>("jobs", "Each job.")
      .column<&R::id>("job_id", "Spark's id.")
      .column<&R::sql_id>("sql_id", "Its SQL execution, if any.")
      .column<job_status>("status", "`SUCCEEDED`, `FAILED`, or `RUNNING` if the log holds no end.")
      .column("label", "Its query, description or call site, shortened.",
              [](const Facts& f, const R& r) { return f.get<Names>().label(r); })
      .column<&R::description>("description", "As set with `setJobDescription`.")
      .column<&R::call_site>("call_site", "The call that started it: `count at etl.py:42`.")
      .column<&R::group>("job_group", "As set with `setJobGroup`.")
      .column<&R::pool>("pool", "Its scheduler pool, if one was set.")
      .column<&R::streaming_query_id>("streaming_query_id", "Its streaming query, if any.")
      .column<&R::streaming_batch_id>("streaming_batch_id", "Its batch in that query.")
      .column<&R::stage_ids>("stage_ids", "The stages that it lists, skipped ones too: `3,4,7`.")
      .column<&R::submitted>("submission_time", "When it started.")
      .column<&R::completed>("completion_time", "Its end, or else the last moment in the log.")
      .column("duration_ms", "Wall time.", [](const R& r) { return r.completed - r.submitted; })
      .column<&R::error>("error", "Why it failed.");
}

}  // namespace afterglow::facts
