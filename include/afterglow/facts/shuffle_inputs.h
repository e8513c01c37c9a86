#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "afterglow/facts/queries.h"
#include "afterglow/plan/views.h"

namespace afterglow::facts {

/// A shuffle as one stage read it.
struct ShuffleInput : plan::Exchange, plan::ShuffleRead {
  const model::Operator* exchange = nullptr;
  const model::Operator* reader = nullptr;  ///< The first operator that its rows reach.
  std::size_t position = 0;                 ///< Among the inputs of that operator.

  std::int64_t bytes() const { return exchange->metric("shuffle bytes written").value_or(0); }
};

/// The shuffles that a stage read; none outside SQL.
std::vector<ShuffleInput> shuffle_inputs(const Facts& facts, const model::Stage& stage);

/// The size up to which adaptive execution merges the stage's partitions; nothing if it is off.
std::optional<double> coalescing_target(const Facts& facts, const model::Stage& stage);

}  // namespace afterglow::facts
