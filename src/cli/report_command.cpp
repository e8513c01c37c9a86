#include <chrono>

#include "afterglow/base/dates.h"
#include "afterglow/base/error.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/fleet/overview.h"
#include "afterglow/render/fleet.h"
#include "afterglow/render/pages.h"
#include "commands.h"
#include "config.h"
#include "console.h"
#include "loading.h"
#include "progress_bar.h"
#include "redaction.h"

namespace afterglow::cli {
namespace {

/// The moment, in UTC, at which the flag's day starts, or one so many days later.
std::optional<model::Millis> day_start(const Arguments& arguments, std::string_view flag,
                                       int later) {
  namespace chrono = std::chrono;
  const std::optional<std::string> text = arguments.value(flag);
  if (!text) return std::nullopt;
  const std::optional<chrono::sys_days> day = parse_date(*text);
  if (!day) throw Error("--{} takes a date such as 2024-01-31, not '{}'", flag, *text);
  return chrono::milliseconds(day->time_since_epoch() + chrono::days(later)).count();
}

fleet::SurveyOptions survey_options(const Arguments& arguments, const Toml& config) {
  fleet::SurveyOptions options = {
      .filter = {day_start(arguments, "since", 0), day_start(arguments, "until", 1),
                 arguments.values("name")},
      .redact = stand_ins_of(arguments),
      .load = load_options(arguments)};
  const fleet::RunFilter& filter = options.filter;
  if (filter.since && filter.until && *filter.since >= *filter.until) {
    throw Error("--since is later than --until");
  }
  if (arguments.has("origin") && arguments.operands().size() > 1) {
    throw Error("--origin needs exactly one PATH, but {} were given", arguments.operands().size());
  }
  const render::RunPageView view = {.in_report = true, .prices = sim::load_prices(config)};
  options.page_digest = render::run_page_digest(view);
  if (!arguments.has("no-pages")) {
    options.make_page = [view](const analysis::Diagnosis& diagnosis, const facts::Facts& facts) {
      return render::run_page(diagnosis, facts, view);
    };
  }
  return options;
}

/// The index comes last, so that all that it links to is there.
void write_report(const fleet::Survey& survey, const fleet::Overview& overview,
                  fleet::ReportFolder& folder) {
  std::set<std::string, std::less<>> kept = survey.pages;
  const auto write = [&](std::string_view name, std::string_view content) {
    folder.write(name, content);
    kept.emplace(name);
  };
  for (const render::PageAsset& asset : render::run_page_assets()) {
    if (survey.pages.empty()) break;
    write(fmt::format("{}/{}", fleet::kPagesFolder, asset.name), asset.content);
  }
  std::string lines;
  for (const auto* summaries : {&survey.runs, &survey.unreadable}) {
    for (const fleet::Summary& summary : *summaries) lines.append(write_summary(summary)) += '\n';
  }
  write(fleet::kSummaryFile, lines);
  write(fleet::kTableFile, render::fleet_csv(survey, overview));
  write(fleet::kDigestFile, render::fleet_markdown(survey, overview));
  write(fleet::kIndexFile, render::fleet_index(survey, overview));
  folder.keep_only(kept);
}

std::string render_fleet(const Arguments& arguments, const fleet::Survey& survey,
                         const fleet::Overview& overview) {
  if (arguments.format() == "json") return render::fleet_json(survey, overview);
  if (arguments.format() == "markdown") return render::fleet_markdown(survey, overview);
  return render::fleet_text(survey, overview, stdout_takes_colour());
}

Exit run_report(const Arguments& arguments) {
  const std::string output = arguments.output().value_or("");
  if (output.empty()) throw Error("report needs --output DIR, the folder to write");
  const Toml config = load_config(arguments);
  fleet::SurveyOptions options = survey_options(arguments, config);
  const analysis::Options analysis = analysis::load_options(config, arguments.values("rules"));
  const fleet::Deadlines deadlines = fleet::load_deadlines(config);
  fleet::Inputs inputs = fleet::find_inputs(
      arguments.operands(), {output, arguments.value("origin").value_or(""), options.redact});
  if (inputs.logs.empty() && inputs.summaries.empty() && !inputs.has_own_summaries) {
    throw Error("{}: there is no event log or summary", join(arguments.operands(), ", "));
  }

  fleet::ReportFolder folder(output);
  ProgressBar bar("Reading");
  options.progress = bar.updater();
  const fleet::Survey survey = fleet::survey(std::move(inputs), analysis, options, folder);
  bar.clear();
  const fleet::Overview overview = fleet::overview_of(survey, sim::load_prices(config), deadlines);
  write_report(survey, overview, folder);
  print(render_fleet(arguments, survey, overview));
  const std::string index = (folder.root() / fleet::kIndexFile).string();
  if (survey.runs_kept > 0) {
    warn(fmt::format("kept {} from the earlier report, because the logs are gone",
                     format_count(survey.runs_kept, "run")));
  }
  if (survey.runs.empty() && survey.filtered_out == 0 && !survey.unreadable.empty()) {
    const fleet::Summary& first = survey.unreadable.front();
    throw Error("no run could be read ({}: {}); {} lists each input", first.source, first.problem,
                index);
  }
  warn(fmt::format("read {} of {}; the report is {}", format_count(survey.logs_read),
                   format_count(survey.logs_found, "log"), index));
  return Exit::kDone;
}

}  // namespace

Command report_command() {
  return {
      .name = "report",
      .summary = "Rank the fixes over a folder of runs, and write a page for each run",
      .operands = "PATH... --output DIR",
      .min_operands = 1,
      .max_operands = kAnyNumber,
      .formats = {"text", "json", "markdown"},
      .flags = {{"output", "DIR", "write the report to DIR; the next time, only new logs are read"},
                {"since", "DATE", "only runs that started on this day (UTC) or later"},
                {"until", "DATE", "only runs that started on this day or earlier"},
                {"name", "PATTERN",
                 "only runs whose name contains this text, or matches this pattern", true},
                {"no-pages", "", "do not write a page for each run"},
                {"origin", "NAME",
                 "show this name for PATH, such as the place that the logs were copied from"},
                kRedactFlag,
                kRulesFlag,
                kThreadsFlag},
      .examples =
          {"afterglow report /var/log/spark/apps --output report",
           "afterglow report logs --since 2024-01-01 --name 'etl-*' --redact --output report",
           "afterglow report east/summary.jsonl west/summary.jsonl --output all"},
      .run = run_report};
}

}  // namespace afterglow::cli
