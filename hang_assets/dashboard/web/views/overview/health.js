// Whether the data can be believed: its volume, what was thrown away, and which days are not as they should be.

import { words } from "../../data/site.js";
import { addDays, datesBetween, daysBetween, today } from "../../dates.js";
import { h } from "../../dom.js";
import { capitalized, counted, number, percent, sum } from "../../format.js";
import { linkTo } from "../../route.js";
import { hotspotLink } from "../../components/names.js";
import { badge, empty, panel } from "../../components/panel.js";

/** @import { Child } from "../../dom.js" */
/** @import { Day, Site } from "../../types.js" */

const RECENT_DAYS = 42;
const MOST_DATES = 3;
const MOST_NOTICES = 5;

/** @param {Site} site */
export function healthPanel(site) {
  const { days } = site.index;
  const title = "Data health";
  const last = days.at(-1)?.date;
  if (!last) return panel({ title }, empty("Nothing has arrived."));
  const earliest = addDays(last, 1 - RECENT_DAYS);
  const dates = datesBetween(days[0].date > earliest ? days[0].date : earliest, last);
  const dayOf = new Map(days.map((day) => [day.date, day]));
  /** @param {(day: Day | undefined) => unknown} test */
  const datesWhere = (test) => dates.filter((date) => test(dayOf.get(date)));
  const newest = site.known.get(site.newest);
  return panel(
    { title, note: `${counted(dates.length, "day")}${site.labels.length ? ", under any label" : ""}` },
    h("div", { class: "body" }, volumeBars(site, dates, dayOf)),
    h(
      "dl",
      { class: "facts" },
      newest && newestFacts(site, newest),
      dateFact(
        "Failed days",
        datesWhere((day) => day?.state === "failed"),
        "bad",
      ),
      dateFact(
        "Missing days",
        datesWhere((day) => !day),
        "warn",
      ),
      dateFact(
        "Provisional days",
        datesWhere((day) => day?.provisional),
        "",
      ),
    ),
    notices(site, dates[0]),
  );
}

/** @param {Site} site @param {string[]} dates @param {Map<string, Day>} dayOf */
function volumeBars(site, dates, dayOf) {
  const { recording, event } = words(site);
  const hasRecordings = dates.some((date) => dayOf.get(date)?.recordings);
  const noun = hasRecordings ? recording : event;
  const volumes = dates.map((date) => (hasRecordings ? dayOf.get(date)?.recordings : dayOf.get(date)?.count) ?? null);
  const top = Math.max(...volumes.map((volume) => volume ?? 0)) || 1;
  const states = dates.map((date) => {
    const day = dayOf.get(date);
    if (day?.state === "failed") return "failed";
    return !day?.basis ? "missing" : day.failed_checks.length ? "warned" : day.provisional ? "provisional" : "settled";
  });
  const bars = dates.map((date, at) => {
    const volume = volumes[at];
    const title = `${date}: ${volume === null ? "" : `${counted(volume, noun)}, `}${states[at]}`;
    return h("a", {
      href: linkTo("hotspots", { date }),
      tabindex: at === dates.length - 1 ? 0 : -1,
      class: states[at],
      title,
      style: `height:${volume ? (100 * volume) / top : 100}%`,
    });
  });
  const key = [...new Set(states)].map((state) => h("span", {}, h("i", { class: state }), state));
  return [
    h(
      "div",
      {
        class: "days",
        role: "group",
        "aria-label": "Days. The arrow keys move between them.",
        onkeydown: moveAmongDays,
      },
      bars,
    ),
    h("div", { class: "key note" }, `${capitalized(noun)}s a day`, key),
  ];
}

/** @param {KeyboardEvent} event */
function moveAmongDays({ key, target, altKey }) {
  if (!(target instanceof Element) || altKey) return;
  const next = { ArrowLeft: target.previousElementSibling, ArrowRight: target.nextElementSibling }[key];
  if (next instanceof HTMLElement) next.focus();
}

/** @param {Site} site @param {Day} day */
function newestFacts(site, day) {
  const age = daysBetween(day.date, today());
  const rejected = sum(Object.values(day.rejected));
  const leftOut = sum(Object.values(day.left_out));
  const all = rejected + leftOut + (day.count ?? 0);
  const coverage = Object.entries(day.symbol_coverage);
  const shares = Object.values(day.symbol_coverage);
  /** @param {Record<string, number>} counts */
  const reasons = (counts) =>
    Object.entries(counts)
      .map(([reason, count]) => `${number(count)} ${reason.replaceAll("_", " ")}`)
      .join(", ");
  const quarantined = sum(Object.values(day.quarantined));
  const volume = [
    day.recordings !== null && counted(day.recordings, words(site).recording),
    site.index.traits.has_clients && day.clients && counted(day.clients, "client"),
  ];
  return [
    fact("Newest day", age > 1 ? `${day.date}, ${age} days ago` : day.date),
    fact("Volume", volume.filter(Boolean).join(", ") || "from a daily file"),
    fact("Rejected", rejected ? percent(rejected / all) : "none", reasons(day.rejected)),
    leftOut > 0 && fact("Left out by the rules", percent(leftOut / all), reasons(day.left_out)),
    quarantined > 0 && fact("Quarantined", counted(quarantined, "line"), reasons(day.quarantined)),
    coverage.length > 0 &&
      fact(
        "Symbol coverage",
        [...new Set([Math.min(...shares), Math.max(...shares)].map(percent))].join(" to "),
        coverage.some(([, share]) => share < 1) &&
          coverage.map(([platform, share]) => `${platform} ${percent(share)}`).join(", "),
      ),
  ];
}

/** @param {string} label @param {Child} value @param {Child} detail */
function fact(label, value, detail = null) {
  return h("div", {}, h("dt", {}, label), h("dd", {}, value, detail && h("span", { class: "note" }, detail)));
}

/** @param {string} label @param {string[]} dates @param {string} tone */
function dateFact(label, dates, tone) {
  const isRun = dates.length > 2 && daysBetween(dates[0], dates[dates.length - 1]) === dates.length - 1;
  const listed = `${dates.length > MOST_DATES ? "…, " : ""}${dates.slice(-MOST_DATES).join(", ")}`;
  return fact(
    label,
    dates.length ? h("span", { class: tone }, dates.length) : "none",
    isRun ? `${dates[0]} to ${dates.at(-1)}` : listed,
  );
}

/** List the findings about the data, and the checks that failed, newest first. @param {Site} site @param {string} since */
function notices({ index }, since) {
  const all = [
    ...index.findings
      .filter(({ kind }) => kind === "data")
      .map(({ onset, summary, hotspot, function: name, thread }) => ({
        date: onset,
        text: [hotspot && h("div", { class: "line" }, hotspotLink(hotspot, name, { date: onset, thread })), summary],
        label: "notice",
      })),
    ...index.days.flatMap(({ date, failed_checks: checks, state }) =>
      (state === "failed" && !checks.length ? ["A step failed. See hang-assets status."] : checks).map((text) => ({
        date,
        text,
        label: state === "failed" ? state : "check",
      })),
    ),
  ];
  const recent = all.filter(({ date }) => date >= since).sort((a, b) => b.date.localeCompare(a.date));
  const items = recent.map(({ date, text, label }) =>
    h(
      "li",
      {},
      h("div", {}, h("b", {}, date), " ", badge(label, label === "failed" ? "bad" : "warn")),
      h("div", { class: "note" }, text),
    ),
  );
  return [
    h("ul", { class: "notices" }, items.slice(0, MOST_NOTICES)),
    items.length > MOST_NOTICES &&
      h(
        "details",
        {},
        h("summary", { class: "footnote" }, `${items.length - MOST_NOTICES} more`),
        h("ul", { class: "notices" }, items.slice(MOST_NOTICES)),
      ),
  ];
}
