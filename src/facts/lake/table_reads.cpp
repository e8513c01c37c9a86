// What a scan of a table format skipped, and what it had to filter out.

#include <algorithm>
#include <map>

#include "afterglow/base/text.h"
#include "afterglow/base/words.h"
#include "afterglow/facts/commits.h"
#include "afterglow/plan/metrics.h"
#include "phrases.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

struct TableRead : Site {
  const ScanFacts* scan = nullptr;
  std::optional<std::int64_t> skipped_files;
  bool clustered = false;
  bool of_target = false;
};

/// Without its scheme: Delta prints "file:/t" in one place and "file:///t" in another.
std::string_view bare_path(std::string_view path) {
  const std::size_t scheme = path.find(":/");
  if (scheme != std::string_view::npos) path.remove_prefix(scheme + 1);
  return path.substr(std::min(path.size(), path.find_first_not_of('/')));
}

/// What Delta's own queries and commands show of its tables.
class DeltaTables {
 public:
  void learn(const model::Execution& execution) {
    for (const model::Operator& op : execution.plan.operators) {
      if (!op.children.empty() && op.id != 0) continue;
      // The state with statistics has one row for each live file.
      const std::string_view state = text_after(op.text, "Delta Table State with Stats #", "[");
      const auto rows = op.metric("number of output rows");
      if (!state.empty() && rows) {
        const std::string_view log = state.substr(std::min(state.size(), state.find(" - ") + 3));
        files_[bare_path(log.substr(0, log.find("/_delta_log")))] = *rows;
      }
      if (op.id == 0 && contains_any(op.text, {"clusteringColumns", "delta.feature.clustering",
                                               "ClusterBySpec", "ClusterByTransform"})) {
        clustering_.push_back(op.text);
      }
    }
  }

  std::optional<std::int64_t> files_of(const plan::Scan& scan) const {
    const auto found = files_.find(bare_path(scan.path));
    return found != files_.end() ? std::optional(found->second) : std::nullopt;
  }

  bool is_clustered(const plan::Scan& scan) const {
    return std::ranges::any_of(clustering_, [&](std::string_view text) {
      return (!scan.path.empty() && contains(text, std::string(bare_path(scan.path)) + ",")) ||
             (!scan.table.empty() && contains(text, scan.table + ","));
    });
  }

 private:
  std::map<std::string_view, std::int64_t> files_;
  std::vector<std::string_view> clustering_;
};

std::vector<TableRead> table_read_rows(const Facts& facts) {
  std::vector<TableRead> rows;
  DeltaTables delta;
  const std::vector<model::Execution>& executions = facts.run().executions;
  auto next = executions.begin();
  for (const ScanFacts& scan : facts.get<Scans>().all) {
    if (scan.bookkeeping || !words::is_one_of(scan.table_format, {"delta", "iceberg", "hudi"}))
      continue;
    // A read's own child chooses its files, and has a later id.
    const model::Execution& own = scan.query->execution();
    for (; next != executions.end() && (next->id <= own.id || next->root_id == own.id); ++next) {
      delta.learn(*next);
    }
    const Commit* commit = facts.get<Commits>().of(&own);
    TableRead row{
        static_cast<const Site&>(scan), &scan,
        plan::measured(*scan.op, plan::Measure::kFilesSkipped), delta.is_clustered(scan),
        scan.file_index == "TahoeBatchFileIndex" ||
            (commit != nullptr && (commit->search_scan == &scan || commit->rewrite_scan == &scan))};
    if (const auto all = delta.files_of(scan); all && scan.files && !row.skipped_files) {
      row.skipped_files = std::max<std::int64_t>(0, *all - *scan.files);
    }
    rows.push_back(row);
  }
  return rows;
}

/// Delta drops deleted rows with a filter, which counts them only if it tests nothing else.
std::optional<std::int64_t> deleted_rows_of(const TableRead& read) {
  if (const auto rows = plan::measured(*read.op, plan::Measure::kRowsDeletedOnRead)) return rows;
  if (!read.scan->deletion_vectors || !read.scan->rows) return std::nullopt;
  const model::Operator* above = read.query->above(*read.op, {plan::Kind::kProject});
  const plan::Filter* filter = above != nullptr ? read.query->filter(*above) : nullptr;
  if (filter == nullptr || !std::ranges::all_of(filter->conjuncts, [](const std::string& text) {
        return plan::is_deleted_row_flag(text);
      })) {
    return std::nullopt;
  }
  return *read.scan->rows - above->metric("number of output rows").value_or(0);
}

template <plan::Measure kMeasure>
std::optional<std::int64_t> read_metric(const TableRead& read) {
  return plan::measured(*read.op, kMeasure);
}

}  // namespace

Table table_reads_table() {
  using R = TableRead;
  using enum plan::Measure;
  return site_table<table_read_rows>(
             "table_reads",
             "More details of each scan of a Delta, Iceberg or Hudi table. Join it to `scans`. "
             "NULL means that this format or version does not report the value.")
      .column<&R::of_target>("of_target",
                             "1 if a MERGE, UPDATE or DELETE reads its target table here.")
      .column<&R::skipped_files>(
          "skipped_files",
          "Files that were skipped. Iceberg does not count those of a skipped manifest.")
      .column<read_metric<kManifestsRead>>("manifests", "Manifests that were read.")
      .column<read_metric<kManifestsSkipped>>("skipped_manifests", "Manifests that were skipped.")
      .column<read_metric<kPlanningMs>>("planning_ms", "The driver's time to read the manifests.")
      .column("deletion_vectors", "1 if Delta checked the rows against deletion vectors.",
              [](const R& r) { return r.scan->deletion_vectors; })
      .column<read_metric<kDeleteFilesRead>>("delete_files", "Delete files or vectors to apply.")
      .column<deleted_rows_of>("deleted_rows", "Rows that were read, and dropped as deleted.")
      .column("grouped_by",
              "The partition fields that Iceberg offers for a storage-partitioned join.",
              [](const R& r) { return join(r.scan->grouped_by, ", "); })
      .column<&R::clustered>("clustered",
                             "1 if the log shows that the table has liquid clustering.");
}

}  // namespace afterglow::facts
