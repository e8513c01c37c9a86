#include "afterglow/facts/scans.h"

#include "afterglow/base/statistics.h"
#include "afterglow/base/text.h"
#include "afterglow/base/threads.h"
#include "afterglow/plan/metrics.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

ScanFacts measure_scan(const Site& site) {
  const model::Operator& op = *site.op;
  ScanFacts scan{site, *site.query->scan(op)};
  scan.files = plan::measured(op, plan::Measure::kFilesRead);
  scan.bytes = plan::measured(op, plan::Measure::kBytesRead);
  scan.partitions = plan::measured(op, plan::Measure::kPartitionsRead);
  scan.static_files = op.metric("static number of files read");
  scan.rows = op.metric("number of output rows");
  scan.listing_ms = timer_ms(op, {"metadata time"});
  scan.scan_ms = timer_ms(op, {"scan time"});
  return scan;
}

std::string scanned_columns(const ScanFacts& scan) {
  std::vector<std::string> names;
  for (const plan::Attribute& column : scan.output) names.push_back(column.name);
  return join(names, ", ");
}

}  // namespace

Scans::Scans(const Facts& facts) {
  const std::vector<Site> sites = sites_of(facts, plan::Kind::kScan);
  constexpr std::size_t kBatch = 256;
  all.resize(sites.size());
  for_each_on_threads(facts.threads(), sites.size(), kBatch,
                      [&](std::size_t i) { all[i] = measure_scan(sites[i]); });
}

const ScanFacts* Scans::find(const model::Execution& execution, const model::Operator& op) const {
  return find_site(all, execution, op);
}

Table scans_table() {
  using R = ScanFacts;
  return site_table<rows_of<Scans>>("scans", "Each read of files, a table or a database.")
      .column<&R::name>("name", "The table's name, or else the folder's.")
      .column<&R::table>("table_name", "`db.t`; NULL for a read by path.")
      .column<&R::path>("path", "The first location, above any partition folders.")
      .column<&R::format>("format", "`parquet`, `csv`, `jdbc`...")
      .column<&R::table_format>("table_format", "`delta`, `iceberg`, `hudi` or `hive`.")
      .column<&R::bookkeeping>("bookkeeping", "1 if it reads a table format's own log.")
      .column<scanned_columns>("columns",
                               "The columns that it reads, as far as the plan lists them.")
      .column<&R::partitioned>("partitioned", "1 if the table has partition columns.")
      .column("partition_columns", "The names of the partition columns.",
              [](const R& r) { return join(r.partition_columns, ", "); })
      .column("partition_filters", "The static filters on partition columns.",
              [](const R& r) { return plan::display(r.partition_filters); })
      .column<&R::prunes_statically>(
          "static_pruning", "1 if it has a static partition filter other than a null check.")
      .column("dynamic_pruning", "1 if a join prunes its partitions at run time.",
              [](const R& r) { return !r.dynamic_filters.empty(); })
      .column("pushed_filters", "The filters that are pushed down to the source.",
              [](const R& r) { return join(r.pushed_filters, ", "); })
      .column("data_filters",
              "The filters on other columns. EXPLAIN FORMATTED does not print them.",
              [](const R& r) { return plan::display(r.data_filters); })
      .column<&R::buckets>("buckets", "The table's buckets, if the scan uses them.")
      .column<&R::jdbc_partitions>("jdbc_partitions", "The connections that a JDBC read uses.")
      .column<&R::files>("files", "Files read.")
      .column<&R::static_files>("static_files", "Files before dynamic pruning.")
      .column<&R::bytes>("file_bytes", "The size of the files read, whichever columns were read.")
      .column(
          "mean_file_bytes", "The mean size of the files read.",
          [](const R& r) { return r.bytes && r.files ? ratio(*r.bytes, *r.files) : std::nullopt; })
      .column<&R::partitions>("partitions", "Partitions read.")
      .column<&R::rows>("output_rows", "The scan's output rows, before any filter above it.")
      .column<&R::listing_ms>("listing_ms", "The driver's time to choose the files.")
      .column<&R::scan_ms>("scan_ms", "Task time in the scan; only columnar scans log it.");
}

}  // namespace afterglow::facts
