#include "afterglow/base/text.h"

#include <fmt/format.h>
#include <fnmatch.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>

namespace afterglow {
namespace {

bool is_white_space(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }

template <class Number>
std::optional<Number> parse_whole(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter != b[j - 1] ? 1 : 0);
      diagonal = row[j];
      row[j] = std::min({row[j] + 1, row[j - 1] + 1, replaced});
    }
  }
  return row.back();
}

/// The length of the control or text-direction character that the text starts with, or 0.
std::size_t control_length(std::string_view text) {
  const auto byte = [&](std::size_t i) {
    return i < text.size() ? static_cast<unsigned char>(text[i]) : 0;
  };
  if ((byte(0) < 0x20 && byte(0) != '\n') || byte(0) == 0x7F) return 1;
  if (byte(0) == 0xC2 && byte(1) >= 0x80 && byte(1) < 0xA0) return 2;
  const bool overrides = byte(1) == 0x80 && byte(2) >= 0xAA && byte(2) <= 0xAE;
  const bool isolates = byte(1) == 0x81 && byte(2) >= 0xA6 && byte(2) <= 0xA9;
  return byte(0) == 0xE2 && (overrides || isolates) ? 3 : 0;
}

bool is_unit(std::string_view word) {
  const std::string_view bare = word.substr(0, word.find_first_of(".,;:)"));
  return std::ranges::count(std::array<std::string_view, 10>{"ms", "s", "min", "h", "B", "M", "KiB",
                                                             "MiB", "GiB", "TiB"},
                            bare) > 0;
}

/// Takes a number off the end of a line, so that it can stay with its unit on the next.
std::string take_last_number(std::string& line) {
  const std::size_t space = line.rfind(' ');
  if (space == std::string::npos || line.back() < '0' || line.back() > '9') return "";
  std::string number = line.substr(space + 1);
  line.erase(space);
  return number;
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_white_space(text.front())) text.remove_prefix(1);
  if (text.empty()) return {};
  while (is_white_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string lowercase(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lowered;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t end; (end = text.find(separator)) != std::string_view::npos;) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string joined;
  for (const std::string& part : parts) {
    if (&part != parts.data()) joined += separator;
    joined += part;
  }
  return joined;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (std::size_t at; !from.empty() && (at = text.find(from)) != std::string_view::npos;) {
    replaced.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return replaced.append(text);
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  return parse_whole<std::int64_t>(text);
}

std::optional<double> parse_real(std::string_view text) {
  const std::optional<double> number = parse_whole<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

bool matches_glob(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

std::size_t text_width(std::string_view text) {
  return std::count_if(text.begin(), text.end(), starts_character);
}

std::string shorten(std::string_view text, std::size_t width) {
  constexpr std::string_view kEllipsis = "...";
  std::string line;
  line.reserve(std::min(text.size(), width));
  std::size_t characters = 0;
  std::size_t cut = 0;
  for (char byte : trim(text)) {
    if (is_white_space(byte)) {
      if (line.ends_with(' ')) continue;
      byte = ' ';
    }
    if (starts_character(byte)) {
      if (characters + kEllipsis.size() <= width) cut = line.size();
      if (++characters > width) return line.substr(0, cut).append(kEllipsis);
    }
    line += byte;
  }
  return line;
}

std::vector<std::string> wrap(std::string_view text, std::size_t width) {
  std::vector<std::string> lines;
  for (const std::string_view paragraph : split(text, '\n')) {
    lines.emplace_back();
    for (const std::string_view word : split(paragraph, ' ')) {
      if (word.empty()) continue;
      const std::size_t used = text_width(lines.back());
      if (used > 0 && used + 1 + text_width(word) > width) {
        lines.push_back(is_unit(word) ? take_last_number(lines.back()) : "");
      }
      if (!lines.back().empty()) lines.back() += ' ';
      lines.back() += word;
    }
  }
  return lines;
}

std::string printable(std::string_view text) {
  std::string shown;
  shown.reserve(text.size());
  while (!text.empty()) {
    const std::size_t length = control_length(text);
    if (length == 0) shown += text.front();
    for (const char byte : text.substr(0, length)) {
      shown += byte == '\t' ? " " : fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return shown;
}

std::string suggestion(std::string_view typed, const std::vector<std::string>& candidates) {
  const std::string lowered = lowercase(typed);
  const std::string* nearest = nullptr;
  std::size_t least = std::clamp<std::size_t>(typed.size() / 3, 2, 5) + 1;
  for (const std::string& candidate : candidates) {
    const std::string other = lowercase(candidate);
    std::size_t distance = edit_distance(lowered, other);
    if (typed.size() >= 4 && contains(other, lowered))
      distance = std::min<std::size_t>(distance, 2);
    if (distance < least && distance < typed.size()) {
      least = distance;
      nearest = &candidate;
    }
  }
  return nearest != nullptr ? fmt::format("; did you mean {}?", *nearest) : "";
}

std::string stable_hash(std::string_view text) {
  return fmt::format("{:012x}", XXH64(text.data(), text.size(), 0) >> 16);
}

}  // namespace afterglow
