// A hotspot's shares by some label, each beside the share that is usual in its thread.

import { h } from "../dom.js";
import { percent, sum } from "../format.js";
import { bar, empty, footnote, panel } from "./panel.js";

/** @import { Share } from "../types.js" */

const MOST_ROWS = 8;

/** @type {Record<string, string>} */
const NOISE_NAMES = {
  "": "own code",
  ipc: "IPC",
  system: "system call",
  unknown: "no symbol",
};

/** What to call one of the rules' noise classes. @param {string} noise */
export function noiseName(noise) {
  return Object.hasOwn(NOISE_NAMES, noise) ? NOISE_NAMES[noise] : noise.replaceAll("_", " ");
}

/**
 * @param {string} title @param {Share[]} shares
 * @param {{name?: (label: string) => string, overlap?: boolean}} options With `overlap`, the shares have no whole.
 */
export function sharesPanel(title, shares, { name = (label) => label || "(none)", overlap = false } = {}) {
  const shown = shares.slice(0, MOST_ROWS);
  const rest = 1 - sum(shown.map(({ share }) => share));
  const rows = shown.map(({ label, share, usual }) =>
    h(
      "li",
      {},
      h("span", { class: "label", title: name(label) }, name(label)),
      h("b", {}, percent(share)),
      h("span", { class: "note" }, `vs ${percent(usual)}`),
      bar(share, usual),
    ),
  );
  return panel(
    { title, note: "vs usual share" },
    shown.length ? h("ul", { class: "shares" }, rows) : empty("None on this day."),
    overlap
      ? shares.length > MOST_ROWS && footnote(`And ${shares.length - MOST_ROWS} more.`)
      : rest > 1e-9 && footnote(`Others: ${percent(rest)}.`),
  );
}
