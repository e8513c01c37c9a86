#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "afterglow/base/name_set.h"
#include "afterglow/base/statistics.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/plandiff/change.h"
#include "candidate_causes.h"
#include "profile/speed_settings.h"

namespace afterglow::history {
namespace {

/// A difference in what the tasks did, with words from the keys of settings that can make it.
struct Trace {
  std::string text;
  std::vector<std::string_view> levers;
  Reason reason = Reason::kPlan;
};

/// "a shuffle by day and store"
std::string keyed_step(std::string_view step, const Names& keys) {
  if (keys.empty()) return fmt::format("{} with no keys", step);
  return fmt::format("{} by {}", step, spoken(plandiff::key_columns(keys)));
}

/// "2 broadcast-hash joins and 1 sort-merge join"
std::string counted_joins(const Names& strategies) {
  std::map<std::string, int> counts;
  for (const std::string& strategy : strategies) ++counts[strategy];
  Names parts;
  for (const auto& [strategy, count] : counts) {
    const std::size_t end = std::min(strategy.find(" with "), strategy.size());
    parts.push_back(format_count(count, strategy.substr(0, end) + " join") + strategy.substr(end));
  }
  return spoken(parts);
}

std::string joins_text(const QueryPair& pair) {
  const Names gone = subtract(pair.before.joins, pair.after.joins);
  const Names added = subtract(pair.after.joins, pair.before.joins);
  if (added.empty()) return "it no longer runs " + counted_joins(gone);
  if (gone.empty()) return "it now also runs " + counted_joins(added);
  return fmt::format("it runs {} in place of {}", counted_joins(added), counted_joins(gone));
}

std::string caching_text(const Names& before, const Names& after) {
  if (before.empty()) return "The job now caches data, as " + spoken(after);
  if (after.empty()) return "The job no longer caches data";
  return "The storage level of cached data went " + from_to(spoken(before), spoken(after));
}

/// The pandas and Arrow functions that a plan calls. The gate does not count the loss of one as a
/// change, but it often holds most of a query's time.
Names batch_functions(const plandiff::Shape& shape) {
  Names functions;
  for (const plandiff::Step& step : shape) {
    const auto* python = step.as<plandiff::PythonStep>();
    if (python == nullptr || python->row_at_a_time) continue;
    for (const std::string& call : python->calls)
      functions.push_back(call.substr(0, call.find('(')));
  }
  return as_set(std::move(functions));
}

std::vector<Trace> traces_in(const QueryPair& pair) {
  const Work& before = pair.before.work;
  const Work& after = pair.after.work;
  const double task_ms = std::max(before.task_ms, after.task_ms);
  const auto each = [](double total, const QueryProfile& query) {
    return total / std::max<double>(1, query.repeats);
  };
  std::vector<Trace> traces;
  if (pair.before.joins != pair.after.joins) {
    traces.push_back({joins_text(pair), {"join", "adaptive.enabled", "cbo", "advisory"}});
  }
  if (differ(before.spill_bytes, after.spill_bytes, 2) &&
      std::abs(after.spill_bytes - before.spill_bytes) > kMiB) {
    traces.push_back(
        {"spill went " + from_to(format_bytes(before.spill_bytes), format_bytes(after.spill_bytes)),
         {"memory", "partition", "spill", "adaptive.enabled", "parallelism", "pagesize",
          "task.cpus"}});
  }
  if (differ(before.gc_ms, after.gc_ms, 2) &&
      std::abs(after.gc_ms - before.gc_ms) > 0.1 * task_ms) {
    traces.push_back({"GC time went " + times_from_to(before.gc_ms, after.gc_ms),
                      {"memory", "javaoptions", "serializer"}});
  }
  if (differ(each(before.tasks, pair.before), each(after.tasks, pair.after), 1.25)) {
    traces.push_back({"the number of tasks went " +
                          from_to(format_count(before.tasks), format_count(after.tasks)),
                      {"partition", "parallelism", "adaptive.", "opencost", "split"}});
  }
  if (differ(before.shuffle_bytes, after.shuffle_bytes, 1.5) &&
      std::abs(after.shuffle_bytes - before.shuffle_bytes) > kMiB) {
    traces.push_back({"shuffled data went " + from_to(format_bytes(before.shuffle_bytes),
                                                      format_bytes(after.shuffle_bytes)),
                      {"compress", "serializer", "join", "bloom"}});
  }
  if (differ(before.failed_ms, after.failed_ms, 2) &&
      std::abs(after.failed_ms - before.failed_ms) > 0.05 * task_ms) {
    traces.push_back(
        {"the time in failed attempts went " + times_from_to(before.failed_ms, after.failed_ms),
         {"memory", "partition"}});
  }
  return traces;
}

std::vector<std::string_view> levers_for(plandiff::ChangeKind kind) {
  using enum plandiff::ChangeKind;
  switch (kind) {
    case kBroadcastJoinLost:
    case kBroadcastJoinGained:
    case kNestedLoopJoinAdded:
    case kNestedLoopJoinRemoved:
      return {"broadcastjoin", "cbo"};
    case kDynamicPruningLost:
    case kDynamicPruningGained:
      return {"dynamicpartitionpruning", "broadcastjoin"};
    case kBucketedJoinLost:
    case kBucketedJoinGained:
      return {"bucket"};
    case kPushedFilterLost:
    case kPushedFilterGained:
      return {"pushdown"};
    case kPythonUdfAdded:
    case kPythonUdfRemoved:
      return {"arrow"};
    case kReadSchemaWidened:
    case kReadSchemaNarrowed:
      return {"schemapruning"};
    case kScanRepeated:
    case kScanRemoved:
    case kExchangeAdded:
    case kExchangeRemoved:
      return {"reuse", "excludedrules"};
    default:
      return {"excludedrules"};
  }
}

/// The steps that have no counterpart, whatever the tables are called and whichever way Spark
/// reuses work.
Names steps_only_in(const plandiff::Shape& shape, const plandiff::Shape& other) {
  const auto steps = [](const plandiff::Shape& of) {
    Names lines;
    for (const plandiff::Step& step : of) {
      if (const auto* join = step.as<plandiff::JoinStep>())
        lines.push_back(fmt::format("a {} join", replace_all(join->strategy, "_", "-")));
      if (const auto* group = step.as<plandiff::AggregateStep>())
        lines.push_back(keyed_step("an aggregate", group->keys));
      if (const auto* window = step.as<plandiff::WindowStep>())
        lines.push_back(keyed_step("a window", window->partition_keys));
      if (const auto* shuffle = step.as<plandiff::ShuffleStep>())
        lines.push_back(keyed_step("a shuffle", shuffle->keys));
      if (const auto* named = step.as<plandiff::OtherStep>())
        lines.push_back("the operator " + named->name);
    }
    return as_set(std::move(lines));
  };
  return subtract(steps(shape), steps(other));
}

/// What the query computes differently, where that is no kind of change that the gate knows.
std::optional<Trace> rewrite_in(const QueryPair& pair) {
  // Another version prints the same query with other functions and operators.
  if (pair.old_run.spark_version != pair.new_run.spark_version) return std::nullopt;
  const std::vector<std::string_view> of_calls = {"ansi", "excludedrules"};
  const std::vector<std::string_view> of_steps = {"join", "adaptive.enabled", "optimizer"};
  const Names added = subtract(pair.after.calls, pair.before.calls);
  const Names dropped = subtract(pair.before.calls, pair.after.calls);
  if (!added.empty()) {
    return Trace{fmt::format("It now uses {}{}", spoken(added),
                             dropped.empty() ? "" : " in place of " + spoken(dropped)),
                 of_calls};
  }
  if (!dropped.empty()) return Trace{"It no longer uses " + spoken(dropped), of_calls};
  const Names steps = steps_only_in(pair.after.shape, pair.before.shape);
  const Names gone = steps_only_in(pair.before.shape, pair.after.shape);
  if (!gone.empty() && (steps.empty() || pair.delta_ms() < 0))
    return Trace{"Its plan no longer has " + spoken(gone), of_steps};
  if (!steps.empty()) return Trace{"Its plan now has " + spoken(steps), of_steps};
  return std::nullopt;
}

/// How the plan changed; those changes that point the way that the time went, if there are any.
std::vector<Trace> plan_differences(const QueryPair& pair) {
  const plandiff::Direction contrary =
      pair.delta_ms() > 0 ? plandiff::Direction::kImprovement : plandiff::Direction::kRegression;
  std::vector<Trace> found;
  std::vector<Trace> against;
  const Names functions =
      subtract(batch_functions(pair.before.shape), batch_functions(pair.after.shape));
  if (!functions.empty() && pair.delta_ms() < 0)
    found.push_back(
        {"It no longer sends batches of rows to Python for " + spoken(functions), {"arrow"}});
  std::set<std::string> told;
  for (const plandiff::Change& change :
       plandiff::compare_shapes(pair.before.shape, pair.after.shape)) {
    if (change.kind == plandiff::ChangeKind::kFilterUnconfirmed ||
        !told.insert(change.message).second)
      continue;
    (change.direction() == contrary ? against : found)
        .push_back({change.message, levers_for(change.kind)});
  }
  if (pair.old_run.cached != pair.new_run.cached) {
    found.push_back({caching_text(pair.old_run.cached, pair.new_run.cached), {}, Reason::kCaching});
  }
  if (!found.empty()) return found;
  if (std::optional<Trace> rewrite = rewrite_in(pair))
    against.insert(against.begin() + std::min<std::size_t>(1, against.size()), std::move(*rewrite));
  return against;
}

/// The settings that can have made any of the traces.
std::vector<SettingChange> behind(const std::vector<Trace>& traces,
                                  std::vector<SettingChange> settings) {
  std::erase_if(settings, [&](const SettingChange& setting) {
    const std::string key = lowercase(setting.key);
    return std::ranges::none_of(traces, [&](const Trace& trace) {
      return std::ranges::any_of(trace.levers,
                                 [&](std::string_view lever) { return contains(key, lever); });
    });
  });
  return settings;
}

std::string settings_text(const std::vector<SettingChange>& settings) {
  constexpr std::size_t kMostNamed = 3;
  std::vector<std::string> parts;
  for (const SettingChange& setting : settings) {
    if (parts.size() == kMostNamed)
      return fmt::format("{}, and {} changed", join(parts, ", "),
                         format_count(settings.size() - kMostNamed, "more setting"));
    parts.push_back(
        fmt::format("{} went {}", setting.key,
                    from_to(setting.before.value_or("unset"), setting.after.value_or("unset"))));
  }
  return join(parts, ", ");
}

CauseKey settings_key(const std::vector<SettingChange>& settings) {
  CauseKey key = {Reason::kSettings};
  for (const SettingChange& setting : settings) key.subject += setting.key + " ";
  return key;
}

std::string first_texts(const std::vector<Trace>& traces, std::string_view separator) {
  if (traces.empty()) return {};
  return traces.size() == 1 ? traces[0].text
                            : fmt::format("{}{}{}", traces[0].text, separator, traces[1].text);
}

std::optional<CandidateCause> version_cause(const QueryPair& pair) {
  for (const auto& [version, name] : {std::pair(&RunProfile::spark_version, "Spark"),
                                      std::pair(&RunProfile::java_version, "Java")}) {
    const std::string& before = pair.old_run.*version;
    const std::string& after = pair.new_run.*version;
    if (before == after || before.empty() || after.empty()) continue;
    return CandidateCause{{Reason::kVersion, name},
                          fmt::format("The {} version went {}", name, from_to(before, after)),
                          first_texts(traces_in(pair), " and "),
                          Proof::kChanged};
  }
  return std::nullopt;
}

}  // namespace

std::optional<CandidateCause> residual_cause(const QueryPair& pair) {
  const std::vector<SettingChange> settings =
      changed_settings({pair.old_run, pair.before}, {pair.new_run, pair.after});
  const std::vector<Trace> traces = traces_in(pair);
  if (const std::vector<Trace> plan = plan_differences(pair); !plan.empty()) {
    const std::vector<SettingChange> levers = behind({plan.front()}, settings);
    if (!levers.empty())
      return CandidateCause{settings_key(levers), settings_text(levers), plan.front().text};
    if (plan.front().reason == Reason::kCaching)
      return CandidateCause{{Reason::kCaching},
                            plan.front().text,
                            first_texts(traces, " and "),
                            traces.empty() ? Proof::kChanged : Proof::kSeen};
    return CandidateCause{
        {Reason::kPlan, pair.after.label},
        fmt::format("\"{}\" changed. {}", pair.after.label, first_texts(plan, ". ")),
        first_texts(
            {traces.begin() + (pair.before.joins == pair.after.joins ? 0 : 1), traces.end()},
            " and ")};
  }
  if (const std::vector<SettingChange> levers = behind(traces, settings); !levers.empty()) {
    return CandidateCause{settings_key(levers), settings_text(levers),
                          first_texts(traces, " and ")};
  }
  if (std::optional<CandidateCause> version = version_cause(pair)) return version;
  if (!settings.empty())
    return CandidateCause{settings_key(settings), settings_text(settings), "", Proof::kChanged};
  if (pair.before.joins != pair.after.joins) {
    return CandidateCause{
        {Reason::kAdaptivePlan, pair.after.label},
        fmt::format("Adaptive execution ran \"{}\" differently", pair.after.label),
        traces.front().text,
        Proof::kChanged};
  }
  return std::nullopt;
}

namespace {

/// The stage whose longest task moved against the others by most of the query's difference.
std::optional<CandidateCause> longest_task_cause(const QueryPair& pair) {
  constexpr double kLeastChange = 1.15;
  const double delta = pair.delta_ms();
  for (const auto& [before, after] : pair.stages) {
    const double added = after->longest_task_ms - before->longest_task_ms;
    const auto lead = [](const StageProfile& stage) {
      return ratio(stage.longest_task_ms, stage.work.task_ms).value_or(0);
    };
    const auto moved = [&](double was, double is) {
      return (is - was) * delta > 0 && differ(was, is, kLeastChange);
    };
    if (added * delta <= 0.5 * delta * delta || !moved(lead(*before), lead(*after))) continue;
    const std::string longest =
        "went " + times_from_to(before->longest_task_ms, after->longest_task_ms);
    const std::string place = fmt::format("In \"{}\", {}", pair.after.label, after->label);
    if (moved(before->largest_task_rows, after->largest_task_rows)) {
      return CandidateCause{{Reason::kSkew, pair.after.label},
                            fmt::format("{}, the input of the largest task went {}", place,
                                        from_to(format_count(before->largest_task_rows),
                                                format_count(after->largest_task_rows, "row"))),
                            "the longest task " + longest,
                            Proof::kSeen};
    }
    return CandidateCause{{Reason::kPace, pair.after.label},
                          place + ", no task read much more or less than before",
                          "the longest task " + longest,
                          Proof::kNone};
  }
  return std::nullopt;
}

}  // namespace

CandidateCause unexplained_cause(const QueryPair& pair) {
  if (std::optional<CandidateCause> tail = longest_task_cause(pair)) return *tail;
  const Work& before = pair.before.work;
  const Work& after = pair.after.work;
  const double delta = pair.delta_ms();
  const double task_delta = after.task_ms - before.task_ms;
  const auto most_of = [](double whole, double was, double is) {
    return whole != 0 && (is - was) / whole > 0.5;
  };
  CandidateCause candidate = {
      {Reason::kPace},
      "With the same plan, data, settings and cluster, the work ran at a different speed",
      "",
      Proof::kNone};
  if (pair.before.shape.empty() && differ(before.tasks, after.tasks, 1.5)) {
    return {{Reason::kTaskCount, pair.after.label},
            fmt::format("\"{}\" went {}", pair.after.label,
                        from_to(format_count(before.tasks), format_count(after.tasks, "task"))),
            "",
            Proof::kChanged};
  }
  if (most_of(delta, pair.before.driver_ms, pair.after.driver_ms)) {
    candidate.effect =
        "time on the driver went " + times_from_to(pair.before.driver_ms, pair.after.driver_ms);
  } else if (task_delta * delta <= 0) {
    return candidate;  // The tasks moved the other way, so they explain nothing.
  } else if (most_of(task_delta, before.fetch_wait_ms, after.fetch_wait_ms)) {
    candidate.effect = "the wait for shuffle blocks went " +
                       times_from_to(before.fetch_wait_ms, after.fetch_wait_ms);
  } else if (most_of(task_delta, before.gc_ms, after.gc_ms)) {
    candidate.effect = "GC time went " + times_from_to(before.gc_ms, after.gc_ms);
  } else {
    candidate.effect = fmt::format("task time went {} and CPU time {}",
                                   times_from_to(before.task_ms, after.task_ms),
                                   times_from_to(before.cpu_ms, after.cpu_ms));
  }
  return candidate;
}

}  // namespace afterglow::history
