// A new filter follows from one that the code already has. So it goes where every row is sure to
// meet that filter later: then no user of a shared view or variable gets other rows. And it is made
// only if the code spells the constants of the plan, since a date that is worked out at run time
// would leave the new filter behind on the next day.

#include <algorithm>
#include <chrono>

#include "afterglow/base/text.h"
#include "afterglow/plan/conditions.h"
#include "match/filters.h"
#include "patch/edit.h"
#include "read/readers.h"

namespace afterglow::source {
namespace {

const std::string& new_condition(const fix::Action& action) {
  const std::vector<fix::Statement>& statements = action.script.statements;
  const auto* define =
      statements.size() == 1 ? std::get_if<fix::Define>(statements.data()) : nullptr;
  if (define == nullptr || define->branches.size() != 1 || define->branches[0].where.empty()) {
    throw Refusal("The fix needs more than one new filter, which afterglow cannot patch.");
  }
  return define->branches[0].where;
}

/// The condition without what a patch may add to it: aliases, brackets and spaces.
std::string normalized(std::string_view condition) {
  const Tokens tokens(condition, FileType::kSql);
  std::string bare_text;
  for (int at = 0; at < tokens.all().end; ++at) {
    if (!tokens[at].is_any({".", "(", ")"}) && !tokens[at + 1].is("."))
      bare_text += tokens[at].text + " ";
  }
  return bare_text;
}

bool is_written_already(const Target& target, const std::string& condition) {
  const Flow& flow = target.flow();
  const std::vector<int> reads = target.match.nodes_of(target.op());
  const std::string bare_text = normalized(condition);
  return std::ranges::any_of(target.match.nodes(), [&](int id) {
    if (flow[id].condition.empty() || !contains(normalized(flow[id].condition), bare_text))
      return false;
    const std::vector<int> below = flow.below(id);
    return std::ranges::find_first_of(below, reads) != below.end();
  });
}

/// The lowest step of the path from which rows can go nowhere else, and that still has the table's
/// own columns.
int lowest_place(const Target& target, const FilterSite& site, const Words& columns) {
  const Flow& flow = target.flow();
  const auto filters = [&](int id) {
    return std::ranges::any_of(flow[id].predicates, [&](const Predicate& predicate) {
      return &predicate == site.predicates.front();
    });
  };
  const auto first_filter = std::ranges::find_if(site.path, filters);
  auto place = site.path.end() - 1;
  for (; place != site.path.begin(); --place) {
    const auto goes_elsewhere = [&](int user) {
      return user != *place && !flow.ends_fed_by(user).empty();
    };
    if (std::ranges::any_of(flow[place[-1]].consumers, goes_elsewhere)) break;
  }
  // A helper that reads for several callers, or a node that only stands for an `if`.
  while (place < first_filter &&
         (flow.instances(*place).size() > 1 || !flow[*place].alternatives.empty() ||
          (flow[*place].block >= 0 && flow[*place].step != Step::kRead &&
           flow[*place].step != Step::kUse))) {
    ++place;
  }
  if (place >= first_filter) {
    throw Refusal(
        "Other code also uses the rows that are read at {}, and a new filter would change its "
        "result.",
        flow.place(flow[site.path.front()].span));
  }
  for (auto at = site.path.begin() + 1; at <= place; ++at) {
    const Node& node = flow[*at];
    const bool hides = std::ranges::any_of(node.definitions, [&](const auto& definition) {
      return columns.contains(definition.first) || node.verb == "withColumnRenamed";
    });
    if (hides || (node.step != Step::kUse && node.step != Step::kFilter && !node.keeps_columns)) {
      throw Refusal(
          "Other code uses the same read, so the filter must come later, but the columns change at "
          "{}.",
          flow.place(node.span));
    }
  }
  return *place;
}

/// A day that starts or follows the day, month or year in a variable, as SQL of `filled`, which
/// stands for that variable. Empty if it is neither.
std::string day_by_period(std::string_view day, const std::string& period,
                          const std::string& filled) {
  const bool is_day = period.size() == 10;
  const bool is_month = period.size() == 7;
  const std::string rest = is_day ? "" : is_month ? "-01" : "-01-01";
  const std::string start = period + rest;
  const std::vector<std::string_view> parts = split(start, '-');
  if (start.size() != 10 || parts.size() != 3) return "";
  std::string first = fmt::format("DATE '{}{}'", filled, rest);
  if (day == start) return first;
  const auto number = [&](int part) {
    return static_cast<int>(parse_integer(parts[part]).value_or(1));
  };
  std::chrono::year_month_day next = std::chrono::year(number(0)) / number(1) / number(2);
  const int months = is_month ? 1 : 12;
  next = is_day ? std::chrono::year_month_day(std::chrono::sys_days(next) + std::chrono::days(1))
                : next + std::chrono::months(months);
  if (day != fmt::format("{:04}-{:02}-{:02}", static_cast<int>(next.year()),
                         static_cast<unsigned>(next.month()), static_cast<unsigned>(next.day()))) {
    return "";
  }
  return is_day ? fmt::format("date_add({}, 1)", first)
                : fmt::format("add_months({}, {})", first, months);
}

/// The condition as an argument of where(). A constant that comes from a variable stays that
/// variable, so that the two filters cannot drift apart.
std::string condition_argument(const Target& target, const FilterSite& site, int place,
                               const std::string& condition) {
  const Flow& flow = target.flow();
  std::string literal = string_literal(condition);
  std::vector<const Bound*> bounds;
  for (const Predicate* predicate : site.predicates) {
    for (const Bound& bound : predicate->bounds) bounds.push_back(&bound);
  }
  const auto by_variable =
      std::ranges::find_if(bounds, [](const Bound* bound) { return !bound->variable.empty(); });
  if (by_variable == bounds.end()) return literal;
  const Node& node = flow[place];
  const bool python = flow.file(node.span).type == FileType::kPython;
  const auto filled = [&](const Bound& bound) {
    return fmt::format("{}{{{}}}", python ? "" : "$", bound.variable);
  };
  const auto in_reach = [&](const Bound& bound) {
    return bound.variable.empty() ||
           (bound.defined.file == node.span.file && bound.defined.begin < node.span.begin &&
            (bound.scope == 0 || bound.scope == node.scope));
  };
  // After trunc(), the day that follows a constant may be a bound by chance.
  const bool truncates =
      std::ranges::any_of(target.match.query().plan().operators,
                          [](const model::Operator& op) { return contains(op.text, "trunc("); });
  const Tokens tokens(condition, FileType::kSql);
  Edits edits;
  for (int at = 0; at < tokens.all().end; ++at) {
    const Token& token = tokens[at];
    if (token.kind != TokenKind::kString && token.kind != TokenKind::kNumber) continue;
    std::set<std::string> variables;
    bool can_follow = !contains(condition, "{") && !contains(condition, "$");
    for (const Bound* bound : bounds) {
      if (bound->value != token.text) continue;
      variables.insert(bound->variable);
      can_follow = can_follow && in_reach(*bound);
    }
    const Bound& only = *bounds.front();
    const bool is_midnight = tokens[at - 1].is("timestamp") && token.text.size() == 19 &&
                             token.text.ends_with(" 00:00:00");
    if (variables.empty() && can_follow && bounds.size() == 1 && in_reach(only) && !truncates &&
        (is_midnight || tokens[at - 1].is("date"))) {
      const std::string day = day_by_period(token.text.substr(0, 10), only.value, filled(only));
      if (!day.empty()) {
        edits.push_back({{0, tokens[at - 1].begin, token.end},
                         is_midnight ? fmt::format("CAST({} AS timestamp)", day) : day});
        continue;
      }
    }
    if (variables.size() != 1 || !can_follow) {
      throw Refusal(
          "The existing filter uses the variable {}. The new filter cannot use it, so it would be "
          "wrong when the value changes.",
          (*by_variable)->variable);
    }
    if (variables.begin()->empty()) continue;
    const std::size_t begin = std::max(token.begin, token.content);
    edits.push_back(
        {{0, begin, begin + token.text.size()}, filled({.variable = *variables.begin()})});
  }
  return (python ? "f" : "s") + string_literal(apply_edits(condition, edits));
}

std::string with_alias(const std::string& condition, const Words& columns,
                       const std::string& alias) {
  const Tokens tokens(condition, FileType::kSql);
  Edits edits;
  for (int at = 0; at < tokens.all().end; ++at) {
    const Token& token = tokens[at];
    if (token.is_word() && columns.contains(token.text) && !tokens[at - 1].is_any({".", "as"}) &&
        !tokens[at + 1].is("(") && tokens[at + 1].kind != TokenKind::kString) {
      edits.push_back({{0, token.begin, token.begin}, alias + "."});
    }
  }
  return apply_edits(condition, edits);
}

Edits edit_where(const Target& target, const FilterSite& site, int place, const Words& columns,
                 std::string condition) {
  const Flow& flow = target.flow();
  const Node& relation = flow[place];
  const Block& block = flow.blocks[relation.block];
  const Predicate& predicate = *site.predicates.back();
  const bool beside = flow[site.path.back()].block == relation.block && block.where &&
                      predicate.span.begin >= block.where->begin &&
                      predicate.span.end <= block.where->end;
  // Elsewhere, a WHERE would turn an outer join into an inner one.
  if (block.relations > 1 && (!beside || relation.alias.empty())) {
    throw Refusal(
        "The table at {} is joined before it is filtered, so a new WHERE condition there could "
        "change the result.",
        flow.place(relation.span));
  }
  if (block.relations == 0) {
    throw Refusal("The view at {} reads files directly, and has no SELECT that could take a WHERE.",
                  flow.place(relation.span));
  }
  if (std::ranges::any_of(site.predicates, [](const Predicate* own) {
        return std::ranges::any_of(own->bounds,
                                   [](const Bound& bound) { return !bound.variable.empty(); });
      })) {
    throw Refusal(
        "The table at {} is read in SQL, but its filter uses a variable that the SQL cannot use.",
        flow.place(relation.span));
  }
  const std::string qualifier = lowercase(relation.alias) + ".";
  if (block.relations > 1 ||
      (beside && std::ranges::any_of(predicate.words, [&](const std::string& word) {
         return word.starts_with(qualifier);
       }))) {
    condition = with_alias(condition, columns, relation.alias);
  }
  const Tokens tokens(condition, FileType::kSql);
  if (tokens.has(tokens.all(), {"or"})) condition = "(" + condition + ")";
  require_fits_block(block, condition);
  const bool lower = flow.text(block.select).starts_with('s');
  const int file = relation.span.file;
  if (!block.where) {
    return {{{file, block.from_end, block.from_end}, (lower ? " where " : " WHERE ") + condition}};
  }
  if (beside && target.action.kind == "replace_filter" && site.predicates.size() == 1 &&
      predicate.bounds.size() == 1 && !predicate.words.contains("and")) {
    return {{predicate.span, condition}};
  }
  const std::string added = (lower ? "and " : "AND ") + condition;
  const std::size_t end = beside ? predicate.span.end : block.where->end;
  if (block.where_has_or) {
    return {{{file, block.where->begin, block.where->begin}, "("},
            {{file, end, end}, ") " + added}};
  }
  // After a term that ends its line, the new one gets a line of its own.
  const File& text = flow.file(relation.span);
  const std::string_view line = text.line(text.line_at(end));
  const std::size_t line_end = text.line_start(end) + line.size();
  const std::string_view rest = trim(flow.text({file, end, line_end}));
  const std::string first = lowercase(trim(line).substr(0, 6));
  if (block.host_quote.size() == 1 || !line.ends_with('\n') || line_end <= end ||
      (!rest.empty() && !rest.starts_with("--")) ||
      (first != "where " && !first.starts_with("and "))) {
    return {{{file, end, end}, " " + added}};
  }
  return {{{file, line_end, line_end},
           fmt::format("{}{}{}{}", line.substr(0, line.find_first_not_of(" \t")),
                       first == "where " ? "  " : "", added, text.line_ending())}};
}

}  // namespace

Edits edit_filter(const Target& target) {
  const Flow& flow = target.flow();
  const std::string& condition = new_condition(target.action);
  if (is_written_already(target, condition)) return {};
  const std::string column = filtered_column(target.action);
  const std::vector<FilterSite> sites = filter_sites(target.match, target.op(), column);
  std::vector<int> filters;
  filters.reserve(sites.size());
  for (const FilterSite& site : sites) filters.push_back(site.path.back());
  target.only(filters);
  const FilterSite& site = sites.front();
  if (!site.proves_plan) {
    throw Refusal(
        "The filter at {} does not contain the constants that the log shows. They are computed at "
        "run time, or the file has changed since the run.",
        flow.place(site.predicates.front()->span));
  }
  if (sites.size() > 1) {
    throw Refusal(
        "The filter at {} applies to several reads of the table, and this fix is for only one of "
        "them.",
        flow.place(site.predicates.front()->span));
  }
  Words columns = {column};
  for (const std::string& name : target.match.query().scan(target.op())->partition_columns) {
    columns.insert(lowercase(name));
  }
  const int place = lowest_place(target, site, columns);
  if (flow[place].block >= 0) return edit_where(target, site, place, columns, condition);
  const std::string call =
      fmt::format("where({})", condition_argument(target, site, place, condition));
  const auto is_that_call = [&](int id) { return flow.text(flow[id].span).ends_with(call); };
  if (std::ranges::any_of(site.path, is_that_call)) return {};
  return {append_call(flow, place, call)};
}

}  // namespace afterglow::source
