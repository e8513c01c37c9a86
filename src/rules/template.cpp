#include "template.h"

#include <algorithm>
#include <array>

#include "afterglow/base/error.h"
#include "afterglow/base/text.h"

namespace afterglow::rules {
namespace {

constexpr std::size_t kProseWidth = 400;

const facts::Style* style_named(const Toml& value, std::string_view name) {
  if (const facts::Style* style = facts::find_style(name)) return style;
  std::vector<std::string> names;
  for (const facts::Style& style : facts::styles()) names.emplace_back(style.name);
  value.fail(fmt::format("there is no style '{}'; choose from {}", name, join(names, ", ")));
}

std::string_view prose_style(std::string_view column) {
  if (column.ends_with("_id")) return "raw";
  if (contains(column, "bytes")) return "bytes";
  if (column.ends_with("_ms")) return "duration";
  if (column.ends_with("share")) return "share";
  return column.ends_with("ratio") ? "times" : "number";
}

std::string show(const Template::Piece& piece, const facts::Value& value, Wording wording) {
  if (piece.style != nullptr) return piece.style->apply(value);
  // A line break from a log would let its text out of a comment or a sentence.
  if (const auto* text = std::get_if<std::string>(&value)) {
    return shorten(*text, wording == Wording::kProse ? kProseWidth : std::string::npos);
  }
  return wording == Wording::kProse ? facts::find_style(prose_style(piece.column))->apply(value)
                                    : facts::as_text(value);
}

/// What follows a count of one: " tasks wrote" becomes " task wrote". The nouns are listed, since a
/// verb may end in "s" too.
std::string in_singular(std::string text) {
  constexpr std::array<std::string_view, 18> kNouns = {
      "action", "bucket", "column", "connection", "core",     "executor",
      "file",   "folder", "job",    "join",       "operator", "partition",
      "row",    "slot",   "stage",  "table",      "task",     "thread"};
  for (const std::string_view noun : kNouns) {
    if (text.starts_with(fmt::format(" {}s", noun))) return text.erase(1 + noun.size(), 1);
  }
  return text;
}

}  // namespace

const facts::Value& NamedRow::operator[](std::string_view column) const {
  static const facts::Value null;
  const auto found = std::ranges::find(columns, column);
  return found == columns.end() ? null : cells[found - columns.begin()];
}

Template parse_template(const Toml* value) {
  if (value == nullptr) return {};
  Template parsed{std::string(trim(value->text())), {{}}, value->location()};
  for (std::string_view rest = parsed.source; !rest.empty();) {
    const bool doubled = rest.starts_with("{{") || rest.starts_with("}}");
    if (doubled || rest.front() != '{') {
      parsed.pieces.back().literal += rest.front();
      rest.remove_prefix(doubled ? 2 : 1);
      continue;
    }
    const std::size_t close = rest.find('}');
    if (close == std::string_view::npos || close == 1) {
      value->fail("'{' starts no placeholder; write '{{' for a brace");
    }
    const std::vector<std::string_view> parts = split(rest.substr(1, close - 1), ':');
    parsed.pieces.back().column = parts.front();
    if (parts.size() > 1) parsed.pieces.back().style = style_named(*value, parts.back());
    parsed.pieces.emplace_back();
    rest.remove_prefix(close + 1);
  }
  return parsed;
}

void check_template(const Template& text, const std::vector<std::string>& columns) {
  for (const Template::Piece& piece : text.pieces) {
    if (piece.column.empty() || std::ranges::find(columns, piece.column) != columns.end()) continue;
    throw Error("{}: the query has no column '{}'{}", text.location, piece.column,
                suggestion(piece.column, columns));
  }
}

Filled fill(const Template& text, const NamedRow& row, Wording wording) {
  Filled filled;
  bool after_one = false;
  for (const Template::Piece& piece : text.pieces) {
    // The dots of a value that was cut short also end its sentence.
    if (wording == Wording::kProse && piece.literal == "." && filled.text.ends_with("...") &&
        piece.column.empty()) {
      break;
    }
    filled.text += after_one ? in_singular(piece.literal) : piece.literal;
    if (piece.column.empty()) continue;
    const facts::Value& value = row[piece.column];
    filled.whole = filled.whole && !facts::is_null(value);
    const std::string shown = facts::is_null(value) ? "unknown" : show(piece, value, wording);
    filled.text += shown;
    after_one = wording == Wording::kProse && shown == "1" && prose_style(piece.column) == "number";
  }
  return filled;
}

std::string whole_or_nothing(const Template& text, const NamedRow& row) {
  Filled filled = fill(text, row, Wording::kProse);
  return filled.whole ? std::move(filled.text) : "";
}

}  // namespace afterglow::rules
