#include <algorithm>
#include <array>

#include "effect_models.h"

namespace afterglow::sim {

std::span<const EffectKind> effect_kinds() {
  using enum EffectTarget;
  using enum SavingKind;
  // clang-format off
  static const std::vector<EffectKind> kinds = {
      {"rebalance", rebalance, kStages, kModelled, {}, {"pieces"},
       "Spreads the work of the largest tasks over all tasks, as salting or a finer key does. One task's work is spread over at most `pieces` tasks. The total work is the same.",
       "Some pieces land in the same task, and the extra step costs time.", "The spread is even and free."},
      {"split_tasks", split_tasks, kStages, kModelled, {}, {"target_bytes", "pieces"},
       "Splits each very large task into new tasks of `target_bytes`, at most `pieces` of them, as AQE's "
       "skew join or a splittable file does. Each piece pays the fixed cost of a task.",
       "Pieces are uneven.", "Pieces are even, and no longer spill."},
      {"repartition", repartition, kStages, kModelled, {"tasks"}, {},
       "Runs the stage's data in `tasks` tasks, each paying the fixed cost of a task. A hot key "
       "stays in one task.",
       "Splitting adds more task overhead, and merging saves less of it.", "Splitting adds less task overhead, and merging saves more of it."},
      {"remove_spill", remove_spill, kStages, kModelled, {}, {"cut"},
       "Takes the cost of spilling out of each task that spilled, or the share `cut` of it. The "
       "cost comes from similar tasks that did not spill; without those, it is 57% of an aggregation's work and "
       "27% of a sort's.",
       "35% of an aggregation's work, and 8% of a sort's.", "72% of an aggregation's work, and 50% of a sort's."},
      {"reduce_gc", reduce_gc, kStages, kModelled, {}, {"cut"},
       "Takes the GC pauses above a healthy share out of each task. `cut` is the share of that "
       "which is a net gain, for a fix that has a cost of its own.",
       "Part of the pauses stay.", "All of them are removed, and so is the collector's concurrent work."},
      {"read_less", read_less, kStages, kModelled, {"keep"}, {"keep_low", "keep_high"},
       "The scan reads the share `keep` of its data. Its output is the same, so the time to write "
       "the shuffle stays.",
       "It reads `keep_high`, and the rows that remain cost more than the others.", "It reads `keep_low`."},
      {"compact_files", compact_files, kStages, kModelled, {"files", "target_files"}, {"bytes"},
       "The scan opens `target_files` in place of `files`, which hold `bytes`. Tasks are packed "
       "again, and the jobs that listed the files shrink.",
       "More of the time goes to reading rows.", "Nearly all of the time goes to opening files."},
      {"write_fewer_files", write_fewer_files, kStages, kAssumed, {"files", "target_files"}, {"commit_ms"},
       "The stage writes `target_files` in place of `files`. The driver's commit, `commit_ms` or "
       "else the gap after the job, shrinks with them.",
       "More of the time goes to writing rows, and a shuffle is added.", "Nearly all of the time depends on the number of files."},
      {"remove_shuffle", remove_shuffle, kStages, kModelled, {}, {"build_stage", "probe_stage", "build_rows"},
       "The join in this stage becomes a broadcast join. `probe_stage` no longer writes its "
       "shuffle, and the join no longer reads or sorts it. `build_stage` is still read. By default, `probe_stage` is the parent with the most shuffle output. A hash table of "
       "`build_rows` is built first, and each row is looked up in it.",
       "Only the measured shuffle and sort time is removed.", "Nearly all of the join stage's work is removed."},
      {"remove_stages", remove_stages, kStages, kMeasured, {}, {},
       "The stages do not run. Their warm-up moves to the next stage.", "As described.", "As described."},
      {"remove_jobs", remove_jobs, kJobs, kMeasured, {}, {},
       "The jobs do not run, nor does the driver prepare them.",
       "The driver's time before each job stays.", "It is removed, up to the length of a typical gap."},
      {"remove_first_jobs", remove_first_jobs, kJobs, kModelled, {}, {},
       "As remove_jobs, for the first jobs of their kind. Loading and compiling their code moves "
       "to the next action.",
       "Most of a short job is such warm-up.", "Little of it is."},
      {"remove_operators", cut_task_time, kStages, kModelled, {"ms"}, {"ms_low", "ms_high"},
       "As cut_task_time, for the time that the table `operator_times` gives to the operators that no longer run.",
       "`ms_low`.", "`ms_high`."},
      {"scale_work", scale_work, kStages, kAssumed, {"cut_low", "cut_high"}, {"cut"},
       "Takes the share `cut` (default: midway) out of each task's work, but not out of its warm-up and launch cost. A negative share adds work.",
       "`cut_low`.", "`cut_high`."},
      {"fewer_rows", fewer_rows, kStages, kModelled, {"cut"}, {},
       "Fewer rows pass some of the stage's operators, which takes the share `cut` out of each task. "
       "The table `rewrite_cuts` works that share out from the operators' times and rows.",
       "Less time is removed, and new steps cost more.", "More time is removed, and new steps cost less."},
      {"cut_task_time", cut_task_time, kStages, kAssumed, {"ms"}, {"ms_low", "ms_high"},
       "Takes a total of `ms` of task time out of the stages, in "
       "proportion to each task's work.",
       "`ms_low`.", "`ms_high`."},
      {"shorten_gap", shorten_gap, kJobs, kAssumed, {"cut_low", "cut_high"}, {"cut", "at_most_ms"},
       "Takes the share `cut` (default: midway) out of the driver's time before each job, counting at most "
     "`at_most_ms` of each gap.",
       "`cut_low`.", "`cut_high`."},
      {"shorten_gap_after", shorten_gap_after, kJobs, kAssumed, {"cut_low", "cut_high"}, {"cut", "at_most_ms"},
       "As shorten_gap, for the driver's time after each job.", "`cut_low`.", "`cut_high`."},
      {"overlap_jobs", overlap_jobs, kJobs, kModelled, {}, {"threads"},
       "The jobs are submitted from `threads` threads (default 8), not one after another.",
       "Half as many threads.", "All the threads."},
      {"remove_failures", remove_failures, kStages, kMeasured, {}, {},
       "Failed and killed attempts do not run, nor do tasks that repeat lost output.",
       "Lost executors stay lost.", "No executor is lost."},
      {"fix_slow_host", fix_slow_host, kStages, kModelled, {}, {},
       "Tasks on a host that is slower than the others, for the same data, run as fast as the others.",
       "Speculative copies finish those tasks, and the host stays.", "The host is replaced."},
      {"remove_fetch_wait", remove_fetch_wait, kStages, kAssumed, {}, {"cut"},
       "Takes the share `cut` (default 0.7) of the wait for shuffle blocks out of each task.",
       "Half of that.", "All of the wait."},
      {"remove_locality_wait", remove_locality_wait, kStages, kModelled, {}, {},
       "Tasks take any free slot at once.",
       "Tasks that move read more slowly.", "They run as fast as before."},
      {"start_executors_early", start_executors_early, kRun, kAssumed, {}, {"cut"},
       "The share `cut` (default 0.9) of the time for which the first job waited for each executor is removed.",
       "Half of that.", "All of the wait."},
      {"resize", resize, kRun, kModelled, {}, {"executors", "executor_cores", "task_cpus"},
       "Runs on `executors` executors of `executor_cores` cores, with `task_cpus` for a task. Each "
       "new slot pays its warm-up.",
       "As described.", "As described."},
  };
  // clang-format on
  return kinds;
}

std::string_view to_string(SavingKind kind) {
  constexpr std::array kNames = {"measured", "modelled", "assumed"};
  return kNames.at(static_cast<std::size_t>(kind));
}

const EffectKind* find_effect_kind(std::string_view name) {
  const std::span<const EffectKind> kinds = effect_kinds();
  const auto found = std::ranges::find(kinds, name, &EffectKind::name);
  return found == kinds.end() ? nullptr : &*found;
}

}  // namespace afterglow::sim
