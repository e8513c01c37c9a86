#include "period_graph.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "assumptions.h"
#include "executor_set.h"

namespace afterglow::sim {
namespace {

/// The jobs of one query, or one job outside any query: the work of one driver thread.
struct JobGroup {
  int jobs_left = 0;
  int last_start = -1;
  int results = -1;  ///< A node that joins its ended jobs, other than those that wrote a shuffle.
};

class GraphBuilder {
 public:
  GraphBuilder(const facts::Facts& facts, const BusyPeriod& period)
      : facts_(facts), logged_jobs_(facts.get<LoggedJobs>()), period_(period) {}

  PeriodGraph build(Detail detail) && {
    add_nodes();
    link_jobs();
    link_stages();
    fill_queues(facts_, period_, detail, graph_.stages);
    return std::move(graph_);
  }

 private:
  int add_node(NodeKind kind, int item, Millis done) {
    graph_.nodes.push_back({kind, item, done});
    return static_cast<int>(graph_.nodes.size()) - 1;
  }

  /// Makes `node`, which began at `begin`, wait for those of `before` that were done by then.
  /// Edges only run forward in time, so a damaged log cannot make a cycle.
  void wait_for(int node, Millis begin, std::vector<int> before) {
    std::ranges::sort(before);
    before.erase(std::unique(before.begin(), before.end()), before.end());
    Millis latest = 0;
    for (const int earlier : before) {
      if (earlier < 0 || graph_.nodes[earlier].done > begin || !precedes(earlier, node)) continue;
      graph_.nodes[earlier].next.push_back(node);
      ++graph_.nodes[node].waits_for;
      latest = std::max(latest, graph_.nodes[earlier].done);
    }
    graph_.nodes[node].delay_ms = begin - latest;
  }

  bool precedes(int first, int second) const {
    const auto key = [&](int node) {
      const Node& found = graph_.nodes[node];
      const bool join = found.kind == NodeKind::kJoin;
      return std::tuple(found.done, join ? found.item : node, node);
    };
    return key(first) < key(second);
  }

  void add_nodes() {
    const LoggedExecutors& executor_set = facts_.get<LoggedExecutors>();
    const Millis zero = logged_jobs_.origin() + period_.start;
    std::map<std::string_view, int> groups;
    for (int job = 0; job < std::ssize(period_.jobs); ++job) {
      const LoggedJob& work = period_.jobs[job];
      const Millis start = work.submitted - period_.start;
      const Millis end = work.completed - period_.start;
      const std::string_view pool = work.job != nullptr ? work.job->pool : std::string_view();
      const int group = groups.emplace(pool, groups.size()).first->second;
      graph_.job_starts.push_back(add_node(NodeKind::kJobStart, job, start));
      for (const model::Stage* stage : work.stages) {
        const Millis submitted = std::clamp(stage->submitted - zero, start, end);
        const Millis completed = std::clamp(stage->completed - zero, submitted, end);
        const int node = add_node(NodeKind::kStage, graph_.stages.size(), completed);
        graph_.stages.push_back(
            {stage, node, job, executor_set.pool_of(*stage), group, submitted, completed});
        attempts_[stage->id].push_back(node);
        parent_stages_.insert(stage->parents.begin(), stage->parents.end());
      }
      graph_.job_ends.push_back(add_node(NodeKind::kJobEnd, job, end));
    }
  }

  std::int64_t job_group_of(int job) const {
    const model::Job* logged = period_.jobs[job].job;
    const model::Execution* execution =
        logged != nullptr ? facts_.run().find_execution(logged->sql_id) : nullptr;
    return execution != nullptr ? execution->root_id : -1 - job;
  }

  void add_attempts(int stage_id, std::vector<int>& nodes) const {
    if (const auto found = attempts_.find(stage_id); found != attempts_.end()) {
      nodes.insert(nodes.end(), found->second.begin(), found->second.end());
    }
  }

  void note_end(int job) {
    const int end = graph_.job_ends[job];
    JobGroup& job_group = job_groups_[job_group_of(job)];
    last_ended_ = job;
    if (--job_group.jobs_left == 0) finished_groups_.push_back(end);
    const auto is_parent = [&](const model::Stage* stage) {
      return parent_stages_.contains(stage->id);
    };
    const std::vector<const model::Stage*>& stages = period_.jobs[job].stages;
    if (job_group.jobs_left == 0 || (!stages.empty() && std::ranges::all_of(stages, is_parent)))
      return;
    // No stage names a broadcast or subquery job as its parent, so all later jobs wait for it.
    const int join = add_node(NodeKind::kJoin, end, graph_.nodes[end].done);
    wait_for(join, graph_.nodes[end].done, {end, job_group.results});
    job_group.results = join;
  }

  /// The ends of the jobs that a job needed, as far as the log can tell.
  std::vector<int> needs_of(int job, const JobGroup& job_group) {
    std::vector<int> needs = {job_group.results};
    std::vector<int> parents;
    for (const model::Stage* stage : period_.jobs[job].stages) {
      for (const int parent : stage->parents) add_attempts(parent, parents);
    }
    for (const int parent : parents) {
      needs.push_back(graph_.job_ends[graph_.stages[graph_.nodes[parent].item].job]);
    }
    // A new query follows those that ended and that nothing has followed yet: the same thread's.
    if (job_group.last_start < 0) {
      needs.insert(needs.end(), finished_groups_.begin(), finished_groups_.end());
      finished_groups_.clear();
    }
    const Millis begin = graph_.nodes[graph_.job_starts[job]].done;
    std::erase_if(needs, [&](int node) { return node < 0 || graph_.nodes[node].done > begin; });
    return needs;
  }

  void link_start(int job) {
    JobGroup& job_group = job_groups_[job_group_of(job)];
    const int start = graph_.job_starts[job];
    std::vector<int> needs = needs_of(job, job_group);
    if (needs.empty() && job > 0) {
      needs.push_back(job_group.last_start >= 0 ? job_group.last_start
                                                : graph_.job_starts[job - 1]);
    }
    Millis latest = 0;
    for (const int node : needs) latest = std::max(latest, graph_.nodes[node].done);
    // Otherwise the time of a job that it did wait for would be replayed as a constant.
    if (last_ended_ >= 0 &&
        graph_.nodes[graph_.job_ends[last_ended_]].done > latest + assumed::kUnexplainedDelayMs) {
      needs.push_back(graph_.job_ends[last_ended_]);
    }
    wait_for(start, graph_.nodes[start].done, std::move(needs));
    job_group.last_start = start;
  }

  void link_jobs() {
    std::vector<int> by_end(period_.jobs.size());
    std::iota(by_end.begin(), by_end.end(), 0);
    for (const int job : by_end) ++job_groups_[job_group_of(job)].jobs_left;
    std::ranges::stable_sort(by_end, {}, [&](int job) { return period_.jobs[job].completed; });
    auto ended = by_end.begin();
    for (int job = 0; job < std::ssize(period_.jobs); ++job) {
      for (; *ended < job && period_.jobs[*ended].completed <= period_.jobs[job].submitted;
           ++ended) {
        note_end(*ended);
      }
      link_start(job);
    }
  }

  void link_stages() {
    for (int job = 0; job < std::ssize(period_.jobs); ++job) {
      const int start = graph_.job_starts[job];
      const int end = graph_.job_ends[job];
      std::vector<int> failed;
      std::vector<int> all = {start};
      for (int node = start + 1; node < end; ++node) {
        const model::Stage& stage = *graph_.stages[graph_.nodes[node].item].stage;
        if (stage.status == model::Status::kFailed) failed.push_back(node);
        all.push_back(node);
      }
      for (int node = start + 1; node < end; ++node) {
        const StageWork& work = graph_.stages[graph_.nodes[node].item];
        // After a fetch failure, a parent runs again because its child failed.
        std::vector<int> before = failed;
        before.push_back(start);
        add_attempts(work.stage->id, before);
        for (const int parent : work.stage->parents) add_attempts(parent, before);
        wait_for(node, work.submitted, std::move(before));
      }
      if (const model::Job* logged = period_.jobs[job].job) {
        for (const int shared : logged->stage_ids) add_attempts(shared, all);
      }
      wait_for(end, graph_.nodes[end].done, std::move(all));
    }
  }

  const facts::Facts& facts_;
  const LoggedJobs& logged_jobs_;
  const BusyPeriod& period_;
  PeriodGraph graph_;
  std::unordered_map<int, std::vector<int>> attempts_;  ///< Nodes by stage id.
  std::unordered_set<int> parent_stages_;               ///< Stages that are another's parent.
  std::unordered_map<std::int64_t, JobGroup> job_groups_;
  std::vector<int> finished_groups_;
  int last_ended_ = -1;
};

}  // namespace

PeriodGraph build_graph(const facts::Facts& facts, const BusyPeriod& period, Detail detail) {
  return GraphBuilder(facts, period).build(detail);
}

}  // namespace afterglow::sim
