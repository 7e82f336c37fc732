// Fetching the site's files. Paths are relative, so any prefix works.

import { joinBlocks, readBlocks } from "./blocks.js";

/** @import { MonthFolder } from "../types.js" */

const MOST_KEPT_BYTES = 100_000_000;
const ID_BITS = 48;

/** A failure whose message is meant for the reader. */
export class PageError extends Error {}

/** The data did not arrive, so another try may help. */
export class LoadError extends PageError {}

/** @type {Map<string, {content: Promise<any>, bytes: number}>} */
const kept = new Map();

/** @param {string} path It is under dashboard/. @param {RequestCache} cache */
export async function fetchFile(path, cache = "default") {
  const address = `dashboard/${path}`;
  const response = await fetch(address, { cache }).catch(() => {
    throw new LoadError(`The server did not answer for ${address}.`);
  });
  if (response.ok) return response;
  throw new LoadError(
    response.status === 404
      ? `${address} is not there. The site may have been published again.`
      : `The server answered ${response.status} for ${address}.`,
  );
}

/** @param {string} path @returns {() => never} */
export function damaged(path) {
  return () => {
    throw new LoadError(`dashboard/${path} is not whole, or is damaged.`);
  };
}

/** A folder's files never change, so the most recently used are kept. @param {string} path @param {(blocks: any[]) => any} shape */
function contentAt(path, shape) {
  async function load() {
    const content = await (await fetchFile(path)).arrayBuffer().catch(damaged(path));
    file.bytes = content.byteLength;
    return readBlocks(content).then(shape).catch(damaged(path));
  }
  /** @type {{content: Promise<any>, bytes: number}} */
  const file = kept.get(path) ?? { content: load(), bytes: 0 };
  file.content.catch(() => kept.delete(path));
  kept.delete(path);
  kept.set(path, file);
  let bytes = 0;
  for (const [other, own] of [...kept].reverse()) if ((bytes += own.bytes) > MOST_KEPT_BYTES) kept.delete(other);
  return file.content;
}

/** Load a file that is one table. @param {{folder: string}} owner @param {string} name */
export function folderFile({ folder }, name) {
  return contentAt(`${folder}/${name}.bin`, joinBlocks);
}

/** Load the file of a month that holds a function. It has a block for each day. @param {MonthFolder} month @param {number} id */
export function shardBlocks({ folder, shards }, id) {
  return contentAt(`${folder}/history-${shardOf(id, shards)}.bin`, (blocks) => blocks);
}

/** This follows `shard_of` in dashboard/files/history_files.py. @param {number} id @param {number} shards */
export function shardOf(id, shards) {
  return Math.floor((id / 2 ** ID_BITS) * shards);
}

/** @param {number} id */
export function idText(id) {
  return id.toString(16).padStart(ID_BITS / 4, "0");
}

/** @param {string} text */
export function parseId(text) {
  return /^[0-9a-f]{12}$/i.test(text) ? parseInt(text, 16) : null;
}
