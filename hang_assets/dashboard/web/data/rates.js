// The formulas that Python has too. One table of cases, in tests/browser/test_shared_cases.py, holds the two equal.

const ROUNDING = 1e-12;

/** This follows queries/diffing/change_split.py. @param {number[]} totals These are rates, before and after. @param {number[]} counts */
export function splitChange([before, after], counts) {
  const change = after - before;
  const means = [before / counts[0], after / counts[1]].filter((_, side) => counts[side] > 0);
  const more = means.length ? ((counts[1] - counts[0]) * (means[0] + means[means.length - 1])) / 2 : 0;
  // What rounding leaves of a part that is nothing would be shown as a long row of zeros.
  /** @param {number} part */
  const settled = (part) => (Math.abs(part) > ROUNDING * (before + after) ? part : 0);
  return { before, after, change: settled(change), more: settled(more), longer: settled(change - more) };
}

/** Give the margin of a sampling heap profiler's estimate. @param {number} bytes @param {number} interval */
export function threeSigmaMargin(bytes, interval) {
  return 3 * Math.sqrt(bytes * (interval - 1));
}
