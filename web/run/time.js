import { legend } from "charts/chart.js";
import { timelines } from "charts/timeline.js";
import { spansOf } from "run/findings.js";
import { attemptOf, stageLink, stageView } from "run/links.js";
import { html, largest } from "shared/dom.js";
import { duration, percent } from "shared/format.js";
import { section } from "shared/shell.js";
import { follow, hrefOf, viewed } from "shared/view.js";
import { meter } from "shared/widgets.js";

/** @import {Run, TimePart} from "run/data" */

/**
 * @param {Run} run
 * @param {TimePart} part
 */
function partLabel(run, { label, stage_id, finding_ids }) {
  const stage = attemptOf(run, stage_id);
  const ranks = run.findings.flatMap(({ id, title }, rank) => {
    if (!finding_ids.includes(id)) return [];
    const href = hrefOf({ at: `finding-${id}` });
    return [html("a", { class: "rank", href, title }, String(rank + 1))];
  });
  return html("span", "time-label", stage ? stageLink(stage, label) : label, ranks.slice(0, 3));
}

/** @param {Run} run */
export function timeSection(run) {
  const { time, application } = run;
  if (time.length === 0 || !application) return null;
  const longest = largest(time.map((part) => part.duration_ms));
  const blamed = (/** @type {TimePart} */ part) => part.finding_ids.length > 0;
  const rows = time.map((part) => {
    const tone = blamed(part) ? "culprit" : part.kind === "stages" ? "work" : "idle";
    return html(
      "li",
      { class: part.finding_ids.includes(viewed("finding") ?? "") && "chosen" },
      partLabel(run, part),
      meter(part.duration_ms / longest, tone),
      html("strong", {}, duration(part.duration_ms, longest)),
      html("span", "muted", percent(part.duration_ms, application.duration_ms)),
    );
  });
  const key = legend([
    ["work", "Stages running"],
    ["idle", "Start-up, driver, idle"],
    time.some(blamed) && ["culprit", "A finding points here"],
  ]);
  const lead =
    "When stages run at the same time, that time counts only for the stage on the critical path.";
  return section(
    { id: "time", title: "Where the time went", lead },
    html("div", "card padded", html("ol", "time-parts", rows), key),
  );
}

/** @param {Run} run */
export function timelineSection(run) {
  const { application, findings } = run;
  if (!application || run.stages.length === 0) return null;
  const spans = (/** @type {typeof findings} */ some) =>
    new Set(some.flatMap((finding) => spansOf(run, finding)));
  /** @type {import("charts/timeline.js").Marking} */
  const marking = {
    blamed: spans(findings.filter(({ severity }) => severity !== "info")),
    chosen: spans(findings.filter(({ id }) => id === viewed("finding"))),
    openStage: (stage) => follow(hrefOf(stageView(stage))),
    openJob: ({ id }) => follow(hrefOf({ view: "jobs", job: id, at: "detail" })),
  };
  const name = "Timeline of jobs, stages and executors";
  const { elements, tools, key, help } = timelines([
    { name, timeline: run, ms: application.duration_ms, marking },
  ]);
  const lead = `Only work on the critical path makes the run longer. ${help}`;
  return section(
    { id: "timeline", title: "Timeline", lead, tools },
    html("div", "card padded", elements, key),
  );
}
