#include "extra_work.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "afterglow/base/name_set.h"
#include "afterglow/base/statistics.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/facts/links.h"
#include "afterglow/plandiff/plan_tables.h"
#include "afterglow/sim/simulator.h"

namespace afterglow::gate {
namespace {

using model::Operator;
using plandiff::ChangeKind;

constexpr std::string_view kFiles = "number of files read";
constexpr std::string_view kBytes = "size of files read";

/// The least share of a scan stage's work that goes to reading; the rest is what follows the scan.
constexpr double kLeastReadShare = 0.25;

struct Volume {
  double files = 0;
  double bytes = 0;
};

/// What a production run says as a whole.
struct RunVolumes {
  std::map<std::string, Volume> whole_tables;  ///< By path, from scans that did not prune.
  double slots = 1;
  std::optional<double> shuffle_ms_per_row;

  explicit RunVolumes(const facts::Facts& facts) {
    for (const model::Execution& execution : facts.run().executions) {
      const plan::TypedPlan plan(execution.plan);
      for (const Operator& op : execution.plan.operators) {
        const plan::Scan* scan = plan.scan(op);
        if (scan == nullptr || scan->prunes_statically() || scan->truncated.partition_filters)
          continue;
        const std::string prefix = scan->dynamic_filters.empty() ? "" : "static ";
        Volume& known = whole_tables[scan->table.empty() ? scan->path : scan->table];
        known.files =
            std::max<double>(known.files, op.metric(prefix + std::string(kFiles)).value_or(0));
        known.bytes =
            std::max<double>(known.bytes, op.metric(prefix + std::string(kBytes)).value_or(0));
      }
    }
    const sim::Prediction replay = facts.get<sim::Simulator>().predict({});
    slots = std::max(1, replay.executors * replay.executor_cores);
    model::TaskMetrics readers;
    for (const model::Stage& stage : facts.run().stages) {
      const model::TaskMetrics& metrics = stage.totals.metrics;
      if (metrics.shuffle_read_records > 0 && metrics.input_records == 0) readers += metrics;
    }
    // In a small shuffle, the fixed cost of its tasks hides that of its rows.
    constexpr std::int64_t kLeastRows = 100'000;
    if (readers.shuffle_read_records >= kLeastRows)
      shuffle_ms_per_row = ratio(readers.run_ms, readers.shuffle_read_records);
  }
};

class Estimator {
 public:
  Estimator(const Change& change, const facts::Facts& facts, const model::Execution& execution)
      : change_(change),
        facts_(facts),
        execution_(execution),
        plan_(execution.plan),
        tables_(plan_) {}

  ExtraWork estimate() const {
    if (change_.is(ChangeKind::kSinglePartitionWindow)) return in_one_task(plan::Kind::kWindow);
    if (change_.is(ChangeKind::kSinglePartitionWrite)) return in_one_task(plan::Kind::kWrite);
    if (change_.is(ChangeKind::kBroadcastJoinLost) || change_.is(ChangeKind::kBucketedJoinLost))
      return shuffled_join();
    if (change_.is(ChangeKind::kPushedFilterLost))
      return {{}, "a log does not record how much a pushed filter skipped"};
    if (change_.is(ChangeKind::kPythonUdfAdded))
      return {{}, "the production run never called the function"};
    if (change_.is(ChangeKind::kNestedLoopJoinAdded))
      return {{}, "the production run has no such join to measure"};
    if (change_.is(ChangeKind::kExchangeAdded))
      return {{}, "the rows that reach the new shuffle were not counted"};

    if (change_.is(ChangeKind::kNullAwareJoinAdded) || change_.is(ChangeKind::kRddRoundTripAdded) ||
        change_.is(ChangeKind::kUnprunedScanAdded))
      return {{}, "the production run has no such step to measure"};

    const Operator* scan = largest_scan();
    if (scan == nullptr)
      return {{}, fmt::format("it has no scan of {} that ran", spoken(change_.tables))};
    if (change_.is(ChangeKind::kScanRepeated))
      return {{more_work(*scan, 2)}, "reads " + size_of(*scan) + " once more"};
    if (change_.is(ChangeKind::kFilterWidened)) {
      ExtraWork whole = unpruned(*scan);
      if (!whole.effects.empty()) whole.account += " in the worst case";
      return whole;
    }
    return change_.is(ChangeKind::kReadSchemaWidened) ? wider(*scan) : unpruned(*scan);
  }

 private:
  const model::Stage* stage_of(const Operator& op) const {
    return facts_.get<facts::Links>().main_stage(execution_, op);
  }

  static std::string size_of(const Operator& scan) {
    const std::optional<std::int64_t> bytes = scan.metric(kBytes);
    return bytes ? format_bytes(*bytes) : "the table";
  }

  const Operator* largest_scan() const {
    const Operator* largest = nullptr;
    for (const auto& [id, read] : tables_.reads()) {
      const Operator& op = execution_.plan.operators[id];
      if (!has(change_.tables, read.table) || stage_of(op) == nullptr) continue;
      if (largest == nullptr || op.metric(kBytes) > largest->metric(kBytes)) largest = &op;
    }
    return largest;
  }

  /// The scan reads `factor` times as much. More files make more tasks, which idle slots take.
  sim::Effect more_work(const Operator& scan, double factor, bool more_tasks = true) const {
    const model::Stage& stage = *stage_of(scan);
    const double busy =
        more_tasks ? std::min(1.0, stage.declared_tasks / facts_.get<RunVolumes>().slots) : 1;
    const auto growth = [&](double share) {
      return std::max(0.0, (1 + share * (factor - 1)) * busy - 1);
    };
    return {"scale_work",
            {stage.id},
            {},
            {{"cut_low", -growth(1)}, {"cut_high", -growth(kLeastReadShare)}}};
  }

  /// The partitions of a table, if Spark listed them in a job.
  std::optional<std::int64_t> listed_partitions(const plan::Scan& scan) const {
    if (scan.partition_columns.size() != 1) return std::nullopt;
    std::optional<std::int64_t> most;
    for (const model::Job& job : facts_.run().jobs) {
      if (!job.description.starts_with(model::kListingDescription) ||
          !contains(job.description, scan.path + "/"))
        continue;
      most = std::max(
          most,
          parse_integer(
              split(std::string_view(job.description).substr(model::kListingDescription.size()),
                    ' ')
                  .front()));
    }
    return most;
  }

  ExtraWork unpruned(const Operator& op) const {
    const plan::Scan& scan = tables_.reads().at(op.id).scan;
    const double files = op.metric(kFiles).value_or(0);
    if (files == 0) return {{}, "its scan reports no files"};
    // The filters that are left keep some of the table out, and the log does not say how much.
    const bool still_pruned = change_.is(ChangeKind::kPartitionFilterLost) &&
                              !subtract(plandiff::pruned_by(scan), change_.columns).empty();
    Volume whole;
    if (change_.is(ChangeKind::kDynamicPruningLost)) {
      whole.files = op.metric("static number of files read").value_or(0);
      whole.bytes = op.metric("static size of files read").value_or(0);
    } else if (const auto& known = facts_.get<RunVolumes>().whole_tables;
               known.contains(scan.table.empty() ? scan.path : scan.table)) {
      whole = known.at(scan.table.empty() ? scan.path : scan.table);
    }
    if (whole.files > files) {
      const double factor =
          ratio(whole.bytes, op.metric(kBytes).value_or(0)).value_or(whole.files / files);
      return {{more_work(op, factor)},
              fmt::format("reads {} {} instead of {}", still_pruned ? "up to" : "all",
                          format_count(whole.files, "file"), format_count(files))};
    }
    const double read = op.metric("number of partitions read").value_or(0);
    const double listed = listed_partitions(scan).value_or(0);
    if (change_.is(ChangeKind::kPartitionFilterLost) && read > 0 && listed > read) {
      return {{more_work(op, listed / read)},
              fmt::format("reads all {} instead of {}", format_count(listed, "partition"),
                          format_count(read))};
    }
    return {{},
            fmt::format("it read {} of {}, but nothing in it shows that the table has more",
                        format_count(files, "file"), spoken(change_.tables))};
  }

  ExtraWork wider(const Operator& op) const {
    const plan::Scan& scan = tables_.reads().at(op.id).scan;
    if (scan.read_schema.empty() || scan.truncated.read_schema || change_.columns.empty()) {
      return {{}, "the columns that are read cannot be counted"};
    }
    const std::size_t columns = scan.read_schema.size();
    const std::size_t wider = columns + change_.columns.size();
    return {{more_work(op, static_cast<double>(wider) / columns, false)},
            fmt::format("reads {} columns instead of {}, assuming that they have the same size",
                        wider, columns)};
  }

  ExtraWork in_one_task(plan::Kind kind) const {
    const model::Stage* heaviest = nullptr;
    for (const Operator& op : execution_.plan.operators) {
      const Operator* runner =
          kind == plan::Kind::kWrite ? plan::input_of(execution_.plan, op) : &op;
      const model::Stage* stage =
          plan::kind_of(op) == kind && runner != nullptr ? stage_of(*runner) : nullptr;
      if (stage == nullptr) continue;
      if (heaviest == nullptr || stage->totals.metrics.run_ms > heaviest->totals.metrics.run_ms)
        heaviest = stage;
    }
    if (heaviest == nullptr)
      return {{}, fmt::format("the query has no {} in that run", plan::to_string(kind))};
    return {{{"repartition", {heaviest->id}, {}, {{"tasks", 1}}}},
            fmt::format("does the work of {} in one task",
                        format_count(heaviest->declared_tasks, "task"))};
  }

  ExtraWork shuffled_join() const {
    const std::optional<double> row_ms = facts_.get<RunVolumes>().shuffle_ms_per_row;
    if (!row_ms) return {{}, "it has no shuffle large enough to show what one costs"};
    for (const Operator& op : execution_.plan.operators) {
      const plan::Join* join = plan_.join(op);
      if (join == nullptr || stage_of(op) == nullptr) continue;
      if (plandiff::key_columns(unite(tables_.keys(join->left_keys),
                                      tables_.keys(join->right_keys))) != change_.columns)
        continue;
      double rows = 0;
      for (const int child : op.children)
        rows += plan::output_rows(execution_.plan, execution_.plan.operators[child]).value_or(0);
      if (rows == 0) continue;
      const double ms = rows * *row_ms;
      return {{{"cut_task_time",
                {stage_of(op)->id},
                {},
                {{"ms", -ms}, {"ms_low", -2 * ms}, {"ms_high", -ms / 2}}}},
              fmt::format("shuffles {} at the speed of the run's other shuffles",
                          format_count(rows, "row"))};
    }
    return {{}, "it has no row counts for this join"};
  }

  const Change& change_;
  const facts::Facts& facts_;
  const model::Execution& execution_;
  plan::TypedPlan plan_;
  plandiff::PlanTables tables_;
};

}  // namespace

ExtraWork extra_work(const Change& change, const facts::Facts& production,
                     const model::Execution& execution) {
  return Estimator(change, production, execution).estimate();
}

}  // namespace afterglow::gate
