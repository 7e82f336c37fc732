// The part of a day that some labels choose, and what its sums are divided by. Python works out every amount.

import { sum } from "../format.js";
import { folderFile } from "./files.js";
import { labelTexts, words } from "./site.js";

/** @import { HangRate, Label, LabelSet, LabelSetsFile, Site, Slice } from "../types.js" */
/** @typedef {(date: string, labels?: Label[]) => Slice} Slicer By default it uses the URL's labels. */

/** This stands for a day's rare values of a label. */
const POOLED = "(other)";

/** @param {Site} site @returns {Promise<Slicer>} */
export async function loadSlicer(site) {
  /** @type {LabelSetsFile} */
  const { days } = await folderFile({ folder: site.index.label_sets }, "label-sets");
  return (date, labels = site.labels) => sliceOf(site, date, days[date] ?? [], labels);
}

/** @param {Site} site @param {string} date @param {LabelSet[]} sets @param {Label[]} labels @returns {Slice} */
function sliceOf(site, date, sets, labels) {
  const basis = site.known.get(date)?.basis;
  const isChosen = sets.map((set) => labels.every(([key, value]) => set.labels[key] === value));
  const chosen = sets.filter((_, row) => isChosen[row]);
  const reasons = new Set(chosen.flatMap(({ unknown }) => unknown ?? []));
  // A day that is only sums does not say how its exposure is shared, so each label has the whole.
  const exposed = basis?.traits.exposure === "day" && chosen.length ? sets : chosen;
  return {
    date,
    sets,
    isChosen,
    era: basis?.era ?? "",
    per: basis?.per ?? "day",
    exposure: sum(exposed.map(({ exposure }) => exposure)),
    missing: chosen.length ? null : whyMissing(site, date, sets, labels),
    unknown: [...reasons].join(" ") || null,
  };
}

/** @param {Site} site @param {string} date @param {LabelSet[]} sets @param {Label[]} labels */
function whyMissing(site, date, sets, labels) {
  if (!site.known.has(date)) {
    const hasFailed = site.index.days.some((day) => day.date === date && day.state === "failed");
    return hasFailed ? `The run for ${date} failed, so nothing is known of it.` : `There is no data for ${date}.`;
  }
  /** @param {string} key @param {string} value */
  const has = (key, value) => sets.some((set) => set.labels[key] === value);
  const rare = labels.filter(([key, value]) => has(key, POOLED) && !has(key, value));
  return rare.length
    ? `On ${date}, ${labelTexts(rare).join(", ")} is absent, or so rare that it is pooled under ${POOLED}.`
    : `No ${words(site).recording} of ${date} has ${labelTexts(labels).join(" and ")}.`;
}

/** Say whether a slice's figures by function can be believed. @param {Slice} slice */
export function isKnown({ missing, unknown }) {
  return !missing && !unknown;
}

/** Give a sum as a rate, or null where it is unknown or of another era. @param {Slice} slice @param {string} era @param {number} total */
export function rateIn(slice, era, total) {
  return isKnown(slice) && slice.era === era && slice.exposure ? total / slice.exposure : null;
}

/** Give the headline rate of some slices together. Clients are not counted by label. @param {Slice[]} slices @returns {HangRate} */
export function hangRateIn(slices) {
  const chosen = slices.flatMap(({ sets, isChosen }) => sets.filter((_, row) => isChosen[row]));
  const [seconds, hours] = [sum(chosen.map((set) => set.seconds_hung)), sum(chosen.map((set) => set.hours))];
  return { seconds_per_hour: hours ? seconds / hours : null, share_of_clients: null, hours };
}

/**
 * Count a hotspot's clients in some of its label sets. It is null if a client that is in two might count twice.
 * @param {number[]} chosen These are its clients in each chosen set. @param {number[]} others @param {number} all
 */
export function clientsIn(chosen, others, all) {
  if (!others.length) return all;
  return chosen.length <= 1 || sum(chosen) + sum(others) === all ? sum(chosen) : null;
}
