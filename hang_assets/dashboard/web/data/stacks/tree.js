// A day's call tree. Node 0 is the root, which has no function, and every node comes after its caller.

import { folderFile } from "../files.js";
import { owners, sumByStack } from "./hangs.js";

/** @import { Column, Frame, FunctionsFile, Hangs, ThreadDay, Tree, TreeFile } from "../../types.js" */
/** @import { Rows } from "./hangs.js" */

export const ROOT = 0;
const INLINED = 1;
const OUTERMOST = 2;

/** @type {WeakMap<TreeFile, Tree>} */
const prepared = new WeakMap();
/** @type {WeakMap<FunctionsFile, string[]>} */
const searchTexts = new WeakMap();

/** @param {ThreadDay} day @returns {Promise<FunctionsFile>} */
export function loadFunctions(day) {
  return folderFile(day, "functions");
}

/** @param {ThreadDay} day @returns {Promise<Tree>} */
export async function loadTree(day) {
  /** @type {[TreeFile, FunctionsFile]} */
  const [file, functions] = await Promise.all([folderFile(day, "tree"), loadFunctions(day)]);
  const tree = prepared.get(file) ?? {
    ...file,
    functions,
    caller: owners(file.callees, file.callees.length, ROOT + 1),
    firstCallee: firstCallees(file.callees),
  };
  prepared.set(file, tree);
  return tree;
}

/** A node's callees run from its own entry to the next node's. @param {Column} counts */
export function firstCallees(counts) {
  const firsts = new Uint32Array(counts.length + 1);
  firsts[ROOT] = ROOT + 1;
  for (let node = 0; node < counts.length; node++) firsts[node + 1] = firsts[node] + counts[node];
  return firsts;
}

/** Mark the functions whose name or lib holds some text, in any letter case. @param {FunctionsFile} functions @param {string} text */
export function functionsMatching(functions, text) {
  const { name, spelling, lib, libs } = functions;
  const texts =
    searchTexts.get(functions) ?? name.map((own, row) => `${own}\n${spelling[row]}\n${libs[lib[row]]}`.toLowerCase());
  searchTexts.set(functions, texts);
  const wanted = text.toLowerCase();
  return texts.map((own) => own.includes(wanted));
}

/**
 * For each signature, find the node of a marked function in its stack. It is ROOT where there is none.
 * @param {Tree} tree @param {ArrayLike<unknown>} marks These are by function. @param {"innermost" | "outermost"} which
 */
export function findFrames(tree, marks, which = "innermost") {
  const { caller, function: functionOf, node: leaves } = tree;
  const isMarked = Uint8Array.from(marks, (mark) => Number(Boolean(mark)));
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
  const bySpelling = new Float64Array(marks.length);
  for (let node = ROOT + 1; node < weights.length; node++) {
    if (flags[node] & OUTERMOST) bySpelling[functionOf[node]] += weights[node];
  }
  /** @type {Map<number, {id: number, name: string, weight: number}>} */
  const found = new Map();
  functions.id.forEach((id, row) => marks[row] && found.set(id, { id, name: functions.name[row], weight: 0 }));
  functions.id.forEach((id, row) => {
    const own = found.get(id);
    if (own) own.weight += bySpelling[row];
  });
  return [...found.values()].filter(({ weight }) => weight).sort((a, b) => b.weight - a.weight);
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
