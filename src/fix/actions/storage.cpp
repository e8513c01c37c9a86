// Keeps rows, in a cache or in a new table, so that they are not computed or parsed again.

#include <fmt/format.h>

#include <algorithm>

#include "actions/actions.h"
#include "afterglow/base/text.h"
#include "afterglow/plan/conditions.h"

namespace afterglow::fix {
namespace {

using model::Operator;
using plan::Term;

/// What the readers of a cache take from it.
struct CacheReads {
  std::vector<Term> filters;  ///< One for each reader that has one.
  bool some_take_all_rows = false;
  std::vector<std::string> columns;
  bool columns_known = true;
};

/// A reader may see the cached columns under ids of its own, so they are matched by name.
void add_reader(const plan::TypedPlan& plan, const Operator& reader, const Rows& cached,
                CacheReads& reads) {
  const auto named = [&](const plan::Attribute& column) -> std::optional<Term> {
    if (!cached.columns) return cached.scope(column);
    const auto found = std::ranges::find(*cached.columns, column.name, &Term::name);
    return found != cached.columns->end() ? std::optional(*found) : std::nullopt;
  };
  const std::vector<plan::Attribute>* output = plan.output(reader);
  reads.columns_known &= output != nullptr;
  for (const plan::Attribute& column :
       output != nullptr ? *output : std::vector<plan::Attribute>()) {
    reads.columns_known &= named(column).has_value();
    if (std::ranges::find(reads.columns, column.name) == reads.columns.end()) {
      reads.columns.push_back(column.name);
    }
  }
  // The readers keep their filters, so a conjunct that is not understood can be left out.
  std::vector<Term> conjuncts;
  const Operator* consumer = plan.consumer(reader);
  const plan::Filter* filter = consumer != nullptr ? plan.filter(*consumer) : nullptr;
  if (filter != nullptr && !plan::is_nondeterministic(consumer->text)) {
    for (const std::string& text : filter->conjuncts) {
      std::optional<Term> term = plan::resolve(plan.expression(text), named);
      if (term && !plan::is_implied(text) && !term->can_fail())
        conjuncts.push_back(std::move(*term));
    }
  }
  reads.some_take_all_rows |= conjuncts.empty();
  if (!conjuncts.empty() &&
      std::ranges::find(reads.filters, all_of(conjuncts)) == reads.filters.end()) {
    reads.filters.push_back(all_of(conjuncts));
  }
}

std::optional<CacheReads> read_readers(const Rewrite& rewrite, const Rows& cached) {
  CacheReads reads;
  for (const std::string& item : rewrite.list("readers")) {
    const std::vector<std::string_view> ids = split(item, ':');
    const plan::TypedPlan* plan =
        rewrite.context().plan_of(parse_integer(ids.front()).value_or(-1));
    const std::int64_t id = parse_integer(ids.back()).value_or(-1);
    if (plan == nullptr || id < 0 || id >= std::ssize(plan->plan().operators)) return std::nullopt;
    const Operator& reader = plan->at(static_cast<int>(id));
    if (plan->cache_scan(reader) == nullptr) return std::nullopt;
    add_reader(*plan, reader, cached, reads);
  }
  return reads;
}

/// The sentence that makes the user's own reader the source, since a plan shows none of its
/// options.
std::string own_read_of(const plan::Scan& scan, const std::string& name) {
  constexpr std::size_t kMostListed = 4;
  const std::size_t paths = scan.paths.value_or(scan.locations.size());
  const bool listed = paths == scan.locations.size() && paths <= kMostListed && paths > 0;
  const std::string what = !scan.table.empty() ? scan.table
                           : listed            ? join(scan.locations, " and ")
                                               : fmt::format("all {} paths", paths);
  return fmt::format(
      "{} stands for your own read of {}, with its options and schema, before any filter.", name,
      what);
}

/// A plan leaves out the columns that its query does not use, but storing the rows computes them.
void require_no_error_in_any_column(Rewrite& rewrite) {
  if (rewrite.context().ansi == false || rewrite.action().script.rdd) return;
  rewrite.require(
      "In ANSI mode, no column raises an error on any row: the new code computes every column.");
}

}  // namespace

bool persist(Rewrite& rewrite) {
  constexpr std::string_view kLevels =
      " DISK_ONLY MEMORY_ONLY MEMORY_ONLY_SER MEMORY_AND_DISK MEMORY_AND_DISK_SER ";
  const std::string level(rewrite.text("level"));
  if (!level.empty() && !contains(kLevels, " " + level + " ")) return false;
  const Operator* op = rewrite.op();
  if (op != nullptr && !rewrite.action().script.rdd) {
    const bool read = rewrite.plan().scan(*op) != nullptr;
    rewrite.add(
        Persist{read ? rewrite.table(*op)
                     : rewrite.subtree(*op, "the rows to cache, where they are first defined"),
                level});
  } else {
    rewrite.add(Persist{rewrite.unplanned(rewrite.text("of")), level, rewrite.flag("batch")});
  }
  if (level.empty() && (op == nullptr || rewrite.plan().scan(*op) == nullptr)) {
    require_no_error_in_any_column(rewrite);
  }
  if (!level.empty()) rewrite.comment("Replace its current cache() or persist() with this.");
  return true;
}

bool unpersist(Rewrite& rewrite) {
  rewrite.add(Unpersist{rewrite.unplanned(rewrite.text("of"))});
  return true;
}

bool checkpoint(Rewrite& rewrite) {
  require_no_error_in_any_column(rewrite);
  rewrite.add(Checkpoint{rewrite.unplanned(rewrite.text("of"))});
  return true;
}

bool narrow_cache(Rewrite& rewrite) {
  const Operator* top = rewrite.op();
  if (top == nullptr || !rewrite.context().plan_of) return false;
  const Rows cached = rewrite.rows_of(*top, "the rows that are cached now");
  const std::optional<CacheReads> reads = read_readers(rewrite, cached);
  if (!reads) return false;
  Select narrowed{{cached.name}};
  if (rewrite.flag("rows")) {
    if (reads->some_take_all_rows || reads->filters.empty()) return false;
    narrowed.where = rewrite.sql(any_of(reads->filters));
  }
  if (rewrite.flag("columns") && reads->columns_known) {
    // In the cache's own order, for a reader that goes by position.
    std::vector<std::string> names;
    for (const Term& column : cached.columns.value_or(std::vector<Term>())) {
      if (std::ranges::find(reads->columns, column.name) != reads->columns.end())
        names.push_back(column.name);
    }
    for (const std::string& name : cached.columns ? names : reads->columns) {
      narrowed.columns.push_back({identifier(name)});
    }
  }
  if (narrowed.where.empty() && narrowed.columns.empty()) return false;
  const std::string name = rewrite.define("narrowed", {narrowed});
  rewrite.add(Persist{name});
  rewrite.comment(fmt::format(
      "Use `{}` instead of the current cache. The queries that read it keep their filters.", name));
  rewrite.require("Nothing else uses this cache: only the queries of this run were seen.");
  rewrite.action().replaces = top->id;
  return true;
}

bool copy_table(Rewrite& rewrite) {
  const Operator* op = rewrite.op();
  const plan::Scan* scan = op != nullptr ? rewrite.plan().scan(*op) : nullptr;
  // A table format has its own commands, and a copy would lose its log.
  if (scan == nullptr || scan->format == "jdbc" || scan->format == "kafka" ||
      (!scan->table_format.empty() && scan->table_format != "hive") ||
      !scan->partitioned.has_value()) {
    return false;
  }
  const auto names_files = [](const Operator& any) {
    return contains(any.text, "input_file_") || contains(any.text, "_metadata") ||
           contains(any.text, "file_path#");
  };
  if (std::ranges::any_of(rewrite.plan().plan().operators, names_files)) return false;

  const std::string suffix(rewrite.text("suffix"));
  // Parquet needs none of the reader's options, and keeps its types.
  CopyTable copy{.relation = rewrite.table(*op),
                 .format = scan->format == "orc" ? "orc" : "parquet",
                 .files = rewrite.count("files"),
                 .buckets = rewrite.count("buckets"),
                 .partition_by = scan->partition_columns,
                 .sort_by = rewrite.list("sort_by")};
  const auto is_column = [&](const std::string& name) {
    return std::ranges::find(scan->output, name, &plan::Attribute::name) != scan->output.end();
  };
  if (!std::ranges::all_of(copy.sort_by, is_column) || (copy.buckets > 0 && copy.sort_by.empty())) {
    return false;
  }
  if (!rewrite.text("partitions_kept").empty()) {
    const auto kept =
        std::min<std::size_t>(rewrite.count("partitions_kept"), copy.partition_by.size());
    copy.sort_by.insert(copy.sort_by.begin(), copy.partition_by.begin() + kept,
                        copy.partition_by.end());
    if (kept > 0 && kept < copy.partition_by.size()) {
      rewrite.require(
          "No step selects the table's columns by position: their order changes, because partition "
          "columns come last.");
    }
    copy.partition_by.resize(kept);
  }
  if (copy.buckets > 0 && std::ranges::any_of(copy.sort_by, [&](const std::string& name) {
        return scan->is_partition_column(name);
      })) {
    return false;
  }
  copy.table = table_identifier((scan->table.empty() ? copy.relation : scan->table) + suffix);
  if (scan->table.empty() && copy.buckets == 0 && !scan->truncated.path && !scan->path.empty()) {
    copy.path = scan->path + suffix;
  }
  // To take the schema from the old read would list the old files on every run.
  if (!copy.path.empty() && !copy.partition_by.empty()) {
    rewrite.require(
        "If your read has a schema, the new read gets the same one: without it, Spark infers the "
        "types of the partition columns from the folder names.");
  }
  rewrite.comment(own_read_of(*scan, copy.relation));
  rewrite.require(fmt::format(
      "The copy is made again whenever {} changes{}.", scan->name,
      copy.path.empty() ? "" : ", and lies outside every path and pattern that a job reads"));
  if (scan->format == "csv" || scan->format == "json") {
    rewrite.require(
        "The files have no malformed line, which Spark notices only in the columns that "
        "a query reads.");
  }
  rewrite.add(std::move(copy));
  rewrite.action().moves_rows = true;
  return true;
}

}  // namespace afterglow::fix
