import { fitted } from "charts/chart.js";
import { stageKey } from "charts/timeline.js";
import { howKnown, totalOf } from "run/operators.js";
import { CARD, headHeight, operatorsBelow } from "run/plan-layout.js";
import { largest, svg } from "shared/dom.js";
import { counted, duration } from "shared/format.js";
import { withTip } from "shared/tooltip.js";

/**
 * @import {Operator} from "run/data"
 * @import {Card} from "run/plan-layout.js"
 * @typedef {object} Drawing
 * @property {Map<number | null, number>} ranks The findings' numbers, by operator.
 * @property {Set<number>} folded
 * @property {(operator: Operator) => void} choose
 * @property {(card: Card) => void} fold
 */

/** @param {Operator[]} operators */
function timeOf(operators) {
  return totalOf(operators.flatMap(({ times }) => times));
}

/**
 * @param {Card} from
 * @param {Card} to
 * @param {number} mostRows
 */
function edge(from, to, mostRows) {
  const [x1, y1] = [from.x + CARD.width / 2, from.y];
  const x2 = to.x + CARD.width / 2 + Math.max(-100, Math.min(100, (from.x - to.x) / 8));
  const y2 = to.y + to.height;
  const bend = y2 + CARD.gap;
  const d = `M${x1} ${y1}V${bend}C${x1} ${bend - 24} ${x2} ${y2 + 24} ${x2} ${y2}`;
  const weight = 1.25 + 7 * Math.sqrt(Math.max(0, from.operators[0].rows ?? 0) / mostRows);
  return svg("path", {
    class: to === from.parent ? "edge" : "edge reuse",
    d,
    "stroke-width": weight,
  });
}

/**
 * @param {Operator} operator
 * @param {number} y
 * @param {number} longestMs
 * @param {Drawing} drawing
 */
function operatorRow(operator, y, longestMs, { ranks, choose }) {
  const { id, name, table, text, rows, times } = operator;
  const { width, row: height } = CARD;
  const total = totalOf(times);
  const time = total.ms > 0 && `${total.measured ? "" : "≈ "}${duration(total.ms)}`;
  const rowsText = rows !== null && counted(rows, "row");
  const rank = ranks.get(id);
  const heat = {
    x: 3,
    y: 1,
    width: ((width - 6) * total.ms) / longestMs,
    height: height - 2,
    rx: 5,
  };
  const mark = svg(
    "g",
    {
      class: rank ? "node culprit" : "node",
      transform: `translate(0 ${y})`,
      "data-operator": id,
      onclick: () => choose(operator),
    },
    svg("rect", { class: "heat", ...heat }),
    svg("rect", { class: "row", ...heat, width: width - 6 }),
    svg("text", { class: "name", x: 12, y: 16 }, fitted(name, width - 100, "620 12.5px")),
    svg("text", { x: 12, y: 31 }, fitted(table || text, width - (rowsText ? 118 : 24), "11.5px")),
    time && svg("text", { class: "name end time", x: width - 12, y: 16 }, time),
    rowsText && svg("text", { class: "end", x: width - 12, y: 31 }, rowsText),
    !!rank && svg("circle", { cx: -6, cy: height / 2, r: 10 }),
    !!rank && svg("text", { class: "middle number", x: -6, y: height / 2 + 4 }, String(rank)),
  );
  return withTip(mark, () => [name, time && `${time}: ${howKnown(total)}`, text.slice(0, 300)]);
}

/**
 * @param {Card} card
 * @param {Drawing} drawing
 */
function foldButton(card, { folded, fold }) {
  const hidden = folded.has(card.id) ? operatorsBelow(card) : [];
  const { ms } = timeOf(hidden);
  const text =
    hidden.length > 0
      ? `+ ${counted(hidden.length, "operator")}${ms ? `, ${duration(ms)}` : ""}`
      : "−";
  const width = hidden.length > 0 ? 170 : 22;
  const place = `translate(${CARD.width / 2} ${card.height + 4})`;
  const button = svg(
    "g",
    { class: "fold", transform: place, "data-fold": card.id, onclick: () => fold(card) },
    svg("rect", { x: -width / 2, y: -9, width, height: 18, rx: 9 }),
    svg("text", { class: "middle", y: 4 }, text),
  );
  return withTip(button, () => [hidden.length > 0 ? "Show its inputs" : "Hide its inputs"]);
}

/**
 * @param {Card} card
 * @param {number} longestMs
 * @param {Drawing} drawing
 */
function cardBox(card, longestMs, drawing) {
  const { operators, x, y, height } = card;
  const head = headHeight(card);
  const [id, attempt] = operators.flatMap(({ times }) => times)[0] ?? [];
  const title = `WholeStageCodegen ${operators[0].pipeline}${id === undefined ? "" : ` · stage ${stageKey({ id, attempt })}`}`;
  const { ms } = timeOf(operators);
  return svg(
    "g",
    { class: head ? "pipeline" : "", transform: `translate(${x} ${y})` },
    svg("rect", { class: "box", width: CARD.width, height, rx: 8 }),
    head > 0 && svg("text", { x: 12, y: 17 }, title),
    head > 0 && ms > 0 && svg("text", { class: "end", x: CARD.width - 12, y: 17 }, duration(ms)),
    head > 0 && svg("line", { class: "grid", x2: CARD.width, y1: head, y2: head }),
    operators.map((one, i) => operatorRow(one, head + 3 + i * CARD.row, longestMs, drawing)),
    card.inputs.length > 0 && foldButton(card, drawing),
  );
}

/**
 * @param {Card[]} cards Laid out.
 * @param {Drawing} drawing
 */
export function planGraph(cards, drawing) {
  const operators = cards.flatMap((card) => card.operators);
  const mostRows = largest(operators.map(({ rows }) => rows ?? 0)) || 1;
  const longestMs = largest(operators.map(({ times }) => totalOf(times).ms)) || 1;
  const shown = cards.filter((card) => card.shown);
  const edges = shown.flatMap((card) =>
    [card.parent, ...card.readers].map((to) => to?.shown && edge(card, to, mostRows)),
  );
  return [...edges, ...shown.map((card) => cardBox(card, longestMs, drawing))].filter(
    (one) => !!one,
  );
}
