#include "run_changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "afterglow/base/statistics.h"
#include "afterglow/base/units.h"

namespace afterglow::gate {
namespace {

std::string format_amount(double amount, Budget::Unit unit) {
  if (unit == Budget::Unit::kBytes) return format_bytes(amount);
  return unit == Budget::Unit::kMillis ? format_duration(amount) : format_count(amount);
}

/// How many times larger the input is; never below 1, since less data excuses nothing and proves
/// nothing. Reading is judged by the rows that the query wanted, and the rest by what it read.
double input_growth(const history::Usage& before, const history::Usage& after,
                    const Budget& budget) {
  const auto growth = [&](std::optional<std::int64_t> history::Usage::*measure) {
    return std::max(1.0,
                    ratio((after.*measure).value_or(0), (before.*measure).value_or(0)).value_or(1));
  };
  const bool reading = budget.measure == &history::Usage::bytes_read ||
                       budget.measure == &history::Usage::files_read;
  if (!reading)
    return std::max(growth(&history::Usage::rows_read), growth(&history::Usage::bytes_read));
  return growth(before.rows_kept.value_or(0) > 0 ? &history::Usage::rows_kept
                                                 : &history::Usage::rows_read);
}

/// Spark's size of files read counts the row groups that a scan skips, so a table that was sorted
/// for its filter can seem to cost more.
bool skips_more_rows(const history::Usage& before, const history::Usage& after) {
  const std::int64_t kept = before.rows_kept.value_or(0);
  return kept > 0 && after.rows_kept.value_or(0) >= kept && after.rows_read &&
         2 * *after.rows_read < before.rows_read.value_or(0);
}

std::string for_input(double scale) {
  if (scale < 1.05) return " for an input that is no larger";
  return scale < 1000 ? fmt::format(" for {:.1f} times the input", scale)
                      : " for a far larger input";
}

}  // namespace

std::vector<Change> broken_budgets(const Query& before, const Query& after,
                                   const std::vector<Budget>& budgets) {
  std::vector<Change> changes;
  if (!before.usage || !after.usage) return changes;
  for (const Budget& budget : budgets) {
    const std::optional<std::int64_t> was = (*before.usage).*budget.measure;
    const std::optional<std::int64_t> is = (*after.usage).*budget.measure;
    if (!was || !is) continue;
    if (budget.measure == &history::Usage::bytes_read &&
        skips_more_rows(*before.usage, *after.usage))
      continue;
    const double scale = input_growth(*before.usage, *after.usage, budget);
    const double expected = scale * *was;
    const double allowed = expected + std::max<double>(expected * budget.growth, budget.noise);
    if (*is <= allowed) continue;
    const auto amount = [&](double value) { return format_amount(value, budget.unit); };
    changes.push_back(
        {{.message = fmt::format("{} rose from {} to {}, over the budget of {}{}", budget.label,
                                 amount(*was), amount(*is), amount(allowed),
                                 *was > 0 ? for_input(scale) : ""),
          .fix = fmt::format("Find the cause with `afterglow compare` on the two logs, or raise {} "
                             "in [gate.budgets].",
                             budget.name)},
         RunChange::kBudgetExceeded,
         std::string(budget.name)});
  }
  return changes;
}

std::vector<Change> added_findings(const std::vector<NotedFinding>& before,
                                   const std::vector<NotedFinding>& after, Severity least) {
  // A harmless change may give a finding another id, and noise may move it between the two upper
  // severities.
  std::set<std::string> old_ids;
  std::map<std::string, int> allowance;
  for (const NotedFinding& finding : before) {
    if (finding.severity < std::min(least, Severity::kWarning)) continue;
    old_ids.insert(finding.id);
    ++allowance[finding.rule];
  }
  for (const NotedFinding& finding : after) {
    if (old_ids.contains(finding.id)) --allowance[finding.rule];
  }
  std::vector<Change> changes;
  for (const NotedFinding& finding : after) {
    if (finding.severity < least || old_ids.contains(finding.id) || allowance[finding.rule]-- > 0)
      continue;
    changes.push_back({{.message = fmt::format("{} ({}, {})", finding.message, finding.rule,
                                               to_string(finding.severity)),
                        .fix = finding.fix},
                       RunChange::kFindingAdded,
                       finding.rule});
  }
  return changes;
}

}  // namespace afterglow::gate
