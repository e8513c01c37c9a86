// A script in SQL is a query to write, in parentheses, in place of a table or a subquery. A hint in
// that query reaches its relation whatever alias the user gave it, which one by name would not.

#include <fmt/format.h>

#include <algorithm>

#include "afterglow/base/text.h"
#include "printers/printers.h"
#include "sql_text.h"

namespace afterglow::fix {
namespace {

std::string_view join_keywords(plan::JoinType type) {
  using enum plan::JoinType;
  return type == kCross        ? "CROSS JOIN"
         : type == kLeftOuter  ? "LEFT JOIN"
         : type == kRightOuter ? "RIGHT JOIN"
         : type == kFullOuter  ? "FULL JOIN"
         : type == kLeftSemi   ? "LEFT SEMI JOIN"
         : type == kLeftAnti   ? "LEFT ANTI JOIN"
                               : "JOIN";
}

std::string identifiers(const std::vector<std::string>& names) {
  std::vector<std::string> quoted;
  quoted.reserve(names.size());
  for (const std::string& name : names) quoted.push_back(identifier(name));
  return join(quoted, ", ");
}

class SqlPrinter {
 public:
  explicit SqlPrinter(const Script& script) : script_(&script) {}

  std::optional<std::string> print() {
    if (script_->rdd) return std::nullopt;
    for (const Statement& statement : script_->statements) {
      if (!std::visit([this](const auto& step) { return this->add(step); }, statement)) {
        return std::nullopt;
      }
    }
    if (!pending_.empty()) statements_.push_back(take_query());
    std::vector<std::string> comments = script_->comments;
    if (const std::optional<Replacement>& replacement = script_->replacement) {
      comments.push_back(
          fmt::format("Use this query, in parentheses, instead of {}.", replacement->part));
    }
    return comment_lines(comments, "--") + join(statements_, ";\n");
  }

 private:
  struct Definition {
    std::string name;
    std::string query;
    std::vector<std::string> reads;
  };

  static constexpr std::size_t kLineWidth = 88;

  bool spark_is_before(int version) const { return script_->version.value_or(version) < version; }

  const Input* find_input(const std::string& name) const {
    const auto found = std::ranges::find(script_->inputs, name, &Input::name);
    return found != script_->inputs.end() ? &*found : nullptr;
  }

  std::string table(const std::string& name) const {
    const Input* input = find_input(name);
    return input != nullptr ? input->sql_name : name;
  }

  std::string source(const Source& source) const {
    return table(source.name) + (source.alias.empty() ? "" : " " + source.alias);
  }

  static std::string select_list(const Select& select) {
    std::vector<Named> items = select.group_by;
    items.insert(items.end(), select.aggregates.begin(), select.aggregates.end());
    if (items.empty()) items = select.kept.empty() ? select.columns : select.kept;
    std::vector<std::string> parts;
    parts.reserve(items.size());
    for (const Named& item : items) {
      parts.push_back(item.name.empty() ? item.sql : item.sql + " AS " + item.name);
    }
    if (parts.empty()) return "*";
    std::vector<std::string> lines = {parts[0]};
    for (std::size_t i = 1; i < parts.size(); ++i) {
      if (lines.back().size() + parts[i].size() + 12 > kLineWidth) {
        lines.push_back(parts[i]);
      } else {
        lines.back() += ", " + parts[i];
      }
    }
    return join(lines, ",\n       ");
  }

  std::string query_of(const Select& select) const {
    std::vector<std::string> broadcast;
    if (select.from.broadcast) broadcast.push_back(select.from.alias);
    for (const JoinClause& clause : select.joins) {
      if (clause.with.broadcast) broadcast.push_back(clause.with.alias);
    }
    std::vector<std::string> clauses = {
        fmt::format(
            "SELECT {}{}{}",
            broadcast.empty() ? "" : fmt::format("/*+ BROADCAST({}) */ ", join(broadcast, ", ")),
            select.distinct ? "DISTINCT " : "", select_list(select)),
        "FROM " + source(select.from)};
    for (const JoinClause& clause : select.joins) {
      clauses.push_back(fmt::format("{} {}{}{}", join_keywords(clause.type), source(clause.with),
                                    clause.on.empty() ? "" : " ON ", clause.on));
    }
    if (!select.where.empty()) clauses.push_back("WHERE " + select.where);
    std::vector<std::string> keys;
    std::vector<std::string> order = {select.largest_first + " DESC"};
    for (const Named& key : select.group_by) {
      keys.push_back(key.sql);
      order.push_back(key.name);
    }
    if (!select.grouping.empty()) keys = {fmt::format("{}({})", select.grouping, join(keys, ", "))};
    if (!keys.empty()) clauses.push_back("GROUP BY " + join(keys, ", "));
    if (select.limit > 0) {
      clauses.push_back(fmt::format("ORDER BY {} LIMIT {}", join(order, ", "), select.limit));
    }
    const std::string line = join(clauses, " ");
    return line.size() <= kLineWidth && !contains(line, "\n") ? line : join(clauses, "\n");
  }

  /// The last definition, after those that it reads as common table expressions.
  std::string take_query() {
    Definition last = std::move(pending_.back());
    pending_.pop_back();
    std::vector<std::string> earlier;
    for (auto one = defined_.rbegin(); one != defined_.rend(); ++one) {
      if (one->name == last.name || std::ranges::count(last.reads, one->name) == 0) continue;
      last.reads.insert(last.reads.end(), one->reads.begin(), one->reads.end());
      earlier.insert(earlier.begin(), fmt::format("{} AS (\n  {})", one->name,
                                                  replace_all(one->query, "\n", "\n  ")));
      std::erase_if(pending_, [&](const Definition& other) { return other.name == one->name; });
    }
    std::string query = (earlier.empty() ? "" : "WITH " + join(earlier, ",\n") + "\n") + last.query;
    const std::string& name = last.name;
    if (find_input(name) == nullptr) return query;
    return fmt::format("-- Use this query, in parentheses, instead of {}:\n{}",
                       shorten(table(name), kLineWidth), query);
  }

  bool replace(const std::string& relation, const std::string& query,
               const std::string& other = "") {
    pending_.push_back({relation, query, {relation, other}});
    statements_.push_back(take_query());
    return true;
  }

  bool with_hint(const std::string& relation, const std::string& hint,
                 std::string_view alias = "") {
    return replace(relation,
                   fmt::format("SELECT /*+ {} */ * FROM {}{}", hint, table(relation), alias));
  }

  bool add(const Define& step) {
    // Each changed table is a statement of its own.
    if (!pending_.empty() && find_input(pending_.back().name) != nullptr) {
      statements_.push_back(take_query());
    }
    std::vector<std::string> branches;
    std::vector<std::string> reads;
    for (const Select& branch : step.branches) {
      branches.push_back(query_of(branch));
      reads.push_back(branch.from.name);
      for (const JoinClause& clause : branch.joins) reads.push_back(clause.with.name);
    }
    pending_.push_back({step.name, join(branches, "\nUNION ALL\n"), reads});
    if (find_input(step.name) == nullptr) defined_.push_back(pending_.back());
    return true;
  }

  bool add(const Hint& step) {
    const std::string_view name = step.strategy == "broadcast" ? "BROADCAST"
                                  : step.strategy == "merge"   ? "MERGE"
                                                               : "SHUFFLE_HASH";
    const bool aliased = table(step.relation) != step.relation;
    return with_hint(step.relation, fmt::format("{}({})", name, step.relation),
                     aliased ? " " + step.relation : "");
  }

  bool add(const Repartition& step) {
    using enum Repartition::Method;
    std::vector<std::string> arguments;
    if (step.partitions > 0 && step.method != kRebalance)
      arguments.push_back(std::to_string(step.partitions));
    const bool bare =
        std::ranges::none_of(step.keys, [](const Named& key) { return key.name.empty(); });
    for (const Named& key : step.keys) arguments.push_back(key.sql);
    // A hint takes only bare columns, and those from Spark 3.
    if (!step.keys.empty() && (!bare || spark_is_before(300))) {
      return step.partitions == 0 &&
             replace(step.relation, fmt::format("SELECT * FROM {} DISTRIBUTE BY {}",
                                                table(step.relation), join(arguments, ", ")));
    }
    if (spark_is_before(204) || (step.method == kCoalesce && !step.keys.empty())) return false;
    const std::string_view name = step.method == kCoalesce    ? "COALESCE"
                                  : step.method == kRebalance ? "REBALANCE"
                                                              : "REPARTITION";
    return with_hint(step.relation, arguments.empty()
                                        ? std::string(name)
                                        : fmt::format("{}({})", name, join(arguments, ", ")));
  }

  bool add(const Persist& step) {
    if (step.is_batch || (!step.level.empty() && spark_is_before(300))) return false;
    const std::string level =
        step.level.empty() ? "" : fmt::format(" OPTIONS ('storageLevel' '{}')", step.level);
    const std::string query = pending_.empty() ? "" : " AS\n" + take_query();
    statements_.push_back(
        fmt::format("CACHE LAZY TABLE {}{}{}", table(step.relation), level, query));
    return true;
  }

  bool add(const Unpersist& step) {
    statements_.push_back("UNCACHE TABLE " + table(step.relation));
    return true;
  }

  static bool add(const Checkpoint& /*step*/) { return false; }

  /// An IN with a subquery becomes a join, but a scalar subquery prunes partitions.
  bool add(const KeepKeys& step) {
    return replace(
        step.relation,
        fmt::format("SELECT * FROM {}\nWHERE array_contains((SELECT collect_set({}) FROM {}), {})",
                    table(step.relation), step.other_key, table(step.other), step.key),
        step.other);
  }

  bool add(const CopyTable& step) {
    if (spark_is_before(300)) return false;
    std::string create =
        fmt::format("-- Run this once:\nCREATE TABLE {} USING {}", step.table, step.format);
    if (!step.partition_by.empty())
      create += fmt::format(" PARTITIONED BY ({})", identifiers(step.partition_by));
    if (step.buckets > 0) {
      create += fmt::format("\nCLUSTERED BY ({0}) SORTED BY ({0}) INTO {1} BUCKETS",
                            identifiers(step.sort_by), step.buckets);
    }
    const Layout layout = layout_of(step);
    std::vector<std::string> arguments;
    if (layout.tasks > 0) arguments.push_back(std::to_string(layout.tasks));
    if (!layout.keys.empty()) arguments.push_back(identifiers(layout.keys));
    const std::string hint =
        arguments.empty() ? ""
                          : fmt::format("/*+ {}({}) */ ",
                                        layout.by_range ? "REPARTITION_BY_RANGE" : "REPARTITION",
                                        join(arguments, ", "));
    create += fmt::format(" AS\nSELECT {}* FROM {}", hint, table(step.relation));
    if (!layout.order.empty()) create += " SORT BY " + identifiers(layout.order);
    statements_.push_back(create);
    statements_.push_back(
        fmt::format("-- From then on, use this query instead of {}:\nSELECT * FROM {}",
                    shorten(table(step.relation), kLineWidth), step.table));
    return true;
  }

  bool add(const ReadBack& step) {
    const std::string place =
        step.path.empty() ? step.table : step.format + "." + identifier(step.path);
    return replace(step.relation, "SELECT * FROM " + place);
  }

  /// SQL would need all the columns of a CSV file, in their order.
  bool add(const GiveSchema& step) {
    if (step.format != "json") return false;
    statements_.push_back(fmt::format(
        "CREATE OR REPLACE TEMPORARY VIEW {} ({})\nUSING json OPTIONS (path {})", step.relation,
        schema_text(step.columns), sql_of(constant(step.path, plan::DataType::kString))));
    return true;
  }

  /// A table's options are set where it is created, with a URL that no plan holds.
  static bool add(const SplitJdbcRead& /*step*/) { return false; }

  bool add(const Command& step) {
    statements_.push_back(step.sql);
    return true;
  }

  static bool add(const AppendOnce& /*step*/) { return false; }

  const Script* script_;
  std::vector<Definition> defined_;  ///< Each statement that reads one of these repeats it.
  std::vector<Definition> pending_;  ///< Those that are not yet in a statement.
  std::vector<std::string> statements_;
};

}  // namespace

std::optional<std::string> print_sql(const Script& script) { return SqlPrinter(script).print(); }

}  // namespace afterglow::fix
