#include "afterglow/facts/shuffle_inputs.h"

#include <algorithm>

#include "afterglow/facts/cluster.h"
#include "afterglow/facts/links.h"
#include "afterglow/model/settings.h"

namespace afterglow::facts {

std::vector<ShuffleInput> shuffle_inputs(const Facts& facts, const model::Stage& stage) {
  using enum plan::Kind;
  const Query* query = query_of(facts, stage);
  std::vector<ShuffleInput> inputs;
  if (query == nullptr || stage.totals.metrics.shuffle_read_bytes == 0) return inputs;
  for (const model::Operator* op : facts.get<Links>().operators_of(stage)) {
    const plan::Kind kind = query->kind(*op);
    if (kind == kWrapper || kind == kReuse || kind == kShuffleRead) continue;
    for (std::size_t position = 0; position < op->children.size(); ++position) {
      const model::Operator& input = *query->input(*op, position);
      const model::Operator& exchange = query->below(input, {kShuffleRead});
      if (query->kind(exchange) != kShuffle) continue;
      const plan::ShuffleRead* read = query->shuffle_read(input);
      inputs.push_back({*query->exchange(exchange), read != nullptr ? *read : plan::ShuffleRead(),
                        &exchange, op, position});
    }
  }
  return inputs;
}

std::optional<double> coalescing_target(const Facts& facts, const model::Stage& stage) {
  const model::Execution* execution = facts.run().find_execution(stage.sql_id);
  const model::Settings settings(facts.run(), execution);
  if (execution == nullptr || !execution->plan.adaptive ||
      !settings.flag("spark.sql.adaptive.coalescePartitions.enabled")) {
    return std::nullopt;
  }
  const bool for_all_cores =
      settings.version() < 302 ||
      settings.flag("spark.sql.adaptive.coalescePartitions.parallelismFirst");
  const Cluster& cluster = facts.get<Cluster>();
  const std::int64_t cores = settings.integer("spark.default.parallelism",
                                              std::int64_t{cluster.slots} * cluster.task_cpus);
  const double even_share = static_cast<double>(stage.totals.metrics.shuffle_read_bytes) /
                            (for_all_cores ? std::max<std::int64_t>(cores, 1) : 1);
  return std::max<double>(
      settings.integer("spark.sql.adaptive.coalescePartitions.minPartitionSize"),
      std::min<double>(settings.integer("spark.sql.adaptive.advisoryPartitionSizeInBytes"),
                       even_share));
}

}  // namespace afterglow::facts
