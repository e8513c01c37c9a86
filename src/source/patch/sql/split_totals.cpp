#include "patch/sql/split_totals.h"

#include <algorithm>

#include "afterglow/base/text.h"
#include "patch/sql/number_types.h"

namespace afterglow::source {
namespace {

bool has_decimals(const facts::Query& query) {
  return std::ranges::any_of(query.plan().operators, [&](const model::Operator& op) {
    const plan::Scan* scan = query.scan(op);
    return contains(lowercase(op.text), "decimal") || contains(op.text, "UnscaledValue") ||
           query.kind(op) == plan::Kind::kLocalData ||
           (scan != nullptr &&
            (scan->truncated.read_schema || scan->read_schema.empty() ||
             std::ranges::any_of(scan->read_schema, [](const plan::SchemaField& field) {
               return contains(field.type, "decimal");
             })));
  });
}

class SplitTotals {
 public:
  SplitTotals(SqlEditor& editor, PartialAggregation& table, bool is_outer_side)
      : editor_(&editor), table_(&table), is_outer_side_(is_outer_side) {}

  void split(const AggregateCall& call) {
    const ResolvedSelect& select = editor_->select();
    const bool is_extreme = call.function == "min" || call.function == "max";
    const bool counts_rows = call.function == "count" && select.uses_in(call.range).empty();
    // On the row that an outer join adds, the argument must be NULL, as the partial result is.
    const bool can_split =
        table_->can_compute(call.range) &&
        (!is_outer_side_ || select.column_at(call.argument) != nullptr ||
         (counts_rows && call.argument.end + 1 == call.range.end && call.argument.size() == 1 &&
          !select.tokens()[call.argument.begin].is("null")));
    // Repeats change neither, so their columns may be keys.
    if (call.is_distinct || (is_extreme && !can_split)) return;
    if (!can_split || !is_basic_aggregate(call.function)) {
      throw Refusal("The aggregate {} at {} cannot be split into a partial and a final aggregate.",
                    call.function, place_of(call));
    }
    std::string merged;
    if (call.function == "count") {
      const std::string count = partial(call, "count");
      merged = is_outer_side_ && counts_rows
                   ? editor_->words("coalesce(sum(coalesce({}, 1)), 0)", count)
                   : editor_->words("coalesce(sum({}), 0)", count);
    } else if (is_extreme) {
      merged = fmt::format("{}({})", call.function, partial(call, call.function));
    } else {
      merged = call.function == "sum" ? sum(call) : average(call);
    }
    table_->rewrite(call.range, merged);
  }

 private:
  std::string place_of(const AggregateCall& call) const {
    return editor_->flow().place(editor_->span_of(call.range));
  }

  NumberType type_of(const AggregateCall& call) const {
    const NumberType type = number_type_of(editor_->match(), editor_->select(), call.argument);
    if (type.kind == NumberType::Kind::kUnknown && has_decimals(editor_->match().query())) {
      throw Refusal(
          "The plan does not show the type of the {} at {}, so the rewrite could change its "
          "decimal precision.",
          call.function, place_of(call));
    }
    return type;
  }

  std::string partial(const AggregateCall& call, const std::string& function,
                      bool as_double = false) {
    const ColumnUse* column = editor_->select().column_at(call.argument);
    const std::string argument = editor_->copy(call.argument);
    const std::string filter = editor_->copy({call.argument.end + 1, call.range.end});
    return table_->add_total(
        fmt::format("{}({}){}{}", function,
                    as_double ? editor_->words("CAST({} AS double)", argument) : argument,
                    filter.empty() ? "" : " ", filter),
        column != nullptr ? function + "_" + column->name : "partial_" + function);
  }

  std::string sum(const AggregateCall& call) {
    const NumberType type = type_of(call);
    std::string total = fmt::format("sum({})", partial(call, "sum"));
    if (type.kind != NumberType::Kind::kDecimal) return total;
    return editor_->words("CAST({} AS decimal({},{}))", total, std::min(38, type.precision + 10),
                          type.scale);
  }

  std::string average(const AggregateCall& call) {
    const NumberType type = type_of(call);
    const bool is_decimal = type.kind == NumberType::Kind::kDecimal;
    const std::string total = fmt::format(
        "sum({})", partial(call, "sum", !is_decimal && type.kind != NumberType::Kind::kReal));
    const std::string count = editor_->words("nullif(sum({}), 0)", partial(call, "count"));
    if (!is_decimal) return fmt::format("({} / {})", total, count);
    // Spark averages a narrow decimal as a double of its unscaled value. It rounds a wider one
    // once; a quotient with ten digits to spare rounds alike, below ten billion rows.
    constexpr int kWidestAsDouble = 11;
    constexpr int kWidestQuotient = 14;
    if (type.precision > kWidestQuotient) {
      throw Refusal(
          "The avg at {} is of a wide decimal, and the rewrite could round it differently.",
          place_of(call));
    }
    if (type.precision > kWidestAsDouble) {
      return editor_->words("CAST(CAST({0} AS decimal({1},{2})) / {3} AS decimal({4},{5}))", total,
                            type.precision + 10, type.scale, count, type.precision + 4,
                            type.scale + 4);
    }
    return editor_->words("CAST(CAST({0} * {1} AS double) / {2} / {1} AS decimal({3},{4}))", total,
                          "1" + std::string(type.scale, '0'), count, type.precision + 4,
                          type.scale + 4);
  }

  SqlEditor* editor_;
  PartialAggregation* table_;
  bool is_outer_side_;
};

}  // namespace

void split_totals(SqlEditor& editor, PartialAggregation& first, bool is_outer_side) {
  SplitTotals totals(editor, first, is_outer_side);
  for (const AggregateCall& call : editor.select().aggregates) totals.split(call);
}

}  // namespace afterglow::source
