import { attemptOf, stageView } from "run/links.js";
import { html } from "shared/dom.js";
import { findingCard } from "shared/findings.js";
import { coreTime, counted, money, timeChange } from "shared/format.js";
import { section } from "shared/shell.js";
import { hrefOf } from "shared/view.js";

/**
 * @import {Job, Stage} from "charts/data"
 * @import {Check, Run} from "run/data"
 * @import {Finding} from "shared/data"
 */

const FINDINGS_OPEN = 3;
const SAVING_WORDS =
  "A measured saving is the logged time of work that the fix removes. A modelled one comes from a " +
  "formula fitted to this run's tasks. An assumed one rests on a guess, so the low end of its " +
  "range sets the severity. Unproven means that the fix may save nothing.";

/**
 * The stages that a finding points to, or else its jobs.
 * @param {Run} run
 * @param {Finding} finding
 * @returns {(Job | Stage)[]}
 */
export function spansOf({ stages, jobs }, { stage_ids, stage_id, job_ids }) {
  const [stageIds, jobIds] = [new Set([stage_id, ...stage_ids]), new Set(job_ids)];
  const own = stages.filter(({ id }) => stageIds.has(id));
  return own.length > 0 ? own : jobs.filter(({ id }) => jobIds.has(id));
}

/**
 * A short stretch gets the middle third of the timeline.
 * @param {(Job | Stage)[]} spans
 * @param {number} whole
 */
function zoomTo(spans, whole) {
  const start = Math.min(...spans.map((span) => span.start));
  const length = Math.max(...spans.map((span) => span.start + span.ms)) - start;
  return length < whole / 10 ? `${start - length},${start + 2 * length}` : null;
}

/**
 * @param {Run} run
 * @param {Finding} finding
 */
function proofLinks(run, finding) {
  const { id, category, sql_id } = finding;
  const spans = spansOf(run, finding);
  const stage = attemptOf(run, finding.stage_id, category === "failure");
  const zoom = zoomTo(spans, run.application?.duration_ms ?? 0);
  const onCluster = ["cluster", "partitioning", "driver"].includes(category);
  const planned = run.queries.some((query) => query.id === sql_id);
  const views = {
    Time: run.time.some((part) => part.finding_ids.includes(id)) && { finding: id, at: "time" },
    Timeline: spans.length > 0 && { finding: id, zoom, at: "timeline" },
    Slots: onCluster && !!run.slots && { at: "slots" },
    Stage: stage && stageView(stage),
    Plan: planned && { view: "queries", query: sql_id, finding: id, at: "plan" },
    Failures: category === "failure" && run.tables.failures.all > 0 && { view: "failures" },
    Storage: category === "cache" && run.tables.caches.all > 0 && { view: "storage" },
    "Cluster size": category === "cluster" && run.sizes.length > 1 && { at: "sizes" },
  };
  const links = Object.entries(views).flatMap(([name, view]) =>
    view ? [html("a", { class: "proof", href: hrefOf(view) }, name)] : [],
  );
  return (
    links.length > 0 && html("div", "proofs screen-only", html("span", "muted", "See it in"), links)
  );
}

/**
 * @param {Run} run
 * @param {Finding} finding
 */
function shareNote({ currency, findings }, { share }) {
  if (!share) return null;
  const alone = findings.filter((finding) => finding.share).length === 1;
  const figures = [
    share.money !== null && money(share.money, currency),
    coreTime(share.held_core_ms),
    timeChange(share.wall_ms),
  ];
  const lead = alone
    ? "A fleet report counts this saving as"
    : "Its share of what all the fixes save together";
  return html("p", "share basis muted", `${lead}: ${figures.filter(Boolean).join(", ")}.`);
}

/** @param {Run} run */
export function findingsSection(run) {
  const { findings, findings_left_out } = run;
  if (findings.length === 0) return null;
  const more = `This page leaves out ${counted(findings_left_out, "smaller finding")}; diagnose --all lists every one.`;
  const cards = findings.map((finding, rank) => {
    const open = rank === 0 || (rank < FINDINGS_OPEN && finding.severity !== "info");
    return findingCard(finding, rank, open, proofLinks(run, finding), shareNote(run, finding));
  });
  return section(
    { id: "findings", title: "What to change", short: "Findings" },
    cards,
    findings.some(({ fixes }) => fixes[0]?.price) && html("p", "basis muted", SAVING_WORDS),
    findings_left_out > 0 && html("p", "basis muted", more),
  );
}

/**
 * @param {Parameters<typeof section>[0]} heading
 * @param {Check[]} checks
 */
function checksSection(heading, checks) {
  if (checks.length === 0) return null;
  const terms = checks.flatMap(({ topic, message }) => [
    html("dt", {}, topic),
    html("dd", "muted", message),
  ]);
  return section(heading, html("dl", "checks card padded", terms));
}

/** @param {Run} run */
export function healthySection({ healthy }) {
  return checksSection({ id: "healthy", title: "Checked, leave alone", short: "Checked" }, healthy);
}

/** @param {Run} run */
export function uncheckedSection({ unchecked }) {
  return checksSection({ id: "unchecked", title: "Not checked", short: "Not checked" }, unchecked);
}
