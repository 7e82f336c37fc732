// Sums over a list of hotspots: by the part of the code that they are in, and by what they were doing at the leaf.

/** @import { Breakdown } from "../types.js" */
/** @typedef {[label: string, total: number]} Portion */

const SCRIPT = /(?:^|[\s/\\])([^\s/\\]+\.(?:[cm]?[jt]sx?|jsm|py))$/;
const NAMESPACES = /^[a-z_][a-z0-9_]*(?:::[a-z_][a-z0-9_]*)?(?=::)/;
const PACKAGES = /^[a-z][a-z0-9_]*(?:[./][a-z][a-z0-9_]*){1,2}(?=[./])/;

/** A function's script, or its outer namespaces or packages, or else its lib. @param {{name: string, lib: string}} hotspot */
export function codeArea({ name, lib }) {
  return SCRIPT.exec(name)?.[1] ?? NAMESPACES.exec(name)?.[0] ?? PACKAGES.exec(name)?.[0] ?? (lib || "(none)");
}

/** @param {{area: string, total: number}[]} hotspots */
export function totalsByArea(hotspots) {
  /** @type {Map<string, number>} */
  const totals = new Map();
  for (const { area, total } of hotspots) totals.set(area, (totals.get(area) ?? 0) + total);
  return heaviestFirst([...totals]);
}

/** In stored weight, of the hotspots' whole day. @param {Breakdown} leaves @param {{row: number}[]} hotspots */
export function weightsByLeaf(leaves, hotspots) {
  const isListed = new Uint8Array((leaves.hotspot.at(-1) ?? 0) + 1);
  for (const { row } of hotspots) isListed[row] = 1;
  const weights = leaves.labels.map(() => 0);
  leaves.hotspot.forEach((row, cell) => (weights[leaves.label[cell]] += isListed[row] * leaves.weight[cell]));
  return heaviestFirst(leaves.labels.map((label, code) => [label, weights[code]]));
}

/** @param {Portion[]} portions */
function heaviestFirst(portions) {
  return portions.filter(([, total]) => total > 0).sort((a, b) => b[1] - a[1]);
}
