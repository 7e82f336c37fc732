// Which functions the known bugs' tags match.

/** @import { Bug } from "../types.js" */

/** This follows `tagged` in history/known_bugs.py. @param {string} name @param {string} tag */
export function isTagged(name, tag) {
  return tag !== "" && name.includes(tag);
}

/** @param {Bug[]} bugs @param {string} name */
export function bugOfFunction(bugs, name) {
  return bugs.find(({ tags }) => tags.some((tag) => isTagged(name, tag)));
}
