#include <unistd.h>

#include <cstdio>

#include "afterglow/analysis/analyzer.h"
#include "afterglow/base/error.h"
#include "afterglow/base/text.h"
#include "afterglow/render/patch.h"
#include "afterglow/source/locate.h"
#include "commands.h"
#include "config.h"
#include "console.h"
#include "loading.h"

namespace afterglow::cli {
namespace {

Exit run_fix(const Arguments& arguments) {
  if (!arguments.has("source")) throw Error("fix needs --source PATH, the code of the job");
  const source::Files files = load_source(arguments);
  const analysis::Options options =
      analysis::load_options(load_config(arguments), arguments.values("rules"));
  const model::Run run = load_input(arguments, arguments.operands().front());
  const facts::Facts facts(run, threads_of(arguments));
  analysis::Diagnosis diagnosis = analysis::Analyzer(options).diagnose(facts);
  source::locate_findings(diagnosis, facts, files);
  const bool write = arguments.has("write");
  const source::Patch patch = source::make_patch(
      diagnosis, facts, files, {arguments.values("apply"), arguments.has("conditional"), write});
  if (write) source::write_patch(patch);
  if (arguments.format() == "json") {
    emit(arguments, render::patch_json(patch, files, write));
    return Exit::kDone;
  }
  // A file or a pipe gets the very bytes, which git needs.
  const bool to_terminal = !arguments.output() && isatty(STDOUT_FILENO) != 0;
  emit(arguments, to_terminal
                      ? printable(replace_all(replace_all(patch.diff, "\r\n", "\n"), "\t", "    "))
                      : patch.diff);
  std::fputs(render::patch_summary(patch, write).c_str(), stderr);
  return Exit::kDone;
}

}  // namespace

Command fix_command() {
  return {.name = "fix",
          .summary = "Print the fixes as a patch of the job's own code",
          .operands = "INPUT",
          .min_operands = 1,
          .max_operands = 1,
          .formats = {"text", "json"},
          .flags = {{"source", "PATH", "the job's code: a file, or a folder of them", true},
                    {"apply", "ID", "fix only the finding with this id", true},
                    {"conditional", "",
                     "include fixes that give the same result only if their condition is true"},
                    {"write", "", "apply the patch to the source files"},
                    kAttemptFlag,
                    kRulesFlag,
                    kThreadsFlag},
          .examples = {"afterglow fix app.zstd --source . | git apply",
                       "afterglow fix app.zstd --source models --conditional --write"},
          .run = run_fix};
}

}  // namespace afterglow::cli
