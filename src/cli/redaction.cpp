#include "redaction.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "afterglow/base/error.h"
#include "afterglow/base/files.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/gate/baseline.h"
#include "afterglow/model/texts.h"
#include "afterglow/redact/redact.h"
#include "console.h"

namespace afterglow::cli {
namespace {

/// Redacts runs so that they match the baseline files that the command reads or updates.
class BaselineRedactor {
 public:
  BaselineRedactor(redact::StandIns stand_ins, const Arguments& arguments)
      : stand_ins_(std::move(stand_ins)) {
    std::vector<std::string> files =
        arguments.values(arguments.has("update") ? "output" : "baseline");
    for (std::size_t i = 0; i < files.size(); ++i) {
      std::error_code no_folder;
      for (const auto& entry : std::filesystem::directory_iterator(files[i], no_folder)) {
        if (entry.is_regular_file()) files.push_back(entry.path());
      }
      if (!gate::is_baseline(files[i])) continue;
      std::vector<std::string> foreign = stand_ins_.adopt(read_file(files[i], kGiB));
      if (!foreign.empty()) foreign_ = {files[i], std::move(foreign)};
    }
  }

  void operator()(model::Run& run) {
    redact::redact_run(run, stand_ins_);
    // Those of a version 1 baseline can look like another key's, but the run then has them too.
    each_text(run, [this](const std::string& text, model::TextKind) {
      const auto recurs = [&](const std::string& name) { return contains(text, name); };
      if (std::ranges::any_of(foreign_.stand_ins, recurs)) foreign_ = {};
    });
    if (foreign_.stand_ins.empty()) return;
    throw Error(
        "{}: this baseline was redacted with another key, so no table would match; set "
        "AFTERGLOW_REDACT_KEY to the key that wrote it",
        foreign_.file);
  }

 private:
  struct Foreign {
    std::string file;
    std::vector<std::string> stand_ins;
  };

  redact::StandIns stand_ins_;
  Foreign foreign_;
};

}  // namespace

const redact::StandIns* stand_ins_of(const Arguments& arguments) {
  if (!arguments.has("redact")) return nullptr;
  // One key serves the whole process, even if it could not be stored.
  static const redact::StandIns stand_ins = [] {
    const redact::Key key = redact::load_key();
    if (!key.warning.empty()) warn(key.warning);
    return redact::StandIns(key.text);
  }();
  return &stand_ins;
}

std::function<void(model::Run&)> baseline_redactor(const Arguments& arguments) {
  const redact::StandIns* stand_ins = stand_ins_of(arguments);
  if (stand_ins == nullptr) return {};
  return BaselineRedactor(*stand_ins, arguments);
}

}  // namespace afterglow::cli
