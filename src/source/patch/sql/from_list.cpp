#include "patch/sql/from_list.h"

#include <algorithm>

#include "afterglow/base/text.h"
#include "read/readers.h"

namespace afterglow::source {
namespace {

int position_in(const std::vector<int>& order, int item) {
  return static_cast<int>(std::ranges::find(order, item) - order.begin());
}

/// The position of the join that takes a term of ON: its own, unless it uses a later relation.
int join_of_term(const SqlTerm& term, const std::vector<int>& order) {
  int home = std::max(1, position_in(order, term.on));
  for (int item = 0; item < std::ssize(order); ++item) {
    if (term.items.contains(item) || (!term.is_resolved && item < term.on)) {
      home = std::max(home, position_in(order, item));
    }
  }
  return home;
}

/// What follows the token on its line, past a comma, if that is a comment or nothing.
std::optional<Span> end_of_line(const SqlEditor& editor, int at) {
  Span rest = editor.span_of({at, editor.tokens()[at + 1].is(",") ? at + 2 : at + 1});
  const std::string& text = editor.flow().file(rest).text;
  rest = {rest.file, rest.end, std::min(text.find_first_of("\r\n", rest.end), text.size())};
  const std::string_view found = trim(editor.flow().text(rest));
  return found.empty() || found.starts_with("--") ? std::optional(rest) : std::nullopt;
}

/// A comment at the end of a relation's line goes with it.
void move_comments(SqlEditor& editor, const std::vector<int>& order) {
  Edits edits;
  for (int at = 0; at < std::ssize(order); ++at) {
    if (order[at] == at) continue;
    const std::optional<Span> here = end_of_line(editor, editor.sql().items[at].all.end - 1);
    const std::optional<Span> there =
        end_of_line(editor, editor.sql().items[order[at]].all.end - 1);
    if (!here || !there) return;
    const std::string_view comment = editor.flow().text(*there);
    if (comment != editor.flow().text(*here)) edits.push_back({*here, std::string(comment)});
  }
  for (Edit& edit : edits) editor.add(std::move(edit));
}

/// The text of the relation that comes to this position, with its JOIN and its condition.
std::string joined_text(SqlEditor& editor, const std::vector<int>& order, int position) {
  const FromItem& item = editor.sql().items[order[position]];
  std::vector<const SqlTerm*> terms;
  bool is_unchanged = position > 0 && order[position] > 0;
  for (const SqlTerm& term : editor.select().terms) {
    if (term.on < 0) continue;
    const bool comes_here = join_of_term(term, order) == position;
    if (comes_here) terms.push_back(&term);
    is_unchanged = is_unchanged && comes_here == (term.on == order[position]);
  }
  if (is_unchanged) return editor.take(item.all);
  if (!item.is_inner() || item.is_using ||
      editor.has_comment({item.relation.end - 1, item.all.end}) ||
      editor.has_comment({item.all.begin, item.relation.begin + 1})) {
    throw Refusal(
        "The join at {} cannot be moved, because it is not an inner join, or has USING or a "
        "comment.",
        editor.flow().place(editor.span_of(item.relation)));
  }
  std::string relation = editor.take(item.relation);
  if (position == 0) return relation;
  std::vector<std::string> tests;
  for (const SqlTerm* term : terms) {
    const bool has_or = editor.tokens().has(term->range, {"or"});
    const std::string text = editor.take(term->range);
    tests.push_back(has_or && terms.size() > 1 ? "(" + text + ")" : text);
  }
  return tests.empty()
             ? editor.words("JOIN {}", relation)
             : editor.words("JOIN {} ON {}", relation, join(tests, editor.words(" AND ")));
}

}  // namespace

void spell_out_stars(SqlEditor& editor) {
  const Clauses& sql = editor.sql();
  for (const Output& output : sql.outputs) {
    if (!output.is_star || !editor.tokens()[output.all.begin].is("*")) continue;
    std::vector<std::string> stars;
    for (const FromItem& item : sql.items) {
      const std::string& alias = editor.flow()[item.node].alias;
      if (alias.empty() || item.is_using || output.all.size() > 1) {
        throw Refusal(
            "After the patch, the * in the SELECT at {} would return different columns or another "
            "order. List the columns instead.",
            editor.place());
      }
      if (!item.is_semi_or_anti()) stars.push_back(alias + ".*");
    }
    editor.replace(output.all, join(stars, ", "));
  }
}

void reorder_from(SqlEditor& editor, const std::vector<int>& order) {
  if (std::ranges::is_sorted(order)) return;
  const Clauses& sql = editor.sql();
  if (!sql.is_plain || editor.select().has_join(JoinKind::kOuter) ||
      calls_random(editor.tokens(), sql.from)) {
    throw Refusal("Reordering the joins of the SELECT at {} could change its result.",
                  editor.place());
  }
  spell_out_stars(editor);
  const bool has_joins = std::ranges::any_of(
      sql.items, [](const FromItem& item) { return item.join_kind != JoinKind::kComma; });
  std::vector<std::pair<Range, std::string>> texts;
  for (int at = 0; at < std::ssize(order); ++at) {
    const FromItem& slot = sql.items[at];
    if (has_joins) {
      const bool touches = editor.tokens()[slot.all.begin].is(",");
      const std::string text = joined_text(editor, order, at);
      texts.emplace_back(slot.all, touches && !text.starts_with(',') ? " " + text : text);
    } else if (order[at] != at) {
      texts.emplace_back(slot.relation, editor.take(sql.items[order[at]].relation));
    }
  }
  for (const auto& [range, text] : texts) editor.overwrite(range, text);
  move_comments(editor, order);
  editor.reshape();
}

DerivedTable::DerivedTable(SqlEditor& editor, std::set<int> items, const std::string& wanted_alias)
    : editor_(&editor), items_(std::move(items)) {
  const ResolvedSelect& select = editor.select();
  const Clauses& sql = editor.sql();
  const int first = *items_.begin();
  if (!sql.is_plain || select.has_star() || calls_random(editor.tokens(), sql.all)) {
    throw Refusal(
        "The SELECT at {} has a *, a random function, or a FROM clause with more than simple "
        "joins.",
        editor.place());
  }
  if (items_.size() == 1) alias_ = editor.flow()[sql.items[first].node].alias;
  if (alias_.empty()) alias_ = editor.new_name(wanted_alias);
  for (int item = 0; item < std::ssize(sql.items); ++item) order_.push_back(item);
  if (items_.size() > 1 && items_.size() < sql.items.size()) {
    order_ = select.order;
    std::stable_partition(order_.begin(), order_.end(),
                          [&](int item) { return items_.contains(item); });
  }
  const bool is_whole = items_.size() == sql.items.size();
  const bool is_outer_side =
      select.has_join(JoinKind::kOuter) || (items_.size() == 1 && !sql.items[first].is_inner());
  for (const SqlTerm& term : select.terms) {
    if (term.on < 0 && (is_whole || (!is_outer_side && term.is_within(items_))))
      moved_.push_back(&term);
    if (!is_inside(term)) continue;
    if (!term.is_resolved && sql.outer >= 0) {
      throw Refusal(
          "The SELECT at {} is a correlated subquery, which this rewrite does not support.",
          editor.place());
    }
    set_aside(term.range);
  }
}

bool DerivedTable::is_inside(const SqlTerm& term) const {
  if (term.on < 0) return std::ranges::count(moved_, &term) > 0;
  return items_.size() > 1 && join_of_term(term, order_) < std::ssize(items_);
}

bool DerivedTable::can_compute(Range range) const {
  return std::ranges::all_of(editor_->select().uses_in(range), [&](const ColumnUse& use) {
    return use.item >= 0 ? items_.contains(use.item)
                         : items_.size() == editor_->sql().items.size() && editor_->sql().outer < 0;
  });
}

/// Unless it `keeps_name`, it gets one that nothing else has.
const DerivedTable::Column& DerivedTable::column(Column wanted, bool keeps_name) {
  const auto known = std::ranges::find(columns_, wanted.spelling, &Column::spelling);
  if (known != columns_.end()) return *known;
  if (!keeps_name) wanted.name = editor_->new_name(wanted.name);
  return columns_.emplace_back(std::move(wanted));
}

void DerivedTable::give(Range range, const std::string& value, const std::string& wanted_name) {
  rewrite(range, column({spelling_of(editor_->tokens(), range), value, wanted_name}).name);
}

std::string DerivedTable::add_total(const std::string& value, const std::string& wanted_name) {
  return column({value, value, wanted_name, false}).name;
}

void DerivedTable::rewrite(Range range, const std::string& text) {
  editor_->rewrite_value(range, text);
  set_aside(range);
}

void DerivedTable::give_used_columns() {
  const ResolvedSelect& select = editor_->select();
  std::vector<ColumnUse> used;
  for (const ColumnUse& use : select.uses) {
    if (std::ranges::any_of(set_aside_, [&](Range range) { return range.holds(use.range); }))
      continue;
    if (use.item < 0) {
      throw Refusal(
          "The plan does not show which table has the column {}, in the SELECT at {}. Put the "
          "table's alias before it.",
          editor_->copy(use.range), editor_->place());
    }
    if (items_.contains(use.item)) used.push_back(use);
  }
  for (const ColumnUse& use : used) {
    const bool is_qualified = use.range.size() > 1;
    // A bare name can be of one relation only, so it keeps that name.
    const bool is_shared = std::ranges::any_of(used, [&](const ColumnUse& other) {
      return other.name == use.name && other.item != use.item;
    });
    const Node& relation = editor_->flow()[select.sql->items[use.item].node];
    if (is_shared && !is_qualified) {
      throw Refusal(
          "More than one table of the SELECT at {} has a column called {}. Put the table's alias "
          "before it.",
          editor_->place(), use.name);
    }
    const std::string name =
        column({fmt::format("{} {}", use.item, use.name), editor_->copy(use.range),
                is_shared ? fmt::format("{}_{}", qualifier_of(relation), use.name)
                          : editor_->copy({use.range.end - 1, use.range.end})},
               !is_shared)
            .name;
    if (!is_qualified || alias_ == relation.alias) continue;
    // ORDER BY can always name a column of the result, but not always one below it.
    const std::vector<Output>& outputs = select.sql->outputs;
    const auto output = std::ranges::find_if(outputs, [&](const Output& one) {
      const ColumnUse* own = select.column_at(one.value);
      return own != nullptr && own->item == use.item && own->name == use.name &&
             std::ranges::count(outputs, one.name, &Output::name) == 1;
    });
    const bool sorts =
        select.sql->tail.holds(use.range) && !use.is_nested && output != outputs.end();
    rewrite(use.range,
            sorts ? editor_->copy({output->all.end - 1, output->all.end}) : alias_ + "." + name);
  }
}

std::string DerivedTable::finish(Rows rows, const std::string& hints) {
  SqlEditor& editor = *editor_;
  const Clauses& sql = editor.sql();
  give_used_columns();
  std::stable_partition(columns_.begin(), columns_.end(),
                        [](const Column& column) { return column.is_key; });
  std::vector<std::string> keys;
  std::vector<std::string> listed;
  for (const Column& column : columns_) {
    if (column.is_key) keys.push_back(column.value);
    const bool is_named = column.value == column.name || column.value.ends_with("." + column.name);
    listed.push_back(is_named && !contains(column.value, " ")
                         ? column.value
                         : editor.words("{} AS {}", column.value, column.name));
  }
  // Totals without a key would give a row even of no rows.
  if (keys.empty())
    throw Refusal("The SELECT at {} uses no column of these tables that the patch could group by.",
                  editor.place());

  const bool is_single = items_.size() == 1;
  const Range body = is_single ? sql.items[*items_.begin()].relation
                               : Range{sql.from.begin + 1, sql.items[items_.size() - 1].all.end};
  const std::string line = editor.newline_below(body.begin, 1);
  const std::string wrap = editor.newline_below(body.begin, 8);
  std::string list;
  for (std::size_t i = 0, width = 0; i < listed.size(); ++i) {
    constexpr std::size_t kListWidth = 80;
    const bool breaks = i > 0 && width + listed[i].size() > kListWidth;
    width = (breaks ? 0 : width) + listed[i].size() + 2;
    list += (i == 0 ? "" : breaks ? "," + wrap : ", ") + listed[i];
  }
  editor.insert_before(
      body.begin,
      editor.words("(SELECT {}{}{}{}FROM ", hints.empty() ? "" : "/*+ " + hints + " */ ",
                   rows == Rows::kDistinct ? editor.words("DISTINCT ") : "", list, line));
  std::string end;
  const bool keeps_where = items_.size() == sql.items.size();
  if (!keeps_where && !moved_.empty()) {
    std::vector<std::string> tests;
    for (const SqlTerm* term : moved_) tests.push_back(as_conjunct(editor, *term));
    end = editor.words("{}WHERE {}", line, join(tests, editor.words("{}  AND ", line)));
    editor.replace_terms(moved_);
  }
  if (rows == Rows::kGrouped) end += editor.words("{}GROUP BY {}", line, join(keys, ", "));
  editor.insert_after((keeps_where ? sql.where.end : body.end) - 1, end + ") " + alias_);
  reorder_from(editor, order_);
  editor.reshape();
  return alias_;
}

}  // namespace afterglow::source
