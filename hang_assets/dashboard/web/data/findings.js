// Which findings concern what.

/** @import { Finding, Site } from "../types.js" */

/** @param {Site} site */
export function threadFindings(site) {
  return site.index.findings.filter((finding) => finding.thread === site.thread.name);
}

/** Whether a finding names the hotspot, or has folded it in. @param {Finding} finding @param {string} id @param {string} name */
export function concerns(finding, id, name) {
  return (
    finding.hotspot === id || finding.function === name || finding.moved_to === name || finding.folded.includes(name)
  );
}

/** Gives the finding that holds for a hotspot's name on a day. @param {Site} site @param {string} date */
export function findingsOn(site, date) {
  /** @type {Map<string, Finding>} */
  const byName = new Map();
  /** @type {Map<number, Finding>} */
  const byId = new Map();
  for (const finding of threadFindings(site).toReversed()) {
    if (!holdsOn(finding, date)) continue;
    byId.set(parseInt(finding.hotspot, 16), finding);
    for (const name of [finding.function, finding.moved_to ?? "", ...finding.folded]) byName.set(name, finding);
  }
  return (/** @type {{id: number, name: string}} */ { id, name }) => byId.get(id) ?? byName.get(name);
}

/** A notice about the data concerns its onset alone. @param {Finding} finding @param {string} date */
function holdsOn({ kind, onset, recovered }, date) {
  return kind === "data" ? date === onset : date >= onset && (!recovered || date < recovered);
}
