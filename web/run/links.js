// The views of a run page, and the small parts that several of them show.
import { stageKey } from "charts/timeline.js";
import { html } from "shared/dom.js";
import { count, counted, duration } from "shared/format.js";
import { badge, link, longText, titleBlock } from "shared/widgets.js";

/**
 * @import {Stage, Status} from "charts/data"
 * @import {Run} from "run/data"
 * @import {Finding} from "shared/data"
 * @import {Child} from "shared/dom.js"
 */

/** @param {{id: number, attempt: number}} stage */
export function stageView({ id, attempt }) {
  return { view: "stages", stage: `${id}.${attempt}`, at: "detail" };
}

/**
 * @param {{id: number, attempt: number}} stage
 * @param {string} text
 */
export function stageLink(stage, text = stageKey(stage)) {
  return link(stageView(stage), text);
}

/**
 * @param {number} id
 * @param {string} text
 */
export function jobLink(id, text = String(id)) {
  return link({ view: "jobs", job: id, at: "detail" }, text);
}

/**
 * @param {Run} run
 * @param {number | null} id
 * @param {string} text
 */
export function queryLink({ queries }, id, text = String(id)) {
  if (id === null || !queries.some((query) => query.id === id)) return null;
  return link({ view: "queries", query: id, at: "detail" }, text);
}

/**
 * @param {string} id
 * @param {string} text
 */
export function executorLink(id, text = id) {
  return link({ view: "executors", "executors.id": id, "executors.columns": "all" }, text);
}

/**
 * The attempt of a stage that a finding, or a bare stage number, means: the one that failed if it
 * is about a failure, else the one that did the most work.
 * @param {Run} run
 * @param {number | null} id
 * @param {boolean} failure
 * @returns {Stage | undefined}
 */
export function attemptOf({ stages }, id, failure = false) {
  const attempts = stages.filter((stage) => stage.id === id);
  const failed = attempts.findLast((stage) => stage.status === "failed" || stage.failed_tasks > 0);
  return (failure && failed) || attempts.sort((a, b) => b.run_ms - a.run_ms)[0];
}

/** @param {Status} status */
export function statusBadge(status) {
  return status === "running" ? badge("unknown", "unfinished") : badge(status);
}

/**
 * A name, with a badge unless all went well.
 * @param {Child} name
 * @param {{status: Status}} row
 * @param {string} note
 */
export function nameCell(name, { status }, note = "") {
  const mark = status !== "succeeded" && statusBadge(status);
  return [name, " ", mark, note && html("small", "muted", note)];
}

/** @type {import("shared/table.js").Field<{status: string}>} */
export const statusField = {
  key: "status",
  label: "Status",
  values: ({ status }) => [status],
  name: (status) => (status === "running" ? "unfinished" : status),
};

/**
 * Says what did not fit into the page.
 * @param {{rows: unknown[], all: number}} table
 * @param {string} noun
 * @param {string} sqlTable
 */
export function leftOut({ rows, all }, noun, sqlTable) {
  if (rows.length === all) return "";
  return ` The page shows ${count(rows.length)} of ${counted(all, noun)}. The table "${sqlTable}" of afterglow query has them all.`;
}

/**
 * The heading of a view that is not the overview.
 * @param {Run} run
 */
export function runTitle({ title, application }) {
  const heading = titleBlock(title, null, [
    application?.id,
    application && duration(application.duration_ms),
  ]);
  heading.classList.add("brief");
  return heading;
}

/**
 * The top of the view of one query, job or stage.
 * @param {string} title
 * @param {{status: Status, error: string} | null} row
 * @param {(Child | Child[])[]} facts
 */
export function detailTitle(title, row, facts) {
  const heading = titleBlock(title, row && statusBadge(row.status), facts);
  heading.id = "detail";
  const [first, ...rest] = (row?.error ?? "").split("\n");
  const error = longText("error", first, rest.length > 0 ? (row?.error ?? "") : "");
  return [heading, first && html("div", { class: "verdict card", "data-tone": "failed" }, error)];
}

/**
 * Links to the findings that pass a test.
 * @param {Run} run
 * @param {(finding: Finding) => boolean} test
 */
export function findingsHere({ findings }, test) {
  const items = findings.flatMap((finding, rank) => {
    if (!test(finding)) return [];
    const title = link({ at: `finding-${finding.id}` }, finding.title);
    return [html("li", {}, html("span", "rank", String(rank + 1)), title)];
  });
  return items.length > 0 && html("ul", { class: "here", "aria-label": "Findings here" }, items);
}
