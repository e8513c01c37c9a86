import { html } from "shared/dom.js";
import { count } from "shared/format.js";
import { section } from "shared/shell.js";
import { remember, viewed } from "shared/view.js";
import { exact } from "shared/widgets.js";

/** @import {Child} from "shared/dom.js" */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} label
 * @property {(row: Row) => string | number | null} value What it sorts by.
 * @property {(row: Row) => Child | Child[]} [cell]
 * @property {string} [kind] Classes: "number" sorts largest first, "extra" goes when narrow.
 * @property {(sum: number) => string} [total] Spells the sum, if the column has one.
 */

/**
 * What rows can be filtered by. The view's key for it is "<table>.<key>".
 * @template Row
 * @typedef {object} Field
 * @property {string} key
 * @property {string} label
 * @property {(row: Row) => (string | number | null)[]} values
 * @property {(value: string) => string} [name] What to call a value.
 * @property {boolean} [linked] It is set by links alone, and shows only then.
 */

/**
 * @template Row
 * @typedef {object} Table
 * @property {Row[]} rows
 * @property {(Column<Row> | false)[]} columns
 * @property {number} [firstRows]
 * @property {string} [sort] A column's key, after "-" for largest first.
 * @property {(row: Row) => (string | number | null)[]} [words] What its search box looks in.
 * @property {Field<Row>[]} [fields]
 */

const ROWS_ADDED = 100;
const MOST_CHOICES = 500;
const textOrder = new Intl.Collator("en", { numeric: true });

/** @param {{label: string}} column */
function keyOf({ label }) {
  return label.toLowerCase().replace(/\W+/g, "-");
}

/**
 * @template Row
 * @param {string} label
 * @param {(row: Row) => number | null} value
 * @param {(value: number) => string} spell
 * @param {string} kind
 * @returns {Column<Row>}
 */
export function figureColumn(label, value, spell = count, kind = "") {
  const cell = (/** @type {Row} */ row) => exact(value(row), spell);
  return { label, value, cell, kind: `number ${kind}` };
}

/**
 * A figure with its sum under the table.
 * @type {typeof figureColumn}
 */
export function summedColumn(label, value, spell = count, kind = "") {
  return { ...figureColumn(label, value, spell, kind), total: spell };
}

/**
 * Makes summed columns that are left out where every row has 0.
 * @template Row
 * @param {Row[]} rows
 * @returns {(label: string, value: (row: Row) => number, spell: (n: number) => string) => Column<Row> | false}
 */
export function optionalColumns(rows) {
  return (label, value, spell) => rows.some(value) && summedColumn(label, value, spell, "extra");
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>} column
 * @param {number} direction
 */
function sortedBy(rows, column, direction) {
  const keyed = rows.map((row) => ({ row, key: column.value(row) }));
  keyed.sort(({ key: a }, { key: b }) => {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const numbers = typeof a === "number" && typeof b === "number";
    return direction * (numbers ? a - b : textOrder.compare(String(a), String(b)));
  });
  return keyed.map(({ row }) => row);
}

/**
 * @template Row
 * @param {string} key
 * @param {Field<Row>} field
 * @param {Row[]} rows
 * @param {() => void} changed
 */
function fieldChoice(key, { label, values, name = String, linked }, rows, changed) {
  const chosen = viewed(key);
  const all = new Set(linked ? [] : rows.flatMap(values).filter((value) => value !== null));
  if (all.size < 2 && chosen === null) return null;
  const offered = [...all].slice(0, MOST_CHOICES).map(String);
  if (chosen !== null && !offered.includes(chosen)) offered.push(chosen);
  const named = offered.map((value) => [value, name(value) || "(not logged)"]);
  named.sort((a, b) => textOrder.compare(a[1], b[1]));
  const options = named.map(([value, text]) =>
    html("option", { selected: value === chosen }, `${label}: ${text}`),
  );
  const onchange = () => {
    remember({ [key]: named[select.selectedIndex - 1]?.[0] });
    changed();
  };
  const any = html("option", "any", `${label}: any`);
  const select = html("select", { "aria-label": label, onchange }, any, options);
  return select;
}

/**
 * @template Row
 * @param {string} id
 * @param {Table<Row>} table
 * @returns {() => (row: Row) => boolean} Makes the test that the view asks for.
 */
function rowFilter(id, { words, fields = [] }) {
  /** @type {Map<Row, string>} */
  const texts = new Map();
  const textOf = (/** @type {Row} */ row) => {
    if (!texts.has(row)) texts.set(row, words?.(row).join(" ").toLowerCase() ?? "");
    return texts.get(row) ?? "";
  };
  return () => {
    const wanted = (viewed(`${id}.find`) ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    const chosen = fields
      .map(({ key, values }) => ({ values, value: viewed(`${id}.${key}`) }))
      .filter(({ value }) => value !== null);
    return (row) =>
      chosen.every(({ values, value }) => values(row).some((own) => String(own) === value)) &&
      wanted.every((word) => textOf(row).includes(word));
  };
}

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 */
function totalRow(columns, rows) {
  const cells = columns.map(({ kind = "", value, total }, i) => {
    const sum = () => rows.reduce((sum, row) => sum + Number(value(row)), 0);
    return html("td", kind, total ? exact(sum(), total) : i === 0 && "Total");
  });
  const allExtra = columns.filter(({ total }) => total).every(isExtra);
  return html("tr", { class: allExtra && "extra" }, cells);
}

/**
 * A table that sorts and filters all its rows, and draws only the first.
 * @template Row
 * @param {string} id Starts its keys in the view.
 * @param {string} name
 * @param {Table<Row>} table
 */
export function dataTable(id, name, table) {
  const { rows, firstRows = 25, fields = [] } = table;
  const columns = table.columns.filter((column) => !!column);
  const filter = rowFilter(id, table);
  const [body, totals] = [html("tbody"), html("tfoot")];
  const status = html("span", { class: "muted", role: "status" });
  const more = html("button", "screen-only", "Show more");
  const widen = html("button", "widen screen-only", "All columns");
  const foot = html("div", "table-foot", status, columns.some(isExtra) && widen, more);
  let ordered = rows;

  const draw = () => {
    const limit = Number(viewed(`${id}.rows`)) || firstRows;
    const matching = ordered.filter(filter());
    const lines = matching.slice(0, limit).map((row) => {
      const cells = columns.map(({ kind = "", value, cell }) =>
        html("td", kind, cell ? cell(row) : String(value(row) ?? "")),
      );
      return html("tr", {}, cells);
    });
    body.replaceChildren(...lines);
    const summed = matching.length > 1 && columns.some(({ total }) => total);
    totals.replaceChildren(...(summed ? [totalRow(columns, matching)] : []));
    const filtered = matching.length < rows.length ? `, filtered from ${count(rows.length)}` : "";
    status.textContent = `${count(lines.length)} of ${count(matching.length)}${filtered}`;
    more.hidden = matching.length <= limit;
    foot.classList.toggle("whole", lines.length === rows.length);
    widen.ariaPressed = String(viewed(`${id}.columns`) === "all");
  };
  const sortKey = () => viewed(`${id}.sort`) ?? table.sort ?? "";
  const sort = () => {
    const descending = sortKey().startsWith("-");
    const at = columns.findIndex((column) => keyOf(column) === sortKey().replace(/^-/, ""));
    heads.forEach((head) => head.removeAttribute("aria-sort"));
    heads[at]?.setAttribute("aria-sort", descending ? "descending" : "ascending");
    ordered = at < 0 ? rows : sortedBy(rows, columns[at], descending ? -1 : 1);
    draw();
  };
  const heads = columns.map((column) => {
    const [up, down] = [keyOf(column), `-${keyOf(column)}`];
    const [first, second] = column.kind?.includes("number") ? [down, up] : [up, down];
    const onclick = () => {
      remember({ [`${id}.sort`]: sortKey() === first ? second : first });
      sort();
    };
    const button = html("button", { onclick }, column.label);
    return html("th", { class: column.kind, scope: "col" }, button);
  });
  more.addEventListener("click", () => {
    const shown = body.rows.length;
    remember({ [`${id}.rows`]: shown + ROWS_ADDED });
    draw();
    body.rows[shown].tabIndex = -1;
    body.rows[shown].focus();
  });
  widen.addEventListener("click", () => {
    remember({ [`${id}.columns`]: viewed(`${id}.columns`) ? null : "all" });
    draw();
  });
  sort();

  const label = `Search ${name.toLowerCase()}`;
  const oninput = () => {
    remember({ [`${id}.find`]: box.value || null });
    draw();
  };
  const value = viewed(`${id}.find`);
  const box = html("input", { type: "search", placeholder: label, "aria-label": label, value });
  box.addEventListener("input", oninput);
  const choices = fields.map((field) => fieldChoice(`${id}.${field.key}`, field, rows, draw));
  const scroller = html(
    "div",
    { class: "scroll", role: "group", "aria-label": name, tabindex: 0 },
    html("table", {}, html("thead", {}, html("tr", {}, heads)), body, totals),
  );
  return {
    element: html("div", { class: "card table", "data-table": id }, scroller, foot),
    tools: html("div", "tools screen-only", choices, table.words && box),
  };
}

/** @param {{kind?: string}} column */
function isExtra({ kind }) {
  return kind?.includes("extra");
}

/**
 * @template Row
 * @param {import("shared/shell.js").Heading} heading
 * @param {Table<Row>} table
 */
export function tableSection(heading, table) {
  const { element, tools } = dataTable(heading.id, heading.short ?? heading.title, table);
  return section({ ...heading, tools }, element);
}
