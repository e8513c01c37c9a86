#pragma once

#include <string>
#include <vector>

#include "afterglow/model/plan.h"

namespace afterglow::plan {

/// An operator as a log or a dump gives it, before reuse is resolved. Links are positions in the
/// RawPlan.
struct RawNode {
  model::Operator op;  ///< Its id and links are not set.
  std::vector<int> inputs;
  std::vector<int> subqueries;
  /// The same for every copy of one exchange or subquery; empty if copies cannot be told.
  std::string identity;
  std::string stands_for;  ///< For a reuse: the identity of the original.
  int copy = -1;           ///< For a reuse: a copy of the original, for when the tree has none.
};

using RawPlan = std::vector<RawNode>;

/// "subquery#12" in the text of a subquery or of its reuse; empty if the text has no such name.
std::string subquery_identity(std::string_view text);

/// The tree at `root`, with each reused subtree once. Takes the operators out of `raw_plan`. Throws
/// Error past kMaxPlanDepth.
model::Plan assemble(RawPlan& raw_plan, int root);

/// Throws the Error for a plan deeper than kMaxPlanDepth.
[[noreturn]] void refuse_depth();

}  // namespace afterglow::plan
