// Cheaper forms of a groupByKey and of a join, in Scala's RDD API.

#include <algorithm>

#include "afterglow/base/text.h"
#include "patch/job/job_edits.h"

namespace afterglow::source {
namespace {

int end_of_call(const Code& code, int method) {
  return code[method + 1].is_any({"(", "{"}) ? code.tokens().next(method + 1) : method + 1;
}

/// The break before a call of a chain, if each has a line of its own.
std::string line_break_before(const Code& code, int method) {
  const bool own_line =
      code.file().line_at(code[method - 2].begin) < code.file().line_at(code[method].begin);
  return own_line ? std::string(code.file().line_ending()) + code.indent_of({method, method + 1})
                  : "";
}

/// One use of a group's values that can be taken of each value alone, and then merged.
struct GroupTotal {
  Range use;
  std::string merge;  ///< With {0} and {1} for the two sides.
};

GroupTotal group_total_at(const Code& code, int values, const std::vector<std::string>& hidden) {
  int method = values + 2;
  while (code[method - 1].is(".") && code[method].is_any({"map", "toSeq", "toList", "iterator"})) {
    method = end_of_call(code, method) + 1;
  }
  const Token& name = code[method];
  const bool takes_test = name.is_any({"count", "exists", "forall"});
  GroupTotal total{{values, takes_test ? end_of_call(code, method) : method + 1}};
  total.merge = name.is_any({"size", "length", "sum", "count"}) ? "{0} + {1}"
                : name.is("max")                                ? "Seq({0}, {1}).max"
                : name.is("min")                                ? "Seq({0}, {1}).min"
                : name.is("exists")                             ? "{0} || {1}"
                : name.is("forall")                             ? "{0} && {1}"
                : name.is("toSet")                              ? "{0} ++ {1}"
                                                                : "";
  bool uses_others = false;
  for (int at = values + 1; at < total.use.end; ++at) {
    // The new code calls one value `value`.
    uses_others =
        uses_others || code.mentions(at, "value") ||
        std::ranges::any_of(hidden, [&](const std::string& one) { return code.mentions(at, one); });
  }
  if (!code[method - 1].is(".") || total.merge.empty() || uses_others) {
    throw Refusal(
        "The code at {} needs all the values of a group, or its key, so reduceByKey cannot replace "
        "it.",
        code.place(total.use));
  }
  return total;
}

/// The name that a function gives a group's values, its body, and the other names that it binds.
struct GroupFunction {
  std::string values;
  Range body;
  std::vector<std::string> names;
};

GroupFunction group_function(const Code& code, int method) {
  Range inside = code.tokens().inside(method + 1);
  if (code[inside.begin].kind == TokenKind::kBreak) ++inside.begin;
  const int arrow = code.tokens().find(inside, {"=>"});
  const bool of_values = code[method].is("mapValues");
  if (of_values && code[inside.begin].is("_")) return {"_", inside, {}};
  const bool is_pair =
      code[inside.begin].is("case") && code[arrow - 1].is(")") && code[arrow - 3].is(",");
  if (arrow == inside.end || (of_values ? arrow != inside.begin + 1 : !is_pair)) {
    throw Refusal(
        "The function at {} does not give a name to the values of a group, as `case (key, values)` "
        "does.",
        code.place({method, method + 1}));
  }
  GroupFunction function{code[arrow - (of_values ? 1 : 2)].text, {arrow + 1, inside.end}, {}};
  for (int at = inside.begin; at < inside.end; ++at) {
    const bool binds = at < arrow || code[at - 1].is_any({"val", "var", "def"});
    if (binds && code[at].is_word() && !code[at].is_any({"case", "_"}))
      function.names.push_back(code[at].text);
  }
  return function;
}

}  // namespace

Edits edit_group_by_key(const JobTarget& target) {
  const auto [code, call] = target.call_at(target.argument("site"));
  const int end = end_of_call(code, call);
  if (code.is_python() || !code[end].is(".") ||
      !code[end + 1].is_any({"map", "mapValues", "flatMap"})) {
    throw Refusal(
        "The groupByKey at {} must be Scala code that is directly followed by map, mapValues or "
        "flatMap.",
        code.place({call, end}));
  }
  const GroupFunction function = group_function(code, end + 1);
  std::vector<std::string> parts;
  std::vector<std::string> merges;
  std::vector<std::pair<Range, std::size_t>> uses;
  for (int at = function.body.begin; at < function.body.end; ++at) {
    if (!code.mentions(at, function.values)) continue;
    const GroupTotal total = group_total_at(code, at, function.names);
    const std::string part = "Seq(value)" + code.text({at + 1, total.use.end});
    const std::size_t index = std::ranges::find(parts, part) - parts.begin();
    if (index == parts.size()) {
      parts.push_back(part);
      merges.push_back(total.merge);
    }
    uses.emplace_back(total.use, index);
    at = function.values == "_" ? function.body.end : total.use.end - 1;
  }
  constexpr std::size_t kLargestTuple = 22;
  if (parts.empty() || parts.size() > kLargestTuple)
    throw Refusal(
        "The code after the groupByKey at {} computes no aggregate, or more than a Scala tuple can "
        "hold.",
        code.place({call, end}));
  const auto field = [&](std::size_t index) {
    return parts.size() == 1 ? "" : fmt::format("._{}", index + 1);
  };
  for (std::size_t i = 0; i < merges.size(); ++i) {
    merges[i] = fmt::format(fmt::runtime(merges[i]), "a" + field(i), "b" + field(i));
  }
  const std::string partitions = end > call + 3 ? ", " + code.text({call + 2, end - 1}) : "";
  const auto tuple = [&](const std::vector<std::string>& items) {
    return items.size() == 1 ? items[0] : "(" + join(items, ", ") + ")";
  };
  if (!partitions.empty() && code[call + 2].kind != TokenKind::kNumber) {
    throw Refusal(
        "The argument of the groupByKey at {} may be a partitioner, which the patch cannot keep.",
        code.place({call, end}));
  }
  Edits edits = {{code.span({call, end}),
                  fmt::format("mapValues(value => {}){}.reduceByKey((a, b) => {}{})", tuple(parts),
                              line_break_before(code, call), tuple(merges), partitions)}};
  for (const auto& [use, index] : uses) {
    const bool is_whole = function.values == "_" && use.end == function.body.end;
    edits.push_back({code.span(use), is_whole ? "total => total" : function.values + field(index)});
  }
  return edits;
}

Edits edit_rdd_join(const JobTarget& target) {
  const auto [code, call] = target.call_at(target.argument("site"));
  const int end = end_of_call(code, call);
  if (code.is_python() || end != call + 4 || !code[call + 2].is_word()) {
    throw Refusal("The join at {} must be Scala code whose only argument is the name of an RDD.",
                  code.place({call, end}));
  }
  const Range statement = code.statement_at(call);
  const std::string& small = code[call + 2].text;
  const std::string table = small + "Lookup";
  const Token& before = code[statement.begin - 1];
  if (contains(code.file().text, table) ||
      (before.kind != TokenKind::kBreak && statement.begin > 0) ||
      !code.is_function(code.function_around(statement)) || code.is_function(statement) ||
      code.is_whole_body(statement, statement)) {
    throw Refusal(
        "The patch needs a broadcast variable before {}, and there is no safe place for it.",
        code.place(statement));
  }
  const std::string matches =
      code[call].is("join")
          ? fmt::format("{}.value.getOrElse(key, Nil).map(other => (key, (row, other._2)))", table)
          : fmt::format(
                "{}.value.get(key).map(_.map(other => Option(other._2))).getOrElse(List(None))"
                ".map(other => (key, (row, other)))",
                table);
  return {
      code.insert_before(
          statement,
          {fmt::format("val {0} = {1}.sparkContext.broadcast({1}.collect().toList.groupBy(_._1))",
                       table, small)}),
      {code.span({call, end}), fmt::format("flatMap {{ case (key, row) => {} }}", matches)}};
}

}  // namespace afterglow::source
