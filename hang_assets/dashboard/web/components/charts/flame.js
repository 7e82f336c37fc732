// A flame graph. Its root is on top, and under each box are its callers, or else what it calls.

import { idText } from "../../data/files.js";
import { fill, h } from "../../dom.js";
import { param, remember } from "../../route.js";

/** @import { Box } from "../../types.js" */
/**
 * @template {Box} Own
 * @typedef {object} Options
 * @property {string} label
 * @property {string} zoomParam The URL's parameter of this name holds the zoom.
 * @property {(box: Own) => string} describe It gives a box's figures.
 * @property {(box: Own) => Node} [link]
 * @property {(box: Own, zoomed: Own) => {prefix: string, tone: string, depth: number}} [paint]
 * @property {(box: Own) => boolean} [isFound]
 */

const ROW_PX = 21;
const MOST_ROWS = 40;
const NARROWEST = 0.003;
const NARROWEST_NAMED = 0.02;
const KEY_DIGITS = 5;
const HINT = "Choose a frame to zoom in on it. The arrow keys move between frames.";

/** @template {Box} Own @param {Own} root @param {Options<Own>} options */
export function flameGraph(root, { label, zoomParam, describe, link, paint, isFound }) {
  /** @typedef {{box: Own, path: string, above: Placed | null, under?: Placed[]}} Placed */
  const graph = h("div", { class: "flame", role: "group", "aria-label": label, onkeydown: move });
  const caption = h("p", { class: "footnote caption" });
  /** @type {Map<Placed, HTMLElement>} */
  const drawn = new Map();

  /** A path is made of ids, so that a link names the same path on any day. @param {Placed} above @returns {Placed[]} */
  const under = (above) =>
    (above.under ??= /** @type {Own[]} */ (above.box.under())
      .filter(({ size }) => size >= NARROWEST * above.box.size)
      .sort((a, b) => b.size - a.size || a.id - b.id)
      .map((box) => ({ box, above, path: above.path + idText(box.id).slice(0, KEY_DIGITS) })));

  /** @param {Placed} zoomed */
  function draw(zoomed) {
    drawn.clear();
    let rows = 0;
    let isCut = false;
    /** @param {Placed} placed @param {number} row @param {number} left @param {number} width */
    function place(placed, row, left, width) {
      const { box, path } = placed;
      const painted = paint?.(box, zoomed.box);
      const tone = painted?.tone ?? `${box.kind} shade-${box.id % 3}`;
      const show = () => fill(caption, h("b", {}, describe(box)), " · ", (box.id && link?.(box)) || box.name);
      rows = Math.max(rows, row + 1);
      const attributes = {
        id: `${zoomParam}-${path}`,
        class: `${tone}${isFound ? (isFound(box) ? " found" : " faded") : ""}`,
        style: `top:${row * ROW_PX}px;left:${left * 100}%;width:${width * 100}%;${painted ? `--depth:${painted.depth}%` : ""}`,
        tabindex: placed === zoomed ? 0 : -1,
        title: `${box.name} · ${describe(box)}`,
        onfocus: show,
        onclick: () => {
          remember({ [zoomParam]: path });
          draw(placed);
          show();
        },
      };
      const text =
        width > NARROWEST_NAMED && `${painted?.prefix ?? ""}${box.name.replace(/^(?:[a-z][a-z0-9_]*::)+(?=.*::)/, "")}`;
      drawn.set(placed, h("button", attributes, text));
    }
    /** @param {Placed} above @param {number} row @param {number} left @param {number} rowsLeft */
    function placeUnder(above, row, left, rowsLeft) {
      for (const placed of under(above)) {
        const width = placed.box.size / zoomed.box.size;
        if (!(width >= NARROWEST)) return;
        isCut ||= !rowsLeft;
        if (!rowsLeft) return;
        place(placed, row, left, width);
        placeUnder(placed, row + 1, left, rowsLeft - 1);
        left += width;
      }
    }
    const chain = [];
    for (let placed = /** @type {Placed | null} */ (zoomed); placed; placed = placed.above) chain.unshift(placed);
    chain.forEach((placed, row) => place(placed, row, 0, 1));
    placeUnder(zoomed, chain.length, 0, MOST_ROWS);
    fill(
      caption,
      isCut && "The stacks go deeper than this. ",
      HINT,
      zoomed.above && [" Zoomed in on ", link?.(zoomed.box) ?? zoomed.box.name, "."],
    );
    fill(graph, [...drawn.values()]).style.height = `${rows * ROW_PX}px`;
  }

  /** @param {KeyboardEvent} event */
  function move(event) {
    const placed = [...drawn].find(([, button]) => button === event.target)?.[0];
    if (!placed || event.altKey) return;
    const peers = placed.above ? under(placed.above) : [];
    /** @type {Record<string, Placed | null | undefined>} */
    const targets = {
      ArrowUp: placed.above,
      ArrowDown: under(placed)[0],
      ArrowLeft: peers[peers.indexOf(placed) - 1],
      ArrowRight: peers[peers.indexOf(placed) + 1],
    };
    if (event.key in targets) event.preventDefault();
    const target = targets[event.key];
    if (target) drawn.get(target)?.focus();
  }

  /** @type {Placed} */
  let start = { box: root, path: "", above: null };
  const wanted = param(zoomParam);
  for (let next; (next = under(start).find(({ path }) => wanted.startsWith(path)));) start = next;
  draw(start);
  return [caption, graph];
}
