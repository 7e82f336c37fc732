// What only Python can work out for any choice of dates. `hang-assets serve` answers; a static host cannot.

import { damaged, fetchFile, PageError } from "./files.js";
import { labelTexts } from "./site.js";

/** @import { Site } from "../types.js" */

/** Ask what a command would say, in the URL's dataset, thread and labels. @param {Site} site @param {string} command @param {Record<string, string>} given */
export async function ask({ index, thread, labels }, command, given) {
  const query = new URLSearchParams({ dataset: index.name, thread: thread.name, ...given });
  for (const label of labelTexts(labels)) query.append("where", label);
  const path = `answers/${command}?${query}`;
  const { answer, refusal } = await (await fetchFile(path, "no-store")).json().catch(damaged(path));
  if (refusal) throw new PageError(refusal);
  return answer;
}

/** Spell the same command so that it can be pasted into a shell. @param {Site} site @param {string[]} words */
export function commandText({ index, thread, labels }, words) {
  const where = labelTexts(labels).flatMap((label) => ["--where", label]);
  const all = ["hang-assets", ...words, "--dataset", index.name, "--thread", thread.tag, ...where];
  return all.map((word) => (/^[\w.,:=/@+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`)).join(" ");
}
