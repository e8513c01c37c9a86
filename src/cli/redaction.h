#pragma once

#include <functional>

#include "afterglow/model/run.h"
#include "afterglow/redact/stand_ins.h"
#include "arguments.h"

namespace afterglow::cli {

/// Null without --redact.
const redact::StandIns* stand_ins_of(const Arguments& arguments);

/// Redacts a run to match the baseline files that the command reads or updates; empty without
/// --redact. It throws Error if another key made them.
std::function<void(model::Run&)> baseline_redactor(const Arguments& arguments);

}  // namespace afterglow::cli
