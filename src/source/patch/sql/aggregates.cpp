// Takes totals, or distinct rows, before a join, a ROLLUP or a CUBE; and a group for a self-join.

#include <algorithm>

#include "afterglow/base/text.h"
#include "patch/sql/editor.h"
#include "patch/sql/from_list.h"
#include "patch/sql/group_keys.h"
#include "patch/sql/key_search.h"
#include "patch/sql/rewrites.h"
#include "patch/sql/split_totals.h"
#include "read/readers.h"

namespace afterglow::source {
namespace {

using model::Operator;

/// A key such as to_date(ts) is computed first, since its column may have a value for each row.
void give_computed_keys(SqlEditor& editor, DerivedTable& table) {
  const ResolvedSelect& select = editor.select();
  std::vector<Range> keys = group_keys_of(select);
  std::ranges::stable_sort(keys, std::greater(), &Range::size);
  std::vector<Range> given;
  for (const Range key : keys) {
    if (select.column_at(key) != nullptr || !table.can_compute(key)) continue;
    for (const Range repeat : repeats_of(select, key)) {
      if (std::ranges::any_of(given, [&](Range other) { return other.holds(repeat); })) continue;
      given.push_back(repeat);
      table.give(repeat, editor.copy(key), "group_key");
    }
  }
}

/// Whether the relations are one derived table with a GROUP BY, as a patch leaves them.
bool is_reduced_already(const QueryMatch& match, int block, const std::set<int>& items) {
  const ResolvedSelect& select = match.select(block);
  const FromItem& item = select.sql->items[*items.begin()];
  const std::optional<int> inner = select_behind(match.flow(), item.node);
  if (items.size() > 1 || !select.tokens()[item.source.begin].is("(") || !inner) return false;
  const Clauses& derived = match.flow().blocks[*inner].sql;
  // The owner's own aggregate may have more keys than this SELECT uses.
  return (derived.is_grouped || derived.is_distinct) &&
         std::ranges::all_of(derived.outputs, [&](const Output& output) {
           return std::ranges::count(select.uses, output.name, &ColumnUse::name) > 0;
         });
}

void require_inner_or_left(const SqlEditor& editor, const std::set<int>& items) {
  const auto only_filters = [&](int item) { return editor.sql().items[item].is_semi_or_anti(); };
  if (editor.select().has_join(JoinKind::kOuter) || std::ranges::all_of(items, only_filters)) {
    throw Refusal(
        "The SELECT at {} has a right, full, semi or anti join that prevents this rewrite.",
        editor.place());
  }
}

Edits take_totals_first(const Target& target, int block, const std::set<int>& items) {
  if (is_reduced_already(target.match, block, items)) return {};
  Edits edits;
  SqlEditor editor(target.match, block, edits);
  if (!editor.sql().is_grouped) {
    throw Refusal("The SELECT at {} has the join, but the aggregation is in another SELECT.",
                  editor.place());
  }
  require_inner_or_left(editor, items);
  DerivedTable table(editor, items, "partial_totals");
  const bool is_outer_side = items.size() == 1 && !editor.sql().items[*items.begin()].is_inner();
  split_totals(editor, table, is_outer_side);
  if (!is_outer_side) give_computed_keys(editor, table);
  table.finish(DerivedTable::Rows::kGrouped);
  return edits;
}

/// The SELECT of the join `operator`, and the relations of its `side`.
std::pair<int, std::set<int>> relations_of_side(const Target& target) {
  const int join = target.only(target.match.nodes_of(target.op()));
  const int block = target.select_of(join);
  const std::optional<int> item = item_of(target.flow(), join);
  if (!item)
    throw Refusal(
        "The join at {} comes from a subquery or a set operation, not from a FROM clause.",
        target.flow().place(target.flow()[join].span));
  const ResolvedSelect& select = target.match.select(block);
  if (argument_of(target.action, "side") == "right") return {block, {*item}};
  return {block, {select.order.begin(), select.order.begin() + select.position_of(*item)}};
}

/// The relations of a SELECT but one table. Throws Refusal unless they are joined without it.
std::set<int> relations_without(const QueryMatch& match, int block, const Operator& table) {
  const ResolvedSelect& select = match.select(block);
  std::set<int> others;
  for (int item = 0; item < std::ssize(select.sql->items); ++item) {
    const FromItem& relation = select.sql->items[item];
    if (!relation.is_inner() ||
        table_names_below(match.flow(), relation.node) != match.main_tables(table)) {
      others.insert(item);
    }
  }
  std::set<int> joined = {others.empty() ? 0 : *others.begin()};
  for (std::size_t known = 0; known < joined.size();) {
    known = joined.size();
    for (const SqlTerm& term : select.terms) {
      const auto is_joined = [&](int item) { return joined.contains(item); };
      if (!term.equated.empty() && term.is_within(others) &&
          std::ranges::any_of(term.items, is_joined)) {
        joined.insert(term.items.begin(), term.items.end());
      }
    }
  }
  if (joined != others || others.size() + 1 != select.sql->items.size() ||
      !std::ranges::all_of(select.sql->items, &FromItem::is_inner)) {
    throw Refusal(
        "In the SELECT at {}, the join of that table cannot be moved after the other joins.",
        match.flow().place(match.flow().blocks[block].select));
  }
  return others;
}

/// A term as it would read for the first of two aliases.
std::string without_qualifiers(const ResolvedSelect& select, const SqlTerm& term) {
  std::string text;
  for (int at = term.range.begin; at < term.range.end; ++at) {
    if (!select.tokens()[at + 1].is(".")) text += spelling_of(select.tokens(), {at, at + 1});
  }
  return text;
}

/// The parts of `FROM t a, t b WHERE a.key = b.key AND a.value <> b.value`.
struct SelfJoin {
  std::vector<ColumnUse> keys;  ///< Of the first relation.
  std::optional<ColumnUse> value;
  std::vector<const SqlTerm*> filters;
};

std::optional<SelfJoin> read_self_join(const ResolvedSelect& select) {
  const Tokens& tokens = select.tokens();
  const std::vector<FromItem>& items = select.sql->items;
  if (items.size() != 2 || !items[1].is_inner() || items[1].is_using || !select.sql->is_plain ||
      select.sql->is_grouped || select.sql->has_window || !select.is_resolved() ||
      calls_random(tokens, select.sql->all) ||
      spelling_of(tokens, items[0].source) != spelling_of(tokens, items[1].source)) {
    return std::nullopt;
  }
  SelfJoin join;
  std::array<std::set<std::string>, 2> filters;
  for (const SqlTerm& term : select.terms) {
    if (term.items.size() == 1) {
      filters.at(*term.items.begin()).insert(without_qualifiers(select, term));
      if (term.items.contains(0)) join.filters.push_back(&term);
      continue;
    }
    const Range bare = tokens.without_brackets(term.range);
    const int symbol = tokens.find(bare, {"=", "==", "<>", "!="});
    const ColumnUse* left = select.column_at({bare.begin, symbol});
    const ColumnUse* right = select.column_at({symbol + 1, bare.end});
    if (left == nullptr || right == nullptr || left->name != right->name) return std::nullopt;
    if (!term.equated.empty()) {
      join.keys.push_back(left->item == 0 ? *left : *right);
    } else if (std::exchange(join.value, left->item == 0 ? *left : *right)) {
      return std::nullopt;
    }
  }
  if (join.keys.empty() || !join.value || filters[0] != filters[1]) return std::nullopt;
  return join;
}

}  // namespace

Edits edit_aggregate_first(const Target& target) {
  const Flow& flow = target.flow();
  const int block = target.select_of(target.only(target.match.nodes_of(target.op())));
  const ResolvedSelect& select = target.match.select(block);
  const bool copies_rows =
      select.has_grouping_sets() ||
      std::ranges::count_if(select.aggregates, &AggregateCall::is_distinct) > 1;
  if (select.order.empty() || !copies_rows) {
    throw Refusal(
        "The SELECT at {} does not match the log. The file may have changed since the run.",
        flow.place(flow.blocks[block].select));
  }
  return take_totals_first(target, block, {select.order.begin(), select.order.end()});
}

Edits edit_pre_aggregate(const Target& target) {
  const auto [block, items] = relations_of_side(target);
  return take_totals_first(target, block, items);
}

Edits edit_join_after_totals(const Target& target) {
  const std::vector<const Operator*> aggregates = target.ops("operator");
  const std::vector<const Operator*> tables = target.ops("tables");
  Edits edits;
  Attempts attempts;
  std::set<int> edited;
  for (std::size_t i = 0; i < std::min(aggregates.size(), tables.size()); ++i) {
    attempts.run([&] {
      const int block = target.select_of(target.only(target.match.nodes_of(*aggregates[i])));
      if (edited.contains(block)) return;
      std::ranges::move(
          take_totals_first(target, block, relations_without(target.match, block, *tables[i])),
          std::back_inserter(edits));
      edited.insert(block);
    });
  }
  attempts.require_one(target.omissions);
  return edits;
}

Edits edit_deduplicate(const Target& target) {
  const auto [block, items] = relations_of_side(target);
  if (is_reduced_already(target.match, block, items)) return {};
  Edits edits;
  SqlEditor editor(target.match, block, edits);
  if (!users_ignore_repeats(target.match, editor.sql().items.back().join)) {
    throw Refusal("Code that reads the SELECT at {} may depend on its duplicate rows.",
                  editor.place());
  }
  DerivedTable(editor, items, "distinct_rows").finish(DerivedTable::Rows::kDistinct);
  return edits;
}

Edits edit_self_join(const Target& target) {
  const int block = target.select_of(target.only(target.match.nodes_of(target.op())));
  Edits edits;
  SqlEditor editor(target.match, block, edits);
  const ResolvedSelect& select = editor.select();
  const Clauses& sql = editor.sql();
  const std::optional<SelfJoin> join = read_self_join(select);
  if (!join || !join->value) {
    throw Refusal(
        "The SELECT at {} is not a simple self-join with equal keys and one <> condition.",
        editor.place());
  }
  const std::string value = editor.copy(join->value->range);
  Words hidden;
  for (const Output& output : sql.outputs) {
    const ColumnUse* use = select.column_at(output.value);
    const auto key =
        std::ranges::find(join->keys, use != nullptr ? use->name : "", &ColumnUse::name);
    if (key != join->keys.end()) {
      if (use->item != 0) editor.replace(output.value, editor.copy(key->range));
      continue;
    }
    if (use == nullptr)
      throw Refusal("The SELECT at {} returns expressions, and this rewrite supports only columns.",
                    editor.place());
    // No user looks at it, but it keeps its place and its type.
    const Node& first = editor.flow()[sql.items[0].node];
    editor.rewrite_value(output.value,
                         fmt::format("{}({}.{})", use->item == 0 ? "min" : "max", first.alias,
                                     editor.copy({use->range.end - 1, use->range.end})));
    hidden.insert(output.name);
  }
  if (sql.tail.size() > 0 || ((!sql.is_distinct || !hidden.empty()) &&
                              !users_ignore_repeats(target.match, sql.top, hidden))) {
    throw Refusal("Code that reads the SELECT at {} may need each pair of rows from the self-join.",
                  editor.place());
  }
  std::vector<std::string> keys;
  std::vector<std::string> tests;
  for (const SqlTerm* term : join->filters) tests.push_back(as_conjunct(editor, *term));
  for (const ColumnUse& key : join->keys) {
    keys.push_back(editor.copy(key.range));
    tests.push_back(editor.words("{} IS NOT NULL", keys.back()));
  }
  const std::string line = editor.newline(sql.from.begin);
  editor.erase({sql.items[1].all.begin, sql.where.end},
               editor.words("{0}WHERE {1}{0}GROUP BY {2}{0}HAVING min({3}) <> max({3})", line,
                            afterglow::join(tests, editor.words(" AND ")),
                            afterglow::join(keys, ", "), value));
  editor.reshape();
  return edits;
}

}  // namespace afterglow::source
