// Finding ids, waivers and summaries store these, so what goes into them must never change.

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/facts/links.h"
#include "afterglow/facts/names.h"
#include "afterglow/facts/queries.h"
#include "query_labels.h"

namespace afterglow::facts {
namespace {

/// Dates, batch numbers and random suffixes change from run to run.
std::string without_long_numbers(std::string_view text) {
  std::string kept;
  while (!text.empty()) {
    const std::size_t run = std::min(text.find_first_not_of("0123456789-"), text.size());
    if (run < 4) kept += text.substr(0, std::max<std::size_t>(run, 1));
    text.remove_prefix(std::max<std::size_t>(run, 1));
  }
  return kept;
}

/// Stored fingerprints hold the last folder alone.
std::string last_folder(std::string_view name) {
  return without_long_numbers(name.ends_with("...") ? name : name.substr(name.rfind('/') + 1));
}

std::string column_names(const std::vector<std::string>& expressions) {
  std::string names;
  for (const plan::Attribute& column : plan::attributes(join(expressions, ","))) {
    names += without_long_numbers(column.name) + ",";
  }
  return names;
}

/// What an operator does, leaving out literals and all that adaptive execution may decide.
std::string operator_signature(const plan::TypedPlan& typed, const model::Operator& op) {
  if (const auto* scan = typed.scan(op)) return "scan " + last_folder(scan->name) + ";";
  if (const auto* joined = typed.join(op)) return "join " + column_names(joined->left_keys) + ";";
  if (const auto* group = typed.aggregate(op)) return "group " + column_names(group->keys) + ";";
  if (const auto* window = typed.window(op)) return "over " + column_names(window->partition_keys);
  if (const auto* filter = typed.filter(op)) return "if " + column_names(filter->conjuncts) + ";";
  if (const auto* write = typed.write(op)) return "write " + last_folder(write->name);
  using enum plan::Kind;
  const plan::Kind kind = typed.kind(op);
  const bool adaptive = kind == kWrapper || kind == kShuffleRead || kind == kReuse || kind == kSort;
  return adaptive ? "" : op.name + ";";
}

}  // namespace

const std::string& Names::fingerprint(const model::Execution& execution) const {
  return fingerprints_.get(facts_->run().index_of(execution), [&] {
    const bool changed = !execution.initial_plan.operators.empty();
    std::string signature;
    const plan::TypedPlan initial(execution.initial_plan);
    const plan::TypedPlan& typed = changed ? initial : query_of(*facts_, execution);
    for (const model::Operator& op : typed.plan().operators) {
      signature += operator_signature(typed, op);
    }
    return stable_hash(signature.empty() ? logged_name(execution) : signature);
  });
}

std::string Names::fingerprint(const model::Stage& stage) const {
  const model::Execution* execution = facts_->run().find_execution(stage.sql_id);
  const Links& links = facts_->get<Links>();
  std::string signature;
  if (execution != nullptr) {
    signature = fingerprint(*execution);
    for (const model::Operator* op : links.operators_of(stage)) {
      signature += operator_signature(query_of(*facts_, *execution), *op);
    }
  }
  if (links.operators_of(stage).empty()) {
    signature += stage.name;
    for (const model::Rdd& rdd : stage.rdds) signature += ";" + without_long_numbers(rdd.scope);
  }
  return stable_hash(signature);
}

}  // namespace afterglow::facts
