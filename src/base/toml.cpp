#include "afterglow/base/toml.h"

#include <toml++/toml.h>

#include <algorithm>
#include <cmath>

#include "afterglow/base/error.h"
#include "afterglow/base/text.h"

namespace afterglow {

struct TomlReader {
  static Toml read(const toml::node& node, std::string_view key, const std::string& file) {
    Toml value;
    value.key_ = key;
    value.file_ = file;
    value.line_ = std::max(1U, node.source().begin.line);
    if (const toml::table* table = node.as_table()) {
      for (const auto& [name, child] : *table) value.children_.push_back(read(child, name, file));
      std::ranges::stable_sort(value.children_, {}, &Toml::line_);
    } else if (const toml::array* array = node.as_array()) {
      value.value_ = Toml::Array{};
      for (const toml::node& child : *array) value.children_.push_back(read(child, key, file));
    } else if (node.is_string()) {
      value.value_ = replace_all(node.as_string()->get(), "\r\n", "\n");
    } else if (node.is_integer()) {
      value.value_ = node.as_integer()->get();
    } else if (node.is_floating_point()) {
      value.value_ = node.as_floating_point()->get();
    } else if (node.is_boolean()) {
      value.value_ = node.as_boolean()->get();
    } else if (node.is_date()) {
      const toml::date date = node.as_date()->get();
      value.value_ = fmt::format("{:04}-{:02}-{:02}", date.year, date.month, date.day);
    } else {
      value.fail(fmt::format("'{}' has a time of day; give only a date", key));
    }
    return value;
  }
};

Toml Toml::parse(std::string_view text, const std::string& file) {
  try {
    return TomlReader::read(toml::parse(text), "", file);
  } catch (const toml::parse_error& error) {
    throw Error("{}:{}: this is not valid TOML: {}", file, error.source().begin.line,
                error.description());
  }
}

std::string Toml::location() const { return fmt::format("{}:{}", file_, line_); }

void Toml::fail(std::string_view problem) const { throw Error("{}: {}", location(), problem); }

const std::string& Toml::text() const {
  if (!is_text()) fail(fmt::format("'{}' must be text in quotes", key_));
  return std::get<std::string>(value_);
}

double Toml::number() const {
  if (is_integer()) return integer();
  const double* real = std::get_if<double>(&value_);
  if (real == nullptr || !std::isfinite(*real)) fail(fmt::format("'{}' must be a number", key_));
  return *real;
}

std::int64_t Toml::integer() const {
  if (!is_integer()) fail(fmt::format("'{}' must be a whole number", key_));
  return std::get<std::int64_t>(value_);
}

bool Toml::boolean() const {
  if (!std::holds_alternative<bool>(value_)) fail(fmt::format("'{}' must be true or false", key_));
  return std::get<bool>(value_);
}

const std::vector<Toml>& Toml::items() const {
  if (!std::holds_alternative<Array>(value_)) fail(fmt::format("'{}' must be a list", key_));
  return children_;
}

std::vector<std::string> Toml::texts() const {
  std::vector<std::string> all;
  for (const Toml& item : items()) all.push_back(item.text());
  return all;
}

const std::vector<Toml>& Toml::entries() const {
  if (!is_table()) fail(fmt::format("'{}' must be a table", key_));
  return children_;
}

const Toml* Toml::find(std::string_view key) const {
  const auto found = std::ranges::find(entries(), key, &Toml::key_);
  return found == children_.end() ? nullptr : &*found;
}

const Toml& Toml::require(std::string_view key) const {
  const Toml* entry = find(key);
  if (entry == nullptr) fail(fmt::format("'{}' is missing", key));
  return *entry;
}

std::string Toml::text_or(std::string_view key, std::string_view absent) const {
  const Toml* entry = find(key);
  return entry != nullptr ? entry->text() : std::string(absent);
}

void Toml::allow_only(std::initializer_list<std::string_view> keys) const {
  for (const Toml& entry : entries()) {
    if (std::ranges::find(keys, entry.key_) != keys.end()) continue;
    const std::vector<std::string> known(keys.begin(), keys.end());
    const std::string hint = suggestion(entry.key_, known);
    entry.fail(fmt::format("unknown key '{}'{}", entry.key_,
                           hint.empty() ? "; expected one of " + join(known, ", ") : hint));
  }
}

void Toml::check_version(int newest) const {
  const Toml* version = find("version");
  if (version == nullptr || (version->integer() >= 1 && version->integer() <= newest)) return;
  version->fail(fmt::format("format version {} is unknown; this afterglow reads up to {}{}",
                            version->integer(), newest,
                            version->integer() > newest ? ", so upgrade it" : ""));
}

}  // namespace afterglow
