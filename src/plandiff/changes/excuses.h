#pragma once

#include <cstddef>

#include "comparison.h"
#include "scan_differences.h"

// Tells new work, and the price of an improvement, from worse work.
//
// Each added cost is asked what it is for. A shuffle is for the step that consumes it, a column for
// the operators that ask for it, and a second scan for whatever the result gained. That keeps the
// excuse local: a pull request that adds a metric and a needless distinct() fails for the second.
// Comparing whole results instead would let any feature cover any regression.

namespace afterglow::plandiff {

/// `step` is the new shuffle.
void excuse_shuffle(const Comparison& comparison, std::size_t step, Change& change);
/// `scans` are all the newer version's scans of the table.
void excuse_repeated_scan(const Comparison& comparison, const std::vector<std::size_t>& scans,
                          Change& change);
/// `unused` is what the query, and any that share its cache, do not ask of the scan.
void excuse_columns(const Comparison& comparison, const ScanStep& scan, const Names& unused,
                    std::int64_t added, Change& change);
}  // namespace afterglow::plandiff
