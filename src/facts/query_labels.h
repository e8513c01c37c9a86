#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "afterglow/facts/facts.h"

namespace afterglow::facts {

inline constexpr std::size_t kLabelWidth = 60;

/// What the owner calls each query. The first of these that the log has names it: a model or tag
/// in a comment of its SQL, its description or call site, what it writes, what it reads.
///
/// One helper function, one SQL runner or one description often serves many queries. Those that
/// would share a label are told apart by their targets, then by the callers of the helper, then by
/// their tables, and last by a number. The repeats of one query, and the iterations of a loop, keep
/// one label. A label is for people: it depends on the other queries of the run, so no id may use
/// it.
class QueryLabels {
 public:
  explicit QueryLabels(const Facts& facts);

  const std::string& of(const model::Execution& execution) const {
    return labels_[&execution - first_];
  }

 private:
  const model::Execution* first_;
  std::vector<std::string> labels_;
};

/// Its description, or else its action and the user's line, if the log has that. Fingerprints hold
/// it.
std::string logged_name(const model::Execution& execution);

}  // namespace afterglow::facts
