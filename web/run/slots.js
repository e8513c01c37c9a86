import { html, largest, svg } from "shared/dom.js";
import { duration, percent } from "shared/format.js";
import { section } from "shared/shell.js";
import { withTip } from "shared/tooltip.js";
import { axis, chart, legend, plot } from "charts/chart.js";

/** @import {Slots, SlotSeries} from "run/data" */

const SLOT_READINGS = 80;

/**
 * @param {SlotSeries} series
 * @param {ReturnType<typeof plot>} frame
 * @param {string} kind
 * @param {string} tone
 */
function slotSteps({ duration_ms, tenths }, { x, y }, kind, tone) {
  const slice = duration_ms / tenths.length;
  const steps = tenths.map((value, i) => `V${y(value / 10)}H${x((i + 1) * slice)}`);
  const d = `M${x(0)} ${y(0)}${steps.join("")}V${y(0)}`;
  return svg("path", { class: kind, "data-tone": tone, d });
}

/**
 * @param {SlotSeries} series
 * @param {number} ms
 */
function slotsAt({ duration_ms, tenths }, ms) {
  return (tenths[Math.floor((ms / duration_ms) * tenths.length)] ?? 0) / 10;
}

/**
 * @param {Slots} slots
 * @param {number} width
 */
function drawSlots({ open, real, replayed, fixed }, width) {
  const all = [open, real, replayed, fixed ?? real];
  const end = largest(all.map((series) => series.duration_ms));
  const most = largest(all.flatMap((series) => series.tenths)) / 10;
  const height = 230;
  const frame = plot(width, height, axis("time", end, width / 120), axis("count", most, 4), end);
  const columns = Array.from({ length: SLOT_READINGS }, (_, i) => {
    const [from, ms, to] = [0, 0.5, 1].map((part) => ((i + part) * end) / SLOT_READINGS);
    const size = { width: frame.x(to) - frame.x(from), height: frame.bottom - frame.top };
    return withTip(
      svg("rect", { class: "column", x: frame.x(from), y: frame.top, ...size }),
      () => [
        `At ${duration(ms)}`,
        `In use: ${slotsAt(real, ms)} of ${slotsAt(open, ms)}`,
        `Simulated: ${slotsAt(replayed, ms)}`,
        fixed && `With the fixes: ${slotsAt(fixed, ms)}`,
      ],
    );
  });
  const marks = [
    ...frame.grid,
    slotSteps(open, frame, "area", "idle"),
    slotSteps(real, frame, "area solid", "usual"),
    slotSteps(replayed, frame, "line", "work"),
    ...(fixed ? [slotSteps(fixed, frame, "line dashed", "good")] : []),
    ...columns,
  ];
  return { height, marks };
}

/**
 * @param {Slots} slots
 * @param {number | null} replayError
 */
export function slotsSection(slots, replayError) {
  const lead =
    replayError === null
      ? ""
      : `The simulation of the unchanged run is within ${percent(Math.max(replayError, 0.001), 1)} of the real time in jobs.`;
  const { element } = chart("Slots in use, real and simulated", (width) => drawSlots(slots, width));
  const key = legend([
    ["idle", "Slots available"],
    ["usual", "In use, real"],
    ["work", "Simulated"],
    slots.fixed && ["good", "Simulated with the fixes"],
  ]);
  return section(
    { id: "slots", title: "Slots in use", lead },
    html("div", "card padded", element, key),
  );
}
