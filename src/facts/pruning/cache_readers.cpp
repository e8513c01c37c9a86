// What the readers of each cached DataFrame take from it.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "afterglow/base/statistics.h"
#include "afterglow/base/text.h"
#include "afterglow/facts/links.h"
#include "afterglow/plan/relation.h"
#include "plans/conditions.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

/// Its site is the top of the cached plan, in the query that filled the cache.
struct CacheUse : Site {
  std::vector<std::string> readers;  ///< "sql_id:operator_id"
  bool unfiltered = false;           ///< Some reader takes every row.
  bool all_columns = false;          ///< Some reader's list of columns is cut.
  std::map<std::string, std::optional<std::int64_t>> filters;  ///< With the rows that each kept.
  std::set<std::string> columns;
};

const model::Operator* cached_plan_of(const Query& query, const model::Operator& scan) {
  // A second read in one query points to the plan that the first one holds.
  if (scan.reuses) return &query.below(query.at(*scan.reuses), {});
  return scan.subqueries.empty() ? nullptr : &query.below(query.at(scan.subqueries[0]), {});
}

/// A cached plan keeps its expression ids from one query to the next.
std::string cache_identity(const Query& query, const model::Operator& top) {
  const model::Operator* leaf = &top;
  while (const model::Operator* input = query.input(*leaf)) leaf = input;
  return top.text.substr(0, top.text.find(", [plan_id=")) + leaf->text;
}

void add_cache_reader(const Query& query, const model::Operator& op, CacheUse& use) {
  const plan::CacheScan& scan = *query.cache_scan(op);
  use.readers.push_back(fmt::format("{}:{}", query.execution().id, op.id));
  use.all_columns = use.all_columns || scan.truncated;
  for (const std::string& column : scan.columns) use.columns.insert(plan::display(column));
  const model::Operator* consumer = query.consumer(op);
  const plan::Filter* filter = consumer != nullptr ? query.filter(*consumer) : nullptr;
  std::vector<const plan::Expression*> terms;
  // A sample that is drawn before the cache as well would be drawn twice.
  if (filter != nullptr && !plan::is_nondeterministic(consumer->text)) {
    for (const std::string& term : filter->conjuncts) {
      if (!plan::is_implied(term) && !contains(term, "ubquery"))
        terms.push_back(&query.expression(term));
    }
  }
  use.unfiltered = use.unfiltered || terms.empty();
  if (terms.empty()) return;
  std::optional<std::int64_t>& kept = use.filters[readable(terms)];
  kept = std::max(kept, query.rows(*consumer));
}

std::vector<CacheUse> cache_use_rows(const Facts& facts) {
  std::vector<CacheUse> rows;
  std::map<std::string, std::size_t> known;
  for (const Query& query : facts.get<Queries>().all) {
    for (const model::Operator* op : query.all(plan::Kind::kCacheScan)) {
      const model::Operator* top = cached_plan_of(query, *op);
      if (top == nullptr) continue;
      const auto [entry, added] = known.emplace(cache_identity(query, *top), rows.size());
      if (added) rows.push_back({site_of(facts, query, *top)});
      CacheUse& use = rows[entry->second];
      if (!use.query->rows(*use.op) && query.rows(*top)) {
        static_cast<Site&>(use) = site_of(facts, query, *top);
      }
      add_cache_reader(query, *op, use);
    }
  }
  return rows;
}

std::optional<std::size_t> cached_column_count(const CacheUse& use) {
  using enum plan::Kind;
  const model::Operator& top =
      use.query->below(*use.op, {kFilter, kSort, kShuffle, kShuffleRead, kCoalesce});
  const std::string_view list = std::string_view(top.text).substr(0, top.text.find(" more field"));
  const std::size_t unlisted = list.size() < top.text.size()
                                   ? parse_integer(list.substr(list.rfind(' ') + 1)).value_or(0)
                                   : 0;
  if (const auto* project = use.query->project(top)) return project->expressions.size() + unlisted;
  if (const auto* scan = use.query->scan(top)) return scan->output.size() + unlisted;
  return std::nullopt;
}

std::optional<double> wanted_row_share(const CacheUse& use) {
  if (use.unfiltered) return 1;
  const std::optional<std::int64_t> cached = use.query->rows(*use.op);
  if (!cached) return std::nullopt;
  double kept = 0;
  for (const auto& filter : use.filters) kept += filter.second.value_or(0);
  return std::min(1.0, ratio(kept, *cached).value_or(1));
}

std::string any_reader_filter(const CacheUse& use) {
  if (use.unfiltered) return "";
  std::vector<std::string> filters;
  for (const auto& filter : use.filters) {
    filters.push_back(use.filters.size() > 1 ? "(" + filter.first + ")" : filter.first);
  }
  return join(filters, " OR ");
}

/// Whether the cache holds a table as it was read, so that a filter would reach the files.
bool caches_bare_scan(const CacheUse& use) {
  using enum plan::Kind;
  return use.query->kind(use.query->below(*use.op, {kFilter, kProject})) == kScan;
}

}  // namespace

Table cache_readers_table() {
  using R = CacheUse;
  return site_table<cache_use_rows>(
             "cache_readers",
             "Each cached DataFrame, and the rows and columns that queries read from it.")
      .column("source", "The tables that feed it.",
              [](const R& r) { return sources_label(*r.query, *r.op); })
      .column<caches_bare_scan>("bare_scan", "1 if it holds a table with no join or aggregate.")
      .column("readers", "The number of operators that read it, in all queries.",
              [](const R& r) { return r.readers.size(); })
      .column("reader_ids", "Each of those operators, as `sql_id:operator_id`.",
              [](const R& r) { return join(r.readers, ","); })
      .column("cached_rows", "The number of cached rows.",
              [](const R& r) { return r.query->rows(*r.op); })
      .column<any_reader_filter>("filter",
                                 "A filter for the rows that any reader needs, as text for people "
                                 "(it may not be valid SQL); NULL if all rows are needed.")
      .column<wanted_row_share>("row_share",
                                "The largest share of the cached rows that the readers can need.")
      .column<cached_column_count>("cached_columns", "How many columns it holds.")
      .column(
          "used_columns", "The number of columns that are read.",
          [](const R& r) { return r.all_columns ? std::nullopt : std::optional(r.columns.size()); })
      .column("columns", "The names of the columns that are read.", [](const R& r) {
        return r.all_columns ? "" : join({r.columns.begin(), r.columns.end()}, ", ");
      });
}

}  // namespace afterglow::facts
