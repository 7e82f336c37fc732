// One day's hotspots. The filters choose hangs, and each hotspot's figures are those of its chosen hangs.

import { addDays, datesBetween } from "../dates.js";
import { sum } from "../format.js";
import { codeArea } from "./areas.js";
import { bugOfFunction } from "./bugs.js";
import { folderFile, parseId } from "./files.js";
import { findingsOn } from "./findings.js";
import { clientsIn, isKnown } from "./slices.js";
import { chooseHangs, loadHangs, narrow, sumByStack, sumOf } from "./stacks/hangs.js";
import { findFrames, functionsMatching, inclusiveWeights, loadTree, nodeWeights } from "./stacks/tree.js";

/** @import { AnnotationsFile, Bug, DayFolder, Finding, NamesFile, Site, Slice, Sums, SumsFile } from "../types.js" */
/** @import { Slicer } from "./slices.js" */
/** @typedef {Record<"annotation" | "finding" | "bug" | "area", string>} Filters An empty one lets everything pass. */
/**
 * `usual` is what the total would be at the rate of the week before. It is null where that is not known.
 * `match` is a function in its stacks that the search found, where its own name did not match.
 * @typedef {Sums & {id: number, name: string, lib: string, area: string, usual: number | null, finding?: Finding,
 *   bug?: Bug, match?: string}} Hotspot
 */
/** @typedef {Awaited<ReturnType<Awaited<ReturnType<typeof loadHotspots>>["search"]>>} Listing */

const BASELINE_DAYS = 7;

/** @param {Site} site @param {Slicer} slicer @param {DayFolder} day @param {string} date @param {Filters} filters */
export async function loadHotspots(site, slicer, day, date, filters) {
  const slice = slicer(date);
  const { scale } = site.index;
  const [hangs, sums, names, usualOf, tagged] = await Promise.all([
    loadHangs(day),
    /** @type {Promise<SumsFile>} */ (folderFile(day, "sums")),
    /** @type {Promise<NamesFile>} */ (folderFile(day, "names")),
    usualWeights(site, slicer, slice, filters.annotation),
    taggedStacks(site, day, filters.bug),
  ]);
  const size = sums.id.length;
  const findingOf = findingsOn(site, date, filters.annotation);
  const hotspots = names.name.map((name, row) => {
    const [id, lib] = [sums.id[row], names.libs[names.lib[row]]];
    return { id, name, lib, area: codeArea(name, lib), finding: findingOf({ id, name }) };
  });
  const isListed = hotspots.map(
    ({ finding, area }) => passes(filters.finding, finding?.kind) && (!filters.area || area === filters.area),
  );
  const all = chooseHangs(hangs, slice, filters.annotation);
  const allCounts = sumByStack(hangs, all, hangs.count, hangs.hotspot, size);
  const filtered = narrow(
    hangs,
    all,
    (stack) => isListed[hangs.hotspot[stack]] && passes(filters.bug, tagged(stack)?.id),
  );
  // One client may have hangs with and without an annotation, and the site does not know which are whose.
  const hasClients = site.known.get(date)?.basis.has_clients && !filters.annotation;
  const clients = hasClients ? clientCounts(sums, slice) : null;
  const lowered = names.name.map((name) => name.toLowerCase());

  /** Keep the stacks that hold a function with this text in its name or lib, or with this id. @param {string} typed */
  async function search(typed) {
    const text = typed.trim().toLowerCase();
    const tree = text ? await loadTree(day) : null;
    const id = parseId(text);
    const marks = tree
      ? functionsMatching(tree.functions, text).map((is, row) => is || tree.functions.id[row] === id)
      : [];
    const found = tree && findFrames(tree, marks);
    const isNamed = lowered.map((name, row) => name.includes(text) || sums.id[row] === id);
    const rows = found ? narrow(hangs, filtered, (stack) => found[stack] || isNamed[hangs.hotspot[stack]]) : filtered;
    const [weights, counts] = [hangs.weight, hangs.count].map((own) =>
      sumByStack(hangs, rows, own, hangs.hotspot, size),
    );

    /** @type {(Bug | undefined)[]} */
    const bugs = new Array(size);
    const matches = new Int32Array(size).fill(-1);
    for (let at = 0; at < rows.length; at++) {
      const stack = hangs.signature[rows[at]];
      bugs[hangs.hotspot[stack]] ??= tagged(stack);
      matches[hangs.hotspot[stack]] = found ? found[stack] : 0;
    }
    /** @type {Hotspot[]} */
    const listed = [];
    hotspots.forEach(({ id, name, lib, area, finding }, row) => {
      if (matches[row] < 0) return;
      // Clients are known only for a hotspot as a whole, and so are the earlier days, whose stacks are not loaded.
      const isWhole = counts[row] === allCounts[row];
      listed.push({
        ...{ id, name, lib, area, finding },
        total: weights[row] / scale,
        count: counts[row],
        clients: isWhole && clients ? clients[row] : null,
        usual: isNamed[row] && !filters.bug && usualOf ? usualOf(id) / scale : null,
        bug: bugs[row],
        match: tree && !isNamed[row] ? tree.functions.name[tree.function[matches[row]]] : undefined,
      });
    });
    const leaves = sumByStack(hangs, rows, hangs.weight, hangs.leaf, hangs.leaves.length);
    return {
      hotspots: listed,
      threadTotal: sumOf(all, hangs.weight) / scale,
      leaves: hangs.leaves.map((label, code) => ({ label, total: leaves[code] / scale })),
      functions: tree ? inclusiveWeights(tree, nodeWeights(tree, hangs, rows), marks) : [],
    };
  }
  return { search, annotations: hangs.annotations, annotationsLeftOut: hangs.annotations_left_out };
}

/** @param {string} wanted It is a value, `any`, `none`, or empty. @param {string | undefined} value */
function passes(wanted, value) {
  return !wanted || (value === undefined ? wanted === "none" : wanted === "any" || wanted === value);
}

/**
 * Give a function that finds the bug of a signature. The tagged frame nearest the leaf decides.
 * @param {Site} site @param {DayFolder} day @param {string} wanted @returns {Promise<(signature: number) => Bug | undefined>}
 */
async function taggedStacks(site, day, wanted) {
  const bugs = site.index.bugs.filter(({ id }) => ["", "any", "none", id].includes(wanted));
  if (!bugs.length) return () => undefined;
  const tree = await loadTree(day);
  const bugOf = tree.functions.spelling.map((spelling) => bugOfFunction(bugs, spelling));
  const found = findFrames(tree, bugOf);
  return (signature) => (found[signature] ? bugOf[tree.function[found[signature]]] : undefined);
}

/** Count each hotspot's clients in a slice. @param {SumsFile} sums @param {Slice} slice */
export function clientCounts(sums, { isChosen }) {
  let cell = 0;
  return Array.from(sums.all_clients, (all, row) => {
    /** @type {[chosen: number[], others: number[]]} */
    const [chosen, others] = [[], []];
    for (; sums.hotspot[cell] === row; cell++)
      (isChosen[sums.label_set[cell]] ? chosen : others).push(sums.clients[cell]);
    return clientsIn(chosen, others, all);
  });
}

/** @param {Site} site @param {Slicer} slicer @param {Slice} slice @param {string} annotation */
async function usualWeights(site, slicer, slice, annotation) {
  const week = datesBetween(addDays(slice.date, -BASELINE_DAYS), addDays(slice.date, -1));
  const earlier = week.map((date) => slicer(date)).filter((other) => isKnown(other) && other.era === slice.era);
  const exposure = sum(earlier.map((other) => other.exposure));
  if (!exposure || !isKnown(slice)) return null;
  /** @type {Map<number, number>} */
  const weights = new Map();
  /** @param {Slice} other */
  async function add({ date, isChosen }) {
    const day = site.thread.days[date];
    if (!day) return;
    /** @type {[SumsFile, AnnotationsFile | ""]} */
    const [sums, annotated] = await Promise.all([
      folderFile(day, "sums"),
      annotation && folderFile(day, "annotations"),
    ]);
    const cells = annotated || sums;
    const code = annotated && annotated.annotations.indexOf(annotation);
    cells.hotspot.forEach((row, cell) => {
      if (!isChosen[cells.label_set[cell]] || (annotated && annotated.annotation[cell] !== code)) return;
      weights.set(sums.id[row], (weights.get(sums.id[row]) ?? 0) + cells.weight[cell]);
    });
  }
  await Promise.all(earlier.map(add));
  return (/** @type {number} */ id) => ((weights.get(id) ?? 0) * slice.exposure) / exposure;
}
