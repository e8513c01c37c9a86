#include "summary_text.h"

#include <nlohmann/json.hpp>
#include <simdjson.h>

#include <type_traits>

#include "afterglow/base/error.h"
#include "afterglow/base/text.h"
#include "afterglow/fleet/summary.h"

namespace afterglow::fleet {
namespace {

constexpr std::int64_t kSummaryVersion = 1;

template <class Object, class Type>
concept MaybeConst = std::is_same_v<std::remove_const_t<Object>, Type>;

void each_field(MaybeConst<Gain> auto& gain, const auto& visit) {
  visit("wall_ms", gain.wall_ms);
  visit("low_ms", gain.low_ms);
  visit("high_ms", gain.high_ms);
  visit("held_core_ms", gain.held_core_ms);
  visit("held_gib_ms", gain.held_gib_ms);
  visit("held_executor_ms", gain.held_executor_ms);
}

void each_field(MaybeConst<FindingSummary> auto& finding, const auto& visit) {
  visit("id", finding.id);
  visit("rule", finding.rule);
  visit("category", finding.category);
  visit("severity", finding.severity);
  visit("title", finding.title);
  visit("message", finding.message);
  visit("root_cause", finding.root_cause);
  visit("saving", finding.saving);
  visit("applied", finding.applied);
  visit("fix", finding.fix);
  visit("conf", finding.conf);
  visit("code", finding.code);
  visit("condition", finding.condition);
  visit("note", finding.note);
  visit("safety", finding.safety);
  visit("language", finding.language);
  visit("other_code", finding.other_code);
}

void each_field(MaybeConst<RunSummary> auto& run, const auto& visit) {
  visit("id", run.id);
  visit("attempt", run.attempt);
  visit("name", run.name);
  visit("user", run.user);
  visit("queue", run.queue);
  visit("spark_version", run.spark_version);
  visit("workload", run.workload);
  visit("outcome", run.outcome);
  visit("complete", run.complete);
  visit("warnings", run.warnings);
  visit("start_time", run.start_time);
  visit("duration_ms", run.duration_ms);
  visit("tasks", run.tasks);
  visit("held_core_ms", run.held_core_ms);
  visit("held_gib_ms", run.held_gib_ms);
  visit("held_executor_ms", run.held_executor_ms);
  visit("used_core_ms", run.used_core_ms);
  visit("verdict", run.verdict);
  visit("saving", run.saving);
  visit("findings", run.findings);
  visit("plans_digest", run.plans_digest);
}

struct LineWriter {
  std::string text = "{";

  void field(std::string_view key, const auto& value) {
    if (text.back() != '{') text += ',';
    write(key);
    text += ':';
    write(value);
  }
  void fields(const auto& object) {
    each_field(object,
               [this](std::string_view key, const auto& value) { this->field(key, value); });
  }

  void write(std::string_view value) {
    const auto plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    if (std::all_of(value.begin(), value.end(), plain)) {
      text.append(1, '"').append(value).append(1, '"');
    } else {
      text += nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    }
  }
  void write(bool value) { text += value ? "true" : "false"; }
  void write(std::int64_t value) { text += std::to_string(as_figure(value)); }
  void write(const model::Properties& conf) {
    text += '{';
    for (const auto& [key, value] : conf) field(key, value);
    text += '}';
  }
  void write(const FindingSummary& finding) { write_object(finding); }
  void write(const std::optional<Gain>& gain) {
    if (gain) return write_object(*gain);
    text += "null";
  }
  template <class Item>
  void write(const std::vector<Item>& items) {
    text += '[';
    for (const Item& item : items) {
      if (&item != items.data()) text += ',';
      write(item);
    }
    text += ']';
  }
  void write_object(const auto& object) {
    text += '{';
    fields(object);
    text += '}';
  }
};

/// Unknown keys are skipped, so a later release may add some within one version.
struct LineReader {
  using Element = simdjson::dom::element;
  std::string_view last_key;

  /// The first summaries of version 1 lack these.
  static bool is_optional(std::string_view key) {
    return key == "held_gib_ms" || key == "held_executor_ms" || key == "applied" || key == "note" ||
           key == "safety" || key == "language" || key == "other_code";
  }

  void field(Element object, std::string_view key, auto& value) {
    last_key = key;
    if (is_optional(key) && object[key].error() == simdjson::NO_SUCH_FIELD) return;
    read(object[key].value(), value);
  }
  void fields(Element object, auto& target) {
    each_field(target, [&](std::string_view key, auto& value) { this->field(object, key, value); });
  }

  static void read(Element from, std::string& value) { value = from.get_string().value(); }
  static void read(Element from, bool& value) { value = from.get_bool().value(); }
  static void read(Element from, std::int64_t& value) {
    value = as_figure(from.get_int64().value());
  }
  static void read(Element from, model::Properties& conf) {
    const simdjson::dom::object settings = from.get_object();
    for (const auto setting : settings) read(setting.value, conf[std::string(setting.key)]);
  }
  void read(Element from, FindingSummary& finding) {
    fields(from, finding);
    if (from["applied"].error() == simdjson::NO_SUCH_FIELD) {
      finding.applied = finding.saving && finding.severity != "info";
    }
  }
  void read(Element from, std::optional<Gain>& gain) {
    if (!from.is_null()) fields(from, gain.emplace());
  }
  template <class Item>
  void read(Element from, std::vector<Item>& items) {
    const simdjson::dom::array array = from.get_array();
    for (const Element item : array) read(item, items.emplace_back());
  }
};

/// The element lasts until this thread parses again.
simdjson::dom::element parse_element(std::string_view text) {
  thread_local simdjson::dom::parser parser;
  simdjson::dom::element root;
  if (parser.parse(text.data(), text.size()).get(root) != simdjson::SUCCESS) {
    throw Error("it is cut short, or is not JSON");
  }
  return root;
}

Summary read_summary(simdjson::dom::element root, LineReader& reader) {
  std::int64_t version = 0;
  reader.field(root, "schema_version", version);
  if (version != kSummaryVersion) {
    throw Error("it has format version {}, and this release reads version {}", version,
                kSummaryVersion);
  }
  Summary summary;
  std::string record;
  reader.field(root, "record", record);
  reader.field(root, "source", summary.source);
  reader.field(root, "redacted", summary.redacted);
  if (record != "run") {
    reader.field(root, "problem", summary.problem);
    return summary;
  }
  reader.field(root, "copies", summary.copies);
  RunSummary& run = summary.run.emplace();
  reader.fields(root, run);
  reader.last_key = "profile";
  run.profile = simdjson::minify(root["profile"].value());
  if (root["measures"].error() == simdjson::SUCCESS)
    run.measures = simdjson::minify(root["measures"].value());
  return summary;
}

}  // namespace

std::string minified(const std::string& json) { return simdjson::minify(parse_element(json)); }

std::string write_summary(const Summary& summary) {
  LineWriter line;
  line.field("schema_version", kSummaryVersion);
  line.field("record", std::string_view(summary.run ? "run" : "unreadable"));
  line.field("source", summary.source);
  line.field("redacted", summary.redacted);
  if (summary.run) {
    line.field("copies", summary.copies);
    line.fields(*summary.run);
    line.text.append(",\"profile\":").append(summary.run->profile);
    if (!summary.run->measures.empty())
      line.text.append(",\"measures\":").append(summary.run->measures);
  } else {
    line.field("problem", summary.problem);
  }
  return std::move(line.text) + '}';
}

Summary parse_summary(std::string_view line) {
  LineReader reader;
  try {
    return read_summary(parse_element(line), reader);
  } catch (const simdjson::simdjson_error&) {
    throw Error("\"{}\" is missing or of the wrong type", reader.last_key);
  }
}

bool starts_like_summaries(std::string_view head) {
  const std::string_view line = split(trim(head), '\n').front();
  return contains(line.substr(0, 4), "{") && contains(line, "\"schema_version\"") &&
         contains(line, "\"record\"");
}

}  // namespace afterglow::fleet
