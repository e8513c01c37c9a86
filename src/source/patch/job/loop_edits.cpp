// Takes the totals of all iterations of a PySpark loop in one query, before the loop.

#include <algorithm>
#include <map>

#include "afterglow/base/text.h"
#include "match/call_sites.h"
#include "patch/job/job_edits.h"

namespace afterglow::source {
namespace {

/// `df.agg(a, b).first()` or `df.filter(test).count()`, in a loop.
struct LoopQuery {
  Range whole;
  Range arguments;
  bool counts = false;
};

std::optional<LoopQuery> loop_query_at(const Code& code, int at) {
  if (!code[at].is_word() || code[at - 1].is(".") || !code[at + 1].is(".") ||
      !code[at + 3].is("(")) {
    return std::nullopt;
  }
  const int dot = code.tokens().next(at + 3);
  const Token& action = code[dot + 1];
  if (!code[dot].is(".") || !code[dot + 2].is("(") || !code[dot + 3].is(")")) return std::nullopt;
  LoopQuery query{{at, dot + 4}, code.tokens().inside(at + 3), action.is("count")};
  if (query.counts) {
    return code[at + 2].is_any({"filter", "where"}) ? std::optional(query) : std::nullopt;
  }
  if (action.is("collect") && code[dot + 4].is("[") && code[dot + 5].text == "0") {
    query.whole.end += 3;
  } else if (!action.is_any({"first", "head"})) {
    return std::nullopt;
  }
  const auto totals = [&](Range one) {
    return code[one.begin + (code[one.begin + 1].is(".") ? 2 : 0)].is_any(
        {"mean", "avg", "sum", "min", "max", "stddev", "stddev_pop", "stddev_samp", "variance",
         "count", "countDistinct", "count_distinct", "approx_count_distinct", "percentile_approx"});
  };
  const std::vector<Range> items = code.tokens().split(query.arguments, {","});
  const bool plain = code[at + 2].is("agg")
                         ? !code[at + 4].is_any({"{", "*"})
                         : code[at + 2].is("select") && std::ranges::all_of(items, totals);
  return plain && !items.empty() ? std::optional(query) : std::nullopt;
}

/// The query is taken before the first iteration, so the loop may change nothing that it uses, but
/// for adding columns to its DataFrame.
void require_same_before_loop(const Code& code, Range loop, const LoopQuery& query) {
  const std::string& frame = code[query.whole.begin].text;
  for (const Range statement : code.statements()) {
    if (statement.begin <= loop.begin || statement.end > loop.end) continue;
    if (statement.end < query.whole.begin && code.tokens().has(statement, {"continue", "break"})) {
      throw Refusal("The statement at {} skips the query in some iterations of the loop.",
                    code.place(statement));
    }
    // The `in` of a condition sets nothing, but a statement after its colon may.
    const int begin = code[statement.begin].is_any({"if", "elif"})
                          ? code.tokens().find(statement, {":"}) + 1
                          : statement.begin;
    const int equals = code.tokens().find({begin, statement.end}, {"=", "+=", "in"});
    for (int name = begin; equals < statement.end && name < equals;
         name = code.tokens().next(name)) {
      if (!code[name].is_word() || code[name].is_any({"if", "for", "not"})) continue;
      bool is_used = code[name].is(frame);
      for (int at = query.arguments.begin; at < query.arguments.end; ++at) {
        is_used = is_used || code.mentions(at, code[name].text);
      }
      bool adds_columns = code[name].is(frame) && code[equals + 1].is(frame);
      for (int at = equals + 2; adds_columns && at < statement.end;
           at = code.tokens().next(at + 2)) {
        adds_columns = code[at + 1].is_any({"withColumn", "withColumns", "fillna"});
      }
      if (is_used && !adds_columns) {
        throw Refusal(
            "The statement at {} changes {} inside the loop, so the query cannot run before the "
            "loop.",
            code.place(statement), code[name].text);
      }
    }
  }
}

/// Whether the variable holds an iterator, which gives its items only once.
bool is_iterator(const Code& code, Range loop, Range items) {
  const std::optional<Range> value =
      items.size() == 1 ? code.value_before(loop, code[items.begin].text) : std::nullopt;
  return value && (code.tokens().find(*value, {"for"}) < value->end ||
                   code[value->begin].is_any({"filter", "map", "zip", "iter", "reversed",
                                              "enumerate", "itertools", "chain"}));
}

Edits hoist_totals(const Code& code, Range loop, const std::vector<LoopQuery>& queries) {
  const Range header = code.statement_at(loop.begin);
  const std::string& item = code[header.begin + 1].text;
  const Range items = {header.begin + 3, code.tokens().find(header, {":"})};
  const std::string list = code.on_one_line(items);
  if (!code[header.begin].is("for") || !code[header.begin + 2].is("in") ||
      is_iterator(code, header, items) ||
      contains(list, "(") != (code[items.begin].is("(") || code[items.begin].is("range"))) {
    throw Refusal("The loop at {} does not iterate over a simple list, tuple or range.",
                  code.place(header));
  }
  const std::string name = "totals_by_" + item;
  if (contains(code.file().text, name))
    throw Refusal("The file {} already uses the name {}, which the patch needs for a new variable.",
                  code.file().name, name);
  Edits edits;
  const std::string f = code.functions_prefix(edits);
  std::vector<std::string> totals;
  for (const LoopQuery& query : queries) {
    if (!code[query.whole.begin].is(code[queries[0].whole.begin].text)) {
      throw Refusal("The loop at {} queries more than one DataFrame.", code.place(header));
    }
    require_same_before_loop(code, loop, query);
    const std::string own = code.on_one_line(query.arguments);
    const bool is_text = code[query.arguments.begin].kind == TokenKind::kString;
    if (!query.counts && !contains(own, ".alias(") &&
        code[query.whole.end + 1].kind == TokenKind::kString) {
      throw Refusal(
          "The code at {} reads an aggregate by the name that Spark generated. Give the aggregate "
          "an alias.",
          code.place(query.whole));
    }
    edits.push_back({code.span(query.whole),
                     queries.size() == 1 ? fmt::format("{}[{}]", name, item)
                                         : fmt::format("{}[{}][{}]", name, item, totals.size())});
    totals.push_back(query.counts ? fmt::format("{0}count({0}when({1}, 1))", f,
                                                is_text ? fmt::format("{}expr({})", f, own) : own)
                                  : fmt::format("{}struct({})", f, own));
  }
  const std::string turn =
      totals.size() == 1 ? totals[0] : fmt::format("{}struct({})", f, join(totals, ", "));
  edits.push_back(code.insert_before(
      header,
      {fmt::format("{} = dict(zip({}, {}.agg(*[", name, list, code[queries[0].whole.begin].text),
       fmt::format("    {} for {} in {}", turn, item, list), "]).first()))"}));
  return edits;
}

}  // namespace

Edits edit_loop_totals(const JobTarget& target) {
  const std::vector<Span> lines = frames_in(*target.flow().files, target.argument("site"), "");
  std::vector<Edits> found;
  for (const int file : lines.empty() ? target.files_that_ran() : std::set{lines.front().file}) {
    const Code code(target.flow(), file);
    std::map<int, std::pair<Range, std::vector<LoopQuery>>> loops;
    for (int at = 0; code.is_python() && at < code.tokens().all().end; ++at) {
      const std::optional<LoopQuery> query = loop_query_at(code, at);
      const std::vector<Range> outer =
          query ? code.around(code.statement_at(at)) : std::vector<Range>();
      if (!query || outer.empty() || !code.is_loop(outer.front())) continue;
      const Span whole = code.span(outer.front());
      if (!lines.empty() && (lines.front().begin < whole.begin || lines.front().begin > whole.end))
        continue;
      loops[outer.front().begin].first = outer.front();
      loops[outer.front().begin].second.push_back(*query);
    }
    for (const auto& entry : loops)
      found.push_back(hoist_totals(code, entry.second.first, entry.second.second));
  }
  if (found.size() != 1) {
    throw Refusal(
        "afterglow found no PySpark loop that aggregates a DataFrame in each iteration, or found "
        "more than one.");
  }
  return found.front();
}

}  // namespace afterglow::source
