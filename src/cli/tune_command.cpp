#include "afterglow/base/error.h"
#include "afterglow/base/units.h"
#include "afterglow/render/simulation.h"
#include "commands.h"
#include "config.h"
#include "console.h"
#include "history_input.h"
#include "loading.h"
#include "progress_bar.h"

namespace afterglow::cli {
namespace {

analysis::TuningRequest read_request(const Arguments& arguments, const Toml& config) {
  analysis::TuningRequest request{
      .most_cores = arguments.integer("max-cores", 1, sim::kMostExecutors),
      .prices = sim::load_prices(config)};
  if (const auto deadline = arguments.value("deadline")) {
    request.deadline_ms = parse_duration(*deadline);
    if (request.deadline_ms.value_or(0) <= 0) {
      throw Error("--deadline takes a time such as 90s, 20min or 1.5h, not '{}'", *deadline);
    }
  }
  const std::string goal = arguments.value("goal").value_or(request.deadline_ms ? "cost" : "time");
  if (goal != "time" && goal != "cost") throw Error("--goal takes time or cost, not '{}'", goal);
  request.goal = goal == "time" ? analysis::Goal::kTime : analysis::Goal::kCost;
  return request;
}

Exit run_tune(const Arguments& arguments) {
  const Toml config = load_config(arguments);
  analysis::TuningRequest request = read_request(arguments, config);
  const model::Run run = load_input(arguments, arguments.operands().front());
  facts::Facts facts(run, threads_of(arguments));
  load_history(arguments, config, analysis::Times::kOfUsualRun, nullptr, facts,
               request.deadline_ms);
  ProgressBar bar("Trying cluster sizes");
  request.progress = bar.updater();
  const analysis::Tuning tuning = analysis::tune(facts, request);
  bar.clear();
  emit(arguments, arguments.format() == "json"
                      ? render::tuning_json(tuning, facts)
                      : render::tuning_text(tuning, facts, use_colour(arguments)));
  return Exit::kDone;
}

}  // namespace

Command tune_command() {
  return {.name = "tune",
          .summary =
              "Find the size and settings for the fastest run, or the cheapest within a deadline",
          .operands = "LOG",
          .min_operands = 1,
          .max_operands = 1,
          .formats = {"text", "json"},
          .flags = {{"goal", "GOAL", "time or cost (default: time, or cost with a deadline)"},
                    {"deadline", "DURATION",
                     "the longest that the run may take (default for cost: 10% more than it took)"},
                    {"max-cores", "N",
                     "the largest total number of cores (default: four times the run's)"},
                    kHistoryFlag,
                    kAttemptFlag,
                    kRedactFlag,
                    kThreadsFlag},
          .examples = {"afterglow tune app.zstd",
                       "afterglow tune app.zstd --goal cost --deadline 20min",
                       "afterglow tune app.zstd --history report/summary.jsonl"},
          .run = run_tune};
}

}  // namespace afterglow::cli
