#include "child_command.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <exception>
#include <memory>

#include "afterglow/base/error.h"
#include "console.h"

namespace afterglow::cli {
namespace {

/// A file with no name, which takes any amount of output without a reader.
class Capture {
 public:
  Capture() : file_(std::tmpfile()) {
    if (!file_) throw Error("cannot make a temporary file: {}", std::strerror(errno));
  }

  int descriptor() const { return fileno(file_.get()); }
  std::size_t size() const { return std::max<off_t>(lseek(descriptor(), 0, SEEK_END), 0); }

  std::string read(std::size_t offset, std::size_t most) const {
    std::string text(most, '\0');
    text.resize(
        std::max<ssize_t>(pread(descriptor(), text.data(), most, static_cast<off_t>(offset)), 0));
    return text;
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  std::unique_ptr<std::FILE, Close> file_;
};

Exit status_of_command(const Command& command, const Arguments& arguments) {
  try {
    return command.run(arguments);
  } catch (const std::exception& error) {
    report_error(error.what());
  }
  return Exit::kError;
}

}  // namespace

CommandOutput run_in_child(const Command& command, const Arguments& arguments, std::size_t offset,
                           std::size_t most) {
  constexpr std::size_t kMostWarningBytes = 8000;
  const Capture output;
  const Capture errors;
  const pid_t child = fork();
  if (child < 0) throw Error("cannot start a process: {}", std::strerror(errno));
  if (child == 0) {
    dup2(output.descriptor(), STDOUT_FILENO);
    dup2(errors.descriptor(), STDERR_FILENO);
    _exit(static_cast<int>(status_of_command(command, arguments)));
  }
  int status = 0;
  if (waitpid(child, &status, 0) < 0 || !WIFEXITED(status)) {
    throw Error("{} was stopped by signal {}", command.name, WTERMSIG(status));
  }
  return {static_cast<Exit>(WEXITSTATUS(status)), output.read(offset, most), output.size(),
          errors.read(0, kMostWarningBytes)};
}

}  // namespace afterglow::cli
