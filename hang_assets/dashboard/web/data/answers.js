// What only Python can work out. The site holds the answers that are most often wanted, and `hang-assets serve` gives any.

import { damaged, fetchFile, PageError } from "./files.js";
import { labelTexts } from "./site.js";

/** @import { PublishedAnswer, Site } from "../types.js" */

/** @type {Map<string, PublishedAnswer[]>} */
const loaded = new Map();

/** List a command's published answers for the URL's thread and labels. @param {Site} site @param {string} command */
export async function publishedAnswers({ index, thread, labels }, command) {
  const path = `${index.answers}/answers.json`;
  /** @type {PublishedAnswer[]} */
  const all = loaded.get(path) ?? (await (await fetchFile(path)).json().catch(damaged(path)));
  loaded.set(path, all);
  const where = labelTexts(labels);
  return all.filter(
    ({ question: own, answer }) =>
      answer &&
      own.command === command &&
      own.thread === thread.name &&
      own.where.length === where.length &&
      where.every((label) => own.where.includes(label)),
  );
}

/** Find among some answers the one to a question. @param {PublishedAnswer[]} answers @param {Record<string, string>} given */
export function answerAmong(answers, given) {
  const wanted = Object.entries(given);
  return answers.find(({ question }) => wanted.every(([name, value]) => question.given[name] === value))?.answer;
}

/**
 * Give what a command would say, in the URL's dataset, thread and labels. It is null where nothing here can tell.
 * @param {Site} site @param {string} command @param {Record<string, string>} given
 */
export async function ask(site, command, given) {
  const published = answerAmong(await publishedAnswers(site, command), given);
  return published ?? (site.canAskServer ? askServer(site, command, given) : null);
}

/** @param {Site} site @param {string} command @param {Record<string, string>} given */
async function askServer({ index, thread, labels }, command, given) {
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
