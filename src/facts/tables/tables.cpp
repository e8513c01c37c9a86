#include <fmt/ranges.h>

#include "tables/table_of.h"

namespace afterglow::facts {

// The run. Each table is defined in the file of its name.
Table application_table();
Table conf_table();
Table executors_table();
Table jobs_table();
Table parts_table();
Table stages_table();
Table tasks_table();
Table executions_table();
Table stage_operators_table();
Table operator_times_table();

// Plans.
Table operators_table();
Table operator_metrics_table();
Table scans_table();
Table joins_table();
Table join_keys_table();
Table exchanges_table();
Table conjuncts_table();
Table missed_partitions_table();
Table unpushed_filters_table();
Table pushed_scans_table();
Table unpruned_joins_table();
Table cache_readers_table();
Table whole_row_reads_table();
Table small_join_sides_table();
Table loop_joins_table();
Table join_explosions_table();
Table repeated_scans_table();
Table redundant_shuffles_table();
Table late_aggregations_table();
Table late_filters_table();
Table self_joins_table();
Table running_joins_table();
Table window_totals_table();
Table repeated_keys_table();
Table distinct_counts_table();
Table sorted_joins_table();
Table rollups_table();
Table wide_groups_table();
Table repeated_subqueries_table();
Table rewrite_cuts_table();
Table unused_joins_table();
Table join_key_casts_table();
Table python_udfs_table();
Table rdd_steps_table();

// Skew and memory.
Table stage_tails_table();
Table skews_table();
Table skewed_joins_table();
Table skewed_groups_table();
Table any_skews_table();
Table any_skewed_joins_table();
Table any_skewed_groups_table();
Table stage_spills_table();
Table stage_gc_table();
Table jvm_table();
Table writes_table();

// Table formats.
Table commits_table();
Table table_reads_table();

// The cluster and partitioning.
Table stage_slots_table();
Table cluster_use_table();
Table slow_hosts_table();

// Failures, the driver, caching and streaming.
Table failures_table();
Table caches_table();
Table repeated_work_table();
Table actions_table();
Table driver_gaps_table();
Table loops_table();
Table streams_table();
Table recomputed_writes_table();
Table side_actions_table();
Table inferred_reads_table();
Table distincts_table();
Table totals_loops_table();

const std::vector<Table>& all_tables() {
  static const std::vector<Table> tables = {
      // The run.
      application_table(),
      conf_table(),
      executors_table(),
      jobs_table(),
      parts_table(),
      stages_table(),
      tasks_table(),
      executions_table(),
      stage_operators_table(),
      operator_times_table(),

      // Plans.
      operators_table(),
      operator_metrics_table(),
      scans_table(),
      joins_table(),
      join_keys_table(),
      exchanges_table(),
      conjuncts_table(),
      missed_partitions_table(),
      unpushed_filters_table(),
      pushed_scans_table(),
      unpruned_joins_table(),
      cache_readers_table(),
      whole_row_reads_table(),
      small_join_sides_table(),
      loop_joins_table(),
      join_explosions_table(),
      repeated_scans_table(),
      redundant_shuffles_table(),
      late_aggregations_table(),
      late_filters_table(),
      self_joins_table(),
      running_joins_table(),
      window_totals_table(),
      repeated_keys_table(),
      distinct_counts_table(),
      sorted_joins_table(),
      rollups_table(),
      wide_groups_table(),
      repeated_subqueries_table(),
      rewrite_cuts_table(),
      unused_joins_table(),
      join_key_casts_table(),
      python_udfs_table(),
      rdd_steps_table(),

      // Skew and memory.
      stage_tails_table(),
      skews_table(),
      skewed_joins_table(),
      skewed_groups_table(),
      any_skews_table(),
      any_skewed_joins_table(),
      any_skewed_groups_table(),
      stage_spills_table(),
      stage_gc_table(),
      jvm_table(),
      writes_table(),

      // Table formats.
      commits_table(),
      table_reads_table(),

      // The cluster and partitioning.
      stage_slots_table(),
      cluster_use_table(),
      slow_hosts_table(),

      // Failures, the driver, caching and streaming.
      failures_table(),
      caches_table(),
      repeated_work_table(),
      actions_table(),
      driver_gaps_table(),
      loops_table(),
      streams_table(),
      recomputed_writes_table(),
      side_actions_table(),
      inferred_reads_table(),
      distincts_table(),
      totals_loops_table(),
  };
  return tables;
}

std::string_view sql_type(ColumnType type) {
  return type == ColumnType::kInteger ? "INTEGER" : type == ColumnType::kReal ? "REAL" : "TEXT";
}

std::string id_list(const std::vector<int>& ids) { return fmt::format("{}", fmt::join(ids, ",")); }

}  // namespace afterglow::facts
