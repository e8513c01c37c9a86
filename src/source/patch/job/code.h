#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "patch/edit.h"
#include "read/tokens.h"

namespace afterglow::source {

/// A Python or Scala file as statements, for edits that add or delete whole ones.
class Code {
 public:
  Code(const Flow& flow, int file);

  const Tokens& tokens() const { return tokens_; }
  const Token& operator[](int at) const { return tokens_[at]; }
  const File& file() const { return flow_->files->all[id_]; }
  bool is_python() const { return file().type == FileType::kPython; }
  Span span(Range range) const {
    return {id_, tokens_[range.begin].begin, tokens_[range.end - 1].end};
  }
  std::string text(Range range) const { return std::string(flow_->text(span(range))); }
  /// Without line breaks, comments and a last comma.
  std::string on_one_line(Range range) const;
  std::string place(Range range) const { return flow_->place(span(range)); }

  /// The first token that ends after this byte.
  int token_at(std::size_t offset) const;
  /// The innermost statement around a token. In Python, a header such as `if a:` is one.
  Range statement_at(int token) const;
  Range statement_of(const Span& span) const { return statement_at(token_at(span.begin)); }
  /// All statements, nested ones too, in order.
  std::vector<Range> statements() const;
  /// The functions, loops and branches that hold a statement, each whole, innermost first.
  std::vector<Range> around(Range statement) const;
  /// The innermost function that holds it, or else the whole file.
  Range function_around(Range statement) const;
  /// What follows a statement in its own block.
  Range rest_of_block(Range statement) const;
  bool is_function(Range compound) const;
  bool is_loop(Range compound) const;
  /// The names of a function's parameters, without `self`.
  std::vector<std::string> parameters(Range function) const;

  /// For `x = value`, the token of the name and the value.
  struct Assignment {
    int name = 0;
    Range value;
  };
  std::optional<Assignment> assignment(Range statement) const;
  /// The value that a variable was last given before a statement, in its function or the file.
  std::optional<Range> value_before(Range statement, std::string_view name) const;
  /// The argument with this keyword, or else in this place, of the call that opens here.
  std::optional<Range> argument(int open, std::size_t place,
                                std::initializer_list<std::string_view> keywords) const;
  /// Whether it calls none of the job's own code, so that it may be written a second time.
  bool can_repeat(Range expression) const;
  /// Whether the token is this variable, or a string that fills it in.
  bool mentions(int token, std::string_view name) const;

  /// The white space before a token; empty if a comment stands there.
  std::string gap_before(int token) const;
  std::string indent_of(Range statement) const;
  /// Whether a statement before this one would run whenever this one does.
  bool can_precede(Range statement) const;
  /// Whether these statements are the whole body of an `if`, a loop or the like, without braces.
  bool is_whole_body(Range first, Range last) const;
  Edit insert_before(Range statement, const std::vector<std::string>& lines) const;
  Edit insert_after(Range statement, const std::vector<std::string>& lines) const;
  /// Leaves an empty statement where the language needs one.
  Edits delete_statements(const std::vector<Range>& deleted) const;
  /// Several deletions may together leave a block of Python empty. One of them then leaves `pass`.
  void fill_emptied_blocks(Edits& edits) const;
  /// Deletes `.call(...)` from its chain.
  Edit delete_call(const Span& call) const;

  /// What to write before a function of `pyspark.sql.functions`, such as "F.", or of Scala's
  /// `functions`. Adds the import to `edits` if the file lacks it.
  std::string functions_prefix(Edits& edits) const;

 private:
  std::size_t column_of(int token) const { return indent_of({token, token + 1}).size(); }
  /// The first token after this Python statement and all that is indented below it.
  int compound_end(Range statement) const;
  /// The last of the statements that follow `some[first]` without a gap, in its own block.
  std::size_t end_of_run(const std::vector<Range>& some, std::size_t first) const;
  bool may_be_result(Range statement) const;

  const Flow* flow_;
  int id_;
  Tokens tokens_;
};

}  // namespace afterglow::source
