import { leftOut, runTitle } from "run/links.js";
import { bytes, count, duration } from "shared/format.js";
import { unpack } from "shared/packed.js";
import { figureColumn, summedColumn, tableSection } from "shared/table.js";

/** @param {import("run/data").Run} run */
export function streamingView(run) {
  const { batches } = run.tables;
  const lead = `One row for each progress event.${leftOut(batches, "batch", "streams")}`;
  const table = tableSection(
    { id: "batches", title: "Streaming batches", short: "Batches", lead },
    {
      rows: unpack(batches, run.texts),
      words: ({ query, id }) => [query, id],
      fields: [{ key: "query", label: "Query", values: ({ query }) => [query] }],
      columns: [
        { label: "Batch", kind: "word", value: ({ id }) => id },
        { label: "Query", kind: "extra", value: ({ query }) => query },
        figureColumn("Start", ({ start }) => start, duration, "extra"),
        figureColumn("Duration", ({ ms }) => ms, duration),
        figureColumn("In addBatch", ({ add_batch_ms }) => add_batch_ms, duration, "extra"),
        summedColumn("Input rows", ({ input_rows }) => input_rows),
        figureColumn(
          "Rows per second",
          (one) => one.ms && (1e3 * one.input_rows) / one.ms,
          count,
          "extra",
        ),
        figureColumn("State rows", ({ state_rows }) => state_rows),
        figureColumn("State size", ({ state_bytes }) => state_bytes, bytes, "extra"),
        figureColumn("Backlog", ({ backlog }) => backlog, count, "extra"),
      ],
    },
  );
  return [runTitle(run), table];
}
