#include "growth_model.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "afterglow/base/statistics.h"
#include "afterglow/facts/cluster.h"
#include "afterglow/facts/links.h"
#include "afterglow/facts/shuffle_inputs.h"
#include "afterglow/sim/calibration.h"
#include "assumptions.h"
#include "effect_models.h"
#include "layout.h"
#include "settings_model.h"

namespace afterglow::sim {
namespace {

const StageCalibration& calibration_of(const facts::Facts& facts, const model::Stage& stage) {
  static const StageCalibration none;
  const Calibration& calibration = facts.get<Calibration>();
  return calibration.has_times() ? calibration.stages[facts.run().index_of(stage)] : none;
}

/// Up to proportion, a part grows and the rest stays. Faster than that, it is a join's product.
double grown_by(double scale, double growth) {
  return growth > assumed::kGrowthOfProduct ? std::pow(scale, std::min(growth, 2.0))
                                            : std::max(scale / 10, 1 + growth * (scale - 1));
}

/// An aggregation that leaves few rows has seen all its keys, so each task writes as many again.
double output_growth(const facts::Facts& facts, const model::Stage& stage,
                     const GrownStage& grown) {
  const model::TaskMetrics& totals = stage.totals.metrics;
  const facts::Query* query = facts::query_of(facts, stage);
  const auto bounds_rows = [&](const model::Operator* op) {
    return query->kind(*op) == plan::Kind::kAggregate || query->kind(*op) == plan::Kind::kLimit;
  };
  const double read = static_cast<double>(totals.input_records) + totals.shuffle_read_records;
  const bool few_keys =
      query != nullptr && totals.shuffle_write_records < assumed::kFewKeys * read &&
      std::ranges::any_of(facts.get<facts::Links>().operators_of(stage), bounds_rows);
  return few_keys ? ratio(grown.tasks, stage.declared_tasks).value_or(1) : grown.data;
}

double data_growth(const facts::Facts& facts, const model::Stage& stage, double scale,
                   const Growth& so_far) {
  if (const std::optional<double> growth = calibration_of(facts, stage).data_growth)
    return grown_by(scale, *growth);
  const model::TaskMetrics& totals = stage.totals.metrics;
  double before = totals.input_records;
  double after = scale * before;
  for (const int id : stage.parents) {
    const model::Stage* parent = facts.run().find_stage(id);
    if (parent == nullptr || parent >= &stage) continue;
    const double rows = parent->totals.metrics.shuffle_write_records;
    before += rows;
    after += rows * output_growth(facts, *parent, so_far.stages[facts.run().index_of(*parent)]);
  }
  if (before > 0) return after / before;
  // With no sign of rows at all, it lists files or reads a schema.
  const bool has_rows = totals.input_bytes > 0 || totals.shuffle_read_bytes > 0 ||
                        totals.shuffle_write_records > 0 || totals.output_records > 0;
  return has_rows ? scale : 1;
}

/// The size of a join's input as adaptive execution will see it after a shuffle.
double shuffled_bytes(const facts::JoinFacts& join, plan::Side side) {
  constexpr double kBytesPerField = 8;
  const facts::JoinInput& input = join.input(side);
  const std::vector<plan::Attribute>* columns = join.query->output(*input.top);
  if (!input.rows || columns == nullptr) return kNever;
  return kBytesPerField * (columns->size() + 1.0) * *input.rows;
}

std::optional<double> late_threshold(const Overlay& settings) {
  const auto own = settings.number("spark.sql.adaptive.autoBroadcastJoinThreshold");
  return own ? own : settings.number("spark.sql.autoBroadcastJoinThreshold");
}

void find_passed_limits(const facts::Facts& facts, const model::Properties& conf, Growth& growth) {
  for (const facts::SizeLimit& limit : facts.get<facts::SizeLimits>().all) {
    const GrownStage& grown = growth.stages[facts.run().index_of(*limit.stage)];
    const Overlay settings(
        model::Settings(facts.run(), facts.run().find_execution(limit.stage->sql_id)), conf);
    PassedLimit passed{&limit, limit.bytes * grown.data, limit.limit_bytes};
    if (limit.kind == facts::LimitKind::kSpill) {
      passed.bytes *= limit.tasks /
                      std::max<double>(limit.tasks > limit.stage->declared_tasks ? limit.tasks : 1,
                                       grown.tasks);
    } else if (limit.kind == facts::LimitKind::kBroadcast) {
      passed.limit_bytes = settings.number("spark.sql.autoBroadcastJoinThreshold").value_or(0);
    } else if (limit.kind == facts::LimitKind::kAdaptiveBroadcast) {
      passed.limit_bytes = late_threshold(settings).value_or(0);
    }
    if (!limit.passed && passed.bytes > std::max(limit.bytes, passed.limit_bytes))
      growth.passed.push_back(passed);
  }
}

/// What a stage pays beyond its growth.
struct Penalty {
  bool spills = false;
  Estimate join_ms;
};

std::map<const model::Stage*, Penalty> penalties_of(const Growth& growth,
                                                    const model::Properties& conf,
                                                    Changes& changes) {
  const model::Run& run = changes.facts().run();
  std::map<const model::Stage*, Penalty> penalties;
  for (const PassedLimit& passed : growth.passed) {
    const facts::SizeLimit& limit = *passed.limit;
    if (limit.kind == facts::LimitKind::kSpill) {
      penalties[limit.stage].spills = true;
      changes.assume(fmt::format(
          "The estimate assumes that a stage that starts to spill takes {:.0f}-{:.0f}% longer.",
          100 * assumed::kNewSpill.high, 100 * assumed::kNewSpill.low));
    }
    const bool planned = limit.kind == facts::LimitKind::kBroadcast;
    if ((!planned && limit.kind != facts::LimitKind::kAdaptiveBroadcast) ||
        limit.join->stage == nullptr)
      continue;
    const facts::JoinFacts& join = *limit.join;
    const double small_growth = growth.stages[run.index_of(*limit.stage)].data;
    const double rows = join.input(plan::other(limit.side)).rows.value_or(join.rows.value_or(0)) *
                            growth.stages[run.index_of(*join.stage)].data +
                        join.input(limit.side).rows.value_or(0) * small_growth;
    const Overlay settings(model::Settings(run, &join.query->execution()), conf);
    const bool sorts = !planned || !settings.flag("spark.sql.adaptive.enabled") ||
                       shuffled_bytes(join, limit.side) * small_growth > late_threshold(settings);
    Estimate& ms = penalties[join.stage].join_ms;
    ms = Estimate::of([&](RangePoint point) {
      return ms[point] + rows / kNsPerMs *
                             ((planned ? assumed::kShuffleNsPerRow[point] : 0) +
                              (sorts ? assumed::kSortMergeNsPerRow[point] : 0));
    });
    changes.assume(
        "The cost of a shuffle join in place of a broadcast is assumed; the log does not show it.");
  }
  return penalties;
}

/// Scales the time of the tasks, before they are dealt out again.
void scale_time(StageEdit& edit, double data, int tasks_for_data, double log_slots,
                const Penalty& penalty) {
  constexpr double kNineInTen = 1.64;
  const std::optional<UsualTime>& usual = calibration_of(edit.facts(), edit.stage()).time;
  const StageTimeParts parts = time_parts_of(edit.facts(), edit.stage());
  double added_ms = (data - 1) * parts.data_ms * edit.pick(assumed::kTimeFollowsData);
  if (usual) {
    const double doubt = kNineInTen * usual->data_share_doubt * edit.pick({1, 0, -1});
    // The history's slope holds the fixed cost of the tasks that more data brings.
    added_ms = (data - 1) * std::max(0.0, usual->data_share + doubt) * parts.all_ms -
               (tasks_for_data - edit.stage().declared_tasks) * parts.fixed_ms_per_task;
    edit.pace = usual->pace * std::clamp(1 + usual->per_log_slots * log_slots, 0.25, 4.0);
  }
  const double work_ms = std::max(1.0, edit.total_work_ms());
  const double spill = penalty.spills ? 1 + edit.pick(assumed::kNewSpill) : 1;
  edit.work_factor =
      std::max(0.0, spill * (1 + added_ms / work_ms) + edit.pick(penalty.join_ms) / work_ms);
}

void scale_gaps(double scale, Changes& changes) {
  const Calibration& calibration = changes.facts().get<Calibration>();
  const std::vector<BusyPeriod>& periods = changes.logged_jobs().periods();
  if (!calibration.driver || periods.empty()) return;
  const double all_gaps = changes.logged_jobs().duration() - changes.logged_jobs().busy();
  const double usual =
      calibration.driver->pace * (1 + calibration.driver->data_share * (scale - 1));
  const double gone =
      std::min(0.9, ratio((1 - usual) * calibration.driver_ms, all_gaps).value_or(0));
  for (std::size_t i = 0; i <= periods.size(); ++i) {
    const double gap = i < periods.size() ? periods[i].gap_before : periods.back().gap_after;
    if (gap <= 0) continue;
    Estimate& cut = changes.gap_cuts[i];
    cut = Estimate::of([&](RangePoint point) { return cut[point] + gone * (gap - cut[point]); });
  }
}

}  // namespace

StageTimeParts time_parts_of(const facts::Facts& facts, const model::Stage& stage) {
  const facts::StageCosts& costs = facts.get<facts::TaskCosts>().of(stage);
  StageTimeParts parts;
  parts.fixed_ms_per_task =
      costs.fitted ? costs.fixed_ms
                   : std::max(costs.fixed_ms, assumed::kFixedCostPerEmptyTask * costs.empty_ms);
  for (std::size_t i = 0; i < stage.tasks.size(); ++i) {
    if (!stage.tasks[i].succeeded()) continue;
    const double ms = std::max<double>(0, stage.tasks[i].duration());
    parts.all_ms += ms;
    parts.warm_up_ms += costs.warm_up_ms[i];
    parts.data_ms += std::max(0.0, ms - costs.warm_up_ms[i] - parts.fixed_ms_per_task);
  }
  return parts;
}

Growth plan_growth(const Scenario& scenario, const Changes& changes) {
  const facts::Facts& facts = changes.facts();
  const double scale = scenario.input_scale;
  const int cores = cores_after(changes);
  Growth growth;
  for (const model::Stage& stage : facts.run().stages) {
    GrownStage grown{.tasks = stage.declared_tasks};
    if (scale != 1) {
      grown.data = data_growth(facts, stage, scale, growth);
      const std::optional<double> files = calibration_of(facts, stage).file_growth;
      grown.tasks = tasks_under(facts, stage, scenario.conf, cores,
                                {grown.data, files ? grown_by(scale, *files) : grown.data})
                        .value_or(grown.tasks);
    }
    growth.stages.push_back(grown);
  }
  if (scale != 1) find_passed_limits(facts, scenario.conf, growth);
  return growth;
}

void apply_growth(const Scenario& scenario, Changes& changes) {
  const facts::Facts& facts = changes.facts();
  const Calibration& calibration = facts.get<Calibration>();
  const double scale = scenario.input_scale;
  if (scale == 1 && !calibration.has_times()) return;
  for (const std::string& sentence : calibration.basis) changes.assume(sentence);
  if (scale != 1) {
    changes.assume(!calibration.growth_basis.empty()
                       ? calibration.growth_basis
                       : "The estimate assumes that every table gets more or fewer files of the "
                         "same size, and that the driver's time stays the same. With --history, "
                         "the job's other runs show what really grows.");
  }
  const auto growth = std::make_shared<const Growth>(plan_growth(scenario, changes));
  const auto penalties = std::make_shared<std::map<const model::Stage*, Penalty>>(
      penalties_of(*growth, scenario.conf, changes));
  const LoggedExecutors& logged = facts.get<LoggedExecutors>();
  const double log_slots =
      std::log(std::clamp(ratio(cores_after(changes), logged.executors * logged.cores).value_or(1),
                          calibration.least_slots, calibration.most_slots));
  const bool only_input = scenario.conf.empty() && !changes.cluster.resizes();
  changes.everywhere.emplace_back([=, &facts, &logged](const model::Stage& stage) -> StageStep {
    const GrownStage grown = growth->stages[facts.run().index_of(stage)];
    const auto found = penalties->find(&stage);
    const Penalty penalty = found == penalties->end() ? Penalty() : found->second;
    const int tasks_for_data = only_input || grown.data == 1
                                   ? (grown.data == 1 ? stage.declared_tasks : grown.tasks)
                                   : tasks_under(facts, stage, {}, logged.executors * logged.cores,
                                                 {grown.data, grown.data})
                                         .value_or(stage.declared_tasks);
    return [=](StageEdit& edit) {
      if (edit.removed) return;
      const bool repartitions = grown.tasks != edit.stage().declared_tasks && !edit.reshaped();
      scale_time(edit, grown.data, repartitions ? tasks_for_data : edit.stage().declared_tasks,
                 log_slots, penalty);
      // Tasks that are smaller than before may stop spilling.
      const int as_if = std::min<double>(grown.tasks / grown.data, kMostExecutors);
      if (scale != 1 && as_if > edit.stage().declared_tasks) adjust_spill(edit, as_if);
      if (repartitions) run_in_tasks(edit, grown.tasks);
    };
  });
  scale_gaps(scale, changes);
}

}  // namespace afterglow::sim
