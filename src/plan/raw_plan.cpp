#include "raw_plan.h"

#include <algorithm>
#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "afterglow/base/error.h"
#include "afterglow/base/text.h"
#include "afterglow/plan/expression.h"
#include "afterglow/plan/operators.h"
#include "afterglow/plan/plan_info.h"
#include "brackets.h"
#include "names.h"

namespace afterglow::plan {
namespace {

using model::Operator;
using model::Plan;

class Assembler {
 public:
  explicit Assembler(RawPlan& raw_plan)
      : raw_(raw_plan), placed_(raw_plan.size(), -1), surveyed_(raw_plan.size()) {}

  Plan run(int root) {
    survey(root, 0);
    plan_.operators.reserve(std::count(surveyed_.begin(), surveyed_.end(), true));
    place(root, -1, 0);
    for (const auto& [id, identity] : reuses_) {
      const auto original = originals_.find(identity);
      if (original != originals_.end()) plan_.operators[id].reuses = original->second;
    }
    return std::move(plan_);
  }

 private:
  /// Notes which originals the subtree holds, and which cached plans are alike.
  void survey(int index, int depth) {
    if (depth > kMaxPlanDepth) refuse_depth();
    if (surveyed_[index]) return;
    surveyed_[index] = true;
    const RawNode& node = raw_[index];
    if (!node.identity.empty()) present_.insert(node.identity);
    for (const int input : node.inputs) survey(input, depth + 1);
    for (const int subquery : node.subqueries) survey(subquery, depth + 1);
    if (!node.subqueries.empty() && core_name(node.op.name) == "InMemoryTableScan" &&
        !is_subquery_name(raw_[node.subqueries[0]].op.name)) {
      cached_[index] = fmt::format("cached {}", digest(node.subqueries[0], 0));
    }
  }

  /// A cached plan is printed alike, expression ids and all, wherever it is read.
  std::size_t digest(int index, int depth) {
    if (depth > kMaxPlanDepth) refuse_depth();
    if (const auto known = digests_.find(index); known != digests_.end()) return known->second;
    const RawNode& node = raw_[index];
    std::size_t value = digests_[index] = std::hash<std::string>{}(node.op.text);
    for (const int input : node.inputs) value = value * 31 + digest(input, depth + 1);
    if (core_name(node.op.name) == "InMemoryTableScan" && !node.subqueries.empty()) {
      value = value * 37 + digest(node.subqueries[0], depth + 1);
    }
    return digests_[index] = value;
  }

  int add(Operator op, int parent) {
    op.id = static_cast<int>(plan_.operators.size());
    op.parent = parent;
    plan_.operators.push_back(std::move(op));
    return plan_.operators.back().id;
  }

  /// A subtree that is printed in full a second time becomes a reuse of the first.
  int add_reuse_of(int original, int parent) {
    const Operator& first = plan_.operators[original];
    Operator op;
    op.name = is_subquery_name(first.name) ? "ReusedSubquery" : "ReusedExchange";
    op.text = fmt::format("{} {}", op.name, first.text);
    op.reuses = original;
    return add(std::move(op), parent);
  }

  int place(int index, int parent, int depth) {
    if (depth > kMaxPlanDepth) refuse_depth();
    if (placed_[index] >= 0) return add_reuse_of(placed_[index], parent);
    RawNode& node = raw_[index];
    if (!node.identity.empty()) {
      const auto [first, is_new] = originals_.emplace(node.identity, plan_.operators.size());
      if (!is_new) return add_reuse_of(first->second, parent);
    }
    const int id = placed_[index] = add(std::move(node.op), parent);
    if (!node.stands_for.empty()) place_reuse(node, id, depth);
    for (const int input : node.inputs) {
      const int child = place(input, id, depth + 1);
      plan_.operators[id].children.push_back(child);
    }
    for (std::size_t i = reads_known_cache(index, id) ? 1 : 0; i < node.subqueries.size(); ++i) {
      const int subquery = place(node.subqueries[i], id, depth + 1);
      plan_.operators[id].subqueries.push_back(subquery);
    }
    return id;
  }

  /// Adaptive execution can drop an original and keep its reuse; the first such gets the copy.
  void place_reuse(RawNode& node, int id, int depth) {
    if (node.copy >= 0 && !present_.contains(node.stands_for)) {
      survey(node.copy, depth + 1);
      node.inputs = {node.copy};
    } else {
      reuses_.emplace_back(id, node.stands_for);
    }
  }

  bool reads_known_cache(int index, int id) {
    const auto cached = cached_.find(index);
    if (cached == cached_.end()) return false;
    const auto [first, is_new] = originals_.emplace(cached->second, plan_.operators.size());
    if (!is_new) plan_.operators[id].reuses = first->second;
    return !is_new;
  }

  RawPlan& raw_;
  Plan plan_;
  std::vector<int> placed_;
  std::vector<bool> surveyed_;
  std::unordered_set<std::string> present_;
  std::unordered_map<std::string, int> originals_;
  std::unordered_map<int, std::string> cached_;
  std::unordered_map<int, std::size_t> digests_;
  std::vector<std::pair<int, std::string>> reuses_;
};

bool mentions_column(const Plan& plan, const Operator& exchange, const std::string& column) {
  constexpr int kLevels = 4;
  const Operator* at = &exchange;
  for (int level = 0; level < kLevels && !at->children.empty(); ++level) {
    at = &plan.operators[at->children[0]];
    if (contains(at->text, column + "#")) return true;
  }
  return false;
}

/// Spark 2 prints no plan ids: there a reuse repeats its original's text and column names.
void match_reuses_by_text(Plan& plan) {
  constexpr std::size_t kMostCandidates = 64;
  const auto unmatched = [](const Operator& op) {
    return op.name == "ReusedExchange" && !op.reuses && op.children.empty();
  };
  if (std::none_of(plan.operators.begin(), plan.operators.end(), unmatched)) return;
  std::unordered_map<std::string_view, std::vector<int>> exchanges;
  for (const Operator& op : plan.operators) {
    if (kind_of(op) != Kind::kShuffle && kind_of(op) != Kind::kBroadcast) continue;
    if (std::vector<int>& alike = exchanges[op.text]; alike.size() < kMostCandidates) {
      alike.push_back(op.id);
    }
  }
  for (Operator& op : plan.operators) {
    if (!unmatched(op)) continue;
    const std::vector<Attribute> columns = attributes(before(op.text, "], "));
    const std::vector<int>& alike = exchanges[after(op.text, "], ")];
    const auto original = std::find_if(alike.begin(), alike.end(), [&](int id) {
      return alike.size() == 1 ||
             (!columns.empty() && mentions_column(plan, plan.operators[id], columns[0].name));
    });
    if (original != alike.end()) op.reuses = *original;
  }
}

/// A dump can be made up so that a reuse leads back to itself; walks of the tree must end.
void break_cycles(Plan& plan) {
  enum class State : char { kNew, kOpen, kDone };
  std::vector<State> states(plan.operators.size(), State::kNew);
  std::vector<std::pair<int, std::size_t>> path = {{0, 0}};
  while (!path.empty()) {
    Operator& op = plan.operators[path.back().first];
    const std::size_t link = path.back().second++;
    const std::size_t inputs = op.children.size();
    const std::size_t below = inputs + op.subqueries.size();
    states[op.id] = State::kOpen;
    if (link > below || (link == below && !op.reuses)) {
      states[op.id] = State::kDone;
      path.pop_back();
      continue;
    }
    const int next = link < inputs  ? op.children[link]
                     : link < below ? op.subqueries[link - inputs]
                                    : op.reuses.value_or(0);
    if (states[next] == State::kNew) path.emplace_back(next, 0);
    if (states[next] != State::kOpen) continue;
    // The cycle holds a reuse: undo the latest on the path.
    for (auto step = path.rbegin(); step != path.rend(); ++step) {
      Operator& user = plan.operators[step->first];
      if (user.reuses && step->second > user.children.size() + user.subqueries.size()) {
        user.reuses.reset();
        break;
      }
    }
  }
}

/// Photon prints a shuffle's origin on the stage above it.
void copy_photon_origins(Plan& plan) {
  for (const Operator& op : plan.operators) {
    if (op.name != "PhotonShuffleMapStage" || op.children.size() != 1) continue;
    const std::string_view origin = first_word(arguments_of(op));
    if (!origin.empty()) plan.operators[op.children[0]].fields.emplace_back("Origin", origin);
  }
}

void mark_adaptive(Plan& plan) {
  const Operator* op = plan.operators.data();
  while (op->name != "AdaptiveSparkPlan" && !op->children.empty()) {
    op = &plan.operators[op->children[0]];
  }
  plan.adaptive = op->name == "AdaptiveSparkPlan";
  plan.provisional = plan.adaptive && !contains(op->text, "isFinalPlan=true");
}

}  // namespace

std::string subquery_identity(std::string_view text) {
  for (const std::string_view name : {"subquery", "dynamicpruning"}) {
    std::string_view rest = after(text, name);
    if (rest.starts_with('#')) rest.remove_prefix(1);
    if (parse_integer(first_word(rest))) return fmt::format("{}#{}", name, first_word(rest));
  }
  return {};
}

Plan assemble(RawPlan& raw_plan, int root) {
  Plan plan = Assembler(raw_plan).run(root);
  match_reuses_by_text(plan);
  const auto reuses = [](const Operator& op) { return op.reuses.has_value(); };
  if (std::any_of(plan.operators.begin(), plan.operators.end(), reuses)) break_cycles(plan);
  copy_photon_origins(plan);
  mark_adaptive(plan);
  return plan;
}

void refuse_depth() { throw Error("a plan is more than {} levels deep", kMaxPlanDepth); }

}  // namespace afterglow::plan
