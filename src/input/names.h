#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace afterglow::input {

/// Whether a file or folder is one that Hadoop, macOS, Windows or an object store leaves behind.
bool is_stray_file(std::string_view name);

/// What a file's name says about its place in a log of several files.
struct PartName {
  enum class Layout : std::uint8_t { kRolling, kDatabricks };

  Layout layout = Layout::kRolling;
  std::string application;  ///< Empty for Databricks.
  std::int64_t order = 0;   ///< A rolling part's number, or the digits of a Databricks date.
  bool compacted = false;
  bool marker = false;  ///< Holds no events: the status file, or an unfinished compaction.
};

/// Nothing for any other name.
std::optional<PartName> parse_part_name(std::string_view name);

}  // namespace afterglow::input
