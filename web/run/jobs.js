import {
  detailTitle,
  findingsHere,
  jobLink,
  leftOut,
  nameCell,
  queryLink,
  runTitle,
  statusField,
} from "run/links.js";
import { stagesSection } from "run/stages.js";
import { html } from "shared/dom.js";
import { count, counted, duration } from "shared/format.js";
import { figureColumn, summedColumn, tableSection } from "shared/table.js";
import { viewed } from "shared/view.js";
import { link } from "shared/widgets.js";

/**
 * @import {Job} from "charts/data"
 * @import {Run} from "run/data"
 */

/** @param {Job} job */
function skippedText({ listed_stages, ran_stages }) {
  return listed_stages > ran_stages ? `${count(listed_stages - ran_stages)} skipped` : "";
}

/**
 * @param {Run} run
 * @param {Job[]} jobs
 * @param {string} lead
 */
export function jobsSection(run, jobs, lead = "") {
  return tableSection(
    { id: "jobs", title: "Jobs", lead },
    {
      rows: jobs,
      words: ({ id, label, group, error }) => [id, label, group, error],
      fields: [statusField, { key: "group", label: "Group", values: ({ group }) => [group] }],
      columns: [
        { label: "Job", kind: "word", value: ({ id }) => id, cell: ({ id }) => jobLink(id) },
        {
          label: "Description",
          value: ({ label }) => label,
          cell: (job) => nameCell(job.label, job, job.error.split("\n")[0].slice(0, 200)),
        },
        run.queries.length > 0 && {
          label: "Query",
          kind: "extra word",
          value: ({ sql_id }) => sql_id,
          cell: ({ sql_id }) => queryLink(run, sql_id),
        },
        figureColumn("Start", ({ start }) => start, duration, "extra"),
        figureColumn("Duration", ({ ms }) => ms, duration),
        {
          label: "Stages",
          kind: "number extra",
          value: ({ ran_stages }) => ran_stages,
          cell: (job) => [
            jobLink(job.id, count(job.ran_stages)),
            html("small", "muted", skippedText(job)),
          ],
        },
        summedColumn("Tasks", ({ tasks }) => tasks, count, "extra"),
        jobs.some(({ failed_tasks }) => failed_tasks) &&
          summedColumn("Failed tasks", ({ failed_tasks }) => failed_tasks, count, "extra"),
      ],
    },
  );
}

/** @param {Run} run */
export function jobsView(run) {
  const job = run.jobs.find(({ id }) => String(id) === viewed("job"));
  if (!job) {
    const lead = `Start times count from the start of the run.${leftOut(run.tables.jobs, "job", "jobs")}`;
    return [runTitle(run), jobsSection(run, run.jobs, lead)];
  }
  const stages = run.stages.filter(({ job_id }) => job_id === job.id);
  const skipped = job.listed_stages - job.ran_stages;
  const lead = `Spark skipped ${counted(skipped, "other stage")}, whose output it already had.`;
  return [
    detailTitle(`Job ${job.id}: ${job.label}`, job, [
      link({ view: "jobs" }, "All jobs"),
      queryLink(run, job.sql_id, `query ${job.sql_id}`),
      `${duration(job.ms)}, from ${duration(job.start)}`,
      counted(job.tasks, "task"),
      job.group && `group ${job.group}`,
    ]),
    findingsHere(run, ({ job_ids }) => job_ids.includes(job.id)),
    stagesSection(run, stages, skipped > 0 ? lead : ""),
  ];
}
