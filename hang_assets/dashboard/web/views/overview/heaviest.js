// The heaviest hotspots of the day that the overview shows.

import { sparkline } from "../../components/charts/lines.js";
import { estimate, findingBadge, hotspotLink } from "../../components/names.js";
import { empty, footnote, panel } from "../../components/panel.js";
import { table } from "../../components/table.js";
import { findingsOn } from "../../data/findings.js";
import { scopeText, words } from "../../data/site.js";
import { h } from "../../dom.js";
import { capitalized, number, percent } from "../../format.js";
import { linkTo } from "../../route.js";

/** @import { HeavyHotspot, Site } from "../../types.js" */
/** @typedef {{hotspots: HeavyHotspot[], listed: number, total: number, count: number, missing: string | null, unknown: string | null}} Heaviest */

/** The index has them for the whole thread, so the first screen needs no other file. @param {Site} site @param {string} date @returns {Promise<Heaviest>} */
export async function loadHeaviest(site, date) {
  if (site.labels.length) return (await import("./heaviest-by-labels.js")).heaviestByLabels(site, date);
  const { hotspots: listed = 0, weight = 0, count = 0 } = site.thread.days[date] ?? {};
  const unknown = Object.values(site.known.get(date)?.basis.unknown ?? {}).join(" ") || null;
  return { hotspots: site.thread.heaviest, listed, total: weight / site.index.scale, count, missing: null, unknown };
}

/** @param {Site} site @param {string} date @param {Heaviest} heaviest */
export function heaviestPanel(site, date, { hotspots, listed, total: whole, missing, unknown }) {
  const title = "Heaviest hotspots";
  if (!listed) return panel({ title }, empty(missing ?? `Nothing in ${scopeText(site)} on ${date}.`));
  const { total, event, client } = words(site);
  const findingOf = findingsOn(site, date);
  const basis = site.known.get(date)?.basis;
  const rows = table(
    [
      {
        title: "Function",
        class: "name",
        cell: (row) =>
          h(
            "div",
            { class: "line" },
            hotspotLink(row.id, row.name),
            [findingOf(row) ?? []].flat().map((finding) => findingBadge(finding, row.name)),
          ),
      },
      site.known.size > 1 && {
        title: "Rate",
        class: "wide",
        cell: (row) => sparkline(row.trend, "Daily rate", { height: 21 }),
      },
      { title: capitalized(total), class: "num", cell: (row) => estimate(site, date, row.total) },
      { title: "Share", class: "num", cell: (row) => percent(row.total / whole) },
      { title: `${capitalized(event)}s`, class: "num", cell: (row) => number(row.count) },
      Boolean(basis?.has_clients) && {
        title: `${capitalized(client)}s`,
        class: "num",
        cell: (row) => number(row.clients),
      },
    ],
    hotspots,
  );
  const tools = h("a", { href: linkTo("hotspots") }, `All ${number(listed)}`);
  return panel({ title, note: date, tools }, rows, unknown && footnote(h("span", { class: "warn" }, unknown)));
}
