// What a comparison found: its causes, its flame graph, and every hotspot.

import { differencePanel } from "../../components/charts/difference.js";
import { causesTable, changeColumns, totalFigures } from "../../components/comparison.js";
import { findingsTable } from "../../components/findings-table.js";
import { findingBadge, functionLink, hotspotLink } from "../../components/names.js";
import { empty, failure, footnote, later, panel, warning } from "../../components/panel.js";
import { pager, pageOf, sorted, table } from "../../components/table.js";
import { downloadCsv } from "../../csv.js";
import { ask, commandText } from "../../data/answers.js";
import { hotspotChanges, knownDays, loadDifference, loadNames, sideDays, warningsOf } from "../../data/comparison.js";
import { idText } from "../../data/files.js";
import { findingsOn, threadFindings } from "../../data/findings.js";
import { sideText, sliceSides } from "../../data/sides.js";
import { labelTexts, words } from "../../data/site.js";
import { loadSlicer } from "../../data/slices.js";
import { daysBetween } from "../../dates.js";
import { fill, h } from "../../dom.js";
import { counted, perText, sum } from "../../format.js";
import { param } from "../../route.js";

/** @import { HotspotChange, SideDay } from "../../data/comparison.js" */
/** @import { Side } from "../../data/sides.js" */
/** @import { Cause, Site, Slice } from "../../types.js" */
/** @typedef {{changes: Cause[], warnings: string[], rates: number[]}} DiffAnswer The rates are the thread's, by side. */

const ROUNDING = 1e-4;
const PARTS = /** @type {const} */ (["before", "after", "change", "more", "longer"]);

/** @param {Site} site @param {Side[]} wanted */
export async function resultPanels(site, wanted) {
  const asked = sliceSides(site, await loadSlicer(site), wanted);
  const sides = knownDays(asked);
  const [{ per }, { date }] = [sides[0][0], sides[1][sides[1].length - 1]];
  const { unit, biases } = site.index;
  const note = `${words(site).total} per ${perText(per)}`;
  const texts = wanted.map(sideText);
  const warnings = warningsOf(site, wanted, asked);
  const [above, below] = [h("div"), h("div", { class: "column" })];

  /** @param {SideDay[]} days */
  async function draw(days) {
    const [changes, { root, isWhole }] = await Promise.all([hotspotChanges(site, days), loadDifference(site, days)]);
    const [before, after, change, more, longer] = PARTS.map((part) => sum(changes.map((row) => row[part])));
    const notes = sides.map((own, at) => daysText(site, wanted[at], own));
    const totals = totalFigures({ unit, per, ...words(site) }, { before, after, change, more, longer }, notes);
    const list = await hotspotsPanel(site, texts, changes, date, per);
    fill(
      above,
      panel(
        { title: "Whole thread", note },
        h("div", { class: "body" }, totals, h("p", { class: "note" }, biases[per])),
      ),
    );
    fill(
      below,
      differencePanel(root, { unit, per, note, isWhole, link: ({ id, name }) => functionLink(id, name, { date }) }),
      list,
    );
    return [before, after];
  }
  const days = sideDays(site, sides);
  const drawn = await draw(days);

  /** Under labels, the command estimates the two sides' exposures against each other. Its estimate holds. */
  async function answered() {
    /** @type {DiffAnswer} */
    const answer = await ask(site, "diff", { a: texts[0], b: texts[1] });
    const factors = answer.rates.map((rate, side) => (rate && drawn[side] ? drawn[side] / rate : 1));
    if (below.isConnected && factors.some((factor) => Math.abs(factor - 1) > ROUNDING)) {
      await draw(days.map((day) => ({ ...day, exposure: day.exposure * factors[day.side] })));
    }
    return causes(site, answer, date, warnings);
  }
  const changes = site.hasAnswers
    ? panel({ title: "Changes", note: "one for each cause" }, later(answered()))
    : findingsBetween(site, sides[0][0].date, date);
  return [warnings.map((text) => warning(text)), above, changes, below];
}

/** @param {Site} site @param {Side} side @param {Slice[]} slices */
function daysText(site, { range }, slices) {
  const lacking = range ? daysBetween(...range) + 1 - slices.length : 0;
  const young = slices.filter(({ date }) => site.known.get(date)?.provisional).length;
  return [counted(slices.length, "day"), young && `${young} provisional`, lacking && `${lacking} unknown`]
    .filter(Boolean)
    .join(", ");
}

/** @param {Site} site @param {DiffAnswer} answer @param {string} date @param {string[]} said These warnings are shown already. */
function causes(site, { changes, warnings }, date, said) {
  return [
    changes.length
      ? causesTable(site.index.unit, changes, (cause) => functionLink(cause.function_id, cause.function, { date }))
      : empty("No function changed by more than chance would explain."),
    warnings.filter((text) => !said.includes(text)).map((text) => footnote(h("span", { class: "warn" }, text))),
  ];
}

/** @param {Site} site @param {string} first @param {string} date */
function findingsBetween(site, first, date) {
  const between = threadFindings(site).filter(({ kind, onset }) => kind !== "data" && onset > first && onset <= date);
  return panel(
    { title: "Changes", note: "the findings that began between the sides" },
    between.length ? findingsTable(site, between) : empty("None."),
    footnote("This copy of the site is static. Under hang-assets serve, the two sides themselves are tested."),
  );
}

/** @param {Site} site @param {string[]} texts @param {HotspotChange[]} changes @param {string} date @param {string} per */
async function hotspotsPanel(site, texts, changes, date, per) {
  const { name: dataset, unit } = site.index;
  const findingOf = findingsOn(site, date);
  const isApproximate = !site.hasAnswers && (site.labels.length > 0 || texts.some((text) => text.includes("=")));
  const columns = changeColumns({ unit, per, ...words(site) }, changes, ({ id, date }) => {
    const name = names.get(id) ?? "";
    const finding = findingOf({ id, name });
    return h("div", { class: "line" }, hotspotLink(id, name, { date }), finding && findingBadge(finding, name));
  });
  const order = param("sort") || "size";
  const rows = sorted(columns, changes, order);
  const shown = pageOf(rows);
  /** @type {Map<number, string>} */
  const names = await loadNames(shown);

  async function download() {
    const all = await loadNames(rows);
    downloadCsv(
      ["compare", dataset, site.thread.tag, ...texts, ...labelTexts(site.labels)],
      [
        ["id", "function", ...PARTS.map((part) => `${part}_${unit}_per_${per.replaceAll(" ", "_")}`)],
        ...rows.map((row) => [idText(row.id), all.get(row.id) ?? "", ...PARTS.map((part) => row[part])]),
      ],
    );
  }
  /** @type {HTMLElement} */
  const tools = h(
    "button",
    { id: "download", onclick: () => download().catch((error) => tools.replaceWith(failure(error))) },
    "Download CSV",
  );
  return panel(
    { title: counted(rows.length, "hotspot"), note: `${words(site).total} per ${perText(per)}`, tools },
    table(columns, shown, order),
    pager(rows.length),
    footnote(
      "A change that is not listed above may be chance. ",
      isApproximate
        ? "This estimates the two exposures more closely, so its rates may differ a little: "
        : "The same numbers: ",
      h("code", {}, commandText(site, ["diff", ...texts])),
    ),
  );
}
