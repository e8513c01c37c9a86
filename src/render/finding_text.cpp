#include "finding_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "afterglow/base/text.h"
#include "afterglow/base/units.h"

namespace afterglow::render {
namespace {

constexpr std::size_t kFixesShown = 2;
constexpr std::size_t kCodeIndent = 11;
/// Any closer, and the saving reads as the end of the title.
constexpr std::size_t kLeastGap = 2;

std::string saving_amount(const sim::Saving& saving) {
  constexpr double kHour = 3600e3;
  if (saving.wall_ms <= 0 && saving.core_ms > 0 && saving.high_ms < 1000) {
    if (saving.core_ms < 1000) return "saves under 1 core-s";
    if (saving.core_ms < 60e3) return fmt::format("saves {:.0f} core-s", saving.core_ms / 1e3);
    return saving.core_ms >= kHour ? fmt::format("saves {:.1f} core-hours", saving.core_ms / kHour)
                                   : fmt::format("saves {:.1f} core-min", saving.core_ms / 60e3);
  }
  if (saving.high_ms < 0) return "costs " + format_duration_range(-saving.high_ms, -saving.low_ms);
  if (saving.high_ms == 0) return "saves no time";
  if (saving.unproven()) {
    return fmt::format("saves up to {} (unproven)", format_duration(saving.high_ms));
  }
  const std::string likely = format_duration(saving.wall_ms);
  const std::string range = format_duration_range(saving.low_ms, saving.high_ms);
  return range == likely ? "saves " + likely : fmt::format("saves {} ({})", likely, range);
}

bool saves_nothing(const sim::Saving& saving) { return saving.high_ms == 0 && saving.core_ms <= 0; }

void show_headline(Screen& screen, const analysis::Finding& finding, std::size_t number,
                   Depth depth) {
  const std::array<Screen::Span, 3> marks = {
      {{"INFO", Ink::kCyan}, {"WARN", Ink::kYellow}, {"CRIT", Ink::kRed}}};
  const Screen::Span& mark = marks[static_cast<std::size_t>(finding.severity)];
  const std::string lead = fmt::format("{} ", number);
  const std::string price = finding.saving() != nullptr ? saving_text(*finding.saving()) : "";
  const std::size_t room = Screen::kWidth - lead.size() - mark.text.size() - price.size() - 2;
  // A brief finding gives the message in place of the title, since that names the job's own tables.
  const std::string& title = depth <= Depth::kBrief ? finding.message : finding.title;
  const Ink ink = depth <= Depth::kBrief ? Ink::kPlain : Ink::kBold;
  const std::string whole = finding.rule + ": " + title;
  const bool title_below = text_width(whole) + (price.empty() ? 0 : kLeastGap) > room;
  const std::string& first = title_below ? finding.rule : whole;
  screen.line({{lead, Ink::kBold},
               mark,
               {" " + first, ink},
               {std::string(room + 1 - std::min(room, text_width(first)), ' ')},
               {price, Ink::kGreen}});
  if (title_below) screen.paragraph({"  "}, title, ink);
}

void show_location(Screen& screen, const std::string& label, const analysis::Location& location) {
  screen.line({{label, Ink::kBold}, {fmt::format("{}:{}", location.file, location.line)}});
  screen.code(kCodeIndent, location.text);
}

void show_fix(Screen& screen, const analysis::Fix& fix, bool first) {
  std::string price;
  if (!first && fix.saving) {
    price = fmt::format(". {} {}", saves_nothing(*fix.saving) ? "In this run, that" : "This",
                        saving_text(*fix.saving));
  }
  screen.paragraph({first ? "  Fix:   " : "  Or:    ", Ink::kBold}, fix.summary + price);
  for (const std::string& flag : conf_flags(fix.conf)) screen.code(kCodeIndent, flag);
  if (!fix.code.empty()) screen.code(kCodeIndent, fix.code);
  for (const auto& [language, code] : fix.other_code) {
    screen.paragraph({"         "}, fmt::format("or in {}:", language_name(language)), Ink::kDim);
    screen.code(kCodeIndent, code);
  }
  if (fix.safety == fix::Safety::kSafe) {
    screen.paragraph({"  Safe:  ", Ink::kGreen}, kSafeSentence, Ink::kDim);
  } else if (const std::string check = what_to_check(fix); !check.empty()) {
    screen.paragraph({"  Check: ", Ink::kYellow}, check);
  }
  if (!fix.note.empty()) screen.paragraph({"  Note:  ", Ink::kDim}, fix.note);
  if (first && fix.saving && !fix.saving->basis.empty()) {
    screen.paragraph({"  Basis: ", Ink::kDim}, fix.saving->basis, Ink::kDim);
  }
}

}  // namespace

std::vector<std::string> conf_flags(const model::Properties& conf) {
  std::vector<std::string> flags;
  for (const auto& [key, value] : conf) {
    flags.push_back("--conf " + shell_word(fmt::format("{}={}", key, value)));
  }
  return flags;
}

std::string_view language_name(fix::Language language) {
  constexpr std::array<std::string_view, fix::kLanguages> kNames = {"PySpark", "Scala", "SQL"};
  return kNames.at(static_cast<std::size_t>(language));
}

std::string what_to_check(const analysis::Fix& fix) {
  if (fix.safety == fix::Safety::kConditional) {
    return std::string(kConditionLead) + fix.condition;
  }
  if (fix.safety == fix::Safety::kSafe || fix.code.empty()) return fix.condition;
  return fmt::format("{}{}{}", kSketchText,
                     fix.condition.empty() ? "" : " Check this first: ", fix.condition);
}

std::string saving_text(const sim::Saving& saving) {
  return saving_amount(saving) +
         (saves_nothing(saving) ? "" : fmt::format(", {}", to_string(saving.kind)));
}

void show_finding(Screen& screen, const analysis::Finding& finding, std::size_t number,
                  Depth depth) {
  show_headline(screen, finding, number, depth);
  if (depth == Depth::kBrief && finding.severity > analysis::Severity::kInfo &&
      !finding.fixes.empty()) {
    const analysis::Fix& fix = finding.fixes.front();
    screen.paragraph(
        {"  Fix:   ", Ink::kBold},
        fix.summary + (fix.condition.empty() ? "" : " (--all says what to check first)"));
  }
  if (depth <= Depth::kBrief) return;
  screen.paragraph(
      {"  "},
      fmt::format("{}{}id {}", finding.where, finding.where.empty() ? "" : "; ", finding.id),
      Ink::kDim);
  if (finding.location) show_location(screen, "  At:    ", *finding.location);
  for (const analysis::Location& place : finding.candidates)
    show_location(screen, "  Maybe: ", place);
  screen.paragraph({"  "}, finding.message);
  for (const std::string& detail : finding.details) screen.paragraph({"  - "}, detail);
  for (std::size_t i = 0; i < finding.fixes.size(); ++i) {
    if (i < kFixesShown || depth == Depth::kEveryFix) show_fix(screen, finding.fixes[i], i == 0);
  }
}

}  // namespace afterglow::render
