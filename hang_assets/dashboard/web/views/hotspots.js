// Every hotspot of one day.

import { select } from "../components/controls.js";
import { bugName, estimate, findingBadge, hotspotLink, marginOf } from "../components/labels.js";
import { badge, bar, empty, failure, footnote, panel } from "../components/panel.js";
import { portionPanels } from "../components/portions.js";
import { dateStepper } from "../components/stepper.js";
import { pager, pageOf, sorted, table } from "../components/table.js";
import { downloadCsv } from "../csv.js";
import { codeArea } from "../data/areas.js";
import { bugOfFunction, bugsOfHotspots } from "../data/bugs.js";
import { loadHotspots } from "../data/day.js";
import { idText, parseId, partFile } from "../data/files.js";
import { findingsOn } from "../data/findings.js";
import { loadReach, prepareSearch, searchStacks } from "../data/search.js";
import { chosenDate, whyUnknown, words } from "../data/site.js";
import { fill, h } from "../dom.js";
import { amount, capitalized, counted, number, percent, relativeChange, signed, sum } from "../format.js";
import { go, linkTo, param, remember } from "../route.js";

/** @import { Choice } from "../components/controls.js" */
/** @import { Column } from "../components/table.js" */
/** @import { Hotspot } from "../data/day.js" */
/** @import { Breakdown, Bug, Filters, Finding, NamesFile, Site, ThreadDay, View } from "../types.js" */
/** @typedef {Hotspot & {key: string, area: string, finding?: Finding, bug?: Bug, isOwnBug: boolean}} Row */

const TITLE = "Hotspots";
const PATIENCE_MS = 90;

/** @param {Site} site @returns {Promise<View>} */
export async function hotspots(site) {
  const date = chosenDate(site);
  const day = site.thread.days[date];
  const head = h(
    "div",
    { class: "title" },
    h("h1", {}, TITLE),
    h("span", { class: "note" }, site.thread.name),
    h("div", { class: "tools" }, dateStepper(site, date)),
  );
  if (!day) {
    const cause = site.known.has(date) ? `Nothing in ${site.thread.name} on ${date}.` : whyUnknown(site, date);
    return { title: TITLE, content: [head, panel({ title: date }, empty(cause))] };
  }
  /** @type {[Row[], NamesFile, Breakdown]} */
  const [rows, { filters: choices }, leaves] = await Promise.all([
    filteredRows(site, date, day),
    partFile(day, "names"),
    partFile(day, "leaves"),
  ]);
  /** @type {(row: Row) => string | undefined} */
  let matchOf = () => undefined;
  const columns = columnsOf(site, date, day, rows, (row) => matchOf(row));
  const order = param("sort") || "total";
  const ordered = sorted(columns, rows, order);
  const results = h("div", { class: "split listing" });
  const search = h("input", {
    id: "search",
    type: "search",
    value: param("q"),
    placeholder: "Search any function in the stack, or a lib",
    "aria-label": "Search",
    "aria-keyshortcuts": "/",
    spellcheck: "false",
    autocomplete: "off",
  });

  async function showMatches() {
    const typed = search.value;
    const text = typed.trim().toLowerCase();
    const id = parseId(text);
    /** @param {(hotspot: number) => string | undefined} inStacks @param {boolean} isWhole */
    function draw(inStacks, isWhole) {
      if (typed !== search.value) return;
      const shown = text
        ? ordered.filter((row) => inStacks(row.row) !== undefined || row.id === id || row.key.includes(text))
        : ordered;
      matchOf = (row) => (row.key.includes(text) ? undefined : inStacks(row.row));
      const soFar = () =>
        panel(
          { title: "Searching the stacks…", note: "so far, the hotspots' own names" },
          table(columns, pageOf(shown), order),
        );
      fill(
        results,
        isWhole ? resultsPanel(site, date, shown, columns, order, choices.left_out) : soFar(),
        shown.length > 0 && h("div", { class: "column" }, portionPanels(site, shown, leaves)),
      );
      results.ariaBusy = isWhole ? null : "true";
    }
    const nothing = () => undefined;
    results.ariaBusy = "true";
    const slow = setTimeout(() => draw(nothing, false), PATIENCE_MS);
    try {
      draw(text && day ? await searchStacks(day, text) : nothing, true);
    } finally {
      clearTimeout(slow);
    }
  }
  search.addEventListener("input", () => {
    remember({ q: search.value, page: null });
    showMatches().catch((error) => fill(results, failure(error)));
  });
  await showMatches();
  // A failure here is shown by the first search, which asks again.
  setTimeout(() => search.isConnected && Promise.allSettled([prepareSearch(day)]), 50);
  for (const sign of ["focus", "pointerenter"])
    search.addEventListener(sign, () => Promise.allSettled([loadReach(day)]));
  return { title: TITLE, content: [head, h("div", { class: "toolbar" }, search, filters(site, choices)), results] };
}

/** @param {Site} site @param {string} date @param {ThreadDay} day @returns {Promise<Row[]>} */
async function filteredRows(site, date, day) {
  const [wantedFinding, wantedBug, wantedArea] = ["finding", "bug", "area"].map(param);
  const isOneBug = !["", "any", "none"].includes(wantedBug);
  const bugs = site.index.bugs.filter(({ id }) => !isOneBug || id === wantedBug);
  const [all, bugOf] = await Promise.all([
    loadHotspots(site, date, { platform: param("platform"), annotation: param("annotation") }),
    bugs.length ? bugsOfHotspots(day, bugs) : () => undefined,
  ]);
  const findingOf = findingsOn(site, date);
  /** @param {string} wanted @param {string | undefined} value */
  const passes = (wanted, value) =>
    !wanted || (value === undefined ? wanted === "none" : wanted === "any" || wanted === value);
  return all
    .map((hotspot) => {
      const ownBug = bugOf(hotspot.row) ? bugOfFunction(bugs, hotspot.name) : undefined;
      const key = `${hotspot.name}\n${hotspot.lib}`.toLowerCase();
      return Object.assign(hotspot, {
        key,
        area: codeArea(hotspot),
        finding: findingOf(hotspot),
        bug: ownBug ?? bugOf(hotspot.row),
        isOwnBug: Boolean(ownBug),
      });
    })
    .filter((row) => passes(wantedFinding, row.finding?.kind) && passes(wantedBug, row.bug?.id))
    .filter((row) => !wantedArea || row.area === wantedArea);
}

/** @param {Site} site @param {Filters} choices */
function filters(site, { platforms, annotations }) {
  /** @param {string} name @param {string} label @param {string} all @param {Choice[]} choices */
  const filter = (name, label, all, choices) =>
    (choices.length > 0 || param(name)) &&
    select(label, [["", all], ...choices], param(name), (value) => go({ [name]: value, page: null }));
  /** @param {string[]} texts @returns {Choice[]} */
  const plain = (texts) => texts.map((text) => [text, text]);
  /** @type {Choice[]} */
  const bugs = site.index.bugs.map((bug) => [bug.id, `${bugName(bug)} ${bug.summary}`]);
  return [
    filter("platform", "Platform", "All platforms", platforms.length > 1 ? plain(platforms) : []),
    filter("annotation", "Annotation", "Any annotation", plain(annotations)),
    filter("finding", "Finding", "Finding or not", [
      ["any", "With a finding"],
      ["regression", "Regressions"],
      ["improvement", "Improvements"],
      ["moved", "Moved"],
      ["none", "With no finding"],
    ]),
    filter("bug", "Known bug", "Bug or not", [["any", "With a bug"], ["none", "With no bug"], ...bugs]),
    filter("area", "Code area", "All areas", []),
  ];
}

/**
 * @param {Site} site @param {string} date @param {ThreadDay} day @param {Row[]} rows
 * @param {(row: Row) => string | undefined} matchOf
 * @returns {(Column<Row> | false)[]}
 */
function columnsOf(site, date, day, rows, matchOf) {
  const heaviest = rows.reduce((most, row) => Math.max(most, row.total), 0) || 1;
  const { unit, scale } = site.index;
  const { total, event } = words(site);
  /** @param {Row} row */
  function name(row) {
    const match = matchOf(row);
    return h(
      "div",
      { class: "line" },
      hotspotLink(row.id, row.name, { date: param("date"), platform: param("platform") }),
      row.finding && findingBadge(row.finding),
      row.bug && badge(`${bugName(row.bug)}${row.isOwnBug ? "" : " in a stack"}`),
      h("span", { class: match ? "note" : "note wide", title: match }, match ? `in a stack: ${match}` : row.lib),
    );
  }
  return [
    { title: "Function", class: "name", cell: name },
    {
      title: "",
      class: "wide",
      cell: (row) => bar(row.total / heaviest),
    },
    {
      title: capitalized(total),
      class: "num",
      cell: (row) => estimate(site, date, row.total),
      sort: ["total", (row) => row.total],
    },
    {
      title: "Share",
      class: "num wide",
      hint: "Of the whole thread",
      cell: (row) => percent((row.total * scale) / day.weight),
    },
    {
      title: `${capitalized(event)}s`,
      class: "num",
      cell: (row) => number(row.count),
      sort: ["count", (row) => row.count],
    },
    Boolean(site.known.get(date)?.basis.has_clients) && {
      title: `${capitalized(words(site).client)}s`,
      class: "num wide",
      cell: (row) => number(row.clients),
      sort: ["clients", (row) => row.clients],
    },
    {
      title: "Change",
      class: "num",
      hint: "Against the rate of the 7 days before, at this day's volume",
      cell: (row) => [
        signed(changeOf(row), (size) => amount(size, unit)),
        row.usual !== null && h("span", { class: "note ratio wide" }, relativeChange(row.usual, row.total)),
      ],
      sort: ["change", changeOf],
    },
  ];
}

/** @param {Row} row */
function changeOf({ total, usual }) {
  return usual === null ? null : total - usual;
}

/** @param {Site} site @param {string} date @param {Row[]} rows @param {(Column<Row> | false)[]} columns @param {string} order @param {number} leftOut */
function resultsPanel(site, date, rows, columns, order, leftOut) {
  if (!rows.length) {
    return panel(
      { title: "No hotspot matches" },
      empty(h("a", { href: linkTo("hotspots", { date: param("date") }) }, "Clear the search and the filters")),
    );
  }
  const { unit } = site.index;
  const { event } = words(site);
  const note = `${amount(sum(rows.map((row) => row.total)), unit)} in ${counted(sum(rows.map((row) => row.count)), event)}`;
  const download = () =>
    downloadCsv(`hotspots-${site.index.name}-${site.thread.tag}-${date}`, [
      [
        "id",
        "function",
        "lib",
        `total_${unit}`,
        `margin_${unit}`,
        "count",
        "clients",
        `change_${unit}`,
        "finding",
        "bug",
      ],
      ...rows.map((row) => [
        idText(row.id),
        row.name,
        row.lib,
        row.total,
        marginOf(site, date, row.total),
        row.count,
        row.clients,
        changeOf(row),
        row.finding?.kind ?? null,
        row.bug?.id ?? null,
      ]),
    ]);
  return panel(
    { title: counted(rows.length, "hotspot"), note, tools: h("button", { onclick: download }, "Download CSV") },
    table(columns, pageOf(rows), order),
    pager(rows.length),
    footnote(
      "Change is one day against the week before, so much of it is chance; findings are the changes that last.",
      param("q") && " A search picks hotspots, and each keeps its whole figures.",
      param("annotation") && " Clients are not counted by annotation.",
      leftOut > 0 && ` ${counted(leftOut, "lighter annotation")} cannot be filtered by.`,
    ),
  );
}
