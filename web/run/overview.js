import { findingsSection, healthySection, uncheckedSection } from "run/findings.js";
import { sizesSection } from "run/sizes.js";
import { slotsSection } from "run/slots.js";
import { timeSection, timelineSection } from "run/time.js";
import { html } from "shared/dom.js";
import {
  coreTime,
  count,
  counted,
  duration,
  durationRange,
  money,
  percent,
  timeChange,
  typeset,
  utcTime,
} from "shared/format.js";
import {
  exact,
  link,
  meter,
  outcomeBadge,
  tiles,
  titleBlock,
  verdictCard,
} from "shared/widgets.js";

/**
 * @import {Run, Usage} from "run/data"
 * @import {Application, Saving} from "shared/data"
 */

/** @param {Run} run */
function heading({ title, application, usage, tables }) {
  const facts =
    application && usage
      ? [
          ...usage.cluster.split("   "),
          application.start_time > 0 && `${utcTime(application.start_time)} UTC`,
          usage.user,
          application.id,
          application.attempt && `attempt ${application.attempt}`,
        ]
      : [link({ view: "queries" }, counted(tables.queries.all, "plan"))];
  return titleBlock(title, application && outcomeBadge(application.outcome), facts);
}

/**
 * @param {number} ms
 * @param {Saving} saving
 */
function beforeAndAfter(ms, saving) {
  return html(
    "div",
    "before-after",
    html("span", "muted", "This run"),
    meter(1, "idle"),
    html("strong", {}, duration(ms)),
    html("span", "muted", "With the fixes"),
    meter(1 - saving.wall_ms / ms, "good"),
    html("strong", {}, durationRange(ms - saving.high_ms, ms - saving.low_ms, ms)),
  );
}

/** @param {Run} run */
function verdictTone({ application, findings, input, usage }) {
  if (application?.outcome === "failed") return "failed";
  if (findings.some((finding) => finding.severity !== "info")) return "culprit";
  return input.complete && usage?.tasks !== 0 ? "good" : "warning";
}

/** @param {Run} run */
function verdict(run) {
  const { application, combined, input } = run;
  const lead = input.complete ? "Note: " : "Missing: ";
  return verdictCard(
    verdictTone(run),
    typeset(run.verdict),
    application && combined && beforeAndAfter(application.duration_ms, combined),
    input.warnings.map((warning) => html("p", "condition", html("strong", {}, lead), warning)),
  );
}

/**
 * @param {Run} run
 * @param {Application} application
 * @param {Usage} usage
 */
function figures({ gain, currency, tables }, application, usage) {
  const ms = application.duration_ms;
  const used = percent(Math.min(usage.used_core_ms, usage.held_core_ms), usage.held_core_ms);
  const priced = gain && gain.money !== null && money(gain.money, currency);
  return tiles([
    [
      "Wall time",
      `${application.duration_estimated ? "about " : ""}${duration(ms)}`,
      `jobs ran for ${percent(application.busy_ms, ms)} of it`,
    ],
    usage.held_core_ms > 0 && [
      "Core time",
      coreTime(usage.held_core_ms),
      `tasks used ${used} of it`,
    ],
    gain && [
      "The fixes save",
      priced || exact(gain.held_core_ms, coreTime),
      [priced && `${coreTime(gain.held_core_ms)}, `, `${timeChange(gain.wall_ms)}, estimated`],
      "good",
    ],
    tables.stages.all > 0 && [
      "Tasks",
      count(usage.tasks),
      [
        link({ view: "stages" }, counted(tables.stages.all, "stage")),
        ", ",
        link({ view: "jobs" }, counted(tables.jobs.all, "job")),
      ],
    ],
  ]);
}

/** @param {Run} run */
export function overview(run) {
  const { application, usage } = run;
  const findings = findingsSection(run);
  const checks = [healthySection(run), uncheckedSection(run)];
  return [
    heading(run),
    verdict(run),
    application && usage && figures(run, application, usage),
    ...(findings ? [findings] : checks),
    timeSection(run),
    timelineSection(run),
    run.slots && slotsSection(run.slots, run.replay_error),
    sizesSection(run.sizes, usage?.local ? "core" : "executor", run.currency),
    ...(findings ? checks : []),
  ];
}
