#include <algorithm>

#include "afterglow/base/statistics.h"
#include "afterglow/facts/workload.h"
#include "assumptions.h"
#include "effect_models.h"
#include "executor_set.h"

namespace afterglow::sim {
namespace {

double most_of_gap(const Effect& effect) {
  return std::max(0.0, argument(effect, "at_most_ms").value_or(kNever));
}

}  // namespace

void remove_jobs(const Effect& effect, Changes& changes) {
  const std::vector<const LoggedJob*> jobs = changes.jobs_of(effect);
  std::vector<double> gaps;
  gaps.reserve(jobs.size());
  for (const LoggedJob* job : jobs)
    gaps.push_back(changes.logged_jobs().periods()[job->period].gap_before);
  const double most_ms = assumed::kMostTypicalGaps * median(gaps);
  // In a shell, a gap that is longer than its job is someone typing.
  const bool typed = changes.facts().get<facts::Workload>().name == "interactive";
  for (const LoggedJob* job : jobs) {
    changes.remove(*job);
    // The gap before the run's first job is its start-up.
    if (job->period == 0) continue;
    const double length = job->completed - job->submitted;
    changes.cut_gap_before(*job, assumed::kGapGoneWithJob,
                           typed ? std::min(most_ms, length) : most_ms);
  }
  changes.assume(
      "The estimate starts from the logged time of the removed work, without JVM warm-up.");
}

void remove_first_jobs(const Effect& effect, Changes& changes) {
  const std::vector<const LoggedJob*> jobs = changes.jobs_of(effect);
  std::map<std::size_t, std::size_t> chosen;
  for (const LoggedJob* job : jobs) ++chosen[job->period];
  double length = 0;
  for (const auto& entry : chosen) length += changes.logged_jobs().periods()[entry.first].length();
  if (chosen.empty()) return;
  // A JVM that has run other applications starts this one quickly, and has little left to load.
  const double cold = std::clamp(
      changes.logged_jobs().periods().front().gap_before / assumed::kColdStartMs, 0.1, 1.0);
  const Estimate share = Estimate::of([&](RangePoint point) {
    return 1 - std::min(assumed::kMostWarmUpOfJob[point],
                        cold * assumed::kFirstQueryWarmUpMs[point] / std::max(1.0, length));
  });
  for (const auto& [index, count] : chosen) {
    if (count == changes.logged_jobs().periods()[index].jobs.size()) {
      changes.periods[index].hidden = share;
    }
  }
  changes.assume(
      "The first query also warms up the JVM. Without it, the next query takes that time.");
}

void shorten_gap(const Effect& effect, Changes& changes) {
  for (const LoggedJob* job : changes.jobs_of(effect)) {
    changes.cut_gap_before(*job, cut_arguments(effect), most_of_gap(effect));
  }
}

void shorten_gap_after(const Effect& effect, Changes& changes) {
  for (const LoggedJob* job : changes.jobs_of(effect)) {
    changes.cut_gap_after(*job, cut_arguments(effect), most_of_gap(effect));
  }
}

void overlap_jobs(const Effect& effect, Changes& changes) {
  const double threads = count_argument(effect, "threads").value_or(assumed::kThreads);
  std::set<std::size_t> chosen;
  for (const LoggedJob* job : changes.jobs_of(effect)) chosen.insert(job->period);
  if (chosen.size() < 2) return;
  double serial_ms = 0;
  double longest_ms = 0;
  double task_ms = 0;
  for (const std::size_t index : chosen) {
    const BusyPeriod& period = changes.logged_jobs().periods()[index];
    const double ms = period.length() + (index == *chosen.begin() ? 0 : period.gap_before);
    serial_ms += ms;
    longest_ms = std::max(longest_ms, ms);
    for (const LoggedJob& job : period.jobs) {
      for (const model::Stage* stage : job.stages) {
        for (const model::Task& task : stage->tasks) task_ms += task.duration();
      }
    }
  }
  const int slots = changes.facts().get<LoggedExecutors>().total_slots();
  const auto hidden = [&](double at_once, double fill) {
    const double ms = std::max({longest_ms, serial_ms / at_once, task_ms / (slots * fill)});
    return std::max(0.0, 1 - ms / std::max(1.0, serial_ms));
  };
  // The driver's own work shares its cores, of which it is taken to have no more than the cluster.
  const Estimate share = Estimate::of([&](RangePoint point) {
    const double running = point == RangePoint::kHigh ? threads : std::min<double>(threads, slots);
    return hidden(assumed::kOverlapBase[point] + assumed::kOverlapPerThread[point] * running,
                  assumed::kOverlapFill[point]);
  });
  for (const std::size_t index : chosen) {
    changes.periods[index].hidden = share;
    if (index == *chosen.begin()) continue;
    changes.cut_gap_before(changes.logged_jobs().periods()[index].jobs.front(), share, kNever);
  }
  changes.assume("The estimate runs the jobs at the same time, on the cores that were idle.");
}

}  // namespace afterglow::sim
