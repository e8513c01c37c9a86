#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "afterglow/source/files.h"

namespace afterglow::source {

enum class TokenKind : std::uint8_t {
  kWord,
  kNumber,
  kString,
  kSymbol,
  kHint,      ///< `/*+ ... */`
  kTemplate,  ///< `{{ x }}`, `${x}` or `{x}` in SQL: text that is filled in later.
  kBreak,     ///< The end of a statement.
  kEnd,       ///< Outside the text.
};

struct Token {
  TokenKind kind = TokenKind::kEnd;
  std::string text;  ///< A string without its quotes. SQL's words are in lower case.
  std::size_t begin = 0;
  std::size_t end = 0;
  std::size_t content = 0;     ///< Where the text of a string starts.
  int partner = -1;            ///< Of a bracket.
  bool interpolated = false;   ///< f"..." or s"...".
  bool after_control = false;  ///< A `{% ... %}` stands before it.

  bool is(std::string_view spelling) const {
    return (kind == TokenKind::kWord || kind == TokenKind::kSymbol) && text == spelling;
  }
  bool is_any(std::initializer_list<std::string_view> spellings) const;
  bool is_word() const { return kind == TokenKind::kWord; }
};

/// Tokens from `begin` up to `end`.
struct Range {
  int begin = 0;
  int end = 0;

  int size() const { return end - begin; }
  bool holds(Range part) const { return begin <= part.begin && part.end <= end; }
  bool operator==(const Range&) const = default;
};

/// The tokens of SQL, Python or Scala, without comments. Any text gives some.
class Tokens {
 public:
  Tokens(std::string_view text, FileType language, std::size_t begin = 0);

  const Token& operator[](int at) const;
  Range all() const { return {0, static_cast<int>(tokens_.size())}; }
  /// The token after this one, or after the brackets that it opens.
  int next(int at) const { return std::max(at, (*this)[at].partner) + 1; }
  /// What stands between this bracket and its partner.
  Range inside(int open) const { return {open + 1, std::max(open + 1, (*this)[open].partner)}; }
  /// The range without the brackets around the whole of it, unless they hold a query.
  Range without_brackets(Range range) const;
  /// The first of these words or symbols outside brackets, or else the end of the range.
  int find(Range range, std::initializer_list<std::string_view> spellings) const;
  bool has(Range range, std::initializer_list<std::string_view> spellings) const {
    return find(range, spellings) < range.end;
  }
  /// The parts between separators that are outside brackets; no part is empty.
  std::vector<Range> split(Range range, std::initializer_list<std::string_view> separators) const;
  /// The same between the ends of statements.
  std::vector<Range> statements(Range range) const;

 private:
  std::vector<Token> tokens_;
};

bool is_word_letter(char letter);
bool is_identifier(std::string_view text);

/// The code in the braces of an f-string or of Scala's s"...", and the names after a bare `$`.
std::vector<std::string_view> filled_parts(const Token& string, FileType language);

/// The arguments in the brackets of a call. The commas of a lambda or a generator part none.
std::vector<Range> split_arguments(const Tokens& tokens, int open);

}  // namespace afterglow::source
