#include "match/action_arguments.h"

#include "afterglow/base/text.h"

namespace afterglow::source {

std::string_view argument_of(const fix::Action& action, std::string_view name) {
  const auto found = action.arguments.find(name);
  return found != action.arguments.end() ? std::string_view(found->second) : "";
}

std::vector<const model::Operator*> operators_of(const facts::Query& query,
                                                 const fix::Action& action, std::string_view name) {
  std::vector<const model::Operator*> found;
  for (const std::string_view item : split(argument_of(action, name), ',')) {
    const std::int64_t id = parse_integer(trim(item)).value_or(-1);
    if (id >= 0 && id < std::ssize(query.plan().operators)) {
      found.push_back(&query.at(static_cast<int>(id)));
    }
  }
  return found;
}

const model::Operator* only_operator_of(const facts::Query& query, const fix::Action& action) {
  const std::vector<const model::Operator*> all = operators_of(query, action, "operator");
  return all.size() == 1 ? all.front() : nullptr;
}

}  // namespace afterglow::source
