// Which findings concern what.

import { idText } from "./files.js";

/** @import { Finding, Label, Site } from "../types.js" */

/** List the thread's findings, but for those that concentrate where the filters do not look. @param {Site} site */
export function threadFindings(site, annotation = "") {
  return site.index.findings.filter(
    (finding) => finding.thread === site.thread.name && fits(finding, site.labels, annotation),
  );
}

/** @param {Finding} finding @param {Label[]} labels @param {string} annotation */
export function fits(finding, labels, annotation = "") {
  const own = finding.annotation ?? annotation;
  const isRival = own !== annotation && own.split("=")[0] === annotation.split("=")[0];
  return (
    !isRival && labels.every(([key, value]) => !Object.hasOwn(finding.labels, key) || finding.labels[key] === value)
  );
}

/** Say whether a finding names a function, or has folded it in. @param {Finding} finding @param {number} id @param {string} name */
export function concerns(finding, id, name) {
  return (
    [finding.function_id, finding.hotspot].includes(idText(id)) || [finding.moved_to, ...finding.folded].includes(name)
  );
}

/** Give a function that finds the finding which holds for a hotspot on a day. @param {Site} site @param {string} date */
export function findingsOn(site, date, annotation = "") {
  /** @type {Map<string | number, Finding>} */
  const found = new Map();
  for (const finding of threadFindings(site, annotation).toReversed()) {
    if (!holdsOn(finding, date)) continue;
    const keys = [parseInt(finding.hotspot, 16), finding.function, finding.moved_to ?? "", ...finding.folded];
    for (const key of keys) found.set(key, finding);
  }
  return (/** @type {{id: number, name: string}} */ { id, name }) => found.get(id) ?? found.get(name);
}

/** A notice about the data concerns its onset alone. @param {Finding} finding @param {string} date */
function holdsOn({ kind, onset, recovered }, date) {
  return kind === "data" ? date === onset : date >= onset && (!recovered || date < recovered);
}

/** Say whether what a fix removed has come back since. @param {Site} site @param {Finding} fix */
export function hasReturned({ index }, fix) {
  return index.findings.some(
    (other) =>
      other.kind === "regression" &&
      !other.recovered &&
      other.onset > (fix.recovered ?? fix.onset) &&
      other.thread === fix.thread &&
      (other.function === fix.function || other.hotspot === fix.hotspot),
  );
}
