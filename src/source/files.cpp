#include "afterglow/source/files.h"

#include <algorithm>
#include <optional>
#include <set>

#include "afterglow/base/error.h"
#include "afterglow/base/files.h"
#include "afterglow/base/text.h"
#include "afterglow/base/words.h"

namespace afterglow::source {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestFile = std::size_t{2} << 20;
constexpr std::size_t kMostFiles = 20000;

std::optional<FileType> type_of_file(const fs::path& path) {
  const std::string extension = lowercase(path.extension().string());
  if (extension == ".sql" || extension == ".hql") return FileType::kSql;
  if (extension == ".py") return FileType::kPython;
  if (extension == ".scala" || extension == ".sc") return FileType::kScala;
  if (extension == ".sh" || extension == ".bash") return FileType::kShell;
  if (extension == ".conf" || extension == ".properties") return FileType::kProperties;
  return std::nullopt;
}

/// Hidden folders, installed packages, and the copies that dbt and sbt generate.
bool holds_no_own_code(const fs::path& folder) {
  const std::string name = folder.filename();
  const auto beside = [&](const char* file) { return fs::exists(folder.parent_path() / file); };
  return name.starts_with('.') || fs::exists(folder / "pyvenv.cfg") ||
         words::is_one_of(name, {"node_modules", "site-packages", "dbt_packages"}) ||
         (name == "target" && (beside("dbt_project.yml") || beside("build.sbt")));
}

std::vector<fs::path> code_files_in(const fs::path& folder) {
  std::vector<fs::path> found;
  for (fs::recursive_directory_iterator it(folder, fs::directory_options::skip_permission_denied),
       end;
       it != end; ++it) {
    std::error_code unknown;
    // A link may lead out of the folder, and git applies no diff through one.
    if (it->is_symlink(unknown)) continue;
    if (it->is_directory(unknown) && holds_no_own_code(it->path())) it.disable_recursion_pending();
    if (it->is_regular_file(unknown) && type_of_file(it->path())) found.push_back(it->path());
    if (found.size() > kMostFiles) {
      throw Error(
          "{}: this folder has more than {} source files; give --source the job's own folder",
          folder.string(), kMostFiles);
    }
  }
  std::ranges::sort(found);
  return found;
}

File read_source_file(const fs::path& path, std::string name) {
  File file{.path = path.lexically_normal(),
            .name = std::move(name),
            .type = type_of_file(path).value_or(FileType::kSql),
            .text = read_file(path, kLargestFile),
            .line_starts = {0}};
  file.is_utf16 = file.text.size() != fs::file_size(path);
  for (std::size_t i = 0; i + 1 < file.text.size(); ++i) {
    if (file.text[i] == '\n') file.line_starts.push_back(i + 1);
  }
  return file;
}

fs::path common_folder(const fs::path& a, const fs::path& b) {
  fs::path common;
  for (auto x = a.begin(), y = b.begin(); x != a.end() && y != b.end() && *x == *y; ++x, ++y) {
    common /= *x;
  }
  return common;
}

}  // namespace

int File::line_at(std::size_t offset) const {
  return static_cast<int>(std::ranges::upper_bound(line_starts, offset) - line_starts.begin());
}

std::string_view File::line(int number) const {
  if (number < 1 || number > std::ssize(line_starts)) return "";
  const std::size_t end = number < std::ssize(line_starts) ? line_starts[number] : text.size();
  return std::string_view(text).substr(line_starts[number - 1], end - line_starts[number - 1]);
}

std::string_view File::line_ending() const { return line(1).ends_with("\r\n") ? "\r\n" : "\n"; }

Files read_files(const std::vector<std::string>& paths) {
  Files files;
  std::set<fs::path> seen;
  for (const std::string& given : paths) {
    std::error_code error;
    const fs::path real = fs::canonical(given, error);
    if (error) throw Error("{}: {}", given, error.message());
    const bool folder = fs::is_directory(real);
    const std::vector<fs::path> found =
        folder ? code_files_in(given) : std::vector<fs::path>{given};
    if (found.empty() || !type_of_file(found.front())) {
      throw Error("{}: --source takes .sql, .py, .scala, .sh and .conf files, or a folder of them",
                  given);
    }
    const fs::path base = folder ? real : real.parent_path();
    files.root = files.root.empty() ? base : common_folder(files.root, base);
    for (const fs::path& path : found) {
      const fs::path own = fs::canonical(path);
      if (!seen.insert(own).second) continue;
      try {
        files.all.push_back(read_source_file(path, own.lexically_relative(base)));
      } catch (const Error& unreadable) {
        if (!folder) throw;
        files.warnings.push_back(fmt::format("{}; this file was skipped", unreadable.what()));
      }
    }
  }
  for (File& file : files.all) {
    file.diff_name = fs::canonical(file.path).lexically_relative(files.root);
  }
  return files;
}

}  // namespace afterglow::source
