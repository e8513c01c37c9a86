import { html } from "shared/dom.js";
import { counted, duration } from "shared/format.js";
import { section } from "shared/shell.js";
import { badge, foldable } from "shared/widgets.js";

/** @import {Comparison, PlanDiff, Timing} from "compare/data" */

const PLANS_OPEN = 3;
// Not the gate's "regression": a fix such as a cache often makes one step do more.
const BADGES = {
  regression: ["warning", "more work"],
  improvement: ["good", "less work"],
  neutral: ["info", "changed"],
};

/**
 * A line that wraps goes on under its own text, so that the plan's tree can still be read.
 * @param {"del" | "ins" | "span"} tag
 * @param {string} line
 * @param {string} [name] Its class.
 */
function planLine(tag, line, name = "") {
  const element = html(tag, { class: name }, line);
  element.style.setProperty("--depth", String(line.search(/[^-+ ]|$/)));
  return element;
}

/**
 * Sets each run of removed lines beside the lines that took their place.
 * @param {string[]} lines
 */
function sideBySide(lines) {
  /** @type {[HTMLElement[], HTMLElement[]]} */
  const [left, right] = [[], []];
  const level = () => {
    while (left.length < right.length) left.push(html("span"));
    while (right.length < left.length) right.push(html("span"));
  };
  for (const line of lines) {
    if (line.startsWith("-")) left.push(planLine("del", line));
    else if (line.startsWith("+")) right.push(planLine("ins", line));
    else {
      level();
      left.push(planLine("span", line, "same"));
      right.push(planLine("span", line));
    }
  }
  level();
  const heads = ["Before", "After"].map((name) => html("strong", {}, name));
  return html(
    "div",
    { class: "diff mono", tabindex: 0 },
    heads,
    left.flatMap((cell, i) => [cell, right[i]]),
  );
}

/**
 * The query's times as the table of queries has them, if its name leads to one row there.
 * @param {string} name
 * @param {Timing[]} timings
 */
function timesOf(name, timings) {
  const rows = timings.filter(({ query }) => query === name);
  if (rows.length !== 1) return null;
  const [{ before_ms, after_ms }] = rows;
  if (before_ms === null || after_ms === null) return null;
  const text = `${duration(before_ms, after_ms)} → ${duration(after_ms, before_ms)}`;
  return html("span", "times muted", text);
}

/**
 * @param {PlanDiff} plan
 * @param {number} rank
 * @param {Timing[]} timings
 */
function planCard({ query, changes, lines }, rank, timings) {
  const notes = changes.map(({ direction, message }) =>
    html("p", {}, badge(BADGES[direction][0], BADGES[direction][1]), " ", message),
  );
  return foldable(
    `plan-${rank}`,
    rank < PLANS_OPEN,
    { class: "finding card printed" },
    html("summary", {}, html("h3", "finding-name", query), timesOf(query, timings)),
    html("div", "padded changes", notes, sideBySide(lines)),
  );
}

/** @param {Comparison} comparison */
export function plansSection({ plans, changed_plans, queries }) {
  const more = changed_plans - plans.length;
  const lead =
    plans.length === 0
      ? "Each query that is in both runs has the same plan in both."
      : `These are the plans before adaptive execution changed them.${more > 0 ? ` ${counted(more, "shorter query")} changed too.` : ""}`;
  return section(
    { id: "plans", title: "Plan changes", short: "Plans", lead },
    plans.map((plan, rank) => planCard(plan, rank, queries)),
  );
}
