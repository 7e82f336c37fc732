// What known bugs claim. A tag claims the functions whose names contain it, as in history/claims.py.

import { hotspotsReached, loadFunctions, taggedFunctions } from "./search.js";

/** @import { Bug, Stack, ThreadDay } from "../types.js" */

/** @param {Bug[]} bugs @param {string} name */
export function bugOfFunction(bugs, name) {
  return bugs.find(({ tags }) => tags.some((tag) => tag && name.includes(tag)));
}

/** The frame nearest the leaf decides. @param {Bug[]} bugs @param {Stack[]} stacks */
export function claimedTotals(bugs, stacks) {
  const names = new Set(stacks.flatMap(({ frames }) => frames.map(({ name }) => name)));
  const bugOf = new Map([...names].map((name) => [name, bugOfFunction(bugs, name)]));
  /** @type {Map<Bug, number>} */
  const totals = new Map();
  for (const { frames, total } of stacks) {
    const bug = frames.map(({ name }) => bugOf.get(name)).find(Boolean);
    if (bug) totals.set(bug, (totals.get(bug) ?? 0) + total);
  }
  return [...totals].sort((a, b) => b[1] - a[1]);
}

/** Gives, for a hotspot's row, one of the bugs that tag a function in its stacks. @param {ThreadDay} day @param {Bug[]} bugs */
export async function bugsOfHotspots(day, bugs) {
  const functions = await loadFunctions(day);
  const rows = taggedFunctions(
    functions,
    bugs.flatMap(({ tags }) => tags),
  );
  const bugOf = new Map(rows.map((row) => [row, bugOfFunction(bugs, functions.name[row])]));
  const reached = await hotspotsReached(day, rows);
  return (/** @type {number} */ hotspot) => bugOf.get(reached[hotspot]);
}
