#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "afterglow/facts/facts.h"

namespace afterglow::facts {

/// What a job outside any query does to prepare a DataFrame.
enum class Setup : std::uint8_t { kNone, kListing, kFooter, kInference };

/// One call of the user's that ran jobs: a root execution, or a job outside SQL.
struct Action {
  const model::Execution* execution = nullptr;
  const model::Execution* planned = nullptr;  ///< Of it and those nested in it, the largest plan.
  std::vector<const model::Job*> jobs;
  std::vector<const model::Stage*> stages;
  model::Millis start = 0;  ///< Of its first job.
  model::Millis end = 0;    ///< Of its last job.
  model::Millis task_ms = 0;
  int plan_size = 0;  ///< Operators, with long expressions and column lists counted as more.
  Setup setup = Setup::kNone;
  std::int64_t result_bytes = 0;  ///< What it collected on the driver, broadcasts aside.
  std::int64_t result_rows = 0;   ///< 0 if the log does not say.
  bool writes = false;

  /// Its description or call site, without the digits that change with each iteration of a loop.
  std::string site() const;
  /// The same for the iterations of a loop: its site, and its operators without their arguments.
  std::string shape() const;
  std::vector<int> job_ids() const;
};

class Actions {
 public:
  explicit Actions(const Facts& facts);

  /// In order of their first jobs.
  const std::vector<Action>& all() const { return all_; }
  const Action& of(const model::Job& job) const { return all_[by_job_[&job - first_job_]]; }

 private:
  std::vector<Action> all_;
  std::vector<std::size_t> by_job_;
  const model::Job* first_job_;
};

/// What to call it: its query's label, or its job's.
std::string label_of(const Facts& facts, const Action& action);
/// The same in every run of the job.
std::string fingerprint_of(const Facts& facts, const Action& action);

/// The jobs of the actions, in the actions' order.
std::vector<int> job_ids_of(std::span<const Action* const> actions);

/// Their stages, each once, in order.
std::vector<int> stage_ids_of(std::span<const Action* const> actions);

}  // namespace afterglow::facts
