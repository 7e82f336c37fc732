// A hotspot's callers: the hotspot on top, and under each function those that called it.

import { fill, h } from "../dom.js";
import { amount, percent } from "../format.js";
import { param, remember } from "../route.js";

/** @import { Detail, Frame, Stack, Unit } from "../types.js" */
/** @typedef {{frame: Frame, total: number, key: number, callee: Box | null, callers: Map<string, Box>}} Box */

const ROW_PX = 21;
const MOST_ROWS = 24;
const NARROWEST = 0.004;

/** @param {Detail} detail @param {Stack[]} stacks @param {Unit} unit @param {boolean} withNoise */
export function flameGraph(detail, stacks, unit, withNoise) {
  const { root, byKey } = callerTree(detail, stacks, withNoise);
  const graph = h("div", { class: "flame", role: "group", "aria-label": "Flame graph of callers", onkeydown: move });
  const hint = "Choose a frame to zoom in on its callers. The arrow keys move between frames.";
  const caption = h("p", { class: "footnote caption" }, hint);
  /** @type {Map<Box, HTMLElement>} */
  const drawn = new Map();

  /** @param {Box} box */
  const describe = (box) => `${box.frame.name} · ${amount(box.total, unit)}, ${percent(box.total / (root.total || 1))}`;
  /** @param {Box} box */
  const callersOf = (box) => [...box.callers.values()].sort((a, b) => b.total - a.total);

  /** @param {Box} zoomed */
  function draw(zoomed) {
    drawn.clear();
    let rows = 0;
    let isCut = false;
    /** @param {Box} box @param {number} row @param {number} left @param {number} width */
    function place(box, row, left, width) {
      rows = Math.max(rows, row + 1);
      const show = () => fill(caption, describe(box));
      const attributes = {
        id: `frame-${box.key}`,
        class:
          box === root ? "self" : box.frame.noise ? "noise" : box.frame.lib ? `native shade-${box.key % 3}` : "script",
        style: `top:${row * ROW_PX}px;left:${left * 100}%;width:${width * 100}%`,
        tabindex: box === zoomed ? 0 : -1,
        "aria-label": describe(box),
        onmouseenter: show,
        onfocus: show,
        onclick: () => {
          remember({ zoom: box === root ? null : box.key.toString(36) });
          draw(box);
        },
      };
      drawn.set(box, h("button", attributes, width > 0.025 && box.frame.name.replace(/^(?:[a-z][a-z0-9_]*::)+/, "")));
    }
    /** @param {Box} box @param {number} row @param {number} left @param {number} rowsLeft */
    function placeCallers(box, row, left, rowsLeft) {
      for (const caller of callersOf(box)) {
        const width = caller.total / zoomed.total;
        if (!(width >= NARROWEST)) return;
        isCut ||= !rowsLeft;
        if (!rowsLeft) return;
        place(caller, row, left, width);
        placeCallers(caller, row + 1, left, rowsLeft - 1);
        left += width;
      }
    }
    const chain = [];
    for (let box = /** @type {Box | null} */ (zoomed); box; box = box.callee) chain.unshift(box);
    chain.forEach((box, row) => place(box, row, 0, 1));
    placeCallers(zoomed, chain.length, 0, MOST_ROWS);
    fill(graph, [...drawn.values()]).style.height = `${rows * ROW_PX}px`;
    fill(caption, isCut ? `The stacks go deeper than this. ${hint}` : hint);
  }

  /** @param {KeyboardEvent} event */
  function move(event) {
    const box = [...drawn].find(([, button]) => button === event.target)?.[0];
    if (!box || event.altKey) return;
    const peers = box.callee ? callersOf(box.callee) : [];
    /** @type {Record<string, Box | null | undefined>} */
    const targets = {
      ArrowUp: box.callee,
      ArrowDown: callersOf(box)[0],
      ArrowLeft: peers[peers.indexOf(box) - 1],
      ArrowRight: peers[peers.indexOf(box) + 1],
    };
    if (event.key in targets) event.preventDefault();
    const target = targets[event.key];
    if (target) drawn.get(target)?.focus();
  }

  draw(byKey.get(parseInt(param("zoom"), 36)) ?? root);
  return [graph, caption];
}

/** @param {Detail} detail @param {Stack[]} stacks @param {boolean} withNoise */
function callerTree({ name, lib, total }, stacks, withNoise) {
  /** @type {Box} */
  const root = { frame: { name, lib, noise: null, inline: false }, total, key: 0, callee: null, callers: new Map() };
  /** @type {Map<number, Box>} */
  const byKey = new Map();
  for (const stack of stacks) {
    let callee = root;
    for (const frame of stack.frames.slice(stack.hotspotAt + 1)) {
      if (frame.noise && !withNoise) continue;
      const box = callee.callers.get(frame.name) ?? {
        frame,
        total: 0,
        key: pathKey(callee.key, frame.name),
        callee,
        callers: new Map(),
      };
      box.total += stack.total;
      callee.callers.set(frame.name, box);
      byKey.set(box.key, box);
      callee = box;
    }
  }
  return { root, byKey };
}

/** A hash of a path's names, so that a link names the same path on any day. @param {number} key @param {string} name */
export function pathKey(key, name) {
  let hash = key ^ 0x811c9dc5;
  for (let at = 0; at < name.length; at++) hash = Math.imul(hash ^ name.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}
