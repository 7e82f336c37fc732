// The flame graph of a difference. Growth is orange and marked ▲; a fall is blue, hatched and marked ▼.

import { h } from "../../dom.js";
import { rate, relativeChange, signed } from "../../format.js";
import { footnote, panel } from "../panel.js";
import { flameGraph } from "./flame.js";

/** @import { ChangeBox, Unit } from "../../types.js" */

/** A change of this share of the zoomed box has the deepest colour. */
const DEEPEST_SHARE = 0.1;
/** A box that changed by less than this share of itself is drawn as unchanged. */
const LEAST_CHANGE = 0.02;

/** @param {ChangeBox} root @param {{unit: Unit, per: string, note: string, isWhole: boolean, link?: (box: ChangeBox) => Node, zoomParam?: string}} options */
export function differencePanel(root, { unit, per, note, isWhole, link, zoomParam = "zoom" }) {
  /** @param {number} value */
  const plain = (value) => rate(value, unit, per);
  const graph = flameGraph(root, {
    label: "Flame graph of the difference",
    zoomParam,
    link,
    describe: ({ before, after }) =>
      `${plain(before)} → ${plain(after)}: ${signed(after - before, plain)}, ${relativeChange(before, after)}`,
    paint({ before, after, size }, zoomed) {
      const change = Math.abs(after - before);
      if (!(change > LEAST_CHANGE * size)) return { prefix: "", tone: "same", depth: 12 };
      // A small change in a wide box may be large in all, and is still drawn lighter than a box that doubled.
      const strength = Math.sqrt(Math.min(1, change / zoomed.size / DEEPEST_SHARE) * Math.min(1, change / size));
      const [sign, tone] = after > before ? ["▲", "grew"] : ["▼", "fell"];
      return { prefix: `${sign} ${relativeChange(before, after)} `, tone, depth: Math.round(10 + 50 * strength) };
    },
  });
  const key = h(
    "span",
    { class: "key note" },
    [
      ["grew", "▲ grew"],
      ["fell", "▼ fell"],
      ["same", "the same"],
    ].map(([tone, text]) => h("span", {}, h("i", { class: `swatch ${tone}` }), text)),
  );
  return panel(
    { title: "Flame graph of the difference", note, tools: key },
    graph,
    footnote(
      "Callers are on top. A frame's width is its mean rate on the two sides, and its colour is its change.",
      !isWhole && " Each day's lightest frames are left out, so the thinnest here are approximate.",
    ),
  );
}
