// The boxes of a flame graph. A box works out those under it only when it is drawn, so any size of tree is quick.

import { frameAt, ROOT } from "./tree.js";

/** @import { Box, Tree } from "../../types.js" */
/** @typedef {{nodes: number[], weights: number[], total: number}} Group These nodes have one function. */

/**
 * Give the boxes of what some nodes call.
 * @param {Tree} tree @param {number[]} nodes @param {Float64Array} weights These are by node. @param {boolean} withNoise
 * @returns {Box[]}
 */
export function calleeBoxes(tree, nodes, weights, withNoise) {
  /** @type {Map<number, Group>} */
  const groups = new Map();
  const waiting = [...nodes];
  for (let node; (node = waiting.pop()) !== undefined;) {
    for (let callee = node + 1; callee < tree.end[node]; callee = tree.end[callee]) {
      if (!weights[callee]) continue;
      if (withNoise || !isNoise(tree, callee)) addTo(groups, tree, callee, weights[callee]);
      else waiting.push(callee);
    }
  }
  return boxesOf(tree, groups, (group) => calleeBoxes(tree, group.nodes, weights, withNoise));
}

/**
 * Give the boxes of some nodes, with their callers under them.
 * @param {Tree} tree @param {ArrayLike<number>} nodes @param {ArrayLike<number>} weights These are beside the nodes.
 * @param {boolean} withNoise @returns {Box[]}
 */
export function callerBoxes(tree, nodes, weights, withNoise) {
  /** @type {Map<number, Group>} */
  const groups = new Map();
  for (let at = 0; at < nodes.length; at++) {
    let node = nodes[at];
    while (node !== ROOT && !withNoise && isNoise(tree, node)) node = tree.caller[node];
    if (node !== ROOT && weights[at]) addTo(groups, tree, node, weights[at]);
  }
  return boxesOf(tree, groups, (group) => {
    const callers = group.nodes.map((node) => tree.caller[node]);
    return callerBoxes(tree, callers, group.weights, withNoise);
  });
}

/** @param {Tree} tree @param {number} node */
function isNoise(tree, node) {
  return tree.functions.noise[tree.function[node]] > 0;
}

/** @param {Map<number, Group>} groups @param {Tree} tree @param {number} node @param {number} weight */
function addTo(groups, tree, node, weight) {
  const id = tree.functions.id_row[tree.function[node]];
  let group = groups.get(id);
  if (!group) groups.set(id, (group = { nodes: [], weights: [], total: 0 }));
  group.nodes.push(node);
  group.weights.push(weight);
  group.total += weight;
}

/** @param {Tree} tree @param {Map<number, Group>} groups @param {(group: Group) => Box[]} under @returns {Box[]} */
function boxesOf(tree, groups, under) {
  return [...groups.values()].map((group) => {
    const { id, name, noise, lib } = frameAt(tree, group.nodes[0]);
    const kind = noise ? "noise" : lib ? "native" : "script";
    return { id, name, kind, size: group.total, under: () => under(group) };
  });
}
