// Gives a range join of DataFrames a key. The old condition stays, so the bins only have to agree
// for each pair that matches. The driver takes their width first: a second use of the ranges in
// one plan would make `zones.low` ambiguous.

#include <algorithm>
#include <array>

#include "afterglow/base/text.h"
#include "patch/frame/join_call.h"
#include "patch/sql/rewrites.h"

namespace afterglow::source {
namespace {

const fix::Select* printed_select(const fix::Action& action, std::string_view name) {
  for (const fix::Statement& statement : action.script.statements) {
    const auto* define = std::get_if<fix::Define>(&statement);
    if (define != nullptr && define->name.starts_with(name)) return define->branches.data();
  }
  return nullptr;
}

std::vector<std::string> columns_of_sql(const std::string& sql) {
  const Tokens tokens(sql, FileType::kSql);
  std::vector<std::string> columns;
  for (int at = 0; at < tokens.all().end; ++at) {
    if (tokens[at].is_word() && !tokens[at + 1].is("(") && !tokens[at - 1].is("as") &&
        !tokens[at].is_any({"as", "div", "_width"})) {
      columns.push_back(tokens[at].text);
    }
  }
  return columns;
}

/// The condition of the join, or of the filter after a cross join, with its variables' values.
std::string condition_text(const JoinCall& call) {
  const Flow& flow = *call.flow;
  if (!call.on) {
    const std::vector<int>& users = call.node->consumers;
    const bool is_filtered = users.size() == 1 && flow[users[0]].step == Step::kFilter;
    return is_filtered ? std::string(flow.text(flow[users[0]].span)) : "";
  }
  const Range condition = call.condition();
  std::string text = call.code.text(condition);
  for (int at = condition.begin; at < condition.end; ++at) {
    const Token& token = call.code[at];
    if (!token.is_word() || call.code[at - 1].is(".") ||
        call.code[at + 1].is_any({".", "[", "("})) {
      continue;
    }
    if (const auto value = call.code.value_before(call.statement, token.text)) {
      text += " " + call.code.text(*value);
    }
  }
  return text;
}

/// The new code names each column bare, so its side must have it, and only once.
void require_plain_columns(const JoinCall& call, int side, const std::string& sql,
                           const Words& compared) {
  const Flow& flow = *call.flow;
  const std::string text = condition_text(call);
  const std::string lower = lowercase(text);
  const bool has_join = std::ranges::any_of(flow.below(call.node->inputs[side]), [&](int id) {
    return flow[id].step == Step::kJoin || flow[id].step == Step::kUnknown;
  });
  for (const std::string& column : columns_of_sql(sql)) {
    bool is_plain = false;
    for (std::size_t at = lower.find(column); at != std::string::npos;
         at = lower.find(column, at + 1)) {
      if ((at > 0 && is_word_letter(lower[at - 1])) || is_word_letter(lower[at + column.size()])) {
        continue;
      }
      const std::string qualifier = qualifier_before(text, at);
      is_plain = is_plain || qualifier.empty() || !has_join || call.is_name_of(side, qualifier);
    }
    if (!is_plain || !compared.contains(column)) {
      throw Refusal("In the join at {}, the column name {} could be ambiguous in the new code.",
                    flow.place(call.node->span), column);
    }
  }
}

Edits add_equal_bins(const JoinCall& call, const std::string& f) {
  const Code& code = call.code;
  const std::string equal = fmt::format(R"({0}col("point_bin") {1} {0}col("range_bin"))", f,
                                        code.is_python() ? "==" : "===");
  const auto at_end_of = [&](Range range, std::string text) {
    const Span span = code.span(range);
    return Edit{{span.file, span.end, span.end}, std::move(text)};
  };
  if (!call.on) {
    return {{code.span({call.dot + 1, call.dot + 2}), "join"}, at_end_of(call.other, ", " + equal)};
  }
  const Span on = code.span(*call.on);
  if (code[call.condition().begin].is("[")) {
    return {{{on.file, on.begin, on.begin}, "[*"}, at_end_of(*call.on, ", " + equal + "]")};
  }
  const std::string added = fmt::format(" {} ({})", code.is_python() ? "&" : "&&", equal);
  if (call.on->size() == 1) return {at_end_of(*call.on, added)};
  return {{{on.file, on.begin, on.begin}, "("}, at_end_of(*call.on, ")" + added)};
}

Edits bin_frames(const Target& target, int id) {
  const Flow& flow = target.flow();
  if (flow[id].words.contains("range_bin")) return {};
  const JoinCall call(flow, id);
  const Code& code = call.code;
  const facts::Query& query = target.match.query();
  const model::Operator& op = target.op();
  const fix::Select* points = printed_select(target.action, "binned_points");
  const fix::Select* ranges = printed_select(target.action, "binned_ranges");
  const fix::Select* width = printed_select(target.action, "width");
  const int planned = ranges != nullptr && ranges->from.alias == "l" ? 0 : 1;
  const std::optional<int> copied = target.match.side_of(id, query.at(op.children[planned]));
  const std::optional<int> kept = target.match.side_of(id, query.at(op.children[1 - planned]));
  if (points == nullptr || ranges == nullptr || !copied || !kept || copied == kept) {
    throw Refusal(kOtherJoinOrder);
  }
  const int side = *copied == flow[id].inputs[0] ? 0 : 1;
  const Words compared = columns_in({query.join(op)->condition});
  require_plain_columns(call, 1 - side, points->columns.back().sql, compared);
  require_plain_columns(call, side, ranges->columns.back().sql, compared);
  // The range may then come from a later filter, which other users of the join do not have.
  const std::string condition = lowercase(condition_text(call));
  if (!call.on || contains(condition, "|") || contains(condition, " or ")) target.require_own(id);
  if (!code.can_precede(call.statement) || (call.how && !call.on)) {
    throw Refusal(
        "The patch needs a new statement before the join at {}, and there is no safe place for it.",
        flow.place(flow[id].span));
  }

  Edits edits;
  const std::string f = code.functions_prefix(edits);
  const std::string declare = code.is_python() ? "" : "val ";
  // Scala cannot declare a name twice.
  const std::string line = std::to_string(code.file().line_at(flow[id].span.begin));
  const auto new_name = [&](std::string_view python, std::string_view scala) {
    if (!code.is_python()) return std::string(scala) + line;
    return std::string(python) + (contains(code.file().text, python) ? line : "");
  };
  const std::string width_name = new_name("bin_width", "binWidth");
  const std::string point_name = new_name("bin_of_point", "binOfPoint");
  const std::string range_name = new_name("bins_of_range", "binsOfRange");
  const auto column = [&](const std::string& name, const std::string& sql) {
    if (sql.find_first_of("{}$") != std::string::npos) {
      throw Refusal(kNeedsEscape);
    }
    const std::string number =
        fmt::format("double('{}{{{}}}')", code.is_python() ? "" : "$", width_name);
    const std::string filled = replace_all(sql, "/ _width", "/ " + number);
    return fmt::format("{}{} = {}expr({}{})", declare, name, f,
                       filled == sql      ? ""
                       : code.is_python() ? "f"
                                          : "s",
                       string_literal(filled));
  };
  const std::string forward =
      ranges->where.empty() ? "" : fmt::format(".where({})", string_literal(ranges->where));
  std::vector<std::string> lines;
  if (width != nullptr) {
    lines.push_back(fmt::format(
        "{}{} = {}{}.selectExpr({}).first(){}", declare, width_name, call.side_text(side), forward,
        string_literal(width->aggregates.front().sql), code.is_python() ? "[0]" : ".getDouble(0)"));
  }
  lines.push_back(column(point_name, points->columns.back().sql));
  lines.push_back(column(range_name, ranges->columns.back().sql));
  edits.push_back(code.insert_before(call.statement, lines));

  // Spark cannot estimate an exploded side, and would shuffle where it used to broadcast.
  const bool needs_hint = query.join(op)->build_side == static_cast<plan::Side>(planned) &&
                          flow[flow.past_variables(*copied)].step != Step::kHint;
  std::array<std::string, 2> calls;
  calls.at(1 - side) = fmt::format(R"(.withColumn("point_bin", {}))", point_name);
  calls.at(side) = fmt::format(R"({}.withColumn("range_bin", {}){})", forward, range_name,
                               needs_hint ? R"(.hint("broadcast"))" : "");
  const Span& whole = flow[id].span;
  const std::size_t other_end = code.span(call.other).end;
  edits.push_back({{whole.file, code[call.dot - 1].end, code[call.dot - 1].end}, calls[0]});
  edits.push_back({{whole.file, other_end, other_end}, calls[1]});
  std::ranges::move(add_equal_bins(call, f), std::back_inserter(edits));
  edits.push_back(append_call(flow, id, R"(drop("point_bin", "range_bin"))"));
  return edits;
}

}  // namespace

Edits edit_binned_join(const Target& target) {
  const int id = target.only(target.match.nodes_of(target.op()));
  return target.flow()[id].block < 0 ? bin_frames(target, id) : edit_range_join(target);
}

}  // namespace afterglow::source
