// Rows that one action wrote to files, and that later actions computed again.

#include <algorithm>
#include <set>

#include "afterglow/base/text.h"
#include "afterglow/facts/links.h"
#include "afterglow/plan/conditions.h"
#include "afterglow/plan/relation.h"
#include "caching/subtrees.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

/// One later action that computed the rows again.
struct RecomputedWrite : Site {
  const Action* again = nullptr;
  AvoidableWork avoidable;
};

/// The rows of a write: the step that makes them, and what the plan does with them from there.
struct WrittenRows {
  const ComparedAction* in = nullptr;
  const model::Operator* core = nullptr;
  std::set<std::string> tests;  ///< Of the filters above the core.
  std::string text;             ///< Of the write, and of all down to the core.
};

bool keeps_rows_apart(const Query& query, const model::Operator& op) {
  using enum plan::Kind;
  const plan::Kind kind = query.kind(op);
  return op.children.size() == 1 &&
         (kind == kProject || kind == kFilter || kind == kSort || kind == kShuffle ||
          kind == kShuffleRead || kind == kWrapper || kind == kCoalesce || kind == kWindow ||
          op.name == "WriteFiles" || op.name == "WindowGroupLimit" ||
          plan::is_scalar_python_udf(op));
}

void add_tests(std::set<std::string>& tests, const Query& query, const model::Operator& op) {
  const plan::Filter* filter = query.filter(op);
  if (filter == nullptr) return;
  for (const std::string& conjunct : filter->conjuncts) {
    if (!plan::is_implied(conjunct)) tests.insert(plan::display(conjunct));
  }
}

std::set<std::string> tests_below(const Query& query, const model::Operator& top) {
  std::set<std::string> tests;
  for (const model::Operator* filter : query.all(plan::Kind::kFilter)) {
    if (query.holds(top, *filter)) add_tests(tests, query, *filter);
  }
  return tests;
}

std::optional<WrittenRows> rows_written_by(const ComparedAction& in, const model::Operator& write) {
  const Query& query = *in.query;
  if (write.children.size() != 1 || in.trees[write.id].cost.empty()) return std::nullopt;
  WrittenRows rows{&in, &query.at(write.children[0]), {}, write.text};
  for (; keeps_rows_apart(query, *rows.core); rows.core = &query.at(rows.core->children[0])) {
    add_tests(rows.tests, query, *rows.core);
    rows.text += rows.core->text;
  }
  return in.trees[rows.core->id].identity != 0 ? std::optional(rows) : std::nullopt;
}

std::vector<std::string> grouping_of(const Query& query, const model::Operator& op) {
  if (const plan::Join* joined = query.join(op)) return {joined->describe()};
  std::vector<std::string> keys;
  if (const plan::Aggregate* aggregate = query.aggregate(op)) {
    for (const std::string& key : aggregate->keys) keys.push_back(plan::display(key));
  }
  std::ranges::sort(keys);
  return keys;
}

/// A later filter moves below the core, which then gives fewer rows, and may lose inputs of a
/// union.
bool is_filtered_copy(const WrittenRows& written, const Query& query, const model::Operator& op) {
  const Query& first = *written.in->query;
  if (query.kind(op) != first.kind(*written.core) || !query.rows(op) ||
      query.rows(op) >= first.rows(*written.core)) {
    return false;
  }
  const std::vector<std::string> keys = grouping_of(query, op);
  if (keys.empty() || keys != grouping_of(first, *written.core) ||
      plan::tables_of(query, op) != plan::tables_of(first, *written.core)) {
    return false;
  }
  // Otherwise the two are other parts of one DataFrame, as the two sides of a split are.
  return !plan::find_below(first.plan(), *written.core, plan::Kind::kUnion).empty() ||
         std::ranges::includes(tests_below(query, op), tests_below(first, *written.core));
}

bool takes_written_totals(const WrittenRows& written, const Query& query,
                          const model::Operator& op) {
  const plan::Aggregate* aggregate = query.aggregate(op);
  return aggregate == nullptr ||
         std::ranges::all_of(aggregate->functions, [&](const std::string& call) {
           return contains(plan::display(written.core->text), plan::display(call));
         });
}

/// The highest operator above the copy that still gives only what was written; null if the action
/// needs rows or columns that were not.
const model::Operator* top_of_copy(const WrittenRows& written, const Query& query,
                                   const model::Operator& copy) {
  std::set<std::string> tests;
  const model::Operator* top = &copy;
  const std::string shown = plan::display(written.text);
  for (const model::Operator* at = &copy; at->parent >= 0;) {
    at = &query.at(at->parent);
    if (!keeps_rows_apart(query, *at) || at->name == "WriteFiles") break;
    add_tests(tests, query, *at);
    const bool computes = query.window(*at) != nullptr || query.python_udf(*at) != nullptr;
    if (computes && !contains(shown, plan::display(at->text.substr(0, at->text.find(']'))))) break;
    if (computes || query.filter(*at) != nullptr || query.project(*at) != nullptr) top = at;
  }
  if (!std::ranges::includes(tests, written.tests)) return nullptr;
  if (const std::vector<plan::Attribute>* columns = query.output(*top)) {
    const auto was_left_out = [&](const plan::Attribute& column) {
      return !contains(written.text, column.name) && query.mentions(copy, column) &&
             !column.name.starts_with('_');
    };
    if (std::ranges::any_of(*columns, was_left_out)) return nullptr;
  }
  return top;
}

const model::Operator* find_again(const WrittenRows& written, const ComparedAction& later) {
  const Query& query = *later.query;
  const std::size_t identity = written.in->trees[written.core->id].identity;
  for (const model::Operator& op : query.plan().operators) {
    const Subtree& tree = later.trees[op.id];
    if (tree.identity == 0 || tree.in_cache) continue;
    if (tree.identity != identity && !is_filtered_copy(written, query, op)) continue;
    if (!takes_written_totals(written, query, op)) continue;
    const model::Operator* top = top_of_copy(written, query, op);
    if (top != nullptr && !later.trees[top->id].cost.empty()) return top;
  }
  return nullptr;
}

std::vector<RecomputedWrite> recomputed_write_rows(const Facts& facts) {
  constexpr std::ptrdiff_t kMostLaterActions = 20;
  std::vector<RecomputedWrite> rows;
  const std::vector<ComparedAction>& actions = facts.get<Subtrees>().actions;
  std::set<std::pair<const Action*, const model::Operator*>> taken;
  for (auto in = actions.begin(); in != actions.end(); ++in) {
    for (const model::Operator* write : in->query->all(plan::Kind::kWrite)) {
      const std::optional<WrittenRows> written = rows_written_by(*in, *write);
      if (!written || !in->query->execution().error.empty()) continue;
      const auto end = in + std::min(kMostLaterActions + 1, actions.end() - in);
      for (auto later = in + 1; later != end; ++later) {
        const model::Operator* top =
            later->action->start >= in->action->end ? find_again(*written, *later) : nullptr;
        if (top == nullptr || !taken.emplace(later->action, top).second) continue;
        AvoidableWork avoidable = work_below(facts, *later, *top);
        if (avoidable.top == nullptr) continue;
        rows.push_back({site_of(facts, *in->query, *write), later->action, std::move(avoidable)});
      }
    }
  }
  return rows;
}

}  // namespace

Table recomputed_writes_table() {
  using R = RecomputedWrite;
  return site_table<recomputed_write_rows>("recomputed_writes",
                                           "Each action that computed rows again which an earlier "
                                           "action had written. The operator is the earlier write.")
      .column("again_sql_id", "The later execution.",
              [](const R& r) { return r.again->planned->id; })
      .column("again_label", "The later action's description or call site.",
              [](const Facts& f, const R& r) { return label_of(f, *r.again); })
      .column("whole_stage_ids", "The later action's stages that only computed those rows again.",
              [](const R& r) { return ids_of(r.avoidable.stages); })
      .column("whole_job_ids", "The jobs that ran only those stages.",
              [](const R& r) { return r.avoidable.job_ids; })
      .column("whole_ms", "The task time of those stages.",
              [](const R& r) { return run_ms_of(r.avoidable.stages); })
      .column("part_stage_id", "The stage that computed the rows again and also did other work.",
              [](const R& r) { return r.avoidable.top->id; })
      .column("part_ms", "The task time of that stage that went to these rows.",
              [](const R& r) { return r.avoidable.own_ms; });
}

}  // namespace afterglow::facts
