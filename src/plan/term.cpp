#include "afterglow/plan/term.h"

#include <fmt/format.h>

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/plan/aggregates.h"
#include "afterglow/plan/day_range.h"
#include "brackets.h"
#include "functions.h"

namespace afterglow::plan {
namespace {

using Arguments = std::vector<const Expression*>;

bool is_literal(const Expression* expression) {
  return expression->kind == ExpressionKind::kLiteral;
}

bool is_decimal_text(std::string_view text) {
  return !text.empty() && is_digit(text.back()) && parse_real(text).has_value();
}

bool spells(std::string_view text, DataType type) {
  using enum DataType;
  if (is_integral(type)) return parse_integer(text).has_value();
  if (type == kDecimal) return is_decimal_text(text) && !contains(text, "E");
  if (is_numeric(type)) return is_decimal_text(text);
  if (type == kBoolean) return text == "true" || text == "false";
  // Spark 2 prints dates and times as numbers, which fail here.
  if (type == kDate) return is_iso_date(text);
  if (is_time(type)) return text.size() > 10 && is_iso_date(text.substr(0, 10));
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < ' '; };
  return type == kString && !contains(text, "#") && !is_truncated(text) &&
         std::ranges::none_of(text, is_control);
}

std::optional<Term> constant_of(std::string_view text, DataType type) {
  // Among text, `null` may be either.
  if (text == "null") {
    const bool clear = type != DataType::kString && type != DataType::kUnknown;
    return clear ? std::optional(Term{TermKind::kConstant, "NULL", DataType::kNull}) : std::nullopt;
  }
  if (!spells(text, type)) return std::nullopt;
  return Term{TermKind::kConstant, std::string(text), type};
}

/// Whether no type but text prints a constant in this way.
bool is_word_of_text(std::string_view text) {
  return !text.empty() && is_letter(text[0]) && text != "true" && text != "false" &&
         text != "NaN" && text != "Infinity" && !text.starts_with("INTERVAL ");
}

bool may_be_no_text(const Term& term) {
  return term.is_constant() && term.type == DataType::kString && !is_word_of_text(term.name);
}

/// Whether every value that it can have is a constant that was only taken to be text.
bool picks_among_constants(const Term& term) {
  if (!term.is("if") && !term.is("CASE")) return may_be_no_text(term);
  return std::ranges::all_of(term.arguments, [](const Term& part) {
    return part.type == DataType::kBoolean || part.type == DataType::kNull ||
           picks_among_constants(part);
  });
}

Term as_long(Term number) {
  return {TermKind::kCast, "CAST", DataType::kLong, {std::move(number)}, "bigint"};
}

std::string texts_of(const std::vector<Expression>& items, std::size_t first,
                     std::string_view separator) {
  std::vector<std::string> texts;
  for (std::size_t i = first; i < items.size(); ++i) texts.push_back(items[i].text);
  return join(texts, separator);
}

/// Whether the parts give back the whole. They do not if a constant begins or ends with a space.
bool prints_as(std::string_view text, std::string_view parts) {
  while (text != parts && Brackets(text).encloses(text)) text = inside(text);
  return text == parts;
}

class Resolver {
 public:
  explicit Resolver(const Scope& scope) : scope_(&scope) {}

  std::optional<Term> term(const Expression& expression, DataType expected) const {
    switch (expression.kind) {
      case ExpressionKind::kAttribute: {
        std::optional<Term> column = (*scope_)({expression.name, expression.id});
        if (column && column->type == DataType::kUnknown && expression.text.ends_with('L')) {
          column->type = DataType::kLong;
        }
        return column;
      }
      case ExpressionKind::kLiteral:
        return constant_of(expression.text, expected);
      case ExpressionKind::kCast:
        return cast(expression);
      case ExpressionKind::kCall:
        return call(expression, expected);
      case ExpressionKind::kOperator:
        return operation(expression, expected);
      case ExpressionKind::kAlias:
        return aliased(expression);
      case ExpressionKind::kSubquery:
        break;
    }
    return std::nullopt;
  }

 private:
  /// A constant column has no neighbour to take a type from. Only a long is marked, and only a
  /// word can be nothing but text.
  std::optional<Term> aliased(const Expression& alias) const {
    const Expression& value = alias.arguments[0];
    if (alias.text.ends_with('L')) {
      std::optional<Term> number = term(value, DataType::kLong);
      if (!number || !is_literal(&value)) return number;
      return as_long(std::move(*number));
    }
    const bool word = is_literal(&value) && is_word_of_text(value.text) &&
                      alias.text.starts_with(value.text + " AS ");
    return term(value, word ? DataType::kString : DataType::kUnknown);
  }

  std::optional<Term> cast(const Expression& expression) const {
    const DataType type = data_type_named(expression.name);
    std::optional<Term> value = term(expression.arguments[0], DataType::kUnknown);
    if (!value || type == DataType::kOther || type == DataType::kUnknown) return std::nullopt;
    const bool tolerant = expression.text.starts_with("try_cast(");
    return Term{TermKind::kCast,
                tolerant ? "TRY_CAST" : "CAST",
                type,
                {std::move(*value)},
                expression.name};
  }

  /// Spark casts operands to one type, so the constants among them have the type of the others.
  std::optional<std::vector<Term>> of_one_type(const Arguments& operands, DataType fallback) const {
    std::vector<std::optional<Term>> found(operands.size());
    DataType type = DataType::kUnknown;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (is_literal(operands[i])) continue;
      found[i] = term(*operands[i], DataType::kUnknown);
      if (found[i] && type == DataType::kUnknown) type = found[i]->type;
    }
    std::vector<Term> terms;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      std::optional<Term>& one = found[i];
      if (!one) one = term(*operands[i], type == DataType::kUnknown ? fallback : type);
      if (!one) return std::nullopt;
      terms.push_back(std::move(*one));
    }
    return terms;
  }

  static DataType type_among(const std::vector<Term>& terms) {
    for (const Term& term : terms) {
      if (term.type != DataType::kUnknown && term.type != DataType::kNull) return term.type;
    }
    return DataType::kUnknown;
  }

  /// Resolves each operand with the type of its letter; those marked "T" share one.
  std::optional<Term> with_parameters(Term node, const Arguments& operands,
                                      std::string_view letters, DataType expected) const {
    Arguments alike;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (letters[i] == 'T') alike.push_back(operands[i]);
    }
    std::optional<std::vector<Term>> shared = of_one_type(alike, expected);
    if (!shared) return std::nullopt;
    const auto is_untyped = [](const Term& one) { return one.type == DataType::kUnknown; };
    // A test casts text to the type of a partition column, but coalesce(month, '0') is text.
    if (std::ranges::any_of(*shared, is_untyped) && std::ranges::any_of(*shared, may_be_no_text)) {
      return std::nullopt;
    }
    // With no column among them, small constants would be read as int.
    if (std::ranges::all_of(*shared, &Term::is_constant) &&
        type_among(*shared) == DataType::kLong) {
      for (Term& value : *shared) value = as_long(std::move(value));
    }
    if (node.type == DataType::kUnknown) node.type = type_among(*shared);
    for (std::size_t i = 0, next = 0; i < operands.size(); ++i) {
      std::optional<Term> argument = letters[i] == 'T'
                                         ? std::optional(std::move((*shared)[next++]))
                                         : term(*operands[i], parameter_type(letters[i]));
      if (!argument) return std::nullopt;
      node.arguments.push_back(std::move(*argument));
    }
    return node;
  }

  std::optional<Term> call(const Expression& call, DataType expected) const {
    const bool guard = call.is("knownfloatingpointnormalized") || call.is("normalizenanandzero") ||
                       call.is("knownnotnull");
    if (guard && call.arguments.size() == 1) return term(call.arguments[0], expected);
    const Function* function = find_function(call.name);
    const std::vector<Expression>& given = call.arguments;
    // A Python function has the id of its result, and a constant can look like a call.
    if (function == nullptr || call.id >= 0 || !contains(call.text, "#")) return std::nullopt;
    const std::string printed =
        call.is("if") && given.size() == 3
            ? fmt::format("if ({}) {} else {}", given[0].text, given[1].text, given[2].text)
            : fmt::format("{}({})", call.name, texts_of(given, 0, ", "));
    if (!prints_as(call.text, printed)) return std::nullopt;

    Arguments operands;
    for (const Expression& argument : given) operands.push_back(&argument);
    if (const std::string_view hidden = function->hidden; !hidden.empty()) {
      const std::string_view last = operands.empty() ? "" : std::string_view(operands.back()->text);
      if (hidden.ends_with('(') ? !last.starts_with(hidden) : last != hidden) return std::nullopt;
      operands.pop_back();
    }
    std::string letters(function->parameters);
    if (letters.ends_with('*')) {
      // Two constants in a row may be one that holds a comma.
      const auto both_literal = [](auto* a, auto* b) { return is_literal(a) && is_literal(b); };
      if (std::ranges::adjacent_find(operands, both_literal) != operands.end()) return std::nullopt;
      letters = std::string(operands.size(), letters[0]);
    }
    if (letters.size() != operands.size()) return std::nullopt;
    std::optional<Term> node = with_parameters(
        {TermKind::kCall, std::string(function->name), parameter_type(function->result)}, operands,
        letters, function->result == 'T' ? expected : DataType::kUnknown);
    if (node && function->result == '?') {
      const DataType of = node->arguments[0].type;
      const bool keeps = node->is("round") || of == DataType::kDecimal || of == DataType::kUnknown;
      node->type = keeps ? of : DataType::kLong;
    }
    return node;
  }

  std::optional<Term> comparison(const Expression& test) const {
    Arguments operands;
    bool fraction = false;
    for (const Expression& operand : test.arguments) {
      operands.push_back(&operand);
      fraction |=
          is_literal(&operand) && is_decimal_text(operand.text) && contains(operand.text, ".");
    }
    // Plans do not give the type of a partition column. Spark casts quoted text to it, which is
    // exact for all but a fraction.
    auto terms = of_one_type(operands, fraction ? DataType::kUnknown : DataType::kString);
    if (!terms || std::ranges::all_of(*terms, &Term::is_constant)) return std::nullopt;
    // In if(a, 10, 2) > if(b, 9, 3), nothing says that the constants are text.
    if (std::ranges::all_of(*terms, picks_among_constants)) return std::nullopt;
    Term node{TermKind::kOperator, test.name, DataType::kBoolean, std::move(*terms)};
    // Spark turns a list of one into "=", so two pieces are two values.
    const DataType subject = node.arguments[0].type;
    if (test.name == "IN" && operands.size() > 3 &&
        (subject == DataType::kString || subject == DataType::kUnknown) &&
        !std::all_of(operands.begin() + 1, operands.end(), [&](const Expression* value) {
          return is_iso_date(value->text) ||
                 (subject == DataType::kUnknown && parse_integer(value->text));
        })) {
      node.ambiguity = Ambiguity::kCommaInText;
    }
    return node;
  }

  std::optional<Term> arithmetic(const Expression& operation) const {
    const Arguments operands = {operation.arguments.data(), &operation.arguments[1]};
    std::optional<std::vector<Term>> terms = of_one_type(operands, DataType::kInteger);
    if (!terms) return std::nullopt;
    const bool untyped = std::ranges::any_of(
        *terms, [](const Term& operand) { return operand.type == DataType::kUnknown; });
    DataType type = untyped ? DataType::kUnknown : type_among(*terms);
    if (!untyped && !is_numeric(type)) return std::nullopt;
    if (operation.name == "div") type = DataType::kLong;
    const bool divides = operation.name == "/" || operation.name == "%" || operation.name == "div";
    Term node{TermKind::kOperator, operation.name, type, std::move(*terms)};
    if (divides || type == DataType::kDecimal) {
      node.ambiguity = operation.name == "div" ? Ambiguity::kNone : Ambiguity::kTryUnderAnsi;
    } else if (untyped || is_integral(type)) {
      node.ambiguity = Ambiguity::kTryOverflow;
    }
    return node;
  }

  std::optional<Term> case_when(const Expression& choice, DataType expected) const {
    Arguments operands;
    std::string letters;
    std::string printed = "CASE";
    for (std::size_t i = 0; i < choice.arguments.size(); ++i) {
      const bool tests = i % 2 == 0 && i + 1 < choice.arguments.size();
      operands.push_back(&choice.arguments[i]);
      letters += tests ? 'b' : 'T';
      printed += (tests ? " WHEN " : i % 2 == 1 ? " THEN " : " ELSE ") + choice.arguments[i].text;
    }
    if (!prints_as(choice.text, printed + " END")) return std::nullopt;
    return with_parameters({TermKind::kOperator, "CASE"}, operands, letters, expected);
  }

  std::optional<Term> operation(const Expression& operation, DataType expected) const {
    const std::vector<Expression>& given = operation.arguments;
    const std::string& symbol = operation.name;
    if (symbol == "CASE") return case_when(operation, expected);
    Arguments operands;
    for (const Expression& operand : given) operands.push_back(&operand);
    const Term test{TermKind::kOperator, symbol, DataType::kBoolean};
    if (symbol == "AND" || symbol == "OR" || symbol == "NOT") {
      // "x LIKE a  AND b" tests for a trailing space, which the split lost.
      if (contains(operation.text, "  " + symbol) || contains(operation.text, " )")) {
        if (contains(operation.text, " LIKE ")) return std::nullopt;
      }
      return with_parameters(test, operands, std::string(given.size(), 'b'), expected);
    }
    if (given.size() < 2) return std::nullopt;
    if (symbol == ".") {
      const std::string_view path = given[1].text;
      const auto names_field = [](char c) { return is_word(c) || c == '.'; };
      if (!std::ranges::all_of(path, names_field)) return std::nullopt;
      return with_parameters({TermKind::kOperator, std::string(path)}, {given.data()}, "?",
                             expected);
    }
    if (symbol == "IN") {
      const bool whole =
          prints_as(operation.text,
                    fmt::format("{} IN ({})", given[0].text, texts_of(given, 1, ","))) ||
          prints_as(operation.text,
                    fmt::format("{} INSET {}", given[0].text, texts_of(given, 1, ", ")));
      return whole ? comparison(operation) : std::nullopt;
    }
    if (!prints_as(operation.text, fmt::format("{} {} {}", given[0].text, symbol, given[1].text))) {
      return std::nullopt;
    }
    if (symbol == "LIKE") {
      if (contains(given[1].text, " ESCAPE ")) return std::nullopt;
      return with_parameters(test, operands, "ss", expected);
    }
    if (symbol.starts_with('<') ? symbol != "<<" : symbol == "=" || symbol.starts_with('>')) {
      return comparison(operation);
    }
    const bool computes = symbol == "div" || (symbol.size() == 1 && contains("+-*/%", symbol));
    return computes ? arithmetic(operation) : std::nullopt;
  }

  const Scope* scope_;
};

}  // namespace

void Term::for_each(const std::function<void(const Term&)>& visit) const {
  visit(*this);
  for (const Term& argument : arguments) argument.for_each(visit);
}

std::vector<Term> Term::columns() const {
  std::vector<Term> found;
  for_each([&](const Term& node) {
    if (node.is_column() && std::ranges::find(found, node) == found.end()) found.push_back(node);
  });
  return found;
}

bool Term::can_fail() const {
  bool fails = false;
  for_each([&](const Term& node) {
    if (node.kind == TermKind::kCast && node.name == "CAST") {
      const DataType from = node.arguments[0].type;
      const bool widens = is_numeric(from) && node.type != DataType::kDecimal &&
                          (node.type > from || node.type == DataType::kDouble);
      fails |= !widens && node.type != DataType::kString && !(is_time(from) && is_time(node.type));
    }
    fails |= node.ambiguity == Ambiguity::kTryOverflow ||
             node.ambiguity == Ambiguity::kTryUnderAnsi || node.is("div") || node.is("pmod") ||
             node.is("abs");
  });
  return fails;
}

std::optional<Term> resolve(const Expression& expression, const Scope& scope, DataType expected) {
  return Resolver(scope).term(expression, expected);
}

std::optional<AggregateCall> resolve_aggregate(std::string_view text, const Scope& scope) {
  constexpr std::string_view kFilter = " FILTER (WHERE ";
  AggregateCall found;
  if (const std::size_t at = Brackets(text).find(text, kFilter); at != kNowhere) {
    const std::string_view test = text.substr(at + kFilter.size());
    if (!test.ends_with(')')) return std::nullopt;
    found.filter = resolve(parse_expression(test.substr(0, test.size() - 1)), scope);
    if (!found.filter) return std::nullopt;
    text = text.substr(0, at);
  }
  if (text.starts_with("partial_")) text = after(text, "_");
  const Expression call = parse_expression(text);
  found.function = call.name;
  const bool sums = call.is("sum") || call.is("avg");
  if (call.kind != ExpressionKind::kCall || !is_splittable_function(call.name) || call.id >= 0 ||
      call.arguments.size() != 1 || call.arguments[0].text.starts_with("distinct ")) {
    return std::nullopt;
  }
  const Expression* argument = call.arguments.data();
  if (call.is("count") && argument->text == "1") return found;
  // Spark sums small decimals by their digits, and puts the point back afterwards.
  if (sums && argument->is("UnscaledValue") && argument->arguments.size() == 1) {
    argument = argument->arguments.data();
  }
  found.argument = resolve(*argument, scope, sums ? DataType::kInteger : DataType::kUnknown);
  return found.argument ? std::optional(std::move(found)) : std::nullopt;
}

}  // namespace afterglow::plan
