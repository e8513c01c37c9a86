#include <algorithm>

#include "afterglow/base/words.h"
#include "afterglow/model/run.h"
#include "text_redactor.h"

namespace afterglow::redact {
namespace {

using namespace words;

bool is_statement(std::string_view text) {
  static const WordSet verbs(
      "with insert update delete merge create alter drop truncate optimize vacuum call declare");
  const std::string lowered = lowercase(trim(text));
  return verbs.has(std::string_view(lowered).substr(0, lowered.find_first_of(" \t\r\n"))) ||
         lowered.starts_with("--") || contains(lowered, "/* ") || contains(lowered, " -- ") ||
         contains(lowered, "select") || contains(lowered, "where") || contains(lowered, "values");
}

/// The RDD of a cached DataFrame is named by its plan.
bool is_printed_plan(std::string_view text) {
  const std::string_view first = text.substr(0, text.find_first_of(" ("));
  if (text.starts_with("*(") || is_one_of(first, {"AdaptiveSparkPlan", "FileScan"})) return true;
  return first.size() > 1 && is_upper(first[0]) && is_lower(first[1]) && contains(text, "#") &&
         contains(text, "[") && !is_statement(first);
}

/// The length of the comment that starts the text; 0 if none does. Spark's comments nest.
std::size_t comment_length(std::string_view text, std::string_view line_comment) {
  if (text.starts_with(line_comment)) return std::min(text.find('\n'), text.size());
  if (!text.starts_with("/*") || text.starts_with("/*+")) return 0;
  int depth = 0;
  for (std::size_t at = 0; at + 1 < text.size(); ++at) {
    const std::string_view pair = text.substr(at, 2);
    if (pair != "/*" && pair != "*/") continue;
    depth += pair == "/*" ? 1 : -1;
    if (++at; depth == 0) return at + 1;
  }
  return text.size();
}

/// A name, or a number or date in any of its spellings.
std::size_t token_length(std::string_view text) {
  const bool number = is_digit(text.front());
  std::size_t at = 0;
  for (; at < text.size(); ++at) {
    const bool joins = at > 0 && at + 1 < text.size() && is_name_character(text[at + 1]) &&
                       (contains(".@:", text.substr(at, 1)) ||
                        (text[at] == '-' && (number || !is_digit(text[at + 1]))));
    if (!is_name_character(text[at]) && text[at] != '_' && !joins) break;
  }
  return std::max<std::size_t>(at, 1);
}

}  // namespace

std::string TextRedactor::code(std::string_view text, std::string_view line_comment) const {
  std::string result;
  while (!text.empty()) {
    if (const std::size_t length = comment_length(text, line_comment)) {
      const std::string other = stand_ins.of("value", text.substr(0, length));
      result +=
          text.starts_with("/*") ? "/* " + other + " */" : std::string(line_comment) + ' ' + other;
      text.remove_prefix(length);
      continue;
    }
    // A slash after a name divides.
    const bool divides =
        text.front() == '/' && !result.empty() &&
        (is_name_character(result.back()) || contains(")*", result.substr(result.size() - 1)));
    if (!divides && take_path_or_quoted(text, result, true)) continue;
    const std::string_view token = text.substr(0, token_length(text));
    text.remove_prefix(token.size());
    const bool figure = is_digit(token.front()) && std::ranges::count_if(token, is_digit) > 2;
    result += figure || (token.size() > 2 && is_pivot_column(token)) ? stand_ins.of("value", token)
                                                                     : word(token);
  }
  return result;
}

std::string TextRedactor::description(std::string_view text) const {
  if (is_printed_plan(text)) {
    std::vector<std::string> lines;
    for (const std::string_view line : split(text, '\n')) lines.push_back(plan_text(line));
    return join(lines, "\n");
  }
  // The call site of Spark's own code, and the paths that a listing job names, are no SQL.
  const std::size_t at = text.find(" at ");
  const bool call_site = at != text.npos && text.find(' ') == at && text.rfind(' ') == at + 3;
  const bool sql =
      !call_site && !text.starts_with(model::kListingDescription) && is_statement(text);
  if (sql) return code(text, "--");

  // A job is often named after the customer or account that it is for.
  constexpr std::size_t kShortestAccount = 6;
  std::string result;
  while (!text.empty()) {
    if (take_path_or_quoted(text, result, false)) continue;
    const std::string_view next = take_word(text);
    const bool account = next.size() >= kShortestAccount && consists_of(next, is_digit) &&
                         !result.ends_with("batch = ") && !text.starts_with(" paths");
    result += account ? stand_ins.of("value", next) : word(next);
  }
  return result;
}

}  // namespace afterglow::redact
