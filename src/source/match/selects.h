#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "flow.h"

// SQL does not say which table an unqualified column is of. The plan does, since each scan lists
// the columns that it reads. A word that no scan accounts for stays unresolved, and a rewrite that
// would have to know refuses.

namespace afterglow::source {

struct ColumnUse {
  Range range;  ///< With its qualifier.
  std::string name;
  int item = -1;  ///< In FROM; negative for a column of an outer query, or a word that is unknown.
  bool is_nested = false;  ///< It stands in a subquery.
};

/// One of the terms of WHERE or ON that are joined by AND, or one column of USING.
struct SqlTerm {
  Range range;
  int on = -1;  ///< The item whose ON has it; negative in WHERE.
  std::set<int> items;
  bool is_resolved = true;         ///< It uses no column but theirs.
  std::vector<ColumnUse> equated;  ///< Two, if it is `a = b`.

  bool is_within(const std::set<int>& some) const;
};

struct AggregateCall {
  Range range;  ///< With its FILTER.
  std::string function;
  Range argument;
  bool is_distinct = false;
};

/// One SELECT, with each column tied to its relation.
struct ResolvedSelect {
  int id = 0;
  const Clauses* sql = nullptr;
  std::vector<Words> columns;  ///< Those that each item is known to have.
  std::vector<ColumnUse> uses;
  std::vector<SqlTerm> terms;
  std::vector<AggregateCall> aggregates;
  std::vector<int> order;  ///< Of the items, as Spark joins them without statistics or hints.

  const Tokens& tokens() const { return *sql->tokens; }
  std::vector<ColumnUse> uses_in(Range range) const;
  /// Null unless the range is one column.
  const ColumnUse* column_at(Range range) const;
  /// Whether the term decides which rows the SELECT has, and not only which ones match.
  bool filters_rows(const SqlTerm& term) const;
  bool is_resolved() const;
  bool has_star() const;
  /// Whether a `*`, or a `qualifier.*`, gives the columns of that relation.
  bool has_star_for(std::string_view qualifier) const;
  /// ROLLUP, CUBE or GROUPING SETS.
  bool has_grouping_sets() const;
  /// Whether the tokens are in a column without an alias, whose name changes with its text.
  bool is_in_unnamed_output(Range range) const;
  bool has_join(JoinKind join_kind) const;
  int position_of(int item) const;
};

/// The SELECTs of one query, each resolved on first use.
class Selects {
 public:
  /// `tables` has the columns that the plan reads of each table, and `planned` all that it names.
  Selects(const Flow& flow, std::map<std::string, Words> tables, Words planned)
      : flow_(&flow), tables_(std::move(tables)), planned_(std::move(planned)) {}

  const ResolvedSelect& at(int block);

 private:
  const Words& columns_of(int node);
  void add_uses(ResolvedSelect& select, Range range, bool aliases_first);
  void resolve(const ResolvedSelect& select, ColumnUse& use) const;

  const Flow* flow_;
  std::map<std::string, Words> tables_;
  Words planned_;
  std::map<int, Words> columns_;
  std::map<int, ResolvedSelect> selects_;
};

/// The SELECT that gives a node's rows, through names and sorts; nothing for anything else.
std::optional<int> select_behind(const Flow& flow, int node);
/// The position in FROM of the relation or the join that a node stands for.
std::optional<int> item_of(const Flow& flow, int node);
/// The alias of a relation as a qualifier spells it: in lower case, without quotes.
std::string qualifier_of(const Node& relation);

}  // namespace afterglow::source
