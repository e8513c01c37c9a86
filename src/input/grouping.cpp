#include "grouping.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "names.h"

namespace afterglow::input {
namespace {

struct Part {
  PartName name;
  File file;
};

std::string_view last_step(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// Parts in order, each once: a user may have unpacked a part beside its original.
void order_parts(std::vector<Part>& parts) {
  std::erase_if(parts, [](const Part& part) { return part.name.marker; });
  const auto key = [](const Part& part) {
    return std::tuple(part.name.order, !part.name.compacted, !part.file.holds_events(),
                      std::string_view(part.file.name));
  };
  std::ranges::sort(parts, {}, key);
  const auto same = [](const Part& a, const Part& b) { return a.name.order == b.name.order; };
  parts.erase(std::unique(parts.begin(), parts.end(), same), parts.end());
}

/// A compacted part stands for itself and all before it.
void note_rolling_losses(std::vector<Part>& parts, Source& source) {
  const auto compacted = std::find_if(parts.rbegin(), parts.rend(),
                                      [](const Part& part) { return part.name.compacted; });
  std::int64_t previous = 0;
  if (compacted != parts.rend()) {
    previous = compacted->name.order;
    parts.erase(parts.begin(), compacted.base() - 1);
    source.missing.push_back(fmt::format(
        "the History Server compacted the log up to part {}, which drops the jobs that had "
        "finished; totals are lower bounds",
        previous));
  }
  for (const Part& part : parts) {
    const std::int64_t before = part.name.order - 1;
    if (before > previous) {
      source.missing.push_back(
          (before == previous + 1
               ? fmt::format("part {} of the log is", before)
               : fmt::format("parts {} to {} of the log are", previous + 1, before)) +
          " missing; totals are lower bounds");
    }
    previous = part.name.order;
  }
}

Source join_parts(std::string name, std::vector<Part> parts) {
  Source source;
  source.name = std::move(name);
  const bool rolling = parts.front().name.layout == PartName::Layout::kRolling;
  order_parts(parts);
  if (parts.empty()) source.problem = "the rolling log has no events_* file";
  if (rolling) note_rolling_losses(parts, source);
  for (Part& part : parts) {
    if (part.file.holds_events()) {
      source.parts.push_back(std::move(part.file));
    } else if (part.file.size > 0 || &part != &parts.back()) {
      source.missing.push_back(
          fmt::format("{} was left out: {}", last_step(part.file.name),
                      part.file.problem.empty() ? "it contains no events" : part.file.problem));
    }
  }
  if (source.parts.empty() && source.problem.empty()) {
    source.problem = source.missing.empty() ? "the log is empty" : source.missing.back();
  }
  return source;
}

}  // namespace

Source single_source(File file) {
  Source source = unreadable_source(file.name, file.problem);
  source.parts.push_back(std::move(file));
  return source;
}

Source unreadable_source(std::string name, std::string problem) {
  Source source;
  source.name = std::move(name);
  source.problem = std::move(problem);
  return source;
}

std::vector<Source> group_files(std::vector<File> files) {
  std::vector<Source> sources;
  std::map<std::string, std::map<std::string, std::vector<Part>>> folders;
  for (File& file : files) {
    const std::string_view name = last_step(file.name);
    std::optional<PartName> part = parse_part_name(name);
    // A text that only happens to have such a name, such as eventlog.txt.
    const bool unrelated = part && part->application.empty() && file.content == Content::kText;
    if (!part || unrelated) {
      sources.push_back(single_source(std::move(file)));
      continue;
    }
    const std::string folder = file.name.substr(0, file.name.size() - name.size() - 1);
    std::vector<Part>& parts = folders[folder][part->application];
    parts.push_back({std::move(*part), std::move(file)});
  }
  for (auto& [folder, logs] : folders) {
    for (auto& [application, parts] : logs) {
      const std::string_view own_name =
          application.empty() ? "eventlog" : std::string_view(application);
      sources.push_back(join_parts(
          logs.size() == 1 ? folder : fmt::format("{}/{}", folder, own_name), std::move(parts)));
    }
  }
  return sources;
}

}  // namespace afterglow::input
