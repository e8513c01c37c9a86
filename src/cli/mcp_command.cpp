#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "afterglow/base/error.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/mcp/server.h"
#include "config.h"
#include "console.h"
#include "loading.h"
#include "mcp_tools.h"
#include "redaction.h"

namespace afterglow::cli {
namespace {

/// Moves standard input to a new descriptor, so that no command can read the client's messages.
int take_standard_input() {
  const int requests = dup(STDIN_FILENO);
  const int nothing = open("/dev/null", O_RDONLY);
  if (requests < 0 || nothing < 0 || dup2(nothing, STDIN_FILENO) < 0) {
    throw Error("cannot read standard input");
  }
  close(nothing);
  return requests;
}

Exit run_mcp(const Arguments& arguments) {
  if (arguments.has("output")) throw Error("mcp answers on standard output, and takes no --output");
  load_config(arguments);
  load_options(arguments);
  stand_ins_of(arguments);
  const mcp::Server server = server_for(arguments);
  const auto answer = [&](std::string_view line) {
    const std::string response = trim(line).empty() ? "" : server.respond(line);
    if (!response.empty()) print(response + "\n");
  };
  const int requests = take_standard_input();
  std::string pending;
  std::array<char, 4096> block{};
  for (ssize_t size = 0; (size = read(requests, block.data(), block.size())) > 0;) {
    pending.append(block.data(), size);
    for (std::size_t end = 0; (end = pending.find('\n')) != std::string::npos;) {
      answer(std::string_view(pending).substr(0, end));
      pending.erase(0, end + 1);
    }
    if (std::cmp_greater(pending.size(), kMiB)) throw Error("a message is longer than 1 MiB");
  }
  answer(pending);
  return Exit::kDone;
}

}  // namespace

Command mcp_command() {
  return {.name = "mcp",
          .summary = "Serve a coding agent over the Model Context Protocol",
          .formats = {"json"},
          .flags = {kRedactFlag, kRulesFlag, kThreadsFlag},
          .examples = {"afterglow mcp --redact"},
          .run = run_mcp};
}

}  // namespace afterglow::cli
