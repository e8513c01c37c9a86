#include "console.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>
#include <vector>

#include "afterglow/base/error.h"
#include "afterglow/base/files.h"
#include "afterglow/base/secrets.h"
#include "afterglow/base/text.h"

namespace afterglow::cli {
namespace {

std::vector<std::string>& waiting_warnings() {
  static std::vector<std::string> warnings;
  return warnings;
}

bool streams_are_joined() {
  struct stat output = {};
  struct stat errors = {};
  return fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
         output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
}

/// Writes those that `shown` does not state, however its lines are wrapped.
void flush_warnings(std::string_view shown) {
  if (waiting_warnings().empty()) return;
  const auto on_one_line = [](std::string_view text) { return shorten(text, text.size()); };
  const std::string result = on_one_line(shown);
  for (const std::string& warning : std::exchange(waiting_warnings(), {})) {
    const std::string problem = on_one_line(warning.substr(warning.find(": ") + 1));
    if (!contains(result, problem)) warn(warning);
  }
}

}  // namespace

void print(std::string_view text) {
  if (text.empty()) return;
  if (std::fwrite(text.data(), text.size(), 1, stdout) != 1 || std::fflush(stdout) != 0) {
    throw Error("cannot write to standard output: {}", std::strerror(errno));
  }
}

void emit(const Arguments& arguments, std::string_view result) {
  const std::optional<std::string> path = arguments.output();
  flush_warnings(path ? "" : result);
  if (path) return write_file(*path, result);
  print(result);
}

void warn(std::string_view message) {
  const std::string line =
      "afterglow: " + printable(mask_secrets(replace_all(message, "\n", " "))) + "\n";
  std::fputs(line.c_str(), stderr);
}

void warn_unless_in_result(std::string message) {
  if (!streams_are_joined()) return warn(message);
  waiting_warnings().push_back(std::move(message));
}

void report_error(std::string_view message) {
  flush_warnings("");
  warn(message);
}

bool stdout_takes_colour() {
  const char* no_colour = std::getenv("NO_COLOR");
  return isatty(STDOUT_FILENO) != 0 && (no_colour == nullptr || *no_colour == '\0');
}

bool use_colour(const Arguments& arguments) { return !arguments.output() && stdout_takes_colour(); }

}  // namespace afterglow::cli
