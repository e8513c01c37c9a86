#include "arguments.h"

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include <algorithm>

#include "afterglow/base/error.h"
#include "afterglow/base/text.h"

namespace afterglow::cli {
namespace {

namespace po = boost::program_options;

std::vector<po::option> parse_words(const Command& command, const std::vector<Flag>& flags,
                                    const std::vector<std::string>& words) {
  po::options_description description;
  std::vector<std::string> spellings;
  for (const Flag& flag : flags) {
    const std::string name = std::string(flag.name) + (flag.name == "help" ? ",h" : "");
    description.add_options()(name.c_str(), new po::untyped_value(flag.value.empty()));
    spellings.push_back(fmt::format("--{}", flag.name));
  }
  // An abbreviation would break as soon as a later release added a flag with the same start.
  const int style = po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
  try {
    return po::command_line_parser(words).options(description).style(style).run().options;
  } catch (const po::unknown_option& error) {
    const std::string typed = error.get_option_name();
    const std::string hint = suggestion(split(typed, '=').front(), spellings);
    throw Error("{} has no flag {}{}", command.name, typed,
                hint.empty() ? fmt::format("; see afterglow {} --help", command.name) : hint);
  } catch (const po::error& error) {
    throw Error("{}", error.what());
  }
}

}  // namespace

std::vector<Flag> flags_of(const Command& command) {
  std::vector<Flag> flags = command.flags;
  for (const Flag& common : {
           Flag{"format", "FORMAT", "the output format"},
           Flag{"output", "FILE", "write the result to FILE, not to standard output"},
           Flag{"config", "FILE", "read settings from FILE (default: afterglow.toml, if present)"},
           Flag{"help", "", "show this help"},
       }) {
    if (std::ranges::find(flags, common.name, &Flag::name) == flags.end()) flags.push_back(common);
  }
  return flags;
}

Arguments::Arguments(const Command& command, const std::vector<std::string>& words) {
  const std::vector<Flag> flags = flags_of(command);
  for (const po::option& option : parse_words(command, flags, words)) {
    if (option.string_key.empty()) {
      operands_.push_back(option.value.front());
      continue;
    }
    std::vector<std::string>& values = values_[option.string_key];
    if (!values.empty() && !std::ranges::find(flags, option.string_key, &Flag::name)->repeats) {
      throw Error("--{} is given twice", option.string_key);
    }
    values.push_back(option.value.empty() ? "" : option.value.front());
  }
  if (has("help")) return;

  if (std::ssize(operands_) < command.min_operands ||
      std::ssize(operands_) > command.max_operands) {
    throw Error("usage: afterglow {0} {1}; see afterglow {0} --help", command.name,
                command.operands);
  }
  format_ = value("format").value_or(std::string(command.formats.front()));
  if (std::ranges::find(command.formats, format_) == command.formats.end()) {
    throw Error("{} has no format '{}'; choose from {}", command.name, format_,
                join({command.formats.begin(), command.formats.end()}, ", "));
  }
}

std::optional<std::string> Arguments::value(std::string_view flag) const {
  return has(flag) ? std::optional(values(flag).back()) : std::nullopt;
}

std::vector<std::string> Arguments::values(std::string_view flag) const {
  const auto found = values_.find(flag);
  return found == values_.end() ? std::vector<std::string>() : found->second;
}

std::vector<std::pair<std::string, std::string>> Arguments::pairs(std::string_view flag) const {
  std::vector<std::pair<std::string, std::string>> all;
  for (const std::string& pair : values(flag)) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string::npos) throw Error("--{} takes KEY=VALUE, not '{}'", flag, pair);
    all.emplace_back(trim(pair.substr(0, equals)), trim(pair.substr(equals + 1)));
  }
  return all;
}

std::optional<std::string> Arguments::output() const {
  return value("output") == "-" ? std::nullopt : value("output");
}

std::optional<std::int64_t> Arguments::integer(std::string_view flag, std::int64_t least,
                                               std::int64_t most) const {
  const std::optional<std::string> text = value(flag);
  if (!text) return std::nullopt;
  const std::optional<std::int64_t> number = parse_integer(*text);
  if (!number || *number < least || *number > most) {
    throw Error("--{} takes a whole number from {} to {}, not '{}'", flag, least, most, *text);
  }
  return number;
}

}  // namespace afterglow::cli
