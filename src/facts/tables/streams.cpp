#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "afterglow/base/statistics.h"
#include "afterglow/facts/links.h"
#include "driver/actions.h"
#include "phrases.h"
#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

using Batch = model::StreamingBatch;

struct Stream {
  std::vector<const Batch*> batches;  ///< Those that ran, in order; idle triggers are left out.
  std::vector<const Action*> actions;
};

model::Millis batch_ms(const Batch& batch) {
  const auto found = batch.durations.find("triggerExecution");
  return found == batch.durations.end() ? 0 : found->second;
}

std::vector<Stream> stream_rows(const Facts& facts) {
  std::map<std::string_view, Stream> streams;
  for (const Batch& batch : facts.run().streaming_batches) {
    if (batch.durations.contains("addBatch")) streams[batch.query_id].batches.push_back(&batch);
  }
  if (streams.empty()) return {};
  for (const Action& action : facts.get<Actions>().all()) {
    const auto found = streams.find(action.jobs.front()->streaming_query_id);
    if (found != streams.end()) found->second.actions.push_back(&action);
  }
  std::vector<Stream> rows;
  rows.reserve(streams.size());
  for (auto& entry : streams) rows.push_back(std::move(entry.second));
  return rows;
}

/// The first batch pays for start-up.
std::span<const Batch* const> warm_batches(const Stream& stream) {
  return std::span(stream.batches).subspan(stream.batches.size() > 1 ? 1 : 0);
}

enum class Portion { kAll, kEarly, kLate };

/// The median of a batch's figure over all warm batches, or over their first or last third.
template <auto kFigure, Portion kPortion>
std::optional<double> typical(const Stream& stream) {
  std::span<const Batch* const> batches = warm_batches(stream);
  const std::size_t third = std::max<std::size_t>(1, batches.size() / 3);
  if (kPortion != Portion::kAll) {
    batches = kPortion == Portion::kEarly ? batches.first(third) : batches.last(third);
  }
  std::vector<double> values;
  for (const Batch* batch : batches) {
    const std::optional<std::int64_t> value = std::invoke(kFigure, *batch);
    if (value) values.push_back(*value);
  }
  return values.empty() ? std::nullopt : std::optional(median(std::move(values)));
}

std::optional<double> back_to_back_share(const Stream& stream) {
  constexpr model::Millis kNoPauseMs = 50;
  const std::span<const Batch* const> batches = warm_batches(stream);
  int back_to_back = 0;
  for (std::size_t i = 1; i < batches.size(); ++i) {
    const model::Millis rest =
        batches[i]->start - batches[i - 1]->start - batch_ms(*batches[i - 1]);
    back_to_back += rest < kNoPauseMs ? 1 : 0;
  }
  return ratio(back_to_back, batches.size() - 1);
}

std::optional<double> state_growth_share(const Stream& stream) {
  int growths = 0;
  for (std::size_t i = 1; i < stream.batches.size(); ++i) {
    growths += stream.batches[i]->state_rows > stream.batches[i - 1]->state_rows ? 1 : 0;
  }
  return ratio(growths, stream.batches.size() - 1);
}

bool removes_state(const Stream& stream) {
  for (std::size_t i = 1; i < stream.batches.size(); ++i) {
    const Batch& batch = *stream.batches[i];
    if (batch.state_rows_removed > 0 || batch.state_rows < stream.batches[i - 1]->state_rows) {
      return true;
    }
  }
  return false;
}

/// The operator that keeps state, in the last batch whose plan names its checkpoint.
const model::Operator* state_operator(const Stream& stream) {
  for (auto action = stream.actions.rbegin(); action != stream.actions.rend(); ++action) {
    for (const model::Execution* query : {(*action)->planned, (*action)->execution}) {
      if (query == nullptr) continue;
      for (const model::Operator& op : query->plan.operators) {
        if (contains(op.text, "checkpoint = ") && !contains(op.text, "<unknown>")) return &op;
      }
    }
  }
  return nullptr;
}

std::string_view state_checkpoint(const Stream& stream) {
  const model::Operator* op = state_operator(stream);
  std::string_view path = op != nullptr ? text_after(op->text, "checkpoint = ", ",") : "";
  if (path.ends_with("/state")) path.remove_suffix(6);
  return path;
}

std::vector<const model::Stage*> state_stages(const Stream& stream) {
  std::vector<const model::Stage*> stages;
  for (const Action* action : stream.actions) {
    for (const model::Stage* stage : action->stages) {
      const auto keeps_state = [](const model::Rdd& rdd) {
        return contains(rdd.name, "StateStore");
      };
      if (std::ranges::any_of(stage->rdds, keeps_state)) stages.push_back(stage);
    }
  }
  return stages;
}

struct Written {
  std::int64_t files = 0;
  std::int64_t bytes = 0;
};

/// A task that writes any row writes at least one file.
Written written_by(const Stream& stream) {
  Written written;
  for (const Action* action : stream.actions) {
    for (const model::Stage* stage : action->stages) {
      for (const model::Task& task : stage->tasks) {
        if (!task.succeeded() || task.metrics.output_bytes == 0) continue;
        ++written.files;
        written.bytes += task.metrics.output_bytes;
      }
    }
  }
  return written;
}

/// Batches that ran jobs in more than one run of the query, as happens after a restart.
std::vector<int> repeated_batches(const Stream& stream) {
  std::map<std::int64_t, std::string_view> first_run;
  std::set<int> repeated;
  for (const Action* action : stream.actions) {
    const model::Job& job = *action->jobs.front();
    if (!job.streaming_batch_id || job.status != model::Status::kSucceeded) continue;
    if (first_run.emplace(*job.streaming_batch_id, job.group).first->second != job.group) {
      repeated.insert(static_cast<int>(*job.streaming_batch_id));
    }
  }
  return {repeated.begin(), repeated.end()};
}

std::string stream_label(const Stream& stream) {
  const Batch& batch = *stream.batches.back();
  if (!batch.query_name.empty()) return shorten(batch.query_name, 60);
  const std::string source = batch.sources.empty() ? "an unknown source" : batch.sources.front();
  return "from " + shorten(source.substr(0, contains(source, "=") ? source.find('[') : 200), 60);
}

std::string_view kind_of_source(std::string_view source) {
  if (source.starts_with("Kafka")) return "kafka";
  if (source.starts_with("FileStreamSource") || source.starts_with("CloudFiles")) return "files";
  if (source.starts_with("Delta")) return "delta";
  return source.starts_with("Rate") ? "rate" : "other";
}

std::string_view source_kind(const Stream& stream) {
  std::set<std::string_view> kinds;
  for (const std::string& source : stream.batches.back()->sources) {
    kinds.insert(kind_of_source(source));
  }
  return kinds.size() == 1 ? *kinds.begin() : "other";
}

std::string_view sink_kind(const Stream& stream) {
  const std::string& sink = stream.batches.back()->sink;
  // The path in a sink's text may hold any word.
  const std::string name = lowercase(sink.substr(0, sink.find('[')));
  if (name.starts_with("filesink")) return "files";
  if (contains(name, "foreachbatch")) return "foreach-batch";
  if (contains(name, "delta")) return "delta";
  if (contains(name, "kafka")) return "kafka";
  return contains_any(name, {"console", "memorysink", "noop"}) ? "none" : "other";
}

}  // namespace

Table streams_table() {
  using R = Stream;
  using enum Portion;
  return TableOf<stream_rows>(
             "streams",
             "Each streaming query. A typical value is the median over all batches but the first. "
             "An early or late value is the median over the first or last third of those batches.")
      .column("query_id", "Spark's id.", [](const R& r) { return r.batches.back()->query_id; })
      .column<stream_label>("label", "Its name, else its source.")
      .column("sink", "Its sink as logged.", [](const R& r) { return r.batches.back()->sink; })
      .column("source", "Its first source, as logged.",
              [](const R& r) {
                return r.batches.back()->sources.empty() ? "" : r.batches.back()->sources.front();
              })
      .column<source_kind>(
          "source_kind",
          "`kafka`, `files`, `delta`, `rate`, or `other`, which includes a mix of sources.")
      .column<sink_kind>("sink_kind",
                         "`files`, `delta`, `kafka`, `foreach-batch`, `other`, or `none` for a "
                         "sink that stores nothing.")
      .column("stage_ids", "The stages that ran for it.",
              [](const R& r) { return stage_ids_of(r.actions); })
      .column("batches", "The number of batches that ran.",
              [](const R& r) { return r.batches.size(); })
      .column<typical<batch_ms, kAll>>("batch_ms", "The typical duration of a batch.")
      .column<typical<batch_ms, kEarly>>("early_batch_ms", "The duration of an early batch.")
      .column<typical<batch_ms, kLate>>("late_batch_ms", "The duration of a late batch.")
      .column<back_to_back_share>(
          "back_to_back_share", "The share of batches that began as soon as the one before ended.")
      .column<typical<&Batch::input_rows, kAll>>("batch_rows", "The typical input rows of a batch.")
      .column<typical<&Batch::input_rows, kEarly>>("early_batch_rows",
                                                   "The input rows of an early batch.")
      .column<typical<&Batch::input_rows, kLate>>("late_batch_rows",
                                                  "The input rows of a late batch.")
      .column<typical<&Batch::backlog, kEarly>>(
          "early_backlog", "The offsets or files that were waiting to be read, in an early batch.")
      .column<typical<&Batch::backlog, kLate>>(
          "late_backlog", "The offsets or files that were waiting to be read, in a late batch.")
      .column<typical<&Batch::state_rows, kEarly>>("early_state_rows",
                                                   "The rows of state in an early batch.")
      .column("state_rows", "The rows of state after the last batch.",
              [](const R& r) { return r.batches.back()->state_rows; })
      .column("state_bytes", "The size of the state after the last batch.",
              [](const R& r) { return r.batches.back()->state_bytes; })
      .column<state_growth_share>("state_growth_share",
                                  "The share of batches after which the state was larger.")
      .column<removes_state>("removes_state", "1 if rows ever left the state.")
      .column("has_watermark", "1 if it has a watermark.",
              [](const R& r) { return r.batches.back()->has_watermark; })
      .column("state_operator", "The operator that keeps the state.",
              [](const R& r) {
                const model::Operator* op = state_operator(r);
                return op != nullptr ? op->name : "";
              })
      .column("state_stage_ids", "The stages that ran that operator.",
              [](const R& r) { return ids_of(state_stages(r)); })
      .column("state_partitions", "The number of tasks of the last of those stages.",
              [](const R& r) {
                const std::vector<const model::Stage*> stages = state_stages(r);
                return stages.empty() ? std::nullopt : std::optional(stages.back()->declared_tasks);
              })
      .column<state_checkpoint>("checkpoint",
                                "Its checkpoint folder; only a stateful query logs it.")
      .column("files", "A lower limit on the number of files that it wrote.",
              [](const R& r) { return written_by(r).files; })
      .column("written_bytes", "The bytes that it wrote.",
              [](const R& r) { return written_by(r).bytes; })
      .column<repeated_batches>("repeated_batch_ids", "Batches that ran again after a restart.");
}

}  // namespace afterglow::facts
