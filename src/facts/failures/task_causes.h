#pragma once

#include <optional>
#include <vector>

#include "afterglow/facts/facts.h"
#include "failures/error_text.h"

namespace afterglow::facts {

/// A task attempt that failed or whose output was lost, and the first cause of that.
struct FailedTask {
  const model::Stage* stage = nullptr;
  const model::Task* task = nullptr;
  const ErrorText* cause = nullptr;
  std::optional<int> lost_executor;  ///< The one whose loss it followed from.
  bool fetch_failure = false;
};

class TaskCauses {
 public:
  explicit TaskCauses(const Facts& facts);
  TaskCauses(const TaskCauses&) = delete;
  TaskCauses& operator=(const TaskCauses&) = delete;

  /// In order of their ends.
  const std::vector<FailedTask>& tasks() const { return tasks_; }
  /// Why an executor was lost; null if it stayed, or if Spark let it go.
  const ErrorText* loss_cause(int executor) const { return loss_causes_[executor]; }

 private:
  void find_loss_causes(const model::Run& run, bool in_container);
  void trace(const model::Run& run);

  std::vector<ErrorText> texts_;                  ///< Parallel to Run::task_failures.
  std::vector<std::optional<ErrorText>> losses_;  ///< These two are parallel to Run::executors.
  std::vector<const ErrorText*> loss_causes_;
  std::vector<FailedTask> tasks_;
};

}  // namespace afterglow::facts
