#include "afterglow/plan/running_totals.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "afterglow/base/text.h"
#include "afterglow/plan/relation.h"

namespace afterglow::plan {
namespace {

using model::Operator;

/// A sum of columns, each added or subtracted, and of a whole number.
struct LinearSum {
  std::vector<std::pair<Attribute, int>> columns;
  std::int64_t constant = 0;
  bool has_days = false;

  bool add(const Expression& term, int sign) {
    // RANGE takes an int.
    constexpr std::int64_t kLargest = 1'000'000'000;
    if (term.kind == ExpressionKind::kAttribute) {
      columns.push_back({{term.name, term.id}, sign});
      return true;
    }
    if (term.kind == ExpressionKind::kLiteral) {
      const std::int64_t number = parse_integer(term.text).value_or(kLargest);
      if (number >= kLargest || number <= -kLargest) return false;
      constant += sign * number;
      return true;
    }
    const bool adds = term.is("+") || term.is("date_add");
    if (term.arguments.size() != 2 || !(adds || term.is("-") || term.is("date_sub") ||
                                        term.is("datediff") || term.is("date_diff"))) {
      return false;
    }
    has_days = has_days || term.kind == ExpressionKind::kCall;
    return add(term.arguments[0], sign) && add(term.arguments[1], adds ? sign : -sign);
  }
};

bool is_whole(const TypedPlan& plan, const Attribute& column) {
  using enum DataType;
  DataType type = plan.stored_type(column);
  const std::string text = fmt::format("{}#{}", column.name, column.id);
  const std::optional<SourceColumn> source = plan.lineage().source(text);
  if (type == kUnknown && source && !contains(plan.lineage().expand(text), "cast(")) {
    const std::vector<Attribute>& read = plan.scan(plan.at(source->scan))->output;
    const auto stored = std::ranges::find(read, source->column, &Attribute::name);
    if (stored != read.end()) type = plan.stored_type(*stored);
  }
  return type == kInteger || type == kLong || type == kDate;
}

/// Reads one comparison of the two positions. `totals.summed` is set.
bool add_bound(const TypedPlan& plan, const Operator& join, const Expression& test,
               RunningTotals& totals) {
  const bool is_less = test.is("<") || test.is("<=");
  LinearSum sum;
  if (!(is_less || test.is(">") || test.is(">=")) || test.arguments.size() != 2 ||
      !sum.add(test.arguments[0], is_less ? 1 : -1) ||
      !sum.add(test.arguments[1], is_less ? -1 : 1) || sum.columns.size() != 2 ||
      sum.columns[0].second == sum.columns[1].second) {
    return false;
  }
  const auto side_of = [&](const Attribute& column) {
    return plan.side_of(join, fmt::format("{}#{}", column.name, column.id));
  };
  if (side_of(sum.columns[0].first) != totals.summed) std::swap(sum.columns[0], sum.columns[1]);
  const auto& [position, sign] = sum.columns[0];
  const Attribute& own = sum.columns[1].first;
  const bool is_first = !totals.low && !totals.high;
  if (side_of(position) != totals.summed || side_of(own) != other(totals.summed) ||
      (!is_first && (position != totals.position || own != totals.own_position))) {
    return false;
  }
  totals.position = position;
  totals.own_position = own;
  // Now sign * (position - own) + constant is below 0, or at most 0.
  const bool is_strict = test.name.size() == 1;
  const std::int64_t most = -sum.constant - (is_strict ? 1 : 0);
  // With fractions, a window would round its sums of positions in other places than the join did.
  if ((is_strict || sum.constant != 0 || test.arguments[0].is("-") || test.arguments[1].is("-")) &&
      !sum.has_days && !is_whole(plan, position)) {
    totals.is_exact = false;
  }
  std::optional<std::int64_t>& bound = sign > 0 ? totals.high : totals.low;
  return !std::exchange(bound, sign * most);
}

bool is_same_column(const TypedPlan& plan, const std::string& a, const std::string& b) {
  return display(a) == display(b) ||
         display(plan.lineage().expand(a)) == display(plan.lineage().expand(b));
}

bool joins_itself(const TypedPlan& plan, const Operator& op, const RunningTotals& totals) {
  const Join& join = *plan.join(op);
  const Operator& left = plan.at(op.children[0]);
  const Operator& right = plan.at(op.children[1]);
  const auto is_same = [&](const std::string& a, const std::string& b) {
    return is_same_column(plan, a, b);
  };
  return plan.kind(origin_of(plan, left)) == plan.kind(origin_of(plan, right)) &&
         tables_of(plan, left) == tables_of(plan, right) &&
         std::ranges::equal(join.left_keys, join.right_keys, is_same) &&
         is_same(fmt::format("{}#{}", totals.position.name, totals.position.id),
                 fmt::format("{}#{}", totals.own_position.name, totals.own_position.id));
}

/// Whether the text has columns of that input, maybe through the Project above the join.
bool uses_side(const TypedPlan& plan, const Operator& join, Side side, const std::string& text) {
  const Operator& input = plan.at(join.children[static_cast<std::size_t>(side)]);
  return std::ranges::any_of(attributes(text), [&](const Attribute& column) {
    if (plan.mentions(input, column)) return true;
    const std::string* made_of = plan.lineage().definition(column);
    return made_of != nullptr && !plan.mentions(join, column) &&
           std::ranges::any_of(attributes(*made_of),
                               [&](const Attribute& part) { return plan.mentions(input, part); });
  });
}

std::string bound_text(std::int64_t offset) {
  return offset == 0
             ? "CURRENT ROW"
             : fmt::format("{} {}", std::abs(offset), offset < 0 ? "PRECEDING" : "FOLLOWING");
}

std::string frame_of(const RunningTotals& totals, const std::string& position) {
  // Spark computes a frame that ends at UNBOUNDED FOLLOWING again for each row.
  if (!totals.high) {
    return fmt::format("ORDER BY {} DESC RANGE BETWEEN UNBOUNDED PRECEDING AND {}", position,
                       bound_text(-totals.low.value_or(0)));
  }
  if (!totals.low && totals.high == 0) return "ORDER BY " + position;
  return fmt::format("ORDER BY {} RANGE BETWEEN {} AND {}", position,
                     totals.low ? bound_text(*totals.low) : "UNBOUNDED PRECEDING",
                     bound_text(*totals.high));
}

}  // namespace

RunningWindow::RunningWindow(const RunningTotals& totals, std::vector<std::string> keys,
                             const std::string& position, bool is_outer) {
  for (const std::string& key : keys) can_match_ += key + " IS NOT NULL AND ";
  can_match_ += position + " IS NOT NULL";
  // A frame without a start would take in the rows that have no position.
  if (is_outer) keys.push_back(position + " IS NULL");
  spec_ =
      (keys.empty() ? "" : "PARTITION BY " + join(keys, ", ") + " ") + frame_of(totals, position);
  if (!is_outer) return;
  guard_ = totals.matches_itself()
               ? can_match_
               : fmt::format("{} AND count(*) OVER ({}) > 0", can_match_, spec_);
}

std::string RunningWindow::over(const std::string& function) const {
  const std::string total = fmt::format("{} OVER ({})", function, spec_);
  return guard_.empty() ? total : fmt::format("CASE WHEN {} THEN {} END", guard_, total);
}

std::optional<RunningTotals> as_running_totals(const TypedPlan& plan, const Operator& op) {
  using enum Kind;
  const Join* join = plan.join(op);
  if (join == nullptr || join->condition.empty() || join->truncated || op.children.size() != 2) {
    return std::nullopt;
  }
  const Operator* next = plan.above(op, {kProject, kSort});
  const Aggregate* aggregate = next != nullptr ? plan.aggregate(*next) : nullptr;
  if (aggregate == nullptr || !aggregate->partial || aggregate->truncated) return std::nullopt;
  const std::string keys = afterglow::join(aggregate->keys, ", ");
  for (const Side summed : {Side::kRight, Side::kLeft}) {
    const bool keeps_own_rows = join->type == JoinType::kInner || join->type == JoinType::kCross ||
                                (join->type == JoinType::kLeftOuter && summed == Side::kRight);
    RunningTotals totals{next, summed};
    const auto is_bound = [&](const std::string& test) {
      return add_bound(plan, op, plan.expression(test), totals);
    };
    if (!keeps_own_rows || !std::ranges::all_of(conjuncts(join->condition), is_bound) ||
        (totals.low && totals.high && totals.low > totals.high)) {
      continue;
    }
    totals.is_self_join = joins_itself(plan, op, totals);
    const auto is_of_own_rows = [&](const std::string& function) {
      return uses_side(plan, op, other(summed), function) &&
             !function.starts_with("partial_min(") && !function.starts_with("partial_max(");
    };
    if (uses_side(plan, op, other(summed), keys) &&
        !(totals.is_self_join && uses_side(plan, op, summed, keys)) &&
        std::ranges::none_of(aggregate->functions, is_of_own_rows)) {
      return totals;
    }
  }
  return std::nullopt;
}

}  // namespace afterglow::plan
