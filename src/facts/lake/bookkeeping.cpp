#include "afterglow/facts/bookkeeping.h"

#include "afterglow/plan/operators.h"
#include "phrases.h"

namespace afterglow::facts {
namespace {

constexpr std::string_view kDeltaState = "Delta Table State";

std::string delta_log_label(std::string_view text) {
  const std::size_t end = text.find("/_delta_log");
  if (end == std::string_view::npos) return "Delta's log";
  return "Delta's log of " + std::string(without_folders(text.substr(0, end)));
}

/// Descriptions cannot tell: Delta's queries take that of whatever first needs them.
std::string delta_log_in(const model::Plan& plan) {
  std::string label;
  for (const model::Operator& op : plan.operators) {
    if (!op.children.empty() || op.reuses) continue;
    const std::string_view location = op.field("Location").value_or(op.text);
    if (contains_any(op.text, {kDeltaState, "ExistingRDD[txn#"})) {
      label = delta_log_label(op.text);
    } else if (contains_any(location, {"DeltaLogFileIndex", "/_delta_log"})) {
      label = delta_log_label(location);
    } else if (plan::kind_of(op) == plan::Kind::kScan) {
      return "";
    }
  }
  return label;
}

std::string maintenance_in(const model::Job& job) {
  // Iceberg's procedures name the job group.
  if (job.group.starts_with("REWRITE-")) return "Iceberg's compaction";
  if (job.group.starts_with("EXPIRE-SNAPSHOTS") || job.group.starts_with("DELETE-ORPHAN-FILES")) {
    return "Iceberg's removal of old files";
  }
  if (contains(job.description, "<br/>Optimizing ")) return "Delta's OPTIMIZE";
  if (contains_any(job.description, {"Getting small files from partitions",
                                     "FileSystemBackedTableMetadata", "CleanActionExecutor",
                                     "CleanPlanActionExecutor", "HoodieBackedTableMetadata"})) {
    return "Hudi's metadata";
  }
  return "";
}

}  // namespace

Bookkeeping::Bookkeeping(const Facts& facts) : run_(&facts.run()) {
  executions_.reserve(run_->executions.size());
  for (const model::Execution& execution : run_->executions) {
    const model::Job* job =
        execution.job_ids.empty() ? nullptr : run_->find_job(execution.job_ids.front());
    std::string label = delta_log_in(execution.plan);
    // Hudi's jobs all run in the user's own command.
    if (label.empty() && job != nullptr && !maintenance_in(*job).starts_with("Hudi")) {
      label = maintenance_in(*job);
    }
    executions_.push_back(std::move(label));
  }
}

const std::string& Bookkeeping::of(const model::Execution& execution) const {
  return executions_[run_->index_of(execution)];
}

std::string Bookkeeping::of(const model::Stage& stage) const {
  const model::Execution* execution = run_->find_execution(stage.sql_id);
  if (execution != nullptr && !of(*execution).empty()) return of(*execution);
  if (execution == nullptr) {
    for (const model::Rdd& rdd : stage.rdds) {
      if (rdd.name.starts_with(kDeltaState)) return delta_log_label(rdd.name);
    }
  }
  const model::Job* job = stage.job_id ? run_->find_job(*stage.job_id) : nullptr;
  return job != nullptr ? maintenance_in(*job) : "";
}

}  // namespace afterglow::facts
