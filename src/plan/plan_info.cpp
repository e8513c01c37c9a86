#include "afterglow/plan/plan_info.h"

#include <algorithm>
#include <unordered_map>

#include "afterglow/base/text.h"
#include "afterglow/plan/expression.h"
#include "afterglow/plan/operators.h"
#include "brackets.h"
#include "names.h"
#include "raw_plan.h"

namespace afterglow::plan {
namespace {

/// Copies of a subtree share their accumulators.
std::string accumulator_identity(const PlanInfo& info) {
  const PlanInfo* at = &info;
  while (at->metrics.empty() && !at->children.empty()) at = at->children.data();
  if (at->metrics.empty()) return info.simple_string;
  const auto by_id = [](const model::Metric& a, const model::Metric& b) {
    return a.accumulator_id < b.accumulator_id;
  };
  const auto first = std::min_element(at->metrics.begin(), at->metrics.end(), by_id);
  return std::to_string(first->accumulator_id) + info.node_name;
}

std::optional<int> codegen_number(std::string_view node_name) {
  const auto number = parse_integer(before(after(node_name, "("), ")"));
  return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

/// To the wording of Spark 3 and later.
void normalise_name(model::Metric& metric) {
  model::Interned& name = metric.name;
  if (name.ends_with(')')) {
    for (const std::string_view suffix :
         {" total (min, med, max)", " (min, med, max)", " (bytes)", " (ms)"}) {
      // Iceberg has a "total data file size (bytes)" to this day.
      if (name.ends_with(suffix) && !name.starts_with("total ")) name.remove_suffix(suffix.size());
    }
  }
  if (name == "number of files") name = "number of files read";
  if (name == "bytes of written output") name = "written output";
  if (name == "aggregate time") name = "time in aggregation build";
}

std::size_t count_nodes(const PlanInfo& info, int depth) {
  if (depth > kMaxPlanDepth) refuse_depth();
  std::size_t count = 1;
  for (const PlanInfo& child : info.children) count += count_nodes(child, depth + 1);
  return count;
}

class InfoReader {
 public:
  model::Plan run(PlanInfo& info) {
    raw_.reserve(count_nodes(info, 0));
    return assemble(raw_, read(info, std::nullopt, 0));
  }

 private:
  int read(PlanInfo& info, std::optional<int> codegen_id, int depth) {
    if (depth > kMaxPlanDepth) refuse_depth();
    if (is_codegen_wrapper(info.node_name) && info.children.size() == 1) {
      return read_wrapper(info, depth);
    }
    const auto index = static_cast<int>(raw_.size());
    raw_.push_back(to_node(info, codegen_id));
    const Kind kind = kind_of(raw_[index].op);
    if (raw_[index].op.text == "AdaptiveSparkPlan isFinalPlan=false" && depth <= 1) {
      provisional_ = true;
    }
    for (PlanInfo& child : info.children) {
      if (kind == Kind::kReuse) {
        read_copy(index, child, depth);
        continue;
      }
      const bool hangs = kind == Kind::kScan || kind == Kind::kCacheScan ||
                         is_subquery_name(first_word(child.node_name));
      const int below = read(child, hangs ? std::nullopt : codegen_id, depth + 1);
      (hangs ? raw_[index].subqueries : raw_[index].inputs).push_back(below);
    }
    return index;
  }

  int read_wrapper(PlanInfo& info, int depth) {
    const int index = read(info.children[0], codegen_number(info.node_name), depth + 1);
    if (!info.metrics.empty() && info.node_name != "InputAdapter") {
      normalise_name(info.metrics[0]);
      raw_[index].op.codegen_duration = info.metrics[0];
    }
    return index;
  }

  void read_copy(int reuse, PlanInfo& original, int depth) {
    std::string identity = identity_of(original);
    const int copy = read(original, std::nullopt, depth + 1);
    raw_[copy].identity = identity;
    raw_[reuse].stands_for = std::move(identity);
    raw_[reuse].copy = copy;
  }

  /// Until a plan is final, a subquery is planned anew at each mention, though it will run once.
  std::string identity_of(const PlanInfo& info) const {
    if (provisional_ && is_subquery_name(info.node_name)) {
      if (std::string name = subquery_identity(info.simple_string); !name.empty()) return name;
    }
    return accumulator_identity(info);
  }

  RawNode to_node(PlanInfo& info, std::optional<int> codegen_id) const {
    RawNode node;
    model::Operator& op = node.op;
    op.name = bare_name(info.node_name);
    if (can_be_reused(op.name)) node.identity = identity_of(info);
    op.text = std::move(info.simple_string.empty() ? info.node_name : info.simple_string);
    if (op.text.starts_with('!')) op.text.erase(0, 1);
    std::replace(op.text.begin(), op.text.end(), '\n', ' ');
    op.fields = std::move(info.metadata);
    op.metrics = std::move(info.metrics);
    for (model::Metric& metric : op.metrics) normalise_name(metric);
    op.codegen_id = codegen_id;
    return node;
  }

  RawPlan raw_;
  bool provisional_ = false;
};

/// A scan's name and output, which stay the same from one version of a plan to the next.
std::string_view scan_head(const model::Operator& op) { return before(op.text, "] "); }

void restore_fields(model::Operator& scan, const model::Operator& earlier) {
  for (const auto& field : earlier.fields) {
    const auto own = std::find_if(scan.fields.begin(), scan.fields.end(),
                                  [&](const auto& other) { return other.first == field.first; });
    if (own == scan.fields.end()) {
      scan.fields.push_back(field);
    } else if (is_truncated(own->second) && field.second.size() > own->second.size()) {
      own->second = field.second;
    }
  }
}

}  // namespace

model::Plan to_plan(PlanInfo info) {
  if (info.node_name.empty() && info.simple_string.empty()) return {};
  return InfoReader().run(info);
}

void restore_scan_details(model::Plan& final_plan, const model::Plan& earlier) {
  std::unordered_map<std::string_view, const model::Operator*> scans;
  for (const model::Operator& op : earlier.operators) {
    if (!op.fields.empty() && kind_of(op) == Kind::kScan) scans.emplace(scan_head(op), &op);
  }
  if (scans.empty()) return;
  for (model::Operator& op : final_plan.operators) {
    if (!contains(op.name, "Scan")) continue;
    if (const auto known = scans.find(scan_head(op)); known != scans.end()) {
      restore_fields(op, *known->second);
    }
  }
}

}  // namespace afterglow::plan
