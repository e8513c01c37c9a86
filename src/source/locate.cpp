#include "afterglow/source/locate.h"

#include <algorithm>
#include <map>
#include <utility>

#include "afterglow/base/text.h"
#include "afterglow/base/words.h"
#include "afterglow/facts/links.h"
#include "location.h"
#include "match/action_arguments.h"
#include "match/call_sites.h"
#include "match/filters.h"
#include "match/job_places.h"

namespace afterglow::source {
namespace {

using analysis::Finding;
using model::Operator;

struct Places {
  std::vector<Span> spans;
  bool is_doubtful = false;
};

const fix::Action* first_action(const Finding& finding,
                                std::initializer_list<std::string_view> kinds) {
  for (const analysis::Fix& fix : finding.fixes) {
    if (fix.action && words::is_one_of(fix.action->kind, kinds)) return &*fix.action;
  }
  return nullptr;
}

/// For a finding about a stage, the step that the stage's shuffle was made for.
const Operator* operator_of(const Finding& finding, const facts::Query& query,
                            const facts::Facts& facts) {
  if (finding.operator_id && *finding.operator_id < std::ssize(query.plan().operators)) {
    return &query.at(*finding.operator_id);
  }
  const model::Stage* stage =
      finding.stage_id ? facts.run().find_stage(*finding.stage_id) : nullptr;
  if (stage == nullptr || stage->sql_id != finding.sql_id || finding.category == "driver") {
    return nullptr;
  }
  const facts::Links& links = facts.get<facts::Links>();
  if (!links.shuffles_read_by(*stage).empty()) return links.shuffles_read_by(*stage).front();
  const Operator* scan = nullptr;
  for (const Operator* op : links.operators_of(*stage)) {
    if (query.kind(*op) == plan::Kind::kCoalesce) return op;
    if (query.kind(*op) == plan::Kind::kScan && std::exchange(scan, op) != nullptr) return nullptr;
  }
  return scan;
}

/// A helper that writes for many callers says little, so the caller's own line is shown.
Span span_of_action(const Flow& flow, int action) {
  const Node& node = flow[action];
  if (node.block >= 0 || node.stack.size() < 2) return node.span;
  for (std::size_t depth = node.stack.size(); depth-- > 0;) {
    const auto shares_it = [&](int other) {
      return other != action && std::ranges::count(flow[other].stack, node.stack[depth]) > 0;
    };
    if (std::ranges::none_of(flow.instances(action), shares_it)) {
      return depth + 1 == node.stack.size() ? node.span : node.stack[depth];
    }
  }
  return node.span;
}

/// Whether the action's own line would mislead: what has to change is in some other statement.
bool is_elsewhere(const Finding& finding, const QueryMatch& match, const Operator* op) {
  const Flow& flow = match.flow();
  if (flow[match.action()].is_model) return first_action(finding, {"read_back"}) != nullptr;
  const auto is_variable = [&](int id) {
    return flow[id].step == Step::kUse && flow[id].block < 0;
  };
  const auto is_write = [&](const Operator* step) {
    return step != nullptr && match.query().kind(*step) == plan::Kind::kWrite;
  };
  const fix::Action* repartition = first_action(finding, {"repartition"});
  if (op == nullptr || is_write(op) || words::is_one_of(finding.category, {"failure", "driver"}) ||
      (repartition != nullptr && is_write(only_operator_of(match.query(), *repartition)))) {
    return false;
  }
  return std::ranges::any_of(match.nodes(), is_variable);
}

/// One read that a query repeats is not what has to change: the first total that it feeds is.
std::vector<int> branch_of_shared_read(const QueryMatch& match, int read) {
  const Flow& flow = match.flow();
  std::optional<int> first;
  for (const int id : match.nodes()) {
    if (flow[id].step == Step::kAggregate && std::ranges::count(flow.below(id), read) > 0) {
      first = std::min(id, first.value_or(id));
    }
  }
  return {first.value_or(read)};
}

/// Spark copies a view into each of its uses, so no change to the view makes it run once. The place
/// is the query that reads the view again, the WITH query around it, or the DataFrame to cache.
int place_of_repeat(const QueryMatch& match, int repeated) {
  const Flow& flow = match.flow();
  int place = repeated;
  for (int at = repeated;;) {
    std::vector<int> users = flow[at].consumers;
    std::erase_if(users, [&](int user) {
      return std::ranges::count(match.nodes(), user) == 0 ||
             std::ranges::count(flow[user].alternatives, at) > 0;
    });
    if (users.empty()) return repeated;
    if (std::ranges::count(flow.views, at, &View::node) > 0) {
      place = std::ranges::max(users, {}, [&](int user) { return flow[user].span; });
    } else if (flow[at].block < 0) {
      place = at;
    }
    if (users.size() > 1) return place;
    at = users.front();
  }
}

/// SQL reads a table in the FROM that joins it. In DataFrame code, the join is another statement.
std::vector<int> joins_or_reads(const QueryMatch& match, const fix::Action& action,
                                std::vector<int> reads) {
  const std::vector<const Operator*> joins = operators_of(match.query(), action, "join");
  const auto is_in_code = [&](int id) { return match.flow()[id].block < 0; };
  if (joins.empty() || !std::ranges::all_of(reads, is_in_code)) return reads;
  const std::vector<int> nodes = match.nodes_of(*joins.front());
  return nodes.empty() ? reads : nodes;
}

Places places_in_query(const Finding& finding, const QueryMatch& match,
                       const std::vector<int>& runners, const facts::Facts& facts) {
  const Flow& flow = match.flow();
  const Operator* op = operator_of(finding, match.query(), facts);
  std::vector<Span> spans;
  std::vector<int> nodes;
  if (op != nullptr) {
    const auto* filter = first_action(finding, {"add_partition_filter", "replace_filter"});
    const std::string column = filter != nullptr ? filtered_column(*filter)
                                                 : lowercase(evidence_of(finding, "column_name"));
    if (!column.empty() && match.query().scan(*op) != nullptr) {
      for (const FilterSite& site : filter_sites(match, *op, column)) {
        spans.push_back(site.predicates.front()->span);
      }
      if (!spans.empty()) return {spans};
    }
    if (first_action(finding, {"persist"}) != nullptr && match.query().scan(*op) == nullptr) {
      nodes = match.shared_nodes_of(*op);
    }
    if (nodes.empty()) nodes = match.nodes_of(*op);
    if (const auto* early = first_action(finding, {"filter_by_join", "filter_by_join_keys"})) {
      nodes = joins_or_reads(match, *early, nodes);
    }
    if (first_action(finding, {"compute_once"}) != nullptr) {
      for (int& node : nodes) node = place_of_repeat(match, node);
    }
    const bool repeats_scan = finding.rule == "plan.repeated-scan";
    if (repeats_scan && nodes.size() == 1 && flow[nodes[0]].step == Step::kRead) {
      nodes = branch_of_shared_read(match, nodes[0]);
    }
    // Each of several like reads is a right place, so the first is shown.
    if ((repeats_scan || first_action(finding, {"merge_scans"}) != nullptr) && nodes.size() > 1) {
      nodes = {std::ranges::min(nodes)};
    }
  }
  if (nodes.empty()) nodes = {match.action()};
  // A model says how its rows are written, but only its driver can count them or read them back.
  if (nodes.front() == match.action() && runners.size() == 1 &&
      (match.query().all(plan::Kind::kWrite).empty() ||
       first_action(finding, {"read_back"}) != nullptr)) {
    return {{flow[runners.front()].span}};
  }
  for (const int node : nodes) {
    spans.push_back(node == match.action() ? span_of_action(flow, node) : flow[node].span);
  }
  return {spans, nodes.front() == match.action() && is_elsewhere(finding, match, op)};
}

/// For work that matches no action: RDDs, and the jobs in which a reader looks at its files.
Places places_of_call(const Flow& flow, std::string_view call_site, std::string_view stack) {
  const std::string verb = verb_of(call_site);
  const std::vector<Span> frames = frames_in(*flow.files, call_site, stack);
  if (!frames.empty()) {
    // A line without the call has moved since the run.
    const bool has_call =
        !verb.empty() && verb != "sql" && contains(flow.text(frames.front()), verb);
    return {{frames.front()}, !has_call};
  }
  Places places;
  for (const Node& node : flow.nodes) {
    if (node.verb != verb || !words::is_one_of(verb, {"json", "csv"})) continue;
    places.spans.push_back(node.span);
    places.is_doubtful = places.is_doubtful || node.step != Step::kRead;
  }
  return places;
}

Places places_of_work(const Finding& finding, Matcher& matcher) {
  const model::Run& run = matcher.facts().run();
  // A fix for an RDD names the call that it changes.
  for (const analysis::Fix& fix : finding.fixes) {
    if (!fix.action || !fix.action->arguments.contains("site")) continue;
    Places places = places_of_call(matcher.flow(), fix.action->arguments.at("site"), "");
    if (!places.spans.empty()) return places;
  }
  if (const model::Execution* execution = run.find_execution(finding.sql_id)) {
    const Matcher::Matches& matches = matcher.matches(*execution);
    Places places{.is_doubtful = matches.is_doubtful};
    for (const QueryMatch& match : matches.best) {
      const Places own = places_in_query(finding, match, matches.runners, matcher.facts());
      places.spans.insert(places.spans.end(), own.spans.begin(), own.spans.end());
      places.is_doubtful = places.is_doubtful || own.is_doubtful;
    }
    const bool is_about_write = first_action(finding, {"read_back"}) != nullptr;
    if (!places.spans.empty() && !(places.is_doubtful && is_about_write)) return places;
    Places called = places_of_call(matcher.flow(), execution->description, execution->details);
    return called.spans.empty() ? places : called;
  }
  if (const model::Stage* stage = finding.stage_id ? run.find_stage(*finding.stage_id) : nullptr) {
    return places_of_call(matcher.flow(), stage->name, stage->details);
  }
  const model::Job* job = finding.job_ids.size() == 1 ? run.find_job(finding.job_ids[0]) : nullptr;
  return job != nullptr ? places_of_call(matcher.flow(), job->call_site, "") : Places();
}

Places places_of(const Finding& finding, Matcher& matcher) {
  const bool sets_conf = !finding.fixes.empty() && finding.fixes[0].action &&
                         finding.fixes[0].action->kind == "set_conf";
  // These are about the application, whichever stage shows them.
  const bool has_no_step =
      (words::is_one_of(finding.category, {"gc", "cluster"}) && (sets_conf || !finding.sql_id)) ||
      (finding.category == "streaming" && sets_conf);
  std::vector<Span> spans =
      places_of_setting(finding, matcher, has_no_step || finding.category == "partitioning");
  if (spans.empty() && !has_no_step) spans = places_in_job(finding, matcher);
  return !spans.empty() || has_no_step ? Places{spans} : places_of_work(finding, matcher);
}

}  // namespace

void locate_findings(analysis::Diagnosis& diagnosis, const facts::Facts& facts,
                     const Files& files) {
  constexpr std::size_t kMostCandidates = 5;
  Matcher matcher(facts, files);
  for (Finding& finding : diagnosis.findings) {
    const Places places = places_of(finding, matcher);
    std::map<std::pair<int, int>, Span> lines;
    for (const Span& span : places.spans) {
      lines.try_emplace({span.file, files.all[span.file].line_at(span.begin)}, span);
    }
    if (lines.size() == 1 && !places.is_doubtful) {
      finding.location = location_of(matcher.flow(), places.spans.front());
    } else if (lines.size() <= kMostCandidates) {
      for (const auto& [line, span] : lines) {
        finding.candidates.push_back(location_of(matcher.flow(), span));
      }
    }
  }
}

}  // namespace afterglow::source
