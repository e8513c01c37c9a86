// Adds, changes or deletes a repartition or a sort. What suits one query can slow another down, so
// an edit goes only where it feeds the queries that were measured.

#include <algorithm>

#include "afterglow/base/text.h"
#include "patch/edit.h"
#include "patch/sql/hints.h"

namespace afterglow::source {
namespace {

using model::Operator;

std::string repartition_call(const File& file, const fix::Repartition& step, int version) {
  using enum fix::Repartition::Method;
  const bool python = file.type == FileType::kPython;
  std::vector<std::string> arguments;
  if (step.method == kRebalance) {
    if (!step.keys.empty() && version < 400) {
      throw Refusal(
          "Before Spark 4, the DataFrame API has no simple way to rebalance by a column.");
    }
    arguments.emplace_back("\"rebalance\"");
  } else if (step.partitions > 0) {
    arguments.push_back(std::to_string(step.partitions));
  }
  const std::string_view package =
      contains(file.text, "sql.functions._") || contains(file.text, "sql.functions.col")
          ? ""
          : "org.apache.spark.sql.functions.";
  for (const fix::Named& key : step.keys) {
    const std::string name = string_literal(key.sql);
    arguments.push_back(python ? name : fmt::format("{}col({})", package, name));
  }
  return fmt::format("{}({})",
                     step.method == kRebalance  ? "hint"
                     : step.method == kCoalesce ? "coalesce"
                                                : "repartition",
                     join(arguments, ", "));
}

std::string repartition_hint(const fix::Repartition& step) {
  using enum fix::Repartition::Method;
  std::vector<std::string> arguments;
  if (step.partitions > 0 && step.method != kRebalance)
    arguments.push_back(std::to_string(step.partitions));
  for (const fix::Named& key : step.keys) arguments.push_back(key.sql);
  const std::string name = step.method == kRebalance  ? "REBALANCE"
                           : step.method == kCoalesce ? "COALESCE"
                                                      : "REPARTITION";
  return arguments.empty() ? name : fmt::format("{}({})", name, join(arguments, ", "));
}

bool moves_partitions(const Node& node) {
  return node.step == Step::kRepartition || node.step == Step::kCoalesce;
}

/// The one hint that a repartition node of SQL stands for.
Span repartition_item(const Flow& flow, const Node& node) {
  std::vector<HintItem> items = hints_of(flow, flow.blocks[node.block]);
  std::erase_if(items, [](const HintItem& item) { return !strategy_of_hint(item.name).empty(); });
  if (items.size() != 1 || flow.blocks[node.block].hint != node.span) {
    throw Refusal("The repartitioning at {} is not a single hint, so the patch cannot replace it.",
                  flow.place(node.span));
  }
  return items.front().span;
}

/// A number of partitions in the code must be one that the plan has.
void require_logged_count(const Target& target, const Node& node) {
  const facts::Query& query = target.match.query();
  std::string planned;
  for (const Operator& op : query.plan().operators) {
    const plan::Exchange* exchange = query.exchange(op);
    if (query.kind(op) == plan::Kind::kCoalesce || (exchange != nullptr && exchange->requested())) {
      planned += plan::display(op.text) + " ";
    }
  }
  const Words numbers = words_in(planned);
  const auto is_new = [&](const std::string& word) {
    return parse_integer(word) && !numbers.contains(word);
  };
  if (planned.empty() || std::ranges::any_of(node.words, is_new)) {
    throw Refusal(
        "The repartition at {} does not match the log. The file may have changed since the run.",
        target.flow().place(node.span));
  }
}

/// A new repartition must not undo the deletion of the one that ran.
void require_none_deleted(const Target& target) {
  const facts::Query& query = target.match.query();
  const auto is_requested = [&](const Operator* op) { return query.exchange(*op)->requested(); };
  const auto is_written = [&](int id) { return moves_partitions(target.flow()[id]); };
  if (std::ranges::any_of(query.all(plan::Kind::kShuffle), is_requested) &&
      std::ranges::none_of(target.match.nodes(), is_written)) {
    throw Refusal(
        "The log shows a repartition that is not in --source. The file may have changed since the "
        "run.");
  }
}

Edits repartition_select(const Target& target, int top, const fix::Repartition& step) {
  const Flow& flow = target.flow();
  const Node& select = flow[top];
  const bool names_keys = std::ranges::all_of(step.keys, [&](const fix::Named& key) {
    return select.outputs.contains(lowercase(key.name));
  });
  if (select.step != Step::kProject || !names_keys) {
    throw Refusal(
        "The hint needs a single SELECT that lists the partition columns, and the query at {} is "
        "not one.",
        flow.place(select.span));
  }
  target.require_own(top);
  return {add_hint(flow, select.block, repartition_hint(step))};
}

/// The node that gives the rows which a write takes, or that a scan reads.
int rows_to_repartition(const Target& target) {
  const Flow& flow = target.flow();
  const plan::Kind kind = target.match.query().kind(target.op());
  const plan::Exchange* exchange = target.match.query().exchange(target.op());
  if (kind != plan::Kind::kWrite && kind != plan::Kind::kScan && kind != plan::Kind::kCoalesce &&
      (exchange == nullptr || !exchange->requested())) {
    throw Refusal("Spark adds this shuffle itself, so the code has no call to change.");
  }
  const int node = target.only(target.match.nodes_of(target.op()));
  if (kind == plan::Kind::kWrite) {
    if (flow[node].verb == "insertInto")
      throw Refusal(
          "insertInto matches columns by position, so the partition columns may have different "
          "names in the DataFrame.");
    return flow[node].inputs.front();
  }
  if (kind != plan::Kind::kScan) return node;
  if (flow[node].block >= 0)
    throw Refusal("A SQL hint can repartition the result of a SELECT, but not one of its tables.");
  const std::vector<int>& users = flow[node].consumers;
  return users.size() == 1 && moves_partitions(flow[users.front()]) ? users.front() : node;
}

}  // namespace

Edits edit_repartition(const Target& target) {
  const Flow& flow = target.flow();
  const auto& step = first_statement<fix::Repartition>(target.action);
  const int version = target.action.script.version.value_or(400);
  if (std::ranges::any_of(step.keys, [](const fix::Named& key) { return key.name.empty(); })) {
    throw Refusal(
        "The new partitioning key is an expression, and the patch can only use column names.");
  }
  const int rows = rows_to_repartition(target);
  const int made = flow.past_variables(rows);
  const bool in_sql = flow[moves_partitions(flow[made]) ? made : rows].block >= 0;
  if (in_sql && version < 300) throw Refusal("This partitioning hint needs Spark 3.0 or later.");
  const int place = moves_partitions(flow[made]) ? made : in_sql ? rows : target.own_place(rows);
  const Node& node = flow[place];
  if (!moves_partitions(node)) {
    require_none_deleted(target);
    if (in_sql) return repartition_select(target, place, step);
    return {append_call(flow, place, repartition_call(flow.file(node.span), step, version))};
  }
  const Edit edit =
      in_sql ? Edit{repartition_item(flow, node), repartition_hint(step)}
             : Edit{node.span, "." + repartition_call(flow.file(node.span), step, version)};
  if (flow.text(edit.span) == edit.text) return {};
  require_logged_count(target, node);
  if (in_sql) require_fits_block(flow.blocks[node.block], edit.text);
  target.require_own(place);
  return {edit};
}

Edits edit_remove_shuffle(const Target& target) {
  const Flow& flow = target.flow();
  const int id = target.only(target.match.nodes_of(target.op()));
  const Node& node = flow[id];
  target.require_own(id);
  if (node.step == Step::kRepartition) require_logged_count(target, node);
  Span span = node.span;
  if (node.block >= 0) {
    require_fits_block(flow.blocks[node.block], "");
    if (hints_of(flow, flow.blocks[node.block]).size() > 1 &&
        flow.blocks[node.block].hint == span) {
      throw Refusal("The comment at {} also contains other hints. Remove this one by hand.",
                    flow.place(span));
    }
  }
  const File& file = flow.file(span);
  const int line = file.line_at(span.begin);
  const int last = file.line_at(span.end);
  const Span lines = {span.file, file.line_starts[line - 1],
                      file.line_starts[last - 1] + file.line(last).size()};
  if (trim(flow.text(lines)) == flow.text(span) && !trim(file.line(line - 1)).ends_with('\\')) {
    return {{lines, ""}};
  }
  if (!trim(flow.text({span.file, lines.begin, span.begin})).empty()) {
    while (file.text[span.begin - 1] == ' ') --span.begin;
  } else if (trim(file.line(line - 1)).ends_with('\\')) {
    span.begin = file.text.find_last_not_of(" \t", file.text.rfind('\\', span.begin) - 1) + 1;
  }
  return {{span, ""}};
}

}  // namespace afterglow::source
