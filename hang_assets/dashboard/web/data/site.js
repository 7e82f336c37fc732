// A dataset's index, and the thread, labels and day that the URL chooses in it.

import { parseDate } from "../dates.js";
import { currentRoute, LABEL, param, remember } from "../route.js";
import { damaged, fetchFile, PageError } from "./files.js";

/** @import { Index, Label, Site } from "../types.js" */

/** A page that is left open overnight moves on to the new day with the next click. */
const FRESH_MS = 60_000;
const ANSWERS_HEADER = "Hang-Assets-Answers";

/** @type {Map<string, {content: any, canAskServer: boolean, until: number}>} */
const recent = new Map();

/** @param {string} path */
async function freshJson(path) {
  let file = recent.get(path);
  if (!file || file.until < Date.now()) {
    const response = await fetchFile(path, "no-store");
    const content = await response.json().catch(damaged(path));
    file = { content, canAskServer: response.headers.has(ANSWERS_HEADER), until: Date.now() + FRESH_MS };
    recent.set(path, file);
  }
  return file;
}

/** @returns {Promise<Site>} */
export async function loadSite() {
  /** @type {{content: string[], canAskServer: boolean}} */
  const { content: datasets, canAskServer } = await freshJson("datasets.json");
  const name = param("dataset").toLowerCase() || datasets[0];
  if (!datasets.includes(name)) throw new PageError(`There is no dataset “${name}”. There is: ${datasets.join(", ")}.`);
  /** @type {Index} */
  const index = (await freshJson(`${name}/index.json`)).content;
  const wantedThread = param("thread");
  const thread = wantedThread
    ? index.threads.find(({ name, tag }) => [name.toLowerCase(), tag].includes(wantedThread.toLowerCase()))
    : (index.threads[0] ?? { name: "", tag: "", days: {}, months: {}, heaviest: [] });
  if (!thread) {
    throw new PageError(
      `There is no thread “${wantedThread}”. There is: ${index.threads.map(({ name }) => name).join(", ")}.`,
    );
  }
  const known = new Map(index.days.flatMap((day) => (day.basis ? [[day.date, { ...day, basis: day.basis }]] : [])));
  const newest = [...known.keys()].at(-1) ?? "";
  return { datasets, canAskServer, index, thread, known, newest, labels: chosenLabels(index) };
}

/** Read the URL's labels, and write them back as the data spells them. @param {Index} index */
function chosenLabels(index) {
  if (param("platform")) remember({ [`${LABEL}platform`]: param("platform"), platform: null });
  const typed = [...currentRoute().params].filter(([name, value]) => name.startsWith(LABEL) && value);
  return typed.map(([name, value]) => {
    const label = spelledLabel(index, name.slice(LABEL.length), value);
    if (name !== LABEL + label[0] || value !== label[1]) remember({ [name]: null, [LABEL + label[0]]: label[1] });
    return label;
  });
}

/** Find a label that was typed in any letter case. @param {Index} index @param {string} key @param {string} value @returns {Label} */
export function spelledLabel({ labels }, key, value) {
  /** @param {string} typed @param {string[]} known */
  const spelled = (typed, known) =>
    known.includes(typed) ? typed : (known.find((text) => text.toLowerCase() === typed.toLowerCase()) ?? typed);
  const knownKey = spelled(key, Object.keys(labels));
  return [knownKey, spelled(value, Object.hasOwn(labels, knownKey) ? labels[knownKey] : [])];
}

/** @param {Label[]} labels */
export function labelTexts(labels) {
  return labels.map(([key, value]) => `${key}=${value}`);
}

/** Name the thread and the labels that a view's figures are of. @param {Site} site */
export function scopeText({ thread, labels }) {
  return labels.length ? `${thread.name} with ${labelTexts(labels).join(", ")}` : thread.name;
}

/** Give the URL's build date, or else the newest that has enough to show. It need not be a known day. @param {Site} site */
export function chosenDate({ index }) {
  if (!index.shown_day) throw new PageError(`No day of ${index.name} has been built yet.`);
  const date = parseDate(param("date") || index.shown_day);
  if (!date) throw new PageError(`“${param("date")}” is not a date. Write it as 2026-04-01.`);
  return date;
}

/** Say what to call things, since not every dataset is of hangs. @param {Site} site */
export function words({ index: { unit, traits } }) {
  const countsHangs = traits.has_single_events || traits.exposure === "day";
  const recording = traits.recordings.replace(/s$/, "");
  return {
    total: unit === "ms" ? "time" : unit,
    event: countsHangs ? "hang" : unit === "allocations" ? "allocation" : "sample",
    recording,
    // Where there are no clients, each recording counts as one.
    client: traits.has_clients ? "client" : recording,
    // The sizes of heaps do not add up over a day.
    period: traits.is_level ? `a ${recording}` : "a day",
  };
}
