import { html } from "shared/dom.js";
import { remember, viewed } from "shared/view.js";
import { badge, snippet } from "shared/widgets.js";

/** @import {FixDetails} from "shared/data" */

/** @type {Record<string, string>} */
const LANGUAGES = { pyspark: "PySpark", scala: "Scala", sql: "SQL" };

const SAFETIES = {
  safe: ["good", "same rows"],
  conditional: ["warning", "check first"],
  sketch: ["info", "sketch"],
};

/** @param {FixDetails} fix */
export function safetyBadge({ safety, code }) {
  return safety && (code || safety !== "sketch")
    ? badge(SAFETIES[safety][0], SAFETIES[safety][1])
    : null;
}

/**
 * The code in each language that it has. The reader's choice holds for every fix.
 * @param {FixDetails} fix
 */
function codeTabs({ code, language, other_code, safety }) {
  const show = (/** @type {string} */ text) => snippet(text.trimEnd(), safety !== "sketch");
  const versions = { [language ?? ""]: code, ...other_code };
  const names = Object.keys(versions).filter((name) => versions[name]);
  if (!language || names.length === 0) return code && show(code);
  const panel = html("div");
  const draw = () => {
    const chosen = names.find((name) => name === viewed("language")) ?? names[0];
    buttons.forEach((button, i) => (button.ariaPressed = String(names[i] === chosen)));
    panel.replaceChildren(show(versions[chosen]));
  };
  const buttons = names.map((name) => {
    const onclick = () => {
      remember({ language: name });
      for (const tabs of document.querySelectorAll(".code")) tabs.dispatchEvent(new Event("draw"));
    };
    return html("button", { onclick }, LANGUAGES[name] ?? name);
  });
  draw();
  const bar = html("div", { class: "languages", role: "group", "aria-label": "Language" }, buttons);
  return html("div", { class: "code", ondraw: draw }, bar, panel);
}

/**
 * What to paste, and what to check first.
 * @param {FixDetails} fix
 */
export function fixDetails(fix) {
  const { flags, code, condition, safety } = fix;
  const note = (/** @type {string} */ lead, /** @type {string} */ text) =>
    html("p", "condition", html("strong", {}, lead), text);
  return [
    flags.length > 0 && snippet(flags.join(" \\\n")),
    safety === "sketch" &&
      code &&
      note("A sketch: ", "it only shows the idea. Adapt it before you use it."),
    codeTabs(fix),
    condition &&
      note(
        safety === "conditional"
          ? "The result stays the same only if this is true: "
          : "Check first: ",
        condition,
      ),
    fix.note && html("p", "condition muted", fix.note),
  ];
}
