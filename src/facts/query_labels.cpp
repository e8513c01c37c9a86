#include "query_labels.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "afterglow/base/text.h"
#include "afterglow/base/threads.h"
#include "afterglow/base/words.h"
#include "afterglow/facts/call_sites.h"
#include "afterglow/facts/names.h"
#include "afterglow/facts/queries.h"

namespace afterglow::facts {
namespace {

/// The value after a key in a comment: `"key": "value"`, `key='value'` or `key: value`.
std::string_view tag_value(std::string_view comments, std::string_view key) {
  for (std::size_t at = comments.find(key); at != std::string_view::npos;
       at = comments.find(key, at + 1)) {
    if (at > 0 && (words::is_alphanumeric(comments[at - 1]) || comments[at - 1] == '_')) continue;
    std::string_view rest = comments.substr(at + key.size());
    const std::size_t start = rest.find_first_not_of("\"' :=");
    if (start == std::string_view::npos || rest.find_first_of(":=") >= start) continue;
    const bool quoted = rest[start - 1] == '"' || rest[start - 1] == '\'';
    rest.remove_prefix(start);
    return trim(rest.substr(0, rest.find_first_of(quoted ? "\"'\n" : ",*}\n")));
  }
  return "";
}

/// dbt and its like put their comment before the statement, or after it.
std::string tag_of(std::string_view sql) {
  std::string comments(sql.substr(0, sql.size() - without_leading_comments(sql).size()));
  if (const std::size_t open = sql.rfind("/*"); open != sql.npos && sql.ends_with("*/")) {
    comments += sql.substr(open);
  }
  // "model.project.name", which a test or a version follows with one more part.
  const std::vector<std::string_view> node = split(tag_value(comments, "node_id"), '.');
  if (node.size() >= 3) return fmt::format("{} {}", node[0], node[2]);
  for (const std::string_view key : {"query_tag", "query_name", "model", "name"}) {
    const std::string_view value = tag_value(comments, key);
    if (!value.empty()) return std::string(value);
  }
  const std::string_view task = tag_value(comments, "task_id");
  return task.empty() ? "" : fmt::format("task {}", task);
}

/// Databricks describes a query by the first characters of its cell, or of its own wrapper.
bool is_start_of_cell(std::string_view description) {
  const std::string_view code = trim(description);
  const bool imports = (code.starts_with("import ") || code.starts_with("from ")) &&
                       contains(code, "import ") && contains(code, "\n");
  return imports ||
         (description.starts_with('\n') && code.ends_with("...") && !is_sql_statement(description));
}

bool is_micro_batch(const model::Execution& execution) {
  return contains(execution.description, "\nrunId = ");
}

/// A stream's description is its name, if it has one, and then lines of ids.
std::string_view description_of(const model::Execution& execution) {
  const std::string_view text = execution.description;
  if (is_micro_batch(execution)) return trim(text.substr(0, text.find("\nid = ")));
  return is_start_of_cell(text) ? "" : text;
}

/// "<ipython-input-3-9f2c>:2" and "<command-3>:2" as "cell 3:2".
std::string spelled_place(std::string_view place) {
  for (const std::string_view prefix : {"<ipython-input-", "<command-", "command-"}) {
    if (!place.starts_with(prefix)) continue;
    const std::string_view rest = place.substr(prefix.size());
    return fmt::format("cell {}{}", rest.substr(0, rest.find_first_of("->:")),
                       place.substr(place.rfind(':')));
  }
  return std::string(place);
}

/// A query, and all that could name it.
struct Naming {
  const model::Execution* execution = nullptr;
  std::string label;
  std::string_view action;
  std::string target;
  std::vector<std::string> places;  ///< Innermost first.
  bool described = false;           ///< The label is the owner's own text.
  std::string identity;
};

using Namings = std::vector<Naming*>;

std::string tables_read(const Facts& facts, const model::Execution& execution) {
  const model::Plan& plan = execution.plan;
  return plan.operators.empty() ? ""
                                : describe_sources(query_of(facts, execution), plan.operators[0]);
}

/// A command that runs its own jobs has a plan of one line, which names no table.
std::string_view command_in(const model::Plan& plan) {
  if (plan.operators.empty()) return "";
  for (const auto& [name, statement] :
       std::initializer_list<std::pair<std::string_view, std::string_view>>{
           {"Execute Analyze", "ANALYZE TABLE"},
           {"Execute RepairTable", "REPAIR TABLE"},
           {"Execute AlterTableRecoverPartitions", "REPAIR TABLE"}}) {
    if (plan.operators.front().name.starts_with(name)) return statement;
  }
  return "";
}

/// For a query with no description, no call site and no target: "count of orders".
std::string label_by_tables(std::string_view action, const std::string& tables) {
  const std::string_view noun = action == "sql"          ? "SQL statement"
                                : action == "showString" ? "show"
                                                         : action;
  if (tables.empty()) return std::string(noun);
  const std::string_view link = action == "count" ? "of" : action == "stream" ? "from" : "on";
  return fmt::format("{} {} {}", noun, link, tables);
}

Naming first_naming(const Facts& facts, const model::Execution& execution) {
  Naming naming{.execution = &execution};
  const Query& query = query_of(facts, execution);
  for (const model::Operator* op : query.all(plan::Kind::kWrite)) {
    const plan::Write* write = query.write(*op);
    if (write != nullptr && naming.target.empty()) naming.target = write->name;
  }
  const std::string_view description = description_of(execution);
  const std::size_t at = description.find(" at ");
  const std::string site = user_code_in(description, "");
  const bool is_site = !site.empty() && !words::is_digit(description[at + 4]) &&
                       description.find(' ') == at &&
                       parse_integer(site.substr(site.rfind(':') + 1));
  naming.described = !is_site && !is_anonymous_site(description);
  naming.action = is_micro_batch(execution) ? "stream" : action_of(description);
  for (const std::string_view place : user_frames(execution.details)) {
    naming.places.push_back(spelled_place(place));
  }
  if (is_site && naming.places.empty()) naming.places.push_back(spelled_place(site));

  const std::vector<std::string_view> statements = statements_of(execution);
  const bool described_by_sql = naming.described && is_sql_statement(description);
  const bool takes_tag = statements.size() == 1 && (described_by_sql || !naming.described);
  if (std::string tag = takes_tag ? tag_of(statements[0]) : ""; !tag.empty()) {
    naming.label = std::move(tag);
    naming.described = true;
  } else if (naming.described) {
    const std::string_view sql = described_by_sql ? without_leading_comments(description) : "";
    naming.label = sql.empty() ? description : sql;
  } else if (!naming.places.empty()) {
    naming.label =
        fmt::format("{} at {}", naming.action, is_site ? spelled_place(site) : naming.places[0]);
  } else if (!naming.target.empty()) {
    naming.label = "write of " + naming.target;
  } else if (const std::string_view command = command_in(execution.plan); !command.empty()) {
    naming.label = command;
  } else {
    naming.label = label_by_tables(naming.action, tables_read(facts, execution));
  }
  naming.label = shorten(naming.label, kLabelWidth);
  return naming;
}

/// The same for the repeats of a plan, and much quicker than a fingerprint, which parses it.
std::uint64_t hash_without_digits(const model::Plan& plan) {
  std::uint64_t hash = 0;
  for (const model::Operator& op : plan.operators) {
    for (const char c : op.text) {
      if (!words::is_digit(c)) hash = hash * 1099511628211U + static_cast<unsigned char>(c);
    }
  }
  return hash;
}

void identify(const Facts& facts, const Namings& group) {
  std::unordered_map<std::uint64_t, const std::string*> fingerprints;
  for (Naming* naming : group) {
    const std::string*& known =
        fingerprints[hash_without_digits(plan_as_written(*naming->execution))];
    if (known == nullptr) known = &facts.get<Names>().fingerprint(*naming->execution);
    naming->identity = *known;
  }
}

/// The first run of each different query.
Namings different_queries(const Namings& group) {
  Namings firsts;
  std::set<std::string_view> seen;
  for (Naming* naming : group) {
    if (seen.insert(naming->identity).second) firsts.push_back(naming);
  }
  return firsts;
}

/// A loop that adds to one DataFrame has a longer plan in each iteration.
bool is_growing_loop(const Namings& queries) {
  constexpr std::size_t kFewestIterations = 5;
  const auto size = [](const Naming* naming) {
    return plan_as_written(*naming->execution).operators.size();
  };
  return queries.size() >= kFewestIterations && std::ranges::is_sorted(queries, {}, size) &&
         size(queries.front()) < size(queries.back());
}

/// Cuts a label, and keeps the end that tells it from others.
std::string shorten_label(std::string_view label) {
  if (text_width(label) <= kLabelWidth) return std::string(label);
  for (const std::string_view mark : {": ", " #"}) {
    const std::size_t at = label.rfind(mark);
    if (at == std::string_view::npos) continue;
    const std::size_t end_width = text_width(label.substr(at));
    if (4 * end_width <= 3 * kLabelWidth) {
      return shorten(label.substr(0, at), kLabelWidth - end_width).append(label.substr(at));
    }
  }
  return shorten(label, kLabelWidth);
}

std::string with_detail(const Naming& naming, std::string_view detail) {
  return shorten_label(fmt::format("{}: {}", naming.label, detail));
}

/// Relabels a group of different queries if that tells any of them apart.
template <class Label>
bool relabel(const Namings& group, const Label& label_for) {
  std::map<std::string_view, std::string> labels;
  std::set<std::string> different;
  for (const Naming* naming : different_queries(group)) {
    different.insert(labels[naming->identity] = label_for(*naming));
  }
  if (different.size() < 2) return false;
  for (Naming* naming : group) naming->label = labels[naming->identity];
  return true;
}

bool relabel_by_target(const Namings& group) {
  return relabel(group, [](const Naming& naming) {
    if (naming.target.empty() || naming.label.starts_with("write of ")) return naming.label;
    const std::string write = "write of " + naming.target;
    return naming.described ? with_detail(naming, write) : shorten(write, kLabelWidth);
  });
}

bool relabel_by_caller(const Namings& group) {
  std::size_t deepest = 0;
  for (const Naming* naming : group) deepest = std::max(deepest, naming->places.size());
  for (std::size_t depth = 0; depth < deepest; ++depth) {
    const auto at_depth = [&](const Naming& naming) {
      if (depth >= naming.places.size()) return naming.label;
      const std::string& place = naming.places[depth];
      return naming.described || naming.label.starts_with("write of ")
                 ? with_detail(naming, place)
                 : shorten(fmt::format("{} at {}", naming.action, place), kLabelWidth);
    };
    if (relabel(group, at_depth)) return true;
  }
  return false;
}

bool relabel_by_tables(const Facts& facts, const Namings& group) {
  return relabel(group, [&](const Naming& naming) {
    const std::string tables = tables_read(facts, *naming.execution);
    return tables.empty() || contains(naming.label, tables)
               ? naming.label
               : with_detail(naming, "reads " + tables);
  });
}

void relabel_by_number(const Namings& group) {
  int number = 0;
  relabel(group, [&](const Naming& naming) {
    return shorten_label(fmt::format("{} #{}", naming.label, ++number));
  });
}

/// Those that share a label, in the order in which they ran.
std::vector<Namings> groups_by_label(const Namings& all) {
  std::map<std::string_view, Namings> by_label;
  for (Naming* naming : all) by_label[naming->label].push_back(naming);
  std::vector<Namings> groups;
  for (auto& entry : by_label) {
    if (entry.second.size() > 1) groups.push_back(std::move(entry.second));
  }
  return groups;
}

void tell_apart(const Facts& facts, const Namings& all) {
  for (const Namings& group : groups_by_label(all)) identify(facts, group);
  const auto each_clash = [&](const auto& step) {
    for (const Namings& group : groups_by_label(all)) {
      const Namings queries = different_queries(group);
      if (queries.size() > 1) step(group, is_growing_loop(queries));
    }
  };
  each_clash([](const Namings& group, bool /*loop*/) { relabel_by_target(group); });
  each_clash([](const Namings& group, bool /*loop*/) { relabel_by_caller(group); });
  each_clash(
      [&](const Namings& group, bool loop) { return loop || relabel_by_tables(facts, group); });
  each_clash([](const Namings& group, bool loop) {
    if (!loop) relabel_by_number(group);
  });
}

}  // namespace

QueryLabels::QueryLabels(const Facts& facts) : first_(facts.run().executions.data()) {
  const model::Run& run = facts.run();
  constexpr std::size_t kBatch = 256;
  std::vector<Naming> namings(run.executions.size());
  for_each_on_threads(facts.threads(), namings.size(), kBatch,
                      [&](std::size_t i) { namings[i] = first_naming(facts, run.executions[i]); });
  Namings working;
  for (const model::Execution& execution : run.executions) {
    // The batches of a stream are one query, whatever their plans.
    if (!execution.job_ids.empty() && !is_micro_batch(execution))
      working.push_back(&namings[run.index_of(execution)]);
  }
  tell_apart(facts, working);
  // A command such as CREATE TABLE AS goes by the name of the query that does its work.
  for (const Naming* naming : working) {
    const model::Execution* root = run.find_execution(naming->execution->root_id);
    if (root != nullptr && root->job_ids.empty() &&
        root->description == naming->execution->description) {
      namings[root - first_].label = naming->label;
    }
  }
  for (Naming& naming : namings) labels_.push_back(std::move(naming.label));
}

std::string logged_name(const model::Execution& execution) {
  if (!is_anonymous_site(execution.description)) return shorten(execution.description, kLabelWidth);
  const std::string code = user_code_in("", execution.details);
  const std::string_view action = action_of(execution.description);
  return code.empty() ? shorten(action, kLabelWidth) : fmt::format("{} at {}", action, code);
}

}  // namespace afterglow::facts
