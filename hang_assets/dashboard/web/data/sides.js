// Which recordings each side of a comparison stands for. This follows queries/diffing/sides.py, and a test holds them equal.

import { addDays, parseDate } from "../dates.js";
import { sum } from "../format.js";
import { PageError } from "./files.js";
import { labelTexts, spelledLabel } from "./site.js";

/** @import { Label, Site, Slice } from "../types.js" */
/** @import { Slicer } from "./slices.js" */
/** @typedef {[first: string, last: string]} Range */
/** @typedef {{range: Range, label?: undefined} | {label: Label, range?: undefined}} Side */

const WEEK = 7;
const MOST_DAYS = 62;
const DAYS_OF_A_LABEL = 28;
const ENOUGH_OVERLAP = 0.5;

/** Read a date, `FIRST..LAST`, or `key=value`. @param {Site} site @param {string} text @returns {Side} */
export function parseSide(site, text) {
  const label = /^([^=]+)=(.*)$/s.exec(text);
  if (label) return { label: spelledLabel(site.index, label[1].trim(), label[2].trim()) };
  const [first, last = first, ...more] = text.split(/\.{2,3}|:/).map(parseDate);
  if (!first || !last || more.length) throw new PageError(`“${text}” is not a date, a range of dates or key=value.`);
  return { range: [first, last] };
}

/** @param {Side} side */
export function sideText({ range, label }) {
  if (label) return label.join("=");
  return range[0] === range[1] ? range[0] : range.join("..");
}

/** Give the week before a date, and the week from it on. @param {string} date @returns {Side[]} */
export function sidesAround(date) {
  return [{ range: [addDays(date, -WEEK), addDays(date, -1)] }, { range: [date, addDays(date, WEEK - 1)] }];
}

/** Give each side's days. A label stands for the newest days that have it. @param {Site} site @param {Slicer} slicer @param {Side[]} sides */
export function sliceSides(site, slicer, sides) {
  let slices = sides.map((side) => slicesOf(site, slicer, side));
  if (sides.every(({ label }) => label)) slices = onSharedDays(slices);
  slices = slices.map((own, at) => (sides[at].label ? own.slice(-DAYS_OF_A_LABEL) : own));
  if (slices.some((own) => own.length > MOST_DAYS)) {
    throw new PageError(`Here a side has at most ${MOST_DAYS} days. For more, use hang-assets diff.`);
  }
  const [first, ...others] = slices.flat();
  const odd = others.find(({ era }) => era !== first.era);
  if (odd) {
    const cause = "were built with different rules, or from different kinds of source";
    throw new PageError(`${first.date} and ${odd.date} ${cause}, so their rates cannot be compared.`);
  }
  return slices;
}

/** @param {Site} site @param {Slicer} slicer @param {Side} side */
function slicesOf(site, slicer, { range, label }) {
  const labels = label ? [...site.labels, label] : site.labels;
  const dates = [...site.known.keys()];
  const [first, last] = range ?? [dates[0], site.newest];
  if (last < first) throw new PageError(`${first} to ${last} ends before it starts.`);
  const slices = dates.filter((date) => date >= first && date <= last).map((date) => slicer(date, labels));
  if (slices.some(({ missing }) => !missing)) return slices.filter(({ missing }) => !missing);
  const wanted = first === last ? `${first} has not` : `No day from ${first} to ${last} has`;
  const among = labels.length ? ` with ${labelTexts(labels).join(" and ")}` : "";
  throw new PageError(`${wanted} been built${among}. The days run from ${dates[0]} to ${site.newest}.`);
}

/** A canary and its baseline are compared on the days that they share, unless those are only a hand-over. @param {Slice[][]} sides */
function onSharedDays(sides) {
  const shared = sides.map((own, at) => own.filter(({ date }) => sides[1 - at].some((other) => other.date === date)));
  /** @param {Slice[][]} both */
  const smaller = (both) => Math.min(...both.map((own) => sum(own.map(recordingsIn))));
  return shared[0].length && smaller(shared) >= ENOUGH_OVERLAP * smaller(sides) ? shared : sides;
}

/** @param {Slice} slice */
export function recordingsIn({ sets, isChosen }) {
  return sum(sets.map(({ recordings }, row) => (isChosen[row] ? recordings : 0)));
}
