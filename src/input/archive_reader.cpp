#include "archive_reader.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <memory>
#include <utility>

#include "afterglow/base/error.h"
#include "afterglow/base/text.h"
#include "afterglow/input/limits.h"
#include "content.h"
#include "names.h"

namespace afterglow::input {
namespace {

constexpr std::size_t kCopyBytes = 256 << 10;

/// libarchive over one of our files.
class ArchiveReader {
 public:
  explicit ArchiveReader(const File& file) : file_(opened(file)), stream_(open_content(file_)) {
    archive_read_support_format_zip(handle_.get());
    archive_read_support_format_tar(handle_.get());
    archive_read_set_callback_data(handle_.get(), this);
    archive_read_set_read_callback(handle_.get(), &ArchiveReader::on_read);
    // With seeking, a zip is listed from its central directory; a cut one is read from the front.
    if (file.codecs == 0) archive_read_set_seek_callback(handle_.get(), &ArchiveReader::on_seek);
    failed_ = !check(archive_read_open1(handle_.get()));
  }

  /// Null at the end, or where the damage leaves no way on.
  archive_entry* next() {
    archive_entry* entry = nullptr;
    if (failed_) return nullptr;
    given_ = 0;
    const int status = archive_read_next_header(handle_.get(), &entry);
    return status != ARCHIVE_EOF && check(status) ? entry : nullptr;
  }

  /// The next bytes of the member; empty at its end.
  std::string_view read() {
    // Not archive_read_data(), which drops the bytes that come just before damage.
    while (block_.empty()) {
      const void* bytes = nullptr;
      std::size_t size = 0;
      const int status = archive_read_data_block(handle_.get(), &bytes, &size, &block_start_);
      if (status != ARCHIVE_OK) {
        if (status != ARCHIVE_EOF) check(ARCHIVE_FAILED);
        failed_ = status == ARCHIVE_FATAL;
        return {};
      }
      block_ = {static_cast<const char*>(bytes), size};
    }
    // A sparse member has holes between its blocks.
    const std::string_view bytes = block_start_ > given_
                                       ? std::string_view(zeros_).substr(0, block_start_ - given_)
                                       : std::exchange(block_, {});
    given_ += std::ssize(bytes);
    return bytes;
  }

  std::string damage() const { return damage_.empty() ? stream_->damage() : damage_; }

 private:
  bool check(int status) {
    if (thrown_) std::rethrow_exception(thrown_);
    if (status >= ARCHIVE_WARN) return true;
    const char* reason = archive_error_string(handle_.get());
    if (damage_.empty()) damage_ = shorten(reason != nullptr ? reason : "it cannot be read", 100);
    return false;
  }

  /// No exception may pass through libarchive.
  template <class Action>
  static la_int64_t guarded(void* data, Action action) {
    auto& self = *static_cast<ArchiveReader*>(data);
    try {
      return action(self);
    } catch (...) {
      self.thrown_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  static la_ssize_t on_read(archive* /*handle*/, void* data, const void** bytes) {
    return guarded(data, [&](ArchiveReader& self) {
      *bytes = self.stored_.data();
      const la_int64_t count = self.stream_->read(self.stored_.data(), self.stored_.size());
      self.position_ += count;
      return count;
    });
  }

  static la_int64_t on_seek(archive* /*handle*/, void* data, la_int64_t offset, int whence) {
    return guarded(data, [&](ArchiveReader& self) {
      const la_int64_t size = self.file_.size;
      const la_int64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? self.position_ : size;
      self.position_ = base + std::clamp(offset, -base, size - base);
      self.stream_ = open_stored(self.file_, self.position_);
      return self.position_;
    });
  }

  File file_;
  std::unique_ptr<Stream> stream_;
  la_int64_t position_ = 0;
  std::string stored_ = std::string(kCopyBytes, '\0');
  const std::string zeros_ = std::string(4096, '\0');
  std::string_view block_;  ///< What libarchive gave of the member, and read() has not.
  la_int64_t block_start_ = 0;
  la_int64_t given_ = 0;
  std::exception_ptr thrown_;
  std::string damage_;
  bool failed_ = false;
  std::unique_ptr<archive, int (*)(archive*)> handle_ = {archive_read_new(), archive_read_free};
};

/// A member's path without "./" steps, or "" for a stray file.
std::string member_path(archive_entry* entry) {
  const char* path = archive_entry_pathname(entry);
  if (path == nullptr) path = archive_entry_pathname_utf8(entry);
  const std::string spelled = replace_all(path != nullptr ? path : "unnamed", "\\", "/");
  std::string result;
  for (const std::string_view step : split(spelled, '/')) {
    if (step.empty() || step == "." || step == "..") continue;
    if (is_stray_file(step)) return {};
    result.append("/").append(step);
  }
  return result;
}

class Extraction {
 public:
  Extraction(const File& outermost, Spool& spool)
      : spool_(spool), spool_start_(spool.size()), stored_(outermost.size) {}

  void add_members(const File& file, int depth) {
    if (depth > kMaxNesting) {
      throw Error("its archives are nested more than {} deep, which is the limit", kMaxNesting);
    }
    ArchiveReader reader(file);
    while (archive_entry* entry = reader.next()) {
      if (++count_ > kMaxMembers) {
        throw Error("it has more than {} members, which is the limit", kMaxMembers);
      }
      const std::string path = member_path(entry);
      if (archive_entry_filetype(entry) != AE_IFREG || path.empty()) continue;
      if (archive_entry_is_encrypted(entry) != 0) throw Error("it is encrypted; unpack it first");
      File member = copy(reader, file.name + path);
      member.modified = file.modified;
      recognise(member);
      if (member.content == Content::kArchive) {
        add_members(member, depth + 1);
      } else {
        members_.files.push_back(std::move(member));
      }
    }
    if (members_.damage.empty()) members_.damage = reader.damage();
  }

  Members take() { return std::move(members_); }

 private:
  File copy(ArchiveReader& reader, std::string name) {
    File member = spool_.add(std::move(name));
    for (std::string_view bytes = reader.read(); !bytes.empty(); bytes = reader.read()) {
      spool_.append(member, bytes);
      check_expansion(stored_, spool_.size() - spool_start_);
    }
    return member;
  }

  Spool& spool_;
  std::uint64_t spool_start_;
  std::uint64_t stored_;
  int count_ = 0;
  Members members_;
};

File spooled(const File& pipe, Spool& spool) {
  File copy = spool.add(pipe.name);
  copy.content = pipe.content;
  copy.codecs = pipe.codecs;
  const std::unique_ptr<Stream> stream = open_stored(pipe);
  for (std::string bytes; !(bytes = read_up_to(*stream, kCopyBytes)).empty();) {
    spool.append(copy, bytes);
  }
  return copy;
}

}  // namespace

Members extract(const File& archive, Spool& spool) {
  const File file = is_pipe(archive) ? spooled(archive, spool) : archive;
  Extraction extraction(file, spool);
  extraction.add_members(file, 1);
  return extraction.take();
}

}  // namespace afterglow::input
