#include "afterglow/analysis/analyzer.h"

#include <algorithm>
#include <cmath>

#include "afterglow/base/statistics.h"
#include "afterglow/facts/cluster.h"
#include "afterglow/facts/outcome.h"
#include "agreement.h"
#include "earlier_fixes.h"
#include "fixes.h"
#include "focus.h"
#include "own_work.h"
#include "pricing.h"
#include "ranking.h"
#include "setting_check.h"
#include "wording.h"

namespace afterglow::analysis {
namespace {

/// Only this many findings have their other fixes priced, and are priced together.
constexpr std::size_t kTopFindings = 5;

PendingFinding make_pending(const rules::Candidate& candidate, const facts::Facts& facts) {
  const model::Run& run = facts.run();
  PendingFinding item{candidate.rule, {candidate.observation}};
  item.finding.fixes = usable_fixes(candidate, run);
  // Every fix that the rule knows is already in effect.
  if (item.finding.fixes.empty() && !candidate.fixes.empty() && !item.finding.root_cause) {
    item.finding.severity = Severity::kInfo;
    item.finding.minor = true;
  }
  keep_valid_fixes(item.finding, facts);
  return item;
}

void price_other_fixes(std::vector<Finding>& findings, const facts::Facts& facts) {
  std::vector<Finding*> listed;
  for (Finding& finding : findings) {
    if (!finding.minor) listed.push_back(&finding);
  }
  if (facts.get<facts::Outcome>().failed()) {
    for (Finding& finding : findings) {
      for (Fix& fix : finding.fixes) fix.saving.reset();
    }
    return;
  }
  listed.resize(std::min(listed.size(), kTopFindings));
  for (Finding* finding : listed) {
    for (std::size_t i = 1; i < finding->fixes.size(); ++i) price_fix(finding->fixes[i], facts);
  }
}

std::optional<Combined> combine(const std::vector<Finding>& findings, const facts::Facts& facts) {
  std::vector<const Finding*> top;
  for (const Finding& finding : findings) {
    if (finding.severity == Severity::kInfo || top.size() == kTopFindings) break;
    if (finding.saving() == nullptr || finding.saving()->wall_ms <= 0) continue;
    top.push_back(&finding);
  }
  return price_together(top, facts);
}

bool share_an_id(const std::vector<int>& few, const std::vector<int>& sorted) {
  return std::ranges::any_of(few, [&](int id) { return std::ranges::binary_search(sorted, id); });
}

std::vector<LinkedTimePart> link_time(const Diagnosis& diagnosis, const facts::Facts& facts) {
  std::vector<LinkedTimePart> parts;
  const std::vector<const Finding*> listed = diagnosis.listed();
  for (const facts::TimePart& part : facts.get<facts::TimeBreakdown>().parts) {
    LinkedTimePart& linked = parts.emplace_back(LinkedTimePart{part});
    for (const Finding* finding : listed) {
      if (share_an_id(part.stage_ids, finding->stage_ids) ||
          share_an_id(part.job_ids, finding->job_ids)) {
        linked.finding_ids.push_back(finding->id);
      }
    }
  }
  return parts;
}

/// A category is not called healthy beside a finding of its own, folded or not.
std::vector<rules::Healthy> still_healthy(std::vector<rules::Healthy> checks,
                                          const std::vector<PendingFinding>& pending) {
  std::erase_if(checks, [&](const rules::Healthy& check) {
    return std::ranges::any_of(pending, [&](const PendingFinding& item) {
      return item.finding.category == check.category && !item.finding.minor;
    });
  });
  return checks;
}

std::optional<double> replay_error_of(const facts::Facts& facts) {
  const sim::Prediction replay = facts.get<sim::Simulator>().estimate({});
  return ratio(std::abs(replay.replayed_busy_ms - replay.observed_busy_ms),
               replay.observed_busy_ms);
}

}  // namespace

std::vector<const Finding*> Diagnosis::listed(bool all) const {
  std::vector<const Finding*> shown;
  for (const Finding& finding : findings) {
    if (all || !finding.minor) shown.push_back(&finding);
  }
  return shown;
}

Diagnosis Analyzer::diagnose(const facts::Facts& facts, const Focus& focus) {
  const model::Run& run = facts.run();
  check_focus(focus, run);
  rules::Matches matches = engine_.run(facts);
  std::vector<PendingFinding> pending;
  for (const rules::Candidate& candidate : matches.candidates) {
    if (is_in_focus(candidate.observation, focus, run) &&
        !is_about_formats_own_work(candidate.observation, facts))
      pending.push_back(make_pending(candidate, facts));
  }
  price_findings(pending, facts, *options_);
  for (PendingFinding& item : pending) {
    if (!item.rule->forced_severity) continue;
    item.finding.severity = *item.rule->forced_severity;
    item.finding.minor = item.finding.minor && item.finding.severity == Severity::kInfo;
  }

  Diagnosis diagnosis;
  const bool whole_run = !focus.sql_id && !focus.stage_id;
  // Plans alone do not show a run to be healthy, nor does a log that lacks a part.
  const bool has_evidence = run.input.kind == model::InputKind::kPlan || !run.stages.empty();
  if (whole_run && has_evidence && run.input.complete)
    diagnosis.healthy = still_healthy(std::move(matches.healthy), pending);
  if (whole_run) diagnosis.unchecked = std::move(matches.unchecked);
  rank_and_merge(pending);
  diagnosis.ignored = std::erase_if(pending, [&](const PendingFinding& item) {
    return options_->ignored_ids.contains(item.finding.id);
  });
  merge_like_findings(pending);
  agree_on_fixes(pending, facts);
  price_changed_findings(pending, facts, *options_);
  diagnosis.history = heed_history(pending, facts, *options_);
  diagnosis.findings = list_findings(std::move(pending));
  price_other_fixes(diagnosis.findings, facts);
  for (Finding& finding : diagnosis.findings) finding.where = describe_place(finding, facts);
  diagnosis.combined = combine(diagnosis.findings, facts);
  if (focus.stage_id) diagnosis.stage_details = detail_stage(*focus.stage_id, facts);
  if (run.input.kind == model::InputKind::kEventLog) {
    if (whole_run) diagnosis.time = link_time(diagnosis, facts);
    if (whole_run && !facts.get<facts::Outcome>().failed() &&
        !facts.get<facts::Cluster>().is_databricks_single_node())
      diagnosis.sizes = sim::nearby_sizes(facts);
    if (!run.jobs.empty()) diagnosis.replay_error = replay_error_of(facts);
  }
  diagnosis.verdict = write_verdict(diagnosis, facts, focus);
  return diagnosis;
}

}  // namespace afterglow::analysis
