// One day of a function: either all the stacks that hold it, or only those whose hotspot it is.

import { folderFile } from "../files.js";
import { chooseHangs, loadHangs, narrow, sumBy, sumByStack, sumOf } from "./hangs.js";
import { findFrames, frameAt, loadTree, pathFrom } from "./tree.js";

/** @import { Column, DayFolder, Frame, Hangs, NamesFile, Scope, Share, Site, Slice, Stack, SumsFile, Tree } from "../../types.js" */
/** @import { Rows } from "./hangs.js" */
/** @typedef {Awaited<ReturnType<typeof loadSubject>>} Subject */

/** So many stacks are spelled out. Sums and flame graphs still count the rest. */
const MOST_STACKS = 3000;

/** @param {DayFolder} day @returns {Promise<[Hangs, Tree, SumsFile]>} */
export function loadStacks(day) {
  return Promise.all([loadHangs(day), loadTree(day), folderFile(day, "sums")]);
}

/** @param {Site} site @param {DayFolder} day @param {Slice} slice @param {number} id @param {Scope} scope */
export async function loadSubject(site, day, slice, id, scope) {
  const [hangs, tree, sums] = await loadStacks(day);
  const hotspot = sums.id.indexOf(id);
  const marks = Array.from(tree.functions.id, (other) => other === id);
  const outermost = findFrames(tree, marks, "outermost");
  const all = chooseHangs(hangs, slice);
  const holding = narrow(hangs, all, (signature) => outermost[signature] || hangs.hotspot[signature] === hotspot);
  const isOwn = scope === "hotspot";
  const rows = isOwn ? narrow(hangs, holding, (signature) => hangs.hotspot[signature] === hotspot) : holding;
  const anchors = isOwn ? findFrames(tree, marks) : outermost;
  const { scale } = site.index;
  const weight = sumOf(rows, hangs.weight);

  // A hotspot's stacks are shown down to the leaf. A caller has too many leaves for that, so its stacks end at it.
  const ends = heaviestNodes(hangs, rows, isOwn ? tree.node : anchors);
  /** @param {[node: number, weight: number]} end @returns {Stack} */
  function stackTo([node, weight]) {
    const frames = pathFrom(tree, node).map((own) => frameAt(tree, own));
    return {
      frames,
      anchor: Math.max(
        0,
        frames.findIndex((frame) => frame.id === id),
      ),
      total: weight / scale,
    };
  }
  const heaviest = stackTo(heaviestLeaf(hangs, rows, tree.node));
  const isWhole = isOwn && slice.isChosen.every(Boolean);
  return {
    ...(heaviest.frames[heaviest.anchor] ?? (await namelessHotspot(day, hotspot, id))),
    ...{ scope, date: slice.date, hangs, tree, all, rows, holding, outermost, heaviest },
    total: weight / scale,
    count: sumOf(rows, hangs.count),
    share: weight / (sumOf(all, hangs.weight) || 1),
    topSenderShare: isWhole ? sums.top_sender_weight[hotspot] / (weight || 1) : null,
    stackCount: ends.length,
    called: isOwn ? heaviestNodes(hangs, rows, anchors) : ends,
    stacks: ends.slice(0, MOST_STACKS).map(stackTo),
    ...breakdowns(hangs, slice, rows, all),
  };
}

/** The hotspot of the empty stack has no frame. @param {DayFolder} day @param {number} row @param {number} id @returns {Promise<Frame>} */
async function namelessHotspot(day, row, id) {
  /** @type {NamesFile} */
  const { name } = await folderFile(day, "names");
  return { id, name: name[row], spelling: "", lib: "", file: "", line: 0, noise: null, inline: false };
}

/**
 * Sum some hangs by one node of each stack. The heaviest come first.
 * @param {Hangs} hangs @param {Rows} rows @param {Column} nodes These are by signature.
 */
export function heaviestNodes({ signature, weight }, rows, nodes) {
  let size = 0;
  for (let at = 0; at < nodes.length; at++) size = Math.max(size, nodes[at] + 1);
  const [sums, isSeen] = [new Float64Array(size), new Uint8Array(size)];
  const seen = [];
  for (let at = 0; at < rows.length; at++) {
    const node = nodes[signature[rows[at]]];
    sums[node] += weight[rows[at]];
    if (!isSeen[node]) seen.push(node);
    isSeen[node] = 1;
  }
  return seen
    .sort((a, b) => sums[b] - sums[a])
    .map((node) => /** @type {[node: number, weight: number]} */ ([node, sums[node]]));
}

/** Find the end of the heaviest stack. @param {Hangs} hangs @param {Rows} rows @param {Column} leaves @returns {[number, number]} */
function heaviestLeaf(hangs, rows, leaves) {
  const sums = sumBy(rows, hangs.weight, hangs.signature, leaves.length);
  let best = hangs.signature[rows[0]];
  for (let signature = 0; signature < sums.length; signature++) if (sums[signature] > sums[best]) best = signature;
  return [leaves[best], sums[best]];
}

/** Split some hangs in several ways, beside all that the filters leave. @param {Hangs} hangs @param {Slice} slice @param {Rows} rows @param {Rows} all */
function breakdowns(hangs, { sets }, rows, all) {
  const [total, usualTotal] = [rows, all].map((own) => sumOf(own, hangs.weight) || 1);
  /** @param {(rows: Rows) => Float64Array} sums @param {string[][]} names These are by group. @returns {Share[]} */
  function shares(sums, names) {
    const [own, usual] = [sums(rows), sums(all)];
    /** @type {Map<string, Share>} */
    const found = new Map();
    names.forEach((labels, group) => {
      for (const label of labels) {
        const share = found.get(label) ?? { label, share: 0, usual: 0 };
        share.share += own[group] / total;
        share.usual += usual[group] / usualTotal;
        found.set(label, share);
      }
    });
    return [...found.values()].filter(({ share }) => share).sort((a, b) => b.share - a.share);
  }
  /** @param {Column} groups @param {string[][]} names */
  const by = (groups, names) => shares((own) => sumBy(own, hangs.weight, groups, names.length), names);
  /** @param {string[]} texts */
  const singly = (texts) => texts.map((text) => [text]);
  const keys = [...new Set(sets.flatMap(({ labels }) => Object.keys(labels)))].sort();
  const annotations = hangs.annotation_sets.map((codes) => codes.map((code) => hangs.annotations[code]));
  return {
    labels: keys.map((key) => ({
      key,
      shares: by(hangs.label_set, singly(sets.map(({ labels }) => labels[key] ?? ""))),
    })),
    annotations: by(hangs.annotation_set, annotations),
    runnables: by(hangs.runnable, singly(hangs.runnables)),
    leaves: shares(
      (own) => sumByStack(hangs, own, hangs.weight, hangs.leaf, hangs.leaves.length),
      singly(hangs.leaves),
    ),
  };
}

/** Write a stack as text, innermost frame first. @param {Stack} stack @param {number} most */
export function stackText({ frames }, most = Infinity) {
  const lines = frames.slice(0, most).map(({ spelling, lib }) => (lib ? `${spelling}  [${lib}]` : spelling));
  return [...lines, ...(frames.length > most ? [`… and ${frames.length - most} more callers`] : [])].join("\n");
}
