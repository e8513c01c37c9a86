// Changes where rows go, and never which rows there are.

#include <fmt/format.h>

#include <algorithm>

#include "actions/actions.h"
#include "actions/join_sides.h"
#include "afterglow/base/text.h"
#include "afterglow/plan/conditions.h"

namespace afterglow::fix {
namespace {

using model::Operator;
using plan::Term;

/// The join of which the operator is an input, and the words that say which.
std::optional<std::string> place_in_join(const plan::TypedPlan& plan, const Operator& input) {
  const Operator* above = input.parent >= 0 ? &plan.at(input.parent) : nullptr;
  const plan::Join* join = above != nullptr ? plan.join(*above) : nullptr;
  if (join == nullptr) return std::nullopt;
  constexpr std::size_t kKeysWidth = 70;
  return fmt::format("the {} side of the join on {}",
                     above->children[0] == input.id ? "left" : "right",
                     shorten(join->describe(), kKeysWidth));
}

std::optional<std::vector<Term>> partitioning_keys(const Rewrite& rewrite, const Operator& op) {
  std::vector<Term> keys;
  if (const plan::Write* write = rewrite.plan().write(op)) {
    for (const std::string& column : write->partition_columns) keys.push_back(column_named(column));
    return keys;
  }
  const plan::Exchange* exchange = rewrite.plan().exchange(op);
  if (exchange == nullptr || exchange->partitioning == "range" ||
      exchange->partitioning == "unknown" || contains(op.text, " more field")) {
    return std::nullopt;
  }
  for (const std::string& text : exchange->keys) {
    std::optional<Term> key = plan::resolve(rewrite.plan().expression(text), rewrite.by_name());
    if (!key || key->columns().empty()) return std::nullopt;
    keys.push_back(std::move(*key));
  }
  return keys;
}

/// A key with `values` values, from the columns that vary within each of the others.
std::optional<Term> salt_of(const Rewrite& rewrite, const Operator& op,
                            const std::vector<Term>& keys, int values) {
  const std::vector<plan::Attribute>* output = rewrite.plan().output(op);
  std::vector<Term> varying;
  for (const plan::Attribute& column :
       output != nullptr ? *output : std::vector<plan::Attribute>()) {
    const std::optional<Term> named = rewrite.by_name()(column);
    if (named && named->type != plan::DataType::kUnknown && named->type != plan::DataType::kOther &&
        std::ranges::find(keys, named->name, &Term::name) == keys.end()) {
      varying.push_back(*named);
    }
  }
  if (varying.empty()) return std::nullopt;
  return call("pmod",
              {call("hash", varying), constant(std::to_string(values), plan::DataType::kInteger)});
}

/// Whether the rows are a table's own columns, so that the table's name can stand for them.
bool has_only_stored_columns(const plan::TypedPlan& plan, const Operator& top) {
  const Operator& origin = plan::origin_of(plan, top);
  for (const Operator* at = &top; at != nullptr && at != &origin; at = plan.input(*at)) {
    if (contains(at->text, " AS ") || plan.kind(*at) == plan::Kind::kPython) return false;
  }
  return true;
}

}  // namespace

bool hint(Rewrite& rewrite) {
  const std::string strategy(rewrite.text("strategy"));
  const std::vector<const Operator*> inputs = rewrite.ops("operator");
  const bool shuffles = strategy == "merge" || strategy == "shuffle_hash";
  if (inputs.empty() || (shuffles ? !rewrite.spark_is_at_least(300) : strategy != "broadcast")) {
    return false;
  }
  const plan::TypedPlan& plan = rewrite.plan();
  for (const Operator* input : inputs) {
    const std::optional<std::string> place = place_in_join(plan, *input);
    if (!place) return false;
    const std::string name = rewrite.any_point_of(*input, *place);
    const auto hints_it = [&](const Statement& known) {
      return std::get<Hint>(known).relation == name;
    };
    if (std::ranges::none_of(rewrite.action().script.statements, hints_it)) {
      rewrite.add(Hint{name, strategy});
    }
  }
  if (const Operator* other = rewrite.op("instead_of")) {
    rewrite.comment(
        fmt::format("Delete any broadcast hint on {}.", plan::describe_relation(plan, *other)));
  }
  rewrite.action().moves_rows = true;
  return true;
}

bool repartition(Rewrite& rewrite) {
  using Method = Repartition::Method;
  const std::string_view method = rewrite.text("method");
  Repartition step{.method = method == "coalesce"    ? Method::kCoalesce
                             : method == "rebalance" ? Method::kRebalance
                                                     : Method::kRepartition,
                   .partitions = rewrite.count("partitions")};
  std::vector<Term> keys;
  if (const Operator* keyed = rewrite.op("keys_of")) {
    std::optional<std::vector<Term>> found = partitioning_keys(rewrite, *keyed);
    if (!found) return false;
    keys = std::move(*found);
  }
  const Operator* op = rewrite.op();
  if (rewrite.flag("salt")) {
    const auto salt =
        op != nullptr ? salt_of(rewrite, *op, keys, rewrite.count("salt")) : std::nullopt;
    if (!salt) return false;
    keys.push_back(*salt);
  }
  const bool bare = std::ranges::all_of(keys, &Term::is_column);
  if (step.method == Method::kRebalance ? !bare || !rewrite.spark_is_at_least(302)
                                        : step.partitions == 0 && keys.empty()) {
    return false;
  }
  for (const Term& key : keys)
    step.keys.push_back({rewrite.sql(key), key.is_column() ? key.name : ""});

  if (op == nullptr || rewrite.action().script.rdd) {
    step.relation = rewrite.unplanned(rewrite.text("of"));
  } else {
    using enum plan::Kind;
    const plan::TypedPlan& plan = rewrite.plan();
    const plan::Exchange* exchange = plan.exchange(*op);
    const bool replaces =
        plan.kind(*op) == kCoalesce || (exchange != nullptr && exchange->requested());
    const Operator* rows = plan.kind(*op) == kWrite ? plan.input(*op) : op;
    if (rows == nullptr) return false;
    const std::string_view role = replaces                   ? "the rows that are repartitioned now"
                                  : plan.kind(*op) == kWrite ? "the rows that are written"
                                                             : "the input of the next steps";
    step.relation = has_only_stored_columns(plan, *rows) ? rewrite.any_point_of(*rows, role)
                                                         : rewrite.subtree(*rows, role);
    if (replaces) {
      rewrite.comment(plan.kind(*op) == kCoalesce ? "Replace the current coalesce with this."
                                                  : "Replace the current repartition with this.");
    } else if (plan.kind(*op) == kWrite) {
      rewrite.comment("Put this right before the write, and remove any other repartition there.");
      if (plan::ends_sorted(plan, *rows)) {
        rewrite.require(
            "No reader of the files relies on the order of their rows, which this changes.");
      }
    }
  }
  rewrite.add(std::move(step));
  rewrite.action().moves_rows = true;
  return true;
}

bool remove_shuffle(Rewrite& rewrite) {
  const Operator* op = rewrite.op();
  const plan::Exchange* exchange = op != nullptr ? rewrite.plan().exchange(*op) : nullptr;
  rewrite.action().moves_rows = true;
  return exchange != nullptr && (exchange->requested() || exchange->partitioning == "range");
}

bool remove_join(Rewrite& rewrite) {
  const Operator* op = rewrite.op();
  const plan::Join* join = op != nullptr ? rewrite.plan().join(*op) : nullptr;
  if (join == nullptr || op->children.size() != 2 || join->left_keys.empty()) return false;
  const bool left = join->type == plan::JoinType::kLeftOuter;
  if (!left && join->type != plan::JoinType::kRightOuter) return false;
  rewrite.require(fmt::format(
      "No two rows of {} have the same {}; one run cannot prove that for other data.",
      plan::describe_relation(rewrite.plan(), rewrite.plan().at(op->children[left ? 1 : 0])),
      plan::display(left ? join->right_keys : join->left_keys)));
  rewrite.action().moves_rows = true;
  return true;
}

}  // namespace afterglow::fix
