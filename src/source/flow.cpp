#include "flow.h"

#include <fmt/format.h>

#include <algorithm>

#include "afterglow/base/text.h"
#include "read/readers.h"

namespace afterglow::source {
namespace {

bool has_model(const Flow& flow, const std::string& name) {
  return std::ranges::any_of(flow.views,
                             [&](const View& view) { return view.is_model && view.name == name; });
}

/// A driver makes a view of each model, from its SQL or from the files that it was saved to.
bool stands_for_model(const Flow& flow, const View& view) {
  const Node& made = flow[flow.past_variables(view.node)];
  return !view.name_code.empty() && has_model(flow, view.name) &&
         (flow.is_unseen_sql(view.node) || (made.step == Step::kRead && made.name == view.name));
}

/// The last definition before the read in its own file, or else the only one.
const View* view_read_by(const Flow& flow, int id, const Words& scanned) {
  const Node& read = flow[id];
  const View* own = nullptr;
  std::vector<const View*> all;
  for (const View& view : flow.views) {
    if (view.name != read.name || stands_for_model(flow, view)) continue;
    const bool is_table = view.is_model || view.is_saved || !read.database.empty();
    if ((is_table && scanned.contains(view.name)) ||
        std::ranges::count(flow.below(view.node), id) > 0) {
      continue;
    }
    if (view.defined.file == read.span.file && view.node < id) own = &view;
    all.push_back(&view);
  }
  return own != nullptr ? own : all.size() == 1 ? all.front() : nullptr;
}

/// A loop may give each table that it reads a view with a prefix. A read of that view is of the
/// table.
void name_table_behind_prefix(const Flow& flow, Node& read, const Words& scanned) {
  for (const View& view : flow.views) {
    if (view.name_start.empty() || flow[view.node].step != Step::kRead || !view.name.empty() ||
        scanned.contains(read.name) || !read.name.starts_with(view.name_start)) {
      continue;
    }
    read.name.erase(0, view.name_start.size());
    return;
  }
}

void link_views(Flow& flow, const Words& scanned) {
  for (int id = 0; id < std::ssize(flow.nodes); ++id) {
    Node& node = flow.nodes[id];
    if (node.step != Step::kRead || node.by_path || node.name.empty()) continue;
    if (const View* view = view_read_by(flow, id, scanned)) {
      node.step = Step::kUse;
      node.inputs = {view->node};
    } else {
      name_table_behind_prefix(flow, node, scanned);
    }
  }
  for (int id = 0; id < std::ssize(flow.nodes); ++id) {
    for (const auto* used : {&flow[id].inputs, &flow[id].subqueries, &flow[id].alternatives}) {
      for (const int input : *used) flow.nodes[input].consumers.push_back(id);
    }
  }
}

/// A driver may save the views of a SQL file, in a loop that does not show their names.
void add_actions_of_saved_views(Flow& flow, const Words& written) {
  for (View& view : flow.views) {
    if (view.is_model || flow.file(view.defined).type != FileType::kSql ||
        !written.contains(view.name) || flow[view.node].step == Step::kRead) {
      continue;
    }
    view.is_saved = true;
    flow.add({.step = Step::kAction,
              .span = view.defined,
              .inputs = {view.node},
              .name = view.name,
              .verb = "sql",
              .block = flow[view.node].block,
              .is_model = true});
  }
}

void drop_action(Flow& flow, int id) {
  flow.nodes[id].step = Step::kUse;
  std::erase(flow.nodes[flow[id].inputs.front()].consumers, id);
}

/// A model is run by one action at most: the driver's, if that is seen to write it, or its own.
void drop_spare_actions(Flow& flow, const Words& written) {
  for (const View& view : flow.views) {
    if (!view.is_model && !view.is_saved) continue;
    const bool is_written = written.contains(view.name);
    const bool is_used = flow[view.node].consumers.size() > 1;
    bool has_writer = false;
    for (const int end : flow.ends_fed_by(view.node)) {
      if (flow[end].step != Step::kAction || flow[end].is_model || flow[end].name != view.name ||
          flow[end].stack.empty()) {
        continue;
      }
      has_writer = is_written;
      if (!is_written && !written.empty()) drop_action(flow, end);
    }
    for (const int user : std::vector(flow[view.node].consumers)) {
      if (flow[user].is_model && (has_writer || (is_used && !is_written))) drop_action(flow, user);
    }
  }
}

std::string known_or_empty(std::string_view name) {
  return name.find(kUnknownPart) == std::string_view::npos ? lowercase(name) : "";
}

}  // namespace

int Flow::add(Node node) {
  nodes.push_back(std::move(node));
  return static_cast<int>(nodes.size()) - 1;
}

std::string_view Flow::text(const Span& span) const {
  return std::string_view(file(span).text).substr(span.begin, span.end - span.begin);
}

std::string_view Flow::text_before(const Span& span) const {
  return text({span.file, file(span).line_start(span.begin), span.begin});
}

std::string Flow::place(const Span& span) const {
  return fmt::format("{}:{}", file(span).name, file(span).line_at(span.begin));
}

std::vector<int> Flow::below(int node, bool with_subqueries) const {
  std::vector<int> found = {node};
  std::set<int> seen = {node};
  const auto visit = [&](const std::vector<int>& inputs) {
    for (const int input : inputs) {
      if (seen.insert(input).second) found.push_back(input);
    }
  };
  for (std::size_t next = 0; next < found.size();) {
    const Node& at = nodes[found[next++]];
    visit(at.inputs);
    if (with_subqueries) visit(at.subqueries);
  }
  return found;
}

std::vector<int> Flow::instances(int node) const {
  std::vector<int> same;
  for (int id = 0; id < std::ssize(nodes); ++id) {
    if (nodes[id].span == nodes[node].span && nodes[id].step == nodes[node].step)
      same.push_back(id);
  }
  return same;
}

int Flow::past_names(int node, bool in_sql) const {
  while (nodes[node].step == Step::kUse && (in_sql || nodes[node].block < 0) &&
         nodes[node].alternatives.empty()) {
    node = nodes[node].inputs.front();
  }
  return node;
}

bool Flow::reads_stream(int node) const {
  return std::ranges::any_of(below(node), [&](int id) { return nodes[id].is_stream; });
}

void Flow::add_imported(std::set<int>& importers) const {
  for (std::size_t known = 0; known < importers.size();) {
    known = importers.size();
    for (const auto& [importer, imported] : imports) {
      if (importers.contains(importer)) importers.insert(imported);
    }
  }
}

bool Flow::is_unseen_sql(int node) const {
  bool is_unseen = false;
  for (const int id : below(node)) {
    const Node& own = nodes[id];
    if (own.step == Step::kRead && !own.name.empty()) return false;
    is_unseen = is_unseen || (own.step == Step::kUnknown && own.verb == "sql") ||
                (own.step == Step::kRead && own.verb == "table");
  }
  return is_unseen;
}

std::set<int> Flow::ends_fed_by(int node) const {
  std::vector<int> pending = instances(node);
  std::set<int> seen;
  std::set<int> ends;
  while (!pending.empty()) {
    const int at = pending.back();
    pending.pop_back();
    if (!seen.insert(at).second) continue;
    if (nodes[at].step == Step::kAction || nodes[at].step == Step::kEscape) ends.insert(at);
    pending.insert(pending.end(), nodes[at].consumers.begin(), nodes[at].consumers.end());
  }
  return ends;
}

Flow read_flow(const Files& files, const Words& scanned, const Words& written) {
  Flow flow{&files};
  read_dataframe_code(flow);
  for (int file = 0; file < std::ssize(files.all); ++file) read_sql_file(flow, file);
  add_actions_of_saved_views(flow, written);
  link_views(flow, scanned);
  drop_spare_actions(flow, written);
  return flow;
}

std::string table_key(std::string_view name) {
  return known_or_empty(replace_all(name.substr(name.rfind('.') + 1), "`", ""));
}

std::string path_key(std::string_view path) {
  std::vector<std::string_view> parts = split(path, '/');
  while (!parts.empty() &&
         (parts.back().empty() || parts.back().find_first_of("=*") != std::string_view::npos)) {
    parts.pop_back();
  }
  return parts.empty() ? "" : known_or_empty(parts.back());
}

std::string model_name(const File& file) {
  const std::string stem = file.path.stem().string();
  const std::size_t end = stem.find_first_not_of("0123456789");
  return end > 0 && end < stem.size() - 1 && stem[end] == '_' ? stem.substr(end + 1) : stem;
}

void add_words(Words& words, std::string_view text) {
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = ++end) {
    while (end < text.size() && is_word_letter(text[end])) ++end;
    if (end > begin) words.insert(lowercase(text.substr(begin, end - begin)));
  }
}

Words words_in(std::string_view text) {
  Words words;
  add_words(words, text);
  return words;
}

}  // namespace afterglow::source
