#include "afterglow/history/record_reader.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "afterglow/base/text.h"

namespace afterglow::history {
namespace {

using nlohmann::json;

template <std::size_t Index = 0>
std::optional<plandiff::Step::Detail> detail_named(std::string_view name) {
  if constexpr (Index == kStepNames.size()) {
    return std::nullopt;
  } else {
    return name == kStepNames[Index] ? plandiff::Step::Detail(std::in_place_index<Index>)
                                     : detail_named<Index + 1>(name);
  }
}

plandiff::Step read_step(RecordReader& entry, int deepest) {
  const std::optional<plandiff::Step::Detail> detail =
      detail_named(entry.require<std::string>("step"));
  if (!detail)
    entry.expect(false, "step", "one of " + join({kStepNames.begin(), kStepNames.end()}, ", "));
  const auto depth = entry.require<std::int64_t>("depth");
  entry.expect(depth <= deepest, "depth", "at most one more than that of the step before");
  plandiff::Step step = {static_cast<int>(depth), detail.value_or(plandiff::OtherStep())};
  entry.read("outputs", step.outputs);
  std::visit([&](auto& record) { entry.read_fields(record); }, step.detail);
  if (const auto* scan = step.as<plandiff::ScanStep>())
    entry.expect(!scan->table.empty(), "table", "a name");
  if (const auto* join = step.as<plandiff::JoinStep>()) {
    entry.expect(join->shuffles() || join->loops() || join->strategy == "broadcast_hash",
                 "strategy", "that of a join");
  }
  entry.finish();
  return step;
}

}  // namespace

json parse_json(std::string_view text) {
  try {
    return json::parse(text);
  } catch (const json::exception& error) {
    const std::string_view what = error.what();
    throw Error("{}", shorten(what.substr(what.find(' ') + 1), 120));
  }
}

RecordReader::RecordReader(const json& value, std::string place)
    : value_(value), place_(std::move(place)) {
  if (!value.is_object()) throw Error("{} is not an object", place_name());
}

std::vector<RecordReader> RecordReader::list(std::string_view key) {
  const json* found = find(key);
  return found == nullptr ? std::vector<RecordReader>() : items(*found, key);
}

void RecordReader::expect(bool holds, std::string_view key, std::string_view what) const {
  if (!holds) throw Error("\"{}\" in {} must be {}", key, place_name(), what);
}

void RecordReader::finish() const {
  for (const auto& item : value_.items()) {
    if (std::ranges::find(asked_, item.key()) != asked_.end()) continue;
    throw Error("{} has an unknown key \"{}\"", place_name(), shorten(item.key(), 40));
  }
}

const json* RecordReader::find(std::string_view key) {
  asked_.push_back(key);
  const auto found = value_.find(key);
  return found == value_.end() ? nullptr : &*found;
}

std::string RecordReader::place_name() const { return place_ == "/" ? "the top level" : place_; }

std::string RecordReader::place_of(std::string_view key) const {
  return fmt::format("{}/{}", place_ == "/" ? "" : place_, key);
}

std::vector<RecordReader> RecordReader::items(const json& value, std::string_view key) const {
  expect(value.is_array(), key, "a list");
  std::vector<RecordReader> entries;
  for (const json& item : value)
    entries.emplace_back(item, fmt::format("{}/{}", place_of(key), entries.size()));
  return entries;
}

void RecordReader::convert(const json& value, std::string_view key, std::string& target) const {
  expect(value.is_string(), key, "a string");
  target = value.get<std::string>();
}

void RecordReader::convert(const json& value, std::string_view key, bool& target) const {
  expect(value.is_boolean(), key, "true or false");
  target = value.get<bool>();
}

void RecordReader::convert(const json& value, std::string_view key, std::int64_t& target) const {
  expect(value.is_number_unsigned() && value.get<std::uint64_t>() <= kLargestFigure, key,
         "a whole number");
  target = value.get<std::int64_t>();
}

void RecordReader::convert(const json& value, std::string_view key,
                           std::optional<std::int64_t>& target) const {
  convert(value, key, target.emplace());
}

void RecordReader::convert(const json& value, std::string_view key, Names& target) const {
  expect(value.is_array(), key, "a list of strings");
  for (const json& item : value) convert(item, key, target.emplace_back());
  std::ranges::sort(target);
}

void RecordReader::convert(const json& value, std::string_view key,
                           model::Properties& target) const {
  expect(value.is_object(), key, "an object");
  for (const auto& item : value.items()) convert(item.value(), item.key(), target[item.key()]);
}

void RecordReader::convert(const json& value, std::string_view key, plandiff::Shape& target) const {
  for (RecordReader& step : items(value, key)) {
    target.push_back(read_step(step, target.empty() ? 0 : target.back().depth + 1));
  }
}

}  // namespace afterglow::history
