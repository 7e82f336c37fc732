// One day of a function: either all the stacks that hold it, or only those whose hotspot it is.

import { folderFile } from "../files.js";
import { chooseHangs, loadHangs, narrow, sumBy, sumByStack, sumOf } from "./hangs.js";
import { findFrames, frameAt, loadTree, pathFrom } from "./tree.js";

/** @import { Frame, Hangs, NamesFile, Scope, Share, Site, Slice, Stack, SumsFile, ThreadDay } from "../../types.js" */
/** @import { Rows } from "./hangs.js" */
/** @typedef {Awaited<ReturnType<typeof loadSubject>>} Subject */

/** So many stacks are spelled out. Sums and flame graphs still count the rest. */
const MOST_STACKS = 3000;

/** @param {Site} site @param {ThreadDay} day @param {Slice} slice @param {number} id @param {Scope} scope */
export async function loadSubject(site, day, slice, id, scope) {
  const [hangs, tree, sums] = await Promise.all([
    loadHangs(day),
    loadTree(day),
    /** @type {Promise<SumsFile>} */ (folderFile(day, "sums")),
  ]);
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
  const heaviest = stackTo((isOwn ? ends : heaviestNodes(hangs, rows, tree.node))[0]);
  const isWhole = isOwn && slice.isChosen.every(Boolean);
  return {
    ...(heaviest.frames[heaviest.anchor] ?? (await namelessHotspot(day, hotspot, id))),
    ...{ scope, date: slice.date, hangs, tree, all, rows, holding, anchors, outermost, heaviest },
    total: weight / scale,
    count: sumOf(rows, hangs.count),
    share: weight / (sumOf(all, hangs.weight) || 1),
    topSenderShare: isWhole ? sums.top_sender_weight[hotspot] / (weight || 1) : null,
    stackCount: ends.length,
    stacks: ends.slice(0, MOST_STACKS).map(stackTo),
    ...breakdowns(hangs, slice, rows, all),
  };
}

/** The hotspot of the empty stack has no frame. @param {ThreadDay} day @param {number} row @param {number} id @returns {Promise<Frame>} */
async function namelessHotspot(day, row, id) {
  /** @type {NamesFile} */
  const { name } = await folderFile(day, "names");
  return { id, name: name[row], spelling: "", lib: "", file: "", line: 0, noise: null, inline: false };
}

/** Sum some hangs by one node of each stack. The heaviest come first. @param {Hangs} hangs @param {Rows} rows @param {ArrayLike<number>} nodes */
export function heaviestNodes({ signature, weight }, rows, nodes) {
  /** @type {Map<number, number>} */
  const sums = new Map();
  for (let at = 0, run = 0; at < rows.length; at++) {
    const node = nodes[signature[rows[at]]];
    run += weight[rows[at]];
    if (at + 1 < rows.length && nodes[signature[rows[at + 1]]] === node) continue;
    sums.set(node, (sums.get(node) ?? 0) + run);
    run = 0;
  }
  return [...sums].sort((a, b) => b[1] - a[1]);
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
  /** @param {import("../../types.js").Column} groups @param {string[][]} names */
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
