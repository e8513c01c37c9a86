#include "match/selects.h"

#include <algorithm>

#include "afterglow/base/text.h"
#include "read/readers.h"

namespace afterglow::source {
namespace {

std::vector<AggregateCall> aggregates_in(const Clauses& sql) {
  const Tokens& tokens = *sql.tokens;
  std::vector<AggregateCall> calls;
  for (const Range range : {sql.list, Range{sql.group.end, sql.all.end}, sql.tail}) {
    for (int at = range.begin; at < range.end;) {
      int end = tokens.next(at + 1);
      if (tokens[end].is("filter") && tokens[end + 1].is("(")) end = tokens.next(end + 1);
      if (!is_aggregate_function(tokens[at]) || !tokens[at + 1].is("(") || tokens[end].is("over") ||
          (tokens[end + 1].is("nulls") && tokens[end + 2].is("over"))) {
        at = sql.subqueries.contains(at) ? tokens.next(at) : at + 1;
        continue;
      }
      AggregateCall& call = calls.emplace_back(AggregateCall{
          {at, end}, tokens[at].text, tokens.inside(at + 1), tokens[at + 2].is("distinct")});
      if (call.is_distinct) ++call.argument.begin;
      at = end;
    }
  }
  return calls;
}

void add_terms(ResolvedSelect& select, Range range, int on) {
  const Tokens& tokens = select.tokens();
  range = tokens.without_brackets(range);
  for (const Range part : sql_conjuncts(tokens, range)) {
    SqlTerm term{part, on};
    for (const ColumnUse& use : select.uses_in(part)) {
      if (use.item >= 0) term.items.insert(use.item);
      term.is_resolved = term.is_resolved && use.item >= 0;
    }
    const Range bare = tokens.without_brackets(part);
    const int equals = tokens.find(bare, {"=", "=="});
    const ColumnUse* left = select.column_at({bare.begin, equals});
    const ColumnUse* right = select.column_at({equals + 1, bare.end});
    if (left != nullptr && right != nullptr) term.equated = {*left, *right};
    select.terms.push_back(std::move(term));
  }
}

void add_using_terms(ResolvedSelect& select, int item) {
  for (const Range key : select.tokens().split(select.sql->items[item].on, {","})) {
    const std::string& name = select.tokens()[key.begin].text;
    int owner = 0;
    while (item > 1 && owner < item && !select.columns[owner].contains(name)) ++owner;
    SqlTerm term{key, item, {owner, item}, owner < item};
    term.equated = {{key, name, owner < item ? owner : -1}, {key, name, item}};
    select.uses.insert(select.uses.end(), term.equated.begin(), term.equated.end());
    select.terms.push_back(std::move(term));
  }
}

/// Spark's ReorderJoin: of a run of inner joins, the next is the first that a term links to the
/// relations so far.
std::vector<int> join_order(const ResolvedSelect& select) {
  const std::vector<FromItem>& items = select.sql->items;
  std::vector<int> order;
  std::set<int> joined;
  for (int first = 0; first < std::ssize(items);) {
    const auto is_linked = [&](int item) {
      std::set<int> with = joined;
      with.insert(item);
      return std::ranges::any_of(select.terms, [&](const SqlTerm& term) {
        return term.items.size() > 1 && term.items.contains(item) &&
               std::ranges::includes(with, term.items);
      });
    };
    int next = first;
    for (int item = first; first > 0 && item < std::ssize(items) && items[item].is_inner();
         ++item) {
      if (joined.contains(item) || !is_linked(item)) continue;
      next = item;
      break;
    }
    order.push_back(next);
    joined.insert(next);
    while (joined.contains(first)) ++first;
  }
  return order;
}

/// A template that stands where only a value can.
bool is_value_template(const Tokens& tokens, int at) {
  return tokens[at - 1].is_any({"=", "<", "<=", ">", ">=", "<>", "!=", "between", "date",
                                "timestamp", "interval", "limit", "like"}) ||
         (tokens[at - 1].is("(") && tokens[at - 2].is("in")) ||
         (tokens[at - 1].is("and") && tokens[at - 3].is("between"));
}

}  // namespace

bool SqlTerm::is_within(const std::set<int>& some) const {
  return is_resolved && !items.empty() && std::ranges::includes(some, items);
}

std::vector<ColumnUse> ResolvedSelect::uses_in(Range range) const {
  std::vector<ColumnUse> found;
  std::ranges::copy_if(uses, std::back_inserter(found),
                       [&](const ColumnUse& use) { return range.holds(use.range); });
  return found;
}

const ColumnUse* ResolvedSelect::column_at(Range range) const {
  const auto found = std::ranges::find(uses, tokens().without_brackets(range), &ColumnUse::range);
  return found != uses.end() && !found->name.empty() ? &*found : nullptr;
}

bool ResolvedSelect::filters_rows(const SqlTerm& term) const {
  return !has_join(JoinKind::kOuter) && (term.on < 0 || sql->items[term.on].is_inner() ||
                                         sql->items[term.on].join_kind == JoinKind::kSemi);
}

bool ResolvedSelect::is_resolved() const {
  return std::ranges::all_of(uses, [](const ColumnUse& use) { return use.item >= 0; });
}

bool ResolvedSelect::has_star() const {
  return std::ranges::any_of(sql->outputs, &Output::is_star);
}

bool ResolvedSelect::has_star_for(std::string_view qualifier) const {
  return std::ranges::any_of(sql->outputs, [&](const Output& output) {
    const Token& first = tokens()[output.all.begin];
    return output.is_star && (first.is("*") || first.text == qualifier);
  });
}

bool ResolvedSelect::has_grouping_sets() const {
  const Words grouping = words_of(tokens(), sql->group);
  return grouping.contains("rollup") || grouping.contains("cube") || grouping.contains("sets");
}

bool ResolvedSelect::is_in_unnamed_output(Range range) const {
  return std::ranges::any_of(sql->outputs, [&](const Output& output) {
    return output.all.holds(range) && output.name.empty();
  });
}

bool ResolvedSelect::has_join(JoinKind join_kind) const {
  return std::ranges::count(sql->items, join_kind, &FromItem::join_kind) > 0;
}

int ResolvedSelect::position_of(int item) const {
  return static_cast<int>(std::ranges::find(order, item) - order.begin());
}

const Words& Selects::columns_of(int id) {
  if (const auto known = columns_.find(id); known != columns_.end()) return known->second;
  const Node& node = (*flow_)[id];
  Words names;
  const auto add = [&](const Words& more) { names.insert(more.begin(), more.end()); };
  if (node.step == Step::kUse && !node.outputs.empty()) {
    add(node.outputs);
  } else if (node.step == Step::kRead) {
    add(tables_[node.name]);
  } else if (node.block < 0) {
    for (const int input : node.inputs) add(columns_of(input));
    std::ranges::copy_if(node.words, std::inserter(names, names.end()),
                         [&](const std::string& word) { return planned_.contains(word); });
  } else if (const Clauses& sql = flow_->blocks[node.block].sql; sql.top == id) {
    for (const Output& output : sql.outputs) {
      names.insert(output.name);
      const Token& first = (*sql.tokens)[output.all.begin];
      for (const FromItem& item : sql.items) {
        if (output.is_star && !item.is_semi_or_anti() &&
            (first.is("*") || first.text == qualifier_of((*flow_)[item.node]))) {
          add(columns_of(item.node));
        }
      }
    }
  } else if (!node.inputs.empty()) {
    add(columns_of(node.inputs.front()));
  }
  return columns_[id] = std::move(names);
}

/// `use.range` is its first word, or two with a dot. The second may be a field of a struct.
void Selects::resolve(const ResolvedSelect& select, ColumnUse& use) const {
  const std::vector<FromItem>& items = select.sql->items;
  const std::string& first = select.tokens()[use.range.begin].text;
  std::vector<int> owners;
  for (int i = 0; i < std::ssize(items); ++i) {
    const FromItem& item = items[i];
    if (use.range.size() > 1 && qualifier_of((*flow_)[item.node]) == first) {
      use.item = i;
      return;
    }
    const bool is_hidden =
        (item.is_semi_or_anti() && !item.on.holds(use.range)) ||
        (item.is_using && words_of(select.tokens(), item.on).contains(first) && !owners.empty());
    if (!is_hidden && select.columns[i].contains(first)) owners.push_back(i);
  }
  if (owners.empty() && items.size() == 1 && select.sql->outer < 0 && select.sql->is_plain &&
      planned_.contains(first)) {
    owners.push_back(0);
  }
  if (owners.size() != 1) return;
  use = {{use.range.begin, use.range.begin + 1}, first, owners.front(), use.is_nested};
}

void Selects::add_uses(ResolvedSelect& select, Range range, bool aliases_first) {
  const Clauses& sql = *select.sql;
  const Tokens& tokens = select.tokens();
  for (int at = range.begin; at < range.end; ++at) {
    const Token& token = tokens[at];
    if (sql.subqueries.contains(at)) {
      for (int id = select.id + 1; id < std::ssize(flow_->blocks); ++id) {
        const Clauses& inner = flow_->blocks[id].sql;
        if (inner.tokens != sql.tokens) break;
        if (inner.outer != select.id || !tokens.inside(at).holds(inner.all)) continue;
        for (ColumnUse use : this->at(id).uses) {
          if (use.item >= 0) continue;
          use.is_nested = true;
          resolve(select, use);
          select.uses.push_back(std::move(use));
        }
      }
      at = tokens.next(at) - 1;
    } else if (token.kind == TokenKind::kTemplate && !is_value_template(tokens, at)) {
      select.uses.push_back({{at, at + 1}});
    } else if (token.is_word() && !tokens[at - 1].is_any({".", "as", "over"}) &&
               !tokens[at + 1].is("(") && tokens[at + 1].kind != TokenKind::kString &&
               !tokens[at - 2].is("interval")) {
      const bool has_dot = tokens[at + 1].is(".");
      ColumnUse use{{at, at + (has_dot ? 3 : 1)}, tokens[at + (has_dot ? 2 : 0)].text};
      resolve(select, use);
      const bool is_output =
          !has_dot && std::ranges::any_of(sql.outputs, [&](const Output& output) {
            return output.name == token.text && output.all.end <= at;
          });
      const bool is_aggregated = std::ranges::any_of(
          select.aggregates,
          [&](const AggregateCall& call) { return call.range.holds(use.range); });
      if (use.item >= 0 ? !(is_output && aliases_first && !is_aggregated)
                        : !is_output && !is_keyword(token)) {
        select.uses.push_back(std::move(use));
      }
    }
  }
}

const ResolvedSelect& Selects::at(int block) {
  if (const auto known = selects_.find(block); known != selects_.end()) return known->second;
  const Clauses& sql = flow_->blocks[block].sql;
  ResolvedSelect select{.id = block, .sql = &sql, .aggregates = aggregates_in(sql)};
  for (const FromItem& item : sql.items) select.columns.push_back(columns_of(item.node));
  for (const Output& output : sql.outputs) {
    if (!output.is_star) add_uses(select, output.value, false);
  }
  for (int i = 0; i < std::ssize(sql.items); ++i) {
    if (sql.items[i].is_using) {
      add_using_terms(select, i);
    } else {
      add_uses(select, sql.items[i].on, false);
      add_terms(select, sql.items[i].on, i);
    }
  }
  add_uses(select, {sql.from.end, sql.group.end}, false);
  add_terms(select, {sql.where.begin + 1, sql.where.end}, -1);
  add_uses(select, {sql.group.end, sql.all.end}, true);
  add_uses(select, sql.tail, true);
  select.order = join_order(select);
  return selects_[block] = std::move(select);
}

std::optional<int> select_behind(const Flow& flow, int node) {
  for (;; node = flow[node].inputs.front()) {
    const Node& at = flow[node];
    if (at.block >= 0 && flow.blocks[at.block].sql.top == node) return at.block;
    const bool hands_on = at.step == Step::kSort || at.step == Step::kRepartition ||
                          (at.step == Step::kUse && at.outputs.empty() && at.alternatives.empty());
    if (!hands_on || at.inputs.size() != 1) return std::nullopt;
  }
}

std::optional<int> item_of(const Flow& flow, int node) {
  if (flow[node].block < 0) return std::nullopt;
  const std::vector<FromItem>& items = flow.blocks[flow[node].block].sql.items;
  const auto found = std::ranges::find_if(
      items, [&](const FromItem& item) { return item.node == node || item.join == node; });
  return found != items.end() ? std::optional(static_cast<int>(found - items.begin()))
                              : std::nullopt;
}

std::string qualifier_of(const Node& relation) {
  return lowercase(replace_all(relation.alias, "`", ""));
}

}  // namespace afterglow::source
