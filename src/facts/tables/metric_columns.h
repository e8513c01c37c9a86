#pragma once

#include <optional>
#include <string_view>

#include "tables/table_of.h"

namespace afterglow::facts {

/// Adds Spark's task metrics under the History Server's names. `kMetrics(row)` points to them, or
/// is null.
template <auto kMetrics, class Builder>
Builder& add_metric_columns(Builder& table) {
  using M = model::TaskMetrics;
  const auto add = [&]<auto kField>(std::string_view name, std::string_view doc) {
    table.column(name, doc, [](const typename Builder::Row& row) {
      const M* metrics = kMetrics(row);
      return metrics != nullptr ? std::optional(metrics->*kField) : std::nullopt;
    });
  };
#define AFTERGLOW_METRIC(field, name, doc) (add.template operator()<&M::field>(name, doc))
  AFTERGLOW_METRIC(run_ms, "executor_run_time", "Executor run time, in milliseconds.");
  AFTERGLOW_METRIC(cpu_ns, "executor_cpu_time",
                   "CPU time of the JVM's task thread, in nanoseconds.");
  AFTERGLOW_METRIC(deserialize_ms, "executor_deserialize_time",
                   "Task deserialization time, in milliseconds.");
  AFTERGLOW_METRIC(gc_ms, "jvm_gc_time",
                   "GC time, in milliseconds. Tasks that run together each report the same pause.");
  AFTERGLOW_METRIC(result_bytes, "result_size", "Bytes sent to the driver.");
  AFTERGLOW_METRIC(input_bytes, "input_bytes", "Bytes read from sources and caches.");
  AFTERGLOW_METRIC(input_records, "input_records",
                   "Rows read from sources; for a cached DataFrame, batches.");
  AFTERGLOW_METRIC(output_bytes, "output_bytes", "Bytes written to sinks.");
  AFTERGLOW_METRIC(output_records, "output_records", "Rows written to sinks.");
  AFTERGLOW_METRIC(shuffle_read_bytes, "shuffle_read_bytes",
                   "Compressed bytes read from shuffles, local and remote.");
  AFTERGLOW_METRIC(shuffle_remote_bytes, "shuffle_remote_bytes_read",
                   "The part of `shuffle_read_bytes` that came from other executors.");
  AFTERGLOW_METRIC(shuffle_read_records, "shuffle_read_records", "Rows read from shuffles.");
  AFTERGLOW_METRIC(fetch_wait_ms, "shuffle_fetch_wait_time",
                   "Time spent waiting for shuffle blocks, in milliseconds.");
  AFTERGLOW_METRIC(shuffle_write_bytes, "shuffle_write_bytes",
                   "Compressed bytes written to a shuffle.");
  AFTERGLOW_METRIC(shuffle_write_records, "shuffle_write_records", "Rows written to a shuffle.");
  AFTERGLOW_METRIC(shuffle_write_ns, "shuffle_write_time", "Shuffle write time, in nanoseconds.");
  AFTERGLOW_METRIC(memory_spilled_bytes, "memory_bytes_spilled",
                   "The size of the spilled data in memory.");
  AFTERGLOW_METRIC(disk_spilled_bytes, "disk_bytes_spilled",
                   "The size of the spilled data on disk.");
  AFTERGLOW_METRIC(peak_execution_memory, "peak_execution_memory",
                   "Peak execution memory in bytes; for a stage, summed over its tasks.");
#undef AFTERGLOW_METRIC
  return table;
}

}  // namespace afterglow::facts
