// A dataset's index, and the thread and day that the URL chooses in it.

import { isDate } from "../dates.js";
import { param } from "../route.js";
import { fetchJson, Problem } from "./files.js";

/** @import { Index, Site } from "../types.js" */

/** A page that is left open overnight moves on to the new day with the next click. */
const FRESH_MS = 60_000;

/** @type {Map<string, {content: any, until: number}>} */
const recent = new Map();

/** @param {string} path */
async function freshJson(path) {
  let file = recent.get(path);
  if (!file || file.until < Date.now()) {
    file = { content: await fetchJson(path, "no-store"), until: Date.now() + FRESH_MS };
    recent.set(path, file);
  }
  return file.content;
}

/** @returns {Promise<Site>} */
export async function loadSite() {
  const [wantedDataset, wantedThread] = [param("dataset").toLowerCase(), param("thread")];
  /** @type {string[]} */
  const datasets = await freshJson("datasets.json");
  const name = wantedDataset || datasets[0];
  if (!datasets.includes(name)) throw new Problem(`There is no dataset “${name}”. There is: ${datasets.join(", ")}.`);
  /** @type {Index} */
  const index = await freshJson(`${name}/index.json`);
  const thread = wantedThread
    ? index.threads.find(({ name, tag }) => [name.toLowerCase(), tag].includes(wantedThread.toLowerCase()))
    : (index.threads[0] ?? { name: "", tag: "", days: {}, months: {}, heaviest: [] });
  if (!thread) {
    throw new Problem(
      `There is no thread “${wantedThread}”. There is: ${index.threads.map(({ name }) => name).join(", ")}.`,
    );
  }
  const known = new Map(index.days.flatMap((day) => (day.basis ? [[day.date, { ...day, basis: day.basis }]] : [])));
  return { datasets, index, thread, known, newest: [...known.keys()].at(-1) ?? "" };
}

/** The URL's build date, or else the newest. It need not be a known day. @param {Site} site */
export function chosenDate(site) {
  if (!site.newest) throw new Problem(`No day of ${site.index.name} has been built yet.`);
  const date = param("date").replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3") || site.newest;
  if (!isDate(date)) throw new Problem(`“${date}” is not a date. Write it as 2026-04-01.`);
  return date;
}

/** @param {Site} site @param {string} date */
export function whyUnknown(site, date) {
  const state = site.index.days.find((day) => day.date === date)?.state;
  if (state === "failed") return `The run for ${date} failed, so nothing is known of it.`;
  return state === "out of date" ? `${date} has not been built yet.` : `There is no data for ${date}.`;
}

/** What to call things, since not every dataset is of hangs. @param {Site} site */
export function words({ index, known, newest }) {
  const ofProfiles = known.get(newest)?.basis.kind === "profiles";
  const countsHangs = !ofProfiles || known.get(newest)?.has_durations;
  return {
    total: index.unit === "ms" ? "time" : index.unit,
    event: countsHangs ? "hang" : index.unit === "allocations" ? "allocation" : "sample",
    sender: ofProfiles ? "profile" : "ping",
    // Each profile counts as a client of its own.
    client: ofProfiles ? "profile" : "client",
    bigger: index.unit === "ms" ? "longer" : "larger",
  };
}
