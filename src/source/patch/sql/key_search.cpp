#include "patch/sql/key_search.h"

#include <algorithm>

#include "patch/sql/window_calls.h"

namespace afterglow::source {
namespace {

using model::Operator;

/// The subquery of a term `column IN (SELECT ...)`.
std::optional<int> listed_by(const ResolvedSelect& select, const SqlTerm& term) {
  const int in = select.tokens().find(term.range, {"in"});
  const auto subquery = select.sql->subqueries.find(in + 1);
  if (subquery == select.sql->subqueries.end() || select.tokens().next(in + 1) != term.range.end ||
      select.column_at({term.range.begin, in}) == nullptr || !select.filters_rows(term)) {
    return std::nullopt;
  }
  return subquery->second;
}

class KeySearch {
 public:
  KeySearch(const QueryMatch& match, const Operator& small) : match_(&match), flow_(&match.flow()) {
    for (const Operator* scan : plan::find_below(match.query().plan(), small, plan::Kind::kScan)) {
      tables_.insert(match.key_of(*match.query().scan(*scan)));
    }
  }

  std::optional<KeyColumn> find(KeyColumn key) const {
    for (bool is_correlated = false;;) {
      const ResolvedSelect& select = match_->select(key.block);
      if (select.has_join(JoinKind::kOuter) || !select.sql->is_plain) return std::nullopt;
      const std::vector<KeyColumn> equal = equals_of(select, key, true);
      // A subquery is asked only about the rows of the table that it names.
      const int own = is_correlated && select.sql->items[key.item].is_inner() ? -1 : key.item;
      if (std::optional<KeyColumn> found = find_among(select, equal, own)) return found;
      std::optional<KeyColumn> next = outer_column(select, equal);
      is_correlated = next.has_value();
      if (!next) next = climb(select, equal);
      if (!next) return std::nullopt;
      key = *next;
    }
  }

 private:
  static bool has(const std::vector<KeyColumn>& keys, const ColumnUse* use) {
    return use != nullptr && std::ranges::any_of(keys, [&](const KeyColumn& key) {
             return key.item == use->item && key.name == use->name;
           });
  }

  /// With `to_match`, also those that its own outer join compares it with.
  static std::vector<KeyColumn> equals_of(const ResolvedSelect& select, const KeyColumn& key,
                                          bool to_match) {
    std::vector<KeyColumn> equal = {key};
    for (std::size_t known = 0; known < equal.size();) {
      known = equal.size();
      for (const SqlTerm& term : select.terms) {
        for (std::size_t i = 0; i < term.equated.size(); ++i) {
          const ColumnUse& other = term.equated[1 - i];
          const bool holds = select.filters_rows(term)
                                 ? has(equal, &term.equated[i])
                                 : to_match && term.on == key.item && has({key}, &term.equated[i]);
          if (holds && other.item >= 0 && !has(equal, &other)) {
            equal.push_back({select.id, other.item, other.name});
          }
        }
      }
    }
    return equal;
  }

  bool is_small(int node) const {
    const Words names = table_names_below(*flow_, node);
    return !names.empty() && std::ranges::includes(tables_, names);
  }

  std::optional<KeyColumn> find_among(const ResolvedSelect& select,
                                      const std::vector<KeyColumn>& equal, int skipped) const {
    for (const KeyColumn& key : equal) {
      if (key.item == skipped) continue;
      const FromItem& item = select.sql->items[key.item];
      const bool is_named = !select.tokens()[item.source.begin].is("(");
      if (is_named && is_small(item.node)) return key;
      const std::optional<int> inner = select_behind(*flow_, item.node);
      // The terms that stand beside a table do not say what a subquery or a semi join drops.
      const bool is_plain = inner && !flow_->blocks[*inner].sql.is_grouped &&
                            flow_->blocks[*inner].sql.subqueries.empty() &&
                            !match_->select(*inner).has_join(JoinKind::kSemi);
      if (!is_plain && is_small(item.node)) return key;
      if (auto found = inner ? descend(*inner, key.name) : std::nullopt) return found;
    }
    for (const SqlTerm& term : select.terms) {
      const std::optional<int> subquery = listed_by(select, term);
      const std::optional<int> inner = subquery ? select_behind(*flow_, *subquery) : std::nullopt;
      if (!inner || !has(equal, select.uses_in(term.range).data())) continue;
      const ResolvedSelect& listed = match_->select(*inner);
      if (listed.sql->outputs.size() != 1 || listed.sql->outputs[0].name.empty()) continue;
      const std::string& name = listed.sql->outputs[0].name;
      if (is_small(*subquery) && listed.is_resolved()) return KeyColumn{*inner, -1, name};
      if (auto found = descend(*inner, name)) return found;
    }
    return std::nullopt;
  }

  /// Each value of a SELECT's column is NULL, or a value of the column that this finds.
  std::optional<KeyColumn> descend(int block, const std::string& name) const {
    const ResolvedSelect& select = match_->select(block);
    const auto output = std::ranges::find(select.sql->outputs, name, &Output::name);
    std::optional<KeyColumn> key;
    if (output != select.sql->outputs.end()) {
      const ColumnUse* use = select.column_at(output->value);
      if (use != nullptr && use->item >= 0) key = {block, use->item, use->name};
    } else if (select.has_star() && select.sql->items.size() == 1) {
      key = {block, 0, name};
    }
    if (!key || !select.sql->is_plain) return std::nullopt;
    return find_among(select, equals_of(select, *key, false), -1);
  }

  /// The name under which the SELECT gives one of these columns, and its position if that is known.
  std::pair<std::string, int> output_of(const ResolvedSelect& select,
                                        const std::vector<KeyColumn>& equal) const {
    const std::vector<Output>& outputs = select.sql->outputs;
    for (int i = 0; i < std::ssize(outputs); ++i) {
      if (has(equal, select.column_at(outputs[i].value))) {
        return {outputs[i].name, select.has_star() ? -1 : i};
      }
    }
    for (const Output& output : outputs) {
      const Token& first = select.tokens()[output.all.begin];
      for (const KeyColumn& key : equal) {
        const FromItem& item = select.sql->items[key.item];
        if (output.is_star && !item.is_semi_or_anti() &&
            select.tokens()[output.all.end - 1].is("*") &&
            (first.is("*") || first.text == qualifier_of((*flow_)[item.node]))) {
          return {key.name, -1};
        }
      }
    }
    return {"", -1};
  }

  /// The column of the query around a subquery that the subquery compares these with.
  std::optional<KeyColumn> outer_column(const ResolvedSelect& select,
                                        const std::vector<KeyColumn>& equal) const {
    for (const SqlTerm& term : select.terms) {
      for (std::size_t i = 0; i < term.equated.size() && select.sql->outer >= 0; ++i) {
        if (!select.filters_rows(term) || !has(equal, &term.equated[i]) || term.is_resolved)
          continue;
        const std::vector<ColumnUse> outer =
            match_->select(select.sql->outer).uses_in(term.equated[1 - i].range);
        if (outer.size() == 1 && outer[0].item >= 0) {
          return KeyColumn{select.sql->outer, outer[0].item, outer[0].name};
        }
      }
    }
    return std::nullopt;
  }

  /// The column that stands for these in the one SELECT that uses this one.
  std::optional<KeyColumn> climb(const ResolvedSelect& select,
                                 const std::vector<KeyColumn>& equal) const {
    const Flow& flow = *flow_;
    auto [name, position] = output_of(select, equal);
    // A window may lose whole partitions, and no other rows.
    const auto is_by_key = [&](const WindowCall& call) {
      return std::ranges::any_of(call.keys,
                                 [&](Range key) { return has(equal, select.column_at(key)); });
    };
    if (name.empty() || !std::ranges::all_of(window_calls_of(select), is_by_key))
      return std::nullopt;
    for (int at = select.sql->top;
         flow[at].consumers.size() == 1 && flow.instances(at).size() == 1;) {
      const Node& user = flow[at = flow[at].consumers.front()];
      if (user.step == Step::kUnion && user.block >= 0 && position >= 0) {
        const std::optional<int> first = select_behind(flow, user.inputs.front());
        if (!first || match_->select(*first).has_star() ||
            position >= std::ssize(flow.blocks[*first].sql.outputs)) {
          break;
        }
        name = flow.blocks[*first].sql.outputs[position].name;
      } else if (user.step != Step::kSort && (user.step != Step::kUse || !user.outputs.empty())) {
        break;
      } else if (const std::optional<int> item = item_of(flow, at)) {
        return KeyColumn{user.block, *item, name};
      } else if (user.verb == "subquery") {
        const ResolvedSelect& outer = match_->select(user.block);
        for (const SqlTerm& term : outer.terms) {
          if (listed_by(outer, term) != at) continue;
          const ColumnUse use = outer.uses_in(term.range).front();
          if (use.item >= 0) return KeyColumn{user.block, use.item, use.name};
        }
        break;
      }
    }
    return std::nullopt;
  }

  const QueryMatch* match_;
  const Flow* flow_;
  Words tables_;
};

}  // namespace

Words table_names_below(const Flow& flow, int node) {
  Words names;
  for (const int id : flow.below(node)) {
    if (flow[id].step == Step::kRead) names.insert(flow[id].name);
  }
  return names;
}

std::optional<KeyColumn> find_small_key(const QueryMatch& match, const Operator& small,
                                        const KeyColumn& key) {
  return KeySearch(match, small).find(key);
}

}  // namespace afterglow::source
