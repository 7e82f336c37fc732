// A function's shares by each label, beside the shares that are usual in its thread.

import { noiseName } from "../../components/names.js";
import { bar, breakable, footnote, panel } from "../../components/panel.js";
import { h } from "../../dom.js";
import { capitalized, percent, sum } from "../../format.js";

/** @import { Subject } from "../../data/stacks/subject.js" */
/** @import { Share } from "../../types.js" */

const MOST_ROWS = 8;
const ALL = 1 - 1e-9;

/** Give a panel for each split that says something. @param {Subject} subject */
export function sharePanels({ leaves, labels, annotations, runnables }) {
  return [
    leaves.some(({ label, usual }) => label || usual < ALL) && sharesPanel("At the leaf", leaves, { name: noiseName }),
    ...labels.map(
      ({ key, shares }) => shares.some(({ usual }) => usual < ALL) && sharesPanel(capitalized(key), shares),
    ),
    annotations.length > 0 && sharesPanel("Annotations", annotations, { overlap: true }),
    runnables.some(({ label }) => label) && sharesPanel("Runnables", runnables),
  ];
}

/**
 * @param {string} title @param {Share[]} shares
 * @param {{name?: (label: string) => string, overlap?: boolean}} options With `overlap`, the shares have no whole.
 */
function sharesPanel(title, shares, { name = (label) => label || "(none)", overlap = false } = {}) {
  const shown = shares.slice(0, MOST_ROWS);
  const rows = shown.map(({ label, share, usual }) =>
    h(
      "li",
      {},
      h("span", { class: "label" }, breakable(name(label))),
      h("b", {}, percent(share)),
      h("span", { class: "note" }, `vs ${percent(usual)}`),
      bar(share, usual),
    ),
  );
  const rest = overlap
    ? `And ${shares.length - MOST_ROWS} more.`
    : `Others: ${percent(1 - sum(shown.map(({ share }) => share)))}.`;
  return panel(
    { title, note: "vs usual share" },
    h("ul", { class: "shares" }, rows),
    shares.length > MOST_ROWS && footnote(rest),
  );
}
