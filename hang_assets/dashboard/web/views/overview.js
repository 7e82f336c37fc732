// The morning check: what got slower, what got better, and whether the data can be believed.

import { healthPanel } from "../components/health.js";
import { knownBugsPanel } from "../components/known-bugs.js";
import { bugName, estimate, FINDING_TONES, findingBadge, hotspotLink } from "../components/labels.js";
import { badge, empty, footnote, panel } from "../components/panel.js";
import { sparkline } from "../components/sparkline.js";
import { table } from "../components/table.js";
import { bugOfFunction } from "../data/bugs.js";
import { findingsOn, threadFindings } from "../data/findings.js";
import { rateScale, trendRates } from "../data/rates.js";
import { words } from "../data/site.js";
import { addDays } from "../dates.js";
import { h } from "../dom.js";
import { amount, capitalized, counted, number, percent, relativeChange, signed, sum } from "../format.js";
import { linkTo } from "../route.js";

/** @import { Finding, Site, View } from "../types.js" */

const RECENT_DAYS = 42;
const SHORT_HISTORY_DAYS = 7;
const FRESH_DAYS = 3;

/** @type {Record<string, string | undefined>} */
const PATTERNS = {
  step: "step",
  creep: "slow creep",
  duration: "change in duration",
  new: "new",
  gone: "gone",
  returned: "returned after a fix",
};

/** @param {Site} site @returns {View} */
export function overview(site) {
  if (!site.newest) {
    const nothing = panel(
      { title: "Nothing to show yet" },
      empty(`No day of ${site.index.name} has been built. See hang-assets status.`),
    );
    return { title: "Overview", content: [h("div", { class: "split" }, nothing, healthPanel(site))] };
  }
  const findings = threadFindings(site).filter(({ kind }) => kind !== "data");
  const open = findings.filter(isOpenRegression).sort((a, b) => b.added_per_day - a.added_per_day);
  const since = addDays(site.newest, -RECENT_DAYS);
  const recent = findings.filter((finding) => (finding.recovered ?? finding.onset) > since);
  const fixes = recent.filter(({ kind, recovered }) =>
    kind === "regression" ? recovered : kind === "improvement" && !recovered,
  );
  const moved = recent.filter(({ kind }) => kind === "moved");
  const history = counted(site.known.size, "day");
  const calm =
    site.known.size < SHORT_HISTORY_DAYS
      ? `With ${history} of history, it is too early to tell.`
      : `No lasting rise in ${site.thread.name}, over ${history} of history.`;
  const content = [
    headline(site, open),
    h(
      "div",
      { class: "split" },
      h(
        "div",
        { class: "column" },
        panel(
          { title: "Open regressions", note: `by added ${words(site).total}` },
          open.length ? findingsTable(site, open) : empty(calm),
          otherThreads(site),
        ),
        panel(
          { title: "Recent fixes" },
          fixes.length ? findingsTable(site, fixes) : empty(`None in the last ${RECENT_DAYS} days.`),
        ),
        knownBugsPanel(site),
        moved.length > 0 &&
          panel({ title: "Moved", note: "renamed, or charged to another function" }, findingsTable(site, moved)),
        heaviestPanel(site),
      ),
      healthPanel(site),
    ),
  ];
  return { title: "Overview", content };
}

/** @param {Finding} finding */
function isOpenRegression({ kind, recovered }) {
  return kind === "regression" && !recovered;
}

/** @param {Site} site @param {Finding[]} open */
function headline(site, open) {
  const { unit, scale } = site.index;
  const day = site.thread.days[site.newest];
  const added = amount(sum(open.map((finding) => finding.added_per_day)), unit);
  const calm =
    site.known.size < SHORT_HISTORY_DAYS
      ? "Too early to tell what got slower"
      : `No open regression in ${site.thread.name}`;
  const text = open.length ? `${counted(open.length, "open regression")}, adding ${added} a day` : calm;
  const totals = `${amount((day?.weight ?? 0) / scale, unit)} in ${counted(day?.count ?? 0, words(site).event)}`;
  return h(
    "div",
    { class: "title" },
    h("h1", {}, text),
    h("span", { class: "note" }, `${site.thread.name} · ${site.newest} · ${totals}`),
  );
}

/** So that a calm main thread does not hide the others. @param {Site} site */
function otherThreads({ index, thread }) {
  const links = index.threads.flatMap(({ name, tag }) => {
    const open = index.findings.filter((finding) => finding.thread === name && isOpenRegression(finding));
    return open.length && name !== thread.name
      ? [" ", h("a", { href: linkTo("overview", { thread: tag }) }, `${open.length} in ${name}`)]
      : [];
  });
  return links.length > 0 && footnote("Also open:", links);
}

/** @param {Site} site @param {Finding[]} findings */
function findingsTable(site, findings) {
  /** @param {Finding} finding */
  function name(finding) {
    const { hotspot, platform, annotation, folded, moved_to: movedTo, recovered } = finding;
    const bug =
      site.index.bugs.find(({ id }) => id === finding.bug) ?? bugOfFunction(site.index.bugs, finding.function);
    const isFresh = isOpenRegression(finding) && finding.raised > addDays(site.newest, -FRESH_DAYS);
    const facts = [
      recovered ? `recovered on ${recovered}` : PATTERNS[finding.pattern],
      movedTo && `to ${movedTo}`,
      annotation && `with ${annotation}`,
      finding.clients && `${counted(finding.clients, words(site).client)} a day`,
      folded.length && `with ${counted(folded.length, "other hotspot")}`,
    ];
    return [
      h(
        "div",
        { class: "line" },
        hotspotLink(hotspot, finding.function, { platform }),
        isFresh && badge("just raised", "bad"),
        platform && badge(platform),
        bug && badge(bugName(bug)),
      ),
      h("div", { class: "note", title: finding.summary }, facts.filter(Boolean).join(" · ")),
    ];
  }
  /** @param {Finding} finding */
  function trend(finding) {
    const { dates, rates } = trendRates(site, site.index.finding_trends[finding.id] ?? [], finding.platform ?? "");
    const mark = finding.recovered ?? finding.onset;
    return sparkline(rates, `Daily rate, changing on ${mark}`, { mark: dates.indexOf(mark), tone: toneOf(finding) });
  }
  /** @param {Finding} finding */
  const toneOf = ({ kind, recovered }) => (recovered ? "good" : FINDING_TONES[kind]);
  /** @param {Finding} finding */
  function added({ added_per_day: added, recovered, kind }) {
    if (!added) return h("span", { class: "note" }, "no change");
    const text = signed(added, (size) => amount(size, site.index.unit));
    return recovered ? h("span", { class: "note" }, `was ${text}`) : h("b", { class: FINDING_TONES[kind] }, text);
  }
  return table(
    [
      { title: "Function", class: "name", cell: name },
      { title: "Rate", class: "wide", cell: trend },
      { title: "Onset", class: "fixed", cell: ({ onset }) => onset },
      {
        title: "Change",
        class: "num fixed wide",
        cell: ({ kind, effect }) => kind !== "moved" && effect && relativeChange(effect.before, effect.after),
      },
      { title: "A day", class: "num fixed", cell: added },
    ],
    findings,
  );
}

/** @param {Site} site */
function heaviestPanel(site) {
  const day = site.thread.days[site.newest];
  const title = "Heaviest hotspots";
  if (!day) return panel({ title }, empty(`Nothing in ${site.thread.name} on ${site.newest}.`));
  const { total, event } = words(site);
  const findingOf = findingsOn(site, site.newest);
  const { per } = rateScale(site, site.newest);
  const rows = table(
    [
      {
        title: "Function",
        class: "name",
        cell: (row) =>
          h("div", { class: "line" }, hotspotLink(row.id, row.name), [findingOf(row) ?? []].flat().map(findingBadge)),
      },
      site.known.size > 1 && {
        title: "Rate",
        class: "wide",
        cell: (row) => sparkline(trendRates(site, row.trend).rates, `Daily rate per ${per}`, { height: 21 }),
      },
      {
        title: capitalized(total),
        class: "num",
        cell: (row) => estimate(site, site.newest, row.weight / site.index.scale),
      },
      { title: "Share", class: "num", cell: (row) => percent(row.weight / day.weight) },
      { title: `${capitalized(event)}s`, class: "num wide", cell: (row) => number(row.count) },
      Boolean(site.known.get(site.newest)?.basis.has_clients) && {
        title: `${capitalized(words(site).client)}s`,
        class: "num wide",
        cell: (row) => number(row.clients),
      },
    ],
    site.thread.heaviest,
  );
  return panel(
    { title, note: site.newest, tools: h("a", { href: linkTo("hotspots") }, `All ${number(day.hotspots)}`) },
    rows,
  );
}
