
#include <algorithm>
#include <chrono>
#include <set>

#include "afterglow/analysis/analyzer.h"
#include "afterglow/base/dates.h"
#include "afterglow/base/error.h"
#include "afterglow/base/files.h"
#include "afterglow/base/units.h"
#include "afterglow/plan/day_range.h"
#include "afterglow/render/gate.h"
#include "commands.h"
#include "config.h"
#include "console.h"
#include "loading.h"

namespace afterglow::cli {
namespace {

std::string waiver_date(const Arguments& arguments) {
  if (const std::optional<std::string> date = arguments.value("today")) {
    if (parse_date(*date)) return *date;
    throw Error("--today takes a date such as 2030-01-31, not '{}'", *date);
  }
  return plan::iso_date(std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now()));
}

/// It writes the same kind of file as the baseline was, and loses no query of a job that was not
/// run.
std::vector<std::string> accepting_words(const Arguments& arguments, const gate::Snapshot& baseline,
                                         const gate::Result& result) {
  const auto measured = [](const gate::Query* query) { return query != nullptr && query->usage; };
  const auto any_query = [&](const auto& test) {
    return std::ranges::any_of(result.queries, test);
  };
  std::vector<std::string> words = {"afterglow", "baseline"};
  for (const std::string& path : arguments.operands())
    words.push_back(path.size() > 1 && path.starts_with('-') ? "./" + path : path);
  if (!baseline.file.empty()) {
    std::set<std::string> jobs;
    for (const gate::QueryResult& query : result.queries) {
      if (query.after != nullptr && !query.after->job.empty()) jobs.insert(query.after->job);
    }
    if (any_query([&](const gate::QueryResult& query) {
          return query.after == nullptr && !jobs.contains(query.before->job);
        }))
      words.emplace_back("--update");
    if (any_query([&](const gate::QueryResult& query) { return measured(query.after); }) &&
        !any_query([&](const gate::QueryResult& query) { return measured(query.before); })) {
      words.emplace_back("--plans-only");
    }
  }
  if (arguments.has("redact")) words.emplace_back("--redact");
  for (const std::string flag : {"config", "rules"}) {
    for (const std::string& value : arguments.values(flag))
      words.insert(words.end(), {"--" + flag, value});
  }
  words.insert(words.end(), {"--output", baseline.file.empty() ? "baseline.json" : baseline.file});
  return words;
}

std::string render_gate(const Arguments& arguments, const gate::Result& result) {
  if (arguments.format() == "json") return render::gate_json(result);
  if (arguments.format() == "markdown") return render::gate_markdown(result);
  if (arguments.format() == "sarif") return render::gate_sarif(result);
  if (arguments.format() == "junit") return render::gate_junit(result);
  return render::gate_text(result, {.all = arguments.has("all"), .colour = use_colour(arguments)});
}

gate::Policy gate_policy(const Arguments& arguments, const Toml& config) {
  gate::Policy policy(config);
  policy.strict |= arguments.has("strict");
  policy.needs_log = arguments.has("limit");
  for (const auto& [key, value] : arguments.pairs("expect"))
    policy.expectations.emplace_back(key, value);
  for (const auto& [key, value] : arguments.pairs("limit")) policy.set_limit({key, value});
  return policy;
}

Exit run_gate(const Arguments& arguments) {
  const std::string today = waiver_date(arguments);
  const Toml config = load_config(arguments);
  const gate::Policy policy = gate_policy(arguments, config);
  if (!arguments.has("baseline") && policy.expectations.empty() && policy.limits.empty()) {
    throw Error(
        "gate needs --baseline BASELINE, --expect or --limit; write a baseline with afterglow "
        "baseline");
  }
  const analysis::Options options = analysis::load_options(config, arguments.values("rules"));
  analysis::Analyzer analyzer(options);
  gate::SnapshotOptions reading = snapshot_options(arguments);
  const auto snapshot_of = [&](const std::vector<std::string>& paths, Version version) {
    gate::Snapshot snapshot = gate::take_snapshot(paths, version, analyzer, reading);
    for (const std::string& warning : snapshot.warnings) warn_unless_in_result(warning);
    return snapshot;
  };
  gate::Snapshot baseline = snapshot_of(arguments.values("baseline"), Version::kBefore);
  std::optional<model::Run> production;
  if (const std::optional<std::string> path = arguments.value("production")) {
    baseline.production_findings =
        gate::findings_in(facts::Facts(production.emplace(load_input(arguments, *path))), analyzer);
  }
  if (!baseline.file.empty()) reading.known_names = gate::dump_names(baseline.queries);
  if (std::ranges::count(policy.limits, "cost", &gate::Limit::key) > 0) {
    reading.prices = sim::load_prices(config);
    if (!reading.prices->known())
      throw Error("a limit on cost needs prices in the [cost] section of the config file");
  }
  const gate::Snapshot candidate = snapshot_of(arguments.operands(), Version::kAfter);

  gate::Result result = gate::judge(arguments.has("baseline") ? &baseline : nullptr, candidate,
                                    policy, today, analyzer);
  if (result.has_baseline) result.accept_command = accepting_words(arguments, baseline, result);
  const std::optional<std::string> diff = arguments.value("diff");
  gate::locate_regressions(result, diff ? read_file(*diff, 256 * kMiB) : "");
  if (production) gate::price_regressions(result, *production);
  emit(arguments, render_gate(arguments, result));
  if (result.verdict == gate::Verdict::kPass) return Exit::kDone;
  return result.verdict == gate::Verdict::kFail ? Exit::kFound : Exit::kInconclusive;
}

}  // namespace

Command gate_command() {
  return {
      .name = "gate",
      .summary = "Fail if a query's plan or cost got worse than in a baseline",
      .operands = "[--baseline BASELINE] CANDIDATE...",
      .min_operands = 1,
      .max_operands = kAnyNumber,
      .formats = {"text", "json", "markdown", "sarif", "junit"},
      .flags = {{"baseline", "BASELINE", "a baseline file, plan dump, event log or folder", true},
                {"expect", "KEY=VALUE",
                 "fail unless the plans meet this expectation, such as prunes=sales.day", true},
                {"limit", "KEY=VALUE",
                 "fail if a run goes over this limit, such as wall_time=30min", true},
                {"strict", "", "also fail on extra costs that a new output, table or join needs"},
                {"diff", "FILE", "find each regression's line in this unified diff"},
                {"production", "LOG",
                 "estimate each regression's cost from this log of a real run"},
                {"today", "DATE",
                 "the day on which to check whether waivers have expired (default: today, in UTC)"},
                {"all", "", "show every note, and the whole plan of each changed query"},
                kRedactFlag,
                kRulesFlag,
                kThreadsFlag},
      .examples =
          {"afterglow gate --baseline baseline.json plans/",
           "afterglow gate --baseline before.txt after.txt --production logs/last-night",
           "afterglow gate --baseline baseline.json plans/ --format junit --output gate.xml",
           "afterglow gate logs/tonight --limit wall_time=30min --limit spill_bytes=0"},
      .run = run_gate};
}

}  // namespace afterglow::cli
