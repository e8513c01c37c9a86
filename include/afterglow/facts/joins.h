#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "afterglow/facts/queries.h"
#include "afterglow/plan/join.h"

namespace afterglow::facts {

/// One input of a join.
struct JoinInput {
  const model::Operator* top = nullptr;  ///< The join's child.
  /// The exchanges directly below the join, sorts aside. An input that adaptive execution turned
  /// into a broadcast has both.
  const model::Operator* shuffle = nullptr;
  const model::Operator* broadcast = nullptr;
  const model::Stage* stage = nullptr;  ///< The one that wrote the shuffle, else that ran `top`.
  std::optional<std::int64_t> rows;
  std::optional<std::int64_t> bytes;  ///< In memory, as Spark tests it against the threshold.
  std::optional<std::int64_t> shuffle_bytes;      ///< Compressed.
  std::optional<std::int64_t> skewed_partitions;  ///< Those that adaptive execution split.
};

/// A join and what it measured. A dump measures nothing.
struct JoinFacts : Site, plan::Join {
  std::array<JoinInput, 2> inputs;
  std::optional<std::int64_t> rows;

  const JoinInput& input(plan::Side side) const { return inputs[static_cast<std::size_t>(side)]; }
  /// The tables that feed a side: "orders", "orders and 3 more", else "the left side".
  std::string label(plan::Side side) const;
};

struct Joins {
  explicit Joins(const Facts& facts);

  /// Null unless the operator is a join of that execution's plan.
  const JoinFacts* find(const model::Execution& execution, const model::Operator& op) const;

  std::vector<JoinFacts> all;  ///< By execution, then operator.
};

}  // namespace afterglow::facts
