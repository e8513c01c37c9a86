#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "afterglow/fix/action.h"
#include "afterglow/plan/relation.h"
#include "sql_text.h"

namespace afterglow::fix {

/// A relation of the plan, as the code can name it.
struct Rows {
  std::string name;  ///< Of an input, or of a definition that restates it from its table.
  plan::Scope scope;
  std::optional<std::vector<plan::Term>> columns;  ///< Nothing if the plan does not list them.
  bool restated = false;
};

/// An action while it is built: its arguments, its plan, and the script so far.
class Rewrite {
 public:
  Rewrite(Action& action, const Context& context) : action_(&action), context_(&context) {}

  Action& action() { return *action_; }
  const Context& context() const { return *context_; }
  /// Only after op() gave an operator.
  const plan::TypedPlan& plan() const { return *context_->plan; }
  /// A plan dump is taken to be from a recent Spark.
  bool spark_is_at_least(int version) const {
    return context_->version.value_or(version) >= version;
  }

  /// Empty if the argument was not given.
  std::string_view text(std::string_view argument) const;
  /// Rounded up; 0 if it was not given.
  int count(std::string_view argument) const;
  bool flag(std::string_view argument) const { return count(argument) != 0; }
  /// The items of a list with commas.
  std::vector<std::string> list(std::string_view argument) const;
  /// The operators that an argument lists; none unless all are in the plan.
  std::vector<const model::Operator*> ops(std::string_view argument) const;
  const model::Operator* op(std::string_view argument = "operator") const;

  /// The input for a table as the job reads it, before any filter.
  std::string table(const model::Operator& scan);
  /// The input for the rows that an operator gives, whatever made them. `role` helps to find it.
  std::string subtree(const model::Operator& top, std::string_view role);
  /// The input for a relation outside any plan: an RDD, or a DataFrame that `what` describes.
  std::string unplanned(std::string_view what);
  /// The input for a change that keeps every row, and so may stand anywhere above a plain read.
  std::string any_point_of(const model::Operator& top, std::string_view role);
  /// Restates a filtered table from the table, since Spark moves tests into it from a join above;
  /// anything else is an input. Null checks of the `never_null` columns are left out.
  Rows rows_of(const model::Operator& top, std::string_view role,
               const std::vector<plan::Attribute>& never_null = {});
  /// Takes every column as the user's DataFrame has it.
  plan::Scope by_name() const;

  /// Prints a term, and records what the plan leaves in doubt about it.
  std::string sql(const plan::Term& term, std::span<const std::string> aliases = {});
  /// A name for the code that nothing else has.
  std::string new_name(std::string_view wanted);
  /// Adds a definition, and returns its name.
  std::string define(std::string_view wanted, std::vector<Select> branches);
  /// Adds one that takes the name, and the place, of an input.
  void redefine(const std::string& input, Select select);
  void add(Statement statement) { action_->script.statements.push_back(std::move(statement)); }
  void comment(std::string text);
  /// Says that the definition `result` stands for the operator `op`, which is `part` in words.
  void replace(const model::Operator& op, std::string result, std::string part);

  void require(std::string condition);
  /// For a relation that the new code computes more than once. False if it is random.
  bool require_repeatable(const model::Operator& top, const std::string& name);
  /// For a term that the new code computes on rows that the old one did not.
  void require_no_error(const plan::Term& term);

 private:
  std::string add_input(std::string_view wanted, Input input);

  Action* action_;
  const Context* context_;
  std::set<std::string> names_;
};

/// Words for a replaced part of a query, whose filters the new code may repeat.
std::string with_filters(std::string_view part, bool repeats_filters);

bool keeps_column_names(const plan::SelectFromWhere& select);

/// Whether Spark made the column for itself, so that the user's DataFrame lacks it.
bool is_internal_column(std::string_view name);

/// The conjuncts without null checks that another of them implies.
std::vector<plan::Term> without_implied(std::vector<plan::Term> conjuncts);

/// The columns that cannot be NULL where the term is true.
std::vector<plan::Term> columns_made_not_null(const plan::Term& conjunct);

}  // namespace afterglow::fix
