#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/facts/cluster.h"
#include "afterglow/facts/workload.h"
#include "afterglow/model/settings.h"
#include "afterglow/plan/operators.h"
#include "failures/failures.h"
#include "failures/stage_memory.h"
#include "phrases.h"
#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

std::vector<int> listed_ids(const std::set<int>& ids) { return {ids.begin(), ids.end()}; }

/// A run that survives one of these was lucky.
bool is_shortage(Cause cause) {
  using enum Cause;
  return cause == kHeap || cause == kExecutionMemory || cause == kContainerMemory ||
         cause == kGpuMemory || cause == kDriverMemory || cause == kDiskFull ||
         cause == kPythonWorker;
}

std::string_view failure_severity(const Facts& facts, const Failure& failure) {
  if (failure.root_cause) return "critical";
  const Workload& workload = facts.get<Workload>();
  const bool own_fault = !is_shortage(failure.cause) && failure.lost_executors.empty();
  if (failure.fatal) return own_fault && workload.name == "interactive" ? "info" : "warning";
  if (is_shortage(failure.cause)) return "warning";
  const double lost_ms = 1.0 * failure.wasted_ms / std::max(1, facts.get<Cluster>().slots);
  const std::int64_t allowed = model::Settings(facts.run()).integer("spark.task.maxFailures");
  const bool last_chance = failure.most_attempts > 1 && failure.most_attempts + 1 >= allowed;
  const bool unexplained_loss = failure.cause == Cause::kExecutorLost && failure.wasted_ms > 0;
  const bool costly = lost_ms >= std::max(2000.0, 0.05 * workload.run_ms);
  return costly || last_chance || unexplained_loss ? "warning" : "info";
}

std::optional<std::int64_t> failed_batch(const Failure& failure) {
  if (failure.execution == nullptr) return std::nullopt;
  return parse_integer(text_after(failure.execution->description, "\nbatch = ", "\n"));
}

std::string lost_hosts(const Facts& facts, const Failure& failure) {
  std::set<std::string> hosts;
  for (const int executor : failure.lost_executors)
    hosts.insert(facts.run().executors[executor].host);
  constexpr std::size_t kMostNamed = 5;
  std::vector<std::string> named(hosts.begin(), hosts.end());
  if (named.size() <= kMostNamed) return join(named, ", ");
  named.resize(kMostNamed);
  return join(named, ", ") + " and " + format_count(hosts.size() - kMostNamed, "other host");
}

std::optional<int> unfinished_broadcast(const Failure& failure) {
  if (failure.execution == nullptr) return std::nullopt;
  for (const model::Operator& op : failure.execution->plan.operators) {
    if (plan::kind_of(op) == plan::Kind::kBroadcast && !op.metric("time to broadcast"))
      return op.id;
  }
  return std::nullopt;
}

/// The input of a hash join that holds it: itself, or the query stage around it.
std::optional<int> unfinished_join_side(const Failure& failure) {
  const std::optional<int> broadcast = unfinished_broadcast(failure);
  if (!broadcast) return std::nullopt;
  const std::vector<model::Operator>& operators = failure.execution->plan.operators;
  for (const model::Operator* op = &operators[*broadcast]; op->parent >= 0;
       op = &operators[op->parent]) {
    const std::string& above = operators[op->parent].name;
    if (above.ends_with("BroadcastHashJoin")) return op->id;
    if (!above.ends_with("QueryStage")) break;
  }
  return std::nullopt;
}

/// All that the stage would have sent, had its other tasks sent as much as those that finished.
std::optional<std::int64_t> expected_result(const Failure& failure) {
  const model::Stage* stage = failure.stage;
  if (stage == nullptr) return std::nullopt;
  double sent = result_payload(*stage);
  double senders = stage->totals.complete_tasks;
  if (failure.cause == Cause::kResultSize && failure.needed_bytes) {
    sent = *failure.needed_bytes;
    senders = parse_integer(text_after(failure.line, "results of ", " ")).value_or(1);
  }
  if (sent <= 0 || senders <= 0) return std::nullopt;
  return std::min(sent * std::max(1.0, stage->declared_tasks / senders), 1e18);
}

template <auto kGet>
auto of_failed_stage(const Failure& failure) {
  using Cell = decltype(kGet(*failure.stage));
  return failure.stage != nullptr ? std::optional<Cell>(kGet(*failure.stage)) : std::nullopt;
}

int failed_stage_id(const model::Stage& stage) { return stage.id; }
int failed_stage_tasks(const model::Stage& stage) { return stage.declared_tasks; }
int failed_stage_done(const model::Stage& stage) { return stage.totals.complete_tasks; }
bool failed_stage_reads_shuffle(const model::Stage& stage) { return !stage.parents.empty(); }
bool failed_stage_reads_files(const model::Stage& stage) {
  return std::ranges::any_of(stage.rdds, [](const model::Rdd& rdd) {
    return rdd.name == "FileScanRDD" ||
           contains_any(lowercase(rdd.scope), {"scan parquet", "scan orc", "scan csv", "scan json",
                                               "scan text", "scan avro", "scan xml"});
  });
}

}  // namespace

Table failures_table() {
  using R = Failure;
  return TableOf<rows_of<Failures>>("failures",
                                    "Each original cause of failed tasks, lost executors, and "
                                    "failed jobs or queries, with everything that it led to.")
      .column("cause", "The `failure.` rule that reports it: `heap`, `node-lost`...",
              [](const R& r) { return to_string(r.cause); })
      .column<&R::presumed>("presumed", "1 if the cause is likely, but the log does not name it.")
      .column<&R::root_cause>("root_cause", "1 if it is why the run failed.")
      .column<&R::fatal>("fatal", "1 if it made a job or a query fail.")
      .column("severity",
              "`critical` for the root cause. `warning` if it failed a job, was a lack of memory "
              "or disk, nearly used up a task's retries, or cost much time. Otherwise `info`.",
              [](const Facts& f, const R& r) { return failure_severity(f, r); })
      .column<&R::time>("first_time", "When it first occurred.")
      .column("sql_id", "The execution in which it first occurred.",
              [](const R& r) { return id_of(r.execution); })
      .column<failed_batch>("batch_id", "The batch of a stream that this execution ran.")
      .column<of_failed_stage<failed_stage_id>>("stage_id", "The stage in which it first occurred.")
      .column("stage_ids", "All the stages that it affected.",
              [](const R& r) { return listed_ids(r.stage_ids); })
      .column("job_ids", "The jobs that failed because of it.",
              [](const R& r) { return listed_ids(r.failed_jobs); })
      .column<&R::line>("error", "The most informative line of the error.")
      .column<&R::exception>("exception", "Its error class, or the innermost exception.")
      .column<&R::user_code>("user_code", "The user's innermost file and line in its trace.")
      .column<&R::function>("user_function", "The Python function at `user_code`.")
      .column<&R::source_line>("source_line", "The Python source line at `user_code`.")
      .column<&R::exit_code>("exit_code", "The exit code of a lost executor.")
      .column<&R::needed_bytes>("needed_bytes", "The size that the error names.")
      .column("failed_jobs", "The number of jobs that failed because of it.",
              [](const R& r) { return r.failed_jobs.size(); })
      .column("lost_executors", "The number of executors that were lost because of it.",
              [](const R& r) { return r.lost_executors.size(); })
      .column("hosts", "The hosts of those executors.",
              [](const Facts& f, const R& r) { return lost_hosts(f, r); })
      .column<&R::failed_tasks>("failed_tasks", "Failed attempts, not counting fetch failures.")
      .column<&R::fetch_failures>("fetch_failures", "Attempts that could not read a shuffle.")
      .column<&R::lost_outputs>("lost_outputs", "Finished tasks whose output was lost.")
      .column<&R::most_attempts>("most_attempts", "The most times that one task failed.")
      .column<&R::wasted_ms>(
          "wasted_ms",
          "The task time of the failed attempts, and of the tasks whose output was lost.")
      .column<of_failed_stage<failed_stage_tasks>>("stage_tasks",
                                                   "The number of tasks of `stage_id`.")
      .column<of_failed_stage<failed_stage_done>>("stage_tasks_done",
                                                  "The number of those tasks that succeeded.")
      .column<of_failed_stage<failed_stage_reads_shuffle>>("reads_shuffle",
                                                           "1 if that stage reads a shuffle.")
      .column<of_failed_stage<failed_stage_reads_files>>("reads_files",
                                                         "1 if that stage reads files.")
      .column("group_function",
              "The function in that stage that keeps a whole group in memory: `collect_list`...",
              [](const Facts& f, const R& r) {
                return r.stage != nullptr ? group_holder(f, *r.stage).function : "";
              })
      .column("group_keys", "The keys of those groups.",
              [](const Facts& f, const R& r) {
                return r.stage != nullptr ? group_holder(f, *r.stage).keys : "";
              })
      .column<expected_result>("result_bytes", "What all its tasks would send to the driver.")
      .column<unfinished_broadcast>("broadcast_id",
                                    "The broadcast that its query had not finished.")
      .column<unfinished_join_side>("broadcast_side_id",
                                    "The input of the hash join that needed that broadcast.");
}

}  // namespace afterglow::facts
