#include "afterglow/plan/conditions.h"

#include <algorithm>
#include <array>

#include "afterglow/base/text.h"
#include "afterglow/plan/relation.h"

namespace afterglow::plan {
namespace {

bool is_constant(const Expression& expression) {
  return expression.kind == ExpressionKind::kLiteral && !is_truncated(expression.text);
}

bool only_moves_rows(const TypedPlan& plan, const model::Operator& op) {
  using enum Kind;
  const Kind kind = plan.kind(op);
  return kind == kCoalesce || kind == kSort || kind == kShuffleRead ||
         (kind == kShuffle && !plan.is_reused(op));
}

/// A source is handed only tests of bare columns against constants.
bool was_pushed(const Scan& scan, const Expression& conjunct) {
  if (conjunct.is("AND") || conjunct.is("OR") || conjunct.is("NOT")) {
    return std::ranges::all_of(conjunct.arguments,
                               [&](const Expression& part) { return was_pushed(scan, part); });
  }
  const std::optional<Comparison> test = as_comparison(conjunct);
  const bool matches =
      conjunct.is("StartsWith") || conjunct.is("EndsWith") || conjunct.is("Contains");
  const Expression* subject = test ? test->subject
                              : matches && conjunct.arguments.size() == 2
                                  ? conjunct.arguments.data()
                                  : &conjunct;
  if (conjunct.is("isnull") && conjunct.arguments.size() == 1) {
    const std::string wanted = "IsNull(" + conjunct.arguments[0].name + ")";
    return std::ranges::any_of(scan.pushed_filters,
                               [&](const std::string& pushed) { return contains(pushed, wanted); });
  }
  return subject->kind == ExpressionKind::kAttribute && pushes_filter_on(scan, subject->name);
}

/// Delta's MERGE picks its files by the bounds in ON before it plans the scan, which then shows
/// none.
bool chose_deltas_files(const Scan& scan, const Expression& conjunct) {
  if (scan.file_index != "TahoeBatchFileIndex") return false;
  const std::vector<Attribute> columns = attributes(conjunct.text);
  return !columns.empty() && std::ranges::all_of(columns, [&](const Attribute& column) {
    return scan.is_partition_column(column.name);
  });
}

}  // namespace

std::optional<Comparison> as_comparison(const Expression& conjunct) {
  constexpr std::array<std::string_view, 6> kSymbols = {"=", "<", "<=", ">", ">=", "IN"};
  const auto* symbol = std::ranges::find(kSymbols, conjunct.name == "<=>" ? "=" : conjunct.name);
  if (conjunct.kind != ExpressionKind::kOperator || symbol == kSymbols.end() ||
      conjunct.arguments.size() < 2) {
    return std::nullopt;
  }
  const bool turned = is_constant(conjunct.arguments[0]);
  Comparison test{&conjunct.arguments[turned ? 1 : 0], turned ? mirrored(*symbol) : *symbol};
  for (const Expression& argument : conjunct.arguments) {
    if (&argument != test.subject) test.values.push_back(&argument);
  }
  const bool constant =
      std::ranges::all_of(test.values, [](const auto* value) { return is_constant(*value); });
  return constant ? std::optional(std::move(test)) : std::nullopt;
}

std::string_view mirrored(std::string_view symbol) {
  if (symbol == "<=>") return symbol;
  if (symbol.starts_with('<')) return symbol == "<" ? ">" : ">=";
  if (symbol.starts_with('>')) return symbol == ">" ? "<" : "<=";
  return symbol;
}

bool is_runtime_filter(std::string_view conjunct) {
  return conjunct.starts_with("might_contain(") || conjunct.starts_with("dynamicpruning") ||
         conjunct == "true";
}

bool is_implied(std::string_view conjunct) {
  return conjunct.starts_with("isnotnull(") || conjunct.starts_with("gpuisnotnull(") ||
         contains(conjunct, "might_contain") || contains(conjunct, "dynamicpruning") ||
         conjunct == "true" || is_deleted_row_flag(conjunct);
}

bool pushes_filter_on(const Scan& scan, std::string_view column) {
  const std::string name = lowercase(column);
  return std::ranges::any_of(scan.pushed_filters, [&](const std::string& pushed) {
    const std::string text = replace_all(lowercase(pushed), "`", "");
    // The second form is that of Iceberg and of other sources that print SQL.
    return contains(text, "(" + name + ",") ||
           (text.starts_with(name + " ") && !text.ends_with(" is not null"));
  });
}

ScanFilter filter_of_scan(const TypedPlan& plan, const model::Operator& scan) {
  using enum ConjunctUse;
  const Scan& read = *plan.scan(scan);
  ScanFilter found;
  for (const std::string& text : read.partition_filters) {
    found.conjuncts.push_back({&plan.expression(text), is_implied(text) ? kImplied : kPartition});
  }
  std::vector<std::string> udfs;
  const model::Operator* row_function = nullptr;
  bool renamed = false;
  for (const model::Operator* at = plan.consumer(scan); at != nullptr; at = plan.consumer(*at)) {
    if (const Filter* filter = plan.filter(*at)) {
      for (const std::string& text : filter->conjuncts) {
        const bool implied = is_implied(text);
        const Expression& conjunct =
            plan.expression(renamed && !implied ? plan.lineage().expand(text) : text);
        const bool pushed = found.top == nullptr && !renamed && was_pushed(read, conjunct);
        found.conjuncts.push_back({&conjunct,
                                   implied                              ? kImplied
                                   : chose_deltas_files(read, conjunct) ? kPartition
                                   : pushed                             ? kPushed
                                                                        : kResidual,
                                   at});
      }
      found.top = at;
      found.udfs = udfs;
      found.row_function = row_function;
    } else if (const PythonUdf* udf = plan.python_udf(*at)) {
      udfs.insert(udfs.end(), udf->names.begin(), udf->names.end());
      if (!is_scalar_python_udf(*at)) row_function = at;
      renamed = true;
    } else if (plan.kind(*at) == Kind::kProject) {
      renamed = true;
    } else if (!only_moves_rows(plan, *at)) {
      break;
    }
  }
  return found;
}

bool can_filter_before(const TypedPlan& plan, const model::Operator& row_function,
                       std::string_view column) {
  const PythonUdf* udf = plan.python_udf(row_function);
  if (udf == nullptr || udf->calls.empty()) return false;
  if (row_function.name.starts_with("MapIn") || row_function.name == "PythonMapInArrow")
    return true;
  if (!row_function.name.starts_with("FlatMapGroupsIn") || contains(row_function.name, "State")) {
    return false;
  }
  const std::string_view text = row_function.text;
  const std::vector<Attribute> keys = attributes(text.substr(0, text.find(udf->calls[0])));
  return std::ranges::find(keys, column, &Attribute::name) != keys.end();
}

bool feeds_row_by_row(const TypedPlan& plan, const model::Operator& scan,
                      const model::Operator& join) {
  using enum Kind;
  for (const model::Operator* at = plan.consumer(scan); at != nullptr; at = plan.consumer(*at)) {
    if (at == &join) return true;
    const Kind kind = plan.kind(*at);
    const bool alone = kind == kFilter || kind == kProject || kind == kSort || kind == kShuffle ||
                       kind == kUnion || kind == kShuffleRead || kind == kBroadcast ||
                       kind == kJoin || is_scalar_python_udf(*at);
    if (!alone || is_nondeterministic(at->text)) break;
  }
  return false;
}

bool ends_sorted(const TypedPlan& plan, const model::Operator& top) {
  using enum Kind;
  const model::Operator* at = &plan.below(top, {kProject, kFilter});
  // A write sorts by its partition columns itself, in one Sort that is not global.
  const Sort* sort = plan.sort(*at);
  if (sort == nullptr) return false;
  const model::Operator* write = plan.above(*at, {kProject});
  const Write* written = write != nullptr ? plan.write(*write) : nullptr;
  return sort->global || written == nullptr ||
         sort->keys.size() > written->partition_columns.size();
}

}  // namespace afterglow::plan
