#pragma once

#include <optional>
#include <string>
#include <vector>

#include "afterglow/history/cliffs.h"
#include "afterglow/history/trials.h"

namespace afterglow::history {

/// What a job's history says of the current run. It points to nothing in the history.
struct Lessons {
  std::size_t other_runs = 0;
  model::Millis first_start = 0;
  std::optional<Noise> noise;
  std::vector<Trial> trials;
  std::vector<Cliff> cliffs;
};

Lessons lessons_of(const JobHistory& history);

/// How long a finding has been listed, in the sound runs before the current run.
struct FindingAge {
  std::size_t runs_with = 0;
  std::size_t earlier_runs = 0;
  model::Millis first_start = 0;  ///< Of the first run with it.
  bool unbroken = false;          ///< Every run since then has it.

  /// "new", "always", "since" or "sometimes".
  std::string_view status() const;
  std::string sentence() const;
};

/// Nothing if there is no such run.
std::optional<FindingAge> age_of(const std::string& finding_id, const JobHistory& history);

}  // namespace afterglow::history
