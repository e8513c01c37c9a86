
#include <algorithm>

#include "afterglow/base/statistics.h"
#include "afterglow/facts/links.h"
#include "afterglow/plan/operators.h"
#include "assumptions.h"
#include "effect_models.h"

namespace afterglow::sim {
namespace {

bool runs_operator(const facts::Facts& facts, const model::Stage& stage, plan::Kind kind) {
  return std::ranges::any_of(facts.get<facts::Links>().operators_of(stage),
                             [&](const model::Operator* op) { return plan::kind_of(*op) == kind; });
}

/// What a task paid for its shuffle output.
double shuffling_ms(const model::TaskMetrics& metrics, double work, RangePoint point) {
  const double writing = metrics.shuffle_write_ns / kNsPerMs;
  return std::max(writing, std::min(writing * assumed::kShufflePerWriteTime[point],
                                    work * assumed::kMostShuffleOfWork[point]));
}

const model::Stage* largest_parent(const Changes& changes, const model::Stage& stage) {
  const model::Stage* best = nullptr;
  const auto output = [](const model::Stage* s) { return s->totals.metrics.shuffle_write_bytes; };
  for (const int id : stage.parents) {
    const model::Stage* parent = changes.facts().run().find_stage(id);
    if (parent != nullptr && (best == nullptr || output(parent) > output(best))) best = parent;
  }
  return best;
}

}  // namespace

void make_broadcast(Changes& changes, const model::Stage& join, const model::Stage* probe,
                    double build_rows) {
  changes.assume(
      "The estimate removes the shuffle and sort of the large side. It adds the time to build a "
      "hash table of the small side, and to look up each row in it.");
  const double per_write = runs_operator(changes.facts(), join, plan::Kind::kSort)
                               ? assumed::kReadAndSortPerShuffleWrite
                               : assumed::kReadPerShuffleWrite;
  changes.edit(join, [=](StageEdit& edit) {
    double share = edit.pick(assumed::kBroadcastOfJoin);
    if (probe != nullptr && probe->totals.metrics.shuffle_write_ns > 0) {
      const model::TaskMetrics& written = probe->totals.metrics;
      share = per_write * shuffling_ms(written, written.run_ms, edit.point()) /
              std::max(1.0, edit.total_work_ms());
    } else {
      edit.rests_on_assumption = true;
    }
    edit.cut_share(std::min(share, edit.pick(assumed::kMostBroadcastOfJoin)));
  });
  if (probe == nullptr) return;
  changes.edit(*probe, [build_rows](StageEdit& edit) {
    const model::TaskMetrics& written = edit.stage().totals.metrics;
    const double row_ms =
        ratio(shuffling_ms(written, written.run_ms, edit.point()), written.shuffle_write_records)
            .value_or(0);
    const double look_up_ms = row_ms * edit.pick(assumed::kLookUpPerShuffledRow) *
                              std::min(1.0, build_rows / assumed::kRowsBeyondCpuCache);
    const double build_ms = row_ms * edit.pick(assumed::kBuildPerShuffledRow) * build_rows;
    for (std::size_t i = 0; i < edit.stage().tasks.size(); ++i) {
      const model::TaskMetrics& metrics = edit.stage().tasks[i].metrics;
      edit.cut(i, shuffling_ms(metrics, edit.work_ms(i), edit.point()));
      // No task starts before the table is built.
      edit.cut(i, -look_up_ms * metrics.shuffle_write_records -
                      (edit.costs().first_wave[i] ? build_ms : 0));
    }
  });
}

void remove_shuffle(const Effect& effect, Changes& changes) {
  const std::optional<double> named = argument(effect, "probe_stage");
  for (const model::Stage* join : changes.stages_of(effect)) {
    make_broadcast(changes, *join,
                   named ? changes.facts().run().find_stage(std::clamp(*named, -1.0, 2e9))
                         : largest_parent(changes, *join),
                   std::max(0.0, argument(effect, "build_rows").value_or(0)));
  }
}

}  // namespace afterglow::sim
