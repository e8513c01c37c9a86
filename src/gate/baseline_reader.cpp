#include <nlohmann/json.hpp>

#include <filesystem>
#include <fstream>
#include <map>

#include "afterglow/base/error.h"
#include "afterglow/base/files.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/gate/baseline.h"
#include "afterglow/gate/snapshot.h"
#include "afterglow/history/record_reader.h"

namespace afterglow::gate {
namespace {

constexpr std::string_view kVersionKey = "schema_version";
constexpr std::size_t kMaxBaselineBytes = 256 * kMiB;

/// Empty for a pipe, whose bytes can be read only once.
std::string head_of(const std::string& path) {
  if (!std::filesystem::is_regular_file(path)) return {};
  std::string head(4 * kKiB, '\0');
  std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head));
  // A baseline that was saved with two bytes for each character is still told that it is one.
  std::erase(head, '\0');
  return head;
}

/// However the file was formatted since. The mark sorts first among its keys.
bool has_baseline_mark(std::string head) {
  std::erase_if(head, [](char c) { return contains(" \t\r\n", std::string_view(&c, 1)); });
  return contains(head, R"("afterglow":"baseline")");
}

Query read_query(history::RecordReader& entry) {
  Query query = {{.name = entry.require<std::string>("name")}};
  bool call_site = false;
  entry.read("call_site", call_site);
  query.named = !call_site;
  entry.read("job", query.job);
  entry.read("repeats", query.repeats);
  entry.read("plan", query.shape);
  entry.expect(!query.shape.empty(), "plan", "a list of steps");
  entry.finish();
  return query;
}

NotedFinding read_finding(history::RecordReader& entry) {
  NotedFinding finding = {entry.require<std::string>("id"), entry.require<std::string>("rule")};
  const std::optional<Severity> severity =
      rules::parse_severity(entry.require<std::string>("severity"));
  entry.expect(severity.has_value(), "severity", "info, warning or critical");
  finding.severity = severity.value_or(Severity::kInfo);
  entry.finish();
  return finding;
}

void read_measurements(std::vector<history::RecordReader> entries, std::vector<Query>& queries) {
  std::map<std::string, std::vector<std::size_t>> same_name;
  for (std::size_t i = 0; i < queries.size(); ++i) same_name[queries[i].name].push_back(i);
  for (history::RecordReader& entry : entries) {
    Query application;
    entry.read("application", application.name);
    if (application.name.empty()) {
      const std::vector<std::size_t>& places = same_name[entry.require<std::string>("query")];
      std::int64_t index = 0;
      entry.read("index", index);
      entry.expect(index < std::ssize(places), "query", "the name of a query");
      entry.read_fields(queries[places[index]].usage.emplace());
    } else {
      entry.read_fields(application.usage.emplace());
      for (history::RecordReader& finding : entry.list("findings"))
        application.findings.push_back(read_finding(finding));
      queries.push_back(std::move(application));
    }
    entry.finish();
  }
}

std::vector<Query> parse_baseline(std::string_view text, const std::string& file) {
  std::int64_t version = 0;
  try {
    if (text.starts_with("<<<<<<< ") || contains(text, "\n<<<<<<< "))
      throw Error("it contains a merge conflict");
    const nlohmann::json document = history::parse_json(text);
    history::RecordReader root(document, "/");
    root.expect(root.require<std::string>("afterglow") == "baseline", "afterglow", "\"baseline\"");
    version = root.require<std::int64_t>(kVersionKey);
    root.expect(version >= 1 && version <= kBaselineVersion, kVersionKey, "1 or 2");
    root.expect(document.contains("queries"), "queries", "a list");
    std::vector<Query> queries;
    for (history::RecordReader& entry : root.list("queries")) queries.push_back(read_query(entry));
    read_measurements(root.list("measurements"), queries);
    root.finish();
    sort_queries(queries);
    return queries;
  } catch (const Error& error) {
    if (version > kBaselineVersion) {
      throw Error(
          "{}: the baseline has format version {}, and this release reads up to {}; upgrade "
          "afterglow, or "
          "write it again with `afterglow baseline`",
          file, version, kBaselineVersion);
    }
    throw Error(
        "{}: malformed baseline: {}; restore it from version control, or write it again with "
        "`afterglow baseline`",
        file, error.what());
  }
}

}  // namespace

bool is_baseline(const std::string& path) { return has_baseline_mark(head_of(path)); }

std::optional<std::vector<Query>> read_baseline(const std::string& path) {
  const std::string head = head_of(path);
  if (head.empty() && !std::filesystem::is_regular_file(path)) return std::nullopt;
  const bool is_json = trim(head).starts_with('{') || path.ends_with(".json");
  const bool is_other_input = contains(head, "\"Event\"") || contains(head, "Plan ==");
  if (!has_baseline_mark(head) && (!is_json || is_other_input)) return std::nullopt;
  return parse_baseline(read_file(path, kMaxBaselineBytes), path);
}

}  // namespace afterglow::gate
