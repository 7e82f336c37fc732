// Fetching the site's files. Paths are relative, so any prefix works.

/** @import { Part } from "../types.js" */

const MOST_KEPT = 120;
const ID_BITS = 48;

/** A failure whose message is meant for the reader. */
export class Problem extends Error {}

/** @type {Map<string, Promise<any>>} */
const kept = new Map();

/** @param {string} path Under dashboard/. @param {RequestCache} cache @returns {Promise<any>} */
export async function fetchJson(path, cache = "default") {
  const address = `dashboard/${path}`;
  const response = await fetch(address, { cache }).catch(() => {
    throw new Problem(`The server did not answer for ${address}.`);
  });
  if (response.status === 404) throw new Problem(`${address} is not there. The site may have been published again.`);
  if (!response.ok) throw new Problem(`The server answered ${response.status} for ${address}.`);
  return response.json().catch(() => {
    throw new Problem(`${address} is not whole, or is not JSON.`);
  });
}

/** A part's files never change, so the most recently used are kept. @param {Part} part @param {string} name */
export function partFile(part, name) {
  const path = `${part.folder}/${name}.json`;
  const file = kept.get(path) ?? fetchJson(path);
  file.catch(() => kept.delete(path));
  kept.delete(path);
  kept.set(path, file);
  if (kept.size > MOST_KEPT) kept.delete([...kept.keys()][0]);
  return file;
}

/** The file of a part that holds a hotspot. @param {Part} part @param {string} kind @param {number} id */
export function shardFile(part, kind, id) {
  return partFile(part, `${kind}-${Math.floor((Math.floor(id / 2 ** (ID_BITS - 16)) * part.shards) / 2 ** 16)}`);
}

/** @param {number} id */
export function idText(id) {
  return id.toString(16).padStart(ID_BITS / 4, "0");
}

/** @param {string} text */
export function parseId(text) {
  return /^[0-9a-f]{12}$/i.test(text) ? parseInt(text, 16) : null;
}
