#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "afterglow/facts/queries.h"
#include "flow.h"
#include "match/selects.h"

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
  /// How many aggregates of the plan have a key, a min or a max that no aggregate of the code has.
  int missing_aggregates() const;
  /// What shows that the code is not the code that ran; empty if nothing does.
  std::string difference() const;

  /// The nodes that fit an operator best; none if it has no place of its own in the code.
  std::vector<int> nodes_of(const model::Operator& op) const;
  /// The input of the join node that an input of the join operator stands for.
  std::optional<int> side_of(int join, const model::Operator& input) const;
  /// The nodes that give the rows of an operator to more than one user.
  std::vector<int> shared_nodes_of(const model::Operator& op) const;

  /// A SELECT of the query, with its columns resolved by the plan's scans.
  const ResolvedSelect& select(int block) const;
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

/// The columns that these expressions of a plan name, without those that Spark made up.
Words columns_in(const std::vector<std::string>& expressions);

/// The steps that the optimizer neither adds nor, unless their columns go unused, takes away.
inline constexpr std::array<std::pair<Step, plan::Kind>, 4> kLastingSteps = {
    {{Step::kJoin, plan::Kind::kJoin},
     {Step::kWindow, plan::Kind::kWindow},
     {Step::kGenerate, plan::Kind::kGenerate},
     {Step::kUnion, plan::Kind::kUnion}}};

TableSet tables_below_node(const Flow& flow, int top, bool with_subqueries);
bool has_step(const Flow& flow, const std::vector<int>& nodes, Step step);
/// Whether a plan's text has the constant, however Spark prints its type.
bool prints_constant(std::string_view text, const std::string& value);

}  // namespace afterglow::source
