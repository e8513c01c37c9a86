#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "afterglow/facts/facts.h"
#include "afterglow/plan/typed_plan.h"

namespace afterglow::facts {

/// The typed plan of one execution.
class Query : public plan::TypedPlan {
 public:
  explicit Query(const model::Execution& execution)
      : TypedPlan(execution.plan), execution_(&execution) {}

  const model::Execution& execution() const { return *execution_; }

 private:
  const model::Execution* execution_;
};

/// Parallel to Run::executions.
struct Queries {
  explicit Queries(const Facts& facts);

  std::vector<Query> all;
};

const Query& query_of(const Facts& facts, const model::Execution& execution);

/// The plan that a stage belongs to; null outside SQL.
const Query* query_of(const Facts& facts, const model::Stage& stage);

/// The plan before adaptive execution changed it.
inline const model::Plan& plan_as_written(const model::Execution& execution) {
  return execution.initial_plan.operators.empty() ? execution.plan : execution.initial_plan;
}

/// An operator, and where it ran.
struct Site {
  const Query* query = nullptr;
  const model::Operator* op = nullptr;
  const model::Stage* stage = nullptr;  ///< The one with the most task time; null if it never ran.
};

Site site_of(const Facts& facts, const Query& query, const model::Operator& op);
/// Every operator of one kind in the run, by execution.
std::vector<Site> sites_of(const Facts& facts, plan::Kind kind);

/// The first of these timers that the operator reported, in milliseconds whatever its unit.
std::optional<model::Millis> timer_ms(const model::Operator& op,
                                      std::initializer_list<std::string_view> names);

}  // namespace afterglow::facts
