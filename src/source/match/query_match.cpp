#include "match/query_match.h"

#include <fmt/format.h>

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/base/words.h"
#include "afterglow/plan/conditions.h"
#include "read/tokens.h"

namespace afterglow::source {
namespace {

using model::Operator;
using plan::Kind;

/// The conjuncts that the user wrote, wherever Spark tests them.
std::vector<std::string> written_conjuncts(const facts::Query& query) {
  std::vector<std::string> all;
  for (const Operator& op : query.plan().operators) {
    if (const plan::Filter* filter = query.filter(op)) {
      all.insert(all.end(), filter->conjuncts.begin(), filter->conjuncts.end());
    } else if (const plan::Scan* scan = query.scan(op)) {
      all.insert(all.end(), scan->partition_filters.begin(), scan->partition_filters.end());
    }
  }
  std::erase_if(all, [](const std::string& conjunct) { return plan::is_implied(conjunct); });
  return all;
}

/// A view or a variable counts once for each use, and a correlated subquery is a join, as in a
/// plan.
int joins_below(const QueryMatch& match, int node, std::map<int, int>& known) {
  constexpr int kMostJoins = 1 << 20;
  if (const auto found = known.find(node); found != known.end()) return found->second;
  const Flow& flow = match.flow();
  int joins = flow[node].step == Step::kJoin ? 1 : 0;
  const auto add = [&](int more) { joins = std::min(kMostJoins, joins + more); };
  for (const int input : flow[node].inputs) add(joins_below(match, input, known));
  for (const int subquery : flow[node].subqueries) {
    const std::optional<int> inner = select_behind(flow, subquery);
    if (inner && !match.select(*inner).is_resolved()) add(1 + joins_below(match, subquery, known));
  }
  return known[node] = joins;
}

int joins_below(const facts::Query& query, const Operator& top) {
  int joins = 0;
  for (const Operator* join : plan::find_below(query.plan(), top, Kind::kJoin)) {
    ++joins;
    for (const int child : join->children) joins += joins_below(query, query.at(child));
  }
  return joins;
}

}  // namespace

TableSet tables_below_node(const Flow& flow, int top, bool with_subqueries) {
  TableSet tables;
  for (const int id : flow.below(top, with_subqueries)) {
    const Node& node = flow[id];
    if (node.step == Step::kRead && !node.name.empty()) {
      tables.names.insert(node.name);
    } else if (node.step == Step::kRead || (node.step == Step::kUnknown && node.inputs.empty())) {
      tables.is_open = true;
    }
  }
  return tables;
}

bool has_step(const Flow& flow, const std::vector<int>& nodes, Step step) {
  return std::ranges::any_of(nodes, [&](int id) { return flow[id].step == step; });
}

bool prints_constant(std::string_view text, const std::string& value) {
  const std::optional<double> number = parse_real(value);
  if (number && value.find_first_of(".eE") != std::string::npos) {
    return contains(text, fmt::format("{}", *number)) || contains(text, "E");
  }
  constexpr std::size_t kDateLength = 10;
  const bool is_date = value.size() >= 8 && value[4] == '-' && words::is_digit(value[0]);
  return contains(text, is_date ? value.substr(0, kDateLength) : replace_all(value, "%", "")) ||
         value.find_first_of("%\\") < value.size() - 1 || (is_date && value.size() < kDateLength);
}

Words columns_in(const std::vector<std::string>& expressions) {
  Words columns;
  for (const std::string& expression : expressions) {
    for (const plan::Attribute& column : plan::attributes(expression)) {
      const std::string& name = column.name;
      // A constant such as Brand#12 passes for a column, and is found among the words of its
      // string.
      if (is_identifier(name) && !name.starts_with('_') && !name.starts_with("pythonUDF") &&
          !words::is_one_of(name, {"spark_grouping_id", "gid", "exists", "subquery"})) {
        columns.insert(lowercase(name));
      }
    }
  }
  return columns;
}

QueryMatch::QueryMatch(const Flow& flow, const Words& table_names, const facts::Query& query,
                       int action)
    : flow_(&flow),
      table_names_(&table_names),
      query_(&query),
      action_(action),
      nodes_(flow.below(action)),
      tables_(tables_below_node(flow, action, true)) {
  for (const Operator* op : query.all(Kind::kScan)) {
    if (!query.scan(*op)->bookkeeping) plan_tables_.insert(key_of(*query.scan(*op)));
  }
}

/// The code may name a table, its folder, or the folder of the one file that the plan lists.
std::string QueryMatch::key_of(const plan::Scan& scan) const {
  const std::string last = path_key(scan.path);
  const std::string folder =
      contains(last, ".") ? path_key(scan.path.substr(0, scan.path.rfind('/'))) : "";
  for (const Words* known : {&tables_.names, table_names_}) {
    for (const std::string& key : {table_key(scan.table), last, lowercase(scan.name), folder}) {
      if (known->contains(key)) return key;
    }
  }
  return scan.table.empty() && !last.empty() ? last : lowercase(scan.name);
}

bool QueryMatch::has_same_tables() const {
  if (!std::ranges::includes(plan_tables_, tables_.names) ||
      tables_.is_open != (plan_tables_.size() > tables_.names.size())) {
    return false;
  }
  const std::vector<const Operator*> scans = query_->all(Kind::kScan);
  return std::ranges::all_of(nodes_, [&](int id) {
    const Node& read = (*flow_)[id];
    if (read.step != Step::kRead || read.database.empty() || read.name.empty()) return true;
    return std::ranges::any_of(scans, [&](const Operator* op) {
      const plan::Scan& scan = *query_->scan(*op);
      return key_of(scan) == read.name &&
             (!contains(scan.table, ".") ||
              contains("." + lowercase(scan.table), "." + read.database + "."));
    });
  });
}

Words QueryMatch::words() const {
  Words all;
  for (const int id : nodes_) all.insert((*flow_)[id].words.begin(), (*flow_)[id].words.end());
  return all;
}

int QueryMatch::distance() const {
  std::string text;
  std::vector<std::string> expressions;
  for (const Operator& op : query_->plan().operators) {
    text += op.text;
    if (query_->kind(op) != Kind::kScan) expressions.push_back(op.text);
  }
  const Words own = words();
  auto apart = std::ranges::count_if(
      columns_in(expressions), [&](const std::string& column) { return !own.contains(column); });
  const Words printed = words_in(text);
  for (const int id : nodes_) {
    const Node& node = (*flow_)[id];
    for (const Predicate& predicate : node.predicates) {
      apart += std::ranges::count_if(predicate.bounds, [&](const Bound& bound) {
        return !prints_constant(text, bound.value);
      });
    }
    if (node.step == Step::kAggregate && query_->all(Kind::kAggregate).empty()) ++apart;
  }
  // Other new columns may have been pruned.
  int last = action_;
  while ((*flow_)[last].step != Step::kProject && (*flow_)[last].inputs.size() == 1)
    last = (*flow_)[last].inputs.front();
  for (const auto& [name, used] : (*flow_)[last].definitions) {
    const Words parts = words_in(name);
    if ((*flow_)[action_].verb != "count" && !std::ranges::includes(printed, parts)) ++apart;
  }
  constexpr int kMostForJoins = 3;
  std::map<int, int> counted;
  if (!query_->plan().operators.empty()) {
    apart += std::min(kMostForJoins, std::abs(joins_below(*this, action_, counted) -
                                              joins_below(*query_, query_->at(0))));
  }
  for (const auto& [step, kind] : kLastingSteps) {
    if (has_step(*flow_, nodes_, step) == query_->all(kind).empty()) apart += 2;
  }
  return static_cast<int>(apart);
}

int QueryMatch::missing_aggregates() const {
  return static_cast<int>(
      std::ranges::count_if(query_->all(Kind::kAggregate), [&](const Operator* op) {
        const plan::Aggregate& aggregate = *query_->aggregate(*op);
        Words wanted = columns_in(aggregate.keys);
        for (const std::string name : {"min", "max"}) {
          if (contains(join(aggregate.functions, " "), name + "(")) wanted.insert(name);
        }
        return std::ranges::none_of(nodes_, [&](int id) {
          return (*flow_)[id].step == Step::kAggregate &&
                 std::ranges::includes((*flow_)[id].words, wanted);
        });
      }));
}

std::string QueryMatch::difference() const {
  if (!has_same_tables()) return "it reads different tables";
  std::vector<std::string> conjuncts = written_conjuncts(*query_);
  for (const Operator* op : query_->all(Kind::kJoin)) {
    const plan::Join& join = *query_->join(*op);
    conjuncts.push_back(join.condition);
  }
  Words tested;
  for (const int id : nodes_) {
    const Node& node = (*flow_)[id];
    if (node.step == Step::kUnknown) return "";
    if (node.step != Step::kProject) tested.insert(node.words.begin(), node.words.end());
    for (const auto& [name, used] : node.definitions) tested.insert(used.begin(), used.end());
    // IN and EXCEPT compare what a subquery selects.
    if (node.block >= 0 && !node.consumers.empty() &&
        (*flow_)[node.consumers[0]].step == Step::kJoin) {
      tested.insert(node.words.begin(), node.words.end());
    }
  }
  const Words columns = columns_in(conjuncts);
  for (const std::string& column : columns) {
    if (!tested.contains(column)) return fmt::format("it has no filter on {}", column);
  }
  const std::string text = join(conjuncts, " ");
  if (plan::is_truncated(text)) return "";
  for (const int id : nodes_) {
    for (const Predicate& predicate : (*flow_)[id].predicates) {
      const auto is_tested = [&](const std::string& word) { return columns.contains(word); };
      if (!predicate.is_plain || std::ranges::none_of(predicate.words, is_tested)) continue;
      for (const Bound& bound : predicate.bounds) {
        // Spark moves the day of a date that is compared with a time.
        const bool may_move = bound.value.size() == 10 && bound.value[4] == '-' &&
                              contains(text, " 00:00:00") && bound.symbol != ">=" &&
                              bound.symbol != "<";
        if (bound.variable.empty() && !may_move && !prints_constant(text, bound.value)) {
          return fmt::format("the filter at {} has a different constant",
                             flow_->place(predicate.span));
        }
      }
    }
  }
  return "";
}

const ResolvedSelect& QueryMatch::select(int block) const {
  if (selects_ == nullptr) {
    std::map<std::string, Words> tables;
    std::vector<std::string> texts;
    for (const Operator& op : query_->plan().operators) {
      texts.push_back(op.text);
      const plan::Scan* scan = query_->scan(op);
      if (scan == nullptr) continue;
      const std::string key = key_of(*scan);
      Words& columns = tables[tables_.names.contains(key) ? key : ""];
      for (const plan::Attribute& column : scan->output) columns.insert(lowercase(column.name));
      for (const plan::SchemaField& field : scan->read_schema)
        columns.insert(lowercase(field.name));
      for (const std::string& column : scan->partition_columns) columns.insert(lowercase(column));
    }
    selects_ = std::make_shared<Selects>(*flow_, std::move(tables), columns_in(texts));
  }
  return selects_->at(block);
}

}  // namespace afterglow::source
