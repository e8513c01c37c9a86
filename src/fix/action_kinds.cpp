#include <algorithm>
#include <array>

#include "actions/actions.h"

namespace afterglow::fix {
namespace {

constexpr std::array<std::string_view, kLanguages> kLanguageNames = {"pyspark", "scala", "sql"};

struct Catalog {
  std::vector<ActionKind> kinds;
  std::vector<bool (*)(Rewrite&)> builders;

  void add(bool (*build)(Rewrite&), ActionKind kind) {
    kinds.push_back(std::move(kind));
    builders.push_back(build);
  }
};

bool needs_no_code(Rewrite& /*rewrite*/) { return true; }

bool compute_once(Rewrite& rewrite) {
  rewrite.action().moves_rows = true;
  return true;
}

/// The oracle has no table formats: testdata/lake runs these.
void add_table_actions(Catalog& tables) {
  tables.add(
      maintain_table,
      {"maintain_table",
       "Runs the format's own command on the Delta, Iceberg or Hudi table of `operator`. `task` "
       "is `compact`, `sort` or `cluster` by `columns`, `apply_deletes`, `compact_log`, "
       "`distribute_writes`, or `merge_on_read` for an `operation`. `file_mebibytes` sizes the "
       "new files.",
       {"operator", "task"},
       {"columns", "operation", "file_mebibytes"}});
  tables.add(rebuild_table, {"rebuild_table",
                             "Copies the Delta table of `operator` to a new one of `files` files, "
                             "without its last partition column.",
                             {"operator", "files"}});
  tables.add(bound_merge,
             {"bound_merge",
              "Limits a MERGE to the values of the partition `columns` that its source "
              "has. `operator` is the scan of its target, and `alias` the target's name.",
              {"operator", "columns"},
              {"alias"}});
  tables.add(append_once,
             {"append_once",
              "Makes one commit of the appends, such as `operator`, that a loop makes.",
              {"operator"}});
}

Catalog make_catalog() {
  Catalog all;
  all.add(needs_no_code,
          {"set_conf", "Sets the fix's `conf`. A fix that has only `conf` gets this action."});
  all.add(hint, {"hint",
                 "Puts a join hint on `operator`, an input of a join. `strategy` is `broadcast`, "
                 "`merge` or `shuffle_hash`. `instead_of` is the input whose hint is removed.",
                 {"operator", "strategy"},
                 {"instead_of"},
                 true});
  all.add(add_partition_filter,
          {"add_partition_filter",
           "Filters the scan `operator` on its partition columns. `cause` and `column` are the "
           "`cause` and `culprit` of `missed_partitions`.",
           {"operator", "cause", "partition_columns"},
           {"column"}});
  all.add(replace_filter, {"replace_filter",
                           "Rewrites the filter on `column` of the scan `operator` so that no "
                           "function wraps the column, so that the source can use it.",
                           {"operator", "column"}});
  all.add(filter_by_join_keys, {"filter_by_join_keys",
                                "Filters the scan `operator` by the keys of the other side of "
                                "`join`, in a form that prunes partitions.",
                                {"operator", "join"}});
  all.add(filter_by_join, {"filter_by_join",
                           "Drops the rows of the scan `operator` that a later `join` would drop, "
                           "with a semi join on a broadcast of its other side, or of the `source` "
                           "of that side's keys. For several filters, each is a list.",
                           {"operator", "join"},
                           {"source"}});
  all.add(bin_range_join,
          {"bin_range_join", "Gives the range join `operator` a key, by bins.", {"operator"}});
  all.add(split_or_join, {"split_or_join",
                          "Makes one join of each branch of the OR in the join `operator`.",
                          {"operator"}});
  all.add(use_anti_join,
          {"use_anti_join", "Turns the NOT IN join `operator` into an anti join.", {"operator"}});
  all.add(salt_join, {"salt_join",
                      "Spreads the `keys` most common keys of `side` (`left` or `right`) of the "
                      "join `operator` over `pieces` tasks.",
                      {"operator", "side", "pieces", "keys"}});
  all.add(bypass_null_keys, {"bypass_null_keys",
                             "Keeps the rows of `side` that have a NULL key out of the outer join "
                             "`operator`.",
                             {"operator", "side"}});
  all.add(pre_aggregate, {"pre_aggregate",
                          "Aggregates `side` before the join `operator`, instead of after it.",
                          {"operator", "side"}});
  all.add(aggregate_first,
          {"aggregate_first",
           "Takes the totals by all keys before the ROLLUP or CUBE whose first aggregate is "
           "`operator`.",
           {"operator"}});
  all.add(needs_no_code,
          {"join_after_totals",
           "Takes the totals of each aggregate in `operator` by the key of its table in `tables`, "
           "and joins that table afterwards. Both are lists.",
           {"operator", "tables"}});
  all.add(compute_once,
          {"compute_once",
           "Makes all uses share each WITH query whose top is in the list `operator`. "
           "`filters_differ` is true if the uses keep different rows.",
           {"operator", "filters_differ"}});
  all.add(deduplicate, {"deduplicate",
                        "Makes `side` of the join `operator` distinct, where a later step discards "
                        "repeats anyway.",
                        {"operator", "side"}});
  all.add(group_self_join, {"group_self_join",
                            "Replaces the self-join `operator`, which looks for keys with two "
                            "different values, with an aggregate.",
                            {"operator"}});
  all.add(window_to_join, {"window_to_join",
                           "Computes the totals of the window `operator` with an aggregate, and "
                           "joins them back.",
                           {"operator"}});
  all.add(window_to_group, {"window_to_group",
                            "Replaces the window `operator` with an aggregate, where a distinct "
                            "keeps one row of each of its partitions.",
                            {"operator"}});
  all.add(join_to_window, {"join_to_window",
                           "Replaces the self-join `operator`, which pairs each row with earlier "
                           "or later ones for its totals, with a window.",
                           {"operator"}});
  all.add(needs_no_code, {"count_by_sets",
                          "Writes each COUNT(DISTINCT) of the aggregate `operator` as the size of "
                          "a collect_set.",
                          {"operator"}});
  all.add(merge_scans,
          {"merge_scans",
           "Serves several `branches` with one scan: aggregates by the same keys, or all "
           "inputs of one union.",
           {"branches"}});
  all.add(repartition,
          {"repartition",
           "Repartitions the rows of `operator`; if that is a shuffle or a coalesce, in its place. "
           "`keys_of` is a shuffle or a write whose keys to use, and `salt` adds a key with that "
           "many values. `method` is `repartition`, `coalesce` or `rebalance`. Without `operator`, "
           "`of` describes the DataFrame, or the RDD if `rdd` is true.",
           {},
           {"operator", "partitions", "keys_of", "salt", "method", "of", "rdd"}});
  all.add(remove_shuffle, {"remove_shuffle",
                           "Deletes the repartition or sort that made the shuffle `operator`.",
                           {"operator"}});
  all.add(remove_join, {"remove_join",
                        "Deletes the outer join `operator`, none of whose columns is used.",
                        {"operator"}});
  all.add(persist, {"persist",
                    "Caches the rows of `operator`, or the DataFrame or RDD that `of` describes. "
                    "`level` is a StorageLevel. `site` is the call that made the RDD, and `batch` "
                    "is true for the rows of a `foreachBatch` function.",
                    {},
                    {"operator", "level", "of", "rdd", "site", "batch"}});
  all.add(unpersist, {"unpersist", "Releases the cache that `of` describes.", {}, {"of", "rdd"}});
  all.add(needs_no_code, {"remove_cache", "Deletes a call of `cache` or `persist`."});
  all.add(checkpoint,
          {"checkpoint",
           "Shortens the plan of the DataFrame that `of` describes, with localCheckpoint.",
           {},
           {"of", "rdd"}});
  all.add(narrow_cache, {"narrow_cache",
                         "Caches only what the `readers` (`sql_id:operator_id`, with commas) take "
                         "of the cached plan `operator`: their `rows`, their `columns`, or both.",
                         {"operator", "readers"},
                         {"rows", "columns"}});
  all.add(copy_table,
          {"copy_table",
           "Writes the table of the scan `operator` once, with `suffix` after its name, and reads "
           "that: as `files` files, sorted by `sort_by`, or in `buckets` by those columns. "
           "`partitions_kept` is how many of its partition columns stay folders; by default, all.",
           {"operator", "suffix"},
           {"files", "sort_by", "buckets", "partitions_kept"}});
  all.add(remove_distinct,
          {"remove_distinct",
           "Deletes the distinct or dropDuplicates that ends in the aggregate `operator`, or makes "
           "its UNION a UNION ALL.",
           {"operator"}});
  all.add(needs_no_code, {"remove_logging",
                          "Deletes the statements that only log a count, and with `shows` those "
                          "that show rows.",
                          {},
                          {"shows"}});
  all.add(needs_no_code, {"use_built_ins",
                          "Writes the Python `functions`, with commas, with built-in functions.",
                          {"functions"}});
  all.add(needs_no_code,
          {"merge_totals",
           "Takes the totals of all iterations of the loop at the call `site` in one query.",
           {"site"}});
  all.add(
      needs_no_code,
      {"combine_by_key", "Turns the groupByKey at the call `site` into a reduceByKey.", {"site"}});
  all.add(needs_no_code, {"broadcast_rdd",
                          "Turns the RDD join at the call `site` into a look-up in a broadcast of "
                          "its argument.",
                          {"site"}});
  all.add(read_back, {"read_back",
                      "Reads what the write `operator` stored, in place of computing it again for "
                      "the executions `readers`.",
                      {"operator"},
                      {"readers"}});
  all.add(split_jdbc_read, {"split_jdbc_read",
                            "Reads the JDBC scan `operator` over `partitions` connections, by the "
                            "table's own numeric id.",
                            {"operator", "partitions"}});
  all.add(give_schema, {"give_schema",
                        "Gives the readers of CSV or JSON the types that the `scans` "
                        "(`sql_id:operator_id`, with commas) show.",
                        {"scans"}});
  add_table_actions(all);
  return all;
}

const Catalog& catalog() {
  static const Catalog all = make_catalog();
  return all;
}

}  // namespace

std::string_view to_string(Language language) {
  return kLanguageNames.at(static_cast<std::size_t>(language));
}

std::optional<Language> parse_language(std::string_view name) {
  const auto* found = std::ranges::find(kLanguageNames, name);
  if (found == kLanguageNames.end()) return std::nullopt;
  return static_cast<Language>(found - kLanguageNames.begin());
}

std::string_view to_string(Safety safety) {
  constexpr std::array<std::string_view, 3> kNames = {"safe", "conditional", "sketch"};
  return kNames.at(static_cast<std::size_t>(safety));
}

std::span<const ActionKind> action_kinds() { return catalog().kinds; }

const ActionKind* find_action_kind(std::string_view name) {
  const auto found = std::ranges::find(action_kinds(), name, &ActionKind::name);
  return found != action_kinds().end() ? &*found : nullptr;
}

std::optional<Action> make_action(const ActionKind& kind, const Arguments& arguments,
                                  const Context& context) {
  const auto is_given = [&](std::string_view name) { return arguments.contains(name); };
  if (!std::ranges::all_of(kind.required, is_given)) return std::nullopt;
  Action action{std::string(kind.name), arguments};
  Rewrite rewrite(action, context);
  action.script.version = context.version;
  action.script.rdd = rewrite.flag("rdd");
  if (!catalog().builders[&kind - action_kinds().data()](rewrite)) return std::nullopt;
  return action;
}

}  // namespace afterglow::fix
