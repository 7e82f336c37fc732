// One hotspot across all days.

import { shardFile } from "./files.js";

/** @import { HistoryFile, Site } from "../types.js" */
/** @typedef {{date: string, platform: string, total: number, count: number, clients: number}} Cell */

/** In order of date. A known day with no cell had no hang. @param {Site} site @param {number} id @returns {Promise<Cell[]>} */
export async function loadHistory(site, id) {
  const months = Object.entries(site.thread.months).map(async ([month, part]) => {
    /** @type {HistoryFile} */
    const file = await shardFile(part, "history", id);
    const row = file.id.indexOf(id);
    const cells = [];
    for (let at = file.offsets[row]; row >= 0 && at < file.offsets[row + 1]; at++) {
      cells.push({
        date: `${month}-${String(file.day[at]).padStart(2, "0")}`,
        platform: file.platforms[file.platform[at]],
        total: file.weight[at] / site.index.scale,
        count: file.count[at],
        clients: file.clients[at],
      });
    }
    return cells;
  });
  return (await Promise.all(months)).flat();
}
