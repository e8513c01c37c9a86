#include "afterglow/plandiff/shape.h"

#include <fmt/format.h>

#include <map>
#include <set>
#include <utility>

#include "afterglow/base/error.h"
#include "afterglow/base/name_set.h"
#include "afterglow/base/text.h"
#include "afterglow/plan/plan_info.h"
#include "afterglow/plandiff/plan_tables.h"
#include "operator_steps.h"
#include "same_result.h"
#include "scan_step.h"

namespace afterglow::plandiff {
namespace {

/// Spark adds a bloom filter's subquery of its own accord, by the sizes of the tables.
bool builds_bloom_filter(const plan::TypedPlan& plan, const model::Operator& subquery) {
  return contains(plan.below(subquery, {plan::Kind::kSubquery, plan::Kind::kProject}).text,
                  "bloom_filter_agg(");
}

void name_broadcast_side(Step& step, const plan::Join* planned, const std::vector<Names>& inputs) {
  auto* join = std::get_if<JoinStep>(&step.detail);
  if (join == nullptr || join->shuffles() || inputs.size() != 2) return;
  const std::optional<plan::Side> side = planned->build_side;
  if (side) join->broadcast = inputs[static_cast<std::size_t>(*side)];
}

class ShapeBuilder {
 public:
  ShapeBuilder(const plan::TypedPlan& plan, bool reuses_exchanges)
      : plan_(plan),
        tables_(plan),
        use_(plan),
        same_result_keys_(same_result_keys(plan)),
        reuses_exchanges_(reuses_exchanges) {
    for (const model::Operator* op : plan.all(plan::Kind::kCacheScan))
      cached_.insert(op->subqueries.begin(), op->subqueries.end());
  }

  Shape build() && {
    const model::Operator& root = plan_.at(0);
    const std::optional<WriteStep> result = result_step(plan_, root);
    if (result) shape_.push_back({0, *result});
    visit(root, result ? 1 : 0, 0);
    if (plan_.plan().adaptive) drop_unusable_pruning();
    if (!shape_.empty()) shape_.front().outputs = result_width(plan_);
    return std::move(shape_);
  }

 private:
  /// What two operators have in common if Spark computes only one; empty for most operators.
  std::string shared_work(const model::Operator& op) const {
    const plan::Kind kind = plan_.kind(op);
    if (cached_.contains(op.id)) return "cache " + same_result_keys_[op.id];
    if (kind == plan::Kind::kSubquery) return "subquery " + same_result_keys_[op.id];
    if (kind != plan::Kind::kShuffle && kind != plan::Kind::kBroadcast) return {};
    return reuses_exchanges_ ? same_result_keys_[op.id] : std::to_string(op.id);
  }

  /// Adds the steps at and below an operator, and returns the tables that they read.
  Names visit(const model::Operator& op, int depth, int nesting) {
    if (nesting > 2 * plan::kMaxPlanDepth) throw Error("a plan is nested too deeply to compare");
    if (op.reuses) return visit(plan_.at(*op.reuses), depth, nesting + 1);
    const std::string work = shared_work(op);
    if (const auto done = computed_.find(work); done != computed_.end()) {
      shape_.push_back({depth, ReuseStep{done->second}});
      return done->second;
    }
    if (!work.empty()) computed_[work] = {};

    const std::size_t position = shape_.size();
    const bool shown = add_step(op, depth);
    const int below = shown ? depth + 1 : depth;
    std::vector<Names> inputs;
    inputs.reserve(op.children.size());
    for (const int child : op.children) {
      inputs.push_back(visit(plan_.at(child), below, nesting + 1));
    }
    Names tables;
    for (const int id : op.subqueries) {
      const model::Operator& subquery = plan_.at(id);
      if (prunes_dynamically(op) || feeds_pruning(plan_.plan(), subquery) ||
          builds_bloom_filter(plan_, subquery))
        continue;
      const Names read = visit(subquery, below, nesting + 1);
      if (plan_.kind(op) == plan::Kind::kCacheScan) tables = read;
    }
    for (const Names& input : inputs) tables.insert(tables.end(), input.begin(), input.end());
    if (const auto* scan = shown ? shape_[position].as<ScanStep>() : nullptr)
      tables = {scan->table};
    tables = as_set(std::move(tables));
    if (shown) name_broadcast_side(shape_[position], plan_.join(op), inputs);
    if (!work.empty()) computed_[work] = tables;
    return tables;
  }

  /// Formatted plans do not say which of a scan's subqueries are for that.
  bool prunes_dynamically(const model::Operator& op) const {
    const auto read = tables_.reads().find(op.id);
    return read != tables_.reads().end() && (!read->second.scan.dynamic_filters.empty() ||
                                             read->second.scan.dynamic_pruning_dropped);
  }

  bool add_step(const model::Operator& op, int depth) {
    std::optional<Step::Detail> detail = step_for(tables_, use_, op);
    if (detail) shape_.push_back({depth, std::move(*detail)});
    return detail.has_value();
  }

  /// A join that does not broadcast gives Spark no values to prune with. It drops the filter, but
  /// an adaptive plan shows that only after it has run.
  void drop_unusable_pruning() {
    Names shuffled;
    Names broadcast;
    for (const Step& step : shape_) {
      if (const auto* join = step.as<JoinStep>()) {
        Names& keys = join->shuffles() ? shuffled : broadcast;
        keys.insert(keys.end(), join->keys.begin(), join->keys.end());
      }
    }
    const Names unusable = subtract(as_set(std::move(shuffled)), as_set(std::move(broadcast)));
    for (Step& step : shape_) {
      if (auto* scan = std::get_if<ScanStep>(&step.detail)) {
        std::erase_if(scan->dynamic_filters, [&](const std::string& column) {
          return has(unusable, fmt::format("{}.{}", scan->table, column));
        });
      }
    }
  }

  const plan::TypedPlan& plan_;
  PlanTables tables_;
  ColumnUse use_;
  std::vector<std::string> same_result_keys_;
  bool reuses_exchanges_;
  std::set<int> cached_;  ///< The roots of cached plans.
  std::map<std::string, Names> computed_;
  Shape shape_;
};

}  // namespace

Shape shape_of(const model::Execution& execution) {
  const bool adapted = !execution.initial_plan.operators.empty();
  const model::Plan& plan = adapted ? execution.initial_plan : execution.plan;
  if (plan.operators.empty()) return {};
  const bool ran = !execution.plan.provisional;
  const bool reuses_exchanges =
      execution.plan.adaptive && !(ran && ran_without_reuse(plan::TypedPlan(execution.plan)));
  const plan::TypedPlan typed(plan);
  return ShapeBuilder(typed, reuses_exchanges).build();
}

void add_write(Shape& shape, const model::Execution& execution, const plan::Write& write,
               bool optimized) {
  if (shape.empty()) return;
  const plan::TypedPlan typed(execution.plan);
  WriteStep step = write_step(typed, typed.at(0), write);
  if (optimized || step.distribution.empty()) step.distribution = optimized ? "optimized" : "none";
  if (shape.front().as<WriteStep>() != nullptr) {
    shape.front().detail = step;
    return;
  }
  for (Step& below : shape) ++below.depth;
  shape.insert(shape.begin(), Step{0, step, std::exchange(shape.front().outputs, 0)});
}

Names tables_of(const Shape& shape) {
  Names tables;
  for (const Step& step : shape) {
    if (const auto* scan = step.as<ScanStep>()) tables.push_back(scan->table);
  }
  return as_set(std::move(tables));
}

Names key_columns(const Names& keys) {
  Names columns;
  for (const std::string& key : keys) columns.push_back(key.substr(key.rfind('.') + 1));
  return as_set(std::move(columns));
}

Names key_tables(const Names& keys) {
  Names tables;
  for (const std::string& key : keys) {
    if (contains(key, ".")) tables.push_back(key.substr(0, key.rfind('.')));
  }
  return as_set(std::move(tables));
}

}  // namespace afterglow::plandiff
