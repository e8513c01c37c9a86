#include "afterglow/facts/links.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "afterglow/base/text.h"
#include "afterglow/plan/operators.h"

namespace afterglow::facts {

using model::Operator;
using model::Stage;

namespace {

using StageList = std::vector<const Stage*>;

bool ends_a_stage(plan::Kind kind) {
  return kind == plan::Kind::kShuffle || kind == plan::Kind::kBroadcast ||
         kind == plan::Kind::kSubquery;
}

bool is_read_side_metric(std::string_view name) {
  return contains(name, "read") || contains(name, "fetch") || contains(name, "blocks") ||
         contains(name, "remote") || contains(name, "merged");
}

void add_once(StageList& stages, const Stage* stage) {
  if (stages.empty() || stages.back() != stage) stages.push_back(stage);
}

/// The stages that reported each operator's metrics.
struct Reports {
  std::vector<StageList> ran;
  std::vector<StageList> read;  ///< For shuffles.
};

Reports match_accumulators(const model::Plan& plan, const std::vector<plan::Kind>& kinds,
                           const StageList& stages) {
  Reports reports{std::vector<StageList>(kinds.size()), std::vector<StageList>(kinds.size())};
  using Owner = std::pair<std::int64_t, StageList*>;
  std::vector<Owner> owners;
  if (stages.empty()) return reports;
  for (const Operator& op : plan.operators) {
    if (op.codegen_duration)
      owners.emplace_back(op.codegen_duration->accumulator_id, &reports.ran[op.id]);
    if (op.reuses) continue;
    for (const model::Metric& metric : op.metrics) {
      if (!metric.value) continue;
      const bool read = kinds[op.id] == plan::Kind::kShuffle && is_read_side_metric(metric.name);
      owners.emplace_back(metric.accumulator_id, read ? &reports.read[op.id] : &reports.ran[op.id]);
    }
  }
  std::ranges::stable_sort(owners, {}, &Owner::first);
  for (const Stage* stage : stages) {
    for (const model::StageMetric& metric : stage->metrics) {
      const auto owner = std::ranges::lower_bound(owners, metric.accumulator_id, {}, &Owner::first);
      if (owner != owners.end() && owner->first == metric.accumulator_id)
        add_once(*owner->second, stage);
    }
  }
  return reports;
}

/// An operator without metrics, such as Project, ran with its neighbours.
void fill_silent_operators(const model::Plan& plan, const std::vector<plan::Kind>& kinds,
                           Reports& reports) {
  for (const Operator& op : plan.operators) {
    const bool unread_scan = kinds[op.id] == plan::Kind::kScan && !op.metrics.empty();
    if (op.parent < 0 || !reports.ran[op.id].empty() || ends_a_stage(kinds[op.id]) || unread_scan) {
      continue;
    }
    reports.ran[op.id] = reports.ran[op.parent];
  }
  for (std::size_t id = kinds.size(); id-- > 0;) {
    const Operator& op = plan.operators[id];
    // The inputs of an empty relation are the stages that showed it to be empty.
    if (!reports.ran[id].empty() || op.children.empty() || kinds[id] == plan::Kind::kLocalData) {
      continue;
    }
    const int child = op.children.front();
    if (kinds[child] == plan::Kind::kBroadcast) continue;
    reports.ran[id] =
        kinds[child] == plan::Kind::kShuffle ? reports.read[child] : reports.ran[child];
  }
}

std::int64_t run_time_of(const Stage* stage) { return stage->totals.metrics.run_ms; }

}  // namespace

struct Links::OfExecution {
  std::vector<StageList> stages;  ///< By operator.
  std::unordered_map<const Stage*, std::vector<const Operator*>> operators;
  std::unordered_map<const Stage*, std::vector<const Operator*>> shuffles_read;
};

Links::Links(const Facts& facts)
    : run_(&facts.run()),
      stages_by_execution_(run_->executions.size()),
      executions_(run_->executions.size()) {
  for (const Stage& stage : run_->stages) {
    if (const model::Execution* execution = run_->find_execution(stage.sql_id)) {
      stages_by_execution_[run_->index_of(*execution)].push_back(&stage);
    }
  }
}

Links::~Links() = default;

const Links::OfExecution& Links::linked(const model::Execution& execution) const {
  return executions_.get(run_->index_of(execution), [&] { return link(execution); });
}

Links::OfExecution Links::link(const model::Execution& execution) const {
  OfExecution links;
  const model::Plan& plan = execution.plan;
  std::vector<plan::Kind> kinds;
  kinds.reserve(plan.operators.size());
  for (const Operator& op : plan.operators) kinds.push_back(plan::kind_of(op));
  Reports reports =
      match_accumulators(plan, kinds, stages_by_execution_[run_->index_of(execution)]);
  fill_silent_operators(plan, kinds, reports);
  for (const Operator& op : plan.operators) {
    for (const Stage* stage : reports.ran[op.id]) links.operators[stage].push_back(&op);
    for (const Stage* stage : reports.read[op.id]) links.shuffles_read[stage].push_back(&op);
  }
  links.stages = std::move(reports.ran);
  return links;
}

Links::Operators Links::operators_of(const Stage& stage) const {
  const model::Execution* execution = run_->find_execution(stage.sql_id);
  if (execution == nullptr) return {};
  const auto& operators = linked(*execution).operators;
  const auto found = operators.find(&stage);
  return found == operators.end() ? Operators() : Operators(found->second);
}

Links::Operators Links::shuffles_read_by(const Stage& stage) const {
  const model::Execution* execution = run_->find_execution(stage.sql_id);
  if (execution == nullptr) return {};
  const auto& shuffles = linked(*execution).shuffles_read;
  const auto found = shuffles.find(&stage);
  return found == shuffles.end() ? Operators() : Operators(found->second);
}

Links::Stages Links::stages_of(const model::Execution& execution) const {
  return stages_by_execution_[run_->index_of(execution)];
}

Links::Stages Links::stages_of(const model::Execution& execution, const Operator& op) const {
  return linked(execution).stages[op.id];
}

const Stage* Links::main_stage(const model::Execution& execution, const Operator& op) const {
  const Stages stages = stages_of(execution, op);
  return stages.empty() ? nullptr : std::ranges::max(stages, {}, run_time_of);
}

std::vector<int> Links::stage_ids_below(const model::Execution& execution,
                                        const Operator& op) const {
  std::set<int> ids;
  for (std::vector<int> pending = {op.id}; !pending.empty();) {
    const Operator& next = execution.plan.operators[pending.back()];
    pending.pop_back();
    for (const Stage* stage : stages_of(execution, next)) ids.insert(stage->id);
    pending.insert(pending.end(), next.children.begin(), next.children.end());
    pending.insert(pending.end(), next.subqueries.begin(), next.subqueries.end());
  }
  return {ids.begin(), ids.end()};
}

std::vector<int> ids_of(Links::Stages stages) {
  std::set<int> ids;
  for (const Stage* stage : stages) ids.insert(stage->id);
  return {ids.begin(), ids.end()};
}

model::Millis run_ms_of(Links::Stages stages) {
  model::Millis total = 0;
  for (const Stage* stage : stages) total += run_time_of(stage);
  return total;
}

}  // namespace afterglow::facts
