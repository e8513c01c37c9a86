#include <fmt/format.h>

#include "afterglow/render/comparison.h"
#include "comparison_words.h"
#include "finding_text.h"

namespace afterglow::render {
namespace {

void show_causes(Screen& screen, const history::RunComparison& times) {
  if (times.causes.empty()) return;
  screen.heading("WHY");
  const auto label = [](double ms, std::string_view kind) {
    return fmt::format("{:>10}  {:<12} ", signed_duration(ms), kind);
  };
  for (const history::Cause& cause : times.causes) {
    screen.paragraph({label(cause.delta_ms, to_string(cause.kind)),
                      cause.delta_ms > 0 ? Ink::kRed : Ink::kGreen},
                     cause.message);
  }
  if (times.partial) return;
  screen.paragraph({label(times.unexplained_ms(), ""), Ink::kDim},
                   "Noise, and changes too small to measure", Ink::kDim);
}

void show_changed_findings(Screen& screen, std::string heading,
                           const std::vector<const analysis::Finding*>& findings, Depth depth) {
  if (!findings.empty()) screen.heading(std::move(heading));
  for (std::size_t i = 0; i < findings.size(); ++i)
    show_finding(screen, *findings[i], i + 1, i == 0 ? depth : Depth::kOneLine);
}

void show_rows(Screen& screen, std::string heading, std::string_view alignment,
               const ComparisonRows& rows) {
  if (rows.empty()) return;
  screen.heading(std::move(heading));
  screen.table(alignment, rows);
}

}  // namespace

std::string comparison_text(const ComparedRuns& runs, const ComparisonView& view) {
  Screen screen(view.colour);
  screen.paragraph({}, comparison_headline(runs), Ink::kBold);
  for (const std::string& caveat : comparison_caveats(runs))
    screen.paragraph({"But: ", Ink::kYellow}, caveat);
  show_causes(screen, runs.times);
  show_changed_findings(screen, "FINDINGS THAT ARE GONE", runs.findings.gone, Depth::kOneLine);
  if (runs.findings.predicted) screen.paragraph({"  "}, prediction_text(runs));
  show_changed_findings(screen, "NEW FINDINGS", runs.findings.added, Depth::kBestFixes);
  show_rows(screen, "QUERIES", "rrrl", timing_rows(runs.times.queries, view));
  show_rows(screen, "STAGES", "rrrl", timing_rows(runs.times.stages, view));
  show_rows(screen, "SETTINGS THAT DIFFER", "lll", setting_rows(runs.times.settings, view));
  return screen.text();
}

}  // namespace afterglow::render
