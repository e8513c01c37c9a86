#include "names.h"

#include <limits>

#include "afterglow/base/text.h"
#include "afterglow/base/words.h"

namespace afterglow::input {
namespace {

using words::take_prefix;

/// Spark replaces the dots in an application's id, so the first one starts the suffixes.
std::string_view without_suffixes(std::string_view name) { return name.substr(0, name.find('.')); }

std::optional<PartName> rolling_part(std::string_view rest) {
  const std::size_t end = rest.find('_');
  const std::optional<std::int64_t> number = parse_integer(rest.substr(0, end));
  if (end == std::string_view::npos || !number || *number < 0) return std::nullopt;
  PartName part;
  part.application = without_suffixes(rest.substr(end + 1));
  part.order = *number;
  part.compacted = contains(rest, ".compact");
  part.marker = rest.ends_with(".compact.inprogress");
  return part;
}

/// "-2024-01-31--15-00" comes before "", the part that was still being written.
std::optional<PartName> databricks_part(std::string_view stamp) {
  const std::optional<std::int64_t> digits = parse_integer(replace_all(stamp, "-", ""));
  if (!stamp.empty() && !(digits && stamp.starts_with('-') && contains(stamp, "--"))) {
    return std::nullopt;
  }
  PartName part;
  part.layout = PartName::Layout::kDatabricks;
  part.order = digits.value_or(std::numeric_limits<std::int64_t>::max());
  return part;
}

}  // namespace

bool is_stray_file(std::string_view name) {
  for (const std::string_view known : {"__MACOSX", "_SUCCESS", "Thumbs.db", "desktop.ini"}) {
    if (name == known) return true;
  }
  return name.starts_with('.') || name.ends_with(".crc") || name.ends_with("_$folder$") ||
         name.ends_with(":Zone.Identifier");
}

std::optional<PartName> parse_part_name(std::string_view name) {
  if (take_prefix(name, "events_")) return rolling_part(name);
  if (take_prefix(name, "eventlog")) return databricks_part(without_suffixes(name));
  if (!take_prefix(name, "appstatus_")) return std::nullopt;
  PartName part;
  part.application = without_suffixes(name);
  part.marker = true;
  return part;
}

}  // namespace afterglow::input
