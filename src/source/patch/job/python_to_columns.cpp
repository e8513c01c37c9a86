// Where Python and Spark differ on None, Python mostly raises an error, and the logged run shows
// that it did not. The rest is spelled out: `==`, `in` and truth are never NULL here.

#include "patch/job/python_to_columns.h"

#include <algorithm>
#include <map>

#include "afterglow/base/text.h"
#include "afterglow/base/words.h"

namespace afterglow::source {
namespace {

enum class PyType : std::uint8_t { kUnknown, kText, kNumber, kBoolean };

struct PyColumn {
  std::string code;
  PyType type = PyType::kUnknown;
  std::string constant;  ///< As Python spells it, if it is one.
};

using PyLocals = std::map<std::string, PyColumn, std::less<>>;

class PythonTranslator {
 public:
  PythonTranslator(const Code& code, std::string prefix) : code_(code), f_(std::move(prefix)) {}

  std::string translate(Range body, const std::vector<std::string>& parameters, bool is_lambda) {
    for (const std::string& name : parameters) locals_[name] = {name, type_by_use(body, name)};
    if (is_lambda) return value(body).code;
    std::vector<Range> statements = code_.tokens().statements(body);
    if (!statements.empty() && code_[statements[0].begin].kind == TokenKind::kString) {
      statements.erase(statements.begin());
    }
    return block(statements);
  }

 private:
  static constexpr std::size_t kLongestCode = 4000;
  static constexpr int kMostSteps = 2000;

  [[noreturn]] void refuse(Range range) const {
    throw Refusal(
        "afterglow knows no built-in function that does the same as the Python code at {}.",
        code_.place({range.begin, range.begin + 1}));
  }

  PyType type_by_use(Range body, const std::string& name) const {
    for (int at = body.begin; at < body.end; ++at) {
      if (!code_[at].is(name)) continue;
      const Token& next = code_[at + 1];
      const bool compared = next.is_any({"<", "<=", ">", ">=", "==", "!="});
      if ((next.is(".") && is_text_method(code_[at + 2].text)) ||
          (compared && code_[at + 2].kind == TokenKind::kString)) {
        return PyType::kText;
      }
      if (next.is("/") || (compared && code_[at + 2].kind == TokenKind::kNumber)) {
        return PyType::kNumber;
      }
    }
    return PyType::kUnknown;
  }

  static bool is_text_method(std::string_view name) {
    return words::is_one_of(name, {"strip", "lstrip", "rstrip", "lower", "upper", "startswith",
                                   "endswith", "replace", "split"});
  }

  std::string call(std::string_view function, const std::string& arguments) const {
    return fmt::format("{}{}({})", f_, function, arguments);
  }

  PyColumn literal(std::string text, PyType type) const {
    return {call("lit", text), type, std::move(text)};
  }

  /// The statements that Python indents below the one at `header`, or that follow its colon.
  std::vector<Range> take_body(const std::vector<Range>& all, std::size_t& at, int colon) const {
    std::vector<Range> body;
    const std::size_t indent = code_.indent_of(all[at]).size();
    if (colon + 1 < all[at].end) body.push_back({colon + 1, all[at].end});
    while (++at < all.size() && code_.indent_of(all[at]).size() > indent) body.push_back(all[at]);
    return body;
  }

  /// Each branch goes on with the statements after the `if`, so that it ends in a value.
  std::string branches(const std::vector<Range>& all, std::size_t at) {
    std::vector<std::pair<Range, std::vector<Range>>> arms;
    const std::string indent = code_.indent_of(all[at]);
    do {
      const int colon = code_.tokens().find(all[at], {":"});
      const Range test = {all[at].begin + 1, colon};
      arms.emplace_back(test, take_body(all, at, colon));
    } while (at < all.size() && code_[all[at].begin].is_any({"elif", "else"}) &&
             code_.indent_of(all[at]) == indent);
    if (arms.back().first.size() > 0) arms.emplace_back();
    const PyLocals before = locals_;
    std::string chain = f_;
    for (auto& [test, body] : arms) {
      locals_ = before;
      const std::string condition = test.size() > 0 ? truth(test) : "";
      body.insert(body.end(), all.begin() + at, all.end());
      const std::string result = block(body);
      if (test.size() > 0) {
        chain += fmt::format("when({}, {})\n.", condition, replace_all(result, "\n", ""));
      } else if (result.starts_with(f_ + "when(") && contains(result, "\n")) {
        chain += result.substr(f_.size());
      } else {
        chain += fmt::format("otherwise({})", result);
      }
    }
    if (chain.size() > kLongestCode) refuse(all.front());
    return chain;
  }

  std::string block(const std::vector<Range>& all) {
    for (std::size_t at = 0; at < all.size(); ++at) {
      const Range statement = all[at];
      if (code_[statement.begin].is("if")) return branches(all, at);
      if (code_[statement.begin].is("return")) {
        if (statement.size() == 1) break;
        return value({statement.begin + 1, statement.end}).code;
      }
      const auto set = code_.assignment(statement);
      if (!set) refuse(statement);
      const PyColumn assigned = value(set->value);
      locals_[code_[set->name].text] = assigned;
    }
    return call("lit", "None");
  }

  /// The last of these symbols outside brackets that has an operand on its left; else -1.
  int last_operator(Range range, std::initializer_list<std::string_view> symbols) const {
    int found = -1;
    for (int at = code_.tokens().next(range.begin); at < range.end; at = code_.tokens().next(at)) {
      const Token& before = code_[at - 1];
      const bool follows_operand = before.kind != TokenKind::kSymbol || before.is_any({")", "]"});
      const bool is_power = code_[at].is("*") && code_[at + 1].is("*");
      if (code_[at].is_any(symbols) && follows_operand && !is_power) found = at;
    }
    return found;
  }

  std::string truth_of(const PyColumn& column, Range range) const {
    if (column.type == PyType::kBoolean) return column.code;
    if (column.type == PyType::kUnknown) refuse(range);
    return fmt::format("({0}.isNotNull() & ({0} != {1}))", column.code,
                       column.type == PyType::kText ? "\"\"" : "0");
  }

  std::string truth(Range range) {
    if (code_.tokens().has(range, {"if"})) return truth_of(value(range), range);
    for (const std::string_view word : {"or", "and"}) {
      const int at = code_.tokens().find(range, {word});
      if (at == range.end) continue;
      return fmt::format("({} {} {})", truth({range.begin, at}), word == "or" ? "|" : "&",
                         truth({at + 1, range.end}));
    }
    if (code_[range.begin].is("not")) return "(~" + truth({range.begin + 1, range.end}) + ")";
    return truth_of(value(range), range);
  }

  PyColumn value(Range range) {
    if (range.size() <= 0 || ++steps_ > kMostSteps) refuse(range);
    PyColumn result = conditional(range);
    if (result.code.size() > kLongestCode) refuse(range);
    return result;
  }

  PyColumn either(const std::string& test, const PyColumn& yes, const PyColumn& no) const {
    const PyType type = yes.type != PyType::kUnknown ? yes.type : no.type;
    // A boolean is used as a condition as it is, so it must never be NULL.
    const bool may_be_null = type == PyType::kBoolean && yes.type != no.type;
    return {fmt::format("{}.otherwise({})", call("when", test + ", " + yes.code), no.code),
            may_be_null ? PyType::kUnknown : type};
  }

  PyColumn conditional(Range range) {
    const Tokens& tokens = code_.tokens();
    if (const int test = tokens.find(range, {"if"}); test < range.end) {
      const int other = tokens.find({test, range.end}, {"else"});
      const std::string condition = truth({test + 1, other});
      const PyColumn yes = value({range.begin, test});
      return either(condition, yes, value({other + 1, range.end}));
    }
    if (const int at = tokens.find(range, {"or"}); at < range.end) {
      PyColumn first = value({range.begin, at});
      const PyColumn second = value({at + 1, range.end});
      if (first.type == PyType::kUnknown) first.type = second.type;
      return either(truth_of(first, range), first, second);
    }
    if (const int at = tokens.find(range, {"and"}); at < range.end) {
      // Otherwise its value is one of its operands.
      if (value({range.begin, at}).type != PyType::kBoolean ||
          value({at + 1, range.end}).type != PyType::kBoolean) {
        refuse(range);
      }
      return {truth(range), PyType::kBoolean};
    }
    if (code_[range.begin].is("not")) return {truth(range), PyType::kBoolean};
    const int at = tokens.find(range, {"is", "not", "in", "==", "!=", "<", "<=", ">", ">="});
    return at < range.end ? PyColumn{comparison(range, at), PyType::kBoolean} : arithmetic(range);
  }

  std::string comparison(Range range, int at) {
    const PyColumn left = value({range.begin, at});
    const bool two_words = code_[at].is("not") || code_[at + 1].is("not");
    const Range rest = {at + (two_words ? 2 : 1), range.end};
    if (code_[at].is("is")) {
      if (rest.size() != 1 || !code_[rest.begin].is("None")) refuse(range);
      return left.code + (two_words ? ".isNotNull()" : ".isNull()");
    }
    if (code_[at].is_any({"in", "not"})) {
      return fmt::format("({}{})", two_words ? "~" : "", membership(left, rest));
    }
    const int next = code_.tokens().find(rest, {"<", "<=", ">", ">=", "==", "!="});
    const PyColumn right = value({rest.begin, next});
    const std::string& other = right.constant.empty() ? right.code : right.constant;
    const std::string test =
        code_[at].is_any({"==", "!="})
            ? fmt::format("({}{}.eqNullSafe({}))", code_[at].is("!=") ? "~" : "", left.code, other)
            : fmt::format("({} {} {})", left.code, code_[at].text, other);
    return next == rest.end ? test : fmt::format("({} & {})", test, comparison(rest, next));
  }

  /// The value of a name that the file sets once, at its top level.
  std::optional<Range> global(const Token& name) const {
    if (!name.is_word() || locals_.contains(name.text)) return std::nullopt;
    std::optional<Range> found;
    for (const Range statement : code_.statements()) {
      const auto set = code_.assignment(statement);
      if (!set || !code_[set->name].is(name.text)) continue;
      if (found || !code_.indent_of(statement).empty()) return std::nullopt;
      found = set->value;
    }
    return found;
  }

  /// A list, tuple, set or dict that holds only strings and numbers.
  bool is_constants(Range range) const {
    if (code_[range.begin].partner != range.end - 1 || range.size() < 3) return false;
    for (int at = range.begin + 1; at + 1 < range.end; ++at) {
      const bool is_value = code_[at].kind == TokenKind::kNumber ||
                            (code_[at].kind == TokenKind::kString && !code_[at].interpolated);
      if (!is_value && !code_[at].is_any({",", ":", "-"})) return false;
    }
    return !code_[range.begin].is("(") || range.size() > 3;
  }

  std::string membership(const PyColumn& item, Range range) {
    const Range held = range.size() == 1 ? global(code_[range.begin]).value_or(range) : range;
    if (is_constants(held)) {
      return call("coalesce",
                  fmt::format("{}.isin(*{}), {}", item.code,
                              shorten(code_.text(range), kLongestCode), call("lit", "False")));
    }
    const PyColumn whole = value(range);
    if (whole.type != PyType::kText) refuse(range);
    return fmt::format("{}.contains({})", whole.code, item.code);
  }

  /// Only of a result of `math`, since Spark would round a large whole number.
  PyColumn power(Range range) {
    const int at = code_.tokens().find(range, {"*"});
    if (at == range.end) return operand(range);
    if (!code_[range.begin].is("math") || code_[range.begin + 2].is_any({"floor", "ceil"}) ||
        at + 3 != range.end || !parse_integer(code_[at + 2].text)) {
      refuse(range);
    }
    return {call("pow", operand({range.begin, at}).code + ", " + code_[at + 2].text),
            PyType::kNumber};
  }

  /// `hashlib.sha256(text.encode()).hexdigest()`
  PyColumn digest(Range range) {
    const int open = range.begin + 3;
    const Range bytes = code_.tokens().inside(open);
    const int encoding = code_[bytes.end - 1].partner;
    const std::string& name = code_[open - 1].text;
    const bool is_utf8 = encoding + 2 == bytes.end ||
                         (encoding + 3 == bytes.end &&
                          words::is_one_of(lowercase(code_[encoding + 1].text), {"utf-8", "utf8"}));
    if (!code_[range.begin].is("hashlib") || bytes.end + 5 != range.end || !is_utf8 ||
        !code_[encoding - 1].is("encode") || !code_[encoding - 2].is(".") ||
        !words::is_one_of(name, {"md5", "sha1", "sha256", "sha512"})) {
      refuse(range);
    }
    const std::string text = operand({bytes.begin, encoding - 2}).code;
    return {name.size() > 4 ? call("sha2", text + ", " + name.substr(3)) : call(name, text),
            PyType::kText};
  }

  PyColumn arithmetic(Range range) {
    int at = last_operator(range, {"+", "-"});
    if (at < 0) at = last_operator(range, {"*", "/", "%"});
    if (at < 0) return power(range);
    // Floor division is two tokens.
    if (code_[at + 1].is(code_[at].text) || code_[at].is("%")) refuse(range);
    const PyColumn left = value({range.begin, at});
    const PyColumn right = value({at + 1, range.end});
    if (left.type == PyType::kText || right.type == PyType::kText) {
      if (!code_[at].is("+")) refuse(range);
      return {call("concat", left.code + ", " + right.code), PyType::kText};
    }
    if (code_[at].is("+") && left.type != PyType::kNumber && right.type != PyType::kNumber) {
      refuse(range);
    }
    return {fmt::format("({} {} {})", left.code, code_[at].text,
                        right.constant.empty() ? right.code : right.constant),
            PyType::kNumber};
  }

  std::vector<PyColumn> arguments_at(int open) {
    std::vector<PyColumn> values;
    for (const Range one : code_.tokens().split(code_.tokens().inside(open), {","})) {
      values.push_back(value(one));
    }
    return values;
  }

  PyColumn function_call(Range range) {
    const bool in_math = code_[range.begin].is("math") && range.size() > 3;
    const int open = code_[range.end - 1].partner;
    const std::string& name = code_[open - 1].text;
    const std::vector<PyColumn> values = arguments_at(open);
    if (values.empty()) refuse(range);
    const std::string& first = values.front().code;
    if (values.size() == 2 && !in_math && (name == "min" || name == "max")) {
      return {call(name == "min" ? "least" : "greatest", first + ", " + values[1].code),
              PyType::kNumber};
    }
    if (values.size() != 1) refuse(range);
    if (in_math ? words::is_one_of(name, {"log", "log1p", "log10", "sqrt", "exp", "floor", "ceil",
                                          "sin", "cos", "asin", "radians"})
                : name == "abs") {
      return {call(name, first), PyType::kNumber};
    }
    if (name == "len" && values[0].type == PyType::kText)
      return {call("length", first), PyType::kNumber};
    if (name != "int" && name != "float") refuse(range);
    return {fmt::format("{}.cast(\"{}\")", first, name == "int" ? "long" : "double"),
            PyType::kNumber};
  }

  /// A string constant as a regular expression that matches it alone.
  std::string exactly(const PyColumn& text, Range range) const {
    if (text.type != PyType::kText || text.constant.size() < 3 || contains(text.constant, "\\")) {
      refuse(range);
    }
    return fmt::format("r\"\\Q\" {} r\"\\E\"", words::is_letter(text.constant[0])
                                                   ? "+ " + text.constant + " +"
                                                   : text.constant);
  }

  PyColumn look_up(Range range, int open) {
    const std::vector<PyColumn> values = arguments_at(open);
    if (values.empty() || values.size() > 2) refuse(range);
    const std::string table = fmt::format("*[{} for pair in {}.items() for part in pair]",
                                          call("lit", "part"), code_[range.begin].text);
    const std::string found = fmt::format("{}[{}]", call("create_map", table), values[0].code);
    if (values.size() == 1) return {found};
    return {call("coalesce", found + ", " + values[1].code), values[1].type};
  }

  PyColumn method_call(Range range, int open) {
    const std::string& name = code_[open - 1].text;
    const Range receiver = {range.begin, open - 2};
    const std::optional<Range> held =
        receiver.size() == 1 ? global(code_[range.begin]) : std::nullopt;
    if (name == "get" && held && is_constants(*held)) return look_up(range, open);
    if (name == "hexdigest") return digest(range);
    if (!is_text_method(name) || name == "split") refuse(range);
    const std::string text = value(receiver).code;
    const std::vector<PyColumn> values = arguments_at(open);
    if (name.ends_with("with") && values.size() == 1) {
      return {fmt::format("{}.{}({})", text, name, values[0].code), PyType::kBoolean};
    }
    if (name == "replace" && values.size() == 2 && !values[1].constant.empty() &&
        values[1].constant.find_first_of("$\\") == std::string::npos &&
        !words::is_letter(values[1].constant[0])) {
      return {call("regexp_replace",
                   fmt::format("{}, {}, {}", text, exactly(values[0], range), values[1].constant)),
              PyType::kText};
    }
    if (!values.empty()) refuse(range);
    return {call(replace_all(name, "strip", "trim"), text), PyType::kText};
  }

  /// `text[:3]`, `text[2:5]` and `text.split("@")[1]`.
  PyColumn subscript(Range range, int open) {
    const std::string inside = replace_all(code_.text({open, range.end}), " ", "");
    const std::vector<std::string_view> ends =
        split(std::string_view(inside).substr(1, inside.size() - 2), ':');
    const std::optional<std::int64_t> first = ends[0].empty() ? 0 : parse_integer(ends[0]);
    const int call_open = code_[open - 1].is(")") ? code_[open - 1].partner : -1;
    if (first && ends.size() == 1 && code_[call_open - 1].is("split")) {
      const std::vector<PyColumn> values = arguments_at(call_open);
      if (values.size() != 1) refuse(range);
      const std::string parts = call(
          "split", value({range.begin, call_open - 2}).code + ", " + exactly(values[0], range));
      return {call("element_at", fmt::format("{}, {}", parts, *first + (*first < 0 ? 0 : 1))),
              PyType::kText};
    }
    const PyColumn text = value({range.begin, open});
    const std::optional<std::int64_t> end =
        ends.size() == 2 ? parse_integer(ends[1]) : std::nullopt;
    if (text.type != PyType::kText || !first || !end || *first < 0 || *end < *first) refuse(range);
    return {call("substring", fmt::format("{}, {}, {}", text.code, *first + 1, *end - *first)),
            PyType::kText};
  }

  PyColumn single(Range range) {
    const Token& token = code_[range.begin];
    if (token.kind == TokenKind::kNumber) return literal(token.text, PyType::kNumber);
    if (token.kind == TokenKind::kString && !token.interpolated && !contains(token.text, "\n")) {
      return literal(code_.text(range), PyType::kText);
    }
    if (token.is_any({"True", "False"})) return literal(token.text, PyType::kBoolean);
    if (token.is("None")) return literal(token.text, PyType::kUnknown);
    if (const auto found = locals_.find(token.text); token.is_word() && found != locals_.end()) {
      return found->second;
    }
    const std::optional<Range> held = global(token);
    if (!held || held->size() != 1 || code_[held->begin].is_word()) refuse(range);
    return literal(token.text, single(*held).type);
  }

  PyColumn operand(Range range) {
    if (range.size() == 1) return single(range);
    if (code_[range.begin].is("-")) {
      return {"(-" + value({range.begin + 1, range.end}).code + ")", PyType::kNumber};
    }
    const int open = code_[range.end - 1].partner;
    if (open < range.begin || code_[open].is("{")) refuse(range);
    if (open == range.begin) {
      if (!code_[open].is("(")) refuse(range);
      return value(code_.tokens().inside(open));
    }
    if (code_[open].is("[")) return subscript(range, open);
    if (open == range.begin + 1 || (open == range.begin + 3 && code_[range.begin].is("math"))) {
      return function_call(range);
    }
    if (!code_[open - 2].is(".")) refuse(range);
    return method_call(range, open);
  }

  const Code& code_;
  std::string f_;
  PyLocals locals_;
  int steps_ = 0;
};

}  // namespace

std::string as_column_expression(const Code& code, Range body,
                                 const std::vector<std::string>& parameters,
                                 const std::string& prefix) {
  const bool is_lambda =
      code[body.begin].kind != TokenKind::kBreak && !code[body.begin].is("return");
  return PythonTranslator(code, prefix).translate(body, parameters, is_lambda);
}

}  // namespace afterglow::source
