#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "afterglow/base/toml.h"
#include "afterglow/model/run.h"

namespace afterglow::fleet {

/// The config file's [deadlines]: patterns of job names, each with the longest that a run may take.
struct Deadlines {
  std::vector<std::pair<std::string, model::Millis>> by_pattern;

  /// Of the first pattern that fits.
  std::optional<model::Millis> of(const std::string& application) const;
};

/// Throws Error, with the line, for a mistake.
Deadlines load_deadlines(const Toml& config);

}  // namespace afterglow::fleet
