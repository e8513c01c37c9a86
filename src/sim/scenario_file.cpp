#include "afterglow/sim/scenario_file.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <limits>

#include "afterglow/base/error.h"
#include "afterglow/base/text.h"

namespace afterglow::sim {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kScenarioVersion = 1;

void allow_keys(const Json& object, const std::vector<std::string>& keys) {
  if (!object.is_object()) throw Error("expected an object, not {}", object.type_name());
  for (const auto& item : object.items()) {
    if (std::ranges::find(keys, item.key()) != keys.end()) continue;
    throw Error("unknown key \"{}\"{}", item.key(), suggestion(item.key(), keys));
  }
}

int whole_number(const Json& value, std::string_view name, int least, int most) {
  if (!value.is_number_integer() || value.get<double>() < least || value.get<double>() > most) {
    throw Error("\"{}\" takes whole numbers from {} to {}", name, least, most);
  }
  return value.get<int>();
}

double number_at(const Json& object, const std::string& key) {
  if (!object[key].is_number()) throw Error("\"{}\" must be a number", key);
  return object[key].get<double>();
}

const Json& list_at(const Json& object, const std::string& key) {
  static const Json none = Json::array();
  if (!object.contains(key)) return none;
  if (!object[key].is_array()) throw Error("\"{}\" must be a list", key);
  return object[key];
}

Effect parse_effect(const Json& entry) {
  if (!entry.contains("kind") || !entry["kind"].is_string())
    throw Error("each effect needs a \"kind\", in quotes");
  Effect effect{entry["kind"].get<std::string>()};
  const EffectKind* kind = find_effect_kind(effect.kind);
  if (kind == nullptr) throw Error("there is no effect \"{}\"", effect.kind);
  std::vector<std::string> names(kind->required.begin(), kind->required.end());
  names.insert(names.end(), kind->optional.begin(), kind->optional.end());
  for (const std::string& name : names) {
    if (entry.contains(name)) effect.arguments[name] = number_at(entry, name);
  }
  names.emplace_back("kind");
  if (kind->target != EffectTarget::kRun) {
    const bool on_stages = kind->target == EffectTarget::kStages;
    const std::string& target = names.emplace_back(on_stages ? "stages" : "jobs");
    if (list_at(entry, target).empty()) throw Error("{} needs \"{}\"", effect.kind, target);
    for (const Json& id : entry[target]) {
      (on_stages ? effect.stages : effect.jobs)
          .push_back(whole_number(id, target, 0, std::numeric_limits<int>::max()));
    }
  }
  allow_keys(entry, names);
  for (const std::string_view name : kind->required) {
    if (!entry.contains(std::string(name))) throw Error("{} needs \"{}\"", effect.kind, name);
  }
  return effect;
}

SavedScenario parse_document(const Json& document) {
  if (!document.contains("scenario_version")) throw Error("it has no \"scenario_version\"");
  if (number_at(document, "scenario_version") != kScenarioVersion) {
    throw Error("this release reads scenarios of version {} only", kScenarioVersion);
  }
  allow_keys(document, {"scenario_version", "executors", "executor_cores", "conf", "apply",
                        "effects", "scale_input"});
  const auto count = [&](const std::string& key) -> std::optional<int> {
    if (!document.contains(key) || document[key].is_null()) return std::nullopt;
    return whole_number(document[key], key, 1, kMostExecutors);
  };
  SavedScenario saved{{count("executors"), count("executor_cores")}};
  if (document.contains("scale_input"))
    saved.scenario.input_scale = number_at(document, "scale_input");
  if (!is_input_scale(saved.scenario.input_scale)) {
    throw Error("\"scale_input\" takes a number from {} to {}", 1 / kMostInputScale,
                kMostInputScale);
  }
  if (document.contains("conf")) {
    if (!document["conf"].is_object()) throw Error("\"conf\" must be an object");
    for (const auto& item : document["conf"].items()) {
      const Json& value = item.value();
      if (value.is_structured()) throw Error("{} must have a plain value", item.key());
      saved.scenario.conf[item.key()] = value.is_string() ? value.get<std::string>() : value.dump();
    }
  }
  for (const Json& id : list_at(document, "apply")) {
    if (!id.is_string()) throw Error("each id in \"apply\" must be in quotes");
    saved.finding_ids.push_back(id.get<std::string>());
  }
  for (const Json& entry : list_at(document, "effects"))
    saved.scenario.effects.push_back(parse_effect(entry));
  return saved;
}

Json effect_json(const Effect& effect) {
  Json entry = {{"kind", effect.kind}};
  if (!effect.stages.empty()) entry["stages"] = effect.stages;
  if (!effect.jobs.empty()) entry["jobs"] = effect.jobs;
  for (const auto& [name, value] : effect.arguments) entry[name] = value;
  return entry;
}

}  // namespace

SavedScenario parse_scenario(std::string_view text, const std::string& file) {
  const auto stay_shallow = [](int depth, Json::parse_event_t, Json&) {
    if (depth > 8) throw Error("it is nested too deeply");
    return true;
  };
  try {
    return parse_document(Json::parse(text, stay_shallow));
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    throw Error("{} is not a usable scenario: {}", file, trim(what.substr(what.find(']') + 1)));
  } catch (const Error& error) {
    throw Error("{} is not a usable scenario: {}", file, error.what());
  }
}

std::string write_scenario(const SavedScenario& saved) {
  const Scenario& scenario = saved.scenario;
  Json document = {{"scenario_version", kScenarioVersion}};
  if (scenario.input_scale != 1) document["scale_input"] = scenario.input_scale;
  if (scenario.executors) document["executors"] = *scenario.executors;
  if (scenario.executor_cores) document["executor_cores"] = *scenario.executor_cores;
  for (const auto& [key, value] : scenario.conf) document["conf"][key] = value;
  if (!saved.finding_ids.empty()) document["apply"] = saved.finding_ids;
  for (const Effect& effect : scenario.effects) document["effects"].push_back(effect_json(effect));
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace afterglow::sim
