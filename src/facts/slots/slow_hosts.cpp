#include <algorithm>

#include "afterglow/base/statistics.h"
#include "afterglow/facts/cluster.h"
#include "afterglow/facts/host_pace.h"
#include "afterglow/facts/task_costs.h"
#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

struct HostRecord {
  std::string_view host;
  int stages = 0;
  int slow_tasks = 0;
  std::vector<int> slow_stages;
  std::vector<double> slowness;
};

std::vector<HostRecord> slow_host_rows(const Facts& facts) {
  constexpr double kSlow = 1.6;
  constexpr model::Millis kLeastMeanMs = 200;  // Shorter tasks show only the noise of launching.
  if (facts.get<Cluster>().executors < 2) return {};
  std::map<std::string_view, HostRecord> records;
  for (const model::Stage& stage : facts.run().stages) {
    if (stage.tasks.size() < 4 ||
        stage.totals.metrics.run_ms < kLeastMeanMs * std::ssize(stage.tasks))
      continue;
    for (const auto& [host, pace] : host_paces(facts, stage)) {
      if (pace.tasks < 2) continue;
      HostRecord& record = records.emplace(host, HostRecord{host}).first->second;
      ++record.stages;
      if (pace.slowness < kSlow) continue;
      record.slow_tasks += pace.tasks;
      record.slow_stages.push_back(stage.id);
      record.slowness.push_back(pace.slowness);
    }
  }
  std::vector<HostRecord> rows;
  for (auto& entry : records) {
    if (!entry.second.slow_stages.empty()) rows.push_back(std::move(entry.second));
  }
  return rows;
}

}  // namespace

std::map<std::string_view, HostPace> host_paces(const Facts& facts, const model::Stage& stage) {
  const StageCosts& costs = facts.get<TaskCosts>().of(stage);
  std::map<int, std::vector<double>> by_executor;
  for (std::size_t i = 0; i < stage.tasks.size(); ++i) {
    const model::Task& task = stage.tasks[i];
    if (!task.succeeded()) continue;
    const double own_ms = task.duration() - costs.warm_up_ms[i];
    by_executor[task.executor].push_back((own_ms + 1) / (costs.expected_ms(i) + 1));
  }
  std::map<std::string_view, std::vector<double>> by_host;
  for (const auto& [executor, paces] : by_executor) {
    std::vector<double>& all = by_host[facts.run().executors[executor].host];
    all.insert(all.end(), paces.begin(), paces.end());
  }
  if (by_host.size() < 2) return {};
  std::map<std::string_view, HostPace> hosts;
  std::vector<double> medians;
  for (const auto& [host, paces] : by_host) {
    hosts[host] = {static_cast<int>(paces.size()), medians.emplace_back(median(paces))};
  }
  const double usual = quantile(medians, medians.size() > 2 ? 0.5 : 0);
  for (auto& entry : hosts) entry.second.slowness = ratio(entry.second.slowness, usual).value_or(1);
  return hosts;
}

Table slow_hosts_table() {
  using R = HostRecord;
  return TableOf<slow_host_rows>("slow_hosts",
                                 "Each host whose tasks took at least 1.6 times as long as those "
                                 "of a typical host for the same data, in any stage.")
      .column<&R::host>("host", "Its name.")
      .column<&R::slow_stages>("stage_ids", "The stages in which it was slow.")
      .column("slow_stages", "The number of those stages.",
              [](const R& r) { return r.slow_stages.size(); })
      .column<&R::stages>("compared_stages",
                          "The number of stages in which it could be compared with other hosts.")
      .column<&R::slow_tasks>("tasks", "The number of its tasks in the slow stages.")
      .column("time_ratio", "How many times as long those tasks took, at the median.",
              [](const R& r) { return median(r.slowness); });
}

}  // namespace afterglow::facts
