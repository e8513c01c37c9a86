#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "afterglow/source/files.h"
#include "read/clauses.h"

// The flow is what the user's code does with rows: one graph of reads, filters, joins and actions,
// whether they are written in SQL, PySpark or Scala. Views, variables and helper functions are
// followed, so a query is the whole subgraph below its action, as it is in Spark's plan.
//
// The readers are our own, and shallow on purpose. They must take Jinja, f-strings and any vendor's
// syntax, keep every byte offset, and go on past what they do not know; they need no expression
// grammar, since the plan has the meaning. What is not understood becomes a kUnknown node, which
// can cost a line or a patch, but is never guessed at.

namespace afterglow::source {

/// Names in lower case.
using Words = std::set<std::string, std::less<>>;

/// Stands in a name or a path for a part that is known only when the job runs.
inline constexpr char kUnknownPart = '\x01';

struct Span {
  int file = 0;
  std::size_t begin = 0;
  std::size_t end = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): Clang 14 takes the implied 0 for a pointer.
  auto operator<=>(const Span&) const = default;
};

/// A constant that a filter compares something with.
struct Bound {
  std::string symbol;  ///< "=", "<", "<=", ">", ">=" or "!=", with the constant on the right.
  std::string value;
  std::string variable;  ///< That holds it; empty for a literal.
  Span defined;          ///< Where that variable is set.
  int scope = 0;         ///< The call that the variable belongs to; 0 for the file's own.
};

/// One of the terms of a filter that are joined by AND.
struct Predicate {
  Span span;
  Words words;  ///< With "alias.column" for each qualified column.
  std::vector<Bound> bounds;
  bool is_plain = false;    ///< A bare column against constants.
  bool has_logic = false;   ///< OR, NOT or CASE: a row may pass outside its bounds.
  bool is_dynamic = false;  ///< It holds a template, or reads the clock.
};

/// One SELECT.
struct Block {
  Span select;
  std::optional<Span> hint;
  std::optional<Span> where;  ///< The condition alone.
  bool where_has_or = false;
  std::size_t from_end = 0;
  int relations = 0;
  bool has_control = false;  ///< Jinja chooses some of its text.
  /// The quote of the string that holds it, or '#' in a notebook's comments; empty in a SQL file.
  std::string host_quote;
  Clauses sql;
};

enum class Step : std::uint8_t {
  kRead,
  kUnknown,
  kUse,  ///< Hands its input on: a variable, a view's name, an alias.
  kProject,
  kFilter,
  kJoin,
  kAggregate,
  kWindow,
  kGenerate,
  kUnion,
  kSort,
  kLimit,
  kRepartition,
  kCoalesce,
  kCache,
  kHint,
  kAction,  ///< Runs a query.
  kEscape,  ///< Code that we cannot see may use its input.
};

struct Node {
  Step step = Step::kUnknown;
  /// In DataFrame code, the call from its dot, or the variable: another call can follow its end.
  /// A function that is called twice makes two nodes with one span.
  Span span;
  std::vector<int> inputs;
  std::vector<int> subqueries;    ///< Scalar ones.
  std::vector<int> alternatives;  ///< What the input is if an `if` goes the other way.
  std::vector<int> consumers;
  /// The last part of the table or path that it reads or writes; empty if that is unknown.
  std::string name;
  std::string database;
  std::string alias;  ///< Of a relation in FROM, as it is spelled.
  std::string verb;   ///< The DataFrame method; else "sql", "subquery", "semi" or "anti".
  Words words;
  Words outputs;  ///< The columns that a SELECT names, or that an alias lists.
  std::vector<Predicate> predicates;
  std::string condition;                                   ///< Of a filter that is SQL text.
  std::vector<std::pair<std::string, Words>> definitions;  ///< New columns, and what makes them.
  std::vector<Span> stack;  ///< Of an action: its statement, and those that called it.
  int block = -1;           ///< Negative in DataFrame code.
  int scope = 0;
  bool keeps_columns = false;  ///< Of a projection: all of its input's are still there.
  bool by_path = false;
  bool is_model = false;   ///< A file of one SELECT, or a view, that a driver saves under its name.
  bool is_stream = false;  ///< A `readStream`, or the action of a `writeStream`.
};

struct View {
  std::string name;
  int node = 0;
  Span defined;
  bool is_model = false;
  std::optional<Span> call;  ///< The statement of Python or Scala that runs its SQL.
  std::string name_code;     ///< The code that gives its name.
  std::string name_start;    ///< The part of such a name that is known: "raw_" of f"raw_{table}".
  bool is_saved = false;     ///< It stands in a SQL file, and the run wrote something of its name.
};

struct Flow {
  const Files* files = nullptr;
  std::vector<Node> nodes;
  std::vector<Block> blocks;
  std::vector<View> views;
  Words cached_views;                          ///< That a CACHE TABLE names.
  std::multimap<std::string, Span> functions;  ///< Each `def`, by its name.
  std::set<std::pair<int, int>> imports;       ///< A file, and one that it takes names from.

  const Node& operator[](int node) const { return nodes[node]; }
  int add(Node node);
  const File& file(const Span& span) const { return files->all[span.file]; }
  std::string_view text(const Span& span) const;
  /// What stands before the span on its line.
  std::string_view text_before(const Span& span) const;
  /// "models/funnel.sql:12"
  std::string place(const Span& span) const;

  /// The node and all that feed it, each once.
  std::vector<int> below(int node, bool with_subqueries = true) const;
  /// The actions and escapes that an edit of this node's text would reach.
  std::set<int> ends_fed_by(int node) const;
  /// The nodes that were made from the same text, itself included.
  std::vector<int> instances(int node) const;
  /// The step that made the DataFrame which a variable or a helper hands on.
  int past_variables(int node) const { return past_names(node, false); }
  /// The same; with `in_sql`, through views and the aliases of SQL too.
  int past_names(int node, bool in_sql = true) const;
  bool reads_stream(int node) const;
  /// Adds the files from which these take names, and theirs in turn.
  void add_imported(std::set<int>& importers) const;
  /// Whether a driver takes the rows from SQL, or from a view, that it knows only when it runs.
  bool is_unseen_sql(int node) const;
};

/// Reads every file. A model that the run `scanned` is no view; one that serves as a view, and that
/// the run has not `written`, is no action.
Flow read_flow(const Files& files, const Words& scanned, const Words& written);

/// What a table or a path is matched by: "orders" for db.orders and for s3://lake/orders/day=1.
std::string table_key(std::string_view name);
std::string path_key(std::string_view path);

/// The name of the model in a SQL file, without a number that only orders the files: "10_orders".
std::string model_name(const File& file);

/// Adds each run of letters, digits and underscores.
void add_words(Words& words, std::string_view text);
Words words_in(std::string_view text);

}  // namespace afterglow::source
