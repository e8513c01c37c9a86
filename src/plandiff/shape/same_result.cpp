#include "same_result.h"

#include <set>

#include "afterglow/base/text.h"
#include "afterglow/base/words.h"
#include "afterglow/plandiff/plan_tables.h"

namespace afterglow::plandiff {
namespace {

using ColumnIds = std::set<std::int64_t>;

/// The text without ids, and without the names of anything but the columns of tables.
std::string anonymous(std::string_view text, const ColumnIds& columns) {
  text = text.substr(0, std::min(text.rfind("[plan_id="), text.rfind("[id=#")));
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '#') {
      result += text[at];
      continue;
    }
    const std::size_t start = at + 1;
    while (at + 1 < text.size() && words::is_digit(text[at + 1])) ++at;
    if (columns.contains(parse_integer(text.substr(start, at + 1 - start)).value_or(-1))) continue;
    while (!result.empty() && (words::is_alphanumeric(result.back()) || result.back() == '_')) {
      result.pop_back();
    }
  }
  return result;
}

/// Not the scan's own text, since where Spark cuts that depends on the length of the ids.
std::string scan_text(const plan::Scan& scan, const model::Operator& op) {
  std::string text = scan.table + scan.path + std::string(location_of(op));
  for (const plan::Attribute& column : scan.output) text += " " + column.name;
  for (const plan::SchemaField& field : scan.read_schema) text += " " + field.type;
  return text + join(scan.partition_filters, " ") + join(scan.dynamic_filters, " ") +
         join(scan.pushed_filters, " ");
}

}  // namespace

std::vector<std::string> same_result_keys(const plan::TypedPlan& plan) {
  std::vector<std::string> keys(plan.plan().operators.size());
  ColumnIds columns;
  for (const model::Operator& op : plan.plan().operators) {
    const plan::Scan* scan = plan.scan(op);
    if (scan == nullptr) continue;
    for (const plan::Attribute& column : scan->output) columns.insert(column.id);
    keys[op.id] = scan_text(*scan, op);
  }
  for (auto op = plan.plan().operators.rbegin(); op != plan.plan().operators.rend(); ++op) {
    const plan::Kind kind = plan.kind(*op);
    if (kind == plan::Kind::kWrapper && op->children.size() == 1) {
      keys[op->id] = keys[op->children.front()];
      continue;
    }
    std::string text = anonymous(kind == plan::Kind::kScan ? keys[op->id] : op->text, columns);
    if (kind == plan::Kind::kSubquery) text.clear();
    if (op->reuses) text = std::to_string(*op->reuses);
    for (const int child : op->children) text += keys[child];
    if (kind != plan::Kind::kScan) {
      for (const int subquery : op->subqueries) text += keys[subquery];
    }
    keys[op->id] = stable_hash(text);
  }
  return keys;
}

bool ran_without_reuse(const plan::TypedPlan& plan) {
  const std::vector<std::string> keys = same_result_keys(plan);
  std::set<std::string> seen;
  bool duplicates = false;
  for (const model::Operator& op : plan.plan().operators) {
    if (op.name == "ReusedExchange") return false;
    const plan::Kind kind = plan.kind(op);
    if (kind != plan::Kind::kShuffle && kind != plan::Kind::kBroadcast) continue;
    duplicates = !seen.insert(keys[op.id]).second || duplicates;
  }
  return duplicates;
}

}  // namespace afterglow::plandiff
