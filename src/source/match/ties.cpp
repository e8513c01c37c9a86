// Analytic SQL reads one table in many places, and repeats whole SELECTs with other constants. What
// an operator cannot tell by itself, its place in the plan often can.

#include <algorithm>

#include "afterglow/base/text.h"
#include "match/query_match.h"
#include "match/sql_joins.h"
#include "read/readers.h"

namespace afterglow::source {
namespace {

bool are_one_place(const Flow& flow, const std::vector<int>& nodes) {
  return std::ranges::all_of(nodes, [&](int id) { return flow[id].span == flow[nodes[0]].span; });
}

/// The nodes that may feed one input of a join in SQL; none if that cannot be told.
std::set<int> feeders_of(const QueryMatch& match, int join, bool right) {
  const Flow& flow = match.flow();
  const Node& node = flow[join];
  std::vector<int> tops;
  if (node.block < 0) return {};
  if (right) {
    tops = {node.step == Step::kJoin ? node.inputs[1] : join};
  } else if (const std::optional<int> item = item_of(flow, join)) {
    const ResolvedSelect& select = match.select(node.block);
    for (int at = 0; at < select.position_of(*item); ++at) {
      tops.push_back(select.sql->items[select.order[at]].node);
    }
  } else if (node.verb.empty()) {
    tops = {node.inputs[0]};
  } else {
    for (const FromItem& each : flow.blocks[node.block].sql.items) tops.push_back(each.node);
  }
  std::set<int> feeders;
  for (const int top : tops) {
    for (const int id : flow.below(top)) feeders.insert(id);
  }
  return feeders;
}

/// Whether the node names the operator's functions, and no more keys than it has.
int step_agreement(const QueryMatch& match, const Node& node, const model::Operator& op) {
  std::vector<std::string> functions;
  int agreement = 0;
  if (const plan::Window* window = match.query().window(op)) functions = window->functions;
  if (const plan::Aggregate* aggregate = match.query().aggregate(op)) {
    const Clauses& sql = match.flow().blocks[node.block].sql;
    const Words grouped = words_of(*sql.tokens, sql.group);
    const bool same_keys = sql.tokens->split(sql.group, {","}).size() == aggregate->keys.size() &&
                           std::ranges::includes(grouped, columns_in(aggregate->keys));
    agreement += same_keys ? 1 : 0;
  }
  for (const std::string& function : functions) {
    agreement += node.words.contains(lowercase(function.substr(0, function.find('(')))) ? 1 : 0;
    agreement += std::ranges::includes(node.words, columns_in({function})) ? 1 : 0;
  }
  return agreement;
}

/// Whether the scan lacks a column that the query's last SELECT takes from this read.
bool lacks_a_column(const QueryMatch& match, int read, const plan::Scan& scan) {
  const Flow& flow = match.flow();
  const std::optional<int> item = item_of(flow, read);
  int user = flow.blocks[flow[read].block].sql.top;
  while (user >= 0 && flow[user].step != Step::kUse && flow[user].consumers.size() == 1) {
    user = flow[user].consumers.front();
  }
  // Any other SELECT may have columns that nothing uses.
  if (!item || user != match.action() || scan.truncated.output) return false;
  Words given;
  for (const plan::Attribute& column : scan.output) given.insert(lowercase(column.name));
  return std::ranges::any_of(match.select(flow[read].block).uses, [&](const ColumnUse& use) {
    return use.item == *item && !given.contains(use.name);
  });
}

}  // namespace

std::vector<int> QueryMatch::narrowed(std::vector<int> nodes, const model::Operator& op) const {
  const auto in_sql = [&](int id) { return (*flow_)[id].block >= 0; };
  if (!std::ranges::all_of(nodes, in_sql)) return nodes;
  if (const plan::Scan* scan = query_->scan(op)) {
    const auto is_another = [&](int id) { return lacks_a_column(*this, id, *scan); };
    if (!std::ranges::all_of(nodes, is_another)) std::erase_if(nodes, is_another);
  }
  for (const model::Operator* at = &op; at->parent >= 0 && !are_one_place(*flow_, nodes);
       at = &query_->at(at->parent)) {
    const model::Operator& above = query_->at(at->parent);
    if (query_->kind(*at) == plan::Kind::kSubquery) break;
    const bool is_join = query_->join(above) != nullptr && above.children.size() == 2;
    if (!is_join && query_->aggregate(above) == nullptr) continue;
    std::set<int> feeders;
    for (const int node : nodes_of(above)) {
      if (is_join) {
        feeders.merge(feeders_of(*this, node, above.children[1] == at->id));
      } else {
        for (const int id : flow_->below(node)) feeders.insert(id);
      }
    }
    const auto is_elsewhere = [&](int id) { return !feeders.contains(id); };
    if (!std::ranges::all_of(nodes, is_elsewhere)) std::erase_if(nodes, is_elsewhere);
  }
  if (are_one_place(*flow_, nodes) || query_->join(op) != nullptr) return nodes;
  std::map<std::pair<int, int>, std::vector<int>> by_agreement;
  for (const int id : nodes) {
    const int item = item_of(*flow_, id).value_or(-1);
    by_agreement[{constant_agreement(*this, (*flow_)[id].block, op, item),
                  step_agreement(*this, (*flow_)[id], op)}]
        .push_back(id);
  }
  nodes = by_agreement.rbegin()->second;
  // One operator computes all the functions of a SELECT that share a window.
  const plan::Window* window = query_->window(op);
  const auto is_beside = [&](int id) { return (*flow_)[id].block == (*flow_)[nodes[0]].block; };
  if (window != nullptr && window->functions.size() >= nodes.size() &&
      std::ranges::all_of(nodes, is_beside)) {
    return {std::ranges::min(nodes)};
  }
  return nodes;
}

std::vector<int> QueryMatch::nodes_of(const model::Operator& op) const {
  if (const auto known = nodes_of_.find(op.id); known != nodes_of_.end()) return known->second;
  return nodes_of_[op.id] = narrowed(candidates_of(op), op);
}

}  // namespace afterglow::source
