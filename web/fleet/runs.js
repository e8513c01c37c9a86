import { fixKey, savingColumns } from "fleet/cells.js";
import { html } from "shared/dom.js";
import { coreTime, count, counted, duration, utcTime } from "shared/format.js";
import { figureColumn, summedColumn, tableSection } from "shared/table.js";
import { badge, outcomeBadge, outcomeName } from "shared/widgets.js";

/** @import {Fleet, Run} from "fleet/data" */

/** @param {Run} run */
function runCell({ id, attempt, name, page, copies }) {
  const title = name || id || "Unnamed application";
  const notes = [id, attempt && `attempt ${attempt}`, copies > 0 && counted(copies, "duplicate")];
  return [
    page ? html("a", { href: page }, title) : title,
    html("small", "muted", notes.filter(Boolean).join(" · ")),
  ];
}

/**
 * @param {Fleet} fleet
 * @returns {import("shared/table.js").Field<Run>[]}
 */
function runFields({ jobs, fixes, failures }) {
  const jobLabels = new Map(jobs.map(({ id, label }) => [id, label]));
  const fixKeys = fixes.map(fixKey);
  return [
    {
      key: "job",
      label: "Job",
      values: (run) => [run.job_id],
      name: (id) => jobLabels.get(id) ?? id,
    },
    { key: "user", label: "User", values: (run) => [run.user] },
    { key: "queue", label: "Queue", values: (run) => [run.queue] },
    { key: "outcome", label: "Outcome", values: (run) => [run.outcome], name: outcomeName },
    { key: "day", label: "Day", values: (run) => [utcTime(run.start).slice(0, 10)] },
    { key: "category", label: "Waste", values: (run) => run.categories.split(" ").filter(Boolean) },
    {
      key: "cause",
      label: "Cause",
      values: (run) => (run.outcome === "failed" ? [run.cause] : []),
      name: (rule) => failures.find((failure) => failure.rule === rule)?.title ?? rule,
    },
    {
      key: "fix",
      label: "Fix",
      linked: true,
      values: (run) => run.fixes.map((position) => fixKeys[position]),
      name: (key) => fixes[fixKeys.indexOf(key)]?.rule ?? key,
    },
    { key: "pace", label: "Pace", linked: true, values: (run) => [run.slow ? "slower" : "usual"] },
    {
      key: "log",
      label: "Log",
      linked: true,
      values: (run) => [run.complete ? "whole" : "incomplete"],
    },
  ];
}

/** @param {Fleet} fleet */
export function runsSection(fleet) {
  const { runs, totals } = fleet;
  if (runs.length === 0) return null;
  const cut = `These are the latest ${count(runs.length)} runs; summary.csv lists all of them.`;
  const gainOf = (/** @type {Run} */ run) => ({
    wall_ms: run.saved_ms,
    held_core_ms: run.saved_core_ms,
    money: run.saved_money,
  });
  return tableSection(
    { id: "runs", title: "Runs", lead: runs.length < totals.runs ? cut : "" },
    {
      rows: runs,
      words: (run) => [
        ...[run.name, run.id, run.user, run.queue, run.rule, utcTime(run.start)],
        outcomeName(run.outcome),
        run.complete ? "" : "incomplete",
      ],
      fields: runFields(fleet),
      columns: [
        { label: "Run", kind: "wide", value: (run) => run.name, cell: runCell },
        { label: "User", kind: "extra word", value: (run) => run.user },
        figureColumn("Started, UTC", (run) => run.start, utcTime, "extra"),
        {
          label: "Outcome",
          value: (run) => run.outcome,
          cell: (run) => [
            outcomeBadge(run.outcome),
            !run.complete && badge("warning", "incomplete"),
            html("small", "muted extra", run.rule),
          ],
        },
        figureColumn("Duration", (run) => run.ms, duration, "extra"),
        summedColumn("Core time", (run) => run.held_core_ms, coreTime, "extra"),
        ...savingColumns(fleet, runs, gainOf),
      ],
    },
  );
}
