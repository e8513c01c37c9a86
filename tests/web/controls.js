// What all pages share: tables, charts, the address and the theme.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { drawn } from "./browser.js";
import { SKEWED, json, labLog, pageOf, saved } from "./inputs.js";

const MANY_JOBS = labLog("driver-job-for-each-key");

async function zoomOf(reader) {
  const zoom = new URLSearchParams(new URL(await reader.address(/zoom=/)).hash.slice(1)).get(
    "zoom",
  );
  const [from, to] = zoom.split(",").map(Number);
  return { from, length: to - from };
}

export const controlChecks = {
  async "a table's sort, search and length survive Back and being sent"(reader) {
    await reader.open(pageOf("diagnose", MANY_JOBS), "view=jobs");
    await reader.click("#jobs th button", "Duration");
    await reader.click("button", "Show more");
    assert.equal(await reader.page.evaluate(() => document.activeElement.sectionRowIndex), 25);
    const durations = (await reader.rows("jobs")).map(({ Duration }) => Duration);
    assert(durations.length > 25);
    assert.deepEqual(
      durations,
      durations.toSorted((a, b) => b - a),
    );
    await reader.click("#jobs tbody a");
    await reader.back();
    assert.equal((await reader.rows("jobs")).length, durations.length);

    await reader.page.type("#jobs input", "17");
    const rows = await reader.rows("jobs");
    assert(rows.some(({ Job }) => Job === "17") && rows.length < durations.length);
    await reader.visit(await reader.address(/find=17/));
    assert.deepEqual(await reader.rows("jobs"), rows);
  },

  async "the timeline zooms and moves by keyboard, mouse and touch, and keeps its zoom"(reader) {
    await reader.open(pageOf("diagnose", SKEWED), "at=timeline");
    await reader.page.focus(".timeline");
    await reader.press("+", "+");
    const zoomed = await zoomOf(reader);
    await reader.press("Shift+ArrowRight");
    assert((await zoomOf(reader)).from > zoomed.from);
    await reader.touch(".timeline", [-50, -150], [50, 150]);
    const pinched = await zoomOf(reader);
    assert(pinched.length < zoomed.length / 2);
    await reader.touch(".timeline", [0, 200]);
    assert((await zoomOf(reader)).from < pinched.from);

    const { x, y } = await reader.centreOf(".timeline");
    const { mouse } = reader.page;
    await mouse.move(x, y);
    await mouse.down();
    await mouse.move(x + 200, y, { steps: 3 });
    await mouse.up();
    assert((await zoomOf(reader)).length < pinched.length / 4);
    const ticks = await reader.text(".timeline .middle");
    await reader.page.reload();
    await drawn(reader.page);
    assert.equal(await reader.text(".timeline .middle"), ticks);
  },

  async "the keyboard reaches a chart's marks, and a tooltip goes when the page scrolls"(reader) {
    await reader.open(pageOf("diagnose", SKEWED), "view=stages&stage=6&at=scatter");
    await reader.press("Tab", "ArrowRight");
    const slowest = await reader.text("#tasks tbody tr:first-child td:nth-child(4)");
    assert.match(await reader.text(".tooltip:not([hidden])"), RegExp(`^Task \\d+: ${slowest}`));
    await reader.page.evaluate(() => scrollBy(0, -40));
    await reader.page.waitForSelector(".tooltip[hidden]");
  },

  async "the page works in a notebook's sandboxed frame"(reader) {
    const page = readFileSync(pageOf("diagnose", SKEWED), "utf8");
    const quoted = page.replaceAll("&", "&amp;").replaceAll('"', "&quot;");
    const frame = `<iframe sandbox="allow-scripts" width="1000" height="600" srcdoc="${quoted}">`;
    await reader.open(saved("notebook.html", `<meta charset="utf-8"><main><div>${frame}</iframe>`));
    const inside = await (await reader.page.$("iframe")).contentFrame();
    await inside.waitForSelector(".verdict");
    await inside.$eval('nav [href$="stages"]', (link) => link.click());
    await inside.waitForSelector("#stages");
  },

  async "the theme is remembered"(reader) {
    await reader.open(pageOf("diagnose", SKEWED));
    const ink = () => reader.page.evaluate(() => getComputedStyle(document.body).color);
    const usual = await ink();
    await reader.click(".quiet");
    const chosen = await ink();
    await reader.open(pageOf("diagnose", SKEWED));
    assert(chosen !== usual && chosen === (await ink()));
    await reader.page.evaluate(() => localStorage.clear());
  },

  async "a fix has a tab for each language, and a sketch is not offered for pasting"(reader) {
    const [fix] = json("diagnose", SKEWED).findings[0].fixes;
    await reader.open(pageOf("diagnose", SKEWED));
    assert.equal(await reader.text(".fix .code code"), fix.code.trimEnd());
    await reader.click(".fix .languages button", "SQL");
    await reader.visit(await reader.address(/language=sql/));
    assert.equal(await reader.text(".fix .code code"), fix.other_code.sql.trimEnd());

    assert.equal(json("diagnose", MANY_JOBS).findings[0].fixes[0].safety, "sketch");
    await reader.open(pageOf("diagnose", MANY_JOBS));
    const first = ".finding:first-of-type .fix";
    assert.match(await reader.text(first), /Adapt it before you use it/);
    assert.deepEqual(await reader.texts(`${first} .copy`), []);
  },

  async "a fix is copied as it is shown"(reader) {
    await reader.open(pageOf("diagnose", SKEWED));
    await reader.page.evaluate(() => {
      navigator.clipboard.writeText = async (text) => void (globalThis.copied = text);
    });
    await reader.click(".snippet button");
    const shown = await reader.page.$eval(".snippet:has(button) code", (code) => code.textContent);
    assert.equal(await reader.page.evaluate(() => globalThis.copied), shown);
  },
};
