#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "afterglow/base/error.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/gate/checks.h"

namespace afterglow::gate {
namespace {

using plandiff::ScanStep;
using plandiff::Step;

/// A shape names a table without its database, unless two of them share the name.
bool is_table(const std::string& in_shape, const std::string& wanted) {
  return in_shape == wanted || wanted.ends_with("." + in_shape) ||
         in_shape.ends_with("." + wanted) || in_shape.ends_with("/" + wanted);
}

bool selects_by(const Names& filters, const std::string& column) {
  return has(filters, column) || has(filters, column + " >") || has(filters, column + " <");
}

}  // namespace

Expectation::Expectation(std::string_view key, std::string_view value, std::string query)
    : text_(fmt::format("{}={}", key, value)), query_(std::move(query)) {
  const Names keys = {"prunes",       "pushes",    "broadcasts",
                      "max_shuffles", "max_scans", "max_python_udfs"};
  const auto found = std::ranges::find(keys, key);
  if (found == keys.end())
    throw Error("there is no expectation '{}'{}", key, suggestion(key, keys));
  key_ = static_cast<Key>(found - keys.begin());
  if (key_ >= Key::kMaxShuffles) {
    most_ = parse_integer(value).value_or(-1);
    if (most_ < 0) throw Error("{} takes a whole number, not '{}'", key, value);
    return;
  }
  table_ = lowercase(value);
  if (key_ == Key::kBroadcasts && !table_.empty()) return;
  const std::size_t dot = table_.rfind('.');
  if (dot == std::string::npos || dot == 0 || dot + 1 == table_.size())
    throw Error("{} takes {}, not '{}'", key,
                key_ == Key::kBroadcasts ? "a table" : "a table and a column, such as sales.day",
                value);
  column_ = table_.substr(dot + 1);
  table_.resize(dot);
}

bool Expectation::applies_to(const Query& query) const {
  if (!query.has_plan() || (query_ != query.name && !matches_glob(query_, query.name)))
    return false;
  return table_.empty() ||
         std::ranges::any_of(plandiff::tables_of(query.shape),
                             [&](const std::string& table) { return is_table(table, table_); });
}

std::optional<plandiff::Evidence> Expectation::check_table(const plandiff::Shape& shape) const {
  plandiff::Evidence found = {{table_}};
  for (const Step& step : shape) {
    const auto* join = step.as<plandiff::JoinStep>();
    if (key_ == Key::kBroadcasts && join != nullptr) {
      if (std::ranges::any_of(join->broadcast,
                              [&](const std::string& table) { return is_table(table, table_); }))
        return std::nullopt;
      found.after.push_back(plandiff::describe(step));
    }
    const auto* scan = step.as<ScanStep>();
    if (key_ == Key::kBroadcasts || scan == nullptr || !is_table(scan->table, table_)) continue;
    const bool holds = key_ == Key::kPushes ? selects_by(scan->pushed_filters, column_)
                                            : selects_by(scan->partition_filters, column_) ||
                                                  has(scan->dynamic_filters, column_);
    if (!holds) found.after.push_back(plandiff::describe(step));
  }
  if (key_ == Key::kBroadcasts) {
    found.message = fmt::format("No join broadcasts {}", table_);
    found.fix = fmt::format("Wrap {} in broadcast(), or give it a BROADCAST hint.", table_);
    return found;
  }
  if (found.after.empty()) return std::nullopt;
  found.columns = {column_};
  found.message = key_ == Key::kPushes
                      ? fmt::format("No filter on {} is pushed to {}", column_, table_)
                      : fmt::format("{} is not pruned by {}", table_, column_);
  found.fix = fmt::format(
      "Compare {} with a constant where {} is read, with no cast or function on the column.",
      column_, table_);
  return found;
}

std::optional<plandiff::Evidence> Expectation::check_count(const plandiff::Shape& shape) const {
  // By table for scans, and all in one group otherwise.
  std::map<std::string, Names> groups;
  for (const Step& step : shape) {
    const auto* scan = step.as<ScanStep>();
    const auto* python = step.as<plandiff::PythonStep>();
    if (key_ == Key::kMaxScans && scan != nullptr)
      groups[scan->table].push_back(plandiff::describe(step));
    if (key_ == Key::kMaxShuffles && step.as<plandiff::ShuffleStep>() != nullptr)
      groups[""].push_back(plandiff::describe(step));
    if (key_ == Key::kMaxPythonUdfs && python != nullptr && python->row_at_a_time)
      groups[""] = unite(groups[""], python->calls);
  }
  for (auto& [table, lines] : groups) {
    if (std::ssize(lines) <= most_) continue;
    const std::string what =
        key_ == Key::kMaxScans
            ? fmt::format("{} of {}", format_count(lines.size(), "scan"), table)
            : format_count(lines.size(),
                           key_ == Key::kMaxShuffles ? "shuffle" : "row-at-a-time Python UDF");
    return plandiff::Evidence{
        .tables = table.empty() ? plandiff::tables_of(shape) : Names{table},
        .message = fmt::format("The query has {}, but the expected maximum is {}", what, most_),
        .fix = "Remove one of the steps above, or raise the expected maximum.",
        .after = std::move(lines)};
  }
  return std::nullopt;
}

std::optional<Change> Expectation::check(const Query& query) const {
  std::optional<plandiff::Evidence> found =
      table_.empty() ? check_count(query.shape) : check_table(query.shape);
  if (!found) return std::nullopt;
  return Change{std::move(*found), RunChange::kExpectationFailed, text_.substr(0, text_.find('='))};
}

}  // namespace afterglow::gate
