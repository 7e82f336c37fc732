// Finding a day's hotspots by any function in their stacks.

import { partFile } from "./files.js";

/** @import { FunctionsFile, Part, ReachFile } from "../types.js" */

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

/**
 * For each hotspot's row, a function in its stacks whose name or lib holds the text, in any letter case.
 * @param {Part} part @param {string} text In lower case.
 */
export async function searchStacks(part, text) {
  const { functions, names } = await prepareSearch(part);
  const libs = functions.libs.map((lib) => lib.toLowerCase().includes(text));
  const reached = await hotspotsReached(
    part,
    rowsWhere(names, (name, row) => libs[functions.lib[row]] || name.includes(text)),
  );
  return new Map([...reached].map(([hotspot, row]) => [hotspot, functions.name[row]]));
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
 * For each hotspot's row, one of these functions that its stacks hold.
 * @param {Part} part @param {number[]} rows Of functions, in order.
 */
export async function hotspotsReached(part, rows) {
  const firsts = (await loadFunctions(part)).reach_firsts;
  /** @type {Map<number, number>} */
  const reached = new Map();
  /** @type {boolean[]} */
  const seen = [];
  const shards = firsts.map(async (first, shard) => {
    const own = rows.filter((row) => row >= first && row < (firsts[shard + 1] ?? Infinity));
    /** @type {ReachFile} */
    const reach = own.length ? await partFile(part, `reach-${shard}`) : { offsets: [], steps: [] };
    return { first, own, ...reach };
  });
  for (const { first, own, offsets, steps } of await Promise.all(shards)) {
    for (const row of own) {
      for (let at = offsets[row - first], hotspot = 0; at < offsets[row - first + 1]; at++) {
        hotspot += steps[at];
        if (!seen[hotspot]) reached.set(hotspot, row);
        seen[hotspot] = true;
      }
    }
  }
  return reached;
}

/** @param {string[]} names @param {(name: string, row: number) => boolean} test */
function rowsWhere(names, test) {
  const rows = [];
  for (let row = 0; row < names.length; row++) if (test(names[row], row)) rows.push(row);
  return rows;
}
