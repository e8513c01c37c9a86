// The jobs that infer a schema, each with the scans of the files that it read. The log does not
// name those files, so they are told by their format and size.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "afterglow/facts/call_sites.h"
#include "afterglow/facts/links.h"
#include "afterglow/facts/scans.h"
#include "driver/actions.h"
#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

using TextScans = std::vector<const ScanFacts*>;

struct InferredRead {
  const Action* action = nullptr;
  TextScans scans;

  const model::Stage& stage() const { return *action->stages.front(); }
  std::string_view call() const { return action_of(stage().name); }
};

bool may_be_read_by(const InferredRead& read, const TextScans& scans) {
  return (read.call() == "load" || read.call() == scans.front()->format) &&
         scans.back()->query->execution().start >= read.action->end;
}

bool has_size_of(const InferredRead& read, const TextScans& scans) {
  const double bytes = read.stage().totals.metrics.input_bytes;
  return std::ranges::any_of(scans, [&](const ScanFacts* scan) {
    // Each split reads a little past its end.
    return scan->bytes && bytes >= 0.99 * *scan->bytes && bytes <= 1.1 * *scan->bytes;
  });
}

std::vector<InferredRead> inferred_read_rows(const Facts& facts) {
  std::vector<InferredRead> rows;
  for (const Action& action : facts.get<Actions>().all()) {
    if (action.setup == Setup::kInference) rows.push_back({&action});
  }
  if (rows.empty()) return rows;
  std::map<std::string, TextScans> by_source;
  for (const ScanFacts& scan : facts.get<Scans>().all) {
    if ((scan.format == "csv" || scan.format == "json") && !scan.bookkeeping) {
      by_source[scan.source()].push_back(&scan);
    }
  }
  std::map<std::string, TextScans> unclaimed = by_source;
  for (const bool by_size : {true, false}) {
    for (InferredRead& read : rows) {
      const std::map<std::string, TextScans>& sources = by_size ? by_source : unclaimed;
      const auto fits = [&](const auto& source) {
        return may_be_read_by(read, source.second) &&
               (!by_size || has_size_of(read, source.second));
      };
      if (!read.scans.empty() || std::ranges::count_if(sources, fits) != 1) continue;
      read.scans = std::ranges::find_if(sources, fits)->second;
      unclaimed.erase(read.scans.front()->source());
    }
  }
  return rows;
}

std::string scan_ids_of(const InferredRead& read) {
  std::vector<std::string> ids;
  ids.reserve(read.scans.size());
  for (const ScanFacts* scan : read.scans) {
    ids.push_back(fmt::format("{}:{}", scan->query->execution().id, scan->op->id));
  }
  return join(ids, ",");
}

}  // namespace

Table inferred_reads_table() {
  using R = InferredRead;
  return TableOf<inferred_read_rows>("inferred_reads",
                                     "Each job that read files only to infer their schema.")
      .column("job_id", "The job.", [](const R& r) { return r.action->jobs.front()->id; })
      .column("stage_id", "Its stage.", [](const R& r) { return r.stage().id; })
      .column<&R::call>("call", "The reader's method: `json`, `csv`, `xml` or `load`.")
      .column("input_bytes", "The input that the job read.",
              [](const R& r) { return r.stage().totals.metrics.input_bytes; })
      .column("duration_ms", "Its wall time.",
              [](const R& r) { return r.action->end - r.action->start; })
      .column("name",
              "The name of the files, as in `scans`; NULL if the log does not show which files "
              "they are.",
              [](const R& r) { return r.scans.empty() ? "" : r.scans.front()->name; })
      .column<scan_ids_of>("scan_ids", "Each scan of those files, as `sql_id:operator_id`.");
}

}  // namespace afterglow::facts
