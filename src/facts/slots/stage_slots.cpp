#include <algorithm>

#include "afterglow/base/statistics.h"
#include "afterglow/facts/cluster.h"
#include "afterglow/facts/links.h"
#include "afterglow/facts/names.h"
#include "afterglow/facts/task_source.h"
#include "afterglow/model/settings.h"
#include "data_read.h"
#include "skew/skews.h"
#include "slots/slot_use.h"
#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

struct StageSlots {
  const model::Stage* stage = nullptr;
  model::Millis first_launch = 0;
  model::Millis task_ms = 0;
  model::Millis longest_ms = 0;
  int empty_tasks = 0;
  int copies = 0;
  int copies_won = 0;
  model::Millis lost_copy_ms = 0;

  double tasks() const { return stage->tasks.size(); }
  model::Millis running_ms() const { return stage->completed - first_launch; }
};

std::vector<StageSlots> stage_slot_rows(const Facts& facts) {
  std::vector<StageSlots> rows;
  for (const model::Stage& stage : facts.run().stages) {
    if (stage.tasks.empty() || stage.attempt > 0 || stage.status != model::Status::kSucceeded)
      continue;
    StageSlots& row = rows.emplace_back(StageSlots{&stage, stage.tasks.front().launch});
    for (const model::Task& task : stage.tasks) {
      row.task_ms += task.duration();
      row.longest_ms = std::max(row.longest_ms, task.duration());
      row.empty_tasks += rows_read(task.metrics) == 0 ? 1 : 0;
      if (!task.speculative) continue;
      ++row.copies;
      row.copies_won += task.succeeded() ? 1 : 0;
      row.lost_copy_ms += task.succeeded() ? 0 : task.duration();
    }
  }
  return rows;
}

/// Why the plan allows only one task; empty if it does not say.
std::string_view single_task_cause(const Facts& facts, const StageSlots& row) {
  const Query* query = query_of(facts, *row.stage);
  if (query == nullptr || row.stage->declared_tasks != 1) return "";
  const std::string_view sized_by = task_source(facts, *row.stage).sized_by;
  for (const model::Operator* op : facts.get<Links>().operators_of(*row.stage)) {
    const plan::Window* window = query->window(*op);
    if (window != nullptr && window->partition_keys.empty()) return "window";
    if (op->name.starts_with("Scan") && op->text.find("JDBCRelation") != std::string::npos)
      return "jdbc";
  }
  if (sized_by == "coalesce" || sized_by == "repartition") return sized_by;
  for (const ShuffleInput& input : shuffle_inputs(facts, *row.stage)) {
    if (input.requested()) return "repartition";
  }
  return "";
}

/// Tasks that ran away from their data, once the locality wait had run out.
std::int64_t displaced_tasks(const Facts& facts, const StageSlots& row) {
  const std::vector<model::Task>& tasks = row.stage->tasks;
  const model::Locality best = std::ranges::min(tasks, {}, &model::Task::locality).locality;
  const auto displaced = [&](const model::Task& task) {
    return task.locality > best && task.locality != model::Locality::kNoPreference &&
           task.attempt == 0;
  };
  const auto first = std::ranges::find_if(tasks, displaced);
  if (first == tasks.end()) return 0;
  const double wait = model::Settings(facts.run()).number("spark.locality.wait").value_or(0);
  return wait > 0 && first->launch - row.stage->submitted >= 0.9 * wait
             ? std::ranges::count_if(tasks, displaced)
             : 0;
}

std::optional<double> others_share(const Facts& facts, model::Millis from, model::Millis to,
                                   double own_ms) {
  const double others = std::max(0.0, facts.get<SlotUse>().task_ms(from, to) - own_ms);
  return ratio(others, static_cast<double>(to - from) * facts.get<Cluster>().slots);
}

}  // namespace

Table stage_slots_table() {
  using R = StageSlots;
  return TableOf<stage_slot_rows>(
             "stage_slots",
             "How each stage that succeeded at its first attempt used the cluster's slots.")
      .column("stage_id", "The stage.", [](const R& r) { return r.stage->id; })
      .column("job_id", "Its job.", [](const R& r) { return r.stage->job_id; })
      .column("sql_id", "Its execution.", [](const R& r) { return r.stage->sql_id; })
      .column("stage_fingerprint", "As in `stages`.",
              [](const Facts& f, const R& r) { return f.get<Names>().fingerprint(*r.stage); })
      .column("label", "As in `stages`.",
              [](const Facts& f, const R& r) { return f.get<Names>().label(*r.stage); })
      .column("tasks", "The number of tasks that it had to run.",
              [](const R& r) { return r.stage->declared_tasks; })
      .column<&R::empty_tasks>("empty_tasks", "The number of tasks that read no rows.")
      .column<&R::running_ms>("running_ms",
                              "The time from the launch of its first task to its end.")
      .column("queued_ms", "The time from its submission to the launch of its first task.",
              [](const R& r) { return r.first_launch - r.stage->submitted; })
      .column<&R::task_ms>("task_ms", "The sum of its tasks' durations.")
      .column("mean_task_ms", "The mean duration of its tasks.",
              [](const R& r) { return r.task_ms / r.tasks(); })
      .column<&R::longest_ms>("longest_ms", "The duration of its longest task.")
      .column<&R::copies>("copies", "Speculative copies of its tasks.")
      .column<&R::copies_won>("copies_won",
                              "The number of speculative copies that ended before their original.")
      .column<&R::lost_copy_ms>("lost_copy_ms",
                                "The sum of the durations of the other speculative copies.")
      .column("fetch_wait_ms", "Its tasks' wait for shuffle blocks.",
              [](const R& r) { return r.stage->totals.metrics.fetch_wait_ms; })
      .column("written_bytes", "Its shuffle write size.",
              [](const R& r) { return r.stage->totals.metrics.shuffle_write_bytes; })
      .column("write_ms", "Its shuffle write time.",
              [](const R& r) { return r.stage->totals.metrics.shuffle_write_ns / 1'000'000; })
      .column("read_bytes", "The bytes of input and shuffle that it read.",
              [](const R& r) { return bytes_read(r.stage->totals.metrics); })
      .column("read_rows", "The rows of input and shuffle that it read.",
              [](const R& r) { return rows_read(r.stage->totals.metrics); })
      .column("others_share", "The share of the slots that other stages used while it ran.",
              [](const Facts& f, const R& r) {
                return others_share(f, r.first_launch, r.stage->completed, r.task_ms);
              })
      .column("queue_share", "The share of the slots that other stages used while it was queued.",
              [](const Facts& f, const R& r) {
                return others_share(f, r.stage->submitted, r.first_launch, 0);
              })
      .column("sized_by", "What set the number of tasks, as in `stage_spills`.",
              [](const Facts& f, const R& r) { return task_source(f, *r.stage).sized_by; })
      .column("partitions", "The planned number of partitions of the largest shuffle that it read.",
              [](const Facts& f, const R& r) {
                return task_source(f, *r.stage).input.value_or(ShuffleInput()).partitions;
              })
      .column("shuffle_id", "That shuffle's operator.",
              [](const Facts& f, const R& r) {
                const std::optional<ShuffleInput> input = task_source(f, *r.stage).input;
                return input ? std::optional(input->exchange->id) : std::nullopt;
              })
      .column("coalescing_bytes",
              "The size to which adaptive execution coalesces partitions; NULL if that is off.",
              [](const Facts& f, const R& r) { return coalescing_target(f, *r.stage); })
      .column("single_cause", "Why it had one task: `window`, `jdbc`, `coalesce` or `repartition`.",
              [](const Facts& f, const R& r) { return single_task_cause(f, r); })
      .column("displaced_tasks", "Tasks that ran far from their data after a locality wait.",
              [](const Facts& f, const R& r) { return displaced_tasks(f, r); })
      .column("user_work",
              "0 for a file listing or a streaming batch, where the query does not set the number "
              "of tasks; otherwise 1.",
              [](const Facts& f, const R& r) {
                const model::Job* job = f.run().find_job(r.stage->job_id.value_or(-1));
                return job == nullptr || (!job->streaming_batch_id && !is_file_listing(*job));
              });
}

}  // namespace afterglow::facts
