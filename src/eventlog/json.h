#pragma once

// Its checks for misuse would stop a debug build on deeply nested input.
#define SIMDJSON_DEVELOPMENT_CHECKS 0
#include <simdjson.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <new>
#include <optional>
#include <string>
#include <string_view>

#include "afterglow/base/text.h"
#include "bounds.h"

/// Reading with simdjson On-Demand: in one pass, whatever the order of the keys. A value of an
/// unexpected type counts as absent.
namespace afterglow::eventlog {

using Json = simdjson::ondemand::value;
using JsonObject = simdjson::ondemand::object;
using JsonParser = simdjson::ondemand::parser;

/// Thrown for text that is not valid JSON, or not a possible event.
struct BadJson {
  simdjson::error_code code = simdjson::TAPE_ERROR;
};

[[noreturn]] inline void reject(simdjson::error_code code = simdjson::TAPE_ERROR) {
  if (code == simdjson::MEMALLOC) throw std::bad_alloc();
  throw BadJson{code};
}

inline void check(simdjson::error_code code) {
  if (code != simdjson::SUCCESS) reject(code);
}

/// False for a value of another type.
inline bool has_type(simdjson::error_code code) {
  if (code == simdjson::INCORRECT_TYPE) return false;
  check(code);
  return true;
}

/// An object's key, compared where it stands in the padded text.
struct Key {
  const char* raw;

  template <std::size_t kSize>
  bool starts_with(const char (&prefix)[kSize]) const {
    static_assert(kSize <= simdjson::SIMDJSON_PADDING);
    return std::memcmp(raw, prefix, kSize - 1) == 0;
  }
  template <std::size_t kSize>
  bool operator==(const char (&name)[kSize]) const {
    return starts_with(name) && raw[kSize - 1] == '"';
  }
  /// Up to its first quote, with any escapes as they are spelled.
  std::string_view text() const {
    const char* end = raw;
    while (*end != '"') ++end;
    return {raw, static_cast<std::size_t>(end - raw)};
  }
};

/// Calls `visit(key, value)` for each field, or until it returns false.
template <class Visit>
void for_fields(JsonObject& object, Visit visit) {
  for (auto entry : object) {
    check(entry.error());
    simdjson::ondemand::field& field = entry.value_unsafe();
    const Key key{field.key().raw()};
    if constexpr (std::is_void_v<decltype(visit(key, field.value()))>) {
      visit(key, field.value());
    } else if (!visit(key, field.value())) {
      return;
    }
  }
}

/// Returns false if the value is no object.
template <class Visit>
bool for_fields(Json& value, Visit visit) {
  JsonObject object;
  if (!has_type(value.get_object().get(object))) return false;
  for_fields(object, visit);
  return true;
}

/// Calls `visit(name, value)` for each field of an object whose keys are data.
template <class Visit>
bool for_entries(Json& value, Visit visit) {
  JsonObject object;
  if (!has_type(value.get_object().get(object))) return false;
  for (auto entry : object) {
    std::string_view name;
    check(entry.unescaped_key().get(name));
    visit(name, entry.value_unsafe().value());
  }
  return true;
}

template <class Visit>
void for_items(Json& value, Visit visit) {
  simdjson::ondemand::array array;
  if (!has_type(value.get_array().get(array))) return;
  for (auto item : array) {
    check(item.error());
    visit(item.value_unsafe());
  }
}

/// Valid until the parser reads its next document.
inline std::string_view text_of(Json& value) {
  std::string_view text;
  return has_type(value.get_string().get(text)) ? text : std::string_view();
}

/// A string that is only compared, and so needs no unescaping.
inline Key word_of(Json& value) {
  static constexpr char kNoWord[simdjson::SIMDJSON_PADDING] = "\"";
  simdjson::ondemand::raw_json_string word;
  return {has_type(value.get_raw_json_string().get(word)) ? word.raw() : kNoWord};
}

inline bool flag_of(Json& value) {
  bool flag = false;
  return has_type(value.get_bool().get(flag)) && flag;
}

/// For a number that is not a plain integer: null is 0, and "12" and 1.2e1 are 12.
std::int64_t unusual_integer(Json& value);

/// A number from 0 to `most`. Spark writes -1 for "unknown", which counts as 0.
inline std::int64_t amount_of(Json& value, std::int64_t most = kMaxTotal) {
  std::int64_t number = 0;
  if (value.get_int64().get(number) != simdjson::SUCCESS) number = unusual_integer(value);
  if (number > most) reject();
  return std::max<std::int64_t>(number, 0);
}

inline int id_of(Json& value) { return static_cast<int>(amount_of(value, kMaxId)); }
inline std::int64_t moment_of(Json& value) { return amount_of(value, kMaxMoment); }

/// 12 for 12.0, as tools that have only one type of number write it; nothing for 12.5.
std::optional<std::int64_t> whole_real(Json& value);

/// An integer, bare or in a string. Nothing for any other value: accumulators have all types.
inline std::optional<std::int64_t> optional_integer(Json& value) {
  simdjson::ondemand::json_type type = {};
  check(value.type().get(type));
  if (type == simdjson::ondemand::json_type::string) return parse_integer(word_of(value).text());
  std::int64_t number = 0;
  if (value.get_int64().get(number) == simdjson::SUCCESS) return number;
  return type == simdjson::ondemand::json_type::number ? whole_real(value) : std::nullopt;
}

/// The text of an object, unparsed; empty for any other value.
std::string_view raw_object(Json& value);

/// Starts on a document that is one object. Its text must be followed by white space or a zero,
/// and by simdjson's padding.
JsonObject open_object(JsonParser& parser, simdjson::ondemand::document& document,
                       std::string_view text);

/// The text with what simdjson refuses inside strings replaced by U+FFFD: invalid UTF-8, and
/// escapes of half a surrogate pair.
std::string repair_strings(std::string_view text);

/// Appends the zeros that `open_object` needs, and returns the text without them.
inline std::string_view pad(std::string& text) {
  text.append(simdjson::SIMDJSON_PADDING, '\0');
  return {text.data(), text.size() - simdjson::SIMDJSON_PADDING};
}

/// Calls `read(text)`, and once more with its strings repaired if they were the fault. False if it
/// is not valid.
template <class Read>
bool read_json(std::string_view text, Read read) {
  std::string repaired;
  for (;;) {
    try {
      read(text);
      return true;
    } catch (const BadJson& fault) {
      const bool in_strings =
          fault.code == simdjson::UTF8_ERROR || fault.code == simdjson::STRING_ERROR;
      if (!in_strings || !repaired.empty()) return false;
    }
    repaired = repair_strings(text);
    text = pad(repaired);
  }
}

}  // namespace afterglow::eventlog
