#include "patch/sql/editor.h"

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/plan/relation.h"
#include "read/readers.h"

namespace afterglow::source {
namespace {

bool holds_comment(std::string_view gap) {
  return contains(gap, "--") || contains(gap, "/*") || contains(gap, "{#");
}

/// Whether the code goes on to add more text to the string in which the SELECT ends.
bool is_continued(const File& file, const Block& block) {
  const Tokens& tokens = *block.sql.tokens;
  if (block.host_quote.empty() || block.host_quote == "#") return false;
  const std::size_t closed = file.text.find(block.host_quote, tokens[tokens.all().end - 1].end);
  const std::size_t next = file.text.find_first_not_of(
      " \t\r\n\\", std::min(closed, file.text.size()) + block.host_quote.size());
  if (closed == std::string::npos || next == std::string::npos) return false;
  const std::string_view rest = std::string_view(file.text).substr(next, 2);
  return contains("+\"'", rest.substr(0, 1)) || rest == "f\"" || rest == "f'";
}

}  // namespace

SqlEditor::SqlEditor(const QueryMatch& match, int block, Edits& edits)
    : match_(&match), select_(&match.select(block)), edits_(&edits) {
  require_fits_block(this->block(), "");
  bool has_parameter = false;
  for (int at = sql().all.begin; at < sql().all.end; ++at) {
    const Token& token = tokens()[at];
    has_parameter =
        has_parameter || token.is("?") || contains(token.text, "{}") ||
        (!this->block().host_quote.empty() &&
         (token.text == "%s" || (token.is("%") && tokens()[at + 1].is_any({"s", "d"}))));
  }
  if (has_parameter || is_continued(flow().file(this->block().select), this->block())) {
    throw Refusal("The SELECT at {} is built at run time from parameters or from several strings.",
                  place());
  }
  names_ = words_of(tokens(), tokens().all());
}

Span SqlEditor::span_of(Range range) const {
  return {block().select.file, tokens()[range.begin].begin, tokens()[range.end - 1].end};
}

std::string SqlEditor::cased(std::string_view format) const {
  return flow().text(block().select).starts_with('s') ? lowercase(format) : std::string(format);
}

std::string SqlEditor::newline(int at, std::size_t more) const {
  const std::string& quote = block().host_quote;
  if (quote == "\"" || quote == "'") return " ";
  const File& file = flow().file(block().select);
  const std::string_view line = file.line(file.line_at(tokens()[at].begin));
  std::size_t lead = quote == "#" ? line.find("MAGIC") + 5 : 0;
  lead = line.find_first_not_of(quote.empty() ? " \t" : " \t|", lead);
  return fmt::format("{}{}{}", file.line_ending(), line.substr(0, lead), std::string(more, ' '));
}

std::string SqlEditor::newline_below(int at, std::size_t more) const {
  constexpr std::size_t kDeepestIndent = 40;
  const File& file = flow().file(block().select);
  const std::size_t column = tokens()[at].begin - file.line_start(tokens()[at].begin);
  const std::size_t indent = newline(at).size() - file.line_ending().size();
  return newline(at, more + (column >= indent && column <= kDeepestIndent ? column - indent : 4));
}

std::string SqlEditor::new_name(const std::string& wanted) {
  std::string base = wanted;
  std::erase_if(base, [](char letter) { return !is_word_letter(letter); });
  std::string name = base;
  const auto is_taken = [&] {
    return names_.contains(name) ||
           std::ranges::any_of(select_->columns,
                               [&](const Words& columns) { return columns.contains(name); });
  };
  for (int number = 2; is_taken(); ++number) name = fmt::format("{}_{}", base, number);
  names_.insert(name);
  return name;
}

std::string SqlEditor::copy(Range range) const {
  std::string text;
  for (int at = range.begin; at < range.end; ++at) {
    const bool touches = at == range.begin || tokens()[at].begin == tokens()[at - 1].end ||
                         tokens()[at - 1].is("(") || tokens()[at].is_any({")", ","});
    text.append(touches ? "" : " ").append(flow().text(span_of({at, at + 1})));
  }
  return text;
}

std::string SqlEditor::take(Range range) {
  const Span whole = span_of(range);
  Edits inside;
  std::erase_if(*edits_, [&](const Edit& edit) {
    const Span& span = edit.span;
    const bool is_inside = !edit.reshapes && span.file == whole.file && span.begin >= whole.begin &&
                           span.end <= whole.end && span.end > whole.begin &&
                           span.begin < whole.end;
    if (is_inside)
      inside.push_back({{0, span.begin - whole.begin, span.end - whole.begin}, edit.text});
    return is_inside;
  });
  return apply_edits(flow().text(whole), inside);
}

/// The gaps before the tokens from `first` to `last` that hold a comment.
std::string SqlEditor::comments_between(int first, int last) const {
  std::string kept;
  for (int at = first; at <= last; ++at) {
    const std::string_view gap =
        flow().text({block().select.file, tokens()[at - 1].end, tokens()[at].begin});
    if (holds_comment(gap)) kept += gap;
  }
  return kept;
}

bool SqlEditor::has_comment(Range range) const {
  return !comments_between(range.begin + 1, range.end - 1).empty();
}

void SqlEditor::add(Edit edit) {
  edit.block = select_->id;
  edits_->push_back(std::move(edit));
}

void SqlEditor::overwrite(Range range, const std::string& text) { add({span_of(range), text}); }

void SqlEditor::replace(Range range, const std::string& text) {
  overwrite(range, comments_between(range.begin + 1, range.end - 1) + text);
}

void SqlEditor::rewrite_value(Range range, const std::string& text) {
  const Tokens& tokens = this->tokens();
  const auto output = std::ranges::find(sql().outputs, range, &Output::all);
  std::string name;
  if (output != sql().outputs.end()) {
    const ColumnUse* argument = select().column_at(tokens.inside(range.begin + 1));
    if (!output->name.empty()) {
      name = copy({range.end - 1, range.end});
    } else if (tokens.next(range.begin + 1) == range.end &&
               (argument != nullptr || tokens[range.begin + 2].is("*"))) {
      name = fmt::format("`{}({})`", tokens[range.begin].text,
                         argument != nullptr ? argument->name : "1");
    }
  }
  const bool is_named = name.empty() || text.ends_with("." + name);
  replace(range, is_named ? text : words("{} AS {}", text, name));
}

void SqlEditor::erase(Range range, const std::string& text) {
  Span span = span_of(range);
  span.begin = tokens()[range.begin - 1].end;
  std::string kept = comments_between(range.begin, range.end - 1);
  // A comment needs one line break after it, and not two.
  const std::string_view next =
      text.empty() ? std::string_view(flow().file(span).text).substr(span.end) : text;
  if (next.starts_with('\n') || next.starts_with("\r\n"))
    kept.erase(kept.find_last_not_of(" \t\r\n") + 1);
  add({span, kept + text});
}

void SqlEditor::insert(std::size_t offset, const std::string& text) {
  const Span span = {block().select.file, offset, offset};
  const auto known = std::ranges::find_if(
      *edits_, [&](const Edit& edit) { return edit.span == span && !edit.reshapes; });
  if (known != edits_->end()) {
    known->text += text;
  } else {
    add({span, text});
  }
}

void SqlEditor::insert_before(int at, const std::string& text) { insert(tokens()[at].begin, text); }

void SqlEditor::insert_after(int at, const std::string& text) { insert(tokens()[at].end, text); }

void SqlEditor::replace_terms(std::vector<const SqlTerm*> terms, const std::string& added) {
  if (!added.empty() && !terms.empty()) {
    replace(terms.front()->range, added);
    terms.erase(terms.begin());
  } else if (!added.empty()) {
    if (block().where_has_or) insert_before(sql().where.begin + 1, "(");
    insert_after(sql().where.end - 1,
                 words(sql().where.size() > 0 ? "{}{}  AND {}" : "{}{}WHERE {}",
                       block().where_has_or ? ")" : "", newline(sql().from.begin), added));
  }
  bool any_kept = false;
  std::vector<Range> gone;
  for (const SqlTerm& term : select_->terms) {
    if (term.on >= 0) continue;
    if (std::ranges::count(terms, &term) == 0) {
      any_kept = true;
    } else {
      // Each goes with one AND.
      gone.push_back(any_kept ? Range{term.range.begin - 1, term.range.end}
                              : Range{term.range.begin, term.range.end + 1});
    }
  }
  if (!any_kept && !gone.empty()) gone = {sql().where};
  for (const Range range : gone) erase(range);
}

void SqlEditor::add_common_table(const std::string& name, const std::string& query,
                                 const std::vector<int>& users) {
  const auto holds_all = [&](Range range) {
    return std::ranges::all_of(users, [&](int user) {
      const Clauses& other = flow().blocks[user].sql;
      return other.tokens == sql().tokens && range.holds(other.all);
    });
  };
  // A table that it reads must be one that is defined before the new one.
  const Words read = words_in(query);
  const auto define = [&](int at, const Clauses& there) {
    for (const auto& [table, node] : sql().common_tables) {
      const auto seen = there.common_tables.find(table);
      if (read.contains(table) && (seen == there.common_tables.end() || seen->second != node)) {
        throw Refusal(
            "The SELECT at {} reads a WITH query that is not yet defined where the new one must "
            "go.",
            place());
      }
    }
    return words("{} AS ({}{})", name, newline(at, 2), replace_all(query, "\n", newline(at, 2)));
  };
  // Of the SELECTs around this one, the later is the inner.
  for (int id = select_->id; id >= 0 && flow().blocks[id].sql.tokens == sql().tokens; --id) {
    const Clauses& around = flow().blocks[id].sql;
    if (!around.query.holds(sql().all)) continue;
    const int at = around.query.begin;
    if (holds_all(around.query)) {
      const bool follows_with =
          tokens()[at - 1].is(")") && tokens()[tokens()[at - 1].partner - 1].is("as");
      if (follows_with) {
        insert_after(at - 1, "," + newline(at) + define(at, around));
      } else {
        insert_before(at, words("WITH {}{}", define(at, around), newline(at)));
      }
      return;
    }
    if (!tokens()[at - 1].is("(") || !tokens()[at - 2].is("as") ||
        !tokens()[at - 4].is_any({"with", ","})) {
      continue;
    }
    int end = at - 1;
    while (tokens()[end].kind != TokenKind::kEnd && tokens()[end].kind != TokenKind::kBreak &&
           !tokens()[end].is(")")) {
      end = tokens().next(end);
    }
    if (!holds_all({at, end})) continue;
    insert_before(at - 3, define(at - 3, around) + "," + newline(at - 3));
    return;
  }
  throw Refusal(
      "The SELECTs near {} are not in the same statement, so they cannot share a WITH query.",
      place());
}

void SqlEditor::reshape() const {
  edits_->push_back({.span = {block().select.file, block().select.begin, block().select.begin},
                     .block = select_->id,
                     .reshapes = true});
}

std::string spelling_of(const Tokens& tokens, Range range) {
  std::string text;
  for (int at = range.begin; at < range.end; ++at) {
    text += (tokens[at].kind == TokenKind::kString ? "'" : "") + tokens[at].text + " ";
  }
  return text;
}

std::string as_conjunct(const SqlEditor& editor, const SqlTerm& term) {
  const std::string text = editor.copy(term.range);
  return editor.tokens().has(term.range, {"or"}) ? "(" + text + ")" : text;
}

bool calls_random(const Tokens& tokens, Range range) {
  for (int at = range.begin; at < range.end; ++at) {
    if (tokens[at].is("tablesample") ||
        (tokens[at + 1].is("(") && plan::is_nondeterministic(tokens[at].text + "("))) {
      return true;
    }
  }
  return false;
}

bool users_ignore_repeats(const QueryMatch& match, int node, const Words& hidden) {
  const Flow& flow = match.flow();
  return std::ranges::all_of(flow[node].consumers, [&](int id) {
    const Node& user = flow[id];
    if (user.block < 0) {
      return hidden.empty() && (user.verb == "distinct" ||
                                (user.step == Step::kUse && users_ignore_repeats(match, id)));
    }
    if (flow[node].verb == "subquery") return user.step == Step::kJoin && user.inputs[1] == node;
    const ResolvedSelect& select = match.select(user.block);
    const std::optional<int> item = item_of(flow, id);
    const bool is_relation = item && select.sql->items[*item].node == id;
    if (is_relation && !hidden.empty() &&
        (select.has_star() || !select.sql->is_plain ||
         std::ranges::any_of(select.uses,
                             [&](const ColumnUse& use) { return hidden.contains(use.name); }))) {
      return false;
    }
    // A union or an IN takes columns by position.
    if (!hidden.empty() && (user.step == Step::kUnion || user.verb == "subquery" ||
                            (user.step == Step::kUse && !user.outputs.empty()))) {
      return false;
    }
    if (is_relation && select.sql->items[*item].is_semi_or_anti()) {
      return true;
    }
    if (user.step == Step::kAggregate) {
      return (select.sql->is_grouped || !select.sql->has_window) &&
             std::ranges::all_of(select.aggregates, [](const AggregateCall& call) {
               return call.is_distinct || call.function == "min" || call.function == "max";
             });
    }
    const bool hands_on = user.step == Step::kUse || user.step == Step::kProject ||
                          user.step == Step::kFilter || user.step == Step::kSort ||
                          user.step == Step::kUnion ||
                          (user.step == Step::kJoin && (item || !user.verb.empty()));
    return hands_on && users_ignore_repeats(match, id, is_relation ? Words() : hidden);
  });
}

}  // namespace afterglow::source
