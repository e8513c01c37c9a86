// Serves several SELECTs that take totals by the same keys, over the same FROM, with one pass. A
// subquery that equates columns with those of its outer query has them as its keys.

#include <algorithm>
#include <map>

#include "afterglow/base/text.h"
#include "patch/sql/group_keys.h"
#include "patch/sql/shared_pass.h"
#include "read/readers.h"

namespace afterglow::source {
namespace {

struct KeyedSelect {
  const SelectView* view = nullptr;
  std::map<std::string, Range> keys;        ///< By what tells one key from another.
  std::map<std::string, Range> outer_keys;  ///< What a subquery equates each with.
};

std::string identity_of(const SelectView& view, Range key) {
  const ColumnUse* column = view.column_at(key);
  return column != nullptr ? fmt::format("{} {}", column->item, column->name)
                           : spelling_of(view.tokens(), key);
}

/// The plan must group by the bare column too: through a cast, one value could match several keys.
bool add_outer_keys(KeyedSelect& select, const Words& planned_keys) {
  const SelectView& view = *select.view;
  for (const SqlTerm& term : view.terms) {
    if (term.is_resolved) continue;
    if (term.on >= 0 || term.equated.empty() || term.items.size() != 1) return false;
    const std::size_t own = term.equated[0].item >= 0 ? 0 : 1;
    const std::string identity = identity_of(view, term.equated[own].range);
    if (!planned_keys.contains(term.equated[own].name) ||
        !select.keys.emplace(identity, term.equated[own].range).second) {
      return false;
    }
    select.outer_keys[identity] = term.equated[1 - own].range;
  }
  return std::ranges::count(view.uses, -1, &ColumnUse::item) == std::ssize(select.keys);
}

std::optional<KeyedSelect> as_keyed(const SelectView& view, const Words& planned_keys) {
  const Clauses& sql = *view.sql;
  const Words grouping = words_of(view.tokens(), sql.group);
  if (view.aggregates.empty() || !has_plain_functions(view) || view.has_star() ||
      !sql.subqueries.empty() || grouping.contains("rollup") || grouping.contains("cube") ||
      grouping.contains("sets")) {
    return std::nullopt;
  }
  KeyedSelect select{&view};
  if (sql.outer >= 0 && !view.is_resolved()) {
    if (sql.group.size() > 0 || !add_outer_keys(select, planned_keys)) return std::nullopt;
  }
  for (const Range key : group_keys_of(view)) {
    if (view.uses_in(key).empty()) return std::nullopt;
    select.keys.emplace(identity_of(view, key), key);
  }
  return select.keys.empty() ? std::nullopt : std::optional(std::move(select));
}

Words bare_keys_of(const facts::Query& query, const model::Operator& aggregate) {
  Words names;
  for (const std::string& text : query.aggregate(aggregate)->keys) {
    const plan::Expression& key = query.expression(text);
    if (key.kind == plan::ExpressionKind::kAttribute) names.insert(lowercase(key.name));
  }
  return names;
}

/// The query of all the totals, while the SELECTs are edited to read it.
class SharedTotals {
 public:
  SharedTotals(SqlEditor& first, const KeyedSelect& keyed, const BranchTests& tests)
      : first_(&first), tests_(&tests) {
    name_ = first.new_name(qualifier_of(first.flow()[first.sql().items[0].node]) + "_totals");
    for (const auto& [identity, range] : keyed.keys) {
      grouping_.push_back(first.copy(range));
      keys_[identity] = add(grouping_.back(), "key");
    }
  }

  void serve(SqlEditor& editor, const KeyedSelect& select, std::size_t branch) {
    const Clauses& sql = editor.sql();
    // Each group has one row of the totals, so max() only hands it on.
    const bool stays_grouped = !select.outer_keys.empty() || sql.having.size() > 0;
    std::vector<Range> done = {{sql.from.begin, stays_grouped ? sql.where.end : sql.group.end}};
    for (const CallSite& call : select.view->aggregates) {
      std::string total = add(tests_->total(editor, branch, call), call.function);
      if (stays_grouped) total = fmt::format("max({})", total);
      if (!select.outer_keys.empty() && call.function == "count") {
        total = fmt::format("coalesce({}, 0)", total);
      }
      editor.rewrite_value(done.emplace_back(call.range), total);
    }
    if (select.outer_keys.empty()) rewrite_keys(editor, select, done);
    for (const ColumnUse& use : select.view->uses) {
      if (!is_among(done, use.range)) {
        throw Refusal("The SELECT at {} uses {} outside its grouping keys and aggregates.",
                      editor.place(), editor.copy(use.range));
      }
    }
    std::vector<std::string> where;
    for (const auto& [identity, outer] : select.outer_keys) {
      where.push_back(fmt::format("{} = {}", keys_.at(identity), editor.copy(outer)));
    }
    if (select.outer_keys.empty() && !tests_->tests[branch].empty()) {
      where.push_back(
          add(editor.words("count(CASE WHEN {} THEN 1 END)", tests_->tests[branch]), "count") +
          " > 0");
    }
    editor.replace(done.front(), where.empty() ? editor.words("FROM {}", name_)
                                               : editor.words("FROM {} WHERE {}", name_,
                                                              join(where, editor.words(" AND "))));
    editor.reshape();
  }

  void define(const std::vector<int>& users) const {
    const std::string query =
        first_->words("SELECT {}\n{}\nGROUP BY {}", join(listed_, ",\n       "),
                      tests_->from_where(*first_), join(grouping_, ", "));
    first_->add_common_table(name_, computed_once(*first_, query, name_), users);
  }

 private:
  static bool is_among(const std::vector<Range>& done, Range range) {
    return std::ranges::any_of(done, [&](Range other) { return other.holds(range); });
  }

  /// Returns how the SELECTs name the column.
  std::string add(const std::string& value, const std::string& kind) {
    const auto [known, is_new] = columns_.try_emplace(value);
    if (is_new) {
      known->second = first_->new_name(fmt::format("{}_{}", kind, columns_.size()));
      listed_.push_back(first_->words("{} AS {}", value, known->second));
    }
    return name_ + "." + known->second;
  }

  void rewrite_keys(SqlEditor& editor, const KeyedSelect& select, std::vector<Range>& done) const {
    const SelectView& view = *select.view;
    std::vector<std::pair<Range, std::string>> places;
    for (const auto& [identity, key] : select.keys) {
      if (view.column_at(key) != nullptr) continue;
      for (const Range repeat : repeats_of(view, key)) places.emplace_back(repeat, identity);
    }
    for (const ColumnUse& use : view.uses)
      places.emplace_back(use.range, identity_of(view, use.range));
    std::ranges::stable_sort(places, std::greater(),
                             [](const auto& place) { return place.first.size(); });
    for (const auto& [range, identity] : places) {
      if (!keys_.contains(identity) || is_among(done, range)) continue;
      editor.rewrite_value(done.emplace_back(range), keys_.at(identity));
    }
  }

  SqlEditor* first_;
  const BranchTests* tests_;
  std::string name_;
  std::vector<std::string> listed_;
  std::vector<std::string> grouping_;
  std::map<std::string, std::string> columns_;  ///< The name of each value.
  std::map<std::string, std::string> keys_;     ///< The column of each key, by its identity.
};

}  // namespace

std::optional<Edits> merge_keyed_totals(const Target& target, const model::Operator& aggregate,
                                        int block) {
  const QueryMatch& match = target.match;
  const Flow& flow = target.flow();
  if (match.query().aggregate(aggregate) == nullptr) return std::nullopt;
  const Words planned_keys = bare_keys_of(match.query(), aggregate);
  const std::optional<KeyedSelect> own = as_keyed(match.select(block), planned_keys);
  if (!own) return std::nullopt;
  std::map<int, KeyedSelect> selects;
  for (const int id : match.nodes()) {
    if (flow[id].step != Step::kAggregate || flow[id].block < 0) continue;
    const std::optional<KeyedSelect> other = as_keyed(match.select(flow[id].block), planned_keys);
    const auto identity = [](const auto& key) { return key.first; };
    if (other && can_share_pass(*own->view, *other->view) &&
        std::ranges::equal(own->keys, other->keys, {}, identity, identity)) {
      selects.emplace(flow[id].block, *other);
    }
  }
  if (selects.size() < 2) return std::nullopt;

  std::vector<const SelectView*> views;
  std::vector<int> users;
  for (const auto& [id, select] : selects) {
    require_computed_once(target, select.view->sql->top);
    views.push_back(select.view);
    users.push_back(id);
  }
  Edits edits;
  SqlEditor first(match, users.front(), edits);
  const BranchTests tests(first, views);
  SharedTotals totals(first, selects.begin()->second, tests);
  for (std::size_t i = 0; i < users.size(); ++i) {
    SqlEditor editor(match, users[i], edits);
    totals.serve(editor, selects.at(users[i]), i);
  }
  totals.define(users);
  return edits;
}

}  // namespace afterglow::source
