#include "patch/job/job_edits.h"

#include <algorithm>
#include <array>

#include "afterglow/base/text.h"
#include "match/call_sites.h"

namespace afterglow::source {

const std::vector<QueryMatch>& JobTarget::matches(std::int64_t sql_id) const {
  static const std::vector<QueryMatch> none;
  const model::Execution* execution = run().find_execution(sql_id);
  return execution != nullptr ? matcher.matches(*execution).best : none;
}

const QueryMatch& JobTarget::own_match() const {
  const std::vector<QueryMatch>& all = matches(finding.sql_id.value_or(-1));
  if (all.empty()) throw Refusal(kQueryNotFound);
  if (all.size() > 1) {
    throw Refusal(kSeveralQueries, flow().place(flow()[all.front().action()].span),
                  flow().place(flow()[all.back().action()].span));
  }
  return all.front();
}

std::set<int> JobTarget::files_that_ran() const {
  constexpr std::size_t kMostLookedAt = 200;
  std::set<int> files;
  for (std::size_t i = 0; i < std::min(run().executions.size(), kMostLookedAt); ++i) {
    const Matcher::Matches& found = matcher.matches(run().executions[i]);
    const auto is_elsewhere = [&](const QueryMatch& match) {
      return flow()[match.action()].span != flow()[found.best.front().action()].span;
    };
    if (found.best.empty() || found.is_doubtful || std::ranges::any_of(found.best, is_elsewhere)) {
      continue;
    }
    files.insert(flow()[found.best.front().action()].span.file);
    if (found.best.size() > 1) continue;
    for (const int node : found.best.front().nodes()) {
      files.insert(flow()[node].span.file);
      for (const Span& caller : flow()[node].stack) files.insert(caller.file);
    }
  }
  for (std::size_t i = 0; i < std::min(run().stages.size(), kMostLookedAt); ++i) {
    const model::Stage& stage = run().stages[i];
    for (const Span& line : frames_in(*flow().files, stage.name, stage.details)) {
      files.insert(line.file);
    }
  }
  // A runner of SQL files has no query of its own, but it names the application.
  const std::string& name = run().application.name;
  for (int file = 0; file < std::ssize(flow().files->all); ++file) {
    const std::string& text = flow().files->all[file].text;
    if (contains(text, "appName(\"" + name + "\")") || contains(text, "appName('" + name + "')")) {
      files.insert(file);
    }
  }
  std::erase_if(files, [&](int file) { return !flow().files->all[file].is_python_or_scala(); });
  return files;
}

std::pair<Code, int> JobTarget::call_at(std::string_view call_site) const {
  const std::vector<Span> lines = frames_in(*flow().files, call_site, "");
  if (lines.empty())
    throw Refusal("The call site in the log does not name a line of the files in --source.");
  Code code(flow(), lines.front().file);
  const std::string verb = verb_of(call_site);
  std::vector<int> calls;
  for (int at = code.token_at(lines.front().begin);
       at < code.tokens().all().end && code[at].begin < lines.front().end; ++at) {
    if (code[at].is(verb) && code[at - 1].is(".")) calls.push_back(at);
  }
  // Scala logs a call without arguments at an earlier line of its chain.
  const int first = code.token_at(lines.front().begin);
  const int end = code.statement_at(first).end;
  for (int at = first; calls.empty() && at < end; at = code.tokens().next(at)) {
    if (code[at].is(verb) && code[at - 1].is(".")) calls.push_back(at);
  }
  if (calls.empty()) {
    throw Refusal(
        "The log shows a call of {} at {}, but that line has no such call. The file may have "
        "changed since the run.",
        verb, flow().place(lines.front()));
  }
  // The others on the line are in its arguments, or come before it in the chain.
  const Range statement = code.statement_at(calls.front());
  int call = calls.front();
  for (int at = call; at < statement.end; at = code.tokens().next(at)) {
    if (std::ranges::count(calls, at) > 0) call = at;
  }
  return {std::move(code), call};
}

bool removes_actions(const fix::Action& action) {
  return action.kind == "persist" || action.kind == "read_back" || action.kind == "remove_logging";
}

void require_work_remains(const model::Run& run, const analysis::Finding& finding,
                          const fix::Action& action,
                          const std::vector<const analysis::Finding*>& removing_actions) {
  if (action.kind != "persist" && action.kind != "read_back") return;
  for (const analysis::Finding* other : removing_actions) {
    model::Millis all_ms = 0;
    model::Millis gone_ms = 0;
    for (const int id : finding.stage_ids) {
      const model::Stage* stage = run.find_stage(id);
      if (stage == nullptr) continue;
      all_ms += stage->totals.metrics.run_ms;
      if (std::ranges::binary_search(other->stage_ids, id)) gone_ms += stage->totals.metrics.run_ms;
    }
    if (2 * gone_ms > all_ms) {
      throw Refusal(
          "The fix of finding {} already removes most of this work. Run the job with that fix "
          "first.",
          other->id);
    }
  }
}

std::optional<Edits> edit_job(const JobTarget& target) {
  using JobEditor = Edits (*)(const JobTarget&);
  constexpr std::array<std::pair<std::string_view, JobEditor>, 10> kJobEditors = {{
      {"remove_logging", edit_remove_logging},
      {"remove_cache", edit_remove_cache},
      {"remove_distinct", edit_remove_distinct},
      {"read_back", edit_read_back},
      {"give_schema", edit_schema},
      {"split_jdbc_read", edit_jdbc_read},
      {"use_built_ins", edit_use_built_ins},
      {"merge_totals", edit_loop_totals},
      {"combine_by_key", edit_group_by_key},
      {"broadcast_rdd", edit_rdd_join},
  }};
  if (target.action.kind == "persist") return edit_shared_cache(target);
  for (const auto& [kind, editor] : kJobEditors) {
    if (kind == target.action.kind) return editor(target);
  }
  return std::nullopt;
}

}  // namespace afterglow::source
