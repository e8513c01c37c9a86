#include "afterglow/plan/aggregates.h"

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/base/words.h"
#include "brackets.h"

namespace afterglow::plan {

bool is_splittable_function(std::string_view name) {
  return words::is_one_of(lowercase(name), {"sum", "count", "min", "max", "avg"});
}

bool can_be_split(std::string_view partial_call) {
  return words::take_prefix(partial_call, "partial_") &&
         is_splittable_function(before(partial_call, "(")) && !contains(partial_call, "distinct ");
}

bool can_be_split(const Aggregate& aggregate) {
  return aggregate.partial && std::ranges::all_of(aggregate.functions, [](std::string_view call) {
           return can_be_split(call);
         });
}

}  // namespace afterglow::plan
