#include "afterglow/facts/cluster.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "afterglow/base/statistics.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/model/settings.h"

namespace afterglow::facts {
namespace {

constexpr std::int64_t kLeastOverhead = 384 * kMiB;

bool has_key_starting(const model::Properties& conf, std::string_view prefix) {
  const auto found = conf.lower_bound(prefix);
  return found != conf.end() && found->first.starts_with(prefix);
}

std::string_view manager_of(const model::Run& run, const model::Settings& settings) {
  const std::string_view master = settings.text("spark.master").value_or("");
  const std::string& id = run.application.id;
  if (master.starts_with("local-cluster") || master.starts_with("spark://")) return "standalone";
  if (master.starts_with("local")) return "local";
  if (master.starts_with("yarn")) return "yarn";
  if (master.starts_with("k8s")) return "kubernetes";
  if (master.starts_with("mesos")) return "mesos";
  if (id.starts_with("local-")) return "local";
  if (id.starts_with("application_")) return "yarn";
  return id.starts_with("app-") ? "standalone" : "";
}

std::string_view vendor_of(const model::Run& run, const model::Settings& settings) {
  if (has_key_starting(run.conf, "spark.databricks.clusterUsageTags")) return "databricks";
  if (contains(run.application.spark_version, "amzn") || has_key_starting(run.conf, "spark.emr")) {
    return "emr";
  }
  const bool dataproc = has_key_starting(run.conf, "spark.dataproc") ||
                        contains(settings.text("spark.eventLog.dir").value_or(""), "dataproc");
  return dataproc ? "dataproc" : "";
}

std::string_view engine_in(const model::Settings& settings) {
  const std::string plugins = lowercase(settings.text("spark.plugins").value_or(""));
  if (contains(plugins, "nvidia") && !settings.has_value("spark.rapids.sql.enabled", "false")) {
    return "rapids";
  }
  if (contains(plugins, "comet")) return "comet";
  if (contains(plugins, "gluten")) return "gluten";
  for (const char* tag : {"sparkVersion", "effectiveSparkVersion", "runtimeEngine"}) {
    const auto value = settings.text(std::string("spark.databricks.clusterUsageTags.") + tag);
    if (contains(lowercase(value.value_or("")), "photon")) return "photon";
  }
  return "spark";
}

bool is_python_application(const model::Run& run, const model::Settings& settings) {
  const std::string& command = run.application.java_command;
  return settings.flag("spark.yarn.isPython") || contains(command, "pyspark") ||
         contains(command, ".py ") || command.ends_with(".py") ||
         settings.has_value("spark.kubernetes.resource.type", "python") ||
         std::ranges::any_of(run.jobs, [](const model::Job& job) {
           return contains(job.call_site, ".py:") ||
                  contains(job.call_site, "NativeMethodAccessorImpl");
         });
}

std::optional<int> java_major_of(std::string_view version) {
  if (version.starts_with("1.")) version.remove_prefix(2);
  return parse_integer(version.substr(0, version.find_first_not_of("0123456789")));
}

/// The most intervals that overlap at one moment.
int peak_overlap(const std::vector<Interval>& intervals) {
  std::map<std::int64_t, int> changes;
  for (const Interval& interval : intervals) {
    ++changes[interval.start];
    --changes[std::max(interval.end, interval.start + 1)];
  }
  int open = 0;
  int peak = 0;
  for (const auto& change : changes) peak = std::max(peak, open += change.second);
  return peak;
}

/// For logs without executor events: the most tasks that each executor ran at once.
std::vector<int> observed_slots(const model::Run& run) {
  std::vector<std::vector<Interval>> tasks(run.executors.size());
  for (const model::Stage& stage : run.stages) {
    for (const model::Task& task : stage.tasks) {
      // The second half of a task cannot overlap its successor in the slot.
      tasks[task.executor].push_back({task.launch + task.duration() / 2, task.finish});
    }
  }
  std::vector<int> slots(tasks.size());
  std::ranges::transform(tasks, slots.begin(), peak_overlap);
  return slots;
}

void count_executors(const model::Run& run, Cluster& cluster) {
  const bool sized = std::ranges::any_of(run.executors, [](const auto& e) { return e.cores > 0; });
  const std::vector<int> observed = sized ? std::vector<int>() : observed_slots(run);
  std::vector<Interval> lives;
  std::map<int, int> count_by_cores;
  int gpus = 0;
  for (std::size_t i = 0; i < run.executors.size(); ++i) {
    const model::Executor& executor = run.executors[i];
    const int cores = sized ? executor.cores : observed[i] * cluster.task_cpus;
    if (cores <= 0) continue;
    lives.push_back({executor.added.value_or(run.application.start),
                     executor.removed.value_or(run.application.end)});
    cluster.core_ms_held +=
        cores * std::max<model::Millis>(0, lives.back().end - lives.back().start);
    ++count_by_cores[cores];
    gpus = std::max(gpus, executor.gpus);
  }
  if (lives.empty()) return;
  cluster.executors = peak_overlap(lives);
  cluster.executor_cores =
      std::ranges::max_element(count_by_cores, {}, &std::pair<const int, int>::second)->first;
  cluster.executor_slots = std::max(1, cluster.executor_cores / cluster.task_cpus);
  const double share = model::Settings(run).number("spark.task.resource.gpu.amount").value_or(0);
  if (gpus > 0 && share > 0) {
    cluster.executor_slots = std::clamp<double>(gpus / share, 1, cluster.executor_slots);
  }
  cluster.slots = cluster.executors * cluster.executor_slots;
}

std::int64_t setting_bytes(const model::Settings& settings, std::string_view key) {
  return std::clamp<std::int64_t>(settings.integer(key), 0, kGiB * kMiB);
}

double memory_fraction(const model::Settings& settings) {
  return std::clamp(settings.number("spark.memory.fraction").value_or(0.6), 0., 1.);
}

/// A JVM that its platform or an IDE started has a heap that no setting names. The memory pool that
/// its block manager reports is a fixed share of that heap.
std::int64_t heap_of(const model::Run& run, std::string_view key, bool setting_is_ignored) {
  const model::Settings settings(run);
  const std::int64_t stated = setting_bytes(settings, key);
  const double fraction = memory_fraction(settings);
  if ((settings.is_set(key) && !setting_is_ignored) || settings.version() < 200 ||
      fraction < 0.01) {
    return stated;
  }
  for (const model::Executor& executor : run.executors) {
    if ((executor.id == "driver") != (key == "spark.driver.memory")) continue;
    if (executor.memory_pool_bytes.value_or(0) <= 0) continue;
    const double heap = std::min(*executor.memory_pool_bytes / fraction + kReservedHeap, 1e15);
    // A JVM reports up to a ninth less than its heap, for a survivor space.
    const bool as_stated = heap > 0.8 * stated && heap < 1.1 * stated;
    return as_stated ? stated : std::llround(heap / kMiB) * kMiB;
  }
  return stated;
}

/// For a log that has lost its settings: only dynamic allocation releases an executor, or asks for
/// one with another resource profile.
bool shows_dynamic_allocation(const model::Run& run) {
  return std::ranges::any_of(run.executors, [](const model::Executor& executor) {
    return executor.resource_profile != 0 || contains(executor.removed_reason, "killed by driver");
  });
}

}  // namespace

Cluster::Cluster(const Facts& facts) {
  const model::Run& run = facts.run();
  const model::Settings settings(run);
  manager = manager_of(run, settings);
  platform = vendor_of(run, settings);
  if (platform.empty()) platform = manager;
  local = manager == "local";
  engine = engine_in(settings);
  python = is_python_application(run, settings);
  java_major = java_major_of(run.application.java_version);
  task_cpus =
      static_cast<int>(std::clamp<std::int64_t>(settings.integer("spark.task.cpus"), 1, 4096));
  dynamic_allocation = !local && (settings.flag("spark.dynamicAllocation.enabled") ||
                                  (run.conf.empty() && shows_dynamic_allocation(run)));
  count_executors(run, *this);
  read_overhead_settings(run);
  size_memory(run);
  if (platform == "databricks") read_databricks_tags(run);
  read_container_limits(run);

  std::vector<Interval> jobs;
  jobs.reserve(run.jobs.size());
  for (const model::Job& job : run.jobs) jobs.push_back({job.submitted, job.completed});
  busy_ms = covered_length(std::move(jobs));
  for (const model::Stage& stage : run.stages) {
    for (const model::Task& task : stage.tasks) task_ms += task.duration();
  }
}

void Cluster::read_databricks_tags(const model::Run& run) {
  const model::Settings settings(run);
  const auto tag = [&](const std::string& name) {
    return settings.text("spark.databricks.clusterUsageTags." + name).value_or("");
  };
  node_type =
      local && !tag("driverNodeType").empty() ? tag("driverNodeType") : tag("clusterNodeType");
  if (local) return;
  min_workers = parse_integer(tag("clusterMinWorkers"));
  max_workers = parse_integer(tag("clusterMaxWorkers"));
}

void Cluster::read_overhead_settings(const model::Run& run) {
  const model::Settings settings(run);
  if (manager == "kubernetes" && python) overhead_factor_ = 0.4;
  // The last that is set counts. The one for YARN is EMR's own.
  for (const std::string_view key :
       {"spark.kubernetes.memoryOverheadFactor", "spark.emr-serverless.memoryOverheadFactor",
        "spark.yarn.executor.memoryOverheadFactor", "spark.executor.memoryOverheadFactor"}) {
    if (!settings.is_set(key) || (contains(key, "kubernetes") && manager != "kubernetes")) continue;
    overhead_factor_ = std::clamp(settings.number(key).value_or(overhead_factor_), 0., 100.);
  }
  least_overhead_ = settings.exists("spark.executor.minMemoryOverhead")
                        ? setting_bytes(settings, "spark.executor.minMemoryOverhead")
                        : kLeastOverhead;
  if (settings.is_set("spark.executor.memoryOverhead")) {
    fixed_overhead_ = setting_bytes(settings, "spark.executor.memoryOverhead");
  }
}

void Cluster::size_memory(const model::Run& run) {
  const model::Settings settings(run);
  heap_setting = local ? "spark.driver.memory" : "spark.executor.memory";
  driver_heap_bytes = heap_of(run, "spark.driver.memory", is_databricks_single_node());
  heap_bytes = local ? driver_heap_bytes : heap_of(run, heap_setting, false);
  const std::int64_t off_heap = settings.flag("spark.memory.offHeap.enabled")
                                    ? setting_bytes(settings, "spark.memory.offHeap.size")
                                    : 0;
  pool_bytes = std::max<std::int64_t>(0, heap_bytes - kReservedHeap) * memory_fraction(settings);
  for (const model::Executor& executor : run.executors) {
    if (executor.cores > 0 && executor.memory_pool_bytes) pool_bytes = *executor.memory_pool_bytes;
  }
  pool_bytes += off_heap;
  overhead_bytes = overhead_for(heap_bytes);
  container_bytes = heap_bytes + overhead_bytes + off_heap +
                    setting_bytes(settings, "spark.executor.pyspark.memory");
}

/// The driver's copy of YARN's configuration often holds only Hadoop's defaults, and a limit that
/// this very run exceeded cannot be the real one.
void Cluster::read_container_limits(const model::Run& run) {
  constexpr std::int64_t kDefaultMebibytes = 8192;
  constexpr std::int64_t kDefaultCores = 4;
  if (manager != "yarn") return;
  const std::int64_t mebibytes = run.application.yarn_max_mebibytes.value_or(kDefaultMebibytes);
  if (mebibytes != kDefaultMebibytes && mebibytes < kGiB && mebibytes >= container_bytes / kMiB) {
    max_container_bytes = mebibytes * kMiB;
  }
  const std::int64_t cores = run.application.yarn_max_cores.value_or(kDefaultCores);
  if (cores != kDefaultCores && cores >= executor_cores) max_container_cores = cores;
}

std::int64_t Cluster::overhead_for(std::int64_t heap) const {
  if (local) return 0;
  const std::int64_t heap_mib = heap / kMiB;
  const auto proportional = static_cast<std::int64_t>(heap_mib * overhead_factor_) * kMiB;
  return fixed_overhead_.value_or(std::max(least_overhead_, proportional));
}

}  // namespace afterglow::facts
