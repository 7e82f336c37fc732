// A function's chart across days. An unknown day is a gap, and a known day without it is zero.

import { timeline, timelineDates } from "../../components/charts/timeline.js";
import { segments } from "../../components/controls.js";
import { FINDING_TONES } from "../../components/names.js";
import { footnote, panel } from "../../components/panel.js";
import { words } from "../../data/site.js";
import { isKnown, rateIn } from "../../data/slices.js";
import { fill, h } from "../../dom.js";
import { amount, capitalized, counted, level, perSize, perText, rate, scaleOf } from "../../format.js";
import { go, param, remember } from "../../route.js";

/** @import { DateMark } from "../../components/charts/timeline.js" */
/** @import { Choice } from "../../components/controls.js" */
/** @import { History } from "../../data/history.js" */
/** @import { Slicer } from "../../data/slices.js" */
/** @import { Bug, Finding, Scope, Site } from "../../types.js" */

const SCOPE_NAMES = { function: "with its callees", hotspot: "own stacks" };

/** @param {Site} site @param {Slicer} slicer @param {History} history @param {{scope: Scope, date: string, marks: DateMark[]}} shown */
export function historyPanel(site, slicer, history, { scope, date, marks }) {
  const place = h("div", { class: "history" });
  const { unit } = site.index;
  const { total, event, client } = words(site);
  const slices = timelineDates(site).map((other) => slicer(other));
  const { era, per } = slicer(date);
  /** @type {Choice[]} */
  const measures = [
    ["", "Rate"],
    ["total", capitalized(total)],
    ["count", `${capitalized(event)}s`],
  ];
  if (scope === "hotspot" && [...history.values()].some(({ hotspot }) => hotspot.clients))
    measures.push(["clients", `${capitalized(client)}s`]);

  function draw() {
    const measure = /** @type {"" | "total" | "count" | "clients"} */ (
      measures.find(([name]) => name === param("measure"))?.[0] ?? ""
    );
    const noun = measure === "count" ? event : measure === "clients" ? client : null;
    /** @param {Scope} own */
    const valuesOf = (own) =>
      slices.map((slice) => {
        const sums = history.get(slice.date)?.[own] ?? { total: 0, count: 0, clients: 0 };
        if (!measure) return rateIn(slice, era, sums.total);
        return isKnown(slice) && (measure !== "clients" || site.known.get(slice.date)?.basis.has_clients)
          ? sums[measure]
          : null;
      });
    /** @param {number} value */
    const text = (value) =>
      noun ? counted(value, noun) : measure ? amount(value, unit) : `${rate(value, unit, per)} per ${perText(per)}`;
    const second = scope === "function" ? "hotspot" : "function";
    const series = [
      { values: valuesOf(scope), tone: "main", name: SCOPE_NAMES[scope] },
      { values: valuesOf(second), tone: "second", name: SCOPE_NAMES[second] },
    ];
    if (measure === "clients" || String(series[0].values) === String(series[1].values)) series.pop();
    const largest = Math.max(...series.flatMap(({ values }) => values.map(Number)));
    const divisor = measure ? 1 : perSize(per);
    const scale = noun ? { name: "", size: 1 } : scaleOf(largest / divisor, unit);
    const figure = timeline(site, {
      ...{ label: "History", series, marks, current: date },
      format: (value) => level(value / divisor / scale.size, scale.name),
      step: scale.size * divisor,
      linesOn: (at) =>
        series[0].values[at] === null
          ? [slices[at].missing ?? slices[at].unknown ?? "It was built another way, so this is not known."]
          : series.map(({ values, name }) => `${text(Number(values[at]))}${series.length > 1 ? `, ${name}` : ""}`),
      onChoose: (chosen) => go({ date: chosen, since: chosen }),
    });
    const tools = [
      series.length > 1 &&
        h(
          "span",
          { class: "key note" },
          series.map(({ tone, name }) => h("span", {}, h("i", { class: `stroke ${tone}` }), name)),
        ),
      segments("Measure", measures, measure, (chosen) => {
        remember({ measure: chosen });
        draw();
      }),
    ];
    const gaps = series[0].values.filter((value) => value === null).length;
    fill(
      place,
      panel(
        {
          title: "History",
          note: noun ? `${noun}s a day` : measure ? `${total} a day` : `${total} per ${perText(per)}`,
          tools,
        },
        figure,
        footnote(
          "Click a day to open it, drag to zoom, and double-click to zoom out.",
          slices.some((slice) => site.known.get(slice.date)?.provisional) && " Hollow points are provisional.",
          gaps > 0 && ` Gaps are unknown (${counted(gaps, "day")}); point at one to see why.`,
        ),
      ),
    );
  }
  draw();
  return place;
}

/** Mark the fixes of the bugs that tag its stacks, or did so before their fix, and its findings. @param {Site} site @param {number} id @param {Bug[]} tagging @param {Finding[]} findings */
export function marksOf(site, id, tagging, findings) {
  const bugs = site.index.bugs.filter((bug) => tagging.includes(bug) || bug.seen?.hotspots.includes(id));
  const fixes = [...new Set(bugs.flatMap((bug) => bug.fixed_in ?? []))];
  /** @type {DateMark[]} */
  const marks = fixes.map((date) => ({ date, label: `fix ${date}`, tone: "good" }));
  for (const { kind, onset, recovered } of findings) {
    const tone = FINDING_TONES[kind];
    if (!fixes.includes(onset))
      marks.push({
        date: onset,
        label: `${kind === "data" ? "notice" : "onset"} ${onset}`,
        tone: tone === "plain" ? "dim" : tone,
      });
    if (recovered && !fixes.includes(recovered) && kind !== "data")
      marks.push({ date: recovered, label: `over ${recovered}`, tone: "dim" });
  }
  return marks;
}
