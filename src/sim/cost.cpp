#include "afterglow/sim/cost.h"

#include <fmt/format.h>

#include <algorithm>

#include "afterglow/base/units.h"
#include "afterglow/facts/cluster.h"

namespace afterglow::sim {
namespace {

double price_in(const Toml& table, std::string_view key) {
  const Toml* entry = table.find(key);
  if (entry == nullptr) return 0;
  const bool sane = entry->number() >= 0 && entry->number() <= 1e12;
  if (!sane) entry->fail("a price must be a number from 0 to 1e12");
  return entry->number();
}

NodeType load_node(const Toml& entry) {
  constexpr double kUsualInterruptions = 0.05;
  entry.allow_only({"name", "cores", "memory", "hour", "spot_hour", "spot_interruptions"});
  const Toml& cores = entry.require("cores");
  if (cores.integer() < 1 || cores.integer() > kMostExecutors)
    cores.fail(fmt::format("cores must be a whole number from 1 to {}", kMostExecutors));
  const Toml& memory = entry.require("memory");
  const std::int64_t bytes = parse_bytes(memory.text(), kMiB).value_or(0);
  if (bytes <= 0) memory.fail("memory must be a size such as \"56g\"");
  entry.require("hour");
  NodeType node{entry.require("name").text(), static_cast<int>(cores.integer()), bytes,
                price_in(entry, "hour")};
  if (entry.find("spot_hour") != nullptr) node.spot_hour = price_in(entry, "spot_hour");
  node.spot_interruptions = kUsualInterruptions;
  if (const Toml* chance = entry.find("spot_interruptions")) {
    node.spot_interruptions = chance->number();
    const bool sane = chance->number() >= 0 && chance->number() <= 1;
    if (!sane) chance->fail("spot_interruptions must be a probability from 0 to 1");
  }
  return node;
}

}  // namespace

Prices load_prices(const Toml& config) {
  const Toml* section = config.find("cost");
  if (section == nullptr) return {};
  section->allow_only(
      {"core_hour", "gib_hour", "executor_hour", "driver_hour", "currency", "node"});
  Prices prices{price_in(*section, "core_hour"), price_in(*section, "gib_hour"),
                price_in(*section, "executor_hour"), price_in(*section, "driver_hour")};
  prices.currency = section->text_or("currency", prices.currency);
  if (const Toml* nodes = section->find("node")) {
    for (const Toml& entry : nodes->items()) prices.nodes.push_back(load_node(entry));
  }
  return prices;
}

Cost cost_of(const Prediction& prediction, const facts::Facts& facts, const Prices& prices,
             std::optional<std::int64_t> container_bytes) {
  constexpr double kHourMs = 3'600'000;
  const facts::Cluster& cluster = facts.get<facts::Cluster>();
  const double container_gib =
      static_cast<double>(container_bytes.value_or(cluster.container_bytes)) / kGiB;
  const double executor_hours = prediction.executor_ms / kHourMs;
  Cost cost{prediction.core_ms / kHourMs};
  // A local run has one heap, however many cores share it.
  cost.gib_hours =
      container_gib *
      (cluster.local ? executor_hours
                     : cost.core_hours / std::max(1, container_bytes ? prediction.executor_cores
                                                                     : cluster.executor_cores));
  if (prices.known()) {
    cost.money = prices.core_hour * cost.core_hours + prices.gib_hour * cost.gib_hours +
                 prices.executor_hour * executor_hours +
                 prices.driver_hour * prediction.predicted_ms / kHourMs;
  }
  return cost;
}

}  // namespace afterglow::sim
