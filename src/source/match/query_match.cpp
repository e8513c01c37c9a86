#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "afterglow/base/text.h"
#include "afterglow/base/words.h"
#include "afterglow/plan/conditions.h"
#include "match/matcher.h"
#include "match/sql_joins.h"
#include "read/tokens.h"

namespace afterglow::source {
namespace {

using model::Operator;
using plan::Kind;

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

bool includes(const Words& all, const Words& some) { return std::ranges::includes(all, some); }

/// The steps that the optimizer neither adds nor, unless their columns go unused, takes away.
constexpr std::array<std::pair<Step, Kind>, 4> kLastingSteps = {{{Step::kJoin, Kind::kJoin},
                                                                 {Step::kWindow, Kind::kWindow},
                                                                 {Step::kGenerate, Kind::kGenerate},
                                                                 {Step::kUnion, Kind::kUnion}}};

bool has_step(const Flow& flow, const std::vector<int>& nodes, Step step) {
  return std::ranges::any_of(nodes, [&](int id) { return flow[id].step == step; });
}

/// The nodes with the highest score above zero.
template <class Score>
std::vector<int> best_nodes(const std::vector<int>& nodes, const Score& score_of) {
  std::vector<int> best;
  int highest = 1;
  for (const int id : nodes) {
    const int score = score_of(id);
    if (score > highest) best.clear();
    if (score >= highest) best.push_back(id);
    highest = std::max(highest, score);
  }
  return best;
}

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

/// Whether a plan's text has the constant, however Spark prints its type.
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

/// A view or a variable counts once for each use, as in a plan.
int joins_below(const Flow& flow, int node, std::map<int, int>& known) {
  constexpr int kMostJoins = 1 << 20;
  if (const auto found = known.find(node); found != known.end()) return found->second;
  int joins = flow[node].step == Step::kJoin ? 1 : 0;
  for (const int input : flow[node].inputs)
    joins = std::min(kMostJoins, joins + joins_below(flow, input, known));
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

int count_users(const Flow& flow, int node) {
  int users = 0;
  for (const int consumer : flow[node].consumers) {
    users += flow[consumer].step == Step::kUse ? std::min(2, count_users(flow, consumer)) : 1;
  }
  return users;
}

}  // namespace

Words columns_in(const std::vector<std::string>& expressions) {
  Words columns;
  for (const std::string& expression : expressions) {
    for (const plan::Attribute& column : plan::attributes(expression)) {
      const std::string& name = column.name;
      // A constant such as Brand#12 passes for a column, and is found among the words of its
      // string.
      if (words::consists_of(name, is_word_letter) && !name.starts_with('_') &&
          !name.starts_with("pythonUDF") &&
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
  if (!includes(plan_tables_, tables_.names) ||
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
  Words printed;
  add_words(printed, text);
  for (const int id : nodes_) {
    const Node& node = (*flow_)[id];
    for (const Test& test : node.tests) {
      apart += std::ranges::count_if(
          test.bounds, [&](const Bound& bound) { return !prints_constant(text, bound.value); });
    }
    if (node.step == Step::kAggregate && query_->all(Kind::kAggregate).empty()) ++apart;
  }
  // Other new columns may have been pruned.
  int last = action_;
  while ((*flow_)[last].step != Step::kProject && (*flow_)[last].inputs.size() == 1)
    last = (*flow_)[last].inputs.front();
  for (const auto& [name, used] : (*flow_)[last].definitions) {
    Words parts;
    add_words(parts, name);
    if ((*flow_)[action_].verb != "count" && !includes(printed, parts)) ++apart;
  }
  constexpr int kMostForJoins = 3;
  std::map<int, int> counted;
  if (!query_->plan().operators.empty()) {
    apart += std::min(kMostForJoins, std::abs(joins_below(*flow_, action_, counted) -
                                              joins_below(*query_, query_->at(0))));
  }
  for (const auto& [step, kind] : kLastingSteps) {
    if (has_step(*flow_, nodes_, step) == query_->all(kind).empty()) apart += 2;
  }
  return static_cast<int>(apart);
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
    for (const Test& test : (*flow_)[id].tests) {
      const auto is_tested = [&](const std::string& word) { return columns.contains(word); };
      if (!test.is_plain || std::ranges::none_of(test.words, is_tested)) continue;
      for (const Bound& bound : test.bounds) {
        // Spark moves the day of a date that is compared with a time.
        const bool may_move = bound.value.size() == 10 && bound.value[4] == '-' &&
                              contains(text, " 00:00:00") && bound.symbol != ">=" &&
                              bound.symbol != "<";
        if (bound.variable.empty() && !may_move && !prints_constant(text, bound.value)) {
          return fmt::format("the filter at {} has a different constant", flow_->place(test.span));
        }
      }
    }
  }
  return "";
}

Words QueryMatch::tables_below(const Operator& op) const {
  Words names;
  for (const Operator* scan : plan::find_below(query_->plan(), op, Kind::kScan)) {
    names.insert(key_of(*query_->scan(*scan)));
  }
  return names;
}

bool QueryMatch::fits(int node, const Operator& op) const {
  const TableSet own = tables_below_node(*flow_, node, false);
  Words named = tables_below(op);
  const bool has_unnamed = std::erase_if(named, [&](const std::string& name) {
                             return !tables_.names.contains(name);
                           }) > 0;
  return own.names == named && own.is_open == has_unnamed;
}

const SelectView& QueryMatch::select(int block) const {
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

Words QueryMatch::main_tables(const Operator& op) const {
  Words names;
  std::set<int> seen;
  for (std::vector<int> pending = {op.id}; !pending.empty();) {
    const Operator& at = query_->at(pending.back());
    pending.pop_back();
    if (!seen.insert(at.id).second) continue;
    if (const plan::Scan* scan = query_->scan(at)) names.insert(key_of(*scan));
    if (at.reuses) pending.push_back(*at.reuses);
    if (query_->kind(at) == Kind::kCacheScan && !at.subqueries.empty()) {
      pending.push_back(at.subqueries[0]);
    }
    const plan::Join* join = query_->join(at);
    const bool left_only = join != nullptr && only_tests(*join) && !at.children.empty();
    pending.insert(pending.end(), at.children.begin(),
                   left_only ? at.children.begin() + 1 : at.children.end());
  }
  return names;
}

bool QueryMatch::covers(int node, const Operator& op) const {
  const TableSet own = tables_below_node(*flow_, node, true);
  return std::ranges::all_of(main_tables(op), [&](const std::string& name) {
    return own.names.contains(name) || (own.is_open && !tables_.names.contains(name));
  });
}

bool QueryMatch::overlaps(int node, const Operator& op) const {
  const TableSet own = tables_below_node(*flow_, node, false);
  const Words other = tables_below(op);
  return own.is_open || other.empty() ||
         std::ranges::any_of(other, [&](const auto& name) { return own.names.contains(name); });
}

/// Of several reads of one table, the one whose own filter has the scan's constants.
std::vector<int> QueryMatch::reads_of(const Operator& op) const {
  std::string tested;
  for (const plan::Conjunct& conjunct : plan::filter_of_scan(*query_, op).conjuncts) {
    tested += conjunct.expression->text;
  }
  return best_nodes(nodes_, [&](int id) {
    if ((*flow_)[id].step != Step::kRead || !fits(id, op)) return 0;
    for (int at = id; (*flow_)[at].consumers.size() == 1;) {
      const Node& above = (*flow_)[at = (*flow_)[at].consumers.front()];
      if (above.inputs.size() != 1 || above.verb == "subquery") break;
      for (const Test& test : above.tests) {
        for (const Bound& bound : test.bounds) {
          if (test.is_plain && bound.value.size() > 2 && !prints_constant(tested, bound.value))
            return 1;
        }
      }
    }
    return 2;
  });
}

std::vector<int> QueryMatch::joins_of(const Operator& op) const {
  const plan::Join& join = *query_->join(op);
  if (op.children.size() != 2) return {};
  std::vector<Words> keys;
  for (std::size_t i = 0; i < std::min(join.left_keys.size(), join.right_keys.size()); ++i) {
    keys.push_back(columns_in({join.left_keys[i], join.right_keys[i]}));
  }
  if (keys.empty()) keys.push_back(columns_in({join.condition}));
  return best_nodes(nodes_, [&](int id) {
    const Node& node = (*flow_)[id];
    if (node.step != Step::kJoin || node.inputs.size() != 2) return 0;
    const auto named =
        std::ranges::count_if(keys, [&](const Words& key) { return includes(node.words, key); });
    // A filter after a cross join becomes its condition, and EXCEPT names no key.
    const bool keyless = node.verb == "crossJoin" || (node.block < 0 && node.words.empty()) ||
                         node.words.contains("except") || node.words.contains("intersect");
    if (named == 0 && !keyless) return 0;
    int sides = 0;
    for (const int left : {0, 1}) {
      const Operator& first = query_->at(op.children[left]);
      const Operator& second = query_->at(op.children[1 - left]);
      if (!overlaps(node.inputs[0], first) || !overlaps(node.inputs[1], second)) continue;
      const int fit =
          (fits(node.inputs[0], first) ? 1 : 0) + (fits(node.inputs[1], second) ? 2 : 0);
      sides = std::max(sides, fit == 0 ? 0 : 2 * fit - left);
    }
    const auto says = [&](std::string_view type) {
      if (node.verb == "semi" || node.verb == "anti") return node.verb == type;
      const std::string_view text = flow_->text(node.span);
      return contains(lowercase(node.block < 0 ? text.substr(text.rfind(',') + 1) : text), type);
    };
    const bool same_type =
        (join.type == plan::JoinType::kLeftSemi && says("semi")) ||
        (join.type == plan::JoinType::kLeftAnti && says("anti")) ||
        (join.type != plan::JoinType::kLeftSemi && join.type != plan::JoinType::kLeftAnti &&
         !says("semi") && !says("anti"));
    return sides == 0 ? 0 : 4 * sides + (named == std::ssize(keys) ? 2 : 0) + (same_type ? 1 : 0);
  });
}

std::optional<int> QueryMatch::side_of(int join, const Operator& input) const {
  const std::vector<int>& inputs = (*flow_)[join].inputs;
  const int own = query_->at(input.parent).children[0] == input.id ? 0 : 1;
  for (const int side : {own, 1 - own}) {
    if (fits(inputs[side], input)) return inputs[side];
  }
  return std::nullopt;
}

std::vector<int> QueryMatch::steps_of(Step step, const Operator& op,
                                      const std::vector<std::string>& keys) const {
  const Words columns = columns_in(keys);
  return best_nodes(nodes_, [&](int id) {
    const Node& node = (*flow_)[id];
    if (node.step != step) return 0;
    // Spark joins the tables of a subquery, and drops the branches of a union that a filter rules
    // out.
    const bool is_exact = fits(id, op);
    const bool may_differ = node.block >= 0 && (step == Step::kAggregate || step == Step::kWindow);
    // It also moves a semi or anti join below a repartition.
    const bool has_moved = step == Step::kRepartition && node.block < 0 && covers(id, op);
    if (!is_exact && !has_moved && !(may_differ && covers(id, op))) return 0;
    const int fit = is_exact ? 1 : 0;
    if (!columns.empty() && includes(node.words, columns)) return 4 + fit;
    // distinct() names no column, and totals no key.
    if (columns.empty() && step == Step::kAggregate && node.block >= 0) {
      const Clauses& sql = flow_->blocks[node.block].sql;
      return (sql.group.size() == 0 && !sql.is_distinct ? 3 : 1) + fit;
    }
    return columns.empty() || (step == Step::kAggregate && node.words.empty()) ? 1 + fit : 0;
  });
}

std::vector<int> QueryMatch::callers_of(const Operator& op) const {
  const plan::PythonUdf* udf = query_->python_udf(op);
  return best_nodes(nodes_, [&](int id) {
    const auto is_called = [&](const std::string& name) {
      return (*flow_)[id].words.contains(lowercase(name));
    };
    return udf != nullptr && (*flow_)[id].step != Step::kEscape &&
                   std::ranges::any_of(udf->names, is_called)
               ? 1
               : 0;
  });
}

std::vector<int> QueryMatch::candidates_of(const Operator& op) const {
  using enum Kind;
  const plan::Exchange* exchange = query_->exchange(op);
  switch (query_->kind(op)) {
    case kScan:
      return reads_of(op);
    case kJoin: {
      const std::vector<int> by_tables = joins_of(op);
      const SqlJoins in_sql = sql_joins_of(*this, op);
      const bool in_code = !by_tables.empty() && (*flow_)[by_tables.front()].block < 0;
      return in_sql.nodes.empty() || (in_code && !in_sql.is_exact) ? by_tables : in_sql.nodes;
    }
    case kExpand:
      if (const Operator* above = query_->above(op, {kProject, kSort})) return nodes_of(*above);
      return {};
    case kPython:
      return callers_of(op);
    case kWrite:
      return {action_};
    case kAggregate: {
      const plan::Aggregate& aggregate = *query_->aggregate(op);
      std::vector<std::string> named = aggregate.keys;
      named.insert(named.end(), aggregate.functions.begin(), aggregate.functions.end());
      std::vector<int> found = steps_of(Step::kAggregate, op, named);
      if (found.empty()) found = steps_of(Step::kAggregate, op, aggregate.keys);
      // The distinct rows of a UNION.
      if (found.empty() && aggregate.functions.empty()) found = steps_of(Step::kUnion, op, {});
      return found;
    }
    case kWindow: {
      std::vector<std::string> keys = query_->window(op)->partition_keys;
      std::ranges::copy(query_->window(op)->order_keys, std::back_inserter(keys));
      return steps_of(Step::kWindow, op, keys);
    }
    case kGenerate:
      return steps_of(Step::kGenerate, op, {});
    case kUnion:
      return steps_of(Step::kUnion, op, {});
    case kLimit:
      return steps_of(Step::kLimit, op, {});
    case kCoalesce:
      return steps_of(Step::kCoalesce, op, {});
    case kCacheScan:
      return steps_of(Step::kCache, op, {});
    case kSort:
      if (query_->sort(op)->global) return steps_of(Step::kSort, op, query_->sort(op)->keys);
      break;
    case kShuffle:
      if (exchange->requested()) return steps_of(Step::kRepartition, op, exchange->keys);
      if (exchange->partitioning == "range") return steps_of(Step::kSort, op, exchange->keys);
      break;
    case kBroadcast:
    case kShuffleRead:
    case kWrapper:
    case kReuse:
      break;
    default:
      return {};
  }
  // Spark added this step for the one above it.
  const Operator* above = query_->above(op, {kSort, kShuffleRead, kBroadcast});
  return above != nullptr ? nodes_of(*above) : std::vector<int>();
}

std::vector<int> QueryMatch::shared_nodes_of(const Operator& op) const {
  const auto plan_has = [&](Kind kind) {
    return !plan::find_below(query_->plan(), op, kind).empty();
  };
  std::vector<int> found = best_nodes(nodes_, [&](int id) {
    const Step own = (*flow_)[id].step;
    if (own == Step::kUse || count_users(*flow_, id) < 2 || !fits(id, op)) return 0;
    const std::vector<int> below = flow_->below(id, false);
    const bool same_steps = std::ranges::all_of(kLastingSteps, [&](const auto& lasting) {
      return has_step(*flow_, below, lasting.first) == plan_has(lasting.second);
    });
    return same_steps && has_step(*flow_, below, Step::kAggregate) == plan_has(Kind::kAggregate)
               ? 1
               : 0;
  });
  if (!found.empty()) return found;
  // In SQL, a step of a SELECT is shared with the rest of that SELECT.
  const std::vector<int> steps = nodes_of(query_->below(op, {Kind::kFilter, Kind::kProject}));
  if (steps.size() != 1 || (*flow_)[steps[0]].block < 0) return {};
  int node = steps[0];
  while ((*flow_)[node].consumers.size() == 1 && count_users(*flow_, node) < 2) {
    node = (*flow_)[node].consumers[0];
  }
  return count_users(*flow_, node) < 2 ? std::vector<int>() : std::vector{node};
}

}  // namespace afterglow::source
