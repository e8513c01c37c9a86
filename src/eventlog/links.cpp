#include <algorithm>
#include <iterator>

#include "afterglow/base/secrets.h"
#include "unlinked_run.h"

namespace afterglow::eventlog {
namespace {

void close_application(UnlinkedRun& unlinked) {
  model::Application& application = unlinked.run.application;
  if (application.start == 0) application.start = unlinked.first_moment;
  if (application.end > 0 && application.end < application.start) unlinked.mixes_runs = true;
  if (unlinked.mixes_runs) {
    // Its end may be that of the other run.
    application.ended = false;
    application.end = 0;
    application.exit_code.reset();
  }
  if (application.end == 0) application.end = unlinked.last_moment;
  application.end = std::max(application.end, application.start);
}

/// Spark announces a stage whose output is all there already, but never gives it a time.
bool was_skipped(const UnlinkedStage& unlinked) {
  const model::Stage& stage = unlinked.stage;
  return stage.status == model::Status::kSucceeded && stage.submitted == 0 && stage.tasks.empty();
}

/// For stages that came before their job, as when parts are joined in the wrong order.
void find_late_jobs(UnlinkedRun& unlinked) {
  const auto has_job = [](const auto& entry) { return entry.second.stage.job_id.has_value(); };
  if (std::ranges::all_of(unlinked.stages, has_job)) return;
  std::unordered_map<int, int> first_job;
  for (const auto& [id, job] : unlinked.jobs) {
    for (const int stage_id : job.job.stage_ids) first_job.emplace(stage_id, id);
  }
  for (auto& [key, stage] : unlinked.stages) {
    const auto found = first_job.find(key.first);
    if (!stage.stage.job_id && found != first_job.end()) stage.stage.job_id = found->second;
  }
}

/// Finds the stage that really produced a parent's output. Adaptive execution runs each shuffle as
/// a job, and later jobs list it again under a new id that never runs.
class Producers {
 public:
  explicit Producers(const UnlinkedRun& unlinked) : unlinked_(unlinked) {
    for (const auto& [key, stage] : unlinked.stages) {
      first_submitted_.emplace(key.first, stage.stage.submitted);
      if (!stage.stage.rdds.empty()) by_rdd_.emplace(stage.stage.rdds.front().id, key.first);
    }
  }

  std::optional<int> of(int parent, const model::Stage& child) const {
    const auto ran = first_submitted_.find(parent);
    if (ran != first_submitted_.end() && ran->second <= child.submitted) return parent;
    if (const std::optional<int> earlier = same_rdd_stage(parent)) return earlier;
    return ran != first_submitted_.end() ? std::optional(parent) : std::nullopt;
  }

 private:
  std::optional<int> same_rdd_stage(int parent) const {
    const auto listed = unlinked_.listed_stages.find(parent);
    if (listed == unlinked_.listed_stages.end()) return std::nullopt;
    const auto after = by_rdd_.lower_bound({listed->second.rdd_id, parent});
    if (after == by_rdd_.begin() || std::prev(after)->first != listed->second.rdd_id) {
      return std::nullopt;
    }
    return std::prev(after)->second;
  }

  const UnlinkedRun& unlinked_;
  std::unordered_map<int, Millis> first_submitted_;
  std::set<std::pair<int, int>> by_rdd_;
};

void resolve_parents(UnlinkedRun& unlinked) {
  const Producers producers(unlinked);
  for (auto& [key, entry] : unlinked.stages) {
    model::Stage& stage = entry.stage;
    std::vector<int> parents;
    for (const int listed : stage.parents) {
      // A parent always has the lower id, so that even a damaged log has no cycle.
      if (listed >= stage.id) continue;
      if (const std::optional<int> parent = producers.of(listed, stage)) parents.push_back(*parent);
    }
    std::ranges::sort(parents);
    parents.erase(std::unique(parents.begin(), parents.end()), parents.end());
    stage.parents = std::move(parents);
  }
}

void link_stages(UnlinkedRun& unlinked) {
  for (auto& [key, entry] : unlinked.stages) {
    model::Stage& stage = entry.stage;
    if (stage.job_id) {
      model::Job& job = unlinked.jobs[*stage.job_id].job;
      stage.sql_id = job.sql_id;
      // Spark 1.2 gives jobs no times.
      if (job.submitted == 0) job.submitted = stage.submitted;
    }
    if (!stage.sql_id) continue;
    const auto execution = unlinked.executions.find(*stage.sql_id);
    if (execution == unlinked.executions.end()) {
      stage.sql_id.reset();
    } else {
      execution->second.stages.push_back(&entry);
    }
  }
}

void close_jobs(UnlinkedRun& unlinked) {
  for (auto& [id, entry] : unlinked.jobs) {
    model::Job& job = entry.job;
    if (job.status == model::Status::kRunning) job.completed = unlinked.last_moment;
    if (job.submitted == 0) job.submitted = job.completed;
    job.completed = std::max(job.completed, job.submitted);
    if (job.sql_id) unlinked.executions[*job.sql_id].execution.job_ids.push_back(id);
  }
}

void close_executions(UnlinkedRun& unlinked) {
  for (auto& [id, entry] : unlinked.executions) {
    model::Execution& execution = entry.execution;
    if (!execution.ended) execution.end = unlinked.last_moment;
    if (execution.start == 0) {
      execution.start = execution.job_ids.empty()
                            ? execution.end
                            : unlinked.jobs[execution.job_ids.front()].job.submitted;
    }
    execution.end = std::max(execution.end, execution.start);
    const auto root = unlinked.executions.find(execution.root_id);
    const bool nested = execution.root_id < id && root != unlinked.executions.end();
    execution.root_id = nested ? root->second.execution.root_id : id;
    std::erase_if(execution.conf, [&](const auto& setting) {
      return !differs_from_launch(unlinked.run, setting.first, setting.second);
    });
  }
}

}  // namespace

bool differs_from_launch(const model::Run& run, std::string_view key, std::string_view value) {
  const auto launch = run.conf.find(key);
  return launch == run.conf.end() || (launch->second != value && launch->second != kMask);
}

void link(UnlinkedRun& unlinked) {
  close_application(unlinked);
  std::erase_if(unlinked.stages, [](const auto& entry) { return was_skipped(entry.second); });
  for (auto& [key, stage] : unlinked.stages) stage.close(unlinked.last_moment);
  find_late_jobs(unlinked);
  resolve_parents(unlinked);
  link_stages(unlinked);
  close_jobs(unlinked);
  close_executions(unlinked);
}

}  // namespace afterglow::eventlog
