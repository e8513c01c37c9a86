#include "rule_page.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <set>

#include "afterglow/base/text.h"
#include "afterglow/rules/example.h"
#include "ci/markdown.h"
#include "finding_text.h"
#include "json.h"

namespace afterglow::render {
namespace {

/// Text is Markdown with no markup but backticks, which read well in a terminal too.
struct PageBlock {
  enum class Kind : std::uint8_t { kHeading, kParagraph, kItem, kCode };

  Kind kind;
  std::string text;
  std::string detail = {};  ///< Of an item, the lines under it; of code, its language.
};

using PageBlocks = std::vector<PageBlock>;
using BlockKind = PageBlock::Kind;

/// Stands for a value that only a finding has, and for which the rule gives no words.
constexpr std::string_view kSomeValue = "…";

std::string without_unknown_brackets(std::string text) {
  for (std::size_t open = text.find(" ("); open != std::string::npos;) {
    const std::size_t close = text.find(')', open);
    if (close == std::string::npos) break;
    const bool unknown = contains(text.substr(open, close - open), kSomeValue);
    if (unknown) text.erase(open, close + 1 - open);
    open = text.find(" (", unknown ? open : close);
  }
  return text;
}

/// A template as a sentence about any job.
std::string in_general(const rules::Template& text, const rules::Rule& rule) {
  std::string filled;
  for (const rules::Template::Piece& piece : text.pieces) {
    filled += piece.literal;
    if (piece.column.empty()) continue;
    const auto found = rule.page.words.find(piece.column);
    std::string words(found != rule.page.words.end() ? found->second : kSomeValue);
    if (!words.empty() && (filled.empty() || filled.ends_with(". "))) {
      words.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(words.front())));
    }
    filled += words;
  }
  filled = reflowed(without_unknown_brackets(filled));
  return filled.empty() || filled.ends_with('.') ? filled : filled + ".";
}

std::string page_list(std::vector<std::string> names) {
  if (names.size() < 2) return join(names, "");
  const std::string last = names.back();
  names.pop_back();
  return join(names, ", ") + " and " + last;
}

std::string form_of_fix(const rules::FixTemplate& fix) {
  std::vector<std::string> sentences;
  std::vector<std::string> names;
  for (const auto& own : fix.code.by_language) names.emplace_back(language_name(own.first));
  if (fix.action)
    sentences.emplace_back("This is a change of code, which afterglow builds from the plan.");
  if (!names.empty())
    sentences.push_back(fmt::format("It comes with code in {}.", page_list(names)));
  names.clear();
  for (const auto& setting : fix.conf) names.push_back("`" + setting.first + "`");
  if (!names.empty()) {
    sentences.push_back(fmt::format("Sets {}{}.", page_list(names),
                                    names.size() > 1 ? ", each only if it is needed" : ""));
  }
  names.clear();
  for (const fix::Language language : fix.languages) names.emplace_back(language_name(language));
  if (!names.empty())
    sentences.push_back(fmt::format("It is only for jobs in {}.", page_list(names)));
  if (fix.fallback) sentences.emplace_back("It is shown only if no earlier fix applies.");
  return join(sentences, " ");
}

/// As FixMaker decides it, except that an action may add a condition of its own.
std::string safety_of_fix(const rules::FixTemplate& fix, const rules::Rule& rule) {
  const std::string condition = in_general(fix.condition, rule);
  const bool sketched = !fix.code.any.source.empty() || !fix.code.by_language.empty();
  if (!fix.action && (sketched || fix.conf.empty())) {
    return "Safety: sketch, which you must adapt." + (condition.empty() ? "" : " " + condition);
  }
  if (!condition.empty()) return "Safety: conditional. " + condition;
  return fix.action ? "Safety: safe, unless the finding names a condition." : "Safety: safe.";
}

void add_page_fixes(PageBlocks& page, const rules::Rule& rule) {
  if (rule.fixes.empty()) return;
  page.push_back({BlockKind::kHeading, "Fixes"});
  page.push_back({BlockKind::kParagraph,
                  "A finding shows only the fixes that fit its case, with the job's own names and "
                  "values. A safe fix gives the same rows for all data, and a conditional fix does "
                  "so if its condition holds."});
  std::set<std::string> seen;
  for (const rules::FixTemplate& fix : rule.fixes) {
    std::vector<std::string> lines = {form_of_fix(fix), safety_of_fix(fix, rule)};
    if (!fix.note.source.empty()) lines.push_back("Note: " + in_general(fix.note, rule));
    std::erase(lines, "");
    const std::string summary = in_general(fix.summary.any, rule);
    if (seen.insert(summary).second) page.push_back({BlockKind::kItem, summary, join(lines, "\n")});
  }
}

void add_page_thresholds(PageBlocks& page, const rules::Rule& rule) {
  page.push_back({BlockKind::kHeading, "Thresholds"});
  page.push_back({BlockKind::kParagraph,
                  rule.judged_by_saving
                      ? "The time that the fix saves sets the severity. Where no saving can be "
                        "estimated, the rule sets it."
                      : "The rule sets the severity, whatever the fix saves."});
  for (const auto& [name, value] : rule.params) {
    const auto help = rule.page.params.find(name);
    page.push_back({BlockKind::kItem, fmt::format("`{} = {}`", name, value_json(value).dump()),
                    help != rule.page.params.end() ? reflowed(help->second) : ""});
  }
  page.push_back(
      {BlockKind::kParagraph,
       fmt::format("In afterglow.toml, under `[rules.\"{}\"]`, you can set {}`severity`, "
                   "or turn the rule off with `enabled = false`.",
                   rule.id, rule.params.empty() ? "" : "these values or ")});
}

void add_page_example(PageBlocks& page, const rules::Example& example) {
  page.push_back({BlockKind::kHeading, "Example"});
  page.push_back({BlockKind::kParagraph, example.origin});
  page.push_back({BlockKind::kCode,
                  fmt::format("$ afterglow diagnose {} --all\n...\n{}\n...",
                              shell_word(example.input), trim(example.output)),
                  "console"});
  if (example.fixes.empty()) return;
  page.push_back({BlockKind::kHeading, "The example's fixes in each language"});
  for (const rules::Example::Fix& fix : example.fixes) {
    page.push_back({BlockKind::kItem, fix.summary + ".", fmt::format("Safety: {}.", fix.safety)});
    for (const auto& [language, code] : fix.code) {
      page.push_back({BlockKind::kParagraph, fmt::format("In {}:", language_name(language))});
      page.push_back(
          {BlockKind::kCode, std::string(trim(code)),
           language == fix::Language::kPyspark ? "python" : std::string(to_string(language))});
    }
  }
}

PageBlocks rule_page(const rules::Rule& rule) {
  PageBlocks page = {
      {BlockKind::kParagraph,
       fmt::format("This rule reads event logs{}.{}", rule.on_plans ? " and plan dumps" : "",
                   rule.enabled ? "" : " The config file turns it off.")}};
  const auto add_section = [&](const char* heading, const std::string& text) {
    if (text.empty()) return;
    page.push_back({BlockKind::kHeading, heading});
    page.push_back({BlockKind::kParagraph, reflowed(text)});
  };
  add_section("Why it matters", rule.explanation);
  add_section("When to ignore it", rule.page.ignore_when);
  add_page_fixes(page, rule);
  add_page_thresholds(page, rule);
  if (const std::optional<rules::Example> example = rules::read_example(rule)) {
    add_page_example(page, *example);
  }
  return page;
}

/// Keeps code spans, and stops the rest from becoming HTML, emphasis or a link.
std::string with_code_spans_only(std::string_view text) {
  std::string escaped;
  bool in_code = false;
  for (const char c : text) {
    if (c == '`') in_code = !in_code;
    if (!in_code && contains("<*[", std::string_view(&c, 1))) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

}  // namespace

std::string reflowed(std::string_view text) {
  return replace_all(replace_all(replace_all(text, "\n\n", "\r"), "\n", " "), "\r", "\n\n");
}

void show_rule_page(Screen& screen, const rules::Rule& rule) {
  screen.heading(fmt::format("{}: {}", rule.id, rule.title));
  BlockKind previous = BlockKind::kHeading;
  for (const PageBlock& block : rule_page(rule)) {
    const bool follows_label = previous == BlockKind::kHeading;
    if (!follows_label) screen.gap();
    if (block.kind == BlockKind::kHeading) {
      screen.heading(block.text);
    } else if (block.kind == BlockKind::kCode) {
      screen.code(4, block.text);
    } else {
      screen.paragraph({block.kind == BlockKind::kItem ? "  - " : "  "}, block.text);
      if (!block.detail.empty()) screen.paragraph({"    "}, block.detail);
    }
    previous = block.kind;
  }
}

std::string rule_page_markdown(const rules::Rule& rule) {
  std::string text = fmt::format("# {}: {}\n\n", rule.id, with_code_spans_only(rule.title));
  for (const PageBlock& block : rule_page(rule)) {
    if (block.kind == BlockKind::kCode) {
      text += markdown_block(block.detail, {block.text});
      continue;
    }
    if (block.kind == BlockKind::kHeading) text += "## ";
    if (block.kind == BlockKind::kItem) text += "- ";
    text += with_code_spans_only(block.text);
    if (!block.detail.empty()) {
      text += replace_all("\n" + with_code_spans_only(block.detail), "\n", "\n  - ");
    }
    text += "\n\n";
  }
  return text + "[All rules](../rules.md). This page is generated from the rule's file.\n";
}

}  // namespace afterglow::render
