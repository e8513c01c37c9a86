#include "afterglow/facts/call_sites.h"

#include <algorithm>
#include <utility>

#include "afterglow/base/text.h"
#include "afterglow/model/texts.h"
#include "phrases.h"

namespace afterglow::facts {
namespace {

bool is_library_frame(std::string_view frame) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{
          "org.apache.", "java.", "jdk.", "sun.", "scala.", "py4j.", "com.databricks.", "io.delta.",
          "com.nvidia.", "io.netty.", "com.google.", "com.fasterxml."},
      [&](std::string_view package) { return frame.starts_with(package); });
}

}  // namespace

bool is_anonymous_site(std::string_view site) {
  return site.empty() || site.ends_with(":0") || contains(site, "$anonfun$") ||
         contains(site, "CompletableFuture.java") || contains(site, "FutureTask.java") ||
         contains(site, "ThreadPoolExecutor.java") || contains(site, "PythonRDD.scala");
}

std::string_view action_of(std::string_view call_site) {
  const std::string_view action = call_site.substr(0, call_site.find(" at "));
  return action.empty() || contains(action, "$") ? "query" : action;
}

std::vector<std::string_view> user_frames(std::string_view call_stack) {
  std::vector<std::string_view> places;
  call_stack = call_stack.substr(0, call_stack.find(model::kStatementHeading));
  for (std::string_view frame : split(call_stack, '\n')) {
    frame = trim(frame);
    if (!frame.ends_with(')') || is_library_frame(frame)) continue;
    const std::size_t open = frame.rfind('(');
    if (open == std::string_view::npos) continue;
    const std::string_view place = frame.substr(open + 1, frame.size() - open - 2);
    if (contains(place, ":")) places.push_back(without_folders(place));
  }
  return places;
}

std::string user_code_in(std::string_view call_site, std::string_view call_stack) {
  const std::size_t at = call_site.rfind(" at ");
  if (at != std::string_view::npos && !is_anonymous_site(call_site) &&
      call_site.find(':', at) != std::string_view::npos) {
    return std::string(without_folders(call_site.substr(at + 4)));
  }
  const std::vector<std::string_view> frames = user_frames(call_stack);
  return frames.empty() ? "" : std::string(frames.front());
}

std::vector<std::string_view> statements_of(const model::Execution& execution) {
  std::vector<std::string_view> statements;
  const std::string_view details = execution.details;
  for (std::size_t at = details.find(model::kStatementHeading); at != std::string_view::npos;) {
    const std::size_t start = details.find('\n', at + model::kStatementHeading.size());
    if (start == std::string_view::npos) break;
    at = details.find(model::kStatementHeading, start);
    statements.push_back(trim(details.substr(0, at).substr(start)));
  }
  if (statements.empty() && is_sql_statement(execution.description)) {
    statements.push_back(trim(execution.description));
  }
  return statements;
}

std::string sql_text_of(const model::Execution& execution) {
  const std::vector<std::string_view> statements = statements_of(execution);
  return join({statements.begin(), statements.end()}, ";\n");
}

bool lacks_python_line(const model::Execution& execution) {
  return contains(execution.details, "py4j.") &&
         user_code_in(execution.description, execution.details).empty();
}

std::string_view without_leading_comments(std::string_view sql) {
  sql = trim(sql);
  while (sql.starts_with("--") || sql.starts_with("/*")) {
    const std::string_view close = sql[0] == '-' ? "\n" : "*/";
    const std::size_t end = sql.find(close);
    if (end == std::string_view::npos) return "";
    sql = trim(sql.substr(end + close.size()));
  }
  return sql;
}

bool is_sql_statement(std::string_view text) {
  constexpr std::size_t kLongestRead = 2000;
  const std::string_view sql = without_leading_comments(text);
  // Spark can cut a description inside its first comment.
  if (sql.empty()) return !trim(text).empty();
  const std::string start = lowercase(shorten(sql.substr(0, kLongestRead), kLongestRead));
  return std::ranges::any_of(
      std::initializer_list<std::pair<std::string_view, std::string_view>>{
          {"select ", " from "},
          {"with ", " as ("},
          {"insert into ", ""},
          {"insert overwrite ", ""},
          {"create table ", ""},
          {"create or replace ", ""},
          {"merge into ", ""},
          {"update ", " set "},
          {"delete from ", ""},
          {"cache table ", ""}},
      [&](const auto& words) {
        return start.starts_with(words.first) && contains(start, words.second);
      });
}

bool is_file_listing(const model::Job& job) {
  return job.description.starts_with(model::kListingDescription);
}

}  // namespace afterglow::facts
