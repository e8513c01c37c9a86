#include "afterglow/history/trials.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "afterglow/base/statistics.h"
#include "afterglow/base/text.h"
#include "afterglow/base/units.h"
#include "afterglow/history/cliffs.h"
#include "afterglow/model/settings.h"
#include "learning/regression.h"
#include "profile/speed_settings.h"

namespace afterglow::history {
namespace {

/// Whether the change reached the wanted value or, for a number, came within this factor of it.
bool reaches_value(const SettingChange& change, const std::string& wanted) {
  constexpr double kNear = 1.5;
  if (!change.after) return false;
  if (lowercase(*change.after) == lowercase(wanted)) return true;
  const double after = model::parse_setting(change.key, *change.after).value_or(0);
  const double target = model::parse_setting(change.key, wanted).value_or(0);
  const double before = model::parse_setting(change.key, change.before.value_or("")).value_or(0);
  return after > 0 && target > 0 && (after > before) == (target > before) &&
         std::max(after / target, target / after) <= kNear;
}

/// Whether the change is still in force, and the wanted value is a further step the same way.
bool goes_on_from(const SettingChange& change, const std::string& wanted, const RunProfile& now) {
  const auto number = [&](const std::optional<std::string>& text) {
    return model::parse_setting(change.key, text.value_or(""));
  };
  const model::Properties conf = run_settings(now);
  const auto own = conf.find(change.key);
  const std::optional<double> before = number(change.before);
  const std::optional<double> after = number(change.after);
  const std::optional<double> target = number(wanted);
  return own != conf.end() && before && after && target && number(own->second) == after &&
         (*after - *before) * (*target - *after) > 0;
}

template <class Fits>
bool each_was_changed(const model::Properties& conf, const std::vector<SettingChange>& changes,
                      Fits fits) {
  return !conf.empty() && std::ranges::all_of(conf, [&](const auto& setting) {
    const auto change = std::ranges::find(changes, setting.first, &SettingChange::key);
    return change != changes.end() && fits(*change, setting.second);
  });
}

Trial change_between(const PastRun& before, const PastRun& after) {
  Trial trial{.start = after.start,
              .settings = changed_run_settings(before.profile, after.profile),
              .plans_changed = before.profile.digest != after.profile.digest};
  for (const PastFinding& finding : before.findings) {
    const bool gone = std::ranges::count(after.findings, finding.id, &PastFinding::id) == 0;
    const bool applied = finding.conf.empty()
                             ? gone && trial.plans_changed && finding.saving_ms > 0
                             : each_was_changed(finding.conf, trial.settings, reaches_value);
    if (applied) trial.fixes.push_back(finding);
  }
  return trial;
}

void measure_gain(Trial& trial, const JobHistory& history, const JobFit& fit,
                  std::span<const std::size_t> before, std::span<const std::size_t> after) {
  constexpr double kNineInTen = 1.64;
  constexpr double kDataShareOfStages = 0.8;
  const PastRun& last = history.runs[before.back()];
  const double unit_ms = std::max<double>(1, last.profile.duration_ms);
  std::vector<Observation> runs;
  for (const bool changed : {false, true}) {
    for (const std::size_t run : changed ? after : before) {
      runs.push_back({history.runs[run].profile.duration_ms / unit_ms,
                      ratio(fit.size_of(run), fit.size_of(after.front())).value_or(1),
                      changed ? 1.0 : 0.0});
    }
  }
  const double in_stages = std::clamp(1 - last.driver_ms() / unit_ms, 0.0, 1.0);
  const Regression line =
      regress(runs, {.slope = kDataShareOfStages * in_stages, .step_doubt = 10});
  trial.runs_before = before.size();
  trial.runs_after = after.size();
  trial.before_ms = std::llround(std::min(line.level * unit_ms, 1e15));
  trial.gain = -line.step / line.level;
  trial.least_gain = trial.gain - kNineInTen * line.step_doubt / line.level;
  trial.most_gain = std::min(1.0, trial.gain + kNineInTen * line.step_doubt / line.level);
}

}  // namespace

bool Trial::tried(const model::Properties& conf, const RunProfile& now) const {
  return each_was_changed(
      conf, settings, [&](const SettingChange& change, const std::string& wanted) {
        return reaches_value(change, wanted) || (!helped() && goes_on_from(change, wanted, now));
      });
}

bool Trial::tried(const PastFinding& finding, const RunProfile& now) const {
  if (!finding.conf.empty()) return tried(finding.conf, now);
  return std::ranges::any_of(fixes, [&](const PastFinding& applied) {
    return applied.id == finding.id && applied.conf.empty();
  });
}

std::string Trial::sentence() const {
  constexpr std::size_t kMostNamed = 3;
  std::vector<std::string> parts;
  for (const SettingChange& setting :
       std::span(settings).first(std::min(kMostNamed, settings.size()))) {
    parts.push_back(fmt::format("{} from {} to {}", setting.key, setting.before.value_or("unset"),
                                setting.after.value_or("unset")));
  }
  if (settings.size() > kMostNamed)
    parts.push_back(format_count(settings.size() - kMostNamed, "more setting"));
  const auto in_code =
      std::ranges::find_if(fixes, [](const PastFinding& fix) { return fix.conf.empty(); });
  if (in_code != fixes.end())
    parts.push_back(fmt::format("the query that had the finding {}", in_code->rule));
  const std::string result =
      !helped() && most_gain >= 0
          ? "made no clear difference"
          : fmt::format("{} {} ({})", helped() ? "saved" : "added",
                        format_duration(std::abs(gain) * before_ms), format_share(std::abs(gain)));
  return fmt::format("On {}, a change of {} {}.", day_of(start), join(parts, " and "), result);
}

std::vector<Trial> find_trials(const JobHistory& history, const JobFit& fit) {
  constexpr std::size_t kMostRunsOnASide = 8;
  struct Boundary {
    std::size_t at = 0;
    std::optional<Trial> trial;
  };
  std::vector<std::size_t> sound;
  std::vector<Boundary> boundaries(1);
  for (std::size_t i = 0; i < history.runs.size(); ++i) {
    const PastRun& run = history.runs[i];
    if (!run.sound) continue;
    if (!sound.empty()) {
      const PastRun& before = history.runs[sound.back()];
      Trial trial = change_between(before, run);
      // Dynamic allocation reaches a slightly different peak each night.
      const bool resized = std::abs(std::log(run.slots() / before.slots())) > 0.15;
      if (resized) {
        boundaries.push_back({sound.size()});
      } else if (!trial.settings.empty() || !trial.fixes.empty()) {
        boundaries.push_back({sound.size(), std::move(trial)});
      }
    }
    sound.push_back(i);
  }
  boundaries.push_back({sound.size()});

  std::vector<Trial> trials;
  for (std::size_t i = 1; i + 1 < boundaries.size(); ++i) {
    std::optional<Trial>& trial = boundaries[i].trial;
    if (!trial) continue;
    const std::size_t at = boundaries[i].at;
    const std::size_t before = std::min(kMostRunsOnASide, at - boundaries[i - 1].at);
    const std::size_t after = std::min(kMostRunsOnASide, boundaries[i + 1].at - at);
    measure_gain(*trial, history, fit, std::span(sound).subspan(at - before, before),
                 std::span(sound).subspan(at, after));
    trials.push_back(std::move(*trial));
  }
  return trials;
}

}  // namespace afterglow::history
