#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "afterglow/fix/script.h"

namespace afterglow::fix {

std::optional<std::string> print_pyspark(const Script& script);
std::optional<std::string> print_scala(const Script& script);
std::optional<std::string> print_sql(const Script& script);

/// How the rows of a copied table are spread and sorted before they are written.
struct Layout {
  int tasks = 0;
  std::vector<std::string> keys;
  bool by_range = false;
  std::vector<std::string> order;
};
Layout layout_of(const CopyTable& copy);

/// Each line of the comments after `mark`. No text from a log can end one early.
std::string comment_lines(const std::vector<std::string>& comments, std::string_view mark);

}  // namespace afterglow::fix
