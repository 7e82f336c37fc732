// What sums are divided by. This follows history/denominators.py and history/diff.py, and a test holds them equal.

import { datesBetween } from "../dates.js";

/** @import { Basis, Per, Site } from "../types.js" */

const ROUNDING = 1e-12;

/** @param {Basis} a @param {Basis} b */
export function isComparable(a, b) {
  return a.kind === b.kind && a.rules === b.rules;
}

/**
 * For comparable days. With a platform, pings are that platform's own.
 * @param {Basis[]} days @returns {{per: Per, of: (day: Basis) => number}}
 */
export function denominators(days, platform = "") {
  if (days.every((day) => day.usage_hours)) return { per: "usage hour", of: (day) => day.usage_hours ?? 0 };
  if (days[0].kind === "daily_files") return { per: "day", of: () => 1 };
  if (days[0].kind === "profiles") return { per: "profile", of: (day) => day.pings };
  return { per: "ping", of: (day) => (platform ? (day.platform_pings[platform] ?? 0) : day.pings) };
}

/** The known days that can be compared with this one, itself among them. @param {Site} site @param {string} date */
export function comparableDays(site, date) {
  const own = site.known.get(date)?.basis;
  return [...site.known.values()].map((day) => day.basis).filter((basis) => own && isComparable(basis, own));
}

/**
 * Turns a day's sum into a rate: null on a day that cannot be compared with `date`, or had no pings.
 * @param {Site} site @param {string} date A known day.
 */
export function rateScale(site, date, platform = "") {
  const days = comparableDays(site, date);
  const { per, of } = denominators(days, platform);
  const amounts = new Map(days.map((day) => [day.date, of(day)]));
  /** @param {string} day @param {number} value */
  const rateOn = (day, value) => (amounts.get(day) ? value / Number(amounts.get(day)) : null);
  return { per, rateOn };
}

/** One of the index's trends, as a rate for every calendar day. @param {Site} site @param {number[]} weights */
export function trendRates(site, weights, platform = "") {
  const known = site.index.trend_dates;
  const { rateOn } = rateScale(site, site.newest, platform);
  const dates = datesBetween(known[0], site.newest);
  return { dates, rates: dates.map((date) => rateOn(date, weights[known.indexOf(date)] ?? 0)) };
}

/** @param {number[]} totals Rates, before and after. @param {number[]} counts Likewise. */
export function splitChange([before, after], counts) {
  const change = after - before;
  const means = [before / counts[0], after / counts[1]].filter((_, side) => counts[side] > 0);
  const more = means.length ? ((counts[1] - counts[0]) * (means[0] + means[means.length - 1])) / 2 : 0;
  // What rounding leaves of a part that is nothing would be shown as a long row of zeros.
  const longer = Math.abs(change - more) > ROUNDING * (before + after) ? change - more : 0;
  return { before, after, change, more, longer };
}

/** Of a sampling heap profiler's estimate, as exports/margin.py gives it. @param {number} bytes @param {number} interval */
export function threeSigmaMargin(bytes, interval) {
  return 3 * Math.sqrt(bytes * (interval - 1));
}
