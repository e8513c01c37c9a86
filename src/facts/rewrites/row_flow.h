#pragma once

#include <map>
#include <vector>

#include "afterglow/facts/operator_times.h"
#include "afterglow/facts/queries.h"

// What a query's stages would take if some of its operators gave fewer rows.
//
// Each operator keeps its time for one row, as OperatorTimes shares it out, so a rewrite is priced
// at the speeds of the run in hand. A new step has no time in the log; it costs what a like step
// costs, or a stated number of the run's scanned values.

namespace afterglow::facts {

class RowFlow {
 public:
  RowFlow(const Facts& facts, const Query& query);

  /// `from` and each operator above it, up to but not including `end`, give this share of their
  /// rows. The work of `from` itself stays.
  void shrink(const model::Operator& from, const model::Operator* end, double share);
  /// The operator takes this share of its time, whatever its rows.
  void scale(const model::Operator& op, double share) { scaled_[op.id] = share; }
  /// New work, in the stage that runs the operator.
  void add(const model::Operator& op, double ms);
  void reset();

  /// The share of its rows that an operator still gives.
  double kept(const model::Operator& op) const { return kept_[op.id]; }
  /// The time of an operator, or of all at and below it, with the changes so far.
  double time_of(const model::Operator& op) const;
  double time_below(const model::Operator& top) const;
  double logged_ms() const { return logged_ms_; }
  double saved_ms() const;
  /// The share of each changed stage's time that goes, by stage id.
  std::map<int, double> cuts() const;

 private:
  double remaining_ms(const OperatorTime& time) const;

  const Query* query_;
  std::vector<OperatorTime> times_;
  double logged_ms_ = 0;
  std::vector<double> kept_;
  std::vector<double> inherited_;  ///< As `kept_`, but only by what happened below the operator.
  std::map<int, double> scaled_;
  std::map<int, double> added_;  ///< By stage id.
};

/// One stage's part in the saving of a rewrite.
struct RewriteCut {
  Site site;  ///< The operator by which the rewrite's own table knows it.
  int stage_id = 0;
  double share = 0;
};

/// The places for one kind of rewrite. Those that one fix serves have their cuts at the first.
template <class Row>
struct PricedRows {
  std::vector<Row> all;
  std::vector<RewriteCut> cuts;
};

/// Whether the query's tasks ran long enough for their rows, not their start-up, to take the time.
bool is_worth_a_rewrite(const Facts& facts, const Query& query);

void add_cuts(const Site& site, const RowFlow& flow, std::vector<RewriteCut>& cuts);

}  // namespace afterglow::facts
