#include "match/job_places.h"

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/base/words.h"
#include "patch/job/job_edits.h"

namespace afterglow::source {
namespace {

/// Without the imports that they need.
Edits planned_edits(const JobTarget& target) {
  try {
    std::optional<Edits> edits = edit_job(target);
    if (!edits) {
      std::set<int> everything;
      for (int id = 0; id < std::ssize(target.flow().nodes); ++id) everything.insert(id);
      edits = edit_persist({target.own_match(), target.action, everything, target.omissions});
    }
    std::erase_if(*edits,
                  [](const Edit& edit) { return contains(edit.text, "from pyspark.sql import"); });
    return *edits;
  } catch (const Refusal&) {
    return {};
  }
}

/// The first line of the statement that an edit adds to.
Span statement_edited(const Flow& flow, const Edit& edit) {
  if (!flow.file(edit.span).is_python_or_scala()) return edit.span;
  const Code code(flow, edit.span.file);
  return code.span(code.statement_of(edit.span));
}

/// The longest count if the patch takes it out, or else the first that it does.
std::vector<Span> places_of_counts(const JobTarget& target, const Edits& edits) {
  const Flow& flow = target.flow();
  std::vector<Span> calls;
  const model::Execution* execution = target.run().find_execution(target.finding.sql_id);
  if (execution != nullptr && !target.matcher.matches(*execution).is_doubtful) {
    const Matcher::Matches& found = target.matcher.matches(*execution);
    for (const int runner : found.runners) calls.push_back(flow[runner].span);
    for (const QueryMatch& match : found.best) {
      if (found.runners.empty()) calls.push_back(flow[match.action()].span);
    }
  }
  for (const Span& call : calls) {
    for (const Edit& edit : edits) {
      if (edit.span.file == call.file && edit.span.begin <= call.begin &&
          call.end <= edit.span.end) {
        return {call};
      }
    }
  }
  return edits.empty() ? calls : std::vector{edits.front().span};
}

/// Where a UDF's function is written.
std::vector<Span> places_of_function(const Flow& flow, const std::string& name) {
  std::vector<Span> places;
  for (auto [it, end] = flow.functions.equal_range(name); it != end; ++it)
    places.push_back(it->second);
  for (int file = 0; name == "<lambda>" && file < std::ssize(flow.files->all); ++file) {
    if (flow.files->all[file].type != FileType::kPython) continue;
    const Code code(flow, file);
    for (int at = 0; at < code.tokens().all().end; ++at) {
      if (code[at].is("lambda") && code[at - 2].is("udf"))
        places.push_back(code.span({at, at + 1}));
    }
  }
  return places.size() == 1 ? places : std::vector<Span>();
}

/// Its steps that keep state, if the finding is about that; else its `writeStream`.
std::vector<Span> places_in_stream(const Flow& flow, bool is_about_state) {
  std::vector<Span> places;
  for (int id = 0; id < std::ssize(flow.nodes); ++id) {
    const Step step = flow[id].step;
    if ((is_about_state ? step == Step::kAggregate : step == Step::kAction) &&
        flow.reads_stream(id)) {
      places.push_back(flow[id].span);
    }
  }
  return places;
}

/// The one call of such a method in the finding's query, or else in all the code.
std::vector<Span> place_of_only(const analysis::Finding& finding, Matcher& matcher,
                                std::initializer_list<std::string_view> methods) {
  const Flow& flow = matcher.flow();
  const model::Execution* execution = matcher.facts().run().find_execution(finding.sql_id);
  std::set<Span> all;
  std::set<Span> own;
  for (int id = 0; id < std::ssize(flow.nodes); ++id) {
    if (!words::is_one_of(flow[id].verb, methods)) continue;
    all.insert(flow[id].span);
    if (execution == nullptr || matcher.matches(*execution).is_doubtful) continue;
    for (const QueryMatch& match : matcher.matches(*execution).best) {
      if (std::ranges::count(match.nodes(), id) > 0) own.insert(flow[id].span);
    }
  }
  const std::set<Span>& found = own.empty() ? all : own;
  return found.size() == 1 ? std::vector{*found.begin()} : std::vector<Span>();
}

}  // namespace

std::string evidence_of(const analysis::Finding& finding, std::string_view name) {
  for (const auto& [column, value] : finding.evidence) {
    if (column == name) return facts::as_text(value);
  }
  return "";
}

std::vector<Span> places_in_job(const analysis::Finding& finding, Matcher& matcher) {
  const Flow& flow = matcher.flow();
  if (finding.rule == "udf.python-row") {
    const std::string functions = evidence_of(finding, "functions");
    return places_of_function(flow, functions.substr(0, functions.find(',')));
  }
  if (finding.rule == "plan.rdd-round-trip") return place_of_only(finding, matcher, {"rdd"});
  if (words::is_one_of(finding.rule,
                       {"cache.evicted", "cache.never-released", "cache.replicated"})) {
    return place_of_only(finding, matcher, {"cache", "persist"});
  }
  const std::optional<fix::Action> none;
  const std::optional<fix::Action>& action = finding.fixes.empty() ? none : finding.fixes[0].action;
  // Tiny files come from a write, which may be one of several in a batch.
  if (finding.category == "streaming" && !action && finding.rule != "streaming.tiny-files") {
    return places_in_stream(flow, finding.rule == "streaming.growing-state");
  }
  if (!action || !words::is_one_of(action->kind, {"persist", "remove_cache", "remove_logging",
                                                  "read_back", "give_schema", "split_jdbc_read",
                                                  "merge_totals", "combine_by_key"})) {
    return {};
  }
  Omissions unused;
  const JobTarget target{matcher, finding, *action, unused};
  const Edits edits = planned_edits(target);
  if (action->kind == "remove_logging") return places_of_counts(target, edits);
  if (edits.empty() && action->kind == "remove_cache") {
    return place_of_only(finding, matcher, {"cache", "persist"});
  }
  if (edits.empty() && !target.argument("batch").empty()) {
    const std::vector<int> uses = uses_of_batch(flow);
    if (!uses.empty()) return {flow[uses.front()].span};
  }
  if (edits.empty()) return {};
  const bool adds_to_statement = action->kind == "persist" || action->kind == "read_back";
  return {adds_to_statement ? statement_edited(flow, edits.front()) : edits.front().span};
}

std::vector<Span> places_of_setting(const analysis::Finding& finding, Matcher& matcher,
                                    bool if_new) {
  if (finding.fixes.empty() || !finding.fixes[0].action ||
      finding.fixes[0].action->kind != "set_conf") {
    return {};
  }
  try {
    const Edits edits = edit_settings(matcher, finding.fixes[0].conf,
                                      matcher.facts().run().find_execution(finding.sql_id));
    for (const Edit& edit : edits) {
      if (edit.span.begin < edit.span.end) return {edit.span};
    }
    return if_new && !edits.empty() ? std::vector{edits.front().span} : std::vector<Span>();
  } catch (const Refusal&) {
    return {};
  }
}

}  // namespace afterglow::source
