#include "afterglow/analysis/tuning.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "afterglow/base/error.h"
#include "afterglow/base/statistics.h"
#include "afterglow/base/units.h"
#include "afterglow/facts/cluster.h"
#include "afterglow/facts/outcome.h"
#include "afterglow/model/settings.h"
#include "afterglow/sim/calibration.h"
#include "executor_memory.h"
#include "executor_shape.h"
#include "setting_check.h"
#include "tuning_search.h"
#include "wording.h"

namespace afterglow::analysis {
namespace {

/// A size exactly, as Spark's settings spell it.
std::string exact_size(std::int64_t bytes) {
  return bytes % kGiB == 0 ? fmt::format("{}g", bytes / kGiB) : fmt::format("{}m", bytes / kMiB);
}

Container own_container(const facts::Cluster& cluster) {
  return {cluster.heap_bytes, cluster.overhead_bytes,
          cluster.container_bytes - cluster.heap_bytes - cluster.overhead_bytes};
}

/// The run's own executor, except that a local heap grows when more tasks would not fit in it.
Container container_for(const facts::Facts& facts, int cores) {
  const facts::Cluster& cluster = facts.get<facts::Cluster>();
  Container container = own_container(cluster);
  double peak = 0;
  for (const model::Stage& stage : facts.run().stages) {
    peak = std::max(
        peak, ratio(stage.totals.metrics.peak_execution_memory, stage.tasks.size()).value_or(0));
  }
  const double growth =
      std::min(ratio(peak * cores / cluster.task_cpus, cluster.pool_bytes).value_or(0),
               ratio(cores, cluster.executor_cores).value_or(0));
  if (cluster.local && growth > 1 && cores > cluster.executor_cores) {
    container.heap_bytes =
        static_cast<std::int64_t>(std::ceil(std::min(growth * cluster.heap_bytes / kGiB, 1e6))) *
        kGiB;
  }
  return container;
}

/// Only what the advice changes: a setting that is printed gets pinned, and no longer follows the
/// platform's own rules.
model::Properties size_settings(const Tuning& tuning, const sim::Scenario& scenario,
                                const facts::Facts& facts) {
  const facts::Cluster& cluster = facts.get<facts::Cluster>();
  const sim::Prediction& advised = tuning.advised;
  model::Properties conf;
  if (cluster.platform == "databricks") return conf;
  if (cluster.local) {
    if (advised.executor_cores == tuning.current.executor_cores) return conf;
    conf["spark.master"] = fmt::format("local[{}]", advised.executor_cores);
    return conf;
  }
  const bool reshapes = advised.executor_cores != tuning.current.executor_cores;
  if (reshapes) conf["spark.executor.cores"] = std::to_string(advised.executor_cores);
  const bool fixes_size = cluster.dynamic_allocation && scenario.executors;
  if (!fixes_size && (cluster.dynamic_allocation ||
                      (advised.executors == tuning.current.executors && !reshapes))) {
    return conf;
  }
  if (fixes_size) conf["spark.dynamicAllocation.enabled"] = "false";
  conf["spark.executor.instances"] = std::to_string(advised.executors);
  // Without it, a standalone master would spread the cores over executors of another size.
  if (cluster.manager == "standalone" &&
      !model::Settings(facts.run()).is_set("spark.executor.cores")) {
    conf["spark.executor.cores"] = std::to_string(advised.executor_cores);
  }
  return conf;
}

void choose_settings(Tuning& tuning, const sim::Scenario& scenario, const facts::Facts& facts) {
  const facts::Cluster& cluster = facts.get<facts::Cluster>();
  model::Properties conf = size_settings(tuning, scenario, facts);
  const model::Settings settings(facts.run());
  for (const auto& [key, value] : scenario.conf) {
    if (!settings.has_value(key, value)) conf.emplace(key, value);
  }
  const Container& container = tuning.container;
  if (container != own_container(cluster) && cluster.platform != "databricks") {
    model::Properties sized = conf;
    if (container.heap_bytes != cluster.heap_bytes)
      sized[std::string(cluster.heap_setting)] = exact_size(container.heap_bytes);
    if (reserves_overhead(facts) &&
        container.overhead_bytes != cluster.overhead_for(container.heap_bytes))
      sized["spark.executor.memoryOverhead"] = exact_size(container.overhead_bytes);
    const std::string objection = check_settings(sized, facts).objection;
    if (objection.empty()) {
      conf = std::move(sized);
    } else {
      tuning.caveats.push_back("The tasks may not fit in the memory, which stays as it is. " +
                               objection);
      tuning.container = own_container(cluster);
    }
  }
  CheckedSettings checked = check_settings(std::move(conf), facts);
  if (checked.objection.empty()) {
    tuning.conf = std::move(checked.conf);
  } else {
    tuning.caveats.push_back("No settings are given. " + checked.objection);
  }
}

/// Takes out of the scenario each setting that the job has tried in vain.
void drop_futile_settings(Tuning& tuning, sim::Scenario& scenario, const facts::Facts& facts) {
  if (!tuning.history) return;
  const sim::Simulator& simulator = facts.get<sim::Simulator>();
  const history::RunProfile& now = facts.get<history::JobHistory>().now().profile;
  const bool same_size =
      sim::size_of(simulator.estimate(scenario), facts) == sim::size_of(tuning.current, facts);
  // On another cluster the same setting may well help.
  if (!same_size) return;
  for (const auto& [key, value] : model::Properties(scenario.conf)) {
    sim::Scenario without = scenario;
    without.conf.erase(key);
    const double share = 1 - ratio(simulator.estimate(scenario).predicted_ms,
                                   simulator.estimate(without).predicted_ms)
                                 .value_or(1);
    for (const history::Trial& trial : tuning.history->trials) {
      if (!trial.tried(model::Properties{{key, value}}, now) || !trial.refutes(share)) continue;
      tuning.caveats.push_back(trial.sentence() + " So it is not advised again.");
      scenario = without.conf.empty() ? sim::Scenario() : without;
      break;
    }
  }
}

std::string change_in(double before, double after, std::string_view less, std::string_view more) {
  const double share = ratio(after - before, before).value_or(0);
  return fmt::format("{} {}", format_share(std::abs(share)), share <= 0 ? less : more);
}

std::string verdict_of(const Tuning& tuning, bool whole_run) {
  const Costed& current = tuning.current;
  const Costed& advised = tuning.advised;
  const std::string deadline = format_duration(tuning.request.deadline_ms.value_or(0));
  if (tuning.status == TuningStatus::kDeadlineMissed) {
    return fmt::format(
        "No settings on up to {} meet the deadline of {}. The best reach {}; afterglow diagnose "
        "shows what else to change.",
        format_count(tuning.request.most_cores.value_or(0), "core"), deadline,
        format_duration(advised.predicted_ms));
  }
  if (tuning.status == TuningStatus::kNearBest && !whole_run) {
    return "No size or partition setting clearly helps the part that the log holds.";
  }
  if (tuning.status == TuningStatus::kNearBest) {
    return fmt::format(
        "The job is already near its best: no size or partition setting makes it 5% {}. Keep its "
        "settings.",
        tuning.request.goal == Goal::kTime ? "faster" : "cheaper within " + deadline);
  }
  const auto price = [](const Costed& run) { return run.cost.money.value_or(run.cost.core_hours); };
  if (advised.predicted_ms == current.predicted_ms && advised.core_ms == current.core_ms) {
    return fmt::format("The same time and cores, with {} memory: {} for each executor.",
                       change_in(current.cost.gib_hours, advised.cost.gib_hours, "less", "more"),
                       format_bytes(tuning.container.total()));
  }
  return fmt::format("{} -> {}: {} time, at {} cost.",
                     format_duration(current.predicted_ms, advised.predicted_ms),
                     format_duration(advised.predicted_ms, current.predicted_ms),
                     change_in(current.predicted_ms, advised.predicted_ms, "less", "more"),
                     change_in(price(current), price(advised), "less", "more"));
}

void add_caveats(Tuning& tuning, const facts::Cluster& cluster) {
  const Costed& advised = tuning.advised;
  const std::optional<model::Millis> deadline = tuning.request.deadline_ms;
  if (deadline && advised.predicted_ms <= *deadline && advised.high_ms > *deadline) {
    tuning.caveats.emplace_back(
        "The slow end of the range misses the deadline; give an earlier deadline to leave a "
        "margin.");
  }
  constexpr double kMuchDearer = 1.25;
  if (tuning.request.goal == Goal::kTime && !deadline &&
      advised.cost.core_hours > kMuchDearer * tuning.current.cost.core_hours) {
    tuning.caveats.emplace_back(
        "The goal was the shortest run. For the cheapest, add --goal cost.");
  }
  if (cluster.local && advised.executor_cores > tuning.current.executor_cores) {
    tuning.caveats.push_back(
        fmt::format("This needs a machine with {} cores. If yours has fewer, give --max-cores.",
                    advised.executor_cores));
  }
  if (cluster.platform == "databricks" && tuning.container != own_container(cluster) &&
      tuning.nodes.empty()) {
    tuning.caveats.push_back(fmt::format(
        "On Databricks, choose a node type that gives Spark a heap of {} for {}.",
        format_bytes(tuning.container.heap_bytes), format_count(advised.executor_cores, "core")));
  }
  if (cluster.platform == "databricks" && advised.executors != tuning.current.executors) {
    tuning.caveats.push_back(fmt::format(
        "On Databricks, set the cluster's workers to {}; its node type sets cores and memory.",
        advised.executors));
  }
}

}  // namespace

Tuning tune(const facts::Facts& facts, const TuningRequest& request) {
  constexpr double kRoomToGrow = 4;
  constexpr double kTolerableSlowdown = 1.1;
  const facts::Cluster& cluster = facts.get<facts::Cluster>();
  const model::Input& input = facts.run().input;
  Tuning tuning{.request = request, .caveats = simulation_caveats(facts)};
  tuning.advised = tuning.current = predict_with_cost(facts, {}, request.prices);
  const Costed& current = tuning.current;
  tuning.usual = facts.get<sim::Calibration>().has_times();
  if (const auto& history = facts.get<history::JobHistory>(); !history.empty())
    tuning.history = history::lessons_of(history);
  if (tuning.usual && tuning.history && tuning.history->noise)
    tuning.history->noise->usual_ms = current.predicted_ms;
  if (!request.most_cores) {
    tuning.request.most_cores =
        std::min(1e9, kRoomToGrow * current.executors * current.executor_cores);
  } else if (!cluster.local && *request.most_cores < current.executor_cores) {
    throw Error("--max-cores is less than the {} cores of one executor", current.executor_cores);
  }
  if (request.goal == Goal::kCost && !request.deadline_ms) {
    tuning.request.deadline_ms = std::llround(kTolerableSlowdown * current.predicted_ms);
  }
  tuning.least_ms = facts.get<sim::Simulator>().least_time({});
  if (facts.get<facts::Outcome>().failed() || current.task_ms == 0) {
    tuning.status = TuningStatus::kNoAdvice;
    tuning.verdict = current.task_ms == 0 ? "No task ran, so there is nothing to tune."
                                          : "The run failed, so there is nothing to tune yet.";
    if (!input.complete) tuning.verdict += " " + incomplete_log_sentence(facts.run());
    return tuning;
  }
  // A cluster that was sized to fit a part of the run into the deadline would miss it.
  if (request.deadline_ms && !input.complete) {
    tuning.status = TuningStatus::kNoAdvice;
    tuning.verdict = incomplete_log_sentence(facts.run()) +
                     " It cannot show what meets a deadline; give a whole log, or no deadline.";
    return tuning;
  }

  sim::Scenario scenario = search_settings(facts, tuning.request);
  drop_futile_settings(tuning, scenario, facts);
  const int cores = scenario.executor_cores.value_or(current.executor_cores);
  const MemoryAdvice memory = size_executor_memory(
      container_for(facts, cores),
      cluster.local ? cores / cluster.task_cpus : cluster.executor_slots, facts);
  tuning.container = memory.container;
  choose_executor_shape(tuning, scenario, request.deadline_ms.has_value(), facts);
  choose_allocation_bounds(tuning.request, scenario, facts);
  tuning.advised = predict_with_cost(facts, scenario, request.prices);
  tuning.least_ms = std::min(tuning.least_ms, tuning.advised.predicted_ms);
  choose_settings(tuning, scenario, facts);
  const bool new_memory = tuning.container != own_container(cluster);
  if (new_memory)
    tuning.advised.cost =
        sim::cost_of(tuning.advised, facts, request.prices, tuning.container.total());
  tuning.advised.basis.insert(tuning.advised.basis.end(), memory.basis.begin(), memory.basis.end());
  tuning.caveats.insert(tuning.caveats.end(), memory.caveats.begin(), memory.caveats.end());
  tuning.status = scenario == sim::Scenario() && !new_memory ? TuningStatus::kNearBest
                                                             : TuningStatus::kImproved;
  if (tuning.request.deadline_ms && tuning.advised.predicted_ms > *tuning.request.deadline_ms) {
    tuning.status = TuningStatus::kDeadlineMissed;
  }
  tuning.verdict = verdict_of(tuning, input.complete);
  if (!input.complete) tuning.verdict += " " + incomplete_log_sentence(facts.run());
  add_caveats(tuning, cluster);
  return tuning;
}

}  // namespace afterglow::analysis
