#pragma once

#include <string>

#include "patch/job/code.h"

namespace afterglow::source {

/// The code of the path or table that a write names, as the statement at this depth of its stack
/// can say it. The write often stands in a helper, and the later actions in its caller. Throws
/// Refusal if it could have another value there.
std::string written_path(const Code& code, const Node& write, std::size_t depth);

}  // namespace afterglow::source
