#include <algorithm>
#include <array>

#include "afterglow/base/dates.h"
#include "afterglow/base/text.h"
#include "emptied_plans.h"
#include "event_readers.h"

namespace afterglow::eventlog {
namespace {

/// Reads "2020-07-29T10:57:05.916Z", as Spark always spells it; 0 for anything else.
Millis parse_timestamp(std::string_view text) {
  if (text.size() != 24 || text[10] != 'T' || text.back() != 'Z') return 0;
  const auto part = [&](std::size_t at, std::size_t size) {
    return static_cast<int>(parse_integer(text.substr(at, size)).value_or(0));
  };
  const auto date = parse_date(text.substr(0, 10));
  if (!date) return 0;
  const Millis days = date->time_since_epoch().count();
  const Millis seconds = ((days * 24 + part(11, 2)) * 60 + part(14, 2)) * 60 + part(17, 2);
  const Millis moment = seconds * 1000 + part(20, 3);
  return moment > 0 && moment <= kMaxMoment ? moment : 0;
}

void add_amount(std::optional<std::int64_t>& total, Json& value) {
  const std::int64_t amount = optional_integer(value).value_or(-1);
  if (amount >= 0 && amount <= kMaxTotal) total = bounded_sum(total.value_or(0), amount);
}

void read_state_operator(Json& state, model::StreamingBatch& batch) {
  for_fields(state, [&](Key key, Json& value) {
    if (key == "numRowsTotal") add_amount(batch.state_rows, value);
    if (key == "numRowsRemoved") add_amount(batch.state_rows_removed, value);
    if (key == "memoryUsedBytes") add_amount(batch.state_bytes, value);
  });
}

void read_stream_source(Json& source, model::StreamingBatch& batch) {
  for_fields(source, [&](Key key, Json& value) {
    if (key == "description") batch.sources.emplace_back(text_of(value));
    if (key == "numInputRows") batch.input_rows = bounded_sum(batch.input_rows, amount_of(value));
    if (key != "metrics") return;
    for_fields(value, [&](Key name, Json& metric) {
      if (name == "maxOffsetsBehindLatest" || name == "numFilesOutstanding") {
        add_amount(batch.backlog, metric);
      }
    });
  });
}

void read_progress_field(Key key, Json& value, model::StreamingBatch& batch) {
  if (key == "id") {
    batch.query_id = text_of(value);
  } else if (key == "name") {
    batch.query_name = text_of(value);
  } else if (key == "timestamp") {
    batch.start = parse_timestamp(text_of(value));
  } else if (key == "batchId") {
    batch.batch_id = amount_of(value);
  } else if (key == "durationMs") {
    for_entries(value, [&](std::string_view name, Json& duration) {
      batch.durations.emplace(name, amount_of(duration, kMaxTaskMillis));
    });
  } else if (key == "eventTime") {
    for_fields(value, [&](Key name, Json&) { batch.has_watermark |= name == "watermark"; });
  } else if (key == "stateOperators") {
    for_items(value, [&](Json& state) { read_state_operator(state, batch); });
  } else if (key == "sources") {
    for_items(value, [&](Json& source) { read_stream_source(source, batch); });
  } else if (key == "sink") {
    for_fields(value, [&](Key name, Json& text) {
      if (name == "description") batch.sink = text_of(text);
    });
  }
}

/// The tree of these commands has only their name. Their table, mode and options are in the text.
bool hides_its_arguments(std::string_view plan_json) {
  constexpr std::size_t kHeadLength = 64;
  const std::string_view head = plan_json.substr(0, kHeadLength);
  return std::ranges::any_of(std::array{"Execute MergeInto", "Execute Update", "Execute Delete",
                                        "Execute SaveIntoDataSource", "Execute InsertIntoHoodie"},
                             [&](const char* name) { return contains(head, name); });
}

}  // namespace

Parsed read_execution_start(JsonObject& event, ReadContext& /*context*/) {
  ExecutionStart start;
  model::Execution& execution = start.execution;
  std::optional<std::int64_t> id;
  std::optional<std::int64_t> root_id;
  bool has_plan_text = false;
  for_fields(event, [&](Key key, Json& value) {
    if (key == "executionId") id = amount_of(value);
    if (key == "rootExecutionId") root_id = optional_integer(value);
    if (key == "description") execution.description = text_of(value);
    if (key == "details") execution.details = text_of(value);
    if (key == "physicalPlanDescription") has_plan_text = true;
    if (key == "sparkPlanInfo") start.plan = plan_json_of(raw_object(value));
    if (key == "time") execution.start = moment_of(value);
    if (key != "modifiedConfigs") return;
    start.has_conf = for_entries(value, [&](std::string_view name, Json& setting) {
      execution.conf.emplace(name, text_of(setting));
    });
  });
  execution.id = required(id);
  execution.root_id = root_id.value_or(execution.id);
  if ((start.plan.text.empty() || hides_its_arguments(start.plan.text)) && has_plan_text) {
    check(event.reset().error());
    for_fields(event, [&](Key key, Json& value) {
      if (key == "physicalPlanDescription") start.plan_text = text_of(value);
    });
  }
  return start;
}

Parsed read_plan_update(JsonObject& event, ReadContext& /*context*/) {
  std::optional<std::int64_t> id;
  std::string_view plan;
  for_fields(event, [&](Key key, Json& value) {
    if (key == "executionId") id = amount_of(value);
    if (key == "sparkPlanInfo") plan = raw_object(value);
  });
  if (plan.empty()) return std::nullopt;
  return PlanUpdate{required(id), plan_json_of(plan)};
}

Parsed read_execution_end(JsonObject& event, ReadContext& /*context*/) {
  ExecutionEnd end;
  std::optional<std::int64_t> id;
  for_fields(event, [&](Key key, Json& value) {
    if (key == "executionId") id = amount_of(value);
    if (key == "time") end.time = moment_of(value);
    if (key == "errorMessage") end.error = text_of(value);
  });
  end.id = required(id);
  return end;
}

Parsed read_driver_updates(JsonObject& event, ReadContext& /*context*/) {
  DriverUpdates updates;
  std::optional<std::int64_t> id;
  for_fields(event, [&](Key key, Json& value) {
    if (key == "executionId") id = amount_of(value);
    if (key != "accumUpdates") return;
    for_items(value, [&](Json& pair) {
      std::vector<std::int64_t> numbers;
      for_items(pair, [&](Json& item) { numbers.push_back(optional_integer(item).value_or(-1)); });
      if (numbers.size() != 2 || numbers[1] < 0 || numbers[1] > kMaxTotal) return;
      // "partition data size" comes once for each partition.
      std::int64_t& total = updates.values[numbers[0]];
      total = bounded_sum(total, numbers[1]);
    });
  });
  updates.execution_id = required(id);
  return updates;
}

Parsed read_streaming_progress(JsonObject& event, ReadContext& /*context*/) {
  model::StreamingBatch batch;
  for_fields(event, [&](Key section, Json& progress) {
    if (section != "progress") return;
    for_fields(progress, [&](Key key, Json& value) { read_progress_field(key, value, batch); });
  });
  if (batch.query_id.empty()) return std::nullopt;
  return batch;
}

}  // namespace afterglow::eventlog
