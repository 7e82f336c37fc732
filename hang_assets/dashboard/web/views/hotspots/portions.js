// Where the listed total goes: to the functions that a search found, by code area, and by mechanism.

import { functionLink, noiseName } from "../../components/names.js";
import { bar, footnote, panel } from "../../components/panel.js";
import { h } from "../../dom.js";
import { amount, counted, percent, sum } from "../../format.js";
import { linkWith } from "../../route.js";

/** @import { Listing } from "../../data/hotspots.js" */
/** @import { Child } from "../../dom.js" */
/** @import { Site } from "../../types.js" */

const MOST_ROWS = 8;

/** @param {Site} site @param {string} date @param {Listing} listing */
export function portionPanels({ index: { unit, scale } }, date, { hotspots, leaves, functions }) {
  const whole = sum(hotspots.map(({ total }) => total));
  /** @param {Child} name @param {number} total */
  const row = (name, total) =>
    h(
      "li",
      {},
      h("span", { class: "label" }, name),
      h("b", {}, percent(total / whole)),
      h("span", { class: "note" }, amount(total, unit)),
      bar(total / whole),
    );
  /** @param {{label: string, total: number}[]} portions @param {(label: string) => Child} name */
  function list(portions, name) {
    const ordered = portions.filter(({ total }) => total > 0).sort((a, b) => b.total - a.total);
    const rest = sum(ordered.slice(MOST_ROWS).map(({ total }) => total));
    const rows = ordered.slice(0, MOST_ROWS).map(({ label, total }) => row(name(label), total));
    return [h("ul", { class: "shares" }, rows), rest > 0 && footnote(`Others: ${percent(rest / whole)}.`)];
  }
  /** @type {Map<string, number>} */
  const totals = new Map();
  for (const { area, total } of hotspots) totals.set(area, (totals.get(area) ?? 0) + total);
  const areas = [...totals].map(([label, total]) => ({ label, total }));
  const found = functions
    .slice(0, MOST_ROWS)
    .map(({ id, name, weight }) => row(functionLink(id, name, { date }), weight / scale));
  return [
    found.length > 0 &&
      panel(
        { title: "Matching functions", note: "with their callees" },
        h("ul", { class: "shares" }, found),
        functions.length > MOST_ROWS && footnote(`And ${counted(functions.length - MOST_ROWS, "more function")}.`),
      ),
    panel(
      { title: "By code area" },
      list(areas, (area) => h("a", { href: linkWith({ area, date, page: null }) }, area)),
    ),
    panel({ title: "By mechanism", note: "at the leaf" }, list(leaves, noiseName)),
  ];
}
