#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "afterglow/base/error.h"
#include "afterglow/history/record_fields.h"

namespace afterglow::history {

/// Throws Error with the line and column of a mistake.
nlohmann::json parse_json(std::string_view text);

/// An object of a stored file. It throws Error for a wrong type, and for a key that nothing asked
/// for.
class RecordReader {
 public:
  RecordReader(const nlohmann::json& value, std::string place);

  template <class Value>
  void read(std::string_view key, Value& target) {
    if (const nlohmann::json* found = find(key)) convert(*found, key, target);
  }

  template <class Value>
  Value require(std::string_view key) {
    if (find(key) == nullptr) throw Error("{} lacks \"{}\"", place_name(), key);
    Value value{};
    read(key, value);
    return value;
  }

  template <class Record>
  void read_fields(Record& record) {
    visit_fields(record, [this](std::string_view key, auto& member) { this->read(key, member); });
  }

  std::vector<RecordReader> list(std::string_view key);
  void expect(bool holds, std::string_view key, std::string_view what) const;
  void finish() const;

 private:
  const nlohmann::json* find(std::string_view key);
  std::string place_name() const;
  std::string place_of(std::string_view key) const;
  std::vector<RecordReader> items(const nlohmann::json& value, std::string_view key) const;

  void convert(const nlohmann::json& value, std::string_view key, std::string& target) const;
  void convert(const nlohmann::json& value, std::string_view key, bool& target) const;
  void convert(const nlohmann::json& value, std::string_view key, std::int64_t& target) const;
  void convert(const nlohmann::json& value, std::string_view key,
               std::optional<std::int64_t>& target) const;
  void convert(const nlohmann::json& value, std::string_view key, Names& target) const;
  void convert(const nlohmann::json& value, std::string_view key, model::Properties& target) const;
  void convert(const nlohmann::json& value, std::string_view key, plandiff::Shape& target) const;

  template <class Record>
  void convert(const nlohmann::json& value, std::string_view key, Record& target) const {
    RecordReader entry(value, place_of(key));
    entry.read_fields(target);
    entry.finish();
  }

  template <class Record>
  void convert(const nlohmann::json& value, std::string_view key,
               std::vector<Record>& target) const {
    for (RecordReader& entry : items(value, key)) {
      entry.read_fields(target.emplace_back());
      entry.finish();
    }
  }

  const nlohmann::json& value_;
  std::string place_;
  std::vector<std::string_view> asked_;
};

}  // namespace afterglow::history
