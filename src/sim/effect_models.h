#pragma once

#include <optional>
#include <string>

#include "afterglow/sim/effects.h"
#include "changes.h"

// One function for each kind of effect; effect_kinds.cpp says what each does.

namespace afterglow::sim {

std::optional<double> argument(const Effect& effect, const std::string& name);
/// The argument as a share from 0 to 1.
double share_argument(const Effect& effect, const std::string& name, double absent);
/// The argument as a count of tasks, threads or executors: whole, at least one, and bounded.
std::optional<int> count_argument(const Effect& effect, const std::string& name);
/// The arguments `cut_low`, `cut` and `cut_high`, in order and none above one.
Estimate cut_arguments(const Effect& effect);

// shape_effects.cpp: other tasks for the same data.
void rebalance(const Effect& effect, Changes& changes);
void split_tasks(const Effect& effect, Changes& changes);
void repartition(const Effect& effect, Changes& changes);
/// Makes the edit run its stage's data in this many tasks.
void run_in_tasks(StageEdit& edit, int tasks);

// work_effects.cpp: less work in the same tasks.
void remove_spill(const Effect& effect, Changes& changes);
/// Takes this share of the cost of spilling out of each task.
void cut_spill(StageEdit& edit, double share);
void reduce_gc(const Effect& effect, Changes& changes);
void scale_work(const Effect& effect, Changes& changes);
void fewer_rows(const Effect& effect, Changes& changes);
void cut_task_time(const Effect& effect, Changes& changes);
void remove_fetch_wait(const Effect& effect, Changes& changes);
void remove_stages(const Effect& effect, Changes& changes);

// join_effects.cpp: broadcast joins.
void remove_shuffle(const Effect& effect, Changes& changes);
/// Turns the shuffle join in a stage into a broadcast join; `probe` may be null.
void make_broadcast(Changes& changes, const model::Stage& join, const model::Stage* probe,
                    double build_rows);

// file_effects.cpp: reading and writing files.
void read_less(const Effect& effect, Changes& changes);
void compact_files(const Effect& effect, Changes& changes);
void write_fewer_files(const Effect& effect, Changes& changes);

// driver_effects.cpp: jobs and the time between them.
void remove_jobs(const Effect& effect, Changes& changes);
void remove_first_jobs(const Effect& effect, Changes& changes);
void shorten_gap(const Effect& effect, Changes& changes);
void shorten_gap_after(const Effect& effect, Changes& changes);
void overlap_jobs(const Effect& effect, Changes& changes);

// cluster_effects.cpp: the executors.
void remove_failures(const Effect& effect, Changes& changes);
void fix_slow_host(const Effect& effect, Changes& changes);
/// Ends each straggler when a speculative copy of it would have.
void speculate(StageEdit& edit, double multiplier, double share);
void remove_locality_wait(const Effect& effect, Changes& changes);
void start_executors_early(const Effect& effect, Changes& changes);
void resize(const Effect& effect, Changes& changes);

}  // namespace afterglow::sim
