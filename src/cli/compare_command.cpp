#include "afterglow/analysis/analyzer.h"
#include "afterglow/base/error.h"
#include "afterglow/render/comparison.h"
#include "commands.h"
#include "config.h"
#include "console.h"
#include "loading.h"

namespace afterglow::cli {
namespace {

model::Run load_compared_log(const Arguments& arguments, const std::string& path) {
  model::Run run = load_input(arguments, path);
  if (run.input.kind == model::InputKind::kPlan) {
    throw Error(
        "{}: a plan dump has no timings; to compare plans, use afterglow gate --baseline BEFORE "
        "AFTER",
        run.input.name);
  }
  return run;
}

Exit run_compare(const Arguments& arguments) {
  const analysis::Options options =
      analysis::load_options(load_config(arguments), arguments.values("rules"));
  analysis::Analyzer analyzer(options);
  const model::Run old_run = load_compared_log(arguments, arguments.operands().front());
  const model::Run new_run = load_compared_log(arguments, arguments.operands().back());
  const facts::Facts before(old_run, threads_of(arguments));
  const facts::Facts after(new_run, before.threads());
  const analysis::Diagnosis old_diagnosis = analyzer.diagnose(before);
  const analysis::Diagnosis new_diagnosis = analyzer.diagnose(after);
  const render::ComparedRuns runs = {
      before, after, history::compare_runs(history::profile_of(before), history::profile_of(after)),
      gate::compare_findings(old_diagnosis, new_diagnosis, before, after)};

  const render::ComparisonView view{.all = arguments.has("all"), .colour = use_colour(arguments)};
  emit(arguments, arguments.format() == "json"       ? render::comparison_json(runs)
                  : arguments.format() == "html"     ? render::comparison_page(runs)
                  : arguments.format() == "markdown" ? render::comparison_markdown(runs, view)
                                                     : render::comparison_text(runs, view));
  return Exit::kDone;
}

}  // namespace

Command compare_command() {
  return {
      .name = "compare",
      .summary = "Say why one run of a job took longer than another, or whether a fix worked",
      .operands = "BEFORE AFTER",
      .min_operands = 2,
      .max_operands = 2,
      .formats = {"text", "json", "html", "markdown"},
      .flags = {{"all", "", "list every query, stage and setting"},
                kRedactFlag,
                kRulesFlag,
                kThreadsFlag},
      .examples = {"afterglow compare logs/last-night logs/tonight",
                   "afterglow compare before.zstd after.zstd --format html --output compare.html"},
      .run = run_compare};
}

}  // namespace afterglow::cli
