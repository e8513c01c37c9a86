// Makes Spark compute a WITH query once. It copies such a query into each of its uses, unless the
// query is not deterministic; then one shuffle serves them all. `TRUE OR rand() > 0` makes it so,
// and the optimizer takes that test out again afterwards.
//
// Spark pushes the uses' filters into the shared query as one OR, which cannot pass an aggregate
// if any part of it is on a total. So the patch repeats them, in one term for each column.

#include <algorithm>
#include <map>

#include "afterglow/base/text.h"
#include "patch/sql/editor.h"
#include "patch/sql/rewrites.h"
#include "patch/sql/shared_pass.h"
#include "read/readers.h"

namespace afterglow::source {
namespace {

constexpr std::string_view kReason =
    "/* With rand(), Spark computes this once for all its uses. */";

/// The WITH query that gives a step's rows to several users, and its name.
std::pair<int, std::string> common_table_of(const Flow& flow, int step) {
  int node = step;
  while (flow[node].consumers.size() == 1) node = flow[node].consumers.front();
  if (flow[node].consumers.size() > 1 && flow[flow[node].consumers.front()].block >= 0) {
    const Block& user = flow.blocks[flow[flow[node].consumers.front()].block];
    for (const auto& [name, rows] : user.sql.common_tables) {
      if (rows == node && flow[node].step != Step::kUse) return {node, name};
    }
  }
  throw Refusal(
      "The repeated code at {} is not a WITH query that is used several times. afterglow does not "
      "patch a repeated view.",
      flow.place(flow[step].span));
}

/// The opening bracket of `name AS (...)` around the node.
int bracket_of(const SqlEditor& editor, const std::string& name, const Node& node) {
  const Tokens& tokens = editor.tokens();
  for (int at = 0; at < tokens.all().end; ++at) {
    if (!tokens[at].is(name) || !tokens[at - 1].is_any({"with", ","}) || !tokens[at + 1].is("as") ||
        !tokens[at + 2].is("(") || tokens[at + 2].partner < 0) {
      continue;
    }
    const Span body = editor.span_of({at + 2, tokens.next(at + 2)});
    if (body.begin < node.span.begin && node.span.end < body.end) return at + 2;
  }
  throw Refusal("The WITH query that is used at {} is not written in the form name AS (...).",
                editor.place());
}

/// A term that compares one column with constants, without that column's qualifier; or nothing.
std::optional<std::string> bare_test(const SqlEditor& editor, const SqlTerm& term) {
  const std::vector<ColumnUse> uses = editor.select().uses_in(term.range);
  if (uses.size() != 1) return std::nullopt;
  const Range column = uses.front().range;
  for (int at = term.range.begin; at < term.range.end; ++at) {
    const Token& token = editor.tokens()[at];
    const bool is_plain = token.kind == TokenKind::kNumber || token.kind == TokenKind::kString ||
                          token.is_any({"=", "<", "<=", ">", ">=", "+", "-", "(", ")", ",", "in",
                                        "between", "and", "date"});
    if (!is_plain && !column.holds({at, at + 1})) return std::nullopt;
  }
  return editor.copy({term.range.begin, column.begin}) +
         (column.begin > term.range.begin ? " " : "") +
         editor.copy({column.end - 1, term.range.end});
}

/// The tests that one use puts on the rows, by column.
std::map<std::string, std::string> tests_of_use(const QueryMatch& match, int use) {
  const Flow& flow = match.flow();
  const std::optional<int> item = item_of(flow, use);
  if (!item || !flow[use].outputs.empty()) return {};
  Edits unused;
  const SqlEditor editor(match, flow[use].block, unused);
  const ResolvedSelect& select = editor.select();
  if (!select.sql->is_plain || select.has_join(JoinKind::kOuter) ||
      !select.sql->items[*item].is_inner()) {
    return {};
  }
  std::map<std::string, std::string> tests;
  for (const SqlTerm& term : select.terms) {
    if (!term.is_within({*item}) || !select.filters_rows(term)) continue;
    if (const std::optional<std::string> test = bare_test(editor, term)) {
      std::string& all = tests[select.uses_in(term.range).front().name];
      all = all.empty() ? *test : editor.words("{} AND {}", all, *test);
    }
  }
  return tests;
}

/// For each column that every use tests, a term that keeps the rows which any of them wants.
std::vector<std::string> shared_tests(const SqlEditor& editor, int node) {
  std::vector<std::map<std::string, std::string>> uses;
  for (const int use : editor.flow()[node].consumers) {
    uses.push_back(tests_of_use(editor.match(), use));
  }
  std::vector<std::string> terms;
  for (const auto& [column, first] : uses.front()) {
    std::vector<std::string> choices;
    bool is_always_tested = true;
    for (const auto& tests : uses) {
      const auto own = tests.find(column);
      is_always_tested = is_always_tested && own != tests.end();
      if (is_always_tested && std::ranges::count(choices, own->second) == 0) {
        choices.push_back(own->second);
      }
    }
    if (!is_always_tested) continue;
    const std::string any = join(choices, editor.words(" OR "));
    terms.push_back(choices.size() > 1 ? "(" + any + ")" : any);
  }
  return terms;
}

void share_common_table(const Target& target, int node, const std::string& name, Edits& edits) {
  const Flow& flow = target.flow();
  SqlEditor editor(target.match, flow[flow[node].consumers.front()].block, edits);
  const int open = bracket_of(editor, name, flow[node]);
  const int close = editor.tokens().next(open) - 1;
  if (calls_random(editor.tokens(), {open, close})) return;
  target.require_own(node);
  require_computed_once(target, node);
  std::vector<std::string> terms = shared_tests(editor, node);
  if (terms.empty() && argument_of(target.action, "filters_differ") != "0") {
    throw Refusal(
        "The uses of {} have different filters, and those are not in the SELECTs that read it. "
        "Sharing it could be slower.",
        name);
  }
  terms.push_back(editor.words("(TRUE OR rand() > 0)"));
  const std::string line = editor.newline(open + 1);
  // The brackets are replaced, so that another fix's insertions stay inside them.
  editor.overwrite({open, open + 1}, editor.words("(SELECT * FROM ("));
  editor.overwrite({close, close + 1},
                   editor.words(") {}{}WHERE {} {})", editor.new_name(name + "_rows"), line,
                                join(terms, editor.words("{}  AND ", line)), kReason));
}

/// The subqueries of FROM that are written just as the step's own SELECT is, in order.
std::vector<int> copies_of(const QueryMatch& match, int step) {
  const Flow& flow = match.flow();
  const Clauses& own = flow.blocks[flow[step].block].sql;
  std::vector<int> copies;
  for (const int id : match.nodes()) {
    const std::optional<int> item = flow[id].step == Step::kUse ? item_of(flow, id) : std::nullopt;
    if (!item) continue;
    const Clauses& user = flow.blocks[flow[id].block].sql;
    const Range source = user.items[*item].source;
    if (user.tokens == own.tokens && user.outer < 0 && user.common_tables == own.common_tables &&
        spelling_of(*own.tokens, own.tokens->inside(source.begin)) ==
            spelling_of(*own.tokens, own.all)) {
      copies.push_back(id);
    }
  }
  std::ranges::sort(copies, {}, [&](int id) { return flow[id].span; });
  return copies;
}

/// Makes one WITH query of them.
void share_copies(const Target& target, int step, const std::vector<int>& copies, Edits& edits) {
  const Flow& flow = target.flow();
  Edits added;
  SqlEditor first(target.match, flow[copies.front()].block, added);
  const std::string name = first.new_name("shared_rows");
  std::vector<int> users;
  for (const int copy : copies) {
    target.require_own(copy);
    require_computed_once(target, copy);
    SqlEditor user(target.match, users.emplace_back(flow[copy].block), added);
    user.replace(user.sql().items[item_of(flow, copy).value_or(0)].source, name);
    user.reshape();
  }
  const Clauses& sql = flow.blocks[flow[step].block].sql;
  if (calls_random(first.tokens(), sql.all)) {
    throw Refusal(
        "The subquery at {} calls a random function, so its copies cannot share one result.",
        first.place());
  }
  std::vector<std::string> lines;
  for (const Range part : {Range{sql.all.begin, sql.from.begin}, sql.from, sql.where,
                           Range{sql.where.end, sql.all.end}}) {
    if (part.size() > 0) lines.push_back(first.copy(part));
  }
  first.add_common_table(name, computed_once(first, join(lines, "\n"), name), users);
  std::ranges::move(added, std::back_inserter(edits));
}

}  // namespace

std::string computed_once(const SqlEditor& editor, const std::string& query,
                          const std::string& alias) {
  return editor.words("SELECT * FROM (\n  {}) {}\nWHERE TRUE OR rand() > 0 {}",
                      replace_all(query, "\n", "\n  "), alias, kReason);
}

/// Spark refuses a random value in some places, such as a subquery of ON, or a MERGE.
void require_computed_once(const Target& target, int node) {
  if (target.action.script.version.value_or(400) < 304) {
    throw Refusal("Sharing a WITH query needs Spark 3.4 or later.");
  }
  const Flow& flow = target.flow();
  const auto allows_random = [&](int user) {
    const Node& at = flow[user];
    return at.step == Step::kFilter ||
           (at.step == Step::kProject && at.block >= 0 && !flow.blocks[at.block].sql.is_grouped &&
            !flow.blocks[at.block].sql.has_window);
  };
  for (const int id : target.match.nodes()) {
    const bool is_strict =
        flow[id].step == Step::kUnknown ||
        (flow[id].verb == "subquery" && !std::ranges::all_of(flow[id].consumers, allows_random));
    if (is_strict && std::ranges::count(flow.below(id), node) > 0) {
      throw Refusal(
          "Sharing the WITH query needs rand(), which Spark may not allow where it is used at {}.",
          flow.place(flow[id].span));
    }
  }
}

Edits edit_compute_once(const Target& target) {
  Edits edits;
  Attempts attempts;
  std::set<int> shared;
  for (const model::Operator* top : target.ops("operator")) {
    attempts.run([&] {
      const std::vector<int> steps = target.match.nodes_of(*top);
      if (steps.empty()) target.only(steps);
      target.select_of(steps.front());
      const std::vector<int> copies = copies_of(target.match, steps.front());
      if (copies.size() > 1 && argument_of(target.action, "filters_differ") == "0") {
        if (!shared.contains(copies.front())) share_copies(target, steps.front(), copies, edits);
        shared.insert(copies.front());
        return;
      }
      const int block = target.flow()[steps.front()].block;
      if (const std::optional<Edits> merged = merge_keyed_totals(target, *top, block)) {
        if (std::ranges::count(edits, merged->front()) == 0) {
          edits.insert(edits.end(), merged->begin(), merged->end());
        }
        return;
      }
      const auto [node, name] = common_table_of(target.flow(), target.only(steps));
      if (shared.contains(node)) return;
      share_common_table(target, node, name, edits);
      shared.insert(node);
    });
  }
  attempts.require_one(target.omissions);
  return edits;
}

}  // namespace afterglow::source
