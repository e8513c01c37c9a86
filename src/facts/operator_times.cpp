// Spark does not time most operators: whole-stage codegen fuses them into one loop, and a task
// pulls rows through all of them at once. So a stage's time is shared out in three steps.
//
// 1. An operator whose timer covers its own work alone gets that time.
// 2. Other timers cover the operator and all below it. That subtree took at least an
//    aggregation's build time. A codegen "duration" runs until the last row has been handed on, so
//    it also counts the operators above, and is only an upper limit. Giving it to the pipeline's
//    top operator, as the Spark UI seems to, blames a Sort for the join that consumes its rows.
// 3. What is left, within those limits, goes by rows times an assumed cost for each row.
#include "afterglow/facts/operator_times.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <unordered_map>

#include "afterglow/facts/links.h"
#include "afterglow/facts/queries.h"
#include "rewrites/row_costs.h"
#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

using model::Operator;

/// Costs of one row, in units of a filter's. Only their ratios within one stage matter. Those of
/// joins and hash aggregates are a least-squares fit to 216 stages of TPC-H and TPC-DS, with a
/// median error of 31%. The others are assumed, from the work that each operator does for a row.
namespace row_cost {
constexpr double kEvaluate = 1;  ///< A predicate, a projection, a generated row.
constexpr double kCopy = 4;      ///< A decoded or emitted row.
/// A probe of a broadcast: by one whole number, in a table beyond the CPU's cache, by other keys.
constexpr double kProbe = 1;
constexpr double kFarProbe = 5;
constexpr double kWideProbe = 16;
constexpr double kMerge = 17;
constexpr double kSerialize = 12;
constexpr double kNewGroup = 15;
constexpr double kInterpret = 25;  ///< Outside codegen: windows, object and sort aggregates.
constexpr double kParse = 80;      ///< A line of CSV or JSON, a row over JDBC, a written row.
constexpr double kPickle = 200;    ///< To Python and back, one row at a time.
}  // namespace row_cost

/// Timers that cover the operator's own work alone. The first that it has counts.
constexpr std::array<std::string_view, 5> kOwnTimers = {"exclusive time", "op time", "sort time",
                                                        "scan time", "shuffle write time"};

struct OperatorShare {
  OperatorTime time;
  const Operator* place = nullptr;  ///< The operator; for a shuffle read, the one that it feeds.
  double weight = 0;                ///< Its claim on untimed work; 0 once that has been settled.
};

class StageSharing {
 public:
  StageSharing(const Query& query, const model::Stage& stage) : query_(query), stage_(stage) {
    for (const model::Task& task : stage.tasks) {
      if (task.succeeded()) totals_ += task.metrics;
    }
  }

  std::vector<OperatorTime> share_out(Links::Operators ran, Links::Operators read) {
    if (totals_.run_ms <= 0) return {};
    for (const Operator* op : ran) add_operator(*op, read);
    if (shares_.empty()) return {};
    count_rows();
    for (OperatorShare& share : shares_) claim(share);
    add_python_wait();
    fit_timers();
    for (std::size_t i = shares_.size(); i-- > 0;) settle_subtree(i);
    settle_rest();
    std::vector<OperatorTime> times;
    for (OperatorShare& share : shares_) {
      share.time.share = share.time.ms / totals_.run_ms;
      if (share.time.ms > 0 || !hands_on(share)) times.push_back(share.time);
    }
    return times;
  }

 private:
  using Shares = std::span<OperatorShare>;

  plan::Kind kind(const OperatorShare& share) const { return query_.kind(*share.time.op); }

  bool hands_on(const OperatorShare& share) const {
    using enum plan::Kind;
    const plan::Kind own = kind(share);
    return own == kWrapper || own == kReuse || own == kShuffleRead || own == kSubquery;
  }

  /// What this stage's tasks added to a metric; a timer is in milliseconds.
  std::optional<double> reported(const model::Metric* metric) const {
    const model::StageMetric* sum =
        metric != nullptr ? stage_.find_metric(metric->accumulator_id) : nullptr;
    if (sum == nullptr) return std::nullopt;
    return metric->type == "nsTiming" ? sum->total / 1e6 : static_cast<double>(sum->total);
  }

  std::optional<double> reported(const Operator& op, std::string_view name) const {
    return reported(op.find_metric(name));
  }

  void add_operator(const Operator& op, Links::Operators read) {
    shares_.push_back({{&stage_, &op}, &op});
    if (hands_on(shares_.back()) && kind(shares_.back()) != plan::Kind::kShuffleRead) return;
    for (std::size_t i = 0; i < op.children.size(); ++i) {
      const Operator* input = query_.input(op, i);
      const auto is_input = [&](const OperatorShare& share) { return share.time.op == input; };
      if (query_.kind(*input) == plan::Kind::kShuffle &&
          std::ranges::find(read, input) != read.end() && std::ranges::none_of(shares_, is_input)) {
        shares_.push_back({{&stage_, input, true}, &op});
      }
    }
  }

  /// From the bottom up, as most operators count only the rows that they give.
  void count_rows() {
    std::unordered_map<int, std::int64_t> given;
    for (auto share = shares_.rbegin(); share != shares_.rend(); ++share) {
      OperatorTime& time = share->time;
      const Operator& op = *time.op;
      if (time.shuffle_read) {
        time.input_rows = time.output_rows = reported(op, "records read").value_or(0);
        given[share->place->id] += time.output_rows;
        continue;
      }
      time.input_rows = given[op.id];
      time.output_rows = reported(op, "number of output rows").value_or(time.input_rows);
      given[op.parent] += time.output_rows;
    }
  }

  double join_weight(const OperatorTime& time) const {
    const Operator& op = *time.op;
    const plan::Join& join = *query_.join(op);
    // Generated code hands on a row that matches once without a copy.
    const double emitted =
        row_cost::kCopy * std::max<std::int64_t>(0, time.output_rows - time.input_rows);
    if (join.shuffles() || op.children.size() != 2) {
      return row_cost::kMerge * time.input_rows + emitted;
    }
    const auto rows = [&](std::size_t side) {
      return static_cast<double>(query_.rows(*query_.input(op, side)).value_or(1));
    };
    const double built = std::min(rows(0), rows(1));
    const double each = join.strategy != plan::JoinStrategy::kBroadcastHash
                            ? row_cost::kEvaluate * std::max(1.0, built)
                        : join.left_keys.size() > 1          ? row_cost::kWideProbe
                        : built > step_cost::kRowsInCpuCache ? row_cost::kFarProbe
                                                             : row_cost::kProbe;
    return each * time.input_rows + emitted;
  }

  double weight_of(const OperatorShare& share) const {
    using enum plan::Kind;
    const OperatorTime& time = share.time;
    const std::string& name = time.op->name;
    const double in = time.input_rows;
    const double out = time.output_rows;
    switch (kind(share)) {
      case kScan:
        return (time.op->find_metric("scan time") != nullptr ? row_cost::kCopy : row_cost::kParse) *
               out;
      case kCacheScan:
        return row_cost::kCopy * out + row_cost::kSerialize * in;
      case kLocalData:
        return (name == "Range" ? row_cost::kEvaluate : row_cost::kParse) * out;
      case kJoin:
        return join_weight(time);
      case kAggregate:
        return step_cost::grouping_cost(query_.aggregate(*time.op)->keys.size()) * in +
               (name == "HashAggregate" ? 0 : row_cost::kInterpret * in) +
               row_cost::kNewGroup * out;
      case kExpand:
      case kGenerate:
        return row_cost::kCopy * out;
      case kShuffle:
        return (time.shuffle_read ? row_cost::kCopy : row_cost::kSerialize) * in;
      case kBroadcast:
      case kSort:
        return row_cost::kSerialize * in;
      case kWindow:
      case kOther:
        return row_cost::kInterpret * std::max(in, out);
      case kPython:
        return (name.starts_with("Batch") ? row_cost::kPickle : row_cost::kInterpret) * in;
      case kWrite:
        return (reported(*time.op, "task commit time") ? row_cost::kParse : row_cost::kEvaluate) *
               in;
      default:
        return row_cost::kEvaluate * in;
    }
  }

  void claim(OperatorShare& share) const {
    OperatorTime& time = share.time;
    const Operator& op = *time.op;
    std::optional<double> timer;
    if (time.shuffle_read) timer = reported(op, "fetch wait time");
    for (const std::string_view name : kOwnTimers) {
      if (!timer && !time.shuffle_read && !op.reuses) timer = reported(op, name);
    }
    time.ms = time.timer_ms = timer.value_or(0);
    // Spark's own timers leave out the serialization of a shuffle and the files of a spill.
    const bool partly = plan::engine_of(op) == plan::Engine::kSpark &&
                        (kind(share) == plan::Kind::kShuffle || reported(op, "spill size") > 0);
    time.measured = timer && !partly && !time.shuffle_read;
    if (!time.measured && !hands_on(share)) share.weight = 1 + weight_of(share);
  }

  /// While Python computes, the task's thread uses no CPU. Python's own timer, where there is one,
  /// also counts its waits for the JVM.
  void add_python_wait() {
    std::vector<OperatorShare*> python;
    double weights = 0;
    for (OperatorShare& share : shares_) {
      if (kind(share) != plan::Kind::kPython) continue;
      python.push_back(&share);
      weights += share.weight;
    }
    if (totals_.cpu_ns == 0 || weights == 0) return;
    const double waited = totals_.run_ms - totals_.gc_ms - totals_.fetch_wait_ms -
                          (totals_.cpu_ns + totals_.shuffle_write_ns) / 1e6;
    for (OperatorShare* share : python) {
      share->time.ms += std::max(0.0, waited) * share->weight / weights;
    }
  }

  static double time_in(Shares shares) {
    return std::accumulate(shares.begin(), shares.end(), 0.0,
                           [](double sum, const auto& share) { return sum + share.time.ms; });
  }

  static double weight_in(Shares shares) {
    return std::accumulate(shares.begin(), shares.end(), 0.0,
                           [](double sum, const auto& share) { return sum + share.weight; });
  }

  /// Timers on other threads can add up to more than the tasks took.
  void fit_timers() {
    const double timed = time_in(shares_);
    left_ms_ = std::max(0.0, totals_.run_ms - timed);
    left_weight_ = weight_in(shares_);
    if (timed <= totals_.run_ms) return;
    for (OperatorShare& share : shares_) {
      share.time.ms *= totals_.run_ms / timed;
      share.time.timer_ms *= totals_.run_ms / timed;
      share.time.measured = share.time.measured && timed < 1.05 * totals_.run_ms;
    }
  }

  void settle(Shares shares, double ms) {
    const double weight = weight_in(shares);
    if (weight <= 0) return;
    for (OperatorShare& share : shares) {
      share.time.ms += ms * share.weight / weight;
      share.weight = 0;
    }
    left_ms_ = std::max(0.0, left_ms_ - ms);
    left_weight_ -= weight;
  }

  void settle_subtree(std::size_t top) {
    if (shares_[top].time.shuffle_read) return;
    const Operator& op = *shares_[top].time.op;
    const std::optional<double> build = reported(op, "time in aggregation build");
    const std::optional<double> limit =
        reported(op.codegen_duration ? &*op.codegen_duration : nullptr);
    if ((!build && !limit) || left_weight_ <= 0) return;
    std::size_t end = top + 1;
    while (end < shares_.size() && query_.holds(op, *shares_[end].place)) ++end;
    const Shares subtree = Shares(shares_).subspan(top, end - top);
    const double by_rows = left_ms_ * std::min(1.0, weight_in(subtree) / left_weight_);
    const double timed = time_in(subtree);
    // Where next to no row reaches the operators above, the rest is the start-up of tasks.
    const bool capped = limit && weight_in(subtree) < 0.98 * left_weight_;
    const double most = std::min(left_ms_, capped ? limit.value_or(0) - timed : left_ms_);
    const double ms = std::max(0.0, std::min(most, std::max(by_rows, build.value_or(0) - timed)));
    if (ms != by_rows) settle(subtree, ms);
  }

  /// With no claim left, the rest is the cost of the tasks themselves, which all operators share.
  void settle_rest() {
    if (weight_in(shares_) <= 0) {
      const bool all_measured = std::ranges::all_of(
          shares_, [&](const auto& share) { return share.time.measured || hands_on(share); });
      for (OperatorShare& share : shares_) {
        if (!all_measured && (share.time.measured || hands_on(share))) continue;
        share.weight = 1 + share.time.ms;
        share.time.measured = share.time.measured && left_ms_ < 0.05 * totals_.run_ms;
      }
    }
    settle(shares_, left_ms_);
  }

  const Query& query_;
  const model::Stage& stage_;
  model::TaskMetrics totals_;
  std::vector<OperatorShare> shares_;  ///< A subtree's are side by side, its top first.
  double left_ms_ = 0;
  double left_weight_ = 0;
};

std::vector<OperatorTime> operator_time_rows(const Facts& facts) {
  std::vector<OperatorTime> rows;
  for (const model::Stage& stage : facts.run().stages) {
    const std::span<const OperatorTime> times = facts.get<OperatorTimes>().of(stage);
    rows.insert(rows.end(), times.begin(), times.end());
  }
  return rows;
}

}  // namespace

OperatorTimes::OperatorTimes(const Facts& facts)
    : facts_(&facts), stages_(facts.run().stages.size()) {}

std::span<const OperatorTime> OperatorTimes::of(const model::Stage& stage) const {
  const model::Run& run = facts_->run();
  const model::Execution* execution = run.find_execution(stage.sql_id);
  if (execution == nullptr) return {};
  return stages_.get(run.index_of(stage), [&] {
    const Links& links = facts_->get<Links>();
    StageSharing sharing(query_of(*facts_, *execution), stage);
    return sharing.share_out(links.operators_of(stage), links.shuffles_read_by(stage));
  });
}

Table operator_times_table() {
  using R = OperatorTime;
  return TableOf<operator_time_rows>(
             "operator_times",
             "The run time of each stage's successful tasks, shared among its operators. Spark "
             "times few operators, so the others are estimated from their rows.")
      .column("stage_id", "The stage.", [](const R& r) { return r.stage->id; })
      .column("attempt_id", "The stage's attempt, from 0.",
              [](const R& r) { return r.stage->attempt; })
      .column("sql_id", "The execution.", [](const R& r) { return r.stage->sql_id; })
      .column("operator_id", "The operator's id in that execution's plan.",
              [](const R& r) { return r.op->id; })
      .column("name", "The operator's name.", [](const R& r) { return r.op->name; })
      .column<&R::shuffle_read>("shuffle_read", "1 for a shuffle that this stage read.")
      .column<&R::input_rows>("input_rows", "The operator's input rows in this stage.")
      .column<&R::output_rows>("output_rows", "The operator's output rows in this stage.")
      .column<&R::ms>("time_ms", "The task time that went to the operator, summed over tasks.")
      .column<&R::timer_ms>("timer_ms",
                            "The part of `time_ms` that the operator's own SQL metrics report.")
      .column<&R::measured>("measured",
                            "1 if all of `time_ms` comes from the operator's own SQL metrics.")
      .column<&R::share>("share", "`time_ms` as a share of the stage's task time, from 0 to 1.");
}

}  // namespace afterglow::facts
