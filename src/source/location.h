#pragma once

#include "afterglow/analysis/diagnosis.h"
#include "flow.h"

namespace afterglow::source {

/// The line on which the span starts, with credentials masked.
analysis::Location location_of(const Flow& flow, const Span& span);

}  // namespace afterglow::source
