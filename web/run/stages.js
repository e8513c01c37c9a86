import { criticalStages, stageKey } from "charts/timeline.js";
import { attemptOf, leftOut, nameCell, runTitle, stageLink, statusField } from "run/links.js";
import { stageDetail } from "run/stage.js";
import { html } from "shared/dom.js";
import { bytes, count, duration } from "shared/format.js";
import { figureColumn, optionalColumns, summedColumn, tableSection } from "shared/table.js";
import { viewed } from "shared/view.js";

/**
 * @import {Stage} from "charts/data"
 * @import {Run} from "run/data"
 */

/**
 * @param {Run} run
 * @param {Stage[]} stages
 * @param {string} lead
 */
export function stagesSection(run, stages, lead = "") {
  const ifAny = optionalColumns(stages);
  const critical = criticalStages(run);
  return tableSection(
    { id: "stages", title: "Stages", lead },
    {
      rows: stages,
      sort: "-duration",
      words: (stage) => [stageKey(stage), stage.label, stage.name, stage.error],
      fields: [
        statusField,
        {
          key: "critical",
          label: "Critical path",
          values: (stage) => [critical.has(stageKey(stage)) ? "on it" : "off it"],
        },
      ],
      columns: [
        {
          label: "Stage",
          kind: "word",
          value: ({ id, attempt }) => id + attempt / 1e6,
          cell: (stage) => stageLink(stage),
        },
        {
          label: "Description",
          kind: "wide",
          value: ({ label }) => label,
          cell: (stage) => nameCell(stageLink(stage, stage.label), stage),
        },
        figureColumn("Duration", ({ ms }) => ms, duration),
        {
          ...summedColumn("Tasks", ({ tasks }) => tasks),
          cell: ({ tasks, failed_tasks }) => [
            html("data", { value: tasks }, count(tasks)),
            failed_tasks > 0 && html("small", "bad", `${count(failed_tasks)} failed`),
          ],
        },
        summedColumn("Run time", ({ run_ms }) => run_ms, duration, "extra"),
        ifAny("GC", ({ gc_ms }) => gc_ms, duration),
        ifAny("Input", ({ input_bytes }) => input_bytes, bytes),
        ifAny("Shuffle read", ({ shuffle_read_bytes }) => shuffle_read_bytes, bytes),
        ifAny("Shuffle write", ({ shuffle_write_bytes }) => shuffle_write_bytes, bytes),
        ifAny("Output", ({ output_bytes }) => output_bytes, bytes),
        ifAny("Disk spill", ({ disk_spill_bytes }) => disk_spill_bytes, bytes),
      ],
    },
  );
}

/** @param {Run} run */
export function stagesView(run) {
  const [id, attempt] = (viewed("stage") ?? "-1").split(".").map(Number);
  const stage =
    run.stages.find((one) => one.id === id && one.attempt === attempt) ?? attemptOf(run, id);
  if (stage) return stageDetail(run, stage);
  const lead = `A stage lasts from its first task to its end. Its run time is summed over its tasks.${leftOut(run.tables.stages, "stage", "stages")}`;
  return [runTitle(run), stagesSection(run, run.stages, lead)];
}
