// One hotspot on one day.

import { shardFile } from "./files.js";
import { loadFunctions } from "./search.js";

/** @import { Breakdown, Detail, DetailFile, Frame, FunctionsFile, Share, Stack, ThreadDay } from "../types.js" */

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

/** @param {DetailFile} file @param {number} row @param {FunctionsFile} functions @param {number} scale @returns {Stack[]} */
function stacksOf({ stacks }, row, functions, scale) {
  /** @type {Frame[]} */
  const frameOfNode = [];
  return rowsOf(stacks.hotspot, row)
    .map((at) => {
      const frames = [];
      for (let node = stacks.node[at]; node >= 0; node = stacks.prefix[node]) {
        const found = stacks.frame[node] >> 1;
        frameOfNode[node] ??= {
          name: functions.name[found],
          lib: functions.libs[functions.lib[found]],
          noise: functions.noise_classes[functions.noise[found]] ?? null,
          inline: stacks.frame[node] % 2 === 1,
        };
        frames.push(frameOfNode[node]);
      }
      const hotspotAt = Math.max(
        0,
        frames.findIndex((frame) => !frame.noise),
      );
      return { frames, hotspotAt, total: stacks.weight[at] / scale, count: stacks.count[at] };
    })
    .sort((a, b) => b.total - a.total);
}

/** As text, innermost frame first. @param {Stack} stack @param {number} most */
export function stackText({ frames }, most = Infinity) {
  const lines = frames.slice(0, most).map(({ name, lib }) => (lib ? `${name}  [${lib}]` : name));
  return [...lines, ...(frames.length > most ? [`… and ${frames.length - most} more callers`] : [])].join("\n");
}
