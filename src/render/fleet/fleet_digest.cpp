#include <fmt/format.h>

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/render/fleet.h"
#include "ci/markdown.h"
#include "finding_text.h"
#include "fleet/fleet_words.h"

namespace afterglow::render {
namespace {

/// Wraps the last column in what the others leave of the screen. Those are cut; paths at their
/// start.
void fit_to_screen(DigestTable& table) {
  constexpr std::size_t kWidestCell = 30;
  constexpr std::size_t kWidestPath = 48;
  std::size_t used = 2;
  for (std::size_t column = 0; column + 1 < table.alignment.size(); ++column) {
    std::size_t widest = 0;
    for (std::vector<std::string>& row : table.rows) {
      std::string& cell = row[column];
      const std::size_t limit = column == 0 ? kWidestPath : kWidestCell;
      while (column == 0 && text_width(cell) > limit && contains(cell, "/")) {
        cell.erase(0, cell.find('/') + 1);
      }
      cell = shorten(cell, limit);
      widest = std::max(widest, text_width(cell));
    }
    used += widest + 2;
  }
  const std::size_t room = Screen::kWidth - std::min(used, Screen::kWidth - kWidestCell);
  constexpr std::size_t kMostLines = 6;
  std::vector<std::vector<std::string>> wrapped;
  for (std::vector<std::string>& row : table.rows) {
    std::vector<std::string> lines = wrap(shorten(row.back(), kMostLines * room), room);
    if (lines.empty()) lines.emplace_back();
    for (const std::string& line : lines) {
      row.back() = shorten(line, room);
      wrapped.push_back(row);
      std::ranges::fill(row, std::string());
    }
  }
  table.rows = std::move(wrapped);
}

std::string fix_markdown(const fleet::FleetFix& fix, const fleet::Overview& overview) {
  const fleet::FindingSummary& finding = *fix.finding;
  std::string text = fmt::format("**{}**: {}\n\n", markdown_text(overview.jobs[fix.job].label),
                                 markdown_text(finding.message));
  if (!finding.fix.empty()) text += fmt::format("Fix: {}\n\n", markdown_text(finding.fix));
  if (!finding.conf.empty()) text += markdown_block("sh", conf_flags(finding.conf));
  if (!finding.code.empty() && finding.safety == "sketch") {
    text += fmt::format("{}\n\n", kSketchText);
  }
  if (!finding.code.empty()) text += markdown_block("", {finding.code});
  for (const auto& [language, code] : finding.other_code) {
    const auto known = afterglow::fix::parse_language(language);
    text += fmt::format("Or, in {}:\n\n", markdown_text(known ? language_name(*known) : language)) +
            markdown_block("", {code});
  }
  if (!finding.note.empty()) text += markdown_text(finding.note) + "\n\n";
  if (!finding.condition.empty()) {
    text += fmt::format("Check: {}{}\n\n", finding.safety == "conditional" ? kConditionLead : "",
                        markdown_text(finding.condition));
  }
  return text;
}

}  // namespace

std::string fleet_text(const fleet::Survey& survey, const fleet::Overview& overview, bool colour) {
  constexpr std::size_t kRows = 5;
  Screen screen(colour);
  screen.paragraph({}, fleet_scope(survey, overview), Ink::kBold);
  screen.paragraph({"Verdict: ", Ink::kBold}, fleet_verdict(survey, overview));
  for (DigestTable& table : digest_tables(survey, overview, kRows)) {
    if (table.title.starts_with("Waste")) continue;
    for (char& c : table.title) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
    screen.heading(table.title);
    fit_to_screen(table);
    screen.table(table.alignment, table.rows);
    if (table.left_out > 0)
      screen.line("  and " + format_count(table.left_out) + " more", Ink::kDim);
  }
  return screen.text();
}

std::string fleet_markdown(const fleet::Survey& survey, const fleet::Overview& overview) {
  constexpr std::size_t kRows = 10;
  constexpr std::size_t kFixesInFull = 3;
  std::string text =
      fmt::format("# Spark fleet report\n\n{}.\n\n**{}**\n\n", fleet_scope(survey, overview),
                  markdown_text(fleet_verdict(survey, overview)));
  for (const DigestTable& table : digest_tables(survey, overview, kRows)) {
    text += fmt::format("## {}\n\n{}", table.title, markdown_table(table.alignment, table.rows));
    if (table.left_out > 0) text += fmt::format("And {} more.\n\n", format_count(table.left_out));
  }
  if (!overview.fixes.empty()) text += "## The first fixes in full\n\n";
  for (std::size_t i = 0; i < std::min(kFixesInFull, overview.fixes.size()); ++i) {
    text += fix_markdown(overview.fixes[i], overview);
  }
  return std::string(trim(text)) + "\n";
}

}  // namespace afterglow::render
