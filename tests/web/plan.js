import assert from "node:assert/strict";
import { SKEWED, json, labLog, pageOf } from "./inputs.js";

const PLAN = "view=queries&query=0&at=plan";
const place = (reader) =>
  reader.page.$eval(".plan svg > g", ({ transform }) => {
    const { a: scale, e: x, f: y } = transform.baseVal.consolidate().matrix;
    return { scale: scale.toFixed(2), x, y };
  });

export const planChecks = {
  async "the plan has the operator times of the analysis, and says which are measured"(reader) {
    await reader.open(pageOf("diagnose", SKEWED), `${PLAN}&operators.rows=99`);
    const sql = "SELECT name, time_ms FROM operator_times WHERE name LIKE 'Sort%' ORDER BY 2 DESC";
    const [join, sort] = json("query", SKEWED, sql);
    const rows = (await reader.rows("operators")).filter((row) => row.Operator.startsWith("Sort"));
    assert.deepEqual(
      rows.slice(0, 2).map((row) => [row.Time, row["How it is known"]]),
      [
        [Math.round(join.time_ms), "estimated"],
        [sort.time_ms, "measured"],
      ],
    );
    const pipelines = await reader.texts(".pipeline");
    assert(
      pipelines.some((text) => /^WholeStageCodegen.*HashAggregate.*Project.*Filter/.test(text)),
    );
    assert.match(await reader.text(".node.culprit .time"), /^≈ [\d.]+ s$/);
    assert((await reader.texts(".node .time")).includes(`${sort.time_ms} ms`));
  },

  async "the plan folds and searches, and a colleague gets the same picture"(reader) {
    await reader.open(pageOf("diagnose", SKEWED), PLAN);
    const nodes = async () => (await reader.texts(".node")).length;
    const all = await nodes();
    await reader.click("#plan button", "Fit");
    await reader.click(".pipeline:has(.culprit) .fold");
    assert((await nodes()) < all);
    assert.match(await reader.text(".fold"), RegExp(`\\+ ${all - (await nodes())} operators`));
    await reader.visit(await reader.address(/folded=/));
    assert((await nodes()) < all);

    await reader.page.type("#plan input", "scan users");
    assert.equal(await nodes(), all);
    assert.match(await reader.text(".node.found.chosen"), /^Scan.*users/);
    assert.match(await reader.text(".operator"), /scan time/);
    await reader.page.focus(".plan");
    await reader.press("+", "Shift+ArrowUp");
    const [picture, found] = [await place(reader), await reader.text(".node.chosen")];
    await reader.visit(await reader.address(/camera=/));
    const { scale, x, y } = await place(reader);
    assert.deepEqual([scale, await reader.text(".node.chosen")], [picture.scale, found]);
    assert(Math.hypot(x - picture.x, y - picture.y) < 3);
  },

  async "the plan zooms and moves by keyboard and by touch"(reader) {
    await reader.open(pageOf("diagnose", SKEWED), PLAN);
    await reader.page.focus(".plan");
    await reader.press("0");
    const fitted = await place(reader);
    await reader.touch(".plan", [-20, -120], [20, 120]);
    const pinched = await place(reader);
    assert(Number(pinched.scale) > 2 * Number(fitted.scale));
    await reader.touch(".plan", [0, 100]);
    assert.notEqual((await place(reader)).x, pinched.x);
    await reader.page.focus(".plan");
    await reader.press("Shift+ArrowDown");
    assert((await place(reader)).y < pinched.y);
    await reader.press("-");
    assert(Number((await place(reader)).scale) < Number(pinched.scale));
  },

  async "a reused subtree is drawn once"(reader) {
    const log = labLog("pruning-join-to-latest-days", "fixed");
    const [{ sql_id }] = json("query", log, "SELECT sql_id FROM operators WHERE kind = 'reuse'");
    await reader.open(pageOf("diagnose", log), `view=queries&query=${sql_id}`);
    const scans = json("query", log, `SELECT 1 FROM scans WHERE sql_id = ${sql_id}`);
    const names = await reader.texts(".node .name:not(.time)");
    assert.equal(names.filter((name) => name === "Scan").length, scans.length);
    assert(!names.includes("ReusedExchange"));
    assert.equal((await reader.texts(".edge.reuse")).length, 1);
  },
};
