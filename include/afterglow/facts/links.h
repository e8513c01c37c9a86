#pragma once

#include <span>
#include <vector>

#include "afterglow/base/lazy_items.h"
#include "afterglow/facts/facts.h"

namespace afterglow::facts {

/// Which stage attempts ran which operators. A shuffle belongs to the stages that wrote it.
class Links {
 public:
  using Stages = std::span<const model::Stage* const>;
  using Operators = std::span<const model::Operator* const>;

  explicit Links(const Facts& facts);
  ~Links();

  /// The operators that a stage ran, top first; none for a stage outside SQL.
  Operators operators_of(const model::Stage& stage) const;
  /// The shuffles that it read.
  Operators shuffles_read_by(const model::Stage& stage) const;

  Stages stages_of(const model::Execution& execution) const;
  Stages stages_of(const model::Execution& execution, const model::Operator& op) const;
  /// Of those, the one with the most task time; null if the operator never ran.
  const model::Stage* main_stage(const model::Execution& execution,
                                 const model::Operator& op) const;
  /// The ids of the stages that ran the operator or anything below it, in order.
  std::vector<int> stage_ids_below(const model::Execution& execution,
                                   const model::Operator& op) const;

 private:
  struct OfExecution;
  OfExecution link(const model::Execution& execution) const;
  const OfExecution& linked(const model::Execution& execution) const;

  const model::Run* run_;
  std::vector<std::vector<const model::Stage*>> stages_by_execution_;
  LazyItems<OfExecution> executions_;
};

/// The ids of the stages, each once, in order.
std::vector<int> ids_of(Links::Stages stages);

/// The run time of the stages' tasks.
model::Millis run_ms_of(Links::Stages stages);

}  // namespace afterglow::facts
