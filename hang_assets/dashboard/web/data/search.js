// Finding a day's hotspots by any function in their stacks.

import { partFile } from "./files.js";

/** @import { FunctionsFile, Part, ReachFile, ThreadDay } from "../types.js" */

export const NONE = -1;

/** @type {WeakMap<FunctionsFile, string[]>} */
const lowered = new WeakMap();

/** @param {Part} part @returns {Promise<FunctionsFile>} */
export function loadFunctions(part) {
  return partFile(part, "functions");
}

/** Load what every search needs, ahead of the first. @param {Part} part */
export async function prepareSearch(part) {
  const functions = await loadFunctions(part);
  const names = lowered.get(functions) ?? functions.name.map((name) => name.toLowerCase());
  lowered.set(functions, names);
  return { functions, names };
}

/** The first letter typed matches nearly every function, and so needs all of these. @param {Part} part */
export async function loadReach(part) {
  return Promise.all((await loadFunctions(part)).reach_firsts.map((_, shard) => partFile(part, `reach-${shard}`)));
}

/**
 * Gives, for a hotspot's row, a function in its stacks whose name or lib holds the text, in any letter case.
 * @param {ThreadDay} day @param {string} text In lower case. @returns {Promise<(hotspot: number) => string | undefined>}
 */
export async function searchStacks(day, text) {
  const { functions, names } = await prepareSearch(day);
  const libs = functions.libs.map((lib) => lib.toLowerCase().includes(text));
  const reached = await hotspotsReached(
    day,
    rowsWhere(names, (name, row) => libs[functions.lib[row]] || name.includes(text)),
  );
  return (hotspot) => (reached[hotspot] === NONE ? undefined : functions.name[reached[hotspot]]);
}

/** The functions that a bug's tags claim: those whose name holds one, case and all. @param {FunctionsFile} functions @param {string[]} tags */
export function taggedFunctions(functions, tags) {
  const pattern = new RegExp(
    tags
      .filter(Boolean)
      .map((tag) => tag.replace(/\W/g, "\\$&"))
      .join("|") || "(?!)",
  );
  return rowsWhere(functions.name, (name) => pattern.test(name));
}

/**
 * For each hotspot's row, one of these functions that its stacks hold, or NONE.
 * @param {ThreadDay} day @param {number[]} rows Of functions, in order.
 */
export async function hotspotsReached(day, rows) {
  const firsts = (await loadFunctions(day)).reach_firsts;
  const reached = new Int32Array(day.hotspots).fill(NONE);
  let taken = 0;
  const shards = firsts.map(async (first, shard) => {
    const [start, end] = [taken, firsts[shard + 1] ?? Infinity];
    while (taken < rows.length && rows[taken] < end) taken++;
    const own = rows.slice(start, taken);
    if (!own.length) return;
    /** @type {ReachFile} */
    const { offsets, steps } = await partFile(day, `reach-${shard}`);
    for (const row of own) {
      for (let at = offsets[row - first], hotspot = 0; at < offsets[row - first + 1]; at++) {
        hotspot += steps[at];
        if (reached[hotspot] < row) reached[hotspot] = row;
      }
    }
  });
  await Promise.all(shards);
  return reached;
}

/** @param {string[]} names @param {(name: string, row: number) => boolean} test */
function rowsWhere(names, test) {
  const rows = [];
  for (let row = 0; row < names.length; row++) if (test(names[row], row)) rows.push(row);
  return rows;
}
