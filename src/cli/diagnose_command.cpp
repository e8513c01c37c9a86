#include <algorithm>
#include <cstdlib>
#include <future>
#include <limits>
#include <memory>

#include "afterglow/analysis/analyzer.h"
#include "afterglow/base/error.h"
#include "afterglow/base/threads.h"
#include "afterglow/render/diagnosis.h"
#include "afterglow/render/pages.h"
#include "afterglow/source/locate.h"
#include "commands.h"
#include "config.h"
#include "console.h"
#include "history_input.h"
#include "loading.h"

namespace afterglow::cli {
namespace {

std::optional<rules::Severity> fail_on_severity(const Arguments& arguments) {
  const std::optional<std::string> name = arguments.value("fail-on");
  if (!name) return std::nullopt;
  if (const auto severity = rules::parse_severity(*name)) return severity;
  throw Error("--fail-on takes info, warning or critical, not '{}'", *name);
}

std::optional<fix::Language> chosen_language(const Arguments& arguments) {
  const std::optional<std::string> name = arguments.value("language");
  if (!name) return std::nullopt;
  if (const auto language = fix::parse_language(*name)) return language;
  throw Error("--language takes pyspark, scala or sql, not '{}'", *name);
}

Exit diagnosis_status(const std::vector<const analysis::Finding*>& findings, const model::Run& run,
                      rules::Severity least) {
  if (std::ranges::any_of(findings, [&](const auto* found) { return found->severity >= least; })) {
    return Exit::kFound;
  }
  const bool empty = run.stages.empty() && run.executions.empty();
  return run.input.complete && !empty ? Exit::kDone : Exit::kInconclusive;
}

std::string render_diagnosis(const Arguments& arguments, const Toml& config,
                             const analysis::Diagnosis& diagnosis, const facts::Facts& facts) {
  const render::DiagnosisView view{.all = arguments.has("all"), .colour = use_colour(arguments)};
  if (arguments.format() == "json") return render::diagnosis_json(diagnosis, facts, view);
  if (arguments.format() == "html") {
    return render::run_page(diagnosis, facts,
                            {.all = view.all, .prices = sim::load_prices(config)});
  }
  if (arguments.format() == "markdown") return render::diagnosis_markdown(diagnosis, facts, view);
  if (arguments.format() == "sarif") return render::diagnosis_sarif(diagnosis, facts, view);
  if (arguments.format() == "junit") {
    return render::diagnosis_junit(diagnosis, facts, view,
                                   fail_on_severity(arguments).value_or(rules::Severity::kWarning));
  }
  return render::diagnosis_text(diagnosis, facts, view);
}

Exit run_diagnose(const Arguments& arguments) {
  constexpr int kLargestId = std::numeric_limits<int>::max();
  const std::optional<rules::Severity> fail_on = fail_on_severity(arguments);
  const analysis::Focus focus{arguments.integer("sql", 0, kLargestId),
                              arguments.integer("stage", 0, kLargestId)};
  const Toml config = load_config(arguments);
  analysis::Options options = analysis::load_options(config, arguments.values("rules"));
  options.language = chosen_language(arguments);
  // The rules are prepared while the log is read.
  auto analyzer = std::async(threads_of(arguments) > 1 ? std::launch::async | std::launch::deferred
                                                       : std::launch::deferred,
                             [&] { return std::make_unique<analysis::Analyzer>(options); });

  const source::Files files = load_source(arguments);
  const model::Run run = load_input(arguments, arguments.operands().front());
  facts::Facts facts(run, threads_of(arguments));
  load_history(arguments, config, analysis::Times::kOfThisRun, &options, facts);
  analysis::Diagnosis diagnosis;
  const auto prepare_replay = [&] {
    if (!run.jobs.empty()) facts.get<sim::Simulator>().prepare();
  };
  run_side_by_side(
      facts.threads(), [&] { diagnosis = analyzer.get()->diagnose(facts, focus); }, prepare_replay);
  if (!files.all.empty()) source::locate_findings(diagnosis, facts, files);
  emit(arguments, render_diagnosis(arguments, config, diagnosis, facts));
  const Exit status = fail_on
                          ? diagnosis_status(diagnosis.listed(arguments.has("all")), run, *fail_on)
                          : Exit::kDone;
  // To return would free the model piece by piece, a tenth of the time for a log of many queries.
  std::exit(static_cast<int>(status));
}

}  // namespace

Command diagnose_command() {
  return {
      .name = "diagnose",
      .summary = "Say where a run's time went, what to change and what that saves",
      .operands = "INPUT",
      .min_operands = 1,
      .max_operands = 1,
      .formats = {"text", "json", "html", "markdown", "sarif", "junit"},
      .flags = {{"fail-on", "SEVERITY",
                 "exit 1 if a finding has at least this severity (info, warning or critical)"},
                {"sql", "ID", "look only at this SQL execution"},
                {"stage", "ID", "look only at this stage, and show its task quantiles"},
                {"all", "", "show minor findings too, and every fix"},
                {"language", "NAME",
                 "print fixes in this language (pyspark, scala or sql; default: the job's own)"},
                {"source", "PATH",
                 "the job's code, as a file or a folder, to show the line of each finding", true},
                kHistoryFlag,
                kAttemptFlag,
                kRedactFlag,
                kRulesFlag,
                kThreadsFlag},
      .examples =
          {"afterglow diagnose eventlog_v2_application_1700000000000_0042",
           "afterglow diagnose app.zstd --format html --redact --output run.html",
           "afterglow diagnose plan.txt --fail-on warning",
           "hdfs dfs -cat /spark-logs/application_1700000000000_0042 | afterglow diagnose -"},
      .run = run_diagnose};
}

}  // namespace afterglow::cli
