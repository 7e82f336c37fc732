// What a comparison found: its causes, its flame graph, and every hotspot.

import { differencePanel } from "../../components/charts/difference.js";
import { causesTable, changeColumns, totalFigures } from "../../components/comparison.js";
import { findingsTable } from "../../components/findings-table.js";
import { findingBadge, functionLink, hotspotLink } from "../../components/names.js";
import { empty, failure, footnote, later, panel, warning } from "../../components/panel.js";
import { pager, pageOf, sorted, table } from "../../components/table.js";
import { commandOffer, needsServe } from "../../components/unanswered.js";
import { downloadCsv } from "../../csv.js";
import { ask, commandText } from "../../data/answers.js";
import {
  hotspotChanges,
  knownDays,
  loadDifference,
  loadNames,
  plainExposures,
  sideDays,
  warningsOf,
} from "../../data/comparison.js";
import { idText } from "../../data/files.js";
import { findingsOn, threadFindings } from "../../data/findings.js";
import { sideText, sliceSides } from "../../data/sides.js";
import { labelTexts, words } from "../../data/site.js";
import { loadSlicer } from "../../data/slices.js";
import { daysBetween } from "../../dates.js";
import { h } from "../../dom.js";
import { counted, perText, sum } from "../../format.js";
import { param } from "../../route.js";

/** @import { HotspotChange } from "../../data/comparison.js" */
/** @import { Side } from "../../data/sides.js" */
/** @import { DiffAnswer, Site, Slice } from "../../types.js" */

const ROUNDING = 1e-4;
const PARTS = /** @type {const} */ (["before", "after", "change", "more", "longer"]);

/** @param {Site} site @param {Side[]} wanted */
export async function resultPanels(site, wanted) {
  const asked = sliceSides(site, await loadSlicer(site), wanted);
  const sides = knownDays(asked);
  const [first, date] = [sides[0][0].date, sides[1][sides[1].length - 1].date];
  const texts = wanted.map(sideText);
  const warnings = warningsOf(site, wanted, asked);
  const command = ["diff", ...texts];
  /** @type {() => Promise<DiffAnswer | null>} */
  const askDiff = () => ask(site, "diff", { a: texts[0], b: texts[1] });
  /** @param {DiffAnswer | null} answer @param {string} what This needs the answer. */
  const changesPanel = (answer, what) =>
    answer
      ? panel({ title: "Changes", note: "one for each cause" }, causes(site, answer, date, warnings))
      : [
          panel({ title: "Changes" }, h("div", { class: "body" }, needsServe(site, what, command))),
          first < sides[1][0].date && findingsBetween(site, first, date),
        ];

  /** Under labels only the command knows the exposures, since it estimates the two sides' against each other. */
  async function labelledPanels() {
    const answer = await askDiff();
    const changes = changesPanel(answer, "A comparison under these labels");
    if (!answer) return changes;
    const { rates, whole, details } = await figurePanels(site, wanted, sides, answer.exposures);
    if (rates.every((rate, side) => Math.abs(rate - answer.rates[side]) <= ROUNDING * rate)) {
      return [whole, changes, ...details];
    }
    const reason =
      "The site lacks some of these recordings: it pools a day's rarest labels, or the store has moved on. Run:";
    return [changes, panel({ title: "Hotspots" }, h("div", { class: "body" }, commandOffer(site, reason, command)))];
  }
  const notes = warnings.map((text) => warning(text));
  if (site.labels.length || wanted.some(({ label }) => label)) return [notes, later(labelledPanels(), "column")];
  const changes = later(
    askDiff().then((answer) => changesPanel(answer, "Testing which changes are more than chance")),
    "column",
  );
  const { whole, details } = await figurePanels(site, wanted, sides, plainExposures(site, sides));
  return [notes, whole, changes, details];
}

/** @param {Site} site @param {Side[]} wanted @param {Slice[][]} sides @param {number[]} exposures */
async function figurePanels(site, wanted, sides, exposures) {
  const [{ per }, { date }] = [sides[0][0], sides[1][sides[1].length - 1]];
  const { unit, biases } = site.index;
  const note = `${words(site).total} per ${perText(per)}`;
  const days = sideDays(site, sides, exposures);
  const [changes, { root, isWhole }] = await Promise.all([hotspotChanges(site, days), loadDifference(site, days)]);
  const [before, after, change, more, longer] = PARTS.map((part) => sum(changes.map((row) => row[part])));
  const notes = sides.map((own, at) => daysText(site, wanted[at], own));
  const totals = totalFigures({ unit, per, ...words(site) }, { before, after, change, more, longer }, notes);
  const bias = h("p", { class: "note" }, biases[per]);
  return {
    rates: [before, after],
    whole: panel({ title: "Whole thread", note }, h("div", { class: "body" }, totals, bias)),
    details: [
      differencePanel(root, { unit, per, note, isWhole, link: ({ id, name }) => functionLink(id, name, { date }) }),
      await hotspotsPanel(site, wanted.map(sideText), changes, date, per),
    ],
  };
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
  const head = { title: "Findings", note: "those that began between the sides" };
  return between.length > 0 && panel(head, findingsTable(site, between));
}

/** @param {Site} site @param {string[]} texts @param {HotspotChange[]} changes @param {string} date @param {string} per */
async function hotspotsPanel(site, texts, changes, date, per) {
  const { name: dataset, unit } = site.index;
  const findingOf = findingsOn(site, date);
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
      "A change that is not listed above may be chance. The same numbers: ",
      h("code", {}, commandText(site, ["diff", ...texts])),
    ),
  );
}
