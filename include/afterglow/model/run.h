#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "afterglow/model/plan.h"
#include "afterglow/model/properties.h"
#include "afterglow/model/stage.h"

namespace afterglow::model {

enum class InputKind { kEventLog, kPlan };

/// What was read, and what is missing from it.
struct Input {
  InputKind kind = InputKind::kEventLog;
  std::string name;  ///< The path as the user gave it.
  bool complete = true;
  std::vector<std::string> warnings;
  /// The log does not show that the application ended, so it may hold only the first part of the
  /// run. Such a log is never complete.
  bool lacks_end = false;

  bool operator==(const Input&) const = default;
};

struct Application {
  std::string id;
  std::string attempt;
  std::string name;
  std::string user;
  std::string spark_version;  ///< Empty if the log does not say.
  std::string java_version;
  std::string java_command;  ///< sun.java.command, which tells a shell from a script.
  Millis start = 0;
  Millis end = 0;      ///< The last moment in the log if there is no ApplicationEnd.
  bool ended = false;  ///< There is an ApplicationEnd.
  std::optional<int> exit_code;
  /// YARN's largest container, as the driver's Hadoop configuration has it.
  std::optional<std::int64_t> yarn_max_mebibytes;
  std::optional<std::int64_t> yarn_max_cores;

  Millis duration() const { return end - start; }
  bool operator==(const Application&) const = default;
};

/// An executor, or the driver, whose id is "driver".
struct Executor {
  std::string id;
  std::string host;
  int cores = 0;  ///< 0 if the log does not say, and for a driver that runs no tasks.
  int gpus = 0;
  int resource_profile = 0;
  std::optional<Millis> added;
  std::optional<Millis> removed;
  std::string removed_reason;
  std::optional<std::int64_t> memory_pool_bytes;  ///< On the heap, for execution and storage.
  std::map<std::string, std::int64_t, std::less<>> peaks;  ///< "JVMHeapMemory"...; never zero.

  bool operator==(const Executor&) const = default;
};

/// Requested amounts by Spark's resource names: "cores", "memory", "cpus", "gpu".
struct ResourceProfile {
  std::map<std::string, double, std::less<>> executor;
  std::map<std::string, double, std::less<>> task;

  bool operator==(const ResourceProfile&) const = default;
};

/// How Spark's description of a job that lists files starts. The number of paths follows.
inline constexpr std::string_view kListingDescription = "Listing leaf files and directories for ";

struct Job {
  int id = 0;
  std::optional<std::int64_t> sql_id;
  std::string description;
  std::string call_site;
  std::string group;
  std::string pool;
  std::string notebook;       ///< On Databricks, its path.
  std::string run_id;         ///< On Databricks, the run of the job's task.
  std::string parent_run_id;  ///< And that of the whole job.
  std::string streaming_query_id;
  std::optional<std::int64_t> streaming_batch_id;
  std::vector<int> stage_ids;  ///< All that it lists, skipped ones included.
  Millis submitted = 0;
  Millis completed = 0;  ///< For a job that never ended, the last moment in the log.
  Status status = Status::kRunning;
  std::string error;

  bool operator==(const Job&) const = default;
};

/// One SQL execution of a log, or one plan of a dump.
struct Execution {
  std::int64_t id = 0;
  std::int64_t root_id = 0;  ///< Its own id unless it is nested in another.
  std::string description;
  std::string details;  ///< The call stack.
  Millis start = 0;
  Millis end = 0;  ///< For an execution that never ended, the last moment in the log.
  bool ended = false;
  std::string error;
  Properties conf;  ///< Session settings that differ from Run::conf.
  std::vector<int> job_ids;
  Plan plan;          ///< The plan that ran, else the provisional one.
  Plan initial_plan;  ///< Before adaptive execution changed it; empty if there was no change.

  bool operator==(const Execution&) const = default;
};

/// A change to a cached block, logged only with spark.eventLog.logBlockUpdates.enabled.
struct BlockUpdate {
  int rdd_id = 0;
  int partition = 0;
  int executor = 0;
  Millis time = 0;  ///< The latest moment logged before it.
  std::int64_t memory_bytes = 0;
  std::int64_t disk_bytes = 0;

  bool operator==(const BlockUpdate&) const = default;
};

struct Unpersist {
  int rdd_id = 0;
  Millis time = 0;  ///< The latest moment logged before it.

  bool operator==(const Unpersist&) const = default;
};

/// One progress event of a streaming query.
struct StreamingBatch {
  std::string query_id;
  std::string query_name;
  std::int64_t batch_id = 0;
  Millis start = 0;
  std::map<std::string, Millis, std::less<>> durations;  ///< "triggerExecution", "addBatch"...
  std::int64_t input_rows = 0;
  std::optional<std::int64_t> state_rows;
  std::optional<std::int64_t> state_rows_removed;
  std::optional<std::int64_t> state_bytes;
  std::optional<std::int64_t> backlog;  ///< Offsets or files behind, if the source reports it.
  bool has_watermark = false;
  std::vector<std::string> sources;
  std::string sink;

  bool operator==(const StreamingBatch&) const = default;
};

/// One attempt of one application, or the plans of one dump, which fills only `executions`.
/// All text is valid UTF-8.
struct Run {
  Input input;
  Application application;
  Properties conf;                  ///< What was set at launch.
  std::vector<Executor> executors;  ///< In order of first mention.
  std::map<int, ResourceProfile> resource_profiles;
  std::vector<Job> jobs;              ///< By id.
  std::vector<Stage> stages;          ///< By id, then attempt.
  std::vector<Execution> executions;  ///< By id.
  std::vector<TaskFailure> task_failures;
  std::vector<BlockUpdate> block_updates;
  std::vector<Unpersist> unpersists;
  std::vector<StreamingBatch> streaming_batches;

  const Job* find_job(int id) const;
  const Execution* find_execution(std::optional<std::int64_t> id) const;
  /// The last attempt of a stage, or null if it never ran.
  const Stage* find_stage(int id) const;
  std::size_t index_of(const Stage& stage) const { return &stage - stages.data(); }
  std::size_t index_of(const Execution& execution) const { return &execution - executions.data(); }
  bool operator==(const Run&) const = default;
};

}  // namespace afterglow::model
