// Writes the query of a small relation's keys, from the terms that stand beside it. It may give
// more keys than the relation has, but never fewer.

#include "patch/sql/wanted_keys.h"

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/plan/conditions.h"
#include "read/readers.h"

namespace afterglow::source {
namespace {

/// Whether the tokens hold a subquery that names a column of the SELECT around it.
bool is_correlated(const ResolvedSelect& select, Range range) {
  return std::ranges::any_of(select.uses_in(range), &ColumnUse::is_nested);
}

/// For each branch of an OR over several tables, its terms on these relations alone. Spark infers
/// the same filter. None if a branch has none.
std::vector<std::vector<Range>> branches_within(const ResolvedSelect& select, const SqlTerm& term,
                                                const std::set<int>& items) {
  const Tokens& tokens = select.tokens();
  const Range whole = tokens.without_brackets(term.range);
  const Words words = words_of(tokens, whole);
  if (term.is_within(items) || !select.filters_rows(term) || words.contains("case") ||
      words.contains("select") || tokens.find(whole, {"or"}) == whole.end) {
    return {};
  }
  std::vector<std::vector<Range>> branches;
  for (const Range branch : tokens.split(whole, {"or"})) {
    std::vector<Range> own = sql_conjuncts(tokens, tokens.without_brackets(branch));
    std::erase_if(own, [&](Range part) {
      const std::vector<ColumnUse> uses = select.uses_in(part);
      const auto is_own = [&](const ColumnUse& use) { return items.contains(use.item); };
      return uses.empty() || !std::ranges::all_of(uses, is_own);
    });
    if (own.empty()) return {};
    branches.push_back(std::move(own));
  }
  return branches;
}

/// Throws Refusal unless the tokens of another SELECT mean the same in this one.
void require_portable(const SqlEditor& here, const SqlEditor& there, Range range) {
  const Flow& flow = here.flow();
  bool is_portable = !calls_random(there.tokens(), range);
  for (const std::string& word : words_of(there.tokens(), range)) {
    const auto table_in = [&](const SqlEditor& editor) {
      const auto found = editor.sql().common_tables.find(word);
      return found != editor.sql().common_tables.end() ? found->second : -1;
    };
    is_portable = is_portable && table_in(here) == table_in(there);
    // A view may not exist yet when an earlier statement runs.
    is_portable =
        is_portable &&
        ((here.sql().tokens == there.sql().tokens && here.sql().query == there.sql().query) ||
         std::ranges::none_of(flow.views, [&](const View& view) {
           return view.name == word && !view.is_model &&
                  (view.defined.file == here.block().select.file
                       ? view.defined.end > here.block().select.begin
                       : here.sql().tokens != there.sql().tokens);
         }));
  }
  if (!is_portable) {
    throw Refusal(
        "The filter of the SELECT at {} cannot be copied to {}, where it could have a different "
        "meaning.",
        there.place(), here.place());
  }
  if (here.sql().tokens != there.sql().tokens) require_fits_block(here.block(), there.copy(range));
}

}  // namespace

std::set<int> small_items(const QueryMatch& match, const SemiJoin& semi) {
  const Flow& flow = match.flow();
  const ResolvedSelect& select = match.select(semi.small().block);
  std::set<int> items = {semi.small().item};
  Words wanted = semi.tables;
  for (const std::string& name : table_names_below(flow, select.sql->items[*items.begin()].node)) {
    wanted.erase(name);
  }
  const auto reads_wanted = [&](int node) {
    const Words names = table_names_below(flow, node);
    return names.size() == 1 && wanted.erase(*names.begin()) > 0;
  };
  for (std::size_t known = 0; known < items.size();) {
    known = items.size();
    for (const SqlTerm& term : select.terms) {
      for (std::size_t i = 0; i < term.equated.size() && term.is_resolved; ++i) {
        const FromItem& other = select.sql->items[term.equated[i].item];
        if (select.filters_rows(term) && items.contains(term.equated[1 - i].item) &&
            other.is_inner() && reads_wanted(other.node)) {
          items.insert(term.equated[i].item);
        }
      }
    }
  }
  return items;
}

Words own_filter_words(const QueryMatch& match, const SemiJoin& semi) {
  const ResolvedSelect& select = match.select(semi.small().block);
  const std::set<int> items = small_items(match, semi);
  Words words;
  for (const int item : items) {
    for (const int id : match.flow().below(select.sql->items[item].node)) {
      for (const Predicate& predicate : match.flow()[id].predicates)
        words.insert(predicate.words.begin(), predicate.words.end());
    }
  }
  for (const SqlTerm& term : select.terms) {
    if (term.is_within(items) && !is_correlated(select, term.range)) {
      words.merge(words_of(select.tokens(), term.range));
    }
    for (const std::vector<Range>& branch : branches_within(select, term, items)) {
      for (const Range part : branch) words.merge(words_of(select.tokens(), part));
    }
  }
  return words;
}

std::string keys_query(const SqlEditor& editor, const SemiJoin& semi, const std::string& line) {
  Edits unused;
  const SqlEditor there(editor.match(), semi.small().block, unused);
  const auto copy = [&](Range range) {
    require_portable(editor, there, range);
    return there.copy(range);
  };
  if (semi.small().item < 0) return "(" + copy(there.sql().query) + ")";
  const std::set<int> items = small_items(editor.match(), semi);
  const std::string& alias = editor.flow()[there.sql().items[semi.small().item].node].alias;
  std::vector<std::string> columns;
  std::vector<std::string> relations;
  std::vector<std::string> tests;
  for (const auto& [own, key] : semi.keys) {
    const std::string column = (items.size() > 1 ? alias + "." : "") + plan::sql_name(key.name);
    if (std::ranges::count(columns, column) == 0) columns.push_back(column);
  }
  relations.reserve(items.size());
  for (const int item : items) relations.push_back(copy(there.sql().items[item].relation));
  for (const SqlTerm& term : there.select().terms) {
    const bool is_using = term.on >= 0 && there.sql().items[term.on].is_using;
    std::vector<std::string> choices;
    for (const std::vector<Range>& branch : branches_within(there.select(), term, items)) {
      std::vector<std::string> parts;
      for (const Range part : branch) {
        const bool has_or = there.tokens().has(part, {"or"});
        parts.push_back(has_or ? "(" + copy(part) + ")" : copy(part));
      }
      choices.push_back(join(parts, editor.words(" AND ")));
    }
    if (!choices.empty()) tests.push_back("(" + join(choices, editor.words(" OR ")) + ")");
    // A row that fails NOT EXISTS would pass it, once the subquery had lost that row's matches.
    if (!term.is_within(items) || !there.select().filters_rows(term) ||
        is_correlated(there.select(), term.range)) {
      continue;
    }
    if (is_using || (items.size() > 1 && alias.empty())) {
      throw Refusal(
          "The joins of the SELECT at {} cannot be copied, because they have USING or a table "
          "without an alias.",
          there.place());
    }
    require_portable(editor, there, term.range);
    tests.push_back(as_conjunct(there, term));
  }
  const Node& first = editor.flow()[there.sql().items[*items.begin()].node];
  const Words own = own_filter_words(editor.match(), semi);
  if (!semi.tested.empty() && std::ranges::find_first_of(semi.tested, own) == semi.tested.end() &&
      (own.empty() || items.size() > 1)) {
    throw Refusal(
        "The filter on the table at {} is in a different SELECT, so the patch cannot copy it.",
        editor.flow().place(first.span));
  }
  return editor.words(
      "(SELECT {} FROM {}{})", join(columns, ", "), join(relations, ", "),
      tests.empty() ? "" : editor.words("{}WHERE {}", line, join(tests, editor.words(" AND "))));
}

}  // namespace afterglow::source
