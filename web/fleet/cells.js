import { html, largest, svg } from "shared/dom.js";
import { coreTime, count, duration, money, timeChange, utcTime } from "shared/format.js";
import { summedColumn } from "shared/table.js";
import { exact, link, meter } from "shared/widgets.js";

/** @import {Column} from "shared/table.js" */

/**
 * A link to the run's page or, in a report without one, where its log is.
 * @param {import("fleet/data").RunReference} run
 * @param {string} text
 * @param {string} anchor
 */
export function runLink({ page, source }, text, anchor = "") {
  return page ? html("a", { href: page + anchor }, text) : html("span", { title: source }, text);
}

/**
 * A count, as a link to the runs that it counts.
 * @param {Record<string, string>} filters By the keys of the fields in runs.js.
 * @param {number} runs
 * @param {string} text
 */
export function runsLink(filters, runs, text = count(runs)) {
  if (runs === 0) return html("span", {}, text);
  const view = Object.entries(filters).map(([key, value]) => [`runs.${key}`, value]);
  const element = link({ ...Object.fromEntries(view), at: "runs" }, text);
  element.dataset.runs = String(runs);
  return element;
}

/**
 * @template Row
 * @param {string} label
 * @param {(row: Row) => number} value
 * @param {(row: Row) => Record<string, string>} filters
 * @param {string} kind
 * @returns {Column<Row>}
 */
export function runsColumn(label, value, filters, kind = "") {
  const cell = (/** @type {Row} */ row) =>
    value(row) > 0 ? runsLink(filters(row), value(row)) : exact(0, count);
  return { label, value, cell, kind: `number ${kind}` };
}

/** @param {import("fleet/data").FleetFix} fix */
export function fixKey({ job_id, id }) {
  return `${job_id}-${id}`;
}

/**
 * The time that fixes would save, and the money or else the core time, with a bar.
 * @template Row
 * @param {import("fleet/data").Fleet} fleet
 * @param {Row[]} rows
 * @param {(row: Row) => {wall_ms: number, held_core_ms: number, money: number | null} | null} gain
 * @returns {Column<Row>[]}
 */
export function savingColumns({ currency }, rows, gain) {
  const value = (/** @type {Row} */ row) =>
    gain(row)?.[currency ? "money" : "held_core_ms"] ?? null;
  const unsigned = (/** @type {number} */ size) =>
    currency ? money(size, currency) : coreTime(size);
  const spell = (/** @type {number} */ saved) =>
    saved < 0 ? `costs ${unsigned(-saved)}` : unsigned(saved);
  const most = largest(rows.map((row) => value(row) ?? 0));
  const cell = (/** @type {Row} */ row) => {
    const saved = value(row) ?? 0;
    return [html("strong", {}, exact(saved, spell)), saved > 0 && meter(saved / most, "good")];
  };
  return [
    summedColumn("If fixed", (row) => gain(row)?.wall_ms ?? null, timeChange, "extra"),
    { label: "Could save", value, cell, total: spell, kind: "number saving" },
  ];
}

/**
 * The durations of a job's latest runs, oldest first.
 * @param {import("fleet/data").Trend} trend
 * @param {number} width
 * @param {number} height
 */
export function trendBars(trend, width, height) {
  const longest = largest(
    trend.map(([, ms]) => ms),
    1,
  );
  const pitch = Math.min(width / 12, width / trend.length);
  const bars = trend.map(([start, ms, state], i) => {
    const tall = Math.max(1.5, (height * ms) / longest);
    const place = { x: i * pitch, y: height - tall, width: 0.75 * pitch, height: tall, rx: 1 };
    const title = svg("title", {}, `${utcTime(start)}: ${duration(ms)}, ${state}`);
    return svg("rect", { class: "mark", "data-tone": state, ...place }, title);
  });
  const label = `Durations of the latest runs, up to ${duration(longest)}`;
  return svg("svg", { class: "trend", width, height, role: "img", "aria-label": label }, bars);
}
