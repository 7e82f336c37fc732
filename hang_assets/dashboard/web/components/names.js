// The small marks that name a hotspot, a finding or a bug wherever it appears.

import { idText } from "../data/files.js";
import { threeSigmaMargin } from "../data/rates.js";
import { h } from "../dom.js";
import { amount } from "../format.js";
import { fromTemplate, webAddress } from "../links.js";
import { linkTo } from "../route.js";
import { outsideLink } from "./controls.js";
import { badge, functionName } from "./panel.js";

/** @import { Changes } from "../route.js" */
/** @import { Bug, Finding, Site, Verdict } from "../types.js" */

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

/** Link to a function's page, on its own stacks. @param {number | string} id @param {string} name @param {Changes} params */
export function hotspotLink(id, name, params = {}) {
  return functionLink(id, name, params, "hotspot");
}

/** Link to a function's page, with all that it calls. @param {number | string} id @param {string} name @param {Changes} params */
export function functionLink(id, name, params = {}, view = "function") {
  const text = typeof id === "number" ? idText(id) : id;
  return h("a", { href: linkTo(view, { id: text, ...params }) }, functionName(name));
}

/** @type {Record<string, string>} */
const NOISE_NAMES = {
  "": "own code",
  ipc: "IPC",
  system: "system call",
  unknown: "no symbol",
};

/** Say what to call one of the rules' noise classes. @param {string} noise */
export function noiseName(noise) {
  return Object.hasOwn(NOISE_NAMES, noise) ? NOISE_NAMES[noise] : noise.replaceAll("_", " ");
}

/** @param {Finding} finding @param {string} [beside] This hotspot may be only a part of it. */
export function findingBadge({ kind, recovered, triage, function: own }, beside = own) {
  if (kind === "data") return badge("data notice", "warn");
  if (beside !== own && kind !== "moved") return badge(`part of ${kind === "regression" ? "a" : "an"} ${kind}`);
  if (triage && !triage.outgrown && !recovered)
    return badge(`${kind}, ${triage.state === "bug" ? "filed" : triage.state}`);
  return recovered ? badge(`${kind}, over`) : badge(kind, FINDING_TONES[kind]);
}

/** @param {{id: string}} bug */
export function bugName({ id }) {
  return webAddress(id) ? id.replace(/^https?:\/\//i, "") : `bug ${id}`;
}

/** @param {Site} site @param {Bug} bug */
export function bugLink(site, bug) {
  const address = webAddress(bug.url) ?? webAddress(bug.id) ?? fromTemplate(site.index.links.bug, { id: bug.id });
  return outsideLink(address, bugName(bug));
}

/** @param {Verdict} verdict */
export function verdictBadge({ verdict }) {
  return badge(verdict.replace("_", " "), VERDICT_TONES[verdict]);
}

/** Give what is known to have become of a bug, or else its status. @param {Bug} bug */
export function bugBadge({ verdict, status, error, returned }) {
  if (error) return badge("no match", "warn");
  if (returned) return badge("returned", "bad");
  return verdict ? verdictBadge(verdict) : status && badge(`status: ${status}`);
}

/** @param {Bug} bug */
export function tagFault({ dead_tags: dead, error }) {
  const text = error || (dead.length > 0 && `No function matches ${dead.map((tag) => `[bhr:${tag}]`).join(", ")}.`);
  return text && h("span", { class: "warn" }, text);
}

/** Give a day's total, with its margin where it is a sampling heap profiler's estimate. @param {Site} site @param {string} date @param {number} total */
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
