#pragma once

#include <cstdint>

#include "afterglow/model/stage.h"

// What a task or a stage read, from its sources and from shuffles together.

namespace afterglow::facts {

inline std::int64_t rows_read(const model::TaskMetrics& metrics) {
  return metrics.input_records + metrics.shuffle_read_records;
}

inline std::int64_t bytes_read(const model::TaskMetrics& metrics) {
  return metrics.input_bytes + metrics.shuffle_read_bytes;
}

}  // namespace afterglow::facts
