#include "patch/sql/number_types.h"

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/base/words.h"

namespace afterglow::source {
namespace {

using NumberKind = NumberType::Kind;

constexpr int kMostDigits = 38;
constexpr NumberType kIntType = {NumberKind::kWhole, 10};
constexpr NumberType kLongType = {NumberKind::kWhole, 20};

/// Beyond 38 digits, the type depends on a setting.
NumberType decimal_type(int whole_digits, int scale) {
  if (whole_digits + scale > kMostDigits) return {};
  return {NumberKind::kDecimal, whole_digits + scale, scale};
}

NumberType type_named(const std::string& spelled) {
  const std::string name = replace_all(spelled, " ", "");
  if (words::is_one_of(name, {"tinyint", "byte"})) return {NumberKind::kWhole, 3};
  if (words::is_one_of(name, {"smallint", "short"})) return {NumberKind::kWhole, 5};
  if (words::is_one_of(name, {"int", "integer"})) return kIntType;
  if (words::is_one_of(name, {"bigint", "long"})) return kLongType;
  if (words::is_one_of(name, {"float", "real", "double"})) return {NumberKind::kReal};
  const std::size_t open = name.find('(');
  if (!words::is_one_of(name.substr(0, open), {"decimal", "dec", "numeric"})) return {};
  if (open == std::string::npos) return {NumberKind::kDecimal, 10};
  const std::string inside = name.substr(open + 1, name.size() - open - 2);
  const std::vector<std::string_view> sizes = split(inside, ',');
  const auto size = [&](std::size_t i) {
    return i < sizes.size() ? static_cast<int>(parse_integer(sizes[i]).value_or(0)) : 0;
  };
  return {NumberKind::kDecimal, size(0), size(1)};
}

/// `symbol` is '+', '*' or '/', or ' ' for a choice between the two.
NumberType combined(const NumberType& a, const NumberType& b, char symbol) {
  if (a.kind == NumberKind::kUnknown || b.kind == NumberKind::kUnknown) return {};
  if (a.kind == NumberKind::kNull || b.kind == NumberKind::kNull) {
    return symbol != ' ' ? NumberType() : a.kind == NumberKind::kNull ? b : a;
  }
  const NumberKind kind = std::max(a.kind, b.kind);
  if (kind == NumberKind::kReal || (kind == NumberKind::kWhole && symbol == '/')) {
    return {NumberKind::kReal};
  }
  if (kind == NumberKind::kWhole) return {kind, std::max(a.precision, b.precision)};
  const int left = a.precision - a.scale;
  const int right = b.precision - b.scale;
  if (symbol == '*') return decimal_type(left + right + 1, a.scale + b.scale);
  if (symbol == '/') return decimal_type(left + b.scale, std::max(6, a.scale + b.precision + 1));
  return decimal_type(std::max(left, right) + (symbol == '+' ? 1 : 0), std::max(a.scale, b.scale));
}

class NumberTyper {
 public:
  explicit NumberTyper(const QueryMatch& match) : match_(&match) {}

  NumberType of(const ResolvedSelect& select, Range range) {
    constexpr int kMostSteps = 2000;
    const Tokens& tokens = select.tokens();
    range = tokens.without_brackets(range);
    if (range.size() <= 0 || ++steps_ > kMostSteps) return {};
    for (const bool adds : {true, false}) {
      const int at = last_operator(tokens, range, adds);
      if (at < 0) continue;
      const Range left = {range.begin, at};
      const Range right = {at + 1, range.end};
      const NumberType a = of(select, left);
      const NumberType b = of(select, right);
      return combined(beside(tokens, left, a, b), beside(tokens, right, b, a),
                      adds ? '+' : tokens[at].text.front());
    }
    const Token& first = tokens[range.begin];
    if (first.is_any({"-", "+"})) return of(select, {range.begin + 1, range.end});
    if (const ColumnUse* use = select.column_at(range); use != nullptr && use->item >= 0) {
      return of_column(select.sql->items[use->item].node, use->name);
    }
    if (range.size() == 1) return of_literal(first);
    if (first.is("case")) return of_case(select, range);
    return tokens[range.begin + 1].is("(") && tokens.next(range.begin + 1) == range.end
               ? of_call(select, first, tokens.inside(range.begin + 1))
               : NumberType();
  }

 private:
  static int last_operator(const Tokens& tokens, Range range, bool adds) {
    int found = -1;
    for (int at = range.begin, cases = 0; at < range.end; at = tokens.next(at)) {
      cases += tokens[at].is("case") ? 1 : tokens[at].is("end") ? -1 : 0;
      const bool follows_value =
          at > range.begin && (tokens[at - 1].kind != TokenKind::kSymbol || tokens[at - 1].is(")"));
      if (cases == 0 && follows_value &&
          (adds ? tokens[at].is_any({"+", "-"}) : tokens[at].is_any({"*", "/"}))) {
        found = at;
      }
    }
    return found;
  }

  /// Beside a decimal, a whole literal has only the digits that it needs.
  static NumberType beside(const Tokens& tokens, Range range, NumberType own,
                           const NumberType& other) {
    range = tokens.without_brackets(range);
    if (tokens[range.begin].is("-")) ++range.begin;
    if (own.kind == NumberKind::kWhole && other.kind == NumberKind::kDecimal && range.size() == 1 &&
        tokens[range.begin].kind == TokenKind::kNumber) {
      own.precision = static_cast<int>(tokens[range.begin].text.size());
    }
    return own;
  }

  static NumberType of_literal(const Token& token) {
    if (token.is("null")) return {NumberKind::kNull};
    if (token.kind != TokenKind::kNumber) return {};
    if (words::consists_of(token.text, words::is_digit)) {
      return token.text.size() < 10 ? kIntType : NumberType();
    }
    const std::string digits = replace_all(token.text, ".", "");
    if (!words::consists_of(digits, words::is_digit)) return {};
    const auto point = static_cast<int>(token.text.find('.'));
    return decimal_type(token.text.starts_with("0.") ? 0 : point,
                        static_cast<int>(digits.size()) - point);
  }

  NumberType of_case(const ResolvedSelect& select, Range range) {
    const Tokens& tokens = select.tokens();
    NumberType type = {NumberKind::kNull};
    for (int at = range.begin, cases = 0, value = -1; at < range.end; at = tokens.next(at)) {
      if (tokens[at].is("case")) ++cases;
      if (cases == 1 && tokens[at].is_any({"when", "then", "else", "end"})) {
        if (value >= 0) type = combined(type, of(select, {value, at}), ' ');
        value = tokens[at].is_any({"then", "else"}) ? at + 1 : -1;
      }
      if (tokens[at].is("end") && --cases == 0 && at + 1 < range.end) return {};
    }
    return type;
  }

  NumberType of_call(const ResolvedSelect& select, const Token& function, Range inside) {
    const Tokens& tokens = select.tokens();
    if (function.is_any({"cast", "try_cast"})) {
      std::string name;
      for (int at = tokens.find(inside, {"as"}) + 1; at < inside.end; ++at) name += tokens[at].text;
      return type_named(name);
    }
    if (function.is_any({"count", "count_if"})) return kLongType;
    if (function.is_any({"datediff", "length", "size", "year", "month", "day", "hour"})) {
      return kIntType;
    }
    const std::vector<Range> arguments = tokens.split(inside, {","});
    if (arguments.empty()) return {};
    if (function.is_any({"abs", "min", "max", "nullif"})) return of(select, arguments[0]);
    if (function.is("sum")) {
      NumberType type = of(select, arguments[0]);
      type.precision = std::min(kMostDigits, type.precision + 10);
      return type.kind == NumberKind::kWhole ? kLongType : type;
    }
    if (!function.is_any({"coalesce", "nvl", "ifnull", "greatest", "least", "if"})) return {};
    NumberType type = {NumberKind::kNull};
    for (std::size_t i = function.is("if") ? 1 : 0; i < arguments.size(); ++i) {
      type = combined(type, of(select, arguments[i]), ' ');
    }
    return type;
  }

  NumberType of_stored(const std::string& table, const std::string& name) const {
    for (const model::Operator* op : match_->query().all(plan::Kind::kScan)) {
      const plan::Scan& scan = *match_->query().scan(*op);
      for (const plan::SchemaField& field : scan.read_schema) {
        if (lowercase(field.name) == name && match_->key_of(scan) == table) {
          return type_named(field.type);
        }
      }
    }
    return {};
  }

  NumberType of_union(const Node& united, const std::string& name) {
    NumberType type = {NumberKind::kNull};
    std::size_t position = 0;
    for (const int input : united.inputs) {
      const std::optional<int> block = select_behind(match_->flow(), input);
      if (!block || match_->select(*block).has_star()) return {};
      const std::vector<Output>& outputs = match_->select(*block).sql->outputs;
      if (input == united.inputs.front()) {
        position = std::ranges::find(outputs, name, &Output::name) - outputs.begin();
      }
      if (position >= outputs.size()) return {};
      type = combined(type, of(match_->select(*block), outputs[position].value), ' ');
    }
    return type;
  }

  NumberType of_column(int id, const std::string& name) {
    const Node& node = match_->flow()[id];
    if (node.step == Step::kRead) return of_stored(node.name, name);
    if (node.step == Step::kUnion && node.block >= 0) return of_union(node, name);
    if (node.block < 0 || match_->flow().blocks[node.block].sql.top != id) {
      const bool keeps_it = node.step == Step::kSort || node.step == Step::kFilter ||
                            node.step == Step::kCache || node.step == Step::kRepartition ||
                            (node.step == Step::kUse && node.outputs.empty());
      return keeps_it && node.inputs.size() == 1 ? of_column(node.inputs[0], name) : NumberType();
    }
    const ResolvedSelect& select = match_->select(node.block);
    const auto output = std::ranges::find(select.sql->outputs, name, &Output::name);
    if (output != select.sql->outputs.end()) return of(select, output->value);
    const auto has_it = [&](const Words& columns) { return columns.contains(name); };
    if (std::ranges::count_if(select.columns, has_it) != 1) return {};
    const auto item = std::ranges::find_if(select.columns, has_it) - select.columns.begin();
    return of_column(select.sql->items[item].node, name);
  }

  const QueryMatch* match_;
  int steps_ = 0;
};

}  // namespace

NumberType number_type_of(const QueryMatch& match, const ResolvedSelect& select, Range expression) {
  return NumberTyper(match).of(select, expression);
}

}  // namespace afterglow::source
