// Where the listed hotspots' total goes: by code area, and by mechanism.

import { totalsByArea, weightsByLeaf } from "../data/areas.js";
import { h } from "../dom.js";
import { amount, percent, sum } from "../format.js";
import { linkWith, param } from "../route.js";
import { bar, footnote, panel } from "./panel.js";
import { noiseName } from "./shares.js";

/** @import { Portion } from "../data/areas.js" */
/** @import { Child } from "../dom.js" */
/** @import { Breakdown, Site } from "../types.js" */

const MOST_ROWS = 8;

/** @param {Site} site @param {{row: number, area: string, total: number}[]} hotspots @param {Breakdown} leaves */
export function portionPanels({ index: { unit, scale } }, hotspots, leaves) {
  /** @param {Portion[]} portions @param {number} perUnit @param {(label: string) => Child} name */
  function list(portions, perUnit, name) {
    const whole = sum(portions.map(([, total]) => total));
    const rest = sum(portions.slice(MOST_ROWS).map(([, total]) => total));
    const rows = portions
      .slice(0, MOST_ROWS)
      .map(([label, total]) =>
        h(
          "li",
          {},
          h("span", { class: "label" }, name(label)),
          h("b", {}, percent(total / whole)),
          h("span", { class: "note" }, amount(total / perUnit, unit)),
          bar(total / whole),
        ),
      );
    return [h("ul", { class: "shares" }, rows), rest > 0 && footnote(`Others: ${percent(rest / whole)}.`)];
  }
  /** @param {string} area */
  const areaLink = (area) => h("a", { href: linkWith({ area, page: null }), title: area }, area);
  const isSliced = Boolean(param("platform") || param("annotation"));
  return [
    panel({ title: "By code area" }, list(totalsByArea(hotspots), 1, areaLink)),
    panel(
      { title: "By mechanism", note: "at the leaf" },
      list(weightsByLeaf(leaves, hotspots), scale, noiseName),
      isSliced && footnote("Of these hotspots on all platforms, with any annotation."),
    ),
  ];
}
