#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <map>

#include "afterglow/base/text.h"
#include "afterglow/facts/names.h"
#include "afterglow/facts/size_limits.h"
#include "afterglow/history/past_run.h"
#include "afterglow/history/record_reader.h"
#include "afterglow/history/record_writer.h"
#include "afterglow/plan/expression.h"

namespace afterglow::facts {

template <class Visit>
void visit_fields(MemoryUse& use, const Visit& visit) {
  visit("heap_bytes", use.heap_bytes);
  visit("overhead_bytes", use.overhead_bytes);
  visit("slots", use.slots);
  visit("peak_heap_bytes", use.peak_heap_bytes);
  visit("pool_heap_bytes", use.pool_heap_bytes);
  visit("peak_overhead_bytes", use.peak_overhead_bytes);
  visit("unmeasured_cache", use.unmeasured_cache);
  visit("short_of_heap", use.short_of_heap);
  visit("out_of_heap", use.out_of_heap);
  visit("out_of_overhead", use.out_of_overhead);
}

}  // namespace afterglow::facts

namespace afterglow::history {

template <class Visit>
void visit_fields(LimitUse& use, const Visit& visit) {
  visit("kind", use.kind);
  visit("key", use.key);
  visit("label", use.label);
  visit("bytes", use.bytes);
  visit("limit_bytes", use.limit_bytes);
  visit("passed", use.passed);
}

namespace {

LimitUse limit_use(const facts::Facts& facts, const facts::SizeLimit& limit) {
  const facts::Names& names = facts.get<facts::Names>();
  const auto figure = [](double bytes) { return std::llround(std::clamp(bytes, 0.0, 1e15)); };
  LimitUse use{.kind = std::string(to_string(limit.kind)),
               .bytes = figure(limit.bytes),
               .limit_bytes = figure(limit.limit_bytes),
               .passed = limit.passed};
  // The stages of a join change when it stops being a broadcast, but its table and keys stay.
  use.label = limit.join != nullptr ? limit.join->label(limit.side) : names.label(*limit.stage);
  use.key = limit.join != nullptr
                ? stable_hash(plan::display(limit.join->keys(limit.side)) + use.label)
                : names.fingerprint(*limit.stage);
  return use;
}

}  // namespace

Measures measures_of(const facts::Facts& facts) {
  constexpr std::size_t kMostLimits = 8;
  constexpr std::size_t kMostLooked = 200;
  constexpr double kLeastFullness = 0.02;
  const auto fullness = [](const facts::SizeLimit& limit) {
    return limit.bytes / limit.limit_bytes;
  };
  std::vector<facts::SizeLimit> limits = facts.get<facts::SizeLimits>().all;
  std::erase_if(limits, [&](const auto& limit) { return fullness(limit) < kLeastFullness; });
  std::ranges::stable_sort(limits, std::greater<>(), fullness);
  limits.resize(std::min(limits.size(), kMostLooked));

  Measures measures{facts::memory_use_of(facts)};
  // Limits that are long passed must not crowd out those that are near.
  std::map<bool, std::size_t> taken;
  for (const facts::SizeLimit& limit : limits) {
    if (taken[limit.passed] == kMostLimits) continue;
    LimitUse use = limit_use(facts, limit);
    const auto same = [&](const LimitUse& other) {
      return other.key == use.key && other.kind == use.kind;
    };
    if (std::ranges::any_of(measures.limits, same)) continue;
    ++taken[limit.passed];
    measures.limits.push_back(std::move(use));
  }
  return measures;
}

std::string write_measures(const Measures& measures) {
  return fmt::format(R"({{"memory": {}, "limits": {}}})", to_json_text(measures.memory),
                     to_json_text(measures.limits));
}

Measures parse_measures(std::string_view text) {
  const nlohmann::json document = parse_json(text);
  Measures measures;
  RecordReader root(document, "/measures");
  if (document.contains("memory"))
    RecordReader(document["memory"], "/measures/memory").read_fields(measures.memory);
  for (RecordReader& entry : root.list("limits")) entry.read_fields(measures.limits.emplace_back());
  std::erase_if(measures.limits, [](const LimitUse& use) { return use.limit_bytes == 0; });
  return measures;
}

}  // namespace afterglow::history
