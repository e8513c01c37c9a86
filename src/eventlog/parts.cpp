#include "afterglow/eventlog/parts.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "afterglow/base/error.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"

namespace afterglow::eventlog {
namespace {

/// A part after which the log goes on for this long is taken to have ended.
constexpr model::Millis kSilenceAfterPartMs = 60'000;

struct PartSpan {
  model::Millis start = 0;
  model::Millis end = 0;
};

bool is_of_part(const model::Job& job, const PartPath& part) {
  const auto fits = [&](const std::string& own) {
    return !own.empty() && (own == part.name || matches_glob(part.name, own));
  };
  if (part.kind == "run") return fits(job.run_id) || fits(job.parent_run_id);
  if (part.kind == "group") return fits(job.group);
  return fits(job.notebook) || job.notebook.ends_with("/" + part.name);
}

void keep_work_of_jobs(model::Run& run) {
  std::set<std::int64_t> roots;
  std::set<std::string> streams;
  for (const model::Job& job : run.jobs) {
    if (const model::Execution* own = run.find_execution(job.sql_id)) roots.insert(own->root_id);
    streams.insert(job.streaming_query_id);
  }
  std::erase_if(run.executions, [&](const auto& own) { return !roots.contains(own.root_id); });
  for (model::Execution& execution : run.executions) {
    std::erase_if(execution.job_ids, [&](int id) { return run.find_job(id) == nullptr; });
  }
  std::erase_if(run.stages, [&](const model::Stage& stage) {
    return !stage.job_id || run.find_job(*stage.job_id) == nullptr;
  });
  for (model::Stage& stage : run.stages) {
    std::erase_if(stage.parents, [&](int id) { return run.find_stage(id) == nullptr; });
  }
  std::erase_if(run.streaming_batches,
                [&](const auto& batch) { return !streams.contains(batch.query_id); });
}

PartSpan span_of_work(const model::Run& run) {
  PartSpan span{run.jobs.front().submitted, run.jobs.front().completed};
  const auto cover = [&](model::Millis start, model::Millis end) {
    span = {std::min(span.start, start > 0 ? start : span.start), std::max(span.end, end)};
  };
  for (const model::Job& job : run.jobs) cover(job.submitted, job.completed);
  for (const model::Execution& execution : run.executions) cover(execution.start, execution.end);
  return span;
}

/// Tasks point to executors by position, so one that lived at another time stays, with no life.
void keep_time(model::Run& run, PartSpan span) {
  for (model::Executor& executor : run.executors) {
    const bool outside = (executor.removed && *executor.removed <= span.start) ||
                         (executor.added && *executor.added >= span.end);
    if (outside) {
      executor = {.id = executor.id, .host = executor.host};
      continue;
    }
    if (executor.added) executor.added = std::max(*executor.added, span.start);
    if (executor.removed > span.end) {
      executor.removed.reset();
      executor.removed_reason.clear();
    }
  }
  const auto is_outside = [&](const auto& event) {
    return event.time < span.start || event.time > span.end;
  };
  std::erase_if(run.block_updates, is_outside);
  std::erase_if(run.unpersists, is_outside);
  run.application.start = span.start;
  run.application.end = span.end;
  run.application.exit_code.reset();
}

/// The log of a cluster that still runs has no end, but a part of it may have one.
void settle_end(model::Run& run, PartSpan span) {
  model::Input& input = run.input;
  const bool running = std::ranges::any_of(
      run.jobs, [](const model::Job& job) { return job.status == model::Status::kRunning; });
  if (!input.lacks_end || running || run.application.end - span.end < kSilenceAfterPartMs) return;
  std::erase_if(input.warnings,
                [](const std::string& text) { return contains(text, "no application end"); });
  input.lacks_end = false;
  input.complete = input.warnings.empty();
  run.application.ended = true;
}

}  // namespace

std::optional<PartPath> part_path(const std::string& path) {
  for (const std::string_view kind : {"run", "notebook", "group"}) {
    const std::size_t at = path.find(fmt::format("#{}=", kind));
    std::error_code unknown;
    if (at == std::string::npos || std::filesystem::exists(path, unknown)) continue;
    return PartPath{path.substr(0, at), std::string(kind), path.substr(at + kind.size() + 2)};
  }
  return std::nullopt;
}

void keep_part(model::Run& run, const PartPath& part) {
  std::vector<PartSpan> others;
  std::erase_if(run.jobs, [&](const model::Job& job) {
    if (is_of_part(job, part)) return false;
    others.push_back({job.submitted, job.completed});
    return true;
  });
  if (run.jobs.empty()) {
    throw Error("{}: no job belongs to the {} '{}'; the table `parts` lists those that ran",
                part.log, part.kind, printable(part.name));
  }
  keep_work_of_jobs(run);
  const PartSpan span = span_of_work(run);
  settle_end(run, span);
  keep_time(run, span);
  const auto overlapping = std::ranges::count_if(
      others, [&](PartSpan other) { return other.start < span.end && other.end > span.start; });
  if (overlapping > 0) {
    run.input.warnings.push_back(
        fmt::format("the cluster also ran {} of other owners at the same time; the cores that "
                    "those used look idle here",
                    format_count(static_cast<double>(overlapping), "job")));
  }
}

}  // namespace afterglow::eventlog
