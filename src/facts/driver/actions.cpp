#include "driver/actions.h"

#include <algorithm>
#include <unordered_map>

#include "afterglow/facts/bookkeeping.h"
#include "afterglow/facts/call_sites.h"
#include "afterglow/facts/links.h"
#include "afterglow/facts/names.h"
#include "afterglow/facts/queries.h"
#include "afterglow/plan/operators.h"
#include "failures/stage_memory.h"
#include "phrases.h"

namespace afterglow::facts {
namespace {

int size_of_plan(const model::Plan& plan) {
  constexpr std::size_t kTextPerOperator = 1000;
  constexpr std::int64_t kPlainColumnsPerOperator = 4;
  std::int64_t size = 0;
  std::int64_t most_columns = 0;
  for (const model::Operator& op : plan.operators) {
    size += op.name.ends_with("QueryStage") ? 0 : 1;
    if (op.name != "Project") continue;
    size += std::ssize(op.text) / kTextPerOperator;
    const std::size_t cut = op.text.rfind("... ");
    if (cut == std::string::npos) continue;
    const auto more = parse_integer(text_after(std::string_view(op.text).substr(cut), " ", " "));
    // Catalyst merges a chain of withColumn calls into one projection of computed columns.
    const bool computed = contains(op.text.substr(op.text.size() / 2), " AS ");
    const std::int64_t columns = more.value_or(0) / (computed ? 1 : kPlainColumnsPerOperator);
    most_columns = std::clamp<std::int64_t>(columns, most_columns, 1'000'000);
  }
  return static_cast<int>(size + most_columns);
}

/// A table format's own plans are none of the user's.
std::size_t users_operators(const Facts& facts, const model::Execution& execution) {
  return facts.get<Bookkeeping>().of(execution).empty() ? execution.plan.operators.size() : 0;
}

Setup setup_of(const Action& action) {
  if (action.execution != nullptr) return Setup::kNone;
  const model::Job& job = *action.jobs.front();
  if (is_file_listing(job)) return Setup::kListing;
  if (action.stages.size() != 1 || action.writes) return Setup::kNone;
  const model::Stage& stage = *action.stages.front();
  const std::string_view call = action_of(stage.name);
  const bool reads_rows = stage.totals.metrics.input_records > 0;
  if (call == "load" || call == "json" || call == "csv" || call == "xml") {
    return reads_rows ? Setup::kInference : Setup::kFooter;
  }
  return !reads_rows && (call == "parquet" || call == "orc") ? Setup::kFooter : Setup::kNone;
}

bool feeds_broadcast(const Facts& facts, const model::Job& job, const model::Stage& stage) {
  return contains(lowercase(job.description), "broadcast exchange") ||
         contains_any(stage.name, {"withThreadLocalCaptured", "ThreadPoolExecutor", "Future"}) ||
         std::ranges::any_of(facts.get<Links>().operators_of(stage), [](const auto* op) {
           return plan::kind_of(*op) == plan::Kind::kBroadcast;
         });
}

void measure_action(const Facts& facts, Action& action) {
  for (const model::Stage* stage : action.stages) {
    for (const model::Task& task : stage->tasks) action.task_ms += task.duration();
    const bool writes = stage->totals.metrics.output_records > 0;
    action.writes = action.writes || writes;
    const std::int64_t payload = writes ? 0 : result_payload(*stage);
    if (payload > 0 && !feeds_broadcast(facts, *facts.run().find_job(*stage->job_id), *stage)) {
      action.result_bytes += payload;
    }
  }
  action.setup = setup_of(action);
  if (action.setup != Setup::kNone || action.writes) action.result_bytes = 0;
  if (action.planned == nullptr || action.planned->plan.operators.empty()) return;
  const model::Plan& plan = action.planned->plan;
  action.plan_size = size_of_plan(plan);
  if (action.result_bytes > 0) {
    action.result_rows = plan::output_rows(plan, plan.operators.front()).value_or(0);
  }
}

}  // namespace

std::string Action::site() const {
  const model::Job& job = *jobs.front();
  std::string text = execution != nullptr      ? execution->description
                     : job.description.empty() ? job.call_site
                                               : job.description;
  // The JVM renames its reflection frame after 15 calls, and with it the site of a PySpark action.
  if (text.ends_with(":0")) return text.substr(0, text.find(" at ")) + ":0";
  const std::size_t line_number = contains(text, " at ") ? text.rfind(':') : std::string::npos;
  const auto end = line_number == std::string::npos ? text.end() : text.begin() + line_number;
  text.erase(std::remove_if(text.begin(), end, [](char c) { return c >= '0' && c <= '9'; }), end);
  return text;
}

std::string Action::shape() const {
  std::string text = site();
  if (planned == nullptr) return text;
  for (const model::Operator& op : plan_as_written(*planned).operators) text += ";" + op.name;
  return text;
}

std::vector<int> Action::job_ids() const {
  std::vector<int> ids;
  ids.reserve(jobs.size());
  for (const model::Job* job : jobs) ids.push_back(job->id);
  return ids;
}

Actions::Actions(const Facts& facts) : first_job_(facts.run().jobs.data()) {
  const model::Run& run = facts.run();
  std::unordered_map<const model::Execution*, std::size_t> by_root;
  for (const model::Job& job : run.jobs) {
    const model::Execution* own = run.find_execution(job.sql_id);
    const model::Execution* root = own != nullptr ? run.find_execution(own->root_id) : nullptr;
    if (root == nullptr) root = own;
    by_job_.push_back(root != nullptr ? by_root.emplace(root, all_.size()).first->second
                                      : all_.size());
    if (by_job_.back() == all_.size()) all_.push_back({root, own, {}, {}, job.submitted});
    Action& action = all_[by_job_.back()];
    action.jobs.push_back(&job);
    action.end = std::max(action.end, job.completed);
    if (own != nullptr && users_operators(facts, *own) > users_operators(facts, *action.planned)) {
      action.planned = own;
    }
  }
  for (const model::Stage& stage : run.stages) {
    const model::Job* job = stage.job_id ? run.find_job(*stage.job_id) : nullptr;
    if (job != nullptr) all_[by_job_[job - first_job_]].stages.push_back(&stage);
  }
  for (Action& action : all_) measure_action(facts, action);
}

std::string label_of(const Facts& facts, const Action& action) {
  const Names& names = facts.get<Names>();
  return action.planned != nullptr ? names.label(*action.planned) : names.label(*action.jobs[0]);
}

std::string fingerprint_of(const Facts& facts, const Action& action) {
  return action.planned != nullptr ? facts.get<Names>().fingerprint(*action.planned)
                                   : stable_hash(action.site());
}

std::vector<int> job_ids_of(std::span<const Action* const> actions) {
  std::vector<int> ids;
  for (const Action* action : actions) {
    for (const model::Job* job : action->jobs) ids.push_back(job->id);
  }
  return ids;
}

std::vector<int> stage_ids_of(std::span<const Action* const> actions) {
  std::vector<const model::Stage*> stages;
  for (const Action* action : actions) {
    stages.insert(stages.end(), action->stages.begin(), action->stages.end());
  }
  return ids_of(stages);
}

}  // namespace afterglow::facts
