#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "afterglow/base/toml.h"
#include "afterglow/gate/change.h"
#include "afterglow/gate/checks.h"
#include "afterglow/gate/query.h"

namespace afterglow::gate {

/// What a change does to the verdict. Only an error fails it.
enum class Level : std::uint8_t { kOff, kNote, kWarning, kError };

/// "off", "note", "warning", "error"
std::string_view to_string(Level level);

/// How far one measurement may grow beyond what a larger input explains.
struct Budget {
  enum class Unit : std::uint8_t { kBytes, kCount, kMillis };

  std::string_view name;   ///< Its key in [gate.budgets].
  std::string_view label;  ///< "Shuffle"
  std::optional<std::int64_t> history::Usage::*measure = nullptr;
  Unit unit = Unit::kBytes;
  double growth = 0;       ///< As a share of the baseline's figure.
  std::int64_t noise = 0;  ///< Growth by no more than this never counts.
};

/// Lets changes pass. Its patterns take the shell's wildcards.
struct Waiver {
  std::string query = "*";
  std::string kind = "*";
  std::string table;  ///< Empty for any, or none.
  std::string check = "*";
  std::string reason;
  std::string expires;   ///< The last day on which it holds, as YYYY-MM-DD; empty for never.
  std::string location;  ///< "afterglow.toml:12"

  bool covers(const std::string& query_name, const Change& change) const;
  bool expired(std::string_view today) const { return !expires.empty() && expires < today; }
};

/// The [gate] section of the config file.
struct Policy {
  Policy();
  /// Throws Error, with the file and line, for anything that it does not understand.
  explicit Policy(const Toml& config);

  std::map<std::string, Level, std::less<>> levels;  ///< By kind of change, where not the default.
  std::vector<Budget> budgets;
  /// The least severity at which a finding counts; nothing for never.
  std::optional<Severity> new_findings = Severity::kCritical;
  std::optional<Severity> new_query_findings = Severity::kWarning;
  std::vector<Waiver> waivers;
  bool strict = false;  ///< No excuse lowers the level of a regression.
  std::vector<Expectation> expectations;
  std::vector<Limit> limits;
  /// A limit is meant for this very candidate. Those of a config file may also meet plan dumps.
  bool needs_log = false;

  /// It replaces any limit with the same key.
  void set_limit(const Limit& limit);
  Level level_of(const Change& change) const;
};

}  // namespace afterglow::gate
