#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "read/values.h"

// Walks Python and Scala as if it ran, to learn which DataFrame each name holds. A function is
// walked at each call, with its arguments; both arms of an `if`, one after the other; and a loop
// once, unless it goes through a known list of DataFrames. A DataFrame that is handed to anything
// else escapes, and then no patch may assume that it knows all its users.

namespace afterglow::source {

class CodeReader {
 public:
  explicit CodeReader(Flow& flow) : flow_(&flow) {}

  void read();

 private:
  static constexpr int kDeepestExpression = 150;
  static constexpr int kMostSteps = 200000;
  static constexpr std::size_t kMostIterations = 40;

  struct Parameter {
    std::string name;
    Range fallback;
  };

  struct Function {
    int file = 0;
    std::string owner;  ///< Its Python class.
    std::vector<Parameter> parameters;
    int lists = 0;  ///< Of parameters that a call must give; Scala has any number.
    Range body;
    bool is_lambda = false;
    bool is_property = false;
    bool is_udf = false;
    bool was_called = false;
    bool is_running = false;
  };

  struct Class {
    int file = 0;
    std::string base;
    std::vector<std::string> fields;  ///< That it declares, as a dataclass or a case class does.
  };

  /// The top level of a file, or one call of a function.
  struct Scope {
    int file = 0;
    int id = 0;
    const Function* function = nullptr;
    Scope* outer = nullptr;  ///< The call in whose text this function stands.
    std::map<std::string, Value, std::less<>> variables;
    Words outer_names;  ///< That `global` or `nonlocal` lists.
    std::optional<Value> returned;
    const Tokens* in_string = nullptr;  ///< The code of an f-string that is being walked.
    bool in_branch = false;
    bool has_run = false;
  };

  /// A function as a value.
  struct Closure {
    Function* function = nullptr;
    Scope* outer = nullptr;
    Value self;
    std::vector<Argument> given;
    int lists = 0;  ///< Of arguments that it has been given.
    bool has_escaped = false;
  };

  /// A tuple, list, dict or object. Values name it by its index, so a change is seen by all.
  struct Container {
    std::vector<std::pair<Value, Value>> items;  ///< Keys and values; a list has no keys.
    bool has_keys = false;
    bool is_inexact = false;  ///< An item may stand for any number of them, in any place.
    bool is_open = false;     ///< Code that is not followed has changed it.
    bool has_escaped = false;
  };

  const Tokens& tokens() const {
    return scope_->in_string != nullptr ? *scope_->in_string : tokens_.at(scope_->file);
  }
  const File& file() const { return flow_->files->all[scope_->file]; }
  bool is_python() const { return file().type == FileType::kPython; }
  Span span_of(Range range) const {
    return {scope_->file, tokens()[range.begin].begin, tokens()[range.end - 1].end};
  }

  // code_reader.cpp: files, and what they define.
  int compound_end(int at, int end) const;
  void find_definitions();
  void define_function(int at, const std::string& owner);
  void define_class(int at, int end);
  std::vector<Parameter> parameters_in(Range list) const;
  Function* find_function(const std::string& name);
  Function* find_method(std::string owner, const std::string& name);
  void run_module(int file);
  std::optional<int> module_named(const std::string& path) const;
  void run_import(Range range);
  std::optional<Value> member_of(int module, const std::string& name);
  void read_loose_sql();

  // code_statements.cpp
  Scope* scope_holding(std::string_view name) const;
  const Value* find_variable(std::string_view name) const;
  Value either(const Value& before, Value after);
  void assign(const std::string& name, Value value, Range where, bool is_outer = false);
  void bind(Range target, Value value, Range where);
  Value run_block(Range range);
  Value run_branch(Range range, bool is_certain);
  void run_compound(Range range);
  Value run_statement(Range range);
  Value run_simple_statement(Range range);

  // code_expressions.cpp
  Constants constants();
  void escape(const Value& value);
  Value used_at(Value value, Range range);
  Words words_through_variables(Range range);
  Value evaluate(Range range);
  Value evaluate_operands(Range range);
  void evaluate_filled_parts(const Token& text);
  Value evaluate_block(int open);
  Value evaluate_primary(int& at);
  Value evaluate_chain(int& at, int end);

  // code_calls.cpp
  Value closure_of(Function& function, Value self = {});
  Value lambda_of(Range parameters, Range body);
  Value invoke(const Value& function, std::vector<Argument> arguments);
  Value run_function(const Closure& closure, const std::vector<Argument>& arguments);
  Value construct(const std::string& name, const std::vector<Argument>& arguments);
  std::vector<Argument> evaluate_arguments(int open, bool takes_function = false);
  std::optional<Value> call_own_code(const Value& receiver, const MethodCall& call, bool by_dot);
  Value call_method(const Value& receiver, int chain, int start, int& at);

  // code_containers.cpp
  Value container_of(Container container);
  Value list_of(const std::vector<Value>& items, bool is_inexact = false);
  /// What a loop over it gives; nothing if that is not known.
  std::optional<std::vector<Value>> items_of(const Value& value) const;
  /// Nothing unless all are known lists.
  std::optional<Value> concatenated(const std::vector<Value>& lists);
  bool holds_rows_or_code(const Value& value, int depth = 0) const;
  const Value* find_item(const Value& container, const Value& key) const;
  Value take_item(const Value& container, const Value& key);
  void store(const Value& container, const Value& key, Value value);
  Value evaluate_items(Range range, bool has_keys);
  Value call_container(const Value& receiver, const MethodCall& call);
  std::optional<Value> call_builtin(const MethodCall& call);

  Flow* flow_;
  std::map<int, Tokens> tokens_;
  std::map<int, Scope> globals_;
  std::multimap<std::string, Function> functions_;
  std::multimap<std::string, Class> classes_;
  std::multimap<std::string, int> modules_;  ///< The file of each Python module and Scala object.
  std::map<std::string, int> mentions_;
  std::deque<Scope> calls_;
  std::deque<Function> lambdas_;
  std::deque<Closure> closures_;
  std::deque<Container> containers_;
  Scope* scope_ = nullptr;
  std::vector<Scope*> callers_;
  std::vector<Span> stack_;
  int branches_ = 0;  ///< Around the statement, in its callers too.
  int depth_ = 0;
  int steps_ = 0;
};

}  // namespace afterglow::source
