import assert from "node:assert/strict";
import { json, labLog, pageOf } from "./inputs.js";
import { PHONE } from "./reader.js";

const RUNS = ["fixed", "problem"].map((side) => labLog("pruning-cast-blocks-pushdown", side));

export const compareChecks = {
  async "a comparison has the causes, the plan diff and both timelines"(reader) {
    const { causes, findings_new } = json("compare", ...RUNS);
    await reader.open(pageOf("compare", ...RUNS));
    assert((await reader.text("#why")).includes(causes[0].message));
    assert((await reader.text("#new")).includes(findings_new[0].message));
    assert.notEqual(await reader.text(".diff del"), "");
    assert.match(await reader.text(".diff ins"), /scan/i);
    assert.match(await reader.text("#plans .times"), /^[\d.]+ m?s → [\d.]+ m?s$/);

    await reader.page.focus(".timeline");
    const ticks = () =>
      reader.page.$$eval(".timeline", (all) =>
        all.map((chart) =>
          [...chart.querySelectorAll(".middle")].map((tick) => tick.textContent).join(),
        ),
      );
    const whole = await ticks();
    await reader.press("+", "+");
    const [before, after] = await ticks();
    assert(before === after && before !== whole[0]);
    await reader.assertSound();
    await reader.assertAccessible();
    await reader.open(pageOf("compare", ...RUNS), "", PHONE);
    await reader.assertSound();
  },
};
