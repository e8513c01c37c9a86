// Calls of the job's own functions, lambdas and classes.

#include <algorithm>
#include <utility>

#include "afterglow/base/text.h"
#include "read/code_reader.h"

namespace afterglow::source {
namespace {

Value call_text(Value text, const MethodCall& call) {
  if (call.method == "format") {
    std::vector<Value> placed;
    for (const Argument& argument : text.is_name() ? call.arguments : std::vector<Argument>()) {
      if (argument.keyword.empty()) placed.push_back(argument.value);
      const std::string place = "{" + argument.keyword + "}";
      if (place != "{}")
        text.text = replace_all(text.text, place, argument.value.text_or_unknown());
    }
    text.text = interpolate(fill_places(text.text, "{}", placed), {});
    return text;
  }
  if (call.method == "joinpath" && call.arguments.size() == 1) {
    return Value::of_text(text.text + "/" + call.arguments[0].value.text_or_unknown());
  }
  const bool same = call.method.starts_with("strip") || call.method == "as_posix" ||
                    call.method == "resolve" || call.method == "toString";
  return same ? text : Value();
}

}  // namespace

Value CodeReader::closure_of(Function& function, Value self) {
  Scope* outer = nullptr;
  std::vector<Scope*> running = callers_;
  running.push_back(scope_);
  for (Scope* scope : running) {
    if (scope != nullptr && scope->function != nullptr && scope->function != &function &&
        scope->file == function.file && scope->function->body.holds(function.body)) {
      outer = scope;
    }
  }
  closures_.push_back({&function, outer, std::move(self)});
  return {.kind = Value::Kind::kFunction, .index = static_cast<int>(closures_.size()) - 1};
}

Value CodeReader::lambda_of(Range parameters, Range body) {
  lambdas_.push_back({.file = scope_->file,
                      .parameters = parameters_in(parameters),
                      .lists = 1,
                      .body = body,
                      .is_lambda = true});
  Value value = closure_of(lambdas_.back());
  closures_.back().outer = scope_;
  return value;
}

/// Gives another function while a list of arguments, or one that is `_`, is still to come.
Value CodeReader::invoke(const Value& function, std::vector<Argument> arguments) {
  Closure closure = closures_[function.index];
  for (Argument& argument : arguments) {
    const auto hole = std::ranges::find(closure.given, true, &Argument::is_hole);
    if (hole != closure.given.end() && !argument.is_hole) {
      *hole = std::move(argument);
    } else {
      closure.given.push_back(std::move(argument));
    }
  }
  if (++closure.lists >= closure.function->lists &&
      std::ranges::none_of(closure.given, &Argument::is_hole)) {
    return run_function(closure, closure.given);
  }
  closures_.push_back(std::move(closure));
  return {.kind = Value::Kind::kFunction, .index = static_cast<int>(closures_.size()) - 1};
}

Value CodeReader::run_function(const Closure& closure, const std::vector<Argument>& arguments) {
  Function& function = *closure.function;
  if (function.is_running || (function.is_udf && !arguments.empty())) {
    for (const Argument& argument : arguments) escape(argument.value);
    return {};
  }
  run_module(function.file);
  Scope& scope = calls_.emplace_back();
  scope = {.file = function.file,
           .id = static_cast<int>(calls_.size()),
           .function = &function,
           .outer = closure.outer != nullptr ? closure.outer : &globals_.at(function.file)};
  callers_.push_back(std::exchange(scope_, &scope));
  function.was_called = function.is_running = true;
  const auto give = [&](const std::string& name, Value value) {
    value.defined = {function.file};
    value.scope = scope.id;
    scope.variables[name] = std::move(value);
  };
  // A caller that is not seen may pass anything, so a default holds only for one that is.
  const bool is_called = callers_.size() > 1 || !stack_.empty();
  for (const Parameter& parameter : function.parameters) {
    const bool has_default = is_called && !closure.has_escaped && parameter.fallback.size() == 1 &&
                             std::ranges::none_of(arguments, &Argument::is_spread);
    give(parameter.name, has_default ? evaluate(parameter.fallback) : Value());
  }
  if (closure.self.is_container()) give("self", closure.self);
  std::size_t place = 0;
  for (const Argument& argument : arguments) {
    std::string name = argument.keyword;
    if (argument.is_spread) place = function.parameters.size();
    if (name.empty() && place < function.parameters.size() &&
        function.parameters[place].name != "*") {
      name = function.parameters[place++].name;
    }
    if (scope.variables.contains(name)) {
      give(name, argument.value);
    } else {
      escape(argument.value);
    }
  }
  const Range body = function.body;
  const bool braced = !is_python() && tokens()[body.begin].is("{");
  const bool indented = tokens()[body.begin].kind == TokenKind::kBreak;
  const Value last = function.is_lambda && is_python()
                         ? evaluate(body)
                         : run_block(braced     ? tokens().inside(body.begin)
                                     : indented ? Range{body.begin + 1, body.end}
                                                : body);
  Value result = scope.returned.value_or(is_python() && !function.is_lambda ? Value() : last);
  if (scope.returned && !is_python()) escape(last);
  function.is_running = false;
  scope_ = callers_.back();
  callers_.pop_back();
  return result;
}

Value CodeReader::construct(const std::string& name, const std::vector<Argument>& arguments) {
  Value object = container_of({.has_keys = true});
  object.kind = Value::Kind::kObject;
  object.text = name;
  if (Function* start = find_method(name, "__init__")) {
    invoke(closure_of(*start, object), arguments);
    return object;
  }
  const Class& own = classes_.find(name)->second;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    // The fields of a base class come first.
    const bool is_placed = i < own.fields.size() && !classes_.contains(own.base) &&
                           std::ranges::none_of(arguments, &Argument::is_spread);
    const std::string& field =
        arguments[i].keyword.empty() && is_placed ? own.fields[i] : arguments[i].keyword;
    store(object, field.empty() ? Value() : Value::of_text(field), arguments[i].value);
  }
  return object;
}

std::vector<Argument> CodeReader::evaluate_arguments(int open, bool takes_function) {
  const Tokens& code = tokens();
  std::vector<Argument> arguments;
  for (Range range : split_arguments(code, open)) {
    Argument argument;
    if (code[range.begin + 1].is("=")) {
      argument.keyword = code[range.begin].text;
      range.begin += 2;
    }
    // Scala's `handle _`.
    if (takes_function && range.size() == 2 && code[range.end - 1].is("_")) --range.end;
    if (takes_function && code[range.begin].kind == TokenKind::kBreak) ++range.begin;
    argument.range = range;
    argument.is_hole = !is_python() && range.size() == 1 && code[range.begin].is("_");
    argument.is_spread = code[range.begin].is("*") || code[range.end - 1].is("*");
    const int arrow = takes_function ? code.find(range, {"=>"}) : range.end;
    argument.value =
        arrow < range.end && scope_->in_string == nullptr
            ? lambda_of(code.without_brackets({range.begin, arrow}), {arrow + 1, range.end})
            : evaluate(range);
    arguments.push_back(std::move(argument));
  }
  return arguments;
}

/// Nothing unless the receiver is one of the job's own objects or modules, or the call can only
/// mean one of its functions.
std::optional<Value> CodeReader::call_own_code(const Value& receiver, const MethodCall& call,
                                               bool by_dot) {
  std::optional<Value> member;
  if (receiver.kind == Value::Kind::kModule) member = member_of(receiver.index, call.method);
  if (receiver.kind == Value::Kind::kObject) {
    const auto own = classes_.find(receiver.text);
    if (const Value* attribute = find_item(receiver, Value::of_text(call.method))) {
      member = *attribute;
    } else if (Function* method = find_method(receiver.text, call.method)) {
      member = closure_of(*method, receiver);
    } else if (own != classes_.end() && !containers_[receiver.index].is_open &&
               std::ranges::count(own->second.fields, call.method) > 0) {
      member = member_of(own->second.file, call.method);
    }
  }
  const bool is_named = receiver.kind == Value::Kind::kModule || !by_dot;
  if (!member && is_named && call.has_brackets) {
    if (classes_.count(call.method) == 1) return construct(call.method, call.arguments);
    if (Function* function = find_function(call.method)) member = closure_of(*function);
  }
  if (!member) return std::nullopt;
  if (member->kind != Value::Kind::kFunction) {
    if (!call.has_brackets) return member;
    for (const Argument& argument : call.arguments) escape(argument.value);
    return Value();
  }
  const Function& function = *closures_[member->index].function;
  const bool runs = call.has_brackets || function.is_property || function.lists == 0;
  return runs ? invoke(*member, call.arguments) : member;
}

/// `start` is its dot or its name; `at` is after the name, and moves past the arguments.
Value CodeReader::call_method(const Value& receiver, int chain, int start, int& at) {
  const Tokens& code = tokens();
  MethodCall call{.method = code[at - 1].text, .tokens = &code, .scope = scope_->id};
  if (!is_python() && code[at].is("[")) at = code.next(at);
  const bool transforms = receiver.is_frame() && call.method == "transform";
  const bool takes_batches = call.method == "foreachBatch";
  call.has_brackets = code[at].is("(") || (takes_batches && code[at].is("{"));
  if (call.has_brackets) {
    call.arguments = evaluate_arguments(at, transforms || takes_batches);
    at = code.next(at);
  }
  for (const Argument& argument : call.arguments) {
    const Value& value = argument.value;
    if (value.node < 0) call.words.insert(value.words.begin(), value.words.end());
  }
  call.span = span_of({start, at});
  call.stack = stack_;
  call.constants = constants();
  if (receiver.kind == Value::Kind::kText) return call_text(receiver, call);
  if (receiver.kind == Value::Kind::kList)
    return used_at(call_container(receiver, call), {chain, at});
  if (transforms && !call.arguments.empty() &&
      call.arguments.front().value.kind == Value::Kind::kFunction) {
    const Value function = std::exchange(call.arguments.front().value, receiver);
    return used_at(invoke(function, call.arguments), {start, at});
  }
  if (takes_batches && call.arguments.size() == 1 &&
      call.arguments.front().value.kind == Value::Kind::kFunction) {
    // In a plan, a batch is rows without a table.
    const int batch = flow_->add(
        {.step = Step::kProject, .span = call.span, .verb = call.method, .scope = call.scope});
    invoke(call.arguments.front().value, {{.value = {Value::Kind::kFrame, batch}}, {}});
    return {};
  }
  const bool by_dot = code[start].is(".");
  if (std::optional<Value> value = call_own_code(receiver, call, by_dot)) {
    return used_at(std::move(*value), {call.has_brackets ? start : chain, at});
  }
  if (receiver.kind == Value::Kind::kObject && !call.has_brackets) return {.words = {call.method}};
  const bool is_unknown = receiver.kind == Value::Kind::kUnknown;
  if (std::optional<Value> value = is_unknown ? call_builtin(call) : std::nullopt) {
    return used_at(std::move(*value), {start, at});
  }
  Function* function = is_unknown && call.has_brackets ? find_function(call.method) : nullptr;
  const std::optional<Value> made = call_spark(*flow_, receiver, call);
  if (!made && function != nullptr) {
    return used_at(invoke(closure_of(*function), call.arguments), {start, at});
  }
  if (receiver.kind == Value::Kind::kObject) escape(receiver);
  for (const Argument& argument : call.arguments) {
    if (!made || argument.value.index >= 0) escape(argument.value);
  }
  return made.value_or(Value());
}

}  // namespace afterglow::source
