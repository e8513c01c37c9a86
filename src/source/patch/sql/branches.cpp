// Serves several SELECTs over the same FROM with one pass: the totals of subqueries, or the
// branches of a union.

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/base/words.h"
#include "patch/sql/editor.h"
#include "patch/sql/rewrites.h"
#include "patch/sql/shared_pass.h"
#include "read/readers.h"

namespace afterglow::source {
namespace {

bool is_plain_totals(const ResolvedSelect& select) {
  return select.sql->is_grouped && select.sql->group.size() == 0 &&
         select.sql->having.size() == 0 && has_plain_functions(select);
}

bool can_merge(const ResolvedSelect& first, const ResolvedSelect& other) {
  return can_share_pass(first, other) && (other.sql->outer < 0 || other.is_resolved());
}

/// Each total becomes a field of one scalar subquery, which Spark runs once however often it is
/// named. The CTE itself would be read again for each use, with other columns.
Edits merge_totals(const QueryMatch& match, const std::vector<const ResolvedSelect*>& branches) {
  Edits edits;
  SqlEditor editor(match, branches.front()->id, edits);
  const BranchFilters tests(editor, branches);
  const std::string name = editor.new_name("totals");
  std::vector<std::string> totals;
  std::vector<int> users;
  for (std::size_t i = 0; i < branches.size(); ++i) {
    SqlEditor own(match, users.emplace_back(branches[i]->id), edits);
    const Clauses& sql = own.sql();
    bool is_replaced = false;
    for (const AggregateCall& call : branches[i]->aggregates) {
      const std::string field = fmt::format("{}_{}", call.function, totals.size() + 1);
      totals.push_back(editor.words("{} AS {}", tests.total(editor, i, call), field));
      const std::string total = editor.words("(SELECT struct(*) FROM {}).{}", name, field);
      is_replaced = sql.outer >= 0 && sql.list == call.range && sql.query == sql.all &&
                    match.flow().blocks[sql.outer].sql.subqueries.contains(sql.all.begin - 1) &&
                    !own.tokens()[sql.all.begin - 2].is_any({"in", "exists"});
      if (is_replaced) {
        own.replace({sql.all.begin - 1, sql.all.end + 1}, total);
      } else {
        own.rewrite_value(call.range, total);
      }
    }
    if (!is_replaced) own.erase({sql.from.begin, sql.where.end});
    own.reshape();
  }
  editor.add_common_table(
      name, editor.words("SELECT {}\n{}", join(totals, ",\n       "), tests.from_where(editor)),
      users);
  return edits;
}

/// The text constants that a term allows a column, as in `kind = 'a'` or `kind IN ('a', 'b')`.
std::pair<std::string, Words> allowed_values(const ResolvedSelect& select, const SqlTerm& term) {
  const Tokens& tokens = select.tokens();
  const Range bare = tokens.without_brackets(term.range);
  const int symbol = tokens.find(bare, {"=", "in"});
  if (select.column_at({bare.begin, symbol}) == nullptr) return {};
  Words values;
  for (const Range value : tokens.split(tokens.without_brackets({symbol + 1, bare.end}), {","})) {
    const Token& token = tokens[value.begin];
    // Other spellings, such as '1' and '01', could be of one value.
    const bool is_number = token.kind == TokenKind::kNumber && parse_integer(token.text) &&
                           (token.text == "0" || !token.text.starts_with('0'));
    const bool is_name = token.kind == TokenKind::kString && !token.text.empty() &&
                         words::is_letter(token.text.front()) &&
                         token.text.find_first_of("{$\\") == std::string::npos;
    if (value.size() != 1 || (!is_number && !is_name)) return {};
    values.insert(lowercase(trim(token.text)));
  }
  return {spelling_of(tokens, {bare.begin, symbol}), values};
}

/// Whether no row can meet the tests of two branches.
bool are_disjoint(const std::vector<const ResolvedSelect*>& branches, const BranchFilters& tests) {
  const auto exclude = [&](std::size_t a, std::size_t b) {
    return std::ranges::any_of(tests.own[a], [&](const SqlTerm* one) {
      const std::pair<std::string, Words> mine = allowed_values(*branches[a], *one);
      return !mine.second.empty() && std::ranges::any_of(tests.own[b], [&](const SqlTerm* other) {
        const std::pair<std::string, Words> theirs = allowed_values(*branches[b], *other);
        return theirs.first == mine.first &&
               std::ranges::find_first_of(mine.second, theirs.second) == mine.second.end();
      });
    });
  };
  for (std::size_t a = 0; a < branches.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      if (!exclude(a, b)) return false;
    }
  }
  return true;
}

/// A branch with the brackets around it.
Range with_brackets(const ResolvedSelect& select) {
  Range range = select.sql->all;
  while (select.tokens()[range.begin - 1].partner == range.end)
    range = {range.begin - 1, range.end + 1};
  return range;
}

/// The UNION or UNION ALL before a branch; empty for anything else.
Range union_before(const ResolvedSelect& select) {
  const int end = with_brackets(select).begin;
  const int begin = select.tokens()[end - 1].is_any({"all", "distinct"}) ? end - 2 : end - 1;
  return {select.tokens()[begin].is("union") ? begin : end, end};
}

/// The branches of a union of SELECTs that are joined all by UNION, or all by UNION ALL.
std::vector<const ResolvedSelect*> branches_of(const QueryMatch& match, int united) {
  const Flow& flow = match.flow();
  std::vector<const ResolvedSelect*> branches;
  for (const int input : flow[united].inputs) {
    const int block = flow[input].block;
    if (block >= 0 && flow.blocks[block].sql.top == input) branches.push_back(&match.select(block));
  }
  bool is_plain = branches.size() == flow[united].inputs.size();
  for (std::size_t i = 1; is_plain && i < branches.size(); ++i) {
    const Tokens& tokens = branches[i]->tokens();
    const Range words = union_before(*branches[i]);
    is_plain =
        words.size() > 0 && words.begin == with_brackets(*branches[i - 1]).end &&
        tokens[words.end - 1].is("all") == tokens[union_before(*branches[1]).end - 1].is("all") &&
        !tokens[with_brackets(*branches[i]).end].is("intersect");
  }
  if (!is_plain) {
    throw Refusal(
        "The union at {} must consist of simple SELECTs, joined all by UNION or all by UNION ALL.",
        flow.place(flow[united].span));
  }
  return branches;
}

bool has_same_shape(const ResolvedSelect& first, const ResolvedSelect& other) {
  const auto same = [&](Range Clauses::*part) {
    return spelling_of(first.tokens(), first.sql->*part) ==
           spelling_of(first.tokens(), other.sql->*part);
  };
  const Words grouping = words_of(first.tokens(), first.sql->group);
  // An alias in GROUP BY or HAVING must stand for the same column in both.
  Words named = words_of(first.tokens(), first.sql->having);
  named.insert(grouping.begin(), grouping.end());
  const auto names_alike = [&](const Output& a, const Output& b) {
    return a.name == b.name || !((a.has_alias() && named.contains(a.name)) ||
                                 (b.has_alias() && named.contains(b.name)));
  };
  return can_merge(first, other) && !other.sql->is_distinct && same(&Clauses::group) &&
         same(&Clauses::having) && other.sql->is_grouped == (other.sql->group.size() > 0) &&
         std::ranges::equal(first.sql->outputs, other.sql->outputs, names_alike) &&
         (!(first.has_star() || other.has_star()) || same(&Clauses::list)) &&
         !generates_rows(words_of(other.tokens(), other.sql->list)) && !first.has_grouping_sets() &&
         !grouping.contains("all");
}

/// Gives each column of the first branch the value of whichever branch a row is of.
void choose_columns(SqlEditor& editor, const std::vector<const ResolvedSelect*>& branches,
                    const std::vector<std::string>& tests) {
  for (std::size_t column = 0; column < editor.sql().outputs.size(); ++column) {
    const Range first = editor.sql().outputs[column].value;
    const std::string line = editor.newline_below(first.begin, 5);
    std::vector<std::string> choices;
    bool differs = false;
    for (std::size_t i = 0; i < branches.size(); ++i) {
      const Range value = branches[i]->sql->outputs[column].value;
      differs =
          differs || spelling_of(editor.tokens(), value) != spelling_of(editor.tokens(), first);
      choices.push_back(i + 1 < branches.size()
                            ? editor.words("WHEN {} THEN {}", tests[i], editor.copy(value))
                            : editor.words("ELSE {}", editor.copy(value)));
    }
    if (differs) editor.rewrite_value(first, editor.words("CASE {} END", join(choices, line)));
  }
}

Edits merge_union(const QueryMatch& match, int united) {
  const std::vector<const ResolvedSelect*> all = branches_of(match, united);
  std::vector<const ResolvedSelect*> branches;
  for (const ResolvedSelect* first : all) {
    std::vector<const ResolvedSelect*> alike;
    std::ranges::copy_if(all, std::back_inserter(alike), [&](const ResolvedSelect* other) {
      return has_same_shape(*first, *other);
    });
    if (alike.size() > branches.size()) branches = std::move(alike);
  }
  if (branches.size() < 2) {
    throw Refusal("The branches of the union at {} do not have the same FROM and GROUP BY.",
                  match.flow().place(match.flow()[united].span));
  }
  Edits edits;
  SqlEditor editor(match, branches.front()->id, edits);
  const Clauses& sql = editor.sql();
  const BranchFilters tests(editor, branches);
  const bool is_whole = branches.size() == all.size();
  if (is_whole && sql.query.end > with_brackets(*all.back()).end &&
      sql.query.holds(all.back()->sql->all) && sql.is_grouped) {
    throw Refusal(
        "The union at {} has GROUP BY in its branches and ORDER BY or LIMIT at its end, which this "
        "rewrite does not support.",
        editor.place());
  }
  if (is_whole && !editor.tokens()[union_before(*all[1]).end - 1].is("all")) {
    editor.insert_before(sql.list.begin, editor.words("DISTINCT "));
  }
  const std::string line = editor.newline(sql.where.size() > 0 ? sql.where.begin : sql.from.begin);
  std::vector<std::string> added;
  if (std::string any = tests.any(editor, line + "    "); !any.empty())
    added.push_back(std::move(any));
  std::vector<std::string> is_of_branch = tests.tests;
  if (sql.is_grouped || !are_disjoint(branches, tests)) {
    // A row is given once for each branch that wants it.
    if (editor.select().has_star())
      throw Refusal(
          "The SELECT at {} has a *, which would also return a column that the patch adds. List "
          "the columns instead.",
          editor.place());
    const std::string name = editor.new_name("branch");
    std::vector<std::string> numbers;
    for (std::size_t i = 0; i < branches.size(); ++i) {
      numbers.push_back(tests.tests[i].empty()
                            ? std::to_string(i + 1)
                            : editor.words("CASE WHEN {} THEN {} END", tests.tests[i], i + 1));
      is_of_branch[i] = fmt::format("{} = {}", name, i + 1);
    }
    editor.insert_after(
        sql.from.end - 1,
        editor.words("{0}LATERAL VIEW explode(array({0}  {1})) {2} AS {3}", line,
                     join(numbers, "," + line + "  "), editor.new_name("branches"), name));
    added.push_back(editor.words("{} IS NOT NULL", name));
    if (sql.is_grouped) editor.insert_before(sql.group.begin + 2, name + ", ");
  }
  choose_columns(editor, branches, is_of_branch);
  editor.replace_terms(tests.own.front(), join(added, editor.words("{}  AND ", line)));
  for (const ResolvedSelect* branch : branches) {
    SqlEditor own(match, branch->id, edits);
    if (branch != branches.front())
      own.erase({union_before(*branch).begin, with_brackets(*branch).end});
    own.reshape();
  }
  return edits;
}

}  // namespace

Edits edit_merged_scans(const Target& target) {
  const QueryMatch& match = target.match;
  const Flow& flow = target.flow();
  const model::Operator& first = *target.ops("branches").front();
  const bool takes_totals = match.query().aggregate(first) != nullptr;
  const model::Operator* found = takes_totals ? &first : match.query().consumer(first);
  const std::vector<int> nodes = found != nullptr ? match.nodes_of(*found) : std::vector<int>();
  const int node = takes_totals && !nodes.empty() ? nodes.front() : target.only(nodes);
  const ResolvedSelect& select = match.select(target.select_of(node));
  if (!takes_totals) return merge_union(match, node);
  if (select.sql->group.size() > 0) {
    const std::vector<int>& users = flow[select.sql->top].consumers;
    if (users.size() == 1 && flow[users[0]].step == Step::kUnion && flow[users[0]].block >= 0) {
      return merge_union(match, users[0]);
    }
  }
  if (std::optional<Edits> edits = merge_keyed_totals(target, first, select.id)) return *edits;
  std::vector<const ResolvedSelect*> branches;
  for (const int id : match.nodes()) {
    if (flow[id].step != Step::kAggregate || flow[id].block < 0) continue;
    const ResolvedSelect& other = match.select(flow[id].block);
    if (is_plain_totals(other) && can_merge(select, other)) branches.push_back(&other);
  }
  std::ranges::sort(branches, {}, &ResolvedSelect::id);
  // One may stand in the WHERE of another.
  std::erase_if(branches,
                [&](const ResolvedSelect* branch) { return !branch->sql->subqueries.empty(); });
  if (branches.size() < 2) {
    throw Refusal("No other simple aggregate query has the same FROM clause as the one at {}.",
                  flow.place(flow[node].span));
  }
  return merge_totals(match, branches);
}

}  // namespace afterglow::source
