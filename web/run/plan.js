import { zoomable } from "charts/gestures.js";
import { stageLink } from "run/links.js";
import { howKnown, operatorsOf, totalOf } from "run/operators.js";
import { cameraOn } from "run/plan-camera.js";
import { planGraph } from "run/plan-graph.js";
import { CARD, cardsOf, headHeight, layOut } from "run/plan-layout.js";
import { html, svg } from "shared/dom.js";
import { bytes, count, counted, duration } from "shared/format.js";
import { section } from "shared/shell.js";
import { hideTip, walkMarks } from "shared/tooltip.js";
import { remember, viewed, viewedNumbers } from "shared/view.js";
import { exact, snippet } from "shared/widgets.js";

/**
 * @import {Operator, Query, Run} from "run/data"
 * @import {Card} from "run/plan-layout.js"
 * @import {Finding} from "shared/data"
 */

/** @type {Record<string, ((value: number) => string) | undefined>} */
const METRIC_STYLES = {
  size: bytes,
  timing: duration,
  nsTiming: (ns) => duration(ns / 1e6),
  average: (tenths) => String(tenths / 10),
};

/** @param {Operator[]} operators */
function slowest(operators) {
  return operators.toSorted((a, b) => totalOf(b.times).ms - totalOf(a.times).ms).at(0);
}

/**
 * The operator that a finding names, else the slowest of its stage.
 * @param {Operator[]} operators
 * @param {Finding} finding
 */
function culpritIn(operators, { sql_id, operator_id, stage_id }) {
  if (sql_id !== operators[0].sql_id) return null;
  const ran = operators.filter(({ times }) => times.some(([stage]) => stage === stage_id));
  return operator_id ?? slowest(ran)?.id ?? null;
}

/**
 * @param {Operator} operator
 * @param {string[]} texts
 */
function operatorFacts({ name, text, times, metrics }, texts) {
  const spent = times.slice(0, 20).map((time) => {
    const [id, attempt, ms, , , read] = time;
    const known = ` (${howKnown(totalOf([time]))})`;
    const what = `${duration(ms)}${read ? " to read it" : ""} in stage `;
    return html("li", {}, what, stageLink({ id, attempt }), html("span", "muted", known));
  });
  const figures = metrics.map(([metric, type, value]) =>
    html(
      "div",
      {},
      html("dt", "muted", texts[metric]),
      html("dd", {}, exact(value, METRIC_STYLES[texts[type]] ?? count)),
    ),
  );
  return [
    html("h3", {}, name),
    html("ul", {}, spent),
    html("dl", "metrics", figures),
    ...(text ? [snippet(text)] : []),
  ];
}

/**
 * A box that marks the operators that hold every word typed; Enter goes to the next.
 * @param {Operator[]} operators
 * @param {() => void} changed
 * @param {(operator: Operator) => void} goTo
 */
function operatorSearch(operators, changed, goTo) {
  const label = "Find an operator";
  const value = viewed("plan.find");
  const box = html("input", { type: "search", placeholder: label, "aria-label": label, value });
  const status = html("span", { class: "muted", role: "status" });
  let at = 0;
  const matches = () => {
    const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
    const found = operators.filter(({ name, table, text }) => {
      const own = `${name} ${table} ${text}`.toLowerCase();
      return words.length > 0 && words.every((word) => own.includes(word));
    });
    const place = found.length > 0 ? `${(at % found.length) + 1} of ${found.length}` : "No match";
    status.textContent = words.length > 0 ? place : "";
    return found;
  };
  const step = (/** @type {number} */ to) => {
    at = to;
    const found = matches();
    if (found.length > 0) goTo(found[at % found.length]);
    else changed();
  };
  box.addEventListener("input", () => {
    remember({ "plan.find": box.value || null });
    step(0);
  });
  box.addEventListener("keydown", ({ key }) => key === "Enter" && step(at + 1));
  return { elements: [status, box], matches };
}

/**
 * @param {Card} card
 * @param {number} operatorId
 */
function placeIn(card, operatorId) {
  const row = card.operators.findIndex(({ id }) => id === operatorId);
  return { x: card.x + CARD.width / 2, y: card.y + headHeight(card) + (row + 0.5) * CARD.row };
}

/** @param {Card} card */
function footOf({ x, y, height }) {
  return { x: x + CARD.width / 2, y: y + height };
}

/** @param {Query} query */
function planLead({ task_ms, provisional, operators_left_out }) {
  return [
    "Rows flow upwards; a dashed line leads to a result that is reused.",
    task_ms > 0 && "Bars show run time, and ≈ marks an estimate.",
    "Drag to move. Pinch, or press + and −, to zoom.",
    provisional > 0 && "Adaptive execution had not yet made this plan final.",
    operators_left_out > 0 &&
      `The page has no room for ${counted(operators_left_out, "more operator")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * @param {Run} run
 * @param {Query} query
 */
export function planSection(run, query) {
  const operators = operatorsOf(run, query.id);
  if (operators.length === 0) {
    const lead = query.operators_left_out
      ? 'The page has no room for this plan. The table "operators" of afterglow query has it.'
      : "The log contains no plan for this query.";
    return section({ id: "plan", title: "Plan", lead });
  }
  const { cards, cardOf } = cardsOf(operators);
  const culprits = run.findings.map((finding) => culpritIn(operators, finding));
  const ranks = new Map(culprits.map((id, i) => /** @type {const} */ ([id, i + 1])).reverse());
  const folded = new Set(viewedNumbers("folded"));
  const pointedTo = culprits[run.findings.findIndex(({ id }) => id === viewed("finding"))];
  let chosen = operators.find(({ id }) => id === (viewedNumbers("operator")[0] ?? pointedTo));

  const picture = svg("g");
  const attributes = { class: "chart plan", role: "group", "aria-label": "Plan graph" };
  const pane = html("div", attributes, svg("svg", {}, picture));
  const facts = html("div", { class: "operator padded", "aria-live": "polite" });
  const camera = cameraOn(pane, picture);
  const mark = () => {
    const found = new Set(search.matches().map(({ id }) => id));
    for (const node of picture.querySelectorAll(".node")) {
      const id = Number(node.getAttribute("data-operator"));
      node.classList.toggle("chosen", id === chosen?.id);
      node.classList.toggle("found", found.has(id));
    }
    facts.replaceChildren(...(chosen ? operatorFacts(chosen, run.texts) : []));
  };
  const choose = (/** @type {Operator} */ operator) => {
    chosen = operator;
    remember({ operator: operator.id });
    mark();
  };
  const draw = () => {
    const size = layOut(cards, folded);
    hideTip();
    picture.replaceChildren(...planGraph(cards, { ranks, folded, choose, fold }));
    mark();
    return size;
  };
  const refold = () => {
    remember({ folded: [...folded].join(",") || null });
    camera.resize(draw());
  };
  const fold = (/** @type {Card} */ card) => {
    if (!folded.delete(card.id)) folded.add(card.id);
    refold();
    camera.reveal(footOf(card), 0);
    /** @type {SVGElement} */ (picture.querySelector(`[data-fold="${card.id}"]`)).focus();
  };
  const goTo = (/** @type {Operator} */ operator) => {
    const card = cardOf.get(operator.id) ?? cards[0];
    for (let above = card.parent; above; above = above.parent) folded.delete(above.id);
    if (!card.shown) refold();
    choose(operator);
    camera.reveal(placeIn(card, operator.id));
  };
  const search = operatorSearch(operators, mark, goTo);
  picture.addEventListener("focusin", (event) => {
    const target = /** @type {SVGElement} */ (event.target);
    const { operator, fold: folds } = target.dataset;
    const card = cardOf.get(Number(operator ?? folds));
    // Under the mouse, the picture must not move between the press and the release.
    if (!card || !target.matches(":focus-visible")) return;
    camera.reveal(operator ? placeIn(card, Number(operator)) : footOf(card));
  });
  pane.addEventListener("scroll", () => pane.scrollTo(0, 0));
  walkMarks(pane);

  pane.style.height = `min(${layOut(cards, new Set()).height}px, 72vh)`;
  const size = draw();
  const first = chosen?.id ?? culprits.find((id) => id !== null) ?? slowest(operators)?.id ?? 0;
  queueMicrotask(() => {
    camera.resize(size);
    camera.startAt(placeIn(cardOf.get(first) ?? cards[0], first));
  });
  const tools = html(
    "div",
    "tools screen-only",
    search.elements,
    zoomable(pane, camera.moves, "Fit"),
  );
  return section(
    { id: "plan", title: "Plan", lead: planLead(query), tools },
    html("div", "card", pane, facts),
  );
}
