#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "afterglow/history/record_fields.h"

namespace afterglow::fleet {

inline std::int64_t as_figure(std::int64_t number) {
  return std::clamp(number, -history::kLargestFigure, history::kLargestFigure);
}

inline std::int64_t add_figures(std::int64_t a, std::int64_t b) {
  return as_figure(as_figure(a) + as_figure(b));
}

/// JSON as parse_summary gives it back, so that a summary keeps its bytes when it is merged.
std::string minified(const std::string& json);

}  // namespace afterglow::fleet
