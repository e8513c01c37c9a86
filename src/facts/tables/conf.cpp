#include <set>

#include "afterglow/model/settings.h"
#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

struct ConfRow {
  std::string_view key;
  std::string_view value;
  std::optional<double> number;
  bool is_default = false;
};

std::vector<ConfRow> conf_rows(const Facts& facts) {
  if (facts.run().input.kind == model::InputKind::kPlan) return {};
  const std::vector<std::string_view> known = model::known_settings();
  std::set<std::string_view> keys(known.begin(), known.end());
  for (const auto& setting : facts.run().conf) keys.insert(setting.first);
  const model::Settings settings(facts.run());
  std::vector<ConfRow> rows;
  for (const std::string_view key : keys) {
    if (const auto value = settings.text(key)) {
      rows.push_back({key, *value, settings.number(key), !settings.is_set(key)});
    }
  }
  return rows;
}

}  // namespace

Table conf_table() {
  return TableOf<conf_rows>("conf",
                            "The settings at launch, and the defaults of those that rules use. For "
                            "the value that a query ran with, call `setting(sql_id, key)`.")
      .column<&ConfRow::key>("key", "The setting's name: `spark.sql.shuffle.partitions`.")
      .column<&ConfRow::value>("value", "The value as logged, with credentials masked.")
      .column<&ConfRow::number>("number",
                                "The value as a number: sizes in bytes, times in milliseconds.")
      .column<&ConfRow::is_default>("is_default", "1 if it was not set.");
}

}  // namespace afterglow::facts
