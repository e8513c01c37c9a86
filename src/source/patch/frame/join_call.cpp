#include "patch/frame/join_call.h"

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/base/words.h"

namespace afterglow::source {
namespace {

bool has_name(const Flow& flow, int id, std::string_view name) {
  const Node& node = flow[id];
  return node.step == Step::kUse && node.block < 0 &&
         (flow.text(node.span) == name || node.words.contains(lowercase(name)));
}

}  // namespace

JoinCall::JoinCall(const Flow& whole, int id)
    : flow(&whole),
      node(&whole[id]),
      code(whole, node->span.file),
      dot(code.token_at(node->span.begin)),
      statement(code.statement_at(dot)),
      other(code.argument(dot + 2, 0, {"other", "right"}).value_or(Range())),
      on(code.argument(dot + 2, 1, {"on", "usingColumn", "usingColumns", "joinExprs"})),
      how(code.argument(dot + 2, 2, {"how", "joinType"})) {
  if (!code[dot + 1].is_any({"join", "crossJoin"}) || other.size() == 0 ||
      whole[node->inputs[1]].span.end != code[other.end - 1].end || !code.can_repeat(other)) {
    throw Refusal(
        "The argument of the join at {} is not a simple DataFrame expression. Assign it to a "
        "variable first.",
        whole.place(node->span));
  }
  if (whole.instances(id).size() > 1) {
    throw Refusal("The join at {} is in shared code that also joins other DataFrames.",
                  whole.place(node->span));
  }
}

std::string JoinCall::side_text(int side) const {
  if (flow->reads_stream(node->inputs[side])) {
    throw Refusal(
        "The patch would have to read one side of the join at {} twice, but that side is a stream.",
        flow->place(node->span));
  }
  if (side == 1) return code.on_one_line(other);
  if (!code[dot - 1].is_word() || code[dot - 2].is(".")) {
    throw Refusal(
        "The left side of the join at {} is not a variable. Assign it to a variable first.",
        flow->place(node->span));
  }
  return code[dot - 1].text;
}

Range JoinCall::condition() const {
  if (on && (on->size() > 1 || !code[on->begin].is_word())) {
    return code.tokens().without_brackets(*on);
  }
  const std::optional<Range> value =
      on ? code.value_before(statement, code[on->begin].text) : std::nullopt;
  if (!value)
    throw Refusal("afterglow could not find the condition of the join at {}.",
                  flow->place(node->span));
  return *value;
}

bool JoinCall::is_name_of(int side, std::string_view name) const {
  for (int at = node->inputs[side];; at = (*flow)[at].inputs.front()) {
    if (has_name(*flow, at, name)) return true;
    if ((*flow)[at].inputs.size() != 1 || (*flow)[at].block >= 0) return false;
  }
}

bool JoinCall::is_name_below(int side, std::string_view name) const {
  return std::ranges::any_of(flow->below(node->inputs[side]),
                             [&](int id) { return has_name(*flow, id, name); });
}

std::string qualifier_before(std::string_view text, std::size_t column) {
  std::string_view before = text.substr(0, column);
  const bool is_quoted = before.ends_with('"') || before.ends_with('\'');
  if (is_quoted) before.remove_suffix(1);
  if (is_quoted ? !before.ends_with('[') && !before.ends_with('(') : !before.ends_with('.'))
    return "";
  before.remove_suffix(1);
  std::size_t begin = before.size();
  while (begin > 0 && is_word_letter(before[begin - 1])) --begin;
  const std::string_view name = before.substr(begin);
  return words::is_one_of(name, {"col", "column", "expr"}) ? "" : std::string(name);
}

}  // namespace afterglow::source
