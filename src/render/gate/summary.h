#pragma once

#include <string>
#include <vector>

#include "afterglow/gate/gate.h"
#include "screen.h"

// What every form of the gate's result says in the same words.

namespace afterglow::render {

/// "2 regressions in 1 of 12 queries; 1 improvement"
std::string gate_summary(const gate::Result& result);
/// "error", "warning", "waived", "better" or "note".
std::string_view standing_of(const gate::Judged& judged);
/// Its message, and its excuse if it has one.
std::string change_text(const gate::Change& change);
/// "jobs/etl.py:42"; empty if it is not known.
std::string location_text(const gate::Judged& judged);
/// Whether a new baseline would change the verdict.
bool can_accept(const gate::Result& result);
/// Whether it has a change that is more than a note.
bool needs_attention(const gate::QueryResult& query);
/// The queries that have changes: those that fail, those that need attention, then the rest.
std::vector<const gate::QueryResult*> changed_queries(const gate::Result& result);
/// A change, and how many of its query's changes read the same, as those of a loop of joins do.
struct Told {
  const gate::Judged* judged = nullptr;
  std::size_t times = 1;

  std::string text() const;
};
std::vector<Told> distinct_changes(const gate::QueryResult& query);
/// Its name, and its old name if that was another. Spark gives many queries one name, so such a
/// name is followed by what is written or read.
std::string query_title(const gate::QueryResult& query);
std::string stale_waiver_text(const gate::StaleWaiver& stale);
/// The command that accepts the changes, quoted for a shell.
std::string accept_command(const gate::Result& result);

/// Each change with its plan lines, cost and fix.
void show_changes(Screen& screen, const gate::QueryResult& query);

}  // namespace afterglow::render
