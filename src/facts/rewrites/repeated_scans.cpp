// One query that reads the same rows of a table several times.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "afterglow/base/text.h"
#include "afterglow/facts/joins.h"
#include "afterglow/facts/scans.h"
#include "afterglow/plan/relation.h"
#include "plans/conditions.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

/// The way from a scan, through filters and look-ups, to an aggregate or a union.
struct ScanBranch {
  const ScanFacts* scan = nullptr;
  const model::Operator* top = nullptr;  ///< Its aggregate, or the union's input.
  std::string merge_key;  ///< Equal for branches that one scan can serve; empty if none can.
};

struct RepeatedScan : Site {
  std::vector<ScanBranch> branches;
  bool mergeable = false;

  const ScanFacts& scan() const { return *branches.front().scan; }
};

/// The table and keys of an inner, semi or anti join with one filtered table; nothing for any other
/// join.
std::optional<std::string> look_up_of(const JoinFacts& join, const model::Operator& scan) {
  const Query& query = *join.query;
  const bool from_left = query.holds(*join.input(plan::Side::kLeft).top, scan);
  const plan::Side side = from_left ? plan::Side::kRight : plan::Side::kLeft;
  const bool only_filters = from_left && (join.type == plan::JoinType::kLeftSemi ||
                                          join.type == plan::JoinType::kLeftAnti);
  if ((join.type != plan::JoinType::kInner && !only_filters) || join.shuffles() ||
      join.build_side != side || join.left_keys.empty() || !join.condition.empty()) {
    return std::nullopt;
  }
  const plan::Scan* table = query.scan(plan::origin_of(query, *join.input(side).top));
  return table != nullptr ? std::optional(table->name + " " + join.describe()) : std::nullopt;
}

/// The keys of the totals that start at this aggregate; nothing if it has no functions.
std::optional<std::string> keys_of_totals(const Query& query, const model::Operator& op) {
  using enum plan::Kind;
  const plan::Aggregate* totals = query.aggregate(op);
  // A distinct count is planned as aggregates by its argument, below the one that was asked for.
  for (const model::Operator* at = &op; at != nullptr && query.kind(*at) == kAggregate;
       at = query.above(*at, {kShuffle, kShuffleRead, kSort})) {
    if (contains(at->text, "(distinct ")) totals = query.aggregate(*at);
  }
  if (totals->functions.empty()) return std::nullopt;
  return plan::display(query.lineage().expand(join(totals->keys, ", ")));
}

ScanBranch branch_from(const Facts& facts, const ScanFacts& scan) {
  using enum plan::Kind;
  const Query& query = *scan.query;
  std::string look_ups;
  const model::Operator* below = scan.op;
  for (const model::Operator* at = query.consumer(*below); at != nullptr;
       below = at, at = query.consumer(*at)) {
    const plan::Kind kind = query.kind(*at);
    if (kind == kUnion) return {&scan, below, fmt::format("union {}{}", at->id, look_ups)};
    if (kind == kAggregate) {
      const std::optional<std::string> keys = keys_of_totals(query, *at);
      return {&scan, at, keys ? "totals " + *keys + look_ups : ""};
    }
    if (const JoinFacts* join = facts.get<Joins>().find(query.execution(), *at)) {
      const std::optional<std::string> look_up = look_up_of(*join, *scan.op);
      if (!look_up) break;
      look_ups += "\n" + *look_up;
    } else if (kind != kFilter && kind != kProject && kind != kShuffle && kind != kShuffleRead &&
               kind != kSort) {
      break;
    }
  }
  return {&scan};
}

RepeatedScan repeats_of(const Facts& facts, const std::vector<const ScanFacts*>& scans) {
  RepeatedScan row;
  std::map<std::string, std::size_t> alike;
  std::string best;
  for (const ScanFacts* scan : scans) {
    const std::string& merge_key = row.branches.emplace_back(branch_from(facts, *scan)).merge_key;
    if (!merge_key.empty() && ++alike[merge_key] > alike[best]) best = merge_key;
  }
  row.mergeable = alike[best] > 1 && 2 * alike[best] >= scans.size();
  if (row.mergeable) {
    std::erase_if(row.branches, [&](const ScanBranch& branch) { return branch.merge_key != best; });
  }
  static_cast<Site&>(row) = row.scan();
  return row;
}

std::vector<RepeatedScan> repeated_scan_rows(const Facts& facts) {
  const bool logged = facts.run().input.kind == model::InputKind::kEventLog;
  // Scans that gave different numbers of rows were each spared some by the source.
  using Reading =
      std::tuple<const Query*, std::string_view, std::string, std::optional<std::int64_t>>;
  std::map<Reading, std::vector<const ScanFacts*>> readings;
  const std::vector<ScanFacts>& scans = facts.get<Scans>().all;
  for (std::size_t i = 0; i < scans.size(); ++i) {
    const ScanFacts& scan = scans[i];
    const bool alone = (i == 0 || scans[i - 1].query != scan.query) &&
                       (i + 1 == scans.size() || scans[i + 1].query != scan.query);
    const bool unknown = logged ? !scan.rows : !scan.dynamic_filters.empty() || scan.truncated.path;
    if (alone || unknown || scan.bookkeeping || (scan.table.empty() && scan.path.empty())) continue;
    std::vector<std::string> filters = scan.partition_filters;
    std::erase_if(filters, plan::is_implied);
    readings[{scan.query, scan.table.empty() ? scan.path : scan.table, plan::display(filters),
              scan.rows}]
        .push_back(&scan);
  }
  std::vector<RepeatedScan> rows;
  for (const auto& reading : readings) {
    if (reading.second.size() > 1) rows.push_back(repeats_of(facts, reading.second));
  }
  return rows;
}

std::string_view repeat_shape(const RepeatedScan& row) {
  if (!row.mergeable) return "other";
  return row.branches.front().merge_key.starts_with("union") ? "union" : "totals";
}

std::vector<int> branch_ids(const RepeatedScan& row) {
  std::vector<int> ids;
  for (const ScanBranch& branch : row.branches) {
    if (row.mergeable) ids.push_back(branch.top->id);
  }
  return ids;
}

std::vector<int> repeated_stage_ids(const RepeatedScan& row) {
  std::set<int> ids;
  for (const ScanBranch& branch : row.branches) {
    if (branch.scan->stage != nullptr) ids.insert(branch.scan->stage->id);
  }
  return {ids.begin(), ids.end()};
}

std::string columns_of_all_scans(const RepeatedScan& row) {
  std::vector<std::string> columns;
  for (const ScanBranch& branch : row.branches) {
    if (branch.scan->truncated.output) return "";
    for (const plan::Attribute& column : branch.scan->output) columns.push_back(column.name + "#0");
  }
  return columns_in(columns);
}

}  // namespace

Table repeated_scans_table() {
  using R = RepeatedScan;
  return site_table<repeated_scan_rows>(
             "repeated_scans", "Tables from which one query reads the same rows more than once.")
      .column("name", "The table.", [](const R& r) { return r.scan().name; })
      .column("format", "As in `scans`.", [](const R& r) { return r.scan().format; })
      .column("scans", "The number of scans of the same rows.",
              [](const R& r) { return r.branches.size(); })
      .column<repeated_stage_ids>("stage_ids", "The stages of those scans.")
      .column("read_rows", "The output rows of each scan.",
              [](const R& r) { return r.scan().rows; })
      .column("file_bytes", "The size of the files that each scan read.",
              [](const R& r) { return r.scan().bytes; })
      .column<columns_of_all_scans>("columns", "The columns that any of the scans reads.")
      .column<repeat_shape>("shape",
                            "What the scans lead to: `totals` for aggregates by the same keys, "
                            "`union` for one union, or `other`.")
      .column<branch_ids>("branch_ids", "Those aggregates, or the inputs of that union.");
}

}  // namespace afterglow::facts
