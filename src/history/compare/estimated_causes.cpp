#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "afterglow/base/name_set.h"
#include "afterglow/base/statistics.h"
#include "afterglow/base/units.h"
#include "afterglow/plandiff/change.h"
#include "afterglow/plandiff/table_renames.h"
#include "candidate_causes.h"
#include "profile/totals.h"

namespace afterglow::history {
namespace {

/// Less growth than this is what any two days show.
constexpr double kLeastGrowth = 1.1;
/// More data also spills and collects more garbage, and a new executor has to warm up.
constexpr double kMostOverrun = 1.5;

double running_ms(const QueryProfile& query) {
  return std::max<double>(0, query.wall_ms - query.driver_ms);
}

double mean_slots(const QueryProfile& query) {
  return std::max(1.0, ratio(query.slot_ms, running_ms(query)).value_or(1));
}

/// What the query's stages would add with another number of slots.
double added_with_slots(const QueryProfile& query, double slots) {
  const auto least_ms = [](const Work& work, double longest_ms, double with) {
    return std::max(longest_ms, work.task_ms / with);
  };
  double listed = 0;
  double changed = 0;
  for (const StageProfile& stage : query.stages) {
    listed += stage.wall_ms;
    changed += stage.wall_ms * ratio(least_ms(stage.work, stage.longest_task_ms, slots),
                                     least_ms(stage.work, stage.longest_task_ms, mean_slots(query)))
                                   .value_or(1);
  }
  return running_ms(query) * (ratio(changed, listed).value_or(mean_slots(query) / slots) - 1);
}

std::string cluster_size(const RunProfile& run) {
  const std::string cores = format_count(run.executor_cores, "core");
  return run.executors == 1
             ? cores
             : fmt::format("{} of {}", format_count(run.executors, "executor"), cores);
}

std::optional<CandidateCause> slots_cause(const QueryPair& pair) {
  if (pair.before.slot_ms == 0 || pair.after.slot_ms == 0) return std::nullopt;
  const double before = mean_slots(pair.before);
  const double after = mean_slots(pair.after);
  if (!differ(before, after, kLeastGrowth)) return std::nullopt;
  const double forward = added_with_slots(pair.before, after);
  const double backward = -added_with_slots(pair.after, before);
  // Of the two estimates the smaller is the one that owes nothing to other changes.
  const auto [likely, most] = std::minmax(
      {forward, backward}, [](double a, double b) { return std::abs(a) < std::abs(b); });
  CandidateCause candidate = {{Reason::kClusterSize}, "",     "",
                              Proof::kSeen,           likely, kMostOverrun * most};
  if (cluster_size(pair.old_run) != cluster_size(pair.new_run)) {
    candidate.change =
        "The cluster went " + from_to(cluster_size(pair.old_run), cluster_size(pair.new_run));
  } else if (pair.old_run.task_cpus != pair.new_run.task_cpus) {
    candidate.key = {Reason::kTaskCpus};
    candidate.change = "spark.task.cpus went " + from_to(std::to_string(pair.old_run.task_cpus),
                                                         std::to_string(pair.new_run.task_cpus));
  } else {
    candidate.change = after < before ? "Executors were added later or removed sooner"
                                      : "Executors were added sooner or removed later";
    candidate.key = {Reason::kExecutorTiming};
    candidate.proof = Proof::kChanged;
  }
  const auto count = [](double slots) {
    return slots < 100 ? fmt::format("{:.3g}", slots) : format_count(std::round(slots));
  };
  candidate.effect = "the number of task slots went " + from_to(count(before), count(after));
  return candidate;
}

std::optional<CandidateCause> failure_cause(const QueryPair& pair) {
  const double before = pair.before.work.failed_ms;
  const double after = pair.after.work.failed_ms;
  if (!differ(before, after, 2)) return std::nullopt;
  CandidateCause candidate = {
      {Reason::kFailedTasks},
      after > before ? "More tasks failed and ran again" : "Fewer tasks failed and ran again",
      "the time in failed attempts went " + times_from_to(before, after),
      Proof::kSeen,
      (after - before) / mean_slots(pair.after),
      2 * (after - before)};
  if (pair.old_run.executors_lost != pair.new_run.executors_lost) {
    candidate.key = {Reason::kLostExecutors};
    candidate.change =
        "The number of lost executors went " + from_to(format_count(pair.old_run.executors_lost),
                                                       format_count(pair.new_run.executors_lost));
  }
  return candidate;
}

std::optional<CandidateCause> repeats_cause(const QueryPair& pair) {
  const double before = pair.before.repeats;
  const double after = pair.after.repeats;
  if (before == 0 || after == 0 || !differ(before, after, kLeastGrowth)) return std::nullopt;
  const double each = std::min(pair.before.wall_ms / before, pair.after.wall_ms / after);
  return CandidateCause{{Reason::kRepeats, pair.after.label},
                        fmt::format("\"{}\" ran {} instead of {}", pair.after.label,
                                    format_count(after, "time"), format_count(before)),
                        "",
                        Proof::kSeen,
                        each * (after - before),
                        kMostOverrun * each * (after - before)};
}

/// The reads of one table in both runs.
struct TableReads {
  const TableProfile* before;
  const TableProfile* after;
};

bool changes_rows_read(plandiff::ChangeKind kind) {
  using enum plandiff::ChangeKind;
  return std::ranges::count(
             std::array{kFilterWidened, kFilterNarrowed, kPartitionFilterLost,
                        kPartitionFilterGained, kDynamicPruningLost, kDynamicPruningGained,
                        kPushedFilterLost, kPushedFilterGained, kFilterUnconfirmed, kScanRepeated,
                        kScanRemoved},
             kind) > 0;
}

/// Leaves out those whose filters or scans changed: they read something else for that reason.
std::vector<TableReads> comparable_reads(const QueryPair& pair) {
  const plandiff::TableRenames renamed =
      plandiff::common_table_names(pair.before.shape, pair.after.shape).before;
  Names changed;
  for (const plandiff::Change& change :
       plandiff::compare_shapes(pair.before.shape, pair.after.shape)) {
    if (changes_rows_read(change.kind)) changed = unite(changed, change.tables);
  }
  std::vector<TableReads> reads;
  for (const TableProfile& before : pair.before.tables) {
    const std::string& name = renamed.table(before.name);
    const auto after = std::ranges::lower_bound(pair.after.tables, name, {}, &TableProfile::name);
    if (after != pair.after.tables.end() && after->name == name && !has(changed, name))
      reads.push_back({&before, &*after});
  }
  return reads;
}

/// A change of plan or settings can change the rows that a scan counts, but not its files' bytes.
double growth_of(TableReads read, bool same_work) {
  const std::optional<double> rows = ratio(read.after->rows, read.before->rows);
  const std::optional<double> bytes = ratio(read.after->bytes, read.before->bytes);
  if (!rows || read.after->rows == 0) return bytes.value_or(1);
  if (!bytes || same_work) return *rows;
  return std::clamp(*rows, std::min(1.0, *bytes), std::max(1.0, *bytes));
}

CandidateCause scaled_cause(const QueryPair& pair, double growth, CauseKey key,
                            std::string change) {
  // From the run with less data, whose pace the extra data has not spoiled.
  const double likely = growth > 1 ? running_ms(pair.before) * (growth - 1)
                                   : running_ms(pair.after) * (1 - 1 / growth);
  return {std::move(key), std::move(change), "", Proof::kSeen, likely, kMostOverrun * likely};
}

std::string rows_went(double before, double after) {
  return from_to(format_count(before), format_count(after, "row"));
}

double size_of(TableReads read) {
  return read.before->rows > 0 ? read.before->rows : read.before->bytes / 100.0;
}

std::optional<CandidateCause> table_volume_cause(const QueryPair& pair,
                                                 const std::vector<TableReads>& reads,
                                                 bool same_work) {
  double weight = 0;
  double added = 0;
  std::pair<double, const TableReads*> largest_change = {0, nullptr};
  for (const TableReads& read : reads) {
    const double size = size_of(read);
    const double more = size * (growth_of(read, same_work) - 1);
    weight += size;
    added += more;
    if (std::abs(more) > largest_change.first) largest_change = {std::abs(more), &read};
  }
  if (largest_change.second != nullptr && differ(weight, weight + added, kLeastGrowth)) {
    const TableProfile& before = *largest_change.second->before;
    const TableProfile& after = *largest_change.second->after;
    const std::string bytes = from_to(format_bytes(before.bytes), format_bytes(after.bytes));
    const std::string rows = rows_went(before.rows, after.rows) +
                             (before.bytes == after.bytes ? "" : " (" + bytes + ")");
    return scaled_cause(pair, std::max(1e-6, 1 + added / weight),
                        {Reason::kTableVolume, after.name},
                        fmt::format("The data read from {} went {}", after.name,
                                    before.rows == after.rows ? bytes : rows));
  }
  return std::nullopt;
}

/// Growth that no table shows: in a job without SQL, or after a join that now matches more rows.
std::optional<CandidateCause> task_volume_cause(const QueryPair& pair,
                                                const std::vector<TableReads>& reads) {
  double weight = 0;
  for (const TableReads& read : reads) weight += size_of(read);
  for (const auto& [rows, what] :
       {std::pair(&Work::input_rows, "input"), std::pair(&Work::shuffle_rows, "shuffle")}) {
    const double before =
        ratio(pair.before.work.*rows, std::max<double>(1, pair.before.repeats)).value_or(0);
    const double after =
        ratio(pair.after.work.*rows, std::max<double>(1, pair.after.repeats)).value_or(0);
    // Partial aggregates shuffle a few rows for each task, however much data there is.
    const bool matters = std::max(before, after) * 20 >= weight && std::min(before, after) > 0;
    if (!matters || !differ(before, after, weight > 0 ? 1.5 : kLeastGrowth)) continue;
    return scaled_cause(
        pair, after / before,
        {rows == &Work::input_rows ? Reason::kInputVolume : Reason::kShuffleVolume,
         pair.after.label},
        fmt::format("The {} of \"{}\" went {}", what, pair.after.label, rows_went(before, after)));
  }
  return std::nullopt;
}

std::optional<CandidateCause> layout_cause(const QueryPair& pair,
                                           const std::vector<TableReads>& reads) {
  // What opening one file costs a task, on a local disk and on an object store.
  constexpr double kLikelyFileMs = 5;
  constexpr double kMostFileMs = 200;
  const double delta = pair.delta_ms();
  if (pair.after.name == kFileListing &&
      differ(pair.before.work.tasks, pair.after.work.tasks, kLeastGrowth)) {
    return CandidateCause{
        {Reason::kListedPaths},
        "The number of paths that Spark lists went " +
            from_to(format_count(pair.before.work.tasks), format_count(pair.after.work.tasks)),
        "",
        Proof::kSeen,
        delta,
        delta};
  }
  std::optional<CandidateCause> worst;
  for (const TableReads& read : reads) {
    const TableProfile& before = *read.before;
    const TableProfile& after = *read.after;
    if (before.format != after.format) {
      return CandidateCause{
          {Reason::kFileFormat, after.name},
          fmt::format("The format of {} went {}", after.name, from_to(before.format, after.format)),
          "",
          Proof::kSeen,
          delta,
          delta};
    }
    const double expected = before.files * growth_of(read, false);
    if (before.files == 0 || after.files == 0 || !differ(before.files, after.files, 1.5) ||
        !differ(expected, after.files, 1.5))
      continue;
    const double more = (after.files - expected) * pair.after.repeats / mean_slots(pair.after);
    if (worst && std::abs(worst->likely_ms) >= std::abs(more * kLikelyFileMs)) continue;
    worst = {{Reason::kFileCount, after.name},
             fmt::format("The data read from {} went {}", after.name,
                         from_to(format_count(before.files), format_count(after.files, "file"))),
             "",
             Proof::kSeen,
             more * kLikelyFileMs,
             more * kMostFileMs};
  }
  return worst;
}

std::optional<CandidateCause> skew_cause(const QueryPair& pair) {
  const auto share = [](const StageProfile& stage) {
    return ratio(stage.largest_task_rows, stage.work.input_rows + stage.work.shuffle_rows)
        .value_or(0);
  };
  std::optional<CandidateCause> worst;
  for (const auto& [before, after] : pair.stages) {
    const double added = after->longest_task_ms - before->longest_task_ms;
    if (share(*before) == 0 || share(*after) == 0 || !differ(share(*before), share(*after), 1.5))
      continue;
    if ((share(*after) > share(*before)) != (added > 0) ||
        (worst && std::abs(worst->likely_ms) >= std::abs(added)))
      continue;
    worst = {{Reason::kSkew, pair.after.label},
             fmt::format("In \"{}\", {}, the largest task's share of the rows went {}",
                         pair.after.label, after->label,
                         from_to(format_share(share(*before)), format_share(share(*after)))),
             "",
             Proof::kSeen,
             added,
             kMostOverrun * added};
  }
  return worst;
}

}  // namespace

bool differ(double before, double after, double factor) {
  return before != after && std::max(before, after) >= factor * std::min(before, after);
}

std::string from_to(const std::string& before, const std::string& after) {
  return fmt::format("from {} to {}", before, after);
}

std::string times_from_to(double before_ms, double after_ms) {
  return from_to(format_duration(before_ms, after_ms), format_duration(after_ms, before_ms));
}

std::vector<CandidateCause> estimated_causes(const QueryPair& pair) {
  const std::optional<CandidateCause> open = residual_cause(pair);
  const bool same_work = !open || open->proof != Proof::kSeen;
  const std::vector<TableReads> reads = comparable_reads(pair);
  const std::optional<CandidateCause> slots = slots_cause(pair);
  const std::optional<CandidateCause> layout = layout_cause(pair, reads);
  std::optional<CandidateCause> volume = table_volume_cause(pair, reads, same_work);
  // Each task of a partial aggregate shuffles rows, so more files or slots shuffle more.
  if (!volume && same_work && !layout && !slots) volume = task_volume_cause(pair, reads);
  // Each of the others moves the share of the largest task too.
  const bool evenly = !same_work || slots || volume || layout;
  std::vector<CandidateCause> candidates;
  for (const std::optional<CandidateCause>& candidate :
       {slots, volume, layout, evenly ? std::nullopt : skew_cause(pair), repeats_cause(pair),
        same_work ? failure_cause(pair) : std::nullopt}) {
    if (candidate) candidates.push_back(*candidate);
  }
  return candidates;
}

}  // namespace afterglow::history
