#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <unordered_map>

#include "afterglow/facts/links.h"
#include "afterglow/facts/names.h"
#include "caching/repeated_work.h"
#include "caching/subtrees.h"
#include "driver/side_actions.h"

namespace afterglow::facts {
namespace {

struct Occurrence {
  const ComparedAction* in;
  const model::Operator* op;
  bool whole_query;

  const Subtree& tree() const { return in->trees[op->id]; }
};

std::set<std::string> functions_at(const Occurrence& at) {
  std::set<std::string> functions;
  if (const plan::Aggregate* aggregate = at.in->query->aggregate(*at.op)) {
    for (const std::string& call : aggregate->functions) functions.insert(plan::display(call));
  }
  return functions;
}

/// Each action keeps only the functions that it needs of one aggregate. Two aggregates by the same
/// keys differ in that neither has all those of the other.
void keep_one_aggregate(std::vector<Occurrence>& all) {
  const std::set<std::string> most = functions_at(
      std::ranges::max(all, {}, [](const Occurrence& at) { return functions_at(at).size(); }));
  std::erase_if(
      all, [&](const Occurrence& at) { return !std::ranges::includes(most, functions_at(at)); });
}

/// About the task time that keeping it would save, without a walk of each plan.
double worth_of(const Facts& facts, const std::vector<Occurrence>& all) {
  double stages_ms = 0;
  double least_ms = std::numeric_limits<double>::infinity();
  for (const Occurrence& at : all) {
    const model::Stage* top = facts.get<Links>().main_stage(at.in->query->execution(), *at.op);
    least_ms = std::min<double>(least_ms, top->totals.metrics.run_ms);
    if (&at != all.data()) stages_ms += at.tree().stages_ms;
  }
  return stages_ms + least_ms * (std::ssize(all) - 1);
}

RepeatedWork describe_repeats(const Facts& facts, const std::vector<Occurrence>& all) {
  const Occurrence& first = all.front();
  const Query& query = *first.in->query;
  RepeatedWork work{.execution = &query.execution(), .op = first.op, .identical = true};
  const bool joins = query.join(query.below(*first.op, {plan::Kind::kFilter})) != nullptr;
  const auto label_with = [&](const std::string& tables) {
    return "the " + std::string(joins ? "join" : first.tree().cost) +
           (tables.empty() ? " step" : " of " + tables);
  };
  work.label = label_with(describe_sources(query, *first.op));
  // Adaptive execution may choose another join in the next run.
  work.fingerprint = stable_hash(label_with(sources_label(query, *first.op)) +
                                 (query.join(*first.op) ? "Join" : first.op->name));
  // The top stage also does each action's own work, so the least of them bounds the shared part.
  double least_ms = std::numeric_limits<double>::infinity();
  for (const Occurrence& at : all) {
    const AvoidableWork avoidable = work_below(facts, *at.in, *at.op);
    least_ms = std::min(least_ms, avoidable.top_ms);
    work.actions.push_back(at.in->action);
    work.identical = work.identical && at.whole_query;
    if (const auto* columns = at.in->query->output(*at.op)) {
      work.columns = std::max(work.columns, columns->size());
    }
    if (&at == &first) continue;
    work.part_stages.push_back(avoidable.top);
    work.whole_stages.insert(work.whole_stages.end(), avoidable.stages.begin(),
                             avoidable.stages.end());
    work.whole_jobs.insert(work.whole_jobs.end(), avoidable.job_ids.begin(),
                           avoidable.job_ids.end());
  }
  work.part_ms = least_ms * work.part_stages.size();
  return work;
}

/// The operators that several actions computed, in the order of their first plans.
std::vector<std::vector<Occurrence>> find_occurrences(const Facts& facts) {
  std::vector<std::vector<Occurrence>> found;
  std::unordered_map<std::size_t, std::size_t> places;
  for (const ComparedAction& in : facts.get<Subtrees>().actions) {
    bool is_top = true;
    for (const model::Operator& op : in.query->plan().operators) {
      const Subtree& tree = in.trees[op.id];
      if (tree.identity == 0 || tree.cost.empty() || tree.in_cache ||
          facts.get<Links>().main_stage(in.query->execution(), op) == nullptr) {
        continue;
      }
      const std::size_t place = places.emplace(tree.identity, found.size()).first->second;
      if (place == found.size()) found.emplace_back();
      std::vector<Occurrence>& all = found[place];
      if (all.empty() || all.back().in != &in) all.push_back({&in, &op, is_top});
      is_top = false;
    }
  }
  for (std::vector<Occurrence>& all : found) {
    keep_one_aggregate(all);
    // Such a count is better deleted, so it is priced in only where a cache has no other use.
    const auto is_logged = [&](const Occurrence& at) {
      return facts.get<LoggingStages>().all.contains(at.in->action->stages.front());
    };
    if (all.size() > 2 && std::ssize(all) - std::ranges::count_if(all, is_logged) >= 2) {
      std::erase_if(all, is_logged);
    }
  }
  std::erase_if(found, [](const std::vector<Occurrence>& all) { return all.size() < 2; });
  return found;
}

}  // namespace

std::vector<RepeatedWork> find_repeated_dataframes(const Facts& facts) {
  const std::vector<std::vector<Occurrence>> found = find_occurrences(facts);
  std::vector<std::pair<double, std::size_t>> by_worth;
  by_worth.reserve(found.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    by_worth.emplace_back(-worth_of(facts, found[i]), i);
  }
  // Of subtrees that lie within each other, the one that saves most, and then the highest.
  std::ranges::sort(by_worth);
  std::vector<RepeatedWork> repeats;
  std::map<const ComparedAction*, std::vector<const model::Operator*>> taken;
  for (const auto& entry : by_worth) {
    const std::vector<Occurrence>& all = found[entry.second];
    const auto overlaps = [&](const Occurrence& at) {
      return std::ranges::any_of(taken[at.in], [&](const model::Operator* other) {
        return at.in->query->holds(*other, *at.op) || at.in->query->holds(*at.op, *other);
      });
    };
    if (std::ranges::any_of(all, overlaps)) continue;
    for (const Occurrence& at : all) taken[at.in].push_back(at.op);
    repeats.push_back(describe_repeats(facts, all));
  }
  return repeats;
}

}  // namespace afterglow::facts
