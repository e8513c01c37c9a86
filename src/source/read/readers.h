#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "flow.h"
#include "read/tokens.h"

namespace afterglow::source {

/// The value of a variable that holds a constant, as a Bound without its symbol.
using Constants = std::function<std::optional<Bound>(std::string_view name)>;

/// SQL in a string of Python or Scala.
struct EmbeddedSql {
  Span text;
  std::string quote;
  /// Empty if no call was seen to take it; then each query counts as run.
  std::vector<Span> stack;
  Constants constants;
  int scope = 0;
};

/// Adds the statements of a SQL file, or the SQL cells of an exported notebook.
void read_sql_file(Flow& flow, int file);
/// Adds the statements, and returns the rows of the last if it is a query.
std::optional<int> read_embedded_sql(Flow& flow, const EmbeddedSql& sql);
/// Follows the DataFrames of every Python and Scala file.
void read_dataframe_code(Flow& flow);

/// The words of these tokens, and those in their strings.
Words words_of(const Tokens& tokens, Range range);
/// The terms of a condition in SQL, or of one made of Column objects.
std::vector<Range> sql_conjuncts(const Tokens& tokens, Range range);
Predicate read_predicate(const Tokens& tokens, Range range, int file, const Constants& constants);

/// Fills in `{name}`, `$name` and `${name}`; kUnknownPart stands for what is no constant.
std::string interpolate(std::string_view text, const Constants& constants);
/// Sets the `name` and `database` of a node from "db.table".
void name_table(Node& node, std::string_view qualified);
/// Whether these words call a function that makes several rows of one.
bool generates_rows(const Words& words);

}  // namespace afterglow::source
