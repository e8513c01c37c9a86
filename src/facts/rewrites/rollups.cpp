// A ROLLUP or a CUBE copies each row for each of its levels, where it could copy totals.

#include "rewrites/rollups.h"

#include <algorithm>

#include "afterglow/plan/aggregates.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

/// The new aggregate takes each row once, at what a copy costs now, and has a shuffle of its own.
void price_totals_first(const Rollup& rollup, const model::Operator& last, RowFlow& flow) {
  using enum plan::Kind;
  const Query& query = *rollup.query;
  const model::Operator& shuffle = query.below(*query.input(last), {kSort, kShuffleRead});
  const double copying_ms = flow.time_of(*rollup.expand) + flow.time_of(*rollup.op);
  const double merging_ms = flow.time_of(shuffle) + flow.time_of(last);
  const double kept = std::min(1.0, rollup.groups / rollup.input_rows);
  const double finest = rollup.groups / std::max<double>(1, query.rows(last).value_or(0));
  flow.scale(*rollup.expand, kept);
  flow.scale(*rollup.op, kept);
  flow.add(*rollup.op, copying_ms / rollup.sets + merging_ms * finest);
  // Each task then has its own groups, so fewer partial totals are of the same group.
  const double merged = query.rows(last).value_or(0);
  flow.shrink(*rollup.op, &last,
              std::min(1.0, merged / std::max<double>(1, query.rows(*rollup.op).value_or(0))));
}

}  // namespace

Rollups::Rollups(const Facts& facts) {
  using enum plan::Kind;
  // The finest level has the most groups: at least its share of all, and seldom more than this.
  constexpr double kFinestOfGroups = 0.6;
  for (const Site& expand : sites_of(facts, kExpand)) {
    const Query& query = *expand.query;
    const model::Operator* first = query.above(*expand.op, {kSort});
    const auto sets = first != nullptr ? plan::grouping_sets_of(query, *first) : std::nullopt;
    if (!sets || expand.stage == nullptr || !plan::can_be_split(*query.aggregate(*first))) continue;
    const model::Operator* last = query.above(*first, {kShuffle, kShuffleRead, kSort});
    const std::int64_t copies = query.rows(*expand.op).value_or(0);
    if (last == nullptr || query.kind(*last) != kAggregate || !query.rows(*last) ||
        copies < static_cast<std::int64_t>(sets->sets)) {
      continue;
    }
    const Rollup& rollup = all.emplace_back(
        Rollup{site_of(facts, query, *first), *sets, copies / static_cast<std::int64_t>(sets->sets),
               kFinestOfGroups * query.rows(*last).value_or(0)});
    RowFlow flow(facts, query);
    price_totals_first(rollup, *last, flow);
    add_cuts(rollup, flow, cuts);
  }
}

Table rollups_table() {
  using R = Rollup;
  return site_table<rows_of<Rollups>>("rollups",
                                      "Each ROLLUP, CUBE or GROUPING SETS whose input could be "
                                      "aggregated by all keys first.")
      .column("kind", "`ROLLUP`, `CUBE` or `GROUPING SETS`.",
              [](const R& r) { return r.kind.empty() ? "GROUPING SETS" : r.kind; })
      .column("keys", "All of its keys.", [](const R& r) { return plan::display(r.keys); })
      .column("levels", "The number of its grouping sets.", [](const R& r) { return r.sets; })
      .column("input_id", "The operator that gives its input.",
              [](const R& r) { return r.expand->children[0]; })
      .column("input_rows", "Its input rows.", [](const R& r) { return r.input_rows; })
      .column("copied_rows", "The output rows of its Expand.",
              [](const R& r) { return r.query->rows(*r.expand); })
      .column("group_rows", "The estimated number of groups by all keys.",
              [](const R& r) { return static_cast<std::int64_t>(r.groups); });
}

}  // namespace afterglow::facts
