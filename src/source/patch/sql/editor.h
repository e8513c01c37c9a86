#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "match/selects.h"
#include "patch/edit.h"

// A rewrite of SQL edits the owner's own tokens, and never pastes text from the plan: so comments,
// layout and templates stay. The plan only says where. Each rewrite checks on the text itself that
// the rows stay the same, because a CTE may have users that this plan does not show, and because a
// place may be mistaken. A rewrite that only cuts the work of a SELECT may stand in a shared view.

namespace afterglow::source {

/// Edits the tokens of one SELECT. Editors that share `edits` see each other's, so that text which
/// moves takes its edits with it; an inner SELECT is therefore edited first.
class SqlEditor {
 public:
  /// Throws Refusal if the text is put together at run time.
  SqlEditor(const QueryMatch& match, int block, Edits& edits);

  const QueryMatch& match() const { return *match_; }
  const Flow& flow() const { return match_->flow(); }
  const ResolvedSelect& select() const { return *select_; }
  const Clauses& sql() const { return *select_->sql; }
  const Tokens& tokens() const { return select_->tokens(); }
  const Block& block() const { return flow().blocks[select_->id]; }
  /// "models/funnel.sql:12"
  std::string place() const { return flow().place(block().select); }
  Span span_of(Range range) const;

  /// Formats new SQL, with its keywords in the case of this SELECT's.
  template <class... Args>
  std::string words(std::string_view format, const Args&... args) const {
    return fmt::format(fmt::runtime(cased(format)), args...);
  }
  /// A line break and the indent of this token's line; a space in a string of one line.
  std::string newline(int at, std::size_t more = 0) const;
  /// A line break and the indent of this token's own column.
  std::string newline_below(int at, std::size_t more = 0) const;
  /// A name that the statement does not have yet.
  std::string new_name(const std::string& wanted);

  /// The tokens as they are written, on one line and without comments.
  std::string copy(Range range) const;
  /// The text with its layout, its comments and the edits made inside it so far, which it takes
  /// over.
  std::string take(Range range);
  bool has_comment(Range range) const;

  /// Comments between the tokens stay, before the new text.
  void replace(Range range, const std::string& text);
  /// The same for an expression. A column that Spark named after it keeps that name.
  void rewrite_value(Range range, const std::string& text);
  /// For tokens whose text was taken.
  void overwrite(Range range, const std::string& text);
  /// With the space before them; comments stay, before any new text.
  void erase(Range range, const std::string& text = "");
  void insert_before(int at, const std::string& text);
  void insert_after(int at, const std::string& text);
  void add(Edit edit);

  /// Deletes these terms of WHERE and adds the new ones, if there are any. No empty WHERE is left.
  void replace_terms(std::vector<const SqlTerm*> terms, const std::string& added = "");
  /// Adds `name AS (query)` where all these SELECTs can name it. This one is the first of them.
  void add_common_table(const std::string& name, const std::string& query,
                        const std::vector<int>& users);
  /// Says that the SELECT gets another shape, so that no other fix may edit it in this run.
  void reshape() const;

 private:
  std::string cased(std::string_view format) const;
  std::string comments_between(int first, int last) const;
  void insert(std::size_t offset, const std::string& text);

  const QueryMatch* match_;
  const ResolvedSelect* select_;
  Edits* edits_;
  Words names_;
};

/// The tokens in lower case, to compare two pieces of SQL by.
std::string spelling_of(const Tokens& tokens, Range range);
/// A term that can be joined to others with AND.
std::string as_conjunct(const SqlEditor& editor, const SqlTerm& term);
/// Whether the tokens call a function that gives another value each time.
bool calls_random(const Tokens& tokens, Range range);

/// Whether no user of a node's rows can tell how often a row is repeated, or looks at a `hidden`
/// column.
bool users_ignore_repeats(const QueryMatch& match, int node, const Words& hidden = {});

}  // namespace afterglow::source
