#include <fmt/format.h>

#include <filesystem>

#include "afterglow/analysis/analyzer.h"
#include "afterglow/base/error.h"
#include "afterglow/gate/baseline.h"
#include "afterglow/gate/snapshot.h"
#include "commands.h"
#include "config.h"
#include "console.h"
#include "loading.h"

namespace afterglow::cli {
namespace {

/// The queries of the baseline that --update adds to; none if it does not exist yet.
std::vector<gate::Query> queries_to_update(const Arguments& arguments) {
  const std::string path = arguments.output().value_or("");
  if (path.empty()) throw Error("--update needs --output FILE, the baseline to update");
  if (!std::filesystem::exists(path)) return {};
  if (auto queries = gate::read_baseline(path)) return std::move(*queries);
  throw Error("{}: not a baseline, so it cannot be updated", path);
}

Exit run_baseline(const Arguments& arguments) {
  const analysis::Options options =
      analysis::load_options(load_config(arguments), arguments.values("rules"));
  analysis::Analyzer analyzer(options);
  const std::vector<gate::Query> older =
      arguments.has("update") ? queries_to_update(arguments) : std::vector<gate::Query>();
  gate::SnapshotOptions reading = snapshot_options(arguments);
  reading.known_names = gate::dump_names(older);
  gate::Snapshot snapshot =
      gate::take_snapshot(arguments.operands(), Version::kAfter, analyzer, reading);
  if (!snapshot.gaps.empty()) throw Error("{}; no baseline was written", snapshot.gaps.front());
  for (const std::string& warning : snapshot.warnings) warn(warning);

  std::vector<gate::Query> queries = gate::update_baseline(older, std::move(snapshot.queries));
  if (arguments.has("plans-only")) {
    std::erase_if(queries, [](const gate::Query& query) { return query.shape.empty(); });
    for (gate::Query& query : queries) query.usage.reset();
    if (queries.empty())
      throw Error("the inputs contain no plan, so --plans-only leaves nothing to write");
  }
  emit(arguments, gate::write_baseline(queries));
  if (const std::optional<std::string> path = arguments.output()) {
    warn(fmt::format("wrote {}; commit it, and give it to `afterglow gate --baseline`", *path));
  }
  return Exit::kDone;
}

}  // namespace

Command baseline_command() {
  return {
      .name = "baseline",
      .summary = "Record the plans of your queries in a file for the gate to compare with",
      .operands = "INPUT...",
      .min_operands = 1,
      .max_operands = kAnyNumber,
      .formats = {"json"},
      .flags = {{"update", "", "update the --output file, and keep its other queries"},
                {"plans-only", "", "leave out times and sizes, which differ from run to run"},
                kRedactFlag,
                kRulesFlag,
                kThreadsFlag},
      .examples = {"afterglow baseline plans/ --output baseline.json",
                   "afterglow baseline plans/daily_revenue.txt --update --output baseline.json"},
      .run = run_baseline};
}

}  // namespace afterglow::cli
