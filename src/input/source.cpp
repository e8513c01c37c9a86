#include "afterglow/input/source.h"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <set>
#include <utility>

#include "afterglow/base/error.h"
#include "afterglow/base/text.h"
#include "archive_reader.h"
#include "content.h"
#include "grouping.h"
#include "names.h"
#include "storage.h"

namespace afterglow::input {
namespace {

namespace fs = std::filesystem;

File file_on_disk(const fs::path& path, const Recall& recall) {
  File file;
  file.name = path.string();
  std::error_code error;
  file.modified = fs::last_write_time(path, error).time_since_epoch().count();
  const std::uintmax_t size = error ? 0 : fs::file_size(path, error);
  if (error) {
    file.problem = error.message();
  } else {
    file.size = size;
    if (!recall || !recall(file)) recognise(file);
  }
  return file;
}

class Finder {
 public:
  explicit Finder(Recall recall = {}) : recall_(std::move(recall)) {}

  void add_file(File file) {
    if (file.content == Content::kArchive) {
      add_archive(file);
    } else {
      sources_.push_back(single_source(std::move(file)));
    }
  }

  /// Links to folders are followed, unless they lead to a folder that was already seen.
  void add_folder(const fs::path& folder) {
    std::error_code error;
    if (!seen_.insert(fs::canonical(folder, error)).second && !error) return;
    std::vector<fs::path> paths;
    for (fs::directory_iterator it(folder, error), end; !error && it != end; it.increment(error)) {
      if (!is_stray_file(it->path().filename().string())) paths.push_back(it->path());
    }
    if (error) {
      sources_.push_back(unreadable_source(folder.string(), error.message()));
    } else if (paths.empty() && folder.filename().string().starts_with("eventlog_v2_")) {
      sources_.push_back(
          unreadable_source(folder.string(), "the rolling log has no events_* file"));
    }
    std::ranges::sort(paths);
    add_entries(paths);
  }

  std::vector<Source> take() {
    std::ranges::stable_sort(sources_, {}, &Source::name);
    return std::move(sources_);
  }

 private:
  void add_entries(const std::vector<fs::path>& paths) {
    std::vector<File> files;
    for (const fs::path& path : paths) {
      std::error_code error;
      const fs::file_status status = fs::status(path, error);
      if (fs::is_directory(status)) {
        add_folder(path);
      } else if (!fs::is_other(status)) {
        File file = file_on_disk(path, recall_);
        if (file.content == Content::kArchive) {
          add_archive(file);
        } else {
          files.push_back(std::move(file));
        }
      }
    }
    std::ranges::move(group_files(std::move(files)), std::back_inserter(sources_));
  }

  void add_archive(const File& archive) {
    try {
      Members members = extract(archive, spool_);
      const std::string damage = fmt::format("the archive is damaged ({})", members.damage);
      if (members.files.empty()) {
        throw Error("{}", members.damage.empty() ? "the archive contains no file" : damage);
      }
      for (Source& source : group_files(std::move(members.files))) {
        if (!members.damage.empty()) {
          source.missing.push_back(damage + ", so parts or attempts may be missing");
          if (!source.problem.empty()) source.problem = damage;
        }
        sources_.push_back(std::move(source));
      }
    } catch (const Error& error) {
      sources_.push_back(unreadable_source(archive.name, error.what()));
    }
  }

  Recall recall_;
  Spool spool_;
  std::set<fs::path> seen_;
  std::vector<Source> sources_;
};

std::string without_last_slashes(std::string path) {
  while (path.size() > 1 && path.back() == '/') path.pop_back();
  return path;
}

}  // namespace

std::uint64_t Source::size() const {
  std::uint64_t total = 0;
  for (const File& part : parts) total += part.size;
  return total;
}

std::vector<Source> find_sources(const std::string& path, const Recall& recall) {
  std::error_code error;
  const fs::file_status status = path == "-" ? fs::file_status() : fs::status(path, error);
  if (error && contains(path, "://")) {
    throw Error(
        "{}: only local files are read; copy the log to this machine, or pipe it in and give - as "
        "the path",
        path);
  }
  if (error) throw Error("{}: {}", path, error.message());
  Finder finder(recall);
  if (fs::is_directory(status)) {
    finder.add_folder(without_last_slashes(path));
  } else if (fs::is_regular_file(status)) {
    finder.add_file(file_on_disk(path, recall));
  } else {
    try {
      File pipe = open_pipe(path);
      recognise(pipe);
      finder.add_file(std::move(pipe));
    } catch (const Error& failure) {
      return {unreadable_source(path, failure.what())};
    }
  }
  return finder.take();
}

File identify(const std::string& path) { return file_on_disk(path, {}); }

std::vector<Source> find_sources_in(std::string name, std::string bytes) {
  File file;
  file.name = std::move(name);
  file.size = bytes.size();
  file.head = std::make_shared<std::string>(std::move(bytes));
  recognise(file);
  Finder finder;
  finder.add_file(std::move(file));
  return finder.take();
}

}  // namespace afterglow::input
