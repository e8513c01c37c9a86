#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "read/readers.h"

namespace afterglow::source {

/// What an expression of Python or Scala is known to be.
struct Value {
  enum class Kind : std::uint8_t {
    kUnknown,
    kText,
    kFrame,
    kGrouped,
    kReader,
    kWriter,
    kList,  ///< Or a tuple, or a dict.
    kObject,
    kFunction,
    kModule,
  };

  Kind kind = Kind::kUnknown;
  int node = -1;     ///< Of a DataFrame, also when it is grouped or about to be written.
  std::string text;  ///< Of a string or a number; the path or table of a reader or a writer.
  Words words;  ///< All that was used to make it, so that a key can be found through variables.
  std::optional<Span> literal;  ///< The string in the file that it comes from.
  std::string quote;
  Span defined;  ///< Where the variable that holds it was set.
  int scope = 0;
  int index = -1;  ///< Of a container or a function, among the reader's; the file of a module.
  bool is_stream = false;  ///< Of a reader.

  static Value of_text(std::string text) { return {Kind::kText, -1, std::move(text)}; }
  bool is_container() const { return kind == Kind::kList || kind == Kind::kObject; }
  /// Whether it may name a table or a path: it is neither a number nor SQL.
  bool is_name() const {
    return kind == Kind::kText && text.find_first_of(" \n") == std::string::npos &&
           text.find_first_not_of("0123456789._") != std::string::npos;
  }
  bool is_frame() const { return kind == Kind::kFrame; }
  std::string text_or_unknown() const {
    return kind == Kind::kText ? text : std::string(1, kUnknownPart);
  }
};

struct Argument {
  std::string keyword;
  Range range;
  Value value;
  bool is_hole = false;    ///< Scala's `_`.
  bool is_spread = false;  ///< It stands for any number of them.
};

/// One `.method(arguments)`, with or without the brackets.
struct MethodCall {
  std::string method;
  Span span;
  std::vector<Argument> arguments;
  Words words;
  bool has_brackets = false;
  const Tokens* tokens = nullptr;
  std::vector<Span> stack;
  Constants constants;
  int scope = 0;
};

/// What Spark's API makes of the call; nothing if it is not a call of that API.
std::optional<Value> call_spark(Flow& flow, const Value& receiver, const MethodCall& call);
/// The text with each `place` filled by the next value.
std::string fill_places(std::string text, std::string_view place, const std::vector<Value>& values);

}  // namespace afterglow::source
