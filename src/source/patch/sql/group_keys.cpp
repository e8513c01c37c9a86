#include "patch/sql/group_keys.h"

#include <algorithm>

#include "patch/sql/editor.h"

namespace afterglow::source {
namespace {

void add_group_keys(const ResolvedSelect& select, Range list, std::vector<Range>& keys) {
  const Tokens& tokens = select.tokens();
  const std::vector<Output>& outputs = select.sql->outputs;
  list.end = tokens.find(list, {"with"});
  for (const Range key : tokens.split(list, {","})) {
    const Token& first = tokens[key.begin];
    const int open = first.is("grouping") ? key.begin + 2
                     : first.is("(")      ? key.begin
                                          : key.begin + 1;
    if (first.is_any({"rollup", "cube", "grouping", "("}) && tokens.next(open) == key.end) {
      add_group_keys(select, tokens.inside(open), keys);
      continue;
    }
    const bool is_named = key.size() == 1 && select.column_at(key) == nullptr;
    for (std::size_t i = 0; is_named && i < outputs.size(); ++i) {
      const auto is_aggregated = [&](const AggregateCall& call) {
        return outputs[i].all.holds(call.range);
      };
      if (first.text == outputs[i].name || first.text == std::to_string(i + 1) ||
          (first.is("all") && std::ranges::none_of(select.aggregates, is_aggregated))) {
        keys.push_back(outputs[i].value);
      }
    }
    if (!is_named) keys.push_back(key);
  }
}

}  // namespace

std::vector<Range> group_keys_of(const ResolvedSelect& select) {
  std::vector<Range> keys;
  const Range group = select.sql->group;
  if (group.size() > 2) add_group_keys(select, {group.begin + 2, group.end}, keys);
  return keys;
}

std::vector<Range> repeats_of(const ResolvedSelect& select, Range expression) {
  const Tokens& tokens = select.tokens();
  const Clauses& sql = *select.sql;
  const std::string spelling = spelling_of(tokens, expression);
  const bool is_call = tokens.next(expression.begin + 1) == expression.end;
  std::vector<Range> found;
  for (const Range clause : {sql.list, Range{sql.group.begin, sql.all.end}, sql.tail}) {
    for (int at = clause.begin; at + expression.size() <= clause.end; ++at) {
      const Range range = {at, at + expression.size()};
      const bool stands_alone =
          is_call || std::ranges::count(sql.outputs, range, &Output::value) > 0 ||
          (tokens[at - 1].is_any({"(", ",", "by"}) &&
           (range.end == clause.end || range.end == sql.group.end ||
            tokens[range.end].is_any({")", ",", "asc", "desc", "with", "limit"})));
      if (tokens[at].text == tokens[expression.begin].text && stands_alone &&
          spelling_of(tokens, range) == spelling && !select.uses_in(range).empty() &&
          std::ranges::none_of(select.aggregates, [&](const AggregateCall& call) {
            return call.range.holds(range);
          })) {
        found.push_back(range);
      }
    }
  }
  return found;
}

}  // namespace afterglow::source
