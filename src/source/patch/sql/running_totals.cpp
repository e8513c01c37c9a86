// Takes the totals of a self-join on `b.day <= a.day` with a window. The SELECT keeps its GROUP BY,
// which now adds up one total for each row where it added up the pairs.

#include "afterglow/plan/running_totals.h"

#include <algorithm>
#include <map>

#include "afterglow/base/text.h"
#include "patch/sql/editor.h"
#include "patch/sql/from_list.h"
#include "patch/sql/rewrites.h"
#include "patch/sql/split_totals.h"

namespace afterglow::source {
namespace {

/// The columns that the window adds to the rows of the summed relation.
class WindowColumns final : public PartialAggregation {
 public:
  WindowColumns(SqlEditor& editor, int summed, const plan::RunningWindow& window)
      : editor_(&editor), summed_(summed), window_(&window) {}

  bool can_compute(Range range) const override {
    return std::ranges::all_of(editor_->select().uses_in(range),
                               [&](const ColumnUse& use) { return use.item == summed_; });
  }

  std::string add_total(const std::string& value, const std::string& wanted_name) override {
    const auto [known, is_new] = names_.try_emplace(value);
    if (is_new) {
      known->second = editor_->new_name(replace_all(wanted_name, "partial_", "running_"));
      listed.push_back(editor_->words("{} AS {}", window_->over(value), known->second));
    }
    return known->second;
  }

  void rewrite(Range range, const std::string& text) override {
    editor_->rewrite_value(rewritten.emplace_back(range), text);
  }

  std::vector<std::string> listed;
  std::vector<Range> rewritten;

 private:
  SqlEditor* editor_;
  int summed_;
  const plan::RunningWindow* window_;
  std::map<std::string, std::string> names_;
};

/// The terms of the self-join, by what becomes of them.
struct JoinTerms {
  std::vector<std::string> keys;  ///< Of the summed relation, as they are written.
  std::string position;
  std::vector<const SqlTerm*> paired;  ///< They go.
  std::vector<std::string> moved;      ///< From ON to WHERE.
};

std::optional<JoinTerms> read_terms(const SqlEditor& editor, int summed,
                                    const std::string& position, Words keys) {
  const ResolvedSelect& select = editor.select();
  const bool is_outer = !editor.sql().items[1].is_inner();
  JoinTerms terms;
  for (const SqlTerm& term : select.terms) {
    if (!term.items.contains(summed)) {
      if (term.on >= 0 && is_outer) return std::nullopt;
      if (term.on >= 0) terms.moved.push_back(as_conjunct(editor, term));
      continue;
    }
    const std::vector<ColumnUse> uses = select.uses_in(term.range);
    const ColumnUse& own = *std::ranges::find(uses, summed, &ColumnUse::item);
    // The frame takes its bounds from this run's plan.
    for (int at = term.range.begin; at < term.range.end; ++at) {
      if (select.tokens()[at].kind == TokenKind::kTemplate) return std::nullopt;
    }
    if (term.items.size() != 2 || (is_outer && term.on < 0) ||
        std::ranges::count(uses, own.name, &ColumnUse::name) != std::ssize(uses)) {
      return std::nullopt;
    }
    if (!term.equated.empty() && keys.erase(own.name) > 0) {
      terms.keys.push_back(editor.copy(own.range));
    } else if (term.equated.empty() && own.name == position) {
      terms.position = editor.copy(own.range);
    } else {
      return std::nullopt;
    }
    terms.paired.push_back(&term);
  }
  return keys.empty() && !terms.position.empty() ? std::optional(std::move(terms)) : std::nullopt;
}

bool is_plain_self_join(const ResolvedSelect& select) {
  const std::vector<FromItem>& items = select.sql->items;
  return items.size() == 2 && (items[1].is_inner() || items[1].join_kind == JoinKind::kLeft) &&
         select.sql->is_plain && select.sql->is_grouped && select.sql->subqueries.empty() &&
         !select.has_star() && select.is_resolved() &&
         !calls_random(select.tokens(), select.sql->all) &&
         spelling_of(select.tokens(), items[0].source) ==
             spelling_of(select.tokens(), items[1].source);
}

}  // namespace

Edits edit_join_to_window(const Target& target) {
  const facts::Query& query = target.match.query();
  Edits edits;
  SqlEditor editor(target.match, target.select_of(target.only(target.match.nodes_of(target.op()))),
                   edits);
  const Clauses& sql = editor.sql();
  const std::optional<plan::RunningTotals> running = plan::as_running_totals(query, target.op());
  const int summed = running && running->summed == plan::Side::kLeft ? 0 : 1;
  const std::optional<JoinTerms> terms =
      running && is_plain_self_join(editor.select())
          ? read_terms(editor, summed, lowercase(running->position.name),
                       columns_in(query.join(target.op())->left_keys))
          : std::nullopt;
  if (!running || !terms) {
    throw Refusal(
        "The SELECT at {} is not a simple aggregate over one table that is joined to itself.",
        editor.place());
  }
  const bool is_outer = !sql.items[1].is_inner();
  const plan::RunningWindow window(*running, terms->keys, terms->position, is_outer);
  WindowColumns columns(editor, summed, window);
  split_totals(editor, columns, is_outer);
  std::vector<Range> gone = columns.rewritten;
  for (const SqlTerm* term : terms->paired) gone.push_back(term->range);
  for (const ColumnUse& use : editor.select().uses) {
    const auto holds_it = [&](Range range) { return range.holds(use.range); };
    if (use.item == summed && std::ranges::none_of(gone, holds_it)) {
      throw Refusal(
          "The SELECT at {} needs each pair of rows from the self-join, because it uses {} outside "
          "an aggregate.",
          editor.place(), editor.copy(use.range));
    }
  }
  std::vector<std::string> tests = terms->moved;
  if (!is_outer && !running->matches_itself()) {
    tests.push_back(columns.add_total("count(*)", "running_count") + " > 0");
  }
  std::vector<const SqlTerm*> in_where;
  std::ranges::copy_if(terms->paired, std::back_inserter(in_where),
                       [](const SqlTerm* term) { return term->on < 0; });
  editor.replace_terms(in_where, join(tests, editor.words(" AND ")));

  const Range relations = {sql.from.begin + 1, sql.from.end};
  const std::string line = editor.newline_below(relations.begin, 1);
  columns.listed.insert(columns.listed.begin(), "*");
  editor.replace(relations,
                 editor.words("(SELECT {}{}FROM {}{}) {}",
                              join(columns.listed, "," + editor.newline_below(relations.begin, 8)),
                              line, editor.copy(sql.items[summed].relation),
                              is_outer ? "" : editor.words("{}WHERE {}", line, window.can_match()),
                              editor.flow()[sql.items[1 - summed].node].alias));
  editor.reshape();
  return edits;
}

}  // namespace afterglow::source
