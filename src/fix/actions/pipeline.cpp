// Leaves out work that a job does on its way, and whose result it already has or does not need.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "actions/actions.h"
#include "afterglow/base/text.h"
#include "afterglow/base/words.h"
#include "afterglow/plan/deduplication.h"

namespace afterglow::fix {
namespace {

using model::Operator;

/// A plan prints the names of nested fields without quotes, and cuts long lists short.
bool is_whole_type(std::string_view type) {
  return words::consists_of(type, [](char c) {
    return words::is_alphanumeric(c) || contains("_<>:,()", {&c, 1});
  });
}

/// Adds the columns that one scan reads. False if its schema is not printed whole.
bool add_read_columns(const plan::Scan& scan, std::map<std::string, std::string>& types) {
  if (scan.truncated.read_schema) return false;
  return std::ranges::all_of(scan.read_schema, [&](const plan::SchemaField& field) {
    return is_whole_type(field.type) &&
           types.emplace(field.name, field.type).first->second == field.type;
  });
}

/// Whether the column is named as a table's own key is: `id`, or `line_id` in order_lines.
bool is_own_id(const plan::SchemaField& column, std::string_view table) {
  const std::string name = lowercase(column.name);
  if (!plan::is_integral(plan::data_type_named(column.type)) || identifier(name) != name)
    return false;
  const std::string noun = lowercase(table.substr(table.find_last_of("._") + 1));
  // Without its last letter, `entry` fits `entries`.
  return name == "id" || (name.size() > 5 && name.ends_with("_id") &&
                          noun.starts_with(name.substr(0, name.size() - 4)));
}

}  // namespace

bool split_jdbc_read(Rewrite& rewrite) {
  const Operator* op = rewrite.op();
  const plan::Scan* scan = op != nullptr ? rewrite.plan().scan(*op) : nullptr;
  if (scan == nullptr || scan->format != "jdbc" || !rewrite.plan().rows(*op)) return false;
  const auto key = std::ranges::find_if(scan->read_schema, [&](const plan::SchemaField& column) {
    return is_own_id(column, scan->name);
  });
  if (key == scan->read_schema.end() || table_identifier(scan->name) != scan->name) return false;
  rewrite.add(SplitJdbcRead{rewrite.new_name(scan->name.substr(scan->name.rfind('.') + 1)),
                            scan->name,
                            {{"partitionColumn", key->name},
                             {"lowerBound", "0"},
                             {"upperBound", std::to_string(rewrite.plan().rows(*op).value_or(1))},
                             {"numPartitions", std::to_string(rewrite.count("partitions"))}}});
  rewrite.comment(
      fmt::format("reader stands for your JDBC reader of {}, with its options.", scan->name));
  rewrite.require(fmt::format(
      "No row's {} changes during the read, because the connections do not share a snapshot.",
      key->name));
  rewrite.action().notes.push_back(
      fmt::format("The bounds only decide where the table is split, and drop no row. They are a "
                  "guess from the number of rows in this run: use the minimum and maximum of {}.",
                  key->name));
  rewrite.action().moves_rows = true;
  return true;
}

bool remove_distinct(Rewrite& rewrite) {
  const Operator* op = rewrite.op();
  const auto step = op != nullptr ? plan::as_deduplication(rewrite.plan(), *op) : std::nullopt;
  if (!step) return false;
  constexpr std::size_t kKeysWidth = 120;
  rewrite.require(
      fmt::format("No two rows of {} have the same {}; one run cannot prove that for other data.",
                  plan::describe_relation(rewrite.plan(), *step->input),
                  shorten(plan::display(rewrite.plan().aggregate(*op)->keys), kKeysWidth)));
  rewrite.action().moves_rows = true;
  return true;
}

bool read_back(Rewrite& rewrite) {
  const Operator* op = rewrite.op();
  const plan::Write* write = op != nullptr ? rewrite.plan().write(*op) : nullptr;
  // Text formats lose types, and after an append the files hold other rows too.
  if (write == nullptr || op->children.size() != 1 || !write->table_format.empty() ||
      (write->format != "parquet" && write->format != "orc") || contains(op->text, ", Append, ") ||
      contains(op->text, ", Ignore, ") || contains(lowercase(op->text), "mode=dynamic") ||
      (write->table.empty() && write->path.empty())) {
    return false;
  }
  const Operator* rows = rewrite.plan().input(*op);
  if (rows->name == "WriteFiles" && rows->children.size() == 1) rows = rewrite.plan().input(*rows);
  rewrite.add(ReadBack{.relation = rewrite.subtree(*rows, "the rows that are written"),
                       .format = write->format,
                       .path = write->table.empty() ? write->path : "",
                       .table = write->table.empty() ? "" : table_identifier(write->table)});
  rewrite.comment("Put this right after the write.");
  rewrite.require(
      fmt::format("The later actions use the rows that were written, and after the write {} holds "
                  "only those rows.",
                  write->name));
  if (!write->partition_columns.empty()) {
    rewrite.require(
        fmt::format("No value of {} is an empty string, which Spark reads back from a partition "
                    "folder as NULL.",
                    join(write->partition_columns, " or ")));
  }
  rewrite.action().moves_rows = true;
  return true;
}

bool give_schema(Rewrite& rewrite) {
  if (!rewrite.context().plan_of) return false;
  std::map<std::string, std::map<std::string, std::string>> types;
  std::map<std::string, const plan::Scan*> sources;
  for (const std::string& item : rewrite.list("scans")) {
    const std::vector<std::string_view> ids = split(item, ':');
    const plan::TypedPlan* plan =
        rewrite.context().plan_of(parse_integer(ids.front()).value_or(-1));
    const std::int64_t id = parse_integer(ids.back()).value_or(-1);
    if (plan == nullptr || id < 0 || id >= std::ssize(plan->plan().operators)) return false;
    const plan::Scan* scan = plan->scan(plan->at(static_cast<int>(id)));
    if (scan == nullptr || (scan->format != "json" && scan->format != "csv") ||
        !add_read_columns(*scan, types[scan->name])) {
      return false;
    }
    sources.emplace(scan->name, scan);
  }
  for (const auto& [name, scan] : sources) {
    GiveSchema step{.name = name, .path = scan->path, .format = scan->format};
    step.relation = rewrite.new_name(name.substr(0, name.find('.')));
    // In the order of their names, as inference gives those of JSON.
    for (const auto& [column, type] : types[name]) {
      // CSV goes by position, and a plan lists only the columns that it reads: so these are cast.
      if (step.format == "json" || type != "string") step.columns.push_back({type, column});
    }
    if (step.format == "json" && step.columns.empty()) return false;
    rewrite.add(std::move(step));
  }
  rewrite.comment("Replace the current read with this one, and keep its other options.");
  rewrite.require(
      "Later files have the same column types as in this run, and the job needs only the columns "
      "that its queries read in this run.");
  return !sources.empty();
}

}  // namespace afterglow::fix
