#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "command.h"

namespace afterglow::cli {

/// The flags of a command, with those that every command takes.
std::vector<Flag> flags_of(const Command& command);

/// A command line that fits its command.
class Arguments {
 public:
  /// Throws Error for an unknown flag or format, or the wrong number of operands.
  Arguments(const Command& command, const std::vector<std::string>& words);

  const std::vector<std::string>& operands() const { return operands_; }
  const std::string& format() const { return format_; }

  bool has(std::string_view flag) const { return values_.contains(flag); }
  std::optional<std::string> value(std::string_view flag) const;
  std::vector<std::string> values(std::string_view flag) const;
  /// The values of a flag that takes KEY=VALUE. Throws Error for one without the sign.
  std::vector<std::pair<std::string, std::string>> pairs(std::string_view flag) const;
  /// What --output names; nothing for standard output.
  std::optional<std::string> output() const;
  /// Throws Error unless the value is a whole number from `least` to `most`.
  std::optional<std::int64_t> integer(std::string_view flag, std::int64_t least,
                                      std::int64_t most) const;

 private:
  std::map<std::string, std::vector<std::string>, std::less<>> values_;
  std::vector<std::string> operands_;
  std::string format_;
};

}  // namespace afterglow::cli
