import { axis, chart, legend, plot } from "charts/chart.js";
import { executorLink, statusBadge, statusField } from "run/links.js";
import { html, largest, svg } from "shared/dom.js";
import { bytes, count, counted, duration, durationRange } from "shared/format.js";
import { section } from "shared/shell.js";
import { figureColumn, tableSection } from "shared/table.js";
import { withTip } from "shared/tooltip.js";

/**
 * @import {Stage} from "charts/data"
 * @import {Run, Task} from "run/data"
 */

/** @param {Stage} stage */
export function histogram({ histogram: counts, durations }) {
  const [shortest, longest] = [durations[0], durations[4]];
  const step = Math.max(1, longest - shortest) / counts.length;
  return chart("Tasks by duration", (width) => {
    const across = axis("time", shortest + step * counts.length, width / 110, shortest);
    const frame = plot(width, 220, across, axis("count", largest(counts), 4));
    const bars = counts.flatMap((tasks, i) => {
      const [from, to] = [shortest + i * step, shortest + (i + 1) * step];
      const height = Math.max(3, frame.bottom - frame.y(tasks));
      const size = { width: Math.max(1, frame.x(to) - frame.x(from) - 1), height, rx: 1.5 };
      const place = { x: frame.x(from), y: frame.bottom - height, ...size };
      const bar = svg("rect", {
        class: "mark",
        "data-tone": "work",
        "data-tasks": tasks,
        ...place,
      });
      return tasks > 0
        ? [withTip(bar, () => [counted(tasks, "task"), durationRange(from, to)])]
        : [];
    });
    const name = svg("text", { class: "middle lane", x: width / 2, y: 236 }, "Tasks by duration");
    return { height: 242, marks: [...frame.grid, name, ...bars] };
  }).element;
}

/**
 * What to plot time against: bytes, or rows where Spark reports next to no bytes.
 * @param {Task[]} tasks
 * @returns {{name: string, kind: "bytes" | "count", of: (task: Task) => number}}
 */
function sizeMeasure(tasks) {
  const mostBytes = largest(tasks.map((task) => task.read_bytes));
  const mostRows = largest(tasks.map((task) => task.read_rows));
  if (mostBytes > mostRows / 8) {
    return { name: "Bytes read", kind: "bytes", of: (task) => task.read_bytes };
  }
  if (mostRows > 0) return { name: "Rows read", kind: "count", of: (task) => task.read_rows };
  return { name: "Task index; no task read anything", kind: "count", of: (task) => task.index };
}

/** @param {Task} task */
function describeTask({ index, status, ms, read_bytes, read_rows, disk_spill_bytes, gc_ms }) {
  return [
    `Task ${index}${status === "succeeded" ? "" : `, ${status}`}: ${duration(ms)}`,
    `Read ${bytes(read_bytes)}, ${counted(read_rows, "row")}`,
    disk_spill_bytes > 0 && `Spilled ${bytes(disk_spill_bytes)} to disk`,
    gc_ms > 0 && `${duration(gc_ms)} in GC`,
  ];
}

/**
 * @param {Task[]} tasks
 * @param {number} medianMs
 * @param {number} width
 */
function drawTasks(tasks, medianMs, width) {
  const measure = sizeMeasure(tasks);
  const slowestFirst = tasks.toSorted((a, b) => b.ms - a.ms);
  const across = axis(measure.kind, largest(tasks.map(measure.of)), width / 130);
  const { x, y, grid } = plot(width, 280, across, axis("time", slowestFirst[0].ms, 4));
  const dots = slowestFirst.map((task) => {
    const spilled = task.disk_spill_bytes > 0;
    const dot = svg("circle", {
      class: "mark dot",
      "data-tone": task.status === "failed" ? "failed" : spilled ? "culprit" : "work",
      cx: x(measure.of(task)),
      cy: y(task.ms),
      r: tasks.length > 200 && task.ms < 3 * medianMs ? 3 : 5,
    });
    return withTip(dot, () => describeTask(task));
  });
  const level = { y1: y(medianMs), y2: y(medianMs) };
  const median = svg("line", { class: "line dashed thin", x1: x(0), x2: width - 24, ...level });
  const name = svg("text", { class: "middle lane", x: width / 2, y: 296 }, measure.name);
  return { height: 302, marks: [...grid, median, name, ...dots] };
}

/**
 * @param {Stage} stage
 * @param {Task[]} tasks
 */
export function taskScatter({ durations }, tasks) {
  const lead =
    "A task far up and to the right has too much data. One that is only far up is slow for another reason. The dashed line is the median.";
  const { element } = chart("Task time against data read", (width) =>
    drawTasks(tasks, durations[2] ?? 0, width),
  );
  const key = legend([
    tasks.some((task) => task.disk_spill_bytes > 0) && ["culprit", "Spilled"],
    tasks.some((task) => task.status === "failed") && ["failed", "Failed"],
  ]);
  return section(
    { id: "scatter", title: "Task time against data", lead },
    html("div", "card padded", element, key),
  );
}

/**
 * @param {Run} run
 * @param {Stage} stage
 * @param {Task[]} tasks
 */
export function tasksSection({ executors }, stage, tasks) {
  const byPosition = new Map(executors.map((executor) => [executor.position, executor]));
  const idOf = (/** @type {Task} */ task) => byPosition.get(task.executor)?.id ?? "";
  const hostOf = (/** @type {Task} */ task) => byPosition.get(task.executor)?.host ?? "";
  const ended = stage.complete_tasks + stage.failed_tasks + stage.killed_tasks;
  const lead =
    tasks.length < ended
      ? `The page shows ${count(tasks.length)} of ${counted(ended, "task")}: the slowest, the largest and an even sample.`
      : "";
  const nameCell = (/** @type {Task} */ { index, task_id, retry, speculative, status }) => [
    `${index} `,
    status !== "succeeded" && statusBadge(status),
    html(
      "small",
      "muted",
      `TID ${task_id}`,
      retry > 0 && `, attempt ${retry}`,
      speculative > 0 && ", speculative",
    ),
  ];
  return tableSection(
    { id: "tasks", title: "Tasks", lead },
    {
      rows: tasks,
      firstRows: 10,
      sort: "-duration",
      words: (task) => [task.index, task.task_id, hostOf(task)],
      fields: [statusField, { key: "host", label: "Host", values: (task) => [hostOf(task)] }],
      columns: [
        { label: "Task", kind: "word", value: (task) => task.index, cell: nameCell },
        {
          label: "Executor",
          kind: "extra",
          value: idOf,
          cell: (task) => [
            idOf(task) && executorLink(idOf(task)),
            html("small", "muted", hostOf(task)),
          ],
        },
        figureColumn("Start", (task) => task.start, duration, "extra"),
        figureColumn("Duration", (task) => task.ms, duration),
        figureColumn("GC", (task) => task.gc_ms, duration, "extra"),
        figureColumn("Read", (task) => task.read_bytes, bytes),
        figureColumn("Rows read", (task) => task.read_rows, count, "extra"),
        figureColumn("Written", (task) => task.written_bytes, bytes, "extra"),
        figureColumn("Disk spill", (task) => task.disk_spill_bytes, bytes, "extra"),
      ],
    },
  );
}
