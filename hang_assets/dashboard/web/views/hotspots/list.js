// The table of hotspots, and its CSV.

import { bugName, estimate, findingBadge, hotspotLink, marginOf } from "../../components/names.js";
import { badge, bar, empty, footnote, panel } from "../../components/panel.js";
import { pager, pageOf, sorted, table } from "../../components/table.js";
import { downloadCsv } from "../../csv.js";
import { idText } from "../../data/files.js";
import { labelTexts, words } from "../../data/site.js";
import { h } from "../../dom.js";
import { amount, capitalized, counted, number, percent, relativeChange, signed, sum } from "../../format.js";
import { linkTo, param, withoutLabels } from "../../route.js";

/** @import { Column } from "../../components/table.js" */
/** @import { Hotspot, Listing } from "../../data/hotspots.js" */
/** @import { Site } from "../../types.js" */

/** @param {Site} site @param {string} date @param {Listing} listing @param {number} annotationsLeftOut */
export function listPanel(site, date, listing, annotationsLeftOut) {
  if (!listing.hotspots.length) {
    // The link is about to go, and the search box hands the focus to its successor.
    const onclick = () => document.getElementById("search")?.focus();
    const href = linkTo("hotspots", { ...withoutLabels(), date });
    return panel({ title: "No hotspot matches" }, empty(h("a", { href, onclick }, "Clear the search and the filters")));
  }
  const { event, client } = words(site);
  const columns = columnsOf(site, date, listing);
  const order = param("sort") || "total";
  const rows = sorted(columns, listing.hotspots, order);
  const note = `${amount(sum(rows.map((row) => row.total)), site.index.unit)} in ${counted(sum(rows.map((row) => row.count)), event)}`;
  const tools = h("button", { id: "download", onclick: () => download(site, date, rows) }, "Download CSV");
  return panel(
    { title: counted(rows.length, "hotspot"), note, tools },
    table(columns, pageOf(rows), order),
    pager(rows.length),
    footnote(
      "Change is one day against the week before, so much of it is chance; findings are the changes that last.",
      (param("q") || param("bug")) &&
        ` Only the stacks that match are counted, so ${client}s and change are left out where they would count others.`,
      param("annotation") && ` ${capitalized(client)}s are not counted by annotation.`,
      annotationsLeftOut > 0 && ` ${counted(annotationsLeftOut, "lighter annotation")} cannot be filtered by.`,
    ),
  );
}

/** @param {Site} site @param {string} date @param {Listing} listing @returns {(Column<Hotspot> | false)[]} */
function columnsOf(site, date, { hotspots, threadTotal }) {
  const heaviest = hotspots.reduce((most, row) => Math.max(most, row.total), 0) || 1;
  const { total, event, client } = words(site);
  /** @param {Hotspot} row */
  const name = ({ id, name, lib, finding, bug, match }) =>
    h(
      "div",
      { class: "line" },
      hotspotLink(id, name, { date }),
      finding && findingBadge(finding, name),
      bug && badge(bugName(bug)),
      h("span", { class: "note" }, match ? `in a stack: ${match}` : lib),
    );
  return [
    { title: "Function", class: "name", cell: name },
    { title: "Size", class: "wide", cell: (row) => bar(row.total / heaviest) },
    {
      title: capitalized(total),
      class: "num",
      cell: (row) => estimate(site, date, row.total),
      sort: ["total", (row) => row.total],
    },
    {
      title: "Share",
      class: "num",
      hint: "Of the thread, under the chosen labels and annotation",
      cell: (row) => percent(row.total / threadTotal),
    },
    {
      title: `${capitalized(event)}s`,
      class: "num",
      cell: (row) => number(row.count),
      sort: ["count", (row) => row.count],
    },
    Boolean(site.known.get(date)?.basis.has_clients) && {
      title: `${capitalized(client)}s`,
      class: "num",
      cell: (row) => number(row.clients),
      sort: ["clients", (row) => row.clients],
    },
    {
      title: "Change",
      class: "num",
      hint: "Against the rate of the 7 days before, at this day's volume",
      cell: (row) => [
        signed(changeOf(row), (size) => amount(size, site.index.unit)),
        row.usual !== null && h("span", { class: "note ratio" }, relativeChange(row.usual, row.total)),
      ],
      sort: ["change", changeOf],
    },
  ];
}

/** @param {Hotspot} row */
function changeOf({ total, usual }) {
  return usual === null ? null : total - usual;
}

/** @param {Site} site @param {string} date @param {Hotspot[]} rows */
function download(site, date, rows) {
  const { name, unit } = site.index;
  const filters = ["annotation", "finding", "bug", "area", "q"].map(
    (filter) => param(filter) && `${filter}=${param(filter)}`,
  );
  downloadCsv(
    ["hotspots", name, site.thread.tag, date, ...labelTexts(site.labels), ...filters],
    [
      `id function lib total_${unit} margin_${unit} count clients change_${unit} finding bug`.split(" "),
      ...rows.map((row) => [
        ...[idText(row.id), row.name, row.lib, row.total, marginOf(site, date, row.total), row.count, row.clients],
        ...[changeOf(row), row.finding?.kind ?? null, row.bug?.id ?? null],
      ]),
    ],
  );
}
