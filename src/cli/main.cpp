#include "afterglow/cli/main.h"

#include <new>

#include "afterglow/base/error.h"
#include "afterglow/base/text.h"
#include "afterglow/base/version.h"
#include "arguments.h"
#include "commands.h"
#include "completions.h"
#include "console.h"
#include "help.h"
#include "output_guard.h"

namespace afterglow::cli {
namespace {

const Command& find_command(const std::vector<Command>& commands, const std::string& name) {
  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (command.name == name) return command;
    names.emplace_back(command.name);
  }
  const std::string hint = suggestion(name, names);
  throw Error("there is no command '{}'{}", name, hint.empty() ? "; see afterglow --help" : hint);
}

Exit dispatch(const std::vector<std::string>& words) {
  if (words.empty()) throw Error("a command is needed; see afterglow --help");
  const std::vector<Command> commands = all_commands();
  const std::string& first = words.front();
  if (first == "--version") {
    print(fmt::format("afterglow {}\n", version()));
  } else if (first == "--completions") {
    print(completion_script(words.size() == 2 ? words[1] : "", commands));
  } else if (first == "--help" || first == "-h" || first == "help") {
    print(words.size() > 1 ? command_help(find_command(commands, words[1]))
                           : program_help(commands));
  } else {
    const Command& command = find_command(commands, first);
    const Arguments arguments(command, {words.begin() + 1, words.end()});
    if (!arguments.has("help")) {
      guard_outputs(command, arguments);
      return command.run(arguments);
    }
    print(command_help(command));
  }
  return Exit::kDone;
}

}  // namespace

int run(const std::vector<std::string>& words) {
  try {
    return static_cast<int>(dispatch(words));
  } catch (const std::bad_alloc&) {
    report_error("out of memory");
  } catch (const std::exception& error) {
    report_error(error.what());
  }
  return static_cast<int>(Exit::kError);
}

}  // namespace afterglow::cli
