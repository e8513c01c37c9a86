#include "afterglow/sim/simulator.h"

#include <algorithm>
#include <cmath>

#include "afterglow/base/error.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/facts/cluster.h"
#include "afterglow/sim/calibration.h"
#include "assumptions.h"
#include "growth_model.h"
#include "modelled_settings.h"
#include "replayer.h"
#include "settings_model.h"
#include "timeline.h"

namespace afterglow::sim {
namespace {

Changes changes_for(const facts::Facts& facts, const Scenario& scenario) {
  Changes changes(facts);
  for (const Effect& effect : scenario.effects) {
    const EffectKind* kind = find_effect_kind(effect.kind);
    if (kind == nullptr) throw Error("there is no effect \"{}\"", effect.kind);
    changes.rely_on(kind->known);
    kind->apply(effect, changes);
  }
  if (scenario.executors) changes.cluster.executors = scenario.executors;
  if (scenario.executor_cores) changes.cluster.executor_cores = scenario.executor_cores;
  changes.input_scale = scenario.input_scale;
  apply_settings(usable_settings(facts, scenario.conf), changes);
  return changes;
}

/// The share by which a poor replay widens a range; the basis says so.
double allow_for_poor_replay(Changes& changes) {
  const double miss = changes.facts().get<Replayer>().miss(changes);
  if (miss <= assumed::kPoorReplay) return 0;
  changes.assume(
      fmt::format("The simulation of the unchanged jobs differs from the log by {}, so the range "
                  "is that much wider.",
                  format_share(miss)));
  return miss;
}

/// For a prediction of a whole run, which may have another input, and the job's usual times.
Changes changes_of_run(const facts::Facts& facts, const Scenario& scenario) {
  Changes changes = changes_for(facts, scenario);
  apply_growth(scenario, changes);
  return changes;
}

double gap_cut_bound(const Changes& changes) {
  double bound = 0;
  for (const auto& cut : changes.gap_cuts) bound += std::max(0.0, cut.second.high);
  return bound;
}

/// The likely replay, and the range of its duration.
struct ReplayRange {
  Totals likely;
  double shortest = 0;
  double longest = 0;
};

template <class Replay>
ReplayRange replay_range(const Totals& unchanged, double noise, double miss, Replay replay) {
  ReplayRange range{replay(RangePoint::kLikely)};
  const double likely = range.likely.duration;
  const auto [shortest, longest] =
      std::minmax({likely, replay(RangePoint::kLow).duration, replay(RangePoint::kHigh).duration});
  const double change = std::abs(unchanged.duration - likely);
  const double doubt = noise * std::min(change, likely) + miss * change;
  range.shortest = std::max(shortest - doubt, shortest / 2);
  range.longest = longest + doubt;
  return range;
}

Prediction prediction_of(const Changes& changes, const ReplayRange& range) {
  const Totals& unchanged = changes.facts().get<Replayer>().unchanged();
  return {.observed_ms = changes.logged_jobs().duration(),
          .observed_busy_ms = changes.logged_jobs().busy(),
          .replayed_ms = std::llround(unchanged.duration),
          .replayed_busy_ms = std::llround(unchanged.busy),
          .predicted_ms = std::llround(range.likely.duration),
          .predicted_busy_ms = std::llround(range.likely.busy),
          .low_ms = std::llround(range.shortest),
          .high_ms = std::llround(range.longest),
          .core_ms = std::llround(range.likely.core_ms),
          .executor_ms = std::llround(range.likely.executor_ms),
          .task_ms = std::llround(range.likely.task_ms),
          .executors = range.likely.executors,
          .executor_cores =
              changes.cluster.executor_cores.value_or(changes.facts().get<LoggedExecutors>().cores),
          .basis = changes.basis};
}

}  // namespace

Growth growth_of(const facts::Facts& facts, const Scenario& scenario) {
  return plan_growth(scenario, changes_for(facts, scenario));
}

void Simulator::prepare() const { facts_->get<Replayer>(); }

Prediction Simulator::predict(const Scenario& scenario) const {
  // A saving leaves out the noise of the parts that do not change; a whole run has it too.
  for (const auto& [key, value] : scenario.conf) check_setting(*facts_, key, value);
  Changes changes = changes_of_run(*facts_, scenario);
  const Replayer& replayer = facts_->get<Replayer>();
  const Calibration& calibration = facts_->get<Calibration>();
  // The job's own noise is that of all its parts, changed or not.
  const double noise_of_change = calibration.noise_of_run ? 0 : assumed::kRerunNoiseOfChange;
  ReplayRange range =
      replay_range(replayer.unchanged(), noise_of_change, allow_for_poor_replay(changes),
                   [&](RangePoint point) { return replayer.replay(changes, point); });
  if (range.shortest < range.longest || calibration.has_times() ||
      (calibration.noise_of_run && scenario != Scenario())) {
    const double noise = calibration.noise_of_run.value_or(assumed::kRerunNoiseOfRun);
    range.shortest *= 1 - noise;
    range.longest *= 1 + noise;
  }
  return prediction_of(changes, range);
}

Prediction Simulator::estimate(const Scenario& scenario) const {
  const Changes changes = changes_of_run(*facts_, scenario);
  const Totals totals = facts_->get<Replayer>().sample(changes, RangePoint::kLikely);
  return prediction_of(changes, {totals, totals.duration, totals.duration});
}

Scenario Simulator::modelled_part(Scenario scenario) const {
  scenario.conf = usable_settings(*facts_, scenario.conf);
  return scenario;
}

Saving Simulator::price(const Scenario& scenario) const {
  Changes changes = changes_for(*facts_, scenario);
  const Replayer& replayer = facts_->get<Replayer>();
  const Totals& unchanged = replayer.unchanged();
  const double noise =
      facts_->get<Calibration>().noise_of_change.value_or(assumed::kRerunNoiseOfChange);
  const ReplayRange range =
      replay_range(unchanged, noise, allow_for_poor_replay(changes),
                   [&](RangePoint point) { return replayer.sample(changes, point); });
  const double core_ms = changes.cluster.resizes() ? unchanged.core_ms - range.likely.core_ms
                                                   : facts_->get<facts::Cluster>().task_cpus *
                                                         (unchanged.task_ms - range.likely.task_ms);
  double most_ms = unchanged.duration - range.shortest;
  // However the next run differs, a gap cannot give back more than its length.
  if (changes.periods.empty() && !changes.reaches_everywhere()) {
    most_ms = std::min(most_ms, gap_cut_bound(changes));
  }
  const double likely_ms = unchanged.duration - range.likely.duration;
  return {std::llround(likely_ms),
          std::llround(unchanged.duration - range.longest),
          std::llround(std::max(likely_ms, most_ms)),
          std::llround(core_ms),
          join(changes.basis, " "),
          range.likely.rests_on_assumption ? SavingKind::kAssumed : changes.known};
}

Millis Simulator::saving_bound(const Scenario& scenario) const {
  // Settings may touch every stage, and to apply them for each of many findings would be quadratic.
  const bool has_settings = !usable_settings(*facts_, scenario.conf).empty();
  Scenario rest = scenario;
  rest.conf.clear();
  const Changes changes = changes_for(*facts_, rest);
  double bound = gap_cut_bound(changes);
  if (has_settings || changes.reaches_everywhere()) {
    return std::llround(bound) + changes.logged_jobs().busy();
  }
  for (const auto& [index, steps] : changes.periods) {
    const bool moves_jobs =
        steps.hidden.high > 0 || !steps.delay_cuts.empty() || !steps.removed_jobs.empty();
    double ms = moves_jobs ? kNever : 0;
    for (const auto& step : steps.stages) ms += step.first->completed - step.first->submitted;
    bound += std::clamp<double>(ms, 0, changes.logged_jobs().periods()[index].length());
  }
  return std::llround(bound);
}

Schedule Simulator::schedule(const Scenario& scenario, int slices) const {
  return trace_schedule(facts_->get<Replayer>(), changes_of_run(*facts_, scenario), slices);
}

Millis Simulator::least_time(const Scenario& scenario) const {
  Changes changes = changes_of_run(*facts_, scenario);
  changes.cluster.unlimited = true;
  changes.cluster.policy.reset();
  return std::llround(facts_->get<Replayer>().replay(changes, RangePoint::kLikely).duration);
}

}  // namespace afterglow::sim
