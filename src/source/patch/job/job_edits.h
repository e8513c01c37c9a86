#pragma once

#include <optional>
#include <set>
#include <vector>

#include "afterglow/analysis/diagnosis.h"
#include "patch/job/code.h"

// Edits that are about the job and not about one query: what several actions share, what is only
// logged, and code outside SQL. Each finds its own places, and throws Refusal.

namespace afterglow::source {

struct JobTarget {
  Matcher& matcher;
  const analysis::Finding& finding;
  const fix::Action& action;
  Omissions& omissions;

  const Flow& flow() const { return matcher.flow(); }
  const model::Run& run() const { return matcher.facts().run(); }
  /// Empty if the action has no such argument.
  std::string_view argument(std::string_view name) const { return argument_of(action, name); }
  /// The actions that may have run an execution.
  const std::vector<QueryMatch>& matches(std::int64_t sql_id) const;
  /// The one that ran the finding's query.
  const QueryMatch& own_match() const;
  /// The Python and Scala files that hold a part of some query or job of the run.
  std::set<int> files_that_ran() const;
  /// The statement of a call site such as "map at Job.scala:31", and the token of that method.
  std::pair<Code, int> call_at(std::string_view call_site) const;
};

/// Nothing if the action is for an editor of one query.
std::optional<Edits> edit_job(const JobTarget& target);

/// Refuses to keep rows for work that an accepted fix already removes.
void require_work_remains(const model::Run& run, const analysis::Finding& finding,
                          const fix::Action& action,
                          const std::vector<const analysis::Finding*>& removing_actions);
/// Whether the fix removes whole actions, or their first stages.
bool removes_actions(const fix::Action& action);

// logging_edits.cpp
Edits edit_remove_logging(const JobTarget& target);
/// The statements that only log a count, with those that compute it for them.
std::vector<Range> logging_statements(const Code& code, bool with_shows);

// cache_edits.cpp
/// Nothing unless several actions share a DataFrame that the code holds in a variable.
std::optional<Edits> edit_shared_cache(const JobTarget& target);
/// Where the code uses the rows of a foreachBatch, in order; none unless there is one such stream.
std::vector<int> uses_of_batch(const Flow& flow);
Edits edit_remove_cache(const JobTarget& target);

// read_back_edits.cpp
Edits edit_read_back(const JobTarget& target);

// schema_edits.cpp
Edits edit_schema(const JobTarget& target);

// python_edits.cpp
Edits edit_use_built_ins(const JobTarget& target);

// loop_edits.cpp
Edits edit_loop_totals(const JobTarget& target);

// rdd_edits.cpp
Edits edit_group_by_key(const JobTarget& target);
Edits edit_rdd_join(const JobTarget& target);

// jdbc_edits.cpp
Edits edit_jdbc_read(const JobTarget& target);

// distinct_edits.cpp
Edits edit_remove_distinct(const JobTarget& target);

}  // namespace afterglow::source
