import { runLink, runsColumn, savingColumns } from "fleet/cells.js";
import { html } from "shared/dom.js";
import { coreTime, count, utcTime } from "shared/format.js";
import { section } from "shared/shell.js";
import { dataTable, summedColumn, tableSection } from "shared/table.js";
import { link } from "shared/widgets.js";

/** @import {Fleet, Waste} from "fleet/data" */

/**
 * @param {Fleet} fleet
 * @param {string} label
 * @param {Waste[]} rows
 */
function wasteTable(fleet, label, rows) {
  const key = label.toLowerCase();
  const [, saving] = savingColumns(fleet, rows, (row) => row.saving);
  /** @type {import("shared/table.js").Column<Waste>[]} */
  const columns = [
    {
      label,
      value: ({ name }) => name,
      cell: ({ name }) => name || html("span", "muted", "not logged"),
    },
    runsColumn(
      "Runs",
      ({ runs }) => runs,
      ({ name }) => ({ [key]: name }),
    ),
    saving,
  ];
  return dataTable(key, `Waste by ${key}`, { rows, columns, firstRows: 6 }).element;
}

/** @param {Fleet} fleet */
export function wasteSection(fleet) {
  const { by_category, by_user, by_queue } = fleet.waste;
  if (by_category.length === 0) return null;
  return section(
    { id: "waste", title: "Where the waste is", short: "Waste" },
    html(
      "div",
      "side-by-side",
      wasteTable(fleet, "Category", by_category),
      wasteTable(fleet, "User", by_user),
      by_queue.some(({ name }) => name) && wasteTable(fleet, "Queue", by_queue),
    ),
  );
}

/** @param {Fleet} fleet */
export function failuresSection({ failures }) {
  if (failures.length === 0) return null;
  return tableSection(
    { id: "failures", title: "Failures by cause", short: "Failures" },
    {
      rows: failures,
      firstRows: 6,
      words: ({ title, rule, message }) => [title, rule, message],
      columns: [
        {
          label: "Cause",
          value: ({ title }) => title,
          cell: ({ title, message }) => [
            html("strong", {}, title),
            html("small", "muted", message),
          ],
        },
        runsColumn(
          "Runs",
          ({ runs }) => runs,
          ({ rule }) => ({ cause: rule }),
        ),
        {
          label: "Jobs",
          kind: "number extra",
          value: ({ jobs }) => jobs,
          cell: ({ rule, jobs }) => link({ "jobs.cause": rule, at: "jobs" }, count(jobs)),
        },
        summedColumn("Core time", ({ held_core_ms }) => held_core_ms, coreTime, "extra"),
        {
          label: "Latest",
          kind: "number",
          value: ({ latest_run }) => latest_run.start_time,
          cell: ({ latest_run }) =>
            runLink(latest_run, utcTime(latest_run.start_time).slice(0, 10)),
        },
      ],
    },
  );
}

/** @param {Fleet} fleet */
export function unreadableSection({ unreadable }) {
  if (unreadable.length === 0) return null;
  return tableSection(
    { id: "unreadable", title: "Inputs that could not be read", short: "Unreadable" },
    {
      rows: unreadable,
      firstRows: 10,
      words: ({ source, problem }) => [source, problem],
      columns: [
        { label: "Input", kind: "mono", value: ({ source }) => source },
        { label: "Reason", value: ({ problem }) => problem },
      ],
    },
  );
}
