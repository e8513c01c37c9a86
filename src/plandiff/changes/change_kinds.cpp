#include <algorithm>
#include <array>

#include "afterglow/plandiff/change.h"

namespace afterglow::plandiff {

std::string_view to_string(Direction direction) {
  constexpr std::array<std::string_view, 3> kNames = {"regression", "improvement", "neutral"};
  return kNames[static_cast<std::size_t>(direction)];
}

std::string_view to_string(Excuse excuse) {
  constexpr std::array<std::string_view, 4> kNames = {"", "unsure", "new-work", "trade-off"};
  return kNames[static_cast<std::size_t>(excuse)];
}

std::span<const KindInfo> change_kinds() {
  using enum Direction;
  static const std::vector<KindInfo> kinds = {
      {"partition-filter-lost", kRegression, "A scan lost a partition filter"},
      {"filter-widened", kRegression, "A filter selects a much wider range"},
      {"unpruned-scan-added", kRegression, "A new scan reads every partition"},
      {"dynamic-pruning-lost", kRegression, "A scan lost dynamic partition pruning"},
      {"nested-loop-join-added", kRegression, "A join compares every pair of rows"},
      {"null-aware-join-added", kRegression, "NOT IN forces a broadcast"},
      {"rdd-round-trip-added", kRegression, "A table is now read through an RDD or the driver"},
      {"single-partition-window", kRegression, "A window runs in one partition"},
      {"single-partition-write", kRegression, "A write runs in one partition"},
      {"write-distribution-changed", kRegression, "The shuffle before a table's write changed"},
      {"broadcast-join-lost", kRegression, "A broadcast join became a shuffle join"},
      {"bucketed-join-lost", kRegression, "A join no longer uses buckets"},
      {"scan-repeated", kRegression, "A table is read more often"},
      {"pushed-filter-lost", kRegression, "A filter is no longer pushed to the source"},
      {"python-udf-added", kRegression, "There is a new Python UDF"},
      {"exchange-added", kRegression, "There is a new shuffle"},
      {"read-schema-widened", kRegression, "A scan reads more columns"},
      {"partition-filter-gained", kImprovement, "A scan gained a partition filter"},
      {"filter-narrowed", kImprovement, "A filter selects a much narrower range"},
      {"dynamic-pruning-gained", kImprovement, "A scan gained dynamic partition pruning"},
      {"nested-loop-join-removed", kImprovement, "A nested-loop join is gone"},
      {"null-aware-join-removed", kImprovement, "A NOT IN is gone"},
      {"single-partition-removed", kImprovement, "A window or write runs in parallel again"},
      {"write-distribution-gained", kImprovement, "A table's rows are grouped before the write"},
      {"broadcast-join-gained", kImprovement, "A shuffle join became a broadcast join"},
      {"bucketed-join-gained", kImprovement, "A join uses buckets"},
      {"scan-removed", kImprovement, "A table is read less often, or not at all"},
      {"pushed-filter-gained", kImprovement, "A filter is pushed to the source"},
      {"python-udf-removed", kImprovement, "A row-at-a-time Python UDF is gone"},
      {"exchange-removed", kImprovement, "A shuffle is gone"},
      {"read-schema-narrowed", kImprovement, "A scan reads fewer columns"},
      {"table-added", kNeutral, "A query reads another table"},
      {"filter-unconfirmed", kNeutral, "Spark truncated a scan's text, so a filter cannot be seen"},
  };
  return kinds;
}

const KindInfo& info(ChangeKind kind) { return change_kinds()[static_cast<std::size_t>(kind)]; }

}  // namespace afterglow::plandiff
