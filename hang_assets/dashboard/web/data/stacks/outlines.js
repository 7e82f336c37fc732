// The difference between two sides' call trees. It is made of each day's outline, which is the heavy part of its tree.

import { sum } from "../../format.js";
import { ROOT, subtreeEnds } from "./tree.js";

/** @import { ChangeBox, OutlineFile } from "../../types.js" */
/**
 * @typedef {object} Outline
 * @property {OutlineFile} file
 * @property {number} side It is 0 before, and 1 after.
 * @property {boolean[]} isChosen This is by label set.
 * @property {number} divisor It turns a stored weight into its part of the side's rate.
 */
/** @typedef {{file: OutlineFile, side: number, rates: Float64Array, end: Uint32Array}} RatedTree */

/** @param {string} name @param {Outline[]} outlines */
export function differenceRoot(name, outlines) {
  const trees = outlines.map(({ file, side, isChosen, divisor }) => {
    const rates = new Float64Array(file.caller.length);
    file.node.forEach(
      (node, cell) => (rates[node] += isChosen[file.label_set[cell]] ? file.weight[cell] / divisor : 0),
    );
    return { file, side, rates, end: subtreeEnds(file.caller) };
  });
  return boxOf(
    0,
    name,
    trees.map((tree) => [tree, ROOT]),
  );
}

/** A box is as wide as its mean rate, so that what is gone shows as well as what is new. @param {number} id @param {string} name @param {[RatedTree, number][]} nodes @returns {ChangeBox} */
function boxOf(id, name, nodes) {
  const [before, after] = [0, 1].map((side) =>
    sum(nodes.map(([tree, node]) => (tree.side === side ? tree.rates[node] : 0))),
  );
  function under() {
    /** @type {Map<number, {name: string, nodes: [RatedTree, number][]}>} */
    const groups = new Map();
    for (const [tree, node] of nodes) {
      for (let callee = node + 1; callee < tree.end[node]; callee = tree.end[callee]) {
        if (!tree.rates[callee]) continue;
        const row = tree.file.function[callee];
        const group = groups.get(tree.file.id[row]) ?? { name: tree.file.name[row], nodes: [] };
        group.nodes.push([tree, callee]);
        groups.set(tree.file.id[row], group);
      }
    }
    return [...groups].map(([id, group]) => boxOf(id, group.name, group.nodes));
  }
  return { id, name, kind: "change", size: (before + after) / 2, before, after, under };
}
