#include "afterglow/history/profile.h"

#include "afterglow/eventlog/load.h"
#include "afterglow/history/compare.h"
#include "support/catch.h"
#include "support/paths.h"

namespace afterglow::history {
namespace {

RunProfile profile_of_log(std::string_view path) {
  const model::Run run = eventlog::load(testing::testdata(path));
  return profile_of(facts::Facts(run));
}

std::int64_t accounted_ms(const RunProfile& profile) {
  std::int64_t total = profile.startup_ms + profile.idle_ms + profile.others.wall_ms;
  for (const QueryProfile& query : profile.queries) total += query.wall_ms;
  return total;
}

}  // namespace

TEST_CASE("a profile accounts for the whole run, and is read back as it was written") {
  const std::string_view log = GENERATE("gate/shop-4.1-after.gz", "gate/taxi-4.1-before.gz",
                                        "logs/scaling-concurrent/1x6.zstd");
  const RunProfile whole = profile_of_log(log);
  for (const RunProfile& profile : {whole, compact(whole)}) {
    CHECK(accounted_ms(profile) == Approx(profile.duration_ms).epsilon(0.01));
    CHECK(parse_profile(write_profile(profile)) == profile);
    CHECK(compare_runs(profile, profile).causes.empty());
  }
}

TEST_CASE("compact profiles name the cause that whole ones name") {
  const RunProfile before = profile_of_log("gate/nightly/usual.gz");
  const RunProfile after = profile_of_log("gate/nightly/more-data.gz");
  const RunComparison stored =
      compare_runs(parse_profile(write_profile(compact(before))), compact(after));
  REQUIRE(!stored.causes.empty());
  CHECK(stored.causes.front().message == compare_runs(before, after).causes.front().message);
}

TEST_CASE("a compact profile does not grow with the number of queries") {
  const RunProfile whole = profile_of_log("gate/taxi-4.1-before.gz");
  RunProfile longer = whole;
  longer.queries.insert(longer.queries.end(), 1000, whole.queries.back());
  CHECK(compact(longer).queries == compact(whole).queries);
}

TEST_CASE("a profile that is malformed or newer is refused") {
  CHECK_THROWS_WITH(parse_profile(R"({"version": 2})"), containing("format version 2"));
  CHECK_THROWS_WITH(parse_profile(R"({"version": 1, "queries": 3})"), containing("a list"));
}

}  // namespace afterglow::history
