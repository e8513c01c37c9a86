#include <algorithm>
#include <map>

#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

struct LogPart {
  std::string_view kind;
  std::string_view name;
  std::string_view notebook;
  model::Millis start = 0;
  model::Millis end = 0;
  int jobs = 0;
  model::Millis task_ms = 0;
};

std::vector<LogPart> log_part_rows(const Facts& facts) {
  const model::Run& run = facts.run();
  std::map<int, model::Millis> task_ms;
  for (const model::Stage& stage : run.stages) {
    if (stage.job_id) task_ms[*stage.job_id] += stage.totals.metrics.run_ms;
  }
  std::map<std::pair<std::string_view, std::string_view>, LogPart> parts;
  for (const model::Job& job : run.jobs) {
    // Databricks gives each command a group of its own, so there a group is no owner.
    const LogPart first = !job.run_id.empty()     ? LogPart{"run", job.run_id}
                          : !job.notebook.empty() ? LogPart{"notebook", job.notebook}
                                                  : LogPart{"group", job.group};
    if (first.name.empty()) continue;
    LogPart& part = parts.try_emplace({first.kind, first.name}, first).first->second;
    part.start = part.jobs++ == 0 ? job.submitted : std::min(part.start, job.submitted);
    part.end = std::max(part.end, job.completed);
    part.notebook = job.notebook;
    part.task_ms += task_ms[job.id];
  }
  std::vector<LogPart> rows;
  rows.reserve(parts.size());
  for (const auto& entry : parts) rows.push_back(entry.second);
  std::ranges::stable_sort(rows, {}, &LogPart::start);
  return rows;
}

}  // namespace

Table parts_table() {
  using R = LogPart;
  return TableOf<log_part_rows>("parts",
                                "Each job run, notebook or job group of a shared cluster. To make "
                                "any command read only one part, give the log as `LOG#kind=name`.")
      .column<&R::kind>("kind", "`run` or `notebook` on Databricks, else `group`.")
      .column<&R::name>("name", "The run's id, the notebook's path or the group's id.")
      .column<&R::notebook>("notebook", "The notebook that it ran.")
      .column<&R::start>("start_time", "When its first job was submitted.")
      .column("duration_ms", "The time from `start_time` until its last job ended.",
              [](const R& r) { return r.end - r.start; })
      .column<&R::jobs>("jobs", "The number of its Spark jobs.")
      .column<&R::task_ms>("run_ms", "The run time of its tasks.");
}

}  // namespace afterglow::facts
