// The SVG of a chart. The style sheet gives the colours.

import { svg } from "../../dom.js";
import { linePath } from "./lines.js";

/** @import { Figure, Mark } from "./chart.js" */

export const MARGIN = { left: 66, right: 14, top: 12, bottom: 26 };
const LETTER_PX = 6.4;
const MARK_ROW_PX = 13;
const MARK_ROWS = 2;

/**
 * @param {Figure} figure @param {{first: number, last: number, slot: number, x: (at: number) => number}} span
 * @param {number} width @param {number} height
 */
export function drawing(
  { points, series, format, step = 1, hasBars, marks = [], limit, current },
  span,
  width,
  height,
) {
  const { first, last, slot, x } = span;
  const shown = points.map((_, at) => at).slice(first, last + 1);
  const shownMarks = marks.filter(({ at }) => at >= first - 0.5 && at <= last + 0.5);
  const [top, floor] = [MARGIN.top + (shownMarks.length ? MARK_ROWS * MARK_ROW_PX : 0), height - MARGIN.bottom];
  const largest = Math.max(limit?.value ?? 0, ...series.flatMap(({ values }) => shown.map((at) => values[at] ?? 0)));
  const levels = roundLevels(largest / step || 1, hasBars).map((level) => level * step);
  /** @param {number} value */
  const y = (value) => floor - (value / levels[levels.length - 1]) * (floor - top);
  /** @param {number} value @param {string} tone */
  const across = (value, tone) =>
    svg("path", { class: tone, d: `M${MARGIN.left} ${y(value)}H${width - MARGIN.right}` });
  const every = Math.ceil((Math.max(...points.map(({ tick }) => tick.length)) * LETTER_PX + 18) / slot);

  /** @param {Figure["series"][number]} series */
  function shapes({ values, tone }) {
    const known = shown.filter((at) => values[at] !== null);
    /** @param {number} at */
    const height = (at) => y(Number(values[at]));
    const each = known.map((at) =>
      hasBars
        ? svg("rect", { x: x(at) - slot * 0.44, y: height(at), width: slot * 0.88, height: floor - height(at) })
        : slot > 7 && svg("circle", { class: points[at].isHollow && "hollow", cx: x(at), cy: height(at), r: 2.8 }),
    );
    return svg(
      "g",
      { class: `series ${tone}` },
      !hasBars && svg("path", { d: linePath(values, x, y, first, last + 1) }),
      each,
    );
  }
  const isCurrentShown = current !== undefined && current >= first && current <= last;
  return svg(
    "svg",
    { width, height, "aria-hidden": "true" },
    isCurrentShown &&
      svg("rect", {
        class: "current",
        x: x(current) - Math.min(slot, 24) / 2,
        y: top,
        width: Math.min(slot, 24),
        height: floor - top,
      }),
    levels.map((level) => [
      across(level, "grid"),
      svg("text", { class: "level", x: MARGIN.left - 7, y: y(level) + 4 }, format(level)),
    ]),
    shown
      .filter((at) => (at - first) % every === 0 && x(at) < width - 20)
      .map((at) => svg("text", { class: "tick", x: x(at) - (hasBars ? slot / 2 : 0), y: floor + 17 }, points[at].tick)),
    markShapes(shownMarks, x, width, top, floor),
    limit && [across(limit.value, "limit"), svg("text", { x: MARGIN.left + 4, y: y(limit.value) - 4 }, limit.label)],
    series.map(shapes),
  );
}

/** Marks come in order of importance, and one with no room left goes without its label. @param {Mark[]} marks @param {(at: number) => number} x @param {number} width @param {number} top @param {number} floor */
function markShapes(marks, x, width, top, floor) {
  /** @type {number[][][]} */
  const taken = Array.from({ length: MARK_ROWS }, () => []);
  return marks.map(({ at, label, tone }) => {
    const half = (label.length * LETTER_PX) / 2 + 4;
    const middle = Math.max(half, Math.min(width - half, x(at)));
    const row = taken.findIndex((spans) =>
      spans.every(([left, right]) => right < middle - half || left > middle + half),
    );
    taken[row]?.push([middle - half, middle + half]);
    return svg(
      "g",
      { class: `mark ${tone}` },
      svg("path", { d: `M${x(at)} ${top}V${floor}` }),
      row >= 0 && svg("text", { x: middle, y: top - 4 - row * MARK_ROW_PX }, label),
    );
  });
}

/** Give a few round values from zero to the largest or just past it. @param {number} largest */
function roundLevels(largest, areWhole = false) {
  const power = 10 ** Math.floor(Math.log10(largest / 4));
  const step = Math.max(areWhole ? 1 : 0, power * ([1, 2, 5].find((size) => size * power * 4 >= largest) ?? 10));
  return Array.from({ length: Math.ceil(largest / step - 1e-9) + 1 }, (_, level) => level * step);
}
