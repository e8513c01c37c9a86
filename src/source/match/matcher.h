#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "afterglow/facts/queries.h"
#include "flow.h"
#include "match/selects.h"

// A query is matched first, and then an operator within it.
//
// An action can be a query of the log only if both read the same tables, and neither the table
// written nor the method called says otherwise. Call sites, the SQL text and the table written then
// name it outright; else the columns, constants and steps that the two do not share are counted.
// An operator is matched by its kind, the tables below it and its keys, since the optimizer keeps
// those while it moves filters and reorders joins. Only the order of the queries breaks a tie; any
// other gives candidates.

namespace afterglow::source {

/// The tables below a node.
struct TableSet {
  Words names;
  bool is_open = false;  ///< There is also one whose name the code does not tell.
};

/// A query of the log, and one action that may have run it.
class QueryMatch {
 public:
  QueryMatch(const Flow& flow, const Words& table_names, const facts::Query& query, int action);

  const Flow& flow() const { return *flow_; }
  const facts::Query& query() const { return *query_; }
  int action() const { return action_; }
  /// The action and all that feed it.
  const std::vector<int>& nodes() const { return nodes_; }
  const TableSet& tables() const { return tables_; }

  /// Whether the code and the plan read the same tables.
  bool has_same_tables() const;
  /// How many columns, constants and kinds of steps only one of the two has.
  int distance() const;
  /// What shows that the code is not the code that ran; empty if nothing does.
  std::string difference() const;

  /// The nodes that fit an operator best; none if it has no place of its own in the code.
  std::vector<int> nodes_of(const model::Operator& op) const;
  /// The input of the join node that an input of the join operator stands for.
  std::optional<int> side_of(int join, const model::Operator& input) const;
  /// The nodes that give the rows of an operator to more than one user.
  std::vector<int> shared_nodes_of(const model::Operator& op) const;

  /// A SELECT of the query, with its columns resolved by the plan's scans.
  const SelectView& select(int block) const;
  /// The name by which the code reads the table.
  std::string key_of(const plan::Scan& scan) const;
  /// The tables whose columns the operator's rows may have: not those that a semi join tests.
  Words main_tables(const model::Operator& op) const;
  /// Whether the node reads all of those, in its subqueries too.
  bool covers(int node, const model::Operator& op) const;

 private:
  std::vector<int> candidates_of(const model::Operator& op) const;
  std::vector<int> narrowed(std::vector<int> nodes, const model::Operator& op) const;
  Words tables_below(const model::Operator& op) const;
  bool fits(int node, const model::Operator& op) const;
  bool overlaps(int node, const model::Operator& op) const;
  Words words() const;
  std::vector<int> reads_of(const model::Operator& op) const;
  std::vector<int> joins_of(const model::Operator& op) const;
  std::vector<int> steps_of(Step step, const model::Operator& op,
                            const std::vector<std::string>& keys) const;
  std::vector<int> callers_of(const model::Operator& op) const;

  const Flow* flow_;
  const Words* table_names_;
  const facts::Query* query_;
  int action_;
  std::vector<int> nodes_;
  TableSet tables_;
  Words plan_tables_;
  mutable std::shared_ptr<Selects> selects_;
  mutable std::map<int, std::vector<int>> nodes_of_;  ///< By operator.
};

class Matcher {
 public:
  Matcher(const facts::Facts& facts, const Files& files);
  Matcher(const Matcher&) = delete;
  Matcher& operator=(const Matcher&) = delete;

  struct Matches {
    std::vector<QueryMatch> best;  ///< Those that tie.
    bool is_doubtful = false;      ///< They differ from the plan, and nothing names them.
    /// For SQL in a file, the actions of Python or Scala that may have run it.
    std::vector<int> runners;
  };

  const Flow& flow() const { return flow_; }
  const facts::Facts& facts() const { return *facts_; }
  const Matches& matches(const model::Execution& execution);

 private:
  Matches find_matches(const model::Execution& execution) const;
  const Matches& matches_alone(const model::Execution& execution);
  std::optional<int> action_by_order(const model::Execution& execution);

  const facts::Facts* facts_;
  Flow flow_;
  Words table_names_;  ///< That the code reads.
  std::map<std::int64_t, Matches> known_;
  std::map<std::int64_t, Matches> by_order_;
};

/// The columns that these expressions of a plan name, without those that Spark made up.
Words columns_in(const std::vector<std::string>& expressions);

}  // namespace afterglow::source
