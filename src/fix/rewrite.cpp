#include "rewrite.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "afterglow/base/text.h"
#include "afterglow/plan/day_range.h"

namespace afterglow::fix {
namespace {

using model::Operator;
using plan::Term;

/// Keywords of Python and Scala, and the names that the printed code uses itself.
constexpr std::string_view kTakenInCode =
    " abstract and as assert async await break broadcast case catch class col continue def del do "
    "elif else except expr extends false final finally for from global if implicit import in is "
    "keys lambda lazy macro match new nonlocal not null object or override package pass private "
    "protected raise return row sealed spark super this throw trait true try type val var while "
    "with yield ";

std::string variable_for(std::string_view wanted) {
  constexpr std::size_t kLongest = 40;
  std::string name = lowercase(wanted);
  const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
  std::ranges::replace_if(
      name, [&](char c) { return !is_letter(c) && (c < '0' || c > '9'); }, '_');
  while (name.ends_with('_')) name.pop_back();
  if (name.empty() || name.size() > kLongest || !is_letter(name[0])) return "df";
  const bool taken = contains(kTakenInCode, " " + name + " ") || identifier(name) != name;
  return taken ? name + "_df" : name;
}

/// "orders" for the table db.orders, and for the folder orders.parquet.
std::string_view short_name(const plan::Scan& scan) {
  const std::string_view name = scan.name;
  return scan.table.empty() ? name.substr(0, name.find('.')) : name.substr(name.rfind('.') + 1);
}

std::string_view name_for_step(plan::Kind kind) {
  using enum plan::Kind;
  return kind == kJoin        ? "join_result"
         : kind == kAggregate ? "aggregate_result"
         : kind == kUnion     ? "union_result"
         : kind == kWindow    ? "window_result"
         : kind == kCacheScan ? "cached"
                              : "df";
}

/// Whether a time lies in the hours that some zone has twice when its clocks go back. The usual
/// ends of a day are taken to be written as local times.
bool may_come_twice(const Term& node) {
  if (!node.is_constant() || node.type != plan::DataType::kTimestamp) return false;
  const std::string time = node.name.substr(node.name.find(' ') + 1);
  return (time > "00:00:00" && time < "04") || (time > "23" && time < "23:59:59");
}

bool is_same_table(const plan::Scan& a, const plan::Scan& b) {
  return a.name == b.name && a.path == b.path && a.locations == b.locations;
}

}  // namespace

std::string with_filters(std::string_view part, bool repeats_filters) {
  return fmt::format("{}{}", part, repeats_filters ? " and the filters before it" : "");
}

bool keeps_column_names(const plan::SelectFromWhere& select) {
  return std::ranges::all_of(select.columns, [](const plan::SelectFromWhere::Column& column) {
    return column.value.is_column() && column.value.name == column.attribute.name;
  });
}

std::string_view Rewrite::text(std::string_view argument) const {
  const auto found = action_->arguments.find(argument);
  return found != action_->arguments.end() ? std::string_view(found->second) : "";
}

int Rewrite::count(std::string_view argument) const {
  constexpr double kMost = 1e9;
  return static_cast<int>(std::ceil(std::clamp(parse_real(text(argument)).value_or(0), 0., kMost)));
}

std::vector<std::string> Rewrite::list(std::string_view argument) const {
  std::vector<std::string> items;
  for (const std::string_view item : split(text(argument), ',')) {
    if (!trim(item).empty()) items.emplace_back(trim(item));
  }
  return items;
}

std::vector<const Operator*> Rewrite::ops(std::string_view argument) const {
  std::vector<const Operator*> found;
  if (context_->plan == nullptr) return found;
  for (const std::string& item : list(argument)) {
    const std::int64_t id = parse_integer(item).value_or(-1);
    if (id < 0 || id >= std::ssize(plan().plan().operators)) return {};
    found.push_back(&plan().at(static_cast<int>(id)));
  }
  return found;
}

const Operator* Rewrite::op(std::string_view argument) const {
  const std::vector<const Operator*> found = ops(argument);
  return found.size() == 1 ? found[0] : nullptr;
}

std::string Rewrite::new_name(std::string_view wanted) {
  const std::string base = variable_for(wanted);
  std::string name = base;
  for (int number = 2; !names_.insert(name).second; ++number) {
    name = fmt::format("{}_{}", base, number);
  }
  return name;
}

std::string Rewrite::add_input(std::string_view wanted, Input input) {
  input.name = new_name(wanted);
  if (input.sql_name.empty()) input.sql_name = input.name;
  return action_->script.inputs.emplace_back(std::move(input)).name;
}

std::string Rewrite::table(const Operator& scan) {
  const plan::Scan& read = *plan().scan(scan);
  for (const Input& known : action_->script.inputs) {
    if (known.table.empty() || !known.operator_id) continue;
    if (is_same_table(*plan().scan(plan().at(*known.operator_id)), read)) return known.name;
  }
  const bool in_catalog = !read.table.empty() && read.format != "jdbc";
  std::string name =
      add_input(short_name(read), {.sql_name = in_catalog ? table_identifier(read.table) : "",
                                   .table = read.name.empty() ? "?" : read.name,
                                   .description = plan::describe_relation(plan(), scan),
                                   .operator_id = scan.id});
  if (name != lowercase(short_name(read))) {
    comment(fmt::format("{} stands for your read of {}.", name,
                        read.path.empty() ? read.name : read.path));
  }
  return name;
}

std::string Rewrite::subtree(const Operator& top, std::string_view role) {
  const Operator& origin = plan::origin_of(plan(), top);
  const plan::Scan* scan = plan().scan(origin);
  const std::string description = plan::describe_relation(plan(), top);
  std::string name = add_input(scan != nullptr ? fmt::format("{}_rows", short_name(*scan))
                                               : std::string(name_for_step(plan().kind(origin))),
                               {.description = description, .operator_id = top.id});
  comment(fmt::format("{} stands for {}: {}{}.", name, role, description,
                      scan != nullptr ? ", with its filters and new columns" : ""));
  return name;
}

std::string Rewrite::unplanned(std::string_view what) {
  std::string name =
      add_input(action_->script.rdd ? "rdd" : "df", {.description = std::string(what)});
  if (!what.empty()) comment(fmt::format("{} stands for {}.", name, what));
  return name;
}

std::string Rewrite::any_point_of(const Operator& top, std::string_view role) {
  const Operator& origin = plan::origin_of(plan(), top);
  const plan::Scan* scan = plan().scan(origin);
  if (scan == nullptr) return subtree(top, role);
  const auto reads = std::ranges::count_if(plan().all(plan::Kind::kScan), [&](const Operator* op) {
    return is_same_table(*plan().scan(*op), *scan);
  });
  if (reads == 1) return table(origin);
  // Each read of the table is an input of its own, so that the change goes on the right one.
  const bool in_catalog = !scan->table.empty() && scan->format != "jdbc";
  std::string name = add_input(
      short_name(*scan),
      {.sql_name = in_catalog ? table_identifier(scan->table) : variable_for(short_name(*scan)),
       .table = scan->name,
       .description = scan->name,
       .operator_id = origin.id});
  comment(fmt::format("The query reads {} more than once. Here, {} stands for one read: {}.",
                      scan->name, name, role));
  return name;
}

plan::Scope Rewrite::by_name() const {
  return [plan = context_->plan](const plan::Attribute& column) -> std::optional<Term> {
    // A constant such as Brand#12 looks like a column, and a negated column like another one.
    const bool plain = identifier("c" + column.name) == "c" + column.name;
    const plan::DataType type = plan->stored_type(column);
    if (is_internal_column(column.name) || (!plain && type == plan::DataType::kUnknown)) {
      return std::nullopt;
    }
    return column_named(column.name, type);
  };
}

Rows Rewrite::rows_of(const Operator& top, std::string_view role,
                      const std::vector<plan::Attribute>& never_null) {
  std::optional<plan::SelectFromWhere> select = plan::as_select(plan(), top);
  if (!select || select->scans.size() != 1) {
    Rows rows{subtree(top, role), by_name()};
    const std::vector<plan::Attribute>* output = plan().output(top);
    if (output == nullptr) return rows;
    rows.scope = [named = rows.scope, output](const plan::Attribute& column) {
      // Two columns of one name cannot be told apart.
      const bool alone = std::ranges::count(*output, column.name, &plan::Attribute::name) == 1;
      const bool listed = std::ranges::find(*output, column) != output->end();
      return alone && listed ? named(column) : std::nullopt;
    };
    std::vector<Term> columns;
    for (const plan::Attribute& column : *output) {
      if (std::optional<Term> named = rows.scope(column)) columns.push_back(std::move(*named));
    }
    if (columns.size() == output->size()) rows.columns = std::move(columns);
    return rows;
  }

  std::vector<Term> conjuncts = without_implied(select->conjuncts);
  std::erase_if(conjuncts, [&](const Term& conjunct) {
    return conjunct.is("isnotnull") && std::ranges::any_of(never_null, [&](const auto& column) {
             return select->scope()(column) == conjunct.arguments[0];
           });
  });
  Select restated{{table(*select->scans[0])}};
  if (!conjuncts.empty()) restated.where = sql(all_of(conjuncts));
  const bool computes = !keeps_column_names(*select);
  Rows rows{.name = restated.from.name, .columns = std::vector<Term>(), .restated = true};
  for (plan::SelectFromWhere::Column& column : select->columns) {
    Term named = column_named(column.attribute.name, column.value.type);
    named.type_name = column.value.type_name;
    if (computes) {
      const bool kept = column.value.is_column() && column.value.name == named.name;
      restated.columns.push_back({sql(column.value), kept ? "" : identifier(named.name)});
    }
    rows.columns->push_back(column.value = named);
  }
  if (computes || !conjuncts.empty()) rows.name = define(rows.name + "_rows", {restated});
  const auto held = std::make_shared<const plan::SelectFromWhere>(std::move(*select));
  rows.scope = [held](const plan::Attribute& column) { return held->scope()(column); };
  return rows;
}

std::string Rewrite::sql(const Term& term, std::span<const std::string> aliases) {
  term.for_each([&](const Term& node) {
    if (may_come_twice(node)) {
      require(fmt::format("If the session's time zone has {} twice, the earlier one is meant.",
                          node.name));
    }
    if (node.ambiguity == plan::Ambiguity::kCommaInText) {
      require("No value in the IN list holds a comma: a plan prints text without quotes.");
    } else if (node.ambiguity == plan::Ambiguity::kTryOverflow ||
               (node.ambiguity == plan::Ambiguity::kTryUnderAnsi && context_->ansi != false)) {
      if (!spark_is_at_least(302)) return;
      require(
          "The query uses plain arithmetic, not try_add, try_divide or the like, which a plan "
          "prints the same way.");
    } else if (node.is_constant() && plan::is_iso_date(node.name.substr(0, 10)) &&
               action_->notes.empty()) {
      action_->notes.emplace_back(
          "The dates are those of this run. If the job computes them, compute these the same way.");
    }
  });
  return sql_of(term, aliases);
}

std::string Rewrite::define(std::string_view wanted, std::vector<Select> branches) {
  std::string name = new_name(wanted);
  add(Define{name, std::move(branches)});
  return name;
}

void Rewrite::redefine(const std::string& input, Select select) {
  add(Define{input, {std::move(select)}});
}

void Rewrite::comment(std::string text) { action_->script.comments.push_back(std::move(text)); }

void Rewrite::replace(const Operator& op, std::string result, std::string part) {
  action_->replaces = op.id;
  action_->script.replacement = {std::move(result), std::move(part)};
}

void Rewrite::require(std::string condition) {
  std::vector<std::string>& known = action_->conditions;
  if (std::ranges::find(known, condition) == known.end()) known.push_back(std::move(condition));
}

bool Rewrite::require_repeatable(const Operator& top, const std::string& name) {
  const plan::Repeatability repeatability = plan::repeatability_of(plan(), top);
  if (repeatability == plan::Repeatability::kUnproven) {
    require(fmt::format("{} gives the same rows each time that it is computed.", name));
  }
  return repeatability != plan::Repeatability::kRandom;
}

void Rewrite::require_no_error(const Term& term) {
  if (context_->ansi != false && term.can_fail()) {
    require(fmt::format(
        "In ANSI mode, {} raises no error on any row: the new code computes it for every row.",
        sql_of(term)));
  }
}

bool is_internal_column(std::string_view name) {
  const bool of_window = name.starts_with("_w") && name.size() > 2 &&
                         name.find_first_not_of("e0123456789", 2) == std::string_view::npos;
  return of_window || std::ranges::any_of(
                          std::initializer_list<std::string_view>{
                              "pythonUDF", "_gen_", "_extract_", "_grouping", "_common_expr",
                              "_aggregate", "spark_grouping", "_nondeterministic", "_pythonUDF"},
                          [&](std::string_view prefix) { return name.starts_with(prefix); });
}

std::vector<Term> columns_made_not_null(const Term& conjunct) {
  const bool strict = std::ranges::any_of(
      std::initializer_list<std::string_view>{"=", "<", "<=", ">", ">=", "+", "-", "*", "/", "LIKE",
                                              "startswith", "endswith", "contains", "abs"},
      [&](std::string_view name) { return conjunct.is(name); });
  if (conjunct.is_column()) return {conjunct};
  std::vector<Term> columns;
  if (conjunct.is("IN") || (conjunct.is("NOT") && conjunct.arguments[0].is("="))) {
    return columns_made_not_null(conjunct.arguments[0]);
  }
  if (!strict && conjunct.kind != plan::TermKind::kCast) return columns;
  for (const Term& operand : conjunct.arguments) {
    std::ranges::move(columns_made_not_null(operand), std::back_inserter(columns));
  }
  return columns;
}

std::vector<Term> without_implied(std::vector<Term> conjuncts) {
  std::vector<Term> not_null;
  for (const Term& conjunct : conjuncts) {
    std::ranges::move(columns_made_not_null(conjunct), std::back_inserter(not_null));
  }
  std::erase_if(conjuncts, [&](const Term& conjunct) {
    return conjunct.is("isnotnull") &&
           std::ranges::find(not_null, conjunct.arguments[0]) != not_null.end();
  });
  return conjuncts;
}

}  // namespace afterglow::fix
