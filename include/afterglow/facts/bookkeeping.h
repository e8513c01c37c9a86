#pragma once

#include <string>
#include <vector>

#include "afterglow/facts/facts.h"

namespace afterglow::facts {

/// The work that a table format does for itself: reading its log, choosing files, and compacting
/// when it is asked to. Its owner wrote none of these plans, and cannot change them.
class Bookkeeping {
 public:
  explicit Bookkeeping(const Facts& facts);

  /// "Delta's log of orders", "Iceberg's compaction"; empty for the user's own work.
  const std::string& of(const model::Execution& execution) const;
  std::string of(const model::Stage& stage) const;

 private:
  const model::Run* run_;
  std::vector<std::string> executions_;
};

}  // namespace afterglow::facts
