#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "afterglow/facts/facts.h"

namespace afterglow::facts {

/// The part of a heap that Spark keeps out of its memory pool.
inline constexpr std::int64_t kReservedHeap = std::int64_t{300} << 20U;

/// Where the run ran, and on how much. A local run is one executor, the driver.
struct Cluster {
  explicit Cluster(const Facts& facts);

  /// "local", "standalone", "yarn", "kubernetes", "mesos", "databricks", "emr", "dataproc", or
  /// empty if the log does not say.
  std::string_view platform;
  std::string_view manager;  ///< What runs the executors: "yarn" for EMR and Dataproc.
  bool local = false;
  std::string_view engine;  ///< "spark", "photon", "rapids", "comet" or "gluten".
  bool python = false;      ///< The application is written in Python.
  std::optional<int> java_major;

  int executors = 0;       ///< The most at one time.
  int executor_cores = 0;  ///< Of most executors.
  int task_cpus = 1;
  int executor_slots = 0;  ///< Tasks that one executor runs at a time.
  int slots = 0;           ///< The same for all executors.
  bool dynamic_allocation = false;

  /// On Databricks: the type of the nodes that run tasks, and the limits of autoscaling.
  std::string_view node_type;
  std::optional<std::int64_t> min_workers;
  std::optional<std::int64_t> max_workers;

  /// The setting for the heap that tasks use: the driver's in local mode.
  std::string_view heap_setting;
  std::int64_t heap_bytes = 0;
  std::int64_t pool_bytes = 0;  ///< An executor's memory for execution and storage, off-heap too.
  std::int64_t overhead_bytes = 0;
  std::int64_t container_bytes = 0;  ///< Heap, overhead, off-heap and Python memory.
  std::int64_t driver_heap_bytes = 0;
  /// The largest container that YARN grants, where the log can be trusted on that.
  std::optional<std::int64_t> max_container_bytes;
  std::optional<std::int64_t> max_container_cores;

  model::Millis busy_ms = 0;       ///< The union of the intervals in which jobs ran.
  model::Millis task_ms = 0;       ///< The durations of all tasks.
  model::Millis core_ms_held = 0;  ///< Executor cores, busy or not.

  /// Tasks ran in the driver, on a node whose type sets its cores and memory.
  bool is_databricks_single_node() const { return local && platform == "databricks"; }
  /// Whether the cluster manager kills an executor that uses more than its container's memory.
  bool limits_containers() const { return manager == "yarn" || manager == "kubernetes"; }

  /// The overhead that Spark would add to a heap of this size.
  std::int64_t overhead_for(std::int64_t heap) const;

 private:
  void read_databricks_tags(const model::Run& run);
  void size_memory(const model::Run& run);
  void read_overhead_settings(const model::Run& run);
  void read_container_limits(const model::Run& run);

  double overhead_factor_ = 0.1;
  std::int64_t least_overhead_ = 0;
  std::optional<std::int64_t> fixed_overhead_;
};

}  // namespace afterglow::facts
