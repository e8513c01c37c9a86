// Drops a table's rows at its scan if a later join with a small table would drop them anyway.
// Unlike a new order of the joins, a semi join adds no column and moves nothing else.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "actions/actions.h"
#include "actions/joined_tables.h"
#include "afterglow/plan/key_flow.h"

namespace afterglow::fix {
namespace {

using model::Operator;
using plan::Term;

using KeySearch = std::vector<plan::KeyAt> (*)(const plan::TypedPlan&, const Operator&,
                                               const plan::Attribute&);

/// A join key of `top`, in the columns of the operator `found` below it.
std::optional<Term> key_below(const plan::TypedPlan& plan, const std::string& key,
                              const Operator& top, KeySearch search, const Operator& found,
                              const plan::Scope& scope) {
  // Columns that arrive by different ways need not be NULL together.
  const bool alone = plan::attributes(key).size() == 1;
  return plan::resolve(plan.expression(key), [&](const plan::Attribute& column) {
    for (const plan::KeyAt& at : search(plan, top, column)) {
      if (at.op == &found && (alone || at.column == column)) return scope(at.column);
    }
    return std::optional<Term>();
  });
}

class EarlyFilters {
 public:
  explicit EarlyFilters(Rewrite& rewrite) : rewrite_(&rewrite), plan_(&rewrite.plan()) {}

  bool add(const plan::KeyFilter& filter) {
    const Operator& scan = *filter.scan;
    const Operator& op = *filter.join;
    const Operator* source = filter.source;
    const plan::Join* join = plan_->join(op);
    const bool left = plan_->holds(plan_->at(op.children[0]), scan);
    const plan::Side side = left ? plan::Side::kLeft : plan::Side::kRight;
    if (!plan::ignores_unmatched(*join, side)) return false;
    const Operator& own = plan_->at(op.children[left ? 0 : 1]);
    const Operator& other = plan_->at(op.children[left ? 1 : 0]);

    Select& filtered = filtered_[scan.id];
    if (filtered.from.name.empty()) {
      filtered.from = {rewrite_->any_point_of(scan, "the one that feeds this join")};
    }
    Small small;
    if (!read_small(*source, small)) return false;
    narrow(filter, small);
    std::vector<Term> tests;
    for (std::size_t i = 0; i < join->left_keys.size(); ++i) {
      const auto key = key_below(*plan_, join->keys(side)[i], own, plan::filterable_scans, scan,
                                 rewrite_->by_name());
      const auto wanted = key_below(*plan_, join->keys(plan::other(side))[i], other,
                                    plan::key_sources, *source, small.scope);
      // An outer join on the way pads a dropped row with NULLs, which must then match nothing.
      if (!key || !wanted || columns_made_not_null(*key).empty()) continue;
      if (source != &other) {
        if (columns_made_not_null(*wanted).empty()) continue;
        rewrite_->require_no_error(*wanted);
      }
      rewrite_->require_no_error(*key);
      const std::string name = fmt::format("_key{}", ++keys_);
      small.keys.columns.push_back({rewrite_->sql(*wanted, small.aliases), name});
      tests.push_back(operation("=", {*key, column_named(name)}));
    }
    if (tests.empty() || !rewrite_->require_repeatable(*source, small.keys.from.name)) return false;
    const std::size_t number = filtered.joins.size() + 1;
    filtered.joins.push_back({plan::JoinType::kLeftSemi,
                              {rewrite_->define("wanted_keys", {small.keys}),
                               number == 1 ? "k" : fmt::format("k{}", number), true},
                              rewrite_->sql(all_of(tests))});
    added_.push_back({filter, filtered.joins.back().with.name, std::move(tests)});
    return true;
  }

  /// Last of all, so that the keys come from the tables as they are.
  void redefine_tables() {
    for (const auto& [id, select] : filtered_) rewrite_->redefine(select.from.name, select);
  }

 private:
  struct Small {
    Select keys;
    std::vector<std::string> aliases;
    std::optional<plan::SelectFromWhere> joined;
    plan::Scope scope;
  };

  struct Added {
    plan::KeyFilter filter;
    std::string keys;
    std::vector<Term> tests;  ///< Each has the scan's key, and then the column of `keys`.
  };

  /// Puts the earlier filters of the source's own tables on its keys too.
  void narrow(const plan::KeyFilter& filter, Small& small) {
    for (const Added& earlier : added_) {
      if (!plan::narrows(*plan_, earlier.filter, filter)) continue;
      const std::vector<plan::Attribute>& columns = plan_->scan(*earlier.filter.scan)->output;
      std::vector<std::string> tests;
      for (const Term& test : earlier.tests) {
        const Term& key = test.arguments[0];
        const auto column = std::ranges::find(columns, key.name, &plan::Attribute::name);
        const std::optional<Term> own =
            key.is_column() && column != columns.end() ? small.scope(*column) : std::nullopt;
        if (!own || !own->is_column()) continue;
        tests.push_back(
            fmt::format("{} = {}", rewrite_->sql(*own, small.aliases), test.arguments[1].name));
      }
      if (tests.empty()) continue;
      small.keys.joins.push_back(
          {plan::JoinType::kLeftSemi,
           {earlier.keys, fmt::format("n{}", small.keys.joins.size() + 1), true},
           join(tests, " AND ")});
    }
  }

  bool read_small(const Operator& top, Small& small) {
    small.joined = plan::as_set_of_rows(*plan_, top);
    if (!small.joined || small.joined->scans.size() == 1) {
      const Rows rows = rewrite_->rows_of(top, "the other side of the join");
      small.keys.from = {rows.name};
      small.scope = rows.scope;
      return true;
    }
    small.scope = small.joined->scope();
    std::vector<Term> rest = without_implied(small.joined->conjuncts);
    for (const Term& term : rest) rewrite_->require_no_error(term);
    if (!join_tables(*rewrite_, small.joined->scans, rest, small.keys, small.aliases)) return false;
    if (!rest.empty()) small.keys.where = rewrite_->sql(all_of(rest), small.aliases);
    return true;
  }

  Rewrite* rewrite_;
  const plan::TypedPlan* plan_;
  std::map<int, Select> filtered_;  ///< By scan.
  std::vector<Added> added_;
  int keys_ = 0;
};

}  // namespace

bool filter_by_join(Rewrite& rewrite) {
  const std::vector<const Operator*> sources = rewrite.ops("source");
  if (rewrite.ops("operator").empty() || sources.empty() != rewrite.text("source").empty()) {
    return false;
  }
  const std::vector<plan::KeyFilter> wanted =
      plan::key_filters(rewrite.plan(), rewrite.ops("operator"), rewrite.ops("join"), sources);
  EarlyFilters filters(rewrite);
  const auto add = [&](const plan::KeyFilter& filter) { return filters.add(filter); };
  if (wanted.empty() || !std::ranges::all_of(wanted, add)) return false;
  rewrite.comment("In this query only, put this right after the read. Keep the current join.");
  filters.redefine_tables();
  rewrite.action().moves_rows = true;
  return true;
}

}  // namespace afterglow::fix
