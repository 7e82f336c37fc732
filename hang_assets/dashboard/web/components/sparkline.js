import { svg } from "../dom.js";

const WIDTH = 132;
const PAD = 3;

/**
 * From zero up, with a gap for each unknown day. The line takes its tone from the marked day on.
 * @param {(number | null)[]} values @param {string} label
 * @param {{mark?: number, tone?: string, height?: number}} options
 */
export function sparkline(values, label, { mark = -1, tone = "plain", height = 32 } = {}) {
  const top = Math.max(...values.map((value) => value ?? 0)) || 1;
  /** @param {number} at */
  const x = (at) => (PAD + (values.length > 1 ? at / (values.length - 1) : 1) * (WIDTH - 2 * PAD)).toFixed(1);
  /** @param {number} value */
  const y = (value) => (height - PAD - (value / top) * (height - 2 * PAD)).toFixed(1);

  /** @param {number} first @param {number} end */
  function path(first, end) {
    const steps = values.slice(first, end).map((value, step, own) => {
      if (value === null) return "";
      const point = `${x(first + step)} ${y(value)}`;
      // A line of no length shows as a dot, so that a day between two gaps is seen.
      return (own[step - 1] ?? null) === null ? `M${point}h0` : `L${point}`;
    });
    return steps.join("");
  }
  const marked = mark >= 0 && mark < values.length;
  return svg(
    "svg",
    {
      class: "sparkline",
      viewBox: `0 0 ${WIDTH} ${height}`,
      width: WIDTH,
      height,
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": label,
    },
    svg("path", { class: "floor", d: `M${PAD} ${y(0)}H${WIDTH - PAD}` }),
    marked && svg("path", { class: "mark", d: `M${x(mark)} 0V${height}` }),
    svg("path", { d: path(0, marked ? mark : values.length), class: !marked && tone }),
    marked && svg("path", { d: path(Math.max(0, mark - 1), values.length), class: tone }),
  );
}
