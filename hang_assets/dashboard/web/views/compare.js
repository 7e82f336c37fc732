// Two dates or ranges, by hotspot.

import { findingBadge, hotspotLink } from "../components/labels.js";
import { empty, failure, figures, footnote, panel } from "../components/panel.js";
import { pager, pageOf, sorted, table } from "../components/table.js";
import { downloadCsv } from "../csv.js";
import { compare, loadNames, parseRange, rangesAround, rangeText } from "../data/comparison.js";
import { idText, Problem } from "../data/files.js";
import { findingsOn } from "../data/findings.js";
import { chosenDate, words } from "../data/site.js";
import { addDays, daysBetween } from "../dates.js";
import { h } from "../dom.js";
import { capitalized, counted, rate, relativeChange, signed, sum } from "../format.js";
import { go, linkTo, param } from "../route.js";

/** @import { Column } from "../components/table.js" */
/** @import { Change, Range } from "../data/comparison.js" */
/** @import { Site, View } from "../types.js" */

const TITLE = "Compare";
const WEEK = 7;
const PARTS = /** @type {const} */ (["before", "after", "change", "more", "longer"]);

/** @param {Site} site @returns {Promise<View>} */
export async function comparison(site) {
  const span = daysBetween([...site.known.keys()][0] ?? chosenDate(site), site.newest) + 1;
  const usual = latest(site, Math.max(1, Math.min(WEEK, Math.floor(span / 2))));
  const ranges = ["a", "b"].map((side, at) => (param(side) ? parseRange(param(side)) : usual[at]));
  const results = await resultPanels(site, ranges).catch((error) => {
    if (!(error instanceof Problem)) throw error;
    return panel({ title: "Nothing to compare" }, empty(error.message));
  });
  const head = h("div", { class: "title" }, h("h1", {}, TITLE), h("span", { class: "note" }, site.thread.name));
  return { title: TITLE, content: [head, rangeForm(site, ranges), results] };
}

/** @param {Site} site @param {number} days */
function latest(site, days) {
  return rangesAround(addDays(site.newest, 1 - days), days);
}

/** @param {Site} site @param {Range[]} ranges */
function rangeForm(site, ranges) {
  const labels = ["Before", "After"];
  const inputs = ranges.map((range, side) =>
    range.map((value, end) =>
      h("input", {
        id: `date-${side}-${end}`,
        type: "date",
        value,
        required: true,
        "aria-label": `${labels[side]}, ${end ? "last" : "first"} day`,
      }),
    ),
  );
  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    const [a, b] = inputs.map(([first, last]) => rangeText([first.value, last.value]));
    go({ a, b, page: null });
  }
  /** @param {string} label @param {number} days */
  function preset(label, days) {
    const [a, b] = latest(site, days).map(rangeText);
    return h("a", { href: linkTo("compare", { a, b }) }, label);
  }
  return h(
    "form",
    { class: "toolbar ranges", onsubmit },
    inputs.map(([first, last], side) => h("div", { class: "field" }, h("b", {}, labels[side]), first, "to", last)),
    h("button", { id: "compare" }, "Compare"),
    h(
      "div",
      { class: "tools" },
      preset("Last two days", 1),
      h("span", { class: "dim" }, "·"),
      preset("Last two weeks", WEEK),
    ),
  );
}

/** @param {Site} site @param {Range[]} ranges */
async function resultPanels(site, ranges) {
  const { per, sides, changes } = await compare(site, ranges);
  const { unit, biases } = site.index;
  const { event, bigger, total } = words(site);
  const [more, longer] = [`More ${event}s`, `${capitalized(bigger)} ${event}s`];
  /** @param {number} value */
  const plain = (value) => rate(value, unit);
  /** @param {number} value */
  const toned = (value) => h("span", { class: value > 0 ? "bad" : value < 0 && "good" }, signed(value, plain));
  const widest = changes.reduce((most, { change }) => Math.max(most, Math.abs(change)), 0) || 1;
  /** @param {Change} row */
  const bar = ({ change }) =>
    h(
      "span",
      { class: "balance", "aria-hidden": "true" },
      h("i", { class: change > 0 ? "bad" : "good", style: `width:${(50 * Math.abs(change)) / widest}%` }),
    );

  const findingOf = findingsOn(site, sides[1][sides[1].length - 1].date);
  /** @param {Change} row */
  function name({ id, date }) {
    const name = names.get(id) ?? "";
    const finding = findingOf({ id, name });
    return h("div", { class: "line" }, hotspotLink(id, name, { date }), finding && findingBadge(finding));
  }

  /** @type {Column<Change>[]} */
  const columns = [
    {
      title: "Function",
      class: "name",
      cell: name,
    },
    {
      title: "Size",
      class: "wide",
      hint: "Of the change, up or down",
      cell: bar,
      sort: ["size", (row) => Math.abs(row.change)],
    },
    { title: "Before", class: "num wide", cell: (row) => plain(row.before), sort: ["before", (row) => row.before] },
    { title: "After", class: "num", cell: (row) => plain(row.after), sort: ["after", (row) => row.after] },
    {
      title: "Change",
      class: "num",
      cell: (row) => [
        toned(row.change),
        h("span", { class: "note ratio wide" }, relativeChange(row.before, row.after)),
      ],
      sort: ["change", (row) => row.change],
    },
    { title: more, class: "num wide", cell: (row) => signed(row.more, plain), sort: ["more", (row) => row.more] },
    {
      title: longer,
      class: "num wide",
      cell: (row) => signed(row.longer, plain),
      sort: ["longer", (row) => row.longer],
    },
  ];
  const order = param("sort") || "size";
  const rows = sorted(columns, changes, order);
  const shown = pageOf(rows);
  const names = await loadNames(shown);

  const [a, b] = ranges.map(rangeText);
  async function download() {
    const all = await loadNames(rows);
    downloadCsv(`compare-${site.index.name}-${site.thread.tag}-${a}-${b}`, [
      ["id", "function", ...PARTS.map((part) => `${part}_${unit}_per_${per.replace(" ", "_")}`)],
      ...rows.map((row) => [idText(row.id), all.get(row.id) ?? "", ...PARTS.map((part) => row[part])]),
    ]);
  }
  /** @type {HTMLElement} */
  const button = h(
    "button",
    { onclick: () => download().catch((error) => button.replaceWith(failure(error))) },
    "Download CSV",
  );
  const [before, after, change, fromMore, fromLonger] = PARTS.map((part) => sum(changes.map((row) => row[part])));
  /** @param {number} side */
  function daysOf(side) {
    const lacking = daysBetween(...ranges[side]) + 1 - sides[side].length;
    const young = sides[side].filter(({ date }) => site.known.get(date)?.provisional).length;
    return [counted(sides[side].length, "day"), young && `${young} provisional`, lacking && `${lacking} unknown`]
      .filter(Boolean)
      .join(", ");
  }
  return [
    panel(
      { title: "Whole thread", note: `${total} per ${per}` },
      h(
        "div",
        { class: "body" },
        figures([
          ["Before", plain(before), daysOf(0)],
          ["After", plain(after), daysOf(1)],
          ["Change", toned(change), relativeChange(before, after)],
          [more, signed(fromMore, plain)],
          [longer, signed(fromLonger, plain)],
        ]),
        h("p", { class: "note" }, biases[per]),
      ),
    ),
    panel(
      { title: counted(rows.length, "hotspot"), note: `${total} per ${per}`, tools: button },
      table(columns, shown, order),
      pager(rows.length),
      footnote(
        "A change with no finding may be chance. The same numbers: ",
        h("code", {}, `hang-assets diff ${a} ${b} --dataset ${site.index.name} --thread ${site.thread.tag}`),
      ),
    ),
  ];
}
