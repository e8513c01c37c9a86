#include "match/filters.h"

#include <algorithm>
#include <chrono>

#include "afterglow/base/text.h"
#include "afterglow/plan/conditions.h"
#include "afterglow/plan/day_range.h"
#include "match/action_arguments.h"

namespace afterglow::source {
namespace {

std::string bare_constant(std::string_view value) {
  for (const std::string_view tail : {"%", " 00:00:00", "T00:00:00", ".00", ".0"}) {
    if (value.ends_with(tail)) value.remove_suffix(tail.size());
  }
  return std::string(value);
}

std::string day_after(const std::string& date) {
  using namespace std::chrono;
  if (!plan::is_iso_date(date)) return "";
  const auto part = [&](std::size_t at, std::size_t size) {
    return static_cast<int>(parse_integer(date.substr(at, size)).value_or(0));
  };
  return plan::iso_date(sys_days(year(part(0, 4)) / part(5, 2) / part(8, 2)) + days(1));
}

/// Whether the plan's bound is what Spark makes of the code's. It turns a test of the date of a
/// time into one of the time itself.
bool becomes(const Bound& written, const Bound& planned) {
  const std::string value = bare_constant(written.value);
  const std::string& symbol = written.symbol;
  if (value == planned.value) {
    return symbol == planned.symbol || (symbol == "=" && planned.symbol == ">=");
  }
  return day_after(value) == planned.value &&
         (planned.symbol == "<" ? symbol == "=" || symbol == "<="
                                : planned.symbol == ">=" && symbol == ">");
}

std::vector<Bound> planned_bounds(const facts::Query& query, const model::Operator& scan,
                                  const std::string& column) {
  std::vector<Bound> bounds;
  for (const plan::Conjunct& conjunct : plan::filter_of_scan(query, scan).conjuncts) {
    const plan::Expression& whole = *conjunct.expression;
    if (conjunct.use == plan::ConjunctUse::kImplied || columns_in({whole.text}) != Words{column}) {
      continue;
    }
    if (const std::optional<plan::Comparison> predicate = plan::as_comparison(whole)) {
      for (const plan::Expression* value : predicate->values) {
        bounds.push_back({predicate->is_equality() ? "=" : std::string(predicate->symbol),
                          bare_constant(value->text)});
      }
    } else if (whole.is("StartsWith") && whole.arguments.size() == 2) {
      bounds.push_back({"=", bare_constant(whole.arguments[1].text)});
    } else {
      // Nothing in the code can account for it.
      bounds.push_back({"?"});
    }
  }
  return bounds;
}

bool has_these_bounds(const std::vector<const Predicate*>& predicates,
                      const std::vector<Bound>& planned) {
  std::vector<Bound> written;
  for (const Predicate* predicate : predicates) {
    if (predicate->is_dynamic || predicate->has_logic) return false;
    written.insert(written.end(), predicate->bounds.begin(), predicate->bounds.end());
  }
  const auto is_written = [&](const Bound& plan) {
    return std::ranges::any_of(written, [&](const Bound& own) { return becomes(own, plan); });
  };
  const auto is_planned = [&](const Bound& own) {
    return std::ranges::any_of(planned, [&](const Bound& plan) { return becomes(own, plan); });
  };
  return !planned.empty() && std::ranges::all_of(planned, is_written) &&
         std::ranges::all_of(written, is_planned);
}

/// Follows the rows of a read up through the query, and notes each run of filters on the column.
class FilterSearch {
 public:
  FilterSearch(const QueryMatch& match, std::vector<Bound> planned)
      : flow_(&match.flow()),
        in_query_(match.nodes().begin(), match.nodes().end()),
        planned_(std::move(planned)) {}

  std::vector<FilterSite> sites;

  void climb(int id, FilterSite site, Words names, std::string alias) {
    constexpr int kMostVisits = 5000;
    if (!in_query_.contains(id) || ++visits_ > kMostVisits) return;
    const Node& node = (*flow_)[id];
    site.path.push_back(id);
    if (node.block >= 0 && (node.step == Step::kRead || node.step == Step::kUse)) {
      alias = qualifier_of(node);
    }
    const std::size_t before = site.predicates.size();
    for (const Predicate& predicate : node.predicates) {
      const bool is_null_check =
          predicate.bounds.empty() && !predicate.is_dynamic &&
          (predicate.words.contains("null") || predicate.words.contains("isnotnull"));
      if (!is_null_check && names_column(predicate.words, names, node.block >= 0 ? alias : "")) {
        site.predicates.push_back(&predicate);
      }
    }
    if (site.predicates.size() > before) {
      site.proves_plan = has_these_bounds(site.predicates, planned_);
      const auto is_same = [&](const FilterSite& known) { return known.path == site.path; };
      if (std::ranges::none_of(sites, is_same)) sites.push_back(site);
      if (site.proves_plan) return;
    }
    for (const auto& [name, used] : node.definitions) {
      if (names_column(used, names, "")) names.insert(name);
    }
    // Fewer rows into these steps may change the rows that come out.
    for (const Step step :
         {Step::kCache, Step::kLimit, Step::kWindow, Step::kAggregate, Step::kUnknown}) {
      if (node.step == step) return;
    }
    for (const int consumer : node.consumers) climb(consumer, site, names, alias);
  }

 private:
  static bool names_column(const Words& words, const Words& names, const std::string& alias) {
    return std::ranges::any_of(names, [&](const std::string& name) {
      const auto is_qualified = [&](const std::string& word) { return word.ends_with("." + name); };
      return words.contains(name) && (alias.empty() || words.contains(alias + "." + name) ||
                                      std::ranges::none_of(words, is_qualified));
    });
  }

  const Flow* flow_;
  std::set<int> in_query_;
  std::vector<Bound> planned_;
  int visits_ = 0;
};

}  // namespace

std::vector<FilterSite> filter_sites(const QueryMatch& match, const model::Operator& scan,
                                     const std::string& column) {
  if (match.query().kind(scan) != plan::Kind::kScan) return {};
  FilterSearch search(match, planned_bounds(match.query(), scan, column));
  for (const int read : match.nodes_of(scan)) search.climb(read, {}, {column}, "");
  if (std::ranges::any_of(search.sites, &FilterSite::proves_plan)) {
    std::erase_if(search.sites, [](const FilterSite& site) { return !site.proves_plan; });
  }
  return search.sites;
}

Words filtered_columns(const facts::Query& query, const model::Operator& scan) {
  std::vector<std::string> terms;
  for (const plan::Conjunct& term : plan::filter_of_scan(query, scan).conjuncts) {
    if (term.use != plan::ConjunctUse::kImplied) terms.push_back(term.expression->text);
  }
  return columns_in(terms);
}

std::string filtered_column(const fix::Action& action) {
  const std::string cause = lowercase(argument_of(action, "cause"));
  return lowercase(
      argument_of(action, cause == "udf" || cause == "barrier" ? "partition_columns" : "column"));
}

}  // namespace afterglow::source
