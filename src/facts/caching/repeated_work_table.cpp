#include <algorithm>
#include <iterator>

#include "afterglow/base/text.h"
#include "afterglow/facts/links.h"
#include "afterglow/plan/operators.h"
#include "caching/repeated_work.h"
#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

std::vector<RepeatedWork> repeated_work_rows(const Facts& facts) {
  std::vector<RepeatedWork> rows = find_repeated_dataframes(facts);
  std::ranges::move(find_repeated_rdds(facts), std::back_inserter(rows));
  return rows;
}

std::string repeating_actions(const Facts& facts, const RepeatedWork& work) {
  constexpr std::size_t kNamed = 3;
  std::vector<std::string> labels;
  for (std::size_t i = 0; i < std::min(work.actions.size(), kNamed); ++i) {
    const std::string label = label_of(facts, *work.actions[i]);
    if (std::ranges::find(labels, label) == labels.end()) labels.push_back(label);
  }
  return join(labels, "; ");
}

std::vector<int> repeated_stages(const RepeatedWork& work) {
  std::vector<const model::Stage*> stages = work.whole_stages;
  stages.insert(stages.end(), work.part_stages.begin(), work.part_stages.end());
  return ids_of(stages);
}

double repeated_ms(const RepeatedWork& work) { return work.part_ms + run_ms_of(work.whole_stages); }

}  // namespace

Table repeated_work_table() {
  using R = RepeatedWork;
  return TableOf<repeated_work_rows>("repeated_work",
                                     "Each uncached DataFrame or RDD that several actions "
                                     "computed, if it costs more than a columnar scan.")
      .column<&R::label>("label", "What was computed: `the join of orders and users`.")
      .column<&R::fingerprint>("work_fingerprint",
                               "A hash that is the same for this work in each run of the job.")
      .column("sql_id", "The first execution that computed it; NULL for an RDD.",
              [](const R& r) { return id_of(r.execution); })
      .column("operator_id", "Its top operator in that execution.",
              [](const R& r) { return id_of(r.op); })
      .column("rows", "Its number of rows.",
              [](const R& r) {
                return r.op != nullptr ? plan::output_rows(r.execution->plan, *r.op) : std::nullopt;
              })
      .column("columns", "The most columns that one action uses of it.",
              [](const R& r) { return r.columns > 0 ? std::optional(r.columns) : std::nullopt; })
      .column<&R::rdd_site>("rdd_site", "For an RDD, the call that made it.")
      .column<&R::stream_batch>("stream_batch", "1 for the rows that `foreachBatch` is given.")
      .column("sql_ids", "The executions that computed it.",
              [](const R& r) {
                std::vector<int> ids;
                for (const Action* action : r.actions) {
                  if (r.op != nullptr) ids.push_back(static_cast<int>(action->planned->id));
                }
                return ids;
              })
      .column("times",
              "How often it was computed: once for each action, or for each branch of a job.",
              [](const R& r) { return r.actions.size(); })
      .column("actions", "The labels of the first three actions.",
              [](const Facts& f, const R& r) { return repeating_actions(f, r); })
      .column<&R::identical>("identical", "1 if all the actions run the same query.")
      .column<repeated_stages>("stage_ids", "The stages that computed it after the first time.")
      .column("whole_stage_ids", "The stages in `stage_ids` that did nothing else.",
              [](const R& r) { return ids_of(r.whole_stages); })
      .column<&R::whole_jobs>("whole_job_ids", "The jobs that ran only those stages.")
      .column("part_stage_ids", "The stages in `stage_ids` that also did other work.",
              [](const R& r) { return ids_of(r.part_stages); })
      .column<&R::part_ms>(
          "part_ms",
          "The most task time in `part_stage_ids` that can have gone to the repeated work.")
      .column<repeated_ms>("repeated_ms", "`part_ms` plus the task time of `whole_stage_ids`.");
}

}  // namespace afterglow::facts
