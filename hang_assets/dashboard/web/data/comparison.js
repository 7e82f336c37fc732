// What changed between two sides, as `hang-assets diff --thread` gives it.

import { sum } from "../format.js";
import { folderFile, PageError } from "./files.js";
import { fits } from "./findings.js";
import { splitChange } from "./rates.js";
import { differenceRoot } from "./stacks/outlines.js";

/** @import { DayFolder, NamesFile, OutlineFile, Site, Slice, SumsFile } from "../types.js" */
/** @import { Side } from "./sides.js" */
/** @typedef {ReturnType<typeof splitChange> & {id: number, date: string, day: DayFolder, row: number}} HotspotChange */
/** @typedef {{side: number, date: string, day: DayFolder, isChosen: boolean[], exposure: number}} SideDay */

const PLAIN_DAYS = 7;

/** List the days on which the thread has stacks, each with its whole side's exposure. @param {Site} site @param {Slice[][]} sides @param {number[]} exposures @returns {SideDay[]} */
export function sideDays(site, sides, exposures) {
  return sides.flatMap((slices, side) =>
    slices.flatMap(({ date, isChosen }) => {
      const day = site.thread.days[date];
      return day ? [{ side, date, day, isChosen, exposure: exposures[side] }] : [];
    }),
  );
}

/** Add up each side's exposure, where the sides are whole days. @param {Site} site @param {Slice[][]} sides */
export function plainExposures(site, sides) {
  const perUnit = usualExposurePerUnit(site, sides);
  return sides.map((slices, side) => {
    const exposure = sum(slices.map((slice) => slice.exposure)) / perUnit;
    if (exposure > 0) return exposure;
    throw new PageError(`Nothing was recorded ${side ? "after" : "before"} to measure rates against.`);
  });
}

/** Scaled by this, the first days' rates read as plain ones, as `History.exposures` has them. @param {Site} site @param {Slice[][]} sides */
function usualExposurePerUnit(site, sides) {
  const dates = [...new Set(sides.flat().map(({ date }) => date))].sort().slice(0, PLAIN_DAYS);
  const amounts = dates.map((date) => site.known.get(date)?.basis.exposure_per_unit ?? 1).sort((a, b) => a - b);
  return (amounts[(amounts.length - 1) >> 1] + amounts[amounts.length >> 1]) / 2;
}

/** A day whose functions are unknown would read as a fix, so it is left out. @param {Slice[][]} sides */
export function knownDays(sides) {
  return sides.map((slices) => {
    const known = slices.filter(({ unknown }) => !unknown);
    if (!known.length)
      throw new PageError(`${slices[0].date}: ${slices[0].unknown} Choose other days or another platform.`);
    return known;
  });
}

/** @param {Site} site @param {SideDay[]} days @returns {Promise<HotspotChange[]>} */
export async function hotspotChanges(site, days) {
  /** @type {SumsFile[]} */
  const files = await Promise.all(days.map(({ day }) => folderFile(day, "sums")));
  /** @type {Map<number, {weights: number[], counts: number[], at: number, row: number}>} */
  const found = new Map();
  files.forEach((file, at) => {
    const { side, isChosen, exposure } = days[at];
    file.hotspot.forEach((row, cell) => {
      if (!isChosen[file.label_set[cell]]) return;
      let sums = found.get(file.id[row]);
      if (!sums) found.set(file.id[row], (sums = { weights: [0, 0], counts: [0, 0], at, row }));
      sums.weights[side] += file.weight[cell] / exposure / site.index.scale;
      sums.counts[side] += file.count[cell] / exposure;
      sums.at = at;
      sums.row = row;
    });
  });
  return [...found].map(([id, { weights, counts, at, row }]) =>
    Object.assign(splitChange(weights, counts), { id, row, date: days[at].date, day: days[at].day }),
  );
}

/** @param {Site} site @param {SideDay[]} days */
export async function loadDifference(site, days) {
  /** @type {OutlineFile[]} */
  const files = await Promise.all(days.map(({ day }) => folderFile(day, "outline")));
  const outlines = days.map(({ side, isChosen, exposure }, at) => ({
    ...{ side, isChosen },
    file: files[at],
    divisor: exposure * site.index.scale,
  }));
  return { root: differenceRoot(site.thread.name, outlines), isWhole: files.every((file) => file.is_whole) };
}

/** Give the names by id. Only the days that these hotspots need are loaded. @param {HotspotChange[]} changes */
export async function loadNames(changes) {
  const days = [...new Set(changes.map(({ day }) => day))];
  /** @type {NamesFile[]} */
  const files = await Promise.all(days.map((day) => folderFile(day, "names")));
  return new Map(changes.map(({ id, day, row }) => [id, files[days.indexOf(day)].name[row]]));
}

/** Repeat the notices that concern the thread, labels and days of the sides. @param {Site} site @param {Side[]} wanted @param {Slice[][]} sides */
export function warningsOf(site, wanted, sides) {
  const labels = wanted.map(({ label }) => (label ? [...site.labels, label] : site.labels));
  const warnings = site.index.findings
    .filter(({ warning, thread }) => warning && ["", site.thread.name].includes(thread))
    .filter((notice) =>
      sides.some(
        (slices, side) =>
          fits(notice, labels[side]) &&
          slices.some(({ date }) => date >= notice.onset && (!notice.recovered || date < notice.recovered)),
      ),
    )
    .map(({ warning }) => String(warning));
  warnings.push(
    ...new Set(sides.flat().flatMap(({ date, unknown }) => (unknown ? `${date} is left out. ${unknown}` : []))),
  );
  const shared = sides[0].filter(({ date, isChosen }) =>
    sides[1].some((other) => other.date === date && other.isChosen.some((is, set) => is && isChosen[set])),
  );
  const overlap = `A and B share ${shared.length} of their build dates, which makes each change look smaller.`;
  return shared.length ? [overlap, ...warnings] : warnings;
}
