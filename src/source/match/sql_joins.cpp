// Spark joins the relations of one SELECT in a chain, each as the right input of its own join. So a
// join is told by its keys and its right input, then by its neighbours in the chain, which tell
// apart the aliases of one table, and last by the constants, which tell apart similar SELECTs.

#include "match/sql_joins.h"

#include <algorithm>
#include <array>

#include "afterglow/base/text.h"
#include "afterglow/plan/relation.h"
#include "read/readers.h"

namespace afterglow::source {
namespace {

using model::Operator;
using plan::Kind;

constexpr std::initializer_list<Kind> kBetweenJoins = {Kind::kProject,     Kind::kFilter,
                                                       Kind::kSort,        Kind::kShuffle,
                                                       Kind::kShuffleRead, Kind::kBroadcast};

const Operator* join_before(const facts::Query& query, const Operator& op) {
  const Operator& below = query.below(query.at(op.children[0]), kBetweenJoins);
  return query.join(below) != nullptr && below.children.size() == 2 ? &below : nullptr;
}

const Operator* join_after(const facts::Query& query, const Operator& op) {
  const Operator* above = query.above(op, kBetweenJoins);
  return above != nullptr && query.join(*above) != nullptr && above->children.size() == 2 &&
                 query.holds(query.at(above->children[0]), op)
             ? above
             : nullptr;
}

/// 2 if the words have every key of the join, 1 if they have a side of one, else 0.
int key_agreement(const plan::Join& join, const Words& words) {
  std::vector<Words> sides;
  for (const auto* keys : {&join.left_keys, &join.right_keys}) {
    for (const std::string& key : *keys) sides.push_back(columns_in({key}));
  }
  if (sides.empty()) {
    for (const std::string& column : columns_in({join.condition})) sides.push_back({column});
  }
  const auto named = std::ranges::count_if(
      sides, [&](const Words& side) { return std::ranges::includes(words, side); });
  return named == std::ssize(sides) ? 2 : named > 0 ? 1 : 0;
}

/// How well a join of the plan fits the relation at this position of the chain, as key_agreement.
int item_agreement(const QueryMatch& match, const ResolvedSelect& select, int position,
                   const Operator& op) {
  const int index = select.order[position];
  const FromItem& item = select.sql->items[index];
  const plan::Join& join = *match.query().join(op);
  if (is_semi_or_anti(join) != item.is_semi_or_anti() ||
      !match.covers(item.node, match.query().at(op.children[1]))) {
    return 0;
  }
  Words words;
  for (const SqlTerm& term : select.terms) {
    const bool is_last = std::ranges::all_of(
        term.items, [&](int other) { return select.position_of(other) <= position; });
    const bool links = term.items.size() > 1 && term.items.contains(index) && is_last;
    if (links || term.on == index || (term.on < 0 && !term.is_resolved)) {
      words.merge(words_of(select.tokens(), term.range));
    }
  }
  if (join.left_keys.empty() && join.condition.empty()) return words.empty() ? 2 : 1;
  return key_agreement(join, words);
}

/// How many joins on each side of this one agree too, and one more for each end that does.
int chain_agreement(const QueryMatch& match, const ResolvedSelect& select, int position,
                    const Operator& op) {
  const facts::Query& query = match.query();
  int agreeing = 0;
  for (const int step : {-1, 1}) {
    int at = position + step;
    const Operator* last = &op;
    const auto next = [&](const Operator& from) {
      return step < 0 ? join_before(query, from) : join_after(query, from);
    };
    // A join that fits no relation may be that of a subquery.
    for (const Operator* other = next(op); other != nullptr; other = next(*other)) {
      if (at < 1 || at >= std::ssize(select.order) ||
          item_agreement(match, select, at, *other) < 2) {
        continue;
      }
      ++agreeing;
      at += step;
      last = other;
    }
    const bool reaches_first =
        at == 0 && match.covers(select.sql->items[0].node, query.at(last->children[0]));
    if (reaches_first || at == std::ssize(select.order)) ++agreeing;
  }
  return agreeing;
}

const Operator& top_of_chain(const facts::Query& query, const Operator& op) {
  const Operator* top = &op;
  while (const Operator* above = join_after(query, *top)) top = above;
  return *top;
}

/// Keys, neighbours, constants, and how near the numbers of reads are; the first decides.
using JoinScore = std::array<int, 4>;

int read_agreement(const QueryMatch& match, int node, const Operator& op) {
  const auto reads = std::ranges::count_if(
      match.flow().below(node), [&](int id) { return match.flow()[id].step == Step::kRead; });
  const auto scans = std::ssize(plan::find_below(match.query().plan(), op, Kind::kScan));
  return -static_cast<int>(std::abs(reads - scans));
}

JoinScore score_of_item(const QueryMatch& match, int block, int item, const Operator& op) {
  const ResolvedSelect& select = match.select(block);
  const int position = select.position_of(item);
  const int keys = item_agreement(match, select, position, op);
  if (keys == 0) return {};
  const facts::Query& query = match.query();
  int constants = constant_agreement(match, block, query.at(op.children[1]), item) +
                  constant_agreement(match, block, top_of_chain(query, op));
  if (const auto inner = select_behind(match.flow(), select.sql->items[item].node)) {
    constants += std::min(0, constant_agreement(match, *inner, query.at(op.children[1])));
  }
  return {keys, chain_agreement(match, select, position, op), constants,
          read_agreement(match, select.sql->items[item].node, query.at(op.children[1]))};
}

/// IN, EXISTS, INTERSECT, EXCEPT, and a scalar subquery that uses the outer row.
JoinScore score_of_subquery(const QueryMatch& match, int id, const Operator& op) {
  const Flow& flow = match.flow();
  const facts::Query& query = match.query();
  const Node& node = flow[id];
  const plan::Join& join = *query.join(op);
  const Operator& right = query.at(op.children[1]);
  const int rows = node.step == Step::kJoin ? node.inputs[1] : id;
  const std::optional<int> inner = select_behind(flow, rows);
  const bool negated =
      node.verb == "anti" || (node.verb.empty() && !node.words.contains("intersect"));
  const bool same_type =
      node.step == Step::kJoin
          ? join.type == plan::JoinType::kExistence ||
                join.type == (negated ? plan::JoinType::kLeftAnti : plan::JoinType::kLeftSemi)
          : !is_semi_or_anti(join) && inner && !match.select(*inner).is_resolved() &&
                query.aggregate(plan::origin_of(query, right)) != nullptr;
  if (!same_type || !match.covers(rows, right)) return {};
  Words words = node.words;
  if (node.verb.empty()) {
    for (const int input : node.inputs) {
      for (const int below : flow.below(input)) {
        words.insert(flow[below].outputs.begin(), flow[below].outputs.end());
      }
    }
  }
  const int keys = key_agreement(join, words);
  if (keys == 0) return {};
  const Operator& left = query.at(op.children[0]);
  const int sides = node.step == Step::kJoin && match.covers(node.inputs[0], left) ? 1 : 0;
  return {keys, sides + (node.step == Step::kJoin ? 0 : 3),
          (inner ? constant_agreement(match, *inner, right) : 0) +
              constant_agreement(match, node.block, top_of_chain(query, op)),
          read_agreement(match, rows, right)};
}

/// The words of the filters and joins at and below an operator.
Words tested_words(const facts::Query& query, const Operator& top) {
  Words words;
  std::set<int> seen;
  for (std::vector<int> pending = {top.id}; !pending.empty();) {
    const Operator& op = query.at(pending.back());
    pending.pop_back();
    if (!seen.insert(op.id).second) continue;
    if (const plan::Scan* scan = query.scan(op)) {
      add_words(words, plan::display(scan->partition_filters));
      add_words(words, plan::display(scan->data_filters));
      add_words(words, plan::display(scan->pushed_filters));
    } else if (query.filter(op) != nullptr || query.join(op) != nullptr) {
      add_words(words, plan::display(op.text));
    }
    pending.insert(pending.end(), op.children.begin(), op.children.end());
    if (op.reuses) pending.push_back(*op.reuses);
  }
  return words;
}

}  // namespace

bool is_semi_or_anti(const plan::Join& join) {
  using enum plan::JoinType;
  return join.type == kLeftSemi || join.type == kLeftAnti || join.type == kExistence;
}

int constant_agreement(const QueryMatch& match, int block, const Operator& op, int item) {
  constexpr int kMissWeight = 10;
  const ResolvedSelect& select = match.select(block);
  const Words tested = tested_words(match.query(), op);
  int agreement = 0;
  for (const SqlTerm& term : select.terms) {
    if (item >= 0 && !term.is_within({item})) continue;
    const Predicate predicate = read_predicate(select.tokens(), term.range, 0, {});
    for (const Bound& bound : predicate.bounds) {
      const Words parts = words_in(bound.value);
      agreement += std::ranges::includes(tested, parts) ? 1 : predicate.is_plain ? -kMissWeight : 0;
    }
  }
  return agreement;
}

SqlJoins sql_joins_of(const QueryMatch& match, const Operator& op) {
  const Flow& flow = match.flow();
  SqlJoins found;
  JoinScore best = {};
  for (const int id : match.nodes()) {
    const Node& node = flow[id];
    const bool is_scalar =
        node.verb == "subquery" && std::ranges::any_of(node.consumers, [&](int user) {
          return std::ranges::count(flow[user].subqueries, id) > 0;
        });
    if (node.block < 0 || op.children.size() != 2 || (node.step != Step::kJoin && !is_scalar)) {
      continue;
    }
    const std::optional<int> item = item_of(flow, id);
    const JoinScore score =
        item ? score_of_item(match, node.block, *item, op) : score_of_subquery(match, id, op);
    if (score[0] == 0 || (!found.nodes.empty() && score < best)) continue;
    if (score != best) found.nodes.clear();
    found.nodes.push_back(id);
    best = score;
  }
  found.is_exact = best[0] == 2;
  return found;
}

}  // namespace afterglow::source
