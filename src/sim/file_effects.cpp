#include <algorithm>

#include "afterglow/base/statistics.h"
#include "afterglow/base/text.h"
#include "afterglow/facts/scans.h"
#include "assumptions.h"
#include "effect_models.h"
#include "executor_set.h"
#include "layout.h"

namespace afterglow::sim {
namespace {

double share_of_files_gone(const Effect& effect) {
  const double files = std::max(1.0, argument(effect, "files").value_or(1));
  return std::clamp(1 - argument(effect, "target_files").value_or(files) / files, 0.0, 1.0);
}

void cut_all_but_shuffle(StageEdit& edit, double share) {
  edit.cut_each([&](const model::Task& task, double work) {
    return share * std::max(0.0, work - task.metrics.shuffle_write_ns / kNsPerMs);
  });
}

/// The jobs in which Spark listed the files under a path.
class Listings {
 public:
  explicit Listings(const facts::Facts& facts) {
    for (const LoggedJob& job : facts.get<LoggedJobs>().jobs()) {
      if (job.job != nullptr && job.job->description.starts_with(model::kListingDescription))
        all_.push_back(&job);
    }
  }

  std::vector<const LoggedJob*> under(const std::string& path) const {
    std::vector<const LoggedJob*> jobs = all_;
    std::erase_if(
        jobs, [&](const LoggedJob* job) { return !contains(job->job->description, path + '/'); });
    return jobs;
  }

 private:
  std::vector<const LoggedJob*> all_;
};

/// A listing has a task for each folder, so it shrinks with the folders; there are no more of those
/// than files.
void shrink_listings(Changes& changes, const facts::ScanFacts& scan, double target_files) {
  const double gone = 1 - ratio(target_files, scan.partitions.value_or(*scan.files)).value_or(1);
  if (gone <= 0 || scan.path.empty() || !changes.relisted.insert(scan.path).second) return;
  const Estimate share = assumed::kListingFollowsFolders * gone;
  for (const LoggedJob* job : changes.facts().get<Listings>().under(scan.path)) {
    if (changes.logged_jobs().periods()[job->period].jobs.size() > 1) continue;
    changes.periods[job->period].hidden = share;
    if (job->period > 0) changes.cut_gap_before(*job, share, job->completed - job->submitted);
    changes.assume("With fewer folders, the jobs that list them get shorter.");
  }
}

}  // namespace

void read_less(const Effect& effect, Changes& changes) {
  const double keep = share_argument(effect, "keep", 1);
  const double most = share_argument(effect, "keep_high", keep);
  const double least = share_argument(effect, "keep_low", keep);
  const Estimate cut = assumed::kScanTimeFollowsData * Estimate{1 - most, 1 - keep, 1 - least};
  // A rule gives a range where the log does not show how much would be read.
  if (most != least) changes.rely_on(SavingKind::kAssumed);
  changes.assume(
      "The estimate shortens the scan in proportion to the data that it no longer reads.");
  changes.edit(effect, [cut](StageEdit& edit) { cut_all_but_shuffle(edit, edit.pick(cut)); });
}

void compact_files(const Effect& effect, Changes& changes) {
  const double gone = share_of_files_gone(effect);
  const int files = count_argument(effect, "target_files").value_or(1);
  const double size = std::max(
      0.0, ratio(argument(effect, "bytes").value_or(0), argument(effect, "files").value_or(0))
               .value_or(0));
  const auto opening = [&](double open_bytes) { return gone * open_bytes / (open_bytes + size); };
  changes.assume("With fewer files, the scan spends less time opening them.");
  for (const model::Stage* stage : changes.stages_of(effect)) {
    const facts::ScanFacts* scan = file_scan_of(changes.facts(), *stage);
    // What the stage does with the rows stays.
    const double scanning = scan != nullptr && scan->scan_ms > 0
                                ? ratio(*scan->scan_ms, stage->totals.metrics.run_ms).value_or(1)
                                : 1;
    const Estimate cut = Estimate::of([&](RangePoint point) {
      return std::min(assumed::kMostScanOfWork[point],
                      assumed::kScanPerScanTimer[point] * scanning) *
             opening(assumed::kOpenCostBytes[point]);
    });
    changes.edit(*stage, [cut, files](StageEdit& edit) {
      edit.cut_share(edit.pick(cut));
      const int tasks = std::max(files, edit.facts().get<LoggedExecutors>().total_slots());
      if (tasks < std::ssize(edit.stage().tasks)) run_in_tasks(edit, tasks);
    });
    if (scan != nullptr) shrink_listings(changes, *scan, files);
  }
}

void write_fewer_files(const Effect& effect, Changes& changes) {
  const double gone = share_of_files_gone(effect);
  const double commit_ms = argument(effect, "commit_ms").value_or(kNever);
  changes.assume(
      "The estimate assumes that most of the time to write and commit depends on the number of "
      "files.");
  for (const model::Stage* stage : changes.stages_of(effect)) {
    changes.edit(*stage, [gone](StageEdit& edit) {
      cut_all_but_shuffle(edit, gone * edit.pick(assumed::kWriteFollowsFiles));
    });
    changes.cut_gap_after(changes.logged_jobs().job_of(*stage), assumed::kCommitFollowsFiles * gone,
                          commit_ms);
  }
}

}  // namespace afterglow::sim
