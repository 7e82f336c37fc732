import { svg } from "../../dom.js";

/** @import { Values } from "./chart.js" */

/** Draw a line through some values. @param {Values} values @param {(at: number) => number} x @param {(value: number) => number} y */
export function linePath(values, x, y, first = 0, end = values.length) {
  const steps = values.slice(first, end).map((value, step, own) => {
    if (value === null) return "";
    const point = `${x(first + step).toFixed(1)} ${y(value).toFixed(1)}`;
    // A line of no length shows as a dot, so that a day between two gaps is seen.
    return (own[step - 1] ?? null) === null ? `M${point}h0` : `L${point}`;
  });
  return steps.join("");
}

/**
 * Draw a small line from zero up. It takes its tone from the marked point on.
 * @param {Values} values @param {string} label @param {{mark?: number, tone?: string, height?: number}} options
 */
export function sparkline(values, label, { mark = -1, tone = "plain", height = 32 } = {}) {
  const [width, pad] = [132, 3];
  const top = Math.max(...values.map((value) => value ?? 0)) || 1;
  /** @param {number} at */
  const x = (at) => pad + (values.length > 1 ? at / (values.length - 1) : 1) * (width - 2 * pad);
  /** @param {number} value */
  const y = (value) => height - pad - (value / top) * (height - 2 * pad);
  const isMarked = mark >= 0 && mark < values.length;
  return svg(
    "svg",
    { class: "sparkline", width, height, role: "img", "aria-label": label },
    svg("path", { class: "floor", d: `M${pad} ${y(0)}H${width - pad}` }),
    isMarked && svg("path", { class: "mark", d: `M${x(mark)} 0V${height}` }),
    svg("path", { d: linePath(values, x, y, 0, isMarked ? mark : values.length), class: !isMarked && tone }),
    isMarked && svg("path", { d: linePath(values, x, y, Math.max(0, mark - 1)), class: tone }),
  );
}
