// Counts and shows of data that another action computes as well: what a job logs on its way.

#include "driver/side_actions.h"

#include <algorithm>
#include <set>
#include <utility>

#include "afterglow/facts/caches.h"
#include "afterglow/facts/links.h"
#include "afterglow/facts/names.h"
#include "afterglow/facts/scans.h"
#include "driver/actions.h"
#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

struct SideAction {
  std::string_view call;
  const model::Execution* execution = nullptr;  ///< Null for an RDD.
  std::vector<int> job_ids;
  std::vector<const model::Stage*> stages;  ///< Those whose work no other action uses.
  std::optional<std::int64_t> rows;
  bool is_first = false;
};

const model::Operator* count_at_top(const Query& query) {
  if (query.plan().operators.empty()) return nullptr;
  const model::Operator& top = query.below(query.at(0), {});
  const plan::Aggregate* totals = query.aggregate(top);
  const bool counts = totals != nullptr && totals->keys.empty() &&
                      totals->functions == std::vector<std::string>{"count(1)"};
  return counts ? &top : nullptr;
}

std::string_view side_call_of(const Query& query) {
  const model::Execution& execution = query.execution();
  if (execution.description.starts_with("show at ") ||
      execution.description.starts_with("showString at ") ||
      contains(execution.details.substr(0, execution.details.find('\n')), "Dataset.show")) {
    return "show";
  }
  const bool is_other_call = execution.description.starts_with("collect") ||
                             lowercase(execution.description).starts_with("select");
  return count_at_top(query) != nullptr && !is_other_call ? "count" : "";
}

std::optional<std::int64_t> counted_rows(const Query& query) {
  const model::Operator* at = count_at_top(query);
  while (at != nullptr && !(query.aggregate(*at) != nullptr && query.aggregate(*at)->partial)) {
    at = query.input(*at);
  }
  if (at == nullptr || query.input(*at) == nullptr) return std::nullopt;
  // A task reports no metric that stayed at 0.
  const model::Operator& counted = query.below(*query.input(*at), {plan::Kind::kProject});
  const bool has_metric = counted.find_metric("number of output rows") != nullptr;
  return has_metric && query.rows(*at) ? counted.metric("number of output rows").value_or(0)
                                       : query.rows(counted);
}

std::set<std::string> sources_read_by(const Facts& facts, const Query& query) {
  std::set<std::string> sources;
  for (const model::Operator* op : query.all(plan::Kind::kScan)) {
    sources.insert(facts.get<Scans>().find(query.execution(), *op)->source());
  }
  for (const model::Operator* op : query.all(plan::Kind::kLocalData)) {
    sources.insert(plan::display(op->text));
  }
  return sources;
}

void add_side_queries(const Facts& facts, std::vector<SideAction>& rows) {
  const Links& links = facts.get<Links>();
  std::set<std::string> used;
  for (const Query& query : facts.get<Queries>().all) {
    if (side_call_of(query).empty()) used.merge(sources_read_by(facts, query));
  }
  bool is_first = true;
  for (const Query& query : facts.get<Queries>().all) {
    const model::Execution& execution = query.execution();
    const Links::Stages stages = links.stages_of(execution);
    // The header of a CSV file is read by a query too.
    if (stages.empty() || execution.description.starts_with("csv at ")) continue;
    const bool was_first = std::exchange(is_first, false);
    const std::string_view call = side_call_of(query);
    if (call.empty()) continue;
    const std::set<std::string> sources = sources_read_by(facts, query);
    if (sources.empty() || !std::ranges::includes(used, sources)) continue;
    rows.push_back({call,
                    &execution,
                    execution.job_ids,
                    {stages.begin(), stages.end()},
                    counted_rows(query),
                    was_first});
  }
}

/// The shuffles of an RDD are kept for later jobs, so only the last stage is the count's own.
void add_side_rdd_jobs(const Facts& facts, std::vector<SideAction>& rows) {
  const model::Run& run = facts.run();
  const auto counts = [](const model::Stage& stage) {
    return !stage.sql_id && stage.name.starts_with("count at ") &&
           stage.totals.metrics.shuffle_write_bytes == 0;
  };
  if (std::ranges::none_of(run.stages, counts)) return;
  std::set<int> used;
  for (const model::Stage& stage : run.stages) {
    if (counts(stage)) continue;
    for (const model::Rdd& rdd : stage.rdds) used.insert(rdd.id);
  }
  for (const model::Stage& stage : run.stages) {
    const auto is_used = [&](const model::Rdd& rdd) { return used.contains(rdd.id); };
    if (!counts(stage) || !stage.job_id || std::ranges::none_of(stage.rdds, is_used)) continue;
    SideAction& row = rows.emplace_back(SideAction{.call = "count", .stages = {&stage}});
    const Action& action = facts.get<Actions>().of(*run.find_job(*stage.job_id));
    if (action.stages.size() == 1) row.job_ids = {*stage.job_id};
    row.is_first = &stage == run.stages.data();
  }
}

std::vector<SideAction> side_action_rows(const Facts& facts) {
  std::vector<SideAction> rows;
  const auto writes = [](const Action& action) { return action.writes; };
  if (std::ranges::none_of(facts.get<Actions>().all(), writes)) return rows;
  add_side_queries(facts, rows);
  add_side_rdd_jobs(facts, rows);
  // The next action would have to fill the cache instead.
  std::set<const model::Stage*> builders;
  for (const Cache& cache : facts.get<Caches>().all) {
    builders.insert(cache.builders.begin(), cache.builders.end());
  }
  std::erase_if(rows, [&](const SideAction& row) {
    return std::ranges::any_of(row.stages, [&](const auto* one) { return builders.contains(one); });
  });
  return rows;
}

}  // namespace

LoggingStages::LoggingStages(const Facts& facts) {
  for (const SideAction& row : side_action_rows(facts)) {
    if (row.rows != 0) all.insert(row.stages.begin(), row.stages.end());
  }
}

Table side_actions_table() {
  using R = SideAction;
  return TableOf<side_action_rows>("side_actions",
                                   "In a run that writes output, each `count` or `show` of data "
                                   "that another action also computes, unless it fills a cache.")
      .column<&R::call>("call", "`count` or `show`.")
      .column("sql_id", "Its execution; NULL for an RDD.",
              [](const R& r) { return id_of(r.execution); })
      .column("label", "Its description or call site.",
              [](const Facts& f, const R& r) {
                return r.execution != nullptr ? f.get<Names>().label(*r.execution)
                                              : f.get<Names>().label(*r.stages.front());
              })
      .column<&R::job_ids>("job_ids", "The jobs that ran only for this call.")
      .column("stage_ids", "The stages that ran only for this call.",
              [](const R& r) { return ids_of(r.stages); })
      .column("duration_ms", "Its wall time.",
              [](const R& r) {
                return r.execution != nullptr ? r.execution->end - r.execution->start
                                              : r.stages[0]->completed - r.stages[0]->submitted;
              })
      .column<&R::rows>("counted_rows", "The result of the count, if the log shows it.")
      .column<&R::is_first>("is_first",
                            "1 for the first query of the run, which warms the JVM up.");
}

}  // namespace afterglow::facts
