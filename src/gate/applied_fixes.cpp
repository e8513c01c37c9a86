#include "applied_fixes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "run_changes.h"

namespace afterglow::gate {
namespace {

/// The candidate's logs whose queries took clearly less time, on as many rows.
std::set<std::string> faster_runs(const std::vector<QueryResult>& queries) {
  std::map<std::string, std::array<double, 4>> totals;
  for (const QueryResult& query : queries) {
    if (query.before == nullptr || query.after == nullptr || !query.before->usage ||
        !query.after->usage)
      continue;
    auto& [old_ms, new_ms, old_rows, new_rows] = totals[query.after->source];
    old_ms += query.before->usage->wall_ms.value_or(0);
    new_ms += query.after->usage->wall_ms.value_or(0);
    old_rows += query.before->usage->rows_read.value_or(0);
    new_rows += query.after->usage->rows_read.value_or(0);
  }
  std::set<std::string> faster;
  for (const auto& [source, total] : totals) {
    const auto& [old_ms, new_ms, old_rows, new_rows] = total;
    if (new_ms < 0.9 * old_ms && new_rows >= 0.9 * old_rows) faster.insert(source);
  }
  return faster;
}

}  // namespace

void excuse_applied_fixes(std::vector<QueryResult>& queries,
                          const std::vector<NotedFinding>& production) {
  using enum plandiff::ChangeKind;
  using plandiff::Excuse;
  static const std::vector<std::pair<std::string_view, Kind>> kCostsOfFixes = {
      {"partitioning.", kExchangeAdded},
      {"small-files.", kExchangeAdded},
      {"skew.", kExchangeAdded},
      {"spill.", kExchangeAdded},
      {"plan.exploding-join", kExchangeAdded},
      {"small-files.write", kSinglePartitionWrite},
      {"partitioning.tiny-tasks", kSinglePartitionWrite},
      {"skew.", kScanRepeated},
      {"broadcast.oversized", kBroadcastJoinLost},
      {"failure.", kBroadcastJoinLost},
      {"cache.", RunChange::kCacheLost}};
  const std::set<std::string> faster = faster_runs(queries);
  std::map<std::string, Names> gone;  // By the candidate's log.
  for (const QueryResult& query : queries) {
    if (query.before == nullptr || query.after == nullptr || query.after->partial) continue;
    for (const Change& finding :
         added_findings(query.after->findings, query.before->findings, Severity::kWarning))
      gone[query.after->source].push_back(finding.check);
  }
  for (QueryResult& query : queries) {
    for (Judged& judged : query.changes) {
      const auto is_cost_of = [&](const std::string& rule) {
        return judged.change.excuse <= Excuse::kUnsure &&
               std::ranges::any_of(kCostsOfFixes, [&](const auto& price) {
                 return rule.starts_with(price.first) && judged.change.is(price.second);
               });
      };
      for (const NotedFinding& finding : production) {
        if (finding.severity >= Severity::kWarning && is_cost_of(finding.rule))
          judged.change.excuse_as(
              Excuse::kUnsure,
              fmt::format("This is fine if it fixes the production run's finding {}.",
                          finding.rule));
      }
      const Names& fixed = gone[query.query().source];
      const Change& change = judged.change;
      const bool may_be_traded = change.is(kReadSchemaWidened) ||
                                 change.is(RunChange::kBudgetExceeded) ||
                                 (change.is(RunChange::kFindingAdded) && !query.query().has_plan());
      if (may_be_traded && change.excuse == Excuse::kNone && !fixed.empty() &&
          faster.contains(query.query().source))
        judged.change.excuse_as(
            Excuse::kUnsure,
            fmt::format("But the finding {} is gone, and the run is faster.", fixed.front()));
      for (const std::string& rule : fixed) {
        if (is_cost_of(rule))
          judged.change.excuse_as(Excuse::kTradeOff,
                                  fmt::format("With this change, the finding {} is gone.", rule));
      }
    }
  }
}

}  // namespace afterglow::gate
