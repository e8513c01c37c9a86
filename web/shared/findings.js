import { html } from "shared/dom.js";
import { fixDetails, safetyBadge } from "shared/fixes.js";
import { typeset } from "shared/format.js";
import { badge, foldable } from "shared/widgets.js";

/** @import {Finding, Fix} from "shared/data" */

/**
 * @param {Fix} fix
 * @param {number} rank
 * @param {string} findingId
 */
function fixBlock(fix, rank, findingId) {
  const basis = fix.saving?.basis && html("p", "basis muted", `Basis: ${fix.saving.basis}`);
  if (rank === 0) {
    const name = html("strong", {}, fix.summary);
    const lead = html("p", {}, html("span", "fix-label", "Fix"), name, " ", safetyBadge(fix));
    return html("div", "fix", lead, fixDetails(fix), basis);
  }
  const price = fix.price && html("span", "muted", ` (${typeset(fix.price)})`);
  const summary = html("summary", {}, `Or: ${fix.summary}`, price, " ", safetyBadge(fix));
  const attributes = { class: "other-fix printed" };
  return foldable(`${findingId}.${rank}`, false, attributes, summary, fixDetails(fix), basis);
}

/**
 * @param {Finding} finding
 * @param {number} rank
 * @param {boolean} open
 * @param {...import("shared/dom.js").Child} more What the page adds to its evidence.
 */
export function findingCard(finding, rank, open, ...more) {
  const price = finding.fixes[0]?.price;
  const where = [finding.rule, finding.where].filter(Boolean).join(" · ");
  const heading = html(
    "summary",
    {},
    html("span", "rank", String(rank + 1)),
    html(
      "div",
      "finding-name",
      html("h3", {}, finding.title),
      badge(finding.severity, finding.root_cause ? "root cause" : finding.severity),
      html("p", "muted", where),
    ),
    price && html("span", "price", typeset(price)),
  );
  const place = finding.location;
  const details = finding.details.map((detail) => html("li", {}, detail));
  const evidence = html(
    "div",
    "evidence",
    html("p", {}, finding.message),
    place && html("p", "mono", `${place.file}:${place.line}`),
    place && html("div", "snippet", html("pre", {}, place.text)),
    details.length > 0 && html("ul", "muted", details),
    more,
    html("p", "basis muted", "id ", html("span", "mono", finding.id)),
  );
  const fixes = finding.fixes.map((fix, i) => fixBlock(fix, i, finding.id));
  const long = /.{60}/.test(finding.fixes[0]?.code ?? "");
  return foldable(
    `finding-${finding.id}`,
    open,
    { class: "finding card printed", id: `finding-${finding.id}` },
    heading,
    html(
      "div",
      "finding-body",
      evidence,
      fixes.length > 0 && html("div", long ? "long-code" : "", fixes),
    ),
  );
}
