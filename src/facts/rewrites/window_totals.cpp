// Windows that shuffle, sort and buffer every row, only to take the totals of whole partitions.

#include "rewrites/window_totals.h"

#include <algorithm>
#include <cmath>

#include "afterglow/base/text.h"
#include "afterglow/plan/windows.h"
#include "plans/sites.h"
#include "rewrites/row_costs.h"

namespace afterglow::facts {
namespace {

using model::Operator;

/// Keys that fall in shuffle partitions at random leave about `exp(-keys / partitions)` of them
/// empty.
std::optional<double> groups_by_empty_partitions(const Operator& read, const Operator& shuffle) {
  constexpr std::int64_t kLeastEmpty = 5;
  const double empty = read.metric("number of empty partitions").value_or(0);
  const double all = shuffle.metric("number of partitions").value_or(0);
  if (empty < kLeastEmpty || all <= empty) return std::nullopt;
  return -all * std::log(empty / all);
}

/// A later aggregate by these keys and maybe more has at least as many groups.
std::optional<double> groups_by_later_totals(const Query& query, const Operator& op) {
  const Operator* next = query.above(op, {plan::Kind::kProject});
  const plan::Aggregate* aggregate = next != nullptr ? query.aggregate(*next) : nullptr;
  const auto is_key = [&](const std::string& key) {
    return std::ranges::count(aggregate->keys, key) > 0;
  };
  if (aggregate == nullptr || !std::ranges::all_of(query.window(op)->partition_keys, is_key)) {
    return std::nullopt;
  }
  return query.rows(*next);
}

std::optional<WindowTotal> as_window_total(const Site& site) {
  using enum plan::Kind;
  const Query& query = *site.query;
  if (!plan::takes_whole_partitions(query, *site.op)) return std::nullopt;
  const Operator& read = query.below(*query.input(*site.op), {kSort});
  const Operator& shuffle = query.below(read, {kShuffleRead});
  const Operator* next = query.above(*site.op, {kProject, kFilter, kSort});
  // Another window would need the shuffle all the same.
  if (query.kind(shuffle) != kShuffle || query.exchange(shuffle)->requested() ||
      query.is_reused(shuffle) || !query.rows(shuffle) ||
      (next != nullptr && query.kind(*next) == kWindow)) {
    return std::nullopt;
  }
  WindowTotal total{site, &shuffle, plan::distinct_of_partitions(query, *site.op)};
  std::optional<double> groups = total.distinct != nullptr
                                     ? std::optional<double>(query.rows(*total.distinct))
                                     : groups_by_empty_partitions(read, shuffle);
  if (!groups) groups = groups_by_later_totals(query, *site.op);
  if (!groups) return std::nullopt;
  total.groups = *groups;
  return total;
}

void price_as_totals(const WindowTotal& total, RowFlow& flow) {
  const Query& query = *total.query;
  const Operator& input = *query.input(*total.shuffle);
  const double rows = query.rows(*total.shuffle).value_or(0);
  const double again_ms = flow.time_below(input);
  for (int id = total.shuffle->id; id >= total.op->id; id = query.at(id).parent) {
    flow.scale(query.at(id), 0);
  }
  const std::size_t keys = query.window(*total.op)->partition_keys.size();
  double added_ms = rows * step_cost::grouping_cost(keys) * step_cost::kCostUnitMs +
                    total.groups * (step_cost::kShuffleWriteMs + step_cost::kShuffleReadMs);
  if (total.distinct != nullptr) {
    flow.shrink(*total.op, total.distinct, std::min(1.0, total.groups / std::max(1.0, rows)));
  } else {
    added_ms += again_ms + rows * step_cost::kWideProbeMs + total.groups * step_cost::kBroadcastMs +
                step_cost::kNewStageMs + step_cost::kNewBroadcastMs;
  }
  flow.add(*total.op, added_ms);
}

}  // namespace

WindowTotals::WindowTotals(const Facts& facts) {
  for (const Site& site : sites_of(facts, plan::Kind::kWindow)) {
    const std::optional<WindowTotal> total = as_window_total(site);
    if (!total) continue;
    RowFlow flow(facts, *site.query);
    price_as_totals(all.emplace_back(*total), flow);
    add_cuts(site, flow, cuts);
  }
}

Table window_totals_table() {
  using R = WindowTotal;
  return site_table<rows_of<WindowTotals>>(
             "window_totals",
             "Windows that only aggregate over whole partitions, where the log shows about how "
             "many partitions there are.")
      .column("keys", "The columns of its PARTITION BY.",
              [](const R& r) { return plan::display(r.query->window(*r.op)->partition_keys); })
      .column("input_id", "The operator that gives its input.",
              [](const R& r) { return r.query->input(*r.shuffle)->id; })
      .column("input_rows", "Its input rows.", [](const R& r) { return r.query->rows(*r.shuffle); })
      .column("group_rows", "The estimated number of window partitions.",
              [](const R& r) { return static_cast<std::int64_t>(std::ceil(r.groups)); })
      .column("made_distinct", "1 if a distinct then keeps one row of each partition.",
              [](const R& r) { return r.distinct != nullptr; });
}

}  // namespace afterglow::facts
