// Join hints. A hint that suits one query can slow another down, so it goes only where it feeds the
// queries that were measured.

#include <algorithm>

#include "patch/edit.h"
#include "patch/sql/hints.h"

namespace afterglow::source {
namespace {

using model::Operator;

Edits hint_in_code(const Target& target, int side, const std::string& strategy) {
  const Flow& flow = target.flow();
  const std::string call = fmt::format("hint({})", string_literal(strategy));
  const int made = flow.past_variables(side);
  const Node& present = flow[made];
  if (present.step != Step::kHint) return {append_call(flow, target.own_place(side), call)};
  if (present.verb == strategy || present.words.contains(strategy)) return {};
  if (present.verb != "hint")
    throw Refusal("Remove the broadcast() at {} first, because it conflicts with the new hint.",
                  flow.place(present.span));
  target.require_own(made);
  return {{present.span, "." + call}};
}

/// A broadcast hint on the other side would win over the new one.
void require_no_other_hint(const Target& target, int join, int side) {
  const Flow& flow = target.flow();
  const int other = flow[join].inputs[flow[join].inputs[0] == side ? 1 : 0];
  if (flow[flow.past_variables(other)].step == Step::kHint) {
    throw Refusal(kOtherSideHasHint, flow.place(flow[join].span));
  }
}

}  // namespace

Edits edit_hint(const Target& target) {
  const facts::Query& query = target.match.query();
  const std::string& strategy = first_statement<fix::Hint>(target.action).strategy;
  const Flow& flow = target.flow();
  Edits edits;
  SqlHints in_sql(target, strategy);
  Attempts attempts;
  for (const Operator* input : target.ops("operator")) {
    const std::vector<int> joins = target.match.nodes_of(query.at(input->parent));
    if (joins.empty() || flow[joins.front()].block < 0) {
      attempts.run([&] {
        const int join = target.only(joins);
        const std::optional<int> side = target.match.side_of(join, *input);
        if (!side) throw Refusal(kOtherJoinOrder);
        const Edits more = hint_in_code(target, *side, strategy);
        if (!more.empty()) require_no_other_hint(target, join, *side);
        edits.insert(edits.end(), more.begin(), more.end());
      });
      continue;
    }
    // SELECTs that nothing tells apart share their shuffles, and still do if each gets the hint.
    for (const int join : joins) attempts.run([&] { in_sql.add(join, *input); });
  }
  attempts.require_one(target.omissions);
  std::ranges::move(in_sql.edits(), std::back_inserter(edits));
  return edits;
}

}  // namespace afterglow::source
