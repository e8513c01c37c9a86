#pragma once

#include <vector>

#include "afterglow/analysis/diagnosis.h"
#include "match/matcher.h"

// A finding about a whole job has no one operator. Its line is the statement that has to change,
// which is where its patch goes, if it has one.

namespace afterglow::source {

/// For a cache, a count, a Python function, a stream and the like; none for a step of one query.
std::vector<Span> places_in_job(const analysis::Finding& finding, Matcher& matcher);

/// Where the first fix changes a setting, if that is all it does. With `if_new`, also where it adds
/// one.
std::vector<Span> places_of_setting(const analysis::Finding& finding, Matcher& matcher,
                                    bool if_new);

/// A column of the finding's row; empty if it has none of that name.
std::string evidence_of(const analysis::Finding& finding, std::string_view name);

}  // namespace afterglow::source
