import { html } from "shared/dom.js";
import { hrefOf, remember, viewed } from "shared/view.js";

/** @import {Child} from "shared/dom.js" */

/**
 * @param {string} tone A severity or an outcome.
 * @param {string} text
 */
export function badge(tone, text = tone) {
  return html("span", { class: "badge", "data-tone": tone }, text);
}

/** @param {string} outcome */
export function outcomeName(outcome) {
  return outcome === "unknown" ? "unfinished" : outcome;
}

/** @param {string} outcome */
export function outcomeBadge(outcome) {
  return badge(outcome, outcomeName(outcome));
}

/** @param {([label: string, figure: Child, note: Child | Child[], tone?: string] | false | null)[]} figures */
export function tiles(figures) {
  const shown = figures
    .filter((figure) => !!figure)
    .map(([label, figure, note, tone]) =>
      html(
        "div",
        "tile",
        html("dt", {}, label),
        html("dd", { class: "figure", "data-tone": tone }, figure),
        html("dd", "muted", note),
      ),
    );
  return html("dl", "tiles card", shown);
}

/**
 * A bar that fills this share of its track.
 * @param {number} share
 * @param {string} tone
 */
export function meter(share, tone) {
  const style = `width: ${100 * Math.min(1, Math.max(0, share || 0))}%`;
  return html("span", "meter", html("span", { "data-tone": tone, style }));
}

/**
 * @param {string} text
 * @param {boolean} copies Whether it is meant to be pasted.
 */
export function snippet(text, copies = true) {
  const code = html("code", {}, text);
  const button = html("button", { class: "copy", "aria-live": "polite" }, "Copy");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      // A page that is not served securely has no clipboard.
      getSelection()?.selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
  return html("div", "snippet", html("pre", { tabindex: 0 }, code), copies && button);
}

/**
 * A rounded figure, with the exact one to point at.
 * @param {number | null} value
 * @param {(value: number) => string} spell
 */
export function exact(value, spell) {
  if (!value) return html("data", { class: "muted", value: value ?? "" }, "–");
  return html("data", { value, title: value.toLocaleString("en-US") }, spell(value));
}

/**
 * @param {import("shared/view.js").View} view
 * @param {...Child} content
 */
export function link(view, ...content) {
  return html("a", { href: hrefOf(view) }, content);
}

/**
 * A dotted name that breaks after a dot.
 * @param {string} name
 */
export function dotted(name) {
  return name.split(/(?<=\.)/).flatMap((part) => [part, html("wbr")]);
}

/**
 * A part that folds. The view keeps those that the reader turned, and opens the one it is "at".
 * @param {string} key
 * @param {boolean} usuallyOpen
 * @param {Record<string, string>} attributes
 * @param {...(Child | Child[])} content
 */
export function foldable(key, usuallyOpen, attributes, ...content) {
  const startsOpen = usuallyOpen || viewed("at") === key;
  const turned = () => (viewed("turned") ?? "").split(" ").filter(Boolean);
  const open = startsOpen !== turned().includes(key);
  const details = html("details", { ...attributes, open }, ...content);
  details.addEventListener("toggle", () => {
    const isTurned = details.open !== startsOpen;
    if (!details.isConnected || isTurned === turned().includes(key)) return;
    const keys = isTurned ? [...turned(), key] : turned().filter((other) => other !== key);
    remember({ turned: keys.join(" ") || null });
  });
  return details;
}

/**
 * Text of many lines, such as a stack trace, under its first.
 * @param {string} key
 * @param {string} summary
 * @param {string} text
 */
export function longText(key, summary, text) {
  if (!text) return html("span", {}, summary);
  return foldable(key, false, { class: "long-text" }, html("summary", {}, summary), snippet(text));
}

/**
 * @param {string} tone
 * @param {string} text
 * @param {...(Child | Child[])} more
 */
export function verdictCard(tone, text, ...more) {
  const attributes = { class: "verdict card", "data-tone": tone };
  return html("div", attributes, html("h2", {}, "Verdict"), html("p", {}, text), ...more);
}

/**
 * @param {string} title
 * @param {Child} mark
 * @param {(Child | Child[])[]} facts
 */
export function titleBlock(title, mark, facts) {
  const line = facts.filter(Boolean).flatMap((fact, i) => [i > 0 && " · ", ...[fact].flat()]);
  return html("div", "title", html("h1", {}, title), mark, html("p", "muted", line));
}
