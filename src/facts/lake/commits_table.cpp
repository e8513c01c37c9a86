#include <algorithm>

#include "afterglow/base/statistics.h"
#include "afterglow/base/text.h"
#include "afterglow/facts/commits.h"
#include "afterglow/facts/links.h"
#include "afterglow/plan/metrics.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

const std::vector<Commit>& commit_rows(const Facts& facts) { return facts.get<Commits>().all(); }

template <Phase kPhase>
model::Millis phase_ms(const Commit& commit) {
  std::vector<Interval> spans;
  for (const model::Stage* stage : commit.stages_of(kPhase)) {
    spans.push_back({stage->submitted, stage->completed});
  }
  return covered_length(std::move(spans));
}

template <Phase kPhase>
std::vector<int> phase_stage_ids(const Commit& commit) {
  return ids_of(commit.stages_of(kPhase));
}

/// From the end of the writing to the end of the statement, less the bookkeeping jobs in between.
std::optional<model::Millis> closing_ms(const Commit& commit) {
  if (commit.stages_of(Phase::kWrite).empty()) return std::nullopt;
  const model::Millis written =
      std::ranges::max(commit.stages_of(Phase::kWrite), {}, &model::Stage::completed)->completed;
  model::Millis rest = commit.root->execution().end - written;
  for (const model::Stage* stage : commit.stages_of(Phase::kLog)) {
    if (stage->submitted >= written) rest -= stage->completed - stage->submitted;
  }
  return std::max<model::Millis>(0, rest);
}

std::vector<int> commit_job_ids(const Commit& commit) {
  std::vector<int> ids;
  for (const Query* query : commit.queries) {
    ids.insert(ids.end(), query->execution().job_ids.begin(), query->execution().job_ids.end());
  }
  std::ranges::sort(ids);
  return ids;
}

template <plan::Measure kMeasure>
std::optional<std::int64_t> command_metric(const Commit& commit) {
  return plan::measured(*commit.op, kMeasure);
}

template <const ScanFacts* Commit::*kScan>
std::optional<std::int64_t> scan_sql_id(const Commit& commit) {
  const ScanFacts* scan = commit.*kScan;
  return scan != nullptr ? std::optional(scan->query->execution().id) : std::nullopt;
}

template <const ScanFacts* Commit::*kScan>
std::optional<int> scan_operator_id(const Commit& commit) {
  const ScanFacts* scan = commit.*kScan;
  return scan != nullptr ? std::optional(scan->op->id) : std::nullopt;
}

template <std::int64_t model::TaskMetrics::*kField>
std::int64_t total_written(const Commit& commit) {
  std::int64_t total = 0;
  for (const model::Stage* stage : commit.stages_of(Phase::kWrite)) {
    total += stage->totals.metrics.*kField;
  }
  return total;
}

}  // namespace

Table commits_table() {
  using R = Commit;
  using enum Phase;
  using enum plan::Measure;
  return TableOf<commit_rows>("commits",
                              "Each statement that changes a Delta, Iceberg or Hudi table, with "
                              "the executions that ran for it.")
      .column("sql_id", "The statement's own execution.",
              [](const R& r) { return r.root->execution().id; })
      .column("operator_id", "The command in that plan.", [](const R& r) { return r.op->id; })
      .column<&R::label>("label", "The statement and its table: `MERGE into orders`.")
      .column<&R::operation>("operation",
                             "`append`, `overwrite`, `create`, `merge`, `update` or `delete`.")
      .column<&R::name>("name", "The table's name, or else the folder's.")
      .column<&R::table>("table_name", "`db.t`; NULL for a table that is named by its path.")
      .column<&R::path>("path", "The table's location, if the log has all of it.")
      .column<&R::table_format>("table_format", "`delta`, `iceberg` or `hudi`.")
      .column("partition_columns", "The table's partition columns, as far as the log shows them.",
              [](const R& r) { return join(r.partition_columns, ", "); })
      .column<&R::target_alias>("target_alias", "The alias of the target table in a MERGE.")
      .column<&R::merge_on_read>("merge_on_read", "1 if it wrote deletion vectors or delete files.")
      .column<&R::repeats>("repeats",
                           "The number of commits in the run with this operation and table.")
      .column("duration_ms", "Wall time.",
              [](const R& r) { return r.root->execution().end - r.root->execution().start; })
      .column<phase_ms<kSource>>("source_ms", "Wall time of the stages that read the source.")
      .column<phase_ms<kSearch>>(
          "search_ms", "Wall time of the stages that found the files with a matching row.")
      .column<phase_ms<kWrite>>("write_ms", "Wall time of the stages that wrote or rewrote files.")
      .column<phase_ms<kLog>>("log_ms",
                              "Wall time of the stages that read or wrote the table's metadata.")
      .column<closing_ms>("commit_ms", "The driver's time after the last file was written.")
      .column<commit_job_ids>("job_ids", "All its jobs.")
      .column<phase_stage_ids<kSearch>>("search_stage_ids", "The stages of the search.")
      .column<phase_stage_ids<kWrite>>("write_stage_ids", "The stages of the write.")
      .column<phase_stage_ids<kLog>>("log_stage_ids",
                                     "The stages that read or wrote the table's metadata.")
      .column("writing_stage_id", "The stage that wrote the most rows.",
              [](const R& r) { return id_of(r.writing_stage); })
      .column<scan_sql_id<&R::search_scan>>(
          "search_sql_id", "The `sql_id` in `scans` of the scan that searches for matching rows.")
      .column<scan_operator_id<&R::search_scan>>("search_scan_id",
                                                 "The `operator_id` of that scan.")
      .column<scan_sql_id<&R::rewrite_scan>>(
          "rewrite_sql_id", "The `sql_id` in `scans` of the scan that reads the files to rewrite.")
      .column<scan_operator_id<&R::rewrite_scan>>("rewrite_scan_id",
                                                  "The `operator_id` of that scan.")
      .column<total_written<&model::TaskMetrics::output_records>>("written_rows",
                                                                  "The rows that its tasks wrote.")
      .column<total_written<&model::TaskMetrics::output_bytes>>("written_bytes",
                                                                "The bytes that its tasks wrote.")
      .column<&R::changed_rows>("changed_rows", "Rows updated, deleted or inserted.")
      .column<&R::copied_rows>("copied_rows", "Rows that were written again, unchanged.")
      .column<command_metric<kFilesBeforeSkipping>>(
          "table_files", "The number of files that the table had before the statement.")
      .column<command_metric<kFilesAfterSkipping>>("searched_files",
                                                   "The number of files that it searched.")
      .column<command_metric<kFilesRemoved>>("rewritten_files",
                                             "The number of files that it replaced.")
      .column<command_metric<kPartitionsAfterSkipping>>(
          "searched_partitions", "The number of partitions that it searched.")
      .column<command_metric<kPartitionsRewritten>>(
          "rewritten_partitions", "The number of partitions in which it replaced a file.");
}

}  // namespace afterglow::facts
