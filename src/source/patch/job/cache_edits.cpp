// Caches for what several actions share. The plans tell which actions those are, and the code
// tells the last DataFrame that they all build on.

#include <algorithm>
#include <limits>
#include <map>

#include "afterglow/base/text.h"
#include "afterglow/base/words.h"
#include "afterglow/facts/queries.h"
#include "match/call_sites.h"
#include "patch/job/job_edits.h"
#include "patch/sql/rewrites.h"

namespace afterglow::source {
namespace {

constexpr std::string_view kOnlyLoggedCounts =
    "Only one action needs this data; the others are counts that are only logged. Remove those "
    "counts instead of caching.";

std::optional<Code> code_of(const Flow& flow, const Span& span) {
  if (!flow.file(span).is_python_or_scala()) return std::nullopt;
  return Code(flow, span.file);
}

bool is_only_logged(const Flow& flow, const Span& call) {
  const std::optional<Code> code = code_of(flow, call);
  return code && std::ranges::any_of(logging_statements(*code, true), [&](Range statement) {
           return code->span(statement).begin < call.end && call.begin < code->span(statement).end;
         });
}

/// For each query of the finding, the actions that may have run it. A count that is only logged
/// has a better fix than a cache.
std::vector<std::vector<int>> sharing_actions(const JobTarget& target, bool& has_logged) {
  std::vector<std::vector<int>> queries;
  std::map<int, bool> logged;
  for (const int id : target.finding.sql_ids) {
    std::vector<int> actions;
    for (const QueryMatch& match : target.matches(id)) {
      const int action = match.action();
      if (!logged.contains(action))
        logged[action] = is_only_logged(target.flow(), target.flow()[action].span);
      has_logged = has_logged || logged[action];
      if (!logged[action]) actions.push_back(action);
    }
    // A count inside a string is no node.
    has_logged = has_logged || (target.matches(id).empty() &&
                                target.run().find_execution(id)->description.starts_with("count"));
    if (!actions.empty()) queries.push_back(std::move(actions));
  }
  return queries;
}

/// The first node that was made in the outermost loop around an action; nothing outside loops.
std::optional<int> start_of_loop(const Flow& flow, int action) {
  for (const Span& caller : flow[action].stack) {
    const std::optional<Code> code = code_of(flow, caller);
    if (!code) continue;
    const Range statement = code->statement_of(caller);
    std::optional<Range> loop;
    for (int at = statement.begin; at < statement.end; ++at) {
      if ((*code)[at].is_any({"for", "map", "foreach"})) loop = statement;
    }
    for (const Range outer : code->around(statement)) {
      if (code->is_function(outer)) break;
      if (code->is_loop(outer)) loop = outer;
    }
    if (!loop) continue;
    const Span whole = code->span(*loop);
    for (int id = 0; id < action; ++id) {
      const Span& own = flow[id].span;
      if (own.file == whole.file && own.begin >= whole.begin && own.end <= whole.end) return id;
    }
  }
  return std::nullopt;
}

/// Whether the node is the whole value of a variable, an attribute or an item, so that a call can
/// follow it.
bool ends_assignment(const Flow& flow, int id) {
  const Node& node = flow[id];
  const std::optional<Code> code = node.block < 0 ? code_of(flow, node.span) : std::nullopt;
  if (!code || !node.alternatives.empty()) return false;
  const Range statement = code->statement_of(node.span);
  const int value = code->tokens().find(statement, {"="}) + 1;
  if (value >= statement.end) return false;
  const bool in_brackets = (*code)[value].partner == statement.end - 1;
  return (*code)[statement.end - (in_brackets ? 2 : 1)].end == node.span.end &&
         flow.instances(id).size() == 1;
}

/// Whether the node is an argument of the job's own function, which uses it several times.
bool ends_argument(const Flow& flow, int id) {
  const Node& node = flow[id];
  const auto is_parameter = [&](int user) {
    return flow[user].step == Step::kUse && flow[user].verb.empty() &&
           flow[user].scope > node.scope;
  };
  return node.block < 0 && node.alternatives.empty() && node.consumers.size() > 1 &&
         (node.step != Step::kUse || flow.text(node.span).ends_with(')')) &&
         std::ranges::all_of(node.consumers, is_parameter) && flow.instances(id).size() == 1;
}

/// Whether the code below a node has the step at the top of the shared part of the plan.
bool holds_step_of(const Flow& flow, int node, const facts::Query& query,
                   const model::Operator& op) {
  using enum plan::Kind;
  const plan::Kind kind = query.kind(query.below(op, {kFilter, kProject}));
  const Step step = kind == kJoin        ? Step::kJoin
                    : kind == kAggregate ? Step::kAggregate
                    : kind == kGenerate  ? Step::kGenerate
                    : kind == kUnion     ? Step::kUnion
                                         : Step::kRead;
  return std::ranges::any_of(flow.below(node), [&](int id) {
    // Spark makes these rows distinct.
    const bool is_set = step == Step::kAggregate &&
                        words::is_one_of(flow[id].verb, {"subtract", "except", "intersect"});
    return flow[id].step == step || is_set || flow[id].step == Step::kUnknown;
  });
}

std::optional<Edits> cache_dataframe(const JobTarget& target) {
  const Flow& flow = target.flow();
  if (target.finding.sql_ids.size() < 2) return std::nullopt;
  bool has_logged = false;
  const std::vector<std::vector<int>> queries = sharing_actions(target, has_logged);
  if (queries.size() < 2) {
    if (has_logged) throw Refusal(kOnlyLoggedCounts);
    return std::nullopt;
  }
  std::map<int, std::size_t> users;
  std::set<int> actions;
  for (const std::vector<int>& alternatives : queries) {
    std::set<int> nodes;
    for (const int action : alternatives) {
      actions.insert(action);
      for (const int node : flow.below(action)) nodes.insert(node);
    }
    for (const int node : nodes) ++users[node];
  }
  // What a loop makes is another DataFrame in each iteration.
  int end = std::numeric_limits<int>::max();
  for (const int action : actions.size() < queries.size() ? actions : std::set<int>()) {
    end = std::min(end, start_of_loop(flow, action).value_or(end));
  }
  const facts::Query& query =
      facts::query_of(target.matcher.facts(), *target.run().find_execution(target.finding.sql_id));
  const model::Operator* op = only_operator_of(query, target.action);
  std::optional<int> best;
  for (const auto& [node, count] : users) {
    if (count < 2 || node >= end || (best && count < users[*best]) || op == nullptr ||
        (!ends_assignment(flow, node) && !ends_argument(flow, node)) ||
        !holds_step_of(flow, node, query, *op)) {
      continue;
    }
    const auto fed = std::ranges::count_if(flow.ends_fed_by(node),
                                           [&](int one) { return actions.contains(one); });
    if (fed > 1 || end != std::numeric_limits<int>::max()) best = node;
  }
  if (!best) return std::nullopt;
  if (flow.reads_stream(*best)) throw Refusal("A streaming DataFrame cannot be cached.");
  if (flow[flow.past_names(*best)].step == Step::kCache) return Edits();
  return Edits{append_call(flow, *best, "cache()")};
}

/// The stages that computed the RDD of a call site, but for counts that the code only logs.
std::ptrdiff_t uses_of_rdd(const JobTarget& target) {
  return std::ranges::count_if(target.run().stages, [&](const model::Stage& stage) {
    if (std::ranges::count(stage.rdds, target.argument("site"), &model::Rdd::call_site) == 0)
      return false;
    const std::vector<Span> lines = frames_in(*target.flow().files, stage.name, "");
    return !stage.name.starts_with("count at ") || lines.empty() ||
           !is_only_logged(target.flow(), lines.front());
  });
}

Edits cache_rdd(const JobTarget& target) {
  if (uses_of_rdd(target) < 2) throw Refusal(kOnlyLoggedCounts);
  const auto [code, call] = target.call_at(target.argument("site"));
  const Range statement = code.statement_at(call);
  const auto set = code.assignment(statement);
  int end = call + 1;
  while (code[end].is_any({"(", "[", "{"})) end = code.tokens().next(end);
  if (code[end + 1].is_any({"cache", "persist"})) return {};
  if (!set || end + (code[set->value.begin].partner == end ? 1 : 0) != statement.end) {
    throw Refusal("The RDD at {} is not assigned to a variable. Assign it to one first.",
                  code.place({call, end}));
  }
  // The default of an RDD would drop what does not fit in memory.
  const std::string level = contains(code.file().text, "storage.StorageLevel") ? ""
                            : code.is_python()                                 ? "pyspark."
                                               : "org.apache.spark.storage.";
  const bool is_plain = code.is_python() && !contains(code.file().text, "import pyspark\n");
  const Span at = {code.span(statement).file, code[end - 1].end, code[end - 1].end};
  return {
      {at, is_plain ? ".cache()" : fmt::format(".persist({}StorageLevel.MEMORY_AND_DISK)", level)}};
}

/// The first use of the batch in a function that takes it, and that uses it more than once if any
/// does.
int batch_in_function(const Flow& flow) {
  std::map<int, std::vector<int>> by_call;
  for (const int use : uses_of_batch(flow)) {
    const Code code(flow, flow[use].span.file);
    const Range function = code.function_around(code.statement_of(flow[use].span));
    if (code.is_function(function) &&
        std::ranges::count(code.parameters(function), flow.text(flow[use].span)) > 0) {
      by_call[flow[use].scope].push_back(use);
    }
  }
  if (by_call.empty())
    throw Refusal("The code must have exactly one foreachBatch, and pass it a named function.");
  for (const auto& [call, uses] : by_call) {
    if (uses.size() > 1) return uses.front();
  }
  return by_call.begin()->second.front();
}

Edits cache_batch(const JobTarget& target) {
  const Span& use = target.flow()[batch_in_function(target.flow())].span;
  const Code code(target.flow(), use.file);
  const Range header = code.statement_at(code.function_around(code.statement_of(use)).begin);
  int first = code.is_python() ? header.end : code.tokens().find(header, {"{"}) + 1;
  if (code[first].kind != TokenKind::kBreak) {
    throw Refusal(
        "The function at {} is written on one line, so the patch cannot add statements to it.",
        code.place(header));
  }
  if (code[++first].kind == TokenKind::kString) first = code.statement_at(first).end + 1;
  const Range body = {first, code.rest_of_block(code.statement_at(first)).end};
  const std::string name(target.flow().text(use));
  if (contains(code.text(body), name + ".persist(") ||
      contains(code.text(body), name + ".cache(")) {
    return {};
  }
  Range start = code.statement_at(first);
  Range last = start;
  for (const Range statement : code.statements()) {
    if (statement.begin < body.begin || statement.end > body.end) continue;
    const auto set = code.assignment(statement);
    if (set && code[set->name].is(name)) {
      throw Refusal(
          "The statement at {} assigns a new value to {}, so unpersist() would not release the "
          "batch.",
          code.place(statement), name);
    }
    // A return would skip the release, so the cache starts after the last one.
    const bool returns = code.tokens().has(statement, {"return"});
    if (returns) start = code.statement_at(statement.end + 1);
    if (code.is_python() || code.indent_of(statement) == code.indent_of({first, first + 1})) {
      last = statement;
    }
  }
  if (start.begin >= last.begin || code.indent_of(start) != code.indent_of({first, first + 1})) {
    throw Refusal("The function at {} can return before it ends, which would skip unpersist().",
                  code.place(header));
  }
  Edit release = code.insert_after(last, {name + ".unpersist()"});
  release.text =
      fmt::format("{}{}{}.unpersist()", code.file().line_ending(), code.indent_of(start), name);
  return {code.insert_before(start, {name + ".persist()"}), release};
}

}  // namespace

std::vector<int> uses_of_batch(const Flow& flow) {
  std::vector<int> uses;
  std::set<Span> streams;
  for (int id = 0; id < std::ssize(flow.nodes); ++id) {
    const Node& made = flow[flow.past_variables(id)];
    if (made.verb != "foreachBatch" || flow[id].step != Step::kUse) continue;
    uses.push_back(id);
    streams.insert(made.span);
  }
  return streams.size() == 1 ? uses : std::vector<int>();
}

std::optional<Edits> edit_shared_cache(const JobTarget& target) {
  if (!target.argument("level").empty()) return std::nullopt;
  if (!target.argument("batch").empty()) return cache_batch(target);
  if (!target.argument("site").empty()) return cache_rdd(target);
  return cache_dataframe(target);
}

Edits edit_persist(const Target& target) {
  const Flow& flow = target.flow();
  if (!first_statement<fix::Persist>(target.action).level.empty()) {
    throw Refusal("The fix needs a StorageLevel, which the patch cannot import for you.");
  }
  const int id = target.only(target.match.shared_nodes_of(target.op()));
  if (flow[id].step == Step::kCache) return {};
  if (flow[id].block >= 0) return edit_view_cache(target, id);
  target.require_own(id);
  return {append_call(flow, id, "cache()")};
}

Edits edit_remove_cache(const JobTarget& target) {
  const Flow& flow = target.flow();
  const QueryMatch& match = target.own_match();
  std::vector<int> caches;
  for (int id = 0; id < std::ssize(flow.nodes); ++id) {
    if (flow[id].step != Step::kCache || flow[id].block >= 0) continue;
    // `df.cache()` as a statement marks the DataFrame itself.
    const int made = flow.past_names(flow[id].inputs.front());
    const std::set<int> ends = flow.ends_fed_by(flow[id].consumers.empty() ? made : id);
    if (ends == std::set{match.action()}) caches.push_back(id);
  }
  if (caches.size() != 1) {
    throw Refusal(
        "afterglow found no cache() or persist() that only this query uses, or found more than "
        "one.");
  }
  const Span& call = flow[caches.front()].span;
  return {Code(flow, call.file).delete_call(call)};
}

}  // namespace afterglow::source
