#include <algorithm>

#include "afterglow/base/statistics.h"
#include "afterglow/base/text.h"
#include "afterglow/facts/commits.h"
#include "afterglow/facts/links.h"
#include "afterglow/plan/metrics.h"
#include "afterglow/plan/views.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

struct WriteRow : Site, plan::Write {
  std::optional<std::int64_t> files;
  std::optional<std::int64_t> bytes;
  bool estimated = false;
};

/// The driver reports a write's metrics, so they point to no stage: take the one that wrote.
const model::Stage* writing_stage(const Facts& facts, const Site& site) {
  const Links::Stages stages = facts.get<Links>().stages_of(site.query->execution());
  if (stages.empty()) return nullptr;
  const model::Stage* most = std::ranges::max(
      stages, {}, [](const model::Stage* stage) { return stage->totals.metrics.output_records; });
  return most->totals.metrics.output_records > 0 ? most : site.stage;
}

/// Photon's writer, a few steps below the command, counts the files in its place.
const model::Operator& counting_operator(const Site& write) {
  constexpr int kMostSteps = 4;
  const model::Operator* at = write.op;
  for (int step = 0; at != nullptr && step <= kMostSteps; ++step, at = write.query->input(*at)) {
    if (plan::measured(*at, plan::Measure::kFilesWritten)) return *at;
  }
  return *write.op;
}

/// Open-source Delta counts no files. But each task sends the driver a record of each
/// file that it made, with statistics for its columns, and the log has the size of that result.
std::int64_t files_in_results(const Commit& commit) {
  constexpr std::int64_t kResultBytes = 3000;
  constexpr std::int64_t kBytesAfterShuffle = 2500;
  constexpr std::int64_t kBytesPerMetric = 60;
  constexpr std::int64_t kBytesPerFile = 300;
  constexpr std::int64_t kBytesPerColumn = 55;
  constexpr std::int64_t kColumnsWithStatistics = 32;
  const Query& query = *commit.writing_query;
  const model::Operator* top = query.plan().operators.empty() ? nullptr : &query.at(0);
  if (top != nullptr && query.write(*top) != nullptr) top = query.input(*top);
  const std::vector<plan::Attribute>* columns = top != nullptr ? query.output(*top) : nullptr;
  const std::int64_t width =
      columns != nullptr ? std::min<std::int64_t>(std::ssize(*columns), kColumnsWithStatistics)
                         : kColumnsWithStatistics;
  const std::int64_t fixed =
      kResultBytes + kBytesPerMetric * std::ssize(commit.writing_stage->metrics) +
      (commit.writing_stage->totals.metrics.shuffle_read_records > 0 ? kBytesAfterShuffle : 0);
  std::int64_t files = 0;
  for (const model::Task& task : commit.writing_stage->tasks) {
    if (!task.succeeded() || task.metrics.output_records == 0) continue;
    files += std::max<std::int64_t>(
        1, (task.metrics.result_bytes - fixed) / (kBytesPerFile + kBytesPerColumn * width));
  }
  return files;
}

/// A table format may write in another execution than its command's.
void add_what_tasks_wrote(const Commit& commit, WriteRow& row) {
  row.stage = commit.writing_stage;
  if (!row.bytes) row.bytes = row.stage->totals.metrics.output_bytes;
  const auto counts_files = [](const Query* query) {
    return std::ranges::any_of(query->plan().operators, [](const model::Operator& op) {
      return plan::measured(op, plan::Measure::kFilesWritten).has_value();
    });
  };
  if (commit.table_format != "delta" || commit.is_optimized() ||
      std::ranges::any_of(commit.queries, counts_files)) {
    return;
  }
  row.files = files_in_results(commit);
  row.estimated = true;
}

std::vector<WriteRow> write_rows(const Facts& facts) {
  std::vector<WriteRow> rows;
  for (Site site : sites_of(facts, plan::Kind::kWrite)) {
    site.stage = writing_stage(facts, site);
    const model::Operator& writer = counting_operator(site);
    WriteRow row{site, *site.query->write(*site.op),
                 plan::measured(writer, plan::Measure::kFilesWritten),
                 plan::measured(writer, plan::Measure::kBytesWritten)};
    const Commit* commit =
        row.table_format.empty() ? nullptr : facts.get<Commits>().of(&site.query->execution());
    if (commit != nullptr && commit->op == site.op && commit->writing_stage != nullptr) {
      add_what_tasks_wrote(*commit, row);
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace

Table writes_table() {
  using R = WriteRow;
  return site_table<write_rows>("writes", "Each write of files or to a table.")
      .column<&R::name>("name", "The table's name, or else the folder's.")
      .column<&R::table>("table_name", "`db.t`; NULL for a write by path.")
      .column<&R::path>("path", "The location that it wrote to.")
      .column<&R::format>("format", "`parquet`, `csv`...")
      .column<&R::table_format>("table_format", "`delta`, `iceberg`, `hudi` or `hive`.")
      .column("partition_columns", "The columns that the output is partitioned by.",
              [](const R& r) { return join(r.partition_columns, ", "); })
      .column("tasks", "The number of tasks of the stage that wrote.",
              [](const R& r) {
                return r.stage != nullptr ? std::optional(r.stage->declared_tasks) : std::nullopt;
              })
      .column<&R::files>("files", "Files written.")
      .column<&R::estimated>("files_estimated",
                             "1 if `files` is estimated from the size of the tasks' results.")
      .column<&R::bytes>("file_bytes", "The total size of the files.")
      .column(
          "mean_file_bytes", "The mean size of the files.",
          [](const R& r) { return r.bytes && r.files ? ratio(*r.bytes, *r.files) : std::nullopt; })
      .column("partitions", "The number of partition folders that it wrote to.",
              [](const R& r) { return r.op->metric("number of dynamic part"); })
      .column("output_rows", "Rows written.",
              [](const R& r) { return r.op->metric("number of output rows"); })
      .column("commit_ms", "The driver's time to commit the files.",
              [](const R& r) { return timer_ms(*r.op, {"job commit time"}); });
}

}  // namespace afterglow::facts
