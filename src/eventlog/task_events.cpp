#include <utility>

#include "afterglow/base/words.h"
#include "event_readers.h"

// Each chain of keys is in the order of Spark's output.
namespace afterglow::eventlog {
namespace {

using model::Status;
using model::TaskMetrics;

model::Locality locality_of(Key word) {
  if (word == "PROCESS_LOCAL") return model::Locality::kProcess;
  if (word == "NODE_LOCAL") return model::Locality::kNode;
  if (word == "NO_PREF") return model::Locality::kNoPreference;
  return word == "RACK_LOCAL" ? model::Locality::kRack : model::Locality::kAny;
}

bool is_kept_by_task(Key name) {
  return name == "number of output rows" || name == "records read" || name == "local bytes read" ||
         name == "remote bytes read";
}

/// A value as it is spelled in the line; of an object or an array, only the first bracket.
std::string_view spelling(Json& value) {
  const std::string_view token = value.raw_json_token();
  return !token.empty() && token.back() > ' ' ? token : trim(token);
}

std::string_view inside_quotes(std::string_view token) {
  return token.size() >= 2 && token.front() == '"' ? token.substr(1, token.size() - 2) : token;
}

class TaskReader {
 public:
  explicit TaskReader(TaskLine& task) : task_(task) {
    constexpr std::size_t kUsualValues = 100;
    task.values.numbers.reserve(kUsualValues);
    task.marks.reserve(kUsualValues);
  }

  void read(JsonObject& event, bool ended) {
    for_fields(event, [&](Key key, Json& value) {
      if (key == "Stage ID") {
        task_.stage_id = keep_amount(value);
      } else if (key == "Stage Attempt ID") {
        task_.stage_attempt = keep_amount(value);
      } else if (key == "Task End Reason") {
        read_reason(value);
      } else if (key == "Task Info") {
        read_info(value);
      } else if (key == "Task Executor Metrics") {
        read_peaks(value);
      } else if (key == "Task Metrics") {
        task_.has_metrics = read_metrics(value);
      }
    });
    if (task_.stage_id == TaskLine::kAbsent || task_.task_id == TaskLine::kAbsent) reject();
    if (ended == (task_.status == Status::kRunning)) reject();
  }

 private:
  TaskLine::Position keep_number(std::string_view spelled, std::int64_t number) {
    const TaskLine::Position position = task_.values.numbers.size();
    task_.values.numbers.push_back(number);
    const bool varies = words::consists_of(spelled, words::is_digit);
    task_.marks.push_back(
        {varies ? LineMark::Kind::kNumber : LineMark::Kind::kFixed, spelled, position});
    return position;
  }

  TaskLine::Position keep_amount(Json& value) {
    const std::string_view spelled = spelling(value);
    return keep_number(spelled, amount_of(value));
  }

  /// Keeps -1 for a value that is no integer.
  TaskLine::Position keep_any(Json& value) {
    const std::string_view spelled = inside_quotes(spelling(value));
    return keep_number(spelled, optional_integer(value).value_or(-1));
  }

  TaskLine::Position keep_text(Json& value) {
    const std::string_view spelled = inside_quotes(spelling(value));
    const std::string_view text = text_of(value);
    const TaskLine::Position position = task_.values.texts.size();
    task_.values.texts.push_back(text);
    task_.marks.push_back({LineMark::Kind::kText, spelled, position});
    task_.can_be_pattern &= spelled == text && LinePattern::is_plain(text);
    return position;
  }

  void keep_metric(std::int64_t TaskMetrics::*member, Json& value,
                   std::int64_t most = kMaxTaskAmount) {
    task_.metrics.push_back({member, most, keep_amount(value)});
  }

  void keep_fixed(std::string_view spelled) {
    task_.marks.push_back({LineMark::Kind::kFixed, spelled});
  }

  /// Each stretch between two escapes becomes a blank, unless it is a frame of the JVM's stack.
  std::vector<TaskLine::Piece> keep_error_text(Json& value) {
    std::string_view spelled = inside_quotes(spelling(value));
    std::string_view text = text_of(value);
    std::vector<TaskLine::Piece> pieces;
    std::size_t at = 0;
    std::size_t escapes = 0;
    while (!text.empty() && at < spelled.size() && !spelled.substr(at).starts_with("\\u")) {
      const std::string_view stretch = spelled.substr(at, spelled.find('\\', at) - at);
      if (stretch.empty()) {
        at += 2;
        ++escapes;
      } else if (stretch.starts_with("at ") || !LinePattern::is_plain(stretch)) {
        at += stretch.size();
      } else {
        const TaskLine::Position blank = task_.values.texts.size();
        keep_fixed(spelled.substr(0, at));
        task_.marks.push_back({LineMark::Kind::kText, stretch, blank});
        task_.values.texts.push_back(stretch);
        pieces.push_back({std::string(text.substr(0, at - escapes)), blank});
        spelled.remove_prefix(at + stretch.size());
        text.remove_prefix(at - escapes + stretch.size());
        at = escapes = 0;
      }
    }
    keep_fixed(spelled);
    pieces.push_back({std::string(text)});
    return pieces;
  }

  void read_reason(Json& object) {
    TaskLine::Failure failure;
    std::string_view reason;
    const char* frames = nullptr;
    for_fields(object, [&](Key key, Json& value) {
      // They are not read, but are quicker to compare as a whole than number by number.
      if (frames != nullptr) keep_fixed({std::exchange(frames, nullptr), key.raw});
      if (key == "Reason") {
        keep_fixed(spelling(value));
        reason = word_of(value).text();
      } else if (key == "Class Name") {
        keep_fixed(spelling(value));
        failure.fixed.class_name = text_of(value);
      } else if (key == "Description" || key == "Message" || key == "Loss Reason" ||
                 key == "Kill Reason") {
        failure.message = keep_error_text(value);
      } else if (key == "Stack Trace") {
        frames = key.raw;
      } else if (key == "Full Stack Trace") {
        failure.stack_trace = keep_error_text(value);
      } else if (key == "Executor ID") {
        keep_fixed(spelling(value));
        failure.fixed.lost_executor = executor_id_of(value);
      } else if (key == "Block Manager Address") {
        failure.fixed.lost_executor = block_manager_executor(value);
        task_.can_be_pattern = false;
      }
    });
    if (reason.empty()) return;
    task_.status = Status::kSucceeded;
    task_.failure.reset();
    if (reason == "Success") return;
    const bool killed = reason == "TaskKilled" || reason == "TaskCommitDenied";
    task_.status = killed ? Status::kKilled : Status::kFailed;
    failure.fixed.reason = reason;
    task_.failure = std::move(failure);
  }

  void read_info(Json& object) {
    for_fields(object, [&](Key key, Json& value) {
      if (key == "Task ID") {
        task_.task_id = keep_amount(value);
      } else if (key == "Index") {
        task_.index = keep_amount(value);
      } else if (key == "Attempt") {
        task_.attempt = keep_amount(value);
      } else if (key == "Launch Time") {
        task_.launch = keep_amount(value);
      } else if (key == "Executor ID") {
        task_.executor = keep_text(value);
      } else if (key == "Host") {
        task_.host = keep_text(value);
      } else if (key == "Locality") {
        task_.locality = locality_of(word_of(value));
      } else if (key == "Speculative") {
        task_.speculative = flag_of(value);
      } else if (key == "Getting Result Time") {
        task_.getting_result = keep_amount(value);
      } else if (key == "Finish Time") {
        task_.finish = keep_amount(value);
      } else if (key == "Accumulables") {
        for_items(value, [&](Json& item) { read_accumulable(item); });
      }
    });
  }

  void read_accumulable(Json& object) {
    TaskLine::Accumulable item;
    bool is_task_metric = false;
    bool is_peak_memory = false;
    for_fields(object, [&](Key key, Json& value) {
      if (key == "ID") {
        item.id = keep_amount(value);
      } else if (key == "Name") {
        const Key name = word_of(value);
        is_task_metric = name.starts_with("internal.metrics.");
        is_peak_memory = name == "internal.metrics.peakExecutionMemory";
        item.keep_by_task = is_kept_by_task(name);
      } else if (key == "Update") {
        item.update = keep_any(value);
      }
      return !is_task_metric || is_peak_memory;
    });
    if (item.id == TaskLine::kAbsent || item.update == TaskLine::kAbsent) return;
    if (is_peak_memory) task_.peak_memory = item.update;
    if (!is_task_metric) task_.accumulables.push_back(item);
  }

  void read_peaks(Json& object) {
    for_fields(object, [&](Key key, Json& value) {
      keep_fixed(key.text());
      task_.peaks.push_back({key.text(), keep_any(value)});
    });
  }

  bool read_metrics(Json& object) {
    return for_fields(object, [&](Key key, Json& value) {
      if (key == "Executor Deserialize Time") {
        keep_metric(&TaskMetrics::deserialize_ms, value, kMaxTaskMillis);
      } else if (key == "Executor Run Time") {
        keep_metric(&TaskMetrics::run_ms, value, kMaxTaskMillis);
      } else if (key == "Executor CPU Time") {
        keep_metric(&TaskMetrics::cpu_ns, value, kMaxTaskNanos);
      } else if (key == "Peak Execution Memory") {
        keep_metric(&TaskMetrics::peak_execution_memory, value);
      } else if (key == "Result Size") {
        keep_metric(&TaskMetrics::result_bytes, value);
      } else if (key == "JVM GC Time") {
        keep_metric(&TaskMetrics::gc_ms, value, kMaxTaskMillis);
      } else if (key == "Result Serialization Time") {
        keep_metric(&TaskMetrics::result_serialization_ms, value, kMaxTaskMillis);
      } else if (key == "Memory Bytes Spilled") {
        keep_metric(&TaskMetrics::memory_spilled_bytes, value);
      } else if (key == "Disk Bytes Spilled") {
        keep_metric(&TaskMetrics::disk_spilled_bytes, value);
      } else if (key == "Shuffle Read Metrics" || key == "Shuffle Write Metrics" ||
                 key == "Input Metrics" || key == "Output Metrics") {
        read_transfers(value);
      }
    });
  }

  void read_transfers(Json& object) {
    for_fields(object, [&](Key key, Json& value) {
      if (key == "Fetch Wait Time") {
        keep_metric(&TaskMetrics::fetch_wait_ms, value, kMaxTaskMillis);
      } else if (key == "Remote Bytes Read") {
        keep_metric(&TaskMetrics::shuffle_remote_bytes, value);
      } else if (key == "Local Bytes Read") {
        keep_metric(&TaskMetrics::shuffle_read_bytes, value);
      } else if (key == "Total Records Read") {
        keep_metric(&TaskMetrics::shuffle_read_records, value);
      } else if (key == "Shuffle Bytes Written") {
        keep_metric(&TaskMetrics::shuffle_write_bytes, value);
      } else if (key == "Shuffle Write Time") {
        keep_metric(&TaskMetrics::shuffle_write_ns, value, kMaxTaskNanos);
      } else if (key == "Shuffle Records Written") {
        keep_metric(&TaskMetrics::shuffle_write_records, value);
      } else if (key == "Bytes Read") {
        keep_metric(&TaskMetrics::input_bytes, value);
      } else if (key == "Records Read") {
        keep_metric(&TaskMetrics::input_records, value);
      } else if (key == "Bytes Written") {
        keep_metric(&TaskMetrics::output_bytes, value);
      } else if (key == "Records Written") {
        keep_metric(&TaskMetrics::output_records, value);
      }
    });
  }

  TaskLine& task_;
};

}  // namespace

Parsed read_task_start(JsonObject& event, ReadContext& context) {
  TaskReader(context.task.emplace()).read(event, false);
  return std::nullopt;
}

Parsed read_task_end(JsonObject& event, ReadContext& context) {
  TaskReader(context.task.emplace()).read(event, true);
  return std::nullopt;
}

}  // namespace afterglow::eventlog
