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
  const ResolvedSelect* select = nullptr;
  std::map<std::string, Range> keys;        ///< By what tells one key from another.
  std::map<std::string, Range> outer_keys;  ///< What a subquery equates each with.
};

std::string identity_of(const ResolvedSelect& select, Range key) {
  const ColumnUse* column = select.column_at(key);
  return column != nullptr ? fmt::format("{} {}", column->item, column->name)
                           : spelling_of(select.tokens(), key);
}

/// The plan must group by the bare column too: through a cast, one value could match several keys.
bool add_outer_keys(KeyedSelect& keyed, const Words& planned_keys) {
  const ResolvedSelect& select = *keyed.select;
  for (const SqlTerm& term : select.terms) {
    if (term.is_resolved) continue;
    if (term.on >= 0 || term.equated.empty() || term.items.size() != 1) return false;
    const std::size_t own = term.equated[0].item >= 0 ? 0 : 1;
    const std::string identity = identity_of(select, term.equated[own].range);
    if (!planned_keys.contains(term.equated[own].name) ||
        !keyed.keys.emplace(identity, term.equated[own].range).second) {
      return false;
    }
    keyed.outer_keys[identity] = term.equated[1 - own].range;
  }
  return std::ranges::count(select.uses, -1, &ColumnUse::item) == std::ssize(keyed.keys);
}

std::optional<KeyedSelect> as_keyed(const ResolvedSelect& select, const Words& planned_keys) {
  const Clauses& sql = *select.sql;
  if (select.aggregates.empty() || !has_plain_functions(select) || select.has_star() ||
      !sql.subqueries.empty() || select.has_grouping_sets()) {
    return std::nullopt;
  }
  KeyedSelect keyed{&select};
  if (sql.outer >= 0 && !select.is_resolved()) {
    if (sql.group.size() > 0 || !add_outer_keys(keyed, planned_keys)) return std::nullopt;
  }
  for (const Range key : group_keys_of(select)) {
    if (select.uses_in(key).empty()) return std::nullopt;
    keyed.keys.emplace(identity_of(select, key), key);
  }
  return keyed.keys.empty() ? std::nullopt : std::optional(std::move(keyed));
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
  SharedTotals(SqlEditor& first, const KeyedSelect& keyed, const BranchFilters& tests)
      : first_(&first), tests_(&tests) {
    name_ = first.new_name(qualifier_of(first.flow()[first.sql().items[0].node]) + "_totals");
    for (const auto& [identity, range] : keyed.keys) {
      grouping_.push_back(first.copy(range));
      keys_[identity] = add(grouping_.back(), "key");
    }
  }

  void serve(SqlEditor& editor, const KeyedSelect& keyed, std::size_t branch) {
    const Clauses& sql = editor.sql();
    // Each group has one row of the totals, so max() only hands it on.
    const bool stays_grouped = !keyed.outer_keys.empty() || sql.having.size() > 0;
    std::vector<Range> done = {{sql.from.begin, stays_grouped ? sql.where.end : sql.group.end}};
    for (const AggregateCall& call : keyed.select->aggregates) {
      std::string total = add(tests_->total(editor, branch, call), call.function);
      if (stays_grouped) total = fmt::format("max({})", total);
      if (!keyed.outer_keys.empty() && call.function == "count") {
        total = fmt::format("coalesce({}, 0)", total);
      }
      editor.rewrite_value(done.emplace_back(call.range), total);
    }
    if (keyed.outer_keys.empty()) rewrite_keys(editor, keyed, done);
    for (const ColumnUse& use : keyed.select->uses) {
      if (!is_among(done, use.range)) {
        throw Refusal("The SELECT at {} uses {} outside its grouping keys and aggregates.",
                      editor.place(), editor.copy(use.range));
      }
    }
    std::vector<std::string> where;
    for (const auto& [identity, outer] : keyed.outer_keys) {
      where.push_back(fmt::format("{} = {}", keys_.at(identity), editor.copy(outer)));
    }
    if (keyed.outer_keys.empty() && !tests_->tests[branch].empty()) {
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

  void rewrite_keys(SqlEditor& editor, const KeyedSelect& keyed, std::vector<Range>& done) const {
    const ResolvedSelect& select = *keyed.select;
    std::vector<std::pair<Range, std::string>> places;
    for (const auto& [identity, key] : keyed.keys) {
      if (select.column_at(key) != nullptr) continue;
      for (const Range repeat : repeats_of(select, key)) places.emplace_back(repeat, identity);
    }
    for (const ColumnUse& use : select.uses)
      places.emplace_back(use.range, identity_of(select, use.range));
    std::ranges::stable_sort(places, std::greater(),
                             [](const auto& place) { return place.first.size(); });
    for (const auto& [range, identity] : places) {
      if (!keys_.contains(identity) || is_among(done, range)) continue;
      editor.rewrite_value(done.emplace_back(range), keys_.at(identity));
    }
  }

  SqlEditor* first_;
  const BranchFilters* tests_;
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
    if (other && can_share_pass(*own->select, *other->select) &&
        std::ranges::equal(own->keys, other->keys, {}, identity, identity)) {
      selects.emplace(flow[id].block, *other);
    }
  }
  if (selects.size() < 2) return std::nullopt;

  std::vector<const ResolvedSelect*> branches;
  std::vector<int> users;
  for (const auto& [id, keyed] : selects) {
    require_computed_once(target, keyed.select->sql->top);
    branches.push_back(keyed.select);
    users.push_back(id);
  }
  Edits edits;
  SqlEditor first(match, users.front(), edits);
  const BranchFilters tests(first, branches);
  SharedTotals totals(first, selects.begin()->second, tests);
  for (std::size_t i = 0; i < users.size(); ++i) {
    SqlEditor editor(match, users[i], edits);
    totals.serve(editor, selects.at(users[i]), i);
  }
  totals.define(users);
  return edits;
}

}  // namespace afterglow::source
