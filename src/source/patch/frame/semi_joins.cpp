// Filters a large DataFrame by the keys of the small one that it meets later. The semi join stands
// beside that inner join, where it drops no row that would stay, and Spark pushes it down to the
// read. It comes after the join where it can, so that `small.id` still means the first use.

#include <algorithm>
#include <array>

#include "afterglow/base/text.h"
#include "afterglow/plan/key_flow.h"
#include "match/filters.h"
#include "patch/frame/join_call.h"
#include "patch/sql/rewrites.h"

namespace afterglow::source {
namespace {

/// One key of a join, as the code of a column on each side.
struct KeyPair {
  std::string large;
  std::string small;
};

/// For "id", ["id", "day"] and Seq("id"); none for a condition.
std::vector<KeyPair> keys_by_name(const JoinCall& call, const std::string& f) {
  const Range on = call.condition();
  std::vector<KeyPair> keys;
  for (int at = on.begin; at < on.end; ++at) {
    const Token& token = call.code[at];
    if (token.is_any({"[", "]", "(", ")", ",", "Seq", "List", "Array"})) continue;
    if (token.kind != TokenKind::kString || token.interpolated || contains(token.text, "."))
      return {};
    const std::string column = fmt::format("{}col({})", f, string_literal(token.text));
    keys.push_back({column, column});
  }
  return keys;
}

/// Whether the code is one column of that side. `own` has the keys that only that side has.
bool is_column_of(const JoinCall& call, Range range, int side, const Words& own) {
  constexpr int kLongestColumn = 6;
  const std::string text = call.code.text(range);
  const std::size_t end = text.find_last_not_of("\"')]") + 1;
  std::size_t begin = end;
  while (begin > 0 && is_word_letter(text[begin - 1])) --begin;
  if (begin == 0 || range.size() > kLongestColumn ||
      text.find_first_of(" +-*/%") != std::string::npos) {
    return false;
  }
  const std::string qualifier = qualifier_before(text, begin);
  if (!qualifier.empty() && call.is_name_below(side, qualifier))
    return !call.is_name_below(1 - side, qualifier);
  return own.contains(lowercase(text.substr(begin, end - begin)));
}

/// The terms `a.id == b.id` of a condition that has no OR.
std::vector<KeyPair> keys_by_condition(const JoinCall& call, int small, const Words& large_keys,
                                       const Words& small_keys) {
  const Tokens& tokens = call.code.tokens();
  Range on = call.condition();
  if (tokens[on.begin].is("[")) on = tokens.inside(on.begin);
  if (tokens.has(on, {"|", "||", "or"})) return {};
  std::array<Words, 2> own;
  std::ranges::set_difference(large_keys, small_keys, std::inserter(own[0], own[0].end()));
  std::ranges::set_difference(small_keys, large_keys, std::inserter(own[1], own[1].end()));
  std::vector<KeyPair> keys;
  for (const Range term : tokens.split(on, {"&", "&&", ","})) {
    std::vector<Range> sides = tokens.split(tokens.without_brackets(term), {"==", "==="});
    for (int turn = 0; turn < 2 && sides.size() == 2; ++turn, std::swap(sides[0], sides[1])) {
      if (is_column_of(call, sides[0], 1 - small, own[0]) &&
          is_column_of(call, sides[1], small, own[1])) {
        keys.push_back({call.code.text(sides[0]), call.code.text(sides[1])});
        break;
      }
    }
  }
  return keys;
}

/// The columns of a plan's scans below `top`: all of them, or those that are tested there.
Words scanned_columns(const facts::Query& query, const model::Operator& top, bool only_tested) {
  Words columns;
  for (const model::Operator* scan : plan::find_below(query.plan(), top, plan::Kind::kScan)) {
    const Words tested = filtered_columns(query, *scan);
    for (const plan::Attribute& column : query.scan(*scan)->output) {
      const std::string name = lowercase(column.name);
      if (!only_tested || tested.contains(name)) columns.insert(name);
    }
  }
  return columns;
}

/// Whether each row that comes in keeps these columns as they are, or is dropped.
bool hands_on(const Flow& flow, int input, const Node& step, const Words& columns) {
  if (step.step == Step::kJoin) {
    return step.verb == "join" && step.inputs[0] == input &&
           std::ranges::none_of(step.words, [](const std::string& word) {
             return word == "outer" || word.starts_with("right") || word.starts_with("full");
           });
  }
  if (step.verb == "withColumn" && step.step == Step::kProject) {
    return step.definitions.size() == 1 && !columns.contains(step.definitions[0].first) &&
           step.definitions[0].first.find(kUnknownPart) == std::string::npos;
  }
  return (step.step == Step::kUse || step.step == Step::kFilter) && step.verb != "alias" &&
         step.verb != "as" && step.scope == flow[input].scope;
}

/// A term of a later filter as an argument of where() at the join; empty if it cannot stand there.
std::string term_at_join(const JoinCall& call, const Node& filter, const Predicate& predicate) {
  const Code& code = call.code;
  const std::string_view text = call.flow->text(predicate.span);
  if (predicate.is_dynamic || predicate.span.file != call.node->span.file ||
      predicate.words.contains("rand"))
    return "";
  if (!filter.condition.empty()) {
    return text.find_first_of("{$\"\\\n") == std::string_view::npos ? string_literal(text) : "";
  }
  const Range term = {code.token_at(predicate.span.begin),
                      code.token_at(predicate.span.end - 1) + 1};
  for (const Range statement : code.statements()) {
    const int equals = code.tokens().find(statement, {"="});
    if (statement.begin < call.statement.begin || statement.end > term.begin ||
        equals == statement.end) {
      continue;
    }
    for (int at = statement.begin; at < equals; ++at) {
      if (code[at].is_word() && predicate.words.contains(lowercase(code[at].text))) return "";
    }
  }
  return code.can_repeat(term) ? code.on_one_line(code.tokens().without_brackets(term)) : "";
}

/// The calls that give the small side the filters which the code has only after the join.
std::string later_filters(const Target& target, const JoinCall& call, int join, int small,
                          const plan::KeyFilter& filter, const Words& keys) {
  const Flow& flow = target.flow();
  const facts::Query& query = target.match.query();
  const Words tested = scanned_columns(query, *filter.source, true);
  Words foreign;
  for (const model::Operator* scan : query.all(plan::Kind::kScan)) {
    if (!query.holds(*filter.source, *scan)) foreign.merge(scanned_columns(query, *scan, false));
  }
  Words missing = tested;
  std::erase_if(missing, [&](const std::string& column) {
    return keys.contains(column) ||
           std::ranges::any_of(flow.below(flow[join].inputs[small]), [&](int id) {
             return flow[id].step == Step::kFilter && flow[id].words.contains(column);
           });
  });
  std::string calls;
  for (int at = join; !missing.empty() && flow[at].consumers.size() == 1;) {
    const int input = std::exchange(at, flow[at].consumers.front());
    if (flow[at].block >= 0 || !flow[at].alternatives.empty() ||
        !hands_on(flow, input, flow[at], tested)) {
      break;
    }
    for (const auto& [name, used] : flow[at].definitions) foreign.insert(name);
    for (const Predicate& predicate : flow[at].predicates) {
      const auto names = [&](const std::string& column) {
        return predicate.words.contains(column);
      };
      if (std::ranges::none_of(missing, names) || std::ranges::any_of(foreign, names)) continue;
      const std::string term = term_at_join(call, flow[at], predicate);
      if (term.empty()) continue;
      calls += fmt::format(".where({})", term);
      std::erase_if(missing, names);
    }
  }
  if (!missing.empty()) {
    throw Refusal("The filter on {} comes after the join at {}, and cannot be copied to that join.",
                  *missing.begin(), flow.place(flow[join].span));
  }
  return calls;
}

/// Spark pushes a semi join to the table whose column it names, and to no other.
void require_key_of_scan(const Target& target, const plan::KeyFilter& filter, plan::Side large) {
  const facts::Query& query = target.match.query();
  for (const std::string& key : query.join(*filter.join)->keys(large)) {
    for (const plan::Attribute& column : plan::attributes(key)) {
      for (const model::Operator* scan : query.all(plan::Kind::kScan)) {
        if (scan != filter.scan && std::ranges::count(query.scan(*scan)->output, column) > 0) {
          throw Refusal(
              "The join key {} comes from {}, so Spark would not push the filter down to {}.",
              column.name, query.scan(*scan)->name, query.scan(*filter.scan)->name);
        }
      }
    }
  }
}

Edits semi_join_frames(const Target& target, const plan::KeyFilter& filter) {
  const Flow& flow = target.flow();
  const facts::Query& query = target.match.query();
  const int id = target.only(target.match.nodes_of(*filter.join));
  if (flow[id].block >= 0)
    throw Refusal(
        "The join at {} is in SQL, while the other joins of this fix are in DataFrame code.",
        flow.place(flow[id].span));
  const bool is_left = query.holds(query.at(filter.join->children[0]), *filter.scan);
  const plan::Side large = is_left ? plan::Side::kLeft : plan::Side::kRight;
  require_key_of_scan(target, filter, large);
  const model::Operator& other = query.at(filter.join->children[is_left ? 1 : 0]);
  const std::optional<int> input = target.match.side_of(id, other);
  if (!input || target.match.main_tables(other) != target.match.main_tables(*filter.source)) {
    throw Refusal("The small table is only a part of one side of the join at {}.",
                  flow.place(flow[id].span));
  }
  const JoinCall call(flow, id);
  const Code& code = call.code;
  if (call.how && (call.how->size() != 1 || code[call.how->begin].text != "inner" ||
                   code[call.how->begin].is_word())) {
    throw Refusal(
        "The join at {} is not an inner join, so an early filter could change its result.",
        flow.place(flow[id].span));
  }
  const int small = *input == flow[id].inputs[0] ? 0 : 1;
  Edits edits;
  const std::string f = code.functions_prefix(edits);
  const Words small_keys = columns_in(query.join(*filter.join)->keys(plan::other(large)));
  std::vector<KeyPair> keys = keys_by_name(call, f);
  // After a join by name, that name is the left side's column.
  const bool goes_before = !keys.empty() && small == 0;
  if (keys.empty()) {
    keys = keys_by_condition(call, small, columns_in(query.join(*filter.join)->keys(large)),
                             small_keys);
  }
  if (keys.empty())
    throw Refusal("The join at {} has no condition of the form column = column.",
                  flow.place(flow[id].span));
  std::vector<std::string> columns;
  std::vector<std::string> tests;
  for (const KeyPair& key : keys) {
    const std::string name =
        fmt::format("\"wanted_key{}\"", keys.size() > 1 ? std::to_string(tests.size() + 1) : "");
    columns.push_back(fmt::format("{}.alias({})", key.small, name));
    tests.push_back(
        fmt::format("{} {} {}col({})", key.large, code.is_python() ? "==" : "===", f, name));
  }
  const std::string semi = fmt::format(
      R"(join({}{}.select({}).hint("broadcast"), {}, "left_semi"))", call.side_text(small),
      later_filters(target, call, id, small, filter, small_keys), join(columns, ", "),
      tests.size() == 1  ? tests[0]
      : code.is_python() ? "[" + join(tests, ", ") + "]"
                         : join(tests, " && "));
  edits.push_back(append_call(flow, goes_before ? flow[id].inputs[1] : id, semi));
  return edits;
}

}  // namespace

Edits edit_early_filter(const Target& target) {
  const Flow& flow = target.flow();
  const std::vector<plan::KeyFilter> filters = plan::key_filters(
      target.match.query(), target.ops("operator"), target.ops("join"), target.ops("source"));
  const auto is_in_code = [&](const plan::KeyFilter& filter) {
    const std::vector<int> joins = target.match.nodes_of(*filter.join);
    return !joins.empty() && flow[joins.front()].block < 0;
  };
  if (std::ranges::none_of(filters, is_in_code)) return edit_early_filter_in_sql(target);
  const auto is_added = [&](int id) {
    return flow[id].words.contains("wanted_key") || flow[id].words.contains("wanted_key1");
  };
  Edits edits;
  Attempts attempts;
  for (const plan::KeyFilter& filter : filters) {
    attempts.run([&] {
      const int id = target.only(target.match.nodes_of(*filter.join));
      if (std::ranges::any_of(flow[id].consumers, is_added) ||
          std::ranges::any_of(flow[id].inputs, is_added))
        return;
      std::ranges::move(semi_join_frames(target, filter), std::back_inserter(edits));
    });
  }
  attempts.require_one(target.omissions);
  return edits;
}

}  // namespace afterglow::source
