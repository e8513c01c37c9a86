// Spark plans each use of a WITH query on its own, and shares their shuffles only if they come out
// equal. Another filter or column makes them differ, so the same tables are read and joined again.

#include "rewrites/repeated_subqueries.h"

#include <algorithm>
#include <map>
#include <set>

#include "afterglow/base/text.h"
#include "afterglow/plan/conditions.h"
#include "afterglow/plan/relation.h"
#include "plans/sites.h"
#include "rewrites/row_costs.h"

namespace afterglow::facts {
namespace {

using model::Operator;

/// Numbers the subtrees of a plan, so that those which differ only in filters, columns and
/// exchanges get the same number.
class Shapes {
 public:
  explicit Shapes(const Query& query) : query_(&query) {}

  int number_of(const Operator& step) {
    if (const auto known = by_operator_.find(step.id); known != by_operator_.end()) {
      return known->second;
    }
    std::string text = describe(step);
    for (const int child : step.children) {
      text += " " + std::to_string(number_of(plan::origin_of(*query_, query_->at(child))));
    }
    const int number = by_text_.try_emplace(std::move(text), by_text_.size()).first->second;
    return by_operator_[step.id] = number;
  }

 private:
  std::string describe(const Operator& step) const {
    if (const plan::Scan* scan = query_->scan(step)) return scan->name + " " + scan->path;
    if (const plan::Join* join = query_->join(step)) {
      return std::string(to_string(join->type)) + " " + join->describe();
    }
    if (const plan::Aggregate* aggregate = query_->aggregate(step)) {
      return "aggregate " + plan::display(aggregate->keys);
    }
    // Nothing else is known to be the same twice.
    return query_->kind(step) == plan::Kind::kUnion ? "union" : std::to_string(step.id);
  }

  const Query* query_;
  std::map<int, int> by_operator_;
  std::map<std::string, int> by_text_;
};

/// The tests that the job puts on the rows between a step and `top`, and in the step's own read.
std::set<std::string> tests_above(const Query& query, const Operator& top, const Operator& step) {
  std::vector<std::string> tests;
  if (const plan::Scan* scan = query.scan(step)) tests = scan->partition_filters;
  for (const Operator* at = &top; at != nullptr && at != &step;) {
    if (const plan::Filter* filter = query.filter(*at)) {
      tests.insert(tests.end(), filter->conjuncts.begin(), filter->conjuncts.end());
    }
    const int next = at->children.empty() ? at->reuses.value_or(-1) : at->children.front();
    at = next >= 0 ? &query.at(next) : nullptr;
  }
  std::set<std::string> written;
  for (const std::string& test : tests) {
    if (!plan::is_implied(test)) written.insert(plan::display(test));
  }
  return written;
}

/// Takes out what a step of a later copy does again, from the scans up. Rows that the first copy
/// lacks still cost their time. Returns whether both steps give the same rows.
bool spare_copy(const Query& query, const Operator& first, const Operator& again, RowFlow& flow) {
  if (&first == &again) return true;
  bool all_same = true;
  // A scan that skips other files or row groups gives another number of rows.
  bool largest_same = again.children.empty() && query.rows(first) == query.rows(again);
  std::int64_t most_rows = -1;
  for (std::size_t i = 0; i < again.children.size(); ++i) {
    const Operator& model = query.at(first.children[i]);
    const Operator& input = query.at(again.children[i]);
    const Operator& model_step = plan::origin_of(query, model);
    const Operator& step = plan::origin_of(query, input);
    const bool same = spare_copy(query, model_step, step, flow) &&
                      tests_above(query, model, model_step) == tests_above(query, input, step);
    // A reused shuffle is not below its reuse.
    for (int id = step.parent; same && query.holds(input, step) && id > again.id;
         id = query.at(id).parent) {
      flow.scale(query.at(id), 0);
    }
    if (query.rows(input).value_or(0) > most_rows) largest_same = same;
    most_rows = std::max(most_rows, query.rows(input).value_or(0));
    all_same = all_same && same;
  }
  if (largest_same) flow.scale(again, 0);
  return all_same && largest_same;
}

/// Totals of one scan, and the branches of one union, are better merged: see `repeated_scans`.
bool is_for_a_merge(const Query& query, const Operator& top) {
  using enum plan::Kind;
  const plan::Aggregate* aggregate = query.aggregate(top);
  const Operator* next = query.above(top, {kProject, kFilter});
  return (aggregate != nullptr && (aggregate->partial || aggregate->keys.empty())) ||
         next == nullptr || query.kind(*next) == kUnion;
}

/// The largest parts of the query that it computes more than once.
std::vector<RepeatedSubquery> find_repeats(const Facts& facts, const Query& query) {
  using enum plan::Kind;
  Shapes shapes(query);
  std::map<int, std::vector<const Operator*>> alike;
  for (const plan::Kind kind : {kJoin, kAggregate}) {
    for (const Operator* op : query.all(kind)) alike[shapes.number_of(*op)].push_back(op);
  }
  std::vector<RepeatedSubquery> found;
  std::vector<const Operator*> taken;
  // A subtree has a higher number than its parts.
  for (auto group = alike.rbegin(); group != alike.rend(); ++group) {
    std::vector<const Operator*>& tops = group->second;
    std::erase_if(tops, [&](const Operator* top) {
      return std::ranges::any_of(taken, [&](const Operator* op) { return query.holds(*op, *top); });
    });
    if (tops.size() < 2) continue;
    taken.insert(taken.end(), tops.begin(), tops.end());
    const auto is_left_out = [&](const Operator* top) {
      return is_for_a_merge(query, *top) || !query.rows(*top) ||
             plan::repeatability_of(query, *top) != plan::Repeatability::kRepeatable;
    };
    if (std::ranges::none_of(tops, is_left_out)) {
      found.push_back({site_of(facts, query, *tops.front()), tops});
    }
  }
  return found;
}

/// One copy does the work, and a new shuffle hands all of its rows to each use.
void price_as_one(RepeatedSubquery& repeat, RowFlow& flow) {
  const Query& query = *repeat.query;
  double rows = query.rows(*repeat.op).value_or(0);
  for (const Operator* top : std::span(repeat.tops).subspan(1)) {
    if (spare_copy(query, *repeat.op, *top, flow)) continue;
    rows += query.rows(*top).value_or(0);
    repeat.filters_differ = true;
  }
  // The one scan reads the columns of all uses.
  constexpr double kMoreColumns = 0.1;
  for (const Operator* scan : plan::find_below(query.plan(), *repeat.op, plan::Kind::kScan)) {
    flow.add(*scan, kMoreColumns * flow.time_of(*scan));
  }
  flow.add(*repeat.op,
           step_cost::kNewStageMs + rows * (step_cost::kShuffleWriteMs +
                                            step_cost::kShuffleReadMs * repeat.tops.size()));
}

std::vector<int> top_ids(const RepeatedSubquery& row) {
  std::vector<int> ids;
  ids.reserve(row.tops.size());
  for (const Operator* top : row.tops) ids.push_back(top->id);
  return ids;
}

}  // namespace

RepeatedSubqueries::RepeatedSubqueries(const Facts& facts) {
  constexpr std::size_t kMostOperators = 2000;
  for (const Query& query : facts.get<Queries>().all) {
    if (query.plan().operators.size() > kMostOperators || !is_worth_a_rewrite(facts, query) ||
        query.all(plan::Kind::kScan).size() < 2) {
      continue;
    }
    std::vector<RepeatedSubquery> found = find_repeats(facts, query);
    if (found.empty()) continue;
    RowFlow flow(facts, query);
    std::erase_if(found, [&](RepeatedSubquery repeat) {
      flow.reset();
      price_as_one(repeat, flow);
      return flow.saved_ms() <= step_cost::kNewStageMs;
    });
    if (found.empty()) continue;
    std::ranges::sort(found, {}, [](const RepeatedSubquery& repeat) { return repeat.op->id; });
    flow.reset();
    for (RepeatedSubquery& repeat : found) price_as_one(repeat, flow);
    add_cuts(found.front(), flow, cuts);
    all.insert(all.end(), found.begin(), found.end());
  }
}

Table repeated_subqueries_table() {
  using R = RepeatedSubquery;
  return site_table<rows_of<RepeatedSubqueries>>(
             "repeated_subqueries",
             "Joins or aggregates that one query computes several times, with other filters or "
             "columns, where once would be faster.")
      .column("times", "How many times it is computed.", [](const R& r) { return r.tops.size(); })
      .column<top_ids>("top_ids", "The top operator of each copy.")
      .column<&R::filters_differ>("filters_differ", "1 if the copies keep different rows.");
}

}  // namespace afterglow::facts
