#pragma once

#include <string>

#include "afterglow/eventlog/load.h"
#include "afterglow/gate/snapshot.h"
#include "afterglow/model/run.h"
#include "afterglow/source/files.h"
#include "arguments.h"

namespace afterglow::cli {

/// What --threads asks for, else one for each core.
unsigned threads_of(const Arguments& arguments);

/// What --threads, --attempt and --rules ask for.
eventlog::LoadOptions load_options(const Arguments& arguments);

/// What --threads and --redact ask of the inputs of a baseline or of the gate.
gate::SnapshotOptions snapshot_options(const Arguments& arguments);

/// Reads an event log or plan dump with a progress bar, and writes its warnings to standard error.
model::Run load_input(const Arguments& arguments, const std::string& path);

/// The files of each --source; none without the flag. Writes their warnings to standard error.
source::Files load_source(const Arguments& arguments);

}  // namespace afterglow::cli
