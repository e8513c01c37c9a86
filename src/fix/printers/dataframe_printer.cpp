#include "printers/dataframe_printer.h"

#include <fmt/format.h>

#include <algorithm>

#include "afterglow/base/text.h"
#include "printers/printers.h"
#include "sql_text.h"

namespace afterglow::fix {
namespace {

constexpr std::size_t kCodeWidth = 88;

std::string_view join_type_word(plan::JoinType type) {
  using enum plan::JoinType;
  return type == kLeftOuter    ? "left"
         : type == kRightOuter ? "right"
         : type == kFullOuter  ? "full"
                               : to_string(type);
}

std::string with_name(const Named& item) {
  return item.name.empty() ? item.sql : fmt::format("{} AS {}", item.sql, item.name);
}

/// `name(a, b)`, with one argument a line if they are too long for one.
std::string method(std::string_view name, const std::vector<std::string>& arguments) {
  std::string line = fmt::format("{}({})", name, join(arguments, ", "));
  if (line.size() + 5 <= kCodeWidth || arguments.size() < 2) return line;
  return fmt::format("{}(\n        {})", name, join(arguments, ",\n        "));
}

/// Column names as DataFrame methods parse them: a dot would take a field.
std::vector<std::string> as_column_names(std::vector<std::string> names) {
  for (std::string& name : names) {
    if (name.find_first_of(".`") != std::string::npos) name = identifier(name);
  }
  return names;
}

}  // namespace

std::string DataFramePrinter::quoted(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') literal += '\\';
    const bool control = static_cast<unsigned char>(letter) < ' ';
    literal += letter == '\n' ? "\\n"
               : control      ? fmt::format("\\u{:04x}", int{letter})
                              : std::string(1, letter);
  }
  return literal + '"';
}

std::string DataFramePrinter::quoted(const std::vector<std::string>& texts) {
  std::vector<std::string> literals;
  literals.reserve(texts.size());
  for (const std::string& text : texts) literals.push_back(quoted(text));
  return join(literals, ", ");
}

const std::string& DataFramePrinter::variable(const std::string& relation) {
  return variables_.try_emplace(relation, relation).first->second;
}

std::string DataFramePrinter::layout(const std::string& lead, const Chain& chain) {
  std::string line = lead + join(chain, ".");
  if ((line.size() <= kCodeWidth && !contains(line, "\n")) || chain.size() == 1) return line;
  // In brackets, a chain of many lines can be pasted into a shell of either language.
  return fmt::format("{}({})", lead, join(chain, "\n    ."));
}

void DataFramePrinter::assign(const std::string& relation, const Chain& chain) {
  const auto [name, lead] = declare(relation, variables_.contains(relation));
  add_line(layout(lead, chain));
  variables_[relation] = name;
}

std::string DataFramePrinter::expression(std::string_view sql) {
  if (table_identifier(sql) == sql) return column(sql);
  return fmt::format("{}({})", function("expr"), quoted(sql));
}

std::string DataFramePrinter::expressions(const std::vector<Named>& items) {
  std::vector<std::string> arguments;
  arguments.reserve(items.size());
  for (const Named& item : items) arguments.push_back(expression(with_name(item)));
  const std::string line = join(arguments, ", ");
  return line.size() + 14 <= kCodeWidth ? line : "\n        " + join(arguments, ",\n        ");
}

DataFramePrinter::Chain DataFramePrinter::source(const Source& source) {
  Chain chain = {variable(source.name)};
  if (source.broadcast) chain.emplace_back("hint(\"broadcast\")");
  if (!source.alias.empty()) chain.push_back(fmt::format("alias({})", quoted(source.alias)));
  return chain;
}

DataFramePrinter::Chain DataFramePrinter::chain_of(const Select& select) {
  Chain chain = source(select.from);
  for (const JoinClause& clause : select.joins) {
    const std::string other = join(source(clause.with), ".");
    std::vector<std::string> arguments = {other};
    if (!clause.on.empty())
      arguments.push_back(fmt::format("{}({})", function("expr"), quoted(clause.on)));
    if (!clause.on.empty() && clause.type != plan::JoinType::kInner) {
      arguments.push_back(quoted(join_type_word(clause.type)));
    }
    chain.push_back(method(clause.on.empty() ? "crossJoin" : "join", arguments));
  }
  if (!select.where.empty()) chain.push_back(method("where", {quoted(select.where)}));
  if (!select.group_by.empty()) {
    // groupBy() alone gives no DataFrame.
    const bool keys_only = select.aggregates.empty();
    const std::string groups = select.grouping.empty() ? "groupBy" : lowercase(select.grouping);
    chain.push_back(
        fmt::format("{}({})", keys_only ? "select" : groups, expressions(select.group_by)));
    if (keys_only) chain.emplace_back("distinct()");
  }
  if (!select.aggregates.empty())
    chain.push_back(fmt::format("agg({})", expressions(select.aggregates)));
  if (!select.columns.empty()) {
    std::vector<std::string> arguments;
    bool bare = true;
    for (const Named& column : select.columns) {
      arguments.push_back(quoted(with_name(column)));
      bare = bare && identifier(with_name(column)) == column.sql;
    }
    chain.push_back(method(bare ? "select" : "selectExpr", arguments));
  }
  for (const std::string& helper : select.drop) chain.push_back(method("drop", {quoted(helper)}));
  if (select.distinct) chain.emplace_back("distinct()");
  if (select.limit > 0) {
    std::vector<std::string> order = {
        fmt::format("{}({})", function("desc"), quoted(select.largest_first))};
    for (const Named& key : select.group_by) order.push_back(expression(key.name));
    chain.push_back(method("orderBy", order));
    chain.push_back(fmt::format("limit({})", select.limit));
  }
  return chain;
}

bool DataFramePrinter::add(const Define& step) {
  if (step.branches.size() == 1) {
    assign(step.name, chain_of(step.branches[0]));
    return true;
  }
  Chain united;
  for (const Select& branch : step.branches) {
    const std::string part = fmt::format("{}_part{}", step.name, united.size() + 1);
    assign(part, chain_of(branch));
    united.push_back(united.empty() ? part : fmt::format("union({})", part));
  }
  assign(step.name, united);
  return true;
}

bool DataFramePrinter::add(const Hint& step) {
  assign(step.relation, {variable(step.relation), method("hint", {quoted(step.strategy)})});
  return true;
}

bool DataFramePrinter::add(const Repartition& step) {
  if (script().rdd && (!step.keys.empty() || step.partitions == 0)) return false;
  if (step.method == Repartition::Method::kRebalance) return rebalance(step);
  std::vector<std::string> arguments;
  if (step.partitions > 0) arguments.push_back(std::to_string(step.partitions));
  const bool coalesces = step.method == Repartition::Method::kCoalesce;
  if (coalesces && (!step.keys.empty() || arguments.empty())) return false;
  for (const Named& key : step.keys) arguments.push_back(expression(key.sql));
  assign(step.relation,
         {variable(step.relation), method(coalesces ? "coalesce" : "repartition", arguments)});
  return true;
}

bool DataFramePrinter::add(const Persist& step) {
  // An RDD's own default would drop what does not fit in memory.
  const std::string wanted = step.level.empty() && script().rdd ? "MEMORY_AND_DISK" : step.level;
  // It marks the DataFrame itself, so it needs no new variable.
  add_line(fmt::format("{}.{}", variable(step.relation),
                       wanted.empty() ? "cache()" : method("persist", {storage_level(wanted)})));
  return true;
}

bool DataFramePrinter::add(const Unpersist& step) {
  add_line(fmt::format("{}.unpersist({})", variable(step.relation), blocking()));
  return true;
}

bool DataFramePrinter::add(const Checkpoint& step) {
  if (script().rdd) {
    add_line(variable(step.relation) + ".localCheckpoint()");
  } else {
    assign(step.relation, {variable(step.relation), "localCheckpoint()"});
  }
  return true;
}

bool DataFramePrinter::add(const KeepKeys& step) {
  keep_keys(step);
  return true;
}

bool DataFramePrinter::add(const CopyTable& step) {
  const std::string name = variable(step.relation);
  Chain write = {name};
  const Layout files = layout_of(step);
  std::vector<std::string> spread;
  if (files.tasks > 0) spread.push_back(std::to_string(files.tasks));
  for (const std::string& key : files.keys) spread.push_back(expression(identifier(key)));
  if (!spread.empty())
    write.push_back(method(files.by_range ? "repartitionByRange" : "repartition", spread));
  if (!files.order.empty()) {
    write.push_back(fmt::format("sortWithinPartitions({})", quoted(as_column_names(files.order))));
  }
  write.emplace_back("write");
  if (!step.partition_by.empty())
    write.push_back(fmt::format("partitionBy({})", quoted(step.partition_by)));
  if (step.buckets > 0) {
    write.push_back(fmt::format("bucketBy({}, {})", step.buckets, quoted(step.sort_by)));
    write.push_back(fmt::format("sortBy({})", quoted(step.sort_by)));
  }
  Chain read = {"spark"};
  if (step.path.empty()) {
    write.push_back(method("format", {quoted(step.format)}));
    write.push_back(method("saveAsTable", {quoted(step.table)}));
    read.push_back(method("table", {quoted(step.table)}));
  } else {
    write.push_back(method(step.format, {quoted(step.path)}));
    read.emplace_back("read");
    read.push_back(write.back());
  }
  add_line(fmt::format("{} Run this once:", comment_mark()));
  add_line(layout("", write));
  add_line(fmt::format("{} From then on, read the copy in the job:", comment_mark()));
  assign(step.relation, read);
  return true;
}

bool DataFramePrinter::add(const ReadBack& step) {
  const std::string name = variable(step.relation);
  Chain read = {"spark"};
  if (step.path.empty()) {
    read.push_back(method("table", {quoted(step.table)}));
  } else {
    read.insert(read.end(), {"read", method("schema", {name + ".schema"}),
                             method(step.format, {quoted(step.path)})});
  }
  // Partition columns come back last.
  read.push_back(comment_mark() == "#"
                     ? fmt::format("select({}.columns)", name)
                     : fmt::format("select({0}.columns.head, {0}.columns.tail: _*)", name));
  assign(step.relation, read);
  return true;
}

bool DataFramePrinter::add(const GiveSchema& step) {
  Chain read = {"spark", "read"};
  read.push_back(step.format == "json" ? method("schema", {quoted(schema_text(step.columns))})
                                       : method("option", {quoted("header"), quoted("true")}));
  read.push_back(method(step.format, {quoted(step.path)}));
  for (const Named& column : step.format == "csv" ? step.columns : std::vector<Named>()) {
    const std::string value =
        fmt::format("{}({}).cast({})", function("col"), quoted(as_column_names({column.name})),
                    quoted(column.sql));
    read.push_back(method("withColumn", {quoted(column.name), value}));
  }
  assign(step.relation, read);
  return true;
}

bool DataFramePrinter::add(const SplitJdbcRead& step) {
  Chain read = {"reader"};
  for (const auto& [name, value] : step.options) {
    read.push_back(method("option", {quoted(name), quoted(value)}));
  }
  read.emplace_back("load()");
  assign(step.relation, read);
  return true;
}

bool DataFramePrinter::add(const Command& step) {
  const std::string call = fmt::format(
      "spark.sql({})", quoted(replace_all(replace_all(step.sql, "\n    ", " "), "\n", " ")));
  if (step.result.empty()) {
    add_line(call);
  } else {
    assign(step.result, {fmt::format("{}.first(){}", call, first_text())});
  }
  return true;
}

bool DataFramePrinter::add(const AppendOnce& step) {
  const std::string rows = all_batches();
  add_line(layout("", step.table.empty()
                          ? Chain{rows, "write", R"(format("delta"))", R"(mode("append"))",
                                  method("save", {quoted(step.path)})}
                          : Chain{rows, method("writeTo", {quoted(step.table)}), "append()"}));
  return true;
}

std::optional<std::string> DataFramePrinter::print() {
  for (const Input& input : script().inputs) variable(input.name);
  for (const Statement& statement : script().statements) {
    if (!std::visit([this](const auto& step) { return this->add(step); }, statement)) {
      return std::nullopt;
    }
  }
  std::vector<std::string> comments = script().comments;
  if (const std::optional<Replacement>& replacement = script().replacement) {
    comments.push_back(fmt::format("In this query only, use `{}` instead of {}.",
                                   replacement->result, replacement->part));
  }
  return imports() + comment_lines(comments, comment_mark()) + join(lines_, "\n");
}

}  // namespace afterglow::fix
