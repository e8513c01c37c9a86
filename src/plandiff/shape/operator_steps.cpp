#include "operator_steps.h"

#include <fmt/format.h>

#include <algorithm>

#include "afterglow/base/name_set.h"
#include "afterglow/base/text.h"
#include "afterglow/plan/table_command.h"
#include "filters.h"
#include "scan_step.h"

namespace afterglow::plandiff {
namespace {

using model::Operator;
using plan::Kind;

bool has_one_partition(const plan::Exchange& exchange) {
  return exchange.partitioning == "single" || exchange.partitions == 1;
}

/// The input whose partitions an operator keeps, if there is just one.
const Operator* streamed_input(const plan::TypedPlan& plan, const Operator& op) {
  const plan::Join* join = plan.join(op);
  if (join != nullptr && join->build_side && !join->shuffles()) {
    return plan.input(op, static_cast<std::size_t>(plan::other(*join->build_side)));
  }
  return op.children.size() == 1 ? plan.input(op) : nullptr;
}

enum class SinglePartition : std::uint8_t { kNone, kPlanned, kRequested };

/// Whether all the rows of an operator pass through one task, and why.
SinglePartition single_partition_below(const plan::TypedPlan& plan, const Operator& top) {
  for (const Operator* op = &plan.below(top, {}); op != nullptr; op = streamed_input(plan, *op)) {
    const Kind kind = plan.kind(*op);
    if (kind == Kind::kCoalesce && trim(plan::arguments_of(*op)) == "1")
      return SinglePartition::kRequested;
    if (kind == Kind::kLimit) break;
    if (const auto* aggregate = plan.aggregate(*op);
        aggregate != nullptr && aggregate->keys.empty())
      break;
    if (kind != Kind::kShuffle) continue;
    const plan::Exchange& exchange = *plan.exchange(*op);
    if (!has_one_partition(exchange)) break;
    return exchange.requested() ? SinglePartition::kRequested : SinglePartition::kPlanned;
  }
  return SinglePartition::kNone;
}

/// The scan that reaches this input of a join with no shuffle in between, if there is one.
const Operator* unshuffled_scan(const plan::TypedPlan& plan, const Operator* op) {
  for (; op != nullptr; op = streamed_input(plan, *op)) {
    const Kind kind = plan.kind(*op);
    if (kind == Kind::kScan) return op;
    if (kind == Kind::kShuffle || kind == Kind::kCoalesce) break;
  }
  return nullptr;
}

/// Adaptive execution made this broadcast out of a finished shuffle. Only a plan that lacks its
/// initial version shows one.
bool broadcast_at_run_time(const plan::TypedPlan& plan, const Operator& op,
                           const plan::Join& join) {
  if (join.strategy != plan::JoinStrategy::kBroadcastHash || !join.build_side) return false;
  const Operator* build = plan.input(op, static_cast<std::size_t>(*join.build_side));
  const Operator* read = build == nullptr ? nullptr : plan.input(*build);
  return read != nullptr && plan.kind(*read) == Kind::kShuffleRead &&
         plan.shuffle_read(*read)->local;
}

/// A formatted plan shows the flag only in the mode of the broadcast.
bool is_null_aware(const plan::TypedPlan& plan, const Operator& op, const plan::Join& join) {
  if (join.type != plan::JoinType::kLeftAnti || join.strategy != plan::JoinStrategy::kBroadcastHash)
    return false;
  const Operator* build = plan.input(op, 1);
  return op.text.ends_with(", true") || (build != nullptr && contains(build->text, "),true)"));
}

bool gives_one_row(const plan::TypedPlan& plan, const Operator* side) {
  if (side == nullptr) return false;
  const Operator& top = plan.below(*side, {Kind::kBroadcast, Kind::kProject, Kind::kFilter});
  const plan::Aggregate* aggregate = plan.aggregate(top);
  return (aggregate != nullptr && aggregate->keys.empty() && !aggregate->truncated) ||
         contains(top.text, "OneRowRelation");
}

/// Without the phase of the aggregation, and without any name that the query gave.
Names metrics_of(const PlanTables& tables, const std::vector<std::string>& functions) {
  Names metrics;
  for (const std::string& function : functions) {
    const std::string call = function.substr(0, function.find(" windowspecdefinition("));
    std::string name = lowercase(call.substr(0, call.find('(')));
    for (const std::string_view phase : {"partial_", "finalmerge_", "merge_"}) {
      if (name.starts_with(phase)) name.erase(0, phase.size());
    }
    // The exact count answers the same question as the estimate.
    const bool estimates = name == "approx_count_distinct";
    metrics.push_back(fmt::format("{}({}{})", estimates ? "count" : name,
                                  estimates || contains(call, "(distinct ") ? "distinct " : "",
                                  join(key_columns(tables.keys({call})), ", ")));
  }
  return as_set(std::move(metrics));
}

JoinStep join_step(const PlanTables& tables, const Operator& op, const plan::Join& join) {
  const plan::TypedPlan& plan = tables.plan();
  const bool one_sided =
      join.type == plan::JoinType::kLeftOuter || join.type == plan::JoinType::kRightOuter;
  JoinStep step;
  step.strategy = broadcast_at_run_time(plan, op, join) ? "sort_merge" : to_string(join.strategy);
  step.type = one_sided ? "outer" : to_string(join.type);
  step.keys = unite(tables.keys(join.left_keys), tables.keys(join.right_keys));
  if (step.loops() && !join.condition.empty()) {
    step.keys = tables.keys({join.condition});
    step.condition = without_literals(plan.expression(tables.lineage().expand(join.condition)));
  }
  for (std::size_t side = 0; side < 2 && join.shuffles(); ++side) {
    if (const Operator* scan = unshuffled_scan(plan, plan.input(op, side))) {
      step.bucketed.push_back(tables.reads().at(scan->id).table);
    }
  }
  std::ranges::sort(step.bucketed);
  step.null_aware = is_null_aware(plan, op, join);
  step.one_row = step.loops() &&
                 (gives_one_row(plan, plan.input(op, 0)) || gives_one_row(plan, plan.input(op, 1)));
  return step;
}

ShuffleStep shuffle_step(const PlanTables& tables, const plan::Exchange& exchange) {
  return {has_one_partition(exchange) ? "single" : exchange.partitioning,
          tables.keys(exchange.keys), exchange.requested(),
          exchange.origin.starts_with("REBALANCE")};
}

void add_udf_calls(const PlanTables& tables, const plan::Expression& call, Names& calls) {
  if (call.kind == plan::ExpressionKind::kCall && call.id >= 0) {
    calls.push_back(
        fmt::format("{}({})", call.name, join(key_columns(tables.keys({call.text})), ", ")));
  }
  for (const plan::Expression& argument : call.arguments) add_udf_calls(tables, argument, calls);
}

PythonStep python_step(const PlanTables& tables, const plan::PythonUdf& udf) {
  PythonStep step = {.row_at_a_time = !udf.vectorized};
  for (std::size_t i = 0; i < udf.calls.size(); ++i) {
    const std::size_t known = step.calls.size();
    add_udf_calls(tables, tables.plan().expression(udf.calls[i]), step.calls);
    // Older versions print no id after a call.
    if (step.calls.size() == known && i < udf.names.size()) {
      step.calls.push_back(fmt::format("{}({})", udf.names[i],
                                       join(key_columns(tables.keys({udf.calls[i]})), ", ")));
    }
  }
  if (step.calls.empty()) step.calls = {"udf()"};
  std::ranges::sort(step.calls);
  return step;
}

std::optional<Step::Detail> other_step(const Operator& op) {
  switch (plan::kind_of(op)) {
    case Kind::kSubquery:
      if (op.name == "InMemoryRelation") return std::nullopt;
      return OtherStep{"Subquery"};
    case Kind::kCacheScan:
      return OtherStep{"Cache"};
    case Kind::kLocalData:
      return OtherStep{op.name,
                       contains(op.text, "ExistingRDD") &&
                           !contains(op.field("Arguments").value_or(""), "heckpoint"),
                       contains(op.text, "ExistingRDD") && !op.field("Arguments")};
    case Kind::kUnion:
    case Kind::kGenerate:
    case Kind::kExpand:
    case Kind::kCoalesce:
      return OtherStep{op.name};
    default:
      // A plan of nothing but a command still has a shape.
      if (op.children.empty() && op.subqueries.empty()) return OtherStep{op.name};
      return std::nullopt;
  }
}

/// Hudi shuffles in RDD jobs, so only its options tell.
std::string hudi_distribution(const Operator& op) {
  const std::string options = lowercase(op.field("Arguments").value_or(op.text));
  if (!contains(options, "bulk_insert")) return "";
  for (const char* mode : {"global_sort", "partition_path_repartition"}) {
    if (contains(options, mode)) return replace_all(mode, "_", " ");
  }
  return "none";
}

/// Hudi reads a MERGE's target in RDD jobs, so only the ON clause tells what that read can skip.
/// The plan does not name the table either, so the first key stands for it.
ScanStep hudi_target_step(const plan::TypedPlan& plan, std::string_view condition) {
  std::string key;
  Names bounds;
  for (const std::string& conjunct : plan::conjuncts(condition)) {
    const std::vector<plan::Attribute> columns = plan::attributes(conjunct);
    if (columns.size() > 1 && key.empty()) key = " on " + lowercase(columns.front().name);
    if (columns.size() == 1)
      bounds = unite(bounds, as_set(selective(partition_filters_in(plan.expression(conjunct)))));
  }
  return {.table = "the target of the MERGE" + key, .pushed_filters = std::move(bounds)};
}

std::string distribution_of(const plan::TypedPlan& plan, const Operator& op,
                            const plan::Write& write) {
  if (write.table_format == "hudi") return hudi_distribution(op);
  const bool delta = write.table_format == "delta";
  // Delta's command has no input in its plan, and an unpartitioned table needs no distribution.
  if (delta ? write.partition_columns.empty() || (plan.write(op) != nullptr && op.children.empty())
            : write.table_format != "iceberg") {
    return "";
  }
  const Operator* shuffle = plan::last_shuffle(plan, op);
  if (shuffle == nullptr) return "none";
  const plan::Exchange& exchange = *plan.exchange(*shuffle);
  Names keys;
  for (const plan::Attribute& key : plan::attributes(join(exchange.keys, ","))) {
    const bool of_table = !delta || std::ranges::find(write.partition_columns, key.name) !=
                                        write.partition_columns.end();
    if (of_table && !key.name.starts_with('_')) keys.push_back(lowercase(key.name));
  }
  return keys.empty()
             ? "none"
             : fmt::format("{} by {}", exchange.partitioning, join(as_set(std::move(keys)), ", "));
}

}  // namespace

WriteStep write_step(const plan::TypedPlan& plan, const Operator& op, const plan::Write& write) {
  const std::string name =
      lowercase(write.table.empty() ? write.name : write.table.substr(write.table.rfind('.') + 1));
  Names partitions;
  for (const std::string& column : write.partition_columns) partitions.push_back(lowercase(column));
  return {name.empty() ? std::string(kUnnamedOutput) : name,
          single_partition_below(plan, op) != SinglePartition::kNone, as_set(std::move(partitions)),
          distribution_of(plan, op, write)};
}

std::optional<Step::Detail> step_for(const PlanTables& tables, const ColumnUse& use,
                                     const Operator& op) {
  const plan::TypedPlan& plan = tables.plan();
  if (tables.reads().contains(op.id)) return scan_step(tables, use, op);
  if (const std::string_view on = plan::hudi_merge_condition(op); !on.empty())
    return hudi_target_step(plan, on);
  if (const plan::Join* join = plan.join(op)) return join_step(tables, op, *join);
  if (plan.kind(op) == Kind::kShuffle) return shuffle_step(tables, *plan.exchange(op));
  if (const plan::Aggregate* aggregate = plan.aggregate(op))
    return AggregateStep{tables.keys(aggregate->keys), metrics_of(tables, aggregate->functions)};
  if (const plan::Window* window = plan.window(op);
      window != nullptr && !contains(op.name, "GroupLimit")) {
    return WindowStep{tables.keys(window->partition_keys), tables.keys(window->order_keys),
                      metrics_of(tables, window->functions)};
  }
  if (const plan::PythonUdf* udf = plan.python_udf(op)) return python_step(tables, *udf);
  if (const plan::Write* write = plan.write(op)) return write_step(plan, op, *write);
  return other_step(op);
}

std::optional<WriteStep> result_step(const plan::TypedPlan& plan, const Operator& root) {
  const bool writes = !plan::find_below(plan.plan(), root, Kind::kWrite).empty();
  if (writes || single_partition_below(plan, root) != SinglePartition::kRequested)
    return std::nullopt;
  return WriteStep{"", true};
}

}  // namespace afterglow::plandiff
