#include "actions/two_phases.h"

#include <fmt/format.h>

#include <algorithm>

#include "actions/totals.h"
#include "afterglow/base/text.h"

namespace afterglow::fix {
namespace {

using model::Operator;
using plan::AggregateCall;
using plan::Term;

constexpr std::int64_t kMostDecimalDigits = 38;

struct DecimalType {
  std::int64_t precision = 0;
  std::int64_t scale = 0;

  std::string cast(const std::string& sql, std::int64_t more_digits,
                   std::int64_t more_scale) const {
    return fmt::format("CAST({} AS decimal({},{}))", sql,
                       std::min(kMostDecimalDigits, precision + more_digits),
                       std::min(kMostDecimalDigits, scale + more_scale));
  }
};

/// By Spark's rules. Nothing where it depends on a constant, whose type a plan does not print.
std::optional<DecimalType> decimal_type_of(const Term& term) {
  if (term.type != plan::DataType::kDecimal) return std::nullopt;
  if (const std::size_t open = term.type_name.find('('); open != std::string::npos) {
    const std::string digits = replace_all(term.type_name.substr(open + 1), ")", "");
    const std::vector<std::string_view> parts = split(digits, ',');
    return DecimalType{parse_integer(parts.front()).value_or(0),
                       parse_integer(parts.back()).value_or(0)};
  }
  if (term.is("coalesce") || term.is("if") || term.is("CASE")) {
    for (const Term& value : term.arguments) {
      if (const std::optional<DecimalType> type = decimal_type_of(value)) return type;
    }
  }
  if (!term.is("+") && !term.is("-") && !term.is("*")) return std::nullopt;
  const std::optional<DecimalType> a = decimal_type_of(term.arguments.front());
  const std::optional<DecimalType> b = decimal_type_of(term.arguments.back());
  if (!a || !b || term.arguments.size() != 2) return std::nullopt;
  DecimalType type{a->precision + b->precision + 1, a->scale + b->scale};
  if (!term.is("*")) {
    type.scale = std::max(a->scale, b->scale);
    type.precision = std::max(a->precision - a->scale, b->precision - b->scale) + type.scale + 1;
  }
  return type.precision <= kMostDecimalDigits ? std::optional(type) : std::nullopt;
}

}  // namespace

TwoPhases::TwoPhases(Rewrite& rewrite, std::string prefix, bool null_extended,
                     std::vector<std::string> aliases)
    : rewrite_(&rewrite),
      prefix_(std::move(prefix)),
      null_extended_(null_extended),
      aliases_(std::move(aliases)) {}

bool TwoPhases::add(const AggregateCall& call) {
  for (const std::optional<Term>& part : {call.argument, call.filter}) {
    if (part) rewrite_->require_no_error(*part);
  }
  // On the row that an outer join adds, the argument must be NULL, as the partial result is.
  if (null_extended_ &&
      (call.argument ? columns_made_not_null(*call.argument).empty() : call.filter.has_value())) {
    return false;
  }
  const std::optional<std::string> merged = merge(call);
  if (merged) after.push_back({*merged, result_name(call, after)});
  return merged.has_value();
}

std::string TwoPhases::partial(const AggregateCall& call) {
  const std::string sql = aggregate_sql(*rewrite_, call, aliases_);
  auto known = std::ranges::find(before, sql, &Named::sql);
  if (known == before.end()) {
    known = before.insert(known, {sql, fmt::format("_{}{}", call.function, before.size() + 1)});
  }
  return prefix_ + known->name;
}

/// A sum of sums of decimals is wider than the one sum that it replaces.
std::string TwoPhases::merge_sum(const AggregateCall& call) {
  constexpr std::int64_t kDigitsOfSum = 10;
  std::string sql = fmt::format("sum({})", partial(call));
  if (!call.argument) return sql;
  const Term& argument = *call.argument;
  if (argument.type == plan::DataType::kLong && rewrite_->context().ansi != false) {
    rewrite_->require(
        fmt::format("In ANSI mode, no sum of {} overflows, even over a part of the rows or over "
                    "rows that the query drops later.",
                    sql_of(argument)));
  }
  if (const auto type = decimal_type_of(argument)) return type->cast(sql, kDigitsOfSum, 0);
  if (argument.type == plan::DataType::kDecimal || argument.type == plan::DataType::kUnknown) {
    rewrite_->require("A sum of decimals may get a type with more digits.");
  }
  return sql;
}

std::optional<std::string> TwoPhases::merge_average(const AggregateCall& call,
                                                    const Term& argument) {
  constexpr std::int64_t kDigitsOfAverage = 4;
  const std::optional<DecimalType> decimal = decimal_type_of(argument);
  if (!plan::is_numeric(argument.type) || (argument.type == plan::DataType::kDecimal && !decimal)) {
    return std::nullopt;
  }
  const bool as_it_is = decimal || argument.type == plan::DataType::kDouble;
  const std::string sum =
      merge_sum({"sum", as_it_is ? argument : cast(argument, "double"), call.filter});
  const std::string quotient =
      fmt::format("{} / nullif(sum({}), 0)", sum, partial({"count", argument, call.filter}));
  if (!decimal) return quotient;
  // Spark takes the average of small decimals as a double.
  rewrite_->require("An average of decimals may be rounded the other way in its last digit.");
  return decimal->cast(quotient, kDigitsOfAverage, kDigitsOfAverage);
}

std::optional<std::string> TwoPhases::merge(const AggregateCall& call) {
  if (!call.argument && null_extended_) {
    return fmt::format("coalesce(sum(coalesce({}, 1)), 0)", partial(call));
  }
  if (!call.argument || call.function == "count") {
    return fmt::format("coalesce(sum({}), 0)", partial(call));
  }
  if (call.function == "sum") return merge_sum(call);
  if (call.function == "avg") return merge_average(call, *call.argument);
  return fmt::format("{}({})", call.function, partial(call));
}

plan::Scope through_project(const plan::TypedPlan& plan, const Operator& below, plan::Scope scope) {
  const plan::Project* project = plan.project(below);
  if (project == nullptr) return scope;
  return [&plan, project, scope = std::move(scope)](const plan::Attribute& column) {
    for (const std::string& text : project->expressions) {
      const plan::Expression& item = plan.expression(text);
      if (item.kind == plan::ExpressionKind::kAlias && item.name == column.name &&
          item.id == column.id) {
        return plan::resolve(item, scope);
      }
    }
    return scope(column);
  };
}

}  // namespace afterglow::fix
