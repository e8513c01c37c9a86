#include "afterglow/gate/finding_changes.h"

#include <map>
#include <set>

namespace afterglow::gate {
namespace {

using analysis::Finding;

/// A finding that only crossed the line between listed and minor has neither come nor gone, unless
/// it was a warning. One whose id changed with the plan is matched by its rule.
std::vector<const Finding*> findings_only_in(const analysis::Diagnosis& one,
                                             const analysis::Diagnosis& other) {
  std::set<std::string> own_ids;
  for (const Finding& finding : one.findings) own_ids.insert(finding.id);
  std::map<std::string, const Finding*> by_id;
  std::map<std::string, std::vector<const Finding*>> renamed;
  for (auto finding = other.findings.rbegin(); finding != other.findings.rend(); ++finding) {
    by_id[finding->id] = &*finding;
    if (!own_ids.contains(finding->id)) renamed[finding->rule].push_back(&*finding);
  }
  std::vector<const Finding*> only;
  for (const Finding* finding : one.listed()) {
    const Finding* counterpart = by_id[finding->id];
    if (std::vector<const Finding*>& spare = renamed[finding->rule];
        counterpart == nullptr && !spare.empty()) {
      counterpart = spare.back();
      spare.pop_back();
    }
    if (counterpart == nullptr ||
        (counterpart->minor && finding->severity > analysis::Severity::kInfo))
      only.push_back(finding);
  }
  return only;
}

}  // namespace

FindingChanges compare_findings(const analysis::Diagnosis& before, const analysis::Diagnosis& after,
                                const facts::Facts& before_facts, const facts::Facts& after_facts) {
  // What a cut log lacks has not gone from the run.
  FindingChanges changes;
  if (!after_facts.run().input.lacks_end) changes.gone = findings_only_in(before, after);
  if (!before_facts.run().input.lacks_end) changes.added = findings_only_in(after, before);
  std::vector<const Finding*> priced = changes.gone;
  std::erase_if(priced, [](const Finding* finding) { return finding->saving() == nullptr; });
  if (priced.size() == 1) changes.predicted = *priced.front()->saving();
  if (priced.size() > 1)
    changes.predicted = before_facts.get<sim::Simulator>().price(analysis::scenario_of(priced));
  return changes;
}

}  // namespace afterglow::gate
