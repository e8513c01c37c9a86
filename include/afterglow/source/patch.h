#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "afterglow/analysis/diagnosis.h"
#include "afterglow/facts/facts.h"
#include "afterglow/source/files.h"

namespace afterglow::source {

struct PatchRequest {
  std::vector<std::string> finding_ids;  ///< None for all that `diagnose` lists.
  bool conditional = false;              ///< Take conditional fixes too.
  /// The files will be written, so an edit may stand where the diff must mask a credential.
  bool will_write = false;
};

enum class PatchStatus : std::uint8_t { kPatched, kAlreadyApplied, kNotPatched };

/// What became of one finding. It points into the diagnosis.
struct FixOutcome {
  const analysis::Finding* finding = nullptr;
  const analysis::Fix* fix = nullptr;
  PatchStatus status = PatchStatus::kNotPatched;
  std::string reason;                      ///< Why it, or a part of it, is not patched.
  std::vector<analysis::Location> places;  ///< Of its edits.
  bool needs_conditional = false;  ///< It would be patched if the request took conditional fixes.
};

struct ChangedFile {
  const File* file = nullptr;
  std::string text;
};

struct Patch {
  std::string diff;  ///< Unified, with paths relative to Files::root.
  std::vector<FixOutcome> outcomes;
  std::vector<ChangedFile> changes;
  std::optional<sim::Saving> saving;  ///< Of the patched fixes together.
};

/// Changes no file. Throws Error for an id that no finding has.
Patch make_patch(const analysis::Diagnosis& diagnosis, const facts::Facts& facts,
                 const Files& files, const PatchRequest& request);

/// Replaces each changed file in one step. Throws Error, with every file as it was, if one cannot
/// be written or has changed since it was read.
void write_patch(const Patch& patch);

}  // namespace afterglow::source
