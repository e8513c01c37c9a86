#pragma once

#include "rewrite.h"

// Each builds one kind of action, and returns false if it does not apply. action_kinds.cpp says
// what each does and takes.

namespace afterglow::fix {

// filters.cpp
bool add_partition_filter(Rewrite& rewrite);
bool replace_filter(Rewrite& rewrite);
bool filter_by_join_keys(Rewrite& rewrite);

// early_filter.cpp
bool filter_by_join(Rewrite& rewrite);

// keyless_joins.cpp
bool bin_range_join(Rewrite& rewrite);
bool split_or_join(Rewrite& rewrite);
bool use_anti_join(Rewrite& rewrite);

// hot_keys.cpp
bool salt_join(Rewrite& rewrite);
bool bypass_null_keys(Rewrite& rewrite);

// aggregates.cpp
bool pre_aggregate(Rewrite& rewrite);
bool deduplicate(Rewrite& rewrite);
bool group_self_join(Rewrite& rewrite);

// windows.cpp
bool window_to_join(Rewrite& rewrite);
bool window_to_group(Rewrite& rewrite);
bool join_to_window(Rewrite& rewrite);

// rollup.cpp
bool aggregate_first(Rewrite& rewrite);

// merge_scans.cpp
bool merge_scans(Rewrite& rewrite);

// placement.cpp
bool hint(Rewrite& rewrite);
bool repartition(Rewrite& rewrite);
bool remove_shuffle(Rewrite& rewrite);
bool remove_join(Rewrite& rewrite);

// pipeline.cpp
bool remove_distinct(Rewrite& rewrite);
bool read_back(Rewrite& rewrite);
bool give_schema(Rewrite& rewrite);
bool split_jdbc_read(Rewrite& rewrite);

// storage.cpp
bool persist(Rewrite& rewrite);
bool unpersist(Rewrite& rewrite);
bool checkpoint(Rewrite& rewrite);
bool narrow_cache(Rewrite& rewrite);
bool copy_table(Rewrite& rewrite);

// tables.cpp
bool maintain_table(Rewrite& rewrite);
bool rebuild_table(Rewrite& rewrite);
bool bound_merge(Rewrite& rewrite);
bool append_once(Rewrite& rewrite);

}  // namespace afterglow::fix
