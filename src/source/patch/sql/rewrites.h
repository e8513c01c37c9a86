#pragma once

#include "patch/edit.h"

// The patches that rewrite a SQL query. Each throws Refusal, also for DataFrame code.

namespace afterglow::source {

Edits edit_early_filter_in_sql(const Target& target);

Edits edit_aggregate_first(const Target& target);
Edits edit_pre_aggregate(const Target& target);
Edits edit_join_after_totals(const Target& target);
Edits edit_deduplicate(const Target& target);
Edits edit_self_join(const Target& target);
Edits edit_join_to_window(const Target& target);
Edits edit_window_to_group(const Target& target);
Edits edit_window_to_join(const Target& target);

Edits edit_merged_scans(const Target& target);
Edits edit_compute_once(const Target& target);
/// `node` gives the rows that several queries share.
Edits edit_view_cache(const Target& target, int node);

Edits edit_remove_join(const Target& target);
Edits edit_not_in(const Target& target);
Edits edit_range_join(const Target& target);
Edits edit_null_keys(const Target& target);
Edits edit_salted_join(const Target& target);

}  // namespace afterglow::source
