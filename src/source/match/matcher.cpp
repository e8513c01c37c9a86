#include "match/matcher.h"

#include <algorithm>
#include <array>
#include <utility>

#include "afterglow/base/text.h"
#include "match/call_sites.h"

namespace afterglow::source {
namespace {

/// What a query writes, by each name that the code may use; none if it writes nothing.
Words targets_of(const facts::Query& query) {
  Words names;
  for (const model::Operator* op : query.all(plan::Kind::kWrite)) {
    const plan::Write& write = *query.write(*op);
    for (const std::string& name : {table_key(write.table), path_key(write.path)}) {
      if (!name.empty()) names.insert(replace_all(name, "__dbt_tmp", ""));
    }
  }
  return names;
}

Words targets_of_run(const facts::Facts& facts) {
  Words names;
  for (const facts::Query& query : facts.get<facts::Queries>().all) names.merge(targets_of(query));
  return names;
}

/// With the folders that the run wrote, and then read to write something else.
Words tables_of_run(const facts::Facts& facts) {
  const Words written = targets_of_run(facts);
  Words names;
  for (const facts::Query& query : facts.get<facts::Queries>().all) {
    const Words targets = targets_of(query);
    for (const model::Operator* op : query.all(plan::Kind::kScan)) {
      names.insert(table_key(query.scan(*op)->table));
      const std::string folder = path_key(query.scan(*op)->path);
      if (!targets.empty() && written.contains(folder)) names.insert(folder);
    }
  }
  return names;
}

bool holds_frame(const Node& action, const Span& line) {
  return std::ranges::any_of(action.stack, [&](const Span& statement) {
    return statement.file == line.file && statement.begin < line.end && line.begin < statement.end;
  });
}

struct ScoredMatch {
  QueryMatch match;
  std::ptrdiff_t evidence = 0;  ///< That it is the query: tables, call sites, text and target.
  int distance = 0;
  bool is_doubtful = false;
};

/// Leaves those that tie for the best.
void keep_best(std::vector<ScoredMatch>& scored, const Flow& flow) {
  const auto rank = [](const ScoredMatch& one) { return std::pair(-one.evidence, one.distance); };
  const std::pair best = rank(*std::ranges::min_element(scored, {}, rank));
  // The optimizer alone can cause one difference, so that does not decide.
  std::erase_if(scored, [&](const ScoredMatch& one) {
    return rank(one) > std::pair(best.first, best.second + (one.is_doubtful ? 0 : 1));
  });
  // A count of a model names no table, and SQL files have no order that could break the tie.
  const auto is_in_file = [&](const ScoredMatch& one) {
    return flow[one.match.action()].stack.empty();
  };
  if (scored.size() < 2 || !std::ranges::all_of(scored, is_in_file)) return;
  const auto missing = [](const ScoredMatch& one) { return one.match.missing_aggregates(); };
  const int fewest = missing(*std::ranges::min_element(scored, {}, missing));
  std::erase_if(scored, [&](const ScoredMatch& one) { return missing(one) > fewest; });
}

std::string single_spaced(std::string_view text) { return shorten(text, text.size()); }

}  // namespace

Matcher::Matcher(const facts::Facts& facts, const Files& files)
    : facts_(&facts), flow_(read_flow(files, tables_of_run(facts), targets_of_run(facts))) {
  for (const Node& node : flow_.nodes) {
    if (node.step == Step::kRead && !node.name.empty()) table_names_.insert(node.name);
  }
}

const Matcher::Matches& Matcher::matches(const model::Execution& execution) {
  const Matches& alone = matches_alone(execution);
  if (alone.best.size() < 2) return alone;
  const auto [known, is_new] = by_order_.try_emplace(execution.id, alone);
  if (const std::optional<int> action = is_new ? action_by_order(execution) : std::nullopt) {
    std::erase_if(known->second.best,
                  [&](const QueryMatch& match) { return match.action() != *action; });
  }
  return known->second;
}

const Matcher::Matches& Matcher::matches_alone(const model::Execution& execution) {
  const auto known = known_.find(execution.id);
  if (known != known_.end()) return known->second;
  return known_[execution.id] = find_matches(execution);
}

/// Code is walked in the order in which it runs. So between two queries that are sure, as many like
/// queries as there are like actions are those actions, in turn.
std::optional<int> Matcher::action_by_order(const model::Execution& execution) {
  constexpr int kFarthest = 12;
  const auto actions_of = [&](const model::Execution& one) {
    std::vector<int> actions;
    const Matches& found = matches_alone(one);
    for (const QueryMatch& match : found.best) {
      if (found.is_doubtful || flow_[match.action()].stack.empty()) return std::vector<int>();
      actions.push_back(match.action());
    }
    return actions;
  };
  std::vector<int> tied = actions_of(execution);
  if (tied.empty()) return std::nullopt;
  const auto& all = facts_->run().executions;
  const auto own = static_cast<std::ptrdiff_t>(facts_->run().index_of(execution));
  std::array<int, 2> bounds = {-1, static_cast<int>(flow_.nodes.size())};
  std::array<std::size_t, 2> like_queries = {};
  const int file = flow_[tied.front()].stack.front().file;
  for (const int side : {0, 1}) {
    const int step = side == 0 ? -1 : 1;
    for (std::ptrdiff_t at = own + step; at >= 0 && at < std::ssize(all); at += step) {
      if (std::abs(at - own) > kFarthest) return std::nullopt;
      const std::vector<int> others = actions_of(all[at]);
      if (others.size() == 1) {
        bounds.at(side) = others.front();
        break;
      }
      if (std::ranges::find_first_of(others, tied) != others.end()) ++like_queries.at(side);
    }
  }
  // Two copies of a job are not one run of both.
  const auto is_elsewhere = [&](int id) { return flow_[id].stack.front().file != file; };
  if (std::ranges::any_of(tied, is_elsewhere)) return std::nullopt;
  std::erase_if(tied, [&](int id) { return id <= bounds[0] || id >= bounds[1]; });
  if (tied.size() != like_queries[0] + 1 + like_queries[1]) return std::nullopt;
  return tied[like_queries[0]];
}

Matcher::Matches Matcher::find_matches(const model::Execution& execution) const {
  const facts::Query& query = facts::query_of(*facts_, execution);
  const model::Execution* outer = facts_->run().find_execution(execution.root_id);
  const model::Execution& root = outer != nullptr ? *outer : execution;
  const std::vector<Span> frames = frames_in(*flow_.files, root.description, root.details);
  const std::string logged_text = single_spaced(root.description + " " + root.details);
  const std::string verb = verb_of(root.description);
  const Words targets = targets_of(query);

  std::vector<ScoredMatch> scored;
  std::map<std::ptrdiff_t, std::vector<int>> runners;  // By how much names them.
  for (int id = 0; id < std::ssize(flow_.nodes); ++id) {
    const Node& action = flow_[id];
    if (action.step != Step::kAction) continue;
    const bool is_sql = action.block >= 0 || action.verb == "sql";
    const bool writes_target = targets.contains(action.name);
    if (!writes_target && !action.name.empty() && !action.is_model && !targets.empty()) continue;
    const bool any_verb = is_sql && (action.name.empty() || action.is_model);
    if (!any_verb && !verb_family(verb).empty() && !verb_family(action.verb).empty() &&
        verb_family(verb) != verb_family(action.verb)) {
      continue;
    }
    const std::ptrdiff_t named =
        (writes_target ? 1 : 0) +
        (is_sql && contains(logged_text, single_spaced(flow_.text(action.span))) ? 1 : 0) +
        std::ranges::count_if(frames, [&](const Span& line) { return holds_frame(action, line); });
    // The log says that the query was run from other code.
    if (named == 0 && !frames.empty() && !action.stack.empty() &&
        std::ranges::count(frames, action.span.file, &Span::file) == 0) {
      continue;
    }
    QueryMatch match(flow_, table_names_, query, id);
    const bool same_tables = match.has_same_tables();
    if (flow_.is_unseen_sql(id) &&
        (named > 0 || (frames.empty() && verb_family(verb) == verb_family(action.verb)))) {
      runners[named].push_back(id);
    }
    if (named == 0 && (!same_tables || match.tables().names.empty())) continue;
    const int distance = match.distance();
    const bool is_doubtful =
        named == 0 ? !match.difference().empty() : !same_tables && !writes_target && distance > 2;
    scored.push_back({std::move(match), same_tables ? named + 2 : named, distance, is_doubtful});
  }
  // The SQL says more than the loop that runs each file.
  const auto is_file = [&](const ScoredMatch& one) {
    return flow_[one.match.action()].stack.empty() && !one.is_doubtful &&
           one.match.has_same_tables();
  };
  const bool in_file = std::ranges::any_of(scored, is_file);
  std::erase_if(scored, [&](const ScoredMatch& one) {
    return in_file && flow_.is_unseen_sql(one.match.action());
  });
  if (scored.empty()) return {};
  keep_best(scored, flow_);
  const ScoredMatch& best = *std::ranges::min_element(scored, {}, &ScoredMatch::distance);
  Matches found{.is_doubtful = best.is_doubtful};
  if (is_file(best) && !runners.empty() && !verb_family(verb).empty() && verb != "sql") {
    found.runners = runners.rbegin()->second;
  }
  for (const ScoredMatch& one : scored) found.best.push_back(one.match);
  return found;
}

}  // namespace afterglow::source
