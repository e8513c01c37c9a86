#include "rewrites/row_flow.h"

#include <algorithm>
#include <cmath>

#include "afterglow/facts/links.h"
#include "afterglow/facts/task_costs.h"
#include "rewrites/row_costs.h"

namespace afterglow::facts {
namespace {

/// A stage's generated code runs slowly until Java has compiled it. That lasts as long however few
/// rows pass the scan, so the time moves from the untimed operators to the scan.
void charge_cold_code_to_scan(const Query& query, const StageCosts& costs,
                              std::span<OperatorTime> times) {
  OperatorTime* largest = nullptr;
  double untimed_ms = 0;
  for (OperatorTime& time : times) {
    if (query.kind(*time.op) != plan::Kind::kScan) {
      untimed_ms += time.ms - time.timer_ms;
    } else if (largest == nullptr || time.output_rows > largest->output_rows) {
      largest = &time;
    }
  }
  if (largest == nullptr || untimed_ms <= 0) return;
  const double cold_ms = std::min(
      {step_cost::kColdTaskMs * std::count(costs.first_wave.begin(), costs.first_wave.end(), true),
       step_cost::kColdRowMs * largest->output_rows, step_cost::kMostCold * untimed_ms});
  for (OperatorTime& time : times) {
    if (query.kind(*time.op) == plan::Kind::kScan) continue;
    time.ms -= (time.ms - time.timer_ms) * cold_ms / untimed_ms;
  }
  largest->ms += cold_ms;
}

}  // namespace

RowFlow::RowFlow(const Facts& facts, const Query& query) : query_(&query) {
  for (const model::Stage* stage : facts.get<Links>().stages_of(query.execution())) {
    if (stage->sql_id != query.execution().id) continue;
    const std::span<const OperatorTime> own = facts.get<OperatorTimes>().of(*stage);
    times_.insert(times_.end(), own.begin(), own.end());
    charge_cold_code_to_scan(query, facts.get<TaskCosts>().of(*stage),
                             std::span(times_).last(own.size()));
  }
  for (const OperatorTime& time : times_) logged_ms_ += time.ms;
  reset();
}

void RowFlow::reset() {
  kept_.assign(query_->plan().operators.size(), 1);
  inherited_ = kept_;
  scaled_.clear();
  added_.clear();
}

void RowFlow::shrink(const model::Operator& from, const model::Operator* end, double share) {
  for (int id = from.id; id >= 0 && (end == nullptr || id != end->id); id = query_->at(id).parent) {
    const model::Operator& op = query_->at(id);
    const double before = kept_[id];
    kept_[id] *= share;
    if (id != from.id) inherited_[id] *= share;
    if (op.parent < 0 || query_->kind(query_->at(op.parent)) != plan::Kind::kUnion) continue;
    // A union loses only the rows of this one input.
    double all = 0;
    for (const int child : query_->at(op.parent).children) {
      const double given = query_->rows(query_->at(child)).value_or(1);
      all += given * (child == id ? before : kept_[child]);
    }
    share = 1 - query_->rows(op).value_or(1) * (before - kept_[id]) / std::max(1.0, all);
  }
}

void RowFlow::add(const model::Operator& op, double ms) {
  const auto ran = std::ranges::find_if(
      times_, [&](const OperatorTime& time) { return !time.shuffle_read && time.op == &op; });
  if (ran != times_.end()) added_[ran->stage->id] += ms;
}

double RowFlow::remaining_ms(const OperatorTime& time) const {
  const model::Operator& op = *time.op;
  if (const auto scaled = scaled_.find(op.id); scaled != scaled_.end()) {
    return time.ms * scaled->second;
  }
  double rows = 0;
  double left = 0;
  const auto count = [&](double given, double share) {
    rows += given;
    left += given * share;
  };
  for (const int child : op.children) {
    count(query_->rows(query_->at(child)).value_or(time.input_rows), kept_[child]);
  }
  if (!op.children.empty()) count(time.output_rows, inherited_[op.id]);
  return rows > 0 ? time.ms * left / rows : time.ms;
}

double RowFlow::time_of(const model::Operator& op) const {
  double ms = 0;
  for (const OperatorTime& time : times_) ms += time.op == &op ? remaining_ms(time) : 0;
  return ms;
}

double RowFlow::time_below(const model::Operator& top) const {
  double ms = 0;
  for (const OperatorTime& time : times_) {
    if (query_->holds(top, *time.op)) ms += remaining_ms(time);
  }
  return ms;
}

double RowFlow::saved_ms() const {
  double saved = 0;
  for (const OperatorTime& time : times_) saved += time.ms - remaining_ms(time);
  for (const auto& [stage, ms] : added_) saved -= ms;
  return saved;
}

std::map<int, double> RowFlow::cuts() const {
  constexpr double kLeastCut = 0.01;
  std::map<int, double> logged;
  std::map<int, double> saved;
  for (const OperatorTime& time : times_) {
    logged[time.stage->id] += time.ms;
    saved[time.stage->id] += time.ms - remaining_ms(time);
  }
  for (const auto& [stage, ms] : added_) saved[stage] -= ms;
  for (auto& [stage, ms] : saved) ms /= std::max(1.0, logged[stage]);
  std::erase_if(saved, [](std::pair<int, double> cut) { return std::abs(cut.second) < kLeastCut; });
  return saved;
}

bool is_worth_a_rewrite(const Facts& facts, const Query& query) {
  constexpr model::Millis kLeastTaskMs = 300;
  return run_ms_of(facts.get<Links>().stages_of(query.execution())) >= kLeastTaskMs;
}

void add_cuts(const Site& site, const RowFlow& flow, std::vector<RewriteCut>& cuts) {
  for (const auto& [stage, share] : flow.cuts()) cuts.push_back({site, stage, share});
}

}  // namespace afterglow::facts
