// Choosing and summing a day's hangs. Every figure of one day comes from here, so every figure obeys the filters.

import { folderFile } from "../files.js";

/** @import { Column, DayFolder, Hangs, HangsFile, Slice } from "../../types.js" */
/** @typedef {Uint32Array} Rows These are the row numbers of the chosen hangs. */

/** @type {WeakMap<HangsFile, Hangs>} */
const prepared = new WeakMap();

/** @param {DayFolder} day @returns {Promise<Hangs>} */
export async function loadHangs(day) {
  /** @type {HangsFile} */
  const file = await folderFile(day, "hangs");
  const hangs = prepared.get(file) ?? { ...file, signature: owners(file.rows, file.weight.length) };
  prepared.set(file, hangs);
  return hangs;
}

/** Given how many items each owner has in turn, give each item's owner. @param {Column} lengths @param {number} items */
function owners(lengths, items) {
  const found = new Uint32Array(items);
  for (let owner = 0, at = 0; owner < lengths.length; owner++) {
    for (const end = at + lengths[owner]; at < end; at++) found[at] = owner;
  }
  return found;
}

/** @param {Hangs} hangs @param {Slice} slice @returns {Rows} */
export function chooseHangs(hangs, { isChosen }, annotation = "") {
  const code = hangs.annotations.indexOf(annotation);
  const hasIt = hangs.annotation_sets.map((codes) => !annotation || codes.includes(code));
  const { label_set: labelSet, annotation_set: annotationSet } = hangs;
  const rows = new Uint32Array(labelSet.length);
  let count = 0;
  for (let row = 0; row < rows.length; row++) {
    if (isChosen[labelSet[row]] && hasIt[annotationSet[row]]) rows[count++] = row;
  }
  return rows.subarray(0, count);
}

/** Keep the hangs whose stacks pass a test. @param {Hangs} hangs @param {Rows} rows @param {(signature: number) => unknown} test */
export function narrow({ signature }, rows, test) {
  const kept = new Uint32Array(rows.length);
  let count = 0;
  for (let at = 0, last = -1, passes = false; at < rows.length; at++) {
    if (signature[rows[at]] !== last) passes = Boolean(test((last = signature[rows[at]])));
    if (passes) kept[count++] = rows[at];
  }
  return kept.subarray(0, count);
}

/** Sum a column by another. @param {Rows} rows @param {Column} values @param {Column} groups @param {number} size */
export function sumBy(rows, values, groups, size) {
  const sums = new Float64Array(size);
  for (let at = 0; at < rows.length; at++) sums[groups[rows[at]]] += values[rows[at]];
  return sums;
}

/**
 * Sum a column by something that each stack has, such as its hotspot.
 * @param {Hangs} hangs @param {Rows} rows @param {Column} values @param {Column} groups These are by signature. @param {number} size
 */
export function sumByStack({ signature }, rows, values, groups, size) {
  const sums = new Float64Array(size);
  for (let at = 0; at < rows.length; at++) sums[groups[signature[rows[at]]]] += values[rows[at]];
  return sums;
}

/** @param {Rows} rows @param {Column} values */
export function sumOf(rows, values) {
  let total = 0;
  for (let at = 0; at < rows.length; at++) total += values[rows[at]];
  return total;
}
