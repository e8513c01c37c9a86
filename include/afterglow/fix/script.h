#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "afterglow/plan/join.h"

// What an action tells the printers. It is in no language yet, except for expressions: those are
// Spark SQL, printed from terms, which all three languages take.

namespace afterglow::fix {

/// A relation of the user's job that the code names.
struct Input {
  std::string name;         ///< Its variable.
  std::string sql_name;     ///< Its table, or else a name that stands for it.
  std::string table;        ///< As `scans.name`; empty if it is no plain read of a table.
  std::string description;  ///< "the aggregate by day of sales"
  std::optional<int> operator_id;
};

struct Source {
  std::string name;  ///< Of an input or an earlier definition.
  std::string alias;
  bool broadcast = false;
};

struct JoinClause {
  plan::JoinType type = plan::JoinType::kInner;
  Source with;
  std::string on;  ///< Empty for a cross join.
};

struct Named {
  std::string sql;
  std::string name;  ///< Quoted if SQL needs it; empty to keep the column's own.
};

/// One SELECT, with its clauses in the order in which they apply.
struct Select {
  Source from;
  std::vector<JoinClause> joins;
  std::string where;
  std::vector<Named> group_by;
  std::vector<Named> aggregates;
  std::string grouping;        ///< "ROLLUP" or "CUBE" of the keys; empty for a plain GROUP BY.
  std::vector<Named> columns;  ///< None for all.
  /// Helper columns to leave out. SQL cannot say that before Spark 4, and lists `kept` instead.
  std::vector<std::string> drop;
  std::vector<Named> kept;
  bool distinct = false;
  std::string largest_first;  ///< With `limit`: a column; the keys break its ties.
  int limit = 0;
};

/// `name` is the UNION ALL of its branches.
struct Define {
  std::string name;
  std::vector<Select> branches;
};

struct Hint {
  std::string relation;
  std::string strategy;  ///< "broadcast", "merge" or "shuffle_hash".
};

struct Repartition {
  enum class Method : std::uint8_t { kRepartition, kCoalesce, kRebalance };

  std::string relation;
  Method method = Method::kRepartition;
  int partitions = 0;       ///< 0 to leave the number to Spark.
  std::vector<Named> keys;  ///< `name` is the raw name of a bare column, else empty.
};

struct Persist {
  std::string relation;
  std::string level;      ///< A StorageLevel; empty for the default.
  bool is_batch = false;  ///< Of a stream, which has no name in SQL.
};

struct Unpersist {
  std::string relation;
};

struct Checkpoint {
  std::string relation;
};

/// Keeps the rows whose key is among those of another relation, in a form that prunes partitions.
struct KeepKeys {
  std::string relation;
  std::string key;
  std::string other;
  std::string other_key;
};

/// Writes a relation to a new place, once, and reads it from there.
struct CopyTable {
  std::string relation;
  std::string format;
  std::string path;   ///< Empty to save it as `table`.
  std::string table;  ///< As SQL. SQL always makes a table.
  int files = 0;
  int buckets = 0;
  std::vector<std::string> partition_by;
  std::vector<std::string> sort_by;  ///< The bucket columns too.
};

/// Reads a relation from where the job has just written it.
struct ReadBack {
  std::string relation;
  std::string format;
  std::string path;  ///< Empty for a table.
  std::string table;
};

/// Reads CSV or JSON without inferring its schema.
struct GiveSchema {
  std::string relation;
  std::string name;  ///< As `scans.name`.
  std::string path;
  std::string format;
  std::vector<Named> columns;  ///< Each type, with its raw name. For CSV, those that are not text.
};

/// Reads a table of a database over several connections.
struct SplitJdbcRead {
  std::string relation;
  std::string table;
  std::vector<std::pair<std::string, std::string>> options;
};

/// A statement for a table format, which has no other form than SQL.
struct Command {
  std::string sql;
  std::string result;  ///< The variable for the one text that it gives; empty if it gives none.
};

/// Appends every DataFrame of the list `batches` to a table, or to the Delta table at a path.
struct AppendOnce {
  std::string table;  ///< As SQL.
  std::string path;
};

using Statement = std::variant<Define, Hint, Repartition, Persist, Unpersist, Checkpoint, KeepKeys,
                               CopyTable, ReadBack, GiveSchema, SplitJdbcRead, Command, AppendOnce>;

/// The part of the user's query that the script's result stands for.
struct Replacement {
  std::string result;  ///< The last definition. In SQL it is the query itself, and has no name.
  std::string part;    ///< "the join"
};

struct Script {
  std::vector<std::string> comments;
  std::optional<Replacement> replacement;
  std::vector<Input> inputs;
  std::vector<Statement> statements;
  bool rdd = false;
  std::optional<int> version;  ///< Of Spark, as 305; nothing for a plan dump.
};

}  // namespace afterglow::fix
