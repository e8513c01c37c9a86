#include "match/call_sites.h"

#include <algorithm>
#include <optional>

#include "afterglow/base/text.h"
#include "afterglow/base/words.h"
#include "read/tokens.h"

namespace afterglow::source {
namespace {

/// `place` is "path:line". The job ran in another folder, so paths are compared from their ends.
std::optional<Span> line_named(const Files& files, std::string_view place) {
  const std::size_t colon = place.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const std::int64_t line = parse_integer(trim(place.substr(colon + 1))).value_or(0);
  const std::vector<std::string_view> logged = split(place.substr(0, colon), '/');
  std::vector<int> best;
  std::ptrdiff_t most = 1;
  for (int id = 0; id < std::ssize(files.all); ++id) {
    if (!files.all[id].diff_name.ends_with(logged.back())) continue;
    const std::vector<std::string_view> own = split(files.all[id].diff_name, '/');
    const std::ptrdiff_t shared =
        std::mismatch(own.rbegin(), own.rend(), logged.rbegin(), logged.rend()).first -
        own.rbegin();
    if (shared > most) best.clear();
    if (shared >= most) best.push_back(id);
    most = std::max(most, shared);
  }
  if (best.size() != 1) return std::nullopt;
  const File& file = files.all[best.front()];
  if (line < 1 || line > std::ssize(file.line_starts)) return std::nullopt;
  const std::size_t begin = file.line_starts[line - 1];
  return Span{best.front(), begin, begin + file.line(static_cast<int>(line)).size()};
}

}  // namespace

std::vector<Span> frames_in(const Files& files, std::string_view call_site,
                            std::string_view stack) {
  std::vector<Span> frames;
  const auto add = [&](std::string_view place) {
    const std::optional<Span> line = line_named(files, place);
    if (line && std::ranges::count(frames, *line) == 0) frames.push_back(*line);
  };
  if (!verb_of(call_site).empty()) add(call_site.substr(call_site.find(" at ") + 4));
  for (std::string_view frame : split(stack.substr(0, stack.find("\n== SQL")), '\n')) {
    frame = trim(frame);
    const std::size_t open = frame.find('(');
    if (open != std::string_view::npos && frame.ends_with(')') &&
        !frame.starts_with("org.apache.")) {
      add(frame.substr(open + 1, frame.size() - open - 2));
    }
  }
  return frames;
}

std::string verb_of(std::string_view call_site) {
  const std::size_t at = call_site.find(" at ");
  if (at == std::string_view::npos || !contains(call_site, ":")) return "";
  const std::string_view verb = call_site.substr(0, at);
  return is_identifier(verb) ? std::string(verb) : "";
}

std::string_view verb_family(std::string_view verb) {
  if (words::is_one_of(verb, {"collect", "collectToPython", "collectAsList", "take", "head",
                              "first", "tail", "toPandas", "toArrow", "isEmpty"})) {
    return "collect";
  }
  if (verb == "showString") return "show";
  return words::is_one_of(verb, {"show", "count", "parquet", "csv", "json", "orc", "save",
                                 "saveAsTable", "insertInto", "jdbc", "sql"})
             ? verb
             : "";
}

}  // namespace afterglow::source
