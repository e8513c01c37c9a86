#include <fmt/format.h>

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/fleet/survey.h"

namespace afterglow::fleet {
namespace {

std::string names_reason(const std::vector<std::string>& names) {
  return "name:" + stable_hash(join(names, "\n"));
}

}  // namespace

bool RunFilter::accepts(const RunSummary& run) const { return reason_against(run).empty(); }

std::string RunFilter::reason_against(const RunSummary& run) const {
  const bool named =
      names.empty() || std::ranges::any_of(names, [&](const std::string& wanted) {
        const std::string name = lowercase(run.name);
        return contains(name, lowercase(wanted)) || matches_glob(lowercase(wanted), name);
      });
  if (!named) return names_reason(names);
  if (since && run.start_time < *since) return fmt::format("before:{}", *since);
  if (until && run.start_time >= *until) return fmt::format("from:{}", *until);
  return "";
}

bool RunFilter::still_excludes(std::string_view reason) const {
  const model::Millis bound = parse_integer(reason.substr(reason.find(':') + 1)).value_or(0);
  if (reason.starts_with("before:")) return since && *since >= bound;
  if (reason.starts_with("from:")) return until && *until <= bound;
  return !names.empty() && reason == names_reason(names);
}

}  // namespace afterglow::fleet
