// Plotly, loaded when the first chart is shown. It reads markup in its labels, so no name from the data may reach it.

import { fill, h } from "../dom.js";
import { failure } from "./panel.js";

/** @typedef {Record<"accent" | "bad" | "good" | "warn" | "text" | "dim" | "line" | "surface", string>} Colors */
/** @typedef {{data: object[], layout: Record<string, any>}} Figure */

/** @type {Promise<any> | undefined} */
let library;

function loadPlotly() {
  library ??= new Promise((resolve, reject) => {
    const onerror = () => {
      library = undefined;
      reject(new Error("The chart library did not load."));
    };
    const onload = () => resolve(Reflect.get(window, "Plotly"));
    document.head.append(h("script", { src: new URL("../plotly.min.js", import.meta.url).href, onload, onerror }));
  });
  return library;
}

/** Draws itself while it is in the page, and again when its size or the theme changes. */
class Chart extends HTMLElement {
  /** @type {(colors: Colors) => Figure} */
  figure = () => ({ data: [], layout: {} });
  /** @type {Record<string, (event: any) => void>} */
  handlers = {};
  /** @type {any} */
  #plotly;
  #plot = h("div");
  #redraw = () => void this.#draw().catch((error) => fill(this, failure(error)));
  #sizes = new ResizeObserver(this.#redraw);
  #themes = new MutationObserver(this.#redraw);
  #darkness = matchMedia("(prefers-color-scheme: dark)");

  connectedCallback() {
    this.append(this.#plot);
    this.#sizes.observe(this);
    this.#themes.observe(document.documentElement, { attributeFilter: ["data-theme"] });
    this.#darkness.addEventListener("change", this.#redraw);
  }

  disconnectedCallback() {
    this.#sizes.disconnect();
    this.#themes.disconnect();
    this.#darkness.removeEventListener("change", this.#redraw);
    this.#plotly?.purge(this.#plot);
  }

  async #draw() {
    const plotly = await loadPlotly();
    if (!this.isConnected) return;
    const colors = this.#colors();
    const { data, layout } = this.figure(colors);
    const axis = { gridcolor: colors.line, linecolor: colors.line, zeroline: false, fixedrange: true };
    const themed = {
      width: this.clientWidth,
      height: this.clientHeight,
      margin: { l: 62, r: 18, t: 24, b: 30 },
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      showlegend: false,
      font: { family: getComputedStyle(this).fontFamily, size: 11.5, color: colors.dim },
      hoverlabel: { bgcolor: colors.surface, bordercolor: colors.dim, font: { color: colors.text }, align: "left" },
      ...layout,
      xaxis: { ...axis, showgrid: false, showline: true, ...layout.xaxis },
      yaxis: { ...axis, rangemode: "tozero", nticks: 5, ticklabelstandoff: 6, ...layout.yaxis },
    };
    const isFirst = !this.#plotly;
    this.#plotly = plotly;
    if (isFirst) fill(this, this.#plot);
    const plot = await plotly.react(this.#plot, data, themed, {
      displayModeBar: false,
      showTips: false,
      doubleClick: "autosize",
    });
    if (isFirst) for (const [event, handler] of Object.entries(this.handlers)) plot.on?.(event, handler);
    this.removeAttribute("aria-busy");
  }

  /** The style sheet's colours, as the theme resolves them. */
  #colors() {
    const entries = ["accent", "bad", "good", "warn", "text", "dim", "line", "surface"].map((name) => {
      this.style.color = `var(--${name})`;
      return [name, getComputedStyle(this).color];
    });
    return /** @type {Colors} */ (Object.fromEntries(entries));
  }
}

customElements.define("plotly-chart", Chart);

/**
 * @param {string} label @param {Chart["figure"]} figure @param {Chart["handlers"]} handlers By Plotly's event names.
 * @param {Element} [sketch] Stands in until the library has loaded, which is most of the wait on a first visit.
 */
export function chart(label, figure, handlers = {}, sketch) {
  const element = Object.assign(new Chart(), { figure, handlers, role: "img", ariaLabel: label, ariaBusy: "true" });
  return fill(element, sketch);
}
