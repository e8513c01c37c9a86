#include "afterglow/plan/operators.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

#include "afterglow/base/text.h"
#include "brackets.h"
#include "names.h"

namespace afterglow::plan {
namespace {

using model::Operator;
using model::Plan;

std::unordered_map<std::string_view, Kind> kinds_by_core_name() {
  const std::initializer_list<std::pair<Kind, std::string_view>> lists = {
      {Kind::kCacheScan, "InMemoryTableScan"},
      {Kind::kLocalData,
       "Range LocalTableScan RDDScan ExternalRDDScan OneRowRelation EmptyRelation CommandResult"},
      {Kind::kFilter, "Filter"},
      {Kind::kProject, "Project"},
      {Kind::kJoin, "CartesianProduct"},
      {Kind::kShuffle, "Exchange ShuffleExchange ShuffleExchangeSink TungstenExchange"},
      {Kind::kBroadcast, "BroadcastExchange"},
      {Kind::kShuffleRead, "AQEShuffleRead CustomShuffleReader"},
      {Kind::kSort, "Sort"},
      {Kind::kAggregate, "Agg GroupingAgg GroupingAggWithRollup"},
      {Kind::kWindow, "Window RunningWindow RunningWindowFunction BatchedBoundedWindow"},
      {Kind::kGenerate, "Generate"},
      {Kind::kExpand, "Expand"},
      {Kind::kUnion, "Union"},
      {Kind::kLimit,
       "CollectLimit CollectTail GlobalLimit LocalLimit Limit TakeOrderedAndProject TopN TopK"},
      {Kind::kCoalesce, "Coalesce"},
      {Kind::kPython, "MapInArrow PythonMapInArrow"},
      {Kind::kWrite,
       "InsertIntoHadoopFsRelationCommand InsertIntoHiveTable InsertIntoHiveDirCommand "
       "CreateDataSourceTableAsSelectCommand CreateHiveTableAsSelectCommand "
       "OptimizedCreateHiveTableAsSelectCommand SaveIntoDataSourceCommand WriteIntoDeltaCommand "
       "AppendData AppendDataExecV1 OverwriteByExpression OverwriteByExpressionExecV1 "
       "OverwritePartitionsDynamic ReplaceData WriteDelta WriteToDataSourceV2 CreateTableAsSelect "
       "ReplaceTableAsSelect AtomicCreateTableAsSelect AtomicReplaceTableAsSelect"},
      {Kind::kReuse, "ReusedExchange ReusedSubquery"},
      {Kind::kWrapper,
       "AdaptiveSparkPlan ToRow RowToColumnar RowToVeloxColumnar SparkToColumnar "
       "SparkRowToColumnar SparkColumnarToColumnar CoalesceBatches ShuffleCoalesce ResizeBatches "
       "AppendBatches InputIterator ResultStage ShuffleMapStage ShuffleExchangeSource "
       "RowToPhoton Adapter BringBackToHost HostColumnarToGpu SinkPlaceHolder WriteFiles"}};
  std::unordered_map<std::string_view, Kind> kinds;
  for (const auto& [kind, names] : lists) {
    for (const std::string_view name : split(names, ' ')) kinds.emplace(name, kind);
  }
  return kinds;
}

Kind kind_by_pattern(std::string_view core) {
  if (core.ends_with("QueryStage")) return Kind::kWrapper;
  if (is_subquery_name(core)) return Kind::kSubquery;
  if (core.ends_with("Scan")) return Kind::kScan;
  if (core.ends_with("HashJoin") || core.ends_with("MergeJoin") || core.ends_with("LoopJoin")) {
    return core.starts_with("Streaming") ? Kind::kOther : Kind::kJoin;
  }
  if (contains(core, "Python") || contains(core, "InPandas") || core.ends_with("InArrow")) {
    return Kind::kPython;
  }
  return core.ends_with("Aggregate") && core != "Aggregate" ? Kind::kAggregate : Kind::kOther;
}

bool reads_local_data(std::string_view arguments) {
  return arguments.starts_with("ExistingRDD") || arguments.starts_with("OneRowRelation") ||
         arguments.starts_with('[');
}

/// Databricks broadcasts through a shuffle into one partition.
bool is_executor_broadcast(const Operator& op) {
  return contains(op.text, "EXECUTOR_BROADCAST") || op.field("Origin") == "EXECUTOR_BROADCAST";
}

bool hands_rows_on(Kind kind) {
  return kind == Kind::kWrapper || kind == Kind::kReuse || kind == Kind::kProject ||
         kind == Kind::kSort || kind == Kind::kShuffle || kind == Kind::kBroadcast ||
         kind == Kind::kShuffleRead || kind == Kind::kWindow || kind == Kind::kCoalesce;
}

/// The one operator that gives this one its rows, or null.
const Operator* next_below(const Plan& plan, const Operator& op) {
  if (op.children.size() == 1) return &plan.operators[op.children[0]];
  return op.children.empty() && op.reuses ? &plan.operators[*op.reuses] : nullptr;
}

/// The operator itself or, if it is a wrapper or a reuse, the first below it that is neither.
const Operator& unwrap(const Plan& plan, const Operator& op) {
  const Operator* at = &op;
  for (Kind kind = kind_of(*at); kind == Kind::kWrapper || kind == Kind::kReuse;
       kind = kind_of(*at)) {
    const Operator* next = next_below(plan, *at);
    if (next == nullptr) break;
    at = next;
  }
  return *at;
}

/// Every walk of a plan asks this, of the same few names, so each thread remembers its latest.
Kind kind_by_name(const std::string& name) {
  static const std::unordered_map<std::string_view, Kind> kinds = kinds_by_core_name();
  thread_local std::array<std::pair<std::string, Kind>, 251> latest;
  if (name.empty()) return Kind::kOther;
  const auto letter = [](char c) { return static_cast<unsigned char>(c); };
  auto& [known_name, kind] =
      latest[((name.size() * 131 + letter(name.front())) * 131 + letter(name.back())) %
             latest.size()];
  if (known_name == name) return kind;
  const std::string_view core = core_name(name);
  const auto listed = kinds.find(core);
  known_name = name;
  return kind = listed != kinds.end() ? listed->second : kind_by_pattern(core);
}

}  // namespace

Kind kind_of(const Operator& op) {
  const Kind kind = kind_by_name(op.name);
  if (kind == Kind::kScan && op.name == "Scan" && reads_local_data(arguments_of(op))) {
    return Kind::kLocalData;
  }
  return kind == Kind::kShuffle && is_executor_broadcast(op) ? Kind::kBroadcast : kind;
}

Engine engine_of(const Operator& op) {
  const std::string_view name = op.name;
  if (name.starts_with("Photon")) return Engine::kPhoton;
  if (name.starts_with("Gpu") || name.starts_with("Execute Gpu")) return Engine::kRapids;
  if (name.starts_with("Comet")) return Engine::kComet;
  const bool gluten = name.ends_with("Transformer") || contains(name, "Velox") ||
                      (name.starts_with("Columnar") && name != "ColumnarToRow");
  return gluten ? Engine::kGluten : Engine::kSpark;
}

std::string_view to_string(Kind kind) {
  constexpr std::array<std::string_view, 23> kNames = {
      "other",  "scan",     "cache_scan", "local_data",   "filter", "project",
      "join",   "shuffle",  "broadcast",  "shuffle_read", "sort",   "aggregate",
      "window", "generate", "expand",     "union",        "limit",  "coalesce",
      "python", "write",    "subquery",   "reuse",        "wrapper"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string_view to_string(Engine engine) {
  constexpr std::array<std::string_view, 5> kNames = {"spark", "photon", "rapids", "comet",
                                                      "gluten"};
  return kNames.at(static_cast<std::size_t>(engine));
}

bool is_scalar_python_udf(const Operator& op) { return contains(op.name, "EvalPython"); }

std::string_view arguments_of(const Operator& op) {
  std::string_view text = op.text;
  text.remove_prefix(text.starts_with(op.name) ? op.name.size() : first_word(text).size());
  if (text.starts_with("(skew=true)")) text = after(text, ")");
  return trim(text);
}

const Operator* input_of(const Plan& plan, const Operator& op, std::size_t index) {
  return index < op.children.size() ? &unwrap(plan, plan.operators[op.children[index]]) : nullptr;
}

const Operator* consumer_of(const Plan& plan, const Operator& op) {
  for (int at = op.parent; at >= 0; at = plan.operators[at].parent) {
    if (kind_of(plan.operators[at]) != Kind::kWrapper) return &plan.operators[at];
  }
  return nullptr;
}

std::vector<const Operator*> find_below(const Plan& plan, const Operator& op, Kind kind) {
  std::vector<const Operator*> found;
  std::unordered_set<int> seen;
  std::vector<int> pending = {op.id};
  while (!pending.empty()) {
    const Operator& at = plan.operators[pending.back()];
    pending.pop_back();
    if (!seen.insert(at.id).second) continue;
    const Kind at_kind = kind_of(at);
    if (at_kind == kind) {
      found.push_back(&at);
      continue;
    }
    if (at.reuses) pending.push_back(*at.reuses);
    if (at_kind == Kind::kCacheScan && !at.subqueries.empty()) pending.push_back(at.subqueries[0]);
    pending.insert(pending.end(), at.children.rbegin(), at.children.rend());
  }
  return found;
}

std::optional<std::int64_t> output_rows(const Plan& plan, const Operator& op) {
  for (const Operator* at = &op; at != nullptr; at = next_below(plan, *at)) {
    const Kind kind = kind_of(*at);
    if (kind == Kind::kShuffle) {
      if (const auto written = at->metric("shuffle records written")) return written;
    }
    if (const auto rows = at->metric("number of output rows")) return rows;
    if (!hands_rows_on(kind)) break;
  }
  return std::nullopt;
}

}  // namespace afterglow::plan
