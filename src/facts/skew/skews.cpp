#include "skew/skews.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "afterglow/base/text.h"
#include "afterglow/facts/cluster.h"
#include "afterglow/facts/links.h"
#include "afterglow/plan/expression.h"
#include "afterglow/plan/join.h"

namespace afterglow::facts {
namespace {

/// Spark's Murmur3 hash skips NULL, which leaves the seed.
constexpr std::int64_t kHashOfNull = 42;

/// What one task read of one shuffle; nothing if the log does not say.
std::optional<double> read_by_task(const StageTail& tail, const ShuffleInput& input,
                                   std::initializer_list<std::string_view> names) {
  std::optional<double> sum;
  for (const std::string_view name : names) {
    const model::Metric* metric = input.exchange->find_metric(name);
    const model::StageMetric* read =
        metric != nullptr ? tail.stage->find_metric(metric->accumulator_id) : nullptr;
    if (read != nullptr && !read->by_task.empty()) {
      sum = sum.value_or(0) + read->by_task[tail.position];
    }
  }
  return sum;
}

std::optional<double> bytes_by_task(const StageTail& tail, const ShuffleInput& input) {
  return read_by_task(tail, input, {"local bytes read", "remote bytes read"});
}

/// The shuffle that gave the hot task the most beyond its even share.
ShuffleInput hottest_input(const StageTail& tail, const std::vector<ShuffleInput>& inputs) {
  return std::ranges::max(inputs, {}, [&](const ShuffleInput& input) {
    const bool by_rows = &tail.read_load() == &tail.rows;
    const auto own =
        by_rows ? read_by_task(tail, input, {"records read"}) : bytes_by_task(tail, input);
    const double total =
        by_rows ? input.exchange->metric("shuffle records written").value_or(0) : input.bytes();
    return std::pair(own.value_or(0) - (own ? total / tail.tasks : 0), input.bytes());
  });
}

/// Adaptive execution fills tasks up to a size, which leaves a small last one: that is no skew.
bool is_only_coalesced(const Facts& facts, const StageTail& tail) {
  const double target = coalescing_target(facts, *tail.stage).value_or(0);
  return tail.bytes.own <= 1.2 * target && tail.rows.ratio() < 2 * tail.bytes.ratio();
}

bool is_null_partition(const StageTail& tail, const ShuffleInput& input) {
  if (input.partitioning != "hash" || input.partitions.value_or(0) < 2) return false;
  const std::int64_t partitions = input.partitions.value_or(1);
  if (!input.coalesced) return tail.task().index == kHashOfNull % partitions;
  // Merged partitions keep their order, so the data before the hot task tells where it starts.
  double before = 0;
  for (const model::Task& task : tail.stage->tasks) {
    if (task.succeeded() && task.index < tail.task().index) {
      before += task.metrics.shuffle_read_records;
    }
  }
  const double start =
      ratio(before, tail.rows.total - tail.rows.own).value_or(0) * (partitions - 1);
  return before > 0 && std::abs(start - kHashOfNull % partitions) <= partitions / 100.0 + 0.5;
}

std::optional<SkewKind> kind_of_consumer(const Query& query, const model::Operator& op) {
  using enum plan::Kind;
  const plan::Kind kind = query.kind(op);
  if (kind == kJoin && query.join(op)->shuffles()) return SkewKind::kJoin;
  if (kind == kWindow || op.name.starts_with("WindowIn") || contains(op.name, "WindowPython")) {
    return SkewKind::kWindow;
  }
  if (kind == kWrite || op.name == "WriteFiles") return SkewKind::kWrite;
  const bool groups = kind == kAggregate
                          ? !query.aggregate(op)->partial
                          : contains(op.name, "Group") && op.name != "WindowGroupLimit";
  return groups || contains(op.name, "AggregateInPandas") ? std::optional(SkewKind::kAggregate)
                                                          : std::nullopt;
}

/// Climbs from the shuffle to the first operator that needed its rows together.
void find_consumer(Skew& skew, const ShuffleInput& input) {
  const Query& query = *skew.query;
  skew.side = input.position;
  for (const model::Operator* at = input.reader; query.kind(*at) != plan::Kind::kShuffle;) {
    if (const auto kind = kind_of_consumer(query, *at)) {
      // A write needs no shuffle of its own, so one that Spark added was for something else.
      const bool for_other = kind == SkewKind::kWrite && input.origin == "ENSURE_REQUIREMENTS";
      if (input.partitioning != "hash" || for_other) break;
      skew.kind = *kind;
      skew.op = at;
      return;
    }
    const model::Operator* next = query.consumer(*at);
    if (next == nullptr || query.kind(*next) == plan::Kind::kBroadcast) break;
    skew.side = query.input(*next) == at ? 0 : 1;
    at = next;
  }
  skew.op = input.exchange;
}

bool place_in_query(const Facts& facts, Skew& skew, const std::vector<ShuffleInput>& inputs) {
  const ShuffleInput input = hottest_input(skew, inputs);
  if (input.skewed || input.local || input.partitioning == "single") return false;
  if (input.coalesced && skew.made_by_task == nullptr && is_only_coalesced(facts, skew))
    return false;
  skew.input = input;
  skew.hot_bytes = bytes_by_task(skew, input).value_or(skew.bytes.own);
  skew.null_key = is_null_partition(skew, input);
  const model::Stage* writer = site_of(facts, *skew.query, *input.exchange).stage;
  if (writer != nullptr) skew.mappers = writer->declared_tasks;
  find_consumer(skew, input);
  return true;
}

/// Outside SQL, a stage that writes a shuffle, or the RDD that reads it, is named for the call.
void place_in_rdds(const model::Run& run, Skew& skew) {
  std::vector<std::string_view> calls;
  for (const int id : skew.stage->parents) {
    if (const model::Stage* parent = run.find_stage(id)) calls.emplace_back(parent->name);
  }
  for (const model::Rdd& rdd : skew.stage->rdds) {
    if (rdd.name == "ShuffledRDD" || rdd.name == "CoGroupedRDD") calls.emplace_back(rdd.call_site);
  }
  if (!calls.empty()) skew.rdd_call = calls.back();
  for (const std::string_view call : calls) {
    const std::string method = lowercase(call.substr(0, call.find(" at ")));
    const bool joins = method.ends_with("join") || method == "cogroup";
    if (!joins && !method.starts_with("groupby")) continue;
    skew.kind = joins ? SkewKind::kJoin : SkewKind::kAggregate;
    skew.rdd_call = call;
  }
}

/// Tasks that read a cache are uneven because of whatever made it, which is another stage's skew.
bool place_at_source(const Facts& facts, Skew& skew) {
  skew.kind = SkewKind::kInput;
  skew.hot_bytes = skew.bytes.own;
  if (skew.query == nullptr) {
    return std::ranges::none_of(skew.stage->rdds, [](const auto& r) { return r.level.cached(); });
  }
  for (const model::Operator* op : facts.get<Links>().operators_of(*skew.stage)) {
    if (skew.query->kind(*op) != plan::Kind::kScan) continue;
    if (skew.op == nullptr || skew.query->rows(*op) > skew.query->rows(*skew.op)) skew.op = op;
  }
  return skew.op != nullptr;
}

std::optional<Skew> find_skew(const Facts& facts, const StageTail& tail) {
  if (tail.cause != TailCause::kData) return std::nullopt;
  Skew skew{tail};
  skew.query = query_of(facts, *tail.stage);
  const double wanted = 2.0 * facts.get<Cluster>().slots * std::min(1.0, 2 * tail.load().share());
  skew.pieces =
      static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::clamp(wanted, 4., 512.))));

  const model::TaskMetrics& read = tail.task().metrics;
  if (read.input_records > read.shuffle_read_records) {
    return place_at_source(facts, skew) ? std::optional(skew) : std::nullopt;
  }
  const std::vector<ShuffleInput> inputs = shuffle_inputs(facts, *tail.stage);
  if (!inputs.empty()) {
    return place_in_query(facts, skew, inputs) ? std::optional(skew) : std::nullopt;
  }
  skew.hot_bytes = tail.bytes.own;
  place_in_rdds(facts.run(), skew);
  return skew;
}

const std::vector<Skew>& any_skew_rows(const Facts& facts) {
  return facts.get<Skews>().at_any_ratio;
}

std::string_view skew_kind_name(const Skew& skew) {
  constexpr std::array kNames = {"join", "aggregate", "window", "write", "shuffle", "input"};
  return kNames[static_cast<std::size_t>(skew.kind)];
}

}  // namespace

std::string_view Skew::made_by() const {
  if (uneven_op == nullptr) return {};
  const plan::Kind kind_made = query->kind(*uneven_op);
  return kind_made == plan::Kind::kJoin     ? "join"
         : kind_made == plan::Kind::kFilter ? "filter"
                                            : "explode";
}

std::string_view Skew::measure() const {
  if (uneven_op == nullptr) return &load() == &rows ? "rows" : "bytes";
  return made_by() == "join"     ? "joined rows"
         : made_by() == "filter" ? "matching rows"
                                 : "exploded rows";
}

std::string Skew::source() const {
  const model::Operator* top = input ? input->exchange : op;
  return top != nullptr ? sources_label(*query, *top) : "";
}

std::string Skew::keys() const {
  if (!input) return "";
  std::vector<std::string> names;
  for (const std::string& key : input->keys)
    names.push_back(plan::to_sql(query->expression(key).uncast()));
  return join(names, ", ");
}

Skews::Skews(const Facts& facts) {
  for (const StageTail& tail : facts.get<StageTails>().all) {
    const std::optional<Skew> skew = find_skew(facts, tail);
    if (skew) at_any_ratio.push_back(*skew);
    if (skew && tail.load().ratio() >= kLeastSkewRatio) all.push_back(*skew);
  }
}

Table skews_table() {
  return skew_table<rows_of<Skews>>(
             "skews",
             "Each stage whose slowest task was slow because it read at least 2.5 times the median "
             "task's data, unless adaptive execution had split the partition. That task is called "
             "the hot task.")
      .column<skew_kind_name>(
          "kind", "`join`, `aggregate`, `window`, `write`, `input`, or `shuffle` for the rest.")
      .column("partitioning", "The shuffle's partitioning: `hash`, `range`...",
              [](const Skew& r) { return r.input ? r.input->partitioning : ""; });
}

Table any_skews_table() { return with_rows<any_skew_rows>(skews_table(), "_skews"); }

}  // namespace afterglow::facts
