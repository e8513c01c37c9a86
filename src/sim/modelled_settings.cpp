#include "modelled_settings.h"

#include <algorithm>
#include <cmath>

#include "afterglow/base/error.h"
#include "afterglow/base/text.h"
#include "afterglow/facts/joins.h"
#include "afterglow/model/settings.h"
#include "executor_set.h"
#include "settings_model.h"

namespace afterglow::sim {
namespace {

enum class ValueType : std::uint8_t {
  kFlag,
  kCount,
  kCountOrZero,
  kSize,
  kThreshold,
  kTime,
  kShare,
  kFactor,
  kMaster
};

const std::map<std::string, ValueType, std::less<>>& value_types() {
  using enum ValueType;
  static const std::map<std::string, ValueType, std::less<>> types = {
      {"spark.cores.max", kCount},
      {"spark.dynamicAllocation.enabled", kFlag},
      {"spark.dynamicAllocation.executorAllocationRatio", kShare},
      {"spark.dynamicAllocation.executorIdleTimeout", kTime},
      {"spark.dynamicAllocation.initialExecutors", kCountOrZero},
      {"spark.dynamicAllocation.maxExecutors", kCount},
      {"spark.dynamicAllocation.minExecutors", kCountOrZero},
      {"spark.dynamicAllocation.schedulerBacklogTimeout", kTime},
      {"spark.executor.cores", kCount},
      {"spark.executor.instances", kCount},
      {"spark.locality.wait", kTime},
      {"spark.master", kMaster},
      {"spark.speculation", kFlag},
      {"spark.speculation.multiplier", kFactor},
      {"spark.speculation.quantile", kShare},
      {"spark.sql.adaptive.advisoryPartitionSizeInBytes", kSize},
      {"spark.sql.adaptive.autoBroadcastJoinThreshold", kThreshold},
      {"spark.sql.adaptive.coalescePartitions.enabled", kFlag},
      {"spark.sql.adaptive.coalescePartitions.initialPartitionNum", kCount},
      {"spark.sql.adaptive.coalescePartitions.minPartitionNum", kCount},
      {"spark.sql.adaptive.coalescePartitions.minPartitionSize", kSize},
      {"spark.sql.adaptive.coalescePartitions.parallelismFirst", kFlag},
      {"spark.sql.adaptive.enabled", kFlag},
      {"spark.sql.autoBroadcastJoinThreshold", kThreshold},
      {"spark.sql.files.maxPartitionBytes", kSize},
      {"spark.sql.files.maxPartitionNum", kCount},
      {"spark.sql.files.minPartitionNum", kCount},
      {"spark.sql.files.openCostInBytes", kSize},
      {"spark.sql.leafNodeDefaultParallelism", kCount},
      {"spark.sql.shuffle.partitions", kCount},
      {"spark.task.cpus", kCount},
  };
  return types;
}

/// What the value should have been; empty if it is fine.
std::string expected_value(ValueType type, const std::string& key, const std::string& value) {
  const double number = model::parse_setting(key, value).value_or(std::nan(""));
  const bool whole = parse_integer(trim(value)) && number <= kMostExecutors;
  const std::string word = lowercase(trim(value));
  const auto unless = [](bool fine, const std::string& wanted) {
    return fine ? std::string() : wanted;
  };
  switch (type) {
    case ValueType::kFlag:
      return unless(word == "true" || word == "false", "true or false");
    case ValueType::kCount:
      return unless(whole && number >= 1,
                    fmt::format("a whole number from 1 to {}", kMostExecutors));
    case ValueType::kCountOrZero:
      return unless(whole && number >= 0,
                    fmt::format("a whole number from 0 to {}", kMostExecutors));
    case ValueType::kSize:
      return unless(number > 0, "a size such as 64m");
    case ValueType::kThreshold:
      return unless(word == "-1" || number >= 0, "a size such as 64m, or -1");
    case ValueType::kTime:
      return unless(number >= 0, "a time such as 30s");
    case ValueType::kShare:
      return unless(number > 0 && number <= 1, "a number above 0 and at most 1");
    case ValueType::kFactor:
      return unless(number >= 1 && number <= 1000, "a number from 1 to 1000");
    case ValueType::kMaster:
      break;
  }
  return unless(local_cores(value).has_value(), "local[N], the only master that is modelled");
}

bool any_speculation_won(const model::Run& run) {
  return std::ranges::any_of(run.stages, [](const model::Stage& stage) {
    return std::ranges::any_of(
        stage.tasks, [](const model::Task& task) { return task.speculative && task.succeeded(); });
  });
}

/// Why this log cannot show what a modelled setting would do at this value; empty if it can.
std::string why_log_cannot_show(const facts::Facts& facts, const std::string& key,
                                const std::string& value) {
  const model::Settings logged(facts.run());
  const double number = model::parse_setting(key, value).value_or(-1);
  const bool off = lowercase(trim(value)) == "false";
  std::string why;
  if (key == kStaticThreshold || key == kAdaptiveThreshold ||
      (key == "spark.sql.adaptive.enabled" && off)) {
    for (const facts::JoinFacts& join : facts.get<facts::Joins>().all) {
      if (off && join.skew_split)
        why =
            "AQE split a skewed join, and the log does not show how long it takes without the "
            "split";
      if (join.strategy != plan::JoinStrategy::kBroadcastHash || !join.build_side) continue;
      const facts::JoinInput& built = join.input(*join.build_side);
      const bool lowers =
          off || number < logged.number(key).value_or(logged.number(kStaticThreshold).value_or(-1));
      const bool governed = key == kStaticThreshold || built.shuffle != nullptr;
      if (lowers && governed && built.bytes.value_or(0) > number) {
        why = "a broadcast join would become a shuffle join, whose cost the log does not show";
      }
    }
  } else if (key == "spark.speculation" && off && any_speculation_won(facts.run())) {
    why =
        "speculative copies finished first, so the log does not show how long their originals "
        "would take";
  } else if (key == "spark.locality.wait" && number > logged.number(key).value_or(0)) {
    why = "the log does not show where each task would have preferred to run";
  } else if (key.starts_with("spark.dynamicAllocation.") && facts.get<LoggedExecutors>().local &&
             !off) {
    why = "a local run has no executors to add or release";
  }
  return why.empty() ? why : fmt::format("cannot model {}={}: {}", key, value, why);
}

/// Why the setting cannot be simulated; empty if it can.
std::string why_not_modelled(const facts::Facts& facts, const std::string& key,
                             const std::string& value) {
  const auto found = value_types().find(key);
  if (found == value_types().end()) {
    const std::string hint = suggestion(key, modelled_settings());
    return fmt::format(
        "cannot model {}{}", key,
        hint.empty() ? "; docs/simulator.md lists the settings that can be simulated" : hint);
  }
  if (const std::string wanted = expected_value(found->second, key, value); !wanted.empty()) {
    return fmt::format("{} takes {}, not '{}'", key, wanted, value);
  }
  if (!model::Settings(facts.run()).exists(key)) {
    return fmt::format("Spark {} has no setting {}", facts.run().application.spark_version, key);
  }
  return why_log_cannot_show(facts, key, value);
}

}  // namespace

bool models_setting(std::string_view key) { return value_types().contains(key); }

std::vector<std::string> modelled_settings() {
  std::vector<std::string> keys;
  for (const auto& entry : value_types()) keys.push_back(entry.first);
  return keys;
}

void check_setting(const facts::Facts& facts, const std::string& key, const std::string& value) {
  if (const std::string why = why_not_modelled(facts, key, value); !why.empty())
    throw Error("{}", why);
}

model::Properties usable_settings(const facts::Facts& facts, const model::Properties& conf) {
  model::Properties usable = conf;
  std::erase_if(usable, [&](const auto& setting) {
    return !models_setting(setting.first) ||
           !why_not_modelled(facts, setting.first, setting.second).empty();
  });
  return usable;
}

}  // namespace afterglow::sim
