#pragma once

#include <optional>
#include <string>
#include <vector>

#include "afterglow/history/past_run.h"

namespace afterglow::history {

/// A limit that the job will reach if it goes on growing as it has, or that it has just passed.
struct Cliff {
  std::string kind;   ///< That of a LimitUse, or "deadline".
  std::string label;  ///< The table or stage; empty for a deadline.
  double value = 0;   ///< In the current run: bytes, or milliseconds for a deadline.
  double limit = 0;
  bool passed = false;
  model::Millis in_ms = 0;  ///< From the start of the current run until the trend reaches it.
  double in_runs = 0;
  std::string message;
  std::string advice;
};

/// Soonest first. Only the current run and those before it count.
std::vector<Cliff> find_cliffs(const JobHistory& history);

/// "2026-03-01", in UTC.
std::string day_of(model::Millis moment);

}  // namespace afterglow::history
