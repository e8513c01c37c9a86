#include "layout.h"

#include <algorithm>
#include <cmath>

#include "afterglow/base/text.h"
#include "afterglow/facts/links.h"
#include "afterglow/facts/scans.h"
#include "afterglow/facts/task_source.h"
#include "assumptions.h"
#include "executor_set.h"

namespace afterglow::sim {
namespace {

constexpr double kMostTasks = 1'000'000;

/// What sets the number of a stage's tasks.
struct Layout {
  enum class Source : std::uint8_t { kCode, kShuffle, kFiles };

  Source source = Source::kCode;
  double bytes = 0;
  double partitions = 0;  ///< Of the shuffle, before any were merged.
  double files = 0;
  bool has_row_groups = false;
  bool splittable = false;
};

Layout find_layout(const facts::Facts& facts, const model::Stage& stage) {
  const model::Job* job = facts.run().find_job(stage.job_id.value_or(-1));
  // A stream's checkpoint fixes its partitions.
  if (stage.attempt > 0 || (job != nullptr && job->streaming_batch_id)) return {};
  const auto adds_up_tasks = [](const model::Rdd& rdd) {
    return rdd.name == "UnionRDD" || rdd.name == "CartesianRDD";
  };
  if (std::ranges::any_of(stage.rdds, adds_up_tasks)) return {};
  const facts::TaskSource source = facts::task_source(facts, stage);
  if (source.sized_by == "setting" && source.input &&
      stage.declared_tasks <= source.input->partitions) {
    return {Layout::Source::kShuffle, static_cast<double>(stage.totals.metrics.shuffle_read_bytes),
            static_cast<double>(source.input->partitions.value_or(0))};
  }
  const facts::ScanFacts* scan = source.sized_by == "files" ? file_scan_of(facts, stage) : nullptr;
  if (scan == nullptr || scan->bytes.value_or(0) <= 0 || scan->selected_buckets) return {};
  const bool columnar = scan->format == "parquet" || scan->format == "orc";
  return {.source = Layout::Source::kFiles,
          .bytes = static_cast<double>(*scan->bytes),
          .files = static_cast<double>(*scan->files),
          .has_row_groups = columnar,
          .splittable = columnar || stage.declared_tasks > *scan->files};
}

class Layouts {
 public:
  explicit Layouts(const facts::Facts& facts) : facts_(&facts), known_(facts.run().stages.size()) {}

  const Layout& of(const model::Stage& stage) const {
    return known_.get(facts_->run().index_of(stage), [&] { return find_layout(*facts_, stage); });
  }

 private:
  const facts::Facts* facts_;
  LazyItems<Layout> known_;
};

bool coalesces(const Overlay& settings) {
  return settings.flag("spark.sql.adaptive.enabled") &&
         settings.flag("spark.sql.adaptive.coalescePartitions.enabled");
}

double shuffle_partitions(const Overlay& settings) {
  const auto initial = settings.number("spark.sql.adaptive.coalescePartitions.initialPartitionNum");
  const auto plain = settings.number("spark.sql.shuffle.partitions");
  return std::max(1.0, (initial && coalesces(settings) ? initial : plain).value_or(1));
}

/// As CoalesceShufflePartitions, for partitions of one size.
double shuffle_tasks(const Layout& layout, const Overlay& settings, double parallelism) {
  const double partitions = shuffle_partitions(settings);
  if (!coalesces(settings)) return partitions;
  const auto least_bytes =
      settings.number("spark.sql.adaptive.coalescePartitions.minPartitionSize");
  // Releases without that setting always keep the default parallelism.
  if (least_bytes && !settings.flag("spark.sql.adaptive.coalescePartitions.parallelismFirst"))
    parallelism = 1;
  parallelism =
      std::max(1.0, settings.number("spark.sql.adaptive.coalescePartitions.minPartitionNum")
                        .value_or(parallelism));
  const double advisory =
      settings.number("spark.sql.adaptive.advisoryPartitionSizeInBytes").value_or(0);
  const double target =
      std::max(least_bytes.value_or(0), std::min(advisory, layout.bytes / parallelism));
  const double merged =
      std::max(1.0, std::floor(target * partitions / layout.bytes - assumed::kCoalescingSlack));
  const double tasks = partitions / merged;
  const bool remainder_is_small = (tasks - std::floor(tasks)) * target < least_bytes.value_or(0);
  return std::max(1.0, remainder_is_small ? std::floor(tasks) : std::ceil(tasks));
}

/// As FilePartition.maxSplitBytes.
double split_bytes(const Layout& layout, const Overlay& settings, double parallelism) {
  const double open = settings.number("spark.sql.files.openCostInBytes").value_or(0);
  const double least_tasks =
      settings.number("spark.sql.files.minPartitionNum")
          .value_or(settings.number("spark.sql.leafNodeDefaultParallelism").value_or(parallelism));
  const double even = (layout.bytes + layout.files * open) / std::max(1.0, least_tasks);
  return std::max(1.0, std::min(settings.number("spark.sql.files.maxPartitionBytes").value_or(even),
                                std::max(open, even)));
}

/// As FilePartition.getFilePartitions, for files of one size.
double file_tasks(const Layout& layout, const Overlay& settings, double split) {
  const double open = settings.number("spark.sql.files.openCostInBytes").value_or(0);
  const double size = layout.bytes / layout.files;
  const double whole = layout.splittable ? std::floor(size / split) : 0;
  const double rest = size - whole * split;
  const auto tasks_for = [&](double pieces, double bytes, double most) {
    return std::ceil(pieces / (1 + std::max(0.0, std::floor((most - bytes) / (bytes + open)))));
  };
  const double tasks = whole * layout.files + (rest > 0 ? tasks_for(layout.files, rest, split) : 0);
  const double most_tasks = settings.number("spark.sql.files.maxPartitionNum").value_or(tasks);
  if (tasks <= most_tasks || most_tasks < 1) return tasks;
  // Spark packs the same pieces once more, into larger tasks.
  const double pieces = layout.files * (whole + (rest > 0 ? 1 : 0));
  return tasks_for(pieces, layout.bytes / pieces,
                   std::ceil((layout.bytes + pieces * open) / most_tasks));
}

}  // namespace

const facts::ScanFacts* file_scan_of(const facts::Facts& facts, const model::Stage& stage) {
  const model::Execution* execution = facts.run().find_execution(stage.sql_id);
  if (execution == nullptr) return nullptr;
  for (const model::Operator* op : facts.get<facts::Links>().operators_of(stage)) {
    const facts::ScanFacts* scan = facts.get<facts::Scans>().find(*execution, *op);
    if (scan != nullptr && scan->files > 0) return scan;
  }
  return nullptr;
}

std::optional<double> Overlay::number(std::string_view key) const {
  const auto found = changed_->find(key);
  return found == changed_->end() ? logged_.number(key) : model::parse_setting(key, found->second);
}

bool Overlay::flag(std::string_view key) const {
  const auto found = changed_->find(key);
  return found == changed_->end() ? logged_.flag(key) : lowercase(trim(found->second)) == "true";
}

std::optional<int> tasks_under(const facts::Facts& facts, const model::Stage& stage,
                               const model::Properties& conf, int cores, DataScale scale) {
  const Layout& layout = facts.get<Layouts>().of(stage);
  if (layout.source == Layout::Source::kCode) return std::nullopt;
  const model::Settings settings(facts.run(), facts.run().find_execution(stage.sql_id));
  const model::Properties none;
  const Overlay before(settings, none);
  const Overlay after(settings, conf);
  const LoggedExecutors& executor_set = facts.get<LoggedExecutors>();
  const std::optional<double> pinned = settings.number("spark.default.parallelism");
  const double old_cores =
      std::max(1.0, pinned.value_or(executor_set.executors * executor_set.cores));
  const double new_cores = std::max(1.0, pinned.value_or(cores));

  Layout grown = layout;
  grown.bytes *= scale.bytes;
  grown.files = std::max(1.0, std::round(layout.files * scale.files));

  double old_tasks = 0;
  double new_tasks = 0;
  if (layout.source == Layout::Source::kShuffle) {
    if (layout.partitions != shuffle_partitions(before)) return std::nullopt;
    old_tasks = shuffle_tasks(layout, before, old_cores);
    new_tasks = shuffle_tasks(grown, after, new_cores);
  } else {
    const double old_split = split_bytes(layout, before, old_cores);
    const double new_split = split_bytes(grown, after, new_cores);
    old_tasks = file_tasks(layout, before, old_split);
    new_tasks = file_tasks(grown, after, new_split);
    if (layout.has_row_groups) {
      // A split that is smaller than a row group only adds empty tasks.
      const double useful = std::max(grown.files, std::ceil(grown.bytes / assumed::kRowGroupBytes));
      new_tasks = std::min(new_tasks, std::max(old_tasks, useful));
    }
  }
  if (new_tasks == old_tasks) return std::nullopt;
  // Uneven partitions and files make Spark's count differ from the formula's; that carries over.
  const double bias = stage.declared_tasks / old_tasks;
  const bool exact =
      layout.source == Layout::Source::kShuffle && new_tasks == shuffle_partitions(after);
  if (!exact && (bias < assumed::kLeastTaskCountRatio || bias > assumed::kMostTaskCountRatio))
    return std::nullopt;
  const double most =
      layout.source == Layout::Source::kShuffle ? shuffle_partitions(after) : kMostTasks;
  const double scaled =
      new_tasks > old_tasks
          ? std::min(new_tasks * bias, new_tasks + stage.declared_tasks - old_tasks)
          : new_tasks * bias;
  const int tasks =
      std::clamp(std::round(exact ? new_tasks : scaled), 1.0, std::min(most, kMostTasks));
  return tasks == stage.declared_tasks ? std::nullopt : std::optional(tasks);
}

}  // namespace afterglow::sim
