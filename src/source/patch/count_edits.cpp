// Writes each COUNT(DISTINCT x) of one aggregate as the size of a set.

#include <algorithm>

#include "patch/job/code.h"
#include "patch/sql/editor.h"

namespace afterglow::source {
namespace {

Edits sets_in_sql(const Target& target, int block) {
  Edits edits;
  SqlEditor editor(target.match, block, edits);
  for (const AggregateCall& call : editor.select().aggregates) {
    if (!call.is_distinct) continue;
    if (call.function != "count" || editor.select().is_in_unnamed_output(call.range) ||
        editor.tokens().has(call.argument, {","})) {
      throw Refusal(
          "In the SELECT at {}, each DISTINCT aggregate must be a count of one expression, and "
          "must have an alias.",
          editor.place());
    }
    const std::string filter = editor.copy({call.argument.end + 1, call.range.end});
    editor.replace(call.range,
                   editor.words("CAST(size(collect_set({}){}{}) AS bigint)",
                                editor.copy(call.argument), filter.empty() ? "" : " ", filter));
  }
  return edits;
}

Edits sets_in_calls(const Flow& flow, const Node& aggregate) {
  const Code code(flow, aggregate.span.file);
  const Range statement = code.statement_of(aggregate.span);
  int agg = code.token_at(aggregate.span.begin);
  while (agg < statement.end && !code[agg].is("agg")) agg = code.tokens().next(agg);
  const Range arguments = code[agg + 1].is("(") ? code.tokens().inside(agg + 1) : Range();
  Edits edits;
  const std::string prefix = code.functions_prefix(edits);
  std::size_t counts = 0;
  for (int at = arguments.begin; at < arguments.end; ++at) {
    if (!code[at].is_any({"countDistinct", "count_distinct"})) continue;
    const int end = code.tokens().next(at + 1);
    const Range inside = code.tokens().inside(at + 1);
    if (code.tokens().split(inside, {","}).size() != 1 || !code[end].is(".") ||
        !code[end + 1].is_any({"alias", "as", "name"})) {
      throw Refusal("The distinct count at {} must take one column, and must have an alias.",
                    code.place({at, end}));
    }
    int begin = at;
    while (code[begin - 1].is(".")) begin -= 2;
    edits.push_back(
        {code.span({begin, end}),
         fmt::format("{0}size({0}collect_set({1})).cast(\"long\")", prefix, code.text(inside))});
    ++counts;
  }
  if (counts < 2) {
    throw Refusal("The distinct counts are not written inside the agg() call at {}.",
                  flow.place(aggregate.span));
  }
  return edits;
}

}  // namespace

Edits edit_distinct_counts(const Target& target) {
  const int id = target.only(target.match.nodes_of(target.op()));
  // Other rows may have too many values for a set.
  target.require_own(id);
  const Node& node = target.flow()[id];
  return node.block >= 0 ? sets_in_sql(target, node.block) : sets_in_calls(target.flow(), node);
}

}  // namespace afterglow::source
