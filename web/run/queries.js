import { jobsSection } from "run/jobs.js";
import {
  detailTitle,
  findingsHere,
  leftOut,
  nameCell,
  queryLink,
  runTitle,
  statusField,
} from "run/links.js";
import { operatorsSection } from "run/operators.js";
import { planSection } from "run/plan.js";
import { settingsSection } from "run/settings.js";
import { stagesSection } from "run/stages.js";
import { count, duration } from "shared/format.js";
import { unpack } from "shared/packed.js";
import { section } from "shared/shell.js";
import { figureColumn, summedColumn, tableSection } from "shared/table.js";
import { viewed } from "shared/view.js";
import { link, longText, snippet } from "shared/widgets.js";

/** @import {Query, Run} from "run/data" */

/**
 * @param {Run} run
 * @param {Query} query
 */
function queryDetail(run, query) {
  const { id, root_id, label, text, call_stack } = query;
  const logged = !!run.application;
  const stages = run.stages.filter(({ sql_id }) => sql_id === id);
  const jobs = run.jobs.filter(({ sql_id }) => sql_id === id);
  const settings = unpack(run.tables.settings, run.texts).filter(
    ({ sql_ids }) => sql_ids && sql_ids.includes(id),
  );
  return [
    detailTitle(`${logged ? "Query" : "Plan"} ${id}: ${label}`, logged ? query : null, [
      link({ view: "queries" }, "All queries"),
      root_id !== id && queryLink(run, root_id, `part of query ${root_id}`),
      logged && `${duration(query.ms)}, from ${duration(query.start)}`,
      logged && `${duration(query.task_ms)} of run time`,
    ]),
    findingsHere(run, ({ sql_id }) => sql_id === id),
    text && section({ id: "text", title: "SQL or description" }, snippet(text)),
    planSection(run, query),
    operatorsSection(run, id),
    stages.length > 0 && stagesSection(run, stages),
    jobs.length > 0 && jobsSection(run, jobs),
    settings.length > 0 &&
      settingsSection(run, settings, "These settings were changed in the query's session."),
    call_stack &&
      section({ id: "code", title: "Code" }, longText("stack", "Call stack", call_stack)),
  ];
}

/** @param {Run} run */
export function queriesView(run) {
  const query = run.queries.find(({ id }) => String(id) === viewed("query"));
  if (query) return queryDetail(run, query);
  const logged = !!run.application;
  const lead = `Choose a query to see its plan.${logged ? " Queries that ran no job, took under a second and did not fail are left out." : ""}${leftOut(run.tables.queries, "query", "executions")}`;
  const table = tableSection(
    { id: "queries", title: "Queries", lead },
    {
      rows: run.queries,
      sort: logged ? "-duration" : "",
      words: ({ id, label, text, error }) => [id, label, text, error],
      fields: logged ? [statusField] : [],
      columns: [
        { label: "Query", kind: "word", value: ({ id }) => id },
        {
          label: "Description",
          value: ({ label }) => label,
          cell: (one) => {
            const name = queryLink(run, one.id, one.label);
            const note = one.root_id === one.id ? "" : `part of query ${one.root_id}`;
            return logged ? nameCell(name, one, note) : name;
          },
        },
        logged && figureColumn("Start", ({ start }) => start, duration, "extra"),
        logged && figureColumn("Duration", ({ ms }) => ms, duration),
        logged && summedColumn("Run time", ({ task_ms }) => task_ms, duration, "extra"),
        logged && summedColumn("Jobs", ({ jobs }) => jobs, count, "extra"),
      ],
    },
  );
  return [runTitle(run), table];
}
