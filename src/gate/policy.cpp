#include "afterglow/gate/policy.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "afterglow/base/dates.h"
#include "afterglow/base/error.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"

namespace afterglow::gate {
namespace {

constexpr std::array<std::string_view, 4> kLevelNames = {"off", "note", "warning", "error"};

[[noreturn]] void fail_on_kind(const Toml& value, const std::string& kind) {
  value.fail(fmt::format("there is no kind of change '{}'{}", kind, suggestion(kind, kind_ids())));
}

Level read_level(const Toml& value) {
  if (!has(as_set(kind_ids()), value.key())) fail_on_kind(value, value.key());
  const auto* const name = std::ranges::find(kLevelNames, value.text());
  if (name == kLevelNames.end())
    value.fail("a severity must be \"error\", \"warning\", \"note\" or \"off\"");
  return static_cast<Level>(name - kLevelNames.begin());
}

std::optional<Severity> read_threshold(const Toml& value) {
  const std::optional<Severity> severity = rules::parse_severity(value.text());
  if (!severity && value.text() != "off") {
    value.fail(
        fmt::format("{} must be \"info\", \"warning\", \"critical\" or \"off\"", value.key()));
  }
  return severity;
}

std::int64_t read_noise(const Toml& value, Budget::Unit unit) {
  std::optional<std::int64_t> noise;
  if (unit == Budget::Unit::kCount || (value.is_integer() && value.integer() == 0)) {
    noise = value.integer();
  } else if (value.is_text()) {
    noise = unit == Budget::Unit::kBytes ? parse_bytes(value.text()) : parse_duration(value.text());
  }
  if (!noise || *noise < 0) {
    value.fail(unit == Budget::Unit::kBytes    ? "noise must be a size, such as \"16m\""
               : unit == Budget::Unit::kMillis ? "noise must be a time, such as \"5s\""
                                               : "noise cannot be negative");
  }
  return *noise;
}

void read_budget(const Toml& value, std::vector<Budget>& budgets) {
  const auto budget = std::ranges::find(budgets, value.key(), &Budget::name);
  if (!value.is_table()) {
    if (!value.is_text() || value.text() != "off")
      value.fail("a budget must be \"off\" or a table, such as { growth = 0.5 }");
    budgets.erase(budget);
    return;
  }
  value.allow_only({"growth", "noise"});
  if (const Toml* growth = value.find("growth")) {
    budget->growth = growth->number();
    if (budget->growth < 0)
      growth->fail("growth must be a fraction of 0 or more, such as 0.5 for 50%");
  }
  if (const Toml* noise = value.find("noise")) budget->noise = read_noise(*noise, budget->unit);
}

Waiver read_waiver(const Toml& value) {
  value.allow_only({"query", "kind", "table", "check", "reason", "expires"});
  Waiver waiver = {value.text_or("query", "*"),
                   value.text_or("kind", "*"),
                   lowercase(value.text_or("table")),
                   value.text_or("check", "*"),
                   value.require("reason").text(),
                   value.text_or("expires"),
                   value.location()};
  if (trim(waiver.reason).empty()) value.fail("a waiver needs a reason");
  if (std::ranges::none_of(std::array{"query", "kind", "table", "check"},
                           [&](const char* key) { return value.find(key) != nullptr; })) {
    value.fail("a waiver needs a query, a kind, a table or a check");
  }
  if (value.find("expires") != nullptr && !parse_date(waiver.expires)) {
    value.require("expires").fail("expires must be a date, such as 2030-01-31");
  }
  if (std::ranges::none_of(kind_ids(),
                           [&](const std::string& id) { return matches_glob(waiver.kind, id); })) {
    fail_on_kind(value.require("kind"), waiver.kind);
  }
  return waiver;
}

template <class Check, class... Rest>
Check read_check(const Toml& entry, const Rest&... rest) {
  const std::string value = entry.is_text() ? entry.text() : fmt::format("{}", entry.number());
  try {
    return Check(entry.key(), value, rest...);
  } catch (const Error& error) {
    entry.fail(error.what());
  }
}

}  // namespace

std::string_view to_string(Level level) { return kLevelNames[static_cast<std::size_t>(level)]; }

bool Waiver::covers(const std::string& query_name, const Change& change) const {
  const auto fits = [](const std::string& pattern, const std::string& text) {
    return pattern == text || matches_glob(pattern, text);
  };
  return fits(query, query_name) && fits(kind, change.id()) && fits(check, change.check) &&
         (table.empty() || std::ranges::any_of(change.tables, [&](const std::string& name) {
            return fits(table, name);
          }));
}

Policy::Policy()
    : budgets({
          {"bytes_read", "Bytes read", &history::Usage::bytes_read, Budget::Unit::kBytes, 0.5,
           kMiB},
          {"files_read", "Files read", &history::Usage::files_read, Budget::Unit::kCount, 0.5, 20},
          {"shuffle_bytes", "Shuffle", &history::Usage::shuffle_bytes, Budget::Unit::kBytes, 0.5,
           kMiB},
          {"spill_bytes", "Spill", &history::Usage::spill_bytes, Budget::Unit::kBytes, 1,
           16 * kMiB},
          {"task_time", "Task time", &history::Usage::task_ms, Budget::Unit::kMillis, 0.75, 10'000},
          {"wall_time", "Wall time", &history::Usage::wall_ms, Budget::Unit::kMillis, 0.75, 10'000},
      }) {}

Policy::Policy(const Toml& config) : Policy() {
  const Toml* gate = config.find("gate");
  if (gate == nullptr) return;
  gate->allow_only({"severity", "budgets", "new_findings", "new_query_findings", "waivers",
                    "strict", "expect", "limits"});
  if (const Toml* section = gate->find("severity")) {
    for (const Toml& entry : section->entries()) levels[entry.key()] = read_level(entry);
  }
  if (const Toml* section = gate->find("budgets")) {
    section->allow_only(
        {"bytes_read", "files_read", "shuffle_bytes", "spill_bytes", "task_time", "wall_time"});
    for (const Toml& entry : section->entries()) read_budget(entry, budgets);
  }
  if (const Toml* value = gate->find("new_findings")) new_findings = read_threshold(*value);
  if (const Toml* value = gate->find("new_query_findings"))
    new_query_findings = read_threshold(*value);
  if (const Toml* section = gate->find("waivers")) {
    for (const Toml& item : section->items()) waivers.push_back(read_waiver(item));
  }
  if (const Toml* value = gate->find("strict")) strict = value->boolean();
  if (const Toml* section = gate->find("expect")) {
    for (const Toml& item : section->items()) {
      for (const Toml& entry : item.entries()) {
        if (entry.key() != "query")
          expectations.push_back(read_check<Expectation>(entry, item.text_or("query", "*")));
      }
    }
  }
  if (const Toml* section = gate->find("limits")) {
    for (const Toml& entry : section->entries()) set_limit(read_check<Limit>(entry));
  }
}

void Policy::set_limit(const Limit& limit) {
  std::erase_if(limits, [&](const Limit& other) { return other.key() == limit.key(); });
  limits.push_back(limit);
}

Level Policy::level_of(const Change& change) const {
  using plandiff::Excuse;
  Level level =
      change.direction() == plandiff::Direction::kRegression ? Level::kError : Level::kNote;
  if (change.is(plandiff::ChangeKind::kFilterUnconfirmed) ||
      (change.is(RunChange::kQueryRemoved) && change.excuse == Excuse::kUnsure))
    level = Level::kWarning;
  const auto chosen = levels.find(change.id());
  if (chosen != levels.end()) level = chosen->second;
  // A team that names a kind as an error means all of it.
  if (strict || change.excuse == Excuse::kNone ||
      (chosen != levels.end() && level == Level::kError))
    return level;
  return std::min(level, change.excuse == Excuse::kUnsure ? Level::kWarning : Level::kNote);
}

}  // namespace afterglow::gate
