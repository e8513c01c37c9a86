#include "patch/job/write_path.h"

#include <algorithm>
#include <map>

#include "afterglow/base/text.h"

namespace afterglow::source {
namespace {

using Bindings = std::map<std::string, std::string, std::less<>>;

/// What takes the place of `{name}` or `$name` in a string.
std::string filled_with(const std::string& value, const Code& code) {
  const Tokens tokens(value, code.file().type);
  if (tokens.all().end == 1 && tokens[0].kind == TokenKind::kString &&
      (tokens[0].interpolated || tokens[0].text.find_first_of("{}$") == std::string::npos) &&
      tokens[0].text.find_first_of("\"'\\") == std::string::npos) {
    return tokens[0].text;
  }
  if (value.find_first_of("\"'\\") != std::string::npos) {
    throw Refusal(
        "The output path is built inside a function, and the patch cannot build the same path in "
        "the caller.");
  }
  return (code.is_python() ? "{" : "${") + value + "}";
}

std::string with_bindings(const std::string& expression, const Bindings& bound, const Code& code) {
  const Tokens tokens(expression, code.file().type);
  Edits edits;
  for (int at = 0; at < tokens.all().end; ++at) {
    const Token& token = tokens[at];
    if (const auto found = bound.find(token.text);
        token.is_word() && found != bound.end() && !tokens[at - 1].is(".")) {
      const bool whole =
          tokens.all().end == 1 || Tokens(found->second, code.file().type).all().end == 1;
      edits.push_back(
          {{0, token.begin, token.end}, whole ? found->second : "(" + found->second + ")"});
    }
    for (const std::string_view part : filled_parts(token, code.file().type)) {
      const std::size_t begin = token.content + (part.data() - token.text.data());
      const auto found = bound.find(part);
      if (found == bound.end()) {
        edits.push_back({{0, begin, begin + part.size()},
                         is_identifier(part) ? std::string(part)
                                             : with_bindings(std::string(part), bound, code)});
        continue;
      }
      const std::size_t braces = expression[begin - 1] == '{' ? 1 : 0;
      edits.push_back(
          {{0, begin - braces - (code.is_python() ? 0 : 1), begin + part.size() + braces},
           filled_with(found->second, code)});
    }
  }
  return apply_edits(expression, edits);
}

/// An expression in a function, in the terms of one statement that calls it.
std::string in_callers_terms(std::string expression, const Code& code, Range inside, Range caller) {
  const Range function = code.function_around(inside);
  const std::string& name = code[code.tokens().find(function, {"def"}) + 1].text;
  std::vector<Range> statements = code.statements();
  std::ranges::reverse(statements);
  for (const Range statement : statements) {
    const auto set = code.assignment(statement);
    if (!set || statement.begin <= function.begin || statement.end > inside.begin) continue;
    const std::string restated =
        with_bindings(expression, {{code[set->name].text, code.text(set->value)}}, code);
    if (restated != expression && code.around(statement).front().begin != function.begin) {
      throw Refusal("The output path depends on whether the statement at {} runs.",
                    code.place(statement));
    }
    expression = restated;
  }
  int call = caller.begin;
  while (call < caller.end && !(code[call].is(name) && code[call + 1].is("("))) ++call;
  if (call == caller.end || (code[call - 1].is(".") && !code[call - 2].is("self"))) {
    throw Refusal("afterglow cannot follow the call at {} to the function that writes the data.",
                  code.place(caller));
  }
  const std::vector<std::string> parameters = code.parameters(function);
  Bindings bound;
  // A default is not looked up: its mark stays in the text, and refuses it.
  for (const std::string& parameter : parameters) bound[parameter] = std::string(1, kUnknownPart);
  std::size_t position = 0;
  for (const Range argument : code.tokens().split(code.tokens().inside(call + 1), {","})) {
    if (code[argument.begin + 1].is("=")) {
      bound[code[argument.begin].text] = code.text({argument.begin + 2, argument.end});
    } else if (position < parameters.size()) {
      bound[parameters[position++]] = code.text(argument);
    }
  }
  return with_bindings(expression, bound, code);
}

}  // namespace

std::string written_path(const Code& code, const Node& write, std::size_t depth) {
  const int open = code.token_at(write.span.begin) + 2;
  std::vector<Range> arguments = code.tokens().split(code.tokens().inside(open), {","});
  if (arguments.empty() || code[arguments[0].begin + 1].is("=")) {
    throw Refusal("The write at {} must have its path or table as the first positional argument.",
                  code.place({open, open + 1}));
  }
  std::string place = code.text(arguments.front());
  for (std::size_t at = write.stack.size() - 1; at > depth; --at) {
    place = in_callers_terms(place, code, code.statement_of(write.stack[at]),
                             code.statement_of(write.stack[at - 1]));
  }
  std::string calls = place;
  for (const std::string_view pure : {"join(", "str(", "format(", " ("}) {
    calls = replace_all(calls, pure, "");
  }
  if (place.find(kUnknownPart) != std::string::npos || contains(calls.substr(1), "(")) {
    throw Refusal(
        "The path of the write at {} could have a different value when it is computed again. "
        "Assign it to a variable first.",
        code.place({open, open + 1}));
  }
  return place;
}

}  // namespace afterglow::source
