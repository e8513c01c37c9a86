#include "afterglow/source/patch.h"

#include <algorithm>
#include <array>
#include <map>

#include "afterglow/analysis/savings.h"
#include "afterglow/base/error.h"
#include "afterglow/base/files.h"
#include "afterglow/base/text.h"
#include "location.h"
#include "patch/diff.h"
#include "patch/edit.h"
#include "patch/job/job_edits.h"
#include "patch/sql/rewrites.h"

namespace afterglow::source {
namespace {

using analysis::Finding;
using Editor = Edits (*)(const Target&);

constexpr auto kEditors = std::to_array<std::pair<std::string_view, Editor>>({
    {"add_partition_filter", edit_filter},
    {"replace_filter", edit_filter},
    {"hint", edit_hint},
    {"repartition", edit_repartition},
    {"remove_shuffle", edit_remove_shuffle},
    {"persist", edit_persist},
    {"filter_by_join", edit_early_filter},
    {"aggregate_first", edit_aggregate_first},
    {"pre_aggregate", edit_pre_aggregate},
    {"join_after_totals", edit_join_after_totals},
    {"compute_once", edit_compute_once},
    {"deduplicate", edit_deduplicate},
    {"group_self_join", edit_self_join},
    {"join_to_window", edit_join_to_window},
    {"window_to_group", edit_window_to_group},
    {"window_to_join", edit_window_to_join},
    {"count_by_sets", edit_distinct_counts},
    {"merge_scans", edit_merged_scans},
    {"remove_join", edit_remove_join},
    {"use_anti_join", edit_not_in},
    {"bin_range_join", edit_binned_join},
    {"bypass_null_keys", edit_null_keys},
    {"salt_join", edit_salted_join},
});

bool clashes(const Edit& a, const Edit& b) {
  if (a == b) return false;
  if (!a.setting.empty() && a.setting == b.setting) return true;
  return a.span.file == b.span.file && a.span.begin < b.span.end && b.span.begin < a.span.end;
}

class Patcher {
 public:
  Patcher(const analysis::Diagnosis& diagnosis, const facts::Facts& facts, const Files& files,
          const PatchRequest& request)
      : diagnosis_(&diagnosis), matcher_(facts, files), request_(&request) {}

  /// Takes the best fix that can be patched, or else says why the best one cannot.
  FixOutcome take(const Finding& finding) {
    FixOutcome outcome{&finding, finding.fixes.data()};
    for (const analysis::Fix& fix : finding.fixes) {
      // A later fix stands in only where it is known to gain, or does what the first one says.
      const bool first = &fix == finding.fixes.data();
      const bool follows_sketch = fix.action && fix.action->kind == "use_built_ins";
      if (!first && !follows_sketch && finding.saving() != nullptr &&
          (!fix.saving || fix.saving->low_ms <= 0)) {
        continue;
      }
      try {
        Omissions omissions;
        const Edits edits = edits_of(finding, fix, omissions);
        if (edits.empty() || !needs_conditional(fix))
          return accept(finding, fix, edits, omissions.reason);
        if (!outcome.needs_conditional) {
          outcome = {.finding = &finding,
                     .fix = &fix,
                     .reason =
                         "The fix is only correct if its condition is true. Check that, then add "
                         "--conditional.",
                     .needs_conditional = true};
        }
      } catch (const Refusal& refusal) {
        if ((first || follows_sketch) && !outcome.needs_conditional)
          outcome.reason = refusal.what();
      }
      // The owner should choose the better fix, or not, before a worse one goes in.
      if (first && needs_conditional(fix)) break;
    }
    return outcome;
  }

  void finish(Patch& patch) const {
    for (const auto& [id, accepted] : accepted_) {
      const File& file = matcher_.flow().files->all[id];
      Edits edits = accepted;
      if (file.type == FileType::kPython) Code(matcher_.flow(), id).fill_emptied_blocks(edits);
      patch.diff += unified_diff(file, edits).text;
      patch.changes.push_back({&file, apply_edits(file.text, edits)});
    }
  }

 private:
  bool needs_conditional(const analysis::Fix& fix) const {
    return fix.safety == fix::Safety::kConditional && !request_->conditional;
  }

  Edits edits_of(const Finding& finding, const analysis::Fix& fix, Omissions& omissions) {
    if (!fix.action || fix.safety == fix::Safety::kSketch) {
      throw Refusal("The fix is only a sketch. Adapt it to your code by hand.");
    }
    if (request_->finding_ids.empty() && finding.severity == analysis::Severity::kInfo &&
        fix.saving && fix.saving->wall_ms > 0 && fix.saving->low_ms <= 0) {
      throw Refusal("This fix may save no time. To try it anyway, add --apply {}.", finding.id);
    }
    const model::Execution* execution = matcher_.facts().run().find_execution(finding.sql_id);
    Edits edits = fix.action->kind == "set_conf"
                      ? Edits()
                      : code_edits(finding, *fix.action, execution, omissions);
    if (!fix.conf.empty()) {
      std::ranges::move(edit_settings(matcher_, fix.conf, execution), std::back_inserter(edits));
    }
    return edits;
  }

  Edits code_edits(const Finding& finding, const fix::Action& action,
                   const model::Execution* execution, Omissions& omissions) {
    require_work_remains(matcher_.facts().run(), finding, action, removing_actions_);
    if (std::optional<Edits> edits = edit_job({matcher_, finding, action, omissions}))
      return *edits;
    const auto* editor =
        std::ranges::find(kEditors, action.kind, &decltype(kEditors)::value_type::first);
    if (editor == kEditors.end())
      throw Refusal("afterglow cannot patch this kind of fix. Make the change by hand.");
    if (execution == nullptr)
      throw Refusal(
          "The finding is not about a DataFrame or SQL query, so afterglow cannot find the code to "
          "change.");
    const std::vector<QueryMatch>& matches = matcher_.matches(*execution).best;
    if (matches.empty()) throw Refusal(kQueryNotFound);
    std::set<int> measured = actions_of(finding);
    if (action.kind == "remove_shuffle" && has_every_requested_shuffle(finding)) {
      const Flow& flow = matcher_.flow();
      for (int id = 0; id < std::ssize(flow.nodes); ++id) {
        if (flow[id].step == Step::kEscape) measured.insert(id);
      }
    }
    try {
      return same_edits(editor->second, matches, action, measured, omissions);
    } catch (const Refusal&) {
      if (!add_findings_with_same_edits(finding, editor->second, matches, action, measured)) throw;
    }
    return same_edits(editor->second, matches, action, measured, omissions);
  }

  /// Whether no query but the finding's has a repartition or a sort. The log then shows that code
  /// which cannot be followed made no other use of it.
  bool has_every_requested_shuffle(const Finding& finding) const {
    const auto is_measured = [&](const facts::Site& site) {
      const plan::Exchange& shuffle = *site.query->exchange(*site.op);
      return (!shuffle.requested() && shuffle.partitioning != "range") ||
             std::ranges::count(finding.sql_ids, site.query->execution().id) > 0;
    };
    return std::ranges::all_of(facts::sites_of(matcher_.facts(), plan::Kind::kShuffle),
                               is_measured);
  }

  /// The actions that may have run the queries of a finding.
  std::set<int> actions_of(const Finding& finding) {
    const model::Run& run = matcher_.facts().run();
    std::set<std::optional<std::int64_t>> queries(finding.sql_ids.begin(), finding.sql_ids.end());
    queries.insert(finding.sql_id);
    for (const int id : finding.stage_ids) {
      if (const model::Stage* stage = run.find_stage(id)) queries.insert(stage->sql_id);
    }
    std::set<int> actions;
    for (const std::optional<std::int64_t>& id : queries) {
      const model::Execution* execution = run.find_execution(id);
      if (execution == nullptr) continue;
      const std::vector<QueryMatch>& best = matcher_.matches(*execution).best;
      if (best.size() > 1 && id != finding.sql_id) continue;
      for (const QueryMatch& match : best) actions.insert(match.action());
    }
    return actions;
  }

  /// It does not matter which of several queries ran if the fix is in code that they share.
  Edits same_edits(Editor editor, const std::vector<QueryMatch>& matches, const fix::Action& action,
                   const std::set<int>& measured, Omissions& omissions) const {
    const Flow& flow = matcher_.flow();
    Edits edits = editor({matches.front(), action, measured, omissions});
    for (const QueryMatch& match : matches) {
      if (&match != matches.data() && editor({match, action, measured, omissions}) != edits) {
        throw Refusal(kSeveralQueries, flow.place(flow[matches.front().action()].span),
                      flow.place(flow[match.action()].span));
      }
      if (const std::string difference = match.difference();
          !edits.empty() && !difference.empty()) {
        throw Refusal(
            "The query at {} is not the one in the log: {}. Run this version of the job, and use "
            "its log.",
            flow.place(flow[match.action()].span), difference);
      }
    }
    return edits;
  }

  /// A fix in shared code was measured for another query too, if that one's finding asks for the
  /// same edits. Returns whether there is such a finding.
  bool add_findings_with_same_edits(const Finding& finding, Editor editor,
                                    const std::vector<QueryMatch>& matches,
                                    const fix::Action& action, std::set<int>& measured) {
    Omissions unused;
    std::set<int> all;
    for (int id = 0; id < std::ssize(matcher_.flow().nodes); ++id) {
      if (matcher_.flow()[id].step == Step::kAction) all.insert(id);
    }
    const auto edits_if_own = [&](const std::vector<QueryMatch>& own, const fix::Action& asked) {
      try {
        return own.empty() ? Edits() : same_edits(editor, own, asked, all, unused);
      } catch (const Refusal&) {
        return Edits();
      }
    };
    const Edits wanted = edits_if_own(matches, action);
    const std::size_t known = measured.size();
    for (const Finding& other : diagnosis_->findings) {
      const model::Execution* execution = matcher_.facts().run().find_execution(other.sql_id);
      if (wanted.empty() || other.sql_id == finding.sql_id || execution == nullptr) continue;
      for (const analysis::Fix& fix : other.fixes) {
        if (fix.action && fix.action->kind == action.kind &&
            edits_if_own(matcher_.matches(*execution).best, *fix.action) == wanted) {
          measured.merge(actions_of(other));
        }
      }
    }
    return measured.size() > known;
  }

  /// Throws Refusal if two fixes edit one SELECT, and one of them gives it another shape.
  void require_apart(const Edits& edits, const Edits& others) const {
    const Flow& flow = matcher_.flow();
    if (edits == others) return;
    for (const Edit& edit : edits) {
      for (const Edit& other : others) {
        if (edit.block < 0 || other.block != edit.block || !(edit.reshapes || other.reshapes))
          continue;
        throw Refusal(
            "Another fix rewrites the SELECT at {}. Apply this patch, run the job, and then run "
            "afterglow fix on the new log.",
            flow.place(flow.blocks[edit.block].select));
      }
    }
  }

  FixOutcome accept(const Finding& finding, const analysis::Fix& fix, const Edits& edits,
                    const std::string& omitted) {
    const Flow& flow = matcher_.flow();
    if (edits.empty() && !omitted.empty()) throw Refusal("{}", omitted);
    FixOutcome outcome{&finding, &fix,
                       edits.empty() ? PatchStatus::kAlreadyApplied : PatchStatus::kPatched,
                       omitted};
    for (const Edits& other : fixes_) require_apart(edits, other);
    std::map<int, Edits> all = accepted_;
    for (const Edit& edit : edits) {
      if (edit.reshapes) continue;
      const File& file = flow.file(edit.span);
      if (file.is_utf16)
        throw Refusal("The file {} is encoded in UTF-16. Save it as UTF-8, and try again.",
                      file.name);
      const auto clashes_with = [&](const Edit& other) { return clashes(edit, other); };
      if (std::ranges::any_of(all, [&](const auto& own) {
            return std::ranges::any_of(own.second, clashes_with);
          })) {
        throw Refusal(
            "Another fix changes the same code, at {}. Apply this patch, run the job, and then run "
            "afterglow fix on the new log.",
            flow.place(edit.span));
      }
      Edits& own = all[edit.span.file];
      if (std::ranges::count(own, edit) == 0) own.push_back(edit);
      if (!request_->will_write && unified_diff(file, own).is_masked) {
        throw Refusal(
            "The diff would show a credential near {}. Add --write to patch the file directly.",
            flow.place(edit.span));
      }
      analysis::Location place = location_of(flow, edit.span);
      if (std::ranges::count(outcome.places, place) == 0)
        outcome.places.push_back(std::move(place));
    }
    accepted_ = std::move(all);
    if (removes_actions(*fix.action) && omitted.empty()) removing_actions_.push_back(&finding);
    fixes_.push_back(edits);
    return outcome;
  }

  const analysis::Diagnosis* diagnosis_;
  Matcher matcher_;
  const PatchRequest* request_;
  std::map<int, Edits> accepted_;                 ///< By file.
  std::vector<const Finding*> removing_actions_;  ///< Whose fixes remove the work of actions.
  std::vector<Edits> fixes_;                      ///< The edits of each accepted fix.
};

}  // namespace

Patch make_patch(const analysis::Diagnosis& diagnosis, const facts::Facts& facts,
                 const Files& files, const PatchRequest& request) {
  const std::vector<std::string>& ids = request.finding_ids;
  for (const std::string& id : ids) {
    if (std::ranges::count(diagnosis.findings, id, &Finding::id) == 0) {
      throw Error("no finding has the id '{}'; afterglow diagnose --all lists them", id);
    }
  }
  Patcher patcher(diagnosis, facts, files, request);
  Patch patch;
  for (const Finding* finding : diagnosis.listed(!ids.empty())) {
    if (finding->fixes.empty() || (!ids.empty() && std::ranges::count(ids, finding->id) == 0))
      continue;
    patch.outcomes.push_back(patcher.take(*finding));
  }
  patcher.finish(patch);
  std::vector<const analysis::Fix*> patched;
  for (const FixOutcome& outcome : patch.outcomes) {
    if (outcome.status == PatchStatus::kPatched) patched.push_back(outcome.fix);
  }
  patch.saving = analysis::saving_together(patched, facts);
  return patch;
}

void write_patch(const Patch& patch) {
  for (const auto& [file, text] : patch.changes) {
    if (std::filesystem::file_size(file->path) != file->text.size() ||
        read_file(file->path, file->text.size()) != file->text) {
      throw Error("{}: the file has changed since it was read; nothing was written",
                  file->path.string());
    }
  }
  std::size_t written = 0;
  try {
    for (; written < patch.changes.size(); ++written) {
      write_file(patch.changes[written].file->path, patch.changes[written].text);
    }
  } catch (const Error&) {
    while (written-- > 0)
      write_file(patch.changes[written].file->path, patch.changes[written].file->text);
    throw;
  }
}

}  // namespace afterglow::source
