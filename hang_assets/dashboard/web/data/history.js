// One function across all days.

import { shardBlocks } from "./files.js";
import { clientsIn } from "./slices.js";

/** @import { HistoryBlock, Scope, Site, Sums } from "../types.js" */
/** @import { Slicer } from "./slices.js" */
/** @typedef {Map<string, Record<Scope, Sums>>} History A known day that it lacks did not have the function. */

/** Load a function's sums under the URL's labels, in order of date. @param {Site} site @param {Slicer} slicer @param {number} id */
export async function loadHistory(site, slicer, id) {
  /** @type {HistoryBlock[][]} */
  const months = await Promise.all(Object.values(site.thread.months).map((month) => shardBlocks(month, id)));
  /** @type {History} */
  const history = new Map();
  let wasEverSeen = false;
  for (const day of months.flat()) {
    /** @type {number[]} */
    const rows = [];
    for (let row = day.id.indexOf(id); day.id[row] === id; row++) rows.push(row);
    if (!rows.length) continue;
    wasEverSeen = true;
    const { isChosen } = slicer(day.date);
    const chosen = rows.filter((row) => isChosen[day.label_set[row]]);
    if (!chosen.length) continue;
    /** @param {ArrayLike<number>} column */
    const total = (column) => chosen.reduce((sum, row) => sum + column[row], 0);
    /** @param {boolean} wanted */
    const clients = (wanted) =>
      rows.filter((row) => isChosen[day.label_set[row]] === wanted).map((row) => day.clients[row]);
    const [count, ownCount] = [total(day.count), total(day.own_count)];
    const ownClients = clientsIn(clients(true), clients(false), day.all_clients[rows[0]]);
    history.set(day.date, {
      function: { total: total(day.weight) / site.index.scale, count, clients: count === ownCount ? ownClients : null },
      hotspot: { total: total(day.own_weight) / site.index.scale, count: ownCount, clients: ownClients },
    });
  }
  return { history, wasEverSeen };
}
