#include "afterglow/history/job_fit.h"

#include <algorithm>
#include <cmath>

#include "afterglow/base/statistics.h"
#include "learning/regression.h"
#include "profile/speed_settings.h"

namespace afterglow::history {
namespace {

constexpr std::size_t kLeastRunsToFit = 3;
constexpr std::size_t kLeastRunsForNoise = 5;
/// A run counts half as much as one this many runs nearer, since code and clusters drift.
constexpr double kHalfLifeRuns = 12;
constexpr double kWeightOfOtherSettings = 0.1;
/// Sizes that differ by less than this share show nothing about growth.
constexpr double kLeastSizeSpread = 0.02;
/// A sort, or a heap that fills, makes time grow faster than the data; but not by more than this.
constexpr double kMostDataShare = 1.3;

double rows_read_by(const PastRun& run) {
  double rows = run.profile.others.work.input_rows;
  for (const QueryProfile& query : run.profile.queries) rows += query.work.input_rows;
  return rows;
}

double per_repeat(double total, const StageProfile& stage) {
  return total / std::max<std::int64_t>(1, stage.repeats);
}

double rows_of(const StageProfile& stage) {
  return per_repeat(1.0 * stage.work.input_rows + stage.work.shuffle_rows, stage);
}

/// `runs` are by start, and `last` is the current run. If the latest are all far to one side, the
/// job has changed, and the others show only its slope.
Regression regress_recent(std::vector<Observation> runs, std::size_t last, const Prior& prior) {
  constexpr std::size_t kRecentRuns = 3;
  constexpr double kFar = 3;
  if (last + 1 < 2 * kRecentRuns + 1) return regress(runs, prior);
  const auto first_late = runs.begin() + static_cast<std::ptrdiff_t>(last + 1 - kRecentRuns);
  const Regression before = regress({runs.begin(), first_late}, prior);
  int sides = 0;
  for (auto run = first_late; run != first_late + kRecentRuns; ++run) {
    const double error = run->time / before.at(*run) - 1;
    if (std::abs(error) > kFar * before.noise) sides += error > 0 ? 1 : -1;
  }
  if (std::abs(sides) == static_cast<int>(kRecentRuns)) {
    const double shift = median({first_late[0].time / before.at(first_late[0]),
                                 first_late[1].time / before.at(first_late[1]),
                                 first_late[2].time / before.at(first_late[2])});
    for (auto run = runs.begin(); run != first_late; ++run) run->time *= shift;
  }
  return regress(runs, prior);
}

TimeFit time_fit_of(const Regression& line) {
  return {line.level, std::clamp(line.slope / line.level, 0.0, kMostDataShare),
          line.slope_doubt / line.level, line.step / line.level};
}

}  // namespace

JobFit::JobFit(const JobHistory& history) : history_(&history), sizes_(history.runs.size(), 1) {
  for (std::size_t i = 0; i < history.runs.size(); ++i) {
    if (!history.runs[i].sound) continue;
    const bool same = changed_run_settings(history.now().profile, history.runs[i].profile).empty();
    const double age = std::abs(1.0 * i - history.current);
    weights_.push_back(
        {i, std::exp2(-age / kHalfLifeRuns) * (same ? 1 : kWeightOfOtherSettings), same});
  }
  if (!weights_.empty()) measure_input();
}

void JobFit::measure_input() {
  const std::vector<PastRun>& runs = history_->runs;
  double widest = 0;
  for (const QueryProfile& query : history_->now().profile.queries) {
    for (const TableProfile& table : query.tables) {
      if (table.rows == 0 || table.name == main_table_) continue;
      std::vector<double> rows;
      for (const Weight& weight : weights_) {
        if (const TableProfile* read = runs[weight.run].find_table(table.name))
          rows.push_back(read->rows);
      }
      const double spread = spread_of(rows);
      if (rows.size() * 2 <= weights_.size() || spread <= widest) continue;
      widest = spread;
      main_table_ = table.name;
    }
  }
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const TableProfile* own =
        main_table_.empty() ? nullptr : history_->now().find_table(main_table_);
    const TableProfile* read = own != nullptr ? runs[i].find_table(main_table_) : nullptr;
    sizes_[i] = (read != nullptr ? ratio(read->rows, own->rows)
                                 : ratio(rows_read_by(runs[i]), rows_read_by(history_->now())))
                    .value_or(1);
  }
  std::vector<double> sizes;
  sizes.reserve(weights_.size());
  for (const Weight& weight : weights_) sizes.push_back(sizes_[weight.run]);
  shows_growth_ = sizes.size() >= kLeastRunsToFit && spread_of(sizes) >= kLeastSizeSpread;
}

template <class Value>
std::optional<double> JobFit::growth_of(Value value) const {
  const double own = value(history_->now()).value_or(0);
  if (!shows_growth_ || own <= 0) return std::nullopt;
  std::vector<double> values;
  std::vector<double> sizes;
  for (const Weight& weight : weights_) {
    if (const std::optional<double> figure = value(history_->runs[weight.run])) {
      values.push_back(*figure / own);
      sizes.push_back(sizes_[weight.run]);
    }
  }
  if (values.size() < kLeastRunsToFit || spread_of(sizes) < kLeastSizeSpread) return std::nullopt;
  return growth_with(values, sizes);
}

std::optional<double> JobFit::stage_growth(const QueryProfile& query,
                                           const StageProfile& stage) const {
  return growth_of([&](const PastRun& run) {
    const StageProfile* same = find_same_stage(run.profile, query, stage);
    return same != nullptr ? std::optional(rows_of(*same)) : std::nullopt;
  });
}

std::optional<double> JobFit::table_growth(const std::string& table,
                                           std::int64_t TableProfile::*figure) const {
  return growth_of([&](const PastRun& run) {
    const TableProfile* read = run.find_table(table);
    return read != nullptr ? std::optional<double>(read->*figure) : std::nullopt;
  });
}

std::optional<Noise> JobFit::noise() const {
  const PastRun& now = history_->now();
  std::vector<Observation> durations;
  std::vector<Observation> tasks;
  std::vector<double> recency;
  std::size_t last = 0;
  for (const Weight& weight : weights_) {
    const PastRun& run = history_->runs[weight.run];
    if (!weight.same_settings) continue;
    if (weight.run == history_->current) last = durations.size();
    recency.push_back(weight.weight);
    const double slots = std::log(run.slots() / now.slots());
    durations.push_back({ratio(run.profile.duration_ms, now.profile.duration_ms).value_or(1),
                         sizes_[weight.run], slots});
    tasks.push_back({ratio(run.task_ms(), now.task_ms()).value_or(1), sizes_[weight.run], slots});
  }
  if (durations.size() < kLeastRunsForNoise) return std::nullopt;
  const Prior open = {.slope = 0.5, .slope_doubt = 1, .step_doubt = 1};
  Noise noise{regress(durations, open).noise, regress(tasks, open).noise};
  for (std::size_t i = 0; i < durations.size(); ++i) durations[i].weight = recency[i];
  const double usual = regress_recent(std::move(durations), last, open).level;
  noise.usual_ms = std::llround(std::min(usual * now.profile.duration_ms, 1e15));
  return noise;
}

std::optional<TimeFit> JobFit::driver_time() const {
  const double own = history_->now().driver_ms();
  std::vector<Observation> runs;
  std::size_t last = 0;
  for (const Weight& weight : weights_) {
    if (weight.run == history_->current) last = runs.size();
    runs.push_back({.time = ratio(history_->runs[weight.run].driver_ms(), own).value_or(1),
                    .size = sizes_[weight.run],
                    .weight = weight.weight});
  }
  if (runs.size() < kLeastRunsToFit) return std::nullopt;
  return time_fit_of(regress_recent(std::move(runs), last, {.slope = 0.1}));
}

std::optional<TimeFit> JobFit::stage_time(const QueryProfile& query, const StageProfile& stage,
                                          const StagePrior& prior) const {
  const PastRun& now = history_->now();
  const double own_ms = per_repeat(stage.work.task_ms, stage);
  const double own_wave = std::min(now.slots(), per_repeat(stage.work.tasks, stage));
  std::vector<Observation> runs;
  std::size_t last = 0;
  for (const Weight& weight : weights_) {
    const PastRun& run = history_->runs[weight.run];
    const StageProfile* same = find_same_stage(run.profile, query, stage);
    if (same == nullptr || own_ms <= 0) continue;
    if (weight.run == history_->current) last = runs.size();
    // The simulator charges warm-up and spill by itself.
    const double wave = std::min(run.slots(), per_repeat(same->work.tasks, *same));
    const double more_warm_up =
        run.slots() == now.slots() ? 0 : ratio(wave, own_wave).value_or(1) - 1;
    const double time = per_repeat(same->work.task_ms, *same) / own_ms;
    const bool same_spill = (same->work.spill_bytes > 0) == (stage.work.spill_bytes > 0);
    runs.push_back({std::max(time / 2, time - prior.warm_up_share * more_warm_up),
                    ratio(rows_of(*same), rows_of(stage)).value_or(sizes_[weight.run]),
                    std::log(run.slots() / now.slots()),
                    weight.weight * (same_spill ? 1 : kWeightOfOtherSettings)});
  }
  if (runs.size() < kLeastRunsToFit) return std::nullopt;
  return time_fit_of(regress_recent(std::move(runs), last, {.slope = prior.data_share}));
}

}  // namespace afterglow::history
