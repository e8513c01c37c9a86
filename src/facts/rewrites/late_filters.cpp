// Rows that are joined, shuffled or aggregated, and then dropped by a join with a small relation.

#include "rewrites/late_filters.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "afterglow/base/statistics.h"
#include "afterglow/base/text.h"
#include "afterglow/base/threads.h"
#include "afterglow/model/settings.h"
#include "afterglow/plan/key_flow.h"
#include "afterglow/plan/relation.h"
#include "plans/conditions.h"
#include "plans/sites.h"
#include "rewrites/row_costs.h"

namespace afterglow::facts {
namespace {

using model::Operator;
using plan::Side;

class LateFilterSearch {
 public:
  LateFilterSearch(const Facts& facts, const Query& query)
      : facts_(&facts),
        query_(&query),
        flow_(facts, query),
        broadcast_threshold_(model::Settings(facts.run(), &query.execution())
                                 .number("spark.sql.autoBroadcastJoinThreshold")
                                 .value_or(0)) {}

  void consider(const JoinFacts& join, Side side) {
    constexpr std::size_t kMostCandidates = 600;
    if (!plan::ignores_unmatched(join, side) || candidates_.size() > kMostCandidates) return;
    std::map<std::pair<int, int>, Pairing> pairings;
    for (std::size_t i = 0; i < join.left_keys.size(); ++i) {
      const auto own = column_of(join.keys(side)[i]);
      const auto wanted = column_of(join.keys(plan::other(side))[i]);
      if (!own || !wanted) continue;
      const auto sources = plan::key_sources(*query_, *join.input(plan::other(side)).top, *wanted);
      for (const plan::KeyAt& scan : plan::filterable_scans(*query_, *join.input(side).top, *own)) {
        if (reached_rows(*scan.op, *join.op) < kLeastRows) continue;
        for (const plan::KeyAt& source : sources) {
          if (query_->join(query_->at(source.op->parent)) == nullptr) continue;
          Pairing& pairing = pairings[{scan.op->id, source.op->id}];
          pairing.own.push_back(scan.column);
          pairing.wanted.push_back(source.column);
        }
      }
    }
    for (const auto& [ids, pairing] : pairings) {
      add_candidate(join, query_->at(ids.first), query_->at(ids.second), pairing);
    }
  }

  /// Takes the filter that saves the most, again and again while one is worth a line of code.
  void choose(ChosenFilters& found) {
    constexpr std::size_t kMostFilters = 12;
    constexpr double kLeastGain = 0.015;
    std::vector<LateFilter> chosen;
    while (chosen.size() < kMostFilters) {
      const std::vector<LateFilter> best = best_step(chosen);
      if (best.empty() || best.back().saved_ms <= kLeastGain * flow_.logged_ms()) break;
      for (const LateFilter& taken : best) {
        chosen.push_back(taken);
        std::erase_if(candidates_, [&](const LateFilter& other) {
          return other.op == taken.op && (query_->holds(*other.source, *taken.source) ||
                                          query_->holds(*taken.source, *other.source));
        });
      }
    }
    if (chosen.empty()) return;
    price(chosen);
    std::ranges::stable_sort(chosen, std::greater(), &LateFilter::saved_ms);
    add_cuts(chosen.front(), flow_, found.cuts);
    found.all.insert(found.all.end(), chosen.begin(), chosen.end());
  }

 private:
  static constexpr std::int64_t kLeastRows = 100'000;

  /// Columns of a scan, and those of a source that they must equal.
  struct Pairing {
    std::vector<plan::Attribute> own;
    std::vector<plan::Attribute> wanted;
  };

  /// The next filter, after one that narrows its source if it needs that. The last has the saving.
  std::vector<LateFilter> best_step(std::vector<LateFilter> chosen) {
    // A filter that keeps more is worth nothing unless another shrinks its source.
    constexpr double kMostShare = 0.5;
    const std::size_t known = chosen.size();
    const double before = price(chosen);
    std::vector<LateFilter> best;
    const auto attempt = [&](std::vector<LateFilter> step, double saved_by_first) {
      chosen.insert(chosen.end(), step.begin(), step.end());
      const double saved = step.back().saved_ms = price(chosen) - before;
      chosen.resize(known);
      // A gain that is a small difference of two large estimates is no gain.
      if (saved - saved_by_first > step.back().source_ms &&
          (best.empty() || saved > best.back().saved_ms)) {
        best = std::move(step);
      }
      return saved;
    };
    for (const LateFilter& first : candidates_) {
      const auto narrows_it = [&](const LateFilter& taken) { return narrows(taken, first); };
      if (first.share > kMostShare && std::ranges::none_of(chosen, narrows_it)) continue;
      const double alone = attempt({first}, 0);
      for (const LateFilter& second : candidates_) {
        if (narrows(first, second)) attempt({first, second}, std::max(0.0, alone));
      }
    }
    return best;
  }

  bool narrows(const LateFilter& first, const LateFilter& second) const {
    if (!query_->holds(*second.source, *first.op)) return false;
    const auto [known, is_new] = narrowing_.try_emplace(
        {first.op->id, first.join->op->id, first.source->id, second.op->id, second.source->id});
    if (is_new) known->second = plan::narrows(*query_, first.places(), second.places());
    return known->second;
  }

  /// A small table's rows become many through inner joins, which its filter then spares too.
  std::int64_t reached_rows(const Operator& scan, const Operator& end) const {
    std::int64_t rows = query_->rows(scan).value_or(0);
    if (rows >= kLeastRows) return rows;
    for (const JoinFacts* join : joins_between(scan, end)) {
      if (join->type != plan::JoinType::kInner) return 0;
      rows = std::max(rows, join->rows.value_or(0));
    }
    return rows;
  }

  std::optional<plan::Attribute> column_of(const std::string& key) const {
    const plan::Expression& bare = query_->expression(key).uncast();
    if (bare.kind != plan::ExpressionKind::kAttribute) return std::nullopt;
    return plan::Attribute{bare.name, bare.id};
  }

  /// The joins that the scan's rows pass before they reach `end`.
  std::vector<const JoinFacts*> joins_between(const Operator& scan, const Operator& end) const {
    std::vector<const JoinFacts*> joins;
    for (int id = scan.parent; id > end.id; id = query_->at(id).parent) {
      const JoinFacts* join = facts_->get<Joins>().find(query_->execution(), query_->at(id));
      if (join != nullptr) joins.push_back(join);
    }
    return joins;
  }

  Side side_with(const JoinFacts& join, const Operator& op) const {
    return query_->holds(*join.input(Side::kLeft).top, op) ? Side::kLeft : Side::kRight;
  }

  /// Whether a broadcast of the whole source does the same, which is simpler.
  bool is_for_a_hint(const LateFilter& filter) const {
    constexpr std::int64_t kSmallBytes = 64 << 20;
    const JoinFacts& join = *filter.join;
    const Side side = side_with(join, *filter.source);
    return plan::find_below(query_->plan(), *filter.source, plan::Kind::kJoin).empty() &&
           join.input(side).top == filter.source && join.can_broadcast(side) &&
           join.input(side).bytes.value_or(0) <= kSmallBytes &&
           &plan::origin_of(*query_, *join.input(plan::other(side)).top) == filter.op;
  }

  /// Whether the scan's rows have met a copy of the source before, as they do after this fix.
  bool has_met(const LateFilter& filter) const {
    return std::ranges::any_of(joins_between(*filter.op, *filter.join->op), [&](const auto* join) {
      const Side side = side_with(*join, *filter.op);
      const Operator& met = *join->input(plan::other(side)).top;
      const bool tests_again = join->type == plan::JoinType::kLeftSemi ||
                               query_->rows(met) == query_->rows(*filter.source);
      return tests_again && columns_in(join->keys(side)) == columns_in(filter.columns) &&
             std::ranges::is_permutation(plan::tables_of(*query_, met),
                                         plan::tables_of(*query_, *filter.source));
    });
  }

  /// The share that the source's own filters keep of its table. It is right if keys are spread
  /// evenly, and far too low for a calendar of two centuries, so a root of it is taken. Groups say
  /// nothing of their table.
  double guess_share(const Operator& source, const plan::Attribute& key) const {
    constexpr double kRootForCalendar = 0.5;
    constexpr double kRoot = 0.8;
    if (!plan::find_below(query_->plan(), source, plan::Kind::kAggregate).empty()) return 1;
    const std::optional<plan::SelectFromWhere> small = plan::as_set_of_rows(*query_, source);
    const std::optional<plan::Term> column = small ? small->scope()(key) : std::nullopt;
    const Operator& table = small && column && column->is_column()
                                ? *small->scans[column->relation]
                                : plan::origin_of(*query_, source);
    if (query_->scan(table) == nullptr) return 1;
    const std::string name = lowercase(query_->scan(table)->name + " " + key.name);
    const bool is_calendar =
        std::ranges::any_of(std::initializer_list<std::string_view>{"date", "day", "calendar"},
                            [&](std::string_view word) { return contains(name, word); });
    const double kept =
        ratio(query_->rows(source).value_or(0), query_->rows(table).value_or(0)).value_or(1);
    return std::pow(std::min(1.0, kept), is_calendar ? kRootForCalendar : kRoot);
  }

  /// A few rows of a table that repeats its keys can still have every key. An inner join with a
  /// further condition hides how often it matched, and is seldom a look-up of one row.
  bool may_repeat_keys(const JoinFacts& join, const Operator& source) const {
    constexpr std::int64_t kLeastSourceRows = 10'000;
    constexpr std::int64_t kLeastMatchesOfEach = 10;
    const std::int64_t rows = join.input(side_with(join, source)).rows.value_or(0);
    return join.type == plan::JoinType::kInner && !join.condition.empty() &&
           rows > kLeastSourceRows && join.rows > kLeastMatchesOfEach * rows;
  }

  /// A join on just these keys shows the share. Where few rows reached it, or there is none, it is
  /// a guess.
  void estimate_share(LateFilter& filter, const Pairing& pairing) const {
    // The few rows that survive other joins are no fair sample of the table.
    constexpr double kFairSample = 1e-4;
    const double doubt = kFairSample * filter.reached_rows;
    const JoinFacts* join =
        facts_->get<Joins>().find(query_->execution(), query_->at(filter.source->parent));
    const double guess = guess_share(*filter.source, pairing.wanted[0]);
    filter.share = guess;
    if (join == nullptr || !join->rows || !join->condition.empty()) return;
    const Side side = side_with(*join, *filter.source);
    const bool counts_matches = join->type == plan::JoinType::kInner ||
                                (join->type == plan::JoinType::kLeftSemi && side == Side::kRight);
    const bool same_keys = std::ranges::all_of(join->keys(side), [&](const std::string& key) {
      return std::ranges::find(pairing.wanted, column_of(key)) != pairing.wanted.end();
    });
    const std::optional<std::int64_t> reached = join->input(plan::other(side)).rows;
    if (!counts_matches || !same_keys || !reached) return;
    filter.share = (*join->rows + doubt * guess) / (*reached + doubt);
    filter.measured = *reached >= doubt;
  }

  void add_candidate(const JoinFacts& join, const Operator& scan, const Operator& source,
                     const Pairing& pairing) {
    using enum plan::Kind;
    constexpr std::int64_t kMostKeys = 1'000'000;
    const std::int64_t keys = query_->rows(source).value_or(kMostKeys);
    if (keys >= kMostKeys || 3 * keys > query_->rows(scan) || may_repeat_keys(join, source)) return;
    if (plan::repeatability_of(*query_, source) != plan::Repeatability::kRepeatable) return;

    LateFilter filter{site_of(*facts_, *query_, scan), &join, &source, &scan};
    for (const Operator* at = query_->consumer(scan);
         query_->kind(*at) == kFilter || query_->kind(*at) == kProject;
         at = query_->consumer(*at)) {
      filter.filtered = at;
    }
    for (const plan::Attribute& column : pairing.own) filter.columns.push_back(column.name + "#0");
    filter.reached_rows = query_->rows(scan) >= kLeastRows
                              ? query_->rows(*filter.filtered).value_or(0)
                              : reached_rows(scan, *join.op);
    estimate_share(filter, pairing);
    if (is_for_a_hint(filter) || has_met(filter) || !query_->scan(scan)->dynamic_filters.empty()) {
      return;
    }
    const Operator& made = query_->below(source, {kSort, kBroadcast, kShuffleRead, kShuffle});
    filter.source_ms = flow_.time_below(made) + keys * step_cost::kBroadcastMs;
    filter.look_up_ms = look_up_ms(filter);
    candidates_.push_back(std::move(filter));
  }

  /// Adaptive execution broadcasts a side that has become small, and then sorts neither.
  void spare_sorts(const LateFilter& filter) {
    if (!query_->plan().adaptive) return;
    std::vector<const JoinFacts*> joins = joins_between(*filter.op, *filter.join->op);
    joins.push_back(filter.join);
    for (const JoinFacts* join : joins) {
      const Side side = side_with(*join, *filter.op);
      const JoinInput& own = join->input(side);
      const Operator& other = *join->input(plan::other(side)).top;
      if (join->shuffles() && join->can_broadcast(side) &&
          query_->kind(other) == plan::Kind::kSort && own.bytes &&
          *own.bytes * flow_.kept(*own.top) < broadcast_threshold_) {
        flow_.scale(other, 0);
      }
    }
  }

  /// A new look-up costs as much as the one that it goes before, if that is of the same kind and
  /// size.
  double look_up_ms(const LateFilter& filter) const {
    if (filter.columns.size() > 1) return step_cost::kWideProbeMs;
    const Operator* next = query_->above(*filter.filtered, {plan::Kind::kUnion});
    const plan::Join* join = next != nullptr ? query_->join(*next) : nullptr;
    if (join == nullptr || join->strategy != plan::JoinStrategy::kBroadcastHash ||
        join->left_keys.size() != 1 || !join->build_side) {
      return step_cost::kProbeMs;
    }
    const std::size_t built = join->build_side == Side::kLeft ? 0 : 1;
    if (query_->rows(*query_->input(*next, built)) > step_cost::kRowsInCpuCache &&
        query_->rows(*filter.source) < step_cost::kRowsInCpuCache) {
      return step_cost::kProbeMs;
    }
    const auto reached = query_->rows(*query_->input(*next, 1 - built));
    // Its time is also for the rows that it gives.
    const double rows = 1 + reached.value_or(0) + query_->rows(*next).value_or(0);
    return std::max(step_cost::kProbeMs, flow_.time_of(*next) / rows);
  }

  /// Also sets the share that each filter keeps beside the others.
  double price(std::vector<LateFilter>& filters) {
    flow_.reset();
    for (auto at = filters.begin(); at != filters.end(); ++at) {
      LateFilter& filter = *at;
      filter.kept_share = std::min(1.0, filter.share);
      double source_ms = filter.source_ms;
      for (const LateFilter& earlier : std::span(filters.begin(), at)) {
        if (!narrows(earlier, filter)) continue;
        filter.kept_share *= earlier.kept_share;
        source_ms += earlier.source_ms;
      }
      const double rows = query_->rows(*filter.filtered).value_or(0) * flow_.kept(*filter.filtered);
      flow_.add(*filter.op, rows * filter.look_up_ms + source_ms + step_cost::kNewBroadcastMs);
      flow_.shrink(*filter.filtered, filter.join->op, filter.kept_share);
    }
    for (const LateFilter& filter : filters) spare_sorts(filter);
    return flow_.saved_ms();
  }

  const Facts* facts_;
  const Query* query_;
  RowFlow flow_;
  double broadcast_threshold_;
  std::vector<LateFilter> candidates_;
  mutable std::map<std::array<int, 5>, bool> narrowing_;
};

bool is_shuffled_before_join(const LateFilter& row) {
  for (int id = row.op->parent; id > row.join->op->id; id = row.query->at(id).parent) {
    if (row.query->kind(row.query->at(id)) == plan::Kind::kShuffle) return true;
  }
  return false;
}

}  // namespace

LateFilters::LateFilters(const Facts& facts) {
  const std::vector<JoinFacts>& joins = facts.get<Joins>().all;
  std::vector<std::span<const JoinFacts>> by_query;
  for (auto first = joins.begin(); first != joins.end();) {
    const auto end = std::find_if(
        first, joins.end(), [&](const JoinFacts& join) { return join.query != first->query; });
    if (is_worth_a_rewrite(facts, *first->query)) by_query.emplace_back(first, end);
    first = end;
  }
  std::vector<ChosenFilters> chosen(by_query.size());
  constexpr std::size_t kQueriesAtOnce = 8;
  for_each_on_threads(facts.threads(), by_query.size(), kQueriesAtOnce, [&](std::size_t i) {
    LateFilterSearch search(facts, *by_query[i].front().query);
    for (const JoinFacts& join : by_query[i]) {
      for (const Side side : {Side::kLeft, Side::kRight}) search.consider(join, side);
    }
    search.choose(chosen[i]);
  });
  for (const ChosenFilters& own : chosen) {
    all.insert(all.end(), own.all.begin(), own.all.end());
    cuts.insert(cuts.end(), own.cuts.begin(), own.cuts.end());
  }
}

Table late_filters_table() {
  using R = LateFilter;
  return site_table<rows_of<LateFilters>>(
             "late_filters",
             "Scans whose rows a later join with a small relation drops, where it is faster to "
             "drop them right after the scan. The filters of one query are chosen together.")
      .column("name", "The table.", [](const R& r) { return r.query->scan(*r.op)->name; })
      .column("table_rows", "The table's rows, after its own filters.",
              [](const R& r) { return r.query->rows(*r.filtered); })
      .column<&R::reached_rows>("reached_rows",
                                "The same as `table_rows`. For a small table, the most rows that "
                                "later joins turn them into.")
      .column("columns", "The table's columns to filter on.",
              [](const R& r) { return columns_in(r.columns); })
      .column("join_id", "The join that drops the rows.", [](const R& r) { return r.join->op->id; })
      .column("joined_on", "As in `joins`.", [](const R& r) { return r.join->describe(); })
      .column("source_id", "The operator that gives the wanted keys.",
              [](const R& r) { return r.source->id; })
      .column("source_rows", "That operator's output rows.",
              [](const R& r) { return r.query->rows(*r.source); })
      .column<&R::kept_share>("kept_share", "About the share of the table's rows that match.")
      .column<&R::measured>("measured", "1 if a join's row counts show that share.")
      .column<is_shuffled_before_join>("shuffled", "1 if the rows are shuffled before that join.")
      .column<&R::saved_ms>(
          "saved_ms",
          "The task time that this filter saves, in addition to the query's better filters.");
}

}  // namespace afterglow::facts
