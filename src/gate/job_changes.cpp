#include "job_changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "afterglow/base/text.h"
#include "afterglow/base/units.h"

namespace afterglow::gate {
namespace {

using plandiff::Excuse;

/// The steps of a query, apart from those that only fill a cache.
struct CacheUse {
  Names read;    ///< The tables that each run of the query reads.
  Names cached;  ///< Those that it has from a cache.
  bool shuffles_or_joins = false;

  explicit CacheUse(const plandiff::Shape& shape) {
    std::optional<int> cache_depth;
    for (const plandiff::Step& step : shape) {
      if (cache_depth && step.depth <= *cache_depth) cache_depth.reset();
      if (const auto* scan = step.as<plandiff::ScanStep>()) {
        Names& tables = cache_depth ? cached : read;
        tables = unite(tables, {scan->table});
      }
      if (cache_depth) continue;
      if (const auto* other = step.as<plandiff::OtherStep>();
          other != nullptr && other->name == "Cache")
        cache_depth = step.depth;
      const auto* shuffle = step.as<plandiff::ShuffleStep>();
      shuffles_or_joins |= step.as<plandiff::JoinStep>() != nullptr ||
                           (shuffle != nullptr && shuffle->partitioning != "single");
    }
  }
};

Names tested_columns(const plandiff::Shape& shape) {
  Names tests;
  for (const plandiff::Step& step : shape) {
    if (const auto* scan = step.as<plandiff::ScanStep>())
      tests = unite(tests, unite(scan->pushed_filters, scan->late_filters));
  }
  return tests;
}

constexpr std::string_view kActionFix =
    "Remove the action, or cache the data first. To log a count, use observe(), which needs no job "
    "of its own.";

/// With all of a job in view, a cache has no other readers, and a checkpoint would be a query.
void settle_unsure(const std::vector<QueryResult*>& job) {
  const bool may_checkpoint = std::ranges::any_of(job, [](const QueryResult* query) {
    return query->after != nullptr &&
           (query->after->named || contains(query->after->name, "heckpoint"));
  });
  for (QueryResult* query : job) {
    for (Judged& judged : query->changes) {
      if (judged.change.depends_on_job &&
          !(may_checkpoint && judged.change.is(plandiff::ChangeKind::kRddRoundTripAdded)))
        judged.change.excuse_as(Excuse::kNone, "");
    }
  }
}

void add_lost_caches(const std::vector<QueryResult*>& job) {
  std::map<std::string, std::vector<QueryResult*>> readers;
  for (QueryResult* query : job) {
    if (query->before == nullptr || query->after == nullptr || query->after->by_test()) continue;
    const CacheUse now(query->after->shape);
    for (const std::string& table :
         intersect(CacheUse(query->before->shape).cached, subtract(now.read, now.cached))) {
      const std::int64_t runs =
          std::min({query->before->repeats, query->after->repeats, std::int64_t{1000}});
      readers[table].insert(readers[table].end(), runs, query);
    }
  }
  std::map<QueryResult*, std::pair<Names, std::size_t>> lost;
  for (const auto& [table, queries] : readers) {
    if (queries.size() < 2) continue;
    lost[queries.front()].first.push_back(table);
    lost[queries.front()].second = queries.size();
  }
  for (const auto& [query, cache] : lost) {
    query->changes.push_back(
        {{{.tables = cache.first,
           .message = fmt::format("Data from {} is no longer cached, so {} each compute it again",
                                  spoken(cache.first), format_count(cache.second, "query")),
           .fix = "Cache the shared DataFrame again, and unpersist it only after its last use."},
          RunChange::kCacheLost}});
  }
}

/// A new count() or show() of data that the job already computed.
void add_new_counts(const std::vector<QueryResult*>& job) {
  std::int64_t more_counts = 0;
  Names tables;
  Names tests;
  for (const QueryResult* query : job) {
    if (query->before != nullptr) {
      tables = unite(tables, plandiff::tables_of(query->before->shape));
      tests = unite(tests, tested_columns(query->before->shape));
    }
    if ((query->before == nullptr) != (query->after == nullptr) &&
        only_counts_or_shows(query->query()) && !query->query().by_test())
      more_counts += query->before == nullptr ? 1 : -1;
  }
  for (QueryResult* query : job) {
    if (more_counts <= 0 || query->before != nullptr || !only_counts_or_shows(*query->after) ||
        query->after->by_test())
      continue;
    const CacheUse use(query->after->shape);
    const Names again = intersect(use.read, tables);
    if (again.empty()) continue;
    Change change = {{.tables = again,
                      .message = fmt::format(
                          "A new action reads {} again, only to count or show rows", spoken(again)),
                      .fix = std::string(kActionFix)},
                     RunChange::kActionAdded};
    if (!use.shuffles_or_joins ||
        !std::ranges::includes(tests, tested_columns(query->after->shape)))
      change.excuse_as(Excuse::kUnsure, "This is fine if the job needs this check.");
    query->changes.push_back({std::move(change)});
  }
}

void add_repeats(const std::vector<QueryResult*>& job) {
  std::map<const Query*, std::int64_t> earlier_runs;
  for (const QueryResult* query : job) {
    if (query->before != nullptr && query->after != nullptr)
      earlier_runs[query->after] += query->before->repeats;
  }
  for (QueryResult* query : job) {
    const auto runs = earlier_runs.extract(query->after);
    if (runs.empty()) continue;
    const Query& after = *query->after;
    const CacheUse use(after.shape);
    if (after.repeats <= runs.mapped() || use.read.empty() || after.streaming || after.by_test())
      continue;
    Change change = {
        {.tables = use.read,
         .message = fmt::format("This query, which reads {}, now runs {} instead of {}",
                                spoken(use.read), format_count(after.repeats, "time"),
                                runs.mapped() == 1 ? "once" : format_count(runs.mapped())),
         .fix = only_counts_or_shows(after)
                    ? std::string(kActionFix)
                    : "Do the work in one query in place of a loop, or cache what the runs share."},
        RunChange::kActionAdded};
    // A test has the same data every time, and a real run does not.
    if (after.origin == history::Origin::kLog)
      change.excuse_as(Excuse::kUnsure, "This is fine if the data decides how often it runs.");
    query->changes.push_back({std::move(change)});
  }
}

}  // namespace

bool only_counts_or_shows(const Query& query) {
  if (!query.has_plan() || query.shape.front().as<plandiff::WriteStep>() != nullptr) return false;
  const auto* totals = query.shape.front().as<plandiff::AggregateStep>();
  if (totals != nullptr && totals->keys.empty() && subtract(totals->metrics, {"count()"}).empty())
    return true;
  const std::string_view name =
      std::string_view(query.name)
          .substr(query.name.starts_with(query.job + ": ") ? query.job.size() + 2 : 0);
  return !query.named &&
         has({"count", "first", "head", "isEmpty", "show", "showString", "tail", "take"},
             name.substr(0, name.find(' ')));
}

void add_job_changes(std::vector<QueryResult>& queries) {
  // A job goes by its newer name, so that a renamed test keeps its queries together.
  std::map<std::string, std::string> new_names;
  for (const QueryResult& query : queries) {
    if (query.before != nullptr && query.after != nullptr)
      new_names.emplace(query.before->job, query.after->job);
  }
  std::map<std::string, std::vector<QueryResult*>> jobs;
  for (QueryResult& query : queries) {
    if (query.query().has_plan())
      jobs[query.after != nullptr ? query.after->job : new_names[query.before->job]].push_back(
          &query);
  }
  for (const auto& [name, job] : jobs) {
    if (name.empty()) continue;
    settle_unsure(job);
    add_lost_caches(job);
    add_new_counts(job);
    add_repeats(job);
  }
}

}  // namespace afterglow::gate
