// Changes a Delta, Iceberg or Hudi table, or the way to write it, with the format's own commands.
// None of them deletes a file or a version, so each can be undone by time travel.

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "actions/actions.h"
#include "afterglow/base/text.h"
#include "afterglow/base/words.h"
#include "afterglow/plan/calendar.h"
#include "afterglow/plan/table_command.h"

namespace afterglow::fix {
namespace {

struct LakeTable {
  std::string format;
  std::string sql;      ///< As a statement names it.
  std::string catalog;  ///< The one that has its procedures.
  std::string table;
  std::string path;
  std::vector<std::string> partition_columns;
};

std::string sql_string(std::string_view text) {
  return sql_of(constant(std::string(text), plan::DataType::kString));
}

std::string column_list(const std::vector<std::string>& columns) {
  std::vector<std::string> quoted;
  quoted.reserve(columns.size());
  for (const std::string& column : columns) quoted.push_back(identifier(column));
  return join(quoted, ", ");
}

std::string delta_at(const std::string& path) {
  return "delta.`" + replace_all(path, "`", "``") + "`";
}

/// The table of the scan or command `operator`; nothing unless the plan names it whole.
std::optional<LakeTable> lake_table_of(const Rewrite& rewrite) {
  const model::Operator* op = rewrite.op();
  if (op == nullptr) return std::nullopt;
  LakeTable found;
  const auto take = [&](const auto& own) {
    found = {own.table_format, "", "", own.table, own.path, own.partition_columns};
  };
  if (const plan::Scan* scan = rewrite.plan().scan(*op)) {
    take(*scan);
    if (scan->truncated.path) found.path.clear();
    if (scan->bookkeeping)
      found.path.resize(std::min(found.path.size(), found.path.find("/_delta_log")));
  } else if (const auto command = plan::table_command_of(rewrite.plan())) {
    take(*command);
  }
  if (!words::is_one_of(found.format, {"delta", "iceberg", "hudi"})) return std::nullopt;
  const std::vector<std::string_view> parts = split(found.table, '.');
  found.catalog = identifier(parts.size() > 2 ? parts[0] : "spark_catalog");
  // Iceberg names a table that is read by its path so, and has no statement for it.
  if (!found.table.empty() && !contains(found.table, "/")) {
    found.sql = table_identifier(found.table);
  } else if (found.path.empty() || found.path.ends_with("...") || found.format == "iceberg") {
    return std::nullopt;
  } else if (found.format == "delta") {
    found.sql = delta_at(found.path);
  }
  return found;
}

void set_property(Rewrite& rewrite, const LakeTable& table, std::string_view key,
                  std::string_view value) {
  rewrite.add(Command{
      fmt::format("ALTER TABLE {} SET TBLPROPERTIES ('{}' = '{}')", table.sql, key, value)});
}

/// Delta would make one file of a table under 1 GiB, which nothing can skip or read in parallel.
void rewrite_delta_files(Rewrite& rewrite, const std::string& command) {
  constexpr std::string_view kSetting = "spark.databricks.delta.optimize.maxFileSize";
  const int mebibytes = rewrite.count("file_mebibytes");
  if (mebibytes > 0)
    rewrite.add(Command{fmt::format("SET {} = {}", kSetting, std::int64_t{mebibytes} << 20)});
  rewrite.add(Command{command});
  if (mebibytes > 0) rewrite.add(Command{fmt::format("RESET {}", kSetting)});
}

bool maintain_delta(Rewrite& rewrite, const LakeTable& table, std::string_view task) {
  const std::vector<std::string> columns = rewrite.list("columns");
  const bool on_partition =
      std::ranges::find_first_of(columns, table.partition_columns) != columns.end();
  if (task == "compact") {
    rewrite_delta_files(rewrite, "OPTIMIZE " + table.sql);
  } else if (task == "sort" && !columns.empty() && !on_partition) {
    rewrite_delta_files(rewrite,
                        fmt::format("OPTIMIZE {} ZORDER BY ({})", table.sql, column_list(columns)));
  } else if (task == "cluster" && !columns.empty() && columns.size() <= 4 &&
             table.partition_columns.empty()) {
    rewrite.add(
        Command{fmt::format("ALTER TABLE {} CLUSTER BY ({})", table.sql, column_list(columns))});
    rewrite_delta_files(rewrite, fmt::format("OPTIMIZE {} FULL", table.sql));
  } else if (task == "apply_deletes") {
    rewrite_delta_files(rewrite, fmt::format("REORG TABLE {} APPLY (PURGE)", table.sql));
  } else if (task == "merge_on_read") {
    set_property(rewrite, table, "delta.enableDeletionVectors", "true");
  } else if (task == "compact_log") {
    set_property(rewrite, table, "delta.checkpointInterval", "10");
  } else {
    return false;
  }
  return true;
}

bool maintain_iceberg(Rewrite& rewrite, const LakeTable& table, std::string_view task) {
  const auto call = [&](std::string_view procedure, const std::string& arguments) {
    rewrite.add(Command{fmt::format("CALL {}.system.{}(table => {}{})", table.catalog, procedure,
                                    sql_string(table.sql), arguments)});
  };
  const auto options = [&](std::vector<std::string> pairs) {
    if (const std::int64_t mebibytes = rewrite.count("file_mebibytes"); mebibytes > 0) {
      pairs.push_back(fmt::format("'target-file-size-bytes', '{}'", mebibytes << 20));
    }
    return pairs.empty() ? std::string() : fmt::format(", options => map({})", join(pairs, ", "));
  };
  const std::string_view operation = rewrite.text("operation");
  if (task == "compact") {
    call("rewrite_data_files", options({}));
  } else if (task == "sort" && !rewrite.list("columns").empty()) {
    // Files of a good size would be left alone.
    call("rewrite_data_files", fmt::format(", strategy => 'sort', sort_order => {}{}",
                                           sql_string(column_list(rewrite.list("columns"))),
                                           options({"'rewrite-all', 'true'"})));
  } else if (task == "apply_deletes") {
    call("rewrite_data_files", options({"'delete-file-threshold', '1'"}));
  } else if (task == "merge_on_read" &&
             words::is_one_of(operation, {"merge", "update", "delete"})) {
    set_property(rewrite, table, fmt::format("write.{}.mode", operation), "merge-on-read");
  } else if (task == "distribute_writes") {
    set_property(rewrite, table, "write.distribution-mode", "hash");
  } else if (task == "compact_log") {
    call("rewrite_manifests", "");
  } else {
    return false;
  }
  return true;
}

bool maintain_hudi(Rewrite& rewrite, const LakeTable& table, std::string_view task) {
  const std::string target =
      table.sql.empty() ? "path => " + sql_string(table.path) : "table => " + sql_string(table.sql);
  const std::string order = join(rewrite.list("columns"), ",");
  if (task == "compact") {
    rewrite.add(Command{fmt::format("CALL run_clustering({})", target)});
  } else if (task == "sort" && !order.empty()) {
    rewrite.add(
        Command{fmt::format("CALL run_clustering({}, order => {})", target, sql_string(order))});
  } else {
    return false;
  }
  return true;
}

/// Whether the other side of the join above the target has a column of this name.
bool source_has_column(const plan::TypedPlan& plan, const model::Operator& target,
                       const std::string& column) {
  const model::Operator* join = plan.consumer(target);
  while (join != nullptr && plan.join(*join) == nullptr) join = plan.consumer(*join);
  if (join == nullptr || join->children.size() != 2 || plan.join(*join)->left_keys.empty()) {
    return false;
  }
  const model::Operator& left = plan.at(join->children[0]);
  const model::Operator& source = plan.holds(left, target) ? plan.at(join->children[1]) : left;
  return std::ranges::any_of(plan.plan().operators, [&](const model::Operator& op) {
    if (!plan.holds(source, op)) return false;
    const std::string text = lowercase(op.text);
    return std::ranges::any_of(std::array{"[", ",", " "}, [&](const char* lead) {
      return contains(text, lead + lowercase(column) + "#");
    });
  });
}

/// SQL that gives the text of a bound on the column. A date has no quote in it; any other value is
/// quoted as JSON, and cast, so that the format can compare it.
std::string bound_text(const std::string& alias, const std::string& column, bool is_date) {
  const std::string name = identifier(column);
  const std::string lead = fmt::format(" AND {}.{} ", identifier(alias), name);
  if (is_date) {
    return fmt::format("{0}, '\"', min({1}), '\" AND \"', max({1}), '\"'",
                       sql_string(lead + "BETWEEN "), name);
  }
  return fmt::format(
      "{0}, concat_ws(', ', collect_set(\n"
      "    concat('CAST(', btrim(to_json(array(string({1}))), '[]'), ' AS ', typeof({1}), ')')),\n"
      "    'NULL'), ')'",
      sql_string(lead + "IN ("), name);
}

}  // namespace

bool maintain_table(Rewrite& rewrite) {
  const std::optional<LakeTable> table = lake_table_of(rewrite);
  if (!table) return false;
  const std::string_view task = rewrite.text("task");
  const bool repeats = words::is_one_of(task, {"compact", "sort", "cluster", "apply_deletes"});
  rewrite.comment(repeats ? "Run this outside the job, and again after many new writes."
                          : "Run this once, outside the job.");
  rewrite.action().moves_rows = repeats;
  if (table->format == "delta") return maintain_delta(rewrite, *table, task);
  return table->format == "iceberg" ? maintain_iceberg(rewrite, *table, task)
                                    : maintain_hudi(rewrite, *table, task);
}

bool rebuild_table(Rewrite& rewrite) {
  const std::optional<LakeTable> table = lake_table_of(rewrite);
  if (!table || table->format != "delta" || table->partition_columns.empty()) return false;
  std::vector<std::string> kept = table->partition_columns;
  kept.pop_back();
  const std::string copy = table->table.empty() ? delta_at(table->path + "_coarser")
                                                : table_identifier(table->table + "_coarser");
  rewrite.comment(fmt::format(
      "Run this once. From then on, read and write {} instead of the old table.", copy));
  rewrite.add(Command{fmt::format(
      "CREATE TABLE {} USING delta{} AS SELECT /*+ REPARTITION_BY_RANGE({}, {}) */ * FROM {}", copy,
      kept.empty() ? "" : fmt::format(" PARTITIONED BY ({})", column_list(kept)),
      std::max(1, rewrite.count("files")), column_list(table->partition_columns), table->sql)});
  rewrite.require(
      "Every writer moves to the new table, and none overwrites it by partition: that would now "
      "replace more rows.");
  rewrite.action().notes.emplace_back(
      "The old table keeps its history. Properties, constraints and grants are not copied.");
  rewrite.action().moves_rows = true;
  return true;
}

bool bound_merge(Rewrite& rewrite) {
  const model::Operator* op = rewrite.op();
  if (op == nullptr || rewrite.plan().scan(*op) == nullptr) return false;
  plan::Scan target;
  for (const std::string& column : rewrite.list("columns")) {
    if (source_has_column(rewrite.plan(), *op, column)) target.partition_columns.push_back(column);
  }
  if (target.partition_columns.empty()) return false;
  const std::string alias(rewrite.text("alias").empty() ? "t" : rewrite.text("alias"));
  const std::string date = plan::calendar_of(target).date;
  std::vector<std::string> bounds;
  for (const std::string& column : target.partition_columns) {
    if (column != date && !rewrite.spark_is_at_least(302)) return false;
    bounds.push_back(bound_text(alias, column, column == date));
  }
  rewrite.comment(
      fmt::format("merge_source stands for the source of the MERGE, and {} for the alias of its "
                  "target. Before each MERGE, "
                  "run this query, and add the text that it gives to the end of the ON clause.",
                  alias));
  rewrite.add(Command{
      fmt::format("SELECT ifnull(concat({}), '')\nFROM merge_source", join(bounds, ",\n    ")),
      "bound"});
  rewrite.require(fmt::format(
      "A source row has the same {0} as the row that it matches, of the same type and never NULL. "
      "If a row's {0} can change, the MERGE would miss it and may insert it twice. The source "
      "gives the same rows each time that it is read.",
      join(target.partition_columns, " and ")));
  return true;
}

bool append_once(Rewrite& rewrite) {
  const std::optional<LakeTable> table = lake_table_of(rewrite);
  if (!table || table->format == "hudi" || !rewrite.spark_is_at_least(301)) return false;
  rewrite.comment(
      "In the loop, add each DataFrame to a list named `batches` instead of writing it. Run this "
      "after the loop, with the options of the old write.");
  rewrite.add(table->table.empty() ? AppendOnce{"", table->path} : AppendOnce{table->sql});
  rewrite.require(
      "No iteration reads what an earlier one wrote, or changes what an earlier one reads. If the "
      "write fails, none of the batches is committed.");
  return true;
}

}  // namespace afterglow::fix
