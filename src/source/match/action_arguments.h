#pragma once

#include <string_view>
#include <vector>

#include "afterglow/facts/queries.h"
#include "afterglow/fix/action.h"

namespace afterglow::source {

/// Empty if the action has no such argument.
std::string_view argument_of(const fix::Action& action, std::string_view name);

/// The operators whose ids an argument lists.
std::vector<const model::Operator*> operators_of(const facts::Query& query,
                                                 const fix::Action& action, std::string_view name);

/// The action's `operator`; null unless it names exactly one.
const model::Operator* only_operator_of(const facts::Query& query, const fix::Action& action);

}  // namespace afterglow::source
