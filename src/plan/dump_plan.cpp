#include "dump_plan.h"

#include <fmt/format.h>

#include <unordered_map>
#include <unordered_set>

#include "afterglow/base/text.h"
#include "afterglow/plan/plan_info.h"
#include "brackets.h"
#include "names.h"
#include "raw_plan.h"

namespace afterglow::plan {
namespace {

/// "[plan_id=7]" or "[id=#7]" in an exchange and in its reuse; the test suites' "#7" at the end.
std::string printed_identity(std::string_view name, std::string_view text) {
  const bool subquery = is_subquery_name(name);
  if (std::string named = subquery ? subquery_identity(text) : ""; !named.empty()) return named;
  for (const std::string_view mark : {"[plan_id=", "[id=#", " #"}) {
    const std::size_t at = text.rfind(mark);
    if (at == kNowhere) continue;
    if (const auto id = parse_integer(before(text.substr(at + mark.size()), "]"))) {
      return fmt::format("{} {}", subquery ? "subquery" : "exchange", *id);
    }
  }
  return {};
}

class RawPlanBuilder {
 public:
  RawPlanBuilder(const Details* details, PlanVersion version)
      : details_(details), version_(version) {}

  PrintedPlan run(const TextTree& tree) {
    if (details_ != nullptr) index_exchanges(tree);
    const int root = add(tree, 0, 0);
    return {assemble(raw_, root), undescribed_};
  }

 private:
  struct Printed {
    const TextTree* tree = nullptr;
    int node = 0;
  };

  void index_exchanges(const TextTree& main) {
    const auto index = [this](const TextTree& tree) {
      for (int node = 0; node < std::ssize(tree.nodes); ++node) {
        if (!can_be_reused(tree.nodes[node].op.name)) continue;
        if (const auto number = operator_number(tree.nodes[node].op.text)) {
          exchanges_.emplace(*number, Printed{&tree, node});
        }
      }
    };
    index(main);
    for (const auto& hosted : details_->subqueries) {
      if (hosted.second.tree) index(*hosted.second.tree);
    }
    for (const TextTree& tree : details_->dropped_exchanges) index(tree);
  }

  int new_node() {
    raw_.emplace_back();
    return static_cast<int>(raw_.size()) - 1;
  }

  int add(const TextTree& tree, int position, int depth) {
    if (depth > kMaxPlanDepth) refuse_depth();
    const TextNode& node = tree.nodes[position];
    if (is_codegen_wrapper(node.op.name) && node.children.size() == 1) {
      return add(tree, node.children[0], depth + 1);
    }
    if (const auto known = added_.find(&node); known != added_.end()) return known->second;
    const int index = added_[&node] = new_node();
    if (details_ != nullptr) {
      describe_formatted(index, node, depth);
    } else {
      describe_simple(raw_[index], node);
    }
    const bool initial = version_ == PlanVersion::kInitial && node.initial >= 0;
    for (const int child : initial ? std::vector<int>{node.initial} : node.children) {
      const int input = add(tree, child, depth + 1);
      raw_[index].inputs.push_back(input);
    }
    for (const int inner : node.inner) add_inner(tree, inner, index, depth + 1);
    if (details_ != nullptr) add_hosted(node, index, depth + 1);
    return index;
  }

  /// Logs have no InMemoryRelation, and none of the logical plans that commands show.
  void add_inner(const TextTree& tree, int position, int host, int depth) {
    const TextNode& node = tree.nodes[position];
    if (node.op.name.ends_with("InMemoryRelation")) {
      const std::vector<int>& cached = node.inner.empty() ? node.children : node.inner;
      if (cached.empty()) return;
      position = cached[0];
    } else if (!is_subquery_name(node.op.name) &&
               (host != 0 || raw_[host].op.name != "CommandResult")) {
      return;
    }
    const int subquery = add(tree, position, depth);
    raw_[host].subqueries.push_back(subquery);
  }

  static void describe_simple(RawNode& raw, const TextNode& node) {
    raw.op = node.op;
    if (node.kind == Kind::kReuse) {
      raw.stands_for = printed_identity(node.op.name, node.op.text);
    } else if (can_be_reused(node.op.name)) {
      raw.identity = printed_identity(node.op.name, node.op.text);
    }
  }

  const Block* block_of(const TextNode& node) const {
    const auto block = details_->blocks.find(operator_number(node.op.text).value_or(-1));
    return block == details_->blocks.end() ? nullptr : &block->second;
  }

  void describe_formatted(int index, const TextNode& node, int depth) {
    const std::optional<std::int64_t> number = operator_number(node.op.text);
    const Block* block = block_of(node);
    if (number && block == nullptr) ++undescribed_;
    raw_[index].op = describe_operator(node, block);
    if (number && can_be_reused(node.op.name)) raw_[index].identity = std::to_string(*number);
    if (block == nullptr || !block->reuses) return;
    const auto original = exchanges_.find(*block->reuses);
    if (original == exchanges_.end()) return;
    const int copy = add(*original->second.tree, original->second.node, depth + 1);
    raw_[index].stands_for = std::to_string(original->first);
    raw_[index].copy = copy;
    raw_[index].op.text += ", " + raw_[copy].op.text;
  }

  void add_hosted(const TextNode& node, int host, int depth) {
    const auto [first, last] =
        details_->subqueries.equal_range(operator_number(node.op.text).value_or(-1));
    if (first == last) return;
    // A cached plan is printed at each read of it, with the same numbers.
    if (!hosts_.insert(first->first).second) return;
    for (auto hosted = first; hosted != last; ++hosted) {
      const int subquery = add_subquery(hosted->second, host, depth);
      raw_[host].subqueries.push_back(subquery);
    }
  }

  /// A formatted plan does not print the operator at the top of a subquery.
  int add_subquery(const HostedSubquery& hosted, int host, int depth) {
    const int index = new_node();
    const std::string_view expression = hosted.expression;
    const bool pruning = contains(expression, "dynamicpruning#");
    std::string identity = subquery_identity(expression);
    std::string name = "ReusedSubquery";
    if (hosted.tree) {
      const int root = add(*hosted.tree, 0, depth + 1);
      name = pruning ? pruning_name(root, host) : "Subquery";
      raw_[index].inputs = {root};
      const auto number = operator_number(hosted.tree->nodes[0].op.text).value_or(-1);
      raw_[index].identity = identity.empty() ? fmt::format("root {}", number) : identity;
    } else {
      raw_[index].stands_for = std::move(identity);
    }
    raw_[index].op.text =
        pruning ? fmt::format("{} dynamicpruning#{}", name, after(expression, "dynamicpruning#"))
                : std::string(expression);
    raw_[index].op.name = std::move(name);
    return index;
  }

  std::string pruning_name(int root, int host) const {
    const RawNode* top = &raw_[root];
    const bool adaptive = top->op.name == "AdaptiveSparkPlan";
    if (adaptive && !top->inputs.empty()) top = &raw_[top->inputs[0]];
    const std::string& name = top->op.name;
    if (!name.ends_with("Exchange") && !name.ends_with("QueryStage")) {
      return adaptive ? "SubqueryAdaptiveBroadcast" : "Subquery";
    }
    const bool gpu = engine_of(raw_[host].op) == Engine::kRapids;
    return gpu ? "GpuSubqueryBroadcast" : "SubqueryBroadcast";
  }

  const Details* details_;
  PlanVersion version_;
  RawPlan raw_;
  std::unordered_map<const TextNode*, int> added_;
  std::unordered_map<std::int64_t, Printed> exchanges_;
  std::unordered_set<std::int64_t> hosts_;
  std::size_t undescribed_ = 0;
};

}  // namespace

PrintedPlan to_plan(const TextTree& tree, const Details* details, PlanVersion version) {
  return RawPlanBuilder(details, version).run(tree);
}

}  // namespace afterglow::plan
