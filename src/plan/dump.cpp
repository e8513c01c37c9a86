#include "afterglow/plan/dump.h"

#include <algorithm>

#include "afterglow/base/error.h"
#include "afterglow/base/secrets.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "brackets.h"
#include "dump_damage.h"
#include "dump_estimates.h"
#include "dump_plan.h"

namespace afterglow::plan {
namespace {

/// Logical plans have Project, Filter and Sort too; without a heading, one of these must be there.
bool is_physical(const TextTree& tree) {
  std::vector<int> pending = {0};
  while (!pending.empty()) {
    const TextNode& node = tree.nodes[pending.back()];
    pending.pop_back();
    const Kind kind = node.kind;
    if (node.generated || kind == Kind::kScan || kind == Kind::kCacheScan || kind == Kind::kJoin ||
        kind == Kind::kShuffle || kind == Kind::kAggregate || kind == Kind::kWrapper ||
        node.op.name.ends_with("Scan")) {
      return true;
    }
    pending.insert(pending.end(), node.children.begin(), node.children.end());
  }
  return false;
}

bool reports_error(std::string_view line) {
  return contains(line, "Exception:") || line.starts_with("Error occurred during query planning") ||
         line.starts_with("Error in query");
}

class DumpReader {
 public:
  explicit DumpReader(std::string text) : lines_(std::move(text)) {}

  Dump run() {
    while (at_ < lines_.size()) read_next();
    finish_logical();
    finish_subtrees();
    if (dump_.executions.empty() && !saw_logical_) read_fragments();
    if (dump_.executions.empty()) read_lone_scan();
    if (dump_.executions.empty()) throw Error("no physical plan: {}", why_no_plan());
    note_gaps();
    return std::move(dump_);
  }

 private:
  void read_next() {
    const std::string_view line = lines_[at_];
    const Heading heading = heading_of(line);
    if (heading != Heading::kNone && heading != Heading::kSubtree) finish_subtrees();
    if (contains(line, " WholeStageCodegen subtrees")) finish_subtrees();
    if (error_.empty() && reports_error(trim(line))) note_error();
    if (heading == Heading::kPhysical) return read_physical();
    if (heading == Heading::kSubtree) return read_subtree();
    if (heading == Heading::kLogical) {
      if (contains(line, "Parsed")) finish_logical();
      if (!logical_) logical_ = at_;
      if (contains(line, "Optimized")) optimized_ = at_ + 1;
    } else if (heading == Heading::kExtended) {
      // An engine's notes repeat the tree.
      while (at_ + 1 < lines_.size() && heading_of(lines_[at_ + 1]) == Heading::kNone) ++at_;
    } else if (!logical_ && starts_tree(lines_, at_)) {
      TextTree tree = read_tree(lines_, at_);
      if (is_physical(tree)) return add(tree, at_);
      saw_logical_ = true;
      at_ = tree.end - 1;
    }
    ++at_;
  }

  void note_error() {
    const std::string_view line = trim(lines_[at_]);
    error_ = line.ends_with(':') ? trim(lines_[lines_.next_filled(at_ + 1)]) : line;
  }

  void read_physical() {
    const std::size_t heading = at_++;
    const std::size_t root = lines_.next_filled(at_);
    if (!is_operator_line(lines_[root]) || reports_error(lines_[root])) {
      if (reports_error(lines_[root])) error_ = trim(lines_[root]);
      if (!logical_) logical_ = heading;
      return finish_logical();
    }
    logical_.reset();
    error_ = {};
    add(read_tree(lines_, root), root);
    read_labels(heading, dump_.executions.back());
    if (optimized_) add_estimates(lines_, *optimized_, heading, dump_.executions.back().plan);
    optimized_.reset();
  }

  /// A logical plan or a heading that no physical plan followed.
  void finish_logical() {
    if (!logical_) return;
    warn(*logical_, error_.empty() ? "has no physical plan"
                                   : fmt::format("has an error in place of its physical plan: {}",
                                                 quoted_error()));
    dump_.complete = false;
    saw_logical_ = true;
    logical_.reset();
    optimized_.reset();
  }

  void read_subtree() {
    const std::size_t root = lines_.next_filled(++at_);
    if (!is_operator_line(lines_[root])) return;
    subtrees_.emplace_back(read_tree(lines_, root), root);
    at_ = subtrees_.back().first.end;
  }

  /// EXPLAIN CODEGEN prints each stage with all that is below it, so the largest is the plan.
  void finish_subtrees() {
    if (subtrees_.empty()) return;
    const auto largest = std::max_element(
        subtrees_.begin(), subtrees_.end(),
        [](const auto& a, const auto& b) { return a.first.nodes.size() < b.first.nodes.size(); });
    std::vector<std::string_view> texts;
    for (const TextNode& node : largest->first.nodes) texts.emplace_back(node.op.text);
    std::sort(texts.begin(), texts.end());
    for (const auto& subtree : subtrees_) {
      const std::string_view top = subtree.first.nodes[0].op.text;
      dump_.complete &= std::binary_search(texts.begin(), texts.end(), top);
    }
    warn(largest->second,
         "is from EXPLAIN CODEGEN, which leaves out the operators above its generated code");
    const std::size_t resume = at_;
    add(largest->first, largest->second);
    at_ = resume;
    subtrees_.clear();
  }

  /// "-- action: count in report" and "-- line: filter at etl.py:12", above a plan's heading.
  void read_labels(std::size_t heading, model::Execution& execution) const {
    std::size_t at = heading;
    while (at > 0 && lines_[at - 1].starts_with("-- ")) --at;
    for (; at < heading; ++at) {
      if (lines_[at].starts_with("-- action: "))
        execution.description = trim(after(lines_[at], ": "));
      if (lines_[at].starts_with("-- line: "))
        execution.details.append(trim(after(lines_[at], ": "))).append("\n");
    }
  }

  /// People paste the part of a plan that they wonder about.
  void read_fragments() {
    for (at_ = 0; at_ < lines_.size();) {
      const std::size_t line = at_++;
      if (!starts_fragment(lines_[line])) continue;
      const TextTree tree = read_tree(lines_, line);
      at_ = tree.end;
      if (!is_physical(tree)) continue;
      warn(line, "is only part of a plan: the operators above it are missing");
      dump_.complete = false;
      add(tree, line);
    }
  }

  void note_gaps() {
    for (std::size_t at = 0; at < lines_.size(); ++at) {
      if (!marks_a_gap(lines_[at])) continue;
      warn(at,
           "is incomplete, because the notebook truncated its output; write the plan to a file "
           "instead");
      dump_.complete = false;
      return;
    }
  }

  void read_lone_scan() {
    for (std::size_t at = 0; at < lines_.size() && !saw_logical_; ++at) {
      if (!contains(lines_[at], "Scan") || !contains(lines_[at], "#") ||
          !is_operator_line(lines_[at])) {
        continue;
      }
      const TextTree tree = read_tree(lines_, at);
      if (tree.nodes[0].kind == Kind::kScan) return add(tree, at);
    }
  }

  void add(const TextTree& tree, std::size_t line) {
    std::optional<Details> details;
    if (is_formatted(tree)) details = read_details(lines_, tree);
    at_ = details ? details->end : tree.end;
    const Details* described = details ? &*details : nullptr;
    PrintedPlan latest = to_plan(tree, described, PlanVersion::kLatest);
    model::Execution& execution = dump_.executions.emplace_back();
    execution.id = execution.root_id = std::ssize(dump_.executions) - 1;
    execution.plan = std::move(latest.plan);
    const auto changed = [](const TextNode& node) { return node.initial >= 0; };
    if (execution.plan.adaptive && std::any_of(tree.nodes.begin(), tree.nodes.end(), changed)) {
      execution.initial_plan = to_plan(tree, described, PlanVersion::kInitial).plan;
    }
    if (tree.misaligned) {
      warn(line, "has lost its indentation, so its tree was rebuilt from the +- and :- marks");
    }
    if (tree.cut) warn(line, "is cut short: operators are missing");
    if (latest.undescribed > 0) {
      warn(line, fmt::format("is cut short: the details of {} are missing",
                             format_count(latest.undescribed, "operator")));
    }
    const std::optional<std::size_t> cut = lines_.find_cut(line, at_);
    if (cut)
      warn(line, fmt::format("is cut short: the end of line {} is missing", lines_.number(*cut)));
    if (tree.cut || latest.undescribed > 0 || cut) dump_.complete = false;
  }

  void warn(std::size_t line, std::string_view problem) {
    constexpr std::size_t kMostWarnings = 20;
    if (dump_.warnings.size() < kMostWarnings) {
      dump_.warnings.push_back(
          fmt::format("the query at line {} {}", lines_.number(line), problem));
    } else if (dump_.warnings.size() == kMostWarnings) {
      dump_.warnings.emplace_back("there are more warnings about the plans, which are not shown");
    }
  }

  std::string quoted_error() const {
    return fmt::format("\"{}\"", shorten(mask_secrets(std::string(error_)), 300));
  }

  std::string why_no_plan() const {
    if (!error_.empty()) return "Spark printed an error instead: " + quoted_error();
    for (std::size_t at = 0; at < lines_.size(); ++at) {
      if (contains(lines_[at], "Found 0 WholeStageCodegen")) {
        return "EXPLAIN CODEGEN prints no plan for an adaptive query that has not run; use EXPLAIN "
               "FORMATTED";
      }
      if (contains(lines_[at], "|== ") && contains(lines_[at], "...")) {
        return "show() truncated the plan; use show(truncate=False) or explain()";
      }
    }
    return saw_logical_ ? "the text stops before the line == Physical Plan =="
                        : "this is neither a Spark event log nor the output of EXPLAIN";
  }

  DumpLines lines_;
  std::size_t at_ = 0;
  Dump dump_;
  std::optional<std::size_t> logical_;    ///< Where the logical plans that are being read start.
  std::optional<std::size_t> optimized_;  ///< Where the optimized one starts.
  bool saw_logical_ = false;
  std::string_view error_;  ///< The first error since the last plan.
  std::vector<std::pair<TextTree, std::size_t>> subtrees_;
};

}  // namespace

Dump parse_dump(std::string_view text, const std::string& name) {
  if (text.size() > kMaxDumpBytes) {
    throw Error("{}: the file is too large: EXPLAIN output may be at most {}", name,
                format_bytes(kMaxDumpBytes));
  }
  try {
    return DumpReader(std::string(text)).run();
  } catch (const Error& error) {
    throw Error("{}: {}", name, error.what());
  }
}

}  // namespace afterglow::plan
