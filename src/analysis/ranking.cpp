#include "ranking.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <tuple>

#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/base/words.h"

namespace afterglow::analysis {
namespace {

constexpr std::size_t kScreenful = 8;

bool ranks_before(const PendingFinding& a, const PendingFinding& b) {
  const auto merit = [](const Finding& finding) {
    const sim::Saving none;
    const sim::Saving& saving = finding.saving() != nullptr ? *finding.saving() : none;
    return std::tuple(finding.root_cause, !finding.minor, finding.severity, saving.wall_ms,
                      saving.core_ms, saving.high_ms);
  };
  const auto name = [](const Finding& finding) {
    return std::tie(finding.sql_id, finding.rule, finding.operator_id, finding.id);
  };
  if (merit(a.finding) != merit(b.finding)) return merit(a.finding) > merit(b.finding);
  return name(a.finding) < name(b.finding);
}

bool lies_within(const Finding& part, const Finding& whole) {
  if (part.operator_id && part.sql_id == whole.sql_id && part.operator_id == whole.operator_id) {
    return true;
  }
  if (!part.stage_ids.empty()) return std::ranges::includes(whole.stage_ids, part.stage_ids);
  return !part.job_ids.empty() && std::ranges::includes(whole.job_ids, part.job_ids);
}

/// A cause must not hide a symptom whose own fix is worth much more.
bool is_worth_as_much(const Finding& cause, const Finding& symptom) {
  if (cause.root_cause || symptom.root_cause) return !symptom.root_cause;
  if (cause.severity >= symptom.severity && (!cause.minor || symptom.minor)) return true;
  return cause.severity > Severity::kInfo && cause.saving() != nullptr &&
         symptom.saving() != nullptr && 2 * cause.saving()->wall_ms >= symptom.saving()->wall_ms;
}

bool explains(const PendingFinding& cause, const PendingFinding& symptom) {
  return lies_within(symptom.finding, cause.finding) &&
         is_worth_as_much(cause.finding, symptom.finding) &&
         std::ranges::any_of(cause.rule->explains, [&](const std::string& pattern) {
           return matches_glob(pattern, symptom.finding.rule);
         });
}

/// A stage, a job, or an operator of an execution.
using Place = std::tuple<char, std::int64_t, std::int64_t>;

/// The places of a finding, with at most `most` stages and as many jobs.
std::vector<Place> places_of(const Finding& finding, std::size_t most) {
  std::vector<Place> places;
  for (std::size_t i = 0; i < std::min(most, finding.stage_ids.size()); ++i) {
    places.emplace_back('s', finding.stage_ids[i], 0);
  }
  for (std::size_t i = 0; i < std::min(most, finding.job_ids.size()); ++i) {
    places.emplace_back('j', finding.job_ids[i], 0);
  }
  if (finding.sql_id && finding.operator_id) {
    places.emplace_back('o', *finding.sql_id, *finding.operator_id);
  }
  return places;
}

PendingFinding* cause_of(const PendingFinding& symptom,
                         std::map<Place, std::vector<PendingFinding*>>& causes_at) {
  for (const Place& place : places_of(symptom.finding, 1)) {
    for (PendingFinding* cause : causes_at[place]) {
      if (cause != &symptom && cause->rule != nullptr && explains(*cause, symptom)) return cause;
    }
  }
  return nullptr;
}

/// Marks the findings that became another's evidence by clearing their rule.
void fold_symptoms(std::vector<PendingFinding>& pending) {
  std::map<Place, std::vector<PendingFinding*>> causes_at;
  for (PendingFinding& item : pending) {
    if (item.rule->explains.empty()) continue;
    for (const Place& place : places_of(item.finding, SIZE_MAX)) causes_at[place].push_back(&item);
  }
  for (auto symptom = pending.rbegin(); symptom != pending.rend(); ++symptom) {
    PendingFinding* cause = cause_of(*symptom, causes_at);
    if (cause == nullptr) continue;
    if (!symptom->finding.minor) {
      cause->finding.details.push_back("This finding also covers: " + symptom->finding.message);
    }
    symptom->rule = nullptr;
  }
}

void append_ids(std::vector<int>& ids, const std::vector<int>& more) {
  ids.insert(ids.end(), more.begin(), more.end());
}

}  // namespace

void rank_and_merge(std::vector<PendingFinding>& pending) {
  std::ranges::sort(pending, ranks_before);
  fold_symptoms(pending);
  std::erase_if(pending, [](const PendingFinding& item) { return item.rule == nullptr; });
}

void merge_like_findings(std::vector<PendingFinding>& ranked) {
  std::map<std::tuple<const rules::Rule*, std::string, std::string, model::Properties>,
           std::vector<PendingFinding*>>
      groups;
  for (PendingFinding& item : ranked) {
    const Finding& finding = item.finding;
    if (finding.severity != Severity::kInfo || finding.saving() == nullptr ||
        !item.rule->judged_by_saving || finding.fixes.front().effects.empty()) {
      continue;
    }
    const Fix& fix = finding.fixes.front();
    // These words fit any place, so they do not show that the place is the same.
    if (fix.action && fix.code.empty() && fix.conf.empty()) continue;
    // The same code for another cause is another edit. A setting is one edit for all causes.
    std::string cause = fix.conf.empty() ? finding.message : "";
    std::erase_if(cause, words::is_digit);
    groups[{item.rule, fix.summary + cause, fix.code, fix.conf}].push_back(&item);
  }
  for (const auto& [fix, items] : groups) {
    if (items.size() < 2) continue;
    Finding& whole = items.front()->finding;
    for (PendingFinding* item : std::span(items).subspan(1)) {
      const Finding& part = item->finding;
      std::ranges::copy(part.fixes.front().effects,
                        std::back_inserter(whole.fixes.front().effects));
      append_ids(whole.sql_ids, part.sql_ids);
      append_ids(whole.stage_ids, part.stage_ids);
      append_ids(whole.job_ids, part.job_ids);
      whole.occurrences += part.occurrences;
      item->rule = nullptr;
    }
    for (std::vector<int>* ids : {&whole.sql_ids, &whole.stage_ids, &whole.job_ids}) {
      std::ranges::sort(*ids);
      ids->erase(std::unique(ids->begin(), ids->end()), ids->end());
    }
    whole.details.push_back(
        fmt::format("The same fix applies in {}; the saving is for all of them.",
                    format_count(items.size(), "place")));
    items.front()->needs_price = true;
  }
  std::erase_if(ranked, [](const PendingFinding& item) { return item.rule == nullptr; });
}

std::vector<Finding> list_findings(std::vector<PendingFinding> pending) {
  std::ranges::sort(pending, ranks_before);
  std::vector<Finding> findings;
  for (PendingFinding& item : pending) {
    if (findings.size() >= kScreenful && item.finding.severity == Severity::kInfo) {
      item.finding.minor = true;
    }
    findings.push_back(std::move(item.finding));
  }
  return findings;
}

}  // namespace afterglow::analysis
