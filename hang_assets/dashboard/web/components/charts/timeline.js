// A chart across build dates, with the releases marked on it.

import { datesBetween, daysBetween, parseDate } from "../../dates.js";
import { param, remember } from "../../route.js";
import { chart } from "./chart.js";

/** @import { Site } from "../../types.js" */
/** @import { Figure } from "./chart.js" */
/** @typedef {{date: string, label: string, tone: string}} DateMark */

const LONGEST_RELEASE = 14;
const MONTH_AND_DAY = new Intl.DateTimeFormat("en-US", { month: "short", day: "numeric", timeZone: "UTC" });
const DAYS_WITHOUT_YEARS = 300;

/** List every calendar day of the history. @param {Site} site */
export function timelineDates(site) {
  return datesBetween([...site.known.keys()][0], site.newest);
}

/**
 * @param {Site} site
 * @param {Pick<Figure, "label" | "series" | "format" | "step" | "limit"> & {
 *   linesOn: (at: number) => string[], marks?: DateMark[], current?: string, onChoose?: (date: string) => void
 * }} options Values are for the `timelineDates`.
 */
export function timeline(site, { linesOn, marks = [], current, onChoose, ...figure }) {
  const dates = timelineDates(site);
  /** @param {string} date */
  const at = (date) => daysBetween(dates[0], date);
  const releases = site.index.releases.toReversed();
  const releaseMarks = releases.map(({ name, first_date: date }) => ({
    date,
    label: name.slice(0, LONGEST_RELEASE),
    tone: "release",
  }));
  const ends = param("range")
    .split("..")
    .flatMap((text) => parseDate(text) ?? [])
    .map(at);
  const zoom = [Math.max(0, ends[0]), Math.min(dates.length - 1, ends[1])];
  return chart({
    ...figure,
    points: dates.map((date, position) => ({
      tick: dates.length > DAYS_WITHOUT_YEARS ? date : MONTH_AND_DAY.format(new Date(date)),
      lines: [
        date,
        ...linesOn(position),
        ...releases.filter((own) => own.first_date === date).map(({ name }) => `release ${name}`),
      ],
      isHollow: site.known.get(date)?.provisional,
    })),
    marks: [...marks, ...releaseMarks].map(({ date, ...mark }) => ({ ...mark, at: at(date) })),
    current: current ? at(current) : undefined,
    onChoose: (position) => site.known.has(dates[position]) && onChoose?.(dates[position]),
    zoom: zoom[0] < zoom[1] ? zoom : undefined,
    onZoom: (chosen) => remember({ range: chosen?.map((end) => dates[end]).join("..") }),
  });
}
