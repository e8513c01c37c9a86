#include <algorithm>
#include <map>
#include <utility>

#include "afterglow/base/statistics.h"
#include "afterglow/facts/cluster.h"
#include "afterglow/facts/commits.h"
#include "afterglow/facts/queries.h"
#include "afterglow/facts/workload.h"
#include "afterglow/plan/expression.h"
#include "afterglow/plan/scan.h"
#include "data_read.h"
#include "driver/gaps.h"
#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

constexpr std::size_t kLeastLoopIterations = 5;
/// A longer pause between two iterations is a person, or work of another kind.
constexpr model::Millis kLongestIterationPause = 2000;

struct Loop {
  std::vector<const Action*> iterations;
  model::Millis duration_ms = 0;
  model::Millis task_ms = 0;
  std::string column;
  bool bare_column = false;
  bool prunes = false;
};

struct Equality {
  std::string column;
  bool bare = false;  ///< The column itself is compared, and not a function of it.
  bool prunes = false;
};

/// Each `expression = value` in the plan's filters, by its two sides.
std::map<std::pair<std::string, std::string>, Equality> equalities_of(const Facts& facts,
                                                                      const Action& action) {
  std::map<std::pair<std::string, std::string>, Equality> found;
  const auto add = [&](const std::vector<std::string>& conjuncts, bool prunes) {
    for (const std::string& text : conjuncts) {
      const plan::Expression test = plan::parse_expression(text);
      const std::vector<plan::Attribute> columns = plan::attributes(text);
      if (!test.is("=") || columns.size() != 1 || test.arguments.size() != 2) continue;
      const std::string compared = plan::display(test.arguments[0].text);
      Equality& equality = found[{compared, plan::display(test.arguments[1].text)}];
      equality = {std::string(columns.front().name), compared == columns.front().name,
                  equality.prunes || prunes};
    }
  };
  if (action.planned == nullptr) return found;
  const Query& query = query_of(facts, *action.planned);
  for (const model::Operator& op : query.plan().operators) {
    if (const auto* filter = query.filter(op)) add(filter->conjuncts, false);
    if (const auto* scan = query.scan(op)) add(scan->partition_filters, true);
  }
  return found;
}

void find_loop_column(const Facts& facts, Loop& loop) {
  const auto first = equalities_of(facts, *loop.iterations.front());
  const auto second = equalities_of(facts, *loop.iterations[1]);
  for (const auto& [sides, equality] : first) {
    const auto other = second.lower_bound({sides.first, ""});
    if (!second.contains(sides) && other != second.end() && other->first.first == sides.first) {
      loop.column = equality.column;
      loop.bare_column = equality.bare;
      loop.prunes = equality.prunes;
    }
  }
}

std::vector<Loop> loop_rows(const Facts& facts) {
  if (facts.get<Workload>().name == "streaming") return {};
  const Gaps& gaps = facts.get<Gaps>();
  std::map<std::string, Loop> by_shape;
  model::Millis busy_until = 0;
  for (const Action& action : facts.get<Actions>().all()) {
    const model::Millis pause = action.start - busy_until;
    busy_until = std::max(busy_until, action.end);
    if (pause < 0 || action.setup != Setup::kNone || gaps.growing.contains(&action)) continue;
    // Iterations that commit to one table have their own cost and cure.
    const Commit* commit = facts.get<Commits>().of(action.execution);
    if (commit != nullptr && std::cmp_greater_equal(commit->repeats, kLeastLoopIterations))
      continue;
    Loop& loop = by_shape[action.shape()];
    if (pause > kLongestIterationPause && !loop.iterations.empty()) continue;
    loop.duration_ms += action.end - action.start + (loop.iterations.empty() ? 0 : pause);
    loop.task_ms += action.task_ms;
    loop.iterations.push_back(&action);
  }
  std::vector<Loop> loops;
  for (auto& entry : by_shape) {
    if (entry.second.iterations.size() < kLeastLoopIterations) continue;
    find_loop_column(facts, loops.emplace_back(std::move(entry.second)));
  }
  return loops;
}

std::int64_t rows_per_iteration(const Loop& loop) {
  std::int64_t rows = 0;
  for (const Action* iteration : loop.iterations) {
    for (const model::Stage* stage : iteration->stages) {
      rows += rows_read(stage->totals.metrics);
    }
  }
  return rows / std::ssize(loop.iterations);
}

}  // namespace

Table loops_table() {
  using R = Loop;
  return TableOf<loop_rows>("loops",
                            "Each action that ran five times or more, one after another, with a "
                            "plan of the same shape.")
      .column("label", "Its description or call site.",
              [](const Facts& f, const R& r) { return label_of(f, *r.iterations.front()); })
      .column("action_fingerprint", "As in `actions`.",
              [](const Facts& f, const R& r) { return fingerprint_of(f, *r.iterations.front()); })
      .column("turns", "The number of iterations.", [](const R& r) { return r.iterations.size(); })
      .column("job_ids", "The jobs of all iterations.",
              [](const R& r) { return job_ids_of(r.iterations); })
      .column("later_job_ids", "The jobs after the first two iterations.",
              [](const R& r) { return job_ids_of(std::span(r.iterations).subspan(2)); })
      .column("stage_ids", "The stages of all iterations.",
              [](const R& r) { return stage_ids_of(r.iterations); })
      .column<&R::duration_ms>("duration_ms",
                               "Wall time, including the driver's time between iterations.")
      .column("utilization_share", "The share of the cluster's slots that its tasks used.",
              [](const Facts& f, const R& r) {
                return ratio(r.task_ms, 1.0 * r.duration_ms * f.get<Cluster>().slots);
              })
      .column<rows_per_iteration>("turn_rows", "The rows that an iteration reads, on average.")
      .column<&R::column>("loop_column",
                          "The column that each iteration compares with a different value.")
      .column<&R::bare_column>("bare_column", "0 if it compares a function of that column.")
      .column<&R::prunes>("prunes",
                          "1 if that comparison prunes partitions, so that no row is read twice.")
      .column("writes", "1 if each iteration writes files.",
              [](const R& r) { return r.iterations.front()->writes; });
}

}  // namespace afterglow::facts
