#pragma once

#include <cstdint>

#include "match/query_match.h"

namespace afterglow::source {

/// The type of a number in SQL. A sum of sums of decimals is wider than the one sum that it
/// replaces, and must be cast back, since the width decides how later quotients are rounded.
struct NumberType {
  enum class Kind : std::uint8_t { kUnknown, kNull, kWhole, kDecimal, kReal };

  Kind kind = Kind::kUnknown;
  int precision = 0;  ///< Of a whole number, that of the decimal which Spark makes of it.
  int scale = 0;
};

/// By Spark's rules, from the types in the plan's scans.
NumberType number_type_of(const QueryMatch& match, const ResolvedSelect& select, Range expression);

}  // namespace afterglow::source
