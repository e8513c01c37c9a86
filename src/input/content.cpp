#include "content.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "afterglow/base/error.h"
#include "afterglow/base/text.h"
#include "afterglow/input/limits.h"
#include "storage.h"
#include "unpacker.h"
#include "utf16_reader.h"

namespace afterglow::input {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kFirstLookBytes = 4 << 10;
constexpr std::size_t kSecondLookBytes = 1 << 20;

constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kForeignFormats = {{
    {"\xFD"
     "7zXZ",
     "xz is not supported; pipe it through `xz -dc`"},
    {"7z\xBC\xAF", "7z is not supported; unpack it first"},
    {"Rar!\x1A", "RAR is not supported; unpack it first"},
    {"version https://git-lfs", "this is a Git LFS pointer; fetch the file with `git lfs pull`"},
}};

/// Joins the lines of indented JSON, in which only an event starts with a brace in the first
/// column.
class Unindenter final : public Stream {
 public:
  explicit Unindenter(std::unique_ptr<Stream> inner) : inner_(std::move(inner)) {}

  std::size_t read(char* out, std::size_t size) override {
    const std::size_t count = inner_.read(out, size);
    const std::string_view after = inner_.peek(1);
    for (std::size_t i = 0; i < count; ++i) {
      const char next = i + 1 < count ? out[i + 1] : after.empty() ? '{' : after.front();
      if (out[i] == '\n' && next != '{') out[i] = ' ';
    }
    return count;
  }

  std::string damage() const override { return inner_.damage(); }

 private:
  Lookahead inner_;
};

bool is_packed(std::string_view head) {
  return detect_codec(head) != Codec::kNone || is_utf16(head);
}

std::unique_ptr<Stream> without_one_layer(Lookahead stream) {
  if (is_utf16(stream.peek(kHeaderBytes))) return std::make_unique<Utf16Reader>(std::move(stream));
  return std::make_unique<Unpacker>(std::move(stream));
}

bool is_archive(std::string_view head) {
  constexpr std::size_t kTarSignatureAt = 257;
  const std::string_view tar = head.substr(std::min(head.size(), kTarSignatureAt));
  return head.starts_with("PK\x03\x04") || head.starts_with("PK\x05\x06") ||
         tar.starts_with("ustar\0"sv) || tar.starts_with("ustar  \0"sv);
}

std::string_view without_lead(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  return trim(text);
}

/// Other lines may come first: a tool's warning, or what `tail -c` left of an event.
bool holds_events(std::string_view head) {
  if (!contains(head, "\"Event\"")) return false;
  if (!without_lead(head).starts_with('{') && !contains(head, "\n{\"Event\"")) return false;
  return contains(head, "SparkListener") || contains(head, "\"org.apache.spark.") ||
         contains(head, "\"DBCEventLogging");
}

bool is_indented(std::string_view head) {
  head = without_lead(head);
  return head.starts_with("{\n") || head.starts_with("{\r\n");
}

Content classify(Lookahead& stream) {
  std::string_view head = stream.peek(kFirstLookBytes);
  if (is_archive(head)) return Content::kArchive;
  for (const auto& [signature, advice] : kForeignFormats) {
    if (head.starts_with(signature)) throw Error("{}", advice);
  }
  if (!holds_events(head)) head = stream.peek(kSecondLookBytes);
  if (holds_events(head) && contains(head.substr(0, head.find('\n')), "}\r{")) {
    throw Error(R"(its lines end in CR alone; pipe it through `tr '\r' '\n'`)");
  }
  if (holds_events(head)) return is_indented(head) ? Content::kIndentedEvents : Content::kEvents;
  if (without_lead(head).empty() && head.size() < kSecondLookBytes) {
    if (stream.damage().empty()) throw Error("the file is empty");
    throw Error("{}, and none of it can be read", stream.damage());
  }
  if (R"({"Event":"SparkListener)"sv.starts_with(head)) {
    throw Error("the log is cut short inside its first event");
  }
  if (head.substr(0, kFirstLookBytes).find('\0') != std::string_view::npos) {
    throw Error("this is neither a Spark event log nor a plan: it is binary data");
  }
  if (without_lead(head).starts_with('[') && contains(head, "\"Event\"") &&
      contains(head, "\"SparkListener")) {
    throw Error("the events are in a JSON array; pipe it through `jq -c '.[]'`");
  }
  return Content::kText;
}

}  // namespace

void recognise(File& file) {
  try {
    Lookahead stream = file.head ? Lookahead(*file.head) : Lookahead(open_stored(file));
    for (file.codecs = 0; is_packed(stream.peek(kHeaderBytes)); ++file.codecs) {
      if (file.codecs == kMaxNesting) {
        throw Error("it has more than {} layers of compression, which is the limit", kMaxNesting);
      }
      stream = Lookahead(without_one_layer(std::move(stream)));
    }
    file.content = classify(stream);
  } catch (const Error& error) {
    file.content = Content::kUnreadable;
    file.problem = error.what();
  }
}

std::unique_ptr<Stream> unpack(std::unique_ptr<Stream> stream, int codecs) {
  for (; codecs > 0; --codecs) stream = without_one_layer(Lookahead(std::move(stream)));
  return stream;
}

std::unique_ptr<Stream> unindent(std::unique_ptr<Stream> stream) {
  return std::make_unique<Unindenter>(std::move(stream));
}

std::unique_ptr<Stream> open_content(const File& file) {
  std::unique_ptr<Stream> stream = unpack(open_stored(file), file.codecs);
  if (file.content != Content::kIndentedEvents) return stream;
  return unindent(std::move(stream));
}

}  // namespace afterglow::input
