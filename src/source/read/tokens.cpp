#include "read/tokens.h"

#include <algorithm>
#include <utility>

#include "afterglow/base/text.h"
#include "afterglow/base/words.h"

namespace afterglow::source {
namespace {

class Lexer {
 public:
  Lexer(std::string_view text, FileType language, std::size_t begin)
      : text_(text), language_(language), at_(begin) {
    if (sees("\xEF\xBB\xBF")) at_ += 3;
  }

  std::vector<Token> read() && {
    while (at_ < text_.size()) {
      if (!skip_blank() && !skip_comment() && !(is_sql() && read_template())) read_token();
    }
    return std::move(tokens_);
  }

 private:
  bool is_sql() const { return language_ == FileType::kSql; }
  bool sees(std::string_view start) const { return text_.substr(at_).starts_with(start); }
  char ahead(std::size_t count) const {
    return at_ + count < text_.size() ? text_[at_ + count] : '\0';
  }
  std::size_t past(std::string_view closer) const {
    const std::size_t found = text_.find(closer, at_ + 1);
    return found == std::string_view::npos ? text_.size() : found + closer.size();
  }

  Token& take(TokenKind kind, std::size_t end) {
    tokens_.push_back({kind, std::string(text_.substr(at_, end - at_)), at_, end});
    tokens_.back().after_control = std::exchange(after_control_, false);
    at_ = end;
    return tokens_.back();
  }

  bool ends_statement() const {
    if (is_sql() || tokens_.empty() || tokens_.back().kind == TokenKind::kBreak) return false;
    if (language_ == FileType::kPython) return open_.empty();
    return (open_.empty() || tokens_[open_.back()].is("{")) &&
           !tokens_.back().is_any({"=", ".", ",", "+", "&&", "||"});
  }

  bool skip_blank() {
    if (sees("\n") && ends_statement()) {
      take(TokenKind::kBreak, at_ + 1);
    } else if (sees("\\\r\n")) {
      at_ += 3;
    } else if (sees("\\\n") || (is_sql() && (sees("\\n") || sees("\\t")))) {
      at_ += 2;
    } else if (static_cast<unsigned char>(ahead(0)) <= ' ') {
      ++at_;
    } else {
      return false;
    }
    return true;
  }

  bool skip_comment() {
    if (sees(is_sql() ? "--" : language_ == FileType::kPython ? "#" : "//")) {
      // Databricks writes this between the cells of a notebook.
      if (sees("-- COMMAND ---")) take(TokenKind::kBreak, at_);
      at_ = std::min(text_.find('\n', at_), text_.size());
    } else if (is_sql() && sees("/*+")) {
      take(TokenKind::kHint, past("*/"));
    } else if (language_ != FileType::kPython && sees("/*")) {
      int depth = 0;
      do {
        const int change = sees("/*") ? 1 : sees("*/") ? -1 : 0;
        depth += change;
        at_ += change != 0 ? 2 : 1;
      } while (depth > 0 && at_ < text_.size());
    } else {
      return false;
    }
    return true;
  }

  bool read_template() {
    if (sees("{#")) {
      at_ = past("#}");
    } else if (sees("{%")) {
      at_ = past("%}");
      after_control_ = true;
    } else if (sees("{") || sees("${")) {
      take(TokenKind::kTemplate, past(sees("{{") ? "}}" : "}"));
    } else if (sees("$") && is_word_letter(ahead(1))) {
      take(TokenKind::kTemplate, word_end(at_ + 1));
    } else {
      return false;
    }
    return true;
  }

  std::size_t word_end(std::size_t from) const {
    while (from < text_.size() && is_word_letter(text_[from])) ++from;
    return from;
  }

  void read_string(std::size_t quote_at) {
    const std::string prefix = lowercase(text_.substr(at_, quote_at - at_));
    const std::string triple(3, text_[quote_at]);
    const bool is_long = !is_sql() && text_.substr(quote_at).starts_with(triple);
    const std::string closer = is_long ? triple : triple.substr(2);
    const bool escapes = closer != "`" && !(is_long && language_ == FileType::kScala);
    const std::size_t content = quote_at + closer.size();
    std::size_t end = content;
    while (end < text_.size() && !text_.substr(end).starts_with(closer) &&
           (is_long || is_sql() || text_[end] != '\n')) {
      end += escapes && text_[end] == '\\' ? 2 : 1;
    }
    end = std::min(end, text_.size());
    Token& token = take(closer == "`" ? TokenKind::kWord : TokenKind::kString,
                        std::min(end + closer.size(), text_.size()));
    token.text = text_.substr(content, end - content);
    if (token.is_word() && is_sql()) token.text = lowercase(token.text);
    token.content = content;
    token.interpolated = contains(prefix, "f") || prefix == "s";
  }

  bool opens_string(std::size_t at) const {
    const char letter = at < text_.size() ? text_[at] : '\0';
    if (letter != '\'' || language_ != FileType::kScala) return contains("\"'`", {&letter, 1});
    // In Scala, 'name is a column.
    const std::string_view rest = text_.substr(at);
    return rest.size() > 2 && (rest[1] == '\\' || rest[2] == '\'');
  }

  void read_symbol() {
    std::size_t size = 1;
    for (const std::string_view symbol :
         {"===", "=!=", "<=>", "==", "!=", "<>", "<=", ">=", "&&", "||", "=>", "->", "+="}) {
      if (size == 1 && sees(symbol)) size = symbol.size();
    }
    // A Scala chain may go on in the next line.
    if (sees(".") && language_ == FileType::kScala && !tokens_.empty() &&
        tokens_.back().kind == TokenKind::kBreak) {
      tokens_.pop_back();
    }
    const int index = static_cast<int>(tokens_.size());
    Token& token = take(sees(";") ? TokenKind::kBreak : TokenKind::kSymbol, at_ + size);
    if (token.is_any({"(", "[", "{"})) open_.push_back(index);
    if (token.is_any({")", "]", "}"}) && !open_.empty()) {
      token.partner = open_.back();
      tokens_[open_.back()].partner = index;
      open_.pop_back();
    }
  }

  void read_token() {
    std::size_t end = word_end(at_);
    if (opens_string(end) && (end == at_ || (!is_sql() && end - at_ <= 2 && text_[end] != '`' &&
                                             !sees("in") && !sees("or") && !sees("if")))) {
      read_string(end);
    } else if (end == at_) {
      read_symbol();
    } else if (words::is_digit(ahead(0))) {
      if (end + 1 < text_.size() && text_[end] == '.' && words::is_digit(text_[end + 1])) {
        end = word_end(end + 1);
      }
      // The sign of an exponent, as in 1e-6.
      const bool has_sign = end + 1 < text_.size() && (text_[end] == '-' || text_[end] == '+');
      if (has_sign && parse_real(text_.substr(at_, word_end(end + 1) - at_)))
        end = word_end(end + 1);
      take(TokenKind::kNumber, end);
    } else {
      Token& word = take(TokenKind::kWord, end);
      if (is_sql()) word.text = lowercase(word.text);
    }
  }

  std::string_view text_;
  FileType language_;
  std::size_t at_;
  bool after_control_ = false;
  std::vector<Token> tokens_;
  std::vector<int> open_;
};

}  // namespace

bool is_word_letter(char letter) {
  return words::is_alphanumeric(letter) || letter == '_' ||
         static_cast<unsigned char>(letter) >= 0x80;
}

bool is_identifier(std::string_view text) { return words::consists_of(text, is_word_letter); }

bool Token::is_any(std::initializer_list<std::string_view> spellings) const {
  return std::ranges::any_of(spellings, [&](std::string_view spelling) { return is(spelling); });
}

Tokens::Tokens(std::string_view text, FileType language, std::size_t begin)
    : tokens_(Lexer(text, language, begin).read()) {}

const Token& Tokens::operator[](int at) const {
  static const Token outside;
  return at >= 0 && at < std::ssize(tokens_) ? tokens_[at] : outside;
}

Range Tokens::without_brackets(Range range) const {
  while (range.size() > 2 && (*this)[range.begin].is("(") && next(range.begin) == range.end &&
         !(*this)[range.begin + 1].is_any({"select", "with"})) {
    range = inside(range.begin);
  }
  return range;
}

int Tokens::find(Range range, std::initializer_list<std::string_view> spellings) const {
  for (int at = range.begin; at < range.end; at = next(at)) {
    if ((*this)[at].is_any(spellings) && !(*this)[at - 1].is(".")) return at;
  }
  return range.end;
}

std::vector<Range> Tokens::split(Range range,
                                 std::initializer_list<std::string_view> separators) const {
  std::vector<Range> parts;
  while (range.size() > 0) {
    const int end = find(range, separators);
    if (end > range.begin) parts.push_back({range.begin, end});
    range.begin = end + 1;
  }
  return parts;
}

std::vector<Range> Tokens::statements(Range range) const {
  std::vector<Range> parts;
  for (int begin = range.begin, end = begin; begin < range.end; begin = ++end) {
    while (end < range.end && (*this)[end].kind != TokenKind::kBreak) end = next(end);
    if (end > begin) parts.push_back({begin, std::min(end, range.end)});
  }
  return parts;
}

std::vector<std::string_view> filled_parts(const Token& string, FileType language) {
  std::vector<std::string_view> parts;
  const std::string_view text = string.text;
  const bool python = language == FileType::kPython;
  for (std::size_t at = 0; string.interpolated && at + 1 < text.size(); ++at) {
    if (text[at] != (python ? '{' : '$')) continue;
    if (text[at + 1] == text[at]) {
      ++at;
      continue;
    }
    const bool braced = python || text[at + 1] == '{';
    const std::size_t begin = at + (braced && !python ? 2 : 1);
    std::size_t end = begin;
    while (end < text.size() && (braced ? text[end] != '}' : is_word_letter(text[end]))) ++end;
    parts.push_back(text.substr(begin, end - begin));
    at = braced ? end : end - 1;
  }
  return parts;
}

std::vector<Range> split_arguments(const Tokens& tokens, int open) {
  const Range all = tokens.inside(open);
  if (tokens.has(all, {"for"})) return {all};
  std::vector<Range> arguments;
  for (const Range part : tokens.split(all, {","})) {
    const Range last = arguments.empty() ? Range() : arguments.back();
    if (tokens.has(last, {"lambda"}) && tokens.find(last, {":"}) == last.end) {
      arguments.back().end = part.end;
    } else {
      arguments.push_back(part);
    }
  }
  return arguments;
}

}  // namespace afterglow::source
