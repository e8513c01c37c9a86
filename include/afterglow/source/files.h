#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace afterglow::source {

enum class FileType : std::uint8_t { kSql, kPython, kScala, kShell, kProperties };

/// One file of the user's job.
struct File {
  std::filesystem::path path;  ///< As it can be opened.
  std::string name;            ///< Relative to the --source that holds it.
  std::string diff_name;       ///< Relative to Files::root.
  FileType type = FileType::kSql;
  std::string text;
  bool is_utf16 = false;  ///< Then `text` is not the file's own bytes.
  std::vector<std::size_t> line_starts;

  bool is_python_or_scala() const { return type == FileType::kPython || type == FileType::kScala; }
  /// Lines count from 1.
  int line_at(std::size_t offset) const;
  /// Where the line that holds this byte starts.
  std::size_t line_start(std::size_t offset) const { return line_starts[line_at(offset) - 1]; }
  /// With its line ending.
  std::string_view line(int number) const;
  std::string_view line_ending() const;
};

struct Files {
  std::filesystem::path root;  ///< The deepest folder that holds every --source.
  std::vector<File> all;
  std::vector<std::string> warnings;
};

/// Reads these files, and the code and settings in these folders. Throws Error for a path that is
/// missing or holds none.
Files read_files(const std::vector<std::string>& paths);

}  // namespace afterglow::source
