#pragma once

#include <string>
#include <string_view>

#include "arguments.h"

namespace afterglow::cli {

/// Writes to standard output. Throws Error if that fails, as on a full disk.
void print(std::string_view text);

/// Writes a command's result to --output, or else to standard output.
void emit(const Arguments& arguments, std::string_view result);

/// Writes one line to standard error, with credentials masked and control characters spelled out.
void warn(std::string_view message);

/// As warn(), for "INPUT: PROBLEM", which the result may state as well. Where standard output and
/// standard error are one terminal or file, it waits for the result, and is dropped if that has it.
void warn_unless_in_result(std::string message);

/// Writes an error, after any warnings that were waiting for the result.
void report_error(std::string_view message);

/// Whether standard output is a terminal, and NO_COLOR is unset.
bool stdout_takes_colour();

/// Whether that is so, and the result goes there.
bool use_colour(const Arguments& arguments);

}  // namespace afterglow::cli
