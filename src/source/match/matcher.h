#pragma once

#include <map>
#include <optional>
#include <vector>

#include "match/query_match.h"

// A query is matched first, and then an operator within it.
//
// An action can be a query of the log only if both read the same tables, and neither the table
// written nor the method called says otherwise. Call sites, the SQL text and the table written then
// name it outright; else the columns, constants and steps that the two do not share are counted.
// An operator is matched by its kind, the tables below it and its keys, since the optimizer keeps
// those while it moves filters and reorders joins. Only the order of the queries, or for SQL files
// their aggregates, breaks a tie; any other gives candidates.

namespace afterglow::source {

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

}  // namespace afterglow::source
