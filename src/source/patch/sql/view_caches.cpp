// In SQL, a cache is a statement of its own, after the one that makes the view.

#include <algorithm>

#include "afterglow/base/text.h"
#include "patch/sql/rewrites.h"

namespace afterglow::source {
namespace {

/// Adds a line of code after a statement that starts its own line.
Edit add_line_after(const Flow& flow, const Span& statement, const std::string& code) {
  const File& file = flow.file(statement);
  const std::size_t at = std::min(file.text.find_first_of("\r\n", statement.end), file.text.size());
  const std::string line = std::string(file.line_ending()).append(flow.text_before(statement));
  return {{statement.file, at, at}, line + replace_all(code, "\n", line)};
}

/// A model is a view because a loop of Python makes one of each file, so the cache goes there.
Edits cache_model(const Flow& flow, const View& model) {
  std::vector<const View*> makers;
  for (const View& view : flow.views) {
    const auto is_unseen_sql = [&](int id) {
      return flow[id].step == Step::kUnknown && flow[id].verb == "sql";
    };
    if (!view.name_code.empty() && std::ranges::any_of(flow.below(view.node), is_unseen_sql)) {
      makers.push_back(&view);
    }
  }
  const std::optional<Span> call = makers.size() == 1 ? makers.front()->call : std::nullopt;
  if (!call || flow.file(*call).type != FileType::kPython ||
      !trim(flow.text_before(*call)).empty()) {
    throw Refusal(
        "afterglow could not find the Python statement that makes a view of the model {}.",
        model.name);
  }
  const std::string& text = flow.file(*call).text;
  const std::size_t dot = text.rfind(".sql(", call->end);
  const std::size_t session = text.find_last_of(" \t\n(=", dot) + 1;
  if (dot == std::string::npos)
    throw Refusal("afterglow could not find the variable of the Spark session near {}.",
                  flow.place(*call));
  const std::string name = string_literal(model_name(flow.file(model.defined)));
  const std::string cache =
      fmt::format("{}.catalog.cacheTable({})", text.substr(session, dot - session), name);
  if (contains(text, cache)) return {};
  return {add_line_after(
      flow, *call, fmt::format("if {} == {}:\n    {}", makers.front()->name_code, name, cache))};
}

}  // namespace

Edits edit_view_cache(const Target& target, int node) {
  const Flow& flow = target.flow();
  // The view may go on from the shared rows by a sort, or be a DataFrame.
  while (std::ranges::count(flow.views, node, &View::node) == 0 && flow[node].block >= 0 &&
         flow[node].consumers.size() == 1) {
    node = flow[node].consumers.front();
  }
  target.require_own(node);
  if (flow[node].block < 0 && flow[node].verb == "sql") return {append_call(flow, node, "cache()")};
  const auto view = std::ranges::find(flow.views, node, &View::node);
  if (view == flow.views.end() || flow[node].block < 0) {
    throw Refusal("In SQL, only a view can be cached, and the query at {} is not a view.",
                  flow.place(flow[node].span));
  }
  if (flow.cached_views.contains(view->name)) return {};
  if (view->is_model) return cache_model(flow, *view);
  const File& file = flow.file(view->defined);
  const Tokens tokens(std::string_view(file.text).substr(0, view->defined.end), FileType::kSql,
                      view->defined.begin);
  const int word = tokens.find(tokens.all(), {"view"});
  const int as = tokens.find(tokens.all(), {"as", "using"});
  if (as != word + 2 || !tokens[as].is("as") || !tokens[word + 1].is_word() ||
      !tokens[word - 1].is_any({"temp", "temporary"}) || tokens[word - 2].is("global")) {
    throw Refusal("The view at {} is not a simple CREATE TEMPORARY VIEW name AS query.",
                  flow.place(view->defined));
  }
  const int id = view->defined.file;
  const std::string_view name = flow.text({id, tokens[word + 1].begin, tokens[word + 1].end});
  const std::string cache =
      file.text[view->defined.begin] == 'c' ? "cache lazy table" : "CACHE LAZY TABLE";
  const std::size_t end = file.text.find_first_not_of(" \t\r\n", view->defined.end);
  if (file.type == FileType::kSql && end != std::string::npos && file.text[end] == ';') {
    const std::size_t line_end = std::min(file.text.find_first_of("\r\n", end), file.text.size());
    const std::string_view rest = trim(flow.text({id, end + 1, line_end}));
    const std::size_t at = rest.starts_with("--") ? line_end : end + 1;
    return {{{id, at, at}, fmt::format("{}{} {};", file.line_ending(), cache, name)}};
  }
  if (view->call) {
    const std::string_view call = flow.text(*view->call);
    const std::string_view session = call.substr(0, call.find(".sql("));
    if (trim(flow.text_before(*view->call)).empty() &&
        session.find_first_of(" (=") == std::string_view::npos) {
      const std::string statement = string_literal(fmt::format("{} {}", cache, name));
      return {add_line_after(flow, *view->call, fmt::format("{}.sql({})", session, statement))};
    }
  }
  // This form makes the view as well, but cannot replace one.
  if (std::ranges::count(flow.views, view->name, &View::name) > 1) {
    throw Refusal(
        "The view {} is created more than once, and CACHE TABLE ... AS cannot replace a view.",
        view->name);
  }
  return {{{id, tokens[0].begin, tokens[word].end}, cache}};
}

}  // namespace afterglow::source
