#include "patch/sql/shared_pass.h"

#include <algorithm>

#include "afterglow/base/text.h"
#include "read/readers.h"

namespace afterglow::source {
namespace {

/// What must be the same for two SELECTs to share a pass: FROM, and the terms that join its tables.
std::set<std::string> shared_parts(const ResolvedSelect& select) {
  std::set<std::string> parts = {spelling_of(select.tokens(), select.sql->from)};
  for (const SqlTerm& term : select.terms) {
    if (term.on < 0 && term.items.size() > 1 && !term.equated.empty()) {
      parts.insert(spelling_of(select.tokens(), term.range));
    }
  }
  return parts;
}

}  // namespace

bool can_share_pass(const ResolvedSelect& first, const ResolvedSelect& other) {
  const Clauses& sql = *other.sql;
  const auto same_tables = [&](const auto& table) {
    const auto found = sql.common_tables.find(table.first);
    return found == sql.common_tables.end() || found->second == table.second;
  };
  return sql.tokens == first.sql->tokens && sql.is_plain && !sql.has_window &&
         sql.tail.size() == 0 && !sql.items.empty() && !calls_random(other.tokens(), sql.all) &&
         shared_parts(first) == shared_parts(other) &&
         std::ranges::all_of(first.sql->common_tables, same_tables);
}

bool has_plain_functions(const ResolvedSelect& select) {
  return std::ranges::all_of(select.aggregates, [&](const AggregateCall& call) {
    // Several DISTINCT totals would copy each row, in code too long for Java to compile.
    return is_basic_aggregate(call.function) && !call.is_distinct &&
           call.argument.end + 1 == call.range.end &&
           select.tokens().find(call.argument, {","}) == call.argument.end;
  });
}

BranchFilters::BranchFilters(const SqlEditor& editor,
                             const std::vector<const ResolvedSelect*>& branches) {
  for (const ResolvedSelect* branch : branches) {
    own.emplace_back();
    std::vector<std::string> parts;
    for (const SqlTerm& term : branch->terms) {
      const auto has_it = [&](const ResolvedSelect* other) {
        return std::ranges::any_of(other->terms, [&](const SqlTerm& its) {
          return its.on < 0 && spelling_of(editor.tokens(), its.range) ==
                                   spelling_of(editor.tokens(), term.range);
        });
      };
      if (term.on >= 0 || (branch->sql->outer >= 0 && !term.is_resolved)) continue;
      if (std::ranges::all_of(branches, has_it)) {
        if (branch == branches.front()) common.push_back(&term);
        continue;
      }
      if (words_of(editor.tokens(), term.range).contains("select")) {
        throw Refusal(
            "The SELECTs near {} have different subqueries in WHERE, so they cannot be merged.",
            editor.place());
      }
      own.back().push_back(&term);
      parts.push_back(as_conjunct(editor, term));
    }
    tests.push_back(join(parts, editor.words(" AND ")));
  }
}

std::string BranchFilters::any(const SqlEditor& editor, const std::string& line) const {
  std::vector<std::string> distinct;
  for (const std::string& test : tests) {
    if (test.empty()) return "";
    if (std::ranges::count(distinct, test) == 0) distinct.push_back(test);
  }
  return "(" + join(distinct, editor.words("{}OR ", line)) + ")";
}

std::string BranchFilters::total(const SqlEditor& editor, std::size_t branch,
                                 const AggregateCall& call) const {
  std::string value = editor.copy(call.argument);
  if (!tests[branch].empty()) {
    value = editor.words("CASE WHEN {} THEN {} END", tests[branch], value == "*" ? "1" : value);
  }
  return editor.words("{}({})", call.function, value);
}

std::string BranchFilters::from_where(const SqlEditor& editor) const {
  std::vector<std::string> where;
  where.reserve(common.size() + 1);
  for (const SqlTerm* term : common) where.push_back(as_conjunct(editor, *term));
  if (std::string wanted = any(editor, "\n    "); !wanted.empty())
    where.push_back(std::move(wanted));
  return editor.copy(editor.sql().from) +
         (where.empty() ? "" : editor.words("\nWHERE {}", join(where, editor.words("\n  AND "))));
}

}  // namespace afterglow::source
