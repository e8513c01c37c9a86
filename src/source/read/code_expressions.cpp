// Expressions of Python and Scala. Only DataFrames, strings, and what holds them have a value.

#include <algorithm>
#include <utility>

#include "afterglow/base/text.h"
#include "read/code_reader.h"

namespace afterglow::source {

Constants CodeReader::constants() {
  return [this](std::string_view name) -> std::optional<Bound> {
    const std::size_t dot = name.find('.');
    const Value* value = find_variable(name.substr(0, dot));
    std::optional<Value> member;
    if (value != nullptr && dot != std::string_view::npos) {
      const std::string attribute(name.substr(dot + 1));
      if (value->kind == Value::Kind::kModule) member = member_of(value->index, attribute);
      value = member ? &*member : find_item(*value, Value::of_text(attribute));
    }
    if (value == nullptr || value->kind != Value::Kind::kText) return std::nullopt;
    // An attribute is in no scope, so no patch writes it elsewhere.
    return Bound{"", value->text, std::string(name), value->defined,
                 dot == std::string_view::npos ? value->scope : -1};
  };
}

void CodeReader::escape(const Value& value) {
  if (value.node >= 0) {
    flow_->add({.step = Step::kEscape, .span = (*flow_)[value.node].span, .inputs = {value.node}});
  }
  if (depth_ >= kDeepestExpression) return;
  ++depth_;
  if (value.is_container() && !std::exchange(containers_[value.index].has_escaped, true)) {
    // A copy, since a function among them may add more.
    const auto items = containers_[value.index].items;
    for (const auto& item : items) escape(item.second);
  } else if (value.kind == Value::Kind::kFunction) {
    Closure& closure = closures_[value.index];
    // One that needs nothing of this place is walked at the end.
    const bool is_free =
        closure.outer == nullptr && closure.given.empty() && !closure.self.is_container();
    if (!is_free && !std::exchange(closure.has_escaped, true)) {
      escape(run_function(closure, closure.given));
    }
  }
  --depth_;
}

Value CodeReader::used_at(Value value, Range range) {
  if (!value.is_frame()) return value;
  value.node = flow_->add(
      {.step = Step::kUse, .span = span_of(range), .inputs = {value.node}, .scope = scope_->id});
  return value;
}

Words CodeReader::words_through_variables(Range range) {
  Words words = words_of(tokens(), range);
  for (int at = range.begin; at < range.end; ++at) {
    const Token& token = tokens()[at];
    if (token.interpolated) add_words(words, interpolate(token.text, constants()));
    const Value* value = token.is_word() ? find_variable(token.text) : nullptr;
    if (value != nullptr && tokens()[at + 1].is(".")) {
      if (const Value* attribute = find_item(*value, Value::of_text(tokens()[at + 2].text))) {
        value = attribute;
      }
    }
    if (value != nullptr && value->node < 0) words.insert(value->words.begin(), value->words.end());
  }
  return words;
}

Value CodeReader::evaluate(Range range) {
  if (range.size() <= 0 || depth_ >= kDeepestExpression || ++steps_ >= kMostSteps) return {};
  const Tokens& code = tokens();
  ++depth_;
  Value value;
  if (is_python() && code[range.begin].is("lambda") && scope_->in_string == nullptr) {
    const int colon = code.find(range, {":"});
    value = lambda_of({range.begin + 1, colon}, {colon + 1, range.end});
  } else if (code.find(range, {",", is_python() ? "for" : ","}) < range.end) {
    value = evaluate_items(range, false);
  } else {
    value = evaluate_operands(range);
  }
  if (value.node < 0) value.words.merge(words_through_variables(range));
  --depth_;
  return value;
}

/// Operands and operators. Only strings and paths that are put together keep a value.
Value CodeReader::evaluate_operands(Range range) {
  std::vector<Value> operands;
  Words operators;
  for (int at = range.begin; at < range.end;) {
    const Token& token = tokens()[at];
    if (token.kind == TokenKind::kSymbol && !token.is_any({"(", "[", "{"})) {
      operators.insert(token.text);
      ++at;
    } else {
      operands.push_back(evaluate_chain(at, range.end));
    }
  }
  const bool adds = operators.empty() || operators == Words{"+"};
  if (operands.size() == 1 && adds) return operands.front();
  if (operators == Words{"%"} && operands.size() == 2 && operands[0].is_name()) {
    const std::vector<Value> given = items_of(operands[1]).value_or(std::vector{operands[1]});
    return Value::of_text(fill_places(operands[0].text, "%s", given));
  }
  if (std::optional<Value> list = operators == Words{"+"} ? concatenated(operands) : std::nullopt) {
    return *list;
  }
  const bool is_path = operators == Words{"/"} && !operands.empty() && operands.back().is_name();
  Value value;
  for (const Value& operand : operands) {
    escape(operand);
    value.text += (is_path ? "/" : "") + operand.text_or_unknown();
    if ((adds || is_path) && operand.kind == Value::Kind::kText) value.kind = Value::Kind::kText;
  }
  return value;
}

/// Such as f"{orders.count()} rows".
void CodeReader::evaluate_filled_parts(const Token& text) {
  for (const std::string_view part : filled_parts(text, file().type)) {
    if (!contains(part, "(") && !contains(part, ".count")) continue;
    const std::size_t begin = text.content + (part.data() - text.text.data());
    const Tokens inner(std::string_view(file().text).substr(0, begin + part.size()), file().type,
                       begin);
    const Tokens* const outer = std::exchange(scope_->in_string, &inner);
    evaluate({0, inner.find(inner.all(), {":"})});
    scope_->in_string = outer;
  }
}

/// Scala's `{ ... }`.
Value CodeReader::evaluate_block(int open) {
  const std::size_t at = tokens()[open].begin;
  const bool is_object =
      !stack_.empty() && stack_.back().file == scope_->file &&
      contains(flow_->text({scope_->file, stack_.back().begin, std::max(stack_.back().begin, at)}),
               "object ");
  std::vector<Span> outer = stack_;
  if (!stack_.empty()) stack_.pop_back();
  Value value = run_branch(tokens().inside(open), is_object);
  stack_ = std::move(outer);
  return value;
}

Value CodeReader::evaluate_primary(int& at) {
  const Tokens& code = tokens();
  const int start = std::exchange(at, code.next(at));
  const Token& token = code[start];
  if (token.kind == TokenKind::kNumber) return Value::of_text(token.text);
  if (token.kind == TokenKind::kString) {
    evaluate_filled_parts(token);
    return {.kind = Value::Kind::kText,
            .text = token.interpolated ? interpolate(token.text, constants()) : token.text,
            .literal = Span{scope_->file, token.content, token.content + token.text.size()},
            .quote = file().text.substr(token.content + token.text.size(),
                                        token.end - token.content - token.text.size())};
  }
  if (token.is("{") && !is_python()) return evaluate_block(start);
  if (token.is("(")) return evaluate(code.inside(start));
  if (token.is_any({"[", "{"})) return evaluate_items(code.inside(start), token.is("{"));
  if (const Value* variable = find_variable(token.text)) return used_at(*variable, {start, at});
  if (code[at].is("(")) return call_method({}, start, start, at);
  Value unknown{.words = {token.text}};
  if (!is_python() && code[at].is(".") && modules_.count(token.text) == 1) {
    const int object = modules_.find(token.text)->second;
    if (flow_->files->all[object].type != FileType::kScala) return unknown;
    flow_->imports.emplace(scope_->file, object);
    return {.kind = Value::Kind::kModule, .index = object};
  }
  Function* function = find_function(token.text);
  if (function == nullptr || !function->owner.empty()) return unknown;
  // Scala calls a function that has no parameters by its name alone.
  return function->lists > 0 ? closure_of(*function)
                             : used_at(invoke(closure_of(*function), {}), {start, at});
}

Value CodeReader::evaluate_chain(int& at, int end) {
  const Tokens& code = tokens();
  const int chain = at;
  Value value = evaluate_primary(at);
  while (at < end) {
    if (code[at].is(".") && code[at + 1].is_word()) {
      const int dot = std::exchange(at, at + 2);
      value = call_method(value, chain, dot, at);
      continue;
    }
    if (!code[at].is_any({"(", "["})) break;
    const int open = std::exchange(at, code.next(at));
    if (value.is_frame() && code.inside(open).size() == 1) {
      // `orders["id"]` and `orders("id")` take a column, and do not use the rows.
      value = {};
    } else if (value.kind == Value::Kind::kFunction && code[open].is("(")) {
      value = invoke(value, evaluate_arguments(open));
      value = used_at(std::move(value), {chain, at});
    } else {
      const Value key = evaluate(code.inside(open));
      escape(key);
      value = used_at(take_item(value, key), {chain, at});
    }
  }
  return value;
}

}  // namespace afterglow::source
