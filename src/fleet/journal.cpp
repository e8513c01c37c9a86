#include "journal.h"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <utility>

#include "afterglow/base/error.h"
#include "afterglow/base/text.h"

namespace afterglow::fleet {
namespace {

/// The line break comes first, to end whatever a kill left of the line before.
void add_journal_line(std::string& text, std::string_view record) {
  text.append("\n").append(stable_hash(record)).append(" ").append(record);
}

int close_stream(std::FILE* file) { return std::fclose(file); }

}  // namespace

bool read_journal(const std::filesystem::path& path, std::string_view format,
                  const std::function<void(std::string_view)>& take) {
  std::ifstream file(path, std::ios::binary);
  std::string line;
  if (!std::getline(file, line)) return false;
  if (line != format) {
    throw Error(
        "{}: this file was not written by this release of afterglow; choose another --output",
        path.string());
  }
  while (std::getline(file, line)) {
    const std::size_t space = line.find(' ');
    const std::string_view record = std::string_view(line).substr(space + 1);
    if (line.compare(0, space, stable_hash(record)) == 0) take(record);
  }
  return true;
}

void write_journal(const std::filesystem::path& path, std::string_view format,
                   const std::vector<std::string>& records) {
  std::string text(format);
  for (const std::string& record : records) add_journal_line(text, record);
  write_through(path.parent_path() / "draft", path, text);
}

Journal::Journal(std::filesystem::path path, std::string format,
                 const std::function<void(std::string_view)>& take)
    : path_(std::move(path)), format_(std::move(format)), file_(nullptr, close_stream) {
  if (!read_journal(path_, format_, take)) replace({});
}

void Journal::append(std::string_view record) {
  if (!file_) file_.reset(std::fopen(path_.c_str(), "ab"));
  std::string line;
  add_journal_line(line, record);
  if (!file_ || std::fwrite(line.data(), line.size(), 1, file_.get()) != 1 ||
      std::fflush(file_.get()) != 0) {
    throw Error("{}: cannot write: {}", path_.string(), std::strerror(errno));
  }
}

void Journal::replace(const std::vector<std::string>& records) {
  file_.reset();
  write_journal(path_, format_, records);
}

void write_through(const std::filesystem::path& draft, const std::filesystem::path& target,
                   std::string_view content) {
  std::ofstream file(draft, std::ios::binary);
  file << content;
  file.close();
  if (file.good() && std::rename(draft.c_str(), target.c_str()) == 0) return;
  const std::string cause = std::strerror(errno);
  std::remove(draft.c_str());
  throw Error("{}: cannot write: {}", target.string(), cause);
}

}  // namespace afterglow::fleet
