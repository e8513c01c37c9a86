#include "afterglow/plan/key_flow.h"

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/plan/relation.h"

namespace afterglow::plan {
namespace {

using model::Operator;

class KeyWalk {
 public:
  /// A walk for a filter may only pass steps that treat each key alone. A walk for a source may
  /// only pass those that add no key.
  KeyWalk(const TypedPlan& plan, bool for_filter) : plan_(&plan), for_filter_(for_filter) {}

  std::vector<KeyAt> from(const Operator& top, const Attribute& column) {
    constexpr std::size_t kMostSteps = 400;
    reached_ = {{&top, column}};
    for (std::size_t next = 0; next < std::min(reached_.size(), kMostSteps); ++next) {
      const KeyAt at = reached_[next];
      step(*at.op, at.column);
    }
    return std::move(reached_);
  }

 private:
  std::optional<Attribute> bare(std::string_view text) const {
    const Expression& given = plan_->expression(text);
    if (given.kind != ExpressionKind::kAttribute) return std::nullopt;
    return Attribute{given.name, given.id};
  }

  bool is_among(const std::vector<std::string>& keys, const Attribute& column) const {
    // Spark gives a column its new name below a window, which goes on using the old one.
    const std::string* renamed = plan_->lineage().definition(column);
    const Attribute former = (renamed != nullptr ? bare(*renamed) : std::nullopt).value_or(column);
    return std::ranges::any_of(
        keys, [&](const std::string& key) { return bare(key) == column || bare(key) == former; });
  }

  void go(const Operator& op, std::size_t child, const Attribute& column) {
    const Operator* input = &plan_->at(op.children[child]);
    const auto is_known = [&](const KeyAt& at) { return at.op == input && at.column == column; };
    if (std::ranges::none_of(reached_, is_known)) reached_.push_back({input, column});
  }

  void step(const Operator& op, const Attribute& column) {
    using enum Kind;
    const Kind kind = plan_->kind(op);
    if (op.children.empty() || is_nondeterministic(op.text) ||
        (for_filter_ && (plan_->is_reused(op) || kind == kReuse))) {
      return;
    }
    if (kind == kJoin) return through_join(op, column);
    if (kind == kUnion) return through_union(op, column);
    if (kind == kProject) return through_project(op, column);
    const bool passes = kind == kAggregate ? is_among(plan_->aggregate(op)->keys, column)
                        : kind == kWindow  ? is_among(plan_->window(op)->partition_keys, column)
                        : kind == kPython
                            ? is_scalar_python_udf(op)
                            : kind == kFilter || kind == kSort || kind == kShuffle ||
                                  kind == kShuffleRead || kind == kBroadcast || kind == kWrapper;
    if (passes) go(op, 0, column);
  }

  void through_project(const Operator& op, const Attribute& column) {
    for (const std::string& text : plan_->project(op)->expressions) {
      const Expression& item = plan_->expression(text);
      if (item.kind != ExpressionKind::kAlias || Attribute{item.name, item.id} != column) continue;
      if (const std::optional<Attribute> renamed = bare(item.arguments[0].text))
        go(op, 0, *renamed);
      return;
    }
    go(op, 0, column);
  }

  void through_union(const Operator& op, const Attribute& column) {
    const std::vector<Attribute>* named = plan_->output(op);
    if (!for_filter_ || named == nullptr || std::ranges::count(*named, column) != 1) return;
    const std::size_t position = std::ranges::find(*named, column) - named->begin();
    for (std::size_t child = 0; child < op.children.size(); ++child) {
      const std::vector<Attribute>* own = plan_->output(plan_->at(op.children[child]));
      if (own != nullptr && own->size() == named->size()) go(op, child, (*own)[position]);
    }
  }

  std::optional<Side> side_giving(const Operator& op, const Attribute& column) const {
    std::optional<Side> found;
    for (const Side side : {Side::kLeft, Side::kRight}) {
      const Operator& input = plan_->at(op.children[static_cast<std::size_t>(side)]);
      const std::vector<Attribute>* listed = plan_->output(input);
      if (listed != nullptr ? std::ranges::find(*listed, column) == listed->end()
                            : !plan_->mentions(input, column)) {
        continue;
      }
      if (found) return std::nullopt;
      found = side;
    }
    return found;
  }

  /// A log does not show `GROUP BY item_id` giving `item_id AS item`. But a shuffle join that uses
  /// the aggregate's own shuffle has that shuffle's keys, in the same order.
  void through_renaming_aggregate(const Operator& op, Side side, const Attribute& column) {
    using enum Kind;
    const Join& join = *plan_->join(op);
    const Operator& top = plan_->below(*plan_->input(op, static_cast<std::size_t>(side)), {kSort});
    if (!for_filter_ || join.strategy != JoinStrategy::kSortMerge || join.truncated ||
        plan_->kind(top) != kAggregate || top.children.empty()) {
      return;
    }
    const Operator& shuffle = plan_->below(*plan_->input(top), {kSort, kShuffleRead});
    const std::vector<std::string>& keys = join.keys(side);
    if (plan_->kind(shuffle) != kShuffle || plan_->exchange(shuffle)->keys.size() != keys.size())
      return;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const std::optional<Attribute> former = bare(plan_->exchange(shuffle)->keys[i]);
      if (former && bare(keys[i]) == column && is_among(plan_->aggregate(top)->keys, *former)) {
        go(top, 0, *former);
      }
    }
  }

  void through_join(const Operator& op, const Attribute& column) {
    const Join& join = *plan_->join(op);
    const std::optional<Side> side =
        op.children.size() == 2 ? side_giving(op, column) : std::nullopt;
    if (!side) return;
    go(op, static_cast<std::size_t>(*side), column);
    through_renaming_aggregate(op, *side, column);
    if (join.truncated || join.null_aware || join.type == JoinType::kUnknown ||
        (!for_filter_ && !join.drops_unmatched(*side))) {
      return;
    }
    for (std::size_t i = 0; i < join.left_keys.size(); ++i) {
      const std::optional<Attribute> equal = bare(join.keys(other(*side))[i]);
      if (equal && bare(join.keys(*side)[i]) == column) {
        through_renaming_aggregate(op, other(*side), *equal);
        go(op, static_cast<std::size_t>(other(*side)), *equal);
      }
    }
  }

  const TypedPlan* plan_;
  bool for_filter_;
  std::vector<KeyAt> reached_;
};

}  // namespace

std::vector<KeyAt> filterable_scans(const TypedPlan& plan, const Operator& top,
                                    const Attribute& column) {
  std::vector<KeyAt> found = KeyWalk(plan, true).from(top, column);
  std::erase_if(found, [&](const KeyAt& at) {
    const Scan* scan = plan.scan(*at.op);
    return scan == nullptr || std::ranges::find(scan->output, at.column) == scan->output.end();
  });
  return found;
}

std::vector<KeyAt> key_sources(const TypedPlan& plan, const Operator& top,
                               const Attribute& column) {
  return KeyWalk(plan, false).from(top, column);
}

bool narrows(const TypedPlan& plan, const KeyFilter& first, const KeyFilter& second) {
  return plan.holds(*second.source, *first.scan) && !plan.holds(*second.source, *first.join) &&
         !plan.holds(*first.source, *second.scan) && as_set_of_rows(plan, *second.source);
}

std::vector<KeyFilter> key_filters(const TypedPlan& plan, const std::vector<const Operator*>& scans,
                                   const std::vector<const Operator*>& joins,
                                   const std::vector<const Operator*>& sources) {
  if (joins.size() != scans.size() || (!sources.empty() && sources.size() != scans.size())) {
    return {};
  }
  std::vector<KeyFilter> filters;
  for (std::size_t i = 0; i < scans.size(); ++i) {
    const std::vector<int>& sides = joins[i]->children;
    if (plan.scan(*scans[i]) == nullptr || plan.join(*joins[i]) == nullptr || sides.size() != 2) {
      return {};
    }
    const Operator& other = plan.at(sides[plan.holds(plan.at(sides[0]), *scans[i]) ? 1 : 0]);
    filters.push_back({scans[i], joins[i], sources.empty() ? &other : sources[i]});
  }
  for (auto next = filters.begin(); next != filters.end(); ++next) {
    const auto ready = std::find_if(next, filters.end(), [&](const KeyFilter& filter) {
      return std::none_of(next, filters.end(),
                          [&](const KeyFilter& first) { return narrows(plan, first, filter); });
    });
    if (ready != filters.end()) std::rotate(next, ready, ready + 1);
  }
  return filters;
}

bool ignores_unmatched(const Join& join, Side side) {
  const bool only_tested = join.type == JoinType::kLeftAnti || join.type == JoinType::kExistence;
  return !join.truncated && !join.null_aware &&
         (join.drops_unmatched(side) || (only_tested && side == Side::kRight));
}

}  // namespace afterglow::plan
