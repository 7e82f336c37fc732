// Numbers as people read them.

/** @import { Effect, Unit } from "./types.js" */

const UNKNOWN = "–";
const MINUS = "−";

/** @type {Partial<Record<Unit, [string, number][]>>} */
const SCALES = {
  ms: [
    ["h", 3_600_000],
    ["min", 60_000],
    ["s", 1000],
  ],
  bytes: [
    ["GiB", 2 ** 30],
    ["MiB", 2 ** 20],
    ["KiB", 2 ** 10],
  ],
};
const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const TENTHS = new Intl.NumberFormat("en-US", { minimumFractionDigits: 1, maximumFractionDigits: 1 });
const SMALL = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 2 });
const ROUND = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3, notation: "compact" });
const LONGEST_UNIT_ON_A_SCALE = 3;
const SECONDS_PER_HOUR = 3600;

/** @param {number | null} value */
export function number(value) {
  return value === null ? UNKNOWN : (Math.abs(value) >= 10 ? WHOLE : SMALL).format(value);
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Give the largest multiple of the unit that an amount reaches. @param {number} value @param {Unit} unit */
export function scaleOf(value, unit) {
  const [name, size] = SCALES[unit]?.find(([, size]) => Math.abs(value) >= size) ?? [unit, 1];
  return { name, size };
}

/** @param {number | null} value @param {Unit} unit */
export function amount(value, unit) {
  if (value === null) return UNKNOWN;
  const { name, size } = scaleOf(value, unit);
  return `${size === 1 ? number(value) : TENTHS.format(value / size)} ${name}`;
}

/** @param {number | null} share */
export function percent(share) {
  if (share === null || !Number.isFinite(share)) return UNKNOWN;
  if (share > 0 && share < 0.0005) return "<0.1%";
  const needsTenths = (share > 0 && share < 0.0995) || (share >= 0.995 && share < 0.9995);
  return `${(needsTenths ? TENTHS : WHOLE).format(share * 100)}%`;
}

/** @param {number | null} value @param {(size: number) => string} format */
export function signed(value, format) {
  if (value === null) return UNKNOWN;
  return `${value > 0 ? "+" : value < 0 ? MINUS : ""}${format(Math.abs(value))}`;
}

/** @param {string} text */
export function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {number[]} values */
export function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

const PRECISE = new Intl.NumberFormat("en-US", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });

/** Name what `rate` divides by, as `per_text` in history/rates/effects.py does. @param {string} per */
export function perText(per) {
  return per === "recorded hour" ? "second" : per;
}

/** Say how many of what `perText` names are in one `per`. @param {string} per */
export function perSize(per) {
  return per === "recorded hour" ? SECONDS_PER_HOUR : 1;
}

/** Rates are often well below one, so they keep three digits. @param {number} value @param {Unit} unit @param {string} per */
export function rate(value, unit, per) {
  const { name, size } = scaleOf(value / perSize(per), unit);
  return `${value && PRECISE.format(value / perSize(per) / size)} ${name}`;
}

/** @param {{before: number, after: number, per: string}} rates @param {Unit} unit */
export function beforeAndAfter({ before, after, per }, unit) {
  return `${rate(before, unit, per)} → ${rate(after, unit, per)}`;
}

/** Write a ratio as `change_text` in history/rates/effects.py does. @param {number} ratio */
export function changeText(ratio) {
  if (ratio >= 100) return `${WHOLE.format(ratio)} times`;
  const points = Math.round((ratio - 1) * 100);
  return `${points < 0 ? MINUS : "+"}${Math.abs(points)}%`;
}

/** @param {number} before @param {number} after */
export function relativeChange(before, after) {
  if (!before) return after ? "new" : UNKNOWN;
  return changeText(after / before);
}

/** @param {Effect} effect */
export function effectChange({ before, after, ratio }) {
  return ratio === null ? relativeChange(before, after) : changeText(ratio);
}

/** @param {Effect} effect */
export function effectInterval({ low, high }) {
  return high === null ? "" : `${changeText(low)} to ${changeText(high)}`;
}

/** Write a round value on a chart's scale. @param {number} value @param {string} unit */
export function level(value, unit) {
  return `${ROUND.format(value)} ${unit.length > LONGEST_UNIT_ON_A_SCALE ? "" : unit}`;
}

/** @param {number | null} seconds */
export function secondsText(seconds) {
  return seconds === null ? UNKNOWN : `${seconds && PRECISE.format(seconds)} s`;
}
