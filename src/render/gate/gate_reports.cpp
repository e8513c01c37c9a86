#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "afterglow/base/text.h"
#include "afterglow/render/gate.h"
#include "ci/junit.h"
#include "ci/markdown.h"
#include "ci/sarif.h"
#include "plan_diff.h"
#include "summary.h"

namespace afterglow::render {
namespace {

std::string change_markdown(const Told& told) {
  const gate::Judged& judged = *told.judged;
  const gate::Change& change = judged.change;
  std::string text = fmt::format("**{}** `{}`: {}\n\n", standing_of(judged), change.id(),
                                 markdown_text(told.text()));
  const auto add = [&](std::string_view label, std::string_view what) {
    if (!what.empty()) text += fmt::format("*{}:* {}\n\n", label, markdown_text(what));
  };
  const bool open = judged.level > gate::Level::kNote && !judged.waived;
  if (const auto diff = change_diff(change); open && !diff.empty())
    text += markdown_block("diff", diff);
  add("Reason", judged.waived.value_or(""));
  if (open) add("At", location_text(judged));
  add("Cost", judged.cost.value_or(gate::Cost()).message);
  if (open) add("Fix", change.fix);
  return text;
}

std::string query_markdown(const gate::QueryResult& query) {
  constexpr std::size_t kLongestPlan = 100;
  std::string text = fmt::format("### {}\n\n", markdown_text(query_title(query)));
  for (const Told& told : distinct_changes(query)) text += change_markdown(told);
  const std::vector<std::string> diff =
      query.fails() ? plan_diff(query) : std::vector<std::string>();
  if (diff.size() < 2 || diff.size() > kLongestPlan) return text;
  return text + markdown_fold("The whole plan", markdown_block("diff", diff));
}

Annotation change_annotation(const gate::Result& result, const gate::QueryResult& query,
                             const gate::Judged& judged) {
  const gate::Change& change = judged.change;
  const std::string& name = query.query().name;
  std::vector<std::string> lines = change_diff(change);
  lines.insert(lines.begin(), fmt::format("{}: {}", name, change_text(change)));
  if (judged.cost) lines.push_back("Cost: " + judged.cost->message);
  if (!change.fix.empty()) lines.push_back("Fix: " + change.fix);
  return {change.id(),
          std::string(change.info().title),
          to_string(judged.level),
          join(lines, "\n"),
          judged.location                ? judged.location->file
          : query.query().source.empty() ? result.baseline_source
                                         : query.query().source,
          name,
          stable_hash(join({name, change.id(), change.check, join(change.tables, ","),
                            join(change.columns, ",")},
                           "\n")),
          judged.location ? judged.location->line : 1};
}

TestCase query_case(const gate::QueryResult& query, const gate::Result& result) {
  TestCase test = {query.query().name};
  Screen screen;
  show_changes(screen, query);
  if (query.fails()) {
    test.ending = TestCase::Ending::kFailure;
    test.message = std::ranges::find_if(query.changes, &gate::Judged::fails)->change.message;
    screen.gap();
    if (can_accept(result)) screen.line("To accept: " + accept_command(result));
  } else if (query.after == nullptr) {
    test.ending = TestCase::Ending::kSkipped;
    test.message = "It is in the baseline only";
  }
  test.details = screen.text();
  return test;
}

}  // namespace

std::string gate_markdown(const gate::Result& result) {
  constexpr std::array kHeadings = {"passed", "failed", "inconclusive"};
  std::string text = fmt::format("## afterglow gate {}: {}\n\n",
                                 kHeadings[static_cast<int>(result.verdict)], gate_summary(result));
  std::vector<std::string> sections;
  for (const std::string& doubt : result.doubts)
    sections.push_back(fmt::format("> **Cannot tell:** {}\n\n", markdown_text(doubt)));
  for (const gate::QueryResult* query : changed_queries(result))
    sections.push_back(query_markdown(*query));
  for (const gate::StaleWaiver& stale : result.stale_waivers) {
    sections.push_back(fmt::format("> **Stale:** {}\n\n", markdown_text(stale_waiver_text(stale))));
  }
  text += within_comment_limit(sections, "section");
  if (!can_accept(result)) return text;
  return text + "If these changes are intended, write a new baseline:\n\n" +
         markdown_block("sh", {accept_command(result)});
}

std::string gate_sarif(const gate::Result& result) {
  std::vector<Annotation> annotations;
  for (const gate::QueryResult* query : changed_queries(result)) {
    for (const gate::Judged& judged : query->changes) {
      // Code scanning would open an alert for an improvement, for new work, and for a result that
      // is marked as suppressed.
      const bool regressed = judged.change.direction() == plandiff::Direction::kRegression &&
                             judged.change.excuse == plandiff::Excuse::kNone;
      const bool alerts = !judged.waived && (judged.level > gate::Level::kNote || regressed);
      if (alerts) annotations.push_back(change_annotation(result, *query, judged));
    }
  }
  return sarif_log(annotations, result.doubts);
}

std::string gate_junit(const gate::Result& result) {
  std::vector<TestCase> cases;
  cases.reserve(result.queries.size());
  for (const gate::QueryResult& query : result.queries) cases.push_back(query_case(query, result));
  if (!result.doubts.empty()) {
    cases.push_back({"inputs can be compared", TestCase::Ending::kError, result.doubts.front(),
                     join(result.doubts, "\n")});
  }
  for (const gate::StaleWaiver& stale : result.stale_waivers) {
    cases.push_back({"stale waiver", TestCase::Ending::kSkipped, stale_waiver_text(stale)});
  }
  return junit_report("afterglow.gate", cases);
}

}  // namespace afterglow::render
