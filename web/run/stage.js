import { stageKey } from "charts/timeline.js";
import { failuresSection } from "run/failures.js";
import {
  attemptOf,
  detailTitle,
  executorLink,
  findingsHere,
  jobLink,
  queryLink,
  stageLink,
} from "run/links.js";
import { operatorsSection } from "run/operators.js";
import { histogram, taskScatter, tasksSection } from "run/tasks.js";
import { html } from "shared/dom.js";
import { bytes, count, counted, duration, percent } from "shared/format.js";
import { unpack } from "shared/packed.js";
import { section } from "shared/shell.js";
import { dataTable, figureColumn, summedColumn, tableSection } from "shared/table.js";
import { exact, link, longText, tiles } from "shared/widgets.js";

/**
 * @import {Stage} from "charts/data"
 * @import {OfStage, Quantiles, Run, StageExecutor} from "run/data"
 */

/**
 * @param {Run} run
 * @param {Stage} stage
 */
function stageFacts(run, stage) {
  const others = run.stages.filter((other) => other.id === stage.id && other !== stage);
  const parents = stage.parents.map((id) => attemptOf(run, id)).filter((parent) => !!parent);
  const listed = (/** @type {string} */ lead, /** @type {Stage[]} */ some) =>
    some.length > 0 && [lead, ...some.flatMap((one, i) => [i > 0 ? ", " : " ", stageLink(one)])];
  return [
    link({ view: "stages" }, "All stages"),
    stage.job_id !== null && jobLink(stage.job_id, `job ${stage.job_id}`),
    queryLink(run, stage.sql_id, `query ${stage.sql_id}`),
    listed("reads stage", parents),
    listed("other attempts:", others),
    stage.name,
  ];
}

/** @param {Stage} stage */
function stageFigures(stage) {
  /** @type {(key: keyof Stage, spell: (n: number) => string) => HTMLElement} */
  const figure = (key, spell) => {
    const element = exact(Number(stage[key]), spell);
    element.dataset.figure = key;
    return element;
  };
  /** @type {(label: string, kind: "input" | "output" | "shuffle_read" | "shuffle_write") => Parameters<typeof tiles>[0][0]} */
  const flow = (label, kind) =>
    stage[`${kind}_bytes`] + stage[`${kind}_rows`] > 0 && [
      label,
      figure(`${kind}_bytes`, bytes),
      figure(`${kind}_rows`, (rows) => counted(rows, "row")),
    ];
  /** @type {(key: "failed_tasks" | "killed_tasks", word: string) => import("shared/dom.js").Child[]} */
  const ended = (key, word) => (stage[key] > 0 ? [", ", figure(key, count), ` ${word}`] : []);
  const waited = stage.waited_ms >= 100 ? `, after a wait of ${duration(stage.waited_ms)}` : "";
  return tiles([
    ["Duration", figure("ms", duration), `from ${duration(stage.start)}${waited}`],
    [
      "Tasks",
      figure("tasks", count),
      [
        stage.complete_tasks > 0 ? figure("complete_tasks", count) : "none",
        " succeeded",
        ...ended("failed_tasks", "failed"),
        ...ended("killed_tasks", "killed"),
      ],
    ],
    ["Run time", figure("run_ms", duration), ["CPU ", figure("cpu_ms", duration)]],
    ["GC", figure("gc_ms", duration), `${percent(stage.gc_ms, stage.run_ms)} of run time`],
    flow("Input", "input"),
    flow("Shuffle read", "shuffle_read"),
    flow("Shuffle write", "shuffle_write"),
    flow("Output", "output"),
    stage.disk_spill_bytes + stage.memory_spill_bytes > 0 && [
      "Disk spill",
      figure("disk_spill_bytes", bytes),
      [figure("memory_spill_bytes", bytes), " in memory"],
      "warning",
    ],
  ]);
}

/**
 * @param {Stage} stage
 * @param {Quantiles[]} others
 */
function spreadSection(stage, others) {
  if (stage.durations.length === 0) return null;
  /** @type {Quantiles[]} */
  const rows = [
    { id: 0, attempt: 0, label: "Duration", style: "duration", values: stage.durations },
    ...others,
  ];
  /** @type {import("shared/table.js").Column<Quantiles>[]} */
  const points = ["Min", "25%", "Median", "75%", "Max"].map((label, i) => ({
    label,
    kind: i % 2 === 1 ? "number extra" : "number",
    value: ({ values }) => values[i],
    cell: ({ style, values }) =>
      exact(
        values[i],
        { duration: (/** @type {number} */ ms) => duration(ms, values[4]), bytes, count }[style],
      ),
  }));
  const columns = [{ label: "Metric", value: (/** @type {Quantiles} */ row) => row.label }];
  const table = dataTable("quantiles", "Quantiles", { rows, columns: [...columns, ...points] });
  const lead = `Quantiles of ${counted(stage.complete_tasks, "successful task")}, computed as in the Spark UI.`;
  const bars = stage.histogram.length > 0 && html("div", "card padded", histogram(stage));
  return section(
    { id: "quantiles", title: "How the tasks differ", lead },
    html("div", "side-by-side", table.element, bars),
  );
}

/**
 * @param {Run} run
 * @param {StageExecutor[]} rows
 */
function byExecutorSection({ executors }, rows) {
  if (rows.length < 2) return null;
  const byPosition = new Map(executors.map((executor) => [executor.position, executor]));
  const idOf = (/** @type {StageExecutor} */ row) => byPosition.get(row.executor)?.id ?? "";
  return tableSection(
    { id: "hosts", title: "By executor", lead: "The executors with the most task time." },
    {
      rows,
      firstRows: 8,
      sort: "-task-time",
      columns: [
        { label: "Executor", value: idOf, cell: (row) => idOf(row) && executorLink(idOf(row)) },
        { label: "Host", kind: "extra", value: (row) => byPosition.get(row.executor)?.host ?? "" },
        summedColumn("Tasks", (row) => row.tasks),
        summedColumn("Failed", (row) => row.failed_tasks, count, "extra"),
        summedColumn("Task time", (row) => row.task_ms, duration),
        figureColumn("Mean", (row) => Math.round(row.task_ms / row.tasks), duration),
        summedColumn("GC", (row) => row.gc_ms, duration, "extra"),
        summedColumn("Read", (row) => row.read_bytes, bytes, "extra"),
        summedColumn("Disk spill", (row) => row.disk_spill_bytes, bytes, "extra"),
      ],
    },
  );
}

/**
 * @param {Run} run
 * @param {Stage} stage
 */
export function stageDetail(run, stage) {
  const { tables, texts } = run;
  /** @type {<Row extends OfStage>(table: import("shared/packed.js").Packed<Row>) => Row[]} */
  const own = (table) =>
    unpack(table, texts).filter(({ id, attempt }) => id === stage.id && attempt === stage.attempt);
  const [tasks, failures, [code]] = [
    own(tables.tasks),
    own(tables.failures),
    own(tables.stage_code),
  ];
  const missing = `The page has no room for this stage's tasks. afterglow diagnose --stage ${stage.id} gives the quantiles of each metric.`;
  return [
    detailTitle(`Stage ${stageKey(stage)}: ${stage.label}`, stage, stageFacts(run, stage)),
    findingsHere(run, ({ stage_ids }) => stage_ids.includes(stage.id)),
    stageFigures(stage),
    failures.length > 0 && failuresSection(failures),
    spreadSection(stage, own(tables.quantiles)),
    operatorsSection(run, stage.sql_id, stage),
    tasks.length > 1 && taskScatter(stage, tasks),
    byExecutorSection(run, own(tables.stage_executors)),
    tasks.length > 0 && tasksSection(run, stage, tasks),
    tasks.length === 0 && stage.complete_tasks > 0 && html("p", "basis muted", missing),
    code &&
      section(
        { id: "code", title: "Code", lead: code.steps },
        code.call_stack && longText("stack", "Call stack", code.call_stack),
      ),
  ];
}
