#include "afterglow/plan/repeats.h"

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/plan/relation.h"

namespace afterglow::plan {

const model::Operator* end_of_repeats(const TypedPlan& plan, const model::Operator& op) {
  using enum Kind;
  for (const model::Operator* at = plan.consumer(op); at != nullptr; at = plan.consumer(*at)) {
    if (is_nondeterministic(at->text) || plan.is_reused(*at)) return nullptr;
    if (const Aggregate* aggregate = plan.aggregate(*at)) {
      const auto is_extreme = [](std::string_view function) {
        return function.starts_with("partial_min(") || function.starts_with("partial_max(");
      };
      return !aggregate->truncated && std::ranges::all_of(aggregate->functions, is_extreme)
                 ? at
                 : nullptr;
    }
    const Kind kind = plan.kind(*at);
    if (kind == kJoin) {
      using enum JoinType;
      const JoinType type = plan.join(*at)->type;
      const bool tests_only = type == kLeftSemi || type == kLeftAnti || type == kExistence;
      if (tests_only && at->children.size() == 2 && plan.holds(plan.at(at->children[1]), op)) {
        return at;
      }
      if (contains(at->text, "LeftSingle")) return nullptr;
    } else if (kind != kProject && kind != kFilter && kind != kSort && kind != kShuffle &&
               kind != kShuffleRead && kind != kBroadcast) {
      return nullptr;
    }
  }
  return nullptr;
}

}  // namespace afterglow::plan
