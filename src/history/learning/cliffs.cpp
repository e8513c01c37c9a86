#include "afterglow/history/cliffs.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "afterglow/base/units.h"
#include "afterglow/plan/day_range.h"
#include "trend.h"

namespace afterglow::history {
namespace {

constexpr std::size_t kMostRunsInTrend = 30;

std::string when_text(const Cliff& cliff) {
  if (cliff.in_runs < 1.5) return "in one of the next runs";
  const double days = cliff.in_ms / kDayMs;
  if (days < 1.5) return "in about " + format_count(std::round(cliff.in_runs), "run");
  return "in about " + (days < 14 ? format_count(std::round(days), "day")
                                  : format_count(std::round(days / 7), "week"));
}

void describe_cliff(Cliff& cliff) {
  const auto say = [&](std::string_view subject, std::string_view coming, std::string_view come,
                       const std::string& figures) {
    cliff.message = cliff.passed ? fmt::format("In this run, {} {} for the first time: {}.",
                                               subject, come, figures)
                                 : fmt::format("At this rate of growth, {} {} {}: {}.", subject,
                                               coming, when_text(cliff), figures);
  };
  const std::string value = format_bytes(cliff.value);
  const std::string limit = format_bytes(cliff.limit);
  const std::string larger = format_spark_size(2 * std::max(cliff.limit, cliff.value));
  const std::string stage = fmt::format("the stage \"{}\"", cliff.label);
  if (cliff.kind == "broadcast" || cliff.kind == "adaptive_broadcast") {
    const bool planned = cliff.kind == "broadcast";
    say(cliff.label, "becomes too large to broadcast", "was over the broadcast threshold",
        fmt::format("its size {} is {}, and the threshold is {}",
                    planned ? "on disk" : "after the shuffle", value, limit));
    cliff.advice = fmt::format(
        "Over the threshold, the join shuffles both sides.{} Set "
        "spark.sql.{}autoBroadcastJoinThreshold={}, "
        "or add a broadcast hint.",
        planned && !cliff.passed
            ? " That happens later if the query reads only some of its columns."
            : "",
        planned ? "" : "adaptive.", larger);
  } else if (cliff.kind == "broadcast_size") {
    say("the broadcast of " + cliff.label, "gets too large to build", "was too large to build",
        fmt::format("its size is {}, and the limit is about {}", value, limit));
    cliff.advice =
        "The query then fails. Remove the broadcast hint, or broadcast fewer rows and columns.";
  } else if (cliff.kind == "spill") {
    say(stage, "starts to spill", "spilled",
        fmt::format("its largest task needs about {} of memory, and has {}", value, limit));
    cliff.advice = "Give the stage more partitions, or the executors more memory.";
  } else if (cliff.kind == "result_size") {
    say("the result of " + stage, "exceeds spark.driver.maxResultSize",
        "exceeded spark.driver.maxResultSize",
        fmt::format("its size is {}, and the limit is {}", value, limit));
    cliff.advice = fmt::format(
        "Over the limit, the job fails. Write the rows to files, or set "
        "spark.driver.maxResultSize={} if "
        "the driver has the memory.",
        larger);
  } else {
    say("the job", "misses its deadline", "missed its deadline",
        fmt::format("it took {}, and the deadline is {}", format_duration(cliff.value, cliff.limit),
                    format_duration(cliff.limit, cliff.value)));
    cliff.advice = "Run afterglow tune --deadline to find a cluster size that meets the deadline.";
  }
}

/// `value_in` gives a run's value and whether it was past the limit, or nothing.
template <class ValueIn>
void add_cliff(Cliff cliff, const JobHistory& history, ValueIn value_in,
               std::vector<Cliff>& cliffs) {
  std::vector<TrendPoint> points;
  bool passed_before = false;
  for (std::size_t i = history.current + 1; i-- > 0 && points.size() < kMostRunsInTrend;) {
    const std::optional<std::pair<double, bool>> value = value_in(history.runs[i]);
    if (!value) continue;
    points.push_back({1.0 * history.runs[i].start - history.now().start, value->first});
    passed_before = passed_before || (i != history.current && value->second);
  }
  std::ranges::reverse(points);
  if (cliff.passed && (passed_before || points.size() < 3)) return;
  if (!cliff.passed) {
    const std::optional<double> ms = time_to_reach(points, cliff.limit);
    if (!ms) return;
    cliff.in_ms = std::llround(*ms);
    cliff.in_runs = *ms * (points.size() - 1) / (points.back().time - points.front().time);
  }
  describe_cliff(cliff);
  cliffs.push_back(std::move(cliff));
}

}  // namespace

std::string day_of(model::Millis moment) {
  const std::chrono::days days(static_cast<int>(std::clamp(moment / kDayMs, 0.0, 2'900'000.0)));
  return plan::iso_date(std::chrono::sys_days(days));
}

std::vector<Cliff> find_cliffs(const JobHistory& history) {
  using Value = std::optional<std::pair<double, bool>>;
  std::vector<Cliff> cliffs;
  if (history.empty()) return cliffs;
  const PastRun& now = history.now();
  for (const LimitUse& own : now.measures.limits) {
    const auto value_in = [&](const PastRun& run) -> Value {
      for (const LimitUse& use : run.measures.limits) {
        if (use.kind != own.kind ||
            (use.key != own.key && (own.kind == "spill" || use.label != own.label)))
          continue;
        return std::pair<double, bool>(use.bytes, use.passed && use.limit_bytes >= own.limit_bytes);
      }
      // A summary without measures still has the size of each table.
      const TableProfile* then = run.find_table(own.label);
      const TableProfile* today = now.find_table(own.label);
      if (run.measures.memory.heap_bytes > 0 || !run.sound || then == nullptr || today == nullptr ||
          today->bytes == 0) {
        return std::nullopt;
      }
      const double bytes = 1.0 * own.bytes * then->bytes / today->bytes;
      return std::pair(bytes, bytes > own.limit_bytes);
    };
    add_cliff({own.kind, own.label, 1.0 * own.bytes, 1.0 * own.limit_bytes, own.passed}, history,
              value_in, cliffs);
  }
  if (history.deadline_ms && now.sound) {
    const double deadline = *history.deadline_ms;
    const auto value_in = [&](const PastRun& run) -> Value {
      if (!run.sound) return std::nullopt;
      return std::pair<double, bool>(run.profile.duration_ms, run.profile.duration_ms > deadline);
    };
    add_cliff({"deadline", "", 1.0 * now.profile.duration_ms, deadline,
               now.profile.duration_ms > deadline},
              history, value_in, cliffs);
  }
  std::ranges::stable_sort(
      cliffs, {}, [](const Cliff& cliff) { return std::pair(!cliff.passed, cliff.in_ms); });
  return cliffs;
}

}  // namespace afterglow::history
