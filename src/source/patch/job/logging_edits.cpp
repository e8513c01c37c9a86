// Deletes the counts that are only printed or logged. The log cannot tell these from a count that
// decides something, but the code can. They are found by their tokens, since most stand inside a
// string.

#include <algorithm>
#include <map>

#include "afterglow/base/text.h"
#include "patch/job/job_edits.h"

namespace afterglow::source {
namespace {

bool is_log_statement(const Code& code, Range statement) {
  const int open = code[statement.end - 1].partner;
  if (!code[statement.end - 1].is(")") || open <= statement.begin) return false;
  if (open == statement.begin + 1) return code[statement.begin].is_any({"print", "println"});
  for (int at = statement.begin; at < open; at += 2) {
    if (!code[at].is_word() || (at + 1 < open && !code[at + 1].is("."))) return false;
  }
  return code[open - 1].is_any({"info", "debug", "trace", "warn", "warning"}) &&
         contains(lowercase(code[open - 3].text), "log");
}

/// What a statement, and the code in its strings, does beside reading variables.
struct Calls {
  Words counted;  ///< The variables at the start of chains that end in count().
  bool has_effect = false;
};

int chain_start(const Tokens& tokens, int dot) {
  int at = dot - 1;
  while (true) {
    if (tokens[at].is_any({")", "]"}) && tokens[at].partner >= 0) {
      const Token& before = tokens[tokens[at].partner - 1];
      if (!before.is_word() && !before.is_any({")", "]"})) return tokens[at].partner + 1;
      at = tokens[at].partner - 1;
    } else if (tokens[at - 1].is(".")) {
      at -= 2;
    } else {
      return at;
    }
  }
}

void add_calls(const Code& code, const Tokens& tokens, Range range, Calls& calls) {
  for (int at = range.begin; at < range.end; ++at) {
    const Token& token = tokens[at];
    for (const std::string_view part : filled_parts(token, code.file().type)) {
      const Tokens inner(part, code.file().type);
      add_calls(code, inner, inner.all(), calls);
    }
    if (!token.is_word()) continue;
    const bool is_method = tokens[at - 1].is(".");
    const bool is_called = tokens[at + 1].is("(");
    if (is_method && token.is("count")) {
      const bool bare =
          is_called ? tokens[at + 2].is(")") : !code.is_python() && !tokens[at + 1].is("{");
      // After groupBy, count() gives a DataFrame.
      const bool grouped = tokens[at - 2].is(")") &&
                           tokens[tokens[at - 2].partner - 1].is_any({"groupBy", "groupby"});
      if (bare && !grouped) calls.counted.insert(tokens[chain_start(tokens, at - 1)].text);
    }
    const bool is_own = is_called && contains(code.file().text, "def " + token.text + "(");
    calls.has_effect =
        calls.has_effect || is_own ||
        (is_method && token.is_any({"write", "cache", "persist", "checkpoint", "localCheckpoint",
                                    "pop", "next", "sql", "dumps"}));
  }
}

/// The count of a cached DataFrame fills the cache at that moment, which the job may rely on.
Words cached_variables(const Code& code, const std::vector<Range>& statements) {
  Words names;
  for (const Range statement : statements) {
    const int last = statement.end - 1;
    int call = code[last].is(")") ? code[last].partner - 1 : last;
    if (code[last].is(")") && code[last - 1].is(")") && code[call].is("=")) {
      call = code[last - 1].partner - 1;
    }
    if (!code[call].is_any({"cache", "persist"})) continue;
    const auto set = code.assignment(statement);
    names.insert(code[set ? set->name : statement.begin].text);
  }
  return names;
}

/// The statements that log a variable; nothing if any other uses it.
std::optional<std::vector<Range>> loggers_of(const Code& code, Range set, const std::string& name) {
  std::vector<Range> loggers;
  const Range scope = code.function_around(set);
  for (int at = scope.begin; at < scope.end; ++at) {
    if (!code.mentions(at, name) || (at >= set.begin && at < set.end)) continue;
    const Range user = code.statement_at(at);
    Calls calls;
    add_calls(code, code.tokens(), user, calls);
    if (!is_log_statement(code, user) || calls.has_effect) return std::nullopt;
    loggers.push_back(user);
  }
  return loggers.empty() ? std::nullopt : std::optional(loggers);
}

bool ends_in_call(const Code& code, Range statement, std::string_view method) {
  const int last = statement.end - 1;
  const int call = code[last].is(")") ? code[last].partner - 1 : last;
  return code[call].is(method) && code[call - 1].is(".");
}

bool is_show_statement(const Code& code, Range statement) {
  const int last = statement.end - 1;
  return ends_in_call(code, statement, "show") && !code[statement.begin].is_any({"plt", "fig"}) &&
         chain_start(code.tokens(), (code[last].is(")") ? code[last].partner : last + 1) - 2) ==
             statement.begin;
}

/// `value == 0` or `value > 0` as a whole test: where it ends, and whether it asks for no rows.
std::optional<std::pair<int, bool>> test_for_rows(const Code& code, Range value) {
  const Token& symbol = code[value.end];
  const Token& after = code[value.end + 2];
  if (!code[value.begin - 1].is_any({"if", "elif", "assert", "and", "or", "(", "&&", "||"}) ||
      !symbol.is_any({"==", "!=", ">"}) || code[value.end + 1].text != "0" ||
      (after.kind == TokenKind::kSymbol && !after.is_any({":", ",", ")", "&&", "||"}))) {
    return std::nullopt;
  }
  return std::pair(value.end + 2, symbol.is("=="));
}

/// Puts isEmpty in the place of a count that is only compared with 0, and maybe logged. None if
/// the code needs the number.
Edits ask_if_empty(const Code& code, const Span& count) {
  const int dot = code.token_at(count.begin);
  const Range call = {chain_start(code.tokens(), dot), code.token_at(count.end - 1) + 1};
  const Range statement = code.statement_at(dot);
  if (!code[dot].is(".") ||
      cached_variables(code, code.statements()).contains(code[call.begin].text)) {
    return {};
  }
  // A chain that starts in brackets has no one start to negate.
  int end = call.begin;
  while (end < dot && !code[end].is(")")) end = code.tokens().next(end);
  const std::string method = code.is_python() ? ".isEmpty()" : ".isEmpty";
  const std::string negation = code.is_python() ? "not " : "!";
  if (const auto test = test_for_rows(code, call); test && end == dot) {
    return {{code.span({call.begin, test->first}),
             (test->second ? "" : negation) + code.text({call.begin, dot}) + method}};
  }
  const auto set = code.assignment(statement);
  if (!set || set->value != call || !code[set->name + 1].is("=")) return {};
  const std::string& name = code[set->name].text;
  const std::string flag = code.is_python() ? name + "_is_zero" : name + "IsZero";
  Edits edits = {{code.span({set->name, set->name + 1}), flag}, {count, method}};
  std::vector<Range> loggers;
  const Range scope = code.function_around(statement);
  for (int at = scope.begin; at < scope.end; ++at) {
    if (!code.mentions(at, name) || statement.holds({at, at + 1})) continue;
    const Range user = code.statement_at(at);
    Calls calls;
    add_calls(code, code.tokens(), user, calls);
    if (is_log_statement(code, user) && !calls.has_effect) {
      if (loggers.empty() || loggers.back() != user) loggers.push_back(user);
      continue;
    }
    const auto test = code[at].is_word() ? test_for_rows(code, {at, at + 1}) : std::nullopt;
    if (!test) return {};
    edits.push_back({code.span({at, test->first}), (test->second ? "" : negation) + flag});
  }
  if (edits.size() == 2 || contains(code.file().text, flag)) return {};
  std::ranges::move(code.delete_statements(loggers), std::back_inserter(edits));
  return edits;
}

/// For the finding's counts that the edits so far have left.
void edit_counts_that_decide(const JobTarget& target, Edits& edits) {
  const Flow& flow = target.flow();
  const auto overlaps_edits = [&](const Span& span) {
    return std::ranges::any_of(edits, [&](const Edit& edit) {
      return edit.span.file == span.file && edit.span.begin < span.end &&
             span.begin < edit.span.end;
    });
  };
  for (const int id : target.finding.sql_ids) {
    std::set<Span> calls;
    for (const QueryMatch& match : target.matches(id)) calls.insert(flow[match.action()].span);
    if (calls.size() != 1 || overlaps_edits(*calls.begin())) continue;
    const Span& call = *calls.begin();
    const Node& action = flow[target.matches(id).front().action()];
    if (action.block >= 0 || action.verb != "count") continue;
    const Code code(flow, call.file);
    const bool has_method = !code.is_python() || target.action.script.version.value_or(303) >= 303;
    const Edits more = has_method ? ask_if_empty(code, call) : Edits();
    if (more.empty() || std::ranges::any_of(more, overlaps_edits, &Edit::span)) {
      target.omissions.note(
          fmt::format("The count at {} stays, because the code uses it for more than logging.",
                      flow.place(call)));
      continue;
    }
    target.omissions.note(
        fmt::format("The count at {} checks whether there are any rows, so isEmpty replaces it. "
                    "isEmpty still runs the stages before the last shuffle.",
                    flow.place(call)));
    edits.insert(edits.end(), more.begin(), more.end());
  }
}

}  // namespace

std::vector<Range> logging_statements(const Code& code, bool with_shows) {
  const std::vector<Range> statements = code.statements();
  const Words cached = cached_variables(code, statements);
  std::map<int, Range> deleted;
  for (const Range statement : statements) {
    const bool logs = is_log_statement(code, statement);
    const bool shows = with_shows && is_show_statement(code, statement);
    const auto set = code.assignment(statement);
    if (!logs && !shows && !(set && ends_in_call(code, statement, "count"))) continue;
    Calls calls;
    add_calls(code, code.tokens(), statement, calls);
    const auto is_cached = [&](const std::string& name) { return cached.contains(name); };
    if (calls.has_effect || (!shows && std::ranges::all_of(calls.counted, is_cached))) continue;
    if (set) {
      const auto loggers = loggers_of(code, statement, code[set->name].text);
      if (!loggers) continue;
      for (const Range logger : *loggers) deleted.emplace(logger.begin, logger);
    }
    deleted.emplace(statement.begin, statement);
  }
  std::vector<Range> ordered;
  for (const auto& [begin, statement] : deleted) {
    if (ordered.empty() || begin >= ordered.back().end) ordered.push_back(statement);
  }
  return ordered;
}

Edits edit_remove_logging(const JobTarget& target) {
  Edits edits;
  for (const int file : target.files_that_ran()) {
    const Code code(target.flow(), file);
    const Edits more =
        code.delete_statements(logging_statements(code, target.argument("shows") == "1"));
    edits.insert(edits.end(), more.begin(), more.end());
  }
  edit_counts_that_decide(target, edits);
  if (edits.empty())
    throw Refusal("afterglow found no count in --source that is only printed or logged.");
  return edits;
}

}  // namespace afterglow::source
