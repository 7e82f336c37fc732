// A hotspot's chart across days. An unknown day is a gap, and a known day without it is zero.

import { rateScale } from "../data/rates.js";
import { words } from "../data/site.js";
import { addDays, datesBetween, DAY_MS, isDate } from "../dates.js";
import { fill, h } from "../dom.js";
import { amount, capitalized, counted, rate, scaleOf } from "../format.js";
import { go, param, remember } from "../route.js";
import { chart } from "./chart.js";
import { segments, select } from "./controls.js";
import { footnote, panel } from "./panel.js";
import { sparkline } from "./sparkline.js";

/** @import { Cell } from "../data/history.js" */
/** @import { Site } from "../types.js" */
/** @typedef {{date: string, label: string, tone: "bad" | "good" | "warn" | "dim"}} Mark The label is ours, never the data's. */

const FEW_DAYS = 7;
const MOST_MARKERS = 100;

/** @param {Site} site @param {Cell[]} cells @param {string} date The known day that is shown. @param {Mark[]} marks */
export function historyPanel(site, cells, date, marks) {
  const place = h("div", { class: "history" });
  const platforms = [...new Set(cells.map((cell) => cell.platform))].sort();
  const { total, event } = words(site);
  /** @type {import("./controls.js").Choice[]} */
  const measures = [
    ["", "Rate"],
    ["total", capitalized(total)],
    ["count", `${capitalized(event)}s`],
  ];
  if (cells.some((cell) => cell.clients)) measures.push(["clients", `${capitalized(words(site).client)}s`]);

  /** @param {import("../route.js").Changes} changes */
  function change(changes) {
    remember(changes);
    const { note, days, figure } = series(site, cells, date, marks);
    const tools = [
      platforms.length > 1 &&
        select(
          "Platform of the chart",
          [["", "All platforms"], ...platforms.map(choice)],
          param("platform"),
          (platform) => change({ platform }),
        ),
      segments("Measure", measures, param("measure"), (measure) => change({ measure })),
    ];
    const handlers = {
      /** @param {any} event */
      plotly_click: ({ points: [{ x }] }) => site.known.has(x) && go({ date: x === site.newest ? null : x }),
      /** @param {any} event */
      plotly_relayout: (event) => {
        const ends = [0, 1].map((end) => String(event[`xaxis.range[${end}]`]).slice(0, 10));
        remember({ range: ends.every(isDate) ? ends.join("..") : null });
      },
    };
    const sketch = sparkline(
      days.map(({ value }) => value),
      "History",
      { mark: days.findIndex((day) => day.date === marks[0]?.date), height: 100 },
    );
    const gaps = days.filter(({ value }) => value === null).length;
    fill(
      place,
      panel(
        { title: "History", note, tools },
        chart(`History: ${days.map((day) => `${day.date} ${day.text}`).join("; ")}`, figure, handlers, sketch),
        footnote(
          "Click a day to open it, drag to zoom, and double-click to zoom out.",
          days.some((day) => day.provisional) && " Hollow points are provisional.",
          gaps > 0 && ` ${counted(gaps, "day")} unknown, or built another way: shown as gaps.`,
        ),
      ),
    );
  }
  change({});
  return place;
}

/** @param {string} text @returns {import("./controls.js").Choice} */
function choice(text) {
  return [text, text];
}

/** @param {Site} site @param {Cell[]} cells @param {string} shown @param {Mark[]} marks */
function series(site, cells, shown, marks) {
  const { unit } = site.index;
  const platform = param("platform");
  const measure = /** @type {const} */ (["total", "count", "clients"]).find((name) => name === param("measure"));
  const { per, rateOn } = rateScale(site, shown, platform);
  const { total, event } = words(site);
  const noun = measure === "count" ? event : measure === "clients" ? words(site).client : null;

  /** @type {Map<string, number>} */
  const sums = new Map();
  for (const cell of cells) {
    if (!platform || cell.platform === platform)
      sums.set(cell.date, (sums.get(cell.date) ?? 0) + cell[measure ?? "total"]);
  }
  const days = datesBetween([...site.known.keys()][0], site.newest).map((date) => {
    const [day, sum] = [site.known.get(date), sums.get(date) ?? 0];
    const isKnown = day && (measure !== "clients" || day.basis.has_clients);
    const value = !isKnown ? null : measure ? sum : rateOn(date, sum);
    const text =
      value === null
        ? "unknown"
        : noun
          ? counted(value, noun)
          : measure
            ? amount(value, unit)
            : `${rate(value, unit)} per ${per}`;
    return { date, value, text, provisional: day?.provisional };
  });
  const top = Math.max(...days.map(({ value }) => value ?? 0));
  const scale = noun ? { name: "", size: 1 } : scaleOf(top, unit);
  /** @param {string} date @param {number} days */
  const instant = (date, days) => new Date(Date.parse(date) + days * DAY_MS).toISOString();
  const drawn = marks.filter(({ date }) => date >= days[0].date && date <= site.newest);

  /** @param {import("./chart.js").Colors} colors */
  function figure(colors) {
    const zoom = param("range").split("..").filter(isDate);
    const line = {
      x: days.map(({ date }) => date),
      y: days.map(({ value }) => value && value / scale.size),
      hovertext: days.map(({ date, text }) => `${date}<br>${text}`),
      hoverinfo: "text",
      mode: "lines+markers",
      cliponaxis: false,
      line: { color: colors.accent, width: 2 },
      marker: {
        size: days.length > MOST_MARKERS ? 3 : 6,
        color: days.map(({ provisional }) => (provisional ? colors.surface : colors.accent)),
        line: { color: colors.accent, width: 1.5 },
      },
    };
    const upright = { yref: "paper", y0: 0, y1: 1, layer: "below" };
    const layout = {
      hovermode: "x",
      margin: { l: 68, r: 18, t: 12 + 13 * Math.min(drawn.length, 2), b: 30 },
      xaxis: {
        type: "date",
        fixedrange: false,
        tickformat: days.length > 300 ? "%Y-%m-%d" : "%b %-d",
        ...(days.length < FEW_DAYS && {
          dtick: DAY_MS,
          range: [instant(site.newest, 0.5 - FEW_DAYS), instant(site.newest, 0.5)],
        }),
        ...(zoom.length === 2 && { range: [zoom[0], addDays(zoom[1], 1)] }),
      },
      yaxis: { ticksuffix: ` ${scale.name}`, exponentformat: "none", ...(!top && { range: [0, 1] }) },
      shapes: [
        {
          ...upright,
          type: "rect",
          x0: instant(shown, -0.4),
          x1: instant(shown, 0.4),
          fillcolor: colors.line,
          opacity: 0.7,
          line: { width: 0 },
        },
        ...drawn.map(({ date, tone }) => ({
          ...upright,
          type: "line",
          x0: date,
          x1: date,
          line: { color: colors[tone], width: 1.5, dash: "dot" },
        })),
      ],
      annotations: drawn.map(({ date, label, tone }, at) => ({
        x: date,
        yref: "paper",
        y: 1,
        yanchor: "bottom",
        yshift: 13 * (at % 2),
        text: `${label} ${date}`,
        font: { color: colors[tone] },
        showarrow: false,
      })),
    };
    return { data: [line], layout };
  }
  return { note: noun ? `${noun}s a day` : measure ? `${total} a day` : `${total} per ${per}`, days, figure };
}
