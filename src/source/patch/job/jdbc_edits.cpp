// Splits a JDBC read among several connections.

#include "afterglow/base/text.h"
#include "patch/job/job_edits.h"

namespace afterglow::source {
namespace {

/// The code that gives a read its table.
std::optional<Range> table_argument(const Code& code, const Node& read) {
  const int dot = code.token_at(read.span.begin);
  if (read.verb == "jdbc") return code.argument(dot + 2, 1, {"table"});
  for (int at = code.statement_at(dot).begin; at < code.tokens().next(dot + 2); ++at) {
    if (code[at].text != "dbtable" || !code[at + 1].is_any({",", "="})) continue;
    int end = at + 2;
    while (end < code.tokens().all().end && !code[end].is_any({",", ")"})) {
      end = code.tokens().next(end);
    }
    return Range{at + 2, end};
  }
  return std::nullopt;
}

/// The reads that name the table; else those of a database whose table is known only in the run.
std::vector<int> jdbc_reads_of(const Flow& flow, const std::string& table) {
  std::vector<int> named;
  std::vector<int> unnamed;
  for (int id = 0; id < std::ssize(flow.nodes); ++id) {
    const Node& node = flow[id];
    if (node.step != Step::kRead || (node.verb != "jdbc" && node.verb != "load")) continue;
    if (table_key(node.name) == table_key(table)) named.push_back(id);
    if (node.name.empty() && table_argument(Code(flow, node.span.file), node)) {
      unnamed.push_back(id);
    }
  }
  return named.empty() ? unnamed : named;
}

/// One call that gives the options to this table alone.
std::string options_for_one_table(const Code& code, const Node& read,
                                  const fix::SplitJdbcRead& step) {
  const std::optional<Range> table = table_argument(code, read);
  if (!table || !code.can_repeat(*table)) {
    throw Refusal("The code at {} also reads other tables, which need different partition columns.",
                  code.place(code.statement_of(read.span)));
  }
  std::vector<std::string> pairs;
  for (const auto& [name, value] : step.options) {
    pairs.push_back(
        fmt::format("\"{}\"{} {}", name, code.is_python() ? ":" : " ->", string_literal(value)));
  }
  const std::string test =
      fmt::format("{} == {}", code.on_one_line(*table), string_literal(step.table));
  return code.is_python()
             ? fmt::format(".options(**({{{}}} if {} else {{}}))", join(pairs, ", "), test)
             : fmt::format(".options(if ({}) Map({}) else Map.empty[String, String])", test,
                           join(pairs, ", "));
}

}  // namespace

Edits edit_jdbc_read(const JobTarget& target) {
  const Flow& flow = target.flow();
  const auto& step = std::get<fix::SplitJdbcRead>(target.action.script.statements.front());
  const std::vector<int> reads = jdbc_reads_of(flow, step.table);
  std::set<Span> calls;
  for (const int id : reads) calls.insert(flow[id].span);
  if (calls.size() != 1) {
    throw Refusal("afterglow found no read of {} in --source, or found more than one.", step.table);
  }
  const Node& read = flow[reads.front()];
  const Span& call = read.span;
  const Code code(flow, call.file);
  const std::string statement = code.text(code.statement_of(call));
  if (contains(statement, "predicates") || contains(statement, "\"query\"")) {
    throw Refusal(
        "The JDBC read at {} uses `query` or `predicates`, which Spark does not allow together "
        "with partitionColumn.",
        flow.place(call));
  }
  const std::string between = code.gap_before(code.token_at(call.begin));
  std::string options;
  if (read.name.empty() || flow.instances(reads.front()).size() > reads.size()) {
    if (contains(statement, "== " + string_literal(step.table))) return {};
    options = options_for_one_table(code, read, step).append(between);
  } else if (contains(statement, "partitionColumn")) {
    return {};
  } else {
    for (const auto& [name, value] : step.options) {
      options += fmt::format(".option(\"{}\", {}){}", name, string_literal(value), between);
    }
  }
  return {{{call.file, call.begin, call.begin}, options}};
}

}  // namespace afterglow::source
