#include "afterglow/plan/windows.h"

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/plan/relation.h"

namespace afterglow::plan {

bool takes_whole_partitions(const TypedPlan& plan, const model::Operator& op) {
  const Window* window = plan.window(op);
  return window != nullptr && op.children.size() == 1 && !window->partition_keys.empty() &&
         window->order_keys.empty() && !window->functions.empty() &&
         !contains(op.text, " more field") &&
         std::ranges::all_of(window->functions, [](const std::string& function) {
           return contains(function, "unboundedpreceding$(), unboundedfollowing$())");
         });
}

const model::Operator* distinct_of_partitions(const TypedPlan& plan, const model::Operator& op) {
  const model::Operator* next = plan.above(op, {Kind::kProject});
  const Aggregate* distinct = next != nullptr ? plan.aggregate(*next) : nullptr;
  if (distinct == nullptr || distinct->truncated || !distinct->functions.empty()) return nullptr;
  const Window& window = *plan.window(op);
  std::vector<Attribute> given;
  for (const std::string& function : window.functions) {
    given.push_back({plan.expression(function).name, plan.expression(function).id});
  }
  for (const std::string& text : window.partition_keys) {
    const Expression& key = plan.expression(text);
    if (key.kind == ExpressionKind::kAttribute) given.push_back({key.name, key.id});
  }
  const auto is_given = [&](const Attribute& column) {
    return std::ranges::count(given, column) > 0;
  };
  // A column may be a new name for those, or a formula of them.
  const auto is_of_partition = [&](const Attribute& column) {
    const std::string* made_of = plan.lineage().definition(column);
    return is_given(column) || (made_of != nullptr && !is_nondeterministic(*made_of) &&
                                std::ranges::all_of(attributes(*made_of), is_given));
  };
  return std::ranges::all_of(attributes(join(distinct->keys, ", ")), is_of_partition) ? next
                                                                                      : nullptr;
}

}  // namespace afterglow::plan
