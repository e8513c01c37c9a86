#include "afterglow/facts/queries.h"

#include "afterglow/facts/links.h"

namespace afterglow::facts {

using model::Operator;

Queries::Queries(const Facts& facts) {
  all.reserve(facts.run().executions.size());
  for (const model::Execution& execution : facts.run().executions) all.emplace_back(execution);
}

const Query& query_of(const Facts& facts, const model::Execution& execution) {
  return facts.get<Queries>().all[facts.run().index_of(execution)];
}

const Query* query_of(const Facts& facts, const model::Stage& stage) {
  const model::Execution* execution = facts.run().find_execution(stage.sql_id);
  return execution != nullptr ? &query_of(facts, *execution) : nullptr;
}

Site site_of(const Facts& facts, const Query& query, const Operator& op) {
  return {&query, &op, facts.get<Links>().main_stage(query.execution(), op)};
}

std::vector<Site> sites_of(const Facts& facts, plan::Kind kind) {
  std::vector<Site> sites;
  for (const Query& query : facts.get<Queries>().all) {
    for (const Operator* op : query.all(kind)) sites.push_back(site_of(facts, query, *op));
  }
  return sites;
}

std::optional<model::Millis> timer_ms(const Operator& op,
                                      std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const model::Metric* metric = op.find_metric(name);
    if (metric == nullptr || !metric->value) continue;
    return metric->type == "nsTiming" ? *metric->value / 1'000'000 : *metric->value;
  }
  return std::nullopt;
}

}  // namespace afterglow::facts
