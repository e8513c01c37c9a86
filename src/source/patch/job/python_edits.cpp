// Puts built-in functions in the place of simple Python functions.

#include <algorithm>
#include <map>

#include "afterglow/base/text.h"
#include "patch/job/job_edits.h"
#include "patch/job/python_to_columns.h"

namespace afterglow::source {
namespace {

struct PythonFunction {
  Range header;
  Range body;
};

std::optional<PythonFunction> function_named(const Code& code, std::string_view name) {
  std::optional<PythonFunction> found;
  for (const Range statement : code.statements()) {
    if (!code[statement.begin].is("def") || !code[statement.begin + 1].is(name)) continue;
    if (found)
      throw Refusal("The file {} has more than one function called {}.", code.file().name, name);
    const int colon = code.tokens().find(statement, {":"});
    const int end = colon + 1 < statement.end
                        ? statement.end
                        : code.around(code.statement_at(statement.end + 1)).front().end;
    found = {statement, {colon + 1, end}};
  }
  return found;
}

/// A UDF as the code declares it: `@udf(type)` above a function, or `name = udf(function, type)`.
struct UdfDeclaration {
  Range replaced;
  std::string name;
  std::string type = "\"string\"";
  std::vector<std::string> parameters;
  Range body;
};

void read_return_type(const Code& code, const std::vector<Range>& arguments, std::size_t index,
                      UdfDeclaration& udf) {
  if (index >= arguments.size()) return;
  Range type = arguments[index];
  if (code[type.begin].is("returnType")) type.begin += 2;
  if (!code[type.begin + 1].is("=")) udf.type = code.text(type);
}

std::optional<UdfDeclaration> udf_declared_by(const Code& code, Range statement,
                                              std::string_view function) {
  const auto set = code.assignment(statement);
  int call = set ? set->value.begin : statement.begin + 1;
  if (!set && !code[statement.begin].is("@")) return std::nullopt;
  while (code[call + 1].is(".")) call += 2;
  if (!code[call].is("udf")) return std::nullopt;
  const std::vector<Range> arguments =
      code[call + 1].is("(") ? code.tokens().split(code.tokens().inside(call + 1), {","})
                             : std::vector<Range>();
  UdfDeclaration udf{.replaced = statement,
                     .name = set ? code[set->name].text : std::string(function)};
  if (set && (arguments.empty() || code.tokens().next(call + 1) != statement.end))
    return std::nullopt;
  if (set && code[call + 2].is("lambda")) {
    if (function != "<lambda>") return std::nullopt;
    const int colon = code.tokens().find(code.tokens().inside(call + 1), {":"});
    for (const Range one : code.tokens().split({call + 3, colon}, {","}))
      udf.parameters.push_back(code.text(one));
    udf.body = {colon + 1, code.tokens().find({colon, statement.end - 1}, {","})};
    read_return_type(code, arguments, std::max<std::size_t>(1, udf.parameters.size()), udf);
    return udf;
  }
  const bool names_it = set ? arguments[0].size() == 1 && code[call + 2].is(function)
                            : code[statement.end + 2].is(function);
  const std::optional<PythonFunction> own =
      names_it ? function_named(code, function) : std::nullopt;
  if (!own) return std::nullopt;
  read_return_type(code, arguments, set ? 1 : 0, udf);
  udf.parameters = code.parameters(own->header);
  udf.body = own->body;
  if (!set) udf.replaced.end = own->body.end;
  if (contains(code.text(own->header), "=") || contains(code.text(own->header), "*")) {
    throw Refusal("The function at {} has default values or *args, which the patch cannot keep.",
                  code.place(own->header));
  }
  return udf;
}

Edits inline_udf(const Code& code, const UdfDeclaration& udf) {
  if (contains(code.file().text, "udf.register(")) {
    throw Refusal(
        "The file {} registers UDFs for SQL, and the rewritten function could not be registered.",
        code.file().name);
  }
  if (udf.parameters.empty() || !std::ranges::all_of(udf.parameters, is_identifier)) {
    throw Refusal("The function at {} must have one simple parameter for each column.",
                  code.place(udf.replaced));
  }
  Edits edits;
  const std::string f = code.functions_prefix(edits);
  std::vector<std::string> lines = {
      fmt::format("def {}({}):", udf.name, join(udf.parameters, ", "))};
  for (const std::string& name : udf.parameters) {
    lines.push_back(fmt::format("    {0} = {1}col({0}) if isinstance({0}, str) else {0}", name, f));
  }
  const std::string expression = as_column_expression(code, udf.body, udf.parameters, f);
  if (contains(expression, "\n")) {
    lines.emplace_back("    return (");
    for (const std::string_view line : split(expression, '\n'))
      lines.push_back(fmt::format("        {}", line));
    lines.push_back(fmt::format("    ).cast({})", udf.type));
  } else {
    lines.push_back(fmt::format("    return {}.cast({})", expression, udf.type));
  }
  edits.push_back({code.span(udf.replaced), join(lines, std::string(code.file().line_ending()) +
                                                            code.indent_of(udf.replaced))});
  return edits;
}

/// The aggregate for `[rows["a"].max()]` or `[len(rows)]`; empty for a key's `iloc[0]`.
std::string group_total(const Code& code, Range item, const std::string& rows, const std::string& f,
                        std::string& key) {
  if (code[item.begin].is("[") && code[item.begin].partner == item.end - 1) {
    item = code.tokens().inside(item.begin);
  }
  if (code[item.begin].is_any({"int", "float"}) && code[item.begin + 1].partner == item.end - 1) {
    item = code.tokens().inside(item.begin + 1);
  }
  if (code.text(item) == "len(" + rows + ")") return f + "count(\"*\")";
  const bool by_dot = code[item.begin + 1].is(".");
  const std::string& column = code[item.begin + 2].text;
  const int dot = item.begin + (by_dot ? 3 : 4);
  const std::string call = dot < item.end ? code.text({dot, item.end}) : "";
  static const std::map<std::string, std::string, std::less<>> kTotals = {
      {".sum()", "sum"},    {".min()", "min"},      {".max()", "max"},
      {".mean()", "avg"},   {".count()", "count"},  {".nunique()", "countDistinct"},
      {".std()", "stddev"}, {".var()", "variance"}, {".median()", "median"}};
  const auto total = kTotals.find(call);
  if (!code[item.begin].is(rows) || (!by_dot && code[item.begin + 2].kind != TokenKind::kString) ||
      (total == kTotals.end() && call != ".iloc[0]" && call != ".iat[0]")) {
    throw Refusal(
        "afterglow knows no built-in aggregate function that does the same as the code at {}.",
        code.place(item));
  }
  if (total == kTotals.end()) {
    key = column;
    return "";
  }
  const std::string made = fmt::format("{}{}({})", f, total->second, string_literal(column));
  // In pandas, the sum of no values is 0.
  return call == ".sum()" ? fmt::format("{0}coalesce({1}, {0}lit(0))", f, made) : made;
}

/// The entries of the dict in a function that is only `return pd.DataFrame({...})`.
std::vector<Range> returned_entries(const Code& code, const PythonFunction& function) {
  std::vector<Range> statements = code.tokens().statements(function.body);
  if (statements.size() == 2 && statements[0].size() == 1) statements.erase(statements.begin());
  const Range only = statements.at(0);
  const int open = code[only.end - 1].partner;
  const int dict = open + (code[open + 1].is("[") ? 2 : 1);
  const int rest = code.tokens().next(open + 1);
  if (statements.size() != 1 || !code[only.begin].is("return") || open != only.begin + 4 ||
      !code[open - 1].is("DataFrame") || !code[dict].is("{") ||
      rest + (code[rest].is(",") ? 1 : 0) != only.end - 1 ||
      code.tokens().find({code.tokens().next(dict), rest - 1}, {"{", "for"}) < rest - 1) {
    throw Refusal("The function at {} does more than return one row of aggregates.",
                  code.place(function.header));
  }
  return code.tokens().split(code.tokens().inside(dict), {","});
}

Edits aggregate_groups(const Code& code, int call, const PythonFunction& function) {
  const std::vector<Range> arguments = code.tokens().split(code.tokens().inside(call + 1), {","});
  const Token& schema = code[arguments.back().end - 1];
  const std::vector<std::string> parameters = code.parameters(function.header);
  const int grouped = code[call - 2].partner;
  if (schema.kind != TokenKind::kString || schema.interpolated || parameters.size() != 1 ||
      arguments.back().size() > 3 || schema.text.find_first_of("(<`:\n") != std::string::npos ||
      !code[grouped - 1].is_any({"groupBy", "groupby"})) {
    throw Refusal(
        "The applyInPandas at {} must directly follow groupBy, and its schema must be a string "
        "literal with simple types.",
        code.place({call, call + 1}));
  }
  Edits edits;
  const std::string f = code.functions_prefix(edits);
  std::map<std::string, std::string> made;
  std::vector<std::string> totals;
  for (const Range entry : returned_entries(code, function)) {
    const std::string& name = code[entry.begin].text;
    std::string key;
    const std::string total =
        group_total(code, {entry.begin + 2, entry.end}, parameters[0], f, key);
    const auto is_key = [&](Range one) { return one.size() == 1 && code[one.begin].text == key; };
    if (total.empty() &&
        std::ranges::none_of(code.tokens().split(code.tokens().inside(grouped), {","}), is_key)) {
      throw Refusal("The code at {} takes the first value of a column that is not a grouping key.",
                    code.place(entry));
    }
    if (!total.empty()) totals.push_back(fmt::format("{}.alias({})", total, string_literal(name)));
    made[name] = total.empty() ? key : name;
  }
  std::vector<std::string> columns;
  for (const std::string_view field : split(schema.text, ',')) {
    const std::vector<std::string_view> parts = split(trim(field), ' ');
    const auto found = made.find(std::string(parts.front()));
    if (found == made.end() || totals.empty())
      throw Refusal(
          "The schema has the column {}, but the function returns no key or aggregate of that "
          "name.",
          parts.front());
    columns.push_back(string_literal(
        fmt::format("CAST({} AS {}) AS {}", found->second, parts.back(), parts.front())));
  }
  const Range whole = {call, code.tokens().next(call + 1)};
  const std::string end = std::string(code.file().line_ending()) + code.indent_of(whole);
  const std::string gap = end + "    ";
  edits.push_back(
      {code.span(whole), fmt::format("agg({0}{1},{3}).selectExpr({0}{2},{3})", gap,
                                     join(totals, "," + gap), join(columns, "," + gap), end)});
  return edits;
}

void add_python_edits(const Code& code, std::string_view function, std::vector<Edits>& found) {
  for (const Range statement : code.statements()) {
    if (const auto udf = udf_declared_by(code, statement, function))
      found.push_back(inline_udf(code, *udf));
    for (int at = statement.begin; at < statement.end; ++at) {
      if (!code[at].is("applyInPandas") || !code[at + 2].is(function)) continue;
      if (const auto own = function_named(code, function))
        found.push_back(aggregate_groups(code, at, *own));
    }
  }
}

}  // namespace

Edits edit_use_built_ins(const JobTarget& target) {
  Edits edits;
  std::set<std::string_view> functions;
  for (const std::string_view name : split(target.argument("functions"), ','))
    functions.insert(trim(name));
  Attempts attempts;
  for (const std::string_view function : functions) {
    attempts.run([&] {
      std::vector<Edits> found;
      for (int file = 0; file < std::ssize(target.flow().files->all); ++file) {
        const File& source = target.flow().files->all[file];
        if (source.type == FileType::kPython &&
            contains(source.text, function == "<lambda>" ? "lambda" : function)) {
          add_python_edits(Code(target.flow(), file), function, found);
        }
      }
      if (found.size() != 1) {
        throw Refusal(
            "afterglow found no place in --source that makes a UDF from {}, or found more than "
            "one.",
            function);
      }
      edits.insert(edits.end(), found.front().begin(), found.front().end());
    });
  }
  attempts.require_one(target.omissions);
  return edits;
}

}  // namespace afterglow::source
