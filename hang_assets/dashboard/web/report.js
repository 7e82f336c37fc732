// The entry of the file that `hang-assets diff --html` writes. It has its data inside, and asks for nothing.

import { differencePanel } from "./components/charts/difference.js";
import { causesTable, changeColumns, totalFigures } from "./components/comparison.js";
import { empty, failure, functionName, panel, warning } from "./components/panel.js";
import { pager, pageOf, sorted, table } from "./components/table.js";
import { readBlocks } from "./data/blocks.js";
import { differenceRoot } from "./data/stacks/outlines.js";
import { fill, h } from "./dom.js";
import { counted, perText } from "./format.js";
import { param } from "./route.js";

/** @import { Cause, RateChange, Unit } from "./types.js" */
/** @typedef {Record<"before" | "after" | "change" | "more_hangs" | "longer_hangs", number>} DiffRates */
/**
 * @typedef {object} Report
 * @property {string[]} sides
 * @property {number[]} sizes These count each side's recordings.
 * @property {Unit} unit
 * @property {string} per
 * @property {string} recordings
 * @property {boolean} has_event_sizes
 * @property {string[]} warnings
 * @property {Cause[]} changes
 * @property {DiffRates} total
 * @property {(DiffRates & {function: string, thread: string})[]} hotspots
 * @property {number[]} divisors They turn each side's stored weights into rates.
 * @property {Record<string, string[]>} outlines By thread, each side has a file of them in Base64.
 */

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
/** @type {Report} */
const report = JSON.parse(document.getElementById("report")?.textContent ?? "");
const { unit, per } = report;
const terms = { unit, per, event: report.has_event_sizes ? "hang" : "sample" };
const note = `${unit === "ms" ? "time" : unit} per ${perText(per)}`;

/** @template {DiffRates} Rates @param {Rates} rates @returns {Rates & RateChange} */
function renamed(rates) {
  return { ...rates, more: rates.more_hangs, longer: rates.longer_hangs };
}

/** @param {string} thread @param {string[]} files */
async function threadPanel(thread, files) {
  const sides = files.map(async (text, side) => {
    const blocks = text ? await readBlocks(Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0)).buffer) : [];
    return blocks.map((file) => ({ file, side, isChosen: [true], divisor: report.divisors[side] }));
  });
  const outlines = (await Promise.all(sides)).flat();
  const isWhole = outlines.every(({ file }) => file.is_whole);
  return differencePanel(differenceRoot(thread, outlines), {
    unit,
    per,
    note: `${thread}, ${note}`,
    isWhole,
    zoomParam: `zoom-${thread}`,
  });
}

function hotspotsPanel() {
  const rows = report.hotspots.map(renamed);
  const hasThreads = Object.keys(report.outlines).length > 1;
  const columns = changeColumns(terms, rows, (row) =>
    h("div", { class: "line" }, functionName(row.function), hasThreads && h("span", { class: "note" }, row.thread)),
  );
  const order = param("sort") || "size";
  return panel(
    { title: "Hotspots that changed most", note },
    table(columns, pageOf(sorted(columns, rows, order)), order),
    pager(rows.length),
  );
}

async function show() {
  const sizes = report.sizes.map((size) => counted(size, report.recordings.replace(/s$/, "")));
  const causes = causesTable(unit, report.changes, (cause) => functionName(cause.function));
  const hotspots = h("div", {}, hotspotsPanel());
  addEventListener("hashchange", () => fill(hotspots, hotspotsPanel()));
  fill(
    main,
    h("div", { class: "title" }, h("h1", {}, `${report.sides[0]} → ${report.sides[1]}`)),
    report.warnings.map((text) => warning(text)),
    panel({ title: "In all", note }, h("div", { class: "body" }, totalFigures(terms, renamed(report.total), sizes))),
    panel(
      { title: "Changes", note: "one for each cause" },
      report.changes.length ? causes : empty("No function changed by more than chance would explain."),
    ),
    await Promise.all(Object.entries(report.outlines).map(([thread, files]) => threadPanel(thread, files))),
    hotspots,
  );
}

show().catch((error) => fill(main, failure(error)));
