#include "afterglow/render/patch.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "finding_text.h"
#include "json.h"

namespace afterglow::render {
namespace {

using source::PatchStatus;

bool is_partial(const source::FixOutcome& outcome) {
  return outcome.status == PatchStatus::kPatched && !outcome.reason.empty();
}

void show_outcome(Screen& screen, const source::FixOutcome& outcome) {
  constexpr std::array kLabels = {"Patched      ", "Already done ", "Not patched  "};
  const analysis::Finding& finding = *outcome.finding;
  const analysis::Fix& fix = *outcome.fix;
  const Screen::Span indent = {"             "};
  screen.paragraph({is_partial(outcome) ? "Partly done  "
                                        : kLabels.at(static_cast<std::size_t>(outcome.status))},
                   fmt::format("{} (id {}): {}", finding.rule, finding.id, fix.summary));
  std::vector<analysis::Location> places = outcome.places;
  if (places.empty() && finding.location) places = {*finding.location};
  for (const analysis::Location& place : places) {
    screen.paragraph(indent, fmt::format("At {}:{}", place.file, place.line));
  }
  if (outcome.status == PatchStatus::kAlreadyApplied) return;
  if (is_partial(outcome)) screen.paragraph(indent, outcome.reason);
  if (outcome.status == PatchStatus::kNotPatched) {
    for (const analysis::Location& place : finding.candidates) {
      screen.paragraph(indent, fmt::format("Maybe at {}:{}", place.file, place.line));
    }
    screen.paragraph(indent, outcome.reason);
    for (const std::string& flag : conf_flags(fix.conf)) screen.code(indent.text.size() + 2, flag);
    if (!fix.code.empty()) screen.code(indent.text.size() + 2, fix.code);
  }
  if (fix.safety == fix::Safety::kConditional) screen.paragraph(indent, what_to_check(fix));
}

std::string no_patch_text(const source::Patch& patch) {
  const auto waiting =
      std::ranges::count_if(patch.outcomes, &source::FixOutcome::needs_conditional);
  const bool has_refusal =
      std::ranges::count(patch.outcomes, PatchStatus::kNotPatched, &source::FixOutcome::status) > 0;
  if (!has_refusal) return "There is nothing to patch.";
  if (waiting == 0) return "Nothing was patched, for the reasons above.";
  return fmt::format("Nothing was patched. Add --conditional to take {}.",
                     waiting == 1 ? "the fix that has a condition"
                                  : fmt::format("the {} fixes that have a condition", waiting));
}

Json outcome_json(const source::FixOutcome& outcome) {
  constexpr std::array kStatuses = {"patched", "already_applied", "not_patched"};
  const analysis::Finding& finding = *outcome.finding;
  return {{"finding_id", finding.id},
          {"rule", finding.rule},
          {"status", kStatuses.at(static_cast<std::size_t>(outcome.status))},
          {"partial", is_partial(outcome)},
          {"reason", outcome.reason},
          {"location", finding.location ? location_json(*finding.location) : Json()},
          {"edits", array_of(outcome.places, location_json)},
          {"fix", fix_json(*outcome.fix)}};
}

}  // namespace

std::string patch_summary(const source::Patch& patch, bool written) {
  Screen screen;
  for (const source::FixOutcome& outcome : patch.outcomes) {
    show_outcome(screen, outcome);
    screen.gap();
  }
  if (patch.saving) screen.line("In all, the patch " + saving_text(*patch.saving) + ".");
  if (patch.saving && std::ranges::any_of(patch.outcomes, is_partial)) {
    screen.line(
        "That assumes that each fix is complete. Expect less, because some are only partly done.");
  }
  const std::size_t files = patch.changes.size();
  const std::string count = fmt::format("{} file{}", files, files == 1 ? "" : "s");
  screen.line(files == 0 ? no_patch_text(patch)
              : written  ? fmt::format("Changed {}.", count)
                         : fmt::format("The diff changes {}. Add --write to apply it.", count));
  return screen.text();
}

std::string patch_json(const source::Patch& patch, const source::Files& files, bool written) {
  Json document = new_document();
  document["diff"] = patch.diff;
  document["root"] = files.root.string();
  document["files"] =
      array_of(patch.changes, [](const auto& change) { return Json(change.file->diff_name); });
  document["written"] = written;
  document["saving"] = saving_or_null(patch.saving ? &*patch.saving : nullptr);
  document["fixes"] = array_of(patch.outcomes, outcome_json);
  return json_text(document);
}

}  // namespace afterglow::render
