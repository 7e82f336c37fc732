// One hotspot on one day.

import { sum } from "../format.js";
import { shardFile } from "./files.js";
import { loadFunctions } from "./search.js";

/** @import { Breakdown, Detail, DetailFile, Frame, FunctionsFile, Share, Stack, ThreadDay } from "../types.js" */

/** Of one hotspot. Its totals and shares still count the rest. */
const MOST_STACKS = 3000;

/**
 * Null where the hotspot did not hang on that day.
 * @param {ThreadDay} day @param {number} id @param {number} scale Stored weight in one unit.
 * @returns {Promise<Detail | null>}
 */
export async function loadDetail(day, id, scale) {
  /** @type {DetailFile} */
  const file = await shardFile(day, "detail", id);
  const row = file.id.indexOf(id);
  if (row < 0) return null;
  const weight = file.weight[row];

  /** @param {Breakdown} breakdown @returns {Share[]} */
  const shares = (breakdown) =>
    rowsOf(breakdown.hotspot, row)
      .map((at) => ({
        label: breakdown.labels[breakdown.label[at]],
        share: breakdown.weight[at] / (weight || 1),
        usual: breakdown.usual[breakdown.label[at]] / (day.weight || 1),
      }))
      .sort((a, b) => b.share - a.share);

  return {
    id,
    name: file.name[row],
    lib: file.lib[row],
    total: weight / scale,
    share: weight / (day.weight || 1),
    count: file.count[row],
    clients: file.clients[row],
    topSenderShare: file.top_sender_weight[row] / (weight || 1),
    signatures: file.signatures[row],
    durations: file.histogram
      ? { histogram: file.histogram[row], median: file.p50[row] / scale, p95: file.p95[row] / scale }
      : null,
    platforms: shares(file.platforms),
    annotations: shares(file.annotations),
    runnables: shares(file.runnables),
    leaves: shares(file.leaves),
    loadStacks: async () => stacksOf(file, row, await loadFunctions(day), scale),
  };
}

/** @param {number[]} hotspots @param {number} row */
function rowsOf(hotspots, row) {
  const rows = [];
  for (let at = hotspots.indexOf(row); hotspots[at] === row; at++) rows.push(at);
  return rows;
}

/**
 * The file tells each stack as an edit of the one before it, so all are replayed, and the heaviest are spelled out.
 * @param {DetailFile} file @param {number} row @param {FunctionsFile} functions @param {number} scale @returns {Stack[]}
 */
function stacksOf(file, row, functions, scale) {
  const { shared, added, weight } = file.stacks;
  const first = sum(file.signatures.slice(0, row));
  const own = Array.from({ length: file.signatures[row] }, (_, step) => first + step);
  const kept = new Set(own.toSorted((a, b) => weight[b] - weight[a]).slice(0, MOST_STACKS));
  /** @type {Frame[]} */
  const path = [];
  const stacks = [];
  let position = sum(added.slice(0, first));
  for (const at of own) {
    path.length = shared[at];
    for (const code of file.frames.slice(position, (position += added[at]))) path.push(frameOf(functions, code));
    if (!kept.has(at)) continue;
    const frames = path.toReversed();
    const hotspotAt = Math.max(
      0,
      frames.findIndex((frame) => !frame.noise),
    );
    stacks.push({ frames, hotspotAt, total: weight[at] / scale });
  }
  return stacks.sort((a, b) => b.total - a.total);
}

/** @param {FunctionsFile} functions @param {number} code @returns {Frame} */
function frameOf({ name, lib, libs, noise, noise_classes: classes }, code) {
  const row = code >> 1;
  return { name: name[row], lib: libs[lib[row]], noise: classes[noise[row]] ?? null, inline: code % 2 === 1 };
}

/** As text, innermost frame first. @param {Stack} stack @param {number} most */
export function stackText({ frames }, most = Infinity) {
  const lines = frames.slice(0, most).map(({ name, lib }) => (lib ? `${name}  [${lib}]` : name));
  return [...lines, ...(frames.length > most ? [`… and ${frames.length - most} more callers`] : [])].join("\n");
}
