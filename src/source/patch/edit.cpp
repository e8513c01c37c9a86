#include "patch/edit.h"

#include <algorithm>

#include "afterglow/base/text.h"
#include "match/places.h"

namespace afterglow::source {
namespace {

bool has_control_letter(std::string_view text) {
  return std::ranges::any_of(text, [](char c) { return static_cast<unsigned char>(c) < ' '; });
}

}  // namespace

Omissions*& Omissions::innermost() {
  // NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
  thread_local Omissions* current = nullptr;
  return current;
}

const model::Operator& Target::op() const {
  const model::Operator* found = operator_argument(match.query(), action);
  if (found == nullptr) throw Refusal("The fix is not tied to one step of the query.");
  return *found;
}

std::vector<const model::Operator*> Target::ops(std::string_view argument) const {
  std::vector<const model::Operator*> found;
  const auto listed = action.arguments.find(argument);
  if (listed == action.arguments.end()) return found;
  for (const std::string_view item : split(listed->second, ',')) {
    const std::int64_t id = parse_integer(trim(item)).value_or(-1);
    if (id >= 0 && id < std::ssize(match.query().plan().operators)) {
      found.push_back(&match.query().at(static_cast<int>(id)));
    }
  }
  return found;
}

int Target::only(const std::vector<int>& nodes) const {
  std::set<Span> spans;
  for (const int node : nodes) spans.insert(flow()[node].span);
  if (spans.empty()) throw Refusal("The step that it changes was not found in the source.");
  if (spans.size() == 1) return nodes.front();
  throw Refusal("More than one place fits, such as {} and {}.", flow().place(*spans.begin()),
                flow().place(*spans.rbegin()));
}

int Target::select_of(int node) const {
  if (flow()[node].block >= 0) return flow()[node].block;
  throw Refusal("This kind of fix has a patch for SQL only.");
}

bool Target::owns(int node) const {
  const std::set<int> ends = flow().ends_fed_by(node);
  // More instances than queries: one query runs this text for another of its steps too.
  return std::ranges::includes(measured, ends) && flow().instances(node).size() <= ends.size();
}

void Target::require_own(int node) const {
  if (owns(node)) return;
  for (const int end : flow().ends_fed_by(node)) {
    const Node& other = flow()[end];
    if (measured.contains(end)) continue;
    throw Refusal("{} also feeds the code at {}, for which this fix was not measured.",
                  flow().place(flow()[node].span),
                  flow().place(other.stack.size() > 1 ? other.stack.end()[-2] : other.span));
  }
  throw Refusal("{} serves several steps of the query.", flow().place(flow()[node].span));
}

int Target::own_place(int node) const {
  for (int at = node; flow()[at].block < 0 && flow()[at].alternatives.empty();
       at = flow()[at].inputs.front()) {
    if (owns(at)) return at;
    if (flow()[at].step != Step::kUse) break;
  }
  require_own(node);
  throw Refusal("The DataFrame at {} depends on an `if`.", flow().place(flow()[node].span));
}

Edit append_call(const Flow& flow, int node, const std::string& call) {
  const Span& span = flow[node].span;
  const File& file = flow.file(span);
  const int line = file.line_at(span.begin);
  const std::string_view lead = flow.text({span.file, file.line_starts[line - 1], span.begin});
  // In a chain with one call on each line, the new one gets its own.
  std::string gap;
  if (trim(lead).empty() && flow.text(span).starts_with('.')) {
    const bool continued = trim(file.line(line - 1)).ends_with('\\');
    gap = fmt::format("{}{}{}", continued ? " \\" : "", file.line_ending(), lead);
  }
  return {{span.file, span.end, span.end}, gap + "." + call};
}

std::string string_literal(std::string_view text) {
  if (text.find_first_of("\"\\") != std::string_view::npos || has_control_letter(text)) {
    throw Refusal("The new code has a character that would need an escape.");
  }
  return fmt::format("\"{}\"", text);
}

void require_fits_block(const Block& block, std::string_view text) {
  if (block.has_control) throw Refusal("A template decides which parts of this SELECT run.");
  const std::string quote = block.host_quote.size() == 1 ? block.host_quote : "";
  if (text.find_first_of(quote + "\\{}$;") != std::string_view::npos || has_control_letter(text) ||
      (!block.host_quote.empty() && (contains(text, block.host_quote) || contains(text, "%")))) {
    throw Refusal("The new SQL has a character that would need an escape here.");
  }
}

std::string apply_edits(std::string_view text, Edits edits) {
  std::ranges::stable_sort(edits, {}, &Edit::span);
  std::string result;
  std::size_t at = 0;
  for (const Edit& edit : edits) {
    std::string_view added = edit.text;
    // New hints for one SELECT share a comment.
    if (at == edit.span.begin && result.ends_with(" */") && added.starts_with(" /*+ ")) {
      result.replace(result.size() - 3, 3, ",");
      added.remove_prefix(4);
    }
    result.append(text.substr(at, edit.span.begin - at)).append(added);
    at = edit.span.end;
  }
  return result.append(text.substr(at));
}

}  // namespace afterglow::source
