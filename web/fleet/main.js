import { failuresSection, unreadableSection, wasteSection } from "fleet/breakdowns.js";
import { runsLink } from "fleet/cells.js";
import { fixesSection } from "fleet/fixes.js";
import { cliffsSection, jobsSection, slowdownsSection } from "fleet/jobs.js";
import { runsSection } from "fleet/runs.js";
import { pageData } from "shared/dom.js";
import { coreTime, count, counted, money, percent, timeChange } from "shared/format.js";
import { unpack } from "shared/packed.js";
import { screenOf, showPage } from "shared/shell.js";
import { exact, link, tiles, titleBlock, verdictCard } from "shared/widgets.js";

/** @import {Fleet, FleetDocument} from "fleet/data" */

/** @param {Fleet} fleet */
function fleetOverview({ scope, verdict, totals, slowdowns, currency }) {
  const { runs, failed, incomplete, saving, held_core_ms: held } = totals;
  const troubled = totals.fixes + failed + incomplete > 0 || runs === 0;
  const priced = (/** @type {number | null} */ amount) =>
    currency !== null && exact(amount, (figure) => money(figure, currency));
  const slower = counted(slowdowns.length, "job");
  const saved = currency ? coreTime(saving.held_core_ms) : percent(saving.held_core_ms, held);
  return [
    titleBlock("Fleet report", null, [scope]),
    verdictCard(troubled ? "culprit" : "good", verdict),
    tiles([
      [
        "Runs",
        runsLink({}, runs),
        [
          "of ",
          link({ at: "jobs" }, counted(totals.jobs, "job")),
          incomplete > 0 && ", ",
          incomplete > 0 &&
            runsLink({ log: "incomplete" }, incomplete, `${count(incomplete)} incomplete`),
        ],
      ],
      [
        currency ? "Cost" : "Core time",
        priced(totals.money) || coreTime(held),
        currency ? `${coreTime(held)} reserved` : "reserved, busy or not",
      ],
      [
        "Could save",
        priced(saving.money) || exact(saving.held_core_ms, coreTime),
        `${saved}; ${timeChange(saving.wall_ms)} in total`,
        "good",
      ],
      [
        "Got slower",
        slowdowns.length > 0 ? link({ at: "slower" }, slower) : slower,
        "and stayed slower",
      ],
      [
        "Failed",
        runsLink({ outcome: "failed" }, failed, counted(failed, "run")),
        `${percent(failed, runs)} of all`,
        failed > 0 ? "failed" : "",
      ],
    ]),
  ];
}

const given = /** @type {FleetDocument} */ (pageData());
/** @type {Fleet} */
const fleet = { ...given, runs: unpack(given.run_table, given.texts).reverse() };

showPage({
  screen: () =>
    screenOf(fleetOverview(fleet), [
      fixesSection(fleet),
      slowdownsSection(fleet),
      cliffsSection(fleet),
      jobsSection(fleet),
      wasteSection(fleet),
      failuresSection(fleet),
      runsSection(fleet),
      unreadableSection(fleet),
    ]),
  footer: `Made by afterglow ${fleet.version}. Savings are estimates; no job was run again. The fixes of each run are simulated together.`,
});
