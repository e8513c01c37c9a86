#include "afterglow/gate/snapshot.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "afterglow/analysis/analyzer.h"
#include "afterglow/base/error.h"
#include "afterglow/base/text.h"
#include "afterglow/base/threads.h"
#include "afterglow/gate/baseline.h"
#include "afterglow/history/identity.h"

namespace afterglow::gate {
namespace {

/// The first execution of a query, as a dump of its plan would give it.
model::Run plan_alone(const model::Run& run, const Query& query) {
  model::Run alone = {.input = {.kind = model::InputKind::kPlan, .name = run.input.name}};
  alone.application.spark_version = run.application.spark_version;
  model::Execution& execution = alone.executions.emplace_back();
  execution.plan = run.find_execution(query.sql_ids.front())->plan;
  for (model::Operator& op : execution.plan.operators) op.metrics.clear();
  return alone;
}

/// What editors, patch and people leave beside a file.
bool is_backup(const std::string& path) {
  const std::string name = lowercase(std::filesystem::path(path).filename().string());
  return std::ranges::any_of(std::array{"~", "#", ".bak", ".orig", ".old", ".rej", ".swp", ".tmp"},
                             [&](const char* end) { return name.ends_with(end); });
}

RunTotals totals_of(const facts::Facts& facts, const std::vector<history::Query>& queries,
                    const std::optional<sim::Prices>& prices) {
  RunTotals totals = {static_cast<double>(facts.run().application.duration())};
  for (const history::Query& query : queries) {
    const history::Usage usage = query.usage.value_or(history::Usage());
    totals.task_ms += usage.task_ms.value_or(0);
    totals.bytes_read += usage.bytes_read.value_or(0);
    totals.shuffle_bytes += usage.shuffle_bytes.value_or(0);
    totals.spill_bytes += usage.spill_bytes.value_or(0);
  }
  if (prices)
    totals.cost =
        sim::cost_of(facts.get<sim::Simulator>().predict({}), facts, *prices).money.value_or(0);
  return totals;
}

class SnapshotReader {
 public:
  SnapshotReader(Version version, analysis::Analyzer& analyzer, const SnapshotOptions& options)
      : version_(version), analyzer_(analyzer), options_(options) {}

  void add(const std::string& path) {
    const std::size_t known = snapshot_.queries.size();
    if (std::filesystem::is_directory(path)) {
      snapshot_.whole = true;
      for (const eventlog::FoundRun& entry : eventlog::find_runs(path)) add_entry(entry, path);
    } else if (!add_baseline(path)) {
      add_run(eventlog::load(path, options_.load),
              dump_name(path, std::filesystem::path(path).parent_path()));
    }
    if (snapshot_.queries.size() == known)
      snapshot_.gaps.push_back(fmt::format("{} contains no plan and no event log", path));
  }

  Snapshot finish() && {
    sort_queries(snapshot_.queries);
    return std::move(snapshot_);
  }

 private:
  /// A dump is named by its path below `folder` or, if more of the known dumps lie below a folder
  /// further up, below that.
  std::string dump_name(const std::string& file, const std::filesystem::path& folder) {
    if (file == "-") return history::name_from_path(file, file);
    const std::filesystem::path path = std::filesystem::absolute(file).lexically_normal();
    const std::filesystem::path start =
        std::filesystem::absolute(folder / "x").lexically_normal().parent_path();
    const auto [root, is_new] = roots_.emplace(start / path.extension(), start);
    std::ptrdiff_t most = 0;
    for (std::filesystem::path at = start; is_new; at = at.parent_path()) {
      std::error_code missing;
      const std::ptrdiff_t found =
          std::ranges::count_if(options_.known_names, [&](const std::string& name) {
            return std::filesystem::exists(at / (name + path.extension().string()), missing);
          });
      if (found > most) root->second = at;
      most = std::max(most, found);
      if (most == std::ssize(options_.known_names) || at == at.root_path()) break;
    }
    return history::name_from_path(path, root->second);
  }

  bool add_baseline(const std::string& path) {
    std::optional<std::vector<Query>> queries = read_baseline(path);
    if (!queries) return false;
    std::ranges::move(*queries, std::back_inserter(snapshot_.queries));
    snapshot_.file = path;
    return true;
  }

  void add_entry(const eventlog::FoundRun& entry, const std::string& folder) {
    if (is_backup(entry.name))
      return snapshot_.warnings.push_back(fmt::format("skipped {}: it is a backup", entry.name));
    const std::string name = dump_name(entry.name, folder);
    if (entry.kind != model::InputKind::kEventLog && is_baseline(entry.name)) {
      if (version_ == Version::kBefore) add_baseline(entry.name);
      return;
    }
    std::optional<model::Run> run;
    try {
      run = eventlog::load(entry, options_.load);
    } catch (const Error& error) {
      // It may be the dump of a query that failed, or only a README.
      if (entry.kind == model::InputKind::kEventLog) {
        snapshot_.gaps.emplace_back(error.what());
      } else {
        snapshot_.skipped.emplace(name, error.what());
        snapshot_.warnings.push_back(fmt::format("skipped {}", error.what()));
      }
    }
    if (run) add_run(std::move(*run), name);
  }

  void add_run(model::Run run, const std::string& name) {
    if (options_.amend) options_.amend(run);
    const model::Input& input = run.input;
    for (const std::string& warning : input.warnings)
      snapshot_.warnings.push_back(fmt::format("{}: {}", input.name, warning));
    if (!input.complete) {
      snapshot_.gaps.push_back(
          fmt::format("{} is incomplete{}", input.name,
                      input.warnings.empty() ? "" : ": " + input.warnings.front()));
    } else if (input.kind == model::InputKind::kEventLog && run.jobs.empty()) {
      snapshot_.gaps.push_back(fmt::format("{} contains no job", input.name));
    }
    snapshot_.whole |= input.kind == model::InputKind::kEventLog;
    const std::vector<history::Query> queries = history::queries_of(run, name);
    for (const history::Query& found : queries) {
      Query query = {found};
      if (query.shape.empty()) {
        const facts::Facts facts(run, thread_count(options_.load.threads));
        query.findings = findings_in(facts, analyzer_);
        query.totals = totals_of(facts, queries, options_.prices);
      } else if (version_ == Version::kAfter) {
        query.alone = std::make_shared<const model::Run>(plan_alone(run, query));
      }
      snapshot_.queries.push_back(std::move(query));
    }
  }

  Version version_;
  analysis::Analyzer& analyzer_;
  const SnapshotOptions& options_;
  Snapshot snapshot_;
  std::map<std::filesystem::path, std::filesystem::path> roots_;  ///< By folder and extension.
};

}  // namespace

Snapshot take_snapshot(const std::vector<std::string>& paths, Version version,
                       analysis::Analyzer& analyzer, const SnapshotOptions& options) {
  SnapshotReader reader(version, analyzer, options);
  for (const std::string& path : paths) reader.add(path);
  return std::move(reader).finish();
}

std::vector<NotedFinding> findings_in(const facts::Facts& facts, analysis::Analyzer& analyzer) {
  const analysis::Diagnosis diagnosis = analyzer.diagnose(facts);
  std::vector<NotedFinding> noted;
  for (const analysis::Finding& finding : diagnosis.findings) {
    noted.push_back({finding.id, finding.rule, finding.severity, finding.message,
                     finding.fixes.empty() ? "" : finding.fixes.front().summary});
  }
  return noted;
}

Names dump_names(const std::vector<Query>& queries) {
  Names names;
  for (const Query& query : queries) {
    if (query.usage || !query.has_plan()) continue;
    if (query.job.empty() || query.name.starts_with(query.job + ": "))
      names.push_back(query.job.empty() ? query.name : query.job);
  }
  return as_set(std::move(names));
}

void sort_queries(std::vector<Query>& queries) {
  std::ranges::stable_sort(queries, [](const Query& left, const Query& right) {
    if (left.name != right.name) return left.name < right.name;
    const auto key = [](const Query& query) {
      return std::tuple(plandiff::outline(query.shape), plandiff::describe_spans(query.shape),
                        query.job);
    };
    return key(left) < key(right);
  });
}

}  // namespace afterglow::gate
