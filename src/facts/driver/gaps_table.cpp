#include <array>

#include "driver/gaps.h"
#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

std::string_view gap_cause_name(const Gap& gap) {
  constexpr std::array kNames = {"start-up", "query", "planning", "result",
                                 "commit",   "idle",  "code"};
  return kNames[static_cast<std::size_t>(gap.cause)];
}

std::optional<int> action_id_if_any(const Facts& facts, const model::Job* job) {
  return id_of(job != nullptr ? facts.get<Actions>().of(*job).jobs.front() : nullptr);
}

}  // namespace

Table driver_gaps_table() {
  using R = Gap;
  return TableOf<rows_of<Gaps>>("driver_gaps", "Each period in which no job ran.")
      .column<&R::start>("start_time", "When it began.")
      .column<&R::duration>("duration_ms", "Its length.")
      .column("excess_ms", "How much longer it was than a healthy driver needs.",
              [](const R& r) { return r.duration() - r.ordinary_ms; })
      .column<&R::command_ms>("command_ms", "The part of it that went to commands that ran no job.")
      .column<&R::planning_ms>(
          "planning_ms",
          "The part of it between the start of the next query and that query's first job.")
      .column<gap_cause_name>(
          "cause",
          "The likely cause: `start-up`; `query`, between two jobs of one query; `planning` of a "
          "large or growing plan; a large `result`; the `commit` of a write; `idle`, in a shell or "
          "a stream; otherwise the user's `code`.")
      .column("job_before", "The job that ended when the period began.",
              [](const R& r) { return id_of(r.before); })
      .column("job_after", "The job that started when the period ended.",
              [](const R& r) { return id_of(r.after); })
      .column("action_before", "The `job_id` in `actions` of the action that ran `job_before`.",
              [](const Facts& f, const R& r) { return action_id_if_any(f, r.before); })
      .column("action_after", "The `job_id` in `actions` of the action that ran `job_after`.",
              [](const Facts& f, const R& r) { return action_id_if_any(f, r.after); })
      .column("growing", "1 if `action_after` is an iteration of a loop whose plan grows.",
              [](const Facts& f, const R& r) {
                return r.after != nullptr &&
                       f.get<Gaps>().growing.contains(&f.get<Actions>().of(*r.after));
              });
}

}  // namespace afterglow::facts
