#include <fmt/format.h>

#include <array>

#include "afterglow/base/units.h"
#include "afterglow/render/gate.h"
#include "plan_diff.h"
#include "summary.h"

namespace afterglow::render {
namespace {

constexpr std::size_t kChangeIndent = 10;

void show_diff(Screen& screen, const std::vector<std::string>& diff) {
  for (const std::string& line : diff) {
    const Ink ink = line.starts_with('-')   ? Ink::kRed
                    : line.starts_with('+') ? Ink::kGreen
                                            : Ink::kDim;
    screen.line({{std::string(kChangeIndent, ' ')}, {line, ink}});
  }
}

Screen::Span change_label(std::string_view word, Ink ink) {
  return {fmt::format("  {:<{}}", word, kChangeIndent - 2), ink};
}

void show_verdict(Screen& screen, const gate::Result& result) {
  const std::array<Screen::Span, 3> marks = {
      {{"PASS: ", Ink::kGreen}, {"FAIL: ", Ink::kRed}, {"INCONCLUSIVE: ", Ink::kYellow}}};
  screen.paragraph(marks[static_cast<std::size_t>(result.verdict)], gate_summary(result),
                   Ink::kBold);
  for (const std::string& doubt : result.doubts) screen.paragraph({"  - "}, doubt);
}

}  // namespace

void show_changes(Screen& screen, const gate::QueryResult& query) {
  for (const Told& told : distinct_changes(query)) {
    const gate::Judged& judged = *told.judged;
    const gate::Change& change = judged.change;
    const std::string_view standing = standing_of(judged);
    const Ink ink = standing == "error"     ? Ink::kRed
                    : standing == "warning" ? Ink::kYellow
                    : standing == "better"  ? Ink::kGreen
                                            : Ink::kDim;
    screen.paragraph(change_label(standing, ink), fmt::format("{} [{}]", told.text(), change.id()));
    if (judged.waived)
      screen.paragraph(change_label("reason", Ink::kDim), *judged.waived, Ink::kDim);
    if (judged.level > gate::Level::kNote && !judged.waived) show_diff(screen, change_diff(change));
    if (judged.location && judged.level > gate::Level::kNote && !judged.waived)
      screen.paragraph(change_label("at", Ink::kBold), location_text(judged));
    if (judged.cost) screen.paragraph(change_label("cost", Ink::kBold), judged.cost->message);
    if (judged.level == gate::Level::kNote || judged.waived || change.fix.empty()) continue;
    screen.paragraph(change_label("fix", Ink::kBold), change.fix);
  }
}

std::string gate_text(const gate::Result& result, const GateView& view) {
  constexpr std::size_t kMostNoted = 20;
  Screen screen(view.colour);
  show_verdict(screen, result);
  std::size_t noted = 0;
  for (const gate::QueryResult* query : changed_queries(result)) {
    if (!view.all && !needs_attention(*query) && ++noted > kMostNoted) continue;
    screen.gap();
    const std::string& source = query->query().source;
    screen.line(
        {{query_title(*query), Ink::kBold}, {source == "-" ? "" : "   " + source, Ink::kDim}});
    show_changes(screen, *query);
    if (const auto diff = view.all ? plan_diff(*query) : std::vector<std::string>();
        !diff.empty()) {
      screen.line({change_label("plan", Ink::kBold)});
      show_diff(screen, diff);
    }
  }
  if (noted > kMostNoted) {
    screen.gap();
    screen.line(fmt::format("(--all adds notes on {} more)", format_count(noted - kMostNoted)),
                Ink::kDim);
  }
  if (!result.stale_waivers.empty()) screen.heading("STALE WAIVERS");
  for (const gate::StaleWaiver& stale : result.stale_waivers)
    screen.paragraph({"  "}, stale_waiver_text(stale));
  if (can_accept(result)) {
    screen.gap();
    screen.line("If these changes are intended, write a new baseline:");
    screen.code(2, accept_command(result));
  }
  return screen.text();
}

}  // namespace afterglow::render
