#include <algorithm>
#include <array>

#include "afterglow/base/text.h"
#include "afterglow/facts/links.h"
#include "afterglow/facts/scans.h"
#include "driver/actions.h"
#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

const std::vector<Action>& action_rows(const Facts& facts) { return facts.get<Actions>().all(); }

std::string_view setup_name(const Action& action) {
  constexpr std::array kNames = {"", "listing", "footer", "inference"};
  return kNames[static_cast<std::size_t>(action.setup)];
}

/// The places that the run's queries read.
struct ScannedPaths {
  explicit ScannedPaths(const Facts& facts) {
    for (const ScanFacts& scan : facts.get<Scans>().all) {
      if (!scan.source().empty()) all.push_back(scan.source());
    }
    std::ranges::sort(all);
    all.erase(std::unique(all.begin(), all.end()), all.end());
  }

  std::vector<std::string> all;
};

std::optional<bool> lists_unread_files(const Facts& facts, const Action& action) {
  if (action.setup != Setup::kListing) return std::nullopt;
  const std::string& description = action.jobs.front()->description;
  return std::ranges::none_of(facts.get<ScannedPaths>().all, [&](const std::string& path) {
    return contains(description, path + "/");
  });
}

std::int64_t action_input_bytes(const Action& action) {
  std::int64_t bytes = 0;
  for (const model::Stage* stage : action.stages) bytes += stage->totals.metrics.input_bytes;
  return bytes;
}

std::int64_t action_tasks(const Action& action) {
  std::int64_t tasks = 0;
  for (const model::Stage* stage : action.stages) tasks += std::ssize(stage->tasks);
  return tasks;
}

}  // namespace

Table actions_table() {
  using R = Action;
  return TableOf<action_rows>("actions",
                              "Each action that ran jobs: a SQL execution with those nested in it, "
                              "or a job outside SQL.")
      .column("job_id", "Its first job.", [](const R& r) { return r.jobs.front()->id; })
      .column("last_job_id", "Its last job.", [](const R& r) { return r.jobs.back()->id; })
      .column<&R::job_ids>("job_ids", "All its jobs: `3,4,7`.")
      .column("stage_ids", "The stages that ran for it.",
              [](const R& r) { return ids_of(r.stages); })
      .column("sql_id", "Its execution, if any.", [](const R& r) { return id_of(r.planned); })
      .column("label", "Its description or call site.",
              [](const Facts& f, const R& r) { return label_of(f, r); })
      .column("action_fingerprint",
              "A hash that is the same each time the action runs, in any run.",
              [](const Facts& f, const R& r) { return fingerprint_of(f, r); })
      .column<&R::start>("start_time", "When its first job started.")
      .column<&R::end>("end_time", "When its last job ended.")
      .column<action_tasks>("tasks", "The number of its task attempts.")
      .column<&R::task_ms>("task_ms", "The sum of its tasks' durations.")
      .column<action_input_bytes>("input_bytes", "The input that its tasks read.")
      .column<&R::plan_size>(
          "plan_size",
          "The number of operators in its plan. Long expressions and column lists add to it.")
      .column<setup_name>("setup",
                          "For a job that prepares a DataFrame: `listing` files, reading a "
                          "`footer`, or `inference` of a schema from the rows.")
      .column("unread", "1 if it lists files that no query of the run reads.",
              [](const Facts& f, const R& r) { return lists_unread_files(f, r); })
      .column<&R::result_bytes>("result_bytes",
                                "The serialized size of what it collected on the driver.")
      .column("result_rows", "The number of rows that it collected on the driver.", [](const R& r) {
        return r.result_rows > 0 ? std::optional(r.result_rows) : std::nullopt;
      });
}

}  // namespace afterglow::facts
