#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "afterglow/base/units.h"
#include "afterglow/gate/gate.h"
#include "afterglow/plandiff/table_renames.h"
#include "afterglow/sim/simulator.h"
#include "extra_work.h"

namespace afterglow::gate {
namespace {

bool is_plan_regression(const Judged& judged) {
  const Change& change = judged.change;
  return change.direction() == plandiff::Direction::kRegression &&
         std::holds_alternative<plandiff::ChangeKind>(change.kind);
}

Cost unknown_cost(std::string_view reason) {
  return {std::nullopt, fmt::format("the production log does not show the cost: {}", reason)};
}

Cost cost_of(Change change, const plandiff::Shape& tested, const history::Query& query,
             const facts::Facts& production) {
  change.tables = plandiff::common_table_names(tested, query.shape).before.tables(change.tables);
  sim::Scenario scenario;
  std::string account;
  for (const std::int64_t id : query.sql_ids) {
    const ExtraWork work = extra_work(change, production, *production.run().find_execution(id));
    if (scenario.effects.empty()) account = work.account;
    scenario.effects.insert(scenario.effects.end(), work.effects.begin(), work.effects.end());
  }
  if (scenario.effects.empty()) return unknown_cost(account);
  const sim::Saving saving = production.get<sim::Simulator>().price(scenario);
  const auto added = [](std::int64_t saved) { return std::max<std::int64_t>(0, -saved); };
  const Cost::Range range = {added(saving.wall_ms), added(saving.high_ms), added(saving.low_ms)};
  return {range,
          fmt::format("in production it {}{}: about +{} for each run ({} to {}, simulated)",
                      account, query.repeats > 1 ? fmt::format(", {} times", query.repeats) : "",
                      format_duration(range.wall_ms), format_duration(range.low_ms),
                      format_duration(range.high_ms))};
}

}  // namespace

void price_regressions(Result& result, const model::Run& production) {
  std::vector<QueryResult*> regressed;
  std::vector<Query> tested;
  for (QueryResult& query : result.queries) {
    if (query.before == nullptr || std::ranges::none_of(query.changes, is_plan_regression))
      continue;
    regressed.push_back(&query);
    tested.push_back(*query.before);
  }
  const std::vector<history::Query> ran = history::queries_of(production);
  std::map<std::size_t, const history::Query*> counterparts;
  const history::Matching matching = history::match_queries(tested, ran);
  for (const history::Matching::Pair& pair : matching.pairs)
    counterparts[pair.before] = &ran[pair.after];

  const facts::Facts facts(production);
  for (std::size_t i = 0; i < regressed.size(); ++i) {
    for (Judged& judged : regressed[i]->changes) {
      if (!is_plan_regression(judged)) continue;
      judged.cost = counterparts.contains(i) ? cost_of(judged.change, regressed[i]->after->shape,
                                                       *counterparts[i], facts)
                                             : unknown_cost("it contains no query like this one");
    }
  }
}

}  // namespace afterglow::gate
