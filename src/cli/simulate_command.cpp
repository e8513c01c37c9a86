#include <algorithm>

#include "afterglow/analysis/analyzer.h"
#include "afterglow/base/error.h"
#include "afterglow/base/files.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/render/simulation.h"
#include "commands.h"
#include "config.h"
#include "console.h"
#include "history_input.h"
#include "loading.h"

namespace afterglow::cli {
namespace {

/// The scenario file, with the flags laid over it.
sim::SavedScenario read_question(const Arguments& arguments) {
  sim::SavedScenario question;
  if (const auto path = arguments.value("scenario"))
    question = sim::parse_scenario(read_file(*path, kMiB), *path);
  sim::Scenario& scenario = question.scenario;
  if (const auto count = arguments.integer("executors", 1, sim::kMostExecutors))
    scenario.executors = count;
  if (const auto count = arguments.integer("executor-cores", 1, sim::kMostExecutors))
    scenario.executor_cores = count;
  if (const auto factor = arguments.value("scale-input")) {
    scenario.input_scale = parse_real(*factor).value_or(0);
    if (!sim::is_input_scale(scenario.input_scale)) {
      throw Error("--scale-input takes a number from {} to {}, not '{}'", 1 / sim::kMostInputScale,
                  sim::kMostInputScale, *factor);
    }
  }
  for (const auto& [key, value] : arguments.pairs("conf")) scenario.conf[key] = value;
  return question;
}

Exit run_simulate(const Arguments& arguments) {
  if (arguments.value("save-scenario") == "-")
    throw Error("--save-scenario needs the name of a file");
  const Toml config = load_config(arguments);
  const sim::Prices prices = sim::load_prices(config);
  sim::SavedScenario question = read_question(arguments);
  const model::Run run = load_input(arguments, arguments.operands().front());
  facts::Facts facts(run, threads_of(arguments));

  analysis::Diagnosis diagnosis;
  if (arguments.has("apply") || !question.finding_ids.empty()) {
    const analysis::Options options = analysis::load_options(config, arguments.values("rules"));
    load_history(arguments, config, analysis::Times::kOfUsualRun, &options, facts);
    diagnosis = analysis::Analyzer(options).diagnose(facts);
  } else {
    load_history(arguments, config, analysis::Times::kOfUsualRun, nullptr, facts);
  }
  for (std::string& id : analysis::resolve_findings(arguments.values("apply"), diagnosis)) {
    if (std::ranges::count(question.finding_ids, id) == 0)
      question.finding_ids.push_back(std::move(id));
  }
  const analysis::WhatIf what_if =
      analysis::simulate(facts, question, diagnosis, prices, arguments.has("sweep"));
  if (const auto path = arguments.value("save-scenario"))
    write_file(*path, sim::write_scenario(question));
  emit(arguments, arguments.format() == "json"
                      ? render::what_if_json(what_if, facts, prices)
                      : render::what_if_text(what_if, facts, prices, use_colour(arguments)));
  return Exit::kDone;
}

}  // namespace

Command simulate_command() {
  return {
      .name = "simulate",
      .summary =
          "Predict a run's time and cost on another cluster, or with other settings or fixes",
      .operands = "LOG",
      .min_operands = 1,
      .max_operands = 1,
      .formats = {"text", "json"},
      .flags = {{"executors", "N", "run on N executors"},
                {"executor-cores", "N", "give each executor N cores; for a local run, local[N]"},
                {"conf", "KEY=VALUE",
                 "change a Spark setting; one that cannot be simulated is an error", true},
                {"apply", "ID",
                 "apply the first fix of the finding with this id; a rule's id, or the word all, "
                 "chooses several findings",
                 true},
                {"scale-input", "FACTOR",
                 "multiply the size of the input by FACTOR, such as 3 or 0.5"},
                {"sweep", "", "also try other cluster sizes, and show the critical path"},
                {"scenario", "FILE", "start from a saved scenario"},
                {"save-scenario", "FILE", "save the scenario, to replay it on this or a later log"},
                kHistoryFlag,
                kAttemptFlag,
                kRedactFlag,
                kRulesFlag,
                kThreadsFlag},
      .examples =
          {"afterglow simulate app.zstd --executors 16 --conf spark.sql.shuffle.partitions=256",
           "afterglow simulate app.zstd --scale-input 3 --history /var/log/spark/apps",
           "afterglow simulate app.zstd --apply all --sweep --save-scenario plan.json"},
      .run = run_simulate};
}

}  // namespace afterglow::cli
