// Reads a DataFrame back after its write, so that later actions do not compute it again.

#include <algorithm>

#include "afterglow/base/text.h"
#include "patch/job/job_edits.h"
#include "patch/job/write_path.h"

namespace afterglow::source {
namespace {

bool is_attribute(std::string_view text) {
  return text.starts_with("self.") && is_identifier(text.substr(5));
}

/// The variables that hold the written rows, from the write outwards.
std::vector<int> variables_written(const Flow& flow, const Node& write) {
  std::vector<int> uses;
  for (int at = write.inputs.front(); flow[at].block < 0 && flow[at].inputs.size() == 1;
       at = flow[at].inputs.front()) {
    const Step step = flow[at].step;
    const std::string_view text = flow.text(flow[at].span);
    if (step == Step::kUse && (is_identifier(text) || is_attribute(text))) uses.push_back(at);
    if (step != Step::kUse && step != Step::kRepartition && step != Step::kCoalesce &&
        step != Step::kSort && flow[at].verb != "sortWithinPartitions") {
      break;
    }
  }
  return uses;
}

/// What follows a statement where its variables hold: Python's outlive their block.
Span code_after(const Code& code, Range statement) {
  const Range rest = code.is_python() ? Range{statement.end, code.function_around(statement).end}
                                      : code.rest_of_block(statement);
  const Span own = code.span(statement);
  return rest.size() < 2 ? Span{own.file, own.end, own.end} : code.span(rest);
}

bool is_used_later(const Flow& flow, int use, const Span& rest, const std::set<int>& readers) {
  return std::ranges::any_of(flow[flow[use].inputs.front()].consumers, [&](int other) {
    const Span& span = flow[other].span;
    const bool follows =
        is_attribute(flow.text(span))
            ? other > use && !(span.file == rest.file && span.begin >= flow[use].span.begin &&
                               span.end <= rest.begin)
            : flow[other].scope == flow[use].scope && span.file == rest.file &&
                  span.begin >= rest.begin && span.end <= rest.end;
    return follows && flow.text(span) == flow.text(flow[use].span) &&
           std::ranges::any_of(flow.ends_fed_by(other),
                               [&](int end) { return readers.contains(end); });
  });
}

/// In Python, to set a name in a function hides the global of that name, before that line too.
bool is_global_in_function(const Code& code, Range statement, const std::string& name) {
  const Range function = code.function_around(statement);
  if (!code.is_python() || is_attribute(name) || code.around(statement).empty() ||
      !code.is_function(function) || std::ranges::count(code.parameters(function), name) > 0) {
    return false;
  }
  return std::ranges::none_of(code.statements(), [&](Range other) {
    const auto set = code.assignment(other);
    return set && other.begin > function.begin && other.end < statement.begin &&
           code[set->name].is(name);
  });
}

/// A read after the statement must run only if the write in it did.
void require_own_statement(const Code& code, Range statement) {
  if (!code.can_precede(statement)) {
    throw Refusal(
        "The write at {} is in the same statement as an `if`, a loop or a lambda. Make it a "
        "statement of its own.",
        code.place(statement));
  }
}

std::string read_of(const std::string& frame, const fix::ReadBack& step, const std::string& place) {
  return step.path.empty()
             ? fmt::format("table({})", place)
             : fmt::format("read.schema({}.schema).{}({})", frame, step.format, place);
}

/// The statement of Python that gives a variable the rows that were written.
std::string reassignment(const std::string& name, const fix::ReadBack& step,
                         const std::string& place) {
  return fmt::format("{0} = {0}.sparkSession.{1}.select({0}.columns)", name,
                     read_of(name, step, place));
}

Edits read_back_at(const Code& code, Range statement, const std::string& name,
                   const fix::ReadBack& step, const std::string& place) {
  require_own_statement(code, statement);
  if (code.is_python()) return {code.insert_after(statement, {reassignment(name, step, place)})};
  // A `val` cannot be set again, so what follows goes by a new name.
  const std::string stored = name + "Stored";
  const Range rest = code.rest_of_block(statement);
  Edits edits = {code.insert_after(
      statement,
      {fmt::format("val {1} = {0}.sparkSession.{2}", name, stored, read_of(name, step, place)),
       fmt::format("  .select({0}.columns.head, {0}.columns.tail: _*)", name)})};
  for (int at = rest.begin; at < rest.end; ++at) {
    if (!code[at].is(name) || code[at - 1].is(".") || code[at + 2].is("unpersist")) continue;
    if (code[at + 1].is_any({"=", "=>", ":"})) {
      throw Refusal("The code at {} redefines {}, so the patch cannot rename that variable.",
                    code.place({at, at + 1}), name);
    }
    edits.push_back({code.span({at, at + 1}), stored});
  }
  return edits;
}

/// A helper in another file may know its path alone, so it gives the rows back to its caller.
Edits read_back_in_helper(const Flow& flow, const Node& write, const Code& caller, Range call,
                          const std::string& name, const fix::ReadBack& step) {
  const Code code(flow, write.span.file);
  const Range statement = code.statement_of(write.span);
  const std::vector<Range> outer = code.around(statement);
  const std::vector<int> uses = variables_written(flow, write);
  const std::string frame(flow.text(flow[uses.front()].span));
  const std::string place = written_path(code, write, write.stack.size() - 1);
  const std::string line = fmt::format("return {0}.sparkSession.{1}.select({0}.columns)", frame,
                                       read_of(frame, step, place));
  Edits edits = {
      {{caller.span(call).file, caller[call.begin].begin, caller[call.begin].begin}, name + " = "}};
  const int open = caller[call.end - 1].partner;
  if (outer.empty() || !code.is_function(outer.front()) || !caller.can_precede(call) || open < 0 ||
      caller[open - 1].text != code[outer.front().begin + 1].text ||
      code[code.statement_at(std::max(0, outer.front().begin - 2)).begin].is("@")) {
    throw Refusal("afterglow cannot follow the call at {} to the function that writes the data.",
                  caller.place(call));
  }
  if (contains(code.text(outer.front()), line)) return edits;
  const Words used = words_in(place + " " + frame);
  Range last = statement;
  for (const Range other : code.statements()) {
    if (!outer.front().holds(other)) continue;
    const auto set = code.assignment(other);
    if (code.tokens().has(other, {"return", "yield"}) ||
        (other.begin > statement.begin && set && used.contains(lowercase(code[set->name].text)))) {
      throw Refusal(
          "The function at {} cannot return the data that it wrote, because it has another return "
          "or changes its variables after the write.",
          code.place(outer.front()));
    }
    last = other;
  }
  edits.push_back(code.insert_after(last, {line}));
  edits.back().text = std::string(code.file().line_ending()) + code.indent_of(statement) + line;
  return edits;
}

/// The views that the later queries read, and that hold just the rows of this node.
Words views_read_later(const Flow& flow, int rows, const std::set<int>& readers) {
  Words names;
  for (const int reader : readers) {
    for (const int id : flow.below(reader)) {
      if (flow[id].step == Step::kUse && !flow[id].name.empty() &&
          flow.past_names(id) == flow.past_names(rows)) {
        names.insert(flow[id].name);
      }
    }
  }
  return names;
}

/// Adds these lines after a statement, for the one view alone if the statement serves several.
Edits for_view(const Code& code, Range statement, const std::string& name_code,
               const std::string& view, std::vector<std::string> lines) {
  const Tokens name(name_code, FileType::kPython);
  if (name.all().end != 1 || name[0].kind != TokenKind::kString || name[0].interpolated) {
    for (std::string& line : lines) line.insert(0, "    ");
    lines.insert(lines.begin(), fmt::format("if {} == {}:", name_code, string_literal(view)));
  }
  if (contains(code.file().text,
               join(lines, std::string(code.file().line_ending()) + code.indent_of(statement)))) {
    return {};
  }
  require_own_statement(code, statement);
  return {code.insert_after(statement, lines)};
}

/// The view that the function of a variable makes of it, under a name that `statement` can say.
const View* view_of_variable(const Code& code, const Flow& flow, int use, Range statement) {
  for (const View& view : flow.views) {
    if (!view.call || view.name_code.empty() || view.call->file != flow[use].span.file ||
        flow[view.node].scope != flow[use].scope ||
        flow.text(flow[view.node].span) != flow.text(flow[use].span) ||
        flow.past_variables(view.node) != flow.past_variables(use)) {
      continue;
    }
    const Range made = code.statement_of(*view.call);
    const Range between = {std::min(made.begin, statement.begin),
                           std::max(made.end, statement.end)};
    const Words used = words_in(view.name_code);
    const auto changes_name = [&](Range other) {
      const auto set = code.assignment(other);
      return between.holds(other) && set && used.contains(lowercase(code[set->name].text));
    };
    if (contains(code.text(made), "GlobalTempView") ||
        std::ranges::any_of(code.statements(), changes_name)) {
      return nullptr;
    }
    return &view;
  }
  return nullptr;
}

/// For `spark.table(name).write`.
std::optional<Edits> read_back_named_view(const Code& code, const Flow& flow, const Node& write,
                                          const fix::ReadBack& step, const std::string& view) {
  const Range statement = code.statement_of(write.span);
  const int open = statement.begin + 3;
  const int end = code.tokens().next(open);
  if (!code[open - 1].is("table") || !code[open].is("(") || !code[end + 1].is("write") ||
      !code.can_repeat({statement.begin, end}) || step.path.empty() ||
      flow.cached_views.contains(view)) {
    return std::nullopt;
  }
  const std::string frame = code.on_one_line({statement.begin, end});
  const std::string name = code.on_one_line(code.tokens().inside(open));
  const std::string read = read_of(frame, step, written_path(code, write, write.stack.size() - 1));
  return for_view(code, statement, name, view,
                  {fmt::format("{}.{}.select({}.columns).createOrReplaceTempView({})",
                               code[statement.begin].text, read, frame, name)});
}

/// After `CREATE TABLE t AS SELECT * FROM v`, the view is made again, of the table.
Edits read_back_in_sql(const Flow& flow, const Node& write, const Words& views) {
  const File& file = flow.file(write.span);
  const Tokens sql(std::string_view(file.text).substr(0, write.span.end), FileType::kSql,
                   write.span.begin);
  const int table = sql.find(sql.all(), {"table"}) + 1;
  const int options = sql.find(sql.all(), {"using", "stored", "as"});
  const int last = sql.all().end - 1;
  const auto text = [&](int begin, int end) {
    return flow.text({write.span.file, sql[begin].begin, sql[end - 1].end});
  };
  if (!sql[0].is("create") || !sql[last - 4].is("as") || !sql[last - 2].is("*") ||
      !views.contains(sql[last].text) || table >= options ||
      sql.find(sql.all(), {"if", "partitioned", "("}) <= last ||
      text(table, options).find_first_of("{$\"'") != std::string_view::npos) {
    throw Refusal("The statement at {} is not a simple CREATE TABLE ... AS SELECT * FROM a view.",
                  flow.place(write.span));
  }
  const std::string again = fmt::format("CREATE OR REPLACE TEMPORARY VIEW {} AS SELECT * FROM {}",
                                        text(last, last + 1), text(table, options));
  if (contains(file.text, again)) return {};
  // The driver of a file with one statement may not take a second.
  if (file.type == FileType::kSql && file.text[write.span.end] == ';' &&
      file.text.find(';') != file.text.rfind(';')) {
    return {{{write.span.file, write.span.end + 1, write.span.end + 1},
             fmt::format("{}{};", file.line_ending(), again)}};
  }
  if (!write.stack.empty() && write.stack.back().file == write.span.file) {
    const Code code(flow, write.span.file);
    const Range call = code.statement_of(write.stack.back());
    if (code[call.begin + 2].is("sql") && code.can_precede(call)) {
      return {code.insert_after(
          call, {fmt::format("{}.sql({})", code[call.begin].text, string_literal(again))})};
    }
  }
  throw Refusal(
      "The patch needs a new statement after the one at {}, and there is no safe place for it.",
      flow.place(write.span));
}

}  // namespace

Edits edit_read_back(const JobTarget& target) {
  const Flow& flow = target.flow();
  std::set<int> readers;
  for (const std::string_view id : split(target.argument("readers"), ',')) {
    for (const QueryMatch& match : target.matches(parse_integer(id).value_or(-1))) {
      readers.insert(match.action());
    }
  }
  const Node& action = flow[target.own_match().action()];
  const int rows = action.inputs.front();
  if (action.verb == "sql" && !action.is_model) {
    const int from = flow[rows].inputs.size() == 1 ? flow[rows].inputs.front() : rows;
    return read_back_in_sql(flow, action, views_read_later(flow, from, readers));
  }
  const Words views = views_read_later(flow, rows, readers);
  const std::vector<int>& runners =
      target.matcher.matches(target.own_match().query().execution()).runners;
  const Node& write = action.is_model && runners.size() == 1 ? flow[runners.front()] : action;
  const auto& step = std::get<fix::ReadBack>(target.action.script.statements.front());
  const auto is_elsewhere = [&](const Span& span) { return span.file != write.span.file; };
  if (write.block >= 0 || write.verb == "sql" || write.verb == "insertInto" ||
      write.inputs.empty() || (write.verb == "saveAsTable") != step.path.empty()) {
    throw Refusal("The write at {} does not save a DataFrame to a path or with saveAsTable.",
                  flow.place(write.span));
  }
  const Code code(flow, write.span.file);
  if (code.is_python() && target.action.script.version.value_or(303) < 303) {
    throw Refusal("The patch uses DataFrame.sparkSession, which needs PySpark 3.3 or later.");
  }
  const bool has_view = views.size() == 1 && code.is_python();
  if (auto edits =
          has_view ? read_back_named_view(code, flow, write, step, *views.begin()) : std::nullopt) {
    return *edits;
  }
  for (const int use : variables_written(flow, write)) {
    const Span& variable = flow[use].span;
    const auto caller = std::ranges::find_if(write.stack, [&](const Span& statement) {
      return statement.file == variable.file && statement.begin <= variable.begin &&
             variable.end <= statement.end;
    });
    if (caller == write.stack.end()) continue;
    if (std::any_of(caller, write.stack.end(), is_elsewhere)) {
      const Code own(flow, variable.file);
      const Range call = own.statement_of(*caller);
      const std::string held(flow.text(variable));
      if (own.text(call).starts_with(held + " = ") && contains(code.file().text, ".sparkSession."))
        return {};
      if (own.is_python() && caller + 2 == write.stack.end() &&
          own.tokens().find(call, {"=", "return"}) == call.end &&
          !is_global_in_function(own, call, held) &&
          is_used_later(flow, use, code_after(own, call), readers)) {
        return read_back_in_helper(flow, write, own, call, held, step);
      }
      continue;
    }
    const Range statement = code.statement_of(*caller);
    const std::string name(flow.text(variable));
    if (code.assignment(statement) || is_global_in_function(code, statement, name)) continue;
    if (const View* view = has_view ? view_of_variable(code, flow, use, statement) : nullptr) {
      const std::string place = written_path(code, write, caller - write.stack.begin());
      std::vector<std::string> lines = {reassignment(name, step, place)};
      if (view->defined.begin < variable.begin) {
        lines.push_back(fmt::format("{}.createOrReplaceTempView({})", name, view->name_code));
      }
      return for_view(code, statement, view->name_code, *views.begin(), lines);
    }
    const Span later = code_after(code, statement);
    if (contains(flow.text(later), fmt::format("{0} = {0}.sparkSession.", name)) ||
        contains(flow.text(later), name + "Stored = ")) {
      return {};
    }
    if (!is_used_later(flow, use, later, readers)) continue;
    return read_back_at(code, statement, name, step,
                        written_path(code, write, caller - write.stack.begin()));
  }
  throw Refusal(
      "afterglow found no later use, in the same block, of the DataFrame that is written at {}.",
      flow.place(write.span));
}

}  // namespace afterglow::source
