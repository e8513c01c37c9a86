#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "afterglow/base/statistics.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/facts/call_sites.h"
#include "afterglow/facts/cluster.h"
#include "afterglow/facts/outcome.h"
#include "afterglow/render/diagnosis.h"
#include "cluster_text.h"
#include "finding_text.h"
#include "history_text.h"
#include "simulation/sizes.h"

namespace afterglow::render {
namespace {

/// Later findings are brief, so that the first screen is never buried.
constexpr std::size_t kFindingsInFull = 3;
constexpr std::size_t kFindingsListed = 10;
/// Only a whole query, given as the application's name, is longer.
constexpr std::size_t kLongestName = 200;

using Listed = std::vector<const analysis::Finding*>;

void show_title(Screen& screen, const facts::Facts& facts) {
  const model::Run& run = facts.run();
  if (run.input.kind == model::InputKind::kPlan) {
    screen.line("Plan dump   " + format_count(run.executions.size(), "plan"), Ink::kBold);
    return;
  }
  const model::Application& application = run.application;
  const std::string_view outcome = facts.get<facts::Outcome>().name;
  const Screen::Span ending = outcome == "succeeded" ? Screen::Span{"SUCCEEDED in ", Ink::kGreen}
                              : outcome == "failed"
                                  ? Screen::Span{"FAILED after ", Ink::kRed}
                                  : Screen::Span{"UNFINISHED after ", Ink::kYellow};
  const std::string& name = application.name.empty() ? application.id : application.name;
  screen.line(
      {{shorten(name.empty() ? "Unnamed application" : name, kLongestName), Ink::kBold},
       {application.attempt.empty() ? "" : fmt::format(" (attempt {})", application.attempt)},
       {"   " + cluster_summary(application, facts.get<facts::Cluster>()) + "   "},
       ending,
       {(application.ended ? "" : "about ") + format_duration(application.duration())}});
}

std::string finding_numbers(const std::vector<std::string>& ids, const Listed& listed) {
  std::vector<std::string> numbers;
  for (std::size_t i = 0; i < listed.size() && numbers.size() < 3; ++i) {
    if (std::ranges::find(ids, listed[i]->id) != ids.end())
      numbers.push_back(std::to_string(i + 1));
  }
  return join(numbers, ", ");
}

/// Keeps the brackets at the end, such as "(stage 7)", on one line.
std::vector<std::string> wrap_label(std::string_view label, std::size_t width) {
  std::vector<std::string> lines = wrap(label, width);
  const std::size_t bracket = label.rfind(" (");
  if (lines.size() < 2 || bracket == std::string_view::npos || contains(lines.back(), "(") ||
      !label.ends_with(')') || label.size() - bracket > width)
    return lines;
  lines = wrap(label.substr(0, bracket), width);
  lines.emplace_back(label.substr(bracket + 1));
  return lines;
}

void show_time(Screen& screen, const analysis::Diagnosis& diagnosis, model::Millis whole,
               const Listed& listed) {
  constexpr int kBarWidth = 12;
  constexpr std::size_t kLabelIndent = 32;
  constexpr std::size_t kLabelWidth = 62;
  if (diagnosis.time.empty()) return;
  const bool marked = std::ranges::any_of(diagnosis.time, [&](const auto& part) {
    return !finding_numbers(part.finding_ids, listed).empty();
  });
  screen.heading(marked ? "WHERE THE TIME WENT (the numbers after <- are findings)"
                        : "WHERE THE TIME WENT");
  const double longest =
      std::ranges::max(diagnosis.time, {}, &facts::TimePart::duration_ms).duration_ms;
  for (const analysis::LinkedTimePart& part : diagnosis.time) {
    const double length = std::clamp(ratio(part.duration_ms, longest).value_or(0), 0.0, 1.0);
    const std::string numbers = finding_numbers(part.finding_ids, listed);
    std::vector<std::string> label = wrap_label(part.label, kLabelWidth);
    if (label.empty()) label.emplace_back();
    screen.line(
        {{fmt::format("{:>9} {:3.0f}%  ", format_duration(part.duration_ms, longest),
                      100 * ratio(part.duration_ms, whole).value_or(0))},
         {fmt::format("{:<{}}  ", std::string(std::lround(length * kBarWidth), '#'), kBarWidth),
          numbers.empty() ? Ink::kDim : Ink::kYellow},
         {fmt::format("{:<{}}", label.front(), kLabelWidth)},
         {numbers.empty() ? "" : " <- " + numbers, Ink::kYellow}});
    for (std::size_t i = 1; i < label.size(); ++i) {
      screen.line(std::string(kLabelIndent, ' ') + label[i]);
    }
  }
}

void show_stage(Screen& screen, const analysis::StageDetail& detail) {
  screen.heading(fmt::format("STAGE {}{}: {}, {}", detail.stage_id,
                             detail.attempt > 0 ? fmt::format(", attempt {}", detail.attempt) : "",
                             detail.label, format_count(detail.tasks, "successful task")));
  std::vector<std::vector<std::string>> rows = {{"", "min", "25%", "median", "75%", "95%", "max"}};
  for (const analysis::TaskQuantiles& spread : detail.quantiles) {
    const bool always = spread.style == "duration" || spread.metric == "disk_bytes_spilled";
    if (spread.values.back() == 0 && !always) continue;
    rows.push_back({std::string(spread.label)});
    for (const double value : spread.values) {
      rows.back().push_back(facts::find_style(spread.style)->apply(std::round(value)));
    }
  }
  if (detail.tasks > 0) screen.table("lrrrrrr", rows);
}

void show_findings(Screen& screen, const analysis::Diagnosis& diagnosis, const Listed& listed,
                   bool all) {
  const std::size_t shown = all ? listed.size() : std::min(listed.size(), kFindingsListed);
  bool brief = false;
  for (std::size_t i = 0; i < shown; ++i) {
    const bool lesser = listed[i]->severity == analysis::Severity::kInfo && i > 0;
    if (!brief) screen.gap();
    brief = !all && (i >= kFindingsInFull || lesser);
    show_finding(screen, *listed[i], i + 1,
                 brief ? Depth::kBrief
                 : all ? Depth::kEveryFix
                       : Depth::kBestFixes);
  }
  std::vector<std::string> notes;
  if (const std::size_t hidden = diagnosis.findings.size() - shown; hidden > 0) {
    notes.push_back("--all adds " + format_count(hidden, "smaller finding"));
  }
  if (brief)
    notes.emplace_back(notes.empty() ? "--all shows each in full" : "and shows each in full");
  if (diagnosis.ignored > 0) {
    notes.push_back("the config file ignores " + format_count(diagnosis.ignored, "finding"));
  }
  if (!notes.empty() && !brief) screen.gap();
  if (!notes.empty()) screen.line("(" + join(notes, ", ") + ")", Ink::kDim);
  if (diagnosis.combined && diagnosis.combined->finding_ids.size() > 1) {
    screen.gap();
    screen.line({{fmt::format("Applying the top {} fixes together ",
                              diagnosis.combined->finding_ids.size())},
                 {saving_text(diagnosis.combined->saving), Ink::kGreen}});
  }
}

void show_checks(Screen& screen, const std::string& heading, Ink ink,
                 const std::vector<rules::Healthy>& checks) {
  if (checks.empty()) return;
  screen.heading(heading);
  for (const rules::Healthy& check : checks) {
    screen.paragraph({fmt::format("  {:<12} ", check.topic), ink}, check.message);
  }
}

/// Explains the word that follows each saving.
void show_saving_kinds(Screen& screen, const analysis::Diagnosis& diagnosis, const Listed& listed) {
  constexpr std::array kMeanings = {
      R"("Measured" is the logged time of work that the fix removes.)",
      R"("Modelled" comes from a formula fitted to this run's tasks.)",
      R"("Assumed" rests on a guess at how much of the work the fix removes, so the low end of its range sets the severity.)"};
  std::set<sim::SavingKind> kinds;
  bool unproven = false;
  for (const analysis::Finding* finding : listed) {
    if (finding->saving() == nullptr) continue;
    kinds.insert(finding->saving()->kind);
    unproven |= finding->saving()->unproven();
  }
  if (kinds.empty()) return;
  std::vector<std::string> sentences = {"Savings are estimates."};
  for (const sim::SavingKind kind : kinds)
    sentences.emplace_back(kMeanings.at(static_cast<std::size_t>(kind)));
  if (unproven) sentences.emplace_back(R"("Unproven" means that the fix may save nothing.)");
  if (diagnosis.replay_error) {
    sentences.push_back(
        fmt::format("The simulator replays the unchanged run to within {} of its real time.",
                    format_share(std::max(*diagnosis.replay_error, 0.001))));
  }
  screen.gap();
  screen.paragraph({}, join(sentences, " "), Ink::kDim);
}

void show_missing_lines(Screen& screen, const model::Run& run, const Listed& listed) {
  const auto lacks_line = [&](const analysis::Finding* finding) {
    const model::Execution* execution = run.find_execution(finding->sql_id);
    return finding->severity > analysis::Severity::kInfo && !finding->location &&
           execution != nullptr && facts::lacks_python_line(*execution);
  };
  if (std::ranges::none_of(listed, lacks_line)) return;
  screen.gap();
  screen.paragraph({},
                   "PySpark did not log the source lines of these queries. To get them, call "
                   "afterglow.record_call_sites() at the start of the job.",
                   Ink::kDim);
}

void show_databricks(Screen& screen, const facts::Facts& facts) {
  const facts::Cluster& cluster = facts.get<facts::Cluster>();
  if (!cluster.node_type.empty()) {
    screen.paragraph({"Compute: ", Ink::kBold},
                     std::string(cluster.node_type) +
                         (cluster.min_workers && cluster.max_workers
                              ? fmt::format(", autoscaling from {} to {} workers",
                                            *cluster.min_workers, *cluster.max_workers)
                              : ""));
  }
  std::set<std::string_view> owners;
  for (const model::Job& job : facts.run().jobs) {
    owners.insert(job.run_id.empty() ? job.notebook : job.run_id);
  }
  owners.erase("");
  if (owners.size() < 2) return;
  screen.paragraph({"Shared:  ", Ink::kYellow},
                   fmt::format("{} job runs and notebooks used this cluster. To diagnose one, add "
                               "#run=ID or #notebook=PATH to the log's path; the table `parts` "
                               "lists them.",
                               owners.size()));
}

}  // namespace

std::string diagnosis_text(const analysis::Diagnosis& diagnosis, const facts::Facts& facts,
                           const DiagnosisView& view) {
  const model::Run& run = facts.run();
  const Listed listed = diagnosis.listed(view.all);
  Screen screen(view.colour);
  show_title(screen, facts);
  screen.paragraph({"Verdict: ", Ink::kBold}, diagnosis.verdict);
  if (!run.input.complete && !run.input.warnings.empty()) {
    screen.paragraph({"Missing: ", Ink::kYellow}, join(run.input.warnings, "\n"));
  }
  show_databricks(screen, facts);
  show_time(screen, diagnosis, run.application.duration(), listed);
  for (const analysis::StageDetail& detail : diagnosis.stage_details) show_stage(screen, detail);
  show_findings(screen, diagnosis, listed, view.all);
  show_history(screen, diagnosis.history);
  show_sizes(screen, diagnosis.sizes, facts);
  show_checks(screen, "CHECKED, LEAVE ALONE", Ink::kGreen, diagnosis.healthy);
  show_checks(screen, "NOT CHECKED", Ink::kYellow, diagnosis.unchecked);
  show_saving_kinds(screen, diagnosis, listed);
  show_missing_lines(screen, run, listed);
  return screen.text();
}

}  // namespace afterglow::render
