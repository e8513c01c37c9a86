#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "afterglow/facts/table.h"

namespace afterglow::facts {

/// Ids as a cell: "3,4,7".
std::string id_list(const std::vector<int>& ids);

/// The id of a stage, a job, an execution or an operator that may be null.
template <class Item>
auto id_of(const Item* item) {
  return item != nullptr ? std::optional(item->id) : std::nullopt;
}

/// The rows of a table that shows one fact as it is.
template <class Fact>
const auto& rows_of(const Facts& facts) {
  return facts.get<Fact>().all;
}

/// Empty text, an empty optional and a number that is not finite become NULL.
template <class T>
Value to_value(const T& cell) {
  if constexpr (requires { cell.has_value(); }) {
    return cell ? to_value(*cell) : Value();
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<std::int64_t>(cell);
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::isfinite(cell) ? Value(cell) : Value();
  } else if constexpr (std::is_same_v<T, std::vector<int>>) {
    return to_value(id_list(cell));
  } else {
    const std::string_view text = cell;
    return text.empty() ? Value() : Value(std::string(text));
  }
}

template <class T>
constexpr ColumnType column_type() {
  if constexpr (requires(T cell) { cell.has_value(); }) {
    return column_type<typename T::value_type>();
  } else {
    return std::is_integral_v<T>         ? ColumnType::kInteger
           : std::is_floating_point_v<T> ? ColumnType::kReal
                                         : ColumnType::kText;
  }
}

/// Builds a Table whose rows come from `kRows(facts)`, a function that returns a vector or a
/// reference to one. A column's SQL type follows from its C++ type.
template <auto kRows>
class TableOf {
  using Result = std::invoke_result_t<decltype(kRows), const Facts&>;

 public:
  using Row = typename std::remove_cvref_t<Result>::value_type;

  TableOf(std::string_view name, std::string_view doc) : table_{name, doc, &make_rows, {}} {}

  /// A column from a lambda that captures nothing and takes `(row)` or `(facts, row)`.
  template <class Get>
  TableOf& column(std::string_view name, std::string_view doc, Get /*get*/) {
    using Cell = std::remove_cvref_t<decltype(call<Get>(std::declval<Facts&>(), nullptr))>;
    table_.columns.push_back({name, doc, column_type<Cell>(), &cell<Get>});
    return *this;
  }

  /// A column from a member of the row: `column<&Row::bytes>("bytes", "...")`.
  template <auto kMember>
  TableOf& column(std::string_view name, std::string_view doc) {
    return column(name, doc,
                  [](const Row& row) -> decltype(auto) { return std::invoke(kMember, row); });
  }

  operator Table() { return std::move(table_); }

 private:
  template <class Get>
  static decltype(auto) call(const Facts& facts, const void* row) {
    if constexpr (std::is_invocable_v<Get, const Row&>) {
      return Get{}(*static_cast<const Row*>(row));
    } else {
      return Get{}(facts, *static_cast<const Row*>(row));
    }
  }

  template <class Get>
  static Value cell(const Facts& facts, const void* row) {
    return to_value(call<Get>(facts, row));
  }

  static Rows make_rows(const Facts& facts) {
    if constexpr (std::is_reference_v<Result>) {
      const std::vector<Row>& rows = kRows(facts);
      return {nullptr, rows.data(), sizeof(Row), rows.size()};
    } else {
      const auto rows = std::make_shared<const std::vector<Row>>(kRows(facts));
      return {rows, rows->data(), sizeof(Row), rows->size()};
    }
  }

  Table table_;
};

}  // namespace afterglow::facts
