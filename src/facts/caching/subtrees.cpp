#include "caching/subtrees.h"

#include <algorithm>
#include <functional>

#include "afterglow/facts/cluster.h"
#include "afterglow/facts/links.h"
#include "afterglow/facts/operator_times.h"
#include "afterglow/facts/scans.h"
#include "phrases.h"

namespace afterglow::facts {
namespace {

/// Actions with less of the run's task time than this are not compared.
constexpr double kLeastActionShare = 0.002;

/// The first such function that the text calls; empty if it calls none.
std::string_view costly_function(std::string_view text) {
  static const std::vector<std::string_view> calls = split(
      "sha2(,sha1(,md5(,crc32(,xxhash64(,regexp_replace(,regexp_extract(,regexp_extract_all(,"
      "RLIKE ,RLIKE(,from_json(,to_json(,get_json_object(,levenshtein(,UDF(,UDF:,xpath(,xpath_,"
      "SIN(,COS(,POWER(,EXP(",
      ',');
  for (const std::string_view call : calls) {
    if (contains(text, call)) return call.substr(0, call.size() - 1);
  }
  return "";
}

std::size_t mixed(std::size_t seed, const std::string& text) {
  return seed * 31 + std::hash<std::string>()(text);
}

/// Spark orders the keys of a distinct anew for each query.
std::string sorted_keys(const std::vector<std::string>& keys) {
  std::vector<std::string> shown;
  shown.reserve(keys.size());
  for (const std::string& key : keys) shown.push_back(plan::display(key));
  std::ranges::sort(shown);
  return join(shown, ",");
}

std::string costly_columns(const plan::Project& project) {
  std::string text;
  for (const std::string& item : project.expressions) {
    if (!costly_function(item).empty()) text += plan::display(item.substr(0, item.rfind(" AS ")));
  }
  return text;
}

/// What one operator adds to its subtree.
struct OwnPart {
  std::string shape;
  std::string text;  ///< Tells it from others of its shape; empty if no DataFrame ends in it.
  std::string_view cost;
};

OwnPart own_part_of(const Facts& facts, const Query& query, const model::Operator& op) {
  using enum plan::Kind;
  switch (query.kind(op)) {
    case kScan: {
      const ScanFacts& scan = *facts.get<Scans>().find(query.execution(), op);
      if (scan.bookkeeping) return {std::to_string(query.execution().id)};
      const bool parsed = scan.format == "csv" || scan.format == "json" || scan.format == "jdbc";
      // Its size tells a table from the same table after a write.
      return {scan.source() + plan::display(scan.partition_filters) +
                  std::to_string(scan.bytes.value_or(0)) +
                  (scan.format == "jdbc" ? join(scan.pushed_filters, ",") : ""),
              "scan", parsed ? "read" : ""};
    }
    case kCacheScan:
      return {op.subqueries.empty() ? op.text : query.at(op.subqueries.front()).name, "cache"};
    case kLocalData:
      // Only the column ids tell one of these from another.
      return {op.name == "Range" ? plan::display(op.text) : op.text, "data"};
    case kProject:
      if (costly_function(op.text).empty()) return {};
      return {"", costly_columns(*query.project(op)), costly_function(op.text)};
    case kFilter:
      return {"", "filter", costly_function(op.text)};
    case kWindow:
      return {"", plan::display(op.text), "window"};
    case kPython:
      return {plan::is_scalar_python_udf(op) ? "" : op.name,
              join(query.python_udf(op)->names, ",") + op.name, "Python UDF"};
    case kJoin:
      return {query.join(op)->describe() + std::string(to_string(query.join(op)->type)), "join",
              op.name.starts_with("BroadcastHash") ? costly_function(op.text) : "join"};
    case kAggregate: {
      const plan::Aggregate& aggregate = *query.aggregate(op);
      const model::Operator* next = query.consumer(op);
      if (aggregate.partial ||
          (aggregate.functions.empty() && next != nullptr && query.kind(*next) == kShuffle &&
           op.children.size() == 1 &&
           query.kind(query.below(*query.input(op), {kShuffleRead})) != kShuffle)) {
        return {};
      }
      // Totals without keys are what an action asks for, and no DataFrame to keep.
      if (aggregate.keys.empty()) return {plan::display(op.text), plan::display(op.text)};
      return {sorted_keys(aggregate.keys), "aggregate", "aggregate"};
    }
    case kWrapper:
    case kShuffleRead:
    case kShuffle:
    case kBroadcast:
    case kSort:
    case kWrite:
    case kCoalesce:
    case kReuse:
      return {};
    default:
      if (op.name == "WriteFiles" || op.name == "WindowGroupLimit") return {};
      return {query.kind(op) == kGenerate ? op.name : plan::display(op.text), op.name,
              costly_function(op.text)};
  }
}

class SubtreeMaker {
 public:
  SubtreeMaker(const Facts& facts, const Query& query)
      : facts_(&facts),
        query_(&query),
        trees_(query.plan().operators.size()),
        started_(trees_.size()) {}

  std::vector<Subtree> make() && {
    for (std::size_t id = trees_.size(); id-- > 0;) tree_of(static_cast<int>(id));
    for (const model::Operator& op : query_->plan().operators) {
      if (op.parent < 0) continue;
      trees_[op.id].in_cache = trees_[op.parent].in_cache ||
                               query_->kind(query_->at(op.parent)) == plan::Kind::kCacheScan;
    }
    return std::move(trees_);
  }

 private:
  const Subtree& tree_of(int id) {
    if (started_[id]) return trees_[id];
    started_[id] = true;
    const model::Operator& op = query_->at(id);
    const plan::Kind kind = query_->kind(op);
    Subtree tree;
    if (op.reuses) {
      tree.shape = tree_of(*op.reuses).shape;
      return trees_[id] = tree;
    }
    for (const int child : op.children) {
      const Subtree& below = tree_of(child);
      tree.shape = tree.shape * 31 + below.shape;
      tree.stages_ms += below.stages_ms;
      if (tree.cost.empty()) tree.cost = below.cost;
    }
    if (kind == plan::Kind::kCacheScan && !op.subqueries.empty()) {
      tree.shape = tree_of(op.subqueries.front()).shape;
    }
    const OwnPart own = own_part_of(*facts_, *query_, op);
    if (!own.shape.empty()) tree.shape = mixed(tree.shape, own.shape);
    if (!own.cost.empty() && (tree.cost.empty() || kind != plan::Kind::kFilter)) {
      tree.cost = own.cost;
    }
    if (!own.text.empty()) tree.identity = mixed(tree.shape, own.text + rows_mark(op));
    if (kind == plan::Kind::kShuffle || kind == plan::Kind::kBroadcast) {
      const model::Stage* stage = facts_->get<Links>().main_stage(query_->execution(), op);
      tree.stages_ms += stage != nullptr ? static_cast<double>(stage->totals.metrics.run_ms) : 0;
    }
    return trees_[id] = tree;
  }

  /// A source that takes filters gives each query other rows, for much the same work.
  std::string rows_mark(const model::Operator& op) const {
    if (query_->kind(op) == plan::Kind::kScan) return "";
    const std::optional<std::int64_t> rows = query_->rows(op);
    if (!rows) return plan::display(op.text);
    // A sort above it runs it twice, and its metric counts both times.
    const Links::Stages stages = facts_->get<Links>().stages_of(query_->execution(), op);
    const bool twice = stages.size() == 2 && stages[0]->id != stages[1]->id && *rows % 2 == 0;
    return std::to_string(twice ? *rows / 2 : *rows);
  }

  const Facts* facts_;
  const Query* query_;
  std::vector<Subtree> trees_;
  std::vector<bool> started_;
};

}  // namespace

Subtrees::Subtrees(const Facts& facts) {
  if (facts.get<Actions>().all().size() < 2) return;
  for (const Action& action : facts.get<Actions>().all()) {
    if (action.plan_size == 0 || action.stages.empty() ||
        !action.jobs.front()->streaming_query_id.empty() ||
        action.task_ms < kLeastActionShare * facts.get<Cluster>().task_ms) {
      continue;
    }
    const Query& query = query_of(facts, *action.planned);
    actions.push_back({&action, &query, SubtreeMaker(facts, query).make()});
  }
}

AvoidableWork work_below(const Facts& facts, const ComparedAction& in, const model::Operator& op) {
  const Links& links = facts.get<Links>();
  AvoidableWork work{.top = links.main_stage(in.query->execution(), op)};
  for (const int id : links.stage_ids_below(in.query->execution(), op)) {
    const model::Stage* stage = facts.run().find_stage(id);
    if (stage != work.top) work.stages.push_back(stage);
  }
  for (const model::Job* job : in.action->jobs) {
    const auto is_spared = [&](int id) {
      const model::Stage* stage = facts.run().find_stage(id);
      return stage == nullptr || stage->job_id != job->id ||
             std::ranges::count(work.stages, stage) > 0;
    };
    if (std::ranges::all_of(job->stage_ids, is_spared)) work.job_ids.push_back(job->id);
  }
  if (work.top == nullptr) return work;
  work.top_ms = static_cast<double>(work.top->totals.metrics.run_ms);
  for (const OperatorTime& time : facts.get<OperatorTimes>().of(*work.top)) {
    if (in.query->holds(op, *time.op)) {
      work.own_ms += time.ms;
    } else if (in.query->kind(*time.op) == plan::Kind::kWrite) {
      work.top_ms -= time.ms;
    }
  }
  return work;
}

}  // namespace afterglow::facts
