// The small marks that name a hotspot, a finding or a bug wherever it appears.

import { idText } from "../data/files.js";
import { threeSigmaMargin } from "../data/rates.js";
import { h } from "../dom.js";
import { amount } from "../format.js";
import { fromTemplate, webAddress } from "../links.js";
import { linkTo } from "../route.js";
import { outsideLink } from "./controls.js";
import { badge, functionName } from "./panel.js";

/** @import { Bug, Finding, Site } from "../types.js" */

export const FINDING_TONES = /** @type {const} */ ({
  regression: "bad",
  improvement: "good",
  moved: "plain",
  data: "warn",
});
const VERDICT_TONES = /** @type {const} */ ({
  fixed: "good",
  reduced: "good",
  moved: "warn",
  unchanged: "warn",
  worse: "bad",
  too_early: "plain",
});

/** @param {number | string} id @param {string} name @param {import("../route.js").Changes} params */
export function hotspotLink(id, name, params = {}) {
  const text = typeof id === "number" ? idText(id) : id;
  return h("a", { href: linkTo("hotspot", { id: text, ...params }) }, functionName(name));
}

/** @param {Finding} finding */
export function findingBadge({ kind, recovered }) {
  if (kind === "data") return badge("data notice", "warn");
  return recovered ? badge(`${kind}, over`) : badge(kind, FINDING_TONES[kind]);
}

/** @param {Bug} bug */
export function bugName({ id }) {
  return webAddress(id) ? id.replace(/^https?:\/\//i, "") : `bug ${id}`;
}

/** @param {Site} site @param {Bug} bug */
export function bugLink(site, bug) {
  const address = webAddress(bug.url) ?? webAddress(bug.id) ?? fromTemplate(site.index.links.bug, { id: bug.id });
  return outsideLink(address, bugName(bug));
}

/** Its verdict if it has one, and otherwise its status. @param {Bug} bug */
export function bugBadge({ verdict, status }) {
  return verdict
    ? badge(verdict.verdict.replace("_", " "), VERDICT_TONES[verdict.verdict])
    : status && badge(`status: ${status}`);
}

/** @param {Bug} bug */
export function deadTags({ dead_tags: dead }) {
  const text = `No function matches ${dead.map((tag) => `[bhr:${tag}]`).join(", ")}.`;
  return dead.length > 0 && h("span", { class: "warn", title: text }, text);
}

/** A day's total, with its margin where it is a sampling heap profiler's estimate. @param {Site} site @param {string} date @param {number} total */
export function estimate(site, date, total) {
  const { unit } = site.index;
  const margin = marginOf(site, date, total);
  return [
    amount(total, unit),
    margin !== null && h("span", { class: "note", title: "Three sigma of the sampling" }, ` ± ${amount(margin, unit)}`),
  ];
}

/** @param {Site} site @param {string} date @param {number} total */
export function marginOf(site, date, total) {
  const interval = site.known.get(date)?.sampling_interval;
  return interval && site.index.unit === "bytes" ? threeSigmaMargin(total, interval) : null;
}
