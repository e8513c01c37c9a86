// Drops a table's rows at its read, with a semi join on the small table that would drop them later.
//
// Only the terms that stand beside the small table are repeated, since a filter that Spark pushed
// in from outside holds for one use of a CTE. With such a filter, the small table is joined first
// instead, and Spark pushes it in as before.

#include <algorithm>
#include <span>

#include "afterglow/base/text.h"
#include "afterglow/plan/conditions.h"
#include "afterglow/plan/key_flow.h"
#include "afterglow/plan/relation.h"
#include "match/filters.h"
#include "patch/sql/editor.h"
#include "patch/sql/from_list.h"
#include "patch/sql/key_search.h"
#include "patch/sql/rewrites.h"
#include "patch/sql/wanted_keys.h"
#include "read/readers.h"

namespace afterglow::source {
namespace {

using model::Operator;

/// Spark moves a test with a subquery below a semi join, but keeps it after another such test.
bool has_subquery_on(const ResolvedSelect& select, int item) {
  return std::ranges::any_of(select.terms, [&](const SqlTerm& term) {
    return term.items == std::set{item} && words_of(select.tokens(), term.range).contains("select");
  });
}

void add_semi_joins(const Target& target, int read, const std::vector<SemiJoin>& semis,
                    Edits& edits) {
  const QueryMatch& match = target.match;
  const Node& table = match.flow()[read];
  SqlEditor editor(match, table.block, edits);
  // Before Spark 3.4, a subquery takes no hint.
  const bool as_exists =
      has_subquery_on(editor.select(), item_of(match.flow(), read).value_or(0)) &&
      target.action.script.version.value_or(400) >= 304;
  const Range relation = editor.sql().items[item_of(match.flow(), read).value_or(0)].relation;
  const std::string alias = table.alias.empty() ? editor.new_name("filtered") : table.alias;
  const std::string line = editor.newline_below(relation.begin, 1);
  std::string joins = table.alias.empty() ? " " + alias : "";
  std::vector<std::string> names;
  for (const SemiJoin& semi : semis) {
    const KeyColumn& small = semi.small();
    const std::string of =
        small.item < 0
            ? ""
            : qualifier_of(match.flow()[match.select(small.block).sql->items[small.item].node]);
    const std::string& name =
        names.emplace_back(editor.new_name((of.empty() ? "wanted" : of) + "_keys"));
    std::vector<std::string> tests;
    for (const auto& [own, key] : semi.keys) {
      tests.push_back(
          fmt::format("{}.{} = {}.{}", alias, plan::sql_name(own), name, plan::sql_name(key.name)));
      require_fits_block(editor.block(), tests.back());
    }
    if (as_exists) {
      joins += editor.words("{}{} EXISTS (SELECT /*+ {}({}) */ 1{}FROM {} {}{}WHERE {})", line,
                            editor.words(names.size() == 1 ? "WHERE" : "  AND"), "BROADCAST", name,
                            editor.newline_below(relation.begin, 15),
                            keys_query(editor, semi, editor.newline_below(relation.begin, 21)),
                            name, editor.newline_below(relation.begin, 15),
                            join(tests, editor.words(" AND ")));
      continue;
    }
    joins +=
        editor.words("{}LEFT SEMI JOIN {} {}{}ON {}", line,
                     keys_query(editor, semi, editor.newline_below(relation.begin, 17)), name,
                     editor.newline_below(relation.begin, 3), join(tests, editor.words(" AND ")));
  }
  const std::string hint = as_exists ? "" : fmt::format("/*+ BROADCAST({}) */ ", join(names, ", "));
  editor.overwrite(relation, editor.words("(SELECT {}* FROM {}{}) {}", hint, editor.take(relation),
                                          joins, alias));
}

/// Whether the small table is in the read's own FROM, and has a filter that stands elsewhere.
bool is_filtered_from_outside(const QueryMatch& match, int read, const SemiJoin& semi) {
  if (semi.small().block != match.flow()[read].block || semi.small().item < 0) return false;
  const ResolvedSelect& select = match.select(semi.small().block);
  const FromItem& small = select.sql->items[semi.small().item];
  // With a hint in it, Spark would not mend a list that starts with another table.
  const bool can_lead = !match.flow().blocks[select.id].hint || select.sql->items[0].node == read;
  return can_lead && small.is_inner() &&
         !std::ranges::includes(own_filter_words(match, semi), semi.tested);
}

/// The order in which the read meets these small relations first; none if it does today.
std::vector<int> order_with_first(const QueryMatch& match, int read,
                                  const std::vector<SemiJoin>& semis) {
  const ResolvedSelect& select = match.select(match.flow()[read].block);
  std::vector<int> order = {item_of(match.flow(), read).value_or(0)};
  const auto add = [&](int item) {
    if (std::ranges::count(order, item) == 0) order.push_back(item);
  };
  for (const SemiJoin& semi : semis) {
    add(semi.small().item);
    for (const int item : small_items(match, semi)) add(item);
  }
  const auto early = std::ssize(order);
  if (std::is_permutation(order.begin(), order.end(), select.order.begin())) return {};
  for (const int item : select.order) add(item);
  const auto is_inner = [&](int item) { return select.sql->items[item].is_inner(); };
  if (!std::all_of(order.begin(), order.begin() + early, is_inner)) {
    throw Refusal(
        "The tables at {} cannot be reordered, because one of the joins is not an inner join.",
        match.flow().place(match.flow()[read].span));
  }
  return order;
}

/// Adds the semi joins of the reads of one SELECT, and gives it at most one new order.
void filter_reads(const Target& target, const std::map<int, std::vector<SemiJoin>>& by_read,
                  int block, Edits& edits) {
  const QueryMatch& match = target.match;
  std::vector<int> order;
  for (const auto& [id, semis] : by_read) {
    const int read = id;
    if (match.flow()[read].block != block) continue;
    std::vector<SemiJoin> joined;
    std::vector<SemiJoin> tested;
    for (const SemiJoin& semi : semis) {
      (order.empty() && is_filtered_from_outside(match, read, semi) ? joined : tested)
          .push_back(semi);
    }
    if (!joined.empty()) order = order_with_first(match, read, joined);
    if (!tested.empty()) add_semi_joins(target, read, tested, edits);
  }
  if (order.empty()) return;
  SqlEditor editor(match, block, edits);
  reorder_from(editor, order);
}

/// The columns of the scan that the printed fix joins on.
Words filtered_keys(const Target& target, const Operator& scan) {
  Words named;
  for (const fix::Input& input : target.action.script.inputs) {
    for (const fix::Statement& statement : target.action.script.statements) {
      const auto* define = std::get_if<fix::Define>(&statement);
      if (define == nullptr || define->name != input.name || input.operator_id != scan.id) continue;
      for (const fix::JoinClause& join : define->branches.front().joins) add_words(named, join.on);
    }
  }
  Words keys;
  for (const plan::Attribute& column : target.match.query().scan(scan)->output) {
    if (named.empty() || named.contains(lowercase(column.name)))
      keys.insert(lowercase(column.name));
  }
  return keys;
}

/// Whether an earlier patch, or the owner, has put this semi join straight after the read.
bool is_semi_joined(const QueryMatch& match, int read, const std::string& column,
                    const Words& tables) {
  const ResolvedSelect& select = match.select(match.flow()[read].block);
  const std::vector<FromItem>& items = select.sql->items;
  for (int i = 1;
       i < std::ssize(items) && items[0].node == read && items[i].join_kind == JoinKind::kSemi;
       ++i) {
    const Words joined = table_names_below(match.flow(), items[i].node);
    if (words_of(select.tokens(), items[i].on).contains(column) &&
        std::ranges::find_first_of(joined, tables) != joined.end()) {
      return true;
    }
  }
  return items.size() == 1 &&
         std::ranges::any_of(select.sql->subqueries, [&](const auto& subquery) {
           const Range inside = select.tokens().inside(subquery.first);
           const Words joined = table_names_below(match.flow(), subquery.second);
           return select.tokens()[subquery.first - 1].is("exists") &&
                  !select.tokens()[subquery.first - 2].is("not") &&
                  words_of(select.tokens(), inside).contains(column) &&
                  std::ranges::includes(joined, tables);
         });
}

Words tested_columns(const facts::Query& query, const Operator& top) {
  Words columns;
  for (const Operator* scan : plan::find_below(query.plan(), top, plan::Kind::kScan)) {
    columns.merge(filtered_columns(query, *scan));
  }
  // A text such as Brand#12 looks like a column.
  std::erase_if(columns, [&](const std::string& name) {
    return std::ranges::none_of(query.all(plan::Kind::kScan), [&](const Operator* scan) {
      return std::ranges::any_of(query.scan(*scan)->output, [&](const plan::Attribute& column) {
        return lowercase(column.name) == name;
      });
    });
  });
  return columns;
}

/// The relations of a FROM that take a node's rows next, in this query.
std::vector<int> relations_above(const QueryMatch& match, int node) {
  const Flow& flow = match.flow();
  std::vector<int> found;
  std::set<int> seen;
  for (std::vector<int> pending = flow[node].consumers; !pending.empty();) {
    const int id = pending.back();
    pending.pop_back();
    if (!seen.insert(id).second || std::ranges::count(match.nodes(), id) == 0) continue;
    if (flow[id].step == Step::kUse && item_of(flow, id)) {
      found.push_back(id);
    } else if (flow[id].verb != "subquery") {
      pending.insert(pending.end(), flow[id].consumers.begin(), flow[id].consumers.end());
    }
  }
  return found;
}

/// Finds where the semi joins of one scan with one small relation can stand.
class SemiJoinPlacer {
 public:
  /// `filters` ends with the one to place. Those before it may narrow its keys.
  SemiJoinPlacer(const Target& target, std::span<const plan::KeyFilter> filters)
      : match_(&target.match),
        small_(filters.back().source),
        keys_(filtered_keys(target, *filters.back().scan)) {
    add_source(filters);
  }

  /// At the relation itself, or else at the uses of the view or CTE that holds it: Spark pushes a
  /// semi join down from there. Returns whether the text proves it anywhere.
  bool place(int relation, std::map<int, std::vector<SemiJoin>>& by_read) {
    if (!tried_.insert(relation).second) return false;
    if (place_at(relation, by_read)) return true;
    bool is_proven = false;
    for (const int above : relations_above(*match_, relation))
      is_proven = place(above, by_read) || is_proven;
    return is_proven;
  }

 private:
  void add_source(std::span<const plan::KeyFilter> filters) {
    tables_.merge(match_->main_tables(*filters.back().source));
    tested_.merge(tested_columns(match_->query(), *filters.back().source));
    for (std::size_t i = 0; i + 1 < filters.size(); ++i) {
      if (plan::narrows(match_->query(), filters[i], filters.back())) {
        add_source(filters.first(i + 1));
      }
    }
  }

  bool place_at(int relation, std::map<int, std::vector<SemiJoin>>& by_read) const {
    const std::optional<int> item = item_of(match_->flow(), relation);
    if (!item) return false;
    const int block = match_->flow()[relation].block;
    bool is_proven = false;
    for (const std::string& column : keys_) {
      const std::optional<KeyColumn> key =
          match_->select(block).columns[*item].contains(column)
              ? find_small_key(*match_, *small_, {block, *item, column})
              : std::nullopt;
      is_proven = is_proven || key.has_value();
      if (!key || is_semi_joined(*match_, relation, column, tables_)) continue;
      std::vector<SemiJoin>& semis = by_read[relation];
      auto semi = std::ranges::find_if(semis, [&](const SemiJoin& known) {
        return known.small().block == key->block && known.small().item == key->item;
      });
      if (semi == semis.end()) semi = semis.insert(semi, {{}, tables_, tested_});
      if (std::ranges::count(semi->keys, std::pair(column, *key)) == 0)
        semi->keys.emplace_back(column, *key);
    }
    return is_proven;
  }

  const QueryMatch* match_;
  const Operator* small_;
  Words tables_;
  Words keys_;
  Words tested_;
  std::set<int> tried_;
};

Edits filter_all(const Target& target, const std::map<int, std::vector<SemiJoin>>& by_read) {
  std::set<int, std::greater<>> blocks;
  for (const auto& [read, semis] : by_read) blocks.insert(target.flow()[read].block);
  Edits edits;
  for (const int block : blocks) filter_reads(target, by_read, block, edits);
  return edits;
}

}  // namespace

Edits edit_early_filter_in_sql(const Target& target) {
  const QueryMatch& match = target.match;
  const Flow& flow = target.flow();
  const facts::Query& query = match.query();
  const std::vector<plan::KeyFilter> filters =
      plan::key_filters(query, target.ops("operator"), target.ops("join"), target.ops("source"));
  std::map<int, std::vector<SemiJoin>> by_read;
  Edits edits;
  Attempts attempts;
  for (std::size_t i = 0; i < filters.size(); ++i) {
    const Operator& small = *filters[i].source;
    const std::vector<int> reads = match.nodes_of(*filters[i].scan);
    if (reads.empty()) attempts.run([&] { target.only(reads); });
    for (const int read : reads) {
      attempts.run([&] {
        std::map<int, std::vector<SemiJoin>> wanted = by_read;
        if (!SemiJoinPlacer(target, std::span(filters).first(i + 1)).place(read, wanted)) {
          if (relations_above(match, read).empty()) target.select_of(read);
          throw Refusal(
              "The SQL does not prove that each row of the table at {} must match {}, so an early "
              "filter could change the result.",
              flow.place(flow[read].span), plan::describe_relation(query, small));
        }
        edits = filter_all(target, wanted);
        by_read = std::move(wanted);
      });
    }
  }
  attempts.require_one(target.omissions);
  return edits;
}

}  // namespace afterglow::source
