#include "fleet/fleet_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include "afterglow/base/statistics.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"

namespace afterglow::render {
namespace {

using DigestRow = std::vector<std::string>;

/// In the unit of `beside_ms`, if that is larger.
std::string core_time(double core_ms, double beside_ms = 0) {
  constexpr double kHourMs = 3600e3;
  if (core_ms >= 100 * kHourMs) return format_count(core_ms / kHourMs) + " core-h";
  for (const auto& [unit, name] : {std::pair(kHourMs, "core-h"), std::pair(60e3, "core-min")}) {
    if (std::max(core_ms, beside_ms) < unit || core_ms < unit / 1000) continue;
    return fmt::format("{:.{}f} {}", core_ms / unit, core_ms < unit / 10 ? 3 : 1, name);
  }
  return fmt::format("{:.0f} core-s", core_ms / 1e3);
}

/// Money if there are prices, else core time.
std::string cost_text(double amount, const sim::Prices& prices) {
  if (!prices.known()) return core_time(amount);
  if (amount >= 100) return fmt::format("{} {}", format_count(amount), prices.currency);
  return fmt::format("{:.{}f} {}", amount, amount < 1 ? 3 : 2, prices.currency);
}

std::string worth_text(const fleet::Gain& gain, const sim::Prices& prices) {
  const double worth = gain.worth(prices);
  return (worth < 0 ? "costs " : "") + cost_text(std::abs(worth), prices);
}

/// In words, as a minus sign is easily misread.
std::string time_change(model::Millis saved_ms) {
  if (saved_ms == 0) return "no change";
  return format_duration(std::abs(saved_ms)) + (saved_ms > 0 ? " faster" : " slower");
}

std::string start_day(const fleet::Summary& summary) {
  return utc_time(summary.run->start_time).substr(0, 10);
}

class DigestBuilder {
 public:
  explicit DigestBuilder(std::size_t rows) : rows_(rows) {}

  template <class Item, class Describe>
  void add(std::string title, std::string_view alignment, DigestRow header,
           const std::vector<Item>& items, Describe describe) {
    if (items.empty()) return;
    const std::size_t shown = std::min(rows_, items.size());
    DigestTable table = {std::move(title), alignment, {std::move(header)}, items.size() - shown};
    for (std::size_t i = 0; i < shown; ++i) table.rows.push_back(describe(items[i]));
    tables_.push_back(std::move(table));
  }

  std::vector<DigestTable> take() { return std::move(tables_); }

 private:
  std::size_t rows_;
  std::vector<DigestTable> tables_;
};

DigestRow fix_row(const fleet::FleetFix& fix, const fleet::Overview& overview) {
  const fleet::RecurringJob& job = overview.jobs[fix.job];
  const fleet::FindingSummary& finding = *fix.finding;
  const std::string& advice = finding.fix.empty() ? finding.title : finding.fix;
  return {fix.saving ? worth_text(*fix.saving, overview.prices) : "no estimate",
          fix.saving ? time_change(fix.saving->wall_ms) : "",
          fmt::format("{} of {}", format_count(fix.runs.size()), format_count(job.runs.size())),
          job.label,
          fmt::format("{}{}: {}",
                      fix.gone                             ? "(gone in later runs) "
                      : fix.futile                         ? "(tried, no gain) "
                      : fix.age && fix.age->runs_with == 0 ? "(new) "
                                                           : "",
                      finding.rule, advice)};
}

DigestRow slowdown_row(const fleet::RecurringJob& job, const fleet::Survey& survey) {
  const fleet::Slowdown& slowdown = *job.slowdown;
  return {start_day(survey.runs[slowdown.run]),
          format_duration(slowdown.before_ms, slowdown.since_ms),
          format_duration(slowdown.since_ms), job.label,
          slowdown.causes.empty() ? "No single cause stands out" : slowdown.causes.front().message};
}

DigestRow waste_row(const fleet::Waste& waste, const sim::Prices& prices) {
  return {worth_text(waste.saving, prices), core_time(waste.held_core_ms), format_count(waste.runs),
          waste.name.empty() ? "(not logged)" : waste.name};
}

}  // namespace

Json gain_json(const std::optional<fleet::Gain>& gain, const sim::Prices& prices) {
  if (!gain) return {};
  return {{"wall_ms", gain->wall_ms},
          {"low_ms", gain->low_ms},
          {"high_ms", gain->high_ms},
          {"held_core_ms", gain->held_core_ms},
          {"money", or_null(gain->money(prices))}};
}

std::string utc_time(model::Millis moment) {
  if (moment <= 0) return "";
  const std::time_t seconds = moment / 1000;
  std::tm parts = {};
  gmtime_r(&seconds, &parts);
  std::array<char, 64> text = {};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M:%S", &parts)};
}

std::string fleet_scope(const fleet::Survey& survey, const fleet::Overview& overview) {
  std::string scope = format_count(survey.runs.size(), "run");
  if (!survey.runs.empty()) scope += " of " + format_count(overview.jobs.size(), "job");
  const auto dated = std::ranges::find_if(
      survey.runs, [](const fleet::Summary& summary) { return summary.run->start_time > 0; });
  if (dated != survey.runs.end()) {
    const std::string first = start_day(*dated);
    const std::string last = start_day(survey.runs.back());
    scope += ", " + (first == last ? first : first + " to " + last);
  }
  std::vector<std::string> notes;
  const auto note = [&](std::size_t count, std::string_view noun, std::string_view rest) {
    if (count > 0) notes.push_back(format_count(count, noun).append(rest));
  };
  note(overview.failed, "failed run", "");
  note(overview.incomplete, "incomplete log", "");
  note(overview.copies, "duplicate", " left out");
  note(survey.filtered_out, "run", " filtered out");
  note(survey.unreadable.size(), "unreadable input", "");
  return notes.empty() ? scope : scope + "; " + join(notes, ", ");
}

std::string fleet_verdict(const fleet::Survey& survey, const fleet::Overview& overview) {
  if (survey.runs.empty()) {
    return survey.filtered_out > 0 ? "No run passes the filters." : "No run could be read.";
  }
  const fleet::Waste& total = overview.total;
  if (total.saving.held_core_ms <= 0 && total.saving.wall_ms > 0) {
    return fmt::format(
        "With the fixes, these runs would have been {} in total, but would have used as many "
        "core-hours (estimated).",
        time_change(total.saving.wall_ms));
  }
  if (total.saving.held_core_ms <= 0) {
    const bool clean = overview.fixes.empty() && overview.failed == 0 && overview.incomplete == 0;
    return clean ? "Nothing is worth changing in these runs." : "No fix has a saving to show.";
  }
  const auto open = std::ranges::find_if(overview.fixes, &fleet::FleetFix::is_open);
  std::string first;
  if (open != overview.fixes.end()) {
    first = fmt::format(" Start with {}.", shorten(overview.jobs[open->job].label, 60));
  } else if (!overview.fixes.empty() &&
             std::ranges::all_of(overview.fixes, &fleet::FleetFix::gone)) {
    first = " The latest runs no longer have these findings.";
  }
  const sim::Prices& prices = overview.prices;
  const double whole = overview.money.value_or(total.held_core_ms);
  return fmt::format(
      "The fixes would have saved {} of the {} that these runs {} ({}, estimated). In total, the "
      "runs would have {}.{}",
      prices.known() ? worth_text(total.saving, prices)
                     : core_time(total.saving.held_core_ms, whole),
      cost_text(whole, prices), prices.known() ? "cost" : "reserved",
      format_share(ratio(total.saving.worth(prices), whole).value_or(0)),
      total.saving.wall_ms == 0 ? "taken as long" : "been " + time_change(total.saving.wall_ms),
      first);
}

std::vector<DigestTable> digest_tables(const fleet::Survey& survey, const fleet::Overview& overview,
                                       std::size_t rows) {
  DigestBuilder digest(rows);
  digest.add("Fix first", "rrrll", {"Could save", "If fixed", "Runs", "Job", "Fix"}, overview.fixes,
             [&](const fleet::FleetFix& fix) { return fix_row(fix, overview); });
  digest.add("Got slower", "lrrll", {"Since", "Before", "Now", "Job", "Cause"},
             overview.slower_jobs,
             [&](std::size_t job) { return slowdown_row(overview.jobs[job], survey); });
  digest.add("Limits ahead", "ll", {"Job", "Warning"}, overview.cliffs,
             [&](const fleet::JobCliff& one) {
               return DigestRow{overview.jobs[one.job].label, one.cliff.message};
             });
  digest.add("Failures", "rrrl", {"Runs", "Jobs", "Core time", "Cause"}, overview.failures,
             [](const fleet::FailureCause& cause) {
               return DigestRow{format_count(cause.runs), format_count(cause.jobs),
                                core_time(cause.held_core_ms), cause.title};
             });
  const auto add_waste = [&](const std::string& column, const std::vector<fleet::Waste>& waste) {
    if (waste.size() < 2 || overview.total.saving.held_core_ms == 0) return;
    digest.add("Waste by " + lowercase(column), "rrrl", {"Could save", "Core time", "Runs", column},
               waste, [&](const fleet::Waste& one) { return waste_row(one, overview.prices); });
  };
  add_waste("Category", overview.by_category);
  add_waste("User", overview.by_user);
  add_waste("Queue", overview.by_queue);
  digest.add("Unreadable", "ll", {"Input", "Reason"}, survey.unreadable,
             [](const fleet::Summary& bad) {
               return DigestRow{bad.source, bad.problem};
             });
  return digest.take();
}

}  // namespace afterglow::render
