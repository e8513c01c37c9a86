// Gives a reader the types that it inferred in the logged run.

#include <algorithm>
#include <map>

#include "afterglow/base/text.h"
#include "afterglow/base/words.h"
#include "patch/job/job_edits.h"

namespace afterglow::source {
namespace {

/// The calls of a reader's chain, from `read` to the one that names the files.
struct ReaderChain {
  std::vector<Range> calls;  ///< Each from its dot.
  Range last;
};

ReaderChain chain_of_read(const Code& code, const Node& read) {
  const int dot = code.token_at(read.span.begin);
  ReaderChain chain{.last = {dot, code.tokens().next(dot + 2)}};
  for (int end = dot; !code[end - 1].is("read");) {
    const int open = code[end - 1].partner;
    if (!code[end - 1].is(")") || !code[open - 2].is(".")) {
      throw Refusal("The read at {} is not one chain of calls that starts at spark.read.",
                    code.place(chain.last));
    }
    chain.calls.push_back({open - 2, end});
    end = open - 2;
  }
  return chain;
}

int only_read_of(const Flow& flow, const fix::GiveSchema& step) {
  const std::string last = path_key(step.path);
  const std::string folder = path_key(step.path.substr(0, step.path.rfind('/')));
  std::vector<int> reads;
  for (int id = 0; id < std::ssize(flow.nodes); ++id) {
    const Node& node = flow[id];
    if (node.step == Step::kRead && node.block < 0 &&
        (node.verb == step.format || node.verb == "load") && !node.name.empty() &&
        (node.name == last || node.name == lowercase(step.name) ||
         (contains(last, ".") && node.name == folder))) {
      reads.push_back(id);
    }
  }
  if (reads.size() != 1)
    throw Refusal("afterglow found no read of {} in --source, or found more than one.", step.name);
  return reads.front();
}

/// Where the casts of a read go: after it, or after the call of a helper that only returns it.
int place_of_casts(const Flow& flow, int read) {
  int place = read;
  while (flow.instances(place).size() > 1) {
    const std::vector<int>& users = flow[place].consumers;
    if (users.size() != 1 || flow[users[0]].step != Step::kUse || flow[users[0]].block >= 0 ||
        !flow[users[0]].verb.empty()) {
      throw Refusal(
          "The read at {} is in shared code that also reads other files, which may have different "
          "schemas.",
          flow.place(flow[read].span));
    }
    place = users[0];
  }
  return place;
}

/// Deletes `inferSchema=True` from a call's arguments.
Edit without_keyword(const Code& code, int keyword, Range call) {
  const int end = code.tokens().find({keyword, call.end - 1}, {","});
  const bool is_first = code[keyword - 1].is("(");
  Span span = code.span({keyword, end});
  if (!is_first) span.begin = code[keyword - 2].end;
  if (is_first && code[end].is(",")) span.end = code[end + 1].begin;
  return {span, ""};
}

Edits cast_csv(const Flow& flow, const Code& code, int read, const fix::GiveSchema& step,
               int version) {
  const ReaderChain chain = chain_of_read(code, flow[read]);
  std::vector<Range> calls = chain.calls;
  calls.push_back(chain.last);
  Edits edits;
  for (const Range call : calls) {
    const std::string text = lowercase(code.text(call));
    if (contains(text, "dateformat") || contains(text, "timestampformat") ||
        contains(text, "locale") || contains(text, "nanvalue")) {
      throw Refusal(
          "The read at {} sets a date format, a locale or nanValue, which a cast would ignore.",
          code.place(call));
    }
    for (int at = call.begin + 3; at < call.end; at = code.tokens().next(at)) {
      if (lowercase(code[at].text) != "inferschema") continue;
      edits.push_back(code[call.begin + 1].is("option") ? code.delete_call(code.span(call))
                                                        : without_keyword(code, at, call));
    }
  }
  if (edits.empty())
    throw Refusal("afterglow found no inferSchema option in the read at {}.",
                  code.place(chain.last));
  const Span& made = flow[place_of_casts(flow, read)].span;
  const Code caller(flow, made.file);
  const int first = caller.token_at(made.begin);
  const std::string prefix = step.columns.empty() ? "" : caller.functions_prefix(edits);
  // In Python, a line may end only inside brackets.
  const std::string end =
      std::string(caller.file().line_ending()) + caller.indent_of({first, first + 1});
  const bool as_dict = code.is_python() && version >= 303 && step.columns.size() > 1;
  std::string casts;
  for (const fix::Named& column : step.columns) {
    if (column.name.find_first_of(".`") != std::string::npos) {
      throw Refusal("A column name contains a dot or a backtick, which the patch cannot quote.");
    }
    const std::string name = string_literal(column.name);
    const std::string cast =
        fmt::format("{}col({}).cast({})", prefix, name, string_literal(column.sql));
    casts += as_dict ? fmt::format("{}    {}: {},", end, name, cast)
                     : fmt::format("{}.withColumn({}, {})", code.is_python() ? "" : end + "  ",
                                   name, cast);
  }
  const Span after = {made.file, made.end, made.end};
  if (!casts.empty())
    edits.push_back({after, as_dict ? ".withColumns({" + casts + end + "})" : casts});
  return edits;
}

/// What the plans of a run show of the names in the code.
struct PlannedNames {
  explicit PlannedNames(const facts::Facts& facts) {
    for (const facts::Query& query : facts.get<facts::Queries>().all) {
      for (const model::Operator& op : query.plan().operators) {
        add_words(others, op.text);
        const plan::Scan* scan = query.scan(op);
        if (scan == nullptr) continue;
        for (const plan::Attribute& column : scan->output) {
          for (const std::string& key :
               {table_key(scan->table), path_key(scan->path), lowercase(scan->name)}) {
            columns[key].insert(lowercase(column.name));
          }
        }
      }
    }
    for (const auto& table : columns) {
      for (const std::string& column : table.second) others.erase(column);
    }
    columns.erase("");
  }

  bool is_column_below(const Flow& flow, int node, const std::string& name) const {
    return std::ranges::any_of(flow.below(node), [&](int id) {
      const auto table = columns.find(flow[id].name);
      return flow[id].step == Step::kRead && table != columns.end() && table->second.contains(name);
    });
  }

  std::map<std::string, Words> columns;  ///< By table.
  Words others;                          ///< Constants, and the columns that the job makes.
};

/// The names in strings that a step may take for columns.
Words columns_named_by(const Flow& flow, const Node& node) {
  if (node.block >= 0) return node.outputs;
  Words names;
  const std::string& text = flow.file(node.span).text;
  const std::string lower = lowercase(text);
  for (const std::string& word : node.words) {
    if (!words::is_letter(word[0]) ||
        words::is_one_of(word,
                         {"left", "right", "inner", "outer", "full", "left_outer", "left_semi",
                          "left_anti", "semi", "anti", "leftsemi", "leftanti", "broadcast", "long",
                          "integer", "float", "boolean", "date", "timestamp"})) {
      continue;
    }
    for (const std::string_view end : {"\"", "'", "."}) {
      if (contains(lower, fmt::format("\"{}{}", word, end)) ||
          contains(lower, fmt::format("'{}{}", word, end))) {
        names.insert(word);
      }
    }
  }
  return names;
}

/// Spark checks the columns that a step names even if no output needs them, and those are in no
/// plan. Their type cannot matter.
std::vector<fix::Named> unread_columns(const JobTarget& target, int read) {
  const Flow& flow = target.flow();
  const PlannedNames planned(target.matcher.facts());
  Words known = planned.others;
  for (const Node& node : flow.nodes) {
    for (const auto& definition : node.definitions) add_words(known, definition.first);
    if (node.verb == "alias" || node.verb == "as")
      known.insert(node.words.begin(), node.words.end());
  }
  std::vector<fix::Named> columns;
  std::set<int> seen;
  for (std::vector<int> pending = flow[read].consumers; !pending.empty();) {
    const int id = pending.back();
    const Node& node = flow[id];
    pending.pop_back();
    if (!seen.insert(id).second || node.step == Step::kAction || node.step == Step::kEscape)
      continue;
    pending.insert(pending.end(), node.consumers.begin(), node.consumers.end());
    if (node.verb == "drop" || node.verb == "withColumnRenamed") continue;
    for (const std::string& name : columns_named_by(flow, node)) {
      if (planned.is_column_below(flow, id, name) || !known.insert(name).second) continue;
      const auto reads =
          std::ranges::count_if(flow.below(id), [&](int one) { return flow[one].inputs.empty(); });
      const std::string text = lowercase(flow.text(node.span));
      const bool is_listed = contains(text, "\"" + name + "\"") || contains(text, "'" + name + "'");
      if (reads > 1 || (node.verb != "select" && node.verb != "withColumn") ||
          node.step != Step::kProject || contains(text, name + ".") ||
          (!is_listed && !contains(text, "*"))) {
        throw Refusal(
            "The code at {} may use a column called {}, and the log does not show its type.",
            flow.place(node.span), name);
      }
      if (node.verb == "select" || contains(text, "col(\"" + name))
        columns.push_back({"string", name});
    }
  }
  return columns;
}

Edits declare_json(const JobTarget& target, const Code& code, int read,
                   const fix::GiveSchema& step) {
  const ReaderChain chain = chain_of_read(code, target.flow()[read]);
  const auto gives_schema = [&](Range call) { return code[call.begin + 1].is("schema"); };
  if (std::ranges::any_of(chain.calls, gives_schema) ||
      contains(code.text(chain.last), "schema=")) {
    return {};
  }
  std::vector<fix::Named> columns = unread_columns(target, read);
  std::erase_if(columns, [&](const fix::Named& unread) {
    return std::ranges::any_of(
        step.columns, [&](const fix::Named& own) { return lowercase(own.name) == unread.name; });
  });
  columns.insert(columns.end(), step.columns.begin(), step.columns.end());
  std::ranges::sort(columns, {}, &fix::Named::name);
  const Span last = code.span(chain.last);
  return {{{last.file, last.begin, last.begin},
           fmt::format(".schema({}){}", string_literal(fix::schema_text(columns)),
                       code.gap_before(chain.last.begin))}};
}

}  // namespace

Edits edit_schema(const JobTarget& target) {
  const Flow& flow = target.flow();
  // A helper stops inferring for all its callers at once, so its reads are one part of the fix.
  std::map<Span, std::map<int, const fix::GiveSchema*>> by_call;
  Attempts finding_reads;
  for (const fix::Statement& statement : target.action.script.statements) {
    finding_reads.run([&] {
      const auto& step = std::get<fix::GiveSchema>(statement);
      const int read = only_read_of(flow, step);
      by_call[flow[read].span][read] = &step;
    });
  }
  finding_reads.require_one(target.omissions);
  Edits edits;
  Attempts attempts;
  for (const auto& call : by_call) {
    attempts.run([&] {
      const Code code(flow, call.first.file);
      Edits own;
      for (const auto& [read, step] : call.second) {
        const std::size_t served = flow.instances(read).size();
        if (served > (step->format == "csv" ? call.second.size() : 1)) {
          throw Refusal(
              "The read at {} is in shared code that also reads other files, which may have "
              "different schemas.",
              flow.place(call.first));
        }
        std::ranges::move(
            step->format == "csv"
                ? cast_csv(flow, code, read, *step, target.action.script.version.value_or(303))
                : declare_json(target, code, read, *step),
            std::back_inserter(own));
      }
      std::ranges::move(own, std::back_inserter(edits));
    });
  }
  attempts.require_one(target.omissions);
  return edits;
}

}  // namespace afterglow::source
