#pragma once

#include <string>

#include "afterglow/base/lazy_items.h"
#include "afterglow/facts/call_sites.h"
#include "afterglow/facts/facts.h"
#include "afterglow/plan/typed_plan.h"

namespace afterglow::facts {

/// What to call queries and stages: labels for people, and fingerprints that hold no ids, so that
/// the same work has the same fingerprint in every repeat and in tomorrow's run.
class Names {
 public:
  explicit Names(const Facts& facts)
      : facts_(&facts), fingerprints_(facts.run().executions.size()) {}

  /// Its description or call site, else what it does: "count of orders and users".
  std::string label(const model::Execution& execution) const;
  std::string label(const model::Job& job) const;
  /// What it does: "scan of orders", "join of orders with users", "aggregate by day".
  std::string label(const model::Stage& stage) const;

  const std::string& fingerprint(const model::Execution& execution) const;
  std::string fingerprint(const model::Stage& stage) const;

 private:
  const Facts* facts_;
  LazyItems<std::string> fingerprints_;
};

/// The tables that feed an operator, as a cell: "orders, users", "orders and 3 more"; may be empty.
/// Finding ids and summaries hold this text.
std::string sources_label(const plan::TypedPlan& plan, const model::Operator& op);

/// The same as part of a label: "orders and users", "orders and 3 other tables".
std::string describe_sources(const plan::TypedPlan& plan, const model::Operator& op);

}  // namespace afterglow::facts
