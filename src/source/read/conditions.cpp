// What the readers of SQL and of DataFrame code share: names, constants and conditions.

#include "afterglow/plan/conditions.h"

#include <algorithm>
#include <utility>

#include "afterglow/base/text.h"
#include "read/readers.h"

namespace afterglow::source {
namespace {

std::string comparison_symbol(const Token& token) {
  if (token.is_any({"=", "==", "===", "in", "isin", "like", "startswith", "startsWith"}))
    return "=";
  if (token.is_any({"!=", "<>", "=!="})) return "!=";
  if (token.is("between")) return ">=";
  return token.is_any({"<", "<=", ">", ">="}) ? token.text : "";
}

std::string_view template_name(std::string_view text) {
  const std::size_t begin = std::min(text.find_first_not_of("${ "), text.size());
  return text.substr(begin, text.find_last_not_of("} ") + 1 - begin);
}

bool holds_template(std::string_view text) {
  return text.find_first_of("{$") != std::string_view::npos;
}

/// A literal, or the variable or template that is known to hold one.
std::optional<Bound> constant_at(const Tokens& tokens, int at, const Constants& constants) {
  const Token& token = tokens[at];
  // Scala's $"name" is a column.
  if (tokens[at - 1].is("$")) return std::nullopt;
  if (token.kind == TokenKind::kNumber) {
    return Bound{.value = (tokens[at - 1].is("-") ? "-" : "") + token.text};
  }
  if (token.kind == TokenKind::kString && !holds_template(token.text)) {
    return Bound{.value = token.text};
  }
  if (!constants || tokens[at - 1].is(".") || tokens[at + 1].is_any({".", "("}))
    return std::nullopt;
  return token.kind == TokenKind::kSymbol ? std::nullopt : constants(template_name(token.text));
}

}  // namespace

Words words_of(const Tokens& tokens, Range range) {
  Words words;
  for (int at = range.begin; at < range.end; ++at) {
    add_words(words, tokens[at].text);
    if (!tokens[at].is_word()) continue;
    words.insert(lowercase(tokens[at].text));
    if (tokens[at - 1].is("."))
      words.insert(lowercase(tokens[at - 2].text + "." + tokens[at].text));
  }
  return words;
}

std::vector<Range> sql_conjuncts(const Tokens& tokens, Range range) {
  std::vector<Range> terms;
  int cases = 0;
  bool in_between = false;
  int begin = range.begin;
  for (int at = range.begin; at < range.end; at = tokens.next(at)) {
    cases += tokens[at].is("case") ? 1 : tokens[at].is("end") && cases > 0 ? -1 : 0;
    if (cases > 0) continue;
    if (tokens[at].is_any({"or", "|"})) return {range};
    if (tokens[at].is("between") && !tokens[at - 1].is(".")) in_between = true;
    if (!tokens[at].is_any({"and", "&", "&&"}) || std::exchange(in_between, false)) continue;
    if (at > begin) terms.push_back({begin, at});
    begin = at + 1;
  }
  if (range.end > begin) terms.push_back({begin, range.end});
  return terms;
}

Predicate read_predicate(const Tokens& tokens, Range range, int file, const Constants& constants) {
  Predicate predicate{{file, tokens[range.begin].begin, tokens[range.end - 1].end},
                      words_of(tokens, range)};
  predicate.is_plain = true;
  std::string symbol;
  bool in_between = false;
  for (int at = range.begin; at < range.end; ++at) {
    const Token& token = tokens[at];
    if (std::string found = comparison_symbol(token); !found.empty()) {
      symbol = std::move(found);
      in_between = token.is("between");
      continue;
    }
    const bool calls = token.is_word() && tokens[at + 1].is("(") && !token.is_any({"col", "lit"});
    if (calls || token.is_any({"+", "-", "*", "/", "%", "or", "|", "||", "not", "~", "!", "case",
                               "select", "interval"})) {
      predicate.is_plain = false;
    }
    if (token.is_any({"or", "|", "||", "not", "~", "!", "case", "when", "if"}))
      predicate.has_logic = true;
    std::optional<Bound> bound = constant_at(tokens, at, constants);
    const bool unfilled = token.kind == TokenKind::kTemplate ||
                          (token.kind == TokenKind::kString && holds_template(token.text));
    if ((unfilled && !bound) ||
        token.is_any({"current_date", "current_timestamp", "now", "today"})) {
      predicate.is_dynamic = true;
    }
    if (!bound) continue;
    bound->symbol = !symbol.empty() || at + 1 == range.end
                        ? symbol
                        : std::string(plan::mirrored(comparison_symbol(tokens[at + 1])));
    if (std::exchange(in_between, false)) symbol = "<=";
    if (!bound->symbol.empty()) predicate.bounds.push_back(std::move(*bound));
  }
  return predicate;
}

std::string interpolate(std::string_view text, const Constants& constants) {
  std::string filled;
  for (std::size_t at = 0; at < text.size();) {
    if (!holds_template(text.substr(at, 1))) {
      filled += text[at++];
      continue;
    }
    std::size_t end = at + 1;
    if (text[at] == '{' || text.substr(end).starts_with('{')) {
      end = std::min(text.find_first_not_of('}', text.find('}', at)), text.size());
    } else {
      while (end < text.size() && is_word_letter(text[end])) ++end;
    }
    const auto value =
        constants ? constants(template_name(text.substr(at, end - at))) : std::nullopt;
    filled += value ? value->value : std::string(1, kUnknownPart);
    at = end;
  }
  return filled;
}

void name_table(Node& node, std::string_view qualified) {
  node.name = table_key(qualified);
  const std::size_t dot = qualified.rfind('.');
  if (dot != std::string_view::npos) node.database = table_key(qualified.substr(0, dot));
}

bool generates_rows(const Words& words) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"explode", "explode_outer", "posexplode",
                                              "posexplode_outer", "inline", "stack"},
      [&](std::string_view function) { return words.contains(function); });
}

}  // namespace afterglow::source
