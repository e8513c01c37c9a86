#include "afterglow/history/profile.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "afterglow/base/name_set.h"
#include "afterglow/base/text.h"
#include "afterglow/facts/cluster.h"
#include "afterglow/facts/names.h"
#include "afterglow/history/identity.h"
#include "afterglow/history/query.h"
#include "plan_traits.h"
#include "speed_settings.h"
#include "timeline.h"
#include "totals.h"

namespace afterglow::history {
namespace {

StageProfile stage_profile(const model::Stage& stage) {
  StageProfile profile = {.repeats = 1};
  Work& work = profile.work;
  for (const model::Task& task : stage.tasks) {
    const model::Millis duration = std::max<model::Millis>(0, task.duration());
    if (task.status == model::Status::kFailed || task.resubmitted) work.failed_ms += duration;
    if (!task.succeeded() || task.resubmitted) continue;
    const model::TaskMetrics& metrics = task.metrics;
    work += {1,
             duration,
             metrics.cpu_ns / 1'000'000,
             metrics.gc_ms,
             metrics.fetch_wait_ms,
             0,
             metrics.input_records,
             metrics.shuffle_read_records,
             metrics.shuffle_write_bytes,
             metrics.disk_spilled_bytes};
    profile.longest_task_ms = std::max(profile.longest_task_ms, duration);
    profile.largest_task_rows =
        std::max(profile.largest_task_rows, metrics.input_records + metrics.shuffle_read_records);
  }
  return profile;
}

std::string level_name(const model::StorageLevel& level) {
  if (level.off_heap) return "OFF_HEAP";
  if (!level.memory) return "DISK_ONLY";
  return std::string(level.disk ? "MEMORY_AND_DISK" : "MEMORY_ONLY") +
         (level.deserialized ? "" : "_SER");
}

Names cached_levels(const model::Run& run) {
  std::set<std::string> levels;
  for (const model::Stage& stage : run.stages) {
    for (const model::Rdd& rdd : stage.rdds) {
      if (rdd.level.cached()) levels.insert(level_name(rdd.level));
    }
  }
  return {levels.begin(), levels.end()};
}

std::int64_t lost_executors(const model::Run& run) {
  std::set<std::string> lost;
  for (const model::TaskFailure& failure : run.task_failures) {
    if (!failure.lost_executor.empty()) lost.insert(failure.lost_executor);
  }
  return std::ssize(lost);
}

class QueryProfiler {
 public:
  explicit QueryProfiler(const facts::Facts& facts)
      : run_(facts.run()), names_(facts.get<facts::Names>()) {
    for (Query& query : queries_of(run_)) {
      if (!query.shape.empty()) add_query(std::move(query));
    }
  }

  void add_stage(const model::Stage& stage, const Timeline::Share& share) {
    const auto owner = stage.sql_id ? owners_.find(*stage.sql_id) : owners_.end();
    OpenQuery& open =
        owner == owners_.end() ? open_query_for_job(stage) : open_queries_[owner->second];
    const StageProfile ran = stage_profile(stage);
    StageProfile& total = open.stages[names_.fingerprint(stage)];
    if (total.label.empty()) total.label = names_.label(stage);
    total.repeats += stage.attempt == 0 ? 1 : 0;
    total.wall_ms += std::llround(share.running_ms);
    total.longest_task_ms += ran.longest_task_ms;
    total.largest_task_rows += ran.largest_task_rows;
    total.work += ran.work;
    add_totals(open.query, {.wall_ms = std::llround(share.running_ms + share.driver_ms),
                            .driver_ms = std::llround(share.driver_ms),
                            .slot_ms = std::llround(share.slot_ms),
                            .work = ran.work});
  }

  std::vector<QueryProfile> finish() && {
    std::vector<QueryProfile> queries;
    for (OpenQuery& open : open_queries_) {
      if (open.stages.empty()) continue;
      for (auto& [fingerprint, stage] : open.stages) {
        stage.fingerprint = fingerprint;
        open.query.stages.push_back(std::move(stage));
      }
      std::ranges::stable_sort(open.query.stages, std::greater<>(), &StageProfile::wall_ms);
      queries.push_back(std::move(open.query));
    }
    std::ranges::stable_sort(queries, std::greater<>(), &QueryProfile::wall_ms);
    return queries;
  }

 private:
  struct OpenQuery {
    QueryProfile query;
    std::map<std::string, StageProfile> stages;
    std::set<int> jobs;
  };

  void add_query(Query query) {
    for (const std::int64_t id : query.sql_ids) owners_[id] = open_queries_.size();
    const model::Execution& first = *run_.find_execution(query.sql_ids.front());
    open_queries_.push_back({{.name = query.name,
                              .call_site = !query.named,
                              .label = query.named ? query.name : names_.label(first),
                              .shape = std::move(query.shape),
                              .calls = calls_in(first),
                              .joins = joins_in(first.plan),
                              .conf = speed_settings(first.conf),
                              .unfinished = query.partial,
                              .repeats = query.repeats,
                              .tables = mean_tables(query.sql_ids)}});
  }

  /// What one execution that reads a table reads of it, on average.
  std::vector<TableProfile> mean_tables(const std::vector<std::int64_t>& sql_ids) const {
    constexpr std::size_t kMostSampled = 16;
    const std::size_t samples = std::min(sql_ids.size(), kMostSampled);
    std::map<std::string, std::vector<TableProfile>> reads;
    for (std::size_t i = 0; i < samples; ++i) {
      const model::Execution& execution =
          *run_.find_execution(sql_ids[i * sql_ids.size() / samples]);
      for (TableProfile& read : tables_in(execution.plan)) {
        // A scan behind a cache that is already filled reads nothing.
        if (read.rows > 0 || read.bytes > 0) reads[read.name].push_back(std::move(read));
      }
    }
    std::vector<TableProfile> tables;
    for (const auto& table : reads) {
      const auto mean = [&](std::int64_t TableProfile::*figure) {
        double sum = 0;
        for (const TableProfile& read : table.second) sum += read.*figure;
        return std::llround(sum / table.second.size());
      };
      tables.push_back({table.first, table.second.front().format, mean(&TableProfile::rows),
                        mean(&TableProfile::bytes), mean(&TableProfile::files)});
    }
    return tables;
  }

  OpenQuery& open_query_for_job(const model::Stage& stage) {
    const model::Job* job = stage.job_id ? run_.find_job(*stage.job_id) : nullptr;
    const std::string& description = job == nullptr             ? stage.name
                                     : job->description.empty() ? job->call_site
                                                                : job->description;
    const QueryName name =
        description.starts_with(model::kListingDescription)
            ? QueryName{std::string(kFileListing)}
            : name_from_description(description.empty() ? stage.name : description);
    const auto [entry, is_new] = job_owners_.emplace(name.text, open_queries_.size());
    if (is_new)
      open_queries_.push_back({{.name = name.text, .call_site = !name.given, .label = name.text}});
    OpenQuery& open = open_queries_[entry->second];
    open.query.unfinished |= job != nullptr && job->status == model::Status::kRunning;
    open.jobs.insert(stage.job_id.value_or(-1));
    open.query.repeats = std::ssize(open.jobs);
    open.query.calls = unite(open.query.calls, calls_in(stage));
    return open;
  }

  const model::Run& run_;
  const facts::Names& names_;
  std::vector<OpenQuery> open_queries_;
  std::map<std::int64_t, std::size_t> owners_;
  std::map<std::string, std::size_t> job_owners_;
};

std::string digest_of(const std::vector<QueryProfile>& queries) {
  Names plans;
  for (const QueryProfile& query : queries)
    plans.push_back(
        stable_hash(join(plandiff::outline(query.shape), "\n") + join(query.calls, " ")));
  return stable_hash(join(as_set(std::move(plans)), ""));
}

}  // namespace

Work& Work::operator+=(const Work& other) {
  for (const auto member : {&Work::tasks, &Work::task_ms, &Work::cpu_ms, &Work::gc_ms,
                            &Work::fetch_wait_ms, &Work::failed_ms, &Work::input_rows,
                            &Work::shuffle_rows, &Work::shuffle_bytes, &Work::spill_bytes}) {
    this->*member += other.*member;
  }
  return *this;
}

void add_totals(QueryProfile& total, const QueryProfile& query) {
  total.wall_ms += query.wall_ms;
  total.driver_ms += query.driver_ms;
  total.slot_ms += query.slot_ms;
  total.work += query.work;
}

RunProfile profile_of(const facts::Facts& facts) {
  const model::Run& run = facts.run();
  const facts::Cluster& cluster = facts.get<facts::Cluster>();
  const Timeline timeline(facts);
  QueryProfiler profiler(facts);
  for (const model::Stage& stage : run.stages)
    profiler.add_stage(stage, timeline.shares[run.index_of(stage)]);
  RunProfile profile = {
      .spark_version = run.application.spark_version,
      .java_version = cluster.java_major ? std::to_string(*cluster.java_major) : "",
      .streaming = !run.streaming_batches.empty(),
      .lacks_end = run.input.lacks_end,
      .duration_ms = run.application.duration(),
      .startup_ms = std::llround(timeline.startup_ms),
      .idle_ms = std::llround(timeline.idle_ms),
      .executors = cluster.executors,
      .executor_cores = cluster.executor_cores,
      .task_cpus = cluster.task_cpus,
      .executors_lost = lost_executors(run),
      .conf = speed_settings(run.conf),
      .cached = cached_levels(run),
      .queries = std::move(profiler).finish()};
  profile.digest = digest_of(profile.queries);
  return profile;
}

RunProfile compact(RunProfile profile) {
  constexpr std::size_t kMostQueries = 24;
  constexpr std::size_t kMostStages = 4;
  for (; profile.queries.size() > kMostQueries; profile.queries.pop_back()) {
    add_totals(profile.others, profile.queries.back());
  }
  for (QueryProfile& query : profile.queries)
    query.stages.resize(std::min(query.stages.size(), kMostStages));
  return profile;
}

}  // namespace afterglow::history
