#include "run_builder.h"

#include <algorithm>
#include <utility>

#include "afterglow/base/error.h"
#include "afterglow/base/text.h"

namespace afterglow::eventlog {
namespace {

std::string attempt_label(const model::Application& application) {
  return shorten(application.id, 80) +
         (application.attempt.empty() ? "" : " attempt " + shorten(application.attempt, 20));
}

template <class Entries, class Item>
std::vector<Item> take_all(Entries& entries, Item Entries::mapped_type::*item) {
  std::vector<Item> items;
  items.reserve(entries.size());
  for (auto it = entries.begin(); it != entries.end(); it = entries.erase(it)) {
    items.push_back(std::move(it->second.*item));
  }
  return items;
}

}  // namespace

void RunBuilder::apply(Batch batch) {
  batch_ = &batch;
  batch_executors_.assign(batch.executors.size(), -1);
  std::size_t next_task = 0;
  auto next_end = batch.task_ends.begin();
  const auto apply_tasks_before = [&](std::size_t limit) {
    for (; next_task < limit; ++next_task) {
      const TaskEvent& task = batch.tasks[next_task];
      on(task, task.ended ? &*next_end++ : nullptr);
    }
  };
  for (Batch::Placed& placed : batch.events) {
    apply_tasks_before(placed.tasks_before);
    std::visit([this](auto& event) { on(event); }, placed.event);
  }
  apply_tasks_before(batch.tasks.size());
  batch_ = nullptr;
}

model::Run RunBuilder::finish(model::Input input, unsigned threads) {
  model::Run& run = unlinked_.run;
  run.input = std::move(input);
  link(unlinked_);
  build_plans(unlinked_, threads);
  report_losses(unlinked_);
  // Of a job with no start, all that is known is its error.
  std::erase_if(unlinked_.jobs, [](const auto& entry) {
    return !entry.second.has_start && entry.second.job.status == model::Status::kSucceeded;
  });
  run.jobs = take_all(unlinked_.jobs, &UnlinkedJob::job);
  run.stages = take_all(unlinked_.stages, &UnlinkedStage::stage);
  run.executions = take_all(unlinked_.executions, &UnlinkedExecution::execution);
  return std::move(run);
}

void RunBuilder::on(const TaskEvent& event, TaskEnd* end) {
  model::Task task;
  task.id = event.id;
  task.launch = event.launch;
  task.index = event.index;
  task.attempt = event.attempt;
  task.executor = place_task_executor(event.executor);
  task.locality = event.locality;
  task.speculative = event.speculative;
  note_moment(task.launch);
  UnlinkedStage& stage = unlinked_stage(event.stage_id, event.stage_attempt);
  if (end == nullptr) {
    ++unlinked_.task_starts;
    return stage.start_task(task);
  }
  task.finish = end->finish;
  task.getting_result_ms = end->getting_result_ms;
  task.status = end->status;
  task.has_metrics = end->has_metrics;
  task.metrics = end->metrics;
  note_moment(task.finish);
  if (end->failure) {
    task.resubmitted = end->failure->reason == "Resubmitted";
    task.failure = place_failure(std::move(*end->failure), end->failure_hash);
  }
  const auto updates = std::span(batch_->updates).subspan(end->first_update, end->update_count);
  if (!stage.end_task(task, updates)) ++unlinked_.repeated_task_ends;
}

void RunBuilder::on(LogStart& event) {
  std::string& version = unlinked_.run.application.spark_version;
  if (version.empty()) version = std::move(event.spark_version);
  if (event.rollover) unlinked_.rollovers.insert(*event.rollover);
}

void RunBuilder::on(ApplicationStart& event) {
  model::Application& known = unlinked_.run.application;
  model::Application& started = event.application;
  if (unlinked_.has_start && (known.id != started.id || known.attempt != started.attempt)) {
    throw Error("the logs of {} and {} are joined in this input; give one log at a time",
                attempt_label(known), attempt_label(started));
  }
  if (unlinked_.has_start && known.start != started.start && unlinked_.rollovers.empty()) {
    throw Error("two runs of {} are joined in this input; give one run at a time",
                attempt_label(known));
  }
  if (std::exchange(unlinked_.has_start, true)) return;
  known.id = std::move(started.id);
  known.attempt = std::move(started.attempt);
  known.name = std::move(started.name);
  known.user = std::move(started.user);
  known.start = started.start;
  note_moment(known.start);
}

void RunBuilder::on(ApplicationEnd& event) {
  model::Application& application = unlinked_.run.application;
  if (application.ended && application.end != event.time) unlinked_.mixes_runs = true;
  application.ended = true;
  application.end = event.time;
  application.exit_code = event.exit_code;
  note_moment(event.time);
}

void RunBuilder::on(Environment& event) {
  model::Run& run = unlinked_.run;
  for (auto& [key, value] : event.conf) run.conf[std::move(key)] = std::move(value);
  if (!event.java_version.empty()) run.application.java_version = std::move(event.java_version);
  if (!event.java_command.empty()) run.application.java_command = std::move(event.java_command);
  if (event.yarn_max_mebibytes) run.application.yarn_max_mebibytes = event.yarn_max_mebibytes;
  if (event.yarn_max_cores) run.application.yarn_max_cores = event.yarn_max_cores;
}

void RunBuilder::on(ExecutorAdded& event) {
  const model::Executor& added = event.executor;
  model::Executor& executor = unlinked_.run.executors[place_executor(added.id, added.host)];
  executor.cores = added.cores;
  executor.gpus = added.gpus;
  executor.resource_profile = added.resource_profile;
  if (!executor.added && added.added > 0) executor.added = added.added;
  note_moment(added.added.value_or(0));
}

void RunBuilder::on(ExecutorRemoved& event) {
  note_moment(event.time);
  model::Executor& executor = unlinked_.run.executors[place_executor(event.id)];
  if (executor.removed) return;
  executor.removed =
      std::max(event.time > 0 ? event.time : unlinked_.last_moment, executor.added.value_or(0));
  executor.removed_reason = std::move(event.reason);
}

void RunBuilder::on(BlockManagerAdded& event) {
  note_moment(event.time);
  unlinked_.run.executors[place_executor(event.id, event.host)].memory_pool_bytes =
      event.memory_pool_bytes;
}

void RunBuilder::on(ExecutorPeaks& event) {
  Peaks& peaks = unlinked_.run.executors[place_executor(event.id)].peaks;
  for (const auto& [name, peak] : event.peaks) raise_peak(peaks, name, peak);
}

void RunBuilder::on(ProfileAdded& event) {
  unlinked_.run.resource_profiles[event.id] = std::move(event.profile);
}

void RunBuilder::on(JobStart& event) {
  note_moment(event.job.submitted);
  UnlinkedJob& unlinked = unlinked_.jobs[event.job.id];
  if (unlinked.has_start && unlinked.job.submitted != event.job.submitted)
    unlinked_.mixes_runs = true;
  if (std::exchange(unlinked.has_start, true)) return;
  event.job.completed = unlinked.job.completed;
  event.job.status = unlinked.job.status;
  event.job.error = std::move(unlinked.job.error);
  unlinked.job = std::move(event.job);
  for (const ListedStage& stage : event.stages) unlinked_.listed_stages.emplace(stage.id, stage);
  for (const int stage_id : unlinked.job.stage_ids)
    jobs_listing_[stage_id].push_back(unlinked.job.id);
  if (unlinked.job.sql_id)
    take_session_conf(unlinked_execution(*unlinked.job.sql_id), event.session_conf);
}

void RunBuilder::on(JobEnd& event) {
  note_moment(event.time);
  model::Job& job = unlinked_.jobs[event.id].job;
  job.id = event.id;
  job.completed = event.time > 0 ? event.time : unlinked_.last_moment;
  job.status = event.succeeded ? model::Status::kSucceeded : model::Status::kFailed;
  job.error = std::move(event.error);
}

void RunBuilder::on(StageEvent& event) {
  note_moment(event.stage.submitted);
  note_moment(event.stage.completed);
  unlinked_stage(event.stage.id, event.stage.attempt).describe(std::move(event.stage));
}

void RunBuilder::on(ExecutionStart& event) {
  model::Execution& started = event.execution;
  note_moment(started.start);
  UnlinkedExecution& unlinked = unlinked_execution(started.id);
  if (std::exchange(unlinked.has_start, true)) return;
  unlinked.execution.root_id = started.root_id;
  unlinked.execution.description = std::move(started.description);
  unlinked.execution.details = std::move(started.details);
  unlinked.execution.start = started.start;
  unlinked.execution.initial_plan = std::move(started.initial_plan);
  unlinked.first_plan = std::move(event.plan);
  unlinked.plan_text = std::move(event.plan_text);
  if (!event.has_conf) return;
  unlinked.has_conf = true;
  unlinked.execution.conf = std::move(started.conf);
}

void RunBuilder::on(PlanUpdate& event) {
  UnlinkedExecution& unlinked = unlinked_execution(event.execution_id);
  const PlanJson& previous =
      unlinked.last_plan.text.empty() ? unlinked.first_plan : unlinked.last_plan;
  if (event.plan.empty_relations > 0 && event.plan.empty_relations != previous.empty_relations &&
      !previous.text.empty()) {
    unlinked.emptied_plans.push_back(previous.text);
  }
  // To move an empty text here would keep the memory of the one before.
  std::swap(unlinked.last_plan, event.plan);
  unlinked.execution.plan = std::move(event.final_plan);
}

void RunBuilder::on(ExecutionEnd& event) {
  note_moment(event.time);
  model::Execution& execution = unlinked_execution(event.id).execution;
  execution.ended = true;
  execution.end = event.time > 0 ? event.time : unlinked_.last_moment;
  execution.error = std::move(event.error);
}

void RunBuilder::on(DriverUpdates& event) {
  // The driver posts a metric's whole value each time, not what was added.
  auto& values = unlinked_execution(event.execution_id).driver_values;
  for (const auto& [id, value] : event.values) values[id] = value;
}

void RunBuilder::on(BlockUpdated& event) {
  event.update.executor = place_executor(event.executor);
  event.update.time = unlinked_.last_moment;
  unlinked_.run.block_updates.push_back(event.update);
}

void RunBuilder::on(model::Unpersist& event) {
  unlinked_.run.unpersists.push_back({event.rdd_id, unlinked_.last_moment});
}

void RunBuilder::on(model::StreamingBatch& event) {
  const auto trigger = event.durations.find("triggerExecution");
  if (event.start > 0 && trigger != event.durations.end())
    note_moment(event.start + trigger->second);
  unlinked_.run.streaming_batches.push_back(std::move(event));
}

void RunBuilder::note_moment(Millis moment) {
  if (moment == 0) return;
  if (unlinked_.first_moment == 0 || moment < unlinked_.first_moment)
    unlinked_.first_moment = moment;
  unlinked_.last_moment = std::max(unlinked_.last_moment, moment);
}

int RunBuilder::place_executor(const std::string& id, const std::string& host) {
  std::vector<model::Executor>& executors = unlinked_.run.executors;
  const auto [found, is_new] = executor_positions_.try_emplace(id, executors.size());
  if (is_new) executors.push_back({id});
  if (executors[found->second].host.empty()) executors[found->second].host = host;
  return found->second;
}

int RunBuilder::place_task_executor(int position_in_batch) {
  int& position = batch_executors_[position_in_batch];
  if (position >= 0) return position;
  const TaskHost& named = batch_->executors[position_in_batch];
  position = place_executor(named.executor_id, named.host);
  Peaks& peaks = unlinked_.run.executors[position].peaks;
  for (const auto& [name, peak] : named.peaks) raise_peak(peaks, name, peak);
  return position;
}

int RunBuilder::place_failure(model::TaskFailure failure, std::size_t hash) {
  std::vector<model::TaskFailure>& failures = unlinked_.run.task_failures;
  for (auto [known, end] = failure_positions_.equal_range(hash); known != end; ++known) {
    if (failures[known->second] == failure) return known->second;
  }
  failures.push_back(std::move(failure));
  return failure_positions_.emplace(hash, failures.size() - 1)->second;
}

UnlinkedStage& RunBuilder::unlinked_stage(int id, int attempt) {
  if (latest_stage_ == nullptr || latest_stage_->stage.id != id ||
      latest_stage_->stage.attempt != attempt) {
    const auto [found, is_new] = unlinked_.stages.try_emplace({id, attempt});
    latest_stage_ = &found->second;
    if (is_new) {
      latest_stage_->stage.id = id;
      latest_stage_->stage.attempt = attempt;
      latest_stage_->stage.job_id = job_running(id);
    }
  }
  return *latest_stage_;
}

UnlinkedExecution& RunBuilder::unlinked_execution(std::int64_t id) {
  const auto [found, is_new] = unlinked_.executions.try_emplace(id);
  if (is_new) found->second.execution.id = found->second.execution.root_id = id;
  return found->second;
}

/// Before Spark 3.3, only the properties of an execution's jobs show its session's settings.
void RunBuilder::take_session_conf(UnlinkedExecution& unlinked, Pairs& conf) {
  if (std::exchange(unlinked.has_conf, true)) return;
  for (auto& [key, value] : conf) {
    if (differs_from_launch(unlinked_.run, key, value)) {
      unlinked.execution.conf.emplace(std::move(key), std::move(value));
    }
  }
}

/// Spark runs a stage for the oldest active job that needs it.
std::optional<int> RunBuilder::job_running(int stage_id) {
  const auto listed = jobs_listing_.find(stage_id);
  if (listed == jobs_listing_.end()) return std::nullopt;
  std::vector<int>& jobs = listed->second;
  jobs.erase(jobs.begin(), std::find_if(jobs.begin(), jobs.end() - 1, [&](int id) {
               return unlinked_.jobs[id].job.status == model::Status::kRunning;
             }));
  return jobs.front();
}

}  // namespace afterglow::eventlog
