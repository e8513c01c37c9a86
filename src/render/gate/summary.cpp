#include "summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "afterglow/base/name_set.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"

namespace afterglow::render {
namespace {

/// What tells a query from others of its name, which Spark gave it: ", which writes sales".
std::string purpose_of(const gate::Query& query) {
  constexpr std::size_t kMostTables = 3;
  if (query.named) return "";
  for (const plandiff::Step& step : query.shape) {
    const auto* write = step.as<plandiff::WriteStep>();
    if (write != nullptr && !write->table.empty()) return ", which writes " + write->table;
  }
  if (!contains(query.name, "<unknown>") && !contains(query.name, "AccessorImpl.java")) return "";
  const Names tables = plandiff::tables_of(query.shape);
  if (tables.empty()) return "";
  return ", which reads " +
         (tables.size() > kMostTables ? format_count(tables.size(), "table") : spoken(tables));
}

}  // namespace

std::string gate_summary(const gate::Result& result) {
  std::map<std::string_view, std::size_t> counts;
  std::size_t queries = 0;
  std::size_t failing = 0;
  for (const gate::QueryResult& query : result.queries) {
    const bool has_plan = !query.query().shape.empty();
    if (query.after != nullptr && (has_plan || !query.changes.empty())) ++queries;
    if (query.fails()) ++failing;
    if (query.before == nullptr &&
        std::ranges::any_of(query.changes, [](const gate::Judged& judged) {
          return judged.change.is(gate::RunChange::kQueryAdded);
        }))
      ++counts["new"];
    if (query.after == nullptr) ++counts["gone"];
    for (const gate::Judged& judged : query.changes) ++counts[standing_of(judged)];
  }
  const auto of_queries = [](std::size_t count) { return format_count(count, "query"); };
  std::vector<std::string> parts = {queries == 0 ? "no regression"
                                                 : "no regression in " + of_queries(queries)};
  if (failing > 0) {
    parts = {fmt::format("{} in {}{}", format_count(counts["error"], "regression"),
                         failing < queries ? format_count(failing) + " of " : "",
                         of_queries(std::max(failing, queries)))};
  } else if (result.verdict == gate::Verdict::kInconclusive) {
    parts = {"the inputs cannot show that there is no regression"};
  }
  if (counts["warning"] > 0) parts.push_back(format_count(counts["warning"], "warning"));
  if (counts["waived"] > 0) parts.push_back(format_count(counts["waived"], "change") + " waived");
  if (counts["better"] > 0) parts.push_back(format_count(counts["better"], "improvement"));
  if (counts["new"] > 0) parts.push_back(of_queries(counts["new"]) + " new");
  if (counts["gone"] > 0) parts.push_back(of_queries(counts["gone"]) + " gone");
  return join(parts, "; ");
}

std::string_view standing_of(const gate::Judged& judged) {
  if (judged.waived) return "waived";
  const bool better = judged.change.direction() == plandiff::Direction::kImprovement;
  return better && judged.level == gate::Level::kNote ? "better" : to_string(judged.level);
}

std::string change_text(const gate::Change& change) {
  return change.reason.empty() ? change.message
                               : fmt::format("{}. {}", change.message, change.reason);
}

std::string location_text(const gate::Judged& judged) {
  return judged.location ? fmt::format("{}:{}", judged.location->file, judged.location->line) : "";
}

bool can_accept(const gate::Result& result) {
  const auto by_baseline = [](const gate::Judged& judged) {
    const gate::Change& change = judged.change;
    if (change.is(gate::RunChange::kQueryRemoved))
      return judged.level > gate::Level::kNote && !judged.waived;
    return judged.fails() && !change.is(gate::RunChange::kLimitExceeded) &&
           !change.is(gate::RunChange::kExpectationFailed);
  };
  return result.verdict != gate::Verdict::kPass &&
         std::ranges::any_of(result.queries, [&](const gate::QueryResult& query) {
           return std::ranges::any_of(query.changes, by_baseline);
         });
}

bool needs_attention(const gate::QueryResult& query) {
  return std::ranges::any_of(
      query.changes, [](const gate::Judged& judged) { return judged.level > gate::Level::kNote; });
}

std::vector<const gate::QueryResult*> changed_queries(const gate::Result& result) {
  std::vector<const gate::QueryResult*> queries;
  for (const gate::QueryResult& query : result.queries) {
    if (!query.changes.empty()) queries.push_back(&query);
  }
  std::ranges::stable_sort(queries, std::greater<>(), [](const gate::QueryResult* query) {
    return std::pair(query->fails(), needs_attention(*query));
  });
  return queries;
}

std::string Told::text() const {
  const gate::Change& change = judged->change;
  if (times == 1) return change_text(change);
  return fmt::format("{} (in {} places){}{}", change.message, times,
                     change.reason.empty() ? "" : ". ", change.reason);
}

std::vector<Told> distinct_changes(const gate::QueryResult& query) {
  std::vector<Told> told;
  std::map<std::string, std::size_t> positions;
  for (const gate::Judged& judged : query.changes) {
    const std::string key = fmt::format(
        "{}\n{}\n{}\n{}\n{}", standing_of(judged), change_text(judged.change),
        location_text(judged), judged.waived.value_or(""), judged.cost ? judged.cost->message : "");
    const auto [entry, is_new] = positions.emplace(key, told.size());
    if (is_new) {
      told.push_back({&judged});
    } else {
      ++told[entry->second].times;
    }
  }
  return told;
}

std::string query_title(const gate::QueryResult& query) {
  const gate::Query& own = query.query();
  std::string title = own.name + purpose_of(own);
  if (query.before == nullptr || query.before->name == own.name) return title;
  return fmt::format("{} (against {})", title, query.before->name);
}

std::string stale_waiver_text(const gate::StaleWaiver& stale) {
  const gate::Waiver& waiver = stale.waiver;
  return fmt::format(
      "{}: the waiver \"{}\" {}", waiver.location, shorten(waiver.reason, 80),
      stale.expired ? "expired after " + waiver.expires : "no longer matches any change");
}

std::string accept_command(const gate::Result& result) {
  std::vector<std::string> words;
  words.reserve(result.accept_command.size());
  for (const std::string& word : result.accept_command) words.push_back(shell_word(word));
  return join(words, " ");
}

}  // namespace afterglow::render
