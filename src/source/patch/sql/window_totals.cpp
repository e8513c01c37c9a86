// Takes the totals of whole partitions with GROUP BY, in place of a window.

#include <algorithm>

#include "afterglow/base/text.h"
#include "patch/sql/editor.h"
#include "patch/sql/from_list.h"
#include "patch/sql/hints.h"
#include "patch/sql/rewrites.h"
#include "patch/sql/window_calls.h"

namespace afterglow::source {
namespace {

/// Each item of a SELECT's list is a node of its own, so several may fit one operator.
int select_of_window(const Target& target) {
  std::vector<int> nodes = target.match.nodes_of(target.op());
  const auto in_one_select = [&](int a, int b) {
    return target.flow()[a].block == target.flow()[b].block;
  };
  nodes.erase(std::unique(nodes.begin(), nodes.end(), in_one_select), nodes.end());
  return target.select_of(target.only(nodes));
}

/// The calls that the operator computes: totals by bare columns, whose order cannot matter.
std::vector<WindowCall> totals_of(const Target& target, const SqlEditor& editor) {
  const ResolvedSelect& select = editor.select();
  const Words planned = columns_in(target.match.query().window(target.op())->partition_keys);
  std::vector<WindowCall> calls = window_calls_of(select);
  std::erase_if(calls, [&](const WindowCall& call) {
    Words names;
    for (const Range key : call.keys) {
      const ColumnUse* column = select.column_at(key);
      names.insert(column != nullptr && column->item >= 0 ? column->name : "");
    }
    return !call.is_total || names != planned;
  });
  const auto can_move = [&](const WindowCall& call) {
    const auto has_same_key = [&](Range one, Range other) {
      return spelling_of(select.tokens(), one) == spelling_of(select.tokens(), other);
    };
    // A name that FROM does not give may be an alias of this SELECT.
    const auto is_of_from = [](const ColumnUse& use) { return use.item >= 0; };
    return select.sql->list.holds(call.range) && !select.is_in_unnamed_output(call.range) &&
           std::ranges::all_of(select.uses_in(call.range), is_of_from) &&
           is_basic_aggregate(select.tokens()[call.range.begin].text) &&
           std::ranges::is_permutation(call.keys, calls.front().keys, has_same_key);
  };
  if (calls.empty() || !std::ranges::all_of(calls, can_move) || select.sql->is_grouped ||
      !select.sql->is_plain || (select.sql->outer >= 0 && !select.is_resolved()) ||
      calls_random(select.tokens(), select.sql->all)) {
    throw Refusal(
        "The window functions at {} must be sum, count, min, max or avg with an alias, partitioned "
        "by columns, in a simple SELECT.",
        editor.place());
  }
  return calls;
}

}  // namespace

Edits edit_window_to_group(const Target& target) {
  Edits edits;
  SqlEditor editor(target.match, select_of_window(target), edits);
  const ResolvedSelect& select = editor.select();
  const Clauses& sql = editor.sql();
  const std::vector<WindowCall> calls = totals_of(target, editor);
  const std::vector<Range>& keys = calls.front().keys;
  const auto is_of_partition = [&](const ColumnUse& use) {
    const auto holds_it = [&](const WindowCall& call) { return call.range.holds(use.range); };
    const auto names_it = [&](Range key) {
      return select.column_at(key)->item == use.item && select.column_at(key)->name == use.name;
    };
    return Range{sql.from.begin, sql.where.end}.holds(use.range) ||
           std::ranges::any_of(calls, holds_it) ||
           (!use.is_nested && std::ranges::any_of(keys, names_it));
  };
  if (select.has_star() || calls.size() != window_calls_of(select).size() ||
      !std::ranges::all_of(select.uses, is_of_partition) ||
      (!sql.is_distinct && (sql.tail.size() > 0 || !users_ignore_repeats(target.match, sql.top)))) {
    throw Refusal(
        "The SELECT at {} may return more than one row for each window partition, so GROUP BY "
        "cannot replace the window.",
        editor.place());
  }
  for (const WindowCall& call : calls) editor.erase({call.function.end, call.range.end});
  std::vector<std::string> grouping;
  grouping.reserve(keys.size());
  for (const Range key : keys) grouping.push_back(editor.copy(key));
  editor.insert_after(
      sql.where.end - 1,
      editor.words("{}GROUP BY {}", editor.newline(sql.from.begin), join(grouping, ", ")));
  editor.reshape();
  return edits;
}

Edits edit_window_to_join(const Target& target) {
  Edits edits;
  SqlEditor editor(target.match, select_of_window(target), edits);
  const Clauses& sql = editor.sql();
  const std::vector<WindowCall> calls = totals_of(target, editor);
  target.require_own(sql.top);
  const std::string name = editor.new_name(
      editor.copy({calls.front().keys.front().end - 1, calls.front().keys.front().end}) +
      "_totals");
  std::vector<std::string> grouping;
  std::vector<std::string> listed;
  std::vector<std::string> tests;
  const auto add_column = [&](const std::string& value, std::string_view kind) {
    const std::string column = editor.new_name(fmt::format("{}_{}", kind, listed.size() + 1));
    listed.push_back(editor.words("{} AS {}", value, column));
    return name + "." + column;
  };
  for (const Range key : calls.front().keys) {
    grouping.push_back(editor.copy(key));
    tests.push_back(fmt::format("{} <=> {}", grouping.back(), add_column(grouping.back(), "key")));
  }
  for (const WindowCall& call : calls) {
    editor.replace(call.range,
                   add_column(editor.copy(call.function), editor.tokens()[call.range.begin].text));
  }
  spell_out_stars(editor);
  editor.add(add_hint(editor.flow(), editor.select().id, fmt::format("BROADCAST({})", name)));
  const std::string line = editor.newline(sql.from.begin);
  const std::string on = join(tests, editor.words(" AND "));
  // In ANSI SQL, the ON of a JOIN cannot name a relation before a comma.
  if (std::ranges::count(sql.items, JoinKind::kComma, &FromItem::join_kind) > 1) {
    editor.insert_after(sql.from.end - 1, ", " + name);
    editor.replace_terms({}, on);
  } else {
    editor.insert_after(sql.from.end - 1, editor.words("{}JOIN {} ON {}", line, name, on));
  }
  editor.add_common_table(name,
                          editor.words("SELECT {}\n{}{}{}\nGROUP BY {}", join(listed, ",\n       "),
                                       editor.copy(sql.from), sql.where.size() > 0 ? "\n" : "",
                                       editor.copy(sql.where), join(grouping, ", ")),
                          {editor.select().id});
  editor.reshape();
  return edits;
}

}  // namespace afterglow::source
