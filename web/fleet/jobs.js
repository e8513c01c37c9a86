import { runLink, runsColumn, runsLink, savingColumns, trendBars } from "fleet/cells.js";
import { html } from "shared/dom.js";
import { coreTime, counted, duration, percent, utcTime } from "shared/format.js";
import { figureColumn, summedColumn, tableSection } from "shared/table.js";

/** @import {Fleet, Job, Slowdown} from "fleet/data" */

/** @param {Slowdown} slowdown */
function causesCell({ job_id, job_label, slow_runs, causes, run, before_run }) {
  const reasons = causes
    .slice(0, 3)
    .map(({ kind, delta_ms, message }) =>
      html("p", {}, html("span", "cause", `${kind} +${duration(delta_ms)}`), message),
    );
  return [
    html("strong", {}, job_label),
    html(
      "small",
      "muted",
      runsLink({ job: job_id, pace: "slower" }, slow_runs, counted(slow_runs, "run")),
      " since ",
      runLink(run, utcTime(run.start_time)),
      ", compared with ",
      runLink(before_run, `the run of ${utcTime(before_run.start_time)}`),
    ),
    ...(reasons.length > 0 ? reasons : [html("p", {}, "No single cause stands out.")]),
  ];
}

/** @param {Fleet} fleet */
export function slowdownsSection({ slowdowns }) {
  if (slowdowns.length === 0) return null;
  const lead = "Jobs that became slower and stayed slower for at least two runs, and what changed.";
  return tableSection(
    { id: "slower", title: "Got slower", short: "Slowdowns", lead },
    {
      rows: slowdowns,
      firstRows: 5,
      words: ({ job_label, causes }) => [
        job_label,
        ...causes.flatMap(({ kind, message }) => [kind, message]),
      ],
      columns: [
        { label: "Job and cause", value: ({ job_label }) => job_label, cell: causesCell },
        {
          label: "Trend",
          kind: "extra",
          value: ({ run }) => run.start_time,
          cell: ({ trend }) => trendBars(trend, 200, 48),
        },
        {
          label: "Slower by",
          kind: "number",
          value: ({ before_ms, since_ms }) => since_ms - before_ms,
          cell: ({ before_ms, since_ms }) => [
            html("strong", {}, `+${percent(since_ms - before_ms, before_ms)}`),
            html("small", "muted", `${duration(before_ms, since_ms)} → ${duration(since_ms)}`),
          ],
        },
      ],
    },
  );
}

/** @param {Fleet} fleet */
export function cliffsSection({ jobs }) {
  const rows = jobs
    .flatMap((job) => (job.history?.cliffs ?? []).map((cliff) => ({ ...cliff, job })))
    .sort((a, b) => Number(b.passed) - Number(a.passed) || a.in_ms - b.in_ms);
  if (rows.length === 0) return null;
  const lead = "Limits that a job is growing towards, or that its latest run passed.";
  return tableSection(
    { id: "limits", title: "Limits ahead", short: "Limits", lead },
    {
      rows,
      firstRows: 5,
      words: ({ job, message }) => [job.label, message],
      columns: [
        {
          label: "Job and warning",
          value: ({ job }) => job.label,
          cell: ({ job, message, advice }) => [
            html("strong", {}, job.label),
            html("p", {}, message),
            html("p", "muted", advice),
          ],
        },
        {
          label: "Days left",
          kind: "number",
          value: ({ in_ms }) => in_ms,
          cell: ({ passed, in_ms }) => (passed ? "passed" : `${Math.round(in_ms / 86_400_000)}`),
        },
      ],
    },
  );
}

/** @param {Job} job How its latest run compares with its median. */
function latestShare({ trend, median_ms }) {
  return trend.length > 1 ? trend[trend.length - 1][1] / (median_ms || 1) : 0;
}

/** @param {Fleet} fleet */
export function jobsSection(fleet) {
  const { jobs, runs, failures } = fleet;
  if (jobs.length === 0) return null;
  const failedRuns = Map.groupBy(
    runs.filter(({ outcome }) => outcome === "failed"),
    (run) => run.job_id,
  );
  const nameCell = (/** @type {Job} */ job) => [
    runsLink({ job: job.id }, job.runs, job.label),
    html("small", "muted", job.user),
  ];
  const lead = "Runs whose names differ only in dates and ids count as one job.";
  return tableSection(
    { id: "jobs", title: "Jobs", lead },
    {
      rows: jobs,
      firstRows: 10,
      words: ({ label, user }) => [label, user],
      fields: [
        { key: "user", label: "User", values: ({ user }) => [user] },
        {
          key: "cause",
          label: "Cause",
          linked: true,
          values: ({ id }) => failedRuns.get(id)?.map(({ cause }) => cause) ?? [],
          name: (rule) => failures.find((failure) => failure.rule === rule)?.title ?? rule,
        },
      ],
      columns: [
        { label: "Job", value: ({ label }) => label, cell: nameCell },
        {
          label: "Trend",
          kind: "extra",
          value: latestShare,
          cell: ({ trend }) => trendBars(trend, 140, 28),
        },
        runsColumn(
          "Runs",
          (job) => job.runs,
          ({ id }) => ({ job: id }),
        ),
        runsColumn(
          "Failed",
          (job) => job.failed,
          ({ id }) => ({ job: id, outcome: "failed" }),
          "extra",
        ),
        figureColumn("Median", (job) => job.median_ms, duration, "extra"),
        summedColumn("Core time", (job) => job.held_core_ms, coreTime, "extra"),
        ...savingColumns(fleet, jobs, (job) => job.saving),
      ],
    },
  );
}
