#include "patch/edit.h"

#include <algorithm>

#include "afterglow/base/text.h"

namespace afterglow::source {
namespace {

bool has_control_letter(std::string_view text) {
  return std::ranges::any_of(text, [](char c) { return static_cast<unsigned char>(c) < ' '; });
}

}  // namespace

const model::Operator& Target::op() const {
  const model::Operator* found = only_operator_of(match.query(), action);
  if (found == nullptr)
    throw Refusal(
        "The fix does not name one operator of the query, so afterglow cannot find the code to "
        "change.");
  return *found;
}

int Target::only(const std::vector<int>& nodes) const {
  std::set<Span> spans;
  for (const int node : nodes) spans.insert(flow()[node].span);
  if (spans.empty())
    throw Refusal("The query was found in --source, but the part that this fix changes was not.");
  if (spans.size() == 1) return nodes.front();
  throw Refusal("More than one place in the code matches the plan, such as {} and {}.",
                flow().place(*spans.begin()), flow().place(*spans.rbegin()));
}

int Target::select_of(int node) const {
  if (flow()[node].block >= 0) return flow()[node].block;
  throw Refusal("afterglow can patch this fix only in SQL. Change the DataFrame code by hand.");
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
    throw Refusal(
        "The result of {} is also used by the code at {}, and this fix could make that code "
        "slower.",
        flow().place(flow()[node].span),
        flow().place(other.stack.size() > 1 ? other.stack.end()[-2] : other.span));
  }
  throw Refusal(
      "The query uses the code at {} several times, and this fix is for only one of those uses.",
      flow().place(flow()[node].span));
}

int Target::own_place(int node) const {
  for (int at = node; flow()[at].block < 0 && flow()[at].alternatives.empty();
       at = flow()[at].inputs.front()) {
    if (owns(at)) return at;
    if (flow()[at].step != Step::kUse) break;
  }
  require_own(node);
  throw Refusal("An `if` decides which DataFrame is used at {}.", flow().place(flow()[node].span));
}

std::string break_before(const Flow& flow, const Span& call) {
  const std::string_view lead = flow.text_before(call);
  if (!trim(lead).empty() || !flow.text(call).starts_with('.')) return "";
  const File& file = flow.file(call);
  const bool continued = trim(file.line(file.line_at(call.begin) - 1)).ends_with('\\');
  return fmt::format("{}{}{}", continued ? " \\" : "", file.line_ending(), lead);
}

Edit append_call(const Flow& flow, int node, const std::string& call) {
  const Span& span = flow[node].span;
  return {{span.file, span.end, span.end}, break_before(flow, span) + "." + call};
}

std::string string_literal(std::string_view text) {
  if (text.find_first_of("\"\\") != std::string_view::npos || has_control_letter(text)) {
    throw Refusal(kNeedsEscape);
  }
  return fmt::format("\"{}\"", text);
}

void require_fits_block(const Block& block, std::string_view text) {
  if (block.has_control)
    throw Refusal(
        "The SELECT contains template logic, such as a Jinja `if`, so its text can differ between "
        "runs.");
  const std::string quote = block.host_quote.size() == 1 ? block.host_quote : "";
  if (text.find_first_of(quote + "\\{}$;") != std::string_view::npos || has_control_letter(text) ||
      (!block.host_quote.empty() && (contains(text, block.host_quote) || contains(text, "%")))) {
    throw Refusal("The new SQL contains a character that would have to be escaped in this file.");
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
