import { html, largest } from "shared/dom.js";
import { coreTime, count, duration, signedDuration, utcTime } from "shared/format.js";
import { section } from "shared/shell.js";
import { dataTable, figureColumn, tableSection } from "shared/table.js";
import { badge, dotted, meter, outcomeBadge } from "shared/widgets.js";

/** @import {Comparison, Side, Timing} from "compare/data" */

/**
 * @param {Side} before
 * @param {Side} after
 */
export function sidesTable(before, after) {
  const longest = Math.max(before.application.duration_ms, after.application.duration_ms);
  /** @type {Record<string, (side: Side) => import("shared/dom.js").Child>} */
  const facts = {
    Application: ({ application }) => application.id,
    "Started, UTC": ({ application }) => utcTime(application.start_time),
    Outcome: ({ application }) => outcomeBadge(application.outcome),
    "Wall time": ({ application }) =>
      html("strong", {}, duration(application.duration_ms, longest)),
    "Core time": ({ held_core_ms }) => coreTime(held_core_ms),
    Cluster: ({ cluster }) => cluster,
    Jobs: ({ tables }) => count(tables.jobs.all),
    Stages: ({ tables }) => count(tables.stages.all),
  };
  const rows = Object.entries(facts).map(([name, fact]) =>
    html(
      "tr",
      {},
      html("th", { scope: "row", class: "muted" }, name),
      [before, after].map((side) => html("td", {}, fact(side))),
    ),
  );
  const heads = ["Run", "Before", "After"].map((name) => html("th", { scope: "col" }, name));
  const table = html(
    "table",
    {},
    html("thead", {}, html("tr", {}, heads)),
    html("tbody", {}, rows),
  );
  return html("div", "card sides", table);
}

/**
 * @template {{delta_ms: number}} Row
 * @param {Row[]} rows
 * @param {number} longest Sets the unit.
 * @returns {import("shared/table.js").Column<Row>}
 */
function changeColumn(rows, longest) {
  const most = largest(rows.map(({ delta_ms }) => Math.abs(delta_ms)));
  return {
    label: "Change",
    kind: "number saving",
    value: ({ delta_ms }) => delta_ms,
    total: (ms) => signedDuration(ms, longest),
    cell: ({ delta_ms }) => [
      html("strong", {}, signedDuration(delta_ms, longest)),
      meter(Math.abs(delta_ms) / most, delta_ms > 0 ? "slower" : "good"),
    ],
  };
}

/** @param {Comparison} comparison */
export function causesSection({ causes, unexplained_ms, partial, before, after }) {
  if (causes.length === 0) return null;
  const message = "Noise, and changes too small to measure";
  const rows = partial ? causes : [...causes, { kind: "", delta_ms: unexplained_ms, message }];
  const longest = Math.max(before.application.duration_ms, after.application.duration_ms);
  const { element } = dataTable("causes", "Causes", {
    rows,
    columns: [
      {
        label: "Cause",
        value: ({ kind }) => kind,
        cell: ({ kind, message }) =>
          kind ? [badge("info", kind), " ", message] : html("span", "muted", message),
      },
      changeColumn(rows, longest),
    ],
  });
  return section({ id: "why", title: "Why" }, element);
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Timing[]} rows
 */
export function timingsSection(id, title, rows) {
  if (rows.length === 0) return null;
  const longest = largest(rows.map((row) => Math.max(row.before_ms ?? 0, row.after_ms ?? 0)));
  const spell = (/** @type {number} */ ms) => duration(ms, longest);
  const shared = rows[0].stage ? " Stages that ran at the same time share that time." : "";
  return tableSection(
    { id, title, lead: `Wall time, with the largest difference first.${shared}` },
    {
      rows,
      firstRows: 8,
      words: ({ query, stage = "" }) => [query, stage],
      columns: [
        {
          label: "Name",
          value: ({ query, stage }) => stage ?? query,
          cell: ({ query, stage }) => (stage ? [stage, html("small", "muted", query)] : query),
        },
        figureColumn("Before", ({ before_ms }) => before_ms, spell),
        figureColumn("After", ({ after_ms }) => after_ms, spell),
        changeColumn(rows, longest),
      ],
    },
  );
}

/** @param {Comparison} comparison */
export function settingsSection({ settings }) {
  if (settings.length === 0) return null;
  return tableSection(
    { id: "settings", title: "Settings that differ", short: "Settings" },
    {
      rows: settings,
      words: ({ key, before, after }) => [key, before, after],
      columns: [
        {
          label: "Setting",
          kind: "mono half",
          value: ({ key }) => key,
          cell: ({ key }) => dotted(key),
        },
        { label: "Before", kind: "mono", value: ({ before }) => before ?? "unset" },
        { label: "After", kind: "mono", value: ({ after }) => after ?? "unset" },
      ],
    },
  );
}
