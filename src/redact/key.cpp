#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <random>

#include "afterglow/base/error.h"
#include "afterglow/base/files.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/redact/stand_ins.h"

namespace afterglow::redact {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string random_key() {
  std::random_device device;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", device(), device(), device(), device());
}

/// A link fails if the name is taken, so of two first calls at once, both get the winner's key.
void make_key_file(const fs::path& path) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  std::string draft = path.string() + ".XXXXXX";
  const int descriptor = mkstemp(draft.data());
  if (descriptor < 0) return;
  const std::string line = random_key() + '\n';
  const bool written = write(descriptor, line.data(), line.size()) == std::ssize(line);
  if (close(descriptor) == 0 && written) fs::create_hard_link(draft, path, ignored);
  fs::remove(draft, ignored);
}

Key checked_key(std::string_view text, std::string_view source) {
  constexpr std::size_t kShortestKey = 16;
  if (trim(text).size() >= kShortestKey) return {std::string(trim(text))};
  throw Error("{}: the key for --redact needs at least {} characters", source, kShortestKey);
}

}  // namespace

Key load_key() {
  constexpr const char* kVariable = "AFTERGLOW_REDACT_KEY";
  if (const std::string key = variable(kVariable); !key.empty()) return checked_key(key, kVariable);
  fs::path folder = variable("XDG_CONFIG_HOME");
  if (folder.empty()) folder = fs::path(variable("HOME")) / ".config";
  const fs::path path = folder / "afterglow/redact.key";
  std::error_code unknown;
  if (path.is_absolute()) {
    if (!fs::exists(path, unknown)) make_key_file(path);
    if (fs::exists(path, unknown)) return checked_key(read_file(path, 4 * kKiB), path.string());
  }
  return {random_key(), fmt::format("cannot save a key in {}, so --redact will give different "
                                    "stand-ins the next time; set {}",
                                    path.string(), kVariable)};
}

}  // namespace afterglow::redact
