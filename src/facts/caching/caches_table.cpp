#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/facts/caches.h"
#include "afterglow/facts/links.h"
#include "afterglow/facts/names.h"
#include "afterglow/plan/expression.h"
#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

std::optional<std::int64_t> cache_bytes(const Cache& cache) {
  if (!cache.memory_bytes) return std::nullopt;
  return *cache.memory_bytes + cache.disk_bytes.value_or(0);
}

}  // namespace

std::string cache_label(const Cache& cache) {
  constexpr std::string_view kTablePrefix = "In-memory table ";
  const model::Rdd& rdd = *cache.rdd;
  if (rdd.name.starts_with(kTablePrefix)) return "table " + rdd.name.substr(kTablePrefix.size());
  if (!cache.dataframe) {
    if (!rdd.name.empty() && !rdd.name.ends_with("RDD")) return "RDD " + shorten(rdd.name, 60);
    const std::string code = user_code_in(rdd.call_site, "");
    return code.empty() ? "RDD " + std::to_string(rdd.id) : "the RDD made at " + code;
  }
  for (std::string_view line : split(rdd.name, '\n')) {
    if (line.starts_with("AdaptiveSparkPlan") || contains(line, "== ")) continue;
    line.remove_prefix(std::min(line.find_first_not_of("+- *()0123456789"), line.size()));
    return "DataFrame `" + shorten(plan::display(line), 50) + "`";
  }
  return "a DataFrame";
}

Table caches_table() {
  using R = Cache;
  return TableOf<rows_of<Caches>>(
             "caches",
             "Each cached RDD or DataFrame that a stage used. Sizes come from block updates if the "
             "log has them, and otherwise from what later stages read from the cache.")
      .column("rdd_id", "Spark's id of the RDD.", [](const R& r) { return r.rdd->id; })
      .column<cache_label>("label",
                           "The cache's name, the line that created it, or its top operator.")
      .column("cache_fingerprint", "A hash that is the same for this cache in each run of the job.",
              [](const Facts& f, const R& r) { return f.get<Names>().fingerprint(*r.builders[0]); })
      .column<&R::dataframe>(
          "dataframe", "1 for a DataFrame or a table, which Spark caches as compressed columns.")
      .column("storage_level", "The storage level: `MEMORY_ONLY`, `MEMORY_AND_DISK_SER_2`...",
              [](const R& r) { return level_name(r.rdd->level); })
      .column("uses_memory", "1 if the level keeps blocks in memory.",
              [](const R& r) { return r.rdd->level.memory; })
      .column("uses_disk", "1 if the level may keep blocks on disk.",
              [](const R& r) { return r.rdd->level.disk; })
      .column("deserialized", "1 if the level keeps rows as Java objects.",
              [](const R& r) { return r.rdd->level.deserialized; })
      .column("replication", "The number of copies of each block.",
              [](const R& r) { return r.rdd->level.replication; })
      .column("partitions", "The number of partitions of the RDD.",
              [](const R& r) { return r.rdd->partitions; })
      .column<&R::built_partitions>("built_partitions",
                                    "The number of partitions that were computed at least once.")
      .column<&R::cached_partitions>("cached_partitions",
                                     "The most partitions that were cached at one time.")
      .column<cache_bytes>("bytes",
                           "The size of the cached partitions; NULL if the log does not show it.")
      .column<&R::memory_bytes>(
          "memory_bytes", "The size in memory. Without block updates, this is an upper limit.")
      .column<&R::disk_bytes>("disk_bytes",
                              "The size on disk. Without block updates, this is a lower limit.")
      .column<&R::blocks_logged>("blocks_logged", "1 if the sizes come from block updates.")
      .column("build_stage_id", "The last of the stages that built it.",
              [](const R& r) { return r.builders.back()->id; })
      .column("build_stage_ids", "All the stages that built it: `3,4`.",
              [](const R& r) { return ids_of(r.builders); })
      .column("read_stage_ids", "The stages that read it after it was built.",
              [](const R& r) { return ids_of(r.readers); })
      .column("reads", "The number of stages in `read_stage_ids`.",
              [](const R& r) { return r.readers.size(); })
      .column<&R::uses>("uses",
                        "The number of stages that used its rows for more than filling the cache.")
      .column("build_ms", "The run time of the tasks that built it.",
              [](const R& r) { return run_ms_of(r.builders); })
      .column<&R::missed_tasks>(
          "missed_tasks",
          "The number of tasks that had to compute a partition again because it was not cached.")
      .column<&R::missed_ms>(
          "missed_ms", "The extra time of those tasks, compared with a task that found its block.")
      .column<&R::missed_stage_ids>("missed_stage_ids", "The stages of those tasks.")
      .column<&R::built>("built_time", "When it was built.")
      .column<&R::last_used>("last_used_time", "When the last stage that used it ended.")
      .column<&R::released>("released_time", "When it was unpersisted, if it was.");
}

}  // namespace afterglow::facts
