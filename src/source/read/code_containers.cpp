// Tuples, lists, dicts and objects, and the functions of Python's library that pass their items on.

#include <algorithm>
#include <utility>

#include "afterglow/base/text.h"
#include "afterglow/base/words.h"
#include "afterglow/facts/call_sites.h"
#include "read/code_reader.h"

namespace afterglow::source {
namespace {

bool is_known_key(const Value& key) {
  return key.kind == Value::Kind::kText && key.text.find(kUnknownPart) == std::string::npos;
}

}  // namespace

Value CodeReader::container_of(Container container) {
  containers_.push_back(std::move(container));
  return {.kind = Value::Kind::kList, .index = static_cast<int>(containers_.size()) - 1};
}

Value CodeReader::list_of(const std::vector<Value>& items, bool is_inexact) {
  Container list{.is_inexact = is_inexact};
  for (const Value& item : items) list.items.emplace_back(Value(), item);
  return container_of(std::move(list));
}

std::optional<std::vector<Value>> CodeReader::items_of(const Value& value) const {
  if (value.kind != Value::Kind::kList) return std::nullopt;
  const Container& container = containers_[value.index];
  if (container.is_open || container.items.size() > kMostIterations) return std::nullopt;
  std::vector<Value> items;
  items.reserve(container.items.size());
  for (const auto& [key, item] : container.items) items.push_back(container.has_keys ? key : item);
  return items;
}

std::optional<Value> CodeReader::concatenated(const std::vector<Value>& lists) {
  std::vector<Value> all;
  bool is_inexact = false;
  for (const Value& list : lists) {
    const std::optional<std::vector<Value>> items = items_of(list);
    if (!items) return std::nullopt;
    all.insert(all.end(), items->begin(), items->end());
    is_inexact = is_inexact || containers_[list.index].is_inexact;
  }
  return list_of(all, is_inexact);
}

bool CodeReader::holds_rows_or_code(const Value& value, int depth) const {
  constexpr int kDeepestItem = 2;
  if (!value.is_container()) {
    return value.is_frame() || value.kind == Value::Kind::kFunction ||
           (value.literal && facts::is_sql_statement(value.text));
  }
  return depth <= kDeepestItem &&
         std::ranges::any_of(containers_[value.index].items, [&](const auto& item) {
           return holds_rows_or_code(item.second, depth + 1);
         });
}

const Value* CodeReader::find_item(const Value& container, const Value& key) const {
  if (!container.is_container() || !is_known_key(key)) return nullptr;
  const Container& own = containers_[container.index];
  if (own.is_open) return nullptr;
  for (std::size_t i = 0; i < own.items.size(); ++i) {
    const bool is_it = own.has_keys ? own.items[i].first.text == key.text
                                    : !own.is_inexact && key.text == std::to_string(i);
    if (is_it) return &own.items[i].second;
  }
  return nullptr;
}

Value CodeReader::take_item(const Value& container, const Value& key) {
  if (const Value* item = find_item(container, key)) return *item;
  escape(container);
  return {};
}

void CodeReader::store(const Value& container, const Value& key, Value value) {
  Container* own = container.is_container() ? &containers_[container.index] : nullptr;
  if (own != nullptr && (!own->has_keys || !is_known_key(key))) {
    own->is_open = true;
    escape(container);
  }
  if (own == nullptr || own->has_escaped) escape(value);
  if (own == nullptr || own->is_open) return;
  if (const Value* before = find_item(container, key); before != nullptr && branches_ > 0) {
    value = either(Value(*before), std::move(value));
  }
  for (auto& item : own->items) {
    if (item.first.text != key.text) continue;
    item.second = std::move(value);
    return;
  }
  own->items.emplace_back(key, std::move(value));
}

/// What stands between the brackets of a list or a dict: its items, or a comprehension.
Value CodeReader::evaluate_items(Range range, bool has_keys) {
  const Tokens& code = tokens();
  Value made = container_of({.has_keys = has_keys});
  Container& own = containers_[made.index];
  const auto add = [&](Range item) {
    const int colon = has_keys ? code.find(item, {":"}) : item.begin - 1;
    const Value key = evaluate({item.begin, colon});
    Value value = evaluate({colon + 1, item.end});
    if (has_keys) {
      escape(key);
      return store(made, colon < item.end ? key : Value(), std::move(value));
    }
    own.is_inexact = own.is_inexact || code[item.begin].is("*");
    own.items.emplace_back(Value(), std::move(value));
  };
  const int loop = is_python() ? code.find(range, {"for"}) : range.end;
  if (loop == range.end) {
    for (const Range item : code.split(range, {","})) add(item);
    return made;
  }
  const int in = code.find({loop, range.end}, {"in"});
  const int rest = code.find({in, range.end}, {"if", "for"});
  const Value source = evaluate({in + 1, rest});
  const bool nests = code.find({rest, range.end}, {"for"}) < range.end;
  const std::optional<std::vector<Value>> items = nests ? std::nullopt : items_of(source);
  if (!items) escape(source);
  own.is_inexact = !items || rest < range.end || containers_[source.index].is_inexact;
  // Its variables are its own.
  Scope* const outer = scope_;
  scope_ = &calls_.emplace_back(Scope{.file = outer->file,
                                      .id = outer->id,
                                      .function = outer->function,
                                      .outer = outer,
                                      .in_string = outer->in_string});
  for (const Value& item : items.value_or(std::vector<Value>(1))) {
    bind({loop + 1, in}, item, range);
    for (int at = rest; nests && at < range.end; ++at) {
      if (code[at - 1].is("for") || code[at + 1].is("in")) scope_->variables[code[at].text] = {};
    }
    escape(evaluate_operands({rest + 1, range.end}));
    add({range.begin, loop});
  }
  scope_ = outer;
  return made;
}

Value CodeReader::call_container(const Value& receiver, const MethodCall& call) {
  Container& own = containers_[receiver.index];
  const std::size_t given = call.arguments.size();
  if (call.method == "append" && given == 1 && !own.has_keys) {
    own.is_inexact = own.is_inexact || branches_ > 0;
    own.items.emplace_back(Value(), call.arguments[0].value);
    if (own.has_escaped) escape(call.arguments[0].value);
    return {};
  }
  if (words::is_one_of(call.method, {"items", "keys", "values"}) && own.has_keys && !own.is_open) {
    std::vector<Value> items;
    items.reserve(own.items.size());
    for (const auto& [key, item] : own.items) {
      items.push_back(call.method == "items"  ? list_of({key, item})
                      : call.method == "keys" ? key
                                              : item);
    }
    return list_of(items, own.is_inexact);
  }
  if (call.method == "get" && given == 1) return take_item(receiver, call.arguments[0].value);
  own.is_open = own.is_open || !words::is_one_of(call.method, {"get", "index", "count", "copy"});
  escape(receiver);
  for (const Argument& argument : call.arguments) escape(argument.value);
  return {};
}

std::optional<Value> CodeReader::call_builtin(const MethodCall& call) {
  const std::string& name = call.method;
  if (name == "super" && scope_->function != nullptr) {
    const auto own = classes_.find(scope_->function->owner);
    const Value* self = find_variable("self");
    if (own == classes_.end() || self == nullptr || !self->is_container()) return std::nullopt;
    Value base = *self;
    base.text = own->second.base;
    return classes_.contains(base.text) ? base : Value();
  }
  if (call.arguments.empty()) return std::nullopt;
  const Value& first = call.arguments.front().value;
  const bool is_text = first.kind == Value::Kind::kText;
  if (call.arguments.size() == 1 && is_text && words::is_one_of(name, {"dedent", "str", "Path"})) {
    return first;
  }
  if (name == "join" && (*call.tokens)[call.arguments[0].range.begin - 4].is("path")) {
    Value path = Value::of_text("");
    for (const Argument& part : call.arguments) path.text += "/" + part.value.text_or_unknown();
    return path;
  }
  if (name == "partial" && first.kind == Value::Kind::kFunction) {
    Closure closure = closures_[first.index];
    closure.given.insert(closure.given.end(), call.arguments.begin() + 1, call.arguments.end());
    closures_.push_back(std::move(closure));
    return Value{.kind = Value::Kind::kFunction, .index = static_cast<int>(closures_.size()) - 1};
  }
  const Value& listed = call.arguments[name == "reduce" && call.arguments.size() > 1 ? 1 : 0].value;
  std::optional<std::vector<Value>> items = items_of(listed);
  if (!items || items->empty()) return std::nullopt;
  const bool is_inexact = containers_[listed.index].is_inexact;
  if (name == "enumerate") {
    for (Value& item : *items) item = list_of({{}, item});
  }
  if (words::is_one_of(name, {"list", "tuple", "enumerate", "sorted", "reversed"})) {
    return list_of(*items, is_inexact || name == "sorted" || name == "reversed");
  }
  if (name != "reduce" || call.arguments.size() != 2 ||
      !std::ranges::all_of(*items, &Value::is_frame)) {
    return std::nullopt;
  }
  if (is_inexact && items->size() == 1) items->push_back(items->front());
  const bool unites = (*call.tokens)[call.arguments[0].range.end - 1].text.starts_with("union");
  if (first.kind != Value::Kind::kFunction && !unites) return std::nullopt;
  if (first.kind != Value::Kind::kFunction) {
    Node all{.step = Step::kUnion, .span = call.span, .verb = name, .scope = call.scope};
    for (const Value& item : *items) all.inputs.push_back(item.node);
    return Value{Value::Kind::kFrame, flow_->add(std::move(all))};
  }
  Value folded = items->front();
  for (std::size_t i = 1; i < items->size(); ++i) {
    folded = invoke(first, {{.value = folded}, {.value = (*items)[i]}});
  }
  return folded;
}

}  // namespace afterglow::source
