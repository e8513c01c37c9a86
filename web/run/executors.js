import { leftOut, runTitle } from "run/links.js";
import { html } from "shared/dom.js";
import { bytes, count, duration, percent } from "shared/format.js";
import { figureColumn, optionalColumns, summedColumn, tableSection } from "shared/table.js";
import { badge, exact, link } from "shared/widgets.js";

/**
 * @import {Executor} from "charts/data"
 * @import {Run} from "run/data"
 * @import {Column} from "shared/table.js"
 */

/** @param {Executor} executor */
function busyShare({ task_ms, slots, ms }) {
  return slots * ms > 0 ? Math.min(1, task_ms / (slots * ms)) : null;
}

/** @type {Column<Executor>} */
const idColumn = { label: "Executor", kind: "word", value: ({ id }) => id };

/** @param {Run} run */
function workSection({ executors, tables }) {
  const ifAny = optionalColumns(executors);
  const lead = `Busy is the share of an executor's core time that its tasks used.${leftOut(tables.executors, "executor", "executors")}`;
  return tableSection(
    { id: "executors", title: "Executors", lead },
    {
      rows: executors,
      words: ({ id, host, removed }) => [id, host, removed],
      fields: [
        { key: "id", label: "Executor", values: ({ id }) => [id], linked: true },
        { key: "host", label: "Host", values: ({ host }) => [host] },
      ],
      columns: [
        idColumn,
        {
          label: "Host",
          kind: "wide",
          value: ({ host }) => host,
          cell: ({ host, removed, failed_tasks }) => [
            `${host} `,
            removed && badge("warning", "removed"),
            failed_tasks > 0 && html("span", "narrow-only", badge("failed", "failures")),
            removed && html("small", "muted", removed),
          ],
        },
        summedColumn("Cores", ({ cores }) => cores, count, "extra"),
        summedColumn("Tasks", ({ tasks }) => tasks),
        executors.some(({ failed_tasks }) => failed_tasks) && {
          ...summedColumn("Failed", ({ failed_tasks }) => failed_tasks, count, "extra"),
          cell: ({ id, failed_tasks }) => {
            const view = { view: "failures", "failures.executor": id };
            const figure = exact(failed_tasks, count);
            return failed_tasks > 0 ? link(view, figure) : figure;
          },
        },
        summedColumn("Task time", ({ task_ms }) => task_ms, duration),
        figureColumn("Busy", busyShare, (share) => percent(share, 1), "extra"),
        ifAny("GC", ({ gc_ms }) => gc_ms, duration),
        ifAny("Input", ({ input_bytes }) => input_bytes, bytes),
        ifAny("Shuffle read", ({ shuffle_read_bytes }) => shuffle_read_bytes, bytes),
        ifAny("Shuffle write", ({ shuffle_write_bytes }) => shuffle_write_bytes, bytes),
        ifAny("Disk spill", ({ disk_spill_bytes }) => disk_spill_bytes, bytes),
      ],
    },
  );
}

/** @param {Run} run */
function memorySection({ executors }) {
  /** @type {(label: string, value: (one: Executor) => number, kind?: string) => Column<Executor> | false} */
  const ifAny = (label, value, kind = "extra") =>
    executors.some(value) && figureColumn(label, value, bytes, kind);
  const lead =
    "A peak is the highest value that Spark sampled. The pool is the memory for execution and storage.";
  return tableSection(
    { id: "memory", title: "Lifetime and memory", lead },
    {
      rows: executors,
      firstRows: 10,
      columns: [
        idColumn,
        figureColumn("Added", ({ start }) => start, duration, "extra"),
        figureColumn("Held for", ({ ms }) => ms, duration),
        ifAny("Pool", ({ pool_bytes }) => pool_bytes, ""),
        ifAny("Peak heap", ({ peak_heap_bytes }) => peak_heap_bytes, ""),
        ifAny("Peak execution", ({ peak_execution_bytes }) => peak_execution_bytes),
        ifAny("Peak storage", ({ peak_storage_bytes }) => peak_storage_bytes),
        ifAny("Peak Python", ({ peak_python_bytes }) => peak_python_bytes),
      ],
    },
  );
}

/** @param {Run} run */
export function executorsView(run) {
  return [runTitle(run), workSection(run), memorySection(run)];
}
