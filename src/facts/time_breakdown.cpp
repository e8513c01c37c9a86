#include "afterglow/facts/time_breakdown.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <span>

#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/facts/names.h"
#include "afterglow/facts/workload.h"
#include "driver/busy_time.h"
#include "driver/gaps.h"
#include "query_labels.h"

namespace afterglow::facts {
namespace {

constexpr std::size_t kMostParts = 10;
/// What takes less of the run than this has no line of its own.
constexpr double kOwnLineShare = 0.04;
/// An action of more stages than this is not told stage by stage.
constexpr std::size_t kMostStagesNamed = 300;

/// Says so where the part is not the stage's own duration, which other views give.
std::string stage_note(const model::Run& run, const TimePart& part) {
  const int id = part.stage_ids.front();
  const std::span attempts(std::ranges::lower_bound(run.stages, id, {}, &model::Stage::id),
                           std::ranges::upper_bound(run.stages, id, {}, &model::Stage::id));
  if (attempts.size() > 1) return fmt::format(" (stage {}, {} attempts)", id, attempts.size());
  const model::Millis whole = attempts.front().completed - first_launch(attempts.front());
  return fmt::format(" ({}stage {})", part.duration_ms < 0.99 * whole ? "part of " : "", id);
}

/// Collects time under labels.
class TimeParts {
 public:
  explicit TimeParts(const model::Run& run) : run_(&run), application_(&run.application) {}

  TimePart& add(std::string_view kind, const std::string& label, model::Millis start,
                model::Millis duration) {
    const model::Millis offset = start - application_->start;
    TimePart& part = parts_.try_emplace(label, TimePart{kind, label, offset}).first->second;
    part.start = std::min(part.start, offset);
    part.duration_ms += duration;
    return part;
  }

  void add(std::string_view kind, const std::string& label, const Slice& slice) {
    TimePart& part = add(kind, label, slice.start, slice.duration);
    if (slice.stage != nullptr) part.stage_ids.push_back(slice.stage->id);
    if (kind == "driver") part.job_ids.push_back(slice.action->jobs.front()->id);
  }

  bool is_worth_a_line(model::Millis duration) const {
    return duration >= kOwnLineShare * application_->duration();
  }

  /// The longest parts in order of time, and then one for the rest.
  std::vector<TimePart> longest_parts() const {
    std::vector<TimePart> parts;
    for (const auto& entry : parts_) parts.push_back(entry.second);
    std::ranges::stable_sort(parts, std::greater(), &TimePart::duration_ms);
    TimePart rest{"other", "everything else", application_->duration()};
    const auto is_small = [&](const TimePart& part) { return !is_worth_a_line(part.duration_ms); };
    std::vector<TimePart> kept;
    for (TimePart& part : parts) {
      if (part.kind != "other" && kept.size() + 1 < kMostParts && !is_small(part)) {
        kept.push_back(std::move(part));
        continue;
      }
      rest.start = std::min(rest.start, part.start);
      rest.duration_ms += part.duration_ms;
    }
    std::ranges::stable_sort(kept, {}, &TimePart::start);
    if (rest.duration_ms > 0) kept.push_back(std::move(rest));
    for (TimePart& part : kept) {
      for (std::vector<int>* ids : {&part.stage_ids, &part.job_ids}) {
        std::ranges::sort(*ids);
        ids->erase(std::unique(ids->begin(), ids->end()), ids->end());
      }
      if (part.kind == "stages" && part.stage_ids.size() == 1) {
        part.label += stage_note(*run_, part);
      }
    }
    return kept;
  }

 private:
  const model::Run* run_;
  const model::Application* application_;
  std::map<std::string, TimePart> parts_;
};

model::Millis length_of(const std::vector<Slice>& slices) {
  model::Millis total = 0;
  for (const Slice& slice : slices) total += slice.duration;
  return total;
}

std::string name_with_count(const Facts& facts, const Action& action, std::size_t times) {
  const std::string count = format_count(times);
  if (!action.jobs.front()->streaming_query_id.empty()) {
    return times > 1 ? count + " streaming batches" : "streaming batch";
  }
  const std::string label = label_of(facts, action);
  return times > 1 ? fmt::format("{} ({} times)", label, count) : label;
}

/// One line for each kind of stage that took long enough, and one for the action's other time.
void add_action_time(TimeParts& totals, const Facts& facts, const std::vector<Slice>& slices) {
  std::set<const Action*> actions;
  for (const Slice& slice : slices) actions.insert(slice.action);
  const Action& first = *slices.front().action;
  const std::string name = name_with_count(facts, first, actions.size());
  std::map<std::string, std::vector<Slice>> by_label;
  for (const Slice& slice : slices) {
    const bool named = slice.stage != nullptr && slices.size() <= kMostStagesNamed;
    std::string label = named ? facts.get<Names>().label(*slice.stage) : "";
    const bool call_site = contains(label, " at ") && contains(name, " at ");
    if (label == "result" || call_site || name.starts_with(label)) label.clear();
    if (label == "shuffle") label = "shuffle write";
    by_label[label].push_back(slice);
  }
  std::vector<Slice> others;
  for (const auto& [label, part] : by_label) {
    if (label.empty() || !totals.is_worth_a_line(length_of(part))) {
      others.insert(others.end(), part.begin(), part.end());
      continue;
    }
    const std::string line = fmt::format("{}: {}", name, label);
    for (const Slice& slice : part) totals.add("stages", line, slice);
  }
  std::set<const model::Stage*> stages;
  for (const Slice& slice : others) stages.insert(slice.stage);
  const bool several = stages.size() - stages.count(nullptr) > 1;
  const std::string label =
      several && others.size() < slices.size() ? name + ": other stages" : name;
  // A line that names one stage holds that stage's time alone.
  const bool one_stage = stages.size() == 2 && stages.contains(nullptr);
  for (const Slice& slice : others) {
    const bool waits = one_stage && slice.stage == nullptr;
    totals.add("stages", waits ? name + ": no task was running" : label, slice);
  }
}

std::string gap_label(const Facts& facts, const Gap& gap, bool long_one) {
  const model::Job* named = gap.cause == GapCause::kCode || gap.cause == GapCause::kQuery ||
                                    gap.cause == GapCause::kPlanning
                                ? gap.after
                                : gap.before;
  const std::string name =
      long_one && named != nullptr ? label_of(facts, facts.get<Actions>().of(*named)) : "";
  switch (gap.cause) {
    case GapCause::kIdle:
      return facts.get<Workload>().name == "streaming" ? "idle: between streaming batches"
                                                       : "idle: no command ran";
    case GapCause::kPlanning:
      return "driver: planning queries";
    case GapCause::kResult:
      return name.empty() ? "driver: handling collected results"
                          : "driver: handling the result of " + name;
    case GapCause::kCommit:
      return name.empty() ? "driver: committing writes" : "driver: committing " + name;
    case GapCause::kQuery:
      return name.empty() ? "driver: between jobs" : "driver: between the jobs of " + name;
    case GapCause::kStartUp:
    case GapCause::kCode:
      break;
  }
  if (gap.after == nullptr) return "driver: after the last job";
  return name.empty() ? "driver: between jobs" : "driver: before " + name;
}

/// The log does not say when a shell or notebook became ready for its first command.
std::string start_up_label(const Facts& facts) {
  return facts.get<Workload>().name == "interactive" ? "start-up, and idle until the first command"
                                                     : "start-up";
}

/// Gives the long parts that the log can name a line each, from the gap's end. Returns where the
/// rest of the gap ends.
model::Millis add_named_parts(TimeParts& totals, const Gap& gap, model::Millis start) {
  const std::array<std::pair<model::Millis, const char*>, 3> parts = {{
      {gap.planning_ms, "driver: planning queries and listing files"},
      {gap.command_ms, "driver: commands that run no job"},
      {gap.metastore_ms, "driver: probably starting the Hive metastore client"},
  }};
  model::Millis end = gap.end;
  if (gap.after == nullptr || gap.cause != GapCause::kCode) return end;
  for (const auto& [ms, label] : parts) {
    if (ms < 1000 || !totals.is_worth_a_line(ms) || end - ms < start) continue;
    end -= ms;
    totals.add("driver", label, end, ms).job_ids.push_back(gap.after->id);
  }
  return end;
}

void add_gap_time(TimeParts& totals, const Facts& facts, const Gap& gap, model::Millis ready,
                  const std::string& setup_label) {
  constexpr model::Millis kBriefMs = 1000;
  model::Millis start = std::max(gap.start, ready);
  const model::Millis end = add_named_parts(totals, gap, start);
  if (gap.before == nullptr) {
    const model::Millis started = std::max(start, std::min(end, gap.start + gap.ordinary_ms));
    totals.add("start-up", start_up_label(facts), start, started - start);
    start = started;
  }
  const model::Millis duration = std::min(end, facts.run().application.end) - start;
  if (duration <= 0) return;
  const bool in_setup = gap.after != nullptr && duration < kBriefMs &&
                        facts.get<Actions>().of(*gap.after).setup != Setup::kNone;
  const bool idle = gap.cause == GapCause::kIdle && !in_setup;
  const bool long_one = duration >= kBriefMs && totals.is_worth_a_line(duration);
  TimePart& part =
      totals.add(idle ? "idle" : "driver", in_setup ? setup_label : gap_label(facts, gap, long_one),
                 start, duration);
  const bool trails = gap.cause == GapCause::kResult || gap.cause == GapCause::kCommit;
  if (!idle) part.job_ids.push_back((trails || gap.after == nullptr ? gap.before : gap.after)->id);
}

/// Actions that go by one name share their lines. Spark's stand-ins for a call site name nothing.
std::string group_key(const Facts& facts, const Action& action) {
  const std::string& stream = action.jobs.front()->streaming_query_id;
  if (!stream.empty()) return stream;
  std::string site = action.site();
  if (action.planned == nullptr && !site.ends_with(":0")) return site;
  std::string label = label_of(facts, action);
  if (site.ends_with(":0")) return label;
  // A description may count its iterations, which the site leaves out.
  const std::string logged = logged_name(*action.planned);
  return label.starts_with(logged) ? site + label.substr(logged.size()) : label;
}

/// Until the first executor is there, a job only waits.
model::Millis first_executor_time(const model::Run& run) {
  model::Millis first = run.application.end;
  for (const model::Executor& executor : run.executors) {
    if (executor.cores > 0) first = std::min(first, executor.added.value_or(0));
  }
  return first == run.application.end ? 0 : first;
}

void extend_critical_path(std::vector<CriticalStep>& path, const Slice& slice,
                          model::Millis origin) {
  if (slice.stage == nullptr) return;
  const model::Millis start = slice.start - origin;
  if (path.empty() || path.back().stage != slice.stage || path.back().end != start) {
    path.push_back({slice.stage, start, start});
  }
  path.back().end += slice.duration;
}

}  // namespace

TimeBreakdown::TimeBreakdown(const Facts& facts) {
  const model::Run& run = facts.run();
  if (run.jobs.empty() || run.application.duration() <= 0) return;
  const Actions& actions = facts.get<Actions>();
  const auto setups = std::ranges::count_if(
      actions.all(), [](const Action& action) { return action.setup != Setup::kNone; });
  const std::string setup_label =
      fmt::format("listing files and reading schemas ({})", format_count(setups, "job"));
  const model::Millis ready = std::max(run.application.start, first_executor_time(run));
  TimeParts totals(run);
  totals.add("start-up", start_up_label(facts), run.application.start,
             ready - run.application.start);

  for (const Gap& gap : facts.get<Gaps>().all) add_gap_time(totals, facts, gap, ready, setup_label);

  std::map<std::string, std::vector<Slice>> by_site;
  std::map<const Action*, std::vector<Slice>*> groups;
  for (const Slice& slice : slice_busy_time(facts, ready)) {
    extend_critical_path(critical_path, slice, run.application.start);
    if (slice.action->setup != Setup::kNone) {
      totals.add("driver", setup_label, slice);
    } else {
      std::vector<Slice>*& group = groups[slice.action];
      if (group == nullptr) group = &by_site[group_key(facts, *slice.action)];
      group->push_back(slice);
    }
  }
  for (const auto& entry : by_site) {
    const model::Millis length = length_of(entry.second);
    if (totals.is_worth_a_line(length)) {
      add_action_time(totals, facts, entry.second);
    } else {
      totals.add("other", "", entry.second.front().start, length);
    }
  }
  parts = totals.longest_parts();
}

}  // namespace afterglow::facts
