import { axis, chart, legend } from "charts/chart.js";
import { zoomable } from "charts/gestures.js";
import { barLane, executorLane } from "charts/timeline-lanes.js";
import { html, svg } from "shared/dom.js";
import { counted, duration } from "shared/format.js";
import { unpack } from "shared/packed.js";
import { remember, viewedNumbers } from "shared/view.js";

/**
 * @import {Job, RunTables, Stage, Timeline} from "charts/data"
 * @import {Bar, Lane, TimeScale} from "charts/timeline-lanes.js"
 * @typedef {object} Marking
 * @property {Set<Job | Stage>} [blamed]
 * @property {Set<Job | Stage>} [chosen]
 * @property {(stage: Stage) => void} [openStage]
 * @property {(job: Job) => void} [openJob]
 */

const LANE_GAP = 20;
const SHORTEST_VIEW_MS = 10;

/**
 * "7", or "7.1" for its second attempt.
 * @param {{id: number, attempt: number}} stage
 */
export function stageKey({ id, attempt }) {
  return attempt ? `${id}.${attempt}` : String(id);
}

/**
 * The keys of the stages that spent more than a moment on the critical path.
 * @param {Timeline} timeline
 */
export function criticalStages({ stages, critical_path }) {
  const steps = Map.groupBy(critical_path, stageKey);
  const msOnPath = (/** @type {Stage} */ stage) =>
    steps.get(stageKey(stage))?.reduce((sum, { ms }) => sum + ms, 0) ?? 0;
  return new Set(stages.filter((stage) => msOnPath(stage) > 0.03 * stage.ms).map(stageKey));
}

/**
 * @param {RunTables} tables
 * @param {string[]} texts
 * @returns {Timeline}
 */
export function timelineOf({ jobs, stages, executors, critical_path }, texts) {
  return {
    jobs: unpack(jobs, texts),
    stages: unpack(stages, texts),
    executors: unpack(executors, texts),
    critical_path: unpack(critical_path, texts),
    whole: [stages, critical_path].every(({ rows, all }) => rows.length === all),
  };
}

/**
 * @param {[name: string, lane: Lane][]} lanes
 * @param {TimeScale} scale
 * @param {number} width
 */
function stackLanes(lanes, { x, from, to }, width) {
  const narrow = x(from) < 20;
  let top = 30;
  const groups = lanes.map(([name, lane]) => {
    const label = svg("text", { class: "lane", y: narrow ? -6 : 15 }, name);
    top += narrow ? 12 : 0;
    const place = { transform: `translate(0 ${top})`, "data-lane": name };
    top += lane.height + LANE_GAP;
    return svg("g", place, label, lane.marks);
  });
  const height = top - LANE_GAP + 4;
  const time = axis("time", to, width / 120, from);
  const grid = time.ticks
    .filter((tick) => tick >= from && tick <= to)
    .flatMap((tick) => [
      svg("line", { class: "grid", x1: x(tick), x2: x(tick), y1: 20, y2: height }),
      svg("text", { class: "middle", x: x(tick), y: 12 }, time.label(tick)),
    ]);
  return { height, marks: [...grid, ...groups] };
}

/**
 * @param {Timeline} timeline
 * @param {number} runMs
 * @param {Marking} marking
 */
function barsOf(timeline, runMs, { blamed, chosen, openStage, openJob }) {
  const critical = criticalStages(timeline);
  /** @type {(span: Job | Stage, name: string, tone: string) => Bar} */
  const bar = (span, name, tone) => ({
    start: span.start,
    ms: span.ms,
    text: `${name} · ${span.label}`,
    tone: span.status === "failed" ? "failed" : blamed?.has(span) ? "culprit" : tone,
    notes: [counted(span.tasks, "task"), span.status === "failed" && "Failed"],
    chosen: chosen?.has(span),
  });
  const stages = new Map(
    timeline.stages.map((stage) => {
      const key = stageKey(stage);
      const drawn = bar(stage, `Stage ${key}`, critical.has(key) ? "work" : "usual");
      return [key, { ...drawn, open: openStage && (() => openStage(stage)) }];
    }),
  );
  /** @type {Bar[]} */
  const path = [];
  let reached = 0;
  const driveTo = (/** @type {number} */ start) => {
    const text = timeline.whole ? "Driver" : "Driver, or short stages";
    if (start > reached) path.push({ start: reached, ms: start - reached, text, tone: "idle" });
  };
  for (const step of timeline.critical_path) {
    const stage = stages.get(stageKey(step));
    if (!stage) continue;
    driveTo(step.start);
    const part = `This is a part of the stage, which took ${duration(stage.ms, step.ms)}`;
    const notes = [step.ms < 0.99 * stage.ms && part, ...(stage.notes ?? [])];
    path.push({ ...stage, start: step.start, ms: step.ms, notes });
    reached = step.start + step.ms;
  }
  driveTo(runMs);
  const jobs = timeline.jobs.map((job) => ({
    ...bar(job, `Job ${job.id}`, "usual"),
    open: openJob && (() => openJob(job)),
  }));
  return { path, jobs, stages: [...stages.values()] };
}

/**
 * The timelines of one or more runs on one scale, which the view's "zoom" chooses.
 * @param {{name: string, timeline: Timeline, ms: number, marking?: Marking}[]} runs
 */
export function timelines(runs) {
  const longest = Math.max(SHORTEST_VIEW_MS, ...runs.map(({ ms }) => ms));
  let [from, to, left, right] = [0, longest, 0, 1];
  const place = (start = 0, end = longest) => {
    const length = Math.min(longest, Math.max(SHORTEST_VIEW_MS, end - start));
    from = Math.max(0, Math.min(start, longest - length));
    to = from + length;
  };
  place(...viewedNumbers("zoom"));

  const charts = runs.map(({ name, timeline, ms, marking = {} }) => {
    const bars = barsOf(timeline, ms, marking);
    return chart(name, (width) => {
      [left, right] = [width < 560 ? 6 : 96, width - 18];
      const x = (/** @type {number} */ moment) =>
        left + (right - left) * Math.min(1, Math.max(0, (moment - from) / (to - from)));
      const scale = { x, from, to };
      return stackLanes(
        [
          ["Critical path", barLane(bars.path, scale)],
          ["Jobs", barLane(bars.jobs, scale)],
          ["Stages", barLane(bars.stages, scale)],
          ["Executors", executorLane(timeline.executors, ms, scale)],
        ],
        scale,
        width,
      );
    });
  });

  let frame = 0;
  const show = (start = 0, end = longest) => {
    place(start, end);
    remember({ zoom: to - from < longest ? `${Math.round(from)},${Math.round(to)}` : null });
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => charts.forEach(({ redraw }) => redraw()));
  };
  const timeAt = (/** @type {number} */ x) => from + ((x - left) * (to - from)) / (right - left);
  /** @type {import("charts/gestures.js").Moves} */
  const moves = {
    pan: (dx) => show(timeAt(left - dx), timeAt(right - dx)),
    zoom: (factor, x) => show(timeAt(x - (x - left) / factor), timeAt(x + (right - x) / factor)),
    select: (first, last) => show(timeAt(first), timeAt(last)),
    reset: () => show(),
  };
  const [buttons] = charts.map(({ element }) => zoomable(element, moves, "Whole run"));
  charts.forEach(({ element }) => element.classList.add("timeline"));
  const key = legend([
    ["work", "Critical path, busy slots"],
    ["usual", "Other work"],
    ["idle", "Driver"],
    runs.some(({ marking }) => marking?.blamed?.size) && ["culprit", "A finding points here"],
    runs.some(({ timeline }) => timeline.stages.some(({ status }) => status === "failed")) && [
      "failed",
      "Failed",
    ],
  ]);
  return {
    elements: charts.map(({ element }) => element),
    tools: html("div", "tools screen-only", buttons),
    key,
    help: "Drag or pinch to zoom. With the keyboard, press + or − to zoom, and Shift with an arrow key to move.",
  };
}
