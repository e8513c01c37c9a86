import { fixKey, runLink, runsLink, savingColumns } from "fleet/cells.js";
import { html } from "shared/dom.js";
import { fixDetails, safetyBadge } from "shared/fixes.js";
import { coreTime, money, timeChange, utcTime } from "shared/format.js";
import { tableSection } from "shared/table.js";
import { hrefOf } from "shared/view.js";
import { badge, foldable } from "shared/widgets.js";

/** @import {Fleet, FleetFix} from "fleet/data" */

/**
 * @param {FleetFix} fix
 * @param {string | null} currency
 */
function aloneText({ saving, saving_alone: alone }, currency) {
  if (!alone || alone.held_core_ms === saving?.held_core_ms) return "";
  const worth = currency ? money(alone.money ?? 0, currency) : coreTime(alone.held_core_ms);
  return `Without the job's other fixes it would save ${worth} (${timeChange(alone.wall_ms)}). `;
}

/**
 * @param {Fleet} fleet
 * @param {FleetFix} fix
 */
function fixCell({ fixes, currency }, fix) {
  const { latest_run: run } = fix;
  const summary = html(
    "summary",
    {},
    html("strong", {}, fix.title),
    badge(fix.severity),
    fix.gone && badge("good", "gone in later runs"),
    fix.tried_in_vain && badge("info", "tried, and it did not help"),
    fix.history?.status === "new" && badge("info", "new in the latest run"),
    html("small", "muted", `${fix.job_label} · ${fix.rule}`),
  );
  const runName = run.start_time > 0 ? `the run of ${utcTime(run.start_time)}` : `run ${run.id}`;
  const body = html(
    "div",
    "fix-body",
    html("p", "muted", fix.message),
    fix.summary && html("p", {}, html("strong", {}, "Fix: "), fix.summary, " ", safetyBadge(fix)),
    fixDetails(fix),
    html(
      "p",
      "muted",
      aloneText(fix, currency),
      "The message and the code are from ",
      runLink(run, runName, hrefOf({ at: `finding-${fix.id}` })),
      run.page ? "." : ` (${run.source}).`,
    ),
  );
  return foldable(fixKey(fix), fix === fixes[0], {}, summary, body);
}

/** @param {Fleet} fleet */
export function fixesSection(fleet) {
  const { fixes } = fleet;
  if (fixes.length === 0) return null;
  const lead = "What each fix would have saved, summed over all runs of its job.";
  return tableSection(
    { id: "fixes", title: "Fix first", short: "Fixes", lead },
    {
      rows: fixes,
      firstRows: 10,
      words: (fix) => [fix.title, fix.job_label, fix.rule, fix.severity, fix.summary, fix.id],
      fields: [
        { key: "category", label: "Category", values: (fix) => [fix.category] },
        { key: "severity", label: "Severity", values: (fix) => [fix.severity] },
      ],
      columns: [
        { label: "Finding", value: (fix) => fix.title, cell: (fix) => fixCell(fleet, fix) },
        {
          label: "Runs",
          kind: "number runs",
          value: (fix) => fix.runs,
          cell: (fix) => [
            runsLink({ fix: fixKey(fix) }, fix.runs),
            html("span", "muted", " of "),
            runsLink({ job: fix.job_id }, fix.job_runs),
          ],
        },
        ...savingColumns(fleet, fixes, (fix) => fix.saving),
      ],
    },
  );
}
