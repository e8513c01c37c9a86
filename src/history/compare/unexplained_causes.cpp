#include <fmt/format.h>

#include "afterglow/base/name_set.h"
#include "afterglow/base/statistics.h"
#include "afterglow/base/units.h"
#include "candidate_causes.h"

namespace afterglow::history {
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
