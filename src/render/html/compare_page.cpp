#include <algorithm>
#include <set>

#include "afterglow/base/text.h"
#include "afterglow/base/version.h"
#include "afterglow/facts/cluster.h"
#include "afterglow/facts/names.h"
#include "afterglow/history/query.h"
#include "afterglow/plandiff/change.h"
#include "afterglow/render/comparison.h"
#include "cluster_text.h"
#include "compare/comparison_words.h"
#include "gate/plan_diff.h"
#include "html/document.h"
#include "html/page_data.h"

namespace afterglow::render {
namespace {

constexpr std::size_t kBytesOfEachRun = 1'600'000;
constexpr std::size_t kMostComparedRows = 1000;
constexpr std::size_t kMostComparedFindings = 20;
constexpr std::size_t kMostDiffLines = 4000;

Json side_data(const facts::Facts& facts) {
  const facts::Cluster& cluster = facts.get<facts::Cluster>();
  const Shown none;
  Packer packer(kBytesOfEachRun);
  PageTables page{facts, none, packer};
  page.add_timeline();
  return {{"application", application_json(facts)},
          {"cluster", cluster_summary(facts.run().application, cluster)},
          {"held_core_ms", cluster.core_ms_held},
          {"tables", std::move(page.tables)},
          {"texts", packer.texts()}};
}

/// The queries whose plans differ, the longest in either run first.
void add_plan_diffs(Json& data, const ComparedRuns& runs) {
  const std::vector<history::Query> before = history::queries_of(runs.before.run());
  const std::vector<history::Query> after = history::queries_of(runs.after.run());
  auto pairs = history::match_queries(before, after).pairs;
  std::erase_if(pairs, [&](const auto& pair) {
    return before[pair.before].shape == after[pair.after].shape;
  });
  std::ranges::stable_sort(pairs, std::greater(), [&](const auto& pair) {
    return std::max(before[pair.before].usage.value_or(history::Usage()).wall_ms,
                    after[pair.after].usage.value_or(history::Usage()).wall_ms);
  });
  data["changed_plans"] = pairs.size();
  Json& plans = data["plans"] = Json::array();
  std::size_t lines = 0;
  for (const auto& pair : pairs) {
    if (lines >= kMostDiffLines) break;
    const history::Query& was = before[pair.before];
    const history::Query& is = after[pair.after];
    const std::vector<std::string> diff = shape_diff(was.shape, is.shape);
    lines += diff.size();
    const model::Execution* execution =
        is.sql_ids.empty() ? nullptr : runs.after.run().find_execution(is.sql_ids.front());
    const auto change = [](const plandiff::Change& one) {
      return Json{{"direction", to_string(one.direction())}, {"message", one.message}};
    };
    std::vector<plandiff::Change> changes = plandiff::compare_shapes(was.shape, is.shape);
    std::set<std::string> told;
    std::erase_if(changes, [&](const auto& one) { return !told.insert(one.message).second; });
    plans.push_back(
        {{"query",
          execution != nullptr ? runs.after.get<facts::Names>().label(*execution) : is.name},
         {"changes", array_of(changes, change)},
         {"lines", array_of(diff, [](const std::string& line) { return excerpt(line, 240); })}});
  }
}

Json findings_data(Shown findings) {
  findings.resize(std::min(findings.size(), kMostComparedFindings));
  return array_of(findings, [](const analysis::Finding* one) { return finding_data(*one); });
}

}  // namespace

std::string comparison_page(const ComparedRuns& runs) {
  Json data = comparison_document(runs);
  for (const char* list : {"queries", "stages", "settings"}) {
    auto& rows = data[list].get_ref<Json::array_t&>();
    rows.resize(std::min(rows.size(), kMostComparedRows));
  }
  data["version"] = version();
  data["before"] = side_data(runs.before);
  data["after"] = side_data(runs.after);
  data["findings_gone"] = findings_data(runs.findings.gone);
  data["findings_new"] = findings_data(runs.findings.added);
  data["prediction"] = prediction_text(runs);
  add_plan_diffs(data, runs);
  const std::string title = "Two runs of " + shorten(runs.after.run().application.name, 60);
  return html_document({"compare", title, comparison_headline(runs)}, data);
}

}  // namespace afterglow::render
