// The files of a job: what they define, and what they take from each other.

#include "read/code_reader.h"

#include <algorithm>
#include <utility>

#include "afterglow/base/text.h"
#include "afterglow/facts/call_sites.h"

namespace afterglow::source {

void CodeReader::read() {
  for (int file = 0; file < std::ssize(flow_->files->all); ++file) {
    const File& source = flow_->files->all[file];
    if (!source.is_python_or_scala()) continue;
    tokens_.try_emplace(file, source.text, source.type);
    globals_[file].file = file;
    scope_ = &globals_[file];
    if (is_python()) modules_.emplace(source.path.stem().string(), file);
    find_definitions();
  }
  for (auto& [file, scope] : globals_) {
    steps_ = 0;
    run_module(file);
  }
  // Entry points first, so that their helpers are walked with real arguments.
  for (const bool entry_points : {true, false}) {
    for (auto& [name, function] : functions_) {
      const bool is_used = std::cmp_greater(mentions_[name], functions_.count(name));
      if (function.was_called || (entry_points && (is_used || name.starts_with("__")))) continue;
      steps_ = 0;
      escape(run_function({&function}, {}));
    }
  }
  for (auto& [file, scope] : globals_) {
    scope_ = &scope;
    read_loose_sql();
  }
}

/// Where the statement at `at` ends, with the lines that Python indents below it.
int CodeReader::compound_end(int at, int end) const {
  const Tokens& code = tokens();
  const auto indent_of = [&](int token) {
    return file().line(file().line_at(code[token].begin)).find_first_not_of(" \t");
  };
  const std::size_t indent = is_python() ? indent_of(at) : 0;
  for (; at < end; at = code.next(at)) {
    if (code[at].kind != TokenKind::kBreak) continue;
    if (!is_python() || at + 1 >= end || (code[at].text != ";" && indent_of(at + 1) <= indent)) {
      break;
    }
  }
  return std::min(at, end);
}

void CodeReader::find_definitions() {
  const Tokens& code = tokens();
  std::string owner;
  int owner_end = 0;
  for (int at = 0; at < code.all().end; ++at) {
    if (code[at].is_word()) ++mentions_[code[at].text];
    if (code[at].is("def")) define_function(at, at < owner_end ? owner : "");
    if (!is_python() && code[at].is("object")) modules_.emplace(code[at + 1].text, scope_->file);
    if (!code[at].is("class") || (!is_python() && !code[at - 1].is("case"))) continue;
    const int end = compound_end(at, code.all().end);
    define_class(at, end);
    if (is_python()) {
      owner = code[at + 1].text;
      owner_end = end;
    }
  }
}

std::vector<CodeReader::Parameter> CodeReader::parameters_in(Range list) const {
  std::vector<Parameter> parameters;
  for (const Range one : tokens().split(list, {","})) {
    const Token& name = tokens()[one.begin];
    if (name.is_any({"self", "cls"})) continue;
    parameters.push_back({name.text, {tokens().find(one, {"="}) + 1, one.end}});
  }
  return parameters;
}

void CodeReader::define_function(int at, const std::string& owner) {
  const Tokens& code = tokens();
  int end = at;
  while (end < code.all().end && !code[end].is("}")) end = code.next(end);
  end = compound_end(at, end);
  const int body = code.find({at, end}, {is_python() ? ":" : "="});
  Function function{.file = scope_->file, .owner = owner, .body = {body + 1, end}};
  if (body == end) function.body.begin = code.find({at, end}, {"{"});
  for (int open = code[at + 2].is("[") ? code.next(at + 2) : at + 2;
       code[open].is("(") && !code[open + 1].is("implicit"); open = code.next(open)) {
    std::ranges::move(parameters_in(code.inside(open)), std::back_inserter(function.parameters));
    ++function.lists;
  }
  int decorator = at - 2;
  if (code[decorator].is(")")) decorator = code[decorator].partner - 1;
  int sign = decorator - 1;
  while (code[sign].is(".")) sign -= 2;
  if (code[sign].is("@")) {
    function.is_property = code[decorator].is_any({"property", "cached_property"});
    function.is_udf = code[decorator].is_any({"udf", "pandas_udf"});
  }
  flow_->functions.emplace(code[at + 1].text, span_of({at, std::max(end, at + 1)}));
  functions_.emplace(code[at + 1].text, std::move(function));
}

void CodeReader::define_class(int at, int end) {
  const Tokens& code = tokens();
  Class made{scope_->file};
  if (code[at + 2].is("(") && is_python()) made.base = code[at + 3].text;
  if (code[at + 2].is("(") && !is_python()) {
    for (const Parameter& field : parameters_in(code.inside(at + 2))) {
      made.fields.push_back(field.name);
    }
  }
  for (int line = code.find({at, end}, {":"}) + 2; is_python() && line < end;
       line = compound_end(line, end) + 1) {
    if (code[line + 1].is_any({":", "="})) made.fields.push_back(code[line].text);
  }
  classes_.emplace(code[at + 1].text, std::move(made));
}

/// The only one of this name in the file, or else in all files.
CodeReader::Function* CodeReader::find_function(const std::string& name) {
  std::vector<Function*> found;
  for (auto [it, end] = functions_.equal_range(name); it != end; ++it) found.push_back(&it->second);
  if (found.size() > 1) {
    std::erase_if(found, [&](const Function* other) { return other->file != scope_->file; });
  }
  return found.size() == 1 ? found.front() : nullptr;
}

CodeReader::Function* CodeReader::find_method(std::string owner, const std::string& name) {
  constexpr int kMostBases = 10;
  for (int bases = 0; bases < kMostBases && classes_.count(owner) == 1; ++bases) {
    for (auto [it, end] = functions_.equal_range(name); it != end; ++it) {
      if (it->second.owner == owner) return &it->second;
    }
    owner = classes_.find(owner)->second.base;
  }
  return nullptr;
}

void CodeReader::run_module(int file) {
  if (std::exchange(globals_.at(file).has_run, true)) return;
  Scope* const importer = std::exchange(scope_, &globals_.at(file));
  std::vector<Span> stack = std::exchange(stack_, {});
  run_block(tokens().all());
  stack_ = std::move(stack);
  scope_ = importer;
}

/// `path` is such as "/jobs/tables". Of several, the one beside the importing file is meant.
std::optional<int> CodeReader::module_named(const std::string& path) const {
  std::vector<int> found;
  for (auto [it, end] = modules_.equal_range(path.substr(path.rfind('/') + 1)); it != end; ++it) {
    const std::filesystem::path own = flow_->files->root / flow_->files->all[it->second].diff_name;
    if (own.generic_string().ends_with(path + ".py")) found.push_back(it->second);
  }
  if (found.size() > 1) {
    std::erase_if(found, [&](int other) {
      return flow_->files->all[other].path.parent_path() != file().path.parent_path();
    });
  }
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

std::optional<Value> CodeReader::member_of(int module, const std::string& name) {
  run_module(module);
  const auto& variables = globals_.at(module).variables;
  if (const auto found = variables.find(name); found != variables.end()) return found->second;
  std::vector<Function*> own;
  for (auto [it, end] = functions_.equal_range(name); it != end; ++it) {
    if (it->second.file == module && it->second.owner.empty()) own.push_back(&it->second);
  }
  return own.size() == 1 ? std::optional(closure_of(*own.front())) : std::nullopt;
}

void CodeReader::run_import(Range range) {
  const Tokens& code = tokens();
  const auto path_of = [&](Range dotted) {
    std::string path;
    for (int at = dotted.begin; at < dotted.end; ++at) {
      if (code[at].is_word()) path += "/" + code[at].text;
    }
    return path;
  };
  int word = range.begin;
  while (word < range.end && !code[word].is("import")) ++word;
  const std::string package = path_of({range.begin + 1, word});
  const std::optional<int> from = module_named(package);
  if (from) flow_->imports.emplace(scope_->file, *from);
  for (const Range item : code.split(code.without_brackets({word + 1, range.end}), {","})) {
    const int as = code.find(item, {"as"});
    const std::string& name = code[item.end - 1].text;
    if (const std::optional<int> module = module_named(package + path_of({item.begin, as}));
        module && name != "*" && (as < item.end || item.size() == 1)) {
      flow_->imports.emplace(scope_->file, *module);
      assign(name, {.kind = Value::Kind::kModule, .index = *module}, range);
    } else if (from && name == "*") {
      run_module(*from);
      for (const auto& [each, value] : globals_.at(*from).variables) assign(each, value, range);
    } else if (const auto member = from ? member_of(*from, code[item.begin].text) : std::nullopt) {
      assign(name, *member, range);
    }
  }
}

/// Statements in strings that reach spark.sql by a way that is not followed.
void CodeReader::read_loose_sql() {
  for (int at = 0; at < tokens().all().end;) {
    const Token& token = tokens()[at];
    const auto is_inside = [&](const Block& block) {
      return block.select.file == scope_->file && block.select.begin >= token.begin &&
             block.select.end <= token.end;
    };
    if (token.kind != TokenKind::kString || !facts::is_sql_statement(token.text) ||
        std::ranges::any_of(flow_->blocks, is_inside)) {
      ++at;
      continue;
    }
    const Value text = evaluate_primary(at);
    if (text.literal) read_embedded_sql(*flow_, {*text.literal, text.quote, {}, constants()});
  }
}

void read_dataframe_code(Flow& flow) { CodeReader(flow).read(); }

}  // namespace afterglow::source
