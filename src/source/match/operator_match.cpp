// Finds the code of one operator, within a query that is already matched.

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/plan/conditions.h"
#include "match/query_match.h"
#include "match/sql_joins.h"

namespace afterglow::source {
namespace {

using model::Operator;
using plan::Kind;

/// The nodes with the highest score above zero.
template <class Score>
std::vector<int> best_nodes(const std::vector<int>& nodes, const Score& score_of) {
  std::vector<int> best;
  int highest = 1;
  for (const int id : nodes) {
    const int score = score_of(id);
    if (score > highest) best.clear();
    if (score >= highest) best.push_back(id);
    highest = std::max(highest, score);
  }
  return best;
}

int count_users(const Flow& flow, int node) {
  int users = 0;
  for (const int consumer : flow[node].consumers) {
    users += flow[consumer].step == Step::kUse ? std::min(2, count_users(flow, consumer)) : 1;
  }
  return users;
}

}  // namespace

Words QueryMatch::tables_below(const Operator& op) const {
  Words names;
  for (const Operator* scan : plan::find_below(query_->plan(), op, Kind::kScan)) {
    names.insert(key_of(*query_->scan(*scan)));
  }
  return names;
}

bool QueryMatch::fits(int node, const Operator& op) const {
  const TableSet own = tables_below_node(*flow_, node, false);
  Words named = tables_below(op);
  const bool has_unnamed = std::erase_if(named, [&](const std::string& name) {
                             return !tables_.names.contains(name);
                           }) > 0;
  return own.names == named && own.is_open == has_unnamed;
}

Words QueryMatch::main_tables(const Operator& op) const {
  Words names;
  std::set<int> seen;
  for (std::vector<int> pending = {op.id}; !pending.empty();) {
    const Operator& at = query_->at(pending.back());
    pending.pop_back();
    if (!seen.insert(at.id).second) continue;
    if (const plan::Scan* scan = query_->scan(at)) names.insert(key_of(*scan));
    if (at.reuses) pending.push_back(*at.reuses);
    if (query_->kind(at) == Kind::kCacheScan && !at.subqueries.empty()) {
      pending.push_back(at.subqueries[0]);
    }
    const plan::Join* join = query_->join(at);
    const bool left_only = join != nullptr && is_semi_or_anti(*join) && !at.children.empty();
    pending.insert(pending.end(), at.children.begin(),
                   left_only ? at.children.begin() + 1 : at.children.end());
  }
  return names;
}

bool QueryMatch::covers(int node, const Operator& op) const {
  const TableSet own = tables_below_node(*flow_, node, true);
  return std::ranges::all_of(main_tables(op), [&](const std::string& name) {
    return own.names.contains(name) || (own.is_open && !tables_.names.contains(name));
  });
}

bool QueryMatch::overlaps(int node, const Operator& op) const {
  const TableSet own = tables_below_node(*flow_, node, false);
  const Words other = tables_below(op);
  return own.is_open || other.empty() ||
         std::ranges::any_of(other, [&](const auto& name) { return own.names.contains(name); });
}

/// Of several reads of one table, the one whose own filter has the scan's constants.
std::vector<int> QueryMatch::reads_of(const Operator& op) const {
  std::string tested;
  for (const plan::Conjunct& conjunct : plan::filter_of_scan(*query_, op).conjuncts) {
    tested += conjunct.expression->text;
  }
  return best_nodes(nodes_, [&](int id) {
    if ((*flow_)[id].step != Step::kRead || !fits(id, op)) return 0;
    for (int at = id; (*flow_)[at].consumers.size() == 1;) {
      const Node& above = (*flow_)[at = (*flow_)[at].consumers.front()];
      if (above.inputs.size() != 1 || above.verb == "subquery") break;
      for (const Predicate& predicate : above.predicates) {
        for (const Bound& bound : predicate.bounds) {
          if (predicate.is_plain && bound.value.size() > 2 && !prints_constant(tested, bound.value))
            return 1;
        }
      }
    }
    return 2;
  });
}

std::vector<int> QueryMatch::joins_of(const Operator& op) const {
  const plan::Join& join = *query_->join(op);
  if (op.children.size() != 2) return {};
  std::vector<Words> keys;
  for (std::size_t i = 0; i < std::min(join.left_keys.size(), join.right_keys.size()); ++i) {
    keys.push_back(columns_in({join.left_keys[i], join.right_keys[i]}));
  }
  if (keys.empty()) keys.push_back(columns_in({join.condition}));
  return best_nodes(nodes_, [&](int id) {
    const Node& node = (*flow_)[id];
    if (node.step != Step::kJoin || node.inputs.size() != 2) return 0;
    const auto named = std::ranges::count_if(
        keys, [&](const Words& key) { return std::ranges::includes(node.words, key); });
    // A filter after a cross join becomes its condition, and EXCEPT names no key.
    const bool keyless = node.verb == "crossJoin" || (node.block < 0 && node.words.empty()) ||
                         node.words.contains("except") || node.words.contains("intersect");
    if (named == 0 && !keyless) return 0;
    int sides = 0;
    for (const int left : {0, 1}) {
      const Operator& first = query_->at(op.children[left]);
      const Operator& second = query_->at(op.children[1 - left]);
      if (!overlaps(node.inputs[0], first) || !overlaps(node.inputs[1], second)) continue;
      const int fit =
          (fits(node.inputs[0], first) ? 1 : 0) + (fits(node.inputs[1], second) ? 2 : 0);
      sides = std::max(sides, fit == 0 ? 0 : 2 * fit - left);
    }
    const auto says = [&](std::string_view type) {
      if (node.verb == "semi" || node.verb == "anti") return node.verb == type;
      const std::string_view text = flow_->text(node.span);
      return contains(lowercase(node.block < 0 ? text.substr(text.rfind(',') + 1) : text), type);
    };
    const bool same_type =
        (join.type == plan::JoinType::kLeftSemi && says("semi")) ||
        (join.type == plan::JoinType::kLeftAnti && says("anti")) ||
        (join.type != plan::JoinType::kLeftSemi && join.type != plan::JoinType::kLeftAnti &&
         !says("semi") && !says("anti"));
    return sides == 0 ? 0 : 4 * sides + (named == std::ssize(keys) ? 2 : 0) + (same_type ? 1 : 0);
  });
}

std::optional<int> QueryMatch::side_of(int join, const Operator& input) const {
  const std::vector<int>& inputs = (*flow_)[join].inputs;
  const int own = query_->at(input.parent).children[0] == input.id ? 0 : 1;
  for (const int side : {own, 1 - own}) {
    if (fits(inputs[side], input)) return inputs[side];
  }
  return std::nullopt;
}

std::vector<int> QueryMatch::steps_of(Step step, const Operator& op,
                                      const std::vector<std::string>& keys) const {
  const Words columns = columns_in(keys);
  return best_nodes(nodes_, [&](int id) {
    const Node& node = (*flow_)[id];
    if (node.step != step) return 0;
    // Spark joins the tables of a subquery, and drops the branches of a union that a filter rules
    // out.
    const bool is_exact = fits(id, op);
    const bool may_differ = node.block >= 0 && (step == Step::kAggregate || step == Step::kWindow);
    // It also moves a semi or anti join below a repartition.
    const bool has_moved = step == Step::kRepartition && node.block < 0 && covers(id, op);
    if (!is_exact && !has_moved && !(may_differ && covers(id, op))) return 0;
    const int fit = is_exact ? 1 : 0;
    if (!columns.empty() && std::ranges::includes(node.words, columns)) return 4 + fit;
    // distinct() names no column, and totals no key.
    if (columns.empty() && step == Step::kAggregate && node.block >= 0) {
      const Clauses& sql = flow_->blocks[node.block].sql;
      return (sql.group.size() == 0 && !sql.is_distinct ? 3 : 1) + fit;
    }
    return columns.empty() || (step == Step::kAggregate && node.words.empty()) ? 1 + fit : 0;
  });
}

std::vector<int> QueryMatch::callers_of(const Operator& op) const {
  const plan::PythonUdf* udf = query_->python_udf(op);
  return best_nodes(nodes_, [&](int id) {
    const auto is_called = [&](const std::string& name) {
      return (*flow_)[id].words.contains(lowercase(name));
    };
    return udf != nullptr && (*flow_)[id].step != Step::kEscape &&
                   std::ranges::any_of(udf->names, is_called)
               ? 1
               : 0;
  });
}

std::vector<int> QueryMatch::candidates_of(const Operator& op) const {
  using enum Kind;
  const plan::Exchange* exchange = query_->exchange(op);
  switch (query_->kind(op)) {
    case kScan:
      return reads_of(op);
    case kJoin: {
      const std::vector<int> by_tables = joins_of(op);
      const SqlJoins in_sql = sql_joins_of(*this, op);
      const bool in_code = !by_tables.empty() && (*flow_)[by_tables.front()].block < 0;
      return in_sql.nodes.empty() || (in_code && !in_sql.is_exact) ? by_tables : in_sql.nodes;
    }
    case kExpand:
      if (const Operator* above = query_->above(op, {kProject, kSort})) return nodes_of(*above);
      return {};
    case kPython:
      return callers_of(op);
    case kWrite:
      return {action_};
    case kAggregate: {
      const plan::Aggregate& aggregate = *query_->aggregate(op);
      std::vector<std::string> named = aggregate.keys;
      named.insert(named.end(), aggregate.functions.begin(), aggregate.functions.end());
      std::vector<int> found = steps_of(Step::kAggregate, op, named);
      if (found.empty()) found = steps_of(Step::kAggregate, op, aggregate.keys);
      // The distinct rows of a UNION.
      if (found.empty() && aggregate.functions.empty()) found = steps_of(Step::kUnion, op, {});
      return found;
    }
    case kWindow: {
      std::vector<std::string> keys = query_->window(op)->partition_keys;
      std::ranges::copy(query_->window(op)->order_keys, std::back_inserter(keys));
      return steps_of(Step::kWindow, op, keys);
    }
    case kGenerate:
      return steps_of(Step::kGenerate, op, {});
    case kUnion:
      return steps_of(Step::kUnion, op, {});
    case kLimit:
      return steps_of(Step::kLimit, op, {});
    case kCoalesce:
      return steps_of(Step::kCoalesce, op, {});
    case kCacheScan:
      return steps_of(Step::kCache, op, {});
    case kSort:
      if (query_->sort(op)->global) return steps_of(Step::kSort, op, query_->sort(op)->keys);
      break;
    case kShuffle:
      if (exchange->requested()) return steps_of(Step::kRepartition, op, exchange->keys);
      if (exchange->partitioning == "range") return steps_of(Step::kSort, op, exchange->keys);
      break;
    case kBroadcast:
    case kShuffleRead:
    case kWrapper:
    case kReuse:
      break;
    default:
      return {};
  }
  // Spark added this step for the one above it.
  const Operator* above = query_->above(op, {kSort, kShuffleRead, kBroadcast});
  return above != nullptr ? nodes_of(*above) : std::vector<int>();
}

std::vector<int> QueryMatch::shared_nodes_of(const Operator& op) const {
  const auto plan_has = [&](Kind kind) {
    return !plan::find_below(query_->plan(), op, kind).empty();
  };
  std::vector<int> found = best_nodes(nodes_, [&](int id) {
    const Step own = (*flow_)[id].step;
    if (own == Step::kUse || count_users(*flow_, id) < 2 || !fits(id, op)) return 0;
    const std::vector<int> below = flow_->below(id, false);
    const bool same_steps = std::ranges::all_of(kLastingSteps, [&](const auto& lasting) {
      return has_step(*flow_, below, lasting.first) == plan_has(lasting.second);
    });
    return same_steps && has_step(*flow_, below, Step::kAggregate) == plan_has(Kind::kAggregate)
               ? 1
               : 0;
  });
  if (!found.empty()) return found;
  // In SQL, a step of a SELECT is shared with the rest of that SELECT.
  const std::vector<int> steps = nodes_of(query_->below(op, {Kind::kFilter, Kind::kProject}));
  if (steps.size() != 1 || (*flow_)[steps[0]].block < 0) return {};
  int node = steps[0];
  while ((*flow_)[node].consumers.size() == 1 && count_users(*flow_, node) < 2) {
    node = (*flow_)[node].consumers[0];
  }
  return count_users(*flow_, node) < 2 ? std::vector<int>() : std::vector{node};
}

}  // namespace afterglow::source
