#include "dump_tree.h"

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/plan/plan_info.h"
#include "brackets.h"
#include "names.h"
#include "raw_plan.h"

namespace afterglow::plan {
namespace {

constexpr std::size_t kLevelWidth = 3;

/// A line of a tree, split at its "+- " or ":- ".
struct Branch {
  std::size_t column = 0;  ///< Where the text starts.
  std::string_view text;
  bool connected = false;
  bool last = true;
};

Branch branch_of(std::string_view line) {
  std::size_t at = 0;
  while (at < line.size() && (line[at] == ' ' || line[at] == '\t' || line[at] == ':') &&
         !line.substr(at).starts_with(":- ")) {
    ++at;
  }
  const std::string_view rest = line.substr(at);
  if (!rest.starts_with("+- ") && !rest.starts_with(":- ")) return {at, trim(rest)};
  return {at + kLevelWidth, trim(rest.substr(kLevelWidth)), true, rest[0] == '+'};
}

/// Takes "*(3) ", "* ", Gluten's "^(3) " and the "!" of a missing input off the text.
TextNode node_of(std::string_view text) {
  TextNode node;
  node.generated = text.starts_with('*') || text.starts_with('^');
  if (node.generated) text.remove_prefix(1);
  if (node.generated && text.starts_with('(')) {
    if (const auto id = parse_integer(before(text.substr(1), ")"))) node.op.codegen_id = *id;
    text = after(text, ")");
  }
  text = trim(text);
  if (text.starts_with('!')) text.remove_prefix(1);
  node.op.text = text;
  node.op.name = bare_name(text);
  node.kind = kind_of(node.op);
  return node;
}

bool is_leaf(Kind kind) {
  return kind == Kind::kScan || kind == Kind::kCacheScan || kind == Kind::kLocalData ||
         kind == Kind::kReuse;
}

bool needs_input(const TextNode& node) {
  // From Spark 3.4 some write commands are leaves.
  return node.kind != Kind::kOther && node.kind != Kind::kWrite && !is_leaf(node.kind);
}

bool hangs_deep(const TextNode& node) {
  return is_subquery_name(node.op.name) || node.op.name.ends_with("InMemoryRelation");
}

bool is_known(const TextNode& node) {
  return node.kind != Kind::kOther || is_codegen_wrapper(node.op.name);
}

/// Spark's own test suites print a tree with two spaces a level and no connectors.
bool starts_indented_tree(const DumpLines& lines, std::size_t index) {
  const Branch root = branch_of(lines[index]);
  const Branch next = branch_of(lines[index + 1]);
  return !next.connected && next.column == root.column + 2 && is_known(node_of(root.text)) &&
         is_known(node_of(next.text));
}

TextTree read_indented_tree(const DumpLines& lines, std::size_t index) {
  TextTree tree;
  std::vector<std::pair<std::size_t, int>> path;
  for (tree.end = index; is_operator_line(lines[tree.end]); ++tree.end) {
    const Branch branch = branch_of(lines[tree.end]);
    while (!path.empty() && path.back().first >= branch.column) path.pop_back();
    if (path.empty() && !tree.nodes.empty()) break;
    if (path.size() > kMaxPlanDepth) refuse_depth();
    const auto id = static_cast<int>(tree.nodes.size());
    tree.nodes.push_back(node_of(branch.text));
    if (!path.empty()) {
      TextNode& parent = tree.nodes[path.back().second];
      (hangs_deep(tree.nodes[id]) ? parent.inner : parent.children).push_back(id);
    }
    path.emplace_back(branch.column, id);
  }
  return tree;
}

/// Columns alone do not give a line's parent: the sections of an adaptive subquery are printed at
/// the wrong depth. So this also tracks which operators can still take a child.
class TreeReader {
 public:
  explicit TreeReader(const DumpLines& lines) : lines_(lines) {}

  TextTree run(std::size_t index) {
    fragment_ = branch_of(lines_[index]).connected;
    push(branch_of(lines_[index]));
    tree_.end = index + 1;
    while (read_branch() || read_continuation()) {
    }
    read_scan_ending();
    const auto unfinished = [this](const Open& open) { return awaits_input(open); };
    tree_.cut |= std::any_of(open_.begin(), open_.end(), unfinished) ||
                 tree_.nodes.back().op.text.ends_with(" more characters");
    return std::move(tree_);
  }

 private:
  struct Open {
    int node = 0;
    std::size_t column = 0;
    bool promised = false;  ///< A ":- " said that another child follows.
    bool closed = false;    ///< Its last child has been seen.
  };

  struct Place {
    std::size_t level = 0;
    bool inner = false;
    bool aligned = true;
  };

  int push(const Branch& branch) {
    if (open_.size() > kMaxPlanDepth) refuse_depth();
    const auto id = static_cast<int>(tree_.nodes.size());
    tree_.nodes.push_back(node_of(branch.text));
    open_.push_back({id, branch.column});
    return id;
  }

  bool awaits_input(const Open& open) const {
    return !open.closed && (open.promised || needs_input(tree_.nodes[open.node]));
  }

  std::optional<Place> find_place(const Branch& branch) const {
    const bool hangs = hangs_deep(node_of(branch.text));
    std::optional<Place> nearest;
    for (std::size_t level = open_.size(); level-- > 0;) {
      const Open& open = open_[level];
      const TextNode& node = tree_.nodes[open.node];
      if (open.closed) continue;
      const bool shows_plan = node.op.name == "CommandResult" || node.op.name == "EmptyRelation" ||
                              node.kind == Kind::kOther || node.kind == Kind::kWrite;
      const bool may_hang = node.children.empty() && (hangs || shows_plan);
      if (may_hang && branch.column == open.column + 2 * kLevelWidth) return Place{level, true};
      // Spark 4 prints the logical plan that came out empty where a child would stand.
      if (may_hang && node.op.name == "EmptyRelation" &&
          branch.column == open.column + kLevelWidth) {
        return Place{level, true};
      }
      if (!hangs && !is_leaf(node.kind) && branch.column == open.column + kLevelWidth) {
        return Place{level, false};
      }
      // Nothing can stand between an operator and the input that it waits for.
      if (awaits_input(open)) return nearest ? nearest : Place{level, hangs, false};
      const bool fresh = level + 1 == open_.size() && (hangs || !is_leaf(node.kind));
      if (fresh) nearest = Place{level, hangs || node.op.name.ends_with("InMemoryRelation"), false};
    }
    return nearest;
  }

  /// The rest of a literal with a line break can start like a branch.
  bool is_branch(const Branch& branch) const {
    if (!branch.connected) return false;
    const std::size_t bracket = branch.text.find_first_of("([)]");
    if (bracket == kNowhere || contains("([", branch.text.substr(bracket, 1))) return true;
    const std::optional<Place> place = find_place(branch);
    return place && place->aligned;
  }

  bool read_branch() {
    const Branch branch = branch_of(lines_[tree_.end]);
    if (!is_branch(branch) || (fragment_ && branch.column <= open_.front().column)) return false;
    ++tree_.end;
    if (branch.text.starts_with("== ")) {
      read_section(branch.text);
    } else if (const std::optional<Place> place = find_place(branch)) {
      attach(branch, *place);
    } else {
      tree_.misaligned = tree_.cut = true;
    }
    return true;
  }

  void attach(const Branch& branch, Place place) {
    open_.resize(place.level + 1);
    // A paste often loses the indentation of its first line alone.
    const bool after_root = tree_.nodes.size() == 1;
    if (!place.aligned && after_root && branch.column >= kLevelWidth) {
      open_[0].column = branch.column - kLevelWidth;
    }
    tree_.misaligned |= !place.aligned && !after_root;
    Open& parent = open_.back();
    const int parent_id = parent.node;
    if (!place.inner) {
      parent.promised = !branch.last;
      parent.closed = branch.last;
    }
    const int id = push(branch);
    (place.inner ? tree_.nodes[parent_id].inner : tree_.nodes[parent_id].children).push_back(id);
  }

  /// "== Final Plan ==", "== Current Plan ==" or "== Initial Plan ==", and the root below it.
  void read_section(std::string_view heading) {
    const bool initial = contains(heading, "Initial");
    const auto owner = std::find_if(open_.rbegin(), open_.rend(), [&](const Open& open) {
      const TextNode& node = tree_.nodes[open.node];
      return node.op.name == "AdaptiveSparkPlan" && node.initial < 0 &&
             node.children.empty() != initial;
    });
    const std::size_t root = lines_.next_filled(tree_.end);
    if (owner == open_.rend() || !is_operator_line(lines_[root])) {
      tree_.cut |= !initial;
      return;
    }
    open_.erase(owner.base(), open_.end());
    open_.back().closed = true;
    const int adaptive = open_.back().node;
    const int id = push(branch_of(lines_[root]));
    if (initial) {
      tree_.nodes[adaptive].initial = id;
    } else {
      tree_.nodes[adaptive].children.push_back(id);
      tree_.nodes[adaptive].is_final = contains(heading, "Final");
    }
    tree_.end = root + 1;
  }

  /// Literals and table descriptions can hold line breaks. Lines without a connector belong to the
  /// operator above if the tree goes on, in the right place, after them.
  bool read_continuation() {
    constexpr std::size_t kLongestGap = 200;
    for (std::size_t at = tree_.end; at < lines_.size() && at < tree_.end + kLongestGap; ++at) {
      if (heading_of(lines_[at]) != Heading::kNone || lines_[at].starts_with("```")) return false;
      // The details of a formatted plan have begun. Spark 3.5 prints a cached plan among them.
      if (lines_[at].starts_with("(1) ") && trim(lines_[at - 1]).empty()) return false;
      const Branch branch = branch_of(lines_[at]);
      if (!is_branch(branch)) continue;
      const bool new_root = at > tree_.end && is_known(node_of(trim(lines_[at - 1])));
      const std::optional<Place> place = find_place(branch);
      const bool fits = branch.text.starts_with("== ") || (place && place->aligned);
      if (new_root || !fits || at == tree_.end) return false;
      extend_to(at);
      return true;
    }
    return false;
  }

  /// The last line of a tree has no connector after it, but a file scan always ends in its schema.
  void read_scan_ending() {
    constexpr std::size_t kLongestGap = 20;
    const std::string& text = tree_.nodes.back().op.text;
    if (!text.starts_with("FileScan ") || !contains(text, "Batched") ||
        contains(text, "ReadSchema: ")) {
      return;
    }
    for (std::size_t at = tree_.end; at < tree_.end + kLongestGap; ++at) {
      if (trim(lines_[at]).empty()) break;
      if (contains(lines_[at], "ReadSchema: ")) return extend_to(at + 1);
    }
  }

  void extend_to(std::size_t end) {
    for (; tree_.end < end; ++tree_.end) {
      const std::string_view more = trim(lines_[tree_.end]);
      if (!more.empty()) tree_.nodes.back().op.text.append(" ").append(more);
    }
  }

  const DumpLines& lines_;
  TextTree tree_;
  bool fragment_ = false;   ///< Its root has a parent that is not there.
  std::vector<Open> open_;  ///< The path from the root to the latest line.
};

}  // namespace

bool is_operator_line(std::string_view line) {
  const Branch branch = branch_of(line);
  if (branch.connected) return false;
  const std::string text = node_of(branch.text).op.text;
  const std::string_view word = first_word(text);
  return word.size() > 2 && is_upper(word[0]) &&
         (word.size() == text.size() || contains(" [(", text.substr(word.size(), 1)));
}

bool starts_fragment(std::string_view line) {
  const Branch branch = branch_of(line);
  return branch.connected && is_operator_line(branch.text);
}

bool starts_tree(const DumpLines& lines, std::size_t index) {
  return is_operator_line(lines[index]) &&
         (branch_of(lines[lines.next_filled(index + 1)]).connected ||
          starts_indented_tree(lines, index));
}

TextTree read_tree(const DumpLines& lines, std::size_t index) {
  return starts_indented_tree(lines, index) ? read_indented_tree(lines, index)
                                            : TreeReader(lines).run(index);
}

}  // namespace afterglow::plan
