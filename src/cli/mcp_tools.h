#pragma once

#include "afterglow/mcp/server.h"
#include "arguments.h"

namespace afterglow::cli {

/// The commands as MCP tools. `arguments` are those of `afterglow mcp`, and must outlive the
/// server.
mcp::Server server_for(const Arguments& arguments);

}  // namespace afterglow::cli
