#pragma once

#include "afterglow/base/toml.h"
#include "arguments.h"

namespace afterglow::cli {

/// The file that --config names, else afterglow.toml if there is one, else an empty table. Each
/// module reads its own section. Call it only once, since the file may be a pipe.
Toml load_config(const Arguments& arguments);

}  // namespace afterglow::cli
