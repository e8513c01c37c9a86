// Statements of Python and Scala, and the variables that they set.

#include <algorithm>
#include <utility>

#include "read/code_reader.h"

namespace afterglow::source {

CodeReader::Scope* CodeReader::scope_holding(std::string_view name) const {
  Scope* scope = scope_;
  while (scope != nullptr && !scope->variables.contains(name)) scope = scope->outer;
  return scope;
}

const Value* CodeReader::find_variable(std::string_view name) const {
  const Scope* scope = scope_holding(name);
  return scope != nullptr ? &scope->variables.find(name)->second : nullptr;
}

/// What a name holds after a branch that may or may not have changed it.
Value CodeReader::either(const Value& before, Value after) {
  if (after.is_frame() && before.is_frame()) {
    after.node = flow_->add({.step = Step::kUse,
                             .span = (*flow_)[after.node].span,
                             .inputs = {after.node},
                             .alternatives = {before.node}});
    return after;
  }
  if (before.index >= 0 && before.kind == after.kind && before.index == after.index) return after;
  if (before.is_frame() || before.index >= 0) escape(before);
  if (after.kind == Value::Kind::kText) return {};
  if (after.index < 0 || before.index < 0) return after;
  escape(after);
  return {.words = after.words};
}

void CodeReader::assign(const std::string& name, Value value, Range where, bool is_outer) {
  Scope* const holder = scope_holding(name);
  is_outer = holder != nullptr && (is_outer || scope_->outer_names.contains(name));
  if (holder != nullptr && (is_outer ? branches_ > 0 : scope_->in_branch)) {
    value = either(Value(*find_variable(name)), std::move(value));
  }
  Scope& scope = is_outer ? *holder : *scope_;
  value.defined = span_of(where);
  value.scope = scope.id;
  scope.variables[name] = std::move(value);
}

/// Gives a value to a name, an attribute, an item, or a tuple of those.
void CodeReader::bind(Range target, Value value, Range where) {
  const Tokens& code = tokens();
  target = code.without_brackets({target.begin, code.find(target, {":"})});
  // Scala's `Array(a, b)`.
  if (code[target.begin + 1].is("(") && code.next(target.begin + 1) == target.end) {
    target = code.inside(target.begin + 1);
  }
  const std::vector<Range> parts = code.split(target, {","});
  const int last = target.end - 1;
  if (target.size() == 1) return assign(code[last].text, std::move(value), where);
  if (depth_ >= kDeepestExpression) return escape(value);
  ++depth_;
  if (parts.size() > 1) {
    const auto items = items_of(value);
    const bool fits =
        items && items->size() == parts.size() && !containers_[value.index].is_inexact;
    if (!fits) escape(value);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      bind(parts[i], fits ? (*items)[i] : Value(), where);
    }
  } else if (code[last - 1].is(".")) {
    store(evaluate({target.begin, last - 1}), Value::of_text(code[last].text), std::move(value));
  } else if (const int open = code[last].partner; code[last].is("]") && open > target.begin) {
    const Value key = evaluate(code.inside(open));
    store(evaluate({target.begin, open}), key, std::move(value));
  } else {
    escape(value);
    if (code[last].is_word()) assign(code[last].text, {}, where);
  }
  --depth_;
}

/// Gives the value of its last statement.
Value CodeReader::run_block(Range range) {
  Value last;
  for (int at = range.begin; at < range.end && ++steps_ < kMostSteps;) {
    const int end = compound_end(at, range.end);
    if (end > at && !tokens()[at].is_any({"def", "@"})) last = run_statement({at, end});
    at = end + 1;
  }
  return last;
}

Value CodeReader::run_branch(Range range, bool is_certain) {
  const bool outer = std::exchange(scope_->in_branch, scope_->in_branch || !is_certain);
  branches_ += is_certain ? 0 : 1;
  Value value = run_block(range);
  branches_ -= is_certain ? 0 : 1;
  scope_->in_branch = outer;
  return value;
}

/// A statement of Python that has a header and a body.
void CodeReader::run_compound(Range range) {
  const Tokens& code = tokens();
  const Token& first = code[range.begin];
  const int colon = code.find(range, {":"});
  const int source = first.is("for") ? code.find(range, {"in"}) : range.begin;
  const Range body = {code[colon + 1].kind == TokenKind::kBreak ? colon + 2 : colon + 1, range.end};
  stack_.push_back(span_of({range.begin, std::max(colon, range.begin + 1)}));
  const Value tested = evaluate({source + 1, colon});
  stack_.pop_back();
  const auto forget_targets = [&] {
    for (int at = range.begin + 1; at < source; ++at) scope_->variables.erase(code[at].text);
  };
  const auto names_frames = [&](int name) {
    const bool by_dot = code[name - 1].is(".");
    const Value* value = find_variable(code[by_dot ? name - 2 : name].text);
    if (value != nullptr && by_dot) value = find_item(*value, Value::of_text(code[name].text));
    return value != nullptr && value->is_container() && holds_rows_or_code(*value);
  };
  bool uses_dict = false;
  bool may_skip = false;
  for (int at = body.begin; first.is("for") && at < body.end; ++at) {
    const bool takes_item = code[at].is("]") && code[at - 2].is("[") && code[at - 3].is_word() &&
                            code.find({range.begin + 1, source}, {code[at - 1].text}) < source;
    uses_dict = uses_dict || (code[at].is("]") && code[at + 1].is("=")) ||
                (takes_item && names_frames(at - 3));
    may_skip = may_skip || code[at].is_any({"continue", "break"});
  }
  const auto items = first.is("for") ? items_of(tested) : std::nullopt;
  if (items && (holds_rows_or_code(tested) || (uses_dict && !items->empty()))) {
    for (const Value& item : *items) {
      forget_targets();
      const bool outer = std::exchange(scope_->in_branch, false);
      bind({range.begin + 1, source}, item, {range.begin, colon});
      scope_->in_branch = outer;
      run_branch(body, !may_skip && !containers_[tested.index].is_inexact);
    }
    return;
  }
  escape(tested);
  for (int at = range.begin + 1; at < source; ++at) scope_->variables[code[at].text] = {};
  run_branch(body, first.is_any({"with", "try"}) || code[range.begin + 1].is("__name__"));
}

Value CodeReader::run_statement(Range range) {
  const Tokens& code = tokens();
  if (code[range.begin].kind == TokenKind::kBreak) return run_block({range.begin + 1, range.end});
  if (depth_ >= kDeepestExpression) return {};
  ++depth_;
  Value value;
  const Token& first = code[range.begin];
  if (is_python() && first.is_any({"if", "elif", "else", "for", "while", "with", "try", "except",
                                   "finally", "class"})) {
    run_compound(range);
  } else if (first.is_any({"import", "from"})) {
    if (is_python()) run_import(range);
  } else if (is_python() && first.is_any({"global", "nonlocal"})) {
    for (int at = range.begin + 1; at < range.end; ++at) scope_->outer_names.insert(code[at].text);
  } else if (is_python() || code.find(range, {"def"}) == range.end) {
    for (const Range simple : code.statements(range)) {
      stack_.push_back(span_of(simple));
      value = run_simple_statement(simple);
      stack_.pop_back();
    }
  }
  --depth_;
  return value;
}

Value CodeReader::run_simple_statement(Range range) {
  const Tokens& code = tokens();
  const int start = range.begin;
  while (!is_python() &&
         code[range.begin].is_any({"private", "lazy", "implicit", "final", "val", "var"})) {
    ++range.begin;
  }
  if (code[range.begin].is("return")) {
    Value value = evaluate({range.begin + 1, range.end});
    scope_->returned = scope_->returned ? either(*scope_->returned, std::move(value)) : value;
    return {};
  }
  const int equals = code.find(range, {"=", "+="});
  if (equals == range.end) return evaluate(range);
  Value value = evaluate({equals + 1, range.end});
  const Range target = {range.begin, equals};
  if (code[equals].is("+=")) {
    escape(value);
    escape(evaluate(target));
    bind(target, {}, range);
  } else if (!is_python() && start == range.begin && target.size() == 1) {
    assign(code[start].text, std::move(value), range, true);
  } else {
    bind(target, std::move(value), range);
  }
  return {};
}

}  // namespace afterglow::source
