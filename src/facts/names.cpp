#include "afterglow/facts/names.h"

#include <fmt/format.h>

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/facts/bookkeeping.h"
#include "afterglow/facts/call_sites.h"
#include "afterglow/facts/commits.h"
#include "afterglow/facts/links.h"
#include "afterglow/facts/operator_times.h"
#include "afterglow/facts/queries.h"
#include "afterglow/plan/expression.h"
#include "afterglow/plan/join.h"
#include "afterglow/plan/operators.h"
#include "afterglow/plan/relation.h"
#include "afterglow/plan/scan.h"
#include "afterglow/plan/views.h"
#include "query_labels.h"

namespace afterglow::facts {
namespace {

constexpr int kWindowMerit = 6;
/// A join names the tables of two sides.
constexpr std::size_t kStageLabelWidth = 80;

/// "sort by a, b", with as many whole keys as fit.
std::string keyed(std::string_view verb, const std::vector<std::string>& keys) {
  constexpr std::size_t kRoomForTheRest = 20;
  if (keys.empty()) return std::string(verb);
  std::string label = fmt::format("{} by {}", verb, plan::display(keys));
  if (label.size() <= kLabelWidth || keys.size() == 1) return label;
  label = fmt::format("{} by {}", verb, plan::display(keys.front()));
  std::size_t named = 1;
  for (; named + 1 < keys.size(); ++named) {
    const std::string next = ", " + plan::display(keys[named]);
    if (label.size() + next.size() + kRoomForTheRest > kLabelWidth) break;
    label += next;
  }
  return fmt::format("{} and {}", label, format_count(keys.size() - named, "other key"));
}

std::string join_label(const plan::TypedPlan& typed, const model::Operator& op) {
  const std::string left = describe_sources(typed, typed.at(op.children[0]));
  const std::string right = describe_sources(typed, typed.at(op.children[1]));
  if (!left.empty() && !right.empty()) return fmt::format("join of {} with {}", left, right);
  const std::string condition = typed.join(op)->describe();
  return condition.empty() ? "cross join" : "join on " + condition;
}

/// How well an operator names its stage, and that name.
std::pair<int, std::string> operator_label(const plan::TypedPlan& typed,
                                           const model::Operator& op) {
  if (const auto* joined = typed.join(op); joined != nullptr && op.children.size() == 2) {
    return {joined->strategy == plan::JoinStrategy::kBroadcastHash ? 2 : 7, join_label(typed, op)};
  }
  if (const auto* window = typed.window(op))
    return {kWindowMerit, keyed("window", window->partition_keys)};
  if (const auto* scan = typed.scan(op))
    return {5, scan->name.empty() ? "scan" : "scan of " + scan->name};
  if (const auto* write = typed.write(op)) {
    return write->name.empty() ? std::pair<int, std::string>(1, "write")
                               : std::pair(2, "write of " + write->name);
  }
  if (const auto* group = typed.aggregate(op)) {
    return {group->partial ? 1 : 3, keyed("aggregate", group->keys)};
  }
  if (const auto* sort = typed.sort(op)) return {2, keyed("sort", sort->keys)};
  if (typed.kind(op) == plan::Kind::kCacheScan) return {3, "read of cached data"};
  return {0, ""};
}

std::string python_label(const plan::PythonUdf* udf) {
  if (udf == nullptr || udf->names.empty()) return "Python function";
  return (udf->names.size() == 1 ? "Python function " : "Python functions ") +
         join(udf->names, ", ");
}

/// A name from the time of the operators, if most of it went to Python, or to rows that an Expand
/// or a Generate multiplied. Other estimates are too rough to overrule operator_label.
std::string label_by_time(const Facts& facts, const model::Stage& stage,
                          const plan::TypedPlan& typed) {
  const model::Plan& plan = typed.plan();
  using enum plan::Kind;
  const auto can_dominate = [&](const model::Operator* op) {
    const plan::Kind kind = typed.kind(*op);
    return kind == kPython || kind == kExpand || kind == kGenerate;
  };
  if (std::ranges::none_of(facts.get<Links>().operators_of(stage), can_dominate)) return "";
  const std::span<const OperatorTime> times = facts.get<OperatorTimes>().of(stage);
  double python_share = 0;
  for (const OperatorTime& time : times) {
    if (typed.kind(*time.op) == kPython) python_share += time.share;
    if (python_share > 0.5) return python_label(typed.python_udf(*time.op));
  }
  for (const OperatorTime& time : times) {
    if (!can_dominate(time.op) || time.output_rows < 2 * time.input_rows) continue;
    double share = time.share;
    for (int above = time.op->parent; above >= 0; above = plan.operators[above].parent) {
      const auto own = std::ranges::find(times, &plan.operators[above], &OperatorTime::op);
      if (own != times.end() && !own->shuffle_read) share += own->share;
    }
    if (share <= 0.5 || typed.kind(*time.op) == kPython) continue;
    const std::string sources = describe_sources(typed, *time.op);
    const std::string verb = typed.kind(*time.op) == kExpand ? "expand and aggregate" : "explode";
    return sources.empty() ? verb : fmt::format("{} of {}", verb, sources);
  }
  return "";
}

std::string phase_label(const Facts& facts, const model::Stage& stage) {
  if (std::string own = facts.get<Bookkeeping>().of(stage); !own.empty()) return own;
  const Commits& commits = facts.get<Commits>();
  const Commit* commit = commits.of(facts.run().find_execution(stage.sql_id));
  if (commit == nullptr || !commit->changes_rows()) return "";
  const std::optional<Phase> phase = commits.phase_of(stage);
  if (phase == Phase::kSearch) return "search for matches";
  if (phase == Phase::kWrite)
    return commit->merge_on_read ? "write of the changes" : "rewrite of files";
  return "reading the source";
}

}  // namespace

std::string sources_label(const plan::TypedPlan& plan, const model::Operator& op) {
  const std::vector<std::string> names = plan::tables_of(plan, op);
  if (names.size() <= 2) return join(names, ", ");
  return fmt::format("{} and {} more", names.front(), names.size() - 1);
}

std::string describe_sources(const plan::TypedPlan& plan, const model::Operator& op) {
  const std::vector<std::string> names = plan::tables_of(plan, op);
  if (names.size() <= 2) return join(names, " and ");
  return fmt::format("{} and {} other tables", names.front(), names.size() - 1);
}

std::string Names::label(const model::Execution& execution) const {
  const QueryLabels& labels = facts_->get<QueryLabels>();
  if (const Commit* commit = facts_->get<Commits>().of(&execution)) {
    // Delta describes each execution of a statement differently, and names no table.
    const model::Execution& root = commit->root->execution();
    const bool unnamed = is_anonymous_site(root.description) || labels.of(root) == "query";
    return unnamed && (commit->changes_rows() || commit->queries.size() > 1)
               ? shorten(commit->label(), kLabelWidth)
               : std::string(labels.of(root));
  }
  return labels.of(execution);
}

std::string Names::label(const model::Job& job) const {
  if (const model::Execution* execution = facts_->run().find_execution(job.sql_id)) {
    return label(*execution);
  }
  if (is_file_listing(job)) return "file listing";
  if (!job.description.empty()) return shorten(job.description, kLabelWidth);
  const std::string code = user_code_in(job.call_site, "");
  return code.empty() ? std::string(action_of(job.call_site))
                      : fmt::format("{} at {}", action_of(job.call_site), code);
}

std::string Names::label(const model::Stage& stage) const {
  if (const std::string phase = phase_label(*facts_, stage); !phase.empty()) {
    return shorten(phase, kLabelWidth);
  }
  std::pair<int, std::string> best;
  if (const model::Execution* execution = facts_->run().find_execution(stage.sql_id)) {
    for (const model::Operator* op : facts_->get<Links>().operators_of(stage)) {
      auto candidate = operator_label(query_of(*facts_, *execution), *op);
      // Of equals the lowest names the stage: it sees the most rows.
      if (candidate.first >= best.first) best = std::move(candidate);
    }
    // A shuffled join or a window stays the name: fixes for skew and spill refer to it.
    if (best.first < kWindowMerit) {
      std::string timed = label_by_time(*facts_, stage, query_of(*facts_, *execution));
      if (!timed.empty()) best.second = std::move(timed);
    }
  }
  if (!best.second.empty()) return shorten(best.second, kStageLabelWidth);
  if (facts_->get<Commits>().phase_of(stage) == Phase::kWrite) return "writing the files";
  const std::string code = user_code_in(stage.name, stage.details);
  if (code.empty()) return stage.totals.metrics.shuffle_write_bytes > 0 ? "shuffle" : "result";
  return shorten(fmt::format("{} at {}", action_of(stage.name), code), kLabelWidth);
}

}  // namespace afterglow::facts
