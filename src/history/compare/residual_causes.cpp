#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "afterglow/base/name_set.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/plandiff/change.h"
#include "candidate_causes.h"
#include "profile/speed_settings.h"

namespace afterglow::history {
namespace {

/// A difference in what the tasks did, with words from the keys of settings that can make it.
struct Symptom {
  std::string text;
  std::vector<std::string_view> setting_words;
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

std::vector<Symptom> symptoms_in(const QueryPair& pair) {
  const Work& before = pair.before.work;
  const Work& after = pair.after.work;
  const double task_ms = std::max(before.task_ms, after.task_ms);
  const auto each = [](double total, const QueryProfile& query) {
    return total / std::max<double>(1, query.repeats);
  };
  std::vector<Symptom> symptoms;
  if (pair.before.joins != pair.after.joins) {
    symptoms.push_back({joins_text(pair), {"join", "adaptive.enabled", "cbo", "advisory"}});
  }
  if (differ(before.spill_bytes, after.spill_bytes, 2) &&
      std::abs(after.spill_bytes - before.spill_bytes) > kMiB) {
    symptoms.push_back(
        {"spill went " + from_to(format_bytes(before.spill_bytes), format_bytes(after.spill_bytes)),
         {"memory", "partition", "spill", "adaptive.enabled", "parallelism", "pagesize",
          "task.cpus"}});
  }
  if (differ(before.gc_ms, after.gc_ms, 2) &&
      std::abs(after.gc_ms - before.gc_ms) > 0.1 * task_ms) {
    symptoms.push_back({"GC time went " + times_from_to(before.gc_ms, after.gc_ms),
                        {"memory", "javaoptions", "serializer"}});
  }
  if (differ(each(before.tasks, pair.before), each(after.tasks, pair.after), 1.25)) {
    symptoms.push_back({"the number of tasks went " +
                            from_to(format_count(before.tasks), format_count(after.tasks)),
                        {"partition", "parallelism", "adaptive.", "opencost", "split"}});
  }
  if (differ(before.shuffle_bytes, after.shuffle_bytes, 1.5) &&
      std::abs(after.shuffle_bytes - before.shuffle_bytes) > kMiB) {
    symptoms.push_back({"shuffled data went " + from_to(format_bytes(before.shuffle_bytes),
                                                        format_bytes(after.shuffle_bytes)),
                        {"compress", "serializer", "join", "bloom"}});
  }
  if (differ(before.failed_ms, after.failed_ms, 2) &&
      std::abs(after.failed_ms - before.failed_ms) > 0.05 * task_ms) {
    symptoms.push_back(
        {"the time in failed attempts went " + times_from_to(before.failed_ms, after.failed_ms),
         {"memory", "partition"}});
  }
  return symptoms;
}

std::vector<std::string_view> setting_words_for(plandiff::ChangeKind kind) {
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
std::optional<Symptom> rewrite_in(const QueryPair& pair) {
  // Another version prints the same query with other functions and operators.
  if (pair.old_run.spark_version != pair.new_run.spark_version) return std::nullopt;
  const std::vector<std::string_view> of_calls = {"ansi", "excludedrules"};
  const std::vector<std::string_view> of_steps = {"join", "adaptive.enabled", "optimizer"};
  const Names added = subtract(pair.after.calls, pair.before.calls);
  const Names dropped = subtract(pair.before.calls, pair.after.calls);
  if (!added.empty()) {
    return Symptom{fmt::format("It now uses {}{}", spoken(added),
                               dropped.empty() ? "" : " in place of " + spoken(dropped)),
                   of_calls};
  }
  if (!dropped.empty()) return Symptom{"It no longer uses " + spoken(dropped), of_calls};
  const Names steps = steps_only_in(pair.after.shape, pair.before.shape);
  const Names gone = steps_only_in(pair.before.shape, pair.after.shape);
  if (!gone.empty() && (steps.empty() || pair.delta_ms() < 0))
    return Symptom{"Its plan no longer has " + spoken(gone), of_steps};
  if (!steps.empty()) return Symptom{"Its plan now has " + spoken(steps), of_steps};
  return std::nullopt;
}

/// How the plan changed; those changes that point the way that the time went, if there are any.
std::vector<Symptom> plan_differences(const QueryPair& pair) {
  const plandiff::Direction contrary =
      pair.delta_ms() > 0 ? plandiff::Direction::kImprovement : plandiff::Direction::kRegression;
  std::vector<Symptom> found;
  std::vector<Symptom> against;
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
        .push_back({change.message, setting_words_for(change.kind)});
  }
  if (pair.old_run.cached != pair.new_run.cached) {
    found.push_back({caching_text(pair.old_run.cached, pair.new_run.cached), {}, Reason::kCaching});
  }
  if (!found.empty()) return found;
  if (std::optional<Symptom> rewrite = rewrite_in(pair))
    against.insert(against.begin() + std::min<std::size_t>(1, against.size()), std::move(*rewrite));
  return against;
}

/// The settings that can have made any of the symptoms.
std::vector<SettingChange> settings_causing(const std::vector<Symptom>& symptoms,
                                            std::vector<SettingChange> settings) {
  std::erase_if(settings, [&](const SettingChange& setting) {
    const std::string key = lowercase(setting.key);
    return std::ranges::none_of(symptoms, [&](const Symptom& symptom) {
      return std::ranges::any_of(symptom.setting_words,
                                 [&](std::string_view word) { return contains(key, word); });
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

std::string first_texts(const std::vector<Symptom>& symptoms, std::string_view separator) {
  if (symptoms.empty()) return {};
  return symptoms.size() == 1
             ? symptoms[0].text
             : fmt::format("{}{}{}", symptoms[0].text, separator, symptoms[1].text);
}

std::optional<CandidateCause> version_cause(const QueryPair& pair) {
  for (const auto& [version, name] : {std::pair(&RunProfile::spark_version, "Spark"),
                                      std::pair(&RunProfile::java_version, "Java")}) {
    const std::string& before = pair.old_run.*version;
    const std::string& after = pair.new_run.*version;
    if (before == after || before.empty() || after.empty()) continue;
    return CandidateCause{{Reason::kVersion, name},
                          fmt::format("The {} version went {}", name, from_to(before, after)),
                          first_texts(symptoms_in(pair), " and "),
                          Proof::kChanged};
  }
  return std::nullopt;
}

}  // namespace

std::optional<CandidateCause> residual_cause(const QueryPair& pair) {
  const std::vector<SettingChange> settings =
      changed_settings({pair.old_run, pair.before}, {pair.new_run, pair.after});
  const std::vector<Symptom> symptoms = symptoms_in(pair);
  if (const std::vector<Symptom> plan = plan_differences(pair); !plan.empty()) {
    const std::vector<SettingChange> causing = settings_causing({plan.front()}, settings);
    if (!causing.empty())
      return CandidateCause{settings_key(causing), settings_text(causing), plan.front().text};
    if (plan.front().reason == Reason::kCaching)
      return CandidateCause{{Reason::kCaching},
                            plan.front().text,
                            first_texts(symptoms, " and "),
                            symptoms.empty() ? Proof::kChanged : Proof::kSeen};
    return CandidateCause{
        {Reason::kPlan, pair.after.label},
        fmt::format("\"{}\" changed. {}", pair.after.label, first_texts(plan, ". ")),
        first_texts(
            {symptoms.begin() + (pair.before.joins == pair.after.joins ? 0 : 1), symptoms.end()},
            " and ")};
  }
  if (const std::vector<SettingChange> causing = settings_causing(symptoms, settings);
      !causing.empty()) {
    return CandidateCause{settings_key(causing), settings_text(causing),
                          first_texts(symptoms, " and ")};
  }
  if (std::optional<CandidateCause> version = version_cause(pair)) return version;
  if (!settings.empty())
    return CandidateCause{settings_key(settings), settings_text(settings), "", Proof::kChanged};
  if (pair.before.joins != pair.after.joins) {
    return CandidateCause{
        {Reason::kAdaptivePlan, pair.after.label},
        fmt::format("Adaptive execution ran \"{}\" differently", pair.after.label),
        symptoms.front().text,
        Proof::kChanged};
  }
  return std::nullopt;
}

}  // namespace afterglow::history
