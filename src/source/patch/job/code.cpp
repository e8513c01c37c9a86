#include "patch/job/code.h"

#include <algorithm>

#include "afterglow/base/text.h"

namespace afterglow::source {

Code::Code(const Flow& flow, int file)
    : flow_(&flow), id_(file), tokens_(flow.files->all[file].text, flow.files->all[file].type) {}

std::string Code::on_one_line(Range range) const {
  std::string line;
  for (int at = range.begin; at < range.end; ++at) {
    const bool apart = at > range.begin && tokens_[at - 1].end < tokens_[at].begin &&
                       !tokens_[at].is_any({".", ")"}) && !tokens_[at - 1].is("(");
    if (at + 1 < range.end || !tokens_[at].is(",")) line += (apart ? " " : "") + text({at, at + 1});
  }
  return line;
}

int Code::token_at(std::size_t offset) const {
  int low = 0;
  for (int high = tokens_.all().end; low < high;) {
    const int middle = (low + high) / 2;
    if (tokens_[middle].end <= offset) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

Range Code::statement_at(int token) const {
  int begin = tokens_[token].partner >= 0 ? std::min(token, tokens_[token].partner) : token;
  while (begin > 0 && tokens_[begin - 1].kind != TokenKind::kBreak &&
         (is_python() || !tokens_[begin - 1].is("{"))) {
    const int partner = tokens_[begin - 1].partner;
    begin = partner >= 0 ? std::min(begin - 1, partner) : begin - 1;
  }
  int end = begin;
  while (end < tokens_.all().end && tokens_[end].kind != TokenKind::kBreak &&
         (end == begin || !tokens_[end].is("}"))) {
    end = tokens_.next(end);
  }
  return {begin, std::max(end, begin + 1)};
}

std::vector<Range> Code::statements() const {
  std::vector<Range> all;
  for (int at = 0; at < tokens_.all().end; ++at) {
    const Token& before = tokens_[at - 1];
    const bool starts =
        at == 0 || before.kind == TokenKind::kBreak || (!is_python() && before.is("{"));
    if (starts && tokens_[at].kind != TokenKind::kBreak && !tokens_[at].is("}")) {
      all.push_back(statement_at(at));
    }
  }
  return all;
}

int Code::compound_end(Range statement) const {
  int end = statement.end;
  while (end + 1 < tokens_.all().end && column_of(end + 1) > column_of(statement.begin)) {
    end = std::max(end + 1, statement_at(end + 1).end);
  }
  return end;
}

std::vector<Range> Code::around(Range statement) const {
  std::vector<Range> outer;
  std::size_t column = column_of(statement.begin);
  for (int at = statement.begin - 1; at >= 0;) {
    const bool opens = !is_python() && tokens_[at].is("{");
    if (tokens_[at].kind == TokenKind::kBreak) {
      --at;
      continue;
    }
    const Range before = statement_at(at);
    if (opens) {
      outer.push_back(before);
    } else if (is_python() && column_of(before.begin) < column) {
      column = column_of(before.begin);
      outer.push_back({before.begin, compound_end(before)});
    }
    at = before.begin - 1;
  }
  return outer;
}

Range Code::function_around(Range statement) const {
  for (const Range outer : around(statement)) {
    if (is_function(outer)) return outer;
  }
  return tokens_.all();
}

Range Code::rest_of_block(Range statement) const {
  int end = statement.end;
  if (is_python()) {
    const std::vector<Range> outer = around(statement);
    end = outer.empty() ? tokens_.all().end : outer.front().end;
  }
  while (!is_python() && end < tokens_.all().end && !tokens_[end].is("}")) end = tokens_.next(end);
  return {statement.end, end};
}

bool Code::is_function(Range compound) const {
  return tokens_.find({compound.begin, compound.begin + 3}, {"def"}) < compound.begin + 3;
}

bool Code::is_loop(Range compound) const {
  if (is_python()) return tokens_[compound.begin].is_any({"for", "while"});
  if (is_function(compound)) return false;
  for (int at = compound.begin; at < compound.end; at = tokens_.next(at)) {
    if (tokens_[at].is_any({"for", "while", "foreach", "map", "flatMap", "foldLeft"})) return true;
  }
  return false;
}

std::vector<std::string> Code::parameters(Range function) const {
  std::vector<std::string> names;
  const int open = tokens_.find(function, {"("});
  for (const Range parameter : tokens_.split(tokens_.inside(open), {","})) {
    if (!tokens_[parameter.begin].is_any({"self", "cls"})) {
      names.push_back(tokens_[parameter.begin].text);
    }
  }
  return names;
}

std::optional<Code::Assignment> Code::assignment(Range statement) const {
  int name = statement.begin;
  while (!is_python() && tokens_[name].is_any({"private", "lazy", "val", "var"})) ++name;
  const int equals = tokens_.find({name, statement.end}, {"="});
  if (!tokens_[name].is_word() || tokens_[name].is_any({"else", "try"}) ||
      equals + 1 >= statement.end || (equals != name + 1 && !tokens_[name + 1].is(":"))) {
    return std::nullopt;
  }
  return Assignment{name, {equals + 1, statement.end}};
}

std::optional<Range> Code::value_before(Range statement, std::string_view name) const {
  const Range function = function_around(statement);
  if (function != tokens_.all() && std::ranges::count(parameters(function), name) > 0) {
    return std::nullopt;
  }
  std::optional<Range> value;
  for (const Range other : statements()) {
    const auto set = assignment(other);
    if (other.end < statement.begin && set && tokens_[set->name].is(name) &&
        function_around(other).holds(statement)) {
      value = tokens_.without_brackets(set->value);
    }
  }
  return value;
}

std::optional<Range> Code::argument(int open, std::size_t place,
                                    std::initializer_list<std::string_view> keywords) const {
  const std::vector<Range> all = split_arguments(tokens_, open);
  for (std::size_t i = 0; i < all.size(); ++i) {
    const bool is_named = tokens_[all[i].begin + 1].is("=");
    if (is_named ? tokens_[all[i].begin].is_any(keywords) : i == place) {
      return Range{all[i].begin + (is_named ? 2 : 0), all[i].end};
    }
  }
  return std::nullopt;
}

bool Code::can_repeat(Range expression) const {
  for (int at = expression.begin; at < expression.end; ++at) {
    const Token& token = tokens_[at];
    if (token.kind == TokenKind::kBreak || token.is_any({"if", "lambda", "=>", "pop", "next"})) {
      return false;
    }
    if (token.is_word() && tokens_[at + 1].is("(") && flow_->functions.contains(token.text)) {
      return false;
    }
  }
  return true;
}

bool Code::mentions(int token, std::string_view name) const {
  if (tokens_[token].is(name)) return !tokens_[token - 1].is(".");
  return std::ranges::any_of(filled_parts(tokens_[token], file().type), [&](std::string_view part) {
    const Tokens inner(part, file().type);
    for (int at = 0; at < inner.all().end; ++at) {
      if (inner[at].is(name) && !inner[at - 1].is(".")) return true;
    }
    return false;
  });
}

std::string Code::gap_before(int token) const {
  const std::string gap(flow_->text({id_, tokens_[token - 1].end, tokens_[token].begin}));
  return gap.find_first_of("#/") == std::string::npos ? gap : "";
}

std::string Code::indent_of(Range statement) const {
  const std::string_view line = file().line(file().line_at(tokens_[statement.begin].begin));
  return std::string(line.substr(0, line.find_first_not_of(" \t")));
}

bool Code::can_precede(Range statement) const {
  for (int at = statement.begin; at < statement.end; ++at) {
    if (tokens_[at].is_any({"if", "elif", "else", "for", "while", "with", "def", "lambda", "=>"}) &&
        !tokens_[at - 1].is(".")) {
      return false;
    }
  }
  return is_python() || !is_whole_body(statement, statement);
}

Edit Code::insert_before(Range statement, const std::vector<std::string>& lines) const {
  const std::size_t at = tokens_[statement.begin].begin;
  const std::string indent = indent_of(statement);
  const std::string end(file().line_ending());
  // At the start of the line, since another fix may delete that line.
  const std::size_t start = file().line_start(at);
  if (start + indent.size() == at) {
    return {{id_, start, start}, indent + join(lines, end + indent) + end};
  }
  return {{id_, at, at}, join(lines, end + indent) + end + indent};
}

Edit Code::insert_after(Range statement, const std::vector<std::string>& lines) const {
  const Token& next = tokens_[statement.end];
  if (next.text != "\n" && next.kind != TokenKind::kEnd) {
    throw Refusal(
        "The statement at {} shares its line with other code. Put it on a line of its own.",
        place(statement));
  }
  // After a comment that ends the line.
  const int line = file().line_at(tokens_[statement.end - 1].end - 1);
  const std::size_t at =
      file().line_starts[line - 1] + file().line(line).find_last_not_of("\r\n") + 1;
  const std::string gap = std::string(file().line_ending()) + indent_of(statement);
  return {{id_, at, at}, gap + join(lines, gap)};
}

bool Code::is_whole_body(Range first, Range last) const {
  if (is_python()) {
    return tokens_[first.begin - 2].is(":") &&
           (last.end + 1 >= tokens_.all().end || column_of(last.end + 1) < column_of(last.begin));
  }
  // The body of an `if` or a `for` without braces.
  const Token& before = tokens_[first.begin - 2];
  return tokens_[first.begin - 1].kind == TokenKind::kBreak &&
         (before.is_any({"else", "try", "finally", "yield"}) ||
          (before.is(")") && tokens_[before.partner - 1].is_any({"if", "for", "while"})));
}

std::size_t Code::end_of_run(const std::vector<Range>& some, std::size_t first) const {
  std::size_t last = first;
  while (last + 1 < some.size() && some[last + 1].begin == some[last].end + 1 &&
         column_of(some[last + 1].begin) == column_of(some[first].begin)) {
    ++last;
  }
  return last;
}

Edits Code::delete_statements(const std::vector<Range>& deleted) const {
  Edits edits;
  for (std::size_t first = 0, last = 0; first < deleted.size(); first = ++last) {
    last = end_of_run(deleted, first);
    for (std::size_t i = first; i <= last; ++i) {
      const Span own = span(deleted[i]);
      const std::size_t start = file().line_start(own.begin);
      const Token& next = tokens_[deleted[i].end];
      const bool alone = own.begin == start + column_of(deleted[i].begin) &&
                         (next.text == "\n" || next.kind == TokenKind::kEnd);
      if (!alone || (i == first && is_whole_body(deleted[first], deleted[last]))) {
        edits.push_back({own, is_python() ? "pass" : "()"});
        continue;
      }
      const int line = file().line_at(own.end - 1);
      edits.push_back({{id_, start, file().line_starts[line - 1] + file().line(line).size()}, ""});
    }
  }
  return edits;
}

/// In Scala, the last statement of a block or a branch is its value.
bool Code::may_be_result(Range statement) const {
  const int next = statement.end + (tokens_[statement.end].kind == TokenKind::kBreak ? 1 : 0);
  return !is_python() &&
         (tokens_[next].is_any({"}", "case"}) || is_whole_body(statement, statement));
}

void Code::fill_emptied_blocks(Edits& edits) const {
  const auto deletion_of = [&](Range statement) {
    const Span own = span(statement);
    return std::ranges::find_if(edits, [&](const Edit& edit) {
      return edit.text.empty() && edit.span.begin <= own.begin && own.end <= edit.span.end;
    });
  };
  std::vector<Range> deleted = statements();
  std::erase_if(deleted, [&](Range statement) { return deletion_of(statement) == edits.end(); });
  for (std::size_t first = 0, last = 0; first < deleted.size(); first = ++last) {
    last = end_of_run(deleted, first);
    if (!is_whole_body(deleted[first], deleted[last])) continue;
    deletion_of(deleted[first])->text =
        fmt::format("{}pass{}", indent_of(deleted[first]), file().line_ending());
  }
}

Edit Code::delete_call(const Span& call) const {
  const int dot = token_at(call.begin);
  const Range statement = statement_at(dot);
  const bool ends_it = tokens_[statement.end - 1].end == call.end;
  const auto set = assignment(statement);
  const bool does_nothing =
      ends_it &&
      ((dot == statement.begin + 1 && !may_be_result(statement)) ||
       (set && dot == set->value.begin + 1 && tokens_[dot - 1].is(tokens_[set->name].text)));
  if (does_nothing) return delete_statements({statement}).front();
  // With the line break before it, unless a comment stands there.
  const Span gap = {id_, tokens_[dot - 1].end, call.begin};
  const bool is_blank = flow_->text(gap).find_first_not_of(" \t\r\n\\") == std::string_view::npos;
  return {{id_, is_blank ? gap.begin : call.begin, call.end}, ""};
}

std::string Code::functions_prefix(Edits& edits) const {
  if (!is_python()) {
    const bool has_all =
        contains(file().text, "sql.functions._") || contains(file().text, "sql.functions.*");
    return has_all ? "" : "org.apache.spark.sql.functions.";
  }
  // The first import of PySpark, or else the last of those that start the file.
  std::optional<Range> neighbour;
  bool is_settled = false;
  bool name_is_taken = false;
  for (const Range statement : statements()) {
    for (int at = statement.begin; at < statement.end; ++at) {
      name_is_taken = name_is_taken || tokens_[at].is("F");
    }
    if (!tokens_[statement.begin].is_any({"import", "from"}) || column_of(statement.begin) > 0) {
      is_settled = is_settled || neighbour.has_value();
      continue;
    }
    if (!is_settled) neighbour = statement;
    if (!contains(text(statement), "pyspark")) continue;
    is_settled = true;
    for (int at = statement.begin; at < statement.end; ++at) {
      if (tokens_[at].is("functions") && tokens_[at + 1].is("as"))
        return tokens_[at + 2].text + ".";
    }
  }
  if (!neighbour || name_is_taken) {
    throw Refusal(
        "The patch needs pyspark.sql.functions. Import it under a name in {}, as in `from "
        "pyspark.sql import functions as F`.",
        file().name);
  }
  edits.push_back(insert_after(*neighbour, {"from pyspark.sql import functions as F"}));
  return "F.";
}

}  // namespace afterglow::source
