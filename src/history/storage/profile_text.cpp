#include <nlohmann/json.hpp>

#include "afterglow/history/profile.h"
#include "afterglow/history/record_reader.h"
#include "afterglow/history/record_writer.h"

namespace afterglow::history {
namespace {

constexpr std::int64_t kProfileVersion = 1;

}  // namespace

std::string write_profile(const RunProfile& profile) {
  return fmt::format(R"({{"version": {}{}}})", kProfileVersion, members_of(profile));
}

RunProfile parse_profile(std::string_view text) {
  const nlohmann::json document = parse_json(text);
  RecordReader root(document, "/");
  if (const auto version = root.require<std::int64_t>("version"); version != kProfileVersion) {
    throw Error("the profile has format version {}, and this release reads version {}", version,
                kProfileVersion);
  }
  RunProfile profile;
  root.read_fields(profile);
  root.finish();
  return profile;
}

}  // namespace afterglow::history
