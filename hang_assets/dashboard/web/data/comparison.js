// What changed between two ranges of days, as `hang-assets diff --thread` gives it.

import { addDays, isDate } from "../dates.js";
import { sum } from "../format.js";
import { partFile, Problem } from "./files.js";
import { denominators, isComparable, splitChange } from "./rates.js";

/** @import { NamesFile, Site, SumsFile, ThreadDay } from "../types.js" */
/** @typedef {[first: string, last: string]} Range */
/** @typedef {ReturnType<typeof splitChange> & {id: number, date: string, day: ThreadDay, row: number}} Change */

const MOST_DAYS = 62;
const WEEK = 7;

/** `2026-04-01` or `2026-04-01..2026-04-07`. @param {string} text @returns {Range} */
export function parseRange(text) {
  const [first, last = first] = text.split("..");
  if (!isDate(first) || !isDate(last)) throw new Problem(`“${text}” is not a date or a range of dates.`);
  return [first, last];
}

/** @param {Range} range */
export function rangeText([first, last]) {
  return first === last ? first : `${first}..${last}`;
}

/** The days before a date, and as many from it on. @param {string} date @param {number} days @returns {[Range, Range]} */
export function rangesAround(date, days = WEEK) {
  return [
    [addDays(date, -days), addDays(date, -1)],
    [date, addDays(date, days - 1)],
  ];
}

/** @param {Site} site @param {Range[]} ranges Before and after. */
export async function compare(site, ranges) {
  const sides = ranges.map((range) => daysIn(site, range));
  const days = sides.flat();
  const odd = days.find((day) => !isComparable(day, days[0]));
  if (odd) {
    const cause = odd.kind === days[0].kind ? "with different rules" : "from different kinds of source";
    throw new Problem(`${days[0].date} and ${odd.date} were built ${cause}, so their rates cannot be compared.`);
  }
  const { per, of } = denominators(days);
  const amounts = sides.map((side) => sum(side.map(of)));

  const parts = sides.flatMap((own, side) =>
    own.flatMap(({ date }) => [site.thread.days[date] ?? []].flat().map((day) => ({ side, date, day }))),
  );
  /** @type {SumsFile[]} */
  const files = await Promise.all(parts.map(({ day }) => partFile(day, "sums")));
  /** @type {Map<number, {weights: number[], counts: number[], part: number, row: number}>} */
  const found = new Map();
  files.forEach((file, part) => {
    file.id.forEach((id, row) => {
      const sums = found.get(id) ?? { weights: [0, 0], counts: [0, 0], part, row };
      sums.weights[parts[part].side] += file.weight[row];
      sums.counts[parts[part].side] += file.count[row];
      sums.part = part;
      sums.row = row;
      found.set(id, sums);
    });
  });
  /** @type {Change[]} */
  const changes = [...found].map(([id, { weights, counts, part, row }]) => ({
    ...splitChange(
      weights.map((weight, side) => weight / amounts[side] / site.index.scale),
      counts.map((count, side) => count / amounts[side]),
    ),
    id,
    date: parts[part].date,
    day: parts[part].day,
    row,
  }));
  return { per, sides, changes };
}

/** By id. Only the days that these hotspots need are loaded. @param {Change[]} changes */
export async function loadNames(changes) {
  const days = [...new Set(changes.map(({ day }) => day))];
  /** @type {NamesFile[]} */
  const files = await Promise.all(days.map((day) => partFile(day, "names")));
  return new Map(changes.map(({ id, day, row }) => [id, files[days.indexOf(day)].name[row]]));
}

/** @param {Site} site @param {Range} range */
function daysIn(site, [first, last]) {
  if (last < first) throw new Problem(`${first} to ${last} ends before it starts.`);
  const days = [...site.known.values()].map((day) => day.basis).filter(({ date }) => date >= first && date <= last);
  if (!days.length) {
    const wanted = first === last ? `${first} has not` : `No day from ${first} to ${last} has`;
    throw new Problem(`${wanted} been built. The days run from ${[...site.known.keys()][0]} to ${site.newest}.`);
  }
  if (days.length > MOST_DAYS)
    throw new Problem(`Here a side has at most ${MOST_DAYS} days. For more, use hang-assets diff.`);
  return days;
}
