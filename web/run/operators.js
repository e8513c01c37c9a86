import { stageLink } from "run/links.js";
import { html, largest } from "shared/dom.js";
import { count, duration, percent } from "shared/format.js";
import { unpack } from "shared/packed.js";
import { figureColumn, tableSection } from "shared/table.js";
import { exact, link, meter } from "shared/widgets.js";

/**
 * @import {Stage} from "charts/data"
 * @import {Operator, OperatorTime, Run} from "run/data"
 */

/**
 * @param {Run} run
 * @param {number | null} sqlId
 */
export function operatorsOf({ tables, texts }, sqlId) {
  const rows = tables.operators.rows.filter(([own]) => own === sqlId);
  return unpack({ ...tables.operators, rows }, texts);
}

/** @param {OperatorTime[]} times */
export function totalOf(times) {
  const sum = (/** @type {number} */ at) => times.reduce((total, time) => total + time[at], 0);
  return { ms: sum(2), timerMs: sum(3), measured: times.length > 0 && sum(4) === times.length };
}

/** @param {ReturnType<typeof totalOf>} total */
export function howKnown({ measured, timerMs }) {
  if (measured) return "measured";
  return timerMs > 0 ? `estimated; ${duration(timerMs)} of it measured` : "estimated";
}

/**
 * The operators of a query by their time, or only their time in one stage.
 * @param {Run} run
 * @param {number | null} sqlId
 * @param {Stage} [stage]
 */
export function operatorsSection(run, sqlId, stage) {
  const counts = (/** @type {OperatorTime} */ [id, attempt]) =>
    !stage || (id === stage.id && attempt === stage.attempt);
  const rows = operatorsOf(run, sqlId)
    .map((operator) => ({ ...operator, times: operator.times.filter(counts) }))
    .filter(({ times }) => times.length > 0)
    .map((operator) => ({ ...operator, ...totalOf(operator.times) }));
  if (rows.length === 0) return null;
  const whole = rows.reduce((sum, { ms }) => sum + ms, 0);
  const longest = largest(rows.map(({ ms }) => ms));
  const nameCell = (/** @type {(typeof rows)[0]} */ { id, name, table, text, times }) => [
    link({ view: "queries", query: sqlId, operator: id, at: "plan" }, name),
    times.every((time) => time[5]) && html("span", "muted", " (read)"),
    html("small", "muted one-line", table || text),
  ];
  const lead =
    "The run time of successful tasks. Spark times only a few operators, so the time of the others is estimated from their rows.";
  return tableSection(
    { id: "operators", title: "Time by operator", short: "Operators", lead },
    {
      rows,
      firstRows: 6,
      sort: "-time",
      words: stage ? undefined : ({ name, table, text }) => [name, table, text],
      columns: [
        { label: "Operator", kind: "half", value: ({ name }) => name, cell: nameCell },
        !stage && {
          label: "Stage",
          kind: "extra word",
          value: ({ times }) => times[0][0],
          cell: ({ times }) =>
            times
              .slice(0, 3)
              .flatMap(([id, attempt], i) => [i > 0 && ", ", stageLink({ id, attempt })]),
        },
        !stage && figureColumn("Rows", (operator) => operator.rows, count, "extra"),
        {
          label: "Time",
          kind: "number saving",
          value: ({ ms }) => ms,
          total: duration,
          cell: ({ ms, measured }) => [
            html("strong", {}, !measured && ms > 0 && "≈ ", exact(ms, duration)),
            meter(ms / longest, measured ? "work" : "usual"),
          ],
        },
        figureColumn(
          "Share",
          ({ ms }) => ms / whole,
          (share) => percent(share, 1),
        ),
        { label: "How it is known", kind: "extra", value: howKnown },
      ],
    },
  );
}
