#pragma once

#include <fmt/format.h>

#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "afterglow/fix/action.h"
#include "match/action_arguments.h"
#include "match/matcher.h"

namespace afterglow::source {

/// Puts `text` in place of a span, which is empty for an insertion.
struct Edit {
  Span span;
  std::string text;
  std::string setting;  ///< The key that it sets, if it sets one.
  int block = -1;       ///< The SELECT that it edits, if it edits one.
  /// It changes no text, but says that another fix's edit of that SELECT may no longer fit.
  bool reshapes = false;

  bool operator==(const Edit&) const = default;
};

/// None if the code already has the fix.
using Edits = std::vector<Edit>;

/// Why a fix is not patched, as a sentence for the job's owner.
class Refusal : public std::runtime_error {
 public:
  template <class... Args>
  explicit Refusal(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// Reasons that several editors give.
inline constexpr std::string_view kOtherJoinOrder =
    "Spark joins the tables in a different order than the code does, so afterglow cannot tell "
    "which side to change.";
inline constexpr std::string_view kNeedsEscape =
    "The new code contains a character that would have to be escaped in a string.";
inline constexpr std::string_view kOtherSideHasHint =
    "The other side of the join at {} has a hint, which could override the new one. Remove it "
    "first.";
inline constexpr std::string_view kQueryNotFound =
    "afterglow could not find this query in --source. Check that it has all of the job's code.";
inline constexpr std::string_view kSeveralQueries =
    "More than one query in --source matches the plan, such as {} and {}.";

/// Keeps the first reason for which a part of a fix was left out.
struct Omissions {
  std::string reason;

  void note(const std::string& why) {
    if (reason.empty()) reason = why;
  }
};

/// A fix, and the code of the query that it is for.
struct Target {
  const QueryMatch& match;
  const fix::Action& action;
  std::set<int> measured;  ///< The actions of the finding's queries.
  Omissions& omissions;

  const Flow& flow() const { return match.flow(); }
  /// Throws Refusal if the action names no operator.
  const model::Operator& op() const;
  /// The operators that an argument lists.
  std::vector<const model::Operator*> ops(std::string_view argument) const {
    return operators_of(match.query(), action, argument);
  }
  /// The one node of these. Throws Refusal if there is none, or several.
  int only(const std::vector<int>& nodes) const;
  /// The SELECT of a node. Throws Refusal for DataFrame code.
  int select_of(int node) const;
  /// Whether an edit of the node's text changes the measured queries alone.
  bool owns(int node) const;
  void require_own(int node) const;
  /// The first place, from the node down through variables, where a call changes only them.
  int own_place(int node) const;
};

/// The parts of a fix, each of which is right alone.
class Attempts {
 public:
  template <class Part>
  void run(const Part& part) {
    try {
      part();
      any_done_ = true;
    } catch (const Refusal& refusal) {
      if (reason_.empty()) reason_ = refusal.what();
    }
  }
  /// Throws the first refusal if every part was refused, and else notes it as an omission.
  void require_one(Omissions& omissions) const {
    if (!any_done_) throw Refusal("{}", reason_);
    omissions.note(reason_);
  }

 private:
  bool any_done_ = false;
  std::string reason_;
};

/// Throws Refusal unless the fix starts with such a statement, for a DataFrame or SQL.
template <class Statement>
const Statement& first_statement(const fix::Action& action) {
  const std::vector<fix::Statement>& all = action.script.statements;
  const auto* found = all.empty() ? nullptr : std::get_if<Statement>(all.data());
  if (found == nullptr || action.script.rdd)
    throw Refusal("afterglow can patch this fix only for a DataFrame or SQL, not for an RDD.");
  return *found;
}

// Each of these throws Refusal.
Edits edit_settings(Matcher& matcher, const model::Properties& conf,
                    const model::Execution* execution);
Edits edit_filter(const Target& target);
Edits edit_hint(const Target& target);
Edits edit_repartition(const Target& target);
Edits edit_early_filter(const Target& target);
Edits edit_binned_join(const Target& target);
Edits edit_remove_shuffle(const Target& target);
Edits edit_persist(const Target& target);
Edits edit_distinct_counts(const Target& target);

/// The line break and indent of a `.call` that starts its line, to give a new call its own line.
std::string break_before(const Flow& flow, const Span& call);
/// Adds `.call` to the DataFrame expression of a node.
Edit append_call(const Flow& flow, int node, const std::string& call);
/// A string of Python or Scala. Throws Refusal for text that would need escapes.
std::string string_literal(std::string_view text);
/// Throws Refusal unless the text can stand in this block as it is.
void require_fits_block(const Block& block, std::string_view text);

/// The text after these edits, which are of one file and do not overlap.
std::string apply_edits(std::string_view text, Edits edits);

}  // namespace afterglow::source
