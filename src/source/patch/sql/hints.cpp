// Join hints in SQL. Spark does not reorder the joins around a hinted one, so a comma list that
// relied on that would become a cross join. Such a list is written in the order in which it ran.

#include "patch/sql/hints.h"

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/base/words.h"
#include "patch/sql/editor.h"
#include "patch/sql/from_list.h"

namespace afterglow::source {
namespace {

std::string hint_name(const std::string& strategy) {
  return strategy == "broadcast" ? "BROADCAST" : strategy == "merge" ? "MERGE" : "SHUFFLE_HASH";
}

/// The present join hint on this relation, or on the whole SELECT for no name.
std::optional<HintItem> present_hint(const Flow& flow, const Block& block,
                                     const std::string& name) {
  for (const HintItem& item : hints_of(flow, block)) {
    if (!strategy_of_hint(item.name).empty() &&
        (name.empty() ? item.arguments.empty() : item.arguments.contains(name))) {
      return item;
    }
  }
  return std::nullopt;
}

/// Whether the relations up to this position of the chain are the first ones as written, too.
bool is_written_in_place(const ResolvedSelect& select, int position) {
  return select.order[position] == position &&
         *std::max_element(select.order.begin(), select.order.begin() + position + 1) == position;
}

}  // namespace

std::vector<HintItem> hints_of(const Flow& flow, const Block& block) {
  if (!block.hint) return {};
  const std::string text = replace_all(flow.text(*block.hint), "/*+", "   ");
  const Tokens tokens(text, FileType::kSql);
  std::vector<HintItem> items;
  for (int at = 0; at < tokens.all().end; at = tokens.next(at)) {
    if (!tokens[at].is_word()) continue;
    const int last = tokens[at + 1].is("(") ? tokens.next(at + 1) - 1 : at;
    HintItem& item = items.emplace_back(HintItem{tokens[at].text});
    for (int i = at + 2; i < last; ++i) {
      if (!tokens[i].is(",")) item.arguments.insert(tokens[i].text);
    }
    item.span = {block.hint->file, block.hint->begin + tokens[at].begin,
                 block.hint->begin + tokens[last].end};
  }
  return items;
}

Edit add_hint(const Flow& flow, int id, const std::string& hint) {
  const Block& block = flow.blocks[id];
  require_fits_block(block, hint);
  if (contains(hint, "*/") || contains(hint, "/*"))
    throw Refusal("A table or column name contains /* or */, so it cannot be used in a hint.");
  const std::vector<HintItem> present = hints_of(flow, block);
  const std::size_t at = present.empty() ? block.select.end : present.back().span.end;
  return {.span = {block.select.file, at, at},
          .text = present.empty() ? " /*+ " + hint + " */" : ", " + hint,
          .block = id};
}

std::string strategy_of_hint(const std::string& name) {
  if (words::is_one_of(name, {"broadcast", "broadcastjoin", "mapjoin"})) return "broadcast";
  if (words::is_one_of(name, {"merge", "mergejoin", "shuffle_merge"})) return "merge";
  return name.starts_with("shuffle_") ? name : "";
}

void SqlHints::add(int join, const model::Operator& input) {
  const QueryMatch& match = target_->match;
  const Flow& flow = target_->flow();
  const Node& node = flow[join];
  const model::Operator& op = match.query().at(input.parent);
  bool right = op.children[1] == input.id;
  if (const std::optional<int> item = item_of(flow, join)) {
    const ResolvedSelect& select = match.select(node.block);
    // With statistics, Spark may swap the sides.
    if (!match.covers(node.inputs[1], match.query().at(op.children[1]))) {
      const std::optional<int> side = match.side_of(join, input);
      if (!side) throw Refusal(kOtherJoinOrder);
      right = *side == node.inputs[1];
    }
    const int position = select.position_of(*item);
    // A merge hint means the same on either side.
    right = right || (strategy_ == "merge" && position > 1);
    add_to_select(join, right ? position : position == 1 ? 0 : -position);
    return;
  }
  const std::optional<int> inner =
      select_behind(flow, node.step == Step::kJoin ? node.inputs[1] : join);
  if (node.verb.empty() || !inner || (!right && strategy_ != "merge")) {
    throw Refusal("Spark accepts no hint for that side of the join at {}.", flow.place(node.span));
  }
  if (target_->action.script.version.value_or(400) < 304) {
    throw Refusal("A hint in a subquery needs Spark 3.4 or later.");
  }
  const std::optional<HintItem> present = present_hint(flow, flow.blocks[*inner], "");
  if (present && strategy_of_hint(present->name) == strategy_) return;
  if (present)
    throw Refusal("Remove the hint at {} first, because it conflicts with the new one.",
                  flow.place(present->span));
  target_->require_own(join);
  selects_[*inner].whole = true;
}

/// A negative position stands for the join of that many relations.
void SqlHints::add_to_select(int join, int position) {
  const Flow& flow = target_->flow();
  const int id = flow[join].block;
  const ResolvedSelect& select = target_->match.select(id);
  const auto hint_at = [&](int at) {
    const std::string name = qualifier_of(flow[select.sql->items[select.order[at]].node]);
    return name.empty() ? std::nullopt : present_hint(flow, flow.blocks[id], name);
  };
  const int joined = select.position_of(item_of(flow, join).value_or(0));
  if (const std::optional<HintItem> own = position >= 0 ? hint_at(position) : std::nullopt) {
    if (strategy_of_hint(own->name) == strategy_) return;
    if (own->arguments.size() > 1) {
      throw Refusal("The hint at {} also names other tables. Change it by hand.",
                    flow.place(own->span));
    }
  }
  // A hint on the other side could win over the new one.
  if (position != joined ? hint_at(joined).has_value() : joined == 1 && hint_at(0)) {
    throw Refusal(kOtherSideHasHint, flow.place(flow[join].span));
  }
  target_->require_own(join);
  Wanted wanted = selects_.contains(id) ? selects_[id] : Wanted();
  if (position < 0 && wanted.joined > 0 && wanted.joined != -position) {
    throw Refusal("Another hint of this fix already rewrites the SELECT at {}.",
                  flow.place(flow[join].span));
  }
  if (position < 0) wanted.joined = -position;
  if (position >= 0) wanted.positions.insert(position);
  Edits trial;
  edit_select(id, wanted, trial);
  selects_[id] = std::move(wanted);
}

void SqlHints::edit_select(int id, const Wanted& wanted, Edits& edits) const {
  const Flow& flow = target_->flow();
  const ResolvedSelect& select = target_->match.select(id);
  const std::string name = hint_name(strategy_);
  std::vector<std::string> inner;
  std::vector<std::string> outer;
  bool is_in_order = true;
  if (wanted.whole) outer.push_back(name);
  for (const int position : wanted.positions) {
    const FromItem& item = select.sql->items[select.order[position]];
    const Node& relation = flow[item.node];
    std::string alias = relation.alias;
    if (alias.empty() && select.tokens()[item.source.begin].is("(") &&
        relation.step == Step::kUse) {
      SqlEditor editor(target_->match, id, edits);
      alias = editor.new_name(fmt::format("subquery_{}", position + 1));
      editor.replace({item.source.end - 1, item.source.end}, ") " + alias);
    }
    const auto has_name = [&](const FromItem& other) {
      return other.node != item.node && qualifier_of(flow[other.node]) == qualifier_of(relation);
    };
    if (alias.empty() ||
        (!relation.alias.empty() && std::ranges::any_of(select.sql->items, has_name))) {
      throw Refusal("The table at {} has no unique alias that a hint could name. Give it one.",
                    flow.place(relation.span));
    }
    is_in_order = is_in_order && is_written_in_place(select, std::max(1, position));
    const std::string hint = fmt::format("{}({})", name, alias);
    const std::optional<HintItem> present =
        relation.alias.empty() ? std::nullopt
                               : present_hint(flow, flow.blocks[id], qualifier_of(relation));
    if (present) {
      edits.push_back({.span = present->span, .text = hint, .block = id});
    } else {
      (position < wanted.joined ? inner : outer).push_back(hint);
    }
  }
  if (wanted.joined > 0) {
    SqlEditor editor(target_->match, id, edits);
    const std::set<int> items(select.order.begin(), select.order.begin() + wanted.joined);
    for (const int item : items) {
      const std::string alias = qualifier_of(flow[select.sql->items[item].node]);
      const auto present =
          alias.empty() ? std::nullopt : present_hint(flow, flow.blocks[id], alias);
      if (present)
        throw Refusal("The existing hint at {} would have to move into a new subquery.",
                      flow.place(present->span));
    }
    const std::string alias =
        DerivedTable(editor, items, "joined").finish(DerivedTable::Rows::kAll, join(inner, ", "));
    outer.push_back(fmt::format("{}({})", name, alias));
  } else if (!is_in_order) {
    SqlEditor editor(target_->match, id, edits);
    reorder_from(editor, select.order);
  }
  if (!outer.empty()) edits.push_back(add_hint(flow, id, join(outer, ", ")));
}

Edits SqlHints::edits() const {
  Edits edits;
  for (auto select = selects_.rbegin(); select != selects_.rend(); ++select) {
    edit_select(select->first, select->second, edits);
  }
  return edits;
}

}  // namespace afterglow::source
