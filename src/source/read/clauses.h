#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "read/tokens.h"

namespace afterglow::source {

/// How a relation is joined to those before it. kOuter is RIGHT or FULL.
enum class JoinKind : std::uint8_t { kComma, kInner, kLeft, kSemi, kAnti, kOuter };

/// One relation of FROM.
struct FromItem {
  int node = 0;
  int join = -1;  ///< The first has none.
  JoinKind join_kind = JoinKind::kComma;
  Range all;       ///< From its comma or JOIN to the end of its condition.
  Range source;    ///< The name, or the query in its brackets.
  Range relation;  ///< With its alias.
  Range on;        ///< After ON, or inside the brackets of USING.
  bool is_using = false;

  /// Such a relation only filters the rows, and gives no column.
  bool is_semi_or_anti() const {
    return join_kind == JoinKind::kSemi || join_kind == JoinKind::kAnti;
  }
  bool is_inner() const { return join_kind == JoinKind::kComma || join_kind == JoinKind::kInner; }
};

/// One item of the list after SELECT.
struct Output {
  Range all;
  Range value;
  std::string name;  ///< Empty if Spark makes one up.
  bool is_star = false;

  bool has_alias() const { return value.end < all.end; }
};

/// Where the parts of one SELECT stand among its tokens. A clause starts at its keyword, and is
/// empty if it is missing.
struct Clauses {
  std::shared_ptr<const Tokens> tokens;
  Range all;
  Range query;  ///< With the other branches of its UNION, but without WITH.
  Range list;
  Range from;
  Range where;
  Range group;
  Range having;
  Range tail;  ///< ORDER BY and LIMIT, if they are its own.
  std::vector<FromItem> items;
  std::vector<Output> outputs;
  std::map<int, int> subqueries;  ///< The node of each in an expression, by its opening bracket.
  std::map<std::string, int> common_tables;  ///< Those that it can name.
  int top = -1;                              ///< The node of its columns.
  int outer = -1;                            ///< The block whose columns it may use as well.
  bool is_distinct = false;
  bool is_grouped = false;  ///< Also by an aggregate function alone.
  bool has_window = false;
  bool is_plain = true;  ///< FROM has nothing but relations, aliases, ON and USING.
};

/// Whether the token is a word of SQL's expressions, and so most likely no column.
bool is_keyword(const Token& token);
/// Whether the token names a built-in aggregate function.
bool is_aggregate_function(const Token& token);
/// The functions that skip NULL, and that can be computed from partial results.
bool is_basic_aggregate(std::string_view function);
Output read_output(const Tokens& tokens, Range item);

}  // namespace afterglow::source
