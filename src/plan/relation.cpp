#include "afterglow/plan/relation.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "afterglow/base/text.h"

namespace afterglow::plan {
namespace {

using model::Operator;

std::string listed_tables(const std::vector<std::string>& names) {
  constexpr std::size_t kMostNamed = 3;
  if (names.size() <= 1) return join(names, "");
  const std::size_t named = names.size() <= kMostNamed ? names.size() - 1 : kMostNamed - 1;
  const std::string last =
      names.size() <= kMostNamed ? names.back() : fmt::format("{} more", names.size() - named);
  return join({names.begin(), names.begin() + named}, ", ") + " and " + last;
}

std::string step_name(const TypedPlan& plan, const Operator& origin) {
  constexpr std::size_t kKeysWidth = 40;
  if (const Aggregate* aggregate = plan.aggregate(origin)) {
    if (aggregate->keys.empty()) return "the totals";
    // Spark names a computed key itself.
    std::vector<std::string> keys = aggregate->keys;
    std::erase_if(keys, [](const std::string& key) { return key.starts_with('_'); });
    if (keys.empty()) return "the aggregate";
    return fmt::format("the {} {}", aggregate->functions.empty() ? "distinct" : "aggregate by",
                       shorten(display(keys), kKeysWidth));
  }
  switch (plan.kind(origin)) {
    case Kind::kJoin:
      return "the join";
    case Kind::kUnion:
      return "the union";
    case Kind::kCacheScan:
      return "the cache";
    case Kind::kLimit:
      return "the first rows";
    case Kind::kGenerate:
      return "the exploded rows";
    case Kind::kLocalData:
      return origin.name == "Range" ? "the range of numbers" : "the DataFrame made in the job";
    default:
      return fmt::format("the result of {}", origin.name);
  }
}

}  // namespace

const Operator& origin_of(const TypedPlan& plan, const Operator& top) {
  using enum Kind;
  const Operator* at = &top;
  for (;;) {
    at =
        &plan.below(*at, {kFilter, kProject, kSort, kShuffle, kShuffleRead, kBroadcast, kCoalesce});
    if (!is_scalar_python_udf(*at) || at->children.size() != 1) return *at;
    at = &plan.at(at->children[0]);
  }
}

std::vector<std::string> tables_of(const TypedPlan& plan, const Operator& top) {
  std::vector<std::string> names;
  for (const Operator* source : find_below(plan.plan(), top, Kind::kScan)) {
    const std::string& name = plan.scan(*source)->name;
    if (!name.empty() && std::ranges::find(names, name) == names.end()) names.push_back(name);
  }
  return names;
}

std::string describe_relation(const TypedPlan& plan, const Operator& top) {
  const Operator& origin = origin_of(plan, top);
  if (const Scan* scan = plan.scan(origin)) return scan->name.empty() ? "a table" : scan->name;
  if (const CacheScan* cache = plan.cache_scan(origin); cache != nullptr && !cache->name.empty()) {
    return cache->name;
  }
  const std::string tables = listed_tables(tables_of(plan, origin));
  std::string step = step_name(plan, origin);
  if (tables.empty()) return step;
  return fmt::format("{} {} {}", step, step.starts_with("the result") ? "on" : "of", tables);
}

bool is_nondeterministic(std::string_view text) {
  static constexpr auto kCalls = std::to_array<std::string_view>(
      {"rand(", "randn(", "random(", "randstr(", "uniform(", "uuid(", "shuffle(",
       "monotonically_increasing_id(", "SPARK_PARTITION_ID(", "spark_partition_id(",
       "input_file_name(", "input_file_block_"});
  for (char last = ' '; !text.empty(); last = text.front(), text.remove_prefix(1)) {
    if (last != ' ' && last != '(' && last != '[' && last != ',' && last != '-') continue;
    for (const std::string_view call : kCalls) {
      if (text.front() == call.front() && text.starts_with(call)) return true;
    }
  }
  return false;
}

Repeatability repeatability_of(const TypedPlan& plan, const Operator& top) {
  Repeatability found = Repeatability::kRepeatable;
  std::set<int> seen;
  for (std::vector<int> pending = {top.id}; !pending.empty();) {
    const Operator& op = plan.at(pending.back());
    pending.pop_back();
    if (!seen.insert(op.id).second) continue;
    if (is_nondeterministic(op.text)) return Repeatability::kRandom;
    const Kind kind = plan.kind(op);
    const bool picks = std::ranges::any_of(
        std::initializer_list<std::string_view>{"first(", "last(", "any_value(", "row_number(",
                                                "collect_", "_by(", "lag(", "lead(", "UDF"},
        [&](std::string_view call) { return contains(op.text, call); });
    if (picks || kind == Kind::kLimit || kind == Kind::kPython || kind == Kind::kOther) {
      found = Repeatability::kUnproven;
    }
    pending.insert(pending.end(), op.children.begin(), op.children.end());
    if (op.reuses) pending.push_back(*op.reuses);
  }
  return found;
}

}  // namespace afterglow::plan
