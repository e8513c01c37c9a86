#include "earlier_fixes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "afterglow/base/statistics.h"
#include "afterglow/base/units.h"
#include "afterglow/facts/cluster.h"
#include "afterglow/model/settings.h"
#include "pricing.h"

namespace afterglow::analysis {
namespace {

history::PastFinding as_past_finding(const Finding& finding, const Fix& fix) {
  return {finding.id, finding.rule, fix.summary, fix.conf, fix.saving ? fix.saving->wall_ms : 0};
}

/// The latest trial of a fix. A change to the code is taken to have been the finding's first fix.
const history::Trial* trial_of(const Finding& finding, const Fix& fix,
                               const history::Lessons& lessons, const history::RunProfile& now) {
  const history::PastFinding wanted = as_past_finding(finding, fix);
  const history::Trial* latest = nullptr;
  for (const history::Trial& trial : lessons.trials) {
    const bool first = &fix == &finding.fixes.front();
    if ((first || !fix.conf.empty()) && trial.tried(wanted, now)) latest = &trial;
  }
  return latest;
}

/// Returns whether it took out the first fix.
bool drop_futile_fixes(Finding& finding, const history::Lessons& lessons,
                       const history::RunProfile& now, const facts::Facts& facts) {
  std::vector<Fix> kept;
  bool first_gone = false;
  for (Fix& fix : finding.fixes) {
    const history::Trial* trial = trial_of(finding, fix, lessons, now);
    if (trial != nullptr && !fix.saving) price_fix(fix, facts);
    const double share = fix.saving ? ratio(fix.saving->wall_ms, now.duration_ms).value_or(0) : 0;
    if (trial == nullptr || share <= 0 || trial->helped()) {
      kept.push_back(fix);
    } else if (trial->refutes(share)) {
      first_gone = first_gone || &fix == &finding.fixes.front();
      finding.details.push_back(trial->sentence() + " So that fix is not advised again.");
    } else {
      kept.push_back(fix);
      kept.back().note += (fix.note.empty() ? "" : " ") + trial->sentence() +
                          " The runs differ too much to show a saving of this size.";
    }
  }
  finding.fixes = std::move(kept);
  return first_gone;
}

/// One night's peak is no reason for a heap that another night would not have fitted in.
bool drop_small_heaps(Finding& finding, const history::JobHistory& history,
                      const facts::Cluster& cluster) {
  return std::erase_if(finding.fixes, [&](const Fix& fix) {
           const auto setting = fix.conf.find(cluster.heap_setting);
           if (setting == fix.conf.end()) return false;
           const double heap = model::parse_setting(setting->first, setting->second).value_or(0);
           const auto needed_more =
               std::ranges::find_if(history.runs, [&](const history::PastRun& run) {
                 const facts::MemoryUse& use = run.measures.memory;
                 return &run != &history.now() &&
                        heap < (use.short_of_heap || use.out_of_heap
                                    ? use.heap_bytes
                                    : std::max(use.peak_heap_bytes, use.pool_heap_bytes));
               });
           if (heap >= cluster.heap_bytes || needed_more == history.runs.end()) return false;
           finding.details.push_back(
               fmt::format("A heap of {} is not advised: the run of {} used more.",
                           format_bytes(heap), history::day_of(needed_more->start)));
           return true;
         }) > 0;
}

void take_real_gain(Finding& finding, const history::Lessons& lessons,
                    const history::RunProfile& now) {
  if (finding.saving() == nullptr) return;
  Fix& fix = finding.fixes.front();
  const history::Trial* trial = trial_of(finding, fix, lessons, now);
  if (trial == nullptr || !trial->helped()) return;
  // The gain of several changes at once says little of one.
  if (trial->settings.size() > fix.conf.size() || trial->fixes.size() > 1) {
    fix.note += (fix.note.empty() ? "" : " ") + trial->sentence();
    return;
  }
  const auto of_run = [&](double share) { return std::llround(share * now.duration_ms); };
  sim::Saving& saving = *fix.saving;
  saving.core_ms =
      std::llround(saving.core_ms * ratio(of_run(trial->gain), saving.wall_ms).value_or(1));
  saving.wall_ms = of_run(trial->gain);
  saving.low_ms = of_run(trial->least_gain);
  saving.high_ms = of_run(trial->most_gain);
  saving.kind = sim::SavingKind::kModelled;
  saving.basis = trial->sentence() + " The change was undone later.";
}

}  // namespace

std::optional<history::Lessons> heed_history(std::vector<PendingFinding>& pending,
                                             const facts::Facts& facts, const Options& options) {
  if (facts.get<history::JobHistory>().empty()) return std::nullopt;
  history::JobHistory history = facts.get<history::JobHistory>();
  for (PendingFinding& item : pending) {
    Finding& finding = item.finding;
    if (finding.minor) continue;
    history.runs[history.current].findings.push_back(
        as_past_finding(finding, finding.fixes.empty() ? Fix() : finding.fixes.front()));
  }
  history::Lessons lessons = history::lessons_of(history);
  const history::RunProfile& now = history.now().profile;
  for (PendingFinding& item : pending) {
    Finding& finding = item.finding;
    // Earlier runs are remembered without their minor findings.
    if (!finding.minor) finding.age = history::age_of(finding.id, history);
    if (finding.age) finding.details.push_back(finding.age->sentence());
    if (finding.root_cause) continue;
    const bool lost_heap = drop_small_heaps(finding, history, facts.get<facts::Cluster>());
    if (!drop_futile_fixes(finding, lessons, now, facts) && !lost_heap) continue;
    item.needs_price = true;
    if (finding.fixes.empty() && !item.rule->forced_severity) finding.severity = Severity::kInfo;
  }
  price_changed_findings(pending, facts, options);
  for (PendingFinding& item : pending) take_real_gain(item.finding, lessons, now);
  return lessons;
}

}  // namespace afterglow::analysis
