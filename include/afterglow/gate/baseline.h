#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "afterglow/gate/query.h"

namespace afterglow::gate {

/// The newest format, which is the one written. Format 1 lacks what a query computes, how much its
/// filters select, and its job.
inline constexpr int kBaselineVersion = 2;

/// The text of a baseline file. Usage and findings go in a section of their own, which is left out
/// if no query has them.
std::string write_baseline(const std::vector<Query>& queries);

/// Whether the path is a file that says that it is a baseline.
bool is_baseline(const std::string& path);

/// The queries of the baseline file at `path`; nothing if it is some other input. Throws an Error
/// that says what to do, if the file is malformed or from a newer release.
std::optional<std::vector<Query>> read_baseline(const std::string& path);

/// The newer queries, and those of the older that have other names. A recording replaces all
/// that its test ran before.
std::vector<Query> update_baseline(const std::vector<Query>& older, std::vector<Query> newer);

}  // namespace afterglow::gate
