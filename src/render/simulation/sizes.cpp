#include "simulation/sizes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "afterglow/base/units.h"
#include "afterglow/facts/cluster.h"

namespace afterglow::render {

std::string amount_text(double amount) {
  const int decimals =
      amount <= 0 ? 0 : std::clamp(2 - static_cast<int>(std::floor(std::log10(amount))), 0, 6);
  return fmt::format("{:.{}f}", amount, decimals);
}

double to_millionths(double amount) { return std::round(amount * 1e6) / 1e6; }

std::string size_text(const sim::Prediction& prediction, const facts::Facts& facts) {
  if (facts.get<facts::Cluster>().local && prediction.executors == 1) {
    return fmt::format("local[{}]", prediction.executor_cores);
  }
  return fmt::format("{} x {}", format_count(prediction.executors, "executor"),
                     format_count(prediction.executor_cores, "core"));
}

CostTable::CostTable(const sim::Prices& prices)
    : rows_{{"", "wall", "in jobs", "core-hours", "GiB-hours"}} {
  if (prices.known()) rows_.front().push_back(prices.currency);
}

void CostTable::add(std::string label, const sim::Prediction& prediction, const sim::Cost& cost,
                    std::string note) {
  times_ms_.emplace_back(prediction.predicted_ms, prediction.predicted_busy_ms);
  rows_.push_back(
      {std::move(label), "", "", amount_text(cost.core_hours), amount_text(cost.gib_hours)});
  if (cost.money) rows_.back().push_back(amount_text(*cost.money));
  rows_.back().push_back(std::move(note));
}

void CostTable::show(Screen& screen) const {
  double longest = 0;
  for (const auto& [wall_ms, busy_ms] : times_ms_) longest = std::max(longest, wall_ms);
  std::vector<std::vector<std::string>> rows = rows_;
  for (std::size_t i = 0; i < times_ms_.size(); ++i) {
    rows[i + 1][1] = format_duration(times_ms_[i].first, longest);
    rows[i + 1][2] = format_duration(times_ms_[i].second, longest);
  }
  screen.table("l" + std::string(rows.front().size() - 1, 'r') + "l", rows);
}

void show_sizes(Screen& screen, const std::vector<sim::SizePoint>& points,
                const facts::Facts& facts, const sim::Prices& prices) {
  if (points.empty()) return;
  screen.heading("CLUSTER SIZE (simulated; the cost includes idle executors)");
  CostTable table(prices);
  for (const sim::SizePoint& point : points) {
    const sim::Prediction& prediction = point.prediction;
    std::string note = point.note;
    for (const auto& [key, value] : point.conf) note += fmt::format("with {}={}", key, value);
    if (point.current) {
      const double task_cpus = facts.get<facts::Cluster>().task_cpus;
      note = fmt::format("this size; cores {} used",
                         format_share(std::min(1.0, task_cpus * prediction.task_ms /
                                                        std::max<double>(1, prediction.core_ms))));
    }
    table.add(size_text(prediction, facts), prediction, sim::cost_of(prediction, facts, prices),
              std::move(note));
  }
  table.show(screen);
  const facts::Cluster& cluster = facts.get<facts::Cluster>();
  if (cluster.dynamic_allocation && !cluster.local && points.size() > 1) {
    screen.paragraph({"  "},
                     "This run used dynamic allocation. The other sizes keep all their executors "
                     "for the whole run.",
                     Ink::kDim);
  }
}

void show_notes(Screen& screen, const std::vector<std::string>& basis,
                const std::vector<std::string>& caveats) {
  screen.gap();
  for (const std::string& caveat : caveats) screen.paragraph({"Note  ", Ink::kYellow}, caveat);
  for (const std::string& sentence : basis)
    screen.paragraph({"Basis ", Ink::kDim}, sentence, Ink::kDim);
}

Json cost_json(const sim::Cost& cost, const sim::Prices& prices) {
  return {{"core_hours", to_millionths(cost.core_hours)},
          {"gib_hours", to_millionths(cost.gib_hours)},
          {"money", cost.money ? Json(to_millionths(*cost.money)) : Json()},
          {"currency", cost.money ? Json(prices.currency) : Json()}};
}

Json conf_json(const model::Properties& conf) {
  Json object = Json::object();
  for (const auto& [key, value] : conf) object[key] = value;
  return object;
}

Json prediction_document(const analysis::Costed& prediction, const facts::Facts& facts,
                         const sim::Prices& prices) {
  Json document = new_document();
  document.update({{"input", input_json(facts.run().input)},
                   {"observed_ms", prediction.observed_ms},
                   {"observed_busy_ms", prediction.observed_busy_ms},
                   {"replayed_ms", prediction.replayed_ms},
                   {"replayed_busy_ms", prediction.replayed_busy_ms},
                   {"predicted_ms", prediction.predicted_ms},
                   {"predicted_busy_ms", prediction.predicted_busy_ms},
                   {"low_ms", prediction.low_ms},
                   {"high_ms", prediction.high_ms},
                   {"core_ms", prediction.core_ms},
                   {"task_ms", prediction.task_ms},
                   {"executors", prediction.executors},
                   {"executor_cores", prediction.executor_cores},
                   {"cost", cost_json(prediction.cost, prices)},
                   {"basis", prediction.basis}});
  return document;
}

Json sizes_json(const std::vector<sim::SizePoint>& points, const facts::Facts& facts,
                const sim::Prices& prices) {
  Json sizes = Json::array();
  for (const sim::SizePoint& point : points) {
    sizes.push_back({{"executors", point.executors},
                     {"executor_cores", point.executor_cores},
                     {"conf", conf_json(point.conf)},
                     {"current", point.current},
                     {"predicted_ms", point.prediction.predicted_ms},
                     {"predicted_busy_ms", point.prediction.predicted_busy_ms},
                     {"core_ms", point.prediction.core_ms},
                     {"cost", cost_json(sim::cost_of(point.prediction, facts, prices), prices)},
                     {"note", point.note}});
  }
  return sizes;
}

}  // namespace afterglow::render
