// Rewrites one join. Those that add a key keep the whole of the old condition, so the key only has
// to be equal for every pair that matches.

#include <algorithm>
#include <cmath>

#include "afterglow/base/text.h"
#include "patch/sql/editor.h"
#include "patch/sql/hints.h"
#include "patch/sql/rewrites.h"
#include "read/readers.h"

namespace afterglow::source {
namespace {

/// The join in FROM that a fix is for.
struct JoinEdit {
  explicit JoinEdit(const Target& target)
      : node(target.only(target.match.nodes_of(target.op()))),
        editor(target.match, target.select_of(node), edits) {
    const std::optional<int> found = item_of(target.flow(), node);
    if (!found || !editor.sql().is_plain || editor.select().has_join(JoinKind::kOuter)) {
      throw Refusal(
          "The join at {} must be in a FROM clause that has only tables and subqueries, and no "
          "right or full join.",
          target.flow().place(target.flow()[node].span));
    }
    index = *found;
  }

  const FromItem& item() const { return editor.sql().items[index]; }
  std::string place() const { return editor.flow().place(editor.flow()[node].span); }
  const std::string& alias_of(int relation) const {
    const std::string& alias = editor.flow()[editor.sql().items[relation].node].alias;
    if (alias.empty())
      throw Refusal("One side of the join at {} has no alias. Give it one.", place());
    return alias;
  }

  /// The terms that decide which rows match.
  std::vector<const SqlTerm*> terms() const {
    if (item().is_using)
      throw Refusal(
          "The patch must add a condition to the join at {}. Write the join with ON instead of "
          "USING.",
          place());
    std::vector<const SqlTerm*> found;
    for (const SqlTerm& term : editor.select().terms) {
      if ((term.on == index || (term.on < 0 && item().is_inner())) && term.is_resolved &&
          term.items.size() > 1 && term.items.contains(index) &&
          editor.tokens().find(term.range, {"or"}) == term.range.end) {
        found.push_back(&term);
      }
    }
    return found;
  }

  bool has_word(std::string_view start) const {
    const Words all = words_of(editor.tokens(), editor.sql().all);
    const auto next = all.lower_bound(start);
    return next != all.end() && next->starts_with(start);
  }

  /// Repeats each row of a relation, once for each value of a new column.
  void copy_rows(int relation, const std::string& values, const std::string& name,
                 const std::string& where) {
    const std::string& alias = alias_of(relation);
    // Copies of a left row that match nothing would stay.
    const bool is_kept =
        relation != index && (!item().is_inner() || !editor.sql().items[relation].is_inner());
    if (editor.select().has_star_for(
            qualifier_of(editor.flow()[editor.sql().items[relation].node])) ||
        is_kept) {
      throw Refusal(
          "The patch would copy rows of one side of the join at {}. That would change the result, "
          "because the SELECT has a * or an outer join.",
          place());
    }
    const Range range = editor.sql().items[relation].relation;
    const std::string line = editor.newline_below(range.begin, 1);
    editor.insert_before(range.begin,
                         editor.words("(SELECT *, explode({}) AS {}{}FROM ", values, name, line));
    editor.insert_after(
        range.end - 1,
        (where.empty() ? "" : editor.words("{}WHERE {}", line, where)) + ") " + alias);
  }

  void add_term(const SqlTerm& after, const std::string& term) {
    editor.insert_after(after.range.end - 1,
                        editor.words("{}AND {}", editor.newline(after.range.begin, 2), term));
    editor.reshape();
  }

  Edits edits;
  int node;
  SqlEditor editor;
  int index = 0;
};

struct RangeTerms {
  Range point;
  Range low;
  Range high;
  const SqlTerm* last = nullptr;
};

/// `point BETWEEN low AND high`, or two comparisons in any spelling.
std::vector<RangeTerms> ranges_in(const JoinEdit& join) {
  const Tokens& tokens = join.editor.tokens();
  std::vector<RangeTerms> ranges;
  std::vector<RangeTerms> halves;
  for (const SqlTerm* term : join.terms()) {
    const Range bare = tokens.without_brackets(term->range);
    const int symbol = tokens.find(bare, {"between", "<", "<=", ">", ">="});
    if (symbol == bare.end || tokens.has(bare, {"not", "or", "case", "is"})) continue;
    const Range left = {bare.begin, symbol};
    const int second = tokens.find({symbol, bare.end}, {"and"});
    if (tokens[symbol].is("between")) {
      ranges.push_back({left, {symbol + 1, second}, {second + 1, bare.end}, term});
    } else if (second == bare.end) {
      const Range right = {symbol + 1, bare.end};
      const bool less = tokens[symbol].text.starts_with('<');
      halves.push_back({{}, less ? left : right, less ? right : left, term});
    }
  }
  for (const RangeTerms& lower : halves) {
    for (const RangeTerms& upper : halves) {
      if (spelling_of(tokens, lower.high) == spelling_of(tokens, upper.low)) {
        ranges.push_back({lower.high, lower.low, upper.high, std::max(lower.last, upper.last)});
      }
    }
  }
  return ranges;
}

std::set<int> items_used_in(const ResolvedSelect& select, Range range) {
  std::set<int> items;
  for (const ColumnUse& use : select.uses_in(range)) items.insert(use.item);
  return items;
}

/// The printed fix's mean length of a range, which tells the columns and their type.
std::string printed_width(const fix::Action& action) {
  for (const fix::Statement& statement : action.script.statements) {
    const auto* define = std::get_if<fix::Define>(&statement);
    if (define == nullptr) continue;
    for (const fix::Named& total : define->branches.front().aggregates) {
      if (total.name == "_width") return total.sql;
    }
  }
  return "";
}

/// The first `a = b` of the join: its column on the `side` of the fix, and the other.
struct HotKey {
  const SqlTerm* term = nullptr;
  ColumnUse hot;
  ColumnUse other;
  std::string row_hash;  ///< Of the other columns of the hot side.
};

HotKey hot_key_of(const Target& target, const JoinEdit& join) {
  const std::vector<const SqlTerm*> terms = join.terms();
  const auto term =
      std::ranges::find_if(terms, [](const SqlTerm* one) { return !one->equated.empty(); });
  if (term == terms.end())
    throw Refusal("The join at {} has no condition of the form column = column.", join.place());
  const bool on_right = argument_of(target.action, "side") == "right";
  const std::size_t hot = ((*term)->equated[0].item == join.index) == on_right ? 0 : 1;
  HotKey key{*term, (*term)->equated[hot], (*term)->equated[1 - hot]};
  Words printed;
  for (const model::Operator* scan : target.match.query().all(plan::Kind::kScan)) {
    for (const plan::SchemaField& field : target.match.query().scan(*scan)->read_schema) {
      if (!contains(field.type, "<")) printed.insert(lowercase(field.name));
    }
  }
  std::vector<std::string> columns;
  for (const ColumnUse& use : join.editor.select().uses) {
    if (use.item == key.hot.item && use.name != key.hot.name && printed.erase(use.name) > 0) {
      columns.push_back(fmt::format("{}.{}", join.alias_of(use.item), plan::sql_name(use.name)));
    }
  }
  if (columns.empty())
    throw Refusal(
        "The skewed side of the join at {} has no other column by which its rows could be spread "
        "over tasks.",
        join.place());
  key.row_hash = fmt::format("hash({})", afterglow::join(columns, ", "));
  return key;
}

}  // namespace

Edits edit_remove_join(const Target& target) {
  JoinEdit join(target);
  const ResolvedSelect& select = join.editor.select();
  const Range all = join.item().all;
  const bool is_used = std::ranges::any_of(select.uses, [&](const ColumnUse& use) {
    return (use.item == join.index || use.item < 0) && !all.holds(use.range);
  });
  if (join.item().join_kind != JoinKind::kLeft || is_used ||
      select.has_star_for(qualifier_of(target.flow()[join.item().node])) ||
      (join.item().is_using && select.has_star())) {
    throw Refusal(
        "The SELECT at {} may use a column of the joined table, so the join cannot be removed.",
        join.editor.place());
  }
  join.editor.erase(all);
  join.editor.reshape();
  return std::move(join.edits);
}

Edits edit_not_in(const Target& target) {
  const int node = target.only(target.match.nodes_of(target.op()));
  Edits edits;
  SqlEditor editor(target.match, target.select_of(node), edits);
  const Tokens& tokens = editor.tokens();
  const auto term = std::ranges::find_if(editor.select().terms, [&](const SqlTerm& one) {
    return editor.span_of(one.range) == target.flow()[node].span;
  });
  const Range range = term != editor.select().terms.end() ? term->range : Range();
  if (tokens[range.begin].is("not") && tokens[range.begin + 1].is("exists")) return {};
  const int word = tokens.find(range, {"not", "or"});
  if (word == range.begin || !tokens[word].is("not") || !tokens[word + 1].is("in") ||
      tokens.next(word + 2) != range.end) {
    throw Refusal("The condition at {} is not a simple NOT IN (subquery).",
                  target.flow().place(target.flow()[node].span));
  }
  // The subquery's columns get new names, so that they cannot hide those of the outer query.
  const std::string alias = editor.new_name("listed");
  std::vector<std::string> names;
  std::vector<std::string> tests;
  for (const Range key : tokens.split(tokens.without_brackets({range.begin, word}), {","})) {
    names.push_back(editor.new_name("listed_key"));
    tests.push_back(fmt::format("{} = {}", editor.copy(key), names.back()));
  }
  editor.replace({range.begin, word + 2}, editor.words("NOT EXISTS (SELECT 1 FROM"));
  editor.insert_after(range.end - 1, editor.words(" {}({}){}WHERE {})", alias, join(names, ", "),
                                                  editor.newline(range.begin, 4),
                                                  join(tests, editor.words(" AND "))));
  return edits;
}

Edits edit_range_join(const Target& target) {
  JoinEdit join(target);
  SqlEditor& editor = join.editor;
  const ResolvedSelect& select = editor.select();
  if (join.has_word("range_bin")) return {};
  const std::string width = printed_width(target.action);
  const Words measured = words_in(width);
  for (const RangeTerms& range : ranges_in(join)) {
    const std::set<int> ends = items_used_in(select, range.low);
    const auto is_measured = [&](const ColumnUse& use) { return measured.contains(use.name); };
    if (ends.size() != 1 || items_used_in(select, range.high) != ends ||
        items_used_in(select, range.point).contains(*ends.begin()) ||
        !std::ranges::all_of(select.uses_in(range.low), is_measured)) {
      continue;
    }
    const int relation = *ends.begin();
    const Range table = editor.sql().items[relation].relation;
    if (calls_random(editor.tokens(), editor.sql().all) || editor.sql().outer >= 0) break;
    const auto number = [&](Range value) {
      return editor.words(contains(width, "datediff(") ? "datediff({}, make_date(1970, 1, 1))"
                                                       : "CAST({} AS double)",
                          editor.copy(value));
    };
    const std::string widths = editor.new_name("range_width");
    const auto bin = [&](Range value) {
      return editor.words("floor({} / (SELECT * FROM {}))", number(value), widths);
    };
    // The sequence of a backward range would run backwards.
    const std::string forward =
        fmt::format("{} <= {}", editor.copy(range.low), editor.copy(range.high));
    editor.add_common_table(
        widths,
        editor.words("SELECT coalesce(nullif(avg({} - {}), 0), 1)\nFROM {}\nWHERE {}",
                     number(range.high), number(range.low), editor.copy(table), forward),
        {select.id});
    const std::string name = editor.new_name("range_bin");
    join.copy_rows(relation,
                   fmt::format("sequence({},{}{})", bin(range.low),
                               editor.newline_below(table.begin, 28), bin(range.high)),
                   name, forward);
    join.add_term(*range.last,
                  fmt::format("{} = {}.{}", bin(range.point), join.alias_of(relation), name));
    // Spark cannot estimate an exploded side, and would shuffle where it used to broadcast.
    const auto side = relation == join.index ? plan::Side::kRight : plan::Side::kLeft;
    if (target.match.query().join(target.op())->build_side == side &&
        std::ranges::is_sorted(select.order) && (relation == join.index || join.index == 1)) {
      editor.add(add_hint(editor.flow(), select.id,
                          fmt::format("BROADCAST({})", join.alias_of(relation))));
    }
    return std::move(join.edits);
  }
  throw Refusal(
      "The join at {} does not have a simple condition that puts a value between two columns of "
      "one table.",
      join.place());
}

Edits edit_null_keys(const Target& target) {
  JoinEdit join(target);
  const HotKey key = hot_key_of(target, join);
  if (words_of(join.editor.tokens(), join.item().on).contains("hash")) return {};
  // A row with a NULL key matches nothing, so it may go to any task.
  join.add_term(*key.term, join.editor.words("if({} IS NULL, {}, 0) = if({} IS NULL, 1, 0)",
                                             join.editor.copy(key.hot.range), key.row_hash,
                                             join.editor.copy(key.other.range)));
  return std::move(join.edits);
}

Edits edit_salted_join(const Target& target) {
  JoinEdit join(target);
  SqlEditor& editor = join.editor;
  if (join.has_word("key_salt")) return {};
  target.require_own(join.node);
  const HotKey key = hot_key_of(target, join);
  const plan::Join& planned = *target.match.query().join(target.op());
  const auto count = [&](std::string_view argument) {
    const double value = parse_real(argument_of(target.action, argument)).value_or(1);
    return std::max(1, static_cast<int>(std::ceil(value)));
  };
  if (planned.left_keys.size() != 1 ||
      contains(planned.left_keys[0] + planned.right_keys[0], "(") ||
      calls_random(editor.tokens(), editor.sql().all) || editor.sql().outer >= 0) {
    throw Refusal(
        "To be salted, the join at {} must have exactly one key column, with no cast, random "
        "function or outer reference.",
        join.place());
  }
  std::vector<std::string> tests;
  for (const SqlTerm& term : editor.select().terms) {
    if (term.on < 0 && term.is_within({key.hot.item})) tests.push_back(as_conjunct(editor, term));
  }
  const std::string hot = editor.copy(key.hot.range);
  const std::string keys = editor.new_name("hot_keys");
  editor.add_common_table(
      keys,
      editor.words("SELECT collect_list(hot_key) FROM (\n  SELECT {0} AS hot_key FROM {1}{2}\n"
                   "  GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT {3})",
                   hot, editor.copy(editor.sql().items[key.hot.item].relation),
                   tests.empty()
                       ? ""
                       : editor.words(" WHERE {}", afterglow::join(tests, editor.words(" AND "))),
                   count("keys")),
      {editor.select().id});
  const auto is_hot = [&](const ColumnUse& use) {
    return editor.words("array_contains((SELECT * FROM {}), {})", keys, editor.copy(use.range));
  };
  const std::string name = editor.new_name("key_salt");
  join.copy_rows(key.other.item,
                 fmt::format("sequence(0, if({}, {}, 0))", is_hot(key.other), count("pieces") - 1),
                 name, "");
  join.add_term(*key.term,
                editor.words("if({} IS NULL OR {}, pmod({}, {}), 0) = {}.{}", hot, is_hot(key.hot),
                             key.row_hash, count("pieces"), join.alias_of(key.other.item), name));
  return std::move(join.edits);
}

}  // namespace afterglow::source
