#include "patch/sql/window_calls.h"

#include <algorithm>

namespace afterglow::source {
namespace {

/// What stands between the brackets of the window at this token, or of the one that it names.
Range specification_at(const Clauses& sql, int at) {
  const Tokens& tokens = *sql.tokens;
  if (tokens[at].is("(")) return tokens.inside(at);
  for (int name = tokens.find(sql.all, {"window"}); name < sql.all.end; name = tokens.next(name)) {
    if (tokens[name].is(tokens[at].text) && tokens[name + 1].is("as") && tokens[name + 2].is("(")) {
      return tokens.inside(name + 2);
    }
  }
  return {};
}

WindowCall call_at(const Clauses& sql, int over) {
  const Tokens& tokens = *sql.tokens;
  const auto name_before = [&](int end) {
    return tokens[end - 1].is(")") ? std::max(0, tokens[end - 1].partner - 1) : end;
  };
  int name = name_before(over);
  if (tokens[name].is("filter")) name = name_before(name);
  WindowCall call{{name, tokens.next(over + 1)}, {name, over}};
  const Range window = specification_at(sql, over + 1);
  if (window.size() < 3 || !tokens[window.begin].is("partition")) return call;
  const int end = tokens.find(window, {"order", "sort", "rows", "range"});
  call.keys = tokens.split({window.begin + 2, end}, {","});
  call.is_total = end == window.end && is_aggregate_function(tokens[name]);
  return call;
}

}  // namespace

std::vector<WindowCall> window_calls_of(const ResolvedSelect& select) {
  const Clauses& sql = *select.sql;
  std::vector<WindowCall> calls;
  for (const Range clause : {sql.list, Range{sql.from.end, std::max(sql.all.end, sql.tail.end)}}) {
    for (int at = clause.begin; at < clause.end;) {
      if (select.tokens()[at].is("over")) calls.push_back(call_at(sql, at));
      at = sql.subqueries.contains(at) ? select.tokens().next(at) : at + 1;
    }
  }
  return calls;
}

}  // namespace afterglow::source
