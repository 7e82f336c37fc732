// Every hotspot of one day, under the platform and annotation filters.

import { addDays } from "../dates.js";
import { sum } from "../format.js";
import { partFile } from "./files.js";
import { comparableDays, denominators } from "./rates.js";

/** @import { AnnotationsFile, NamesFile, PlatformsFile, Site, Sums, SumsFile, ThreadDay } from "../types.js" */
/** @typedef {{platform: string, annotation: string}} Slice Either may be empty, for all. */
/**
 * `usual` is what the day's total would be at the rate of the week before, or null where that week is unknown.
 * @typedef {Sums & {id: number, row: number, name: string, lib: string, usual: number | null}} Hotspot
 */

const BASELINE_DAYS = 7;

/** @param {Site} site @param {string} date A known day. @param {Slice} slice @returns {Promise<Hotspot[]>} */
export async function loadHotspots(site, date, slice) {
  const day = site.thread.days[date];
  if (!day) return [];
  const [sums, names, usual] = await Promise.all([
    slicedSums(day, slice),
    /** @type {Promise<NamesFile>} */ (partFile(day, "names")),
    usualWeights(site, date, slice),
  ]);
  // One client may be in several of an annotation's cells, so those cannot be added up.
  const hasClients = site.known.get(date)?.basis.has_clients && !slice.annotation;
  return sums.id
    .map((id, row) => ({
      id,
      row,
      name: names.name[row],
      lib: names.libs[names.lib[row]],
      total: sums.weight[row] / site.index.scale,
      count: sums.count[row],
      clients: hasClients ? sums.clients[row] : null,
      usual: usual && usual(id) / site.index.scale,
    }))
    .filter(({ total, count }) => total || count);
}

/** @param {ThreadDay} day @param {Slice} slice @returns {Promise<SumsFile>} */
async function slicedSums(day, { platform, annotation }) {
  /** @type {[SumsFile, Partial<AnnotationsFile & PlatformsFile> & (AnnotationsFile | PlatformsFile) | ""]} */
  const [sums, cells] = await Promise.all([
    partFile(day, "sums"),
    (annotation || platform) && partFile(day, annotation ? "annotations" : "platforms"),
  ]);
  if (!cells) return sums;
  const zeros = () => sums.id.map(() => 0);
  const sliced = { id: sums.id, weight: zeros(), count: zeros(), clients: zeros() };
  const [platformCode, annotationCode] = [cells.platforms.indexOf(platform), cells.annotations?.indexOf(annotation)];
  cells.hotspot.forEach((row, cell) => {
    if ((platform && cells.platform[cell] !== platformCode) || cells.annotation?.[cell] !== annotationCode) return;
    sliced.weight[row] += cells.weight[cell];
    sliced.count[row] += cells.count[cell];
    sliced.clients[row] += cells.clients?.[cell] ?? 0;
  });
  return sliced;
}

/** @param {Site} site @param {string} date @param {Slice} slice */
async function usualWeights(site, date, slice) {
  const first = addDays(date, -BASELINE_DAYS);
  const days = comparableDays(site, date).filter((day) => day.date >= first && day.date <= date);
  const amounts = days.map(denominators(days, slice.platform).of);
  const earlier = sum(amounts.slice(0, -1));
  if (!earlier) return null;
  const parts = days.slice(0, -1).flatMap((day) => site.thread.days[day.date] ?? []);
  /** @type {Map<number, number>} */
  const weights = new Map();
  for (const { id, weight } of await Promise.all(parts.map((part) => slicedSums(part, slice)))) {
    id.forEach((hotspot, row) => weights.set(hotspot, (weights.get(hotspot) ?? 0) + weight[row]));
  }
  return (/** @type {number} */ id) => ((weights.get(id) ?? 0) * amounts[amounts.length - 1]) / earlier;
}
