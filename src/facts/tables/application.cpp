#include "afterglow/base/statistics.h"
#include "afterglow/facts/cluster.h"
#include "afterglow/facts/outcome.h"
#include "afterglow/facts/workload.h"
#include "afterglow/model/settings.h"
#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

struct ApplicationRow : model::Application, Cluster {};

std::vector<ApplicationRow> application_rows(const Facts& facts) {
  if (facts.run().input.kind == model::InputKind::kPlan) return {};
  return {{facts.run().application, facts.get<Cluster>()}};
}

}  // namespace

Table application_table() {
  using R = ApplicationRow;
  return TableOf<application_rows>("application", "The run: one row, or none for a plan dump.")
      .column<&R::id>("app_id", "Spark's application id.")
      .column<&R::attempt>("attempt_id", "The attempt, if the cluster numbers them.")
      .column<&R::name>("name", "The application's name.")
      .column<&R::user>("user", "Who ran it.")
      .column<&R::spark_version>("spark_version", "The Spark version as logged: `3.5.1-amzn-0`.")
      .column("version", "The Spark version as a number that can be compared: 305 for 3.5.",
              [](const R& r) { return model::version_number(r.spark_version); })
      .column<&R::java_major>("java_version", "The major version of Java: 8, 11, 17...")
      .column<&R::platform>("platform",
                            "`local`, `standalone`, `yarn`, `kubernetes`, `mesos`, `databricks`, "
                            "`emr` or `dataproc`.")
      .column<&R::manager>("manager", "The cluster manager: `yarn` for EMR and Dataproc.")
      .column<&R::local>("local", "1 if tasks ran in the driver.")
      .column<&R::engine>("engine", "`spark`, `photon`, `rapids`, `comet` or `gluten`.")
      .column<&R::node_type>("node_type", "On Databricks, the type of the nodes that run tasks.")
      .column<&R::min_workers>("min_workers",
                               "On Databricks, the fewest workers that autoscaling keeps.")
      .column<&R::max_workers>("max_workers",
                               "On Databricks, the most workers that autoscaling allows; NULL for "
                               "a cluster of a fixed size.")
      .column<&R::python>("python", "1 for a PySpark application.")
      .column("workload", "`batch`, `interactive`, `streaming` or `ml`.",
              [](const Facts& f, const R&) { return f.get<Workload>().name; })
      .column("outcome", "`succeeded`, `failed` or `unknown`.",
              [](const Facts& f, const R&) { return f.get<Outcome>().name; })
      .column("complete", "0 if the log is cut, damaged or lacks events or parts.",
              [](const Facts& f, const R&) { return f.run().input.complete; })
      .column<&R::exit_code>("exit_code",
                             "The exit code, logged from Spark 4. It can be 0 in a failed run.")
      .column<&R::start>("start_time",
                         "When it started, in milliseconds since 1970, as all times of events are.")
      .column<&R::end>("end_time", "Its end, or else the last moment in the log.")
      .column<&R::duration>("duration_ms", "Wall time.")
      .column<&R::busy_ms>("busy_ms", "Time with at least one job running.")
      .column("run_ms",
              "The time that savings are compared with: wall time, or busy time for an interactive "
              "session.",
              [](const Facts& f, const R&) { return f.get<Workload>().run_ms; })
      .column<&R::task_ms>("task_ms", "The sum of the durations of all tasks.")
      .column<&R::core_ms_held>("held_core_ms",
                                "The core time of all executors, whether busy or idle.")
      .column("utilization_share", "The share of `held_core_ms` that tasks used.",
              [](const R& r) { return ratio(1.0 * r.task_ms * r.task_cpus, r.core_ms_held); })
      .column<&R::executors>("executors", "The most executors at one time.")
      .column<&R::executor_cores>("executor_cores", "The number of cores that most executors have.")
      .column<&R::task_cpus>("task_cpus", "Cores reserved for each task.")
      .column<&R::executor_slots>("executor_slots", "Tasks that an executor runs at a time.")
      .column<&R::slots>("slots", "Tasks that the cluster runs at a time, at its largest.")
      .column<&R::dynamic_allocation>("dynamic_allocation", "1 if dynamic allocation is on.")
      .column<&R::heap_setting>("heap_setting", "The setting for the heap that tasks use.")
      .column<&R::heap_bytes>("heap_bytes", "The size of the heap that tasks use.")
      .column<&R::pool_bytes>("pool_bytes", "An executor's memory for execution and storage.")
      .column<&R::overhead_bytes>("overhead_bytes", "An executor's memory overhead.")
      .column<&R::container_bytes>("container_bytes", "Heap, overhead, off-heap and Python memory.")
      .column<&R::max_container_bytes>("max_container_bytes",
                                       "The largest container that YARN grants, if the log says.")
      .column<&R::driver_heap_bytes>("driver_heap_bytes", "The driver's heap.");
}

}  // namespace afterglow::facts
