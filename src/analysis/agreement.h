#pragma once

#include <vector>

#include "pending_finding.h"

// One run gets one set of fixes, all of which can be applied together.
//
// Rules work alone, so two may want different values for one setting, or different numbers of tasks
// for one stage. A fix's text, value and saving belong together, so a value is never swapped under
// a text that was written for another. In order:
//
//  1. Where one fix goes further the same way, and so serves both findings, the other gives way.
//     For a setting that sizes tasks, and for the broadcast threshold, one replay covers the whole
//     run, so the findings become one, and the saving is claimed once. For memory and limits, each
//     keeps its own saving, and the fix that gave way gets a new text with the larger value.
//  2. What still clashes goes to the better-ranked finding, first fixes before the others. The
//     loser falls back on its next fix. With none left, it becomes the winner's evidence if it is
//     about the same stage.

namespace afterglow::analysis {

/// Takes findings best first. Removes those that became another's evidence, and marks those whose
/// first fix needs a new price.
void agree_on_fixes(std::vector<PendingFinding>& ranked, const facts::Facts& facts);

}  // namespace afterglow::analysis
