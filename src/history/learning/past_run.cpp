#include "afterglow/history/past_run.h"

#include <algorithm>

#include "afterglow/base/words.h"

namespace afterglow::history {
namespace {

/// Names such as "orders_v2" and "etl.py:42" may differ from run to run in their numbers alone.
bool alike_but_for_digits(std::string a, std::string b) {
  std::erase_if(a, words::is_digit);
  std::erase_if(b, words::is_digit);
  return a == b;
}

/// The only item that fits; null if none does, or several.
template <class Items, class Fits>
const typename Items::value_type* only_fitting(const Items& items, Fits fits) {
  return std::ranges::count_if(items, fits) == 1 ? &*std::ranges::find_if(items, fits) : nullptr;
}

double share_also_in(const RunProfile& own, const RunProfile& other) {
  double all = 0;
  double common = 0;
  for (const QueryProfile& query : own.queries) {
    for (const StageProfile& stage : query.stages) {
      all += stage.work.task_ms;
      if (find_same_stage(other, query, stage) != nullptr) common += stage.work.task_ms;
    }
  }
  return all > 0 ? common / all : 0;
}

}  // namespace

double PastRun::slots() const {
  return std::max(1.0, 1.0 * profile.executors * profile.executor_cores /
                           std::max<std::int64_t>(1, profile.task_cpus));
}

double PastRun::task_ms() const {
  double ms = profile.others.work.task_ms;
  for (const QueryProfile& query : profile.queries) ms += query.work.task_ms;
  return ms;
}

double PastRun::driver_ms() const {
  double ms = 1.0 * profile.startup_ms + profile.idle_ms + profile.others.driver_ms;
  for (const QueryProfile& query : profile.queries) ms += query.driver_ms;
  return ms;
}

const TableProfile* PastRun::find_table(std::string_view name) const {
  const TableProfile* largest = nullptr;
  for (const bool exact : {true, false}) {
    for (const QueryProfile& query : profile.queries) {
      const TableProfile* table = only_fitting(query.tables, [&](const TableProfile& read) {
        return exact ? read.name == name : alike_but_for_digits(read.name, std::string(name));
      });
      if (table != nullptr && (largest == nullptr || table->rows > largest->rows)) largest = table;
    }
    if (largest != nullptr) break;
  }
  return largest;
}

const StageProfile* find_same_stage(const RunProfile& other, const QueryProfile& query,
                                    const StageProfile& stage) {
  const StageProfile* found = nullptr;
  for (const QueryProfile& candidate : other.queries) {
    const auto same =
        std::ranges::find(candidate.stages, stage.fingerprint, &StageProfile::fingerprint);
    if (same != candidate.stages.end() && (found == nullptr || candidate.name == query.name))
      found = &*same;
  }
  if (found != nullptr) return found;
  const QueryProfile* same_query = only_fitting(other.queries, [&](const QueryProfile& candidate) {
    return candidate.calls == query.calls && candidate.joins == query.joins &&
           candidate.shape.size() == query.shape.size() &&
           alike_but_for_digits(candidate.name, query.name);
  });
  const auto same_label = [&](const StageProfile& s) {
    return alike_but_for_digits(s.label, stage.label);
  };
  if (same_query == nullptr || only_fitting(query.stages, same_label) == nullptr) return nullptr;
  return only_fitting(same_query->stages, same_label);
}

bool do_the_same_work(const RunProfile& a, const RunProfile& b) {
  return share_also_in(a, b) > 0.5 && share_also_in(b, a) > 0.5;
}

}  // namespace afterglow::history
