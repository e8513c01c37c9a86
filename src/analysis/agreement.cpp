#include "agreement.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "afterglow/base/text.h"
#include "afterglow/model/settings.h"
#include "setting_check.h"

namespace afterglow::analysis {
namespace {

bool counts_partitions(std::string_view key) {
  return key == "spark.sql.shuffle.partitions" || key.ends_with(".initialPartitionNum");
}

bool sizes_partitions(std::string_view key) {
  return key.ends_with(".advisoryPartitionSizeInBytes") || key.ends_with(".minPartitionSize") ||
         key == "spark.sql.files.maxPartitionBytes";
}

bool sets_task_size(const Fix& fix) {
  return std::ranges::any_of(fix.conf, [](const auto& setting) {
    return counts_partitions(setting.first) || sizes_partitions(setting.first);
  });
}

/// The simulator applies these settings to every stage or join, whichever finding asked for them.
bool is_priced_for_whole_run(const Fix& fix) {
  return sets_task_size(fix) || fix.conf.contains("spark.sql.autoBroadcastJoinThreshold");
}

/// No other fix's settings can stand in for a change of code.
bool only_sets(const Fix& fix) { return fix.action && fix.action->kind == "set_conf"; }

/// +1 if a higher value serves whoever asked to raise the setting, -1 likewise for lower, else 0.
int serving_direction(std::string_view key) {
  if (sizes_partitions(key)) return -1;
  const bool limit = key == "spark.driver.maxResultSize" || key == "spark.network.timeout" ||
                     key == "spark.sql.broadcastTimeout" ||
                     key.ends_with(".autoBroadcastJoinThreshold");
  return limit || sizes_memory(key) || counts_partitions(key) ? 1 : 0;
}

/// +1 if the value raises the setting, -1 if it lowers it. To set one that has no value raises it.
int direction_of(const std::string& key, const std::string& value,
                 const model::Settings& settings) {
  const std::optional<double> wanted = model::parse_setting(key, value);
  if (!wanted) return 0;
  return *wanted >= settings.number(key).value_or(0) ? 1 : -1;
}

bool is_same_value(const std::string& key, const std::string& a, const std::string& b) {
  const std::optional<double> number = model::parse_setting(key, a);
  return a == b || (number && number == model::parse_setting(key, b));
}

/// Whether `offered` does all that `wanted` asks for.
bool serves(const model::Properties& offered, const model::Properties& wanted,
            const model::Settings& settings) {
  return !wanted.empty() && std::ranges::all_of(wanted, [&](const auto& setting) {
    const auto& [key, value] = setting;
    const auto other = offered.find(key);
    if (other == offered.end()) return false;
    if (is_same_value(key, value, other->second)) return true;
    const int direction = serving_direction(key);
    return direction != 0 && direction == direction_of(key, value, settings) &&
           direction * model::parse_setting(key, other->second).value_or(0) >
               direction * model::parse_setting(key, value).value_or(0);
  });
}

/// Gives a fix the values of another that serves it, and a text that fits them.
void adopt_values(Fix& fix, const model::Properties& offered) {
  std::vector<std::string> changed;
  for (auto& [key, value] : fix.conf) {
    const std::string& other = offered.at(key);
    if (!is_same_value(key, value, other)) changed.push_back(fmt::format("{} to {}", key, other));
    value = other;
  }
  if (changed.empty()) return;
  fix.summary = fmt::format("Set {}, which another finding needs and which fixes this one too",
                            join(changed, " and "));
  std::erase_if(fix.effects, [](const sim::Effect& e) { return e.kind == "repartition"; });
}

void add_ids(std::vector<int>& ids, const std::vector<int>& more) {
  std::set<int> all(ids.begin(), ids.end());
  all.insert(more.begin(), more.end());
  ids.assign(all.begin(), all.end());
}

/// Makes `served` a part of `owner`, whose first fix does all that its own does.
void merge_into(PendingFinding& owner, PendingFinding& served) {
  Finding& whole = owner.finding;
  const Finding& part = served.finding;
  whole.details.push_back("The same fix also solves this: " + part.message);
  for (const sim::Effect& effect : part.fixes.front().effects) {
    if (effect.kind != "repartition") whole.fixes.front().effects.push_back(effect);
  }
  add_ids(whole.sql_ids, part.sql_ids);
  add_ids(whole.stage_ids, part.stage_ids);
  add_ids(whole.job_ids, part.job_ids);
  owner.needs_price = true;
  served.rule = nullptr;
}

/// Step 1 of the header's account. Only listed findings take part, so there are few pairs.
void share_first_fixes(std::vector<PendingFinding>& ranked, const model::Settings& settings) {
  std::vector<PendingFinding*> with_settings;
  for (PendingFinding& item : ranked) {
    const Finding& finding = item.finding;
    if (!finding.minor && !finding.fixes.empty() && !finding.fixes.front().conf.empty()) {
      with_settings.push_back(&item);
    }
  }
  for (auto served = with_settings.rbegin(); served != with_settings.rend(); ++served) {
    Fix& fix = (*served)->finding.fixes.front();
    if (!only_sets(fix)) continue;
    PendingFinding* owner = nullptr;
    for (PendingFinding* other : with_settings) {
      if (other == *served || other->rule == nullptr) continue;
      // A small gain is no reason to go further than a warning asks.
      const Severity least = std::min((*served)->finding.severity, Severity::kWarning);
      const model::Properties& offered = other->finding.fixes.front().conf;
      if (other->finding.severity < least || !serves(offered, fix.conf, settings)) continue;
      if (owner == nullptr || !serves(owner->finding.fixes.front().conf, offered, settings)) {
        owner = other;
      }
    }
    if (owner == nullptr) continue;
    if (is_priced_for_whole_run(fix) && (*served)->rule->judged_by_saving &&
        owner->rule->judged_by_saving) {
      merge_into(*owner, **served);
    } else {
      const model::Properties before = fix.conf;
      adopt_values(fix, owner->finding.fixes.front().conf);
      (*served)->needs_price = (*served)->needs_price || fix.conf != before;
    }
  }
}

/// The stages whose number of tasks the fix sets.
std::vector<int> resized_stages(const Fix& fix, const Finding& finding) {
  std::vector<int> stages;
  for (const sim::Effect& effect : fix.effects) {
    if (effect.kind == "repartition") add_ids(stages, effect.stages);
  }
  return stages.empty() && sets_task_size(fix) ? finding.stage_ids : stages;
}

/// Why a fix cannot join the set.
struct Clash {
  PendingFinding* winner = nullptr;
  bool same_stage = false;
  bool opposite = false;  ///< One raises a setting that the other lowers.
};

/// The fixes that have been accepted so far.
class FixSet {
 public:
  explicit FixSet(const facts::Facts& facts) : facts_(&facts), settings_(facts.run()) {}

  /// Adds the fix, unless it clashes.
  std::optional<Clash> add(Fix& fix, PendingFinding& item, bool leads) {
    const std::vector<int> stages = resized_stages(fix, item.finding);
    for (const int stage : stages) {
      const auto taken = stage_owners_.find(stage);
      if (taken != stage_owners_.end() && taken->second != &item) {
        return Clash{.winner = taken->second, .same_stage = true};
      }
    }
    if (only_sets(fix) && !sets_task_size(fix) && serves(conf_, fix.conf, settings_)) {
      const model::Properties before = fix.conf;
      adopt_values(fix, conf_);
      item.needs_price = item.needs_price || (leads && fix.conf != before);
    }
    if (const std::optional<Clash> clash = add_settings(fix.conf, item)) return clash;
    if (!leads) return std::nullopt;
    for (const int stage : stages) stage_owners_.emplace(stage, &item);
    return std::nullopt;
  }

 private:
  std::optional<Clash> add_settings(const model::Properties& more, PendingFinding& item) {
    bool adds = false;
    for (const auto& [key, value] : more) {
      const auto taken = conf_.find(key);
      adds = adds || taken == conf_.end();
      if (taken == conf_.end() || is_same_value(key, value, taken->second)) continue;
      return Clash{.winner = key_owners_.at(key),
                   .opposite = direction_of(key, value, settings_) !=
                               direction_of(key, taken->second, settings_)};
    }
    if (!adds) return std::nullopt;
    model::Properties all = conf_;
    all.insert(more.begin(), more.end());
    const CheckedSettings checked = check_settings(all, *facts_);
    if (!checked.objection.empty() || checked.conf != all) return Clash{};
    conf_ = std::move(all);
    for (const auto& setting : more) key_owners_.emplace(setting.first, &item);
    return std::nullopt;
  }

  const facts::Facts* facts_;
  model::Settings settings_;
  model::Properties conf_;
  std::map<std::string, PendingFinding*> key_owners_;
  std::map<int, PendingFinding*> stage_owners_;
};

/// For a finding whose every fix clashed.
void give_way(PendingFinding& loser, const Clash& clash) {
  Finding& finding = loser.finding;
  const bool same_place = clash.same_stage && loser.rule->judged_by_saving &&
                          std::ranges::includes(clash.winner->finding.stage_ids, finding.stage_ids);
  if (same_place && !finding.minor) {
    clash.winner->finding.details.push_back("In the same stage: " + finding.message);
  }
  if (same_place || (clash.opposite && finding.severity == Severity::kInfo)) {
    loser.rule = nullptr;
    return;
  }
  finding.details.push_back(
      fmt::format("Its own fix conflicts with {}. Apply that first, and diagnose the next run.",
                  clash.winner != nullptr ? "the fix of finding " + clash.winner->finding.id
                                          : "the advice above"));
}

}  // namespace

void agree_on_fixes(std::vector<PendingFinding>& ranked, const facts::Facts& facts) {
  share_first_fixes(ranked, model::Settings(facts.run()));
  FixSet accepted(facts);
  for (PendingFinding& item : ranked) {
    if (item.rule == nullptr) continue;
    std::vector<Fix>& fixes = item.finding.fixes;
    std::optional<Clash> first_clash;
    while (!fixes.empty()) {
      const std::optional<Clash> clash = accepted.add(fixes.front(), item, true);
      if (!clash) break;
      if (!first_clash) first_clash = clash;
      fixes.erase(fixes.begin());
      item.needs_price = true;
    }
    if (first_clash && fixes.empty()) give_way(item, *first_clash);
  }
  for (PendingFinding& item : ranked) {
    std::vector<Fix>& fixes = item.finding.fixes;
    if (item.rule == nullptr || fixes.empty()) continue;
    for (auto fix = fixes.begin() + 1; fix != fixes.end();) {
      fix = accepted.add(*fix, item, false) ? fixes.erase(fix) : fix + 1;
    }
  }
  std::erase_if(ranked, [](const PendingFinding& item) { return item.rule == nullptr; });
}

sim::Scenario scenario_of(const std::vector<const Finding*>& findings) {
  sim::Scenario scenario;
  for (const Finding* finding : findings) {
    if (finding->fixes.empty()) continue;
    const Fix& fix = finding->fixes.front();
    scenario.conf.insert(fix.conf.begin(), fix.conf.end());
    scenario.effects.insert(scenario.effects.end(), fix.effects.begin(), fix.effects.end());
  }
  return scenario;
}

}  // namespace afterglow::analysis
