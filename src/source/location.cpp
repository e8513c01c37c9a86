#include "location.h"

#include "afterglow/base/text.h"
#include "masked_lines.h"
#include "read/tokens.h"

namespace afterglow::source {

analysis::Location location_of(const Flow& flow, const Span& span) {
  constexpr std::size_t kLongestLine = 200;
  const File& file = flow.file(span);
  // In Scala, the dot of a call may end the line before it.
  const Tokens call(flow.text(span), file.type);
  const int line = file.line_at(span.begin + (call[0].is(".") ? call[1].begin : 0));
  return {file.name, line, shorten(masked_lines(file.text)[line - 1], kLongestLine),
          file.path.generic_string()};
}

}  // namespace afterglow::source
