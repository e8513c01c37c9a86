#include "secrets/scanner.h"
#include "secrets/value_ends.h"

namespace afterglow::secrets {

using namespace words;

namespace {

bool is_type_name(std::string_view word) {
  static const WordSet types(
      "string int integer bigint long smallint tinyint double float decimal boolean binary date "
      "timestamp timestamp_ntz array map struct varchar char variant void str");
  return types.has(lowercase(word.substr(0, word.find_first_of("<(>,"))));
}

/// "nation_keys.n_nationkey"
bool is_qualified_column(std::string_view value) {
  const std::size_t dot = value.rfind('.');
  return dot != value.npos && contains(lowercase(value.substr(dot)), "key");
}

bool ends_with_connective(std::string_view text) {
  const std::string spaced = " " + lowercase(text);
  return spaced.ends_with(" and ") || spaced.ends_with(" on ") || spaced.ends_with(" where ");
}

}  // namespace

Strength Scanner::key_strength() const {
  const std::string_view key = word();
  const char lead = at(start_ - 1);
  // "API key" and "Access Key ID" are keys too.
  const std::size_t more =
      lead == ' ' && key.size() <= 3 && (at(end_) == ':' || from(end_).starts_with(" = "))
          ? last(16).size()
          : 0;
  const Strength strength = strength_of(text_.substr(start_ - more, more + key.size()));
  if (strength >= Strength::kWeak) return strength;
  const bool parameter = at(end_) == '=' && (lead == '?' || lead == '&');
  if (parameter && (key == "key" || key == "code")) return Strength::kWeak;
  if (strength == Strength::kGeneric) {
    const bool variable = at(end_) == '=' && lead != '/' && key.ends_with("_KEY");
    return variable || key.starts_with('-') ? Strength::kWeak : strength;
  }
  const bool assigned = at(end_) == '=' && key.size() > 8 && lead != '/';
  const bool setting = key.size() > 12 && contains(key, "fs.azure.");
  return (assigned || setting) && mentions_credential(key) ? Strength::kWeak : Strength::kNone;
}

void Scanner::read_pair() {
  const Strength strength = key_strength();
  if (strength == Strength::kNone) return;
  if (read_encoded_pair()) return;
  const bool quoted_key = after_quote(text_, end_) > end_;
  std::size_t sign = after_quote(text_, end_);
  if (quoted_key && at(sign) == ']') ++sign;
  sign = skip(sign, " \t\r\n");
  std::size_t length = 0;
  for (const std::string_view known : {"=", ":", "=>", "->", ":=", "== ", "%3D", "%3d"}) {
    if (from(sign).starts_with(known)) length = known.size();
  }
  const std::optional<Secret> value = length > 0 ? assigned_value(strength, sign, length)
                                                 : adjacent_value(strength, sign, quoted_key);
  if (!value) return;
  if (strength == Strength::kGeneric) {
    // One line of a query, as a diff shows it, does not start like SQL. Prose has "and" and "on"
    // too, so the value must be a qualified column.
    const bool is_term = from(sign).starts_with("= ") && !is_quote(at(value->start - 1)) &&
                         ends_with_connective(last(7)) && is_qualified_column(text_of(*value));
    const bool column = at(start_ - 1) == '/' ||
                        (!quoted_key && (syntax_ == Syntax::kPlan || is_term || is_sql_code()));
    if (column || text_of(*value).size() < 16 || !is_distinctive(text_of(*value)) ||
        text_of(*value).find_first_of(" :#") != text_.npos)
      return;
  }
  add(value);
}

bool Scanner::read_encoded_pair() {
  for (const std::string_view quote : {"&quot;", "&#34;", "%22", "\\u0022"}) {
    if (!from(end_).starts_with(quote)) continue;
    const std::string_view rest = from(end_ + quote.size()).substr(0, 4096);
    const std::size_t open = rest.find(quote);
    if (open > 6) return true;
    const std::size_t start = open + quote.size();
    const std::size_t offset = end_ + quote.size();
    add(Secret{offset + start, offset + std::min(rest.find(quote, start), rest.size())});
    return true;
  }
  return false;
}

std::optional<Secret> Scanner::value_in_sentence(Strength strength, std::size_t place) {
  if (syntax_ == Syntax::kPlan || strength < Strength::kWeak) return std::nullopt;
  if (from(place).starts_with("is ")) place += 3;
  const Secret value = value_at(place);
  const std::string_view text = text_of(value);
  const bool random = is_distinctive(text) && !holds_attribute(text) && !contains(text, "://") &&
                      (strength == Strength::kStrong || text.size() >= 16);
  return random && !is_sql_code() ? std::optional(value) : std::nullopt;
}

std::optional<Secret> Scanner::adjacent_value(Strength strength, std::size_t place,
                                              bool quoted_key) {
  const bool element = at(end_) == '>' && at(start_ - 1) == '<';
  if (element || from(end_).starts_with("</name>")) {
    const std::size_t tag = element ? end_ : skip(end_ + 7, " \t\r\n") + 6;
    const std::size_t length = from(tag).substr(0, 4096).find("</");
    if (at(tag) != '>' || length == text_.npos) return std::nullopt;
    return Secret{tag + 1, tag + length};
  }
  if (quoted_key && at(place) == ',') {
    const std::string earlier = lowercase(last(10));
    if (contains(earlier, "in (") || contains(earlier, "select(")) return std::nullopt;
    place = skip(place + 1, " \t\r\n");
    // {"name": "password", "value": "x"}
    const std::size_t name = after_quote(text_, place);
    const std::size_t colon = skip(after_quote(text_, word_end(name)));
    if (name > place && colon > word_end(name) && at(colon) == ':') {
      if (lowercase(text_.substr(name, word_end(name) - name)) != "value") return std::nullopt;
      place = skip(colon + 1);
    }
    return quoted_value(text_, place, syntax_);
  }
  if (place == after_quote(text_, end_) || at(place) == '`') return std::nullopt;
  if (word().starts_with("--") && at(place) != '-') return value_at(place);
  const bool opens = after_quote(text_, place) > place && at(after_quote(text_, place)) != ' ';
  if (opens) return quoted_value(text_, place, syntax_);
  return at(end_) == ' ' && is_alphanumeric(at(place)) ? value_in_sentence(strength, place)
                                                       : std::nullopt;
}

std::optional<Secret> Scanner::assigned_value(Strength strength, std::size_t sign,
                                              std::size_t length) {
  std::size_t place = skip(sign + length);
  if (is_quote(at(skip(place, " \t\r\n")))) place = skip(place, " \t\r\n");
  const bool tight = sign == end_ && place == sign + length && at(sign) != ':';
  if (at(place) == '(' && is_quote(at(place + 1))) {
    read_login_call(place + 1);
    return std::nullopt;
  }
  // Code may declare a type, and Python marks some strings with a letter.
  const std::size_t type_end = word_end(place);
  if (from(type_end).starts_with(" = ") && is_type_name(text_.substr(place, type_end - place)))
    place = type_end + 3;
  if (contains("bfru", from(place).substr(0, 1)) && is_quote(at(place + 1))) ++place;
  if (after_quote(text_, place) > place) {
    const bool closes = starts_with_any(from(after_quote(text_, place)), {" +", " |", ", ", ") "});
    return closes && tight ? std::nullopt : quoted_value(text_, place, syntax_);
  }
  const std::string key = lowercase(word());
  // A scheme such as Basic comes first.
  const std::string_view scheme = text_.substr(place, word_end(place) - place);
  if (key.ends_with("authorization") && at(word_end(place)) == ' ' &&
      consists_of(scheme, is_letter)) {
    const Secret value = value_at(skip(word_end(place)));
    if (!is_plain_word(text_of(value))) return value;
  }
  if (key.ends_with("cookie") && !tight && syntax_ == Syntax::kProse &&
      at(word_end(place)) == '=') {
    return Secret{place, std::min(text_.find_first_of("\n'\"", place), text_.size())};
  }
  const char lead = at(sign) == '%' ? '%' : lead_of_key();
  const Secret value = bare_value(text_, place, lead, syntax_);
  if (lead == '/' && strength != Strength::kStrong) return std::nullopt;  // A partition.
  if (value.end == value.start || is_code_or_sentence(strength, value, tight, at(sign)))
    return std::nullopt;
  return value;
}

char Scanner::lead_of_key() const {
  const char lead = at(start_ - 1);
  if (lead != '/') return lead;
  const std::string_view earlier = last(300);
  return contains(earlier.substr(earlier.find_last_of(" \n") + 1), "jdbc:") ? ' ' : lead;
}

bool Scanner::is_code_or_sentence(Strength strength, Secret secret, bool tight, char sign) {
  const std::string_view value = text_of(secret);
  const std::string_view first = text_.substr(secret.start, word_end(secret.start) - secret.start);
  const bool in_code = syntax_ == Syntax::kPlan ? !tight && sign == '=' : is_sql_code();
  if (in_code && sign == '=') {
    // What a key is compared with is a column, a call or a small number.
    const std::string_view name = first.substr(first.rfind('.') + 1);
    const bool alone = first.size() == value.size() || at(secret.start + first.size()) == '(';
    if (holds_attribute(value) || value.size() < 4) return true;
    if (alone && (std::ranges::none_of(name, is_digit) || strength_of(name) != Strength::kNone))
      return true;
  }
  if (tight) return false;
  if (sign == ':' && is_type_name(value)) return true;
  if (sign == ':' && secret.start == end_ + 1 &&
      (syntax_ == Syntax::kPlan || is_plain_word(value)) && strength != Strength::kStrong)
    return true;
  // The message of an error must stay whole, for its cause to be known.
  if (first.ends_with("Exception") || first.ends_with("Error") || word().ends_with("InvalidToken"))
    return true;
  static const WordSet openings("a an the no not is was must cannot could unable failed invalid");
  const std::size_t next = secret.end + 1;
  return sign == ':' && is_plain_word(value) && at(secret.end) == ' ' && is_letter(at(next)) &&
         (strength != Strength::kStrong || openings.has(lowercase(value)));
}

}  // namespace afterglow::secrets
