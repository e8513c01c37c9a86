#include "history_input.h"

#include "afterglow/base/error.h"
#include "afterglow/fleet/deadlines.h"
#include "afterglow/fleet/job_history.h"
#include "console.h"
#include "loading.h"
#include "progress_bar.h"
#include "redaction.h"

namespace afterglow::cli {

void load_history(const Arguments& arguments, const Toml& config, analysis::Times times,
                  const analysis::Options* analysis, facts::Facts& facts,
                  std::optional<model::Millis> deadline_ms) {
  if (!arguments.has("history")) return;
  const model::Run& run = facts.run();
  if (run.input.kind == model::InputKind::kPlan) {
    throw Error("{} is a plan dump, which is not a run of a job; --history needs an event log",
                run.input.name);
  }
  const fleet::Deadlines deadlines = fleet::load_deadlines(config);
  ProgressBar bar("Reading the history");
  fleet::LoadedHistory loaded = fleet::load_history(
      arguments.values("history"), facts,
      {load_options(arguments), stand_ins_of(arguments), analysis, bar.updater()});
  bar.clear();
  for (const std::string& warning : loaded.warnings) warn(warning);
  loaded.history.deadline_ms = deadline_ms ? deadline_ms : deadlines.of(run.application.name);
  analysis::learn_from(std::move(loaded.history), times, facts);
}

}  // namespace afterglow::cli
