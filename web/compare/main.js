import { timelineOf, timelines } from "charts/timeline.js";
import { plansSection } from "compare/plans.js";
import { causesSection, settingsSection, sidesTable, timingsSection } from "compare/tables.js";
import { html, pageData } from "shared/dom.js";
import { findingCard } from "shared/findings.js";
import { duration, typeset } from "shared/format.js";
import { screenOf, section, showPage } from "shared/shell.js";
import { titleBlock, verdictCard } from "shared/widgets.js";

/** @import {Comparison} from "compare/data" */

const comparison = /** @type {Comparison} */ (pageData());
const { before, after } = comparison;
const runs = Object.entries({ Before: before, After: after }).map(([name, side]) => ({
  name,
  timeline: timelineOf(side.tables, side.texts),
  ms: side.application.duration_ms,
}));

function timelinesSection() {
  const { elements, tools, key, help } = timelines(runs);
  const longest = Math.max(...runs.map(({ ms }) => ms));
  const charts = runs.flatMap(({ name, ms }, i) => [
    html("h3", "run-name", name, html("span", "muted", ` ${duration(ms, longest)}`)),
    elements[i],
  ]);
  return section(
    { id: "timelines", title: "Timelines", lead: `Both use the same scale. ${help}`, tools },
    html("div", "card padded", charts, key),
  );
}

/**
 * @param {import("shared/shell.js").Heading} heading
 * @param {import("shared/data").Finding[]} findings
 * @param {boolean} firstOpen
 */
function findingsSection(heading, findings, firstOpen) {
  const cards = findings.map((finding, rank) =>
    findingCard(finding, rank, firstOpen && rank === 0),
  );
  return findings.length > 0 && section(heading, cards);
}

function top() {
  const { summary, caveats, causes, delta_ms } = comparison;
  const names = new Set(
    [before, after].map(({ application }) => application.name || application.id),
  );
  const clear = caveats.length === 0 && causes.length > 0;
  return [
    titleBlock([...names].join(" → ") || "Two runs", null, ["A comparison of two runs"]),
    verdictCard(
      clear ? (delta_ms > 0 ? "slower" : "good") : caveats.length > 0 ? "warning" : "info",
      typeset(summary),
      caveats.map((caveat) => html("p", "condition", html("strong", {}, "But: "), caveat)),
    ),
    sidesTable(before, after),
  ];
}

showPage({
  screen: () =>
    screenOf(top(), [
      causesSection(comparison),
      findingsSection(
        { id: "new", title: "New findings", short: "New" },
        comparison.findings_new,
        true,
      ),
      findingsSection(
        {
          id: "gone",
          title: "Findings that are gone",
          short: "Gone",
          lead: typeset(comparison.prediction),
        },
        comparison.findings_gone,
        false,
      ),
      plansSection(comparison),
      timelinesSection(),
      timingsSection("queries", "Queries", comparison.queries),
      timingsSection("stages", "Stages", comparison.stages),
      settingsSection(comparison),
    ]),
  footer: `Made by afterglow ${comparison.version}.`,
});
