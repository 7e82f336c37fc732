// A chart of lines or bars over evenly spaced points, which answers to the pointer and the keyboard.

import { fill, h } from "../../dom.js";
import { drawing, MARGIN } from "./drawing.js";

/** @typedef {(number | null)[]} Values An unknown value is a gap. */
/** @typedef {{at: number, label: string, tone: string}} Mark It may stand between two points. */
/**
 * @typedef {object} Figure
 * @property {string} label
 * @property {{tick: string, lines: string[], isHollow?: boolean}[]} points `lines` are read out when it is pointed at.
 * @property {{values: Values, tone: string}[]} series
 * @property {(value: number) => string} format
 * @property {number} [step] The scale's ticks are round multiples of this.
 * @property {boolean} [hasBars]
 * @property {Mark[]} [marks]
 * @property {{value: number, label: string}} [limit]
 * @property {number} [current] This point is the one that the rest of the view is of.
 * @property {(at: number) => void} [onChoose]
 * @property {number[]} [zoom] These are the first and the last point to show.
 * @property {(zoom: number[] | null) => void} [onZoom]
 */

const DRAG_PX = 6;
/** A click waits so long, since it may be the first half of a double-click. */
const DOUBLE_CLICK_MS = 350;

/** A chart draws itself while it is in the page, and again when its size changes. */
class Chart extends HTMLElement {
  #sizes = new ResizeObserver(() => this.#draw());
  #drawing = h("div");
  #cursor = h("div", { class: "cursor", hidden: true });
  #readout = h("div", { class: "readout", role: "status" });
  #at = 0;
  #click = 0;
  /** @type {{at: number, x: number} | null} */
  #press = null;

  /** @param {Figure} figure */
  constructor(figure) {
    super();
    this.figure = figure;
    this.#at = figure.current ?? figure.points.length - 1;
    this.addEventListener("pointermove", (event) => this.#point(this.#pointAt(event)));
    this.addEventListener("pointerdown", (event) => {
      this.#press = event.button ? null : { at: this.#pointAt(event), x: event.clientX };
    });
    this.addEventListener("pointerup", (event) => this.#release(event));
    this.addEventListener("dblclick", () => this.#zoom(null));
    this.addEventListener("keydown", (event) => this.#pressKey(event));
    for (const sign of ["pointerleave", "pointercancel", "blur"]) this.addEventListener(sign, () => this.#hide());
  }

  connectedCallback() {
    fill(this, this.#drawing, this.#cursor, this.#readout);
    this.#sizes.observe(this);
  }

  disconnectedCallback() {
    this.#sizes.disconnect();
    clearTimeout(this.#click);
  }

  get #span() {
    const [first, last] = this.figure.zoom ?? [0, this.figure.points.length - 1];
    const slot = Math.max(1, this.clientWidth - MARGIN.left - MARGIN.right) / (last - first + 1);
    return { first, last, slot, x: (/** @type {number} */ at) => MARGIN.left + (at - first + 0.5) * slot };
  }

  /** @param {PointerEvent} event */
  #pointAt(event) {
    const { first, last, slot } = this.#span;
    const left = event.clientX - this.getBoundingClientRect().left - MARGIN.left;
    return Math.max(first, Math.min(last, first + Math.floor(left / slot)));
  }

  /** @param {number} at */
  #point(at) {
    const { x, slot } = this.#span;
    const from = this.figure.onZoom && this.#press ? this.#press.at : at;
    this.#at = at;
    this.#cursor.hidden = false;
    this.#cursor.style.cssText = `left:${x(Math.min(at, from)) - slot / 2}px;width:${(Math.abs(at - from) + 1) * slot}px`;
    const isLeft = x(at) < this.clientWidth / 2;
    this.#readout.style.cssText = isLeft ? `left:${x(at) + 14}px` : `right:${this.clientWidth - x(at) + 14}px`;
    fill(
      this.#readout,
      this.figure.points[at].lines.map((line) => h("div", {}, line)),
    );
  }

  #hide() {
    this.#press = null;
    this.#cursor.hidden = true;
    fill(this.#readout);
  }

  /** @param {PointerEvent} event */
  #release(event) {
    const [press, at] = [this.#press, this.#pointAt(event)];
    this.#press = null;
    clearTimeout(this.#click);
    if (!press) return;
    if (Math.abs(event.clientX - press.x) <= DRAG_PX) {
      this.#click = setTimeout(() => this.figure.onChoose?.(at), DOUBLE_CLICK_MS);
    } else if (at !== press.at) this.#zoom([Math.min(at, press.at), Math.max(at, press.at)]);
  }

  /** @param {number[] | null} zoom */
  #zoom(zoom) {
    clearTimeout(this.#click);
    if (!this.figure.onZoom) return;
    this.figure.zoom = zoom ?? undefined;
    this.figure.onZoom(zoom);
    this.#hide();
    this.#draw();
  }

  /** @param {KeyboardEvent} event */
  #pressKey(event) {
    const { first, last } = this.#span;
    /** @param {number} at */
    const within = (at) => Math.max(first, Math.min(last, at));
    const [at, reach] = [within(this.#at), Math.max(1, Math.round((last - first) / 4))];
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowLeft: () => this.#point(within(at - 1)),
      ArrowRight: () => this.#point(within(at + 1)),
      Home: () => this.#point(first),
      End: () => this.#point(last),
      Enter: () => this.figure.onChoose?.(at),
      "+": () => this.#zoom([within(at - reach), within(at + reach)]),
      "-": () => this.#zoom(null),
    };
    if (!actions[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    actions[event.key]?.();
  }

  #draw() {
    fill(this.#drawing, drawing(this.figure, this.#span, this.clientWidth, this.clientHeight));
  }
}

customElements.define("data-chart", Chart);

/** @param {Figure} figure */
export function chart(figure) {
  const element = Object.assign(new Chart(figure), { id: `chart-${figure.label.replace(/\W/g, "")}`, tabIndex: 0 });
  return Object.assign(element, { role: "group", ariaLabel: `${figure.label}. The arrow keys read its values.` });
}
