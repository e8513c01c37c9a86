#include "afterglow/plan/typed_plan.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>

#include "afterglow/base/text.h"
#include "brackets.h"
#include "parsers.h"

namespace afterglow::plan {
namespace {

using model::Operator;
using Attributes = std::vector<Attribute>;

/// The columns that a list such as "[a#1, f(b#2) AS c#3]" gives.
std::optional<Attributes> columns_named_by(const std::vector<std::string>& items) {
  Attributes columns;
  for (const std::string_view item : items) {
    const IdMark id = trailing_id(item);
    if (id.length == 0) return std::nullopt;
    const std::size_t alias = Brackets(item).find(item, " AS ");
    const std::size_t start = alias == kNowhere ? 0 : alias + 4;
    columns.push_back({std::string(item.substr(start, item.size() - id.length - start)), id.id});
  }
  return columns;
}

std::optional<Attributes> columns_in_list(std::string_view text) {
  if (!text.starts_with('[')) return std::nullopt;
  const std::string_view list = text.substr(0, Brackets(text).step(text, 0));
  if (list.size() < 2 || is_truncated(list)) return std::nullopt;
  return columns_named_by(list_items(list));
}

bool keeps_its_columns(Kind kind) {
  using enum Kind;
  return kind == kFilter || kind == kSort || kind == kShuffle || kind == kBroadcast ||
         kind == kShuffleRead || kind == kCoalesce || kind == kUnion || kind == kWrapper;
}

std::vector<std::pair<std::int64_t, int>> printed_ids_of(const model::Plan& plan) {
  std::vector<std::pair<std::int64_t, int>> ids;
  for (const Operator& op : plan.operators) {
    const std::string_view text = op.text;
    for (std::size_t at = text.find('#'); at != kNowhere; at = text.find('#', at + 1)) {
      const IdMark mark = leading_id(text.substr(at));
      if (mark.length > 0) ids.emplace_back(mark.id, op.id);
    }
  }
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  ids.shrink_to_fit();
  return ids;
}

}  // namespace

struct TypedPlan::Parsed {
  std::recursive_mutex filling;
  std::vector<std::shared_ptr<const void>> views;
  std::map<std::string, Expression, std::less<>> expressions;
  std::unique_ptr<Lineage> lineage;
  std::optional<std::map<std::pair<std::int64_t, std::string>, DataType>> stored_types;
  std::map<int, std::optional<Attributes>> outputs;
  /// Each expression id with each operator that prints it, in order.
  std::optional<std::vector<std::pair<std::int64_t, int>>> printed_ids;
  std::map<int, Attributes> mentions;
};

TypedPlan::TypedPlan(const model::Plan& plan) : plan_(&plan), parsed_(std::make_unique<Parsed>()) {
  kinds_.reserve(plan.operators.size());
  for (const Operator& op : plan.operators) kinds_.push_back(kind_of(op));
  // A subtree's operators are numbered in one run.
  last_below_.resize(kinds_.size());
  for (int id = static_cast<int>(kinds_.size()); id-- > 0;) {
    last_below_[id] = std::max(last_below_[id], id);
    const int parent = at(id).parent;
    if (parent >= 0) last_below_[parent] = std::max(last_below_[parent], last_below_[id]);
  }
  reuses_.resize(kinds_.size());
  for (const Operator* reuse : all(Kind::kReuse)) {
    if (reuse->reuses) ++reuses_[below(*reuse, {}).id];
  }
}

TypedPlan::TypedPlan(TypedPlan&&) noexcept = default;
TypedPlan::~TypedPlan() = default;

template <class View>
const View* TypedPlan::view(const Operator& op, View (*parse)(const Operator&)) const {
  const std::lock_guard lock(parsed_->filling);
  parsed_->views.resize(kinds_.size());
  std::shared_ptr<const void>& known = parsed_->views[op.id];
  if (!known) known = std::make_shared<const View>(parse(op));
  return static_cast<const View*>(known.get());
}

const Scan* TypedPlan::scan(const Operator& op) const {
  return kind(op) == Kind::kScan ? view(op, parse_scan) : nullptr;
}

const CacheScan* TypedPlan::cache_scan(const Operator& op) const {
  return kind(op) == Kind::kCacheScan ? view(op, parse_cache_scan) : nullptr;
}

const Join* TypedPlan::join(const Operator& op) const {
  return kind(op) == Kind::kJoin ? view(op, parse_join) : nullptr;
}

const Filter* TypedPlan::filter(const Operator& op) const {
  return kind(op) == Kind::kFilter ? view(op, parse_filter) : nullptr;
}

const Project* TypedPlan::project(const Operator& op) const {
  return kind(op) == Kind::kProject ? view(op, parse_project) : nullptr;
}

const Sort* TypedPlan::sort(const Operator& op) const {
  return kind(op) == Kind::kSort ? view(op, parse_sort) : nullptr;
}

const Aggregate* TypedPlan::aggregate(const Operator& op) const {
  return kind(op) == Kind::kAggregate ? view(op, parse_aggregate) : nullptr;
}

const Window* TypedPlan::window(const Operator& op) const {
  return kind(op) == Kind::kWindow ? view(op, parse_window) : nullptr;
}

const Write* TypedPlan::write(const Operator& op) const {
  return kind(op) == Kind::kWrite ? view(op, parse_write) : nullptr;
}

const PythonUdf* TypedPlan::python_udf(const Operator& op) const {
  return kind(op) == Kind::kPython ? view(op, parse_python_udf) : nullptr;
}

const ShuffleRead* TypedPlan::shuffle_read(const Operator& op) const {
  return kind(op) == Kind::kShuffleRead ? view(op, parse_shuffle_read) : nullptr;
}

const Exchange* TypedPlan::exchange(const Operator& op) const {
  const bool moves = kind(op) == Kind::kShuffle || kind(op) == Kind::kBroadcast;
  return moves ? view(op, parse_exchange) : nullptr;
}

const Expression& TypedPlan::expression(std::string_view text) const {
  const std::lock_guard lock(parsed_->filling);
  const auto known = parsed_->expressions.find(text);
  if (known != parsed_->expressions.end()) return known->second;
  return parsed_->expressions.emplace(text, parse_expression(text)).first->second;
}

const Lineage& TypedPlan::lineage() const {
  const std::lock_guard lock(parsed_->filling);
  if (!parsed_->lineage) parsed_->lineage = std::make_unique<Lineage>(*this);
  return *parsed_->lineage;
}

DataType TypedPlan::stored_type(const Attribute& column) const {
  const std::lock_guard lock(parsed_->filling);
  if (!parsed_->stored_types) {
    auto& types = parsed_->stored_types.emplace();
    for (const Operator* op : all(Kind::kScan)) {
      std::unordered_map<std::string, DataType> by_name;
      for (const SchemaField& field : scan(*op)->read_schema) {
        by_name.emplace(lowercase(field.name), data_type_named(field.type));
      }
      for (const Attribute& given : scan(*op)->output) {
        types.emplace(std::pair(given.id, given.name), by_name[lowercase(given.name)]);
      }
    }
  }
  const auto found = parsed_->stored_types->find({column.id, column.name});
  return found != parsed_->stored_types->end() ? found->second : DataType::kUnknown;
}

const Attributes* TypedPlan::output(const Operator& op) const {
  if (keeps_its_columns(kind(op)))
    return op.children.empty() ? nullptr : output(at(op.children[0]));
  const std::lock_guard lock(parsed_->filling);
  auto known = parsed_->outputs.find(op.id);
  if (known == parsed_->outputs.end())
    known = parsed_->outputs.emplace(op.id, find_output(op)).first;
  return known->second ? &*known->second : nullptr;
}

std::optional<Attributes> TypedPlan::find_output(const Operator& op) const {
  using enum Kind;
  const auto of_child = [&](std::size_t index) {
    const Attributes* given = index < op.children.size() ? output(at(op.children[index])) : nullptr;
    return given != nullptr ? std::optional(*given) : std::nullopt;
  };
  switch (kind(op)) {
    case kScan:
      return scan(op)->truncated.output ? std::nullopt : std::optional(scan(op)->output);
    case kCacheScan:
      return cache_scan(op)->truncated ? std::nullopt : columns_named_by(cache_scan(op)->columns);
    case kProject:
      return project(op)->truncated ? std::nullopt : columns_named_by(project(op)->expressions);
    case kAggregate:
      return columns_in_list(after(op.text, " output="));
    case kReuse:
      return columns_in_list(arguments_of(op));
    case kLimit:
      return contains(op.text, "output=") ? columns_in_list(after(op.text, "output="))
                                          : of_child(0);
    case kJoin: {
      std::optional<Attributes> left = of_child(0);
      const JoinType type = join(op)->type;
      if (type == JoinType::kLeftSemi || type == JoinType::kLeftAnti) return left;
      const std::optional<Attributes> right = of_child(1);
      if (!left || !right || type == JoinType::kExistence || type == JoinType::kUnknown) break;
      left->insert(left->end(), right->begin(), right->end());
      return left;
    }
    default:
      break;
  }
  return std::nullopt;
}

std::optional<Side> TypedPlan::side_of(const Operator& join, std::string_view text) const {
  if (join.children.size() != 2) return std::nullopt;
  const auto gives = [&](Side side, const Attribute& column) {
    const Operator& top = at(join.children[static_cast<std::size_t>(side)]);
    const Attributes* listed = output(top);
    return listed != nullptr ? std::ranges::find(*listed, column) != listed->end()
                             : mentions(top, column);
  };
  const Join* joined = this->join(join);
  const auto in_keys = [&](Side side, const Attribute& column) {
    return joined != nullptr && std::ranges::any_of(joined->keys(side), [&](const auto& key) {
             const Attributes used = attributes(key);
             return std::ranges::find(used, column) != used.end();
           });
  };
  const auto is_listed = [&](Side side) {
    return output(at(join.children[static_cast<std::size_t>(side)])) != nullptr;
  };
  std::optional<Side> found;
  for (const Attribute& column : attributes(text)) {
    const bool left = gives(Side::kLeft, column) || in_keys(Side::kLeft, column);
    const bool right = gives(Side::kRight, column) || in_keys(Side::kRight, column);
    // A log does not name an aggregate's results, so they are known by what the other side lacks.
    const bool by_elimination =
        !left && !right && is_listed(Side::kLeft) != is_listed(Side::kRight);
    if (left == right && !by_elimination) return std::nullopt;
    const Side side =
        (by_elimination ? is_listed(Side::kRight) : left) ? Side::kLeft : Side::kRight;
    if (found && found != side) return std::nullopt;
    found = side;
  }
  return found;
}

std::vector<const Operator*> TypedPlan::all(Kind kind) const {
  std::vector<const Operator*> found;
  for (std::size_t id = 0; id < kinds_.size(); ++id) {
    if (kinds_[id] == kind) found.push_back(&plan().operators[id]);
  }
  return found;
}

const Operator* TypedPlan::input(const Operator& op, std::size_t index) const {
  return index < op.children.size() ? &below(plan().operators[op.children[index]], {}) : nullptr;
}

const Operator& TypedPlan::below(const Operator& op, std::initializer_list<Kind> skipped) const {
  const Operator* at = &op;
  while (kind(*at) == Kind::kWrapper || kind(*at) == Kind::kReuse ||
         std::ranges::find(skipped, kind(*at)) != skipped.end()) {
    if (at->children.size() != 1 && !at->reuses) break;
    at = &plan().operators[at->children.size() == 1 ? at->children[0] : at->reuses.value_or(0)];
  }
  return *at;
}

const Operator* TypedPlan::above(const Operator& op, std::initializer_list<Kind> skipped) const {
  for (int at = op.parent; at >= 0; at = plan().operators[at].parent) {
    const bool skip = kinds_[at] == Kind::kWrapper || kinds_[at] == Kind::kReuse ||
                      std::ranges::find(skipped, kinds_[at]) != skipped.end();
    if (!skip) return &plan().operators[at];
  }
  return nullptr;
}

std::optional<std::int64_t> TypedPlan::rows(const Operator& op) const {
  return output_rows(plan(), op);
}

bool TypedPlan::holds(const Operator& top, const Operator& op) const {
  return op.id >= top.id && op.id <= last_below_[top.id];
}

bool TypedPlan::mentions(const Operator& top, const Attribute& column) const {
  const std::lock_guard lock(parsed_->filling);
  if (!parsed_->printed_ids) parsed_->printed_ids = printed_ids_of(plan());
  const auto& printed = *parsed_->printed_ids;
  for (auto at = std::ranges::lower_bound(printed, std::pair(column.id, top.id));
       at != printed.end() && *at <= std::pair(column.id, last_below_[top.id]); ++at) {
    const auto [named, is_new] = parsed_->mentions.try_emplace(at->second);
    // Without AS, the names that an operator defines count too.
    if (is_new) {
      const Operator& op = this->at(at->second);
      // After its own columns, a reuse prints the original, which has other ids.
      const std::size_t end = kind(op) == Kind::kReuse ? op.text.find("], ") : op.text.npos;
      named->second = attributes(replace_all(op.text.substr(0, end), " AS ", " "));
    }
    // Of a name with spaces, the text gives only the last word.
    const auto is_it = [&](const Attribute& found) {
      return found.id == column.id && column.name.ends_with(found.name);
    };
    if (std::ranges::any_of(named->second, is_it)) return true;
  }
  return false;
}

}  // namespace afterglow::plan
