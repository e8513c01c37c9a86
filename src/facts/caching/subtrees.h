#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "afterglow/facts/queries.h"
#include "driver/actions.h"

// One DataFrame looks different in the plan of each action that uses it. Catalyst prunes other
// columns, and with them windows, UDFs and aggregate functions; it moves the action's own filters
// down; adaptive execution picks other joins. What stays is the shape of scans, joins, groups and
// unions, and the number of rows. Two operators that agree in both, and in their own text, are
// taken to give the same data. Comparing whole texts was tried, and found only the scans.

namespace afterglow::facts {

/// An operator with all below it.
struct Subtree {
  std::size_t shape = 0;
  std::size_t identity = 0;  ///< 0 for an operator that no DataFrame ends in.
  std::string_view cost;     ///< What makes it dearer than reading a cache; empty if nothing does.
  double stages_ms = 0;      ///< The task time of the stages that end at it or below it.
  bool in_cache = false;     ///< It is part of a cached plan.
};

/// An action of a batch job that is large enough to compare.
struct ComparedAction {
  const Action* action = nullptr;
  const Query* query = nullptr;
  std::vector<Subtree> trees;  ///< By operator.
};

struct Subtrees {
  explicit Subtrees(const Facts& facts);

  std::vector<ComparedAction> actions;  ///< In order.
};

/// The work that an action would be spared if it had the rows of one operator.
struct AvoidableWork {
  std::vector<const model::Stage*> stages;  ///< That would not run.
  std::vector<int> job_ids;                 ///< That ran only such stages.
  const model::Stage* top = nullptr;        ///< It goes on to do the action's own work.
  double top_ms = 0;                        ///< Its task time, but for writing its output.
  double own_ms = 0;  ///< The part of that which is put down to the operator and those below it.
};

AvoidableWork work_below(const Facts& facts, const ComparedAction& in, const model::Operator& op);

}  // namespace afterglow::facts
