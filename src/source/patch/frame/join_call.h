#pragma once

#include <optional>
#include <string>

#include "patch/job/code.h"

namespace afterglow::source {

/// One `.join(other, on, how)` of PySpark or Scala.
struct JoinCall {
  /// Throws Refusal for any other step.
  JoinCall(const Flow& whole, int id);

  /// The code that gives the left (0) or right (1) side, to write it a second time.
  std::string side_text(int side) const;
  /// The value of `on`, or of the variable that it names.
  Range condition() const;
  /// Whether a variable or an alias of this name stands for that side.
  bool is_name_of(int side, std::string_view name) const;
  /// The same for that side, or for any DataFrame that feeds it.
  bool is_name_below(int side, std::string_view name) const;

  const Flow* flow;
  const Node* node;
  Code code;
  int dot = 0;
  Range statement;
  Range other;
  std::optional<Range> on;
  std::optional<Range> how;
};

/// The variable or alias before the column at this offset, as in `a.x`, `a["x"]`, `a("x")` and
/// `"a.x"`; empty if there is none.
std::string qualifier_before(std::string_view text, std::size_t column);

}  // namespace afterglow::source
