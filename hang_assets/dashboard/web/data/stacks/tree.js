// A day's call tree. Node 0 is the root, which has no function, and nodes are in depth-first order.

import { folderFile } from "../files.js";
import { sumByStack } from "./hangs.js";

/** @import { Column, DayFolder, Frame, FunctionsFile, Hangs, Tree, TreeFile } from "../../types.js" */
/** @import { Rows } from "./hangs.js" */

export const ROOT = 0;
const INLINED = 1;
const OUTERMOST = 2;

/** @type {WeakMap<TreeFile, Tree>} */
const prepared = new WeakMap();
/** @type {WeakMap<FunctionsFile, string[]>} */
const searchTexts = new WeakMap();

/** @param {DayFolder} day @returns {Promise<Tree>} */
export async function loadTree(day) {
  /** @type {[TreeFile, FunctionsFile]} */
  const [file, functions] = await Promise.all([folderFile(day, "tree"), folderFile(day, "functions")]);
  const tree = prepared.get(file) ?? { ...file, ...links(file), functions: withNames(functions) };
  prepared.set(file, tree);
  return tree;
}

/** @param {FunctionsFile} functions */
function withNames(functions) {
  const { name, spelling } = functions;
  return { ...functions, name: name.map((own, row) => (typeof own === "number" ? spelling[row].slice(0, own) : own)) };
}

/** Walk the stacks in their order, to find each node's caller and each stack's last node. @param {TreeFile} file */
function links({ kept, added, flags }) {
  const [caller, node] = [new Uint32Array(flags.length), new Uint32Array(added.length)];
  const path = [ROOT];
  for (let signature = 0, next = ROOT + 1; signature < added.length; signature++) {
    let depth = kept[signature];
    for (const end = next + added[signature]; next < end; next++) {
      caller[next] = path[depth];
      path[++depth] = next;
    }
    node[signature] = path[depth];
  }
  return { caller, node, end: subtreeEnds(caller) };
}

/** Find the node after each one's subtree. That is its caller's next callee, if there is one. @param {Column} caller */
export function subtreeEnds(caller) {
  const ends = new Uint32Array(caller.length);
  for (let node = caller.length - 1; node >= ROOT; node--) {
    ends[node] ||= node + 1;
    ends[caller[node]] ||= ends[node];
  }
  return ends;
}

/** Mark the functions whose name or lib holds some text, in any letter case. @param {FunctionsFile} functions @param {string} text */
export function functionsMatching(functions, text) {
  const { name, spelling, lib, libs } = functions;
  const texts =
    searchTexts.get(functions) ??
    name.map((own, row) => (spelling[row].startsWith(own) ? spelling[row] : `${own}\n${spelling[row]}`).toLowerCase());
  searchTexts.set(functions, texts);
  const wanted = text.toLowerCase();
  const isInLib = libs.map((own) => own.toLowerCase().includes(wanted));
  return texts.map((own, row) => isInLib[lib[row]] || own.includes(wanted));
}

/**
 * For each signature, find the node of a marked function in its stack. It is ROOT where there is none.
 * @param {Tree} tree @param {ArrayLike<unknown>} marks These are by function. @param {"innermost" | "outermost"} which
 */
export function findFrames(tree, marks, which = "innermost") {
  const { caller, function: functionOf, node: leaves } = tree;
  const isMarked = new Uint8Array(marks.length);
  for (let row = 0; row < marks.length; row++) if (marks[row]) isMarked[row] = 1;
  const found = new Uint32Array(caller.length);
  const keepsFirst = which === "outermost";
  for (let node = ROOT + 1; node < caller.length; node++) {
    const above = found[caller[node]];
    found[node] = isMarked[functionOf[node]] && !(keepsFirst && above) ? node : above;
  }
  const bySignature = new Uint32Array(leaves.length);
  for (let signature = 0; signature < leaves.length; signature++) bySignature[signature] = found[leaves[signature]];
  return bySignature;
}

/** For each node, sum the hangs whose stacks pass through it. @param {Tree} tree @param {Hangs} hangs @param {Rows} rows */
export function nodeWeights({ caller, node: leaves }, hangs, rows) {
  const weights = sumByStack(hangs, rows, hangs.weight, leaves, caller.length);
  for (let node = caller.length - 1; node > ROOT; node--) weights[caller[node]] += weights[node];
  return weights;
}

/**
 * Sum the stacks that hold each of the marked functions. Recursion counts once. The heaviest come first.
 * @param {Tree} tree @param {Float64Array} weights These are by node. @param {ArrayLike<unknown>} marks
 */
export function inclusiveWeights({ functions, flags, function: functionOf }, weights, marks) {
  const sums = new Float64Array(marks.length);
  for (let node = ROOT + 1; node < weights.length; node++) {
    if (flags[node] & OUTERMOST) sums[functions.id_row[functionOf[node]]] += weights[node];
  }
  const found = [];
  for (let row = 0; row < marks.length; row++) {
    const weight = marks[row] ? sums[functions.id_row[row]] : 0;
    if (!weight) continue;
    found.push({ id: functions.id[row], name: functions.name[row], weight });
    // Its other spellings are the same function.
    sums[functions.id_row[row]] = 0;
  }
  return found.sort((a, b) => b.weight - a.weight);
}

/** @param {Tree} tree @param {number} node @returns {Frame} */
export function frameAt(tree, node) {
  return { ...functionAt(tree.functions, tree.function[node]), inline: Boolean(tree.flags[node] & INLINED) };
}

/** @param {FunctionsFile} functions @param {number} row @returns {Frame} */
function functionAt(functions, row) {
  return {
    id: functions.id[row],
    name: functions.name[row],
    spelling: functions.spelling[row],
    lib: functions.libs[functions.lib[row]],
    file: functions.files[functions.file[row]],
    line: functions.line[row],
    noise: functions.noise_classes[functions.noise[row]] || null,
    inline: false,
  };
}

/** List the nodes from one up to the outermost. @param {Tree} tree @param {number} node */
export function pathFrom({ caller }, node) {
  const path = [];
  for (; node !== ROOT; node = caller[node]) path.push(node);
  return path;
}
