#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "afterglow/base/text.h"

namespace afterglow::facts {

inline bool contains_any(std::string_view text, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](auto phrase) { return contains(text, phrase); });
}

/// What follows the first `opening`, up to any of the `closing` characters; empty if it is absent.
inline std::string_view text_after(std::string_view text, std::string_view opening,
                                   std::string_view closing) {
  const std::size_t at = text.find(opening);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + opening.size());
  return text.substr(0, text.find_first_of(closing));
}

/// The last part of a path.
inline std::string_view without_folders(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace afterglow::facts
