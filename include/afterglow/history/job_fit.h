#pragma once

#include <optional>
#include <string>
#include <vector>

#include "afterglow/history/past_run.h"

namespace afterglow::history {

/// How far runs on the same data and settings differ: one standard deviation, as a share.
struct Noise {
  double of_run = 0;
  double of_tasks = 0;         ///< Of the time of all tasks.
  model::Millis usual_ms = 0;  ///< A run on the input of the current run.
};

/// A time as the job's runs show it, against that time in the current run.
struct TimeFit {
  double pace = 1;        ///< The usual time on the same data and slots.
  double data_share = 0;  ///< The share of that which is in proportion to the data.
  double data_share_doubt = 0;
  double per_log_slots = 0;  ///< The share that is added with e times the slots.
};

/// What the simulator makes of a stage from the current log alone.
struct StagePrior {
  double data_share = 0;
  double warm_up_share = 0;  ///< Which each slot pays.
};

/// Fits times and sizes to the job's input. The history must outlive it.
class JobFit {
 public:
  explicit JobFit(const JobHistory& history);

  /// The table whose rows vary most, which stands for the input; empty if none varies.
  const std::string& main_table() const { return main_table_; }
  /// The input of a run as a multiple of that of the current run.
  double size_of(std::size_t run) const { return sizes_[run]; }
  /// Whether the runs differ enough in size to show what follows the input.
  bool shows_growth() const { return shows_growth_; }
  /// The runs that are learnt from, with the current run if it is sound.
  std::size_t runs() const { return weights_.size(); }

  /// Nothing with fewer than five runs that have the settings of the current run.
  std::optional<Noise> noise() const;
  /// Of the time with no stage running; nothing with too few runs.
  std::optional<TimeFit> driver_time() const;
  /// Of the task time of a stage of the current run.
  std::optional<TimeFit> stage_time(const QueryProfile& query, const StageProfile& stage,
                                    const StagePrior& prior) const;

  /// By how much these grow with the input: 1 if in proportion, 0 if not at all. Nothing if the
  /// runs cannot show it.
  std::optional<double> stage_growth(const QueryProfile& query, const StageProfile& stage) const;
  std::optional<double> table_growth(const std::string& table,
                                     std::int64_t TableProfile::*figure) const;

 private:
  struct Weight {
    std::size_t run = 0;
    double weight = 1;
    bool same_settings = true;
  };

  void measure_input();
  template <class Value>
  std::optional<double> growth_of(Value value) const;

  const JobHistory* history_;
  std::vector<Weight> weights_;
  std::string main_table_;
  std::vector<double> sizes_;
  bool shows_growth_ = false;
};

}  // namespace afterglow::history
