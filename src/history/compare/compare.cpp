#include "afterglow/history/compare.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "afterglow/base/name_set.h"
#include "afterglow/base/pairing.h"
#include "afterglow/base/units.h"
#include "afterglow/history/query.h"
#include "attribution.h"
#include "profile/speed_settings.h"
#include "profile/totals.h"

namespace afterglow::history {
namespace {

std::vector<Query> for_matching(const RunProfile& run) {
  std::vector<Query> queries;
  queries.reserve(run.queries.size());
  // One repeat each, so that no query is matched twice.
  for (const QueryProfile& query : run.queries)
    queries.push_back({.name = query.name, .named = !query.call_site, .shape = query.shape});
  return queries;
}

Pairing pair_stages(const QueryProfile& before, const QueryProfile& after) {
  Pairing pairing(positions(before.stages.size()), positions(after.stages.size()));
  for (const auto key : {&StageProfile::fingerprint, &StageProfile::label}) {
    pairing.by([&](Version version, std::size_t stage) {
      return (version == Version::kBefore ? before : after).stages[stage].*key;
    });
  }
  return pairing;
}

/// The queries of one run that the other lacks.
struct Unmatched {
  QueryProfile total;
  Names labels;  ///< Longest first.
};

class RunComparer {
 public:
  RunComparer(const RunProfile& before, const RunProfile& after)
      : before_(before),
        after_(after),
        attribution_(std::min(before.duration_ms, after.duration_ms), after.streaming) {}

  RunComparison compare() && {
    const Matching matching = match_queries(for_matching(before_), for_matching(after_));
    for (const Matching::Pair& pair : matching.pairs)
      add_pair(before_.queries[pair.before], after_.queries[pair.after]);
    const Unmatched gone = unmatched(Version::kBefore, matching.removed);
    const Unmatched added = unmatched(Version::kAfter, matching.added);
    if (!partial()) {
      add_rest(gone, added);
      add_wait(Reason::kIdleDriver, "Idle time on the driver", before_.idle_ms, after_.idle_ms);
    }
    result_.partial = partial();
    add_wait(Reason::kStartup, "Start-up time", before_.startup_ms, after_.startup_ms);
    note_settings({}, {});

    result_.related = !matching.pairs.empty() || before_.queries.empty() || after_.queries.empty();
    result_.before_ms = before_.duration_ms;
    result_.after_ms = after_.duration_ms;
    result_.causes = attribution_.causes();
    for (auto& setting : settings_) result_.settings.push_back(std::move(setting.second));
    for (std::vector<Timing>* timings : {&result_.queries, &result_.stages}) {
      std::ranges::stable_sort(*timings, std::greater<>(),
                               [](const Timing& timing) { return std::abs(timing.delta_ms()); });
    }
    return std::move(result_);
  }

 private:
  bool partial() const { return before_.lacks_end || after_.lacks_end; }

  /// False if a cut leaves one of the two with only a part of its work.
  bool add_common_work(const QueryProfile& before, const QueryProfile& after) {
    CommonWork& common = result_.common;
    if (before.unfinished || after.unfinished) {
      common.only_before += after.unfinished;
      common.only_after += before.unfinished;
      return false;
    }
    const double repeats = std::max<std::int64_t>(1, std::min(before.repeats, after.repeats));
    ++common.queries;
    common.before_ms +=
        std::llround(before.wall_ms * repeats / std::max<double>(repeats, before.repeats));
    common.after_ms +=
        std::llround(after.wall_ms * repeats / std::max<double>(repeats, after.repeats));
    return !partial() || before.repeats == after.repeats;
  }

  void note_settings(const QueryProfile& before, const QueryProfile& after) {
    for (const SettingChange& change : changed_settings({before_, before}, {after_, after}))
      settings_.emplace(change.key, change);
  }

  void add_pair(const QueryProfile& before, const QueryProfile& after) {
    result_.queries.push_back({after.label, "", before.wall_ms, after.wall_ms});
    QueryPair pair = {before_, after_, before, after, {}};
    const Pairing stages = pair_stages(before, after);
    for (const Pairing::Pair& stage : stages.pairs()) {
      const auto& [was, is] =
          pair.stages.emplace_back(&before.stages[stage.before], &after.stages[stage.after]);
      result_.stages.push_back({after.label, is->label, was->wall_ms, is->wall_ms});
    }
    for (const std::size_t i : stages.only_before())
      result_.stages.push_back({after.label, before.stages[i].label, before.stages[i].wall_ms, {}});
    for (const std::size_t i : stages.only_after())
      result_.stages.push_back({after.label, after.stages[i].label, {}, after.stages[i].wall_ms});
    if (add_common_work(before, after)) attribution_.add_query(pair);
    note_settings(before, after);
  }

  /// A query with a new plan shares its row with the old one of its name.
  Timing& timing_of_unmatched(const QueryProfile& query, Version version) {
    const std::string& label = query.label;
    if (version == Version::kAfter && query.name != kFileListing) {
      if (const auto old = gone_rows_.extract(label)) return result_.queries[old.mapped()];
    }
    if (version == Version::kBefore) gone_rows_.emplace(label, result_.queries.size());
    return result_.queries.emplace_back(Timing{label});
  }

  Unmatched unmatched(Version version, const std::vector<std::size_t>& indexes) {
    const RunProfile& run = version == Version::kBefore ? before_ : after_;
    Unmatched rest = {run.others, {}};
    rest.total.label = "the other queries";
    for (const std::size_t index : indexes) {
      const QueryProfile& query = run.queries[index];
      Timing& timing = timing_of_unmatched(query, version);
      (version == Version::kBefore ? timing.before_ms : timing.after_ms) = query.wall_ms;
      if (query.name == kFileListing) {
        if (partial()) continue;
        attribution_.add({{Reason::kListedPaths},
                          fmt::format("Spark {} a job to list {}",
                                      version == Version::kBefore ? "no longer needs" : "now needs",
                                      format_count(query.work.tasks, "path"))},
                         query.label, timing.delta_ms(), 0);
        continue;
      }
      ++(version == Version::kBefore ? result_.common.only_before : result_.common.only_after);
      add_totals(rest.total, query);
      if (std::ranges::find(rest.labels, query.label) == rest.labels.end() &&
          rest.labels.size() < kMostLabels)
        rest.labels.push_back(query.label);
    }
    return rest;
  }

  void add_rest(const Unmatched& gone, const Unmatched& added) {
    const bool listed = !gone.labels.empty() || !added.labels.empty();
    // Compact profiles of the same queries list different ones.
    const bool same_plans = before_.digest == after_.digest;
    if (same_plans || !listed)
      return attribution_.add_query({before_, after_, gone.total, added.total, {}});
    attribution_.add({{Reason::kOtherQueries}, other_queries_text(gone, added)},
                     (added.labels.empty() ? gone : added).labels.front(),
                     added.total.wall_ms - gone.total.wall_ms,
                     std::min(added.total.wall_ms, gone.total.wall_ms));
  }

  static std::string other_queries_text(const Unmatched& gone, const Unmatched& added) {
    const auto quoted = [](const Names& labels) {
      Names texts;
      for (const std::string& label : labels) texts.push_back(fmt::format("\"{}\"", label));
      return spoken(texts);
    };
    const auto part = [&](const Unmatched& rest, std::string_view verb) {
      return fmt::format("{} {}{} ({})", verb, quoted(rest.labels),
                         rest.labels.size() == kMostLabels ? ", among others" : "",
                         format_duration(rest.total.wall_ms));
    };
    if (gone.labels.empty()) return "The job " + part(added, "now also runs");
    if (added.labels.empty()) return "The job " + part(gone, "no longer runs");
    // A query that keeps its name, but whose plan has too little in common to be compared.
    const Names rewritten = intersect(as_set(gone.labels), as_set(added.labels));
    if (rewritten.empty())
      return fmt::format("The job {} {}", part(added, "runs"), part(gone, "instead of"));
    return fmt::format(
        "The job now computes {} in another way. The queries that differ between the runs went {}",
        quoted(rewritten), times_from_to(gone.total.wall_ms, added.total.wall_ms));
  }

  void add_wait(Reason reason, std::string_view what, double before_ms, double after_ms) {
    // However short it was, a JVM that starts or stops on a busy machine may take seconds more.
    constexpr double kLeastBaseMs = 4000;
    attribution_.add({{reason},
                      fmt::format("{} went {}", what, times_from_to(before_ms, after_ms)),
                      "",
                      Proof::kNone},
                     "", after_ms - before_ms,
                     std::max(kLeastBaseMs, std::min(before_ms, after_ms)));
  }

  static constexpr std::size_t kMostLabels = 3;

  const RunProfile& before_;
  const RunProfile& after_;
  Attribution attribution_;
  std::map<std::string, SettingChange> settings_;
  std::map<std::string, std::size_t> gone_rows_;  ///< In `result_.queries`, by label.
  RunComparison result_;
};

}  // namespace

std::string_view to_string(CauseKind kind) {
  constexpr std::array<std::string_view, 5> kNames = {"data", "plan", "conf", "cluster",
                                                      "environment"};
  return kNames[static_cast<std::size_t>(kind)];
}

std::int64_t RunComparison::unexplained_ms() const {
  std::int64_t rest = delta_ms();
  for (const Cause& cause : causes) rest -= cause.delta_ms;
  return rest;
}

RunComparison compare_runs(const RunProfile& before, const RunProfile& after) {
  return RunComparer(before, after).compare();
}

}  // namespace afterglow::history
